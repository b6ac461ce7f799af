//! One connection between two ends in the same process, with no socket.
//!
//! The sender stamps each packet with its arrival time and the receiver holds it until then, so a simulated delay
//! does not depend on how often the sender is polled.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, TryRecvError, bounded};
use fastrand::Rng;
use tickwire_wire::{Channel, ConnectionId};

use crate::buffers::BufferPool;
use crate::link::Lane;
use crate::quota::{MAX_QUEUED_PACKETS, Quota};
use crate::schedule::Schedule;
use crate::traffic::Meter;
use crate::{Event, Link, Loss, Traffic, Transport};

const CONNECTION: ConnectionId = ConnectionId(1);

/// The server's end and the client's end of a new connection. Each reports `Connected` first.
pub fn loopback_pair(seed: u64) -> (Loopback, Loopback) {
    let mut rng = Rng::with_seed(seed);
    let shared = Arc::new(Shared::default());
    let buffers = BufferPool::new(1024);
    let mut end = |side, outgoing, incoming| Loopback {
        side,
        shared: Arc::clone(&shared),
        announced: false,
        outgoing: Some(outgoing),
        incoming: Some(incoming),
        held: Schedule::default(),
        lane: Lane::default(),
        reliable_arrivals: [Duration::ZERO; Channel::ALL.len()],
        rng: rng.fork(),
        buffers: buffers.clone(),
        current: Vec::new(),
        meter: Meter::default(),
    };
    let (to_client, from_server) = bounded(MAX_QUEUED_PACKETS);
    let (to_server, from_client) = bounded(MAX_QUEUED_PACKETS);
    (end(0, to_client, from_client), end(1, to_server, from_server))
}

/// One end of a [`loopback_pair`]. Dropping it closes the connection, after what it has sent.
pub struct Loopback {
    side: usize,
    shared: Arc<Shared>,
    announced: bool,
    /// Dropped to tell the other end that nothing more will come.
    outgoing: Option<Sender<Parcel>>,
    /// Dropped once the owner knows that the connection is over.
    incoming: Option<Receiver<Parcel>>,
    held: Schedule<Parcel>,
    lane: Lane,
    /// The latest arrival on each reliable channel, which later packets wait for.
    reliable_arrivals: [Duration; Channel::ALL.len()],
    rng: Rng,
    buffers: BufferPool,
    current: Vec<u8>,
    meter: Meter,
}

/// Arrays are indexed by the side that set the link, or that sends.
#[derive(Default)]
struct Shared {
    links: Mutex<[Link; 2]>,
    quotas: [Quota; 2],
    overloaded: AtomicBool,
}

impl Shared {
    fn links(&self) -> MutexGuard<'_, [Link; 2]> {
        self.links.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Parcel {
    channel: Channel,
    bytes: Vec<u8>,
    arrival: Duration,
    /// A packet that is not delayed is delivered at once, even to a thread that read the clock before its sender.
    delayed: bool,
}

impl Loopback {
    fn post(&mut self, now: Duration, arrival: Duration, channel: Channel, bytes: &[u8]) {
        let Some(outgoing) = &self.outgoing else { return };
        if self.shared.quotas[self.side].take(channel, bytes.len()) {
            // The queue holds all that the quota admits, so this fails only when the other end has gone.
            let bytes = self.buffers.copy_of(bytes);
            let _ = outgoing.try_send(Parcel { channel, bytes, arrival, delayed: arrival > now });
        } else {
            self.meter.count_dropped();
            if channel.is_reliable() {
                self.shared.overloaded.store(true, Ordering::Release);
                self.outgoing = None;
            }
        }
    }

    /// Holds what the other end has sent, and tells whether it may send more.
    fn collect(&mut self) -> Option<bool> {
        let incoming = self.incoming.as_ref()?;
        loop {
            match incoming.try_recv() {
                Ok(parcel) => self.held.insert(parcel.arrival, parcel),
                Err(error) => return Some(error == TryRecvError::Empty),
            }
        }
    }

    fn close(&mut self) {
        (self.outgoing, self.incoming, self.held) = (None, None, Schedule::default());
    }
}

impl Transport for Loopback {
    fn poll(&mut self, now: Duration) -> Option<Event<'_>> {
        self.meter.advance(now);
        let other_end_is_open = self.collect()?;
        if !std::mem::replace(&mut self.announced, true) {
            return Some(Event::Connected(CONNECTION));
        }
        if let Some(first) = self.held.first() {
            let (arrival, parcel) = self.held.pop_due(if first.delayed { now } else { Duration::MAX })?;
            self.shared.quotas[1 - self.side].release(parcel.channel, parcel.bytes.len());
            self.meter.count_received(now, parcel.bytes.len());
            self.buffers.recycle(std::mem::replace(&mut self.current, parcel.bytes));
            let (channel, at) = (parcel.channel, arrival.min(now));
            return Some(Event::Packet { from: CONNECTION, channel, bytes: &self.current, at });
        }
        if other_end_is_open && self.outgoing.is_some() {
            return None;
        }
        self.close();
        let loss = if self.shared.overloaded.load(Ordering::Acquire) { Loss::Overloaded } else { Loss::Closed };
        Some(Event::Disconnected(CONNECTION, loss))
    }

    fn send(&mut self, now: Duration, to: ConnectionId, channel: Channel, bytes: &[u8]) {
        if to != CONNECTION || self.outgoing.is_none() {
            return;
        }
        if bytes.len() > channel.max_bytes() {
            return self.meter.count_dropped();
        }
        self.meter.count_sent(now, bytes.len());
        let [first, second] = *self.shared.links();
        let link = first.then(second);
        if channel.is_reliable() {
            let latest = &mut self.reliable_arrivals[usize::from(channel.number())];
            *latest = self.lane.arrival_with_resends(&link, &mut self.rng, now, bytes.len()).max(*latest);
            let arrival = *latest;
            self.post(now, arrival, channel, bytes);
        } else {
            for arrival in self.lane.arrivals(&link, &mut self.rng, now, bytes.len()) {
                self.post(now, arrival, channel, bytes);
            }
        }
    }

    /// Packets leave as they are sent, so none is waiting.
    fn flush(&mut self, _now: Duration) {}

    fn disconnect(&mut self, _now: Duration, connection: ConnectionId) {
        if connection == CONNECTION {
            self.close();
        }
    }

    fn set_link(&mut self, link: Link) {
        self.shared.links()[self.side] = link.clamped();
    }

    fn traffic(&self, connection: ConnectionId) -> Option<Traffic> {
        (connection == CONNECTION && self.incoming.is_some()).then(|| self.meter.read())
    }

    fn total_traffic(&self) -> Traffic {
        self.meter.read()
    }
}
