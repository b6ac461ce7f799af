//! Sits between a client and its transport, to watch, drop, hold, alter and forge packets.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tickwire_transport::{Channel, ConnectionId, Event, Handshake, Link, Traffic, Transport};
use tickwire_wire::{Entry, LANES, MAX_RECORD_BYTES, ReliablePacket};

/// One packet, to or from the server.
#[derive(Clone, Debug, PartialEq)]
pub struct Packet {
    /// Its channel.
    pub channel: Channel,
    /// Its contents.
    pub bytes: Vec<u8>,
}

/// What a filter decides for a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It goes on, as the filter left it.
    Pass,
    /// It is lost.
    Drop,
    /// It waits until the filter is cleared.
    Hold,
}

type Filter = Box<dyn FnMut(&mut Packet) -> Fate + Send>;

/// One direction of a connection.
#[derive(Default)]
struct Lane {
    filter: Option<Filter>,
    held: Vec<Packet>,
    /// What goes on at the next chance, past the filter.
    ready: VecDeque<Packet>,
    log: Option<Vec<Packet>>,
}

/// A handle on one direction of a client's connection. It works above the transport, so nothing resends what it drops.
#[derive(Clone, Default)]
pub struct Tap(Arc<Mutex<Lane>>);

impl Tap {
    fn lane(&self) -> MutexGuard<'_, Lane> {
        self.0.lock().expect("no filter has panicked")
    }

    /// Has a function decide the fate of each packet from now on.
    pub fn filter(&self, filter: impl FnMut(&mut Packet) -> Fate + Send + 'static) {
        self.lane().filter = Some(Box::new(filter));
    }

    /// Gives every packet of one channel the same fate.
    pub fn treat(&self, channel: Channel, fate: Fate) {
        self.filter(move |packet| if packet.channel == channel { fate } else { Fate::Pass });
    }

    /// Removes the filter, and lets go of what it held.
    pub fn clear(&self) {
        let lane = &mut *self.lane();
        lane.filter = None;
        lane.ready.extend(lane.held.drain(..));
    }

    /// Adds a packet that nobody sent.
    pub fn forge(&self, channel: Channel, bytes: &[u8]) {
        self.lane().ready.push_back(Packet { channel, bytes: bytes.to_vec() });
    }

    /// Keeps a copy of each packet from now on, as it was before the filter.
    pub fn record(&self) {
        self.lane().log = Some(Vec::new());
    }

    /// Hands over the packets that have been recorded since the last call.
    pub fn take(&self) -> Vec<Packet> {
        self.lane().log.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Hands over the reliable records in those packets, lane by lane. No record may lie across two calls.
    pub fn take_records(&self) -> Vec<Packet> {
        let (mut records, mut lanes) = (Vec::new(), [const { Vec::new() }; LANES]);
        for Packet { channel, bytes } in self.take() {
            match channel.lane().map(|lane| (lane, ReliablePacket::read(channel, &bytes).expect("it is well formed"))) {
                Some((lane, ReliablePacket::Data { bytes, .. })) => lanes[lane].extend_from_slice(bytes),
                Some((_, ReliablePacket::Plain(record))) => records.push(Packet { channel, bytes: record.to_vec() }),
                _ => {}
            }
        }
        for (lane, bytes) in lanes.iter().enumerate() {
            let mut rest = &bytes[..];
            while !rest.is_empty() {
                let (entry, length) = Entry::read(rest, MAX_RECORD_BYTES).ok().flatten().expect("it is whole");
                if let Entry::Record(_, record) = entry {
                    records.push(Packet { channel: Channel::of_lane(lane), bytes: record.to_vec() });
                }
                rest = &rest[length..];
            }
        }
        records
    }

    fn screen(&self, mut packet: Packet) -> Option<Packet> {
        let lane = &mut *self.lane();
        lane.log.iter_mut().for_each(|log| log.push(packet.clone()));
        match lane.filter.as_mut().map_or(Fate::Pass, |filter| filter(&mut packet)) {
            Fate::Pass => return Some(packet),
            Fate::Hold => lane.held.push(packet),
            Fate::Drop => {}
        }
        None
    }

    fn next_ready(&self) -> Option<Packet> {
        self.lane().ready.pop_front()
    }
}

/// A client's transport with a tap on each direction.
pub(crate) struct Tapped {
    inner: Box<dyn Transport>,
    up: Tap,
    down: Tap,
    connection: Option<ConnectionId>,
    current: Vec<u8>,
}

impl Tapped {
    pub fn new(inner: Box<dyn Transport>, up: Tap, down: Tap) -> Self {
        Self { inner, up, down, connection: None, current: Vec::new() }
    }

    fn send_ready(&mut self, now: Duration) {
        while let Some((to, packet)) = self.connection.and_then(|to| Some((to, self.up.next_ready()?))) {
            self.inner.send(now, to, packet.channel, &packet.bytes);
        }
    }
}

impl Transport for Tapped {
    fn poll(&mut self, now: Duration) -> Option<Event<'_>> {
        let (from, packet, at) = loop {
            if let Some((from, packet)) = self.connection.and_then(|from| Some((from, self.down.next_ready()?))) {
                break (from, packet, now);
            }
            match self.inner.poll(now)? {
                Event::Connected(connection) => return Some(Event::Connected(*self.connection.insert(connection))),
                Event::Disconnected(connection, loss) => return Some(Event::Disconnected(connection, loss)),
                Event::Packet { from, channel, bytes, at } => {
                    if let Some(packet) = self.down.screen(Packet { channel, bytes: bytes.to_vec() }) {
                        break (from, packet, at);
                    }
                }
            }
        };
        self.current = packet.bytes;
        Some(Event::Packet { from, channel: packet.channel, bytes: &self.current, at })
    }

    fn send(&mut self, now: Duration, to: ConnectionId, channel: Channel, bytes: &[u8]) {
        self.send_ready(now);
        if let Some(packet) = self.up.screen(Packet { channel, bytes: bytes.to_vec() }) {
            self.inner.send(now, to, packet.channel, &packet.bytes);
        }
    }

    fn flush(&mut self, now: Duration) {
        self.send_ready(now);
        self.inner.flush(now);
    }

    fn disconnect(&mut self, now: Duration, connection: ConnectionId) {
        self.inner.disconnect(now, connection);
    }

    fn set_link(&mut self, link: Link) {
        self.inner.set_link(link);
    }

    fn traffic(&self, connection: ConnectionId) -> Option<Traffic> {
        self.inner.traffic(connection)
    }

    fn total_traffic(&self) -> Traffic {
        self.inner.total_traffic()
    }

    fn handshake(&self, connection: ConnectionId) -> Option<Handshake> {
        self.inner.handshake(connection)
    }
}
