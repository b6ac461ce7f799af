//! The visible copy of an entity, as a node.

use std::cell::OnceCell;
use std::rc::{Rc, Weak};

use godot::classes::RigidBody3D;
use godot::prelude::*;
use tickwire_session::{Client, Role, View};
use tickwire_wire::{Holder, Identity};

use super::NetShot;
use crate::arsenal::{Bearer, NetArsenal};
use crate::convert::vector3;
use crate::fields::{Fields, Source};
use crate::hitbox;
use crate::player::NetPlayer;
use crate::session::{NetSession, Running};
use crate::unbound::{self, HasUnbound, Unbound};

/// The visible copy of an entity. The [NetSession] makes it, moves it and poses its skeleton, before any `_process`.
///
/// It is the root of a type's [member NetEntityType.view_scene]. It stands at the entity's feet, and turns with its
/// yaw, or in every way with [member NetEntityType.free_rotation]. Its position and rotation are set whenever the
/// entity moves, on screen or off, so to bob or spin a model, animate a child. Its scale is left to the game. Its bones
/// are posed only while that matters: see [method force_update_pose].
///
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
    /// The player that owns it, or null. A character keeps its player, even one who has just left.
    #[var(no_set)]
    player: Option<Gd<NetPlayer>>,
    /// Whether this machine's own commands drive it, ahead of the server. Otherwise it is a ghost.
    #[var(no_set, get = predictive_getter)]
    predictive: PhantomVar<bool>,
    /// Whether the server is sending it to this player. While it is not, the view is hidden and keeps its last state,
    /// but low-frequency fields stay current, and its shots and effects are still heard nearby.
    #[var(no_set, get = relevant_getter)]
    relevant: PhantomVar<bool>,
    /// Whether it can move, fire and be hit. A dead entity stays visible unless its script hides it.
    #[var(no_set, get = alive_getter)]
    alive: PhantomVar<bool>,
    /// Its velocity.
    #[var(no_set, get = velocity_getter)]
    velocity: PhantomVar<Vector3>,
    /// How far above the horizon it aims, in radians.
    #[var(no_set, get = pitch_getter)]
    pitch: PhantomVar<f32>,
    /// Whether it stands on something. A rigid body does so only with a wheel.
    #[var(no_set, get = grounded_getter)]
    grounded: PhantomVar<bool>,
    /// Whether it is crouching.
    #[var(no_set, get = crouched_getter)]
    crouched: PhantomVar<bool>,
    /// Whether it is reloading.
    #[var(no_set, get = reloading_getter)]
    reloading: PhantomVar<bool>,
    /// The weapon slot in hand.
    #[var(no_set, get = weapon_slot_getter)]
    weapon_slot: PhantomVar<i64>,
    /// Where its eye is. With no movement, that is the middle of its shape, or 0.25 m above its origin.
    #[var(no_set, get = eye_position_getter)]
    eye_position: PhantomVar<Vector3>,
    /// Its weapons, for a HUD and for the model in its hand.
    #[var(no_set, get = get_arsenal)]
    arsenal: PhantomVar<Option<Gd<NetArsenal>>>,
    /// That object, once a script has asked for it.
    pub(crate) known_arsenal: OnceCell<Gd<NetArsenal>>,
    link: Unbound<Link>,
    /// While it is hidden for not being relevant, whether it was visible before.
    was_visible: Option<bool>,
    base: Base<Node3D>,
}

unbound::accessors! {
    NetView3D, __godot_NetView3D_Funcs,
    get {
        predictive_getter: is_predictive,
        relevant_getter: is_relevant,
        alive_getter: is_alive,
        velocity_getter: get_velocity,
        pitch_getter: get_pitch,
        grounded_getter: is_grounded,
        crouched_getter: is_crouched,
        reloading_getter: is_reloading,
        weapon_slot_getter: get_weapon_slot,
        eye_position_getter: get_eye_position,
    }
    set {}
}

/// How a node finds its entity.
#[derive(Default)]
pub struct Link {
    running: Weak<Running>,
    pub identity: Identity,
    pub fields: Rc<Fields>,
}

impl HasUnbound for NetView3D {
    type State = Link;

    fn unbound(&self) -> &Unbound<Link> {
        &self.link
    }
}

#[godot_api]
impl INode3D for NetView3D {
    #[func(gd_self)]
    fn on_get(this: Gd<Self>, property: StringName) -> Option<Variant> {
        unbound::with(&this, |link| Some(link.fields.get(link.fields.find(&property)?, "NetView3D")))
    }

    #[func(gd_self)]
    fn on_set(this: Gd<Self>, property: StringName, value: Variant) -> bool {
        let set = |fields: &Fields| fields.find(&property).map(|field| fields.set(field, &value, "NetView3D"));
        unbound::with(&this, |link| set(&link.fields).is_some())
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

    /// The entity fired, as in [signal NetSession.shot_fired]. For the local player this is predicted, and comes at once.
    #[signal]
    fn fired(shot: Gd<NetShot>);

    /// An ability or the rules emitted one of the type's effects. It comes once, and at once if it is predicted.
    #[signal]
    fn effect(name: StringName, position: Vector3);

    /// An effect was predicted, and the server did not bear it out.
    #[signal]
    fn effect_cancelled(name: StringName);

    /// Calls a function with a field's value: once now, and again whenever it changes. Use it from `_ready` on.
    #[func(gd_self)]
    fn watch_field(this: Gd<Self>, name: StringName, callback: Callable) {
        let fields = unbound::with(&this, |link| link.fields.clone());
        fields.watch(name, callback, "NetView3D.watch_field");
    }

    /// A ghost's hitboxes as it is drawn, which is how the server checks them. Each is a `transform`, and a `size` for
    /// a box or else a `radius` and a `height`.
    #[func]
    fn get_hitboxes(&self) -> Array<VarDictionary> {
        let describe = |client: &mut Client| hitbox::describe_all(client.hitboxes(self.link.identity.id));
        self.link.running.upgrade().and_then(|running| running.with_client(describe)).unwrap_or_default()
    }

    /// Brings its bones and each [BoneAttachment3D] up to date. Call it before you read one of a view that may be off
    /// screen or far away, since that is posed less often or not at all. There is no need in the handlers of its shots,
    /// hits, effects and deaths, for the player's own view, or with [member NetRig.always_pose].
    #[func(gd_self)]
    fn force_update_pose(this: Gd<Self>) {
        let (running, id) = unbound::with(&this, |link| (link.running.upgrade(), link.identity.id));
        running.inspect(|running| running.pose_now(id));
    }

    /// The view that it is drawn on, since its entity is attached to that one's, or null.
    #[func]
    fn get_carrier(&self) -> Option<Gd<NetView3D>> {
        let carrier = self.link.read(|client, view| client.carrier_of(view.identity.id))?;
        self.link.running.upgrade()?.view(carrier)
    }

    /// The node that shows a rigid body: the level's own, or the one in a view. It is null for any other entity. The
    /// node is frozen, and its velocities and a vehicle's controls are set in each frame, for scripts to read.
    #[func]
    fn get_rigid_body(&self) -> Option<Gd<RigidBody3D>> {
        let running = self.link.running.upgrade()?;
        let puppet = self.link.read(|client, view| running.puppet_of(client, view.identity.id))?;
        puppet.node.is_instance_valid().then(|| puppet.node.clone())?.try_cast().ok()
    }

    #[func(gd_self)]
    fn is_predictive(this: Gd<Self>) -> bool {
        unbound::with(&this, |link| link.read(|_, view| view.role == Role::Predictive))
    }

    #[func(gd_self)]
    pub fn is_relevant(this: Gd<Self>) -> bool {
        unbound::with(&this, |link| link.read(|_, view| view.is_relevant))
    }

    #[func(gd_self)]
    fn is_alive(this: Gd<Self>) -> bool {
        unbound::with(&this, |link| link.read(|_, view| view.seen().is_alive()))
    }

    #[func(gd_self)]
    fn get_velocity(this: Gd<Self>) -> Vector3 {
        unbound::with(&this, |link| link.read(|client, view| vector3(view.velocity(client.game()))))
    }

    #[func(gd_self)]
    fn get_pitch(this: Gd<Self>) -> f32 {
        unbound::with(&this, |link| link.read(|_, view| view.pitch))
    }

    #[func(gd_self)]
    fn is_grounded(this: Gd<Self>) -> bool {
        let is_grounded = |client: &Client, view: &View| {
            let mut wheels = (0..).map_while(|index| client.wheel(view.identity.id, index));
            view.seen().stance(client.game()).grounded || wheels.any(|wheel| wheel.ground.is_some())
        };
        unbound::with(&this, |link| link.read(is_grounded))
    }

    #[func(gd_self)]
    fn is_crouched(this: Gd<Self>) -> bool {
        unbound::with(&this, |link| link.read(|client, view| view.seen().stance(client.game()).crouched))
    }

    #[func(gd_self)]
    fn is_reloading(this: Gd<Self>) -> bool {
        unbound::with(&this, |link| link.read(|client, view| view.hand(client.game()).is_reloading))
    }

    #[func]
    fn get_arsenal(&self) -> Option<Gd<NetArsenal>> {
        let create = || NetArsenal::create(Bearer::View(self.link.running.clone(), self.link.identity));
        // Until the session has attached the view, there is no entity for a kept one to follow.
        Some(if self.session.is_some() { self.known_arsenal.get_or_init(create).clone() } else { create() })
    }

    #[func(gd_self)]
    fn get_weapon_slot(this: Gd<Self>) -> i64 {
        unbound::with(&this, |link| link.read(|client, view| view.hand(client.game()).slot.into()))
    }

    #[func(gd_self)]
    fn get_eye_position(this: Gd<Self>) -> Vector3 {
        unbound::with(&this, |link| link.read(|client, view| vector3(view.eye(client.game()))))
    }

    pub fn attach(&mut self, running: &Rc<Running>, identity: Identity, player: Option<Gd<NetPlayer>>) {
        let layout = running.game.core.layout_of(identity);
        (self.session, self.player) = (Some(running.session.clone()), player);
        (self.entity_id, self.type_name) = (identity.id.0.into(), layout.name().into());
        let fields = Fields::new(&running.game.core, Holder::Entity(identity), Source::Client(Rc::downgrade(running)));
        self.link = Unbound::of(self.to_gd().instance_id(), Link { running: Rc::downgrade(running), identity, fields });
    }

    /// Hides a view that is not relevant, or makes one that is as visible as its script had it.
    pub fn follow_relevance(mut this: Gd<Self>, is_relevant: bool) {
        let is_visible = this.is_visible();
        let was_visible = this.bind_mut().was_visible.take().unwrap_or(is_visible);
        this.bind_mut().was_visible = (!is_relevant).then_some(was_visible);
        this.set_visible(is_relevant && was_visible);
    }
}

impl Link {
    /// Reads the entity's state. Once it has gone, the answer is false or zero.
    fn read<T: Default>(&self, read: impl FnOnce(&Client, &View) -> T) -> T {
        let found = |client: &mut Client| {
            Some(read(client, client.view(self.identity.id).filter(|view| view.identity == self.identity)?))
        };
        self.running.upgrade().and_then(|running| running.with_client(found)).flatten().unwrap_or_default()
    }
}
