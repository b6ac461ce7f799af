//! A projectile's launch as a script asks for it, and its fields as a script reads them.

use godot::builtin::AnyDictionary;
use godot::prelude::*;
use tickwire_session::{Game, Launching, ProjectileType};
use tickwire_sim::{Ballistics, WORLD_EXTENT};
use tickwire_wire::{Cargo, Identity};

use crate::convert::finite;
use crate::fields::{self, Maker};
use crate::game::key_name;
use crate::refusal::{index_of, shown};

/// The emitter of a shooter's weapon, or else of the game's projectile, that has this name.
pub fn emitter(game: &Game, shooter: Option<Identity>, name: &StringName) -> Result<u8, String> {
    let mut launchable = game.launchable(shooter);
    let index = index_of("projectile", &name.to_string(), launchable.clone().map(|(_, name)| name))?;
    Ok(launchable.nth(index).expect("the index is among them").0)
}

/// The arguments that the rules' and an ability's `launch_projectile` share.
pub struct Request<'a> {
    pub name: StringName,
    pub from: Vector3,
    pub direction: Vector3,
    pub options: &'a VarDictionary,
}

impl Request<'_> {
    /// Checks it. `more` names the options that the caller reads itself.
    pub fn read(&self, game: &Game, shooter: Option<Identity>, more: &[&str]) -> Result<Launching, String> {
        let emitter = emitter(game, shooter, &self.name)?;
        let kind = game.projectile(shooter.unwrap_or_default(), emitter).expect("it can be launched");
        let (origin, direction) = (finite(self.from)?, finite(self.direction)?.normalize_or_zero());
        if origin.abs().max_element() > WORLD_EXTENT {
            return Err(format!("{} is over {WORLD_EXTENT} m from the origin", self.from));
        }
        let (mut speed, mut cargo) = (kind.ballistics.speed, Cargo::default());
        for (key, value) in self.options.iter_shared() {
            match index_of("option", &key.stringify().to_string(), ["speed", "fields"].iter().chain(more).copied())? {
                0 => speed = read_speed(&value)?,
                1 => cargo = read_fields(kind, &value)?,
                _ => {}
            }
        }
        if speed > 0.0 && direction.length_squared() == 0.0 {
            return Err("`direction` is zero; give one, or drop it with the option `speed` at 0".into());
        }
        Ok(Launching { cargo, ..Launching::new(emitter, origin, direction * speed) })
    }
}

pub fn read_speed(given: &Variant) -> Result<f32, String> {
    let number = given.try_to::<f64>().or_else(|_| given.try_to::<i64>().map(|whole| whole as f64));
    let speed = number.map_err(|_| format!("`speed` takes a number, and got {}", shown(given)))? as f32;
    Ballistics { speed, ..Ballistics::default() }.validate().map(|()| speed).map_err(|error| error.to_string())
}

fn read_fields(kind: &ProjectileType, given: &Variant) -> Result<Cargo, String> {
    let wrong_type = |_| format!("`fields` takes a Dictionary, and got {}", shown(given));
    let mut values: Vec<_> = kind.fields.iter().map(|field| field.default.clone()).collect();
    for (key, value) in given.try_to::<AnyDictionary>().map_err(wrong_type)?.iter_shared() {
        let name = key_name(&key).unwrap_or_else(|| shown(&key));
        let index = index_of("field", &name, kind.fields.iter().map(|field| field.name.as_str()))?;
        let value = fields::value(&kind.fields[index].value_type, &value);
        values[index] = value.map_err(|problem| format!("field \"{name}\": {problem}"))?;
    }
    Ok(kind.pack(&values))
}

/// A projectile's fields by name. A hitscan weapon has none.
pub fn fields_of(game: &Game, shooter: Identity, emitter: u8, cargo: &Cargo) -> VarDictionary {
    let (mut values, mut maker) = (VarDictionary::new(), Maker::new(|_| Variant::nil()));
    for (field, value) in game.projectile(shooter, emitter).into_iter().flat_map(|kind| kind.unpack(cargo)) {
        values.set(field.name.as_str(), &maker.make(&field.value_type, &value));
    }
    values
}
