//! Adds and removes entities for the rules.

use std::ops::Range;

use glam::Vec3;
use tickwire_sim::Placement;
use tickwire_wire::{CommandNumber, Effect, EntityId, Identity, MAX_ENTITIES, Occurrence, OccurrenceKind, Source};

use super::marks::Mark;
use super::{RulesError, Server, ServerEntity};
use crate::game::EntityType;
use crate::level::{MAX_PLATFORMS, MAX_TRIGGERS};
use crate::parts::Dice;

pub(super) const OBJECTS: Range<u32> = EntityId::FIRST_OBJECT.0 + (MAX_PLATFORMS + MAX_TRIGGERS) as u32..u32::MAX;

impl Server {
    /// Gives a player a character, which shares its id.
    pub fn spawn_character(&mut self, player: EntityId, kind: u8, at: Placement) -> Result<Identity, RulesError> {
        let index = self.roster.player_index(player).ok_or(RulesError::NoPlayer(player))?;
        let entity_type = self.entity_type(kind)?;
        if entity_type.movement.is_none() {
            return Err(RulesError::NotACharacter(entity_type.name.clone()));
        } else if self.entities.get(player).is_some() {
            return Err(RulesError::HasCharacter(player));
        }
        let generation = self.roster.players[index].generation;
        self.roster.players[index].generation = generation.wrapping_add(1);
        let character = self.add_entity(Identity { id: player, generation, kind, owner: Some(player) }, at)?;
        self.give_team_to_character(player);
        Ok(character)
    }

    /// Adds an entity that takes no commands. Its owner, if it has one, gets its detail fields.
    pub fn spawn(&mut self, kind: u8, owner: Option<EntityId>, at: Placement) -> Result<Identity, RulesError> {
        if self.entity_type(kind)?.is_plain_body() {
            return Err(RulesError::NoType(kind));
        }
        if let Some(owner) = owner.filter(|&owner| self.player(owner).is_none()) {
            return Err(RulesError::NoPlayer(owner));
        }
        if let Some(key) = self.game().scenes.key_of(kind) {
            return self.spawn_scene(key, owner, crate::rigid::pose_of(at));
        }
        let id = self.object_ids.next_free(OBJECTS, |id| self.entities.get(id).is_some());
        self.add_entity(Identity { id, generation: 0, kind, owner }, at)
    }

    fn entity_type(&self, kind: u8) -> Result<&EntityType, RulesError> {
        self.game().spec().types.get(usize::from(kind)).ok_or(RulesError::NoType(kind))
    }

    pub(super) fn add_entity(&mut self, identity: Identity, at: Placement) -> Result<Identity, RulesError> {
        if self.entities.0.len() >= MAX_ENTITIES {
            return Err(RulesError::TooManyEntities);
        }
        let mut entity = ServerEntity::new(identity, &self.config.game, at);
        if entity.parts.dice.is_used() {
            entity.parts.dice.set(&mut entity.record, Dice::new(self.new_token()));
        }
        self.arm(&mut entity);
        self.entities.insert(entity, &self.config.game);
        Ok(identity)
    }

    /// Removes an entity, and returns which it was.
    pub fn despawn(&mut self, id: EntityId) -> Option<Identity> {
        self.entity(id)?;
        let entity = self.entities.remove(id)?;
        let identity = entity.identity();
        if entity.has_carried {
            self.entities.change(Mark::Attached, |each| {
                if each.is_on(identity) {
                    each.detach()
                }
            });
        }
        self.despawn_followers(&entity);
        self.replication.news.despawned.push(entity);
        Some(identity)
    }

    /// The entities that the rules have spawned, in the order of their ids.
    pub fn entities(&self) -> impl Iterator<Item = &ServerEntity> {
        self.entities.0.iter().map(Box::as_ref).filter(|entity| self.game().type_of(entity.identity()).is_some())
    }

    /// How many those are.
    pub fn entity_count(&self) -> usize {
        self.entities.0.len() - self.level().platforms.len() - self.level().triggers.len()
    }

    /// An entity that the rules have spawned.
    pub fn entity(&self, id: EntityId) -> Option<&ServerEntity> {
        self.entities.get(id).filter(|entity| self.game().type_of(entity.identity()).is_some())
    }

    /// An entity that the rules have spawned, to change.
    pub fn entity_mut(&mut self, id: EntityId) -> Option<&mut ServerEntity> {
        self.entities.get_mut(id).filter(|entity| self.config.game.type_of(entity.identity()).is_some())
    }

    /// Has every view of an entity play one of its type's effects.
    pub fn emit_effect(&mut self, entity: EntityId, effect: u8, position: Vec3) {
        let seat = self.roster.peer_index(entity).and_then(|index| self.roster.peers[index].seat());
        let command = seat.map_or(CommandNumber(0), |seat| seat.last.number);
        let (source, effect) = (Source { entity, command, index: u8::MAX }, Effect::Named(effect));
        self.replication
            .news
            .occurrences
            .push(Occurrence { source, kind: OccurrenceKind::Effect { effect, position } });
    }
}
