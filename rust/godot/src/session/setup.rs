//! Gathers all that a server listens on and is followed by, before its thread starts.

use std::net::{IpAddr, SocketAddr};

use godot::prelude::*;
use tickwire_runtime::{Companion, HostedRules, Hosting, Listing};
use tickwire_session::ServerOptions;
use tickwire_transport::{Entrances, OutsidePorts, Passes, ServerKey, Service, SideListener, UdpTransport};
use tickwire_wire::SidePorts;

use super::{Failure, NetSession};

/// Connections beyond the seats, so that those who find the server full can be told so.
const SPARE_CONNECTIONS: usize = 16;

/// A server in the making. Each of a session's optional parts adds what it needs.
pub struct ServerSetup {
    pub options: ServerOptions,
    pub listing: Listing,
    pub key: ServerKey,
    pub bind: Option<IpAddr>,
    /// The game's UDP socket, if the server has sockets of its own.
    pub address: Option<SocketAddr>,
    /// Whether only the hosting process's own player may ever join.
    pub is_private: bool,
    pub entrances: Entrances,
    pub companions: Vec<Box<dyn Companion>>,
    /// The side channels that are open, as players will be told of them.
    pub ports: SidePorts,
    /// The ports to list, where they are not those that are bound.
    pub outside: OutsidePorts,
    /// What each thread that a tick depends on calls first.
    pub on_thread_start: fn(),
    /// The UDP ports that the game wants for voice and for clips.
    pub(super) wanted_ports: [u16; 2],
    pub(super) passes: Vec<Passes>,
}

impl ServerSetup {
    /// The most connections that one listener should take.
    pub fn max_connections(&self) -> usize {
        self.options.max_players + SPARE_CONNECTIONS
    }

    /// Opens a UDP socket for a service.
    pub(super) fn listen(&mut self, service: Service, port: u16) -> Result<Option<SocketAddr>, Failure> {
        let socket = UdpTransport::listen(self.bind, port, self.max_connections(), &self.key, self.on_thread_start)?;
        let address = socket.local_address();
        self.entrances.of(service).add(Box::new(socket));
        Ok(address)
    }

    /// Opens a side channel on each of the server's transports, and has players told of it.
    pub fn open_side(&mut self, service: Service, packets_per_second: u32) -> Result<SideListener, Failure> {
        let wanted = self.wanted_ports[usize::from(service == Service::Clips)];
        let address = if self.address.is_some() { self.listen(service, wanted)? } else { None };
        let announced = if service == Service::Clips { &mut self.ports.clips } else { &mut self.ports.voice };
        *announced = Some(address.map_or(0, |address| address.port()));
        let (listener, passes) = SideListener::new(std::mem::take(self.entrances.of(service)), packets_per_second);
        self.passes.push(passes);
        Ok(listener)
    }

    /// Asks the session's parts: first those that bring players, since a side channel takes the entrances that it finds.
    pub(super) fn ask_parts(&mut self, session: &Gd<NetSession>) -> Result<(), Failure> {
        super::ban_file::serve(session, self)?;
        [crate::hub::serve, crate::steam::serve, crate::voice::serve, crate::replay::serve, crate::fleet::serve]
            .into_iter()
            .try_for_each(|serve| serve(session, self))
    }

    /// Hands it all to the match, on the server's thread.
    pub(super) fn equip<R: HostedRules>(self, hosting: &mut Hosting<R>) {
        hosting.server.borrow_mut().set_side_ports(self.ports);
        (hosting.companions, hosting.passes) = (self.companions, self.passes);
        hosting.add_transport(self.entrances.game);
    }
}
