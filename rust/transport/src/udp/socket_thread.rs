//! The socket thread: sends, receives and timestamps, and never waits for its owner.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crossbeam_channel::Receiver;
use tickwire_wire::{Channel, ConnectionId, Handshake};

use super::Sockets;
use crate::buffers::BufferPool;
use crate::handover::{Account, Batch, Order, Worker};
use crate::secure::Origin;
use crate::traffic::Meter;
use crate::{CONNECT_TIMEOUT, Enet, Event, Loss, Transport, monotonic_now};

/// Each round visits every connection, so waking for each datagram costs the square of their number. From this many
/// up, the thread rests for [`PACE`] after a round, and takes whatever came meanwhile in one.
const PACED_FROM: usize = 32;
const PACE: Duration = Duration::from_micros(700);
/// How long leaving waits for peers to acknowledge the last packets and the goodbye.
const GOODBYE_WAIT: Duration = Duration::from_millis(500);
/// Leaves a second of [`CONNECT_TIMEOUT`] for connecting.
const LOOKUP_TIMEOUT: Duration = CONNECT_TIMEOUT.saturating_sub(Duration::from_secs(1));

/// The figures of one connection that both threads keep.
pub(super) struct Details {
    pub meter: Meter,
    pub origin: Option<Origin>,
    pub handshake: Option<Handshake>,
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
    pub worker: Worker<Details>,
    pub buffers: BufferPool,
    pub accounts: HashMap<ConnectionId, Arc<Account<Details>>>,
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
        for _ in 0..self.worker.turns() {
            let Some(batch) = self.worker.next_batch() else { break };
            self.carry_out(batch);
        }
        !self.worker.is_deserted()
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
        self.worker.recycle(batch);
    }

    fn finish_lookup(&mut self) {
        let now = monotonic_now();
        let is_over = |lookup: &mut Lookup| !lookup.answer.is_empty() || now >= lookup.began + LOOKUP_TIMEOUT;
        let Some(lookup) = self.lookup.take_if(is_over) else { return };
        let addresses = lookup.answer.try_recv().unwrap_or_default();
        if addresses.is_empty() {
            return self.worker.never_connected(Loss::Unresolved(lookup.name));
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
            match event {
                Event::Connected(id) if self.worker.is_crowded() => self.enet.close(now, id, Loss::Overloaded),
                Event::Connected(id) => {
                    let meter = self.enet.meter(id).cloned().unwrap_or_default();
                    let origin = self.enet.shared_origin(id).cloned();
                    let handshake = self.enet.handshake(id);
                    self.accounts.insert(id, self.worker.connected(id, Details { meter, origin, handshake }));
                }
                Event::Packet { from, channel, bytes, at } => {
                    let Some(account) = self.accounts.get(&from) else { continue };
                    if !self.worker.deliver(from, account, channel, self.buffers.copy_of(bytes), at) {
                        self.refuse(now, from, channel);
                    }
                }
                Event::Disconnected(id, loss) => {
                    self.accounts.remove(&id);
                    self.worker.disconnected(id, loss);
                }
            }
        }
    }

    /// ENet has already acknowledged a reliable packet, so the connection cannot go on without it.
    fn refuse(&mut self, now: Duration, from: ConnectionId, channel: Channel) {
        self.accounts[&from].details.meter.count_dropped();
        self.enet.total_meter().count_dropped();
        if channel.is_reliable() {
            self.accounts.remove(&from);
            self.enet.close(now, from, Loss::Overloaded);
            self.worker.disconnected(from, Loss::Overloaded);
        }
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
