//! One use of a weapon, as a client sees it.

use godot::prelude::*;
use tickwire_session::{Client, ShotView};

use crate::convert::vector3;
use crate::{launch, names};

/// One pellet of a shot, up to one thing that it met, for tracers, impacts and hit markers. It decides nothing: damage is the server's.
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
pub struct NetShot {
    /// The id of whoever fired, or 0 for nobody.
    #[var(no_set)]
    shooter_id: i64,
    /// The weapon's name.
    #[var(no_set)]
    weapon: StringName,
    /// Whether the weapon launches a projectile.
    #[var(no_set)]
    is_projectile: bool,
    /// Where it left from: the shooter's eye.
    #[var(no_set)]
    origin: Vector3,
    /// Where it ended. For a projectile that has just left, this is [member origin].
    #[var(no_set)]
    position: Vector3,
    /// The normal of what it met, or zero if it met nothing.
    #[var(no_set)]
    normal: Vector3,
    /// What it hit is made of: the metadata `surface` of the level's shape or body. It is empty for an entity.
    #[var(no_set)]
    surface: StringName,
    /// The id of the entity that it hit, or 0.
    #[var(no_set)]
    target_id: i64,
    /// The name of the hitbox that it hit. It is empty unless the target has a rig.
    #[var(no_set)]
    hitbox: StringName,
    /// Whether the server cut the rewind short, so that it may not have checked what the shooter saw.
    #[var(no_set)]
    capped: bool,
    /// The values of [member NetProjectile.fields].
    #[var(no_set)]
    fields: VarDictionary,
    /// Its place among the pellets of its shot, from 0.
    #[var(no_set)]
    pellet: i64,
    /// How many things the pellet went through before this one.
    #[var(no_set)]
    pierced: i64,
    /// Whether its shot starts with it, so that what belongs to the whole shot is done once.
    #[var(no_set)]
    is_first: bool,
    /// What those things have left of the pellet's strength, from 1 to just over 0.
    #[var(no_set)]
    strength: f32,
    /// How far the shot was charged, from 0 to 1. It is 1 for a weapon that does not charge.
    #[var(no_set)]
    charge: f32,
}

impl NetShot {
    pub fn create(
        client: &Client,
        &ShotView { shooter, weapon, origin, contact, capped, cargo, pellet, .. }: &ShotView,
    ) -> Gd<Self> {
        let (game, target) = (client.game(), contact.target.and_then(|id| client.view(id)));
        Gd::from_object(Self {
            shooter_id: shooter.id.0.into(),
            weapon: names::weapon_name(game, shooter, weapon),
            is_projectile: game.projectile(shooter, weapon).is_some(),
            origin: vector3(origin),
            position: vector3(contact.point),
            normal: vector3(contact.normal),
            surface: client.stage().map(|stage| names::surface_name(stage.level, contact)).unwrap_or_default(),
            target_id: names::id_number(contact.target),
            hitbox: names::hitbox_name(game, target.map(|view| view.identity), contact),
            capped,
            fields: launch::fields_of(game, shooter, weapon, &cargo),
            pellet: pellet.number.into(),
            pierced: pellet.pierced.into(),
            is_first: pellet.is_first(),
            strength: pellet.strength(),
            charge: game.weapon(shooter, weapon).map_or(1.0, |weapon| weapon.charge_of(pellet.charge)),
        })
    }
}
