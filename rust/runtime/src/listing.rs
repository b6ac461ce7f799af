//! What a server tells browsers about itself.

use tickwire_session::{Game, Level, ServerOptions};
use tickwire_transport::ServerInfo;
use tickwire_wire::PROTOCOL_VERSION;

/// The part of a server's public description that its owner chooses.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// The server's name.
    pub name: String,
    /// Whether it has no player of its own.
    pub dedicated: bool,
    /// Tells this run from every other.
    pub instance: u64,
    /// The game's own public settings, by name.
    pub rules: Vec<(String, String)>,
}

impl Listing {
    /// The answer to a query, but for the players. It needs no server, so a port can answer before the rules are ready.
    pub fn describe(&self, game: &Game, level: &Level, options: &ServerOptions) -> ServerInfo {
        let rules = [
            ("tick_rate", options.rate.per_second().to_string()),
            ("max_rewind_ms", options.max_rewind.as_millis().to_string()),
            ("reconnect_seconds", options.grace.as_secs().to_string()),
        ];
        let rules = rules.into_iter().map(|(name, value)| (name.to_owned(), value));
        ServerInfo {
            name: self.name.clone(),
            level: level.name.clone(),
            game: game.spec().name.clone(),
            version: PROTOCOL_VERSION.to_string(),
            max_players: options.max_players as u16,
            dedicated: self.dedicated,
            instance: self.instance,
            has_password: !options.password.is_empty(),
            rules: rules.chain(self.rules.iter().cloned()).collect(),
            ..ServerInfo::default()
        }
    }
}
