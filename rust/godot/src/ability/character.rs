//! The character that an ability is running on.

use godot::classes::Shape3D;
use godot::prelude::*;
use scoped_tls_hkt::scoped_thread_local;
use tickwire_session::{Game, Turn};
use tickwire_wire::Contact;

use crate::convert::{self, finite, placement, variant, vector3};
use crate::names;
use crate::query::{self, Filter, QueryOptions, Volume};
use crate::refusal::OrReport;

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

fn on_turn<T: Default>(call: &str, act: impl FnOnce(&mut Turn) -> Result<T, String>) -> T {
    let (mut act, mut result) = (Some(act), None);
    if TURN.is_set() {
        TURN.with(|turn| turn.lend(&mut |turn| result = act.take().map(|act| act(turn))));
    }
    result
        .unwrap_or_else(|| Err("a NetCharacter works only inside `_command`: do not keep it, or await there".into()))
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
/// A query's `options` may have a `mask` of the layers to meet, and an array `exclude` of ids to pass through.
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
pub struct NetCharacter {
    /// The character's id.
    #[var(no_set, get = get_entity_id)]
    entity_id: PhantomVar<i64>,
    /// Where its feet are. Move it with [method slide] or [method teleport].
    #[var(no_set, get = get_position)]
    position: PhantomVar<Vector3>,
    /// Its velocity. One that points upward takes it off the ground.
    #[var(get = get_velocity, set = set_velocity)]
    velocity: PhantomVar<Vector3>,
    /// Whether it stands on something.
    #[var(no_set, get = is_grounded)]
    grounded: PhantomVar<bool>,
    /// Whether it is crouching.
    #[var(no_set, get = is_crouched)]
    crouched: PhantomVar<bool>,
    /// Where its eye is.
    #[var(no_set, get = get_eye_position)]
    eye_position: PhantomVar<Vector3>,
    /// The names of each type's fields.
    fields: Vec<Vec<StringName>>,
}

#[godot_api]
impl IRefCounted for NetCharacter {
    fn on_get(&self, property: StringName) -> Option<Variant> {
        let field = self.find(&property)?;
        Some(on_turn("NetCharacter", |turn| Ok(variant(&turn.field(field).ok_or_else(|| not_predicted(&property))?))))
    }

    fn on_set(&mut self, property: StringName, value: Variant) -> bool {
        let Some(field) = self.find(&property) else { return false };
        on_turn("NetCharacter", |turn| {
            let value_type = turn.game().layout_of(turn.identity()).fields()[field].value_type;
            let value = convert::value(value_type, &value).map_err(|problem| format!("\"{property}\": {problem}"))?;
            turn.set_field(field, &value).map_err(|_| not_predicted(&property))
        });
        true
    }
}

fn not_predicted(field: &StringName) -> String {
    format!("\"{field}\" is a low-frequency field, which is not predicted: make it a snapshot field")
}

#[godot_api]
impl NetCharacter {
    /// Adds to the velocity.
    #[func]
    fn push(&self, impulse: Vector3) {
        on_turn("NetCharacter.push", |turn| finite(impulse).map(|impulse| turn.push(impulse)));
    }

    /// Moves the character by at most 128 m, along whatever it meets, and leaves its velocity alone. Returns the first
    /// thing that it met as `position`, `normal`, `distance`, `surface` and `entity_id` (0 for the level), or an empty
    /// dictionary. Without a `mask`, it meets [member NetMovement.collision_mask].
    #[func]
    fn slide(&self, motion: Vector3, #[opt(default = QueryOptions::none())] options: QueryOptions) -> VarDictionary {
        meet(
            "NetCharacter.slide",
            options,
            |turn, filter| Ok(turn.slide(finite(motion)?, filter.query_or(turn.mask()))),
        )
    }

    /// The first thing that the character would meet on a straight move, as [method slide] gives it. Nothing moves.
    #[func]
    fn sweep(&self, motion: Vector3, #[opt(default = QueryOptions::none())] options: QueryOptions) -> VarDictionary {
        meet(
            "NetCharacter.sweep",
            options,
            |turn, filter| Ok(turn.sweep(finite(motion)?, filter.query_or(turn.mask()))),
        )
    }

    /// The first surface of the level, or of a platform or structure, as [method slide] gives it. Without a `mask`, it
    /// meets every layer.
    #[func]
    fn intersect_ray(
        &self,
        from: Vector3,
        to: Vector3,
        #[opt(default = QueryOptions::none())] options: QueryOptions,
    ) -> VarDictionary {
        meet("NetCharacter.intersect_ray", options, |turn, filter| {
            Ok(turn.cast(query::path(from, to, 0.0)?, filter.query()))
        })
    }

    /// As [method intersect_ray], for a sphere.
    #[func]
    fn sweep_sphere(
        &self,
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
    #[func]
    fn sweep_shape(
        &self,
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
    #[func]
    fn overlap_sphere(
        &self,
        center: Vector3,
        radius: f32,
        #[opt(default = QueryOptions::none())] options: QueryOptions,
    ) -> Array<i64> {
        overlap("NetCharacter.overlap_sphere", Volume::sphere(center, radius), options)
    }

    /// As [method overlap_sphere], for any shape that [method sweep_shape] takes.
    #[func]
    fn overlap_shape(
        &self,
        shape: Option<Gd<Shape3D>>,
        at: Transform3D,
        #[opt(default = QueryOptions::none())] options: QueryOptions,
    ) -> Array<i64> {
        overlap("NetCharacter.overlap_shape", Volume::of(shape, at), options)
    }

    /// Puts the character elsewhere, at rest, facing the transform's -Z. No view blends across.
    #[func]
    fn teleport(&self, to: Transform3D) {
        on_turn("NetCharacter.teleport", |turn| placement(to).map(|to| turn.teleport(to)));
    }

    /// Has every view of the character emit [signal NetView3D.effect] once, however often the command is replayed.
    /// The name must be among [member NetEntityType.effects].
    #[func]
    fn emit_effect(&self, name: StringName) {
        on_turn("NetCharacter.emit_effect", |turn| {
            names::effect(turn.game(), turn.identity(), &name).map(|effect| turn.emit(effect, turn.body().position))
        });
    }

    /// Starts one of [member NetRig.gestures].
    #[func]
    fn play_gesture(&self, name: StringName) {
        on_turn("NetCharacter.play_gesture", |turn| {
            names::gesture(turn.game(), turn.identity(), &name).map(|gesture| turn.play_gesture(gesture))
        });
    }

    #[func]
    fn get_entity_id(&self) -> i64 {
        on_turn("NetCharacter.entity_id", |turn| Ok(turn.identity().id.0.into()))
    }

    #[func]
    fn get_position(&self) -> Vector3 {
        on_turn("NetCharacter.position", |turn| Ok(vector3(turn.body().position)))
    }

    #[func]
    fn get_velocity(&self) -> Vector3 {
        on_turn("NetCharacter.velocity", |turn| Ok(vector3(turn.body().velocity)))
    }

    #[func]
    fn set_velocity(&mut self, velocity: Vector3) {
        on_turn("NetCharacter.velocity", |turn| finite(velocity).map(|wanted| turn.set_velocity(wanted)));
    }

    #[func]
    fn is_grounded(&self) -> bool {
        on_turn("NetCharacter.grounded", |turn| Ok(turn.body().grounded))
    }

    #[func]
    fn is_crouched(&self) -> bool {
        on_turn("NetCharacter.crouched", |turn| Ok(turn.body().crouched))
    }

    #[func]
    fn get_eye_position(&self) -> Vector3 {
        on_turn("NetCharacter.eye_position", |turn| Ok(vector3(turn.eye())))
    }

    pub(super) fn create(game: &Game) -> Gd<Self> {
        Gd::from_object(Self {
            entity_id: PhantomVar::default(),
            position: PhantomVar::default(),
            velocity: PhantomVar::default(),
            grounded: PhantomVar::default(),
            crouched: PhantomVar::default(),
            eye_position: PhantomVar::default(),
            fields: game.schema().layouts.iter().map(names::field_names).collect(),
        })
    }

    fn find(&self, property: &StringName) -> Option<usize> {
        let kind = TURN.is_set().then(|| on_turn("NetCharacter", |turn| Ok(turn.identity().kind)))?;
        self.fields.get(usize::from(kind))?.iter().position(|name| name == property)
    }
}
