//! What an ability does with its `me`, when that is a rigid body.

use godot::prelude::*;
use tickwire_session::{RigidBody, Turn};

use super::NetCharacter;
use super::character::{is_running, on_turn};
use crate::body::{Property, Pushed, body_calls, not_a_body};
use crate::convert::{self, vector3};

impl Pushed for NetCharacter {
    fn change_body(_: &Gd<Self>, call: &str, change: impl FnOnce(&mut RigidBody) -> Result<(), String>) {
        on_turn(call, |turn| {
            let changed = turn.change_body(change);
            changed.ok_or_else(|| not_a_body(turn.game().layout_of(turn.identity()).name()))?
        });
    }
}

body_calls!(NetCharacter);

#[godot_api(secondary)]
impl NetCharacter {
    /// Returns [member linear_velocity].
    #[func]
    fn get_linear_velocity() -> Vector3 {
        on_turn("NetCharacter.linear_velocity", |turn| Ok(vector3(turn.body().velocity)))
    }

    /// Returns [member angular_velocity].
    #[func]
    fn get_angular_velocity() -> Vector3 {
        on_turn("NetCharacter.angular_velocity", |turn| {
            Ok(turn.rigid_body().map_or(Vector3::ZERO, |body| vector3(body.motion().angular_velocity)))
        })
    }
}

/// Whether the running ability's `me` is a rigid body.
pub(super) fn is_driving() -> bool {
    is_running() && on_turn("NetCharacter", |turn| Ok(turn.rigid_body().is_some()))
}

pub(super) fn get(property: Property) -> Option<Variant> {
    on_turn("NetCharacter", |turn| Ok(turn.rigid_body().map(|body| property.get(&body))))
}

/// Whether any of a body's wheels is on the ground.
pub(super) fn is_on_wheels(turn: &Turn) -> bool {
    (0..).map_while(|index| turn.wheel(index)).any(|wheel| wheel.ground.is_some())
}

/// Moves and turns a body, which keeps its velocities.
pub(super) fn place(to: Transform3D) {
    on_turn("NetCharacter.transform", |turn| {
        let to = convert::oriented(to)?;
        turn.change_body(|body| {
            body.set_position(to.position);
            body.set_rotation(to.rotation());
        });
        Ok(())
    });
}
