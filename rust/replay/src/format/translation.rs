//! Matches what a recording holds with the game of today, by name. What has no match is left out.

use std::sync::Arc;

use tickwire_session::Game;
use tickwire_wire::{Button, DataType, Field, Identity, Route, Value, ValueType, printable};

use super::built_in::BUILT_IN;
use super::header::{FieldEntry, gestures_of};
use super::values::{fit_value, width};
use super::{Cursor, Header, MAX_LABEL_BYTES, Pen};
use crate::error::{ReplayError, Result};

pub(super) struct FieldMatch {
    /// As it was recorded.
    pub value_type: ValueType,
    /// Where its numbers lie in a row, unless it is stored when it changes.
    pub column: Option<usize>,
    /// Its index and type today.
    pub today: Option<(usize, ValueType)>,
}

impl FieldMatch {
    pub fn fit(&self, value: Value) -> Option<(usize, Value)> {
        let (field, value_type) = self.today?;
        Some((field, fit_value(value, value_type)?))
    }
}

/// Matches fields whose numbers follow `columns` others, and returns the width of a whole row too.
fn match_fields(recorded: &[FieldEntry], today: &[Field], mut columns: usize) -> (Vec<FieldMatch>, usize) {
    let fields = recorded.iter().map(|entry| {
        let column = (!entry.is_low).then_some(columns);
        columns += if entry.is_low { 0 } else { width(entry.value_type) };
        let today =
            today.iter().position(|field| field.name == entry.name).map(|index| (index, today[index].value_type));
        FieldMatch { value_type: entry.value_type, column, today }
    });
    (fields.collect(), columns)
}

pub(super) struct TypeMatch {
    pub today: Option<u8>,
    pub fields: Vec<FieldMatch>,
    pub width: usize,
    pub gestures: Vec<Option<usize>>,
}

pub(crate) struct Translation {
    pub(super) game: Arc<Game>,
    /// For each of [`BUILT_IN`], its column and the size of its steps.
    pub(super) built_in: [Option<(usize, f64)>; BUILT_IN.len()],
    pub(super) types: Vec<TypeMatch>,
    pub(super) actions: Vec<Option<Button>>,
    pub(super) command_fields: Vec<FieldMatch>,
    pub(super) command_width: usize,
    /// Each message's recorded shape, and its index today.
    pub(super) messages: Vec<(DataType, Option<usize>)>,
}

impl Translation {
    pub fn new(header: &Header, game: Arc<Game>) -> Result<Self> {
        let (spec, layouts) = (game.spec(), &game.schema().layouts);
        if header.game != spec.name {
            return Err(ReplayError::OtherGame(printable(&header.game, MAX_LABEL_BYTES)));
        }
        let types = header.types.iter().enumerate().map(|(index, entry)| {
            let today = match index + 1 == header.types.len() {
                true => Some(spec.types.len()),
                false => spec.types.iter().position(|kind| kind.name == entry.name),
            };
            let known = today.map_or(&[][..], |kind| layouts[kind].fields());
            let (fields, width) = match_fields(&entry.fields, known, header.built_in.len());
            let gesture = |name| gestures_of(&game, today?).iter().position(|each| each == name);
            let gestures = entry.gestures.iter().map(gesture).collect();
            TypeMatch { today: today.map(|kind| kind as u8), fields, width, gestures }
        });
        let built_in = BUILT_IN.map(|(name, _)| {
            header.built_in.iter().position(|(each, _)| each == name).map(|column| (column, header.built_in[column].1))
        });
        let messages = header.messages.iter().map(|(name, body)| {
            (body.clone(), spec.messages.iter().position(|each| each.name == *name && Route::is_to_clients(each.route)))
        });
        let (command_fields, command_width) =
            match_fields(&header.command_fields, &spec.command_fields, super::commands::FIXED);
        let actions = header.actions.iter().map(|name| game.find_button(name)).collect();
        let (types, messages) = (types.collect(), messages.collect());
        Ok(Self { built_in, types, actions, command_fields, command_width, messages, game })
    }

    /// Reads an identity. There is none if the game no longer has its type.
    pub(super) fn read_identity(&self, input: &mut Cursor) -> Result<(Option<Identity>, &TypeMatch)> {
        let (id, generation) = (input.id()?, input.uint()?);
        let (kind, owner) = (input.choice(&self.types, "entity type")?, input.optional_id()?);
        Ok((kind.today.map(|kind| Identity { id, generation, kind, owner }), kind))
    }
}

pub(super) fn write_identity(identity: Identity, out: &mut Pen) {
    out.id(identity.id);
    out.uint(identity.generation);
    out.uint(identity.kind);
    out.id(identity.owner);
}
