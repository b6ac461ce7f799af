//! The reliable channels of one tunnel, which has an ENet host to itself.
//!
//! A host visits all its peers whenever it is run. With one for each tunnel, only those with something to do are run.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use rusty_enet::{EventNoRef, Host, HostSettings, MTU_MAX, Packet, PacketReceived, Peer, PeerID};
use tickwire_wire::{Channel, MAX_RELIABLE_BYTES};

use super::bundle::{Bundler, Kind, MAX_PART_BYTES};
use super::dialer::MAX_ATTEMPTS;
use super::resend::Resender;
use crate::Loss;
use crate::quota::{RELIABLE_QUOTA, cost};

/// ENet's own time-out ends a healthy connection when a single packet is unlucky several times, so it is kept far off.
const ENET_TIMEOUT_MS: u32 = 3_600_000;
/// What a peer may have waiting for reassembly: an honest sender's whole backlog, and some to spare.
const REASSEMBLY_BYTES: usize = RELIABLE_QUOTA + (512 << 10);
/// The reasons that a goodbye can carry, by code. ENet gives 0 for its own time-out.
const GOODBYES: [Loss; 4] = [Loss::TimedOut, Loss::Closed, Loss::Overloaded, Loss::Full];

fn goodbye_code(loss: &Loss) -> u32 {
    GOODBYES.iter().position(|known| known == loss).unwrap_or(1) as u32
}

pub(super) enum ReliableEvent {
    Connected,
    Packet(Channel, Packet),
    Disconnected(Loss),
}

/// After [`Self::take`], and often while it [`Self::is_waiting`], call [`Self::poll`] until that gives `None`.
/// All that it wants sent collects in [`Self::outgoing`].
pub(super) struct Reliable {
    host: Host<Pipe>,
    /// The time as ENet reads it. It wraps every 49 days, which ENet allows for.
    milliseconds: Arc<AtomicU32>,
    /// Of the overlapping attempts to connect, the one that was answered first.
    peer: Option<PeerID>,
    /// Whether ENet holds commands that it has not made datagrams of.
    has_queued: bool,
    /// Packets from the oldest unacknowledged one on. ENet lets go of its reference on acknowledgement.
    /// Counting from the oldest also bounds what the receiver must hold while it waits for that one.
    backlog: VecDeque<Arc<[u8]>>,
    backlog_cost: usize,
}

/// The socket that ENet is given.
#[derive(Default)]
struct Pipe {
    now: Duration,
    /// One datagram, or nothing.
    incoming: Vec<u8>,
    outgoing: Bundler,
    resender: Resender,
}

impl Reliable {
    pub fn new(seed: u32) -> Self {
        let milliseconds = Arc::new(AtomicU32::new(0));
        let clock = Arc::clone(&milliseconds);
        let settings = HostSettings {
            peer_limit: MAX_ATTEMPTS,
            channel_limit: Channel::ALL.len(),
            time: Box::new(move || Duration::from_millis(clock.load(Relaxed).into())),
            seed: Some(seed),
            ..HostSettings::default()
        };
        let Ok(mut host) = Host::new(Pipe::default(), settings) else { unreachable!("the counts are in range") };
        host.set_mtu(MAX_PART_BYTES as u16)
            .and(host.set_maximum_packet_size(MAX_RELIABLE_BYTES))
            .and(host.set_maximum_waiting_data(REASSEMBLY_BYTES))
            .expect("the sizes are in range");
        Self { host, milliseconds, peer: None, has_queued: false, backlog: VecDeque::new(), backlog_cost: 0 }
    }

    fn set_time(&mut self, now: Duration) {
        self.milliseconds.store(now.as_millis() as u32, Relaxed);
        self.host.socket_mut().now = now;
    }

    /// Gives the connection an order, if it has been made.
    fn order(&mut self, order: impl FnOnce(&mut Peer<Pipe>)) {
        if let Some(peer) = self.peer {
            order(self.host.peer_mut(peer));
            self.has_queued = true;
        }
    }

    /// Makes one more attempt to connect.
    pub fn dial(&mut self) {
        self.has_queued |= self.host.connect((), Channel::ALL.len(), 0).is_ok();
    }

    /// Queues a packet, and tells whether the backlog had room for it.
    pub fn send(&mut self, channel: Channel, bytes: &[u8]) -> bool {
        if self.backlog_cost + cost(bytes.len()) > RELIABLE_QUOTA {
            return false;
        }
        let shared = Arc::<[u8]>::from(bytes);
        self.backlog_cost += cost(bytes.len());
        self.backlog.push_back(Arc::clone(&shared));
        self.order(|peer| {
            // This fails only when the peer has just left, which the next poll reports.
            let _ = peer.send(channel.number(), &Packet::reliable(Box::new(shared)));
        });
        true
    }

    pub fn ping(&mut self) {
        self.order(Peer::ping);
    }

    /// Says goodbye once the backlog is acknowledged, or at once if that is what is wrong.
    pub fn close(&mut self, reason: &Loss) {
        self.order(|peer| match reason {
            Loss::Overloaded => peer.disconnect(goodbye_code(reason)),
            _ => peer.disconnect_later(goodbye_code(reason)),
        });
    }

    /// Says goodbye without waiting for an answer.
    pub fn abandon(&mut self, reason: &Loss) {
        self.order(|peer| peer.disconnect_now(goodbye_code(reason)));
    }

    /// Takes one of ENet's datagrams, which has been screened.
    pub fn take(&mut self, datagram: &[u8]) {
        let pipe = self.host.socket_mut();
        pipe.resender.see_received(datagram);
        datagram.clone_into(&mut pipe.incoming);
    }

    pub fn poll(&mut self, now: Duration) -> Option<ReliableEvent> {
        self.set_time(now);
        loop {
            let Ok(event) = self.host.service();
            let event = event.map(rusty_enet::Event::no_ref);
            while let Some(bytes) = self.backlog.pop_front_if(|bytes| Arc::strong_count(bytes) == 1) {
                self.backlog_cost -= cost(bytes.len());
            }
            match event? {
                EventNoRef::Connect { peer, .. } if self.peer.is_none() => {
                    self.settle_on(peer);
                    return Some(ReliableEvent::Connected);
                }
                EventNoRef::Connect { peer, .. } => self.host.peer_mut(peer).reset(),
                EventNoRef::Disconnect { peer, data } if self.peer == Some(peer) => {
                    let loss = GOODBYES.get(data as usize).cloned().unwrap_or(Loss::Closed);
                    return Some(ReliableEvent::Disconnected(loss));
                }
                EventNoRef::Receive { peer, channel_id, packet } if self.peer == Some(peer) => {
                    if let Some(&channel) = Channel::ALL.get(usize::from(channel_id)) {
                        return Some(ReliableEvent::Packet(channel, packet));
                    }
                }
                EventNoRef::Disconnect { .. } | EventNoRef::Receive { .. } => {}
            }
        }
    }

    fn settle_on(&mut self, chosen: PeerID) {
        self.host.peers_mut().filter(|peer| peer.id() != chosen).for_each(Peer::reset);
        self.peer = Some(chosen);
        self.order(|peer| {
            peer.set_timeout(u32::MAX, ENET_TIMEOUT_MS, ENET_TIMEOUT_MS);
            // With no deceleration the throttle never narrows the window. The session chooses its own send rate.
            peer.set_throttle(5000, 32, 0);
            // ENet pings only while it is run, so the connection does that itself.
            peer.set_ping_interval(u32::MAX);
        });
    }

    /// Whether a resend may soon be due.
    pub fn is_waiting(&self) -> bool {
        self.peer.is_none() || !self.backlog.is_empty()
    }

    /// Sends again what ENet is slow to.
    pub fn resend(&mut self, now: Duration) {
        let Some(peer) = self.peer else { return };
        let round_trip = self.host.peer(peer).round_trip_time();
        let Pipe { resender, outgoing, .. } = self.host.socket_mut();
        while let Some(datagram) = resender.next_datagram(now, round_trip, MAX_PART_BYTES) {
            outgoing.push(Kind::Enet, &datagram);
        }
    }

    /// What waits to be sent, with all that has been queued here so far.
    pub fn outgoing(&mut self, now: Duration) -> &mut Bundler {
        if std::mem::take(&mut self.has_queued) {
            self.set_time(now);
            self.host.flush();
        }
        &mut self.host.socket_mut().outgoing
    }
}

impl rusty_enet::Socket for Pipe {
    type Address = ();
    type Error = Infallible;

    fn send(&mut self, (): (), datagram: &[u8]) -> Result<usize, Infallible> {
        self.resender.see_sent(self.now, datagram);
        self.outgoing.push(Kind::Enet, datagram);
        Ok(datagram.len())
    }

    fn receive(&mut self, buffer: &mut [u8; MTU_MAX]) -> Result<Option<((), PacketReceived)>, Infallible> {
        let length = self.incoming.len();
        buffer[..length].copy_from_slice(&self.incoming);
        self.incoming.clear();
        Ok((length > 0).then_some(((), PacketReceived::Complete(length))))
    }
}
