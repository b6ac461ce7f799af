//! The sizes and times that both ends rely on.

use std::time::Duration;

/// The largest message that the hub takes on a control connection.
pub const MAX_REQUEST_BYTES: usize = 8 * 1024;
/// The largest message that the relay passes on.
pub const MAX_RELAYED_BYTES: usize = 128 * 1024;
/// The longest name of a server, level or player, which has room for 64 characters of any script.
pub const MAX_NAME_BYTES: usize = 256;
/// The longest name of a game, and the longest version.
pub const MAX_TEXT_BYTES: usize = 127;
/// The most tags of a server.
pub const MAX_TAGS: usize = 16;
/// The longest name or value of a tag.
pub const MAX_TAG_BYTES: usize = 64;
/// The most servers that one quick play may ask to avoid.
pub const MAX_AVOIDED: usize = 16;
/// The most members of a room, and the most seats asked for at once.
pub const MAX_PARTY: u16 = 128;
/// The most servers in one page of the directory.
pub const PAGE_SIZE: usize = 50;

/// How often the hub pings each WebSocket, and how often a server should repeat its listing.
pub const HEARTBEAT: Duration = Duration::from_secs(5);
/// How long a control connection may be silent, and how long a listing lasts.
pub const SILENCE: Duration = Duration::from_secs(20);
/// How long a server holds a reserved seat.
pub const SEAT_HOLD: Duration = Duration::from_secs(30);
/// How long a member whose connection dropped keeps its place.
pub const PLACE_HOLD: Duration = Duration::from_secs(60);
/// How long a host whose connection dropped stays the host.
pub const HOST_HOLD: Duration = Duration::from_secs(20);
