//! The link simulator, for one direction of one connection.

use std::time::Duration;

use fastrand::Rng;
use tickwire_transport::parts::{BufferPool, Lane, Quota, Schedule};
use tickwire_transport::{Channel, Link};

use crate::packet::Packet;

/// What one service's connections share.
pub(crate) struct Simulator {
    pub link: Link,
    pub rng: Rng,
    pub buffers: BufferPool,
}

/// Holds packets until they are due. On a perfect link that is at once.
#[derive(Default)]
pub(crate) struct Delay {
    lane: Lane,
    last_reliable: Duration,
    held: Schedule<Packet>,
    quota: Quota,
}

impl Delay {
    /// Tells whether there was room.
    pub fn hold(&mut self, now: Duration, with: &mut Simulator, channel: Channel, bytes: &[u8], flush: u64) -> bool {
        let Simulator { link, rng, buffers } = with;
        let mut keep = |due| {
            let fits = self.quota.take(channel, bytes.len());
            if fits {
                self.held.insert(due, Packet { channel, bytes: buffers.copy_of(bytes), flush });
            }
            fits
        };
        if channel.is_reliable() {
            self.last_reliable = self.lane.arrival_with_resends(link, rng, now, bytes.len()).max(self.last_reliable);
            keep(self.last_reliable)
        } else {
            self.lane.arrivals(link, rng, now, bytes.len()).all(keep)
        }
    }

    pub fn pop_due(&mut self, now: Duration) -> Option<(Duration, Packet)> {
        self.held.pop_due(now).inspect(|(_, packet)| self.quota.release(packet.channel, packet.bytes.len()))
    }

    /// [`Duration::MAX`] if it is empty.
    pub fn next_due(&self) -> Duration {
        self.held.next_due().unwrap_or(Duration::MAX)
    }

    pub fn is_empty(&self) -> bool {
        self.held.is_empty()
    }
}
