//! The character that an ability is running on.

use std::rc::Rc;
use std::sync::Arc;

use godot::classes::Shape3D;
use godot::prelude::*;
use scoped_tls_hkt::scoped_thread_local;
use tickwire_session::{Game, Turn};
use tickwire_wire::Contact;

use super::driving;
use super::rules_calls::RulesCalls;
use crate::arsenal::{Bearer, NetArsenal};
use crate::body::{Property, Pushed};
use crate::convert::{self, finite, placement_of, variant, vector3};
use crate::names::{self, FieldNames};
use crate::query::{self, Filter, QueryOptions, Volume};
use crate::refusal::OrReport;
use crate::unbound::{self, HasUnbound, Unbound};

/// Hides a turn's lifetimes, so that it can be lent to whatever a script calls.
trait Lend {
    fn lend(&mut self, borrower: &mut dyn FnMut(&mut Turn));
}

impl Lend for Turn<'_, '_> {
    fn lend(&mut self, borrower: &mut dyn FnMut(&mut Turn)) {
        borrower(self);
    }
}

scoped_thread_local!(static mut TURN: for<'a> &'a mut (dyn Lend + 'a));

/// Makes a turn the one that every [`NetCharacter`] on this thread acts on, while a script runs.
pub(super) fn during(turn: &mut Turn, script: impl FnOnce()) {
    TURN.set(turn, script);
}

/// Whether an ability or a weapon's script is running on this thread.
pub fn is_running() -> bool {
    TURN.is_set()
}

pub fn on_turn<T: Default>(call: &str, act: impl FnOnce(&mut Turn) -> Result<T, String>) -> T {
    let (mut act, mut result) = (Some(act), None);
    if TURN.is_set() {
        TURN.with(|turn| turn.lend(&mut |turn| result = act.take().map(|act| act(turn))));
    }
    result
        .unwrap_or_else(|| {
            Err("a NetCharacter works only inside `_command` or `_fire`: do not keep it, or await there".into())
        })
        .or_report(call)
}

/// Runs a query. Its options are read first, since they may hold the character itself.
fn ask<T: Default>(call: &str, options: QueryOptions, ask: impl FnOnce(&mut Turn, Filter) -> Result<T, String>) -> T {
    let filter = options.read();
    on_turn(call, |turn| ask(turn, filter?))
}

/// Runs a query that may meet something, and describes that.
fn meet(
    call: &str,
    options: QueryOptions,
    meet: impl FnOnce(&mut Turn, Filter) -> Result<Option<(Contact, f32)>, String>,
) -> VarDictionary {
    ask(call, options, |turn, filter| {
        let met = meet(turn, filter)?;
        Ok(met.map(|(contact, distance)| query::describe(turn.level(), contact, distance)).unwrap_or_default())
    })
}

fn overlap(call: &str, volume: Result<Volume, String>, options: QueryOptions) -> Array<i64> {
    ask(call, options, |turn, filter| {
        Ok(turn.overlap(volume?.convex(), filter.query()).into_iter().map(|id| i64::from(id.0)).collect())
    })
}

/// The character that a [NetAbility] is running on. It offers only what is predicted.
///
/// The type's snapshot fields read and write as properties. The object works only inside
/// [method NetAbility._command].
///
/// In a type with a [member NetEntityType.body_scene], it is the rigid body. That has a whole rotation, and the
/// properties [code]engine_force[/code], [code]steering[/code], [code]brake[/code], [code]mass[/code],
/// [code]freeze[/code] and [code]sleeping[/code], as a [VehicleBody3D] does.
///
/// A query's `options` may have a `mask` of the layers to meet, and an array `exclude` of ids to pass through.
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
pub struct NetCharacter {
    /// The character's id.
    #[var(no_set, get = entity_id_getter)]
    entity_id: PhantomVar<i64>,
    /// Where its feet are. Setting it checks nothing, and views blend there: see [method teleport].
    #[var(get = position_getter, set = position_setter)]
    position: PhantomVar<Vector3>,
    /// The same as [member position].
    #[var(get = position_getter, set = position_setter)]
    global_position: PhantomVar<Vector3>,
    /// Which way its body faces, in y. It can be set unless [member NetMovement.facing] follows the aim. The body stays
    /// upright, so x and z are dropped, with one warning.
    #[var(get = rotation_getter, set = rotation_setter)]
    rotation: PhantomVar<Vector3>,
    /// [member rotation] as a basis.
    #[var(get = basis_getter, set = basis_setter)]
    basis: PhantomVar<Basis>,
    /// The same as [member basis].
    #[var(get = basis_getter, set = basis_setter)]
    global_basis: PhantomVar<Basis>,
    /// [member basis] and [member position] together.
    #[var(get = transform_getter, set = transform_setter)]
    transform: PhantomVar<Transform3D>,
    /// The same as [member transform].
    #[var(get = transform_getter, set = transform_setter)]
    global_transform: PhantomVar<Transform3D>,
    /// Multiplies the speed of the built-in walk, from 0 to 100. It is 1 again in the next command.
    #[var(get = speed_scale_getter, set = speed_scale_setter)]
    speed_scale: PhantomVar<f32>,
    /// Multiplies the gravity of the built-in walk and [method get_gravity], from 0 to 100. It is 1 again in the next
    /// command.
    #[var(get = gravity_scale_getter, set = gravity_scale_setter)]
    gravity_scale: PhantomVar<f32>,
    /// How far the eye is from its usual place, for shots and cameras: x to the right of the aim, y up and z back. It
    /// lasts, is held to [member NetMovement.max_eye_offset], and shrinks where a wall is in the way.
    #[var(get = eye_offset_getter, set = eye_offset_setter)]
    eye_offset: PhantomVar<Vector3>,
    /// Its velocity. One that points upward takes it off the ground.
    #[var(get = velocity_getter, set = velocity_setter)]
    velocity: PhantomVar<Vector3>,
    /// A rigid body's velocity.
    #[var(get = linear_velocity_getter, set = linear_velocity_setter)]
    linear_velocity: PhantomVar<Vector3>,
    /// A rigid body's spin, in radians a second about each of the level's axes.
    #[var(get = angular_velocity_getter, set = angular_velocity_setter)]
    angular_velocity: PhantomVar<Vector3>,
    /// Whether it stands on something. A rigid body does so only with a wheel.
    #[var(no_set, get = grounded_getter)]
    grounded: PhantomVar<bool>,
    /// Whether it is crouching. True holds until a script sets false, which stands it up as soon as there is room.
    #[var(get = crouched_getter, set = crouched_setter)]
    crouched: PhantomVar<bool>,
    /// Where its eye is.
    #[var(no_set, get = eye_position_getter)]
    eye_position: PhantomVar<Vector3>,
    /// Its weapons. What a script does with them is predicted.
    #[var(no_set)]
    arsenal: Option<Gd<NetArsenal>>,
    state: Unbound<State>,
}

pub struct State {
    /// The names of each type's fields.
    fields: Vec<FieldNames>,
    pub(super) game: Arc<Game>,
    pub(super) calls: Rc<RulesCalls>,
}

unbound::accessors! {
    NetCharacter, __godot_NetCharacter_Funcs,
    get {
        entity_id_getter: get_entity_id,
        position_getter: get_position,
        rotation_getter: get_rotation,
        basis_getter: get_basis,
        transform_getter: get_transform,
        speed_scale_getter: get_speed_scale,
        gravity_scale_getter: get_gravity_scale,
        eye_offset_getter: get_eye_offset,
        velocity_getter: get_velocity,
        linear_velocity_getter: get_linear_velocity,
        angular_velocity_getter: get_angular_velocity,
        grounded_getter: is_grounded,
        crouched_getter: is_crouched,
        eye_position_getter: get_eye_position,
    }
    set {
        position_setter: set_position,
        rotation_setter: set_rotation,
        basis_setter: set_basis,
        transform_setter: set_transform,
        speed_scale_setter: set_speed_scale,
        gravity_scale_setter: set_gravity_scale,
        eye_offset_setter: set_eye_offset,
        crouched_setter: set_crouched,
        velocity_setter: set_velocity,
        linear_velocity_setter: set_linear_velocity,
        angular_velocity_setter: set_angular_velocity,
    }
}

impl HasUnbound for NetCharacter {
    type State = State;

    fn unbound(&self) -> &Unbound<Self::State> {
        &self.state
    }
}

#[godot_api]
impl IRefCounted for NetCharacter {
    #[func(gd_self)]
    fn on_get(this: Gd<Self>, property: StringName) -> Option<Variant> {
        let field = match NetCharacter::find(&this, &property)? {
            Member::Field(field) => field,
            Member::OfBody(property) => return driving::get(property),
        };
        Some(on_turn("NetCharacter", |turn| Ok(variant(&turn.field(field).ok_or_else(|| not_predicted(&property))?))))
    }

    #[func(gd_self)]
    fn on_set(this: Gd<Self>, property: StringName, value: Variant) -> bool {
        let field = match NetCharacter::find(&this, &property) {
            Some(Member::Field(field)) => field,
            Some(Member::OfBody(of_body)) => {
                Pushed::change_body(&this, &format!("NetCharacter.{property}"), |body| of_body.set(body, &value));
                return true;
            }
            None => return false,
        };
        on_turn("NetCharacter", |turn| {
            let value_type = &turn.game().layout_of(turn.identity()).fields()[field].value_type;
            let value = convert::value(value_type, &value).map_err(|problem| format!("\"{property}\": {problem}"))?;
            turn.set_field(field, &value).map_err(|_| not_predicted(&property))
        });
        true
    }
}

/// A property that only some types have.
enum Member {
    Field(usize),
    OfBody(Property),
}

fn not_predicted(field: &StringName) -> String {
    format!("\"{field}\" is a low-frequency field, which is not predicted: make it a snapshot field")
}

#[godot_api]
impl NetCharacter {
    /// Adds to the velocity.
    #[func(gd_self)]
    fn push(_this: Gd<Self>, impulse: Vector3) {
        on_turn("NetCharacter.push", |turn| finite(impulse).map(|impulse| turn.push(impulse)));
    }

    /// Moves the character by at most 128 m, along whatever it meets, and leaves its velocity alone. Returns the first
    /// thing that it met as `position`, `normal`, `distance`, `surface` and `entity_id` (0 for the level), or an empty
    /// dictionary. Without a `mask`, it meets [member NetMovement.collision_mask].
    #[func(gd_self)]
    fn slide(
        _this: Gd<Self>,
        motion: Vector3,
        #[opt(default = QueryOptions::none())] options: QueryOptions,
    ) -> VarDictionary {
        meet(
            "NetCharacter.slide",
            options,
            |turn, filter| Ok(turn.slide(finite(motion)?, filter.query_or(turn.mask()))),
        )
    }

    /// The first thing that the character would meet on a straight move, as [method slide] gives it. Nothing moves.
    #[func(gd_self)]
    fn sweep(
        _this: Gd<Self>,
        motion: Vector3,
        #[opt(default = QueryOptions::none())] options: QueryOptions,
    ) -> VarDictionary {
        meet(
            "NetCharacter.sweep",
            options,
            |turn, filter| Ok(turn.sweep(finite(motion)?, filter.query_or(turn.mask()))),
        )
    }

    /// The first surface of the level, or of a platform or structure, as [method slide] gives it. Without a `mask`, it
    /// meets every layer.
    #[func(gd_self)]
    fn intersect_ray(
        _this: Gd<Self>,
        from: Vector3,
        to: Vector3,
        #[opt(default = QueryOptions::none())] options: QueryOptions,
    ) -> VarDictionary {
        meet("NetCharacter.intersect_ray", options, |turn, filter| {
            Ok(turn.cast(query::path(from, to, 0.0)?, filter.query()))
        })
    }

    /// As [method intersect_ray], for a sphere.
    #[func(gd_self)]
    fn sweep_sphere(
        _this: Gd<Self>,
        from: Vector3,
        to: Vector3,
        radius: f32,
        #[opt(default = QueryOptions::none())] options: QueryOptions,
    ) -> VarDictionary {
        meet("NetCharacter.sweep_sphere", options, |turn, filter| {
            Ok(turn.cast(query::path(from, to, radius)?, filter.query()))
        })
    }

    /// As [method intersect_ray], for a box, sphere, capsule, cylinder or convex polygon on a straight move.
    #[func(gd_self)]
    fn sweep_shape(
        _this: Gd<Self>,
        shape: Option<Gd<Shape3D>>,
        from: Transform3D,
        motion: Vector3,
        #[opt(default = QueryOptions::none())] options: QueryOptions,
    ) -> VarDictionary {
        meet("NetCharacter.sweep_shape", options, |turn, filter| {
            Ok(turn.cast(Volume::of(shape, from)?.moved_by(motion)?, filter.query()))
        })
    }

    /// The ids of the other entities whose capsule or shape a sphere touches, where the character's player saw them.
    #[func(gd_self)]
    fn overlap_sphere(
        _this: Gd<Self>,
        center: Vector3,
        radius: f32,
        #[opt(default = QueryOptions::none())] options: QueryOptions,
    ) -> Array<i64> {
        overlap("NetCharacter.overlap_sphere", Volume::sphere(center, radius), options)
    }

    /// As [method overlap_sphere], for any shape that [method sweep_shape] takes.
    #[func(gd_self)]
    fn overlap_shape(
        _this: Gd<Self>,
        shape: Option<Gd<Shape3D>>,
        at: Transform3D,
        #[opt(default = QueryOptions::none())] options: QueryOptions,
    ) -> Array<i64> {
        overlap("NetCharacter.overlap_shape", Volume::of(shape, at), options)
    }

    /// Puts the character elsewhere, at rest, facing the transform's -Z. No view blends across.
    #[func(gd_self)]
    fn teleport(_this: Gd<Self>, to: Transform3D) {
        on_turn("NetCharacter.teleport", |turn| {
            placement_of(turn.game().type_of(turn.identity()), to).map(|to| turn.teleport(to))
        });
    }

    /// Has every view of the character emit [signal NetView3D.effect] once, however often the command is replayed.
    /// The name must be among [member NetEntityType.effects].
    #[func(gd_self)]
    fn emit_effect(_this: Gd<Self>, name: StringName) {
        on_turn("NetCharacter.emit_effect", |turn| {
            names::effect(turn.game(), turn.identity(), &name).map(|effect| turn.emit(effect, turn.body().position))
        });
    }

    /// Starts one of [member NetRig.gestures], fires a one-shot of the rig's tree, or travels to one of its states.
    #[func(gd_self)]
    fn play_gesture(_this: Gd<Self>, name: StringName) {
        on_turn("NetCharacter.play_gesture", |turn| {
            names::gesture(turn.game(), turn.identity(), &name).map(|gesture| turn.play_gesture(gesture))
        });
    }

    // An accessor needs no object at all, since the turn is the thread's.
    #[func]
    fn get_entity_id() -> i64 {
        on_turn("NetCharacter.entity_id", |turn| Ok(turn.identity().id.0.into()))
    }

    #[func]
    fn get_position() -> Vector3 {
        on_turn("NetCharacter.position", |turn| Ok(vector3(turn.body().position)))
    }

    #[func]
    fn get_velocity() -> Vector3 {
        on_turn("NetCharacter.velocity", |turn| Ok(vector3(turn.body().velocity)))
    }

    #[func]
    fn set_velocity(velocity: Vector3) {
        on_turn("NetCharacter.velocity", |turn| finite(velocity).map(|wanted| turn.set_velocity(wanted)));
    }

    #[func]
    fn is_grounded() -> bool {
        on_turn("NetCharacter.grounded", |turn| Ok(turn.body().grounded || driving::is_on_wheels(turn)))
    }

    #[func]
    fn is_crouched() -> bool {
        on_turn("NetCharacter.crouched", |turn| Ok(turn.body().crouched))
    }

    #[func]
    fn get_eye_position() -> Vector3 {
        on_turn("NetCharacter.eye_position", |turn| Ok(vector3(turn.eye())))
    }

    pub(super) fn create(game: &Arc<Game>, calls: &Rc<RulesCalls>) -> Gd<Self> {
        let fields: Vec<_> = game.schema().layouts.iter().map(|layout| FieldNames::new(layout.fields())).collect();
        Unbound::create(State { fields, game: game.clone(), calls: calls.clone() }, |state| Self {
            entity_id: PhantomVar::default(),
            position: PhantomVar::default(),
            velocity: PhantomVar::default(),
            linear_velocity: PhantomVar::default(),
            angular_velocity: PhantomVar::default(),
            grounded: PhantomVar::default(),
            crouched: PhantomVar::default(),
            eye_position: PhantomVar::default(),
            global_position: PhantomVar::default(),
            rotation: PhantomVar::default(),
            basis: PhantomVar::default(),
            global_basis: PhantomVar::default(),
            transform: PhantomVar::default(),
            global_transform: PhantomVar::default(),
            speed_scale: PhantomVar::default(),
            gravity_scale: PhantomVar::default(),
            eye_offset: PhantomVar::default(),
            arsenal: Some(NetArsenal::create(Bearer::Character)),
            state,
        })
    }

    fn find(this: &Gd<Self>, property: &StringName) -> Option<Member> {
        let kind = TURN.is_set().then(|| on_turn("NetCharacter", |turn| Ok(turn.identity().kind)))?;
        unbound::with(this, |state| {
            let field = state.fields.get(usize::from(kind))?.find(property).map(Member::Field);
            let is_body = state.game.spec().types[usize::from(kind)].body.is_some();
            field.or_else(|| is_body.then(|| Property::named(property))?.map(Member::OfBody))
        })
    }
}
