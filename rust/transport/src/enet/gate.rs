//! What lies between the connections and the socket: encryption, server queries, the link simulator and counting.
//!
//! The simulator lies above the encryption, so it spares handshakes. It makes no duplicates here, since the replay
//! window would drop each one.

use std::net::SocketAddr;
use std::time::Duration;

use fastrand::Rng;
use tickwire_wire::MAX_DATAGRAM_BYTES;

use crate::a2s::{Responder, is_query};
use crate::link::Lane;
use crate::schedule::Schedule;
use crate::secure::{Content, Opened, Scratch, TunnelId, Tunnels};
use crate::traffic::Tally;
use crate::{Arrival, DatagramSocket, Link, ServerInfo};

/// The most datagrams that the link simulator holds, each way. More are dropped and counted.
const MAX_HELD_DATAGRAMS: usize = 1 << 16;
/// The most buffers that it keeps for later.
const MAX_SPARES: usize = 256;

pub(super) struct Gate<S> {
    pub socket: S,
    pub now: Duration,
    pub links: Links,
    pub total: Tally,
    pub tunnels: Tunnels,
    pub rng: Rng,
    /// What the datagram held that was last read, or last taken from the link simulator.
    opened: Buffer,
    responder: Option<Responder>,
    incoming: Schedule<(Payload, Buffer)>,
    /// Sealed already.
    outgoing: Schedule<(SocketAddr, Buffer)>,
    spares: Vec<Buffer>,
}

/// What the link simulator does in each direction.
#[derive(Clone, Copy, Default)]
pub(super) struct Links {
    pub incoming: Link,
    pub outgoing: Link,
}

/// The way to and from one peer.
pub(super) struct Route {
    pub tunnel: TunnelId,
    pub last_sent: Duration,
    pub tally: Tally,
    incoming: Lane,
    outgoing: Lane,
}

impl Route {
    pub fn new(now: Duration, tunnel: TunnelId) -> Self {
        Self { tunnel, last_sent: now, tally: Tally::default(), incoming: Lane::default(), outgoing: Lane::default() }
    }

    /// Forgets how far behind the link simulator had left it.
    pub fn clear_lanes(&mut self) {
        (self.incoming, self.outgoing) = Default::default();
    }
}

/// An authentic datagram, whose bytes are [`Gate::opened`].
#[derive(Clone, Copy)]
pub(super) struct Payload {
    pub tunnel: TunnelId,
    pub content: Content,
    pub at: Duration,
}

pub(super) enum Read {
    Payload(Payload),
    /// It has been answered or dropped.
    Other,
    Nothing,
}

struct Buffer {
    bytes: Box<Scratch>,
    length: usize,
}

impl Default for Buffer {
    fn default() -> Self {
        Self { bytes: Box::new([0; _]), length: 0 }
    }
}

impl Buffer {
    fn filled(&self) -> &[u8] {
        &self.bytes[..self.length]
    }
}

impl<S: DatagramSocket> Gate<S> {
    pub fn new(socket: S, now: Duration, tunnels: Tunnels, rng: Rng) -> Self {
        Self {
            socket,
            now,
            links: Links::default(),
            total: Tally::default(),
            tunnels,
            rng,
            opened: Buffer::default(),
            responder: None,
            incoming: Schedule::default(),
            outgoing: Schedule::default(),
            spares: Vec::new(),
        }
    }

    pub fn advertise(&mut self, info: &ServerInfo) {
        if self.tunnels.is_listener() {
            self.responder.get_or_insert_with(Responder::new).describe(info);
        }
    }

    pub fn opened(&self) -> &[u8] {
        self.opened.filled()
    }

    /// Takes one datagram from the socket.
    pub fn read(&mut self) -> Read {
        let mut buffer = [0; MAX_DATAGRAM_BYTES + 1];
        match self.socket.receive(self.now, &mut buffer) {
            Ok(Some(arrival)) => self.open(arrival, &buffer[..arrival.length]).map_or(Read::Other, Read::Payload),
            Ok(None) => Read::Nothing,
            // Windows reports here that an earlier datagram met a closed port. The socket is still good.
            Err(_) => Read::Other,
        }
    }

    fn open(&mut self, Arrival { from, at, .. }: Arrival, datagram: &[u8]) -> Option<Payload> {
        if is_query(datagram) {
            self.answer(from, datagram);
            return None;
        }
        let Self { socket, total, tunnels, opened, .. } = self;
        let outcome = tunnels.open(self.now, from, datagram, &mut opened.bytes, &mut outlet(socket, total, self.now));
        match outcome {
            Opened::Payload(tunnel, content, bytes) => {
                opened.length = bytes.len();
                return Some(Payload { tunnel, content, at });
            }
            Opened::Handled => total.count_received(self.now, datagram.len()),
            Opened::Rejected => total.count_dropped(),
        }
        None
    }

    fn answer(&mut self, from: SocketAddr, query: &[u8]) {
        let Some(replies) = self.responder.as_mut().and_then(|responder| responder.answer(self.now, from.ip(), query))
        else {
            return self.total.count_dropped();
        };
        self.total.count_received(self.now, query.len());
        let mut send = outlet(&mut self.socket, &mut self.total, self.now);
        replies.iter().for_each(|reply| send(from, reply));
    }

    /// Shows the link simulator what was just read, and tells whether it passed at once.
    pub fn passes(&mut self, route: &mut Route, payload: Payload) -> bool {
        let length = self.opened.length + self.tunnels.received_overhead();
        let Some(at) = route.incoming.arrivals(&self.links.incoming, &mut self.rng, payload.at, length).next() else {
            return false;
        };
        if at == payload.at && self.incoming.is_empty() {
            return true;
        }
        if self.incoming.len() < MAX_HELD_DATAGRAMS {
            let held = std::mem::replace(&mut self.opened, self.spares.pop().unwrap_or_default());
            self.incoming.insert(at, (Payload { at, ..payload }, held));
        } else {
            self.count_dropped(route);
        }
        false
    }

    /// Takes a datagram that the link simulator has held for long enough.
    pub fn take_held(&mut self) -> Option<Payload> {
        let (_, (payload, held)) = self.incoming.pop_due(self.now)?;
        let spare = std::mem::replace(&mut self.opened, held);
        self.keep(spare);
        Some(payload)
    }

    fn keep(&mut self, spare: Buffer) {
        if self.spares.len() < MAX_SPARES {
            self.spares.push(spare);
        }
    }

    /// Counts [`Self::opened`] as received.
    pub fn count_received(&mut self, route: &mut Route) {
        let length = self.opened.length + self.tunnels.received_overhead();
        self.total.count_received(self.now, length);
        route.tally.count_received(self.now, length);
    }

    pub fn count_dropped(&mut self, route: &mut Route) {
        self.total.count_dropped();
        route.tally.count_dropped();
    }

    /// Lets the tunnels resend and expire their handshakes.
    pub fn keep_up(&mut self) {
        self.tunnels.keep_up(self.now, &mut outlet(&mut self.socket, &mut self.total, self.now));
    }

    /// Answers the hello that has waited longest.
    pub fn shake_hands(&mut self) {
        self.tunnels.shake_hands(self.now, &mut outlet(&mut self.socket, &mut self.total, self.now));
    }

    pub fn transmit(&mut self, route: &mut Route, content: Content, payload: &[u8]) {
        let length = payload.len() + self.tunnels.sent_overhead();
        self.total.count_sent(self.now, length);
        route.tally.count_sent(self.now, length);
        route.last_sent = self.now;
        let Some(due) = route.outgoing.arrivals(&self.links.outgoing, &mut self.rng, self.now, length).next() else {
            return;
        };
        let mut buffer = self.spares.pop().unwrap_or_default();
        buffer.length = length;
        match self.tunnels.seal(route.tunnel, content, payload, &mut buffer.bytes) {
            Some((to, sealed)) if S::SCHEDULES || due <= self.now => {
                self.socket.send(due, to, sealed).err().into_iter().for_each(|_| self.total.count_dropped());
            }
            Some((to, _)) if self.outgoing.len() < MAX_HELD_DATAGRAMS => {
                return self.outgoing.insert(due, (to, buffer));
            }
            Some(_) => self.total.count_dropped(),
            None => {}
        }
        self.keep(buffer);
    }

    /// Sends what the link simulator was holding until `until` or earlier.
    pub fn release(&mut self, until: Duration) {
        while let Some((_, (to, buffer))) = self.outgoing.pop_due(until) {
            if self.socket.send(self.now, to, buffer.filled()).is_err() {
                self.total.count_dropped();
            }
            self.keep(buffer);
        }
    }

    /// Has the socket send what it has gathered.
    pub fn flush(&mut self) {
        (0..self.socket.flush()).for_each(|_| self.total.count_dropped());
    }

    /// When the link simulator next has something to send.
    pub fn next_release(&self) -> Option<Duration> {
        self.outgoing.next_due()
    }

    /// When it next has something to hand on, either way.
    pub fn next_due(&self) -> Option<Duration> {
        self.incoming.next_due().into_iter().chain(self.next_release()).min()
    }
}

/// Sends past the link simulator.
fn outlet<S: DatagramSocket>(socket: &mut S, total: &mut Tally, now: Duration) -> impl FnMut(SocketAddr, &[u8]) {
    move |to, bytes| {
        total.count_sent(now, bytes.len());
        let _ = socket.send(now, to, bytes);
    }
}
