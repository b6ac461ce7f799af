//! What a weapon is. The damage that it does belongs to the game's rules.

use tickwire_sim::{ALL_LAYERS, WORLD_EXTENT};
use tickwire_wire::{Button, Field, Frequency, Value, ValueType};

use super::{EntityType, ProjectileType};
use crate::buttons::BuiltInButtons;
use crate::parts::WEAPON_SLOTS;

/// Ties a weapon to the game's fields that count its rounds.
#[derive(Clone, Debug, PartialEq)]
pub struct Ammo {
    /// The field that each shot lowers by one. A reload raises it to its maximum or, with none, to its default.
    pub field: usize,
    /// The field that a reload draws from. Without one, reloads never run out.
    pub reserve: Option<usize>,
    /// How long a reload takes. Without it, only the rules refill the weapon.
    pub reload_seconds: Option<f32>,
}

impl Ammo {
    /// How many rounds a reload leaves in the weapon.
    pub(crate) fn magazine(&self, owner: &EntityType) -> Option<i64> {
        match owner.fields[self.field] {
            Field { value_type: ValueType::Int { max: i64::MAX, .. }, default: Value::Int(rounds), .. }
            | Field { value_type: ValueType::Int { max: rounds, .. }, .. } => (rounds > 0).then_some(rounds),
            _ => None,
        }
    }
}

/// One way of firing.
#[derive(Clone, Debug, PartialEq)]
pub struct Weapon {
    /// What scripts call it.
    pub name: String,
    /// The slot that must be in hand, or none for any.
    pub slot: Option<u8>,
    /// [`Button::FIRE`] or [`Button::ALT_FIRE`].
    pub trigger: Button,
    /// The least time between two shots, in seconds.
    pub interval: f32,
    /// Whether it goes on firing while the trigger is held.
    pub automatic: bool,
    /// How far a hitscan shot reaches, in metres.
    pub range: f32,
    /// The layers that stop a hitscan shot.
    pub mask: u32,
    /// What it spends, if anything.
    pub ammo: Option<Ammo>,
    /// What it launches. Without it, the weapon is hitscan.
    pub projectile: Option<ProjectileType>,
    /// The rig's gesture for a shot.
    pub fire_gesture: Option<usize>,
    /// The rig's gesture for a reload.
    pub reload_gesture: Option<usize>,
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
            trigger: Button::FIRE,
            interval,
            automatic: false,
            range: 200.0,
            mask: ALL_LAYERS,
            ammo: None,
            projectile: None,
            fire_gesture: None,
            reload_gesture: None,
        }
    }

    pub(super) fn validate(&self, owner: &EntityType) -> Result<(), String> {
        let within = |name: &str, value: f32, min: f32, max: f32| match (min..=max).contains(&value) {
            true => Ok(()),
            false => Err(format!("{name} is {value}, but must be between {min} and {max}")),
        };
        // An automatic weapon may then fire up to five times in the longest tick.
        within("interval", self.interval, if self.automatic { 0.01 } else { 0.0 }, 300.0)?;
        within("range", self.range, 0.01, 2.0 * WORLD_EXTENT)?;
        within("slot", self.slot.unwrap_or(0).into(), 0.0, (WEAPON_SLOTS - 1) as f32)?;
        if ![Button::FIRE, Button::ALT_FIRE].contains(&self.trigger) {
            return Err("its trigger must be fire or alt_fire".into());
        }
        if let Some(ammo) = &self.ammo {
            within("reload time", ammo.reload_seconds.unwrap_or(0.0), 0.0, 30.0)?;
            for field in [Some(ammo.field), ammo.reserve].into_iter().flatten() {
                let field = owner.fields.get(field).ok_or("its ammo field does not exist")?;
                if !matches!(
                    (&field.value_type, field.frequency),
                    (ValueType::Int { min: ..=0, .. }, Frequency::Snapshot)
                ) {
                    return Err(format!("\"{}\" must be a whole number from 0 that travels in snapshots", field.name));
                }
            }
            if ammo.reload_seconds.is_some() && ammo.magazine(owner).is_none() {
                let name = &owner.fields[ammo.field].name;
                return Err(format!("a reload needs the size of the magazine; set the `max_value` of \"{name}\""));
            }
        }
        let gestures = owner.rig.as_ref().map_or(0, |rig| rig.gesture_names().len());
        if self.fire_gesture.max(self.reload_gesture).is_some_and(|gesture| gesture >= gestures) {
            return Err("the type's rig has no such gesture".into());
        }
        Ok(())
    }
}
