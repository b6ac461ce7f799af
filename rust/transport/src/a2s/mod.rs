//! Valve's server query protocol, A2S: a listener's answers, and the browser's questions.

mod discovery;
mod format;
mod responder;

use std::net::SocketAddr;
use std::time::Duration;

pub use discovery::Discovery;
pub(crate) use format::is_query;
pub use format::{read_challenge, read_info};
pub(crate) use responder::Responder;

/// What a server tells those who ask. Text other than names is cut to 127 bytes, and counts to 255.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ServerInfo {
    /// The server's name.
    pub name: String,
    /// The level being played.
    pub level: String,
    /// The game's name.
    pub game: String,
    /// The game's version.
    pub version: String,
    /// Humans and bots.
    pub players: Vec<PlayerInfo>,
    /// The most players that the server takes.
    pub max_players: u16,
    /// Whether the server has no player of its own.
    pub dedicated: bool,
    /// Random for each run of a server, so that one heard on two addresses is listed once.
    pub instance: u64,
    /// Whether joining takes a password.
    pub has_password: bool,
    /// Settings that anyone may read, by name. A query gets the first 128.
    pub rules: Vec<(String, String)>,
}

/// One row of a server's public player list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlayerInfo {
    /// The player's name. A locked server gives none, and the player is then only counted.
    pub name: String,
    /// The player's score.
    pub score: i32,
    /// How long the player has been in the match.
    pub seconds: f32,
    /// Whether it is a bot.
    pub is_bot: bool,
}

/// A server that answered a [`Discovery`].
#[derive(Clone, Debug, PartialEq)]
pub struct FoundServer {
    /// Where to join it.
    pub address: SocketAddr,
    /// The server's name.
    pub name: String,
    /// The level being played.
    pub level: String,
    /// The game's name.
    pub game: String,
    /// The game's version.
    pub version: String,
    /// How many humans are playing.
    pub players: u8,
    /// How many bots are playing.
    pub bots: u8,
    /// The most players that the server takes.
    pub max_players: u8,
    /// Whether the server has no player of its own.
    pub dedicated: bool,
    /// Whether joining takes a password.
    pub has_password: bool,
    /// See [`ServerInfo::instance`].
    pub instance: u64,
    /// The round trip of the query.
    pub ping: Duration,
}
