//! Collision that can be put anywhere and turned about the vertical: platforms and structures.

use std::sync::Arc;

use glam::{Affine3A, Mat3, Vec3};

use crate::capsule::{Capsule, Hit};
use crate::world::World;

/// A position, and a turn about the vertical.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// Where the origin is.
    pub position: Vec3,
    yaw: f32,
    sin_cos: (f32, f32),
}

impl Default for Placement {
    fn default() -> Self {
        Self::new(Vec3::ZERO, 0.0)
    }
}

impl Placement {
    /// At `position`, turned by `yaw` radians counter-clockwise as seen from above.
    pub fn new(position: Vec3, yaw: f32) -> Self {
        Self { position, yaw, sin_cos: libm::sincosf(yaw) }
    }

    /// The turn.
    pub fn yaw(self) -> f32 {
        self.yaw
    }

    /// A direction of its own frame, in the level's.
    pub fn direction_to_world(self, local: Vec3) -> Vec3 {
        let (sin, cos) = self.sin_cos;
        Vec3::new(cos * local.x + sin * local.z, local.y, cos * local.z - sin * local.x)
    }

    /// A direction of the level's frame, in its own.
    pub fn direction_to_local(self, world: Vec3) -> Vec3 {
        let (sin, cos) = self.sin_cos;
        Vec3::new(cos * world.x - sin * world.z, world.y, cos * world.z + sin * world.x)
    }

    /// A point of its own frame, in the level's.
    pub fn to_world(self, local: Vec3) -> Vec3 {
        self.position + self.direction_to_world(local)
    }

    /// A point of the level's frame, in its own.
    pub fn to_local(self, world: Vec3) -> Vec3 {
        self.direction_to_local(world - self.position)
    }

    /// The same as a matrix.
    pub fn affine(self) -> Affine3A {
        let [x, y, z] = Vec3::AXES.map(|axis| self.direction_to_world(axis));
        Affine3A::from_mat3_translation(Mat3::from_cols(x, y, z), self.position)
    }
}

/// A shape at a place.
#[derive(Clone, Debug)]
pub struct Solid {
    /// Its triangles, around its own origin.
    pub shape: Arc<World>,
    /// Where it is.
    pub placement: Placement,
}

impl Solid {
    /// As [`World::sweep_sphere`].
    pub fn sweep_sphere(&self, from: Vec3, radius: f32, direction: Vec3, max_distance: f32) -> Option<Hit> {
        let at = self.placement;
        let hit = self.shape.sweep_sphere(at.to_local(from), radius, at.direction_to_local(direction), max_distance)?;
        Some(Hit { point: at.to_world(hit.point), normal: at.direction_to_world(hit.normal), ..hit })
    }

    /// As [`World::overlaps`].
    pub fn overlaps(&self, capsule: &Capsule) -> bool {
        self.shape.overlaps(&Capsule {
            a: self.placement.to_local(capsule.a),
            b: self.placement.to_local(capsule.b),
            ..*capsule
        })
    }

    /// Visits, in the level's frame, each triangle that may touch a box.
    pub(crate) fn near(&self, min: Vec3, max: Vec3, mut visit: impl FnMut(&[Vec3; 3])) {
        let (centre, half) = (self.placement.to_local(min.midpoint(max)), (max - min) / 2.0);
        let half = Vec3::splat(half.with_y(0.0).length()).with_y(half.y);
        self.shape
            .near(centre - half, centre + half, |corners| visit(&corners.map(|each| self.placement.to_world(each))));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::aim_direction;

    #[test]
    fn a_placement_faces_as_an_aim_does_and_its_frames_invert() {
        let (placement, point) = (Placement::new(Vec3::new(1.0, 2.0, 3.0), 0.7), Vec3::new(4.0, -5.0, 6.0));
        assert!(placement.direction_to_world(Vec3::NEG_Z).abs_diff_eq(aim_direction(0.7, 0.0), 1e-6));
        assert!(placement.to_local(placement.affine().transform_point3(point)).abs_diff_eq(point, 1e-5));
    }
}
