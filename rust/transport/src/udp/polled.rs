//! Client connections on real sockets with no thread, for a process that holds hundreds of them.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use tickwire_wire::{Channel, ConnectionId, Handshake};

use super::Sockets;
use super::target::{Target, is_reserved_invalid, system_resolver};
use crate::{Enet, Event, KeyPin, Link, Traffic, Transport, TransportError};

/// The most datagrams that one round takes.
const READS_PER_ROUND: usize = 1024;

/// The way to one server, from which any number of connections can be opened.
pub struct UdpRoute {
    addresses: Vec<SocketAddr>,
    bind: Option<IpAddr>,
    pin: KeyPin,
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
        Ok(Self { addresses, bind, pin: pin.clone() })
    }

    /// Starts to connect from a socket of its own. `seed` drives the link simulator.
    pub fn connect(&self, now: Duration, seed: u64) -> Result<PolledUdp, TransportError> {
        let mut sockets = Sockets::none_polled();
        let reachable = sockets.open_towards(self.bind, &self.addresses)?;
        Ok(PolledUdp { enet: Enet::connect(sockets, now, &reachable, &self.pin, seed), now })
    }
}

/// A client's connection that works only inside its owner's calls. Where the system does not stamp a datagram, it counts
/// as arriving when it is polled. Dropping it says goodbye once, without waiting for an answer.
pub struct PolledUdp {
    enet: Enet<Sockets>,
    now: Duration,
}

impl Transport for PolledUdp {
    fn poll(&mut self, now: Duration) -> Option<Event<'_>> {
        self.now = now;
        self.enet.next_event(now, READS_PER_ROUND)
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
        self.enet.set_link_without_thread(link);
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
