//! Notes how fast and how far scripts have been seen to move characters, since nothing else tells what they can do.

use tickwire_sim::Body;

use super::{Pawn, Steering};

/// A script that moves a character by no more than this many metres beyond its speed and a step has not leapt.
const SLIP: f32 = 0.1;

/// The most that the scripts of one entity type have done in one command.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Feats {
    /// The speed that they gave a character, less what it already had above its running speed. Falling does not count.
    pub speed: f32,
    /// The metres by which they moved one at once.
    pub leap: f32,
}

impl Feats {
    /// Takes a character whose scripts have just run, and its body from before they did.
    pub(super) fn note(&mut self, pawn: &Pawn, steering: &Steering, before: Body) {
        let (movement, after) = (pawn.movement, pawn.body);
        let [old, new] = [before, after].map(|body| body.velocity.with_y(body.velocity.y.max(0.0)));
        if new != old {
            self.speed = self.speed.max(new.length() - (old.length() - movement.speed).max(0.0));
        }
        if steering.speed_scale > 1.0 || steering.gravity_scale != 1.0 {
            self.speed = self.speed.max(movement.speed * steering.speed_scale.max(1.0));
        }
        let stride = before.velocity.length().max(after.velocity.length()).max(self.speed) * pawn.stage.rate.seconds();
        let moved = after.position.distance(before.position);
        if moved > stride + movement.step_height + SLIP {
            self.leap = self.leap.max(moved);
        } else if moved > 0.0 {
            // A script may also move a character a little in each command, and leave its velocity alone.
            let level = (after.position - before.position).with_y(0.0).length() / pawn.stage.rate.seconds();
            self.speed = self.speed.max(level - (old.length() - movement.speed).max(0.0));
        }
    }
}
