//! What goes into the sampler, and what comes out.

use std::f32::consts::FRAC_PI_2;

use glam::Vec3;

use crate::BoneTransform;

/// The few numbers that drive a character. The pose is continuous in each, so they can be blended between snapshots.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RigInput {
    /// In m/s, in the character's own frame: -Z is forward. The vertical part is ignored.
    pub velocity: Vec3,
    /// The aim above the horizon, in radians, up to a quarter turn each way.
    pub pitch: f32,
    /// From 0, standing, to 1, crouched.
    pub crouch: f32,
    /// From 0, on the ground, to 1, in the air.
    pub air: f32,
    /// Seconds on the match clock. It is the only animation clock, so loops cost no bandwidth.
    pub time: f64,
    /// A gesture's index, and the seconds since it began. It fades in and out by itself; an unknown one is ignored.
    pub gesture: Option<(usize, f32)>,
}

impl RigInput {
    /// Brings every number into range, so that no input can put a hitbox outside the rig's bounds.
    pub(crate) fn clamped(&self) -> Self {
        let within = |value: f32, min, max| if value.is_nan() { 0.0 } else { value.clamp(min, max) };
        Self {
            velocity: if self.velocity.is_finite() { self.velocity } else { Vec3::ZERO },
            pitch: within(self.pitch, -FRAC_PI_2, FRAC_PI_2),
            crouch: within(self.crouch, 0.0, 1.0),
            air: within(self.air, 0.0, 1.0),
            time: if self.time.abs() < 1e15 { self.time } else { 0.0 },
            gesture: self.gesture,
        }
    }
}

/// A posed skeleton, in the order of [`Rig::bone_names`](crate::Rig::bone_names). Reusing one allocates nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pose {
    pub(crate) locals: Vec<BoneTransform>,
    pub(crate) models: Vec<BoneTransform>,
}

impl Pose {
    /// Each bone in its parent's frame, as a renderer's skeleton takes it.
    pub fn locals(&self) -> &[BoneTransform] {
        &self.locals
    }

    /// Each bone in the character's frame: feet at the origin, facing -Z.
    pub fn models(&self) -> &[BoneTransform] {
        &self.models
    }
}
