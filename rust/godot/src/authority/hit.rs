//! A shot or a blast, as the rules see it.

use godot::prelude::*;
use tickwire_session::{Blast, Shot};

use super::projectiles::NetFlight;
use super::{Authority, NetEntity};
use crate::convert::vector3;
use crate::{launch, names};

/// Where a shot or a projectile ended on the server, for [method NetRules._shot] and
/// [method NetRules._projectile_hit]. The damage is for the rules to decide.
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
pub struct NetHit {
    /// Who fired, or null if that entity has gone.
    #[var(no_set, get = get_shooter)]
    shooter: Option<Gd<NetEntity>>,
    /// The id of whoever fired.
    #[var(no_set)]
    shooter_id: i64,
    /// The weapon's name.
    #[var(no_set)]
    weapon: StringName,
    /// Where it left from.
    #[var(no_set)]
    origin: Vector3,
    /// Where it ended.
    #[var(no_set)]
    position: Vector3,
    /// The normal of what it met, or zero if it met nothing.
    #[var(no_set)]
    normal: Vector3,
    /// What it hit is made of: the metadata `surface` of the level's shape or body. It is empty for an entity.
    #[var(no_set)]
    surface: StringName,
    /// The living entity that it hit, or null. It is also null if an earlier pellet of the same shot killed that entity.
    #[var(no_set, get = get_target)]
    target: Option<Gd<NetEntity>>,
    /// The name of the hitbox that it hit. It is empty unless the target has a rig.
    #[var(no_set)]
    hitbox: StringName,
    /// Whether [member NetGame.max_rewind_ms] cut the rewind short.
    #[var(no_set)]
    capped: bool,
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
    /// For a projectile, each [NetEntity] in its splash, with a strength from 1 at the centre to 0 at the edge. They
    /// have been pushed already.
    #[var(no_set)]
    splash: VarDictionary,
    /// The values of [member NetProjectile.fields].
    #[var(no_set)]
    fields: VarDictionary,
    /// The projectile, or null for a hitscan shot. It is still active in [method NetRules._projectile_stuck].
    #[var(no_set)]
    projectile: Option<Gd<NetFlight>>,
    /// The entity that the projectile became, or null: see [member NetProjectile.becomes].
    #[var(no_set, get = get_became)]
    became: Option<Gd<NetEntity>>,
}

#[godot_api]
impl NetHit {
    #[func]
    fn get_became(&self) -> Option<Gd<NetEntity>> {
        self.became.as_ref().filter(|node| node.is_instance_valid()).cloned()
    }

    #[func]
    fn get_shooter(&self) -> Option<Gd<NetEntity>> {
        self.shooter.as_ref().filter(|node| node.is_instance_valid()).cloned()
    }

    #[func]
    fn get_target(&self) -> Option<Gd<NetEntity>> {
        self.target.as_ref().filter(|node| node.is_instance_valid()).cloned()
    }
}

impl NetHit {
    pub(super) fn of_shot(
        authority: &Authority,
        &Shot { shooter, weapon, origin, contact, capped, pellet }: &Shot,
    ) -> Gd<Self> {
        let target = contact.target.and_then(|id| authority.entity(id));
        Gd::from_object(Self {
            shooter: authority.entity(shooter.id).filter(|node| node.bind().identity() == shooter),
            shooter_id: shooter.id.0.into(),
            weapon: names::weapon_name(&authority.game, shooter, weapon),
            origin: vector3(origin),
            position: vector3(contact.point),
            normal: vector3(contact.normal),
            surface: names::surface_name(authority.server.borrow().level(), contact),
            hitbox: names::hitbox_name(&authority.game, target.as_ref().map(|node| node.bind().identity()), contact),
            target,
            capped,
            pellet: pellet.number.into(),
            pierced: pellet.pierced.into(),
            is_first: pellet.is_first(),
            strength: pellet.strength(),
            charge: authority.game.weapon(shooter, weapon).map_or(1.0, |weapon| weapon.charge_of(pellet.charge)),
            splash: VarDictionary::new(),
            fields: VarDictionary::new(),
            projectile: None,
            became: None,
        })
    }

    pub(super) fn of_blast(authority: &Authority, blast: &Blast) -> Gd<Self> {
        let Blast { shooter, weapon, origin, contact, capped, pellet, .. } = *blast;
        let mut hit = Self::of_shot(authority, &Shot { shooter, weapon, origin, contact, capped, pellet });
        let fields = launch::fields_of(&authority.game, shooter, weapon, &blast.cargo);
        hit.bind_mut().projectile = Some(NetFlight::create(authority, blast.id, shooter, weapon, fields.clone()));
        hit.bind_mut().fields = fields;
        hit.bind_mut().became = blast.successor.and_then(|entity| authority.node_of(entity));
        for &(id, strength) in &blast.splashed {
            if let Some(node) = authority.entity(id) {
                hit.bind_mut().splash.set(&node, strength);
            }
        }
        hit
    }
}
