//! All that Tickwire does over Steam, above a thin trait.
//!
//! A [`Station`] is one signed-in account. Its [`Pump`] is the only code that calls [`api::Steam`], and transports talk
//! to it over queues, so no tick waits for Steam. Below the trait is either Valve's library, reached through
//! [`interface`], or the [`fake`].

pub mod api;
mod ending;
pub mod fake;
mod id;
pub mod interface;
mod listing;
mod mail;
mod party;
mod pump;
mod station;
mod transport;
mod worker;

pub use id::{LobbyId, SCHEME, SteamId};
pub use listing::{ListedServer, MAX_SERVERS};
pub use party::{Destination, MAX_PARTY, Party};
pub use pump::Pump;
pub use station::{News, Station};
pub use transport::{SteamDial, SteamTransport};
