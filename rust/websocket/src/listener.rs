//! A server's WebSockets: those that come to its port, and those that it dials a relay for.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Sender, bounded};
use polling::Poller;
use tickwire_transport::{ConnectionId, Entrances, MAX_CONNECTIONS, ServerKey, Service, TransportError};

use crate::door::Door;
use crate::reception::{Adoption, Connections, Reception};
use crate::socket_thread::SocketThread;
use crate::{Certificate, Trust, TrustedProxies, Url, WebSocketTransport};

const WAITING_ADOPTIONS: usize = 256;

/// Limits on connections that are half open: in their TLS, HTTP or Noise handshake, or closing.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// How long an accepted connection has for all three handshakes.
    pub handshake_timeout: Duration,
    /// With this many, a new one takes the place of the oldest.
    pub half_open: usize,
    /// With this many from one origin, a new one from there is closed.
    pub half_open_per_origin: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { handshake_timeout: Duration::from_secs(5), half_open: 256, half_open_per_origin: 64 }
    }
}

/// How a [`WebSocketListener`] is opened.
#[derive(Clone)]
pub struct ListenOptions {
    /// What the server proves itself with.
    pub key: ServerKey,
    /// The most open connections, for each service.
    pub max_connections: usize,
    /// The address to listen on and to dial relays from. With none, every address of IPv4 and IPv6.
    pub bind: Option<IpAddr>,
    /// The TCP port, or 0 for any free one. With none, connections come only through the [`Adopter`].
    pub port: Option<u16>,
    /// With one, the port takes `wss` in place of `ws`.
    pub certificate: Option<Certificate>,
    /// Whom to believe about a `wss` relay.
    pub trust: Trust,
    /// Whose word on a caller's address is taken.
    pub proxies: TrustedProxies,
    /// Limits on half-open connections.
    pub limits: Limits,
    /// What the socket thread calls first.
    pub on_thread_start: fn(),
}

impl ListenOptions {
    /// With no port, and all else as usual.
    pub fn new(key: ServerKey, max_connections: usize) -> Self {
        let (trust, proxies, limits) = Default::default();
        Self {
            key,
            max_connections,
            bind: None,
            port: None,
            certificate: None,
            trust,
            proxies,
            limits,
            on_thread_start: || {},
        }
    }
}

/// Three transports that share one port and one thread, and no queue.
pub struct WebSocketListener {
    /// For the match.
    pub game: WebSocketTransport,
    /// For voice.
    pub voice: WebSocketTransport,
    /// For kill-cam clips.
    pub clips: WebSocketTransport,
    /// Adds connections by way of a relay.
    pub adopter: Adopter,
    /// The bound address, if it has a port.
    pub local_address: Option<SocketAddr>,
}

impl WebSocketListener {
    /// Takes the port, if there is one, and starts the thread.
    pub fn open(options: ListenOptions) -> Result<Self, TransportError> {
        let poller = Arc::new(Poller::new().map_err(TransportError::Thread)?);
        let door = options.port.map(|port| Door::open(&poller, options.bind, port)).transpose()?;
        let local_address = door.as_ref().map(|door| door.address);
        let (most, on_thread_start) = (options.max_connections.min(MAX_CONNECTIONS), options.on_thread_start);
        let [(mut game, first), (mut voice, second), (mut clips, third)] =
            Service::ALL.map(|service| WebSocketTransport::with_desk(service, most, &poller));
        let (requests, adoptions) = bounded(WAITING_ADOPTIONS);
        let adopter = Adopter { requests, poller: Arc::clone(&poller) };
        let (meter, last_id) = (first.total.clone(), ConnectionId(0));
        let reception = Some(Reception { options, door, adoptions, poller: Arc::clone(&poller), meter, last_id });
        let thread =
            SocketThread { poller, desks: vec![first, second, third], connections: Connections::new(), reception };
        let thread = Some(thread.start(on_thread_start)?);
        (game.thread, voice.thread, clips.thread) = (thread.clone(), thread.clone(), thread);
        Ok(Self { game, voice, clips, adopter, local_address })
    }

    /// Adds each transport to its service's entrances, and gives the adopter.
    pub fn add_to(self, entrances: &mut Entrances) -> Adopter {
        entrances.game.add(Box::new(self.game));
        entrances.voice.add(Box::new(self.voice));
        entrances.clips.add(Box::new(self.clips));
        self.adopter
    }
}

/// Makes a listener dial out to a relay, from any thread. It does not keep the listener alive.
#[derive(Clone)]
pub struct Adopter {
    requests: Sender<Adoption>,
    poller: Arc<Poller>,
}

impl Adopter {
    /// Has the listener dial `url` as it is, and then treat the connection as one that it accepted from `origin`.
    ///
    /// Returns at once: `false` if the listener has gone, or 256 requests are waiting. A call that fails later is only
    /// counted, as a dropped packet.
    pub fn adopt(&self, url: &Url, service: Service, origin: String) -> bool {
        let is_taken = self.requests.try_send(Adoption { url: url.clone(), service, origin }).is_ok();
        let _ = self.poller.notify();
        is_taken
    }
}
