//! Lets an entity's own script move it as a `CharacterBody3D`.

use godot::prelude::*;
use tickwire_session::{Bump, Contacts, Server, ServerEntity, Turn};
use tickwire_sim::Side;

use super::NetEntity;
use super::entity::Link;
use crate::ability::{Facts, Moving, NetCollision, movement_calls};
use crate::{names, unbound};

const NO_MOVEMENT: &str = "its type has no capsule to move; give the type a `movement`";

fn entity_of<'a>(server: &'a Server, link: &Link) -> Result<&'a ServerEntity, String> {
    let entity = server.entity(link.identity.id).filter(|entity| entity.identity() == link.identity);
    entity.ok_or_else(|| "the entity has been despawned".into())
}

/// What its last `move_and_slide` met, which takes no search of its surroundings.
fn known_contacts(this: &Gd<NetEntity>) -> Option<Contacts> {
    unbound::with(this, |link| entity_of(&*link.handle.authority()?.server().ok()?, link).ok()?.known_contacts())
}

impl Moving for NetEntity {
    fn steer<T: Default>(this: &Gd<Self>, call: &str, act: impl FnOnce(&mut Turn) -> Result<T, String>) -> T {
        unbound::with(this, |link| {
            link.handle.on_server(call, |server| match entity_of(server, link)? {
                entity if entity.gets_commands() => {
                    Err("a player or the AI steers it, so it would move twice; move it from an ability".into())
                }
                entity if !entity.is_alive() => Ok(T::default()),
                _ => server.move_entity(link.identity.id, act).ok_or(NO_MOVEMENT)?,
            })
        })
    }

    fn ask<T: Default>(this: &Gd<Self>, call: &str, ask: impl FnOnce(&mut Turn) -> Result<T, String>) -> T {
        unbound::with(this, |link| {
            link.handle.on_server(call, |server| {
                entity_of(server, link)?;
                server.ask_entity(link.identity.id, ask).ok_or(NO_MOVEMENT)?
            })
        })
    }

    fn collision(this: &Gd<Self>, bump: Bump) -> Option<Gd<NetCollision>> {
        unbound::with(this, |link| link.handle).with("NetEntity", |authority| {
            let surface = names::surface_name(authority.server()?.level(), bump.contact);
            let node = bump.contact.target.and_then(|id| authority.entity(id)).map(Gd::upcast);
            Ok(Some(NetCollision::create(Facts { bump, surface, game: authority.game.clone(), node })))
        })
    }

    fn contacts(this: &Gd<Self>, call: &str) -> Contacts {
        known_contacts(this).unwrap_or_else(|| Moving::ask(this, call, |turn| Ok(turn.contacts())))
    }

    fn has_floor(this: &Gd<Self>, _: &str) -> bool {
        let is_grounded = || unbound::with(this, |link| link.read(|entity| entity.body().grounded));
        known_contacts(this).map_or_else(is_grounded, |contacts| contacts.is_on(Side::Floor))
    }
}

movement_calls!(NetEntity);
