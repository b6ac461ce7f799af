//! Moves a capsule by a given offset, with no input and no gravity: for platforms that carry it, and for abilities.

use glam::{DVec3, Vec3};

use super::planes::{MAX_BUMPS, Planes};
use super::{AIR_STRIDE, Body, MovementSettings, Mover, Obstacles};
use crate::capsule::Hit;

/// A longer offset is cut to this many metres, which bounds its cost.
const LONGEST_SHIFT: f32 = 128.0;

impl Mover {
    /// The first thing that the body would meet on a straight move.
    pub fn sweep(
        &mut self,
        body: &Body,
        motion: Vec3,
        settings: &MovementSettings,
        obstacles: Obstacles,
    ) -> Option<Hit> {
        self.set_stance(settings, body.crouched);
        self.go_straight(&mut body.position.as_dvec3(), bounded(motion), obstacles)
    }

    /// Moves the body along whatever it meets, and returns the first thing that it met. Its velocity stays.
    pub fn slide(
        &mut self,
        body: &mut Body,
        motion: Vec3,
        settings: &MovementSettings,
        obstacles: Obstacles,
    ) -> Option<Hit> {
        self.set_stance(settings, body.crouched);
        let (mut feet, mut left) = (body.position.as_dvec3(), bounded(motion));
        let (mut planes, mut first) = (Planes::default(), None);
        for _ in 0..MAX_BUMPS {
            let Some(hit) = self.go_straight(&mut feet, left, obstacles) else { break };
            first = first.or(Some(hit));
            planes.add(hit.normal.as_dvec3());
            left = planes.clip(left * (1.0 - f64::from(hit.distance) / left.length()));
        }
        body.position = feet.as_vec3();
        body.enforce_limits();
        first
    }

    fn go_straight(&mut self, feet: &mut DVec3, motion: DVec3, obstacles: Obstacles) -> Option<Hit> {
        let (start, strides) = (*feet, (motion.length() / AIR_STRIDE).ceil());
        let stride = motion / strides;
        (0..strides as u32).find_map(|_| {
            self.around.gather(obstacles, *feet, stride.abs());
            self.around.add_characters(obstacles.characters, *feet, stride.abs());
            let block = self.around.advance(feet, stride)?;
            Some(Hit {
                distance: feet.distance(start) as f32,
                point: block.point.as_vec3(),
                normal: block.normal.as_vec3(),
            })
        })
    }
}

fn bounded(motion: Vec3) -> DVec3 {
    if motion.is_finite() { motion.as_dvec3().clamp_length_max(LONGEST_SHIFT.into()) } else { DVec3::ZERO }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use glam::Affine3A;

    use super::*;
    use crate::{MoveInput, Placement, Solid, World, WorldBuilder};

    /// A wall 10 m wide whose face is at z = -4.5 once it is placed.
    fn wall() -> [Solid; 1] {
        let mut builder = WorldBuilder::default();
        builder.add_box(Affine3A::IDENTITY, Vec3::new(1.0, 10.0, 10.0));
        let placement = Placement::new(Vec3::NEG_Z * 5.0, std::f32::consts::FRAC_PI_2);
        [Solid { shape: Arc::new(builder.build().unwrap()), placement }]
    }

    #[test]
    fn a_sweep_finds_a_turned_solid_and_a_slide_goes_along_it() {
        let (world, solids, settings) = (World::default(), wall(), MovementSettings::default());
        let (obstacles, mut body) = (Obstacles { solids: &solids, ..Obstacles::level(&world) }, Body::default());
        let hit = Mover::default().sweep(&body, Vec3::NEG_Z * 20.0, &settings, obstacles).unwrap();
        assert!((hit.distance - 4.1).abs() < 0.01 && hit.normal.z > 0.999);
        assert!(Mover::default().slide(&mut body, Vec3::new(3.0, 0.0, -20.0), &settings, obstacles).is_some());
        assert!(body.position.distance(Vec3::new(3.0, 0.0, -4.1)) < 0.02);
    }

    #[test]
    fn a_solid_that_has_moved_into_a_character_pushes_it_out() {
        let (world, solids, mut body) = (World::default(), wall(), Body::at(Vec3::NEG_Z * 4.3));
        let obstacles = Obstacles { solids: &solids, ..Obstacles::level(&world) };
        Mover::default().step(&mut body, &MoveInput::default(), &MovementSettings::default(), obstacles, 0.01);
        assert!((body.position.z + 4.1).abs() < 0.01);
    }
}
