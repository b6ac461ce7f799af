//! The socket thread: sends, receives and timestamps, and never waits for its owner.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, TryRecvError};
use tickwire_wire::{Channel, ConnectionId};

use super::Sockets;
use super::messages::{Account, Batch, Order, Report};
use crate::buffers::BufferPool;
use crate::enet::NEVER_CONNECTED;
use crate::quota::Quota;
use crate::{CONNECT_TIMEOUT, Enet, Event, Loss, Transport, monotonic_now};

/// The part of the report queue that any connection may fill, up to its quota.
const SHARED_REPORTS: usize = 16_384;
/// Beyond it, each connection keeps room for this many reliable and as many unreliable packets.
const RESERVED_REPORTS: usize = 64;
/// Each round visits every connection, so waking for each datagram costs the square of their number. From this many
/// up, the thread rests for [`PACE`] after a round, and takes whatever came meanwhile in one.
const PACED_FROM: usize = 32;
const PACE: Duration = Duration::from_micros(700);
/// How long leaving waits for peers to acknowledge the last packets and the goodbye.
const GOODBYE_WAIT: Duration = Duration::from_millis(500);
/// Leaves a second of [`CONNECT_TIMEOUT`] for connecting.
const LOOKUP_TIMEOUT: Duration = CONNECT_TIMEOUT.saturating_sub(Duration::from_secs(1));

/// A report queue of this size never fills: each connection also has room for its beginning and its end.
pub(super) fn report_capacity(max_connections: usize) -> usize {
    SHARED_REPORTS + (max_connections + 1) * (2 * RESERVED_REPORTS + 2)
}

/// A host name that another thread is looking up.
pub(super) struct Lookup {
    pub name: String,
    pub bind: Option<IpAddr>,
    pub began: Duration,
    pub answer: Receiver<Vec<SocketAddr>>,
}

pub(super) struct SocketThread {
    pub enet: Enet<Sockets>,
    pub lookup: Option<Lookup>,
    pub local_address: Arc<OnceLock<SocketAddr>>,
    pub batches: Receiver<Batch>,
    pub spent_batches: Sender<Batch>,
    pub reports: Sender<Report>,
    pub buffers: BufferPool,
    pub accounts: HashMap<ConnectionId, Arc<Account>>,
}

impl SocketThread {
    /// Runs until the owner drops its end of the batch queue.
    pub fn run(mut self) {
        while self.obey() {
            self.finish_lookup();
            self.report_events();
            if self.accounts.len() >= PACED_FROM {
                std::thread::sleep(PACE);
            }
            self.sleep(Duration::MAX);
        }
        self.say_goodbye();
    }

    fn sleep(&mut self, deadline: Duration) {
        let now = monotonic_now();
        let wake = self.enet.next_poll(now).min(deadline);
        self.enet.socket_mut().wait(Some(wake.saturating_sub(now)));
    }

    /// Carries out the waiting batches, and tells whether the owner is still there.
    fn obey(&mut self) -> bool {
        // One more than are waiting, to notice the owner leaving, but no more: a busy owner must not stop the reading.
        for _ in 0..=self.batches.len() {
            match self.batches.try_recv() {
                Ok(batch) => self.carry_out(batch),
                Err(error) => return error == TryRecvError::Empty,
            }
        }
        true
    }

    fn carry_out(&mut self, mut batch: Batch) {
        let now = monotonic_now();
        for order in batch.orders.drain(..) {
            match order {
                Order::Send(to, channel, range) => self.enet.send(now, to, channel, &batch.bytes[range]),
                Order::Disconnect(id) => {
                    self.accounts.remove(&id);
                    self.enet.close(now, id, Loss::Closed);
                }
                Order::SetLink(link) => self.enet.set_link(link),
                Order::Advertise(info) => self.enet.advertise(&info),
            }
        }
        self.enet.flush(now);
        batch.bytes.clear();
        let _ = self.spent_batches.try_send(batch);
    }

    fn finish_lookup(&mut self) {
        let now = monotonic_now();
        let is_over = |lookup: &mut Lookup| !lookup.answer.is_empty() || now >= lookup.began + LOOKUP_TIMEOUT;
        let Some(lookup) = self.lookup.take_if(is_over) else { return };
        let addresses = lookup.answer.try_recv().unwrap_or_default();
        if addresses.is_empty() {
            return self.report(Report::Disconnected(NEVER_CONNECTED, Loss::Unresolved(lookup.name)));
        }
        let sockets = self.enet.socket_mut();
        let reachable = sockets.open_towards(lookup.bind, &addresses).unwrap_or_default();
        if let Some(address) = sockets.local_address() {
            let _ = self.local_address.set(address);
        }
        self.enet.dial(now, &reachable, lookup.began + CONNECT_TIMEOUT);
    }

    fn report_events(&mut self) {
        let now = monotonic_now();
        while let Some(event) = self.enet.poll(now) {
            let is_crowded = self.reports.len() >= SHARED_REPORTS;
            match event {
                Event::Connected(id) if is_crowded => self.enet.close(now, id, Loss::Overloaded),
                Event::Connected(id) => {
                    let meter = self.enet.meter(id).cloned().unwrap_or_default();
                    let origin = self.enet.shared_origin(id).cloned();
                    let account = Arc::new(Account { meter, origin, unread: Quota::default() });
                    self.accounts.insert(id, Arc::clone(&account));
                    self.report(Report::Connected(id, account));
                }
                Event::Packet { from, channel, bytes, at } => {
                    let Some(Account { unread, .. }) = self.accounts.get(&from).map(Arc::as_ref) else { continue };
                    let has_room = !is_crowded || unread.most_packets(channel) < RESERVED_REPORTS;
                    if has_room && unread.take(channel, bytes.len()) {
                        let bytes = self.buffers.copy_of(bytes);
                        self.report(Report::Packet { from, channel, bytes, at });
                    } else {
                        self.refuse(now, from, channel);
                    }
                }
                Event::Disconnected(id, loss) => {
                    self.accounts.remove(&id);
                    self.report(Report::Disconnected(id, loss));
                }
            }
        }
    }

    /// ENet has already acknowledged a reliable packet, so the connection cannot go on without it.
    fn refuse(&mut self, now: Duration, from: ConnectionId, channel: Channel) {
        self.accounts[&from].meter.count_dropped();
        self.enet.total_meter().count_dropped();
        if channel.is_reliable() {
            self.accounts.remove(&from);
            self.enet.close(now, from, Loss::Overloaded);
            self.report(Report::Disconnected(from, Loss::Overloaded));
        }
    }

    fn report(&self, report: Report) {
        let result = self.reports.try_send(report);
        debug_assert!(
            !result.is_err_and(|error| error.is_full()),
            "the report queue has room for all that is admitted"
        );
    }

    fn say_goodbye(&mut self) {
        let deadline = monotonic_now() + GOODBYE_WAIT;
        self.enet.close_all(monotonic_now());
        while self.enet.has_connections() && monotonic_now() < deadline {
            while self.enet.poll(monotonic_now()).is_some() {}
            if self.enet.has_connections() {
                self.sleep(deadline);
            }
        }
        self.enet.abandon_all();
    }
}
