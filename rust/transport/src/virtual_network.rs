//! A seeded network in memory, on which real ENet runs in virtual time.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use fastrand::Rng;

use crate::buffers::BufferPool;
use crate::schedule::Schedule;
use crate::{Arrival, DatagramSocket, Enet};

/// A full inbox loses datagrams, as a real socket's does.
const INBOX_DATAGRAMS: usize = 1 << 16;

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
}

impl VirtualNetwork {
    /// Where the listener is.
    pub const LISTENER: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::new(10, 0, 0, 0)), 27015);

    /// An empty network.
    pub fn new(seed: u64) -> Self {
        let buffers = BufferPool::new(4096);
        let switch = Switch { rng: Rng::with_seed(seed), inboxes: HashMap::new(), sockets_made: 0, buffers };
        Self(Arc::new(Mutex::new(switch)))
    }

    /// Starts the listener.
    ///
    /// # Panics
    /// If the network still has one.
    pub fn listen(&self, now: Duration, max_connections: usize) -> Enet<VirtualSocket> {
        Enet::listen(self.bind(Self::LISTENER), now, max_connections, self.next_seed())
    }

    /// Starts a client, which connects to the listener as it is polled.
    pub fn connect(&self, now: Duration) -> Enet<VirtualSocket> {
        Enet::connect(self.socket(), now, &[Self::LISTENER], self.next_seed())
    }

    /// A bare socket on an address of its own.
    pub fn socket(&self) -> VirtualSocket {
        let mut switch = self.switch();
        switch.sockets_made += 1;
        let ip = Ipv4Addr::from_bits(Ipv4Addr::new(10, 0, 0, 0).to_bits() + switch.sockets_made);
        drop(switch);
        self.bind(SocketAddr::from((ip, 50_000)))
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
        if let Some(inbox) = switch.inboxes.get_mut(&to).filter(|inbox| inbox.len() < INBOX_DATAGRAMS) {
            inbox.insert(at, (self.address, switch.buffers.copy_of(bytes)));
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
