//! The visible copy of an entity, as a node.

use std::rc::{Rc, Weak};

use godot::prelude::*;
use tickwire_session::{Client, Role, View};
use tickwire_wire::Identity;

use super::NetShot;
use crate::convert::{self, variant, vector3};
use crate::player::NetPlayer;
use crate::refusal::OrReport;
use crate::session::{NetSession, Running};
use crate::{hitbox, names};

/// The visible copy of an entity. The [NetSession] makes it, moves it and poses its skeleton, before any `_process`.
///
/// It is the root of a type's [member NetEntityType.view_scene]. It stands at the entity's feet, and turns with its
/// yaw, or in every way with [member NetEntityType.free_rotation].
/// The type's fields read as properties: `view.health`, or `self.health` in its own script. A detail field of
/// somebody else's entity has its default. Setting an owner-written field asks the server to set it.
#[derive(GodotClass)]
#[class(init, base = Node3D)]
pub struct NetView3D {
    /// The session that shows it.
    #[var(no_set)]
    session: Option<Gd<NetSession>>,
    /// The entity's id. A character has the id of its player.
    #[var(no_set)]
    entity_id: i64,
    /// The name of its type.
    #[var(no_set)]
    type_name: StringName,
    /// The player that owns it, or null.
    #[var(no_set)]
    player: Option<Gd<NetPlayer>>,
    /// Whether this machine's own commands drive it, ahead of the server. Otherwise it is a ghost.
    #[var(no_set, get = is_predictive)]
    predictive: PhantomVar<bool>,
    /// Whether the server is sending it to this player. While it is not, the view is hidden and keeps its last state,
    /// but low-frequency fields stay current, and its shots and effects are still heard nearby.
    #[var(no_set, get = is_relevant)]
    relevant: PhantomVar<bool>,
    /// Whether it can move, fire and be hit. A dead entity stays visible unless its script hides it.
    #[var(no_set, get = is_alive)]
    alive: PhantomVar<bool>,
    /// Its velocity.
    #[var(no_set, get = get_velocity)]
    velocity: PhantomVar<Vector3>,
    /// How far above the horizon it aims, in radians.
    #[var(no_set, get = get_pitch)]
    pitch: PhantomVar<f32>,
    /// Whether it stands on something.
    #[var(no_set, get = is_grounded)]
    grounded: PhantomVar<bool>,
    /// Whether it is crouching.
    #[var(no_set, get = is_crouched)]
    crouched: PhantomVar<bool>,
    /// Whether it is reloading.
    #[var(no_set, get = is_reloading)]
    reloading: PhantomVar<bool>,
    /// The weapon slot in hand.
    #[var(no_set, get = get_weapon_slot)]
    weapon_slot: PhantomVar<i64>,
    /// Where its eye is, if it is a character.
    #[var(no_set, get = get_eye_position)]
    eye_position: PhantomVar<Vector3>,
    running: Weak<Running>,
    /// While it is hidden for not being relevant, whether it was visible before.
    was_visible: Option<bool>,
    identity: Identity,
    /// Each field's name, and the value that it was last seen with, which still reads after the entity has gone.
    fields: Vec<(StringName, Variant)>,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for NetView3D {
    fn on_get(&self, property: StringName) -> Option<Variant> {
        let field = self.fields.iter().position(|(name, _)| *name == property)?;
        let live = self.read(|client, view| client.field(view.identity.id, field));
        Some(live.as_ref().map_or_else(|| self.fields[field].1.clone(), variant))
    }

    fn on_set(&mut self, property: StringName, value: Variant) -> bool {
        let Some(field) = self.fields.iter().position(|(name, _)| *name == property) else { return false };
        let write = |client: &mut Client| {
            let value = convert::value(client.game().layout_of(self.identity).fields()[field].value_type, &value);
            client.write_field(self.identity.id, field, &value.map_err(|problem| format!("\"{property}\": {problem}"))?)
        };
        self.running.upgrade().and_then(|running| running.with_client(write)).unwrap_or(Ok(())).or_report("NetView3D");
        true
    }
}

#[godot_api]
impl NetView3D {
    /// One of the type's fields has a new value.
    #[signal]
    fn field_changed(name: StringName, value: Variant);

    /// The entity died, or came alive.
    #[signal]
    fn alive_changed(alive: bool);

    /// [member relevant] has changed.
    #[signal]
    fn relevance_changed(relevant: bool);

    /// This machine has started or stopped steering the entity, as when the AI takes its character over.
    #[signal]
    fn role_changed(predictive: bool);

    /// The entity fired. For the local player this is predicted, and comes at once.
    #[signal]
    fn fired(shot: Gd<NetShot>);

    /// An ability or the rules emitted one of the type's effects. It comes once, and at once if it is predicted.
    #[signal]
    fn effect(name: StringName, position: Vector3);

    /// An effect was predicted, and the server did not bear it out.
    #[signal]
    fn effect_cancelled(name: StringName);

    /// A ghost's hitboxes as it is drawn, which is how the server checks them. Each is a `transform`, and a `size` for
    /// a box or else a `radius` and a `height`.
    #[func]
    fn get_hitboxes(&self) -> Array<VarDictionary> {
        let describe = |client: &mut Client| hitbox::describe_all(client.hitboxes(self.identity.id));
        self.running.upgrade().and_then(|running| running.with_client(describe)).unwrap_or_default()
    }

    #[func]
    fn is_predictive(&self) -> bool {
        self.read(|_, view| view.role == Role::Predictive)
    }

    #[func]
    pub fn is_relevant(&self) -> bool {
        self.read(|_, view| view.is_relevant)
    }

    #[func]
    fn is_alive(&self) -> bool {
        self.read(|_, view| view.seen().is_alive())
    }

    #[func]
    fn get_velocity(&self) -> Vector3 {
        self.read(|client, view| vector3(view.velocity(client.game())))
    }

    #[func]
    fn get_pitch(&self) -> f32 {
        self.read(|_, view| view.pitch)
    }

    #[func]
    fn is_grounded(&self) -> bool {
        self.read(|client, view| view.seen().stance(client.game()).grounded)
    }

    #[func]
    fn is_crouched(&self) -> bool {
        self.read(|client, view| view.seen().stance(client.game()).crouched)
    }

    #[func]
    fn is_reloading(&self) -> bool {
        self.read(|client, view| view.hand(client.game()).is_reloading)
    }

    #[func]
    fn get_weapon_slot(&self) -> i64 {
        self.read(|client, view| view.hand(client.game()).slot.into())
    }

    #[func]
    fn get_eye_position(&self) -> Vector3 {
        self.read(|client, view| vector3(view.eye(client.game())))
    }

    pub fn attach(&mut self, running: &Rc<Running>, identity: Identity, player: Option<Gd<NetPlayer>>) {
        let layout = running.game.core.layout_of(identity);
        (self.running, self.identity, self.session, self.player) =
            (Rc::downgrade(running), identity, Some(running.session.clone()), player);
        (self.entity_id, self.type_name) = (identity.id.0.into(), layout.name().into());
        self.fields = names::field_names(layout)
            .into_iter()
            .zip(layout.fields().iter().map(|each| variant(&each.default)))
            .collect();
        (0..self.fields.len()).for_each(|field| drop(self.refresh(field)));
    }

    /// Hides a view that is not relevant, or makes one that is as visible as its script had it.
    pub fn follow_relevance(mut this: Gd<Self>, is_relevant: bool) {
        let is_visible = this.is_visible();
        let was_visible = this.bind_mut().was_visible.take().unwrap_or(is_visible);
        this.bind_mut().was_visible = (!is_relevant).then_some(was_visible);
        this.set_visible(is_relevant && was_visible);
    }

    /// Notes a field's value, and returns it with its name.
    pub fn refresh(&mut self, field: usize) -> (StringName, Variant) {
        if let Some(value) = self.read(|client, view| client.field(view.identity.id, field)) {
            self.fields[field].1 = variant(&value);
        }
        self.fields[field].clone()
    }

    /// Reads the entity's state. Once it has gone, the answer is false or zero.
    fn read<T: Default>(&self, read: impl FnOnce(&Client, &View) -> T) -> T {
        let found = |client: &mut Client| {
            Some(read(client, client.view(self.identity.id).filter(|view| view.identity == self.identity)?))
        };
        self.running.upgrade().and_then(|running| running.with_client(found)).flatten().unwrap_or_default()
    }
}
