//! Follows a client to a new address, once the client has shown that it receives there.
//!
//! Anyone who sees a datagram can send a copy from a victim's address. So the new address gets only small probes, and
//! the match goes on to the old one, until a probe comes back.

use std::net::SocketAddr;
use std::time::Duration;

use super::Origin;
use crate::random_bytes;

/// The least time between two probes of one tunnel.
const PROBE_INTERVAL: Duration = Duration::from_millis(100);

pub(super) type Secret = [u8; 8];

pub(super) struct Path {
    address: SocketAddr,
    origin: Origin,
    candidate: Option<(SocketAddr, Secret)>,
    next_probe: Duration,
}

impl Path {
    pub fn new(address: SocketAddr) -> Self {
        Self { address, origin: Origin::new(address.ip()), candidate: None, next_probe: Duration::ZERO }
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// Notes where the newest authentic datagram came from, and gives the secret to probe that address with, if due.
    pub fn heard_from(&mut self, now: Duration, from: SocketAddr) -> Option<Secret> {
        if from == self.address || now < self.next_probe {
            return None;
        }
        self.next_probe = now + PROBE_INTERVAL;
        self.candidate.take_if(|(address, _)| *address != from);
        Some(self.candidate.get_or_insert_with(|| (from, random_bytes())).1)
    }

    /// Moves, if this is the secret that was sent to this address.
    pub fn probe_returned(&mut self, from: SocketAddr, secret: &[u8]) {
        if self.candidate.take_if(|(address, sent)| *address == from && sent == secret).is_some() {
            self.address = from;
            self.origin.set(from.ip());
        }
    }
}
