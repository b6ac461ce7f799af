//! The server's copy of an entity, as a node.

use glam::{DQuat, EulerRot};
use godot::prelude::*;
use tickwire_session::{Game, ServerEntity};
use tickwire_sim::{MAX_SPEED, WORLD_EXTENT};
use tickwire_wire::{Angles, Holder, Identity};

use super::{Handle, NetRules};
use crate::arsenal::{Bearer, NetArsenal};
use crate::convert::{self, finite, placement_of, vector3};
use crate::names::{self, FieldNames};
use crate::player::NetPlayer;
use crate::unbound::{self, HasUnbound, Unbound};

/// The server's copy of an entity: the truth that every [NetView3D] follows.
///
/// It is the root of a type's [member NetEntityType.server_scene], or a plain node if the type has none. The type's
/// fields read and write as properties, clamped to their range: `entity.health -= 25`, or `self.health` in its own
/// script. It lives on the server's thread, in a tree that the engine does not run: see [NetRules]. Freeing the node
/// despawns the entity.
#[derive(GodotClass)]
#[class(init, base = Node)]
pub struct NetEntity {
    /// The match's rules.
    #[var(no_set, get = rules_getter)]
    rules: PhantomVar<Option<Gd<NetRules>>>,
    /// The entity's id. A character has the id of its player.
    #[var(no_set)]
    entity_id: i64,
    /// The name of its type.
    #[var(no_set)]
    type_name: StringName,
    /// The player that owns it and gets its detail fields, or null.
    #[var(no_set, get = get_player)]
    player: PhantomVar<Option<Gd<NetPlayer>>>,
    /// While false, it neither moves, fires, blocks nor can be hit. A despawned entity is not alive.
    #[var(get = alive_getter, set = set_alive)]
    alive: PhantomVar<bool>,
    /// Entities with the same number from 1 to 255 are on one side, and 0 is no side. Bots spare their own side, and
    /// a player always gets the entities of its own.
    #[var(get = team_getter, set = set_team)]
    team: PhantomVar<i64>,
    /// Whether only the players of its [member team] get it. The others' views of it get no fields, shots or effects.
    #[var(get = is_team_only, set = set_team_only)]
    team_only: PhantomVar<bool>,
    /// Where its feet are. Views blend to a new position; use [method teleport] for a jump.
    #[var(get = position_getter, set = position_setter)]
    position: PhantomVar<Vector3>,
    /// Its velocity. Only a rigid body, or an entity whose type has a movement, moves by it.
    #[var(get = velocity_getter, set = velocity_setter)]
    velocity: PhantomVar<Vector3>,
    /// A rigid body's velocity.
    ///
    /// A rigid body also has [code]mass[/code], [code]freeze[/code], [code]sleeping[/code], [code]engine_force[/code],
    /// [code]steering[/code] and [code]brake[/code]. Its own script reaches those as it does fields:
    /// [code]self.freeze[/code].
    #[var(get = linear_velocity_getter, set = linear_velocity_setter)]
    linear_velocity: PhantomVar<Vector3>,
    /// A rigid body's spin, in radians a second about each of the level's axes.
    #[var(get = angular_velocity_getter, set = angular_velocity_setter)]
    angular_velocity: PhantomVar<Vector3>,
    /// Radians counter-clockwise from -Z, seen from above. A character's next command turns it back.
    #[var(get = yaw_getter, set = yaw_setter)]
    yaw: PhantomVar<f64>,
    /// Radians above the horizon.
    #[var(get = pitch_getter, set = pitch_setter)]
    pitch: PhantomVar<f64>,
    /// Whether it stands on something. A rigid body does so only with a wheel.
    #[var(no_set, get = grounded_getter)]
    grounded: PhantomVar<bool>,
    /// Whether it is crouching.
    #[var(no_set, get = is_crouched)]
    crouched: PhantomVar<bool>,
    /// The weapon slot in hand.
    #[var(no_set, get = get_weapon_slot)]
    weapon_slot: PhantomVar<i64>,
    /// Where its eye is. With no movement, that is the middle of its shape, or 0.25 m above its origin.
    #[var(no_set, get = eye_position_getter)]
    eye_position: PhantomVar<Vector3>,
    /// Its position and yaw, or its whole orientation if its type has [member NetEntityType.free_rotation]. It has no
    /// scale. Views blend to a new one.
    #[var(get = transform_getter, set = transform_setter)]
    transform: PhantomVar<Transform3D>,
    /// Its weapons, to give, take, select and fire.
    #[var(no_set, get = get_arsenal)]
    arsenal: PhantomVar<Option<Gd<NetArsenal>>>,
    /// The same as [member transform], which is always in the level's frame.
    #[var(get = transform_getter, set = transform_setter)]
    global_transform: PhantomVar<Transform3D>,
    /// The same as [member position].
    #[var(get = position_getter, set = position_setter)]
    global_position: PhantomVar<Vector3>,
    /// The axes of its [member transform].
    #[var(get = basis_getter, set = basis_setter)]
    basis: PhantomVar<Basis>,
    /// The same as [member basis].
    #[var(get = basis_getter, set = basis_setter)]
    global_basis: PhantomVar<Basis>,
    /// Its [member pitch], its [member yaw] and its roll, in radians. The roll is 0 without
    /// [member NetEntityType.free_rotation].
    #[var(get = rotation_getter, set = rotation_setter)]
    rotation: PhantomVar<Vector3>,
    /// The same as [member rotation].
    #[var(get = rotation_getter, set = rotation_setter)]
    global_rotation: PhantomVar<Vector3>,
    /// Its [member rotation] in degrees.
    #[var(get = degrees_getter, set = degrees_setter)]
    rotation_degrees: PhantomVar<Vector3>,
    link: Unbound<Link>,
    /// The node's own id, which can no longer be asked for as it is freed.
    node: Option<InstanceId>,
    base: Base<Node>,
}

unbound::accessors! {
    NetEntity, __godot_NetEntity_Funcs,
    get {
        rules_getter: get_rules,
        alive_getter: is_alive,
        team_getter: get_team,
        position_getter: get_position,
        velocity_getter: get_velocity,
        linear_velocity_getter: get_linear_velocity,
        angular_velocity_getter: get_angular_velocity,
        yaw_getter: get_yaw,
        pitch_getter: get_pitch,
        grounded_getter: is_grounded,
        eye_position_getter: get_eye_position,
        transform_getter: get_transform,
        basis_getter: get_basis,
        rotation_getter: get_rotation,
        degrees_getter: get_rotation_degrees,
    }
    set {
        position_setter: set_position,
        velocity_setter: set_velocity,
        linear_velocity_setter: set_linear_velocity,
        angular_velocity_setter: set_angular_velocity,
        yaw_setter: set_yaw,
        pitch_setter: set_pitch,
        transform_setter: set_transform,
        basis_setter: set_basis,
        rotation_setter: set_rotation,
        degrees_setter: set_rotation_degrees,
    }
}

/// How a node finds its entity.
#[derive(Default)]
pub struct Link {
    pub(super) handle: Handle,
    pub identity: Identity,
    fields: FieldNames,
    pub(super) is_body: bool,
}

impl HasUnbound for NetEntity {
    type State = Link;

    fn unbound(&self) -> &Unbound<Link> {
        &self.link
    }
}

pub(super) fn rotates_freely(entity: &ServerEntity, game: &Game) -> bool {
    game.type_of(entity.identity()).is_some_and(|kind| kind.free_rotation)
}

/// An entity's yaw and pitch, and its roll if it rotates freely. They are in the order of a node's `rotation`.
pub(super) fn angles_of(entity: &ServerEntity, game: &Game) -> (Angles, Option<f64>) {
    if !rotates_freely(entity, game) {
        return (entity.angles(), None);
    }
    let (yaw, pitch, roll) = entity.rotation().as_dquat().normalize().to_euler(EulerRot::YXZ);
    (Angles::new(yaw, pitch), Some(roll))
}

impl Drop for NetEntity {
    fn drop(&mut self) {
        if let Some((authority, node)) = self.link.handle.authority().zip(self.node) {
            authority.disembody(self.link.identity, node);
        }
    }
}

#[godot_api]
impl INode for NetEntity {
    #[func(gd_self)]
    fn on_get(this: Gd<Self>, property: StringName) -> Option<Variant> {
        unbound::with(&this, |link| {
            let Some(field) = link.fields.find(&property) else { return link.get_body_property(&property) };
            Some(link.handle.with("NetEntity", |authority| authority.field(Holder::Entity(link.identity), field)))
        })
    }

    #[func(gd_self)]
    fn on_set(this: Gd<Self>, property: StringName, value: Variant) -> bool {
        unbound::with(&this, |link| {
            let Some(field) = link.fields.find(&property) else { return link.set_body_property(&property, &value) };
            link.handle
                .with("NetEntity", |authority| authority.set_field(Holder::Entity(link.identity), field, &value));
            true
        })
    }
}

#[godot_api]
impl NetEntity {
    /// It has got to where [method walk_to] sent it, or has joined a crowd that has. After [method walk_after], it has
    /// caught up.
    #[signal]
    fn arrived();

    /// There is no way to where it was sent, so it goes as near as it can, and goes on if a way opens. It also comes
    /// when the entity that it follows is despawned.
    #[signal]
    fn goal_unreachable();

    /// A rigid body whose node has [member RigidBody3D.contact_monitor] has begun to touch another entity or, if
    /// [param body] is null, the level.
    #[signal]
    fn body_entered(body: Option<Gd<NetEntity>>);

    /// What [signal body_entered] told of has ended. [param body] is also null for an entity that has been despawned.
    #[signal]
    fn body_exited(body: Option<Gd<NetEntity>>);

    /// Runs once a tick, after every command. Each call costs about a microsecond, so leave it out where a callback of
    /// the rules will do.
    #[func(virtual, gd_self)]
    #[allow(dead_code, unused_variables)]
    fn tick(this: Gd<Self>, delta: f64) {}

    /// Puts it elsewhere, at rest, facing the transform's -Z. No view blends across, and its player turns with it.
    /// With [member NetEntityType.free_rotation], it takes the whole orientation.
    #[func]
    fn teleport(&self, to: Transform3D) {
        self.act(|entity, game| placement_of(game.type_of(self.link.identity), to).map(|to| entity.teleport(to)));
        self.link.check_limit("position", to.origin, WORLD_EXTENT);
    }

    /// Adds to a character's velocity. An upward push takes it off the ground.
    #[func]
    fn push(&self, impulse: Vector3) {
        self.act(|entity, _| finite(impulse).map(|impulse| entity.push(impulse)));
    }

    /// Has every view of it emit [signal NetView3D.effect]. The name must be among [member NetEntityType.effects].
    #[func]
    fn emit_effect(&self, name: StringName) {
        let found =
            self.act(|entity, game| Ok(Some((names::effect(game, self.link.identity, &name)?, entity.position()))));
        if let Some((effect, position)) = found {
            self.link.handle.on_server("NetEntity.emit_effect", |server| {
                server.emit_effect(self.link.identity.id, effect, position);
                Ok(())
            });
        }
    }

    /// Starts one of [member NetRig.gestures], fires a one-shot of the rig's tree, or travels to one of its states.
    #[func]
    fn play_gesture(&self, name: StringName) {
        self.act(|entity, game| {
            names::gesture(game, self.link.identity, &name).map(|gesture| entity.play_gesture(game, gesture))
        });
    }

    /// Has a player always get it, or never, whatever team, distance and line of sight say. Its owner always gets it.
    #[func]
    fn set_relevant_to(&self, player: Option<Gd<NetPlayer>>, relevant: bool) {
        self.act(|entity, _| NetPlayer::required(player).map(|id| entity.exposure.set_for(id, Some(relevant))));
    }

    /// Withdraws what [method set_relevant_to] said of a player.
    #[func]
    fn reset_relevant_to(&self, player: Option<Gd<NetPlayer>>) {
        self.act(|entity, _| NetPlayer::required(player).map(|id| entity.exposure.set_for(id, None)));
    }

    /// Removes it from the match. The node is freed by the end of the tick. Calling this twice does no harm.
    #[func(gd_self)]
    fn despawn(this: Gd<Self>) {
        // It is not bound meanwhile, because handlers run.
        let (handle, identity) = unbound::with(&this, |link| (link.handle, link.identity));
        handle.with("NetEntity.despawn", |authority| {
            authority.see_out(identity);
            let mut server = authority.server()?;
            if server.entity(identity.id).is_some_and(|entity| entity.identity() == identity) {
                server.despawn(identity.id);
            }
            authority.retire(identity);
            Ok(())
        });
    }

    #[func(gd_self)]
    fn get_rules(this: Gd<Self>) -> Option<Gd<NetRules>> {
        unbound::with(&this, |link| link.handle.with("NetEntity.rules", |authority| Ok(authority.rules())))
    }

    #[func]
    fn get_player(&self) -> Option<Gd<NetPlayer>> {
        self.link.handle.with("NetEntity.player", |authority| {
            Ok(self.link.identity.owner.and_then(|owner| authority.player(owner)))
        })
    }

    #[func(gd_self)]
    fn is_alive(this: Gd<Self>) -> bool {
        unbound::with(&this, |link| {
            link.handle.on_server("NetEntity.alive", |server| {
                Ok(server
                    .entity(link.identity.id)
                    .is_some_and(|entity| entity.identity() == link.identity && entity.is_alive()))
            })
        })
    }

    #[func]
    fn set_alive(&mut self, alive: bool) {
        self.read(|entity| entity.set_alive(alive));
    }

    #[func(gd_self)]
    fn get_team(this: Gd<Self>) -> i64 {
        unbound::with(&this, |link| link.read(|entity| entity.team.into()))
    }

    #[func]
    fn set_team(&mut self, team: i64) {
        let team = u8::try_from(team).map_err(|_| format!("the team is {team}, but must be from 0 to 255"));
        self.act(|entity, _| team.map(|team| entity.team = team));
    }

    #[func]
    fn is_team_only(&self) -> bool {
        self.read(|entity| entity.exposure.team_only)
    }

    #[func]
    fn set_team_only(&mut self, team_only: bool) {
        self.read(|entity| entity.exposure.team_only = team_only);
    }

    #[func(gd_self)]
    fn get_position(this: Gd<Self>) -> Vector3 {
        unbound::with(&this, |link| link.read(|entity| vector3(entity.position())))
    }

    #[func(gd_self)]
    fn set_position(this: Gd<Self>, position: Vector3) {
        unbound::with(&this, |link| {
            link.act(|entity, _| finite(position).map(|position| entity.set_position(position)));
            link.check_limit("position", position, WORLD_EXTENT);
            link.check_carried(true);
        })
    }

    #[func(gd_self)]
    fn get_velocity(this: Gd<Self>) -> Vector3 {
        unbound::with(&this, |link| link.read(|entity| vector3(entity.body().velocity)))
    }

    #[func(gd_self)]
    fn set_velocity(this: Gd<Self>, velocity: Vector3) {
        unbound::with(&this, |link| {
            link.act(|entity, _| finite(velocity).map(|wanted| entity.set_velocity(wanted)));
            link.check_limit("velocity", velocity, MAX_SPEED);
        })
    }

    #[func(gd_self)]
    fn get_yaw(this: Gd<Self>) -> f64 {
        unbound::with(&this, |link| link.act(|entity, game| Ok(angles_of(entity, game).0.yaw())))
    }

    #[func(gd_self)]
    fn set_yaw(this: Gd<Self>, yaw: f64) {
        unbound::with(&this, |link| {
            link.turn(|angles| Angles::new(yaw, angles.pitch()));
            link.check_carried(false);
        })
    }

    #[func(gd_self)]
    fn get_pitch(this: Gd<Self>) -> f64 {
        unbound::with(&this, |link| link.act(|entity, game| Ok(angles_of(entity, game).0.pitch())))
    }

    #[func(gd_self)]
    fn set_pitch(this: Gd<Self>, pitch: f64) {
        unbound::with(&this, |link| {
            link.turn(|angles| Angles::new(angles.yaw(), pitch));
        })
    }

    #[func(gd_self)]
    fn is_grounded(this: Gd<Self>) -> bool {
        unbound::with(&this, |link| link.is_on_wheels().unwrap_or_else(|| link.read(|entity| entity.body().grounded)))
    }

    #[func]
    fn is_crouched(&self) -> bool {
        self.read(|entity| entity.body().crouched)
    }

    #[func]
    fn get_arsenal(&self) -> Option<Gd<NetArsenal>> {
        Some(NetArsenal::create(Bearer::Entity(self.link.handle, self.link.identity)))
    }

    #[func]
    fn get_weapon_slot(&self) -> i64 {
        self.read(|entity| entity.weapon_slot().into())
    }

    #[func(gd_self)]
    fn get_eye_position(this: Gd<Self>) -> Vector3 {
        unbound::with(&this, |link| link.act(|entity, game| Ok(vector3(entity.eye(game)))))
    }

    #[func(gd_self)]
    pub(super) fn get_transform(this: Gd<Self>) -> Transform3D {
        unbound::with(&this, Link::transform)
    }

    #[func(gd_self)]
    fn set_transform(this: Gd<Self>, transform: Transform3D) {
        unbound::with(&this, |link| link.place(transform));
    }

    #[func(gd_self)]
    fn get_basis(this: Gd<Self>) -> Basis {
        Self::get_transform(this).basis
    }

    #[func(gd_self)]
    fn set_basis(this: Gd<Self>, basis: Basis) {
        unbound::with(&this, |link| link.place(Transform3D { basis, ..link.transform() }));
    }

    #[func(gd_self)]
    fn get_rotation(this: Gd<Self>) -> Vector3 {
        unbound::with(&this, Link::rotation)
    }

    #[func(gd_self)]
    fn set_rotation(this: Gd<Self>, rotation: Vector3) {
        unbound::with(&this, |link| link.set_rotation(rotation));
    }

    #[func(gd_self)]
    fn get_rotation_degrees(this: Gd<Self>) -> Vector3 {
        Self::get_rotation(this) * 1f32.to_degrees()
    }

    #[func(gd_self)]
    fn set_rotation_degrees(this: Gd<Self>, degrees: Vector3) {
        Self::set_rotation(this, degrees * 1f32.to_radians());
    }

    pub(super) fn attach(&mut self, handle: Handle, identity: Identity, game: &Game) {
        let layout = game.layout_of(identity);
        let node = self.to_gd().instance_id();
        self.node = Some(node);
        let is_body = crate::body::is_body(game.type_of(identity));
        self.link = Unbound::of(node, Link { handle, identity, fields: FieldNames::new(layout.fields()), is_body });
        (self.entity_id, self.type_name) = (identity.id.0.into(), layout.name().into());
    }

    pub(super) fn identity(&self) -> Identity {
        self.link.identity
    }

    fn act<T: Default>(&self, act: impl FnOnce(&mut ServerEntity, &Game) -> Result<T, String>) -> T {
        self.link.act(act)
    }

    fn read<T: Default>(&self, read: impl FnOnce(&mut ServerEntity) -> T) -> T {
        self.link.read(read)
    }
}

impl Link {
    /// Changes its yaw or its pitch, and keeps its roll.
    pub(super) fn turn(&self, change: impl FnOnce(Angles) -> Angles) {
        self.act(|entity, game| {
            let (angles, roll) = angles_of(entity, game);
            let to = change(angles);
            match roll {
                Some(roll) => {
                    entity.set_rotation(DQuat::from_euler(EulerRot::YXZ, to.yaw(), to.pitch(), roll).as_quat())
                }
                None => entity.set_angles(to),
            }
            Ok(())
        });
    }

    /// Says once in a match that a property was held to its limit, since a script may pass that on every tick.
    pub(super) fn check_limit(&self, property: &'static str, wanted: Vector3, limit: f32) {
        if wanted.is_finite()
            && convert::vec3(wanted).abs().max_element() > limit
            && self.handle.authority().is_some_and(|authority| authority.reported_writes.borrow_mut().insert(property))
        {
            godot_warn!(
                "NetEntity.{property}: {wanted} is held to {limit} on each axis. Scale the game down, or keep the \
                 value in a field with no range."
            );
        }
    }

    pub(super) fn act<T: Default>(&self, act: impl FnOnce(&mut ServerEntity, &Game) -> Result<T, String>) -> T {
        self.handle.with("NetEntity", |authority| {
            let mut server = authority.server()?;
            let entity = server.entity_mut(self.identity.id).filter(|entity| entity.identity() == self.identity);
            act(entity.ok_or("the entity has been despawned")?, &authority.game)
        })
    }

    /// As [`Self::act`], for what cannot fail.
    pub(super) fn read<T: Default>(&self, read: impl FnOnce(&mut ServerEntity) -> T) -> T {
        self.act(|entity, _| Ok(read(entity)))
    }
}
