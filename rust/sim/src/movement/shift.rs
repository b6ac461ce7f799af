//! Moves a capsule by a given offset, with no input and no gravity: for platforms that carry it, and for abilities.

use glam::{DVec3, Vec3};

use super::planes::{MAX_BUMPS, Planes};
use super::{AIR_STRIDE, Body, MovementSettings, Mover};
use crate::capsule::Hit;
use crate::space::{Met, Space};

/// A longer offset is cut to this many metres, which bounds its cost.
const LONGEST_SHIFT: f32 = 128.0;

impl Mover {
    /// The first thing that the body would meet on a straight move.
    pub fn sweep(&mut self, body: &Body, motion: Vec3, settings: &MovementSettings, space: Space) -> Option<Met> {
        self.shift(&mut { *body }, motion, settings, space)
    }

    /// Moves the body straight until it meets something. Its velocity stays.
    pub fn shift(&mut self, body: &mut Body, motion: Vec3, settings: &MovementSettings, space: Space) -> Option<Met> {
        self.set_stance(settings, body.crouched);
        let mut feet = body.position.as_dvec3();
        let met = self.go_straight(&mut feet, bounded(motion), space);
        body.position = feet.as_vec3();
        body.enforce_limits();
        met
    }

    /// Moves the body along whatever it meets, and returns the first thing that it met. Its velocity stays.
    pub fn slide(&mut self, body: &mut Body, motion: Vec3, settings: &MovementSettings, space: Space) -> Option<Met> {
        self.set_stance(settings, body.crouched);
        let (mut feet, mut left) = (body.position.as_dvec3(), bounded(motion));
        let (mut planes, mut first) = (Planes::default(), None);
        for _ in 0..MAX_BUMPS {
            let Some(met @ Met { hit, .. }) = self.go_straight(&mut feet, left, space) else { break };
            first = first.or(Some(met));
            planes.add(hit.normal.as_dvec3());
            left = planes.clip(left * (1.0 - f64::from(hit.distance) / left.length()));
        }
        body.position = feet.as_vec3();
        body.enforce_limits();
        first
    }

    fn go_straight(&mut self, feet: &mut DVec3, motion: DVec3, space: Space) -> Option<Met> {
        let (start, strides) = (*feet, (motion.length() / AIR_STRIDE).ceil());
        let stride = motion / strides;
        (0..strides as u32).find_map(|_| {
            self.around.gather(space, *feet, stride.abs());
            self.around.add_characters(*feet, stride.abs());
            let block = self.around.advance(feet, stride)?;
            let (distance, point) = (feet.distance(start) as f32, block.point.as_vec3());
            Some(Met {
                hit: Hit { distance, point, normal: block.normal.as_vec3() },
                id: block.id,
                surface: block.surface,
            })
        })
    }
}

fn bounded(motion: Vec3) -> DVec3 {
    if motion.is_finite() { motion.as_dvec3().clamp_length_max(LONGEST_SHIFT.into()) } else { DVec3::ZERO }
}
