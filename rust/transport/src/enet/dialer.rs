//! Chooses when a client tries which of a server's addresses.

use std::net::SocketAddr;
use std::time::Duration;

use tickwire_wire::ConnectionId;

/// A client that has no answer after this long gives up.
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(6);
/// The id under which a failed attempt is reported.
pub(crate) const NEVER_CONNECTED: ConnectionId = ConnectionId(0);
/// Attempts overlap, and the first to be answered wins.
pub(super) const MAX_ATTEMPTS: usize = 16;
/// The head start that one address has over the next.
const NEXT_ADDRESS: Duration = Duration::from_millis(250);
/// ENet doubles its wait after each loss, so fresh attempts are what gets through a lossy link in time.
const NEXT_RETRY: Duration = Duration::from_secs(1);

pub(super) struct Dialer {
    addresses: Vec<SocketAddr>,
    attempts: usize,
    next_attempt: Duration,
    pub deadline: Duration,
}

impl Dialer {
    pub fn new(now: Duration, addresses: &[SocketAddr], deadline: Duration) -> Self {
        let deadline = if addresses.is_empty() { now } else { deadline };
        Self { addresses: addresses.to_vec(), attempts: 0, next_attempt: now, deadline }
    }

    /// The address to try now, if it is time for another.
    pub fn next_address(&mut self, now: Duration) -> Option<SocketAddr> {
        if now < self.next_attempt {
            return None;
        }
        let address = self.addresses[self.attempts.checked_rem(self.addresses.len())?];
        self.attempts += 1;
        self.next_attempt = now + if self.attempts < self.addresses.len() { NEXT_ADDRESS } else { NEXT_RETRY };
        Some(address)
    }
}
