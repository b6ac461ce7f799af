//! What the socket thread has heard in the owner's place, until the owner polls.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use tickwire_wire::{Channel, ConnectionId, Handshake};

use crate::Loss;
use crate::handover::{RESERVED_REPORTS, SHARED_REPORTS};
use crate::quota::Quota;
use crate::secure::Origin;

/// The room that is kept once a long stall has been made up.
const KEPT_REPORTS: usize = 2048;
const KEPT_BYTES: usize = 256 << 10;

/// What the owner may ask of a connection until it has heard of its end.
pub(super) struct Details {
    pub origin: Option<Origin>,
    pub handshake: Option<Handshake>,
}

/// An event without its packet's bytes.
pub(super) enum Report {
    Connected(ConnectionId, Box<Details>),
    Packet { from: ConnectionId, channel: Channel, length: usize, at: Duration },
    Disconnected(ConnectionId, Loss),
}

#[derive(Default)]
pub(super) struct Inbox {
    reports: VecDeque<Report>,
    bytes: VecDeque<u8>,
    unread: HashMap<ConnectionId, Quota>,
}

impl Inbox {
    /// Whether the owner is so far behind that no connection may be added.
    pub fn is_crowded(&self) -> bool {
        self.reports.len() >= SHARED_REPORTS
    }

    /// Adds a report with its packet, if it has one, and tells whether there was room. Only a packet can lack it.
    pub fn push(&mut self, report: Report, packet: &[u8]) -> bool {
        if let Report::Packet { from, channel, length, .. } = report {
            let is_crowded = self.is_crowded();
            let unread = self.unread.entry(from).or_default();
            if is_crowded && unread.most_packets(channel) >= RESERVED_REPORTS || !unread.take(channel, length) {
                return false;
            }
            self.bytes.extend(packet);
        }
        self.reports.push_back(report);
        true
    }

    /// Takes the oldest report, and puts its packet in `packet`.
    pub fn pop(&mut self, packet: &mut Vec<u8>) -> Option<Report> {
        let report = self.reports.pop_front()?;
        if let Report::Packet { from, channel, length, .. } = report {
            self.unread[&from].release(channel, length);
            packet.clear();
            packet.extend(self.bytes.drain(..length));
        }
        if self.reports.is_empty() {
            self.unread.clear();
            self.reports.shrink_to(KEPT_REPORTS);
            self.bytes.shrink_to(KEPT_BYTES);
        }
        Some(report)
    }
}
