//! A rotation, a translation and a uniform scale: all that a bone can do to a hitbox and leave it the same shape.

use std::ops::Mul;

use glam::{DQuat, DVec3};
use tickwire_sim::Shape;

/// Places a bone in its parent's frame, or in the character's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BoneTransform {
    /// Applied last.
    pub translation: DVec3,
    /// A unit quaternion.
    pub rotation: DQuat,
    /// The same on every axis, and never negative.
    pub scale: f64,
}

impl BoneTransform {
    /// Changes nothing.
    pub const IDENTITY: Self = Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: 1.0 };

    /// Moves a point out of this frame, into the one that holds it.
    #[inline]
    pub fn point(&self, point: DVec3) -> DVec3 {
        self.translation + self.rotation * (point * self.scale)
    }

    /// The same for a shape.
    pub fn place(&self, shape: &Shape) -> Shape {
        shape.placed(self.translation, self.rotation, self.scale)
    }

    pub(crate) fn is_valid(&self) -> bool {
        self.translation.abs().cmplt(DVec3::splat(1e6)).all()
            && (self.rotation.length_squared() - 1.0).abs() < 0.01
            && (0.0..1e6).contains(&self.scale)
    }

    pub(crate) fn normalised(self) -> Self {
        Self { rotation: self.rotation * (1.0 / self.rotation.length()), ..self }
    }
}

impl Default for BoneTransform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl Mul for BoneTransform {
    type Output = Self;

    #[inline]
    fn mul(self, child: Self) -> Self {
        Self {
            translation: self.point(child.translation),
            rotation: self.rotation * child.rotation,
            scale: self.scale * child.scale,
        }
    }
}

/// A turn about a unit axis, without the platform's trigonometry.
pub(crate) fn turn(axis: DVec3, angle: f64) -> DQuat {
    let (sin, cos) = libm::sincos(angle / 2.0);
    DQuat::from_xyzw(axis.x * sin, axis.y * sin, axis.z * sin, cos)
}
