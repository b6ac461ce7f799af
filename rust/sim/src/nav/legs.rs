//! One character that is finding its way, and what it can tell of the ground just ahead.

use std::cell::RefCell;

use glam::Vec3;

use super::Navigation;
use crate::bounds::Ray;
use crate::movement::{Body, MovementSettings};
use crate::space::Space;

/// The distance between two probes of the floor, in radii.
const PROBE_RADII: f32 = 1.25;

/// All that finding the way needs to know.
pub struct Legs<'a> {
    /// The character.
    pub body: &'a Body,
    /// How it moves.
    pub settings: &'a MovementSettings,
    /// What stands in its way.
    pub space: Space<'a>,
    /// Finds its paths.
    pub nav: &'a RefCell<Navigation>,
    /// Seconds since the last call.
    pub dt: f32,
}

impl Legs<'_> {
    /// How far, up to `limit`, the character can run in a level unit direction before a wall, a ledge or a drop.
    pub(crate) fn free_run(&self, direction: Vec3, limit: f32) -> f32 {
        let MovementSettings { radius, height, jump_height, .. } = *self.settings;
        let (stride, chest, step) = (radius * PROBE_RADII, height * 0.75, self.steepest_stride());
        let (mut feet, mut run) = (self.body.position, 0.0);
        let mut fall = if self.body.grounded { step } else { step + jump_height };
        while run < limit + radius {
            let ahead = Ray { origin: feet + Vec3::Y * chest, direction, length: stride, radius: 0.0 };
            let floor = self.space.is_clear(ahead.origin, ahead.end()).then(|| self.floor(ahead.end(), chest + fall));
            match floor.flatten() {
                Some(floor) if floor.y <= feet.y + step => feet = floor,
                _ => return (run - radius / 2.0).clamp(0.0, limit),
            }
            (run, fall) = (run + stride, step);
        }
        limit
    }

    /// Whether one more stride in a level unit direction would take the character over an edge.
    pub(crate) fn is_drop_ahead(&self, direction: Vec3) -> bool {
        let MovementSettings { radius, height, .. } = *self.settings;
        let chest = self.body.position + Vec3::Y * (height * 0.75);
        let ahead = chest + direction * radius * PROBE_RADII;
        self.floor(ahead, height * 0.75 + 1.5 * self.steepest_stride()).is_none() && self.space.is_clear(chest, ahead)
    }

    fn steepest_stride(&self) -> f32 {
        let MovementSettings { radius, step_height, max_slope, .. } = *self.settings;
        step_height.max(radius * PROBE_RADII * libm::tanf(max_slope))
    }

    fn floor(&self, origin: Vec3, length: f32) -> Option<Vec3> {
        self.space.cast(Ray { origin, direction: Vec3::NEG_Y, length, radius: 0.0 }).map(|met| met.hit.point)
    }
}
