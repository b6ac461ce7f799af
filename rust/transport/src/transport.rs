//! The trait that every transport implements, and the events that it reports.

use std::fmt;
use std::time::Duration;

use tickwire_wire::{Channel, ConnectionId, Handshake, Refusal};

use crate::{Link, ServerInfo, Traffic};

/// Something that happened to a connection.
#[derive(Clone, Debug, PartialEq)]
pub enum Event<'a> {
    /// The connection now carries packets.
    Connected(ConnectionId),
    /// A packet arrived.
    Packet {
        /// Who sent it.
        from: ConnectionId,
        /// The channel that it was sent on.
        channel: Channel,
        /// Its contents, valid until the next call to the transport.
        bytes: &'a [u8],
        /// When it arrived, which may be well before it is polled.
        at: Duration,
    },
    /// The connection ended. An attempt to connect that fails reports this alone.
    Disconnected(ConnectionId, Loss),
}

/// Why a connection ended. It displays as a sentence for the player.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Loss {
    /// The other end left.
    Closed,
    /// The other end fell silent.
    TimedOut,
    /// The server never answered.
    Unreachable,
    /// This host name has no address.
    Unresolved(String),
    /// Reliable packets piled up past a queue's limit. Ending the connection is the only way not to lose them silently.
    Overloaded,
    /// The listener already has all the connections that it takes.
    Full,
    /// The other end, or something on the way to it, said no, in this sentence.
    Refused(Refusal, String),
}

impl Loss {
    /// The code, if somebody said no.
    pub fn refusal(&self) -> Option<Refusal> {
        match self {
            Self::Full => Some(Refusal::Full),
            Self::Refused(refusal, _) => Some(*refusal),
            _ => None,
        }
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Closed => f.write_str("The other side closed the connection."),
            Self::TimedOut => f.write_str("The connection timed out."),
            Self::Unreachable => f.write_str("The server did not answer. Check its address and port."),
            Self::Unresolved(host) => write!(f, "Unknown host \"{host}\". Check the spelling of its name."),
            Self::Overloaded => f.write_str("The connection could not keep up with the data sent over it."),
            Self::Full => f.write_str("The server is full."),
            Self::Refused(_, sentence) => f.write_str(sentence),
        }
    }
}

/// Connections that carry packets. `now` counts from any epoch that both ends of an in-memory link share.
pub trait Transport: Send {
    /// The next event. Call it regularly until it gives `None`: it also drives resends and time-outs.
    fn poll(&mut self, now: Duration) -> Option<Event<'_>>;

    /// Queues a packet. An unknown connection is ignored. A packet over [`Channel::max_bytes`] is dropped and counted.
    fn send(&mut self, now: Duration, to: ConnectionId, channel: Channel, bytes: &[u8]);

    /// Sends what is queued.
    fn flush(&mut self, now: Duration);

    /// Ends a connection once its queued reliable packets are delivered, or after a bounded wait.
    /// The caller gets no further events for it.
    fn disconnect(&mut self, now: Duration, connection: ConnectionId);

    /// Simulates a bad link, in both directions, on every connection. Values past [`Link::validate`] are clamped.
    fn set_link(&mut self, link: Link);

    /// The figures of one open connection.
    fn traffic(&self, connection: ConnectionId) -> Option<Traffic>;

    /// The figures of everything that this transport has carried, ended connections included.
    fn total_traffic(&self) -> Traffic;

    /// What a password's proof is bound to. Only a connection within one process has none, so a transport that wraps
    /// another must pass this on.
    fn handshake(&self, _connection: ConnectionId) -> Option<Handshake> {
        None
    }

    /// What a ban of this connection should remember: its IP address, or the account or label that stands for one.
    fn origin(&self, _connection: ConnectionId) -> Option<String> {
        None
    }

    /// Sets what server queries are answered with. A listener answers none until it is first told.
    fn advertise(&mut self, _info: &ServerInfo) {}
}

impl<T: Transport + ?Sized> Transport for Box<T> {
    fn poll(&mut self, now: Duration) -> Option<Event<'_>> {
        (**self).poll(now)
    }

    fn send(&mut self, now: Duration, to: ConnectionId, channel: Channel, bytes: &[u8]) {
        (**self).send(now, to, channel, bytes);
    }

    fn flush(&mut self, now: Duration) {
        (**self).flush(now);
    }

    fn disconnect(&mut self, now: Duration, connection: ConnectionId) {
        (**self).disconnect(now, connection);
    }

    fn set_link(&mut self, link: Link) {
        (**self).set_link(link);
    }

    fn traffic(&self, connection: ConnectionId) -> Option<Traffic> {
        (**self).traffic(connection)
    }

    fn total_traffic(&self) -> Traffic {
        (**self).total_traffic()
    }

    fn handshake(&self, connection: ConnectionId) -> Option<Handshake> {
        (**self).handshake(connection)
    }

    fn origin(&self, connection: ConnectionId) -> Option<String> {
        (**self).origin(connection)
    }

    fn advertise(&mut self, info: &ServerInfo) {
        (**self).advertise(info);
    }
}
