//! Gathers all that a server listens on and is followed by, before its thread starts.

use std::cell::RefCell;
use std::net::{IpAddr, SocketAddr};
use std::rc::Rc;

use tickwire_session::{Server, ServerOptions};
use tickwire_transport::{
    Entrances, Loopback, OutsidePorts, Passes, ServerKey, Service, SideListener, TransportError, UdpTransport,
    monotonic_now,
};
use tickwire_wire::SidePorts;

use crate::{Companion, HostedRules, Hosting, Listing};

/// Connections beyond the seats, so that those who find the server full can be told so.
const SPARE_CONNECTIONS: usize = 16;

/// A server in the making. Its owner opens the sockets, each optional part adds what it needs, and
/// [`Self::into_hosting`] makes the match of it on the server's thread.
pub struct ServerSetup {
    /// What the server is to be made with.
    pub options: ServerOptions,
    /// What it tells browsers.
    pub listing: Listing,
    /// Who it proves to be.
    pub key: ServerKey,
    /// The local address of its sockets, or none for all.
    pub bind: Option<IpAddr>,
    /// The game's UDP socket, if the server has sockets of its own.
    pub address: Option<SocketAddr>,
    /// Whether only the hosting process's own player may ever join.
    pub is_private: bool,
    /// That player's connection, if there is one.
    pub host: Option<Loopback>,
    /// Where everyone else comes in.
    pub entrances: Entrances,
    /// What is to follow the match.
    pub companions: Vec<Box<dyn Companion>>,
    /// The ports to list, where they are not those that are bound.
    pub outside: OutsidePorts,
    /// What each thread that a tick depends on calls first.
    pub on_thread_start: fn(),
    /// The UDP ports that the game wants for voice and for clips, or 0 for any.
    pub wanted_ports: [u16; 2],
    /// The side channels that are open, as players will be told of them.
    ports: SidePorts,
    passes: Vec<Passes>,
}

impl ServerSetup {
    /// A server that nobody can reach yet.
    pub fn new(options: ServerOptions, listing: Listing, key: ServerKey) -> Self {
        Self {
            options,
            listing,
            key,
            bind: None,
            address: None,
            is_private: false,
            host: None,
            entrances: Entrances::default(),
            companions: Vec::new(),
            outside: OutsidePorts::default(),
            on_thread_start: || {},
            wanted_ports: [0; 2],
            ports: SidePorts::default(),
            passes: Vec::new(),
        }
    }

    /// The most connections that one listener should take.
    pub fn max_connections(&self) -> usize {
        self.options.max_players + SPARE_CONNECTIONS
    }

    /// Opens a UDP socket for a service.
    pub fn listen(&mut self, service: Service, port: u16) -> Result<Option<SocketAddr>, TransportError> {
        let socket = UdpTransport::listen(self.bind, port, self.max_connections(), &self.key, self.on_thread_start)?;
        let address = socket.local_address();
        self.entrances.of(service).add(Box::new(socket));
        Ok(address)
    }

    /// Opens a side channel on each of the server's transports, and has players told of it.
    pub fn open_side(&mut self, service: Service, packets_per_second: u32) -> Result<SideListener, TransportError> {
        let wanted = self.wanted_ports[usize::from(service == Service::Clips)];
        let address = if self.address.is_some() { self.listen(service, wanted)? } else { None };
        let announced = if service == Service::Clips { &mut self.ports.clips } else { &mut self.ports.voice };
        *announced = Some(address.map_or(0, |address| address.port()));
        let (listener, passes) = SideListener::new(std::mem::take(self.entrances.of(service)), packets_per_second);
        self.passes.push(passes);
        Ok(listener)
    }

    /// Hands it all to a server and its rules.
    pub fn into_hosting<R: HostedRules>(self, server: Rc<RefCell<Server>>, rules: R) -> Hosting<R> {
        server.borrow_mut().set_side_ports(self.ports);
        let mut hosting = Hosting::new(server, rules, self.listing);
        if let Some(loopback) = self.host {
            hosting.add_host(monotonic_now(), loopback);
        }
        hosting.companions = self.companions;
        hosting.passes = self.passes;
        hosting.add_transports(self.entrances.game);
        hosting
    }
}
