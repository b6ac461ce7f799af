//! What is slower than a tick: the roster, spawns, low-frequency fields, messages, the round clock and markers.

use tickwire_session::{Game, JournalEntry};
use tickwire_wire::{FieldValues, Frequency, Identity, Message, PlayerInfo, Reason, Tick, Value};

use super::translation::write_identity;
use super::values::{MAX_PARTS, fit_data, read_data, read_value, write_data, write_value};
use super::{Cursor, Pen, Translation};
use crate::error::{ReplayError, Result};

pub(super) fn write_player(info: &PlayerInfo, out: &mut Pen) {
    out.id(info.id);
    out.text(&info.name);
}

pub(super) fn read_player(input: &mut Cursor) -> Result<PlayerInfo> {
    Ok(PlayerInfo { id: input.id()?, name: input.label()? })
}

pub(super) fn write_fields(game: &Game, entity: Identity, values: &[(usize, Value)], out: &mut Pen) {
    write_identity(entity, out);
    out.list(values, |out, (field, value)| {
        out.count(*field);
        write_value(game.layout_of(entity).fields()[*field].value_type, value, out);
    });
}

pub(super) fn read_fields(translation: &Translation, input: &mut Cursor) -> Result<Option<FieldValues>> {
    let (entity, kind) = translation.read_identity(input)?;
    let values = input.list(MAX_PARTS, "count of fields", |input| {
        let field = input.choice(&kind.fields, "field")?;
        Ok(field.fit(read_value(field.value_type, input)?))
    })?;
    Ok(entity.map(|entity| {
        let fields = translation.game.layout_of(entity).fields();
        let values = values.into_iter().flatten().filter(|(field, _)| fields[*field].frequency == Frequency::Low);
        FieldValues { entity, values: values.collect() }
    }))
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
            write_fields(game, *entity, values, out);
        }
        JournalEntry::Changed(FieldValues { entity, values }) => {
            out.uint(3u8);
            write_fields(game, *entity, values, out);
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
            write_data(&game.spec().messages[message.kind].body, &message.body, out);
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
        3 => read_fields(translation, input)?.map(JournalEntry::Changed),
        4 => translation.read_identity(input)?.0.map(JournalEntry::Despawned),
        5 => {
            let (sender, to) = (input.optional_id()?, input.optional_id()?);
            let (shape, today) = input.choice(&translation.messages, "message")?;
            let data = read_data(shape, input)?;
            today.map(|kind| {
                let body = fit_data(Some((shape, &data)), &translation.game.spec().messages[kind].body);
                JournalEntry::Message { sender, to, message: Message { kind, body } }
            })
        }
        6 => Some(JournalEntry::RoundEnd(read_round_end(now, input)?)),
        7 => Some(JournalEntry::Marked(input.label()?, input.optional_id()?)),
        _ => return Err(ReplayError::Damaged("event")),
    })
}
