//! Wheels.

use glam::Vec3;
use tickwire_sim::{Met, Ray, Space};

use crate::description::Wheel;
use crate::state::Pose;

/// How a wheel stands. It follows from the body's pose, so it is never sent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WheelPose {
    /// Its hub in the body's frame, steered but not rolled.
    pub hub: Pose,
    /// What it stands on.
    pub ground: Option<Met>,
}

impl Wheel {
    /// How it stands on a body at a pose. The space's filter must skip that body.
    pub fn stand(&self, body: Pose, steering: f32, space: Space) -> WheelPose {
        let mount = body.then(self.pose);
        let length = self.rest_length + self.radius;
        let ground =
            space.cast(Ray { origin: mount.position, direction: mount.direction(Vec3::NEG_Y), length, radius: 0.0 });
        let drop = ground.map_or(self.rest_length, |met| met.hit.distance - self.radius);
        let (sin, cos) = libm::sincosf(if self.is_steered { steering / 2.0 } else { 0.0 });
        let rotation = glam::Quat::from_xyzw(0.0, sin, 0.0, cos);
        WheelPose { hub: self.pose.then(Pose { position: Vec3::NEG_Y * drop, rotation }), ground }
    }
}
