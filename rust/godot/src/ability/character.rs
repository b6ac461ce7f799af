//! The character that an ability is running on.

use godot::prelude::*;
use scoped_tls_hkt::scoped_thread_local;
use tickwire_session::{Game, Turn};
use tickwire_session::{Query, Ray};
use tickwire_wire::Contact;

use crate::convert::{self, finite, placement, variant, vector3};
use crate::refusal::OrReport;
use crate::{hitbox, names};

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

fn describe(hit: Option<(Contact, f32)>) -> VarDictionary {
    hit.map_or_else(VarDictionary::new, |(hit, distance)| {
        let mut described = hitbox::surface(hit.point, hit.normal);
        described.set("distance", distance);
        described
    })
}

/// The character that a [NetAbility] is running on. It offers only what is predicted.
///
/// The type's snapshot fields read and write as properties. The object works only inside
/// [method NetAbility._command].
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
    /// thing that it met as `position`, `normal` and `distance`, or an empty dictionary.
    #[func]
    fn slide(&self, motion: Vector3) -> VarDictionary {
        on_turn("NetCharacter.slide", |turn| {
            Ok(describe(turn.slide(finite(motion)?, Query { mask: turn.mask(), exclude: &[] })))
        })
    }

    /// The first thing that the character would meet on a straight move, as [method slide] gives it. Nothing moves.
    #[func]
    fn sweep(&self, motion: Vector3) -> VarDictionary {
        on_turn("NetCharacter.sweep", |turn| {
            Ok(describe(turn.sweep(finite(motion)?, Query { mask: turn.mask(), exclude: &[] })))
        })
    }

    /// The first surface of the level, or of a platform or structure, as [method slide] gives it.
    #[func]
    fn intersect_ray(&self, from: Vector3, to: Vector3) -> VarDictionary {
        on_turn("NetCharacter.intersect_ray", |turn| {
            Ok(describe(turn.cast(Ray::between(finite(from)?, finite(to)?, 0.0).into(), Query::default())))
        })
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
