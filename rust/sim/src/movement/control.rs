//! Turns a command's input into a change of velocity.

use glam::{Vec2, Vec3};

use super::{Body, MovementSettings};
use crate::aim::{level, stick_to_world};

/// What one command asks of the mover.
#[derive(Clone, Copy, Debug, Default)]
pub struct MoveInput {
    /// X is right and Y is forward. The length is clamped to 1.
    pub direction: Vec2,
    /// Where the character faces.
    pub yaw: f32,
    /// Whether jump was pressed during this command. The caller detects the edge.
    pub jump: bool,
    /// Whether crouch is held.
    pub crouch: bool,
}

pub(super) fn steer(body: &mut Body, input: &MoveInput, settings: &MovementSettings, dt: f32) {
    let wish = stick_to_world(input.direction.clamp_length_max(1.0), input.yaw);
    let wish = if wish.is_finite() { wish } else { Vec3::ZERO };
    let velocity = level(body.velocity);
    if !body.grounded {
        body.velocity = steer_in_air(velocity, wish, settings, dt).with_y(body.velocity.y);
        return;
    }
    body.velocity = steer_on_ground(velocity, wish, body.crouched, settings, dt);
    if input.jump && settings.jump_speed() > 0.0 {
        body.push(Vec3::Y * settings.jump_speed());
    }
}

fn steer_on_ground(velocity: Vec3, wish: Vec3, crouched: bool, settings: &MovementSettings, dt: f32) -> Vec3 {
    let top_speed = if crouched { settings.crouch_speed } else { settings.speed };
    // The margin keeps rounding at full speed from counting as knockback.
    let coasting = wish == Vec3::ZERO || velocity.length() > top_speed * 1.01;
    let allowed = if coasting { settings.friction } else { settings.acceleration } * dt;
    let change = wish * top_speed - velocity;
    let needed = change.length();
    if needed <= allowed { wish * top_speed } else { velocity + change * (allowed / needed) }
}

/// Steers without drag, so knockback carries, and without gain, so strafing in the air builds no speed.
fn steer_in_air(velocity: Vec3, wish: Vec3, settings: &MovementSettings, dt: f32) -> Vec3 {
    let Some(heading) = wish.try_normalize() else { return velocity };
    let missing = wish.length() * settings.speed - velocity.dot(heading);
    let steered = velocity + heading * missing.min(settings.air_acceleration * dt).max(0.0);
    steered.clamp_length_max(velocity.length().max(settings.speed))
}
