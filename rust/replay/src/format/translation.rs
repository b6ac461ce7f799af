//! Matches what a recording holds with the game of today, by name. What has no match is left out.

use std::sync::Arc;

use tickwire_session::{GESTURE_COLUMN, Game};
use tickwire_wire::{Button, Field, Identity, Route, Value, ValueType, printable};

use super::header::{FieldEntry, gestures_of};
use super::values::fit_value;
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
        let (field, value_type) = self.today.as_ref()?;
        Some((*field, fit_value(&self.value_type, &value, value_type)?))
    }
}

/// Matches fields whose numbers follow `columns` others, and returns the width of a whole row too.
fn match_fields(recorded: &[FieldEntry], today: &[Field], mut columns: usize) -> (Vec<FieldMatch>, usize) {
    let fields = recorded.iter().map(|entry| {
        let column = (!entry.is_low).then_some(columns);
        columns += if entry.is_low { 0 } else { entry.value_type.step_count() };
        let today = today
            .iter()
            .position(|field| field.name == entry.name)
            .map(|index| (index, today[index].value_type.clone()));
        FieldMatch { value_type: entry.value_type.clone(), column, today }
    });
    (fields.collect(), columns)
}

pub(super) struct TypeMatch {
    pub today: Option<u8>,
    /// For each of today's columns, where it lies in a row and the size of its steps.
    columns: Vec<Option<(usize, f64)>>,
    pub fields: Vec<FieldMatch>,
    pub width: usize,
    /// Where the gesture lies in a row, and today's index of each that was recorded.
    gesture_column: Option<usize>,
    gestures: Vec<Option<usize>>,
}

impl TypeMatch {
    /// A value for each of today's columns. One that was not recorded is zero.
    pub fn values(&self, row: &[i64]) -> impl Iterator<Item = f64> {
        self.columns.iter().map(|found| match *found {
            Some((column, _)) if Some(column) == self.gesture_column => {
                let today = (row[column] as usize).checked_sub(1).and_then(|index| *self.gestures.get(index)?);
                today.map_or(0.0, |index| index as f64 + 1.0)
            }
            Some((column, step)) => row[column] as f64 * step,
            None => 0.0,
        })
    }
}

pub(crate) struct Translation {
    pub(super) game: Arc<Game>,
    pub(super) types: Vec<TypeMatch>,
    pub(super) actions: Vec<Option<Button>>,
    pub(super) command_fields: Vec<FieldMatch>,
    pub(super) command_width: usize,
    pub(super) player_fields: Vec<FieldMatch>,
    pub(super) match_fields: Vec<FieldMatch>,
    /// That of the file.
    pub(super) version: u32,
    /// Each message's recorded shape, and its index today.
    pub(super) messages: Vec<(ValueType, Option<usize>)>,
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
            let (fields, width) = match_fields(&entry.fields, known, entry.columns.len());
            let gesture = |name| gestures_of(&game, today?).iter().position(|each| each == name);
            let gestures = entry.gestures.iter().map(gesture).collect();
            let find = |name: &str| entry.columns.iter().position(|(each, _)| each == name);
            let steps = today.map_or(&[][..], |kind| game.columns()[kind].steps());
            let columns = steps.iter().map(|(name, _)| find(name).map(|at| (at, entry.columns[at].1))).collect();
            let gesture_column = find(GESTURE_COLUMN);
            TypeMatch { today: today.map(|kind| kind as u8), columns, fields, width, gesture_column, gestures }
        });
        let messages = header.messages.iter().map(|(name, body)| {
            (body.clone(), spec.messages.iter().position(|each| each.name == *name && Route::is_to_clients(each.route)))
        });
        let (command_fields, command_width) =
            match_fields(&header.command_fields, &spec.command_fields, super::commands::FIXED);
        let actions = header.actions.iter().map(|name| game.find_button(name)).collect();
        let (types, messages) = (types.collect(), messages.collect());
        let (player_fields, _) = match_fields(&header.player_fields, &game.schema().player_fields, 0);
        let (match_fields, _) = match_fields(&header.match_fields, &game.schema().match_fields, 0);
        let version = header.version;
        Ok(Self { types, actions, command_fields, command_width, player_fields, match_fields, version, messages, game })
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
