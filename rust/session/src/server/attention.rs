//! How exactly one client needs each entity that moves: so that no error can be seen from where it looks.

use glam::Vec3;
use tickwire_wire::{Need, TickRate};

use super::sketches::Mover;
use crate::settings::{ERROR_PER_METRE, ERROR_PER_METRE_OFF_AIM, MOST_SKETCH_ERROR};

/// The most that a character's new sketch is off by, in metres. Judging by this, and not by what each happens to be
/// off by, keeps an entity from going back and forth between sketches and records.
const ROUNDING: f32 = 0.014;
/// An entity that comes near at up to this many m/s is exact in both of the snapshots that it then blends between.
const CLOSING_SPEED: f32 = 15.0;

/// How a client's snapshots reach its screen.
#[derive(Clone, Copy, Debug)]
pub(super) struct Delivery {
    /// Within how many metres they are exact.
    pub exact_distance: f32,
    /// How many seconds its own character is ahead of the server's when it draws one.
    pub lead: f32,
    /// Ticks from one to the next.
    pub interval: u16,
    pub rate: TickRate,
    /// Whether some have lately been lost.
    pub is_lossy: bool,
}

/// Where a client looks from, and which way.
#[derive(Clone, Copy, Debug)]
pub(super) struct Attention {
    position: Vec3,
    direction: Vec3,
    /// A sphere around all that is near, wherever on its way the client is when it draws the snapshot.
    near_centre: Vec3,
    near_radius: f32,
    /// A sketch that is no older than this may be lost, unknown to the server. It is zero on a clean link.
    doubtful_age: u16,
}

impl Attention {
    pub fn new(position: Vec3, velocity: Vec3, direction: Vec3, delivery: Delivery) -> Self {
        let half_way = velocity * delivery.lead / 2.0;
        let margin = CLOSING_SPEED * f32::from(delivery.interval) * delivery.rate.seconds();
        Self {
            position,
            direction,
            near_centre: position + half_way,
            near_radius: delivery.exact_distance + margin + half_way.length(),
            doubtful_age: if delivery.is_lossy { delivery.interval } else { 0 },
        }
    }

    /// What the client needs of a mover, of which it may hold a sketch that is so many ticks old.
    #[inline]
    pub fn need(&self, mover: &Mover, sketch_age: Option<u16>) -> Need {
        let offset = mover.position - self.position;
        let (squared, along) = (offset.length_squared(), offset.dot(self.direction).max(0.0));
        let tolerance_squared = (squared * const { ERROR_PER_METRE * ERROR_PER_METRE })
            .min((squared - along * along) * const { ERROR_PER_METRE_OFF_AIM * ERROR_PER_METRE_OFF_AIM })
            .min(MOST_SKETCH_ERROR * MOST_SKETCH_ERROR);
        let is_unseen = |error: f32| error * error <= tolerance_squared;
        let is_far = mover.position.distance_squared(self.near_centre) > self.near_radius * self.near_radius;
        // This runs for every client and every mover, and a branch on these could not be predicted.
        let may_sketch = is_far & is_unseen(mover.error(0).max(ROUNDING));
        let age = sketch_age.unwrap_or(u16::MAX);
        // On a lossy link, what no earlier sketch foretold, such as a jump or a death, goes twice.
        let is_doubtful = self.doubtful_age > 0 && age <= self.doubtful_age && mover.error(2 * age) > MOST_SKETCH_ERROR;
        let may_coast = may_sketch & is_unseen(mover.error(age)) & !is_doubtful;
        [Need::Exact, Need::Sketch, Need::Nothing][usize::from(may_sketch) + usize::from(may_coast)]
    }
}
