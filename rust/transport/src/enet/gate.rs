//! What lies between ENet and the socket: encryption, screening, rate limits, server queries, the link simulator and
//! counting. The simulator lies above the encryption, so it spares handshakes, and its duplicates are no replays.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::time::Duration;

use fastrand::Rng;
use rusty_enet::{MTU_MAX, PacketReceived};
use tickwire_bucket::RateLimit;
use tickwire_wire::{ConnectionId, MAX_DATAGRAM_BYTES};

use super::resend::Resender;
use super::screen::{is_goodbye, is_well_formed};
use crate::a2s::{Responder, is_query};
use crate::buffers::BufferPool;
use crate::link::Lane;
use crate::schedule::Schedule;
use crate::secure::{Opened, Scratch, TunnelId, Tunnels};
use crate::traffic::Meter;
use crate::{Arrival, DatagramSocket, Link, ServerInfo};

/// A flood cannot keep one round of polling going for ever.
const READS_PER_ROUND: usize = 4096;
/// The most datagrams that the link simulator holds, each way. More are dropped and counted.
const MAX_HELD_DATAGRAMS: usize = 1 << 16;
/// What a listener takes from one connection, a second and in a burst. More are dropped and counted.
const DATAGRAM_RATE: (u32, u32) = (2000, 2000);
/// Each datagram of ENet's own handshake goes out this many times, since its first wait is half a second.
const HANDSHAKE_COPIES: usize = 3;

/// The socket that ENet is given.
pub(super) struct Gate<S> {
    pub socket: S,
    pub now: Duration,
    pub link: Link,
    pub total: Meter,
    pub tunnels: Tunnels,
    responder: Option<Responder>,
    remotes: HashMap<TunnelId, Remote>,
    /// Shared by every tunnel that has no connection yet.
    stranger_lanes: Lanes,
    rng: Rng,
    /// Opened already.
    incoming: Schedule<(TunnelId, Vec<u8>)>,
    /// Sealed already.
    outgoing: Schedule<(SocketAddr, Vec<u8>)>,
    /// ENet gets the datagrams of one instant at a time, so each packet that it yields has a known arrival.
    batch_arrival: Duration,
    /// Whether ENet has had any of them.
    is_batch_begun: bool,
    buffers: BufferPool,
}

#[derive(Clone, Copy, Default)]
struct Lanes {
    incoming: Lane,
    outgoing: Lane,
}

/// The tunnel of a connection.
pub(super) struct Remote {
    pub last_heard: Duration,
    pub last_sent: Duration,
    resender: Resender,
    /// A client's first datagram on a connection is the last of the handshake.
    has_sent: bool,
    connection: ConnectionId,
    meter: Meter,
    rate: RateLimit,
    lanes: Lanes,
}

impl<S: DatagramSocket> Gate<S> {
    pub fn new(socket: S, now: Duration, tunnels: Tunnels, rng: Rng) -> Self {
        Self {
            socket,
            now,
            link: Link::PERFECT,
            total: Meter::default(),
            tunnels,
            responder: None,
            remotes: HashMap::new(),
            stranger_lanes: Lanes::default(),
            rng,
            incoming: Schedule::default(),
            outgoing: Schedule::default(),
            batch_arrival: Duration::ZERO,
            is_batch_begun: false,
            buffers: BufferPool::new(1024),
        }
    }

    pub fn advertise(&mut self, info: &ServerInfo) {
        if self.tunnels.is_listener() {
            self.responder.get_or_insert_with(Responder::new).describe(info);
        }
    }

    /// Gives a tunnel to a connection, taking it from any older one.
    pub fn attach(&mut self, tunnel: TunnelId, connection: ConnectionId, meter: Meter) {
        let (now, lanes, rate) = (self.now, self.stranger_lanes, RateLimit::new(DATAGRAM_RATE.0, DATAGRAM_RATE.1));
        self.tunnels.claim(tunnel);
        self.remotes.insert(
            tunnel,
            Remote {
                last_heard: now,
                last_sent: now,
                resender: Resender::default(),
                has_sent: false,
                connection,
                meter,
                rate,
                lanes,
            },
        );
    }

    pub fn detach(&mut self, tunnel: TunnelId, connection: ConnectionId) {
        if self.remote(tunnel, connection).is_some() {
            self.remotes.remove(&tunnel);
            self.tunnels.close(tunnel);
        }
    }

    pub fn remote(&mut self, tunnel: TunnelId, connection: ConnectionId) -> Option<&mut Remote> {
        self.remotes.get_mut(&tunnel).filter(|remote| remote.connection == connection)
    }

    /// Takes in what has reached the socket.
    pub fn read_socket(&mut self) {
        let (mut buffer, mut scratch) = ([0; MAX_DATAGRAM_BYTES + 1], [0; MAX_DATAGRAM_BYTES]);
        for _ in 0..READS_PER_ROUND {
            match self.socket.receive(self.now, &mut buffer) {
                Ok(Some(arrival)) => self.open(arrival, &buffer[..arrival.length], &mut scratch),
                Ok(None) => break,
                // Windows reports here that an earlier datagram met a closed port. The socket is still good.
                Err(_) => {}
            }
        }
    }

    /// Lets the tunnels resend and expire their handshakes.
    pub fn keep_up(&mut self) {
        self.tunnels.keep_up(self.now, &mut outlet(&mut self.socket, &self.total, self.now));
    }

    fn open(&mut self, Arrival { from, at, .. }: Arrival, datagram: &[u8], scratch: &mut Scratch) {
        if is_query(datagram) {
            return self.answer(from, datagram);
        }
        let now = self.now;
        let opened = self.tunnels.open(now, from, datagram, scratch, &mut outlet(&mut self.socket, &self.total, now));
        match opened {
            Opened::Payload(tunnel, payload) => self.admit(tunnel, at, payload),
            Opened::Handled => self.total.count_received(now, datagram.len()),
            Opened::Rejected => self.total.count_dropped(),
        }
    }

    fn admit(&mut self, from: TunnelId, at: Duration, bytes: &[u8]) {
        let listening = self.tunnels.is_listener();
        let mut remote = self.remotes.get_mut(&from);
        let admitted = is_well_formed(bytes, listening)
            && self.incoming.len() < MAX_HELD_DATAGRAMS
            && remote.as_mut().is_none_or(|remote| !listening || remote.rate.allow(at, 1));
        if !admitted {
            remote.inspect(|remote| remote.meter.count_dropped());
            return self.total.count_dropped();
        }
        let lanes = remote.map_or(&mut self.stranger_lanes, |remote| &mut remote.lanes);
        for arrival in
            lanes.incoming.arrivals(&self.link, &mut self.rng, at, bytes.len() + self.tunnels.received_overhead())
        {
            self.incoming.insert(arrival, (from, self.buffers.copy_of(bytes)));
        }
    }

    fn answer(&mut self, from: SocketAddr, query: &[u8]) {
        let Some(replies) = self.responder.as_mut().and_then(|responder| responder.answer(self.now, from.ip(), query))
        else {
            return self.total.count_dropped();
        };
        self.total.count_received(self.now, query.len());
        let mut send = outlet(&mut self.socket, &self.total, self.now);
        replies.iter().for_each(|reply| send(from, reply));
    }

    /// Lets ENet have the next datagrams that are due, if there are any.
    pub fn open_next_batch(&mut self) -> bool {
        let due = self.incoming.next_due().filter(|due| *due <= self.now);
        (self.batch_arrival, self.is_batch_begun) = (due.unwrap_or(self.batch_arrival), false);
        due.is_some()
    }

    pub fn batch_arrival(&self) -> Duration {
        self.batch_arrival
    }

    fn transmit(&mut self, to: TunnelId, payload: &[u8]) {
        let length = payload.len() + self.tunnels.sent_overhead();
        self.total.count_sent(self.now, length);
        let lanes = match self.remotes.get_mut(&to) {
            Some(remote) => {
                (remote.last_sent, remote.has_sent) = (self.now, true);
                remote.meter.count_sent(self.now, length);
                &mut remote.lanes
            }
            None => &mut self.stranger_lanes,
        };
        let mut scratch = [0; MAX_DATAGRAM_BYTES];
        for due in lanes.outgoing.arrivals(&self.link, &mut self.rng, self.now, length) {
            let Some((to, bytes)) = self.tunnels.seal(to, payload, &mut scratch) else { return };
            if S::SCHEDULES || due <= self.now {
                if self.socket.send(due, to, bytes).is_err() {
                    self.total.count_dropped();
                }
            } else if self.outgoing.len() < MAX_HELD_DATAGRAMS {
                self.outgoing.insert(due, (to, self.buffers.copy_of(bytes)));
            } else {
                self.total.count_dropped();
            }
        }
    }

    /// Sends again the reliable commands of a connection that are due, in datagrams of at most `room` bytes.
    pub fn resend(&mut self, to: TunnelId, round_trip: Duration, room: usize) {
        let mut datagram = self.buffers.copy_of(&[]);
        while let Some(remote) = self.remotes.get_mut(&to)
            && remote.resender.next_datagram(self.now, round_trip, room, &mut datagram)
        {
            self.transmit(to, &datagram);
        }
        self.buffers.recycle(datagram);
    }

    /// Sends what the link simulator was holding until `until` or earlier.
    pub fn release(&mut self, until: Duration) {
        while let Some((_, (to, bytes))) = self.outgoing.pop_due(until) {
            if self.socket.send(self.now, to, &bytes).is_err() {
                self.total.count_dropped();
            }
            self.buffers.recycle(bytes);
        }
    }

    /// Turns the link simulator off, and sends at once what it was holding.
    pub fn clear_link(&mut self) {
        self.link = Link::PERFECT;
        self.remotes.values_mut().for_each(|remote| remote.lanes = Lanes::default());
        self.release(Duration::MAX);
    }

    /// When the link simulator next has something to hand on.
    pub fn next_due(&self) -> Option<Duration> {
        self.incoming.next_due().into_iter().chain(self.outgoing.next_due()).min()
    }
}

/// Sends at once, past the link simulator.
fn outlet<S: DatagramSocket>(socket: &mut S, total: &Meter, now: Duration) -> impl FnMut(SocketAddr, &[u8]) {
    move |to, bytes| {
        total.count_sent(now, bytes.len());
        let _ = socket.send(now, to, bytes);
    }
}

/// ENet knows a peer by its tunnel, and so never sees an address change.
impl rusty_enet::Address for TunnelId {
    fn same_host(&self, other: &Self) -> bool {
        self == other
    }

    fn same(&self, other: &Self) -> bool {
        self == other
    }

    fn is_broadcast(&self) -> bool {
        false
    }
}

impl<S: DatagramSocket> rusty_enet::Socket for Gate<S> {
    type Address = TunnelId;
    type Error = Infallible;

    fn send(&mut self, to: TunnelId, bytes: &[u8]) -> Result<usize, Infallible> {
        let remote = self.remotes.get_mut(&to);
        let is_handshake = remote.as_ref().is_none_or(|remote| !remote.has_sent);
        remote.into_iter().for_each(|remote| remote.resender.see_sent(self.now, bytes, &self.buffers));
        for _ in 0..if is_handshake { HANDSHAKE_COPIES } else { 1 } {
            self.transmit(to, bytes);
        }
        Ok(bytes.len())
    }

    fn receive(&mut self, buffer: &mut [u8; MTU_MAX]) -> Result<Option<(TunnelId, PacketReceived)>, Infallible> {
        // At a goodbye, ENet throws away the packets that it has not yielded yet. So that begins a batch of its own.
        if self.is_batch_begun && self.incoming.first().is_some_and(|(_, bytes)| is_goodbye(bytes)) {
            return Ok(None);
        }
        let Some((_, (from, bytes))) = self.incoming.pop_due(self.batch_arrival) else { return Ok(None) };
        self.is_batch_begun = true;
        let length = bytes.len();
        buffer[..length].copy_from_slice(&bytes);
        self.buffers.recycle(bytes);
        let sealed_length = length + self.tunnels.received_overhead();
        self.total.count_received(self.now, sealed_length);
        if let Some(remote) = self.remotes.get_mut(&from) {
            remote.last_heard = self.now;
            remote.resender.see_received(&buffer[..length], &self.buffers);
            remote.meter.count_received(self.now, sealed_length);
        }
        Ok(Some((from, PacketReceived::Complete(length))))
    }
}
