//! Drives an ENet host, as a listener or as a client, behind the [`Transport`] trait.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use fastrand::Rng;
use rusty_enet::{EventNoRef, Host, HostSettings, Packet, PeerID, PeerState};
use tickwire_wire::{Channel, ConnectionId, Handshake, MAX_DATAGRAM_BYTES, MAX_RELIABLE_BYTES};

use super::connection::{Connection, KEEP_ALIVE, LINGER, SILENCE_TIMEOUT, goodbye_code, loss_of_goodbye};
use super::dialer::{CONNECT_TIMEOUT, Dialer, MAX_ATTEMPTS, NEVER_CONNECTED};
use super::gate::Gate;
use crate::quota::RELIABLE_QUOTA;
use crate::secure::{Acceptor, Connector, MAX_OVERHEAD, Origin, Tunnels};
use crate::traffic::Meter;
use crate::{DatagramSocket, Event, KeyPin, Link, Loss, ServerInfo, ServerKey, Traffic, Transport};

/// The most connections that a listener takes, whatever it is asked for.
pub const MAX_CONNECTIONS: usize = PeerID::MAX - SPARE_SLOTS;
/// Room for handshakes, for closing connections, and for telling a client that the listener is full.
const SPARE_SLOTS: usize = 32;
/// The low bits of a connection's id are its slot.
const SLOT_BITS: u32 = 12;
/// Leaves room in each datagram for sealing it.
const MTU: u16 = (MAX_DATAGRAM_BYTES - MAX_OVERHEAD) as u16;
/// What a peer may have waiting for reassembly: an honest sender's whole backlog, and one batch of datagrams.
const REASSEMBLY_BYTES: usize = RELIABLE_QUOTA + (512 << 10);
/// How often silence, keep-alives and rates are looked at.
const UPKEEP_INTERVAL: Duration = Duration::from_millis(125);
/// How often a thread must poll while something may need resending.
const RESEND_INTERVAL: Duration = Duration::from_millis(10);
/// How often a thread must poll with no connection, for its rates to fall.
const IDLE_INTERVAL: Duration = Duration::from_millis(500);

/// ENet, encrypted, over the socket `S`. It does its work inside `poll` and `flush`.
pub struct Enet<S: DatagramSocket> {
    pub(super) host: Host<Gate<S>>,
    /// The time as ENet reads it. It wraps every 49 days, which ENet allows for.
    milliseconds: Arc<AtomicU32>,
    /// Indexed as ENet's peers are.
    slots: Vec<Option<Connection>>,
    max_connections: usize,
    connections_made: u64,
    dialer: Option<Dialer>,
    /// At most two for each slot, since ENet is not run while any is waiting.
    notices: VecDeque<Event<'static>>,
    current: Option<Packet>,
    /// A round reads the socket once, and lasts until `poll` gives `None`.
    in_round: bool,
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
        if let Some(connector) = self.host.socket_mut().tunnels.client() {
            connector.call(now, addresses);
            self.dialer = Some(Dialer::new(if addresses.is_empty() { now } else { deadline }));
        }
    }

    fn stop_dialing(&mut self) {
        self.dialer = None;
        self.host.socket_mut().tunnels.client().map(Connector::stop_calling);
    }

    fn new(socket: S, now: Duration, tunnels: Tunnels, max_connections: usize, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let slots = if tunnels.is_listener() { max_connections + SPARE_SLOTS } else { MAX_ATTEMPTS };
        let milliseconds = Arc::new(AtomicU32::new(now.as_millis() as u32));
        let clock = Arc::clone(&milliseconds);
        let settings = HostSettings {
            peer_limit: slots,
            channel_limit: Channel::ALL.len(),
            time: Box::new(move || Duration::from_millis(clock.load(Relaxed).into())),
            seed: Some(rng.u32(..)),
            ..HostSettings::default()
        };
        let gate = Gate::new(socket, now, tunnels, rng);
        let Ok(mut host) = Host::new(gate, settings) else { unreachable!("the slot and channel counts are in range") };
        host.set_mtu(MTU)
            .and(host.set_maximum_packet_size(MAX_RELIABLE_BYTES))
            .and(host.set_maximum_waiting_data(REASSEMBLY_BYTES))
            .expect("the sizes are in range");
        Self {
            host,
            milliseconds,
            slots: (0..slots).map(|_| None).collect(),
            max_connections,
            connections_made: 0,
            dialer: None,
            notices: VecDeque::new(),
            current: None,
            in_round: false,
            next_upkeep: now,
            next_resend: now,
        }
    }

    /// The socket beneath.
    pub fn socket_mut(&mut self) -> &mut S {
        &mut self.host.socket_mut().socket
    }

    /// The latest time at which to poll again if nothing arrives and nothing is sent.
    pub(crate) fn next_poll(&self, now: Duration) -> Duration {
        let interval = if self.dialer.is_some() || self.connections().any(Connection::is_waiting) {
            RESEND_INTERVAL
        } else if self.has_connections() {
            UPKEEP_INTERVAL
        } else {
            IDLE_INTERVAL
        };
        self.host.socket().next_due().unwrap_or(Duration::MAX).min(now + interval)
    }

    /// Whether any connection is open or still closing.
    pub(crate) fn has_connections(&self) -> bool {
        self.connections().next().is_some()
    }

    pub(crate) fn meter(&self, id: ConnectionId) -> Option<&Meter> {
        Some(&self.slots[self.open_slot(id)?].as_ref()?.meter)
    }

    pub(crate) fn shared_origin(&self, id: ConnectionId) -> Option<&Origin> {
        self.host.socket().tunnels.origin(self.slots[self.open_slot(id)?].as_ref()?.tunnel)
    }

    pub(crate) fn total_meter(&self) -> &Meter {
        &self.host.socket().total
    }

    /// As [`Transport::disconnect`], telling the peer why.
    pub(crate) fn close(&mut self, now: Duration, id: ConnectionId, reason: Loss) {
        self.notices.retain(|notice| !matches!(notice, Event::Disconnected(ended, _) if *ended == id));
        let Some(slot) = self.open_slot(id) else { return };
        let peer = self.host.peer_mut(PeerID(slot));
        match reason {
            Loss::Overloaded => peer.disconnect(goodbye_code(&reason)),
            _ => peer.disconnect_later(goodbye_code(&reason)),
        }
        if let Some(connection) = &mut self.slots[slot] {
            connection.closing = Some((now + LINGER, reason));
        }
    }

    /// Starts to close every connection, with the link simulator out of the way so that leaving is quick.
    pub(crate) fn close_all(&mut self, now: Duration) {
        self.set_time(now);
        self.stop_dialing();
        self.max_connections = 0;
        self.host.socket_mut().clear_link();
        for id in self.connections().map(|connection| connection.id).collect::<Vec<_>>() {
            self.close(now, id, Loss::Closed);
        }
    }

    /// Stops waiting for closing connections, with one last goodbye to each.
    pub(crate) fn abandon_all(&mut self) {
        (0..self.slots.len()).for_each(|slot| self.abandon(slot));
    }

    fn connections(&self) -> impl Iterator<Item = &Connection> {
        self.slots.iter().flatten()
    }

    fn open_slot(&self, id: ConnectionId) -> Option<usize> {
        let slot = (id.0 % (1 << SLOT_BITS)) as usize;
        let connection = self.slots.get(slot)?.as_ref()?;
        (connection.id == id && connection.closing.is_none()).then_some(slot)
    }

    fn set_time(&mut self, now: Duration) {
        self.milliseconds.store(now.as_millis() as u32, Relaxed);
        let gate = self.host.socket_mut();
        gate.now = now;
        gate.release(now);
    }

    fn on_connect(&mut self, now: Duration, slot: usize) {
        // ENet frees the slot of a closing peer without an event in some states.
        self.vacate(slot, Loss::Closed);
        if self.dialer.take().is_some() {
            self.host.peers_mut().filter(|peer| peer.id().0 != slot).for_each(|peer| peer.reset());
        }
        let is_full = self.connections().filter(|other| other.closing.is_none()).count() >= self.max_connections;
        let peer = self.host.peer_mut(PeerID(slot));
        let Some(tunnel) = peer.address() else { return peer.reset() };
        self.connections_made += 1;
        let id = ConnectionId(self.connections_made << SLOT_BITS | slot as u64);
        let connection = Connection::open(id, tunnel, peer);
        self.host.socket_mut().attach(tunnel, id, connection.meter.clone());
        self.slots[slot] = Some(connection);
        if is_full {
            self.close(now, id, Loss::Full);
        } else {
            self.notices.push_back(Event::Connected(id));
        }
    }

    /// Forgets a connection, and tells the owner unless the owner ended it.
    fn vacate(&mut self, slot: usize, loss: Loss) {
        let Some(connection) = self.slots[slot].take() else { return };
        self.host.socket_mut().detach(connection.tunnel, connection.id);
        if connection.closing.is_none() {
            self.notices.push_back(Event::Disconnected(connection.id, loss));
        }
    }

    fn abandon(&mut self, slot: usize) {
        let Some(connection) = &self.slots[slot] else { return };
        let loss = connection.closing.as_ref().map_or(Loss::TimedOut, |(_, reason)| reason.clone());
        self.host.peer_mut(PeerID(slot)).disconnect_now(goodbye_code(&loss));
        self.vacate(slot, loss);
    }

    fn keep_dialing(&mut self, now: Duration) {
        let Some(dialer) = &mut self.dialer else { return };
        let handshake = self.host.socket_mut().tunnels.client().and_then(|connector| connector.outcome());
        match if now >= dialer.deadline { Some(Err(Loss::Unreachable)) } else { handshake } {
            Some(Err(loss)) => {
                self.stop_dialing();
                self.host.peers_mut().for_each(|peer| peer.reset());
                self.notices.push_back(Event::Disconnected(NEVER_CONNECTED, loss));
            }
            Some(Ok(tunnel)) if dialer.take_turn(now) && self.host.connect(tunnel, Channel::ALL.len(), 0).is_ok() => {
                self.host.flush();
            }
            _ => {}
        }
    }

    /// Frees a slot that holds an unfinished attempt to connect, once its tunnel has closed.
    fn forget_if_orphaned(&mut self, slot: usize) {
        let peer = self.host.peer(PeerID(slot));
        let tunnel = peer.address().filter(|_| peer.state() != PeerState::Disconnected);
        if tunnel.is_some_and(|tunnel| self.host.socket().tunnels.origin(tunnel).is_none()) {
            self.host.peer_mut(PeerID(slot)).reset();
        }
    }

    fn resend(&mut self, now: Duration) {
        if now < self.next_resend {
            return;
        }
        self.next_resend = now + RESEND_INTERVAL / 2;
        for (slot, connection) in self.slots.iter().enumerate() {
            if let Some(connection) = connection.as_ref().filter(|connection| connection.is_waiting()) {
                let round_trip = self.host.peer(PeerID(slot)).round_trip_time();
                self.host.socket_mut().resend(connection.tunnel, round_trip, MTU.into());
            }
        }
    }

    fn keep_up(&mut self, now: Duration) {
        if now < self.next_upkeep {
            return;
        }
        self.next_upkeep = now + UPKEEP_INTERVAL;
        self.total_meter().advance(now);
        for slot in 0..self.slots.len() {
            let Some(connection) = &mut self.slots[slot] else {
                self.forget_if_orphaned(slot);
                continue;
            };
            connection.meter.advance(now);
            connection.forget_acknowledged();
            let has_lingered = connection.closing.as_ref().is_some_and(|(deadline, _)| now >= *deadline);
            match self.host.socket_mut().remote(connection.tunnel, connection.id) {
                Some(remote) if !has_lingered && now < remote.last_heard + SILENCE_TIMEOUT => {
                    if now >= remote.last_sent + KEEP_ALIVE {
                        self.host.peer_mut(PeerID(slot)).ping();
                    }
                }
                Some(_) => self.abandon(slot),
                // A newer connection has the tunnel, and must not be sent this one's goodbye.
                None => {
                    self.host.peer_mut(PeerID(slot)).reset();
                    self.vacate(slot, Loss::Closed);
                }
            }
        }
    }
}

impl<S: DatagramSocket> Transport for Enet<S> {
    fn poll(&mut self, now: Duration) -> Option<Event<'_>> {
        self.set_time(now);
        if !std::mem::replace(&mut self.in_round, true) {
            self.host.socket_mut().read_socket();
            self.host.socket_mut().open_next_batch();
        }
        loop {
            if let Some(notice) = self.notices.pop_front() {
                return Some(notice);
            }
            let Ok(event) = self.host.service();
            match event.map(rusty_enet::Event::no_ref) {
                Some(EventNoRef::Connect { peer, .. }) => self.on_connect(now, peer.0),
                Some(EventNoRef::Disconnect { peer, data }) => self.vacate(peer.0, loss_of_goodbye(data)),
                Some(EventNoRef::Receive { peer, channel_id, packet }) => {
                    let sender = self.slots[peer.0].as_ref().filter(|connection| connection.closing.is_none());
                    if let (Some(sender), Some(&channel)) = (sender, Channel::ALL.get(usize::from(channel_id))) {
                        let at = self.host.socket().batch_arrival();
                        return Some(Event::Packet {
                            from: sender.id,
                            channel,
                            bytes: self.current.insert(packet).data(),
                            at,
                        });
                    }
                }
                None if self.host.socket_mut().open_next_batch() => {}
                None => {
                    // Time-outs come last, so that an owner who stalled first hears what arrived meanwhile.
                    self.keep_dialing(now);
                    self.host.socket_mut().keep_up();
                    self.keep_up(now);
                    self.resend(now);
                    if self.notices.is_empty() {
                        self.in_round = false;
                        return None;
                    }
                }
            }
        }
    }

    fn send(&mut self, now: Duration, to: ConnectionId, channel: Channel, bytes: &[u8]) {
        let Some(slot) = self.open_slot(to) else { return };
        let Some(connection) = &mut self.slots[slot] else { return };
        let fits = bytes.len() <= channel.max_bytes();
        let packet = if fits { connection.packet(channel, bytes) } else { None };
        if let Some(packet) = packet {
            // This fails only when the peer has just left, which the next poll reports.
            let _ = self.host.peer_mut(PeerID(slot)).send(channel.number(), &packet);
            return;
        }
        connection.meter.count_dropped();
        self.total_meter().count_dropped();
        if fits {
            self.close(now, to, Loss::Overloaded);
            self.notices.push_back(Event::Disconnected(to, Loss::Overloaded));
        }
    }

    fn flush(&mut self, now: Duration) {
        self.set_time(now);
        self.host.flush();
    }

    fn disconnect(&mut self, now: Duration, connection: ConnectionId) {
        self.close(now, connection, Loss::Closed);
        self.flush(now);
    }

    fn set_link(&mut self, link: Link) {
        self.host.socket_mut().link = link.clamped();
    }

    fn traffic(&self, connection: ConnectionId) -> Option<Traffic> {
        self.meter(connection).map(Meter::read)
    }

    fn total_traffic(&self) -> Traffic {
        self.total_meter().read()
    }

    fn handshake(&self, connection: ConnectionId) -> Option<Handshake> {
        self.host.socket().tunnels.handshake(self.slots[self.open_slot(connection)?].as_ref()?.tunnel).cloned()
    }

    fn origin(&self, connection: ConnectionId) -> Option<String> {
        self.shared_origin(connection).map(Origin::read)
    }

    fn advertise(&mut self, info: &ServerInfo) {
        self.host.socket_mut().advertise(info);
    }
}
