//! What a recording says of itself: the match, and the name, type and quantising of all that its blocks hold.

use std::time::{Duration, SystemTime};

use tickwire_session::Game;
use tickwire_wire::{Audience, EntityId, Field, Frequency, Tick, TickRate, ValueType};

use super::values::{MAX_PARTS, read_type, write_type};
use super::{Cursor, Pen};
use crate::error::{ReplayError, Result};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct FieldEntry {
    pub name: String,
    pub value_type: ValueType,
    /// Whether it is stored when it changes, and not on every tick.
    pub is_low: bool,
    pub is_detail: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct TypeEntry {
    pub name: String,
    /// The name of each number of its parts, and the size of one step of it.
    pub columns: Vec<(String, f64)>,
    pub fields: Vec<FieldEntry>,
    pub gestures: Vec<String>,
}

/// The start of a recording.
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    /// The game's name.
    pub game: String,
    /// The level that it starts on.
    pub level: String,
    /// Ticks a second.
    pub rate: TickRate,
    /// The server's tick at position 0.
    pub first_tick: Tick,
    /// How long after 1970 it began.
    pub started: Duration,
    /// For a clip, the only player whose detail it has.
    pub watched: Option<EntityId>,
    /// The last is that of the level's platforms and triggers.
    pub(super) types: Vec<TypeEntry>,
    pub(super) actions: Vec<String>,
    pub(super) command_fields: Vec<FieldEntry>,
    pub(super) messages: Vec<(String, ValueType)>,
    pub(super) player_fields: Vec<FieldEntry>,
    pub(super) match_fields: Vec<FieldEntry>,
    /// That of the file that it was read from.
    pub(super) version: u32,
}

fn entries(fields: &[Field]) -> Vec<FieldEntry> {
    let entry = |field: &Field| FieldEntry {
        name: field.name.clone(),
        value_type: field.value_type.clone(),
        is_low: field.frequency == Frequency::Low,
        is_detail: field.audience == Audience::Detail,
    };
    fields.iter().map(entry).collect()
}

fn write_fields(fields: &[FieldEntry], out: &mut Pen) {
    out.list(fields, |out, field| {
        out.text(&field.name);
        write_type(&field.value_type, out);
        out.uint(field.is_low);
        out.uint(field.is_detail);
    });
}

fn read_fields(input: &mut Cursor) -> Result<Vec<FieldEntry>> {
    input.list(MAX_PARTS, "count of fields", |input| {
        let (name, value_type) = (input.name()?, read_type(input, 0)?);
        Ok(FieldEntry { name, value_type, is_low: input.flag()?, is_detail: input.flag()? })
    })
}

fn read_names(input: &mut Cursor) -> Result<Vec<String>> {
    input.list(MAX_PARTS, "count of names", Cursor::name)
}

fn read_types(version: u32, input: &mut Cursor) -> Result<Vec<TypeEntry>> {
    let read_columns =
        |input: &mut Cursor| input.list(MAX_PARTS, "count of names", |input| Ok((input.name()?, input.double()?)));
    // Version 1 has one list of columns, for every type.
    let shared = (version < 2).then(|| read_columns(input)).transpose()?;
    input.list(MAX_PARTS, "count of types", |input| {
        let name = input.name()?;
        let columns = shared.clone().map_or_else(|| read_columns(input), Ok)?;
        Ok(TypeEntry { name, columns, fields: read_fields(input)?, gestures: read_names(input)? })
    })
}

pub(super) fn gestures_of(game: &Game, kind: usize) -> &[String] {
    game.spec().types.get(kind).and_then(|kind| kind.rig.as_ref()).map_or(&[], |rig| rig.upper_body_gestures())
}

impl Header {
    /// Describes a recording of a game that begins now.
    pub fn new(game: &Game, level: &str, rate: TickRate, first_tick: Tick) -> Self {
        let types = game.schema().layouts.iter().enumerate().map(|(kind, layout)| TypeEntry {
            name: layout.name().into(),
            columns: game.columns()[kind].steps().into(),
            fields: entries(layout.fields()),
            gestures: gestures_of(game, kind).into(),
        });
        Self {
            game: game.spec().name.clone(),
            level: level.into(),
            rate,
            first_tick,
            started: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            watched: None,
            types: types.collect(),
            actions: game.actions().map(Into::into).collect(),
            command_fields: entries(&game.spec().command_fields),
            messages: game.spec().messages.iter().map(|each| (each.name.clone(), each.body.clone())).collect(),
            player_fields: entries(&game.schema().player_fields),
            match_fields: entries(&game.schema().match_fields),
            version: super::VERSION,
        }
    }

    /// The server's tick at a position.
    pub fn tick_at(&self, position: u32) -> Tick {
        Tick(self.first_tick.0.wrapping_add(position))
    }

    pub(crate) fn write(&self, out: &mut Pen) {
        out.text(&self.game);
        out.text(&self.level);
        out.uint(self.rate.per_second());
        out.uint(self.first_tick.0);
        out.uint(self.started.as_millis() as u64);
        out.id(self.watched);
        out.list(&self.types, |out, kind| {
            out.text(&kind.name);
            out.list(&kind.columns, |out, (name, step)| {
                out.text(name);
                out.double(*step);
            });
            write_fields(&kind.fields, out);
            out.list(&kind.gestures, |out, name| out.text(name));
        });
        out.list(&self.actions, |out, name| out.text(name));
        write_fields(&self.command_fields, out);
        out.list(&self.messages, |out, (name, body)| {
            out.text(name);
            write_type(body, out);
        });
        write_fields(&self.player_fields, out);
        write_fields(&self.match_fields, out);
    }

    pub(crate) fn read(version: u32, input: &mut Cursor) -> Result<Self> {
        Ok(Self {
            game: input.name()?,
            level: input.name()?,
            rate: TickRate::new(input.uint()?).ok_or(ReplayError::Damaged("tick rate"))?,
            first_tick: Tick(input.uint()?),
            started: Duration::from_millis(input.uint()?),
            watched: input.optional_id()?,
            types: read_types(version, input)?,
            actions: read_names(input)?,
            command_fields: read_fields(input)?,
            messages: input.list(MAX_PARTS, "count of messages", |input| Ok((input.name()?, read_type(input, 0)?)))?,
            player_fields: if version < 3 { Vec::new() } else { read_fields(input)? },
            match_fields: if version < 3 { Vec::new() } else { read_fields(input)? },
            version,
        })
    }
}
