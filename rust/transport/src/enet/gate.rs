//! What lies between ENet and the socket: screening, rate limits, server queries, the link simulator and counting.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::time::Duration;

use fastrand::Rng;
use rusty_enet::{MTU_MAX, PacketReceived};
use tickwire_wire::{ConnectionId, MAX_DATAGRAM_BYTES};

use super::screen::{is_well_formed, wants_acknowledgement};
use crate::a2s::{Responder, is_query};
use crate::buffers::BufferPool;
use crate::link::Lane;
use crate::rate_limit::RateLimit;
use crate::schedule::Schedule;
use crate::traffic::Meter;
use crate::{Arrival, DatagramSocket, Link, ServerInfo};

/// A flood cannot keep one round of polling going for ever.
const READS_PER_ROUND: usize = 4096;
/// The most datagrams that the link simulator holds, each way. More are dropped and counted.
const MAX_HELD_DATAGRAMS: usize = 1 << 16;
/// What a listener takes from one connection, a second and in a burst. More are dropped and counted.
const DATAGRAM_RATE: (u32, u32) = (2000, 2000);
/// ENet doubles its wait at every resend without limit, which under heavy loss can hold a channel up for a minute.
/// While a packet is stuck, each reliable datagram goes out this many times, so the next resend is all but sure to do.
const COPIES_WHEN_STUCK: usize = 3;

type Datagram = (SocketAddr, Vec<u8>);

/// The socket that ENet is given.
pub(super) struct Gate<S> {
    pub socket: S,
    pub now: Duration,
    pub link: Link,
    pub total: Meter,
    listening: bool,
    responder: Option<Responder>,
    remotes: HashMap<SocketAddr, Remote>,
    /// Shared by every address that has no connection yet.
    stranger_lanes: Lanes,
    rng: Rng,
    incoming: Schedule<Datagram>,
    outgoing: Schedule<Datagram>,
    /// ENet gets the datagrams of one instant at a time, so each packet that it yields has a known arrival.
    batch_arrival: Duration,
    buffers: BufferPool,
}

#[derive(Clone, Copy, Default)]
struct Lanes {
    incoming: Lane,
    outgoing: Lane,
}

/// The address of a connection.
pub(super) struct Remote {
    pub last_heard: Duration,
    pub last_sent: Duration,
    pub is_stuck: bool,
    connection: ConnectionId,
    meter: Meter,
    rate: RateLimit,
    lanes: Lanes,
}

impl<S: DatagramSocket> Gate<S> {
    pub fn new(socket: S, now: Duration, listening: bool, rng: Rng) -> Self {
        Self {
            socket,
            now,
            link: Link::PERFECT,
            total: Meter::default(),
            listening,
            responder: None,
            remotes: HashMap::new(),
            stranger_lanes: Lanes::default(),
            rng,
            incoming: Schedule::default(),
            outgoing: Schedule::default(),
            batch_arrival: Duration::ZERO,
            buffers: BufferPool::new(1024),
        }
    }

    pub fn advertise(&mut self, info: &ServerInfo) {
        if self.listening {
            self.responder.get_or_insert_with(Responder::new).describe(info);
        }
    }

    /// Gives an address to a connection, taking it from any older one.
    pub fn attach(&mut self, address: SocketAddr, connection: ConnectionId, meter: Meter) {
        let (now, lanes, rate) = (self.now, self.stranger_lanes, RateLimit::new(DATAGRAM_RATE.0, DATAGRAM_RATE.1));
        self.remotes.insert(
            address,
            Remote { last_heard: now, last_sent: now, is_stuck: false, connection, meter, rate, lanes },
        );
    }

    pub fn detach(&mut self, address: SocketAddr, connection: ConnectionId) {
        if self.remote(address, connection).is_some() {
            self.remotes.remove(&address);
        }
    }

    pub fn remote(&mut self, address: SocketAddr, connection: ConnectionId) -> Option<&mut Remote> {
        self.remotes.get_mut(&address).filter(|remote| remote.connection == connection)
    }

    /// Takes in what has reached the socket.
    pub fn read_socket(&mut self) {
        let mut buffer = [0; MAX_DATAGRAM_BYTES + 1];
        for _ in 0..READS_PER_ROUND {
            match self.socket.receive(self.now, &mut buffer) {
                Ok(Some(arrival)) => self.admit(arrival, &buffer[..arrival.length]),
                Ok(None) => break,
                // Windows reports here that an earlier datagram met a closed port. The socket is still good.
                Err(_) => {}
            }
        }
    }

    fn admit(&mut self, Arrival { from, at, .. }: Arrival, bytes: &[u8]) {
        if is_query(bytes) {
            return self.answer(from, bytes);
        }
        let mut remote = self.remotes.get_mut(&from);
        let admitted = is_well_formed(bytes, self.listening)
            && self.incoming.len() < MAX_HELD_DATAGRAMS
            && remote.as_mut().is_none_or(|remote| !self.listening || remote.rate.allow(at, 1));
        if !admitted {
            remote.inspect(|remote| remote.meter.count_dropped());
            return self.total.count_dropped();
        }
        let lanes = remote.map_or(&mut self.stranger_lanes, |remote| &mut remote.lanes);
        for arrival in lanes.incoming.arrivals(&self.link, &mut self.rng, at) {
            self.incoming.insert(arrival, (from, self.buffers.copy_of(bytes)));
        }
    }

    fn answer(&mut self, from: SocketAddr, query: &[u8]) {
        let Some(replies) = self.responder.as_mut().and_then(|responder| responder.answer(self.now, from.ip(), query))
        else {
            return self.total.count_dropped();
        };
        self.total.count_received(self.now, query.len());
        for reply in replies {
            self.total.count_sent(self.now, reply.len());
            let _ = self.socket.send(self.now, from, reply);
        }
    }

    /// Lets ENet have the next datagrams that are due, if there are any.
    pub fn open_next_batch(&mut self) -> bool {
        let due = self.incoming.next_due().filter(|due| *due <= self.now);
        self.batch_arrival = due.unwrap_or(self.batch_arrival);
        due.is_some()
    }

    pub fn batch_arrival(&self) -> Duration {
        self.batch_arrival
    }

    fn transmit(&mut self, to: SocketAddr, bytes: &[u8]) {
        self.total.count_sent(self.now, bytes.len());
        let lanes = match self.remotes.get_mut(&to) {
            Some(remote) => {
                remote.last_sent = self.now;
                remote.meter.count_sent(self.now, bytes.len());
                &mut remote.lanes
            }
            None => &mut self.stranger_lanes,
        };
        for due in lanes.outgoing.arrivals(&self.link, &mut self.rng, self.now) {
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

impl<S: DatagramSocket> rusty_enet::Socket for Gate<S> {
    type Address = SocketAddr;
    type Error = Infallible;

    fn send(&mut self, to: SocketAddr, bytes: &[u8]) -> Result<usize, Infallible> {
        let is_repeated = wants_acknowledgement(bytes) && self.remotes.get(&to).is_some_and(|remote| remote.is_stuck);
        for _ in 0..if is_repeated { COPIES_WHEN_STUCK } else { 1 } {
            self.transmit(to, bytes);
        }
        Ok(bytes.len())
    }

    fn receive(&mut self, buffer: &mut [u8; MTU_MAX]) -> Result<Option<(SocketAddr, PacketReceived)>, Infallible> {
        let Some((_, (from, bytes))) = self.incoming.pop_due(self.batch_arrival) else { return Ok(None) };
        let length = bytes.len();
        buffer[..length].copy_from_slice(&bytes);
        self.buffers.recycle(bytes);
        self.total.count_received(self.now, length);
        if let Some(remote) = self.remotes.get_mut(&from) {
            remote.last_heard = self.now;
            remote.meter.count_received(self.now, length);
        }
        Ok(Some((from, PacketReceived::Complete(length))))
    }
}
