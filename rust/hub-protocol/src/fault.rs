//! Why the hub says no.

use serde::{Deserialize, Serialize};

/// A refusal. It displays as a sentence for the player, short enough to be a WebSocket's reason for closing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each sentence documents its variant")]
pub enum Fault {
    #[error("The hub could not read the request.")]
    BadRequest,
    #[error("The hub has nothing at this address. Check its URL and its version.")]
    NotFound,
    #[error("The message was larger than the hub takes.")]
    TooLarge,
    #[error("Too many requests came from your address. Wait a moment.")]
    TooFast,
    #[error("The connection could not keep up with the hub.")]
    TooSlow,
    #[error("The connection to the hub timed out.")]
    Silent,
    #[error("Too many connections to the hub come from your address.")]
    TooManyConnections,
    #[error("The hub is full. Try again later.")]
    HubFull,
    #[error("The hub is shutting down.")]
    ShuttingDown,
    #[error("No server has room right now.")]
    NoServer,
    #[error("No room has that code.")]
    WrongCode,
    #[error("Too many wrong codes came from your address. Wait a moment.")]
    TooManyGuesses,
    #[error("The room is full.")]
    RoomFull,
    #[error("The room is for another version of the game.")]
    WrongVersion,
    #[error("You are already in a room.")]
    AlreadyInRoom,
    #[error("You are not in a room.")]
    NotInRoom,
    #[error("Only the room's host can do that.")]
    NotHost,
    #[error("The room has closed, or your place in it has lapsed.")]
    WrongTicket,
    #[error("Your place was taken over by a newer connection.")]
    Replaced,
    #[error("The room has no match running.")]
    NoMatch,
    #[error("The room's host does not answer.")]
    HostSilent,
    #[error("The host ended the match.")]
    MatchEnded,
    #[error("The host left the room.")]
    HostLeft,
    #[error("The player left the room.")]
    MemberLeft,
    #[error("The player who called is no longer waiting.")]
    NoCaller,
    /// A code from a later version of the hub.
    #[error("The hub refused.")]
    #[serde(other)]
    Other,
}

impl Fault {
    /// Its name in JSON and in metrics.
    pub fn code(self) -> String {
        crate::json(&self).trim_matches('"').to_owned()
    }
}
