//! Where a hub is, and the URLs under it.

use std::net::IpAddr;

use tickwire_hub_protocol::{Ticket, check_game};
use tickwire_websocket::{Trust, Url};

/// The way to one game's namespace on a hub. Every URL is made here, so a hub cannot have its clients dial another.
#[derive(Clone)]
pub struct HubAddress {
    url: Url,
    game: String,
    /// The local address to connect from.
    pub bind: Option<IpAddr>,
    /// Who may sign the hub's certificate.
    pub trust: Trust,
}

impl HubAddress {
    /// Reads an `http`, `https`, `ws` or `wss` URL, or says in a sentence what is wrong.
    pub fn new(url: &str, game: &str) -> Result<Self, String> {
        check_game(game)?;
        let url = url.parse::<Url>().map_err(|error| format!("The hub's URL is wrong. {error}"))?;
        Ok(Self { url, game: game.into(), bind: None, trust: Trust::default() })
    }

    /// Whether both lead to the same namespace, from the same address.
    pub fn is_same(&self, other: &Self) -> bool {
        (&self.url, &self.game, self.bind) == (&other.url, &other.game, other.bind)
    }

    pub(crate) fn control(&self) -> Url {
        self.url.join("v1/connect").with_query("game", &self.game)
    }

    pub(crate) fn relay(&self, ticket: Ticket) -> Url {
        self.url.join("v1/relay").with_query("ticket", &ticket.to_string())
    }

    pub(crate) fn accept(&self, ticket: Ticket) -> Url {
        self.url.join("v1/accept").with_query("ticket", &ticket.to_string())
    }
}
