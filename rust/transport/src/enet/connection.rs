//! One established ENet connection: its settings, its reliable backlog and how it ends.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use rusty_enet::{Packet, Peer, Socket};
use tickwire_wire::{Channel, ConnectionId};

use crate::Loss;
use crate::quota::{RELIABLE_QUOTA, cost};
use crate::secure::TunnelId;
use crate::traffic::Meter;

/// A connection that hears nothing for this long has timed out.
pub const SILENCE_TIMEOUT: Duration = Duration::from_secs(10);
/// A connection that has sent nothing for this long sends a ping, so that heavy loss does not look like silence.
pub(super) const KEEP_ALIVE: Duration = Duration::from_millis(250);
/// How long a closing connection waits for its last reliable packets to be acknowledged.
pub(super) const LINGER: Duration = Duration::from_secs(5);
/// ENet's own time-out ends a healthy connection when a single packet is unlucky several times, so it is kept far off.
const ENET_TIMEOUT_MS: u32 = 3_600_000;

/// The reasons that a goodbye can carry, by code. ENet gives 0 for its own time-out.
const GOODBYES: [Loss; 4] = [Loss::TimedOut, Loss::Closed, Loss::Overloaded, Loss::Full];

pub(super) fn goodbye_code(loss: &Loss) -> u32 {
    GOODBYES.iter().position(|known| known == loss).unwrap_or(1) as u32
}

pub(super) fn loss_of_goodbye(code: u32) -> Loss {
    GOODBYES.get(code as usize).cloned().unwrap_or(Loss::Closed)
}

pub(super) struct Connection {
    pub id: ConnectionId,
    pub tunnel: TunnelId,
    pub meter: Meter,
    /// Set once the owner is done with the connection: when to stop waiting, and the reason to give.
    pub closing: Option<(Duration, Loss)>,
    /// Reliable packets from the oldest unacknowledged one on. ENet lets go of its reference on acknowledgement.
    /// Counting from the oldest also bounds what the receiver must hold while it waits for that one.
    backlog: VecDeque<Arc<[u8]>>,
    backlog_cost: usize,
}

impl Connection {
    pub fn open<S: Socket>(id: ConnectionId, tunnel: TunnelId, peer: &mut Peer<S>) -> Self {
        peer.set_timeout(u32::MAX, ENET_TIMEOUT_MS, ENET_TIMEOUT_MS);
        // With no deceleration the throttle never drops a packet. The session chooses its own send rate.
        peer.set_throttle(5000, 32, 0);
        Self { id, tunnel, meter: Meter::default(), closing: None, backlog: VecDeque::new(), backlog_cost: 0 }
    }

    /// The packet to give to ENet, or `None` if it is reliable and the backlog has no room.
    pub fn packet(&mut self, channel: Channel, bytes: &[u8]) -> Option<Packet> {
        if !channel.is_reliable() {
            return Some(Packet::always_unreliable_unsequenced(bytes));
        }
        self.forget_acknowledged();
        if self.backlog_cost + cost(bytes.len()) > RELIABLE_QUOTA {
            return None;
        }
        let shared = Arc::<[u8]>::from(bytes);
        self.backlog_cost += cost(bytes.len());
        self.backlog.push_back(Arc::clone(&shared));
        Some(Packet::reliable(Box::new(shared)))
    }

    pub fn forget_acknowledged(&mut self) {
        while let Some(bytes) = self.backlog.pop_front_if(|bytes| Arc::strong_count(bytes) == 1) {
            self.backlog_cost -= cost(bytes.len());
        }
    }

    /// Whether a resend may soon be due.
    pub fn is_waiting(&self) -> bool {
        self.closing.is_some()
            || self.backlog.back().into_iter().chain(self.backlog.front()).any(|bytes| Arc::strong_count(bytes) > 1)
    }
}
