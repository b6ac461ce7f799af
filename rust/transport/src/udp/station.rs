//! The endpoint that an owner and its socket thread share, and the rule for which of them reads it.
//!
//! Where the kernel stamps each datagram, nothing is lost by reading it late. So the owner reads all that has come
//! whenever it polls, and the thread sleeps. The thread reads as datagrams come only where there are no stamps, while
//! the owner stalls, or while there are more than the socket can safely hold from one poll to the next.

use std::net::{IpAddr, SocketAddr};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::Duration;

use crossbeam_channel::Receiver;
use polling::Poller;

use super::Sockets;
use super::inbox::{Details, Inbox, Report};
use crate::enet::NEVER_CONNECTED;
use crate::{CONNECT_TIMEOUT, Enet, Event, Loss, Transport, monotonic_now};

/// The thread takes over from an owner that has not polled for this long.
const TAKEOVER: Duration = Duration::from_millis(50);
/// The most datagrams that one round of the owner's reads, which bounds what a flood can add to a tick.
const OWNER_READS: usize = 1024;
/// The most that the thread reads before it lets the owner in.
const THREAD_READS: usize = 32;
/// A round that reads a datagram for every so many bytes of the socket's buffer was too close to filling it.
const BUFFER_BYTES_PER_READ: usize = 4096;
/// For how long the thread then helps.
const HELP_TIME: Duration = Duration::from_secs(1);
/// An owner that made a call this lately is likely to make another.
const BETWEEN_CALLS: Duration = Duration::from_micros(200);
/// How many times in a row the thread waits for that.
const MAX_WAITS: usize = 25;
/// Leaves a second of [`CONNECT_TIMEOUT`] for connecting.
const LOOKUP_TIMEOUT: Duration = CONNECT_TIMEOUT.saturating_sub(Duration::from_secs(1));

/// A host name that another thread is looking up.
pub(super) struct Lookup {
    pub name: String,
    pub bind: Option<IpAddr>,
    pub began: Duration,
    pub answer: Receiver<Vec<SocketAddr>>,
}

/// The lock on a station, at which the owner goes first.
pub(super) struct Shared {
    station: Mutex<Station>,
    /// When the owner last had it, in nanoseconds, or the greatest number while the owner waits for it.
    last_visit: AtomicU64,
    pub poller: Arc<Poller>,
}

impl Shared {
    pub fn new(station: Station, poller: Arc<Poller>) -> Self {
        Self { station: Mutex::new(station), last_visit: AtomicU64::new(0), poller }
    }

    /// For the owner. The time is read under the lock, so that the station never sees it go back.
    pub fn visit(&self) -> (MutexGuard<'_, Station>, Duration) {
        self.last_visit.store(u64::MAX, Relaxed);
        let (station, now) = (self.lock(), monotonic_now());
        self.last_visit.store(now.as_nanos() as u64, Relaxed);
        (station, now)
    }

    /// For the thread. An owner makes hundreds of calls in a row, and must not queue behind the thread for each.
    pub fn lock_after_owner(&self) -> MutexGuard<'_, Station> {
        let is_busy = |_: &usize| monotonic_now() < Duration::from_nanos(self.last_visit.load(Relaxed)) + BETWEEN_CALLS;
        (0..MAX_WAITS).take_while(is_busy).for_each(|_| thread::sleep(BETWEEN_CALLS));
        self.lock()
    }

    fn lock(&self) -> MutexGuard<'_, Station> {
        self.station.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn wake(&self, station: &mut Station, thread: &Thread) {
        match std::mem::replace(&mut station.plan, Plan::Work) {
            Plan::Work => {}
            Plan::Rest(_) => thread.unpark(),
            Plan::Listen(_) => drop(self.poller.notify()),
        }
    }
}

/// What the thread does next.
#[derive(Clone, Copy)]
pub(super) enum Plan {
    Work,
    /// Sleep until this time.
    Rest(Duration),
    /// Sleep until this time or the next datagram.
    Listen(Duration),
}

pub(super) struct Station {
    pub enet: Enet<Sockets>,
    /// Set when the owner has gone.
    pub is_deserted: bool,
    lookup: Option<Lookup>,
    inbox: Inbox,
    packet: Vec<u8>,
    plan: Plan,
    /// Until when the socket is left to the owner, unless it polls again.
    owner_reads_until: Duration,
    helps_until: Duration,
    /// How many datagrams in a round call for help.
    crowd: usize,
}

impl Station {
    pub fn new(mut enet: Enet<Sockets>, lookup: Option<Lookup>) -> Self {
        Self {
            crowd: crowd_for(enet.socket_mut()),
            enet,
            is_deserted: false,
            lookup,
            inbox: Inbox::default(),
            packet: Vec::new(),
            plan: Plan::Work,
            owner_reads_until: Duration::ZERO,
            helps_until: Duration::ZERO,
        }
    }

    /// The owner's next event, with its packet put in `packet`, and whether the thread had queued it.
    pub fn next_report(&mut self, now: Duration, packet: &mut Vec<u8>) -> Option<(Report, bool)> {
        if let Some(report) = self.inbox.pop(packet) {
            return Some((report, true));
        }
        if let Some(report) = hear(&mut self.enet, now, OWNER_READS, packet) {
            return Some((report, false));
        }
        if self.enet.reads() >= self.crowd {
            self.helps_until = now + HELP_TIME;
        }
        let is_enough = now >= self.helps_until && self.enet.socket_mut().stamps_arrivals();
        self.owner_reads_until = if is_enough { now + TAKEOVER } else { Duration::ZERO };
        None
    }

    /// Whether the thread's plan will no longer do, after a call of the owner's.
    pub fn needs_thread_sooner(&self, now: Duration) -> bool {
        match (self.plan, self.make_plan(now)) {
            (Plan::Work, _) => false,
            (_, Plan::Work) | (Plan::Rest(_), Plan::Listen(_)) => true,
            (Plan::Rest(planned), Plan::Rest(wanted)) | (Plan::Listen(planned), Plan::Listen(wanted)) => {
                wanted < planned
            }
            // A thread that listens has already taken over, and needs to wake only for what falls due.
            (Plan::Listen(planned), Plan::Rest(wanted)) => wanted < planned && self.enet.next_poll(now) < planned,
        }
    }

    fn make_plan(&self, now: Duration) -> Plan {
        if self.is_deserted || self.enet.has_callers() {
            Plan::Work
        } else if now < self.owner_reads_until {
            Plan::Rest(self.enet.next_release().unwrap_or(Duration::MAX).min(self.owner_reads_until))
        } else {
            Plan::Listen(self.enet.next_poll(now))
        }
    }

    /// One short turn of the thread's.
    pub fn stand_in(&mut self, now: Duration) -> Plan {
        self.finish_lookup(now);
        self.enet.shake_hands(now);
        let mut is_behind = false;
        if now >= self.owner_reads_until {
            self.queue_events(now);
            is_behind = self.enet.reads() >= THREAD_READS;
            self.enet.flush(now);
        } else {
            // What waits for the owner's flush is left to it.
            self.enet.flush_socket();
        }
        self.plan = if is_behind { Plan::Work } else { self.make_plan(now) };
        self.plan
    }

    fn finish_lookup(&mut self, now: Duration) {
        let is_over = |lookup: &mut Lookup| !lookup.answer.is_empty() || now >= lookup.began + LOOKUP_TIMEOUT;
        let Some(lookup) = self.lookup.take_if(is_over) else { return };
        let addresses = lookup.answer.try_recv().unwrap_or_default();
        if addresses.is_empty() {
            self.inbox.push(Report::Disconnected(NEVER_CONNECTED, Loss::Unresolved(lookup.name)), &[]);
            return;
        }
        let reachable = self.enet.socket_mut().open_towards(lookup.bind, &addresses).unwrap_or_default();
        self.crowd = crowd_for(self.enet.socket_mut());
        self.enet.dial(now, &reachable, lookup.began + CONNECT_TIMEOUT);
    }

    fn queue_events(&mut self, now: Duration) {
        while let Some(report) = hear(&mut self.enet, now, THREAD_READS, &mut self.packet) {
            match report {
                Report::Connected(id, _) if self.inbox.is_crowded() => self.enet.close(now, id, Loss::Overloaded),
                Report::Packet { from, channel, .. } => {
                    if !self.inbox.push(report, &self.packet) {
                        self.enet.count_dropped(from);
                        // ENet has already acknowledged a reliable packet, so the connection cannot go on without it.
                        if channel.is_reliable() {
                            self.enet.close(now, from, Loss::Overloaded);
                            self.inbox.push(Report::Disconnected(from, Loss::Overloaded), &[]);
                        }
                    }
                }
                _ => drop(self.inbox.push(report, &[])),
            }
        }
    }
}

fn crowd_for(sockets: &Sockets) -> usize {
    (sockets.granted_bytes() / BUFFER_BYTES_PER_READ).clamp(THREAD_READS, OWNER_READS)
}

fn hear(enet: &mut Enet<Sockets>, now: Duration, most_reads: usize, packet: &mut Vec<u8>) -> Option<Report> {
    Some(match enet.next_event(now, most_reads)? {
        Event::Connected(id) => {
            let details = Details { origin: enet.shared_origin(id).cloned(), handshake: enet.handshake(id) };
            Report::Connected(id, Box::new(details))
        }
        Event::Packet { from, channel, bytes, at } => {
            bytes.clone_into(packet);
            Report::Packet { from, channel, length: bytes.len(), at }
        }
        Event::Disconnected(id, loss) => Report::Disconnected(id, loss),
    })
}
