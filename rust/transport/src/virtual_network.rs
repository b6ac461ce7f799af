//! A seeded network in memory, on which real ENet runs in virtual time.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use fastrand::Rng;

use crate::buffers::BufferPool;
use crate::schedule::Schedule;
use crate::{Arrival, DatagramSocket, Enet, KeyPin, ServerKey};

/// A full inbox loses datagrams, as a real socket's does.
const INBOX_DATAGRAMS: usize = 1 << 16;
/// A capture keeps no more than this.
const CAPTURED_DATAGRAMS: usize = 1 << 16;

/// One listener and any number of clients. The same seed and the same calls give the same events.
///
/// The network itself is perfect: faults come from [`crate::Transport::set_link`]. Dropping an end is a crash:
/// it says no goodbye, and its peers time out.
#[derive(Clone)]
pub struct VirtualNetwork(Arc<Mutex<Switch>>);

struct Switch {
    rng: Rng,
    inboxes: HashMap<SocketAddr, Schedule<(SocketAddr, Vec<u8>)>>,
    sockets_made: u32,
    buffers: BufferPool,
    /// How often the clients' addresses have changed. Inboxes stay under the first ones.
    moves: u8,
    capture: Option<Vec<Captured>>,
}

/// A datagram as someone who watches the network sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct Captured {
    /// Its sender.
    pub from: SocketAddr,
    /// Where it was sent.
    pub to: SocketAddr,
    /// The UDP payload.
    pub bytes: Vec<u8>,
}

/// A client's address after so many moves, each of which adds one to its first byte.
fn moved(address: SocketAddr, moves: u8) -> SocketAddr {
    match address.ip() {
        IpAddr::V4(ip) if address != VirtualNetwork::LISTENER => {
            (Ipv4Addr::from_bits(ip.to_bits().wrapping_add(u32::from(moves) << 24)), address.port()).into()
        }
        _ => address,
    }
}

impl VirtualNetwork {
    /// Where the listener is.
    pub const LISTENER: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::new(10, 0, 0, 0)), 27015);

    /// An empty network.
    pub fn new(seed: u64) -> Self {
        let buffers = BufferPool::new(4096);
        let switch = Switch {
            rng: Rng::with_seed(seed),
            inboxes: HashMap::new(),
            sockets_made: 0,
            buffers,
            moves: 0,
            capture: None,
        };
        Self(Arc::new(Mutex::new(switch)))
    }

    /// The listener's key, which is no secret.
    pub fn key() -> ServerKey {
        ServerKey::from_secret([1; 32])
    }

    /// Starts the listener.
    ///
    /// # Panics
    /// If the network still has one.
    pub fn listen(&self, now: Duration, max_connections: usize) -> Enet<VirtualSocket> {
        Enet::listen(self.bind(Self::LISTENER), now, max_connections, &Self::key(), self.next_seed())
    }

    /// Starts a client, which connects to the listener as it is polled.
    pub fn connect(&self, now: Duration) -> Enet<VirtualSocket> {
        Enet::connect(self.socket(), now, &[Self::LISTENER], &KeyPin::default(), self.next_seed())
    }

    /// A bare socket on an address of its own.
    pub fn socket(&self) -> VirtualSocket {
        let mut switch = self.switch();
        switch.sockets_made += 1;
        let ip = Ipv4Addr::from_bits(Ipv4Addr::new(10, 0, 0, 0).to_bits() + switch.sockets_made);
        drop(switch);
        self.bind(SocketAddr::from((ip, 50_000)))
    }

    /// Gives every client a new address without telling it, as a NAT may. What is sent to an old one is lost.
    pub fn change_client_addresses(&self) {
        let mut switch = self.switch();
        switch.moves = switch.moves.wrapping_add(1);
    }

    /// The datagrams sent since the last call, up to 65,536. The first call starts the recording.
    pub fn capture(&self) -> Vec<Captured> {
        self.switch().capture.replace(Vec::new()).unwrap_or_default()
    }

    fn bind(&self, address: SocketAddr) -> VirtualSocket {
        let taken = self.switch().inboxes.insert(address, Schedule::default()).is_some();
        assert!(!taken, "a virtual network has one listener at a time");
        VirtualSocket { network: self.clone(), address }
    }

    fn next_seed(&self) -> u64 {
        self.switch().rng.u64(..)
    }

    fn switch(&self) -> MutexGuard<'_, Switch> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One address on a [`VirtualNetwork`].
pub struct VirtualSocket {
    network: VirtualNetwork,
    address: SocketAddr,
}

impl DatagramSocket for VirtualSocket {
    const SCHEDULES: bool = true;

    fn send(&mut self, at: Duration, to: SocketAddr, bytes: &[u8]) -> io::Result<()> {
        let switch = &mut *self.network.switch();
        let from = moved(self.address, switch.moves);
        if let Some(capture) = switch.capture.as_mut().filter(|capture| capture.len() < CAPTURED_DATAGRAMS) {
            capture.push(Captured { from, to, bytes: bytes.to_vec() });
        }
        let inbox = switch.inboxes.get_mut(&moved(to, switch.moves.wrapping_neg()));
        if let Some(inbox) = inbox.filter(|inbox| inbox.len() < INBOX_DATAGRAMS) {
            inbox.insert(at, (from, switch.buffers.copy_of(bytes)));
        }
        Ok(())
    }

    fn receive(&mut self, now: Duration, buffer: &mut [u8]) -> io::Result<Option<Arrival>> {
        let mut switch = self.network.switch();
        let Some((at, (from, bytes))) = switch.inboxes.get_mut(&self.address).and_then(|inbox| inbox.pop_due(now))
        else {
            return Ok(None);
        };
        let length = bytes.len().min(buffer.len());
        buffer[..length].copy_from_slice(&bytes[..length]);
        switch.buffers.recycle(bytes);
        Ok(Some(Arrival { from, length, at }))
    }
}

impl Drop for VirtualSocket {
    fn drop(&mut self) {
        self.network.switch().inboxes.remove(&self.address);
    }
}
