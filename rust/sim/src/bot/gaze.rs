//! Where a bot looks, and how fast that may change.

use glam::Vec3;

use crate::aim::{aim_angles, wrap_angle};

/// Short of straight up, where yaw loses its meaning.
const MAX_PITCH: f32 = 1.55;
/// The share of the remaining turn made each second when looking along a path. Easing hides the grid's corners.
const GLANCE_RATE: f32 = 8.0;

#[derive(Clone, Copy, Default)]
pub(super) struct Gaze {
    pub yaw: f32,
    pub pitch: f32,
}

impl Gaze {
    pub fn facing(yaw: f32) -> Self {
        Self { yaw: if yaw.is_finite() { wrap_angle(yaw) } else { 0.0 }, pitch: 0.0 }
    }

    /// Turns by at most `limit` on each axis, and returns the larger angle that is left.
    pub fn turn_to(&mut self, yaw: f32, pitch: f32, limit: f32) -> f32 {
        let pitch = pitch.clamp(-MAX_PITCH, MAX_PITCH);
        let (across, up) = (wrap_angle(yaw - self.yaw), pitch - self.pitch);
        self.yaw = wrap_angle(if across.abs() <= limit { yaw } else { self.yaw + limit.copysign(across) });
        self.pitch = if up.abs() <= limit { pitch } else { self.pitch + limit.copysign(up) };
        (across.abs().max(up.abs()) - limit).max(0.0)
    }

    pub fn glance_along(&mut self, direction: Vec3, dt: f32) {
        let share = (GLANCE_RATE * dt).min(1.0);
        self.yaw = wrap_angle(self.yaw + wrap_angle(aim_angles(direction).0 - self.yaw) * share);
        self.pitch -= self.pitch * share;
    }
}
