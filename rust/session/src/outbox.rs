//! The packets that a session wants sent, in one reused buffer.

use std::ops::Range;

use tickwire_wire::{Channel, ConnectionId};

/// Something for the transport to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Output<'a> {
    /// Send a packet.
    Packet(ConnectionId, Channel, &'a [u8]),
    /// End a connection, after what was sent on it.
    Disconnect(ConnectionId),
}

/// A channel, and where the bytes lie in the buffer.
type Packet = (Channel, Range<usize>);

/// Outputs in the order that they were made.
#[derive(Debug, Default)]
pub struct Outbox {
    bytes: Vec<u8>,
    entries: Vec<(ConnectionId, Option<Packet>)>,
}

impl Outbox {
    /// Queues the parts as one packet.
    pub(crate) fn send(&mut self, to: ConnectionId, channel: Channel, parts: &[&[u8]]) {
        let start = self.bytes.len();
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        self.entries.push((to, Some((channel, start..self.bytes.len()))));
    }

    /// Queues one packet for many, and stores it once.
    pub(crate) fn broadcast(&mut self, to: impl Iterator<Item = ConnectionId>, channel: Channel, bytes: &[u8]) {
        let range = self.bytes.len()..self.bytes.len() + bytes.len();
        self.bytes.extend_from_slice(bytes);
        self.entries.extend(to.map(|to| (to, Some((channel, range.clone())))));
    }

    pub(crate) fn disconnect(&mut self, connection: ConnectionId) {
        self.entries.push((connection, None));
    }

    /// Hands over every output, and empties the outbox.
    pub fn drain(&mut self, mut take: impl FnMut(Output)) {
        for (connection, packet) in self.entries.drain(..) {
            take(match packet {
                Some((channel, range)) => Output::Packet(connection, channel, &self.bytes[range]),
                None => Output::Disconnect(connection),
            });
        }
        self.bytes.clear();
    }
}
