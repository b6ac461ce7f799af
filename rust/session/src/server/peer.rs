//! What the server keeps for one connection, and for one player.

use std::time::Duration;

use tickwire_bucket::Bucket;
use tickwire_sim::BotMode;
use tickwire_wire::{
    CALL_HEAD_BYTES, Command, ConnectionId, EntityId, Handshake, MAX_CALL_BYTES, PlayerInfo, Tick, TickRate, Token,
    ViewTime, Viewer,
};

use super::announcing::Clearance;
use super::bots::Bot;
use super::conduct::Conduct;
use super::hearing::Unseen;
use super::history::Lag;
use super::input_buffer::InputBuffer;
use super::snapshots::SnapshotSender;
use crate::password::Proofs;
use crate::stream::{CallOrder, Inbox};

/// How far a connection has come.
pub(crate) enum Progress {
    /// It has said nothing since this time.
    Connected(Duration),
    /// It was asked to prove the password at this time.
    Challenged(Duration, Proofs),
    /// It was let past the password at this time, and has yet to say who it is.
    Greeted(Duration),
    /// The rules were asked about it at this time.
    Applied(Duration),
    /// It was offered a level at this time.
    Loading(Duration),
    Playing(Box<Seat>),
}

impl Progress {
    /// Whether it has come far enough to take up a seat.
    pub fn has_seat(&self) -> bool {
        !matches!(self, Self::Connected(_) | Self::Challenged(..) | Self::Greeted(_))
    }
}

/// One connection.
pub(crate) struct Peer {
    pub connection: ConnectionId,
    /// The id that its player has, or will have.
    pub id: EntityId,
    pub name: String,
    /// What a ban of it would remember, or empty.
    pub origin: String,
    /// That of the connection by which it was admitted.
    pub handshake: Handshake,
    /// Whether it has been given the roster, with its player in it. It stays so through a change of level
    /// and a lost connection.
    pub is_member: bool,
    /// What opens the side channels to it.
    pub token: Option<Token>,
    pub progress: Progress,
    pub inbox: Inbox,
    pub call_order: CallOrder,
    pub conduct: Conduct,
    pub message_rates: Vec<Bucket>,
    pub write_rate: Bucket,
    pub watched: Option<EntityId>,
    /// What it and the player that it watches steered at the end of the last tick, in place of their characters.
    pub steered: Option<EntityId>,
    pub followed: Option<EntityId>,
    /// The team of the player that it watches, or else its own, which counts while that player has no character.
    pub team: u8,
    pub wants_checked: bool,
    /// The most bytes a second that its snapshots should take.
    pub budget: Option<u32>,
}

impl Peer {
    /// A connection that has said nothing yet.
    pub fn new(now: Duration, connection: ConnectionId, id: EntityId) -> Self {
        Self {
            connection,
            id,
            name: String::new(),
            origin: String::new(),
            handshake: Handshake::default(),
            is_member: false,
            token: None,
            progress: Progress::Connected(now),
            inbox: Inbox::new(MAX_CALL_BYTES + CALL_HEAD_BYTES),
            call_order: Default::default(),
            conduct: Default::default(),
            message_rates: Vec::new(),
            write_rate: Default::default(),
            watched: None,
            steered: None,
            followed: None,
            team: 0,
            wants_checked: false,
            budget: None,
        }
    }

    pub fn seat(&self) -> Option<&Seat> {
        if let Progress::Playing(seat) = &self.progress { Some(seat) } else { None }
    }

    pub fn seat_mut(&mut self) -> Option<&mut Seat> {
        if let Progress::Playing(seat) = &mut self.progress { Some(seat) } else { None }
    }

    pub fn viewer(&self) -> Viewer {
        Viewer { player: self.id, watched: self.watched, steered: self.steered, followed: self.followed }
    }
}

/// A connection's part in one level.
pub(crate) struct Seat {
    pub input: InputBuffer,
    /// The last command that ran, which neutral commands keep the aim and the view of.
    pub last: Command,
    pub sender: SnapshotSender,
    pub lag: Lag,
    /// The entity, other than its character, that this tick's commands ran on.
    pub steered: Option<EntityId>,
    /// How many occurrences of its character, and of what it steered, it has been sent.
    pub own_occurrences: u8,
    /// Whether it has yet to be told of the entities and the projectiles that were there when it came.
    pub is_new: bool,
    pub clearance: Clearance,
    pub unseen: Unseen,
    /// Whether the AI has its character.
    pub is_handed_over: bool,
}

impl Seat {
    pub fn new(rate: TickRate, since: Tick) -> Self {
        Self {
            input: InputBuffer::new(rate),
            last: Command { view: ViewTime::at(since), ..Command::default() },
            sender: SnapshotSender::new(rate, since),
            steered: None,
            lag: Lag::default(),
            own_occurrences: 0,
            is_new: true,
            clearance: Clearance::default(),
            unseen: Unseen::default(),
            is_handed_over: false,
        }
    }
}

/// Who gets a character back once its human has returned.
#[derive(Clone, Copy)]
pub(crate) enum Hold {
    ForHuman,
    /// The rules had handed it to the AI, in this mode.
    ForAi(BotMode),
}

/// A human or a bot in the roster.
pub struct Player {
    /// Its id and name.
    pub info: PlayerInfo,
    /// When it joined.
    pub joined_at: Duration,
    /// Where it connected from, as a ban remembers it. Empty for bots and for the hosting process's player.
    pub origin: String,
    /// What server browsers show as its score.
    pub listed_score: i32,
    /// What a human shows to come back after a lost connection.
    pub(crate) resume: Option<Token>,
    /// Set while the AI holds its character for it.
    pub(crate) held: Option<Hold>,
    /// Whether the rules have heard that this human is in the present level.
    pub(crate) is_ready: bool,
    /// The brain that drives its character, for a bot or after a hand-over.
    pub(crate) bot: Option<Bot>,
    /// The entity that it was last told to steer. See [`Self::subject`].
    pub(crate) steers: Option<EntityId>,
    /// Counts its characters.
    pub(crate) generation: u8,
}

impl Player {
    pub(crate) fn new(info: PlayerInfo, joined_at: Duration, origin: String, resume: Option<Token>) -> Self {
        Self {
            info,
            joined_at,
            origin,
            listed_score: 0,
            resume,
            held: None,
            is_ready: false,
            bot: None,
            steers: None,
            generation: 0,
        }
    }

    /// Whether the AI drives its character.
    pub fn is_driven_by_ai(&self) -> bool {
        self.bot.is_some()
    }

    pub(crate) fn ai_mode(&self) -> Option<BotMode> {
        self.bot.as_ref().map(|bot| bot.mode)
    }
}
