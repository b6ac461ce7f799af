//! Encryption beneath ENet: a handshake opens a tunnel, and every datagram in it is sealed. No I/O, and no clock.

mod acceptor;
mod connector;
mod doorman;
mod format;
pub mod noise;
mod origin;
mod path;
mod sealer;
mod window;

use std::net::SocketAddr;
use std::time::Duration;

use tickwire_wire::Handshake;

pub(crate) use acceptor::Acceptor;
pub(crate) use connector::Connector;
pub(crate) use format::{Content, MAX_OVERHEAD, Scratch};
pub(crate) use origin::Origin;
pub use origin::origin_of;

use format::Direction;

/// One handshake's worth of keys. It stands for the peer wherever the peer's address goes, and is never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TunnelId(u64);

impl TunnelId {
    /// A small number that no other open tunnel of the socket has.
    pub fn slot(self) -> usize {
        usize::from(self.0 as format::Slot)
    }
}

/// What became of a datagram.
pub(crate) enum Opened<'a> {
    /// It was authentic and fresh, and held this.
    Payload(TunnelId, Content, &'a [u8]),
    /// It was a step of a handshake, or of checking a new address.
    Handled,
    /// It was malformed, altered, replayed or over a limit.
    Rejected,
}

/// Sends a datagram of the tunnels' own.
pub(crate) type Outlet<'a> = &'a mut dyn FnMut(SocketAddr, &[u8]);

/// The tunnels of one socket.
pub(crate) enum Tunnels {
    Listener(Box<Acceptor>),
    Client(Box<Connector>),
}

impl Tunnels {
    pub fn is_listener(&self) -> bool {
        matches!(self, Self::Listener(_))
    }

    pub fn client(&mut self) -> Option<&mut Connector> {
        match self {
            Self::Listener(_) => None,
            Self::Client(connector) => Some(connector),
        }
    }

    /// What sealing adds to a datagram that this end sends.
    pub fn sent_overhead(&self) -> usize {
        if self.is_listener() { Direction::ToClient } else { Direction::ToServer }.overhead()
    }

    /// What opening takes from a datagram that this end receives.
    pub fn received_overhead(&self) -> usize {
        if self.is_listener() { Direction::ToServer } else { Direction::ToClient }.overhead()
    }

    pub fn open<'a>(
        &mut self,
        now: Duration,
        from: SocketAddr,
        datagram: &[u8],
        scratch: &'a mut Scratch,
        outlet: Outlet,
    ) -> Opened<'a> {
        match self {
            Self::Listener(acceptor) => acceptor.open(now, from, datagram, scratch, outlet),
            Self::Client(connector) => connector.open(from, datagram, scratch, outlet),
        }
        .unwrap_or(Opened::Rejected)
    }

    /// The datagram that carries `payload`, and where to send it, unless the tunnel has closed.
    pub fn seal<'a>(
        &mut self,
        id: TunnelId,
        content: Content,
        payload: &[u8],
        out: &'a mut Scratch,
    ) -> Option<(SocketAddr, &'a [u8])> {
        match self {
            Self::Listener(acceptor) => acceptor.seal(id, content, payload, out),
            Self::Client(connector) => connector.seal(content, payload, out),
        }
    }

    /// Resends a client's hello, and ends a listener's stale handshakes.
    pub fn keep_up(&mut self, now: Duration, outlet: Outlet) {
        match self {
            Self::Listener(acceptor) => acceptor.expire(now),
            Self::Client(connector) => connector.keep_calling(now, outlet),
        }
    }

    /// Asks the processor for what opening a datagram in each tunnel will touch.
    pub fn prefetch(&self) {
        if let Self::Listener(acceptor) = self {
            acceptor.prefetch();
        }
    }

    /// Whether a hello waits for [`Self::shake_hands`].
    pub fn has_callers(&self) -> bool {
        matches!(self, Self::Listener(acceptor) if acceptor.has_callers())
    }

    /// Answers the hello that has waited longest.
    pub fn shake_hands(&mut self, now: Duration, outlet: Outlet) {
        if let Self::Listener(acceptor) = self {
            acceptor.answer_caller(now, outlet);
        }
    }

    /// Where the peer is, while the tunnel is open.
    pub fn origin(&self, id: TunnelId) -> Option<&Origin> {
        match self {
            Self::Listener(acceptor) => acceptor.origin(id),
            Self::Client(connector) => connector.origin(),
        }
    }

    /// What made the tunnel, while it is open.
    pub fn handshake(&self, id: TunnelId) -> Option<&Handshake> {
        match self {
            Self::Listener(acceptor) => acceptor.handshake(id),
            Self::Client(connector) => connector.handshake(),
        }
    }

    /// Keeps a tunnel open until [`Self::close`], now that a connection runs in it.
    pub fn claim(&mut self, id: TunnelId) {
        if let Self::Listener(acceptor) = self {
            acceptor.claim(id);
        }
    }

    pub fn close(&mut self, id: TunnelId) {
        if let Self::Listener(acceptor) = self {
            acceptor.close(id);
        }
    }
}
