//! Rooms, as their members see them.

use serde::{Deserialize, Serialize};

use crate::Key;

/// No vowels, so that no code is a word, and no two signs that are mistaken for each other.
const ALPHABET: &[u8] = b"CDFGHJKMNPQRTVWXY346789";
const CODE_LENGTH: u32 = 6;

/// What players tell each other to meet in a room.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RoomCode(String);

impl RoomCode {
    /// The code that a random number stands for.
    pub fn from_random(number: u128) -> Self {
        let base = ALPHABET.len() as u128;
        Self((0..CODE_LENGTH).map(|place| ALPHABET[(number / base.pow(place) % base) as usize] as char).collect())
    }

    /// Reads what a player typed, in either case and with any spaces or hyphens.
    pub fn from_typed(text: &str) -> Self {
        let signs = text.chars().filter(|sign| !sign.is_whitespace() && *sign != '-');
        // One sign too many is enough to match no room.
        Self(signs.take(CODE_LENGTH as usize + 1).map(|sign| sign.to_ascii_uppercase()).collect())
    }

    /// As players see it.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A member's number, which its room never gives to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MemberId(pub u64);

/// One row of a roster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    /// Its number.
    pub id: MemberId,
    /// The player's name.
    pub name: String,
    /// False while the hub holds its place after a dropped connection.
    pub connected: bool,
}

/// A match that a room's host runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Match {
    /// Counts the room's matches from 1.
    pub number: u64,
    /// The host's key, for guests to pin.
    pub key: Option<Key>,
}

/// The whole state of a room.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Room {
    /// Its code.
    pub code: RoomCode,
    /// The most members that it takes.
    pub capacity: u16,
    /// Who may start and end matches: the first in the roster.
    pub host: MemberId,
    /// The roster, in the order in which they would host.
    pub members: Vec<Member>,
    /// The match, while one runs.
    #[serde(rename = "match")]
    pub running: Option<Match>,
}

/// What a relayed connection carries. The hub only passes it on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Service {
    /// The match.
    #[default]
    Game,
    /// Voice.
    Voice,
    /// Kill-cam clips.
    Clips,
}
