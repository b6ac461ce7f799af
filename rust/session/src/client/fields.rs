//! A client's copy of the fields that outlast characters and levels: those of each player and of the match.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use tickwire_wire::{Changes, Edit, Field, Holder, Value};

use super::{Client, ClientEvent};
use crate::game::Game;

pub(super) fn defaults(fields: &[Field]) -> Vec<Value> {
    fields.iter().map(|field| field.default.clone()).collect()
}

/// Edits a holder's values, and tells of each that has changed.
pub(super) fn apply(fields: &[Field], values: &mut [Value], edits: Vec<(usize, Edit)>, mut changed: impl FnMut(usize)) {
    for (field, edit) in edits {
        if let Some(value) = edit.apply(&fields[field].value_type, &values[field]).filter(|new| *new != values[field]) {
            values[field] = value;
            changed(field);
        }
    }
}

#[derive(Default)]
pub(super) struct LastingFields {
    values: BTreeMap<Holder, Vec<Value>>,
    /// Those that the server has told of since the client entered the level.
    current: BTreeSet<Holder>,
}

impl LastingFields {
    pub fn new(game: &Game) -> Self {
        let mut lasting = Self::default();
        lasting.add(game, Holder::Match);
        lasting
    }

    pub fn add(&mut self, game: &Game, holder: Holder) {
        self.values.entry(holder).or_insert_with(|| defaults(game.schema().fields_of(holder)));
    }

    pub fn remove(&mut self, holder: Holder) {
        self.values.remove(&holder);
        self.current.remove(&holder);
    }

    /// The server will tell of every holder again.
    pub fn expect_all(&mut self) {
        self.current.clear();
    }

    /// Whether these are the first values of a player or the match, which need not wait for the view to reach them.
    pub fn are_first(&mut self, changes: &Changes) -> bool {
        self.values.contains_key(&changes.holder) && self.current.insert(changes.holder)
    }

    pub fn change(&mut self, game: &Game, Changes { holder, edits }: Changes, events: &mut VecDeque<ClientEvent>) {
        let Some(values) = self.values.get_mut(&holder) else { return };
        let tell = |field| events.push_back(ClientEvent::LastingFieldChanged(holder, field));
        apply(game.schema().fields_of(holder), values, edits, tell);
    }
}

impl Client {
    /// A field of a view, of a player of the roster or of the match, as the screen shows it.
    pub fn field_of(&self, holder: Holder, field: usize) -> Option<Value> {
        match holder {
            Holder::Entity(entity) => {
                let view = self.view(entity.id).filter(|view| view.identity == entity)?;
                self.presence()?.views.field(&self.game, view, field)
            }
            _ => self.shared.lasting.values.get(&holder)?.get(field).cloned(),
        }
    }
}
