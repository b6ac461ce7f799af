//! What a game's own controller asks of its character, besides the calls that an entity has too.

use std::sync::Once;

use godot::builtin::EulerOrder;
use godot::prelude::*;
use tickwire_session::{Bump, Turn};
use tickwire_sim::{Placement, aim_angles};

use super::character::on_turn;
use super::collision::Facts;
use super::{Moving, NetCharacter, NetCollision, driving, movement_calls, rules_calls};
use crate::bridge::Arguments;
use crate::convert::{self, finite, looking_along, placement, vector3};
use crate::refusal::OrReport;
use crate::{names, unbound};

/// The most that speed or gravity may be multiplied by.
const MAX_SCALE: f32 = 100.0;

impl Moving for NetCharacter {
    fn steer<T: Default>(_: &Gd<Self>, call: &str, act: impl FnOnce(&mut Turn) -> Result<T, String>) -> T {
        on_turn(call, act)
    }

    fn ask<T: Default>(_: &Gd<Self>, call: &str, ask: impl FnOnce(&mut Turn) -> Result<T, String>) -> T {
        on_turn(call, ask)
    }

    fn collision(this: &Gd<Self>, bump: Bump) -> Option<Gd<NetCollision>> {
        let surface = on_turn("NetCharacter", |turn| Ok(names::surface_name(turn.level(), bump.contact)));
        let game = unbound::with(this, |state| state.game.clone());
        Some(NetCollision::create(Facts { bump, surface, game, node: None }))
    }
}

movement_calls!(NetCharacter);

fn scale(scale: f32) -> Result<f32, String> {
    let is_valid = (0.0..=MAX_SCALE).contains(&scale);
    is_valid.then_some(scale).ok_or_else(|| format!("it is {scale}, but must be from 0 to {MAX_SCALE}"))
}

fn face(turn: &mut Turn, yaw: f32) -> Result<(), String> {
    if !yaw.is_finite() {
        return Err(format!("the angle is {yaw}"));
    }
    // Setting a transform to change its origin alone is no attempt to turn.
    let is_same = tickwire_sim::wrap_angle(yaw - turn.yaw()).abs() < 1e-4;
    match turn.face(yaw) || is_same {
        true => Ok(()),
        false => Err("the body faces its aim; to turn it, set NetMovement's `facing` to Script or Movement".into()),
    }
}

/// Says once that a tilt is dropped, since an ability may ask for it in every command.
fn check_upright(basis: Basis) {
    static WARNED: Once = Once::new();
    if convert::vec3(basis.col_b()).normalize_or_zero().distance(glam::Vec3::Y) > 1e-3 {
        WARNED.call_once(|| {
            godot_warn!(
                "NetCharacter: the body stays upright, so only the y of its rotation is kept. To tilt the model, turn \
                 a child of its view."
            );
        });
    }
}

#[godot_api(secondary)]
impl NetCharacter {
    /// Whether the previous command ended in a [NetTrigger] of this group.
    #[func(gd_self)]
    fn is_in_trigger(_this: Gd<Self>, group: StringName) -> bool {
        on_turn("NetCharacter.is_in_trigger", |turn| {
            Ok(names::is_among(&group, turn.triggers().flat_map(|trigger| &trigger.groups)))
        })
    }

    /// Has the rules' method of this name called once, after the tick's commands, with the character's [NetEntity]
    /// and then the arguments. A [NetCollider] among them arrives as its [NetEntity], and if that has gone there is no
    /// call. Prediction does nothing here. One command may make 16 such calls.
    #[func(gd_self)]
    fn call_rules(this: Gd<Self>, method: StringName, #[opt(default = Arguments::NONE)] arguments: Arguments) {
        unbound::with(&this, |state| {
            on_turn("NetCharacter.call_rules", |turn| rules_calls::queue(&state.calls, turn, method, arguments.0))
        });
    }

    /// A random whole number from 0 to 2³² - 1. The server and each replay of the command get the same one.
    #[func(gd_self)]
    fn randi(_this: Gd<Self>) -> i64 {
        on_turn("NetCharacter.randi", |turn| Ok(turn.random().into()))
    }

    /// As [method randi], from 0 to 1.
    #[func(gd_self)]
    fn randf(this: Gd<Self>) -> f64 {
        Self::randi(this) as f64 / f64::from(u32::MAX)
    }

    /// As [method randi], between two numbers.
    #[func(gd_self)]
    fn randf_range(this: Gd<Self>, from: f64, to: f64) -> f64 {
        from + (to - from) * Self::randf(this)
    }

    /// As [method randi], between two whole numbers, which it may equal.
    #[func(gd_self)]
    fn randi_range(this: Gd<Self>, from: i32, to: i32) -> i64 {
        let count = u64::from(from.abs_diff(to)) + 1;
        i64::from(from.min(to)) + ((Self::randi(this) as u64 * count) >> u32::BITS) as i64
    }

    /// Turns the body to face a point, and keeps it upright unless it is a rigid body. See [member rotation].
    #[func(gd_self)]
    fn look_at(
        _this: Gd<Self>,
        target: Vector3,
        #[opt(default = Vector3::UP)] up: Vector3,
        #[opt(default = false)] use_model_front: bool,
    ) {
        if driving::is_driving() {
            let origin = Self::get_transform().origin;
            let basis = looking_along(if use_model_front { origin - target } else { target - origin }, up);
            return basis.map(Self::set_basis).or_report("NetCharacter.look_at");
        }
        on_turn("NetCharacter.look_at", |turn| {
            let way = (finite(target)? - turn.body().position).with_y(0.0) * if use_model_front { -1.0 } else { 1.0 };
            way.try_normalize().map_or(Ok(()), |way| face(turn, aim_angles(way).0))
        });
    }

    /// Turns the body counter-clockwise by so many radians. See [member rotation].
    #[func(gd_self)]
    fn rotate_y(_this: Gd<Self>, angle: f32) {
        if driving::is_driving() {
            return Self::set_basis(Basis::from_axis_angle(Vector3::UP, angle) * Self::get_basis());
        }
        on_turn("NetCharacter.rotate_y", |turn| face(turn, turn.yaw() + angle));
    }

    #[func]
    fn set_position(position: Vector3) {
        if driving::is_driving() {
            return driving::place(Transform3D { origin: position, ..Self::get_transform() });
        }
        on_turn("NetCharacter.position", |turn| finite(position).map(|position| turn.set_position(position)));
    }

    #[func]
    fn get_transform() -> Transform3D {
        on_turn("NetCharacter.transform", |turn| {
            let of_body = turn.rigid_body().map(|body| body.motion().pose.placement());
            Ok(convert::transform(of_body.unwrap_or_else(|| Placement::new(turn.body().position, turn.yaw())).affine()))
        })
    }

    #[func]
    fn set_transform(transform: Transform3D) {
        if driving::is_driving() {
            return driving::place(transform);
        }
        check_upright(transform.basis);
        on_turn("NetCharacter.transform", |turn| {
            let to = placement(transform)?;
            turn.set_position(to.position);
            face(turn, to.yaw())
        });
    }

    #[func]
    fn get_basis() -> Basis {
        Self::get_transform().basis
    }

    #[func]
    fn set_basis(basis: Basis) {
        if driving::is_driving() {
            return driving::place(Transform3D { basis, ..Self::get_transform() });
        }
        check_upright(basis);
        on_turn("NetCharacter.basis", |turn| face(turn, placement(Transform3D::new(basis, Vector3::ZERO))?.yaw()));
    }

    #[func]
    fn get_rotation() -> Vector3 {
        if driving::is_driving() {
            return Self::get_basis().get_euler();
        }
        on_turn("NetCharacter.rotation", |turn| Ok(Vector3::UP * turn.yaw()))
    }

    #[func]
    fn set_rotation(rotation: Vector3) {
        if driving::is_driving() {
            return Self::set_basis(Basis::from_euler(EulerOrder::YXZ, rotation));
        }
        check_upright(Basis::from_euler(EulerOrder::YXZ, rotation));
        on_turn("NetCharacter.rotation", |turn| face(turn, rotation.y));
    }

    #[func]
    fn set_crouched(crouched: bool) {
        on_turn("NetCharacter.crouched", |turn| {
            turn.set_crouched(crouched);
            Ok(())
        });
    }

    #[func]
    fn get_speed_scale() -> f32 {
        on_turn("NetCharacter.speed_scale", |turn| Ok(*turn.speed_scale()))
    }

    #[func]
    fn set_speed_scale(to: f32) {
        on_turn("NetCharacter.speed_scale", |turn| scale(to).map(|to| *turn.speed_scale() = to));
    }

    #[func]
    fn get_gravity_scale() -> f32 {
        on_turn("NetCharacter.gravity_scale", |turn| Ok(*turn.gravity_scale()))
    }

    #[func]
    fn set_gravity_scale(to: f32) {
        on_turn("NetCharacter.gravity_scale", |turn| scale(to).map(|to| *turn.gravity_scale() = to));
    }

    #[func]
    fn get_eye_offset() -> Vector3 {
        on_turn("NetCharacter.eye_offset", |turn| Ok(vector3(turn.eye_offset())))
    }

    #[func]
    fn set_eye_offset(offset: Vector3) {
        on_turn("NetCharacter.eye_offset", |turn| match turn.set_eye_offset(finite(offset)?) {
            true => Ok(()),
            false => Err("the eye may not move; raise NetMovement's `max_eye_offset`".into()),
        });
    }
}
