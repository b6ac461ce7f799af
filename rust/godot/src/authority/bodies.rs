//! Rigid bodies, as the rules and their own scripts see them.

use godot::prelude::*;
use tickwire_session::{RigidBody, Server, Touch};
use tickwire_wire::{EntityId, Identity};

use super::entity::Link;
use super::steering::id_of;
use super::{Authority, NetEntity, NetRules, script_of};
use crate::body::{Property, Pushed, body_calls, not_a_body};
use crate::convert::vector3;
use crate::player::NetPlayer;
use crate::unbound;

impl Link {
    fn check_there(&self, server: &Server) -> Result<(), String> {
        let is_there = server.entity(self.identity.id).is_some_and(|entity| entity.identity() == self.identity);
        if is_there { Ok(()) } else { Err("the entity has been despawned".into()) }
    }

    /// Reads it if it is a body, without waking it.
    pub(super) fn read_body<T>(&self, read: impl FnOnce(&Server, &RigidBody) -> T) -> Option<T> {
        if !self.is_body {
            return None;
        }
        self.handle.on_server("NetEntity", |server| {
            self.check_there(server)?;
            Ok(server.rigid_body(self.identity.id).map(|body| read(server, &body)))
        })
    }

    fn change_body(&self, call: &str, change: impl FnOnce(&mut RigidBody) -> Result<(), String>) {
        self.handle.on_server(call, |server| {
            self.check_there(server)?;
            let changed = server.change_body(self.identity.id, change);
            changed.ok_or_else(|| not_a_body(server.game().layout_of(self.identity).name()))?
        });
    }

    pub(super) fn get_body_property(&self, name: &StringName) -> Option<Variant> {
        let property = self.is_body.then(|| Property::named(name))??;
        Some(self.read_body(|_, body| property.get(body)).unwrap_or_default())
    }

    pub(super) fn set_body_property(&self, name: &StringName, value: &Variant) -> bool {
        let Some(property) = self.is_body.then(|| Property::named(name)).flatten() else { return false };
        self.change_body(&format!("NetEntity.{name}"), |body| property.set(body, value));
        true
    }

    /// Whether any of a body's wheels is on the ground.
    pub(super) fn is_on_wheels(&self) -> Option<bool> {
        self.read_body(|server, _| {
            (0..).map_while(|index| server.wheel(self.identity.id, index)).any(|wheel| wheel.ground.is_some())
        })
    }
}

impl Pushed for NetEntity {
    fn change_body(this: &Gd<Self>, call: &str, change: impl FnOnce(&mut RigidBody) -> Result<(), String>) {
        unbound::with(this, |link| link.change_body(call, change));
    }
}

body_calls!(NetEntity);

#[godot_api(secondary)]
impl NetEntity {
    /// The entities of all the bodies in the [member NetEntityType.body_scene] that it was spawned with, in the order of
    /// that scene, such as a truck and its trailer. A body of the level has only itself, and any other entity has none.
    #[func(gd_self)]
    fn get_scene_bodies(this: Gd<Self>) -> Array<Gd<NetEntity>> {
        let (handle, identity) = unbound::with(&this, |link| (link.handle, link.identity));
        handle.with("NetEntity.get_scene_bodies", |authority| {
            let members = scene_of(&*authority.server()?, identity);
            members.into_iter().filter_map(|member| authority.adopt(member).transpose()).collect()
        })
    }

    /// The entities that a rigid body touches, if its node has [member RigidBody3D.contact_monitor].
    #[func(gd_self)]
    fn get_colliding_bodies(this: Gd<Self>) -> Array<Gd<NetEntity>> {
        let (handle, identity) = unbound::with(&this, |link| (link.handle, link.identity));
        handle.with("NetEntity.get_colliding_bodies", |authority| {
            Ok(authority
                .server()?
                .contacts_of(identity.id)
                .filter_map(|touch| authority.node_of(touch.other?))
                .collect())
        })
    }

    /// How many things it touches, with the level as one, if its node has [member RigidBody3D.contact_monitor].
    #[func(gd_self)]
    fn get_contact_count(this: Gd<Self>) -> i64 {
        let count = |link: &Link| link.read_body(|server, _| server.contacts_of(link.identity.id).count());
        unbound::with(&this, count).unwrap_or_default() as i64
    }

    /// Returns [member linear_velocity].
    #[func(gd_self)]
    fn get_linear_velocity(this: Gd<Self>) -> Vector3 {
        unbound::with(&this, |link| {
            let of_body = link.read_body(|_, body| body.motion().linear_velocity);
            vector3(of_body.unwrap_or_else(|| link.read(|entity| entity.body().velocity)))
        })
    }

    /// Returns [member angular_velocity].
    #[func(gd_self)]
    fn get_angular_velocity(this: Gd<Self>) -> Vector3 {
        vector3(
            unbound::with(&this, |link| link.read_body(|_, body| body.motion().angular_velocity)).unwrap_or_default(),
        )
    }
}

/// The bodies that were spawned together with one.
fn scene_of(server: &Server, member: Identity) -> Vec<Identity> {
    let Some(source) = server.rigid_body(member.id).map(|body| body.source()) else { return Vec::new() };
    let Some(kind) = source.kind else { return vec![member] };
    let count = server.game().spec().types[usize::from(kind)].body.as_ref().map_or(0, |scene| scene.bodies.len());
    let ids = (source.first.0..).take(count).map(EntityId);
    ids.filter_map(|id| server.entity(id)).map(|entity| entity.identity()).collect()
}

#[godot_api(secondary)]
impl NetRules {
    /// Points a player's commands at a rigid body, whose type's abilities then run on them. With null, whoever drives it
    /// lets go. The player may be a bot.
    ///
    /// The driver predicts the vehicle, and its camera follows. Its character stays where it is: to take that along, call
    /// [method NetEntity.attach_to], as for a passenger. [method get_steering_player] tells who drives.
    #[func]
    fn set_driver(&self, vehicle: Option<Gd<NetEntity>>, player: Option<Gd<NetPlayer>>) {
        self.handle.on_server("NetRules.set_driver", |server| {
            let vehicle = id_of(server, vehicle)?;
            server.set_driver(vehicle, player.as_ref().map(NetPlayer::id_of)).map_err(|error| error.to_string())
        });
    }
}

impl Authority {
    /// The node of a body that the server added by itself, which is made if there is none yet.
    pub(super) fn adopt(&self, body: Identity) -> Result<Option<Gd<NetEntity>>, String> {
        if !self.has(body) {
            return Ok(None);
        } else if let Some(node) = self.node_of(body) {
            return Ok(Some(node));
        }
        let of_type = |body: RigidBody| body.source().kind.map(|_| body.placed().name.clone());
        // Those of the level get their nodes together with its spawns.
        let Some(name) = self.server()?.rigid_body(body.id).and_then(of_type) else { return Ok(None) };
        let mut node = self.make_node(body)?;
        node.set_name(name.as_str());
        self.stepping.add(&mut self.rules.clone().upcast(), node.clone().upcast());
        Ok(node.is_instance_valid().then_some(node))
    }

    pub(super) fn tell_of_touch(&self, signal: &'static str, touch: &Touch) {
        if let Some(mut node) = self.node_of(touch.body) {
            let other = touch.other.and_then(|other| self.node_of(other)).to_variant();
            self.stepping.runner.run(signal, script_of(&node), || node.emit_signal(signal, &[other]));
        }
    }
}
