//! Chooses when a client asks to connect, and when it gives up.

use std::time::Duration;

use tickwire_wire::ConnectionId;

/// A client that has no answer after this long gives up.
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(6);
/// The id under which a failed attempt is reported.
pub(crate) const NEVER_CONNECTED: ConnectionId = ConnectionId(0);
/// Attempts overlap, and the first to be answered wins.
pub(super) const MAX_ATTEMPTS: usize = 8;
/// ENet doubles its wait after each loss, so fresh attempts are what gets through a lossy link in time.
const NEXT_RETRY: Duration = Duration::from_secs(1);

pub(super) struct Dialer {
    next_attempt: Duration,
    pub deadline: Duration,
}

impl Dialer {
    pub fn new(deadline: Duration) -> Self {
        Self { next_attempt: Duration::ZERO, deadline }
    }

    /// Whether it is time for another attempt, which is then counted as made.
    pub fn take_turn(&mut self, now: Duration) -> bool {
        let is_due = now >= self.next_attempt;
        if is_due {
            self.next_attempt = now + NEXT_RETRY;
        }
        is_due
    }
}
