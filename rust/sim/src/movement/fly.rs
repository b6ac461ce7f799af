//! One stride through the air: slide off what cannot be stood on, and land on what can.

use glam::DVec3;

use super::Motion;
use super::footing::Terrain;
use super::obstacle::SKIN;
use super::planes::{MAX_BUMPS, Planes};
use super::walk::SLIP;

/// Flies for `time`, and returns the part of it that is left after landing.
pub(super) fn fly(terrain: &Terrain, motion: &mut Motion, mut time: f64) -> f64 {
    let launch = motion.velocity;
    let (mut planes, mut heading) = (Planes::default(), launch);
    let mut slipped = false;
    for _ in 0..MAX_BUMPS {
        let Some(block) = terrain.around.advance(&mut motion.feet, heading * time) else { break };
        time *= 1.0 - block.fraction;
        let walkable = terrain.is_walkable(block.normal);
        let rim = !walkable && terrain.is_rim(&block);
        if walkable || rim && launch.y <= 0.0 {
            motion.land(block.point.y);
            return time;
        }
        planes.add(block.normal);
        if rim {
            // A jump that clips a ledge on its way up rolls over it and keeps its velocity.
            heading = planes.clip(motion.velocity);
            continue;
        }
        slipped |= block.normal.y > 0.0;
        heading = planes.clip(launch);
        if heading.y > launch.y.max(0.0) {
            // Running at a steep slope must not turn into height, so it acts as an upright wall too.
            planes.add(block.normal.with_y(0.0).normalize_or(DVec3::NEG_Y));
            heading = planes.clip(launch);
            heading = if heading.y > launch.y.max(0.0) + 1e-9 { planes.clip(DVec3::Y * launch.y) } else { heading };
        }
        motion.velocity = heading;
    }
    if slipped
        && launch.y <= 0.0
        && let Some(footing) = terrain.settle(motion.feet, 4.0 * SKIN, f64::INFINITY, SLIP)
    {
        motion.feet = footing.feet;
        motion.land(footing.ground);
    }
    0.0
}
