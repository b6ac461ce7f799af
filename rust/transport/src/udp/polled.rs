//! Client connections on real sockets with no thread, for a process that holds hundreds of them.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use polling::Poller;
use tickwire_wire::{Channel, ConnectionId, Handshake};

use super::target::{Target, is_reserved_invalid, system_resolver};
use super::{Sockets, new_poller};
use crate::{Enet, Event, KeyPin, Link, Traffic, Transport, TransportError};

/// An owner that falls behind loses datagrams. With a deep backlog, each of its rounds would take longer than the last.
const BUFFER_BYTES: usize = 32 << 10;

/// The way to one server, from which any number of connections can be opened.
pub struct UdpRoute {
    addresses: Vec<SocketAddr>,
    bind: Option<IpAddr>,
    pin: KeyPin,
    /// Nobody waits on it. One for all keeps a connection to a single file descriptor.
    poller: Arc<Poller>,
}

impl UdpRoute {
    /// Reads an address as [`crate::UdpTransport::connect`] does, but waits while a name is looked up.
    pub fn find(address: &str, default_port: u16, bind: Option<IpAddr>, pin: &KeyPin) -> Result<Self, TransportError> {
        let bind = bind.map(|ip| ip.to_canonical());
        let addresses = match (Target::parse(address, default_port)?, bind.filter(IpAddr::is_loopback)) {
            (Target::Addresses(addresses), _) => addresses,
            (Target::Name(name, _), _) if is_reserved_invalid(&name) => return Err(TransportError::Unresolved(name)),
            (Target::Name(target, _), Some(bind)) => return Err(TransportError::OutOfReach { target, bind }),
            (Target::Name(name, port), None) => Some(system_resolver(&name, port))
                .filter(|found| !found.is_empty())
                .ok_or(TransportError::Unresolved(name))?,
        };
        Ok(Self { addresses, bind, pin: pin.clone(), poller: new_poller()? })
    }

    /// Starts to connect from a socket of its own. `seed` drives the link simulator.
    pub fn connect(&self, now: Duration, seed: u64) -> Result<PolledUdp, TransportError> {
        let mut sockets = Sockets::none(&self.poller);
        sockets.buffer_bytes = BUFFER_BYTES;
        let reachable = sockets.open_towards(self.bind, &self.addresses)?;
        Ok(PolledUdp { enet: Enet::connect(sockets, now, &reachable, &self.pin, seed), now })
    }
}

/// A client's connection that works only inside its owner's calls, so a packet counts as arriving when it is polled.
/// Dropping it says goodbye once, without waiting for an answer.
pub struct PolledUdp {
    enet: Enet<Sockets>,
    now: Duration,
}

impl Transport for PolledUdp {
    fn poll(&mut self, now: Duration) -> Option<Event<'_>> {
        self.now = now;
        self.enet.poll(now)
    }

    fn send(&mut self, now: Duration, to: ConnectionId, channel: Channel, bytes: &[u8]) {
        self.enet.send(now, to, channel, bytes);
    }

    fn flush(&mut self, now: Duration) {
        self.now = now;
        self.enet.flush(now);
    }

    fn disconnect(&mut self, now: Duration, connection: ConnectionId) {
        self.enet.disconnect(now, connection);
    }

    fn set_link(&mut self, link: Link) {
        self.enet.set_link(link);
    }

    fn traffic(&self, connection: ConnectionId) -> Option<Traffic> {
        self.enet.traffic(connection)
    }

    fn total_traffic(&self) -> Traffic {
        self.enet.total_traffic()
    }

    fn handshake(&self, connection: ConnectionId) -> Option<Handshake> {
        self.enet.handshake(connection)
    }

    fn origin(&self, connection: ConnectionId) -> Option<String> {
        self.enet.origin(connection)
    }
}

impl Drop for PolledUdp {
    fn drop(&mut self) {
        self.enet.close_all(self.now);
        self.enet.abandon_all();
    }
}
