//! What rides along on a server's thread: recording, voice routing, listings.

use std::time::Duration;

use tickwire_session::{Server, ServerEvent};
use tickwire_transport::ServerInfo;

/// Follows a match for the sake of some other thread. No call may wait, since the next tick would wait too.
pub trait Companion: Send {
    /// Hears of an event before the rules do.
    fn event(&mut self, _server: &Server, _event: &ServerEvent) {}

    /// Runs after each tick, once its packets have left.
    fn after_tick(&mut self, _now: Duration, _server: &mut Server) {}

    /// Runs once as the match ends, for what was done after its last tick.
    fn closing(&mut self, _server: &mut Server) {}

    /// Hears what the server tells browsers, twice a second.
    fn advertise(&mut self, _info: &ServerInfo) {}

    /// Adds its own figures to the server's report, under names that no other part uses.
    fn figures(&self, _figures: &mut Vec<(&'static str, f64)>) {}
}
