//! What a session wants sent: each player's stream, and the packets that are ready, in one reused buffer.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use tickwire_wire::{Channel, ConnectionId, Life};

use crate::stream::{Pace, Sender};

/// Something for the transport to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Output<'a> {
    /// Send a packet.
    Packet(ConnectionId, Channel, &'a [u8]),
    /// End a connection, after what was sent on it.
    Disconnect(ConnectionId),
}

/// Packets, in the order that they were made.
#[derive(Debug, Default)]
struct Packets {
    bytes: Vec<u8>,
    entries: Vec<(ConnectionId, Channel, Range<usize>)>,
}

impl Packets {
    fn add(&mut self, to: ConnectionId, channel: Channel, parts: &[&[u8]]) {
        let start = self.bytes.len();
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        self.entries.push((to, channel, start..self.bytes.len()));
    }
}

/// A session's outputs. A stream is known by the last connection that it had.
#[derive(Debug, Default)]
pub struct Outbox {
    packets: Packets,
    ended: Vec<ConnectionId>,
    streams: BTreeMap<ConnectionId, Sender>,
}

impl Outbox {
    /// Queues the parts as one packet, outside any stream.
    pub(crate) fn send_packet(&mut self, to: ConnectionId, channel: Channel, parts: &[&[u8]]) {
        self.packets.add(to, channel, parts);
    }

    /// Queues a record in a connection's stream or, before it has one, as a packet of its own.
    pub(crate) fn send(&mut self, to: ConnectionId, channel: Channel, life: Life, record: &[u8]) {
        match self.streams.get_mut(&to) {
            Some(stream) => stream.push(channel, life, record),
            None => self.packets.add(to, channel, &[record]),
        }
    }

    /// Queues one record for many.
    pub(crate) fn broadcast(
        &mut self,
        to: impl Iterator<Item = ConnectionId>,
        channel: Channel,
        life: Life,
        record: &[u8],
    ) {
        to.for_each(|to| self.send(to, channel, life, record));
    }

    /// Starts a stream on a connection. It goes on from the stream of `last`, if that has one.
    pub(crate) fn open_stream(&mut self, connection: ConnectionId, last: ConnectionId) {
        let mut stream = self.streams.remove(&last).unwrap_or_default();
        stream.open();
        self.streams.insert(connection, stream);
    }

    pub(crate) fn stream(&mut self, connection: ConnectionId) -> Option<&mut Sender> {
        self.streams.get_mut(&connection)
    }

    /// Makes packets of what each stream may send now.
    pub(crate) fn pack_streams(&mut self, mut pace: Option<(&mut Pace, Duration)>) {
        for (&to, stream) in &mut self.streams {
            let pace = pace.as_mut().map(|(pace, now)| (&mut **pace, *now));
            stream.send(pace, |channel, parts| self.packets.add(to, channel, parts));
        }
    }

    /// Ends a connection's stream with a control record, which arrives after all that can still be sent.
    pub(crate) fn send_last(&mut self, to: ConnectionId, record: &[u8]) {
        let has_gone = self.streams.remove(&to).filter(Sender::is_open).is_some_and(|mut stream| {
            stream.push_barrier(Life::Fleeting);
            stream.push(Channel::Control, Life::Fleeting, record);
            stream.send_last(|channel, parts| self.packets.add(to, channel, parts))
        });
        if !has_gone {
            self.packets.add(to, Channel::Control, &[record]);
        }
    }

    /// Ends a connection. Its stream keeps what lasts, for the next one.
    pub(crate) fn disconnect(&mut self, connection: ConnectionId) {
        self.streams.get_mut(&connection).map(Sender::close);
        self.ended.push(connection);
    }

    /// Forgets a stream that will have no next connection.
    pub(crate) fn forget_stream(&mut self, connection: ConnectionId) {
        self.streams.remove(&connection);
    }

    /// Hands over every output that is ready. Reliable packets go first, since a snapshot may name what they spawn.
    pub fn drain(&mut self, mut take: impl FnMut(Output)) {
        let Packets { bytes, entries } = &mut self.packets;
        for is_reliable in [true, false] {
            for (to, channel, range) in entries.iter().filter(|(_, channel, _)| channel.is_reliable() == is_reliable) {
                take(Output::Packet(*to, *channel, &bytes[range.clone()]));
            }
        }
        self.ended.drain(..).map(Output::Disconnect).for_each(take);
        entries.clear();
        bytes.clear();
    }
}
