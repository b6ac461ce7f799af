//! What is slower than a tick: the roster, spawns, low-frequency fields, messages, the round clock and markers.

use tickwire_session::{Game, JournalEntry};
use tickwire_wire::{FieldValues, Frequency, Holder, Message, PlayerInfo, Reason, Tick, Value};

use super::translation::{FieldMatch, write_identity};
use super::values::{MAX_PARTS, fit_value, read_value, write_value};
use super::{Cursor, Pen, Translation};
use crate::error::{ReplayError, Result};

pub(super) fn write_player(info: &PlayerInfo, out: &mut Pen) {
    out.id(info.id);
    out.text(&info.name);
}

pub(super) fn read_player(input: &mut Cursor) -> Result<PlayerInfo> {
    Ok(PlayerInfo { id: input.id()?, name: input.label()? })
}

/// Writes whose fields they are, and their values.
pub(super) fn write_fields(game: &Game, holder: Holder, values: &[(usize, Value)], out: &mut Pen) {
    match holder {
        Holder::Entity(entity) => write_identity(entity, out),
        _ => out.id(holder.owner()),
    }
    out.list(values, |out, (field, value)| {
        out.count(*field);
        write_value(&game.schema().fields_of(holder)[*field].value_type, value, out);
    });
}

fn read_values(fields: &[FieldMatch], input: &mut Cursor) -> Result<Vec<(usize, Value)>> {
    let values = input.list(MAX_PARTS, "count of fields", |input| {
        let field = input.choice(fields, "field")?;
        Ok(field.fit(read_value(&field.value_type, input)?))
    })?;
    Ok(values.into_iter().flatten().collect())
}

/// Reads the fields of an entity.
pub(super) fn read_fields(translation: &Translation, input: &mut Cursor) -> Result<Option<FieldValues>> {
    let (entity, kind) = translation.read_identity(input)?;
    let mut values = read_values(&kind.fields, input)?;
    Ok(entity.map(|entity| {
        values.retain(|(field, _)| translation.game.layout_of(entity).fields()[*field].frequency == Frequency::Low);
        FieldValues { entity, values }
    }))
}

/// Reads the fields of a player or of the match.
pub(super) fn read_lasting(translation: &Translation, input: &mut Cursor) -> Result<(Holder, Vec<(usize, Value)>)> {
    Ok(match input.optional_id()? {
        Some(player) => (Holder::Player(player), read_values(&translation.player_fields, input)?),
        None => (Holder::Match, read_values(&translation.match_fields, input)?),
    })
}

pub(super) fn write_round_end(end: Option<Tick>, now: Tick, out: &mut Pen) {
    out.list(end, |out, end| out.int(end - now));
}

pub(super) fn read_round_end(now: Tick, input: &mut Cursor) -> Result<Option<Tick>> {
    Ok(input.list(1, "round clock", |input| Ok(now + input.int::<i32>()?))?.pop())
}

pub(super) fn write_entry(game: &Game, now: Tick, entry: &JournalEntry, out: &mut Pen) {
    match entry {
        JournalEntry::Joined(info) => {
            out.uint(0u8);
            write_player(info, out);
        }
        JournalEntry::Left(id, reason) => {
            out.uint(1u8);
            out.id(*id);
            out.text(reason.as_str());
        }
        JournalEntry::Spawned(FieldValues { entity, values }) => {
            out.uint(2u8);
            write_fields(game, Holder::Entity(*entity), values, out);
        }
        JournalEntry::Changed(holder, values) => {
            out.uint(if let Holder::Entity(_) = holder { 3u8 } else { 8 });
            write_fields(game, *holder, values, out);
        }
        JournalEntry::Despawned(entity) => {
            out.uint(4u8);
            write_identity(*entity, out);
        }
        JournalEntry::Message { sender, to, message } => {
            out.uint(5u8);
            out.id(*sender);
            out.id(*to);
            out.count(message.kind);
            write_value(&game.spec().messages[message.kind].body, &message.body, out);
        }
        JournalEntry::RoundEnd(end) => {
            out.uint(6u8);
            write_round_end(*end, now, out);
        }
        JournalEntry::Marked(label, player) => {
            out.uint(7u8);
            out.text(label);
            out.id(*player);
        }
    }
}

/// There is none if it is of a type or a message that the game no longer has.
pub(super) fn read_entry(translation: &Translation, now: Tick, input: &mut Cursor) -> Result<Option<JournalEntry>> {
    Ok(match input.uint::<u8>()? {
        0 => Some(JournalEntry::Joined(read_player(input)?)),
        1 => Some(JournalEntry::Left(input.id()?, Reason::new(input.label()?))),
        2 => read_fields(translation, input)?.map(JournalEntry::Spawned),
        3 => {
            read_fields(translation, input)?.map(|each| JournalEntry::Changed(Holder::Entity(each.entity), each.values))
        }
        4 => translation.read_identity(input)?.0.map(JournalEntry::Despawned),
        5 => {
            let (sender, to) = (input.optional_id()?, input.optional_id()?);
            let (shape, today) = input.choice(&translation.messages, "message")?;
            let data = read_value(shape, input)?;
            today.map(|kind| {
                let wanted = &translation.game.spec().messages[kind].body;
                let body = fit_value(shape, &data, wanted).unwrap_or_else(|| wanted.zero());
                JournalEntry::Message { sender, to, message: Message { kind, body } }
            })
        }
        6 => Some(JournalEntry::RoundEnd(read_round_end(now, input)?)),
        7 => Some(JournalEntry::Marked(input.label()?, input.optional_id()?)),
        8 => read_lasting(translation, input).map(|(holder, values)| Some(JournalEntry::Changed(holder, values)))?,
        _ => return Err(ReplayError::Damaged("event")),
    })
}
