//! Who steers what. An entity's commands come from nobody, a player or a brain.
//!
//! A player's commands are a human's or, for a bot or after a hand-over, its brain's. They go to its character, or to
//! the one entity that it steers in its place. That entity's [`Control`] is the truth, and the player only points at it,
//! so whatever removes the entity ends the relation.

use glam::Vec3;
use tickwire_sim::BotMode;
use tickwire_wire::EntityId;

use super::bots::Bot;
use super::entities::Entities;
use super::{Player, RulesError, Server, ServerEntity};
use crate::parts::Control;
use crate::parts::body::Facing;

/// The brains of entities that have no player, in the order of ids.
#[derive(Default)]
pub(super) struct Brains(pub Vec<(EntityId, Bot)>);

impl Brains {
    fn place(&self, id: EntityId) -> Result<usize, usize> {
        self.0.binary_search_by_key(&id, |(entity, _)| *entity)
    }
}

impl Player {
    /// The entity that its commands go to: the one that it steers, or else its character.
    pub(super) fn subject(&self, entities: &Entities) -> EntityId {
        let is_held = |id: &EntityId| entities.get(*id).is_some_and(|it| it.control() == Control::Player(self.info.id));
        self.steers.filter(is_held).unwrap_or(self.info.id)
    }
}

/// Every brain, with the entity that it steers.
pub(super) fn thinkers<'a>(
    players: &'a mut [Player],
    brains: &'a mut Brains,
    entities: &'a Entities,
) -> impl Iterator<Item = (EntityId, &'a mut Bot)> {
    let of_players = players.iter_mut().filter_map(|player| Some((player.subject(entities), player.bot.as_mut()?)));
    of_players.chain(brains.0.iter_mut().map(|(entity, bot)| (*entity, bot)))
}

impl ServerEntity {
    /// Who steers it, unless it is a character.
    pub fn control(&self) -> Control {
        self.parts.control.get(self.record.as_ref())
    }

    /// Has whoever takes it over next look the way that it does.
    fn keep_facing(&mut self) {
        let facing = Facing(self.aim());
        self.parts.facing.set(&mut self.record, facing);
    }

    fn set_control(&mut self, control: Control) {
        self.parts.control.set(&mut self.record, control);
        self.keep_facing();
        if let Some(walking) = &mut self.walking {
            walking.errand = None;
            walking.walker.reset();
        }
        if self.parts.is_rigid() {
            self.parts.change_rigid(&mut self.record, |rigid| {
                rigid.drive = Default::default();
                rigid.state.wake();
            });
        } else if control == Control::Nobody {
            // It stops where it is, and its ghosts should not seem to run.
            self.set_velocity(Vec3::ZERO);
        }
    }
}

impl Server {
    /// Points a player's commands at an entity or, with none, back at its character. Whoever steered it lets go.
    pub fn steer(&mut self, player: EntityId, entity: Option<EntityId>) -> Result<(), RulesError> {
        let index = self.roster.player_index(player).ok_or(RulesError::NoPlayer(player))?;
        let entity = entity.filter(|&entity| entity != player);
        entity.into_iter().try_for_each(|entity| self.steerable(entity))?;
        if self.steered_by(player) == entity {
            return Ok(());
        }
        self.release(index);
        self.roster.players[index].steers = entity;
        if let Some(entity) = entity.and_then(|entity| self.entities.get_mut(entity)) {
            entity.set_control(Control::Player(player));
        }
        Ok(())
    }

    /// Takes a player's commands off the entity that it steers, if there is one.
    pub(super) fn release(&mut self, player: usize) {
        let steered = self.steered_by(self.roster.players[player].info.id);
        if let Some(entity) = steered.and_then(|steered| self.entities.get_mut(steered)) {
            entity.set_control(Control::Nobody);
        }
    }

    /// The entity that a player steers in place of its character.
    pub fn steered_by(&self, player: EntityId) -> Option<EntityId> {
        Some(self.player(player)?.subject(&self.entities)).filter(|&subject| subject != player)
    }

    /// Gives an entity a brain of its own, in a mode or, with none, takes it away. Whoever steered it lets go.
    pub fn set_brain(&mut self, entity: EntityId, mode: Option<BotMode>) -> Result<(), RulesError> {
        self.steerable(entity)?;
        let live = self.entities.get_mut(entity).expect("it is steerable");
        let had_brain = live.control() == Control::Brain;
        if had_brain != mode.is_some() {
            live.set_control(if had_brain { Control::Nobody } else { Control::Brain });
        }
        let Some(mode) = mode else { return Ok(()) };
        let new = || (entity, Bot::new(self.config.options.seed, entity, mode));
        match self.brains.place(entity) {
            Ok(place) if had_brain => self.brains.0[place].1.set_mode(mode),
            Ok(place) => self.brains.0[place] = new(),
            Err(place) => self.brains.0.insert(place, new()),
        }
        Ok(())
    }

    pub(super) fn steerable(&self, id: EntityId) -> Result<(), RulesError> {
        let identity = self.entity(id).ok_or(RulesError::NoEntity(id))?.identity();
        match self.game().type_of(identity) {
            _ if id.is_player() => Err(RulesError::IsCharacter(id)),
            Some(kind) if !kind.takes_commands() => Err(RulesError::TakesNoCommands(kind.name.clone())),
            _ => Ok(()),
        }
    }

    /// Drops the brains of entities that have gone, or that something else now steers.
    pub(super) fn forget_idle_brains(&mut self) {
        let has_brain = |id| self.entities.get(id).is_some_and(|entity| entity.control() == Control::Brain);
        self.brains.0.retain(|(entity, _)| has_brain(*entity));
    }

    /// The brain of a player, or the one that steers an entity.
    pub(super) fn bot_mut(&mut self, id: EntityId) -> Result<&mut Bot, RulesError> {
        let player = match self.entities.get(id).filter(|_| !id.is_player()).map(ServerEntity::control) {
            Some(Control::Brain) => {
                let place = self.brains.place(id).expect("it has a brain");
                return Ok(&mut self.brains.0[place].1);
            }
            Some(Control::Nobody) => return Err(RulesError::HasNoBrain(id)),
            Some(Control::Player(player)) => player,
            None => id,
        };
        let index = self.roster.player_index(player).ok_or(RulesError::NoPlayer(player))?;
        self.roster.players[index].bot.as_mut().ok_or(RulesError::NotDrivenByAi(player))
    }

    /// The entities whose commands a brain makes.
    pub fn steered_by_ai(&mut self) -> impl Iterator<Item = EntityId> {
        thinkers(&mut self.roster.players, &mut self.brains, &self.entities).map(|(entity, _)| entity)
    }

    /// Settles what this tick's snapshots say that each human, and the player that it watches, steers.
    pub(super) fn settle_control(&mut self) {
        for index in 0..self.roster.peers.len() {
            let peer = &self.roster.peers[index];
            let (steered, followed) = (self.steered_by(peer.id), peer.watched.and_then(|id| self.steered_by(id)));
            let team = self.team_of(peer.watched.unwrap_or(peer.id));
            let peer = &mut self.roster.peers[index];
            if peer.steered.is_some() && steered.is_none() {
                self.entities.get_mut(peer.id).into_iter().for_each(ServerEntity::keep_facing);
            }
            peer.steered = steered;
            peer.followed = followed;
            peer.team = team;
        }
    }
}
