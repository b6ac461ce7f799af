//! A listener or a client behind the [`Transport`] trait: makes and ends connections, and sends on them.

mod round;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::time::Duration;

use fastrand::Rng;
use tickwire_wire::{Channel, ConnectionId, Handshake};

use super::bundle::Kind;
use super::connection::{Connection, Stage};
use super::dialer::{CONNECT_TIMEOUT, Dialer, NEVER_CONNECTED};
use super::gate::{Gate, Links};
use crate::secure::{Acceptor, Connector, Origin, TunnelId, Tunnels};
use crate::{DatagramSocket, Event, KeyPin, Link, Loss, ServerInfo, ServerKey, Traffic, Transport};
use round::Round;

/// The most connections that a listener takes, whatever it is asked for.
pub const MAX_CONNECTIONS: usize = 4096;
/// Room for handshakes, for closing connections, and for telling a client that the listener is full.
const SPARE_CONNECTIONS: usize = 32;
/// The low bits of a connection's id are its slot.
const SLOT_BITS: u32 = 16;
/// A flood cannot keep one round of polling going for ever.
const READS_PER_ROUND: usize = 4096;
/// How often silence, keep-alives and rates are looked at.
const UPKEEP_INTERVAL: Duration = Duration::from_millis(125);
/// How often a thread must poll while something may need resending.
const RESEND_INTERVAL: Duration = Duration::from_millis(10);
/// How often a thread must poll with no connection, for its rates to fall.
const IDLE_INTERVAL: Duration = Duration::from_millis(500);

/// Encrypted connections over the socket `S`. It does its work inside its owner's calls.
pub struct Enet<S: DatagramSocket> {
    gate: Gate<S>,
    /// Indexed as the tunnels are.
    slots: Vec<Option<Box<Connection>>>,
    occupied: usize,
    max_connections: usize,
    connections_made: u64,
    dialer: Option<Dialer>,
    /// At most two for each slot, since nothing is read while any is waiting.
    notices: VecDeque<Event<'static>>,
    /// The slots that may have something to send.
    pending: Vec<usize>,
    /// Whether any connection may be waiting for an answer.
    is_waiting: bool,
    round: Round,
    next_upkeep: Duration,
    next_resend: Duration,
}

impl<S: DatagramSocket> Enet<S> {
    /// Takes up to `max_connections` clients, and tells any more that it is full. `seed` drives the link simulator.
    pub fn listen(socket: S, now: Duration, max_connections: usize, key: &ServerKey, seed: u64) -> Self {
        let tunnels = Tunnels::Listener(Box::new(Acceptor::new(key)));
        Self::new(socket, now, tunnels, max_connections.min(MAX_CONNECTIONS), seed)
    }

    /// Connects to whichever of one server's addresses answers first. They are tried in order.
    pub fn connect(socket: S, now: Duration, addresses: &[SocketAddr], pin: &KeyPin, seed: u64) -> Self {
        let mut client = Self::idle_client(socket, now, pin, seed);
        client.dial(now, addresses, now + CONNECT_TIMEOUT);
        client
    }

    /// A client that does not know its server's addresses yet.
    pub(crate) fn idle_client(socket: S, now: Duration, pin: &KeyPin, seed: u64) -> Self {
        Self::new(socket, now, Tunnels::Client(Box::new(Connector::new(pin))), 1, seed)
    }

    pub(crate) fn dial(&mut self, now: Duration, addresses: &[SocketAddr], deadline: Duration) {
        if let Some(connector) = self.gate.tunnels.client() {
            connector.call(now, addresses);
            self.dialer = Some(Dialer::new(if addresses.is_empty() { now } else { deadline }));
        }
    }

    fn new(socket: S, now: Duration, tunnels: Tunnels, max_connections: usize, seed: u64) -> Self {
        Self {
            gate: Gate::new(socket, now, tunnels, Rng::with_seed(seed)),
            slots: Vec::new(),
            occupied: 0,
            max_connections,
            connections_made: 0,
            dialer: None,
            notices: VecDeque::new(),
            pending: Vec::new(),
            is_waiting: false,
            round: Round::default(),
            next_upkeep: now,
            next_resend: now,
        }
    }

    /// The socket beneath.
    pub fn socket_mut(&mut self) -> &mut S {
        &mut self.gate.socket
    }

    /// The latest time at which to poll again if nothing arrives and nothing is sent.
    pub(crate) fn next_poll(&self, now: Duration) -> Duration {
        let interval = if self.dialer.is_some() || self.is_waiting {
            RESEND_INTERVAL
        } else if self.has_connections() {
            UPKEEP_INTERVAL
        } else {
            IDLE_INTERVAL
        };
        self.gate.next_due().unwrap_or(Duration::MAX).min(now + interval)
    }

    /// When the link simulator next has something to send.
    pub(crate) fn next_release(&self) -> Option<Duration> {
        self.gate.next_release()
    }

    /// Whether any connection is being made, open or still closing.
    pub(crate) fn has_connections(&self) -> bool {
        self.occupied > 0
    }

    /// How many are.
    pub(crate) fn connection_count(&self) -> usize {
        self.occupied
    }

    /// Whether a hello waits for [`Self::shake_hands`].
    pub(crate) fn has_callers(&self) -> bool {
        self.gate.tunnels.has_callers()
    }

    /// Answers one hello, which takes as long as some hundred datagrams do.
    pub(crate) fn shake_hands(&mut self, now: Duration) {
        self.set_time(now);
        self.gate.shake_hands();
    }

    /// As [`Transport::set_link`], with all of the lag on the way in.
    ///
    /// With no thread, a datagram that is held on its way out leaves only at the owner's next call. The peer would take
    /// a slow owner's wait for a queue. One that is held on its way in still has its right time.
    pub(crate) fn set_link_without_thread(&mut self, link: Link) {
        let link = link.clamped();
        let incoming = Link { lag: link.lag + link.lag.saturating_sub(link.jitter), ..link };
        self.gate.links = Links { incoming, outgoing: Link { lag: Duration::ZERO, ..link } };
    }

    /// Sends the datagrams that are already sealed, and nothing that could still share one.
    pub(crate) fn flush_socket(&mut self) {
        self.gate.flush();
    }

    pub(crate) fn shared_origin(&self, id: ConnectionId) -> Option<&Origin> {
        self.gate.tunnels.origin(self.open(id)?.route.tunnel)
    }

    /// Counts a packet that the owner had no room for.
    pub(crate) fn count_dropped(&mut self, id: ConnectionId) {
        if let Some(connection) = open_mut(&mut self.slots, id) {
            self.gate.count_dropped(&mut connection.route);
        }
    }

    /// As [`Transport::disconnect`], telling the peer why.
    pub(crate) fn close(&mut self, now: Duration, id: ConnectionId, reason: Loss) {
        self.notices.retain(|notice| !matches!(notice, Event::Disconnected(ended, _) if *ended == id));
        if let Some(connection) = open_mut(&mut self.slots, id) {
            connection.close(now, reason);
            self.is_waiting = true;
            self.mark_pending(slot_of(id));
        }
    }

    /// Starts to close every connection, with the link simulator out of the way so that leaving is quick.
    pub(crate) fn close_all(&mut self, now: Duration) {
        self.set_time(now);
        self.stop_dialing();
        self.max_connections = 0;
        self.gate.links = Links::default();
        self.gate.release(Duration::MAX);
        for slot in 0..self.slots.len() {
            let Some(connection) = &mut self.slots[slot] else { continue };
            connection.route.clear_lanes();
            match connection.stage {
                Stage::Connecting => self.vacate(slot, Loss::Closed),
                Stage::Open(id) => self.close(now, id, Loss::Closed),
                Stage::Closing { .. } => {}
            }
        }
    }

    /// Stops waiting for closing connections, with one last goodbye to each.
    pub(crate) fn abandon_all(&mut self) {
        (0..self.slots.len()).for_each(|slot| self.abandon(slot));
        self.gate.flush();
    }

    fn open(&self, id: ConnectionId) -> Option<&Connection> {
        self.slots.get(slot_of(id))?.as_deref().filter(|connection| connection.id() == Some(id))
    }

    fn set_time(&mut self, now: Duration) {
        self.gate.now = now;
        self.gate.release(now);
    }

    fn mark_pending(&mut self, slot: usize) {
        if let Some(connection) = &mut self.slots[slot]
            && !std::mem::replace(&mut connection.is_pending, true)
        {
            self.pending.push(slot);
        }
    }

    fn send_pending(&mut self) {
        for slot in self.pending.drain(..) {
            if let Some(connection) = &mut self.slots[slot] {
                connection.is_pending = false;
                connection.send_pending(&mut self.gate);
            }
        }
        self.gate.flush();
    }

    /// Gives a tunnel a connection, unless it has one or there is no room.
    fn occupy(&mut self, tunnel: TunnelId) {
        let slot = tunnel.slot();
        if connection_in(&mut self.slots, tunnel).is_some() {
            return;
        }
        self.slots.resize_with(self.slots.len().max(slot + 1), || None);
        // What is left there is an attempt whose tunnel has expired.
        self.vacate(slot, Loss::Closed);
        if self.occupied < self.max_connections + SPARE_CONNECTIONS {
            self.slots[slot] = Some(Box::new(Connection::new(self.gate.now, tunnel, self.gate.rng.u32(..))));
            self.occupied += 1;
            self.is_waiting = true;
        }
    }

    fn on_connect(&mut self, slot: usize) {
        let now = self.gate.now;
        let open = self.slots.iter().flatten().filter(|other| other.id().is_some()).count();
        let Some(connection) = &mut self.slots[slot] else { return };
        // A client's first datagram on a connection is the last of the handshake.
        connection.send_pending(&mut self.gate);
        self.gate.tunnels.claim(connection.route.tunnel);
        self.dialer = None;
        self.connections_made += 1;
        let id = ConnectionId(self.connections_made << SLOT_BITS | slot as u64);
        connection.stage = Stage::Open(id);
        if open >= self.max_connections {
            self.close(now, id, Loss::Full);
        } else {
            self.notices.push_back(Event::Connected(id));
        }
    }

    /// Forgets a connection, and tells the owner if the owner has it.
    fn vacate(&mut self, slot: usize, loss: Loss) {
        let Some(mut connection) = self.slots[slot].take() else { return };
        self.occupied -= 1;
        if !matches!(connection.stage, Stage::Connecting) {
            connection.send_pending(&mut self.gate);
        }
        self.gate.tunnels.close(connection.route.tunnel);
        self.notices.extend(connection.id().map(|id| Event::Disconnected(id, loss)));
    }

    fn abandon(&mut self, slot: usize) {
        let Some(connection) = &mut self.slots[slot] else { return };
        let loss = if let Stage::Closing { reason, .. } = &connection.stage { reason.clone() } else { Loss::TimedOut };
        // ENet throws away what it has queued, so that goes first.
        connection.reliable.outgoing(self.gate.now);
        connection.reliable.abandon(&loss);
        self.vacate(slot, loss);
    }

    fn stop_dialing(&mut self) {
        self.dialer = None;
        self.gate.tunnels.client().map(Connector::stop_calling);
    }

    fn keep_dialing(&mut self, now: Duration) {
        let Some(dialer) = &mut self.dialer else { return };
        let handshake = self.gate.tunnels.client().and_then(|connector| connector.outcome());
        match if now >= dialer.deadline { Some(Err(Loss::Unreachable)) } else { handshake } {
            Some(Err(loss)) => {
                self.stop_dialing();
                (0..self.slots.len()).for_each(|slot| self.vacate(slot, Loss::Unreachable));
                self.notices.push_back(Event::Disconnected(NEVER_CONNECTED, loss));
            }
            Some(Ok(tunnel)) if dialer.take_turn(now) => {
                self.occupy(tunnel);
                connection_in(&mut self.slots, tunnel).into_iter().for_each(|connection| connection.reliable.dial());
                self.mark_pending(tunnel.slot());
            }
            _ => {}
        }
    }

    /// Has each connection that waits for an answer send again what is due.
    fn resend(&mut self, now: Duration) {
        if !self.is_waiting || now < self.next_resend {
            return;
        }
        self.next_resend = now + RESEND_INTERVAL / 2;
        self.is_waiting = false;
        for (slot, connection) in self.slots.iter_mut().enumerate() {
            if let Some(connection) = connection.as_mut().filter(|connection| connection.is_waiting()) {
                connection.reliable.resend(now);
                self.round.run_reliable(slot);
                self.is_waiting = true;
            }
        }
    }

    fn keep_up(&mut self, now: Duration) {
        if now < self.next_upkeep {
            return;
        }
        self.next_upkeep = now + UPKEEP_INTERVAL;
        self.gate.total.advance(now);
        for slot in 0..self.slots.len() {
            let Some(connection) = &mut self.slots[slot] else { continue };
            connection.route.tally.advance(now);
            if matches!(connection.stage, Stage::Connecting) {
                if self.gate.tunnels.origin(connection.route.tunnel).is_none() {
                    self.vacate(slot, Loss::TimedOut);
                }
            } else if connection.has_expired(now) {
                self.abandon(slot);
            } else if connection.ping_if_due(now) {
                self.mark_pending(slot);
            }
        }
    }
}

fn slot_of(id: ConnectionId) -> usize {
    (id.0 % (1 << SLOT_BITS)) as usize
}

fn open_mut(slots: &mut [Option<Box<Connection>>], id: ConnectionId) -> Option<&mut Connection> {
    slots.get_mut(slot_of(id))?.as_deref_mut().filter(|connection| connection.id() == Some(id))
}

fn connection_in(slots: &mut [Option<Box<Connection>>], tunnel: TunnelId) -> Option<&mut Connection> {
    slots.get_mut(tunnel.slot())?.as_deref_mut().filter(|connection| connection.route.tunnel == tunnel)
}

impl<S: DatagramSocket> Transport for Enet<S> {
    fn poll(&mut self, now: Duration) -> Option<Event<'_>> {
        let Some(found) = self.advance(now, READS_PER_ROUND) else {
            while self.has_callers() {
                self.shake_hands(now);
            }
            self.send_pending();
            return None;
        };
        Some(self.event(found))
    }

    fn send(&mut self, now: Duration, to: ConnectionId, channel: Channel, bytes: &[u8]) {
        self.set_time(now);
        let Some(connection) = open_mut(&mut self.slots, to) else { return };
        if bytes.len() > channel.max_bytes() {
            return self.gate.count_dropped(&mut connection.route);
        }
        match Kind::of(channel) {
            Kind::Enet if connection.reliable.send(channel, bytes) => {
                self.is_waiting = true;
                self.mark_pending(slot_of(to));
            }
            Kind::Enet => {
                self.gate.count_dropped(&mut connection.route);
                self.close(now, to, Loss::Overloaded);
                self.notices.push_back(Event::Disconnected(to, Loss::Overloaded));
            }
            kind => {
                if connection.send_unreliable(&mut self.gate, kind, bytes) {
                    self.mark_pending(slot_of(to));
                }
            }
        }
    }

    fn flush(&mut self, now: Duration) {
        self.set_time(now);
        self.send_pending();
    }

    fn disconnect(&mut self, now: Duration, connection: ConnectionId) {
        self.close(now, connection, Loss::Closed);
        self.flush(now);
    }

    fn set_link(&mut self, link: Link) {
        self.gate.links = Links { incoming: link.clamped(), outgoing: link.clamped() };
    }

    fn traffic(&self, connection: ConnectionId) -> Option<Traffic> {
        self.open(connection).map(|connection| connection.route.tally.read())
    }

    fn total_traffic(&self) -> Traffic {
        self.gate.total.read()
    }

    fn handshake(&self, connection: ConnectionId) -> Option<Handshake> {
        self.gate.tunnels.handshake(self.open(connection)?.route.tunnel).cloned()
    }

    fn origin(&self, connection: ConnectionId) -> Option<String> {
        self.shared_origin(connection).map(Origin::read)
    }

    fn advertise(&mut self, info: &ServerInfo) {
        self.gate.advertise(info);
    }
}
