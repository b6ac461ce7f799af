//! What a move met, as scripts see it.

use std::sync::Arc;

use godot::prelude::*;
use tickwire_session::{Bump, Game};
use tickwire_wire::Identity;

use crate::convert::vector3;
use crate::names;
use crate::refusal::OrReport;
use crate::unbound::{self, HasUnbound, Unbound};

/// What a move met. It has the methods of a [KinematicCollision3D] with one contact, and does not change.
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
pub struct NetCollision {
    facts: Unbound<Facts>,
}

pub struct Facts {
    pub bump: Bump,
    pub surface: StringName,
    pub game: Arc<Game>,
    /// The collider's node, for a server's script.
    pub node: Option<Gd<Object>>,
}

impl HasUnbound for NetCollision {
    type State = Facts;

    fn unbound(&self) -> &Unbound<Facts> {
        &self.facts
    }
}

#[godot_api]
impl NetCollision {
    /// The surface's normal, which points at the body that moved.
    #[func(gd_self)]
    fn get_normal(this: Gd<Self>, #[opt(default = 0)] collision_index: i64) -> Vector3 {
        Self::read(&this, collision_index, |facts| vector3(facts.bump.contact.normal))
    }

    /// Where the two touched.
    #[func(gd_self)]
    fn get_position(this: Gd<Self>, #[opt(default = 0)] collision_index: i64) -> Vector3 {
        Self::read(&this, collision_index, |facts| vector3(facts.bump.contact.point))
    }

    /// The angle between the normal and a direction, in radians.
    #[func(gd_self)]
    fn get_angle(
        this: Gd<Self>,
        #[opt(default = 0)] collision_index: i64,
        #[opt(default = Vector3::UP)] up_direction: Vector3,
    ) -> f32 {
        Self::get_normal(this, collision_index).angle_to(up_direction)
    }

    /// What was met. A server's script gets the other [NetEntity], or null if that has gone. An ability gets a
    /// [NetCollider], and so does either for the level.
    #[func(gd_self)]
    fn get_collider(this: Gd<Self>, #[opt(default = 0)] collision_index: i64) -> Option<Gd<Object>> {
        Self::read(&this, collision_index, |facts| match &facts.node {
            Some(node) => node.is_instance_valid().then(|| node.clone()),
            None => Some(NetCollider::create(facts).upcast()),
        })
    }

    /// The id of the entity that was met, or 0 for the level.
    #[func(gd_self)]
    fn get_entity_id(this: Gd<Self>) -> i64 {
        Self::read(&this, 0, |facts| names::id_number(facts.bump.contact.target))
    }

    /// The name of the surface that was met, or an empty name.
    #[func(gd_self)]
    fn get_surface(this: Gd<Self>) -> StringName {
        Self::read(&this, 0, |facts| facts.surface.clone())
    }

    /// How fast what was met moves.
    #[func(gd_self)]
    fn get_collider_velocity(this: Gd<Self>, #[opt(default = 0)] collision_index: i64) -> Vector3 {
        Self::read(&this, collision_index, |facts| vector3(facts.bump.collider_velocity))
    }

    /// How far the body went. For a slide collision, that is the whole move.
    #[func(gd_self)]
    fn get_travel(this: Gd<Self>) -> Vector3 {
        Self::read(&this, 0, |facts| vector3(facts.bump.travel))
    }

    /// How much further the body was to go. For a slide collision, that is zero.
    #[func(gd_self)]
    fn get_remainder(this: Gd<Self>) -> Vector3 {
        Self::read(&this, 0, |facts| vector3(facts.bump.remainder))
    }

    /// The count of contacts, which is 1.
    #[func(gd_self)]
    fn get_collision_count(_this: Gd<Self>) -> i64 {
        1
    }

    pub fn create(facts: Facts) -> Gd<Self> {
        Unbound::create(facts, |facts| Self { facts })
    }

    fn read<T: Default>(this: &Gd<Self>, index: i64, read: impl FnOnce(&Facts) -> T) -> T {
        let refusal = || Err(format!("`collision_index` is {index}, but a collision has only contact 0"));
        if index == 0 { Ok(unbound::with(this, read)) } else { refusal() }.or_report("NetCollision")
    }
}

/// Stands for the level, or for an entity that an ability has met. [method NetCollision.get_collider] gives it.
///
/// Nothing can change an entity through it. Pass it to [method NetCharacter.call_rules], and the rules get the entity.
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
pub struct NetCollider {
    /// The entity's id, or 0 for the level.
    #[var(no_set)]
    entity_id: i64,
    /// The name of the entity's type, or an empty name for the level.
    #[var(no_set)]
    type_name: StringName,
    subject: Unbound<Subject>,
}

pub struct Subject {
    pub identity: Option<Identity>,
    game: Arc<Game>,
}

impl HasUnbound for NetCollider {
    type State = Subject;

    fn unbound(&self) -> &Unbound<Subject> {
        &self.subject
    }
}

#[godot_api]
impl NetCollider {
    /// Whether the entity's type has this name, or the root of its server or view scene is saved in this group.
    #[func(gd_self)]
    fn is_in_group(this: Gd<Self>, group: StringName) -> bool {
        unbound::with(&this, |subject| {
            let kind = subject.identity.and_then(|identity| subject.game.type_of(identity));
            kind.is_some_and(|kind| names::is_among(&group, kind.groups.iter().chain([&kind.name])))
        })
    }

    fn create(facts: &Facts) -> Gd<Self> {
        let (identity, game) = (facts.bump.collider, facts.game.clone());
        let kind = identity.and_then(|identity| game.type_of(identity));
        let type_name = kind.map(|kind| StringName::from(&kind.name)).unwrap_or_default();
        let entity_id = names::id_number(facts.bump.contact.target);
        Unbound::create(Subject { identity, game }, |subject| Self { entity_id, type_name, subject })
    }
}
