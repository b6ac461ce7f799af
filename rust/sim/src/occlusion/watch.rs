//! Remembers the verdict on one eye and one target, so that it is seldom worked out again and does not flicker.

use glam::Vec3;

use super::{Extent, Occlusion};
use crate::Collider;

/// How long a target stays shown once it was in plain sight, in seconds.
const LINGER: f32 = 0.4;
/// How long it stays shown once it could not be proved hidden.
const DOUBT: f32 = 0.11;
/// A proof covers so many seconds of travel and so many metres all round, and holds until either end leaves that.
const LASTING: (f32, f32) = (0.15, 0.2);
/// The same for a pair that is too nearly in sight for a lasting proof.
const BRIEF: (f32, f32) = (0.018, 0.01);
/// How long after a lasting proof has failed the next is tried, in seconds.
const RETRY: f32 = 0.25;

/// An extent, and how fast it is moving.
pub type Moving = (Extent, Vec3);

/// What is known of whether one eye may see one target. The default knows nothing.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    /// Extents of the eye and the target that are hidden from each other.
    proof: Option<[Extent; 2]>,
    shown_for: f32,
    retry_in: f32,
}

impl Watch {
    /// Whether any of the target may be visible from any of the eye, `elapsed` seconds after the last call.
    #[inline]
    pub fn may_see(
        &mut self,
        occlusion: &Occlusion,
        world: &Collider,
        eye: &Moving,
        target: &Moving,
        elapsed: f32,
    ) -> bool {
        (self.shown_for, self.retry_in) = (self.shown_for - elapsed, self.retry_in - elapsed);
        let is_proved = |[from, to]: &[Extent; 2]| from.contains(&eye.0) && to.contains(&target.0);
        if self.shown_for <= 0.0 && !self.proof.as_ref().is_some_and(is_proved) {
            self.judge(occlusion, world, eye, target);
        }
        self.proof.is_none()
    }

    /// Counts the target as in plain sight now.
    pub fn show(&mut self) {
        (self.proof, self.shown_for) = (None, LINGER);
    }

    fn judge(&mut self, occlusion: &Occlusion, world: &Collider, eye: &Moving, target: &Moving) {
        let was_hidden = self.proof.take().is_some();
        if world.is_clear(eye.0.centre, target.0.centre, occlusion.grid.mask) {
            return self.show();
        }
        let prove = |(seconds, margin): (f32, f32)| {
            let [from, to] = [eye, target].map(|&(extent, velocity)| extent.swept(velocity * seconds, margin));
            occlusion.hides(world, &from, &to).then_some([from, to])
        };
        if was_hidden && self.retry_in <= 0.0 {
            self.proof = prove(LASTING);
            self.retry_in = if self.proof.is_some() { 0.0 } else { RETRY };
        }
        self.proof = self.proof.or_else(|| prove(BRIEF));
        self.shown_for = if self.proof.is_some() { 0.0 } else { DOUBT };
    }
}
