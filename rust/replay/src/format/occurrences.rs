//! Shots, launches, impacts and effects. Weapons, hitboxes, surfaces and effects go by name, which zstd makes cheap.

use glam::Vec3;
use tickwire_session::{EntityType, Game};
use tickwire_wire::{
    CommandNumber, Contact, Effect, EntityId, Identity, Launch, Occurrence, OccurrenceKind, Pellet, Source,
};

use super::launches::{read_launch, write_launch};
use super::{Cursor, MAX_LABEL_BYTES, Pen};
use crate::error::{ReplayError, Result};

/// Steps in a metre. Only effects are drawn from these points, so 4 mm will do.
const POINT: f32 = 256.0;
/// Steps in a normal's length.
const NORMAL: f32 = 31.0;
/// The tag of a shot that is charged, or is a later part of one.
const PELLET: u8 = 5;

/// The tags of a launch and of a projectile that was removed. Files before version 3 have launches under 1.
const LAUNCH: u8 = 16;
const DUD: u8 = 17;

/// Finds the entity that has an id.
pub(super) type EntityOf<'a> = &'a dyn Fn(EntityId) -> Option<Identity>;
/// Finds the type of the entity that has an id.
type TypeOf<'a> = &'a dyn Fn(EntityId) -> Option<&'a EntityType>;

fn write_rounded(vector: Vec3, steps: f32, out: &mut Pen) {
    (vector * steps).round().to_array().into_iter().for_each(|axis| out.int(axis as i32));
}

fn read_rounded(steps: f32, input: &mut Cursor) -> Result<Vec3> {
    Ok(Vec3::from_array([input.int::<i32>()?, input.int()?, input.int()?].map(|axis| axis as f32)) / steps)
}

pub(super) fn read_exact(input: &mut Cursor) -> Result<Vec3> {
    Ok(Vec3::new(input.float()?, input.float()?, input.float()?))
}

fn weapons(kind: Option<&EntityType>) -> impl Iterator<Item = &String> {
    kind.into_iter().flat_map(|kind| &kind.weapons).map(|weapon| &weapon.name)
}

fn effects(kind: Option<&EntityType>) -> impl Iterator<Item = &String> {
    kind.into_iter().flat_map(|kind| &kind.effects)
}

fn hitboxes(kind: Option<&EntityType>) -> impl Iterator<Item = &String> {
    kind.and_then(|kind| kind.rig.as_ref()).into_iter().flat_map(|rig| rig.hitbox_names())
}

fn write_name<'a>(mut names: impl Iterator<Item = &'a String>, index: u8, out: &mut Pen) {
    out.text(names.nth(index.into()).map_or("", String::as_str));
}

fn read_name<'a>(mut names: impl Iterator<Item = &'a String>, input: &mut Cursor) -> Result<Option<u8>> {
    let name = input.text(MAX_LABEL_BYTES)?;
    Ok(names.position(|each| each == name).map(|index| index as u8))
}

/// A contact names the part that it is on: a hitbox of its target, or else a surface of the level.
fn write_contact(type_of: TypeOf, surfaces: &[String], contact: Contact, out: &mut Pen) {
    write_rounded(contact.point, POINT, out);
    write_rounded(contact.normal, NORMAL, out);
    out.id(contact.target);
    match (contact.target, contact.surface.checked_sub(1)) {
        (None, Some(index)) => write_name(surfaces.iter(), index, out),
        (target, _) => write_name(hitboxes(target.and_then(type_of)), contact.hitbox, out),
    }
}

fn read_contact(type_of: TypeOf, surfaces: &mut Vec<String>, input: &mut Cursor) -> Result<Contact> {
    let (point, normal) = (read_rounded(POINT, input)?, read_rounded(NORMAL, input)?.normalize_or_zero());
    let mut contact = Contact { point, normal, target: input.optional_id()?, ..Contact::default() };
    match contact.target {
        Some(target) => contact.hitbox = read_name(hitboxes(type_of(target)), input)?.unwrap_or(0),
        None => contact.surface = read_surface(surfaces, input)?,
    }
    Ok(contact)
}

/// Numbers a block's surfaces from 1, in the order that they come.
fn read_surface(surfaces: &mut Vec<String>, input: &mut Cursor) -> Result<u8> {
    let name = input.text(MAX_LABEL_BYTES)?;
    if name.is_empty() {
        return Ok(0);
    }
    let index = surfaces.iter().position(|each| *each == name).unwrap_or_else(|| {
        surfaces.push(name.to_string());
        surfaces.len() - 1
    });
    u8::try_from(index + 1).map_err(|_| ReplayError::Damaged("count of surfaces"))
}

pub(super) fn write_occurrence(
    game: &Game,
    entity_of: EntityOf,
    surfaces: &[String],
    &Occurrence { source, kind }: &Occurrence,
    out: &mut Pen,
) {
    let type_of: TypeOf = &|id| game.type_of(entity_of(id)?);
    let own = type_of(source.entity);
    out.uint(source.command.0);
    out.id(source.entity);
    out.uint(source.index);
    match kind {
        OccurrenceKind::Shot { emitter: weapon, origin, contact, capped, too_late, pellet } => {
            out.uint(if pellet == Pellet::default() { 0 } else { PELLET });
            if pellet != Pellet::default() {
                [pellet.number, pellet.pierced, pellet.spent, pellet.charge].into_iter().for_each(|it| out.uint(it));
            }
            write_name(weapons(own), weapon, out);
            out.uint(capped);
            out.uint(too_late);
            write_rounded(origin, POINT, out);
            write_contact(type_of, surfaces, contact, out);
        }
        OccurrenceKind::Launch(launch) => {
            out.uint(LAUNCH);
            write_launch(game, &launch, out);
        }
        OccurrenceKind::Impact { is_dud: true, .. } => out.uint(DUD),
        OccurrenceKind::Impact { contact, .. } => {
            out.uint(2u8);
            write_contact(type_of, surfaces, contact, out);
        }
        OccurrenceKind::Effect { effect: Effect::Named(effect), position } => {
            out.uint(3u8);
            write_name(effects(own), effect, out);
            write_rounded(position, POINT, out);
        }
        OccurrenceKind::Effect { effect: Effect::Trigger(trigger), position } => {
            out.uint(4u8);
            out.uint(trigger);
            write_rounded(position, POINT, out);
        }
    }
}

/// There is none if the game no longer has its weapon or its effect.
pub(super) fn read_occurrence(
    game: &Game,
    entity_of: EntityOf,
    surfaces: &mut Vec<String>,
    input: &mut Cursor,
) -> Result<Option<Occurrence>> {
    let command = CommandNumber(input.uint()?);
    // A projectile may come from nobody.
    let source = Source { command, entity: input.optional_id()?.unwrap_or_default(), index: input.uint()? };
    let type_of: TypeOf = &|id| game.type_of(entity_of(id)?);
    let own = type_of(source.entity);
    let kind = match input.uint::<u8>()? {
        tag @ (0 | PELLET) => {
            let pellet = match tag {
                0 => Pellet::default(),
                _ => Pellet {
                    number: input.uint()?,
                    pierced: input.uint()?,
                    spent: input.uint()?,
                    charge: input.uint()?,
                },
            };
            let (weapon, capped, too_late) = (read_name(weapons(own), input)?, input.flag()?, input.flag()?);
            let (origin, contact) = (read_rounded(POINT, input)?, read_contact(type_of, surfaces, input)?);
            weapon.map(|weapon| OccurrenceKind::Shot { emitter: weapon, origin, contact, capped, too_late, pellet })
        }
        1 => {
            let weapon = read_name(weapons(own), input)?;
            let (origin, velocity, age) = (read_exact(input)?, read_exact(input)?, input.uint()?);
            let launch = |(emitter, shooter): (u8, Identity)| Launch {
                shooter_kind: shooter.kind,
                emitter,
                origin,
                velocity,
                age,
                ..Launch::default()
            };
            weapon.zip(entity_of(source.entity)).map(launch).map(OccurrenceKind::Launch)
        }
        2 => Some(OccurrenceKind::Impact {
            contact: read_contact(type_of, surfaces, input)?,
            capped: false,
            is_dud: false,
        }),
        LAUNCH => read_launch(game, entity_of(source.entity), input)?.map(OccurrenceKind::Launch),
        DUD => Some(OccurrenceKind::Impact { contact: Contact::default(), capped: false, is_dud: true }),
        3 => {
            let (effect, position) = (read_name(effects(own), input)?, read_rounded(POINT, input)?);
            effect.map(|effect| OccurrenceKind::Effect { effect: Effect::Named(effect), position })
        }
        4 => Some(OccurrenceKind::Effect {
            effect: Effect::Trigger(input.uint()?),
            position: read_rounded(POINT, input)?,
        }),
        _ => return Err(ReplayError::Damaged("occurrence")),
    };
    Ok(kind.map(|kind| Occurrence { source, kind }))
}
