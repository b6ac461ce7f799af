//! What a server's thread and those who watch over it tell each other, without waiting.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tickwire_runtime::Companion;
use tickwire_session::Server;
use tickwire_wire::SidePorts;

/// A server's signs of life. Clones share them, and the one that rides on the server as a [`Companion`] keeps them up.
#[derive(Clone, Default)]
pub struct Pulse(Arc<Signs>);

#[derive(Default)]
struct Signs {
    ticks: AtomicU64,
    /// Whether a human has joined, or the server has been allocated to some.
    is_taken: AtomicBool,
    /// When a taken server last had a human, or was taken; and the time of its last tick. Both in milliseconds.
    occupied_at: AtomicU64,
    ticked_at: AtomicU64,
    /// The side channels' ports as the outside knows them.
    side_ports: OnceLock<SidePorts>,
}

impl Pulse {
    /// Notes a tick.
    pub fn beat(&self, now: Duration, has_humans: bool) {
        let (signs, now) = (&self.0, now.as_millis() as u64);
        signs.ticks.fetch_add(1, Relaxed);
        if has_humans {
            self.take();
        }
        if has_humans || !self.is_taken() {
            signs.occupied_at.store(now, Relaxed);
        }
        signs.ticked_at.store(now, Relaxed);
    }

    /// How long a server that was taken has been without a human. One who may still reconnect counts.
    pub fn empty_for(&self) -> Duration {
        // Read in this order, a tick in between can only shorten the answer.
        let ticked_at = self.0.ticked_at.load(Relaxed);
        Duration::from_millis(ticked_at.saturating_sub(self.0.occupied_at.load(Relaxed)))
    }

    /// The ports to tell players of, given those that are bound. A channel that has no socket gets no port.
    pub fn side_ports(&self, bound: SidePorts) -> SidePorts {
        let outside = self.0.side_ports.get().copied().unwrap_or_default();
        let choose =
            |bound: Option<u16>, outside: Option<u16>| bound.map(|port| outside.filter(|_| port != 0).unwrap_or(port));
        SidePorts { voice: choose(bound.voice, outside.voice), clips: choose(bound.clips, outside.clips) }
    }

    pub(crate) fn map_side_ports(&self, outside: SidePorts) {
        let _ = self.0.side_ports.set(outside);
    }

    pub(crate) fn ticks(&self) -> u64 {
        self.0.ticks.load(Relaxed)
    }

    pub(crate) fn take(&self) {
        self.0.is_taken.store(true, Relaxed);
    }

    pub(crate) fn is_taken(&self) -> bool {
        self.0.is_taken.load(Relaxed)
    }
}

impl Companion for Pulse {
    fn after_tick(&mut self, now: Duration, server: &mut Server) {
        self.beat(now, server.players().iter().any(|player| !player.info.id.is_bot()));
        server.set_side_ports(self.side_ports(server.side_ports()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_is_empty_only_after_it_has_been_taken() {
        let pulse = Pulse::default();
        for (second, has_humans, empty) in [(100, false, 0), (200, true, 0), (230, false, 30), (240, true, 0)] {
            pulse.beat(Duration::from_secs(second), has_humans);
            assert_eq!(pulse.empty_for().as_secs(), empty, "at {second} s");
        }
    }
}
