//! Decides what a capsule can stand on, and finds it below the feet.

use glam::DVec3;

use super::MovementSettings;
use super::planes::{MAX_BUMPS, Planes};
use super::surroundings::{Block, Surroundings};

/// A ledge narrower than this gives no footing, so that trim does not make a wall a ladder.
const NARROWEST_LEDGE: f64 = 0.03;
/// A steep face that ends within this height of the contact counts as the bevel of the ledge above it.
const TALLEST_BEVEL: f64 = 0.12;
/// The most triangles that are followed in search of a bevel's top.
const BEVEL_FACES: usize = 4;
/// A contact whose normal points up less than this is at the capsule's side and bears no weight.
const SIDE_ON: f64 = 0.01;

/// A place to stand.
#[derive(Clone, Copy)]
pub(super) struct Footing {
    pub feet: DVec3,
    /// The height at which the capsule touches the ground.
    pub ground: f64,
    /// Whether the capsule hangs on the edge of a ledge, too far out for the contact to be a walkable slope.
    pub on_rim: bool,
    pub block: Block,
}

/// The surroundings, as judged by one character's limits.
pub(super) struct Terrain<'a> {
    pub around: &'a Surroundings,
    pub step_height: f64,
    /// The least upward part of a walkable surface's normal.
    pub min_normal_y: f64,
    /// For a walk that a script steers, the vertical speed that it asked for.
    pub fall: Option<f64>,
}

impl<'a> Terrain<'a> {
    pub fn new(around: &'a Surroundings, settings: &MovementSettings) -> Self {
        let min_normal_y = libm::cosf(settings.max_slope).into();
        Self { around, step_height: settings.step_height.into(), min_normal_y, fall: None }
    }

    pub fn is_walkable(&self, normal: DVec3) -> bool {
        normal.y >= self.min_normal_y
    }

    /// The rise of the steepest walkable slope over one level metre.
    pub fn steepest_gradient(&self) -> f64 {
        (1.0 - self.min_normal_y * self.min_normal_y).sqrt() / self.min_normal_y
    }

    /// How far above the feet the capsule touches the steepest walkable slope.
    pub fn slope_footing(&self) -> f64 {
        self.around.stance.radius * (1.0 - self.min_normal_y)
    }

    /// Whether a contact is with the edge of a ledge. Its normal cannot tell: the capsule's round base meets a stair's
    /// nose at the same angles as it meets a steep slope. But only a slope goes on rising above the contact.
    pub fn is_rim(&self, block: &Block) -> bool {
        if block.normal.y < SIDE_ON {
            return false;
        }
        let mut point = block.point;
        for _ in 0..BEVEL_FACES {
            // This sphere just clears a surface through `point` at the steepest walkable slope.
            let probe = point + DVec3::Y * (NARROWEST_LEDGE / self.min_normal_y);
            let uphill = self.around.touching(probe, NARROWEST_LEDGE).map(|face| face.closest(point + DVec3::Y / 2.0));
            let Some(higher) = uphill.max_by(|a, b| a.y.total_cmp(&b.y)) else { return true };
            if higher.y > block.point.y + TALLEST_BEVEL {
                break;
            }
            point = higher;
        }
        false
    }

    /// Lowers the capsule by at most `depth` onto ground no higher than `highest`. It slips down whatever it cannot
    /// stand on, by at most `max_slip` sideways.
    pub fn settle(&self, start: DVec3, depth: f64, highest: f64, max_slip: f64) -> Option<Footing> {
        let (mut feet, mut planes) = (start, Planes::default());
        let (mut heading, mut slip_left) = (DVec3::NEG_Y, max_slip);
        for _ in 0..MAX_BUMPS {
            let mut motion = heading * ((feet.y - (start.y - depth)) / -heading.y);
            let slip = motion.with_y(0.0).length();
            if slip > slip_left {
                motion *= slip_left / slip;
            }
            let block = self.around.advance(&mut feet, motion)?;
            slip_left -= slip.min(slip_left) * block.fraction;
            let walkable = self.is_walkable(block.normal);
            if block.point.y <= highest && (walkable || self.is_rim(&block)) {
                return Some(Footing { feet, ground: block.point.y, on_rim: !walkable, block });
            }
            planes.add(block.normal);
            heading = planes.clip(DVec3::NEG_Y);
            // The heading's length is the sine of its slope. Steep faces that meet in a gentle crease hold the capsule
            // up as a floor does; without this it could neither fall nor jump there.
            if heading.length_squared() < 1.0 - self.min_normal_y * self.min_normal_y {
                let stands = !walkable && feet.y <= highest;
                return stands.then_some(Footing { feet, ground: feet.y, on_rim: false, block });
            }
        }
        None
    }
}
