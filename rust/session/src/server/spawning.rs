//! Gives out ids, and adds and removes entities for the rules.

use std::ops::Range;

use glam::Vec3;
use tickwire_sim::Placement;
use tickwire_wire::{CommandNumber, Effect, EntityId, Identity, MAX_ENTITIES, Occurrence, OccurrenceKind, Source};

use super::{RulesError, Server, ServerEntity};
use crate::game::EntityType;
use crate::level::{MAX_PLATFORMS, MAX_TRIGGERS};

const HUMANS: Range<u32> = EntityId::HOST.0 + 1..EntityId::FIRST_BOT.0;
const BOTS: Range<u32> = EntityId::FIRST_BOT.0..EntityId::FIRST_OBJECT.0;
const OBJECTS: Range<u32> = EntityId::FIRST_OBJECT.0 + (MAX_PLATFORMS + MAX_TRIGGERS) as u32..u32::MAX;

/// How many ids of each range have been given out.
#[derive(Debug, Default)]
pub(super) struct NextIds {
    humans: u32,
    bots: u32,
    objects: u32,
}

/// The next id of a range that is not in use. A server that runs for years goes round.
fn next_free(count: &mut u32, range: Range<u32>, is_taken: impl Fn(EntityId) -> bool) -> EntityId {
    loop {
        let id = EntityId(range.start + *count);
        *count = (*count + 1) % (range.end - range.start);
        if !is_taken(id) {
            return id;
        }
    }
}

impl Server {
    pub(super) fn next_human_id(&mut self) -> EntityId {
        next_free(&mut self.next_ids.humans, HUMANS, |id| {
            self.peers.iter().chain(self.absences.iter().map(|absence| &absence.peer)).any(|peer| peer.id == id)
        })
    }

    pub(super) fn next_bot_id(&mut self) -> EntityId {
        next_free(&mut self.next_ids.bots, BOTS, |id| self.players.iter().any(|player| player.info.id == id))
    }

    /// Gives a player a character, which shares its id.
    pub fn spawn_character(&mut self, player: EntityId, kind: u8, at: Placement) -> Result<Identity, RulesError> {
        let index = self.player_index(player).ok_or(RulesError::NoPlayer(player))?;
        let entity_type = self.entity_type(kind)?;
        if entity_type.movement.is_none() {
            return Err(RulesError::NotACharacter(entity_type.name.clone()));
        } else if self.entities.get(player).is_some() {
            return Err(RulesError::HasCharacter(player));
        }
        let generation = self.players[index].generation;
        self.players[index].generation = generation.wrapping_add(1);
        self.add_entity(Identity { id: player, generation, kind, owner: Some(player) }, at)
    }

    /// Adds an entity that takes no commands. Its owner, if it has one, gets its detail fields.
    pub fn spawn(&mut self, kind: u8, owner: Option<EntityId>, at: Placement) -> Result<Identity, RulesError> {
        self.entity_type(kind)?;
        if let Some(owner) = owner.filter(|&owner| self.player(owner).is_none()) {
            return Err(RulesError::NoPlayer(owner));
        }
        let id = next_free(&mut self.next_ids.objects, OBJECTS, |id| self.entities.get(id).is_some());
        self.add_entity(Identity { id, generation: 0, kind, owner }, at)
    }

    fn entity_type(&self, kind: u8) -> Result<&EntityType, RulesError> {
        self.game().spec().types.get(usize::from(kind)).ok_or(RulesError::NoType(kind))
    }

    fn add_entity(&mut self, identity: Identity, at: Placement) -> Result<Identity, RulesError> {
        if self.entities.0.len() >= MAX_ENTITIES {
            return Err(RulesError::TooManyEntities);
        }
        self.entities.insert(ServerEntity::new(identity, &self.setting.game, at));
        Ok(identity)
    }

    /// Removes an entity, and returns which it was.
    pub fn despawn(&mut self, id: EntityId) -> Option<Identity> {
        self.entity(id)?;
        let entity = self.entities.remove(id)?;
        let identity = entity.identity();
        self.despawned.push(entity);
        Some(identity)
    }

    /// The entities that the rules have spawned, in the order of their ids.
    pub fn entities(&self) -> impl Iterator<Item = &ServerEntity> {
        self.entities.0.iter().map(Box::as_ref).filter(|entity| self.game().type_of(entity.identity()).is_some())
    }

    /// An entity that the rules have spawned.
    pub fn entity(&self, id: EntityId) -> Option<&ServerEntity> {
        self.entities.get(id).filter(|entity| self.game().type_of(entity.identity()).is_some())
    }

    /// An entity that the rules have spawned, to change.
    pub fn entity_mut(&mut self, id: EntityId) -> Option<&mut ServerEntity> {
        self.entities.get_mut(id).filter(|entity| self.setting.game.type_of(entity.identity()).is_some())
    }

    /// Has every view of an entity play one of its type's effects.
    pub fn emit_effect(&mut self, entity: EntityId, effect: u8, position: Vec3) {
        let seat = self.peer_index(entity).and_then(|index| self.peers[index].seat());
        let command = seat.map_or(CommandNumber(0), |seat| seat.last.number);
        let (source, effect) = (Source { entity, command, index: u8::MAX }, Effect::Named(effect));
        self.occurrences.push(Occurrence { source, kind: OccurrenceKind::Effect { effect, position } });
    }
}
