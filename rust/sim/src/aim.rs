//! Converts between angles and directions, without the platform's trigonometry.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

/// The unit direction of an aim. Yaw 0 faces -Z and grows counter-clockwise seen from above; pitch is positive up.
pub fn aim_direction(yaw: f32, pitch: f32) -> Vec3 {
    let (sin_yaw, cos_yaw) = libm::sincosf(yaw);
    let (sin_pitch, cos_pitch) = libm::sincosf(pitch);
    Vec3::new(-sin_yaw * cos_pitch, sin_pitch, -cos_yaw * cos_pitch)
}

/// The yaw and pitch that face along a direction of any length. A vertical or zero direction has yaw 0.
pub fn aim_angles(direction: Vec3) -> (f32, f32) {
    let level = (direction.x * direction.x + direction.z * direction.z).sqrt();
    let yaw = if level > 0.0 { libm::atan2f(0.0 - direction.x, -direction.z) } else { 0.0 };
    (yaw, libm::atan2f(direction.y, level))
}

/// The same angle within `-PI..=PI`. An angle already in that range is returned untouched.
pub fn wrap_angle(angle: f32) -> f32 {
    if (-PI..=PI).contains(&angle) { angle } else { libm::remainderf(angle, TAU) }
}

/// Turns a stick direction (x right, y forward) into a level direction in the world.
pub(crate) fn stick_to_world(stick: Vec2, yaw: f32) -> Vec3 {
    let (sin, cos) = libm::sincosf(yaw);
    Vec3::new(stick.x * cos - stick.y * sin, 0.0, -stick.x * sin - stick.y * cos)
}

/// The inverse of [`stick_to_world`].
pub(crate) fn world_to_stick(direction: Vec3, yaw: f32) -> Vec2 {
    let (sin, cos) = libm::sincosf(yaw);
    Vec2::new(direction.x * cos - direction.z * sin, -direction.x * sin - direction.z * cos)
}

/// A vector without its vertical part.
pub(crate) fn level(vector: Vec3) -> Vec3 {
    Vec3::new(vector.x, 0.0, vector.z)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn axes_are_godots() {
        assert!(aim_direction(0.0, 0.0).abs_diff_eq(Vec3::NEG_Z, 1e-6));
        assert!(aim_direction(PI / 2.0, 0.0).abs_diff_eq(Vec3::NEG_X, 1e-6));
        assert!(aim_direction(1.0, PI / 2.0).abs_diff_eq(Vec3::Y, 1e-6));
        assert!(stick_to_world(Vec2::X, 0.0).abs_diff_eq(Vec3::X, 1e-6));
        assert_eq!(aim_angles(Vec3::ZERO), (0.0, 0.0));
    }

    proptest! {
        #[test]
        fn angles_survive_a_round_trip(yaw in -3.1f32..3.1, pitch in -1.5f32..1.5) {
            let (back_yaw, back_pitch) = aim_angles(aim_direction(yaw, pitch) * 7.0);
            prop_assert!((back_yaw - yaw).abs() < 1e-5 && (back_pitch - pitch).abs() < 1e-5);
            let stick = Vec2::new(pitch, 0.5);
            prop_assert!(world_to_stick(stick_to_world(stick, yaw), yaw).abs_diff_eq(stick, 1e-5));
        }

        #[test]
        fn wrapping_keeps_the_direction(angle in -100f32..100.0) {
            let wrapped = wrap_angle(angle);
            prop_assert!(wrapped.abs() <= PI);
            prop_assert!(aim_direction(wrapped, 0.0).abs_diff_eq(aim_direction(angle, 0.0), 1e-4));
        }
    }
}
