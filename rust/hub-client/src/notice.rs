//! What a hub's client tells its owner.

use tickwire_hub_protocol::{Fault, ListedServer, Room};
use tickwire_transport::Service;
use tickwire_websocket::Url;
use tickwire_wire::Token;

/// What a request was for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Errand {
    /// The list of servers.
    Browse,
    /// Seats to take at once.
    QuickPlay,
    /// Seats for a party that the game keeps itself.
    Reserve,
    /// A new room.
    Create,
    /// A room that has a code.
    Join,
    /// The start or end of the room's match.
    Match,
}

/// Why a request came to nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Denial {
    /// The hub's code, if it was the hub that said no.
    pub fault: Option<Fault>,
    /// For the player.
    pub sentence: String,
}

impl From<Fault> for Denial {
    fn from(fault: Fault) -> Self {
        Self { fault: Some(fault), sentence: fault.to_string() }
    }
}

impl From<&str> for Denial {
    fn from(sentence: &str) -> Self {
        Self { fault: None, sentence: sentence.into() }
    }
}

/// Something that has happened.
#[derive(Debug, PartialEq)]
pub enum Notice {
    /// More of the list of servers.
    Servers {
        /// The next of them.
        servers: Vec<ListedServer>,
        /// Whether the list is now whole.
        is_last: bool,
    },
    /// A server holds a seat for this player, who asked for it or whose room's host did.
    Seat(Box<ListedServer>, Token),
    /// A server holds the seats of [`Errand::Reserve`].
    Reserved(Box<ListedServer>, Vec<Token>),
    /// The player has entered a room.
    Entered(Room),
    /// The room is now so.
    Changed(Room),
    /// The player is no longer in the room, for this reason.
    Expelled(String),
    /// A guest waits at the relay. The host accepts it by dialling this URL.
    Incoming {
        /// It works once.
        url: Url,
        /// What the connection is for.
        service: Service,
        /// What a ban should remember.
        origin: String,
    },
    /// An errand failed, for this reason.
    Failed(Errand, Denial),
}
