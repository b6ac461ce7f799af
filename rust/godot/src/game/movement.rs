//! The resource that describes a character's size and feel.

use godot::prelude::*;
use tickwire_sim::{ALL_LAYERS, MovementSettings};

/// The size and feel of a character, which is an upright capsule with its feet at the origin.
///
/// The same movement runs on the server and in its player's prediction. Give it to [member NetEntityType.movement].
#[derive(GodotClass)]
#[class(tool, init, base = Resource)]
pub struct NetMovement {
    /// Turns the built-in movement off. The type's abilities then move the character, with
    /// [method NetCharacter.slide], and only its size, its slope and what stops it are used.
    #[export]
    pub(super) moved_by_abilities: bool,
    /// The layers that stop the character.
    #[export(flags_3d_physics)]
    #[init(val = ALL_LAYERS.into())]
    collision_mask: i64,
    /// If off, the character passes through those of its own [member NetEntity.team] that have this off too. Team 0 is
    /// no team.
    #[export]
    #[init(val = true)]
    blocks_teammates: bool,

    /// The radius of the capsule.
    #[export_group(name = "Size")]
    #[export(range = (0.1, 4.0, 0.01, suffix = "m"))]
    #[init(val = MovementSettings::default().radius)]
    radius: f32,
    /// The height of the capsule when standing, at least twice [member radius].
    #[export(range = (0.2, 16.0, 0.01, suffix = "m"))]
    #[init(val = MovementSettings::default().height)]
    height: f32,
    /// The height of the capsule when crouched, from twice [member radius] to [member height].
    #[export(range = (0.2, 16.0, 0.01, suffix = "m"))]
    #[init(val = MovementSettings::default().crouch_height)]
    crouch_height: f32,
    /// How far above the feet the camera is and shots start, at most [member height].
    #[export(range = (0.0, 16.0, 0.01, suffix = "m"))]
    #[init(val = MovementSettings::default().eye_height)]
    eye_height: f32,
    /// The same when crouched, at most [member crouch_height].
    #[export(range = (0.0, 16.0, 0.01, suffix = "m"))]
    #[init(val = MovementSettings::default().crouch_eye_height)]
    crouch_eye_height: f32,

    /// The running speed, which is kept in full on slopes and stairs.
    #[export_group(name = "On the Ground")]
    #[export(range = (0.0, 120.0, 0.1, suffix = "m/s"))]
    #[init(val = MovementSettings::default().speed)]
    speed: f32,
    /// The speed when crouched.
    #[export(range = (0.0, 120.0, 0.1, suffix = "m/s"))]
    #[init(val = MovementSettings::default().crouch_speed)]
    crouch_speed: f32,
    /// How fast the velocity follows the input.
    #[export(range = (0.0, 10000.0, 0.1, suffix = "m/s²"))]
    #[init(val = MovementSettings::default().acceleration)]
    acceleration: f32,
    /// How fast the ground slows a character that has no input, or is above its speed.
    #[export(range = (0.0, 10000.0, 0.1, suffix = "m/s²"))]
    #[init(val = MovementSettings::default().friction)]
    friction: f32,
    /// The highest ledge that is walked up or down, at most half of [member height].
    #[export(range = (0.0, 8.0, 0.01, suffix = "m"))]
    #[init(val = MovementSettings::default().step_height)]
    step_height: f32,
    /// The steepest slope that can be stood on, in radians, from 0.1 to 1.4.
    #[export(range = (5.8, 80.2, 0.1, radians_as_degrees))]
    #[init(val = MovementSettings::default().max_slope)]
    max_slope: f32,

    /// How fast the input steers in the air. It gains no speed beyond [member speed].
    #[export_group(name = "In the Air")]
    #[export(range = (0.0, 10000.0, 0.1, suffix = "m/s²"))]
    #[init(val = MovementSettings::default().air_acceleration)]
    air_acceleration: f32,
    /// How far a jump raises the feet.
    #[export(range = (0.0, 30.0, 0.01, suffix = "m"))]
    #[init(val = MovementSettings::default().jump_height)]
    jump_height: f32,
    /// The downward acceleration.
    #[export(range = (0.0, 200.0, 0.1, suffix = "m/s²"))]
    #[init(val = MovementSettings::default().gravity)]
    gravity: f32,
}

impl NetMovement {
    pub(super) fn bake(&self) -> MovementSettings {
        MovementSettings {
            radius: self.radius,
            height: self.height,
            crouch_height: self.crouch_height,
            eye_height: self.eye_height,
            crouch_eye_height: self.crouch_eye_height,
            speed: self.speed,
            crouch_speed: self.crouch_speed,
            acceleration: self.acceleration,
            friction: self.friction,
            step_height: self.step_height,
            max_slope: self.max_slope,
            air_acceleration: self.air_acceleration,
            jump_height: self.jump_height,
            gravity: self.gravity,
            mask: self.collision_mask as u32,
            blocks_teammates: self.blocks_teammates,
        }
    }
}
