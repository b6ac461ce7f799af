//! A member of the roster, as scripts see it.

use godot::prelude::*;
use tickwire_wire::{EntityId, PlayerInfo};

/// A human or a bot in the match.
///
/// The rules and each [NetSession] have their own copy. A player keeps one object for as long as it stays.
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
pub struct NetPlayer {
    /// The player's id, which its character shares. A human's is also its peer id, and the host's is 1.
    #[var(no_set)]
    id: i64,
    /// The name that the player chose, without control characters. Show it as plain text.
    #[var(no_set)]
    name: GString,
    /// Whether this is a bot. A human whose character the AI drives is not one.
    #[var(no_set)]
    is_bot: bool,
    /// For the rules: where a human joined from, as a ban remembers it. It is an IP address, `steam:ID`, or a relay's
    /// label for an address. It is empty on clients, for bots and for the host.
    #[var(no_set)]
    origin: GString,
}

impl NetPlayer {
    pub fn create(info: &PlayerInfo, origin: &str) -> Gd<Self> {
        Gd::from_object(Self {
            id: info.id.0.into(),
            name: GString::from(&info.name),
            is_bot: info.id.is_bot(),
            origin: origin.into(),
        })
    }

    pub fn id_of(player: &Gd<Self>) -> EntityId {
        EntityId(player.bind().id as u32)
    }

    /// The id of a player that a script had to give.
    pub fn required(player: Option<Gd<Self>>) -> Result<EntityId, String> {
        player.as_ref().map(Self::id_of).ok_or_else(|| "the player is null".into())
    }
}
