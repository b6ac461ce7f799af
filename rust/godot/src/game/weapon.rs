//! The resource that describes one way of firing.

use godot::prelude::*;
use tickwire_rig::Rig;
use tickwire_session::{Ammo, BuiltInButtons, WEAPON_SLOTS, Weapon};
use tickwire_sim::ALL_LAYERS;
use tickwire_wire::{Button, Field};

use super::projectile::NetProjectile;
use super::{choice, one_of};

/// One way of firing: a hitscan shot, or a projectile.
///
/// Its rate of fire, ammo and reload are predicted, and the server enforces them. What a hit does is up to the game, in
/// [method NetRules._shot] or [method NetRules._projectile_hit].
#[derive(GodotClass)]
#[class(tool, init, base = Resource)]
pub struct NetWeapon {
    /// What scripts call it, as in [member NetHit.weapon].
    #[export]
    #[var(set)]
    weapon_name: StringName,
    /// The weapon slot that must be in hand, from 0, or -1 for any.
    #[export(range = (-1.0, (WEAPON_SLOTS - 1) as f64, 1.0))]
    #[init(val = -1)]
    slot: i32,
    /// The button that fires it: one of the [code]TRIGGER_[/code] constants.
    #[export]
    #[var(hint = ENUM, hint_string = "Fire,Alt Fire")]
    trigger: i32,
    /// The least time from a shot to the next one on the same [member trigger]. All slots share that wait, so switching
    /// weapons never fires sooner. An automatic weapon needs at least 0.01 s.
    #[export(range = (0.0, 300.0, 0.001, suffix = "s"))]
    #[init(val = 0.1)]
    interval: f32,
    /// Whether it goes on firing while the button is held. If not, each shot takes a press.
    #[export]
    automatic: bool,
    /// How far a hitscan shot reaches.
    #[export(range = (0.01, 8192.0, 0.01, suffix = "m"))]
    #[init(val = 200.0)]
    max_range: f32,
    /// The layers that stop a hitscan shot. A projectile has [member NetProjectile.collision_mask].
    #[export(flags_3d_physics)]
    #[init(val = ALL_LAYERS.into())]
    collision_mask: i64,
    /// What it launches. If empty, the weapon is hitscan.
    #[export]
    projectile: Option<Gd<NetProjectile>>,

    /// The field that each shot lowers by one, and that a reload fills to its maximum, or to its default if it has
    /// none: an int that travels in snapshots. If empty, the weapon never runs out.
    #[export_group(name = "Ammo")]
    #[export]
    ammo_field: StringName,
    /// The field that a reload draws from, of the same sort. If empty, reloads never run out.
    #[export]
    reserve_field: StringName,
    /// How long a reload takes. At 0 there is no reload, and only the rules refill [member ammo_field].
    #[export(range = (0.0, 30.0, 0.01, suffix = "s"))]
    reload_seconds: f32,

    /// The rig's gesture, one-shot or state that starts at each shot, if any.
    #[export_group(name = "Gestures")]
    #[export]
    fire_gesture: StringName,
    /// The rig's gesture, one-shot or state that starts with a reload, if any.
    #[export]
    reload_gesture: StringName,
    base: Base<Resource>,
}

#[godot_api]
impl NetWeapon {
    /// The [code]fire[/code] action fires the weapon.
    #[constant]
    const TRIGGER_FIRE: i32 = 0;
    /// The [code]alt_fire[/code] action fires the weapon.
    #[constant]
    const TRIGGER_ALT_FIRE: i32 = 1;

    /// Sets [member weapon_name].
    #[func]
    fn set_weapon_name(&mut self, weapon_name: StringName) {
        let old = std::mem::replace(&mut self.weapon_name, weapon_name.clone());
        super::follow_name(&mut self.base_mut(), &old, &weapon_name);
    }
}

impl NetWeapon {
    /// The weapon of a type with these fields and this rig, and the scene of its projectile.
    pub(super) fn bake(
        &self,
        fields: &[Field],
        rig: Option<&Rig>,
    ) -> Result<(Weapon, Option<Gd<PackedScene>>), String> {
        let blame = |fault| format!("weapon \"{}\": {fault}", self.weapon_name);
        let scene = self.projectile.as_ref().map_or(Ok(None), |projectile| projectile.bind().scene()).map_err(blame)?;
        Ok((self.describe(fields, rig).map_err(blame)?, scene))
    }

    fn describe(&self, fields: &[Field], rig: Option<&Rig>) -> Result<Weapon, String> {
        let gestures: Vec<_> = rig.iter().flat_map(|rig| rig.gesture_names()).map(String::as_str).collect();
        let slot = match self.slot {
            -1 => None,
            slot if (0..WEAPON_SLOTS as i32).contains(&slot) => Some(slot as u8),
            slot => return Err(format!("`slot` is {slot}, but must be 0 to {}, or -1 for any", WEAPON_SLOTS - 1)),
        };
        Ok(Weapon {
            name: self.weapon_name.to_string(),
            slot,
            trigger: choice("trigger", self.trigger, "TRIGGER", &[Button::FIRE, Button::ALT_FIRE])?,
            interval: self.interval,
            mask: self.collision_mask as u32,
            automatic: self.automatic,
            range: self.max_range,
            ammo: self.ammo(fields)?,
            projectile: self.projectile.as_ref().map(|projectile| projectile.bind().bake()).transpose()?,
            fire_gesture: find("fire_gesture", &self.fire_gesture, "the rig's gestures", &gestures)?,
            reload_gesture: find("reload_gesture", &self.reload_gesture, "the rig's gestures", &gestures)?,
        })
    }

    fn ammo(&self, fields: &[Field]) -> Result<Option<Ammo>, String> {
        let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
        let reserve = find("reserve_field", &self.reserve_field, "the type's fields", &names)?;
        let reload_seconds = (self.reload_seconds != 0.0).then_some(self.reload_seconds);
        match find("ammo_field", &self.ammo_field, "the type's fields", &names)? {
            Some(field) => Ok(Some(Ammo { field, reserve, reload_seconds })),
            None if reserve.is_none() && reload_seconds.is_none() => Ok(None),
            None => {
                Err("a reload needs an `ammo_field`; name one, or clear `reserve_field` and `reload_seconds`".into())
            }
        }
    }
}

/// The index of the name that a property holds, or none if it is empty.
fn find(property: &str, name: &StringName, among: &str, known: &[&str]) -> Result<Option<usize>, String> {
    let name = name.to_string();
    match known.iter().position(|known| *known == name) {
        _ if name.is_empty() => Ok(None),
        None => {
            Err(format!("`{property}` is \"{name}\", which is not among {among}; {}", one_of(known.iter().copied())))
        }
        index => Ok(index),
    }
}
