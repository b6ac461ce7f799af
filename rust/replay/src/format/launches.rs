//! A projectile's launch. It names its shooter's type, which may have gone, and describes its fields itself.

use tickwire_session::Game;
use tickwire_wire::{Hold, Identity, Launch, Pellet};

use super::occurrences::read_exact;
use super::values::{MAX_PARTS, fit_value, read_type, read_value, write_type, write_value};
use super::{Cursor, MAX_LABEL_BYTES, Pen};
use crate::error::{ReplayError, Result};

fn of_kind(kind: u8) -> Identity {
    Identity { kind, ..Identity::default() }
}

pub(super) fn write_launch(game: &Game, launch: &Launch, out: &mut Pen) {
    let shooter = of_kind(launch.shooter_kind);
    let owner = game.type_of(shooter).filter(|_| Game::listed_projectile(launch.emitter).is_none());
    out.uint(launch.pellet.number);
    out.uint(launch.pellet.charge);
    out.text(owner.map_or("", |kind| &kind.name));
    out.text(game.emitter_name(shooter, launch.emitter).unwrap_or_default());
    [launch.origin, launch.velocity].iter().flat_map(glam::Vec3::to_array).for_each(|axis| out.float(axis));
    out.uint(launch.age);
    match launch.hold {
        Hold::Free => out.uint(0u8),
        Hold::Level => out.uint(1u8),
        Hold::Secret => out.uint(2u8),
        Hold::On(carrier) => {
            out.uint(3u8);
            out.id(carrier);
        }
    }
    let kind = game.projectile(shooter, launch.emitter).filter(|_| !launch.cargo.bytes().is_empty());
    let values: Vec<_> = kind.into_iter().flat_map(|kind| kind.unpack(&launch.cargo)).collect();
    out.list(values, |out, (field, value)| {
        out.text(&field.name);
        write_type(&field.value_type, out);
        write_value(&field.value_type, &value, out);
    });
}

/// There is none if the game no longer has its weapon or its projectile. `shooter` is its shooter, if that is there.
pub(super) fn read_launch(game: &Game, shooter: Option<Identity>, input: &mut Cursor) -> Result<Option<Launch>> {
    let pellet = Pellet { number: input.uint()?, charge: input.uint()?, ..Pellet::default() };
    let (owner, name) = (input.text(MAX_LABEL_BYTES)?, input.text(MAX_LABEL_BYTES)?);
    let (origin, velocity, age) = (read_exact(input)?, read_exact(input)?, input.uint()?);
    let hold = match input.uint::<u8>()? {
        0 => Hold::Free,
        1 => Hold::Level,
        2 => Hold::Secret,
        3 => Hold::On(input.id()?),
        _ => return Err(ReplayError::Damaged("projectile")),
    };
    let recorded = input.list(MAX_PARTS, "count of fields", |input| {
        let (name, value_type) = (input.name()?, read_type(input, 0)?);
        Ok((name, read_value(&value_type, input)?, value_type))
    })?;

    let owner = game.spec().types.iter().position(|kind| kind.name == owner).map(|kind| of_kind(kind as u8));
    let shooter = owner.or(shooter).unwrap_or_default();
    let emitter = game.launchable(owner).find(|(_, each)| *each == name).map(|(emitter, _)| emitter);
    let Some((emitter, kind)) = emitter.and_then(|it| Some((it, game.projectile(shooter, it)?))) else {
        return Ok(None);
    };
    let values = kind.fields.iter().map(|field| {
        let found = recorded.iter().find(|(name, ..)| *name == field.name);
        found.and_then(|(_, value, from)| fit_value(from, value, &field.value_type)).unwrap_or(field.default.clone())
    });
    let cargo = if recorded.is_empty() { Default::default() } else { kind.pack(&values.collect::<Vec<_>>()) };
    Ok(Some(Launch { shooter_kind: shooter.kind, emitter, origin, velocity, age, hold, cargo, pellet }))
}
