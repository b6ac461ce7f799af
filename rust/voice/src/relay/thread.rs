//! Runs a relay in real time, apart from the server's tick.

use std::io;
use std::time::Duration;

use super::{Relay, RelayStats, Routing};
use crate::latest::Latest;
use crate::worker::Worker;

/// The longest that a packet waits for the thread: while anyone speaks, after a quiet second, and with nobody there.
const REST_BUSY: Duration = Duration::from_millis(2);
const REST_QUIET: Duration = Duration::from_millis(8);
const REST_EMPTY: Duration = Duration::from_millis(100);
const STATS_INTERVAL: Duration = Duration::from_millis(100);

/// A relay's thread. No call waits for it, except dropping, which joins it.
pub struct RelayThread {
    routing: Latest<Routing>,
    stats: (Latest<RelayStats>, RelayStats),
    _worker: Worker,
}

impl RelayThread {
    /// Starts the thread.
    pub fn start(mut relay: Relay) -> io::Result<Self> {
        let (routing, stats) = (Latest::new(), Latest::new());
        let (routings, reports) = (routing.clone(), stats.clone());
        let (mut busy_until, mut next_report) = (Duration::ZERO, Duration::ZERO);
        let worker = Worker::start("tickwire-relay", move |now| {
            if let Some(routing) = routings.take() {
                relay.routing = routing;
            }
            let received = relay.stats.received;
            relay.run(now);
            if relay.stats.received != received {
                busy_until = now + Duration::from_secs(1);
            }
            if now >= next_report {
                next_report = now + STATS_INTERVAL;
                reports.put(relay.stats());
            }
            match relay.ears.len() {
                0 | 1 => REST_EMPTY,
                _ if now < busy_until => REST_BUSY,
                _ => REST_QUIET,
            }
        })?;
        Ok(Self { routing, stats: (stats, RelayStats::default()), _worker: worker })
    }

    /// Replaces the routing.
    pub fn route(&self, routing: Routing) {
        self.routing.put(routing);
    }

    /// What the relay has done, to within a tenth of a second.
    pub fn stats(&mut self) -> RelayStats {
        self.stats.1 = self.stats.0.take().unwrap_or(self.stats.1);
        self.stats.1
    }
}
