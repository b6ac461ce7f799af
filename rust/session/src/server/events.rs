//! What the server tells a game's rules, and why it may refuse them.

use std::cell::RefCell;

use glam::Vec3;
use tickwire_sim::Report;
use tickwire_wire::{
    Call, Cargo, Contact, EntityId, Holder, Identity, MAX_ENTITIES, Message, Pellet, PlayerInfo, Reason, Source,
    ValueError,
};

use super::Server;
use crate::journal::JournalEntry;
use crate::settings::MAX_BOTS;
use crate::step::{Abilities, Firing};

/// A game's authority. Every call but [`Rules::abilities`] may borrow the server, and change it.
pub trait Rules {
    /// Hears of something that happened.
    fn event(&mut self, server: &RefCell<Server>, event: ServerEvent);

    /// Runs once a tick, after every command and before the tick is recorded.
    fn tick(&mut self, server: &RefCell<Server>);

    /// May change the commands that the bots have just chosen.
    fn steer_bots(&mut self, server: &RefCell<Server>);

    /// The game's predicted logic.
    fn abilities(&mut self) -> &mut dyn Abilities;

    /// Hears that a part of the tick is done, for whoever has a clock to time it.
    fn phase_ended(&mut self, _: Phase) {}

    /// The rules' last chance to set fields before the tick is sent.
    fn settle_fields(&mut self, _: &RefCell<Server>) {}
}

/// A part of a tick. The first and the last two are the work of whoever holds the transport.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Taking packets.
    Receive,
    /// Bots choosing their commands.
    Bots,
    /// Movement, weapons, abilities, projectiles and rigid bodies.
    Commands,
    /// The game's callbacks, and the checking of shots for them.
    Rules,
    /// Recording the tick.
    History,
    /// Relevance, and writing what each client gets.
    Snapshots,
    /// Handing packets to the transport.
    Send,
    /// Feeding the recorder and whatever else follows the match.
    Companions,
}

impl Phase {
    /// The name of each phase, by its number.
    pub const NAMES: [&str; 8] = ["receive", "bots", "commands", "rules", "history", "snapshots", "send", "companions"];
}

/// One thing that one pellet of a hitscan shot met, checked against what its shooter saw.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shot {
    /// Who fired it.
    pub shooter: Identity,
    /// The weapon, as an index among those of the shooter's type.
    pub weapon: u8,
    /// Where it left from.
    pub origin: Vec3,
    /// Where it ended.
    pub contact: Contact,
    /// Whether the rewind was cut short.
    pub capped: bool,
    /// Which part of the shot it is.
    pub pellet: Pellet,
}

/// The end of a projectile. Its pushes have been applied; its damage is for the rules.
#[derive(Clone, Debug, PartialEq)]
pub struct Blast {
    /// The projectile's id.
    pub id: u64,
    /// Who fired it. That entity may have gone since. Nobody has the id 0.
    pub shooter: Identity,
    /// What clients call it.
    pub source: Source,
    /// Its kind, as [`crate::Game::projectile`] takes it.
    pub weapon: u8,
    /// Where it left from.
    pub origin: Vec3,
    /// Where it ended, and what it met directly.
    pub contact: Contact,
    /// The velocity that it came with.
    pub velocity: Vec3,
    /// The values of its fields.
    pub cargo: Cargo,
    /// Whether it was lag-compensated, and the rewind was cut short.
    pub capped: bool,
    /// Which part of a weapon's shot it was.
    pub pellet: Pellet,
    /// The entity that it became.
    pub successor: Option<Identity>,
    /// Each entity in the splash, with a strength that falls from 1 at the centre to 0 at the edge.
    pub splashed: Vec<(EntityId, f32)>,
}

/// A character had no room where it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crush {
    /// The character.
    pub character: EntityId,
    /// The entity whose shape closed on it, if one did.
    pub entity: Option<EntityId>,
    /// The index of the platform that did, if one did.
    pub platform: Option<usize>,
    /// Whether it was put in the nearest place with room. If there was none, it is crushed again on each command.
    pub was_put_out: bool,
}

/// Someone who has the password and a seat, and waits for the rules' verdict.
#[derive(Clone, Debug, PartialEq)]
pub struct Applicant {
    /// The id and the name that its player will have.
    pub info: PlayerInfo,
    /// What its game gave to prove who it is.
    pub credentials: String,
    /// Where it connected from.
    pub origin: String,
    /// Who this server proved to be on that connection, which is what the credentials should have been made for.
    pub server_key: String,
}

/// Something that happened in the match.
#[derive(Clone, Debug, PartialEq)]
pub enum ServerEvent {
    /// With [`super::ServerOptions::authenticates`], someone waits for [`Server::admit`] or [`Server::kick`].
    JoinRequested(Applicant),
    /// A human's link has dropped. The AI holds its character until it resumes or leaves.
    PlayerDropped(EntityId),
    /// A human whose link had dropped is in the level again.
    PlayerResumed(EntityId),
    /// A human or a bot entered the roster.
    PlayerJoined(PlayerInfo),
    /// A player is in the level and can be given a character: after joining, and after each change of level.
    PlayerReady(EntityId),
    /// A player left. Its character goes once the rules have heard.
    PlayerLeft(PlayerInfo, Reason),
    /// The server added an entity by itself: one of the level's bodies, or a further body of a scene that was spawned.
    Added(Identity),
    /// The server removed an entity by itself, with its player, its level or the first body of its scene.
    Removed(Identity),
    /// The match moved to another level.
    LevelChanged,
    /// A hitscan weapon fired.
    Shot(Shot),
    /// A projectile ended.
    Blast(Blast),
    /// A projectile stuck to something. It has not gone off, so it has no splash.
    ProjectileStuck(Blast),
    /// A character entered the level's trigger of this index.
    TriggerEntered(usize, EntityId),
    /// It has left that trigger, or died, or the trigger was disabled.
    TriggerExited(usize, EntityId),
    /// Something entered an area.
    AreaEntered(super::AreaId, super::Occupant),
    /// It is there no longer.
    AreaExited(super::AreaId, super::Occupant),
    /// A solid closed on a character, or it is stuck in the level.
    Crushed(Crush),
    /// A body that reports its contacts has begun to touch something.
    ContactBegan(super::Touch),
    /// It no longer does.
    ContactEnded(super::Touch),
    /// A body has fallen out of the level, or reached the edge of the world. It sleeps there.
    BodyLost(Identity),
    /// A walker has arrived, or has found that it cannot.
    Walker(Identity, Report),
    /// A player sent a message.
    Message(EntityId, Message),
    /// The round clock reached zero.
    RoundClockEnded,
    /// A player sent one of Godot's own multiplayer packets.
    Call(EntityId, Call),
}

/// An event in waiting. Shots are checked only when their turn comes, so that each sees what the last one did.
pub(super) enum Pending {
    Event(ServerEvent),
    Shot(Identity, Source, Firing),
    RemoveCharacter(EntityId),
}

/// A request of the rules that the server cannot carry out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RulesError {
    /// No player has the id.
    #[error("there is no player {}", .0.0)]
    NoPlayer(EntityId),
    /// The player has a character.
    #[error("player {} already has a character: despawn it first, or teleport it", .0.0)]
    HasCharacter(EntityId),
    /// The game has no entity type of this index.
    #[error("there is no entity type {0}")]
    NoType(u8),
    /// The type is not for characters.
    #[error("the entity type \"{0}\" has no movement, so it cannot be a character")]
    NotACharacter(String),
    /// The list of bans is full.
    #[error("the player was only kicked, since a server keeps at most {} bans: lift some", crate::settings::MAX_BANS)]
    TooManyBans,
    /// No entity that the rules have spawned has the id.
    #[error("there is no entity {}", .0.0)]
    NoEntity(EntityId),
    /// The entity is a character, and the request is for other entities.
    #[error("entity {} is a character, which only its own player steers: spawn() one, or hand that player to the AI", .0.0)]
    IsCharacter(EntityId),
    /// The type cannot be steered.
    #[error("the entity type \"{0}\" takes no commands: give it a movement or a body")]
    TakesNoCommands(String),
    /// The entity gets commands, and the request is for walkers.
    #[error("entity {} is steered by a player or the AI, so it cannot be sent anywhere: end that first", .0.0)]
    IsSteered(EntityId),
    /// No brain steers the entity.
    #[error("entity {} is not driven by the AI", .0.0)]
    HasNoBrain(EntityId),
    /// The match is full of entities.
    #[error("a match may have at most {MAX_ENTITIES} entities, its platforms and triggers included")]
    TooManyEntities,
    /// The match is full of bots.
    #[error("a match may have at most {MAX_BOTS} bots")]
    TooManyBots,
    /// The AI does not drive the player's character.
    #[error("player {} is not driven by the AI", .0.0)]
    NotDrivenByAi(EntityId),
    /// The player is a bot, and the request is for humans.
    #[error("player {} is a bot", .0.0)]
    IsBot(EntityId),
    /// The message may not go this way, or does not fit its type.
    #[error("{0}")]
    BadMessage(String),
    /// The value does not fit its field.
    #[error(transparent)]
    BadValue(#[from] ValueError),
}

impl Server {
    pub(super) fn raise(&mut self, event: ServerEvent) {
        match &event {
            ServerEvent::PlayerJoined(info) => self.journal.tell(|| JournalEntry::Joined(info.clone())),
            ServerEvent::PlayerLeft(info, why) => self.journal.tell(|| JournalEntry::Left(info.id, why.clone())),
            ServerEvent::LevelChanged => self.journal.note(|notes| notes.changed_level = true),
            _ => {}
        }
        self.pending.push_back(Pending::Event(event));
    }

    pub(super) fn next_event(&mut self) -> Option<ServerEvent> {
        self.shot_view = None;
        loop {
            if let Some(shot) = self.next_verdict() {
                return Some(ServerEvent::Shot(shot));
            }
            match self.pending.pop_front()? {
                Pending::Event(event) => return Some(event),
                Pending::Shot(shooter, source, firing) => self.check_shot(shooter, source, firing),
                Pending::RemoveCharacter(id) => {
                    self.lasting.remove(Holder::Player(id));
                    if let Some(identity) = self.despawn(id) {
                        return Some(ServerEvent::Removed(identity));
                    }
                }
            }
        }
    }
}
