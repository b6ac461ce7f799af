//! Asks the processor ahead of time for what taking each player's commands will touch.
//!
//! A tick starts with cold caches. One packet then waits for a dozen reads of memory, each of which needs the last.
//! Asked for together, for all players, they overlap.

use prefetch_index::prefetch_index;

use super::Server;
use super::peer::Peer;

/// Asks for the line in which a value starts.
pub(super) fn prefetch<T>(value: &T) {
    prefetch_index(std::slice::from_ref(value), 0);
}

impl Server {
    /// Call it before a tick's packets. It changes nothing, and makes [`Self::receive`] quicker.
    pub fn expect_commands(&self) {
        let seats = || self.roster.peers.iter().filter_map(Peer::seat);
        for peer in &self.roster.peers {
            prefetch(&peer.id);
            prefetch(&peer.conduct);
        }
        for seat in seats() {
            prefetch(&seat.input);
            prefetch(&seat.sender.log.ring);
            prefetch(&seat.sender.log.round_trip);
            prefetch(&seat.sender.log.congestion);
        }
        for seat in seats() {
            seat.input.prefetch();
            seat.sender.log.prefetch();
        }
    }
}
