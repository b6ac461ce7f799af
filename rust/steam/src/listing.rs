//! A server's entry in the master server list: writing it, and reading what others wrote.

use std::time::Duration;

use tickwire_transport::ServerInfo;
use tickwire_wire::printable;
use xxhash_rust::xxh3::xxh3_64;

use crate::SteamId;
use crate::api::Entry;

/// The most servers that one search keeps.
pub const MAX_SERVERS: usize = 512;
/// The sizes of Valve's fields, less their closing zero.
const NAME_BYTES: usize = 63;
const MAP_BYTES: usize = 31;
const VERSION_BYTES: usize = 32;

/// A dedicated server on the list.
#[derive(Clone, Debug, PartialEq)]
pub struct ListedServer {
    /// Where to join it.
    pub id: SteamId,
    /// Its name.
    pub name: String,
    /// The level being played.
    pub level: String,
    /// See [`ServerInfo::version`].
    pub version: String,
    /// How many humans are playing.
    pub players: u16,
    /// How many bots are playing.
    pub bots: u16,
    /// The most players that it takes.
    pub max_players: u16,
    /// Whether joining takes a password.
    pub has_password: bool,
    /// The round trip of Steam's query, which does not go through the relays.
    pub ping: Duration,
}

impl ListedServer {
    /// Reads an entry, unless it is another game's, or has no account to connect to.
    pub(crate) fn read(game_tag: &str, id: SteamId, entry: &Entry, ping_ms: u32) -> Option<Self> {
        let tags = || entry.tags.split(',');
        let value = |key: &str| tags().find_map(|tag| tag.strip_prefix(key));
        (id.0 != 0 && tags().any(|tag| tag == game_tag)).then(|| Self {
            id,
            name: printable(&entry.name, NAME_BYTES),
            level: printable(&entry.map, MAP_BYTES),
            version: printable(value("version:").unwrap_or_default(), VERSION_BYTES),
            players: value("humans:").and_then(|count| count.parse().ok()).unwrap_or(0),
            bots: entry.bots,
            max_players: entry.max_players,
            has_password: entry.has_password,
            ping: Duration::from_millis(ping_ms.into()),
        })
    }
}

/// Tells games apart that share an app id, as all do that try Steam with 480.
pub(crate) fn game_tag(game: &str) -> String {
    format!("tickwire:{:016x}", xxh3_64(game.as_bytes()))
}

/// Steam counts only the players whose tickets it has seen, so the count of all humans goes in a tag.
pub(crate) fn entry_of(info: &ServerInfo) -> Entry {
    let bots = info.players.iter().filter(|player| player.is_bot).count();
    let version = printable(&info.version.replace(',', ""), VERSION_BYTES);
    Entry {
        name: printable(&info.name, NAME_BYTES),
        map: printable(&info.level, MAP_BYTES),
        tags: format!("{},version:{version},humans:{}", game_tag(&info.game), info.players.len() - bots),
        bots: bots.try_into().unwrap_or(u16::MAX),
        max_players: info.max_players,
        has_password: info.has_password,
    }
}
