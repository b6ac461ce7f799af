//! The owner's side of a UDP transport: opens the sockets, and starts the thread that serves them.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::bounded;
use polling::Poller;
use tickwire_wire::{Channel, ConnectionId, Handshake};

use super::socket_thread::{Details, Lookup, SocketThread};
use super::target::{Resolver, Target, is_reserved_invalid, system_resolver};
use super::{Sockets, new_poller};
use crate::buffers::BufferPool;
use crate::handover::{Order, Owner, handover};
use crate::traffic::Meter;
use crate::{
    CONNECT_TIMEOUT, Enet, Event, KeyPin, Link, MAX_CONNECTIONS, ServerInfo, ServerKey, Traffic, Transport,
    TransportError, monotonic_now,
};

/// Encrypted ENet on real sockets. Its thread keeps connections alive however long the owner stalls.
///
/// It keeps time by [`monotonic_now`], whatever `now` it is given. Dropping it says goodbye to its peers, waiting half
/// a second at most, and frees the port.
pub struct UdpTransport {
    owner: Owner<Details>,
    thread: Option<JoinHandle<()>>,
    total: Meter,
    local_address: Arc<OnceLock<SocketAddr>>,
}

impl UdpTransport {
    /// Listens on `bind`, or on every address of IPv4 and IPv6. Port 0 is any free one.
    /// The socket thread calls `on_thread_start` first.
    pub fn listen(
        bind: Option<IpAddr>,
        port: u16,
        max_connections: usize,
        key: &ServerKey,
        on_thread_start: fn(),
    ) -> Result<Self, TransportError> {
        let poller = new_poller()?;
        let sockets = Sockets::for_listening(&poller, bind, port)?;
        let enet = Enet::listen(sockets, monotonic_now(), max_connections, key, random_seed());
        Self::start(enet, None, poller, max_connections.min(MAX_CONNECTIONS), on_thread_start)
    }

    /// Connects to an [`Address`](crate::Address), and returns at once.
    /// Within about six seconds, `poll` gives `Connected` or `Disconnected`.
    ///
    /// Bound to loopback, it sends nothing elsewhere, and so looks up no name but `localhost`.
    pub fn connect(
        address: &str,
        default_port: u16,
        bind: Option<IpAddr>,
        pin: &KeyPin,
        on_thread_start: fn(),
    ) -> Result<Self, TransportError> {
        Self::connect_with(system_resolver, Target::parse(address, default_port)?, bind, pin, on_thread_start)
    }

    fn connect_with(
        resolver: Resolver,
        target: Target,
        bind: Option<IpAddr>,
        pin: &KeyPin,
        on_thread_start: fn(),
    ) -> Result<Self, TransportError> {
        let (poller, now, bind) = (new_poller()?, monotonic_now(), bind.map(|ip| ip.to_canonical()));
        let mut enet = Enet::idle_client(Sockets::none(&poller), now, pin, random_seed());
        let lookup = match target {
            Target::Addresses(addresses) => {
                let reachable = enet.socket_mut().open_towards(bind, &addresses)?;
                enet.dial(now, &reachable, now + CONNECT_TIMEOUT);
                None
            }
            Target::Name(name, port) => Some(look_up(resolver, name, port, bind, &poller)?),
        };
        Self::start(enet, lookup, poller, 1, on_thread_start)
    }

    fn start(
        mut enet: Enet<Sockets>,
        lookup: Option<Lookup>,
        poller: Arc<Poller>,
        max_connections: usize,
        on_thread_start: fn(),
    ) -> Result<Self, TransportError> {
        let local_address = Arc::new(enet.socket_mut().local_address().map_or_else(OnceLock::new, OnceLock::from));
        let (total, buffers) = (enet.total_meter().clone(), BufferPool::new(1024));
        let (owner, worker) = handover(max_connections, poller, buffers.clone());
        let socket_thread = SocketThread {
            enet,
            lookup,
            local_address: Arc::clone(&local_address),
            worker,
            buffers,
            accounts: HashMap::new(),
        };
        let thread = thread::Builder::new().name("tickwire-socket".into()).spawn(move || {
            on_thread_start();
            socket_thread.run();
        });
        Ok(Self { owner, thread: Some(thread.map_err(TransportError::Thread)?), total, local_address })
    }

    /// The bound address; of two, the IPv4 one. A client has none while it looks its server's name up.
    pub fn local_address(&self) -> Option<SocketAddr> {
        self.local_address.get().copied()
    }
}

fn random_seed() -> u64 {
    RandomState::new().hash_one(0)
}

/// The system's resolver cannot be interrupted, so it gets a thread that nobody waits for.
fn look_up(
    resolver: Resolver,
    name: String,
    port: u16,
    bind: Option<IpAddr>,
    poller: &Arc<Poller>,
) -> Result<Lookup, TransportError> {
    let (reply, answer) = bounded(1);
    if is_reserved_invalid(&name) {
        let _ = reply.send(Vec::new());
    } else if let Some(bind) = bind.filter(IpAddr::is_loopback) {
        return Err(TransportError::OutOfReach { target: name, bind });
    } else {
        let (name, poller) = (name.clone(), Arc::clone(poller));
        let resolve = move || {
            let _ = reply.send(resolver(&name, port));
            let _ = poller.notify();
        };
        thread::Builder::new().name("tickwire-lookup".into()).spawn(resolve).map_err(TransportError::Thread)?;
    }
    Ok(Lookup { name, bind, began: monotonic_now(), answer })
}

impl Transport for UdpTransport {
    fn poll(&mut self, _now: Duration) -> Option<Event<'_>> {
        self.owner.poll()
    }

    fn send(&mut self, _now: Duration, to: ConnectionId, channel: Channel, bytes: &[u8]) {
        let Some(details) = self.owner.details(to) else { return };
        if bytes.len() > channel.max_bytes() {
            details.meter.count_dropped();
            return self.total.count_dropped();
        }
        self.owner.send(to, channel, bytes);
    }

    fn flush(&mut self, _now: Duration) {
        self.owner.flush();
    }

    fn disconnect(&mut self, _now: Duration, connection: ConnectionId) {
        self.owner.disconnect(connection);
    }

    fn set_link(&mut self, link: Link) {
        self.owner.order_now(Order::SetLink(link));
    }

    fn traffic(&self, connection: ConnectionId) -> Option<Traffic> {
        self.owner.details(connection).map(|details| details.meter.read())
    }

    fn total_traffic(&self) -> Traffic {
        self.total.read()
    }

    fn handshake(&self, connection: ConnectionId) -> Option<Handshake> {
        self.owner.details(connection)?.handshake.clone()
    }

    fn origin(&self, connection: ConnectionId) -> Option<String> {
        Some(self.owner.details(connection)?.origin.as_ref()?.read())
    }

    fn advertise(&mut self, info: &ServerInfo) {
        self.owner.order_now(Order::Advertise(Box::new(info.clone())));
    }
}

impl Drop for UdpTransport {
    fn drop(&mut self) {
        self.owner.leave();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;
    use std::sync::Barrier;

    use super::*;
    use crate::Loss;

    const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

    fn connect(resolver: Resolver, port: u16, bind: Option<IpAddr>) -> Result<UdpTransport, TransportError> {
        UdpTransport::connect_with(resolver, Target::Name("game.test".into(), port), bind, &KeyPin::default(), || {})
    }

    fn outcome(client: &mut UdpTransport) -> Result<(), Loss> {
        for _ in 0..60_000 {
            match client.poll(monotonic_now()) {
                Some(Event::Disconnected(_, loss)) => return Err(loss),
                Some(_) => return Ok(()),
                None => thread::sleep(Duration::from_millis(1)),
            }
        }
        panic!("the client neither connected nor gave up");
    }

    #[test]
    fn a_name_is_looked_up_and_connected_to() {
        let server = UdpTransport::listen(Some(LOOPBACK), 0, 1, &ServerKey::generate(), || {}).unwrap();
        let port = server.local_address().unwrap().port();
        let mut client = connect(|_, port| vec![(LOOPBACK, port).into()], port, None).unwrap();
        assert_eq!(outcome(&mut client), Ok(()));
        assert_eq!(client.local_address().unwrap().ip(), LOOPBACK);
    }

    #[test]
    fn a_lookup_that_hangs_is_given_up_and_does_not_hold_up_dropping() {
        static DROPPED: Barrier = Barrier::new(2);
        let hang = |_: &str, _| {
            DROPPED.wait();
            Vec::new()
        };
        let mut client = connect(hang, 1, None).unwrap();
        assert_eq!(outcome(&mut client), Err(Loss::Unresolved("game.test".into())));
        drop(client);
        DROPPED.wait();
    }

    #[test]
    fn bound_to_loopback_no_name_server_is_asked() {
        assert!(matches!(connect(|_, _| Vec::new(), 1, Some(LOOPBACK)), Err(TransportError::OutOfReach { .. })));
    }
}
