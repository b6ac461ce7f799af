//! Reads and writes the fields of any holder, and keeps those of the players and of the match.

use std::collections::BTreeMap;

use tickwire_wire::{EntityId, Holder, Layout, Reference, Value};

use super::entities::Entities;
use super::low_fields::LowFields;
use super::{RulesError, Server};
use crate::game::{Game, PING_FIELD, TEAM_FIELD};

/// One player's ping is looked at in a tick, and each no more often than this.
const PING_SECONDS: u32 = 2;
/// A ping is sent again when it is out by more than this many milliseconds, and by more than a tenth.
const PING_SLACK_MS: i64 = 4;

/// The fields that outlast characters and levels.
#[derive(Default)]
pub(super) struct LastingFields {
    pub held: BTreeMap<Holder, LowFields>,
    /// Those that have changed since the rules last asked, as a bit each.
    unheard: BTreeMap<Holder, u64>,
}

impl LastingFields {
    pub fn new(game: &Game) -> Self {
        let mut lasting = Self::default();
        if !game.schema().match_fields.is_empty() {
            lasting.add(game, Holder::Match);
        }
        lasting
    }

    pub fn add(&mut self, game: &Game, holder: Holder) {
        self.held.insert(holder, LowFields::new(game.schema().fields_of(holder)));
    }

    pub fn remove(&mut self, holder: Holder) {
        self.held.remove(&holder);
        self.unheard.remove(&holder);
    }
}

impl Entities {
    /// The entity that a reference names, unless it has gone.
    pub(super) fn named(&self, reference: Reference) -> Option<&super::ServerEntity> {
        self.get(reference.id).filter(|entity| entity.identity().reference() == reference)
    }
}

impl Server {
    /// The value of a field, unless its holder has gone. A player has its fields until the rules have heard it leave.
    pub fn field(&self, holder: Holder, field: usize) -> Option<Value> {
        match holder {
            Holder::Entity(entity) => Some(self.entities.named(entity.reference())?.field(self.game(), field)),
            _ => Some(self.lasting.held.get(&holder)?.get(field).clone()),
        }
    }

    /// Sets a field, clamped to its range. A player's team becomes its character's too.
    pub fn set_field(&mut self, holder: Holder, field: usize, value: &Value) -> Result<(), RulesError> {
        let game = &self.config.game;
        if let Holder::Entity(identity) = holder {
            let entity = self.entities.get_mut(identity.id).filter(|entity| entity.identity() == identity);
            return Ok(entity.ok_or(RulesError::NoEntity(identity.id))?.set_field(game, field, value)?);
        }
        let low = self.lasting.held.get_mut(&holder).ok_or(RulesError::NoPlayer(holder.owner().unwrap_or_default()))?;
        if low.set(game.schema().fields_of(holder), field, value)? {
            *self.lasting.unheard.entry(holder).or_default() |= 1 << field;
        }
        if let (Holder::Player(player), TEAM_FIELD) = (holder, field) {
            self.give_team_to_character(player);
        }
        Ok(())
    }

    /// Each player or match whose fields have changed since the last call, with a bit for each of those fields.
    pub fn take_changed_fields(&mut self) -> BTreeMap<Holder, u64> {
        std::mem::take(&mut self.lasting.unheard)
    }

    pub(super) fn team_of(&self, player: EntityId) -> u8 {
        match self.field(Holder::Player(player), TEAM_FIELD) {
            Some(Value::Int(team)) => team as u8,
            _ => 0,
        }
    }

    pub(super) fn give_team_to_character(&mut self, player: EntityId) {
        let team = self.team_of(player);
        if let Some(character) = self.entities.get_mut(player) {
            character.team = team;
        }
    }

    /// Clears every reference to an entity that has gone, so that none outlives the count of generations.
    pub(super) fn clear_dead_references(&mut self) {
        let (game, mut dead) = (&self.config.game, Vec::new());
        if !game.has_references() {
            return;
        }
        let is_dead = &mut |reference| self.entities.named(reference).is_none();
        for (&holder, low) in &mut self.lasting.held {
            let changed = low.forget(game.schema().fields_of(holder), is_dead);
            if changed != 0 {
                *self.lasting.unheard.entry(holder).or_default() |= changed;
            }
        }
        // The frame says each entity's type, which spares a visit to those that can name none.
        let names_any: Vec<_> = game.schema().layouts.iter().map(can_name).collect();
        let frame = self.history.frames.get(self.history.recorded).expect("the newest tick is in history");
        let mut holders = Vec::new();
        for place in (0..frame.len()).filter(|&place| names_any[usize::from(frame.identity_at(place).kind)]) {
            let count = dead.len();
            self.entities.0[place].low.mentions(&mut |reference| {
                dead.extend(is_dead(reference).then_some(reference));
                false
            });
            holders.extend((dead.len() > count).then_some(place));
        }
        dead.sort_unstable();
        for place in holders {
            let entity = self.entities.at_mut(place);
            let fields = game.layout_of(entity.identity()).fields();
            entity.low.forget(fields, &mut |reference| dead.binary_search(&reference).is_ok());
        }
    }

    /// Players take turns, so that pings cost each client at most one short record a tick, however many there are.
    pub(super) fn renew_a_ping(&mut self) {
        let turns = self.roster.peers.len().max((PING_SECONDS * self.rate().per_second()) as usize);
        let Some(peer) = self.roster.peers.get(self.stats.ticks as usize % turns) else { return };
        let (holder, Some(seat)) = (Holder::Player(peer.id), peer.seat()) else { return };
        let measured = seat.sender.log.round_trip.as_millis() as i64;
        if let Some(Value::Int(shown)) = self.field(holder, PING_FIELD)
            && measured > 0
            && (measured - shown).abs() > PING_SLACK_MS.max(shown / 10)
        {
            self.set_field(holder, PING_FIELD, &Value::Int(measured)).expect("a player takes any ping");
        }
    }
}

fn can_name(layout: &Layout) -> bool {
    layout.fields().iter().any(|field| field.value_type.has_references())
}
