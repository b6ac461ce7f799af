//! The numbers that give a character its size and its feel.

use glam::Vec3;

use super::MAX_SPEED;
use crate::capsule::Capsule;

/// How a character moves. The default suits a fast shooter.
#[derive(Clone, Debug, PartialEq)]
pub struct MovementSettings {
    /// Radius of the capsule, in metres.
    pub radius: f32,
    /// Height of the capsule when standing.
    pub height: f32,
    /// Height of the capsule when crouched.
    pub crouch_height: f32,
    /// Height of the eye above the feet when standing.
    pub eye_height: f32,
    /// Height of the eye above the feet when crouched.
    pub crouch_eye_height: f32,
    /// Running speed, in m/s.
    pub speed: f32,
    /// Speed on the ground when crouched.
    pub crouch_speed: f32,
    /// How fast velocity follows the input on the ground, in m/s².
    pub acceleration: f32,
    /// How fast the ground slows a character that has no input or is above its speed, in m/s².
    pub friction: f32,
    /// How fast the input steers in the air, in m/s².
    pub air_acceleration: f32,
    /// How far a jump raises the feet.
    pub jump_height: f32,
    /// Downward acceleration, in m/s².
    pub gravity: f32,
    /// The highest ledge that is walked up or down without leaving the ground.
    pub step_height: f32,
    /// The steepest slope that can be stood on, in radians.
    pub max_slope: f32,
    /// The layers that stop it.
    pub mask: u32,
    /// Whether it stands in the way of its own team.
    pub blocks_teammates: bool,
}

impl Default for MovementSettings {
    fn default() -> Self {
        Self {
            radius: 0.4,
            height: 1.8,
            crouch_height: 1.2,
            eye_height: 1.62,
            crouch_eye_height: 1.02,
            speed: 6.0,
            crouch_speed: 3.0,
            acceleration: 60.0,
            friction: 45.0,
            air_acceleration: 14.0,
            jump_height: 1.1,
            gravity: 20.0,
            step_height: 0.45,
            // 47 degrees, so that a 45-degree ramp is walkable however its vertices were rounded.
            max_slope: 0.82,
            mask: crate::ALL_LAYERS,
            blocks_teammates: true,
        }
    }
}

/// A setting outside its allowed range.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("the setting `{setting}` is {value}, but must be between {min} and {max}")]
pub struct SettingsError {
    /// The field's name.
    pub setting: &'static str,
    /// The value that it has.
    pub value: f32,
    /// The lowest value allowed, given the other settings.
    pub min: f32,
    /// The highest value allowed, given the other settings.
    pub max: f32,
}

impl SettingsError {
    /// The first of some names, values, and least and greatest allowed values, whose value is out of range.
    pub(crate) fn check(ranges: impl IntoIterator<Item = (&'static str, f32, f32, f32)>) -> Result<(), Self> {
        match ranges.into_iter().find(|&(_, value, min, max)| !(min..=max).contains(&value)) {
            Some((setting, value, min, max)) => Err(Self { setting, value, min, max }),
            None => Ok(()),
        }
    }
}

impl MovementSettings {
    /// Checks every setting. The mover's guarantees hold only for settings that pass.
    pub fn validate(&self) -> Result<(), SettingsError> {
        let ranges = [
            ("radius", self.radius, 0.1, 4.0),
            ("height", self.height, 2.0 * self.radius, 16.0),
            ("crouch_height", self.crouch_height, 2.0 * self.radius, self.height),
            ("eye_height", self.eye_height, 0.0, self.height),
            ("crouch_eye_height", self.crouch_eye_height, 0.0, self.crouch_height),
            ("speed", self.speed, 0.0, MAX_SPEED),
            ("crouch_speed", self.crouch_speed, 0.0, MAX_SPEED),
            ("acceleration", self.acceleration, 0.0, 10_000.0),
            ("friction", self.friction, 0.0, 10_000.0),
            ("air_acceleration", self.air_acceleration, 0.0, 10_000.0),
            ("jump_height", self.jump_height, 0.0, 30.0),
            ("gravity", self.gravity, 0.0, 200.0),
            ("step_height", self.step_height, 0.0, self.height / 2.0),
            ("max_slope", self.max_slope, 0.1, 1.4),
        ];
        SettingsError::check(ranges)
    }

    /// The capsule of a character whose feet are at `feet`.
    pub fn capsule(&self, feet: Vec3, crouched: bool) -> Capsule {
        Capsule::upright(feet, self.radius, self.stance_height(crouched))
    }

    /// The eye of a character whose feet are at `feet`.
    pub fn eye(&self, feet: Vec3, crouched: bool) -> Vec3 {
        feet + Vec3::Y * if crouched { self.crouch_eye_height } else { self.eye_height }
    }

    /// Whether a surface with this normal can be stood on.
    pub fn is_walkable(&self, normal: Vec3) -> bool {
        normal.y >= libm::cosf(self.max_slope)
    }

    pub(crate) fn stance_height(&self, crouched: bool) -> f32 {
        if crouched { self.crouch_height } else { self.height }
    }

    pub(crate) fn jump_speed(&self) -> f32 {
        (2.0 * self.gravity * self.jump_height).sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_setting_is_named_with_its_range() {
        let default = MovementSettings::default;
        assert_eq!(default().validate(), Ok(()));
        let error = MovementSettings { crouch_height: 2.0, ..default() }.validate().unwrap_err();
        assert_eq!(error.to_string(), "the setting `crouch_height` is 2, but must be between 0.8 and 1.8");
        assert_eq!(MovementSettings { gravity: f32::NAN, ..default() }.validate().unwrap_err().setting, "gravity");
    }
}
