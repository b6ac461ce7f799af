//! Limits how much of one connection's traffic may wait in a queue.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tickwire_wire::Channel;

/// Past this much waiting, a connection ends as overloaded.
pub const RELIABLE_QUOTA: usize = 2 << 20;
/// Past this much waiting, new unreliable packets are dropped and counted.
const UNRELIABLE_QUOTA: usize = 1 << 20;
/// The least that a packet counts for, which bounds their number too.
const MIN_COST: usize = 256;
/// The most packets that one [`Quota`] admits.
pub const MAX_QUEUED_PACKETS: usize = (RELIABLE_QUOTA + UNRELIABLE_QUOTA) / MIN_COST;

/// What a packet of this length counts for against a quota.
pub fn cost(length: usize) -> usize {
    length.max(MIN_COST)
}

/// One connection's share of a queue between two threads. One thread takes, and the other releases.
/// Reliable and unreliable packets are counted apart, so that neither crowds out the other.
#[derive(Default)]
pub struct Quota([AtomicUsize; 2]);

impl Quota {
    fn used(&self, channel: Channel) -> &AtomicUsize {
        &self.0[usize::from(channel.is_reliable())]
    }

    /// Counts a packet in, unless it does not fit.
    pub fn take(&self, channel: Channel, length: usize) -> bool {
        let limit = if channel.is_reliable() { RELIABLE_QUOTA } else { UNRELIABLE_QUOTA };
        let fits = self.used(channel).load(Relaxed) + cost(length) <= limit;
        if fits {
            self.used(channel).fetch_add(cost(length), Relaxed);
        }
        fits
    }

    /// Counts a packet out.
    pub fn release(&self, channel: Channel, length: usize) {
        self.used(channel).fetch_sub(cost(length), Relaxed);
    }

    /// An upper bound on the waiting packets that are as reliable as `channel`.
    pub fn most_packets(&self, channel: Channel) -> usize {
        self.used(channel).load(Relaxed) / MIN_COST
    }
}
