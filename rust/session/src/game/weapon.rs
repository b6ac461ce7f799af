//! What a weapon is. The damage that it does belongs to the game's rules.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::Vec2;
use tickwire_sim::{ALL_LAYERS, WORLD_EXTENT};
use tickwire_wire::{Button, Field, Frequency, Value, ValueType};

use super::{EntityType, ProjectileType};
use crate::buttons::BuiltInButtons;
use crate::parts::WEAPON_SLOTS;

/// The most rays and projectiles of one shot.
pub const MAX_PELLETS: usize = 32;
/// The furthest that recoil moves an aim on either axis, in radians.
pub(crate) const MAX_RECOIL: f32 = FRAC_PI_4;
/// The most shots of a recoil pattern.
const MAX_KICKS: usize = 255;
/// The most names in a weapon's table of penetration.
const MAX_PENETRABLE: usize = 256;

/// Where a count of rounds is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounds {
    /// In this field of the game, which weapons may share.
    Field(usize),
    /// In the weapon, which comes with so many.
    Own(u16),
}

/// What a weapon spends.
#[derive(Clone, Debug, PartialEq)]
pub struct Ammo {
    /// What each shot lowers by one. A reload raises a field to its maximum or, with none, to its default.
    pub magazine: Rounds,
    /// What a reload draws from. Without it, reloads never run out.
    pub reserve: Option<Rounds>,
    /// How long a reload takes. Without it, only the rules refill the weapon.
    pub reload_seconds: Option<f32>,
    /// Whether a reload adds one round at a time, and a shot may cut it short.
    pub reloads_singly: bool,
}

impl Ammo {
    /// How many rounds a reload leaves in the weapon.
    pub(crate) fn capacity(&self, owner: &EntityType) -> Option<i64> {
        let field = match self.magazine {
            Rounds::Own(rounds) => return (rounds > 0).then_some(rounds.into()),
            Rounds::Field(field) => &owner.fields[field],
        };
        match *field {
            Field { value_type: ValueType::Int { max: i64::MAX, .. }, default: Value::Int(rounds), .. }
            | Field { value_type: ValueType::Int { max: rounds, .. }, .. } => (rounds > 0).then_some(rounds),
            _ => None,
        }
    }

    fn validate(&self, owner: &EntityType) -> Result<(), String> {
        within("`reload_seconds`", self.reload_seconds.unwrap_or(0.0), 0.0, 30.0)?;
        for rounds in [Some(self.magazine), self.reserve] {
            let Some(Rounds::Field(field)) = rounds else { continue };
            let field = owner.fields.get(field).ok_or("its ammo field does not exist")?;
            if !matches!((&field.value_type, field.frequency), (ValueType::Int { min: ..=0, .. }, Frequency::Snapshot))
            {
                return Err(format!("\"{}\" must be a whole number from 0 that travels in snapshots", field.name));
            }
        }
        match self.magazine {
            Rounds::Field(field) if self.reload_seconds.is_some() && self.capacity(owner).is_none() => {
                let name = &owner.fields[field].name;
                Err(format!("a reload needs the size of the magazine; set the `max_value` of \"{name}\""))
            }
            _ => Ok(()),
        }
    }
}

/// Several shots for one press.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Burst {
    /// How many.
    pub shots: u8,
    /// The seconds between two of them.
    pub interval: f32,
}

/// A trigger that is held to charge a shot, and let go to fire it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Charging {
    /// How long a full charge takes.
    pub seconds: f32,
    /// The share of it below which letting go fires nothing.
    pub least: f32,
}

/// How far from the aim a pellet may stray, in radians. The parts add up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spread {
    /// At rest.
    pub base: f32,
    /// What each shot adds, until the weapon has recovered.
    pub per_shot: f32,
    /// The most that shots add in all.
    pub most_from_fire: f32,
    /// What running at full speed adds.
    pub moving: f32,
    /// What being off the ground adds.
    pub in_air: f32,
}

/// How recoil, and the spread that shots have added, go back to nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recovery {
    /// The seconds after a shot for which they stay as they are.
    pub delay: f32,
    /// The seconds that they then take.
    pub seconds: f32,
}

impl Default for Recovery {
    fn default() -> Self {
        Self { delay: 0.15, seconds: 0.3 }
    }
}

/// How many metres of each thing use up all of a pellet's strength.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Penetration {
    /// For whatever is not named.
    pub depth: f32,
    /// By the name of a surface or of an entity type.
    pub named: Vec<(String, f32)>,
}

impl Penetration {
    pub(crate) fn is_none(&self) -> bool {
        self.depth == 0.0 && self.named.is_empty()
    }

    pub(crate) fn of_named(&self, name: &str) -> Option<f32> {
        self.named.iter().find(|(each, _)| each == name).map(|&(_, depth)| depth)
    }

    pub(crate) fn of(&self, name: &str) -> f32 {
        self.of_named(name).unwrap_or(self.depth)
    }
}

/// One way of firing.
#[derive(Clone, Debug, PartialEq)]
pub struct Weapon {
    /// What scripts call it.
    pub name: String,
    /// The slot that must be in hand, or none for any.
    pub slot: Option<u8>,
    /// [`Button::FIRE`] or [`Button::ALT_FIRE`]. Without one, only scripts fire it.
    pub trigger: Option<Button>,
    /// Whether a new entity owns it.
    pub is_carried: bool,
    /// The least time from a shot to the next on its trigger, in seconds.
    pub interval: f32,
    /// The least time from a shot to its own next one.
    pub cooldown: f32,
    /// The time from taking it in hand until it can fire.
    pub draw_seconds: f32,
    /// Whether it goes on firing while the trigger is held.
    pub automatic: bool,
    /// How it fires several times for one press.
    pub burst: Option<Burst>,
    /// How it charges.
    pub charging: Option<Charging>,
    /// The rays or projectiles of one shot.
    pub pellets: u8,
    /// How they stray.
    pub spread: Spread,
    /// How far each shot in a row moves the aim, in radians to the right and up. The last one repeats.
    pub recoil: Vec<Vec2>,
    /// How it settles after firing.
    pub recovery: Recovery,
    /// How far a hitscan shot reaches, in metres.
    pub range: f32,
    /// The layers that stop a hitscan shot.
    pub mask: u32,
    /// What a hitscan shot goes through.
    pub penetration: Penetration,
    /// What it spends, if anything.
    pub ammo: Option<Ammo>,
    /// What it launches. Without it, the weapon is hitscan.
    pub projectile: Option<ProjectileType>,
    /// The name of the script that decides what a shot does, which [`crate::Abilities`] runs.
    pub script: Option<String>,
    /// The distance from its target at which a bot likes it best.
    pub bot_distance: Option<f32>,
    /// The rig's gesture for a shot.
    pub fire_gesture: Option<usize>,
    /// The rig's gesture for a reload.
    pub reload_gesture: Option<usize>,
    /// The rig's gesture for taking it in hand.
    pub draw_gesture: Option<usize>,
}

impl Weapon {
    /// The layers that stop whatever it fires.
    pub(crate) fn stopped_by(&self) -> u32 {
        self.projectile.as_ref().map_or(self.mask, |projectile| projectile.ballistics.mask)
    }

    /// A hitscan weapon on the fire button of any slot, which takes a press for each shot and spends nothing.
    pub fn new(name: &str, interval: f32) -> Self {
        Self {
            name: name.to_owned(),
            slot: None,
            trigger: Some(Button::FIRE),
            is_carried: true,
            interval,
            cooldown: 0.0,
            draw_seconds: 0.0,
            automatic: false,
            burst: None,
            charging: None,
            pellets: 1,
            spread: Spread::default(),
            recoil: Vec::new(),
            recovery: Recovery::default(),
            range: 200.0,
            mask: ALL_LAYERS,
            penetration: Penetration::default(),
            ammo: None,
            projectile: None,
            script: None,
            bot_distance: None,
            fire_gesture: None,
            reload_gesture: None,
            draw_gesture: None,
        }
    }

    /// A shot's charge, from 0 to 1. A weapon that does not charge is always at its fullest.
    pub fn charge_of(&self, steps: u8) -> f32 {
        self.charging.map_or(1.0, |_| f32::from(steps) / f32::from(u8::MAX))
    }

    pub(super) fn validate(&self, owner: &EntityType) -> Result<(), String> {
        // An automatic weapon may then fire up to five times in the longest tick.
        let (name, least) = if self.automatic { ("with `automatic`, `interval`", 0.01) } else { ("`interval`", 0.0) };
        within(name, self.interval, least, 300.0)?;
        within("`max_range`", self.range, 0.01, 2.0 * WORLD_EXTENT)?;
        within("`slot`", self.slot.unwrap_or(0).into(), 0.0, (WEAPON_SLOTS - 1) as f32)?;
        if self.trigger.is_some_and(|trigger| ![Button::FIRE, Button::ALT_FIRE].contains(&trigger)) {
            return Err("its trigger must be fire or alt_fire".into());
        }
        within("`cooldown`", self.cooldown, 0.0, 300.0)?;
        within("`draw_seconds`", self.draw_seconds, 0.0, 30.0)?;
        within("`bot_distance`", self.bot_distance.unwrap_or(0.0), 0.0, 2.0 * WORLD_EXTENT)?;
        if let Some(Burst { interval, .. }) = self.burst {
            within("`burst_interval`", interval, 0.01, 1.0)?;
        }
        if let Some(Charging { seconds, least }) = self.charging {
            within("`charge_seconds`", seconds, 0.01, 30.0)?;
            within("`min_charge`", least, 0.0, 1.0)?;
        }
        self.validate_pellets()?;
        self.ammo.iter().try_for_each(|ammo| ammo.validate(owner))?;
        let gestures = owner.rig.as_ref().map_or(0, |rig| rig.gesture_names().len());
        if self.fire_gesture.max(self.reload_gesture).max(self.draw_gesture).is_some_and(|gesture| gesture >= gestures)
        {
            return Err("the type's rig has no such gesture".into());
        }
        Ok(())
    }

    fn validate_pellets(&self) -> Result<(), String> {
        within("`pellets`", self.pellets.into(), 1.0, MAX_PELLETS as f32)?;
        within("`spread`, in radians,", self.spread.base, 0.0, FRAC_PI_2)?;
        within("`spread_per_shot`", self.spread.per_shot, 0.0, FRAC_PI_2)?;
        within("`max_spread_from_fire`", self.spread.most_from_fire, 0.0, FRAC_PI_2)?;
        within("`spread_moving`", self.spread.moving, 0.0, FRAC_PI_2)?;
        within("`spread_in_air`", self.spread.in_air, 0.0, FRAC_PI_2)?;
        within("the size of `recoil`", self.recoil.len() as f32, 0.0, MAX_KICKS as f32)?;
        for angle in self.recoil.iter().flat_map(Vec2::to_array) {
            within("an angle of `recoil`, in radians,", angle, -MAX_RECOIL, MAX_RECOIL)?;
        }
        within("`recovery_delay`", self.recovery.delay, 0.0, 30.0)?;
        within("`recovery_seconds`", self.recovery.seconds, 0.0, 30.0)?;
        let Penetration { depth, named } = &self.penetration;
        within("`penetration`", *depth, 0.0, WORLD_EXTENT)?;
        within("the size of `penetration_by_surface`", named.len() as f32, 0.0, MAX_PENETRABLE as f32)?;
        named
            .iter()
            .try_for_each(|(name, depth)| within(&format!("the penetration of \"{name}\""), *depth, 0.0, WORLD_EXTENT))
    }
}

fn within(name: &str, value: f32, min: f32, max: f32) -> Result<(), String> {
    match (min..=max).contains(&value) {
        true => Ok(()),
        false => Err(format!("{name} is {value}, but must be between {min} and {max}")),
    }
}
