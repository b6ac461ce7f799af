//! The owner's side of a WebSocket transport: batches what is sent, and reads what the socket thread reports.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded};
use fastrand::Rng;
use polling::Poller;
use tickwire_transport::parts::{BufferPool, Meter};
use tickwire_transport::{
    Channel, ConnectionId, Event, Link, Service, Traffic, Transport, monotonic_now, random_bytes,
};

use crate::delay::Simulator;
use crate::desk::{Account, Batch, Desk, Order, Report, report_capacity};
use crate::socket_thread::Running;

/// With this many batches waiting, a flush waits for the socket thread, which itself waits for nothing.
const WAITING_BATCHES: usize = 32;
/// A batch this large is handed over unasked.
const BATCH_BYTES: usize = 256 << 10;
const BATCH_ORDERS: usize = 4096;
const NEVER_CONNECTED: ConnectionId = ConnectionId(0);

/// One service's connections over WebSockets. Its thread keeps them alive however long the owner stalls.
///
/// It keeps time by [`monotonic_now`], whatever `now` it is given. Dropping it says goodbye to its peers. Dropping the
/// last of a listener's three also frees the port, and waits half a second at most for the goodbyes to go.
pub struct WebSocketTransport {
    batch: Batch,
    flushes: u64,
    /// Dropped to tell the thread that the owner has gone.
    batches: Option<Sender<Batch>>,
    spent_batches: Receiver<Batch>,
    reports: Receiver<Report>,
    poller: Arc<Poller>,
    accounts: HashMap<ConnectionId, Arc<Account>>,
    total: Meter,
    buffers: BufferPool,
    current: Vec<u8>,
    pub(crate) thread: Option<Arc<Running>>,
}

impl WebSocketTransport {
    /// Both ends of one service's queues.
    pub(crate) fn with_desk(service: Service, max_connections: usize, poller: &Arc<Poller>) -> (Self, Desk) {
        let (batch_sender, batches) = bounded(WAITING_BATCHES);
        let (spent_sender, spent_batches) = bounded(4);
        let (report_sender, reports) = bounded(report_capacity(max_connections));
        let (total, buffers) = (Meter::default(), BufferPool::new(1024));
        let rng = Rng::with_seed(u64::from_le_bytes(random_bytes()));
        let desk = Desk {
            service,
            batches: Some(batches),
            spent_batches: spent_sender,
            reports: report_sender,
            simulator: Simulator { link: Link::PERFECT, rng, buffers: buffers.clone() },
            total: total.clone(),
            vacancies: max_connections,
        };
        let transport = Self {
            batch: Batch::default(),
            flushes: 0,
            batches: Some(batch_sender),
            spent_batches,
            reports,
            poller: Arc::clone(poller),
            accounts: HashMap::new(),
            total,
            buffers,
            current: Vec::new(),
            thread: None,
        };
        (transport, desk)
    }

    fn submit(&mut self) {
        if let Some(batches) = self.batches.as_ref().filter(|_| !self.batch.orders.is_empty()) {
            self.batch.flush = self.flushes;
            let empty = self.spent_batches.try_recv().unwrap_or_default();
            let _ = batches.send(std::mem::replace(&mut self.batch, empty));
            let _ = self.poller.notify();
        }
    }

    fn order_now(&mut self, order: Order) {
        self.batch.orders.push(order);
        self.submit();
    }
}

fn reading(meter: &Meter) -> Traffic {
    meter.advance(monotonic_now());
    meter.read()
}

impl Transport for WebSocketTransport {
    fn poll(&mut self, _now: Duration) -> Option<Event<'_>> {
        // Reports of a connection that the owner has ended find no account, and are passed over.
        loop {
            match self.reports.try_recv().ok()? {
                Report::Connected(id, account) => {
                    self.accounts.insert(id, account);
                    return Some(Event::Connected(id));
                }
                Report::Packet { from, channel, bytes, at } => {
                    self.buffers.recycle(std::mem::replace(&mut self.current, bytes));
                    if let Some(account) = self.accounts.get(&from) {
                        account.unread.release(channel, self.current.len());
                        return Some(Event::Packet { from, channel, bytes: &self.current, at });
                    }
                }
                Report::Disconnected(id, loss) => {
                    if self.accounts.remove(&id).is_some() {
                        return Some(Event::Disconnected(id, loss));
                    }
                }
                Report::NeverConnected(loss) => return Some(Event::Disconnected(NEVER_CONNECTED, loss)),
            }
        }
    }

    fn send(&mut self, _now: Duration, to: ConnectionId, channel: Channel, bytes: &[u8]) {
        let Some(account) = self.accounts.get(&to) else { return };
        if bytes.len() > channel.max_bytes() {
            return account.meters.count_dropped();
        }
        let start = self.batch.bytes.len();
        self.batch.bytes.extend_from_slice(bytes);
        self.batch.orders.push(Order::Send(to, channel, start..self.batch.bytes.len()));
        if self.batch.bytes.len() >= BATCH_BYTES || self.batch.orders.len() >= BATCH_ORDERS {
            self.submit();
        }
    }

    fn flush(&mut self, _now: Duration) {
        self.submit();
        self.flushes += 1;
    }

    fn disconnect(&mut self, _now: Duration, connection: ConnectionId) {
        if self.accounts.remove(&connection).is_some() {
            self.order_now(Order::Disconnect(connection));
        }
    }

    fn set_link(&mut self, link: Link) {
        self.order_now(Order::SetLink(link));
    }

    fn traffic(&self, connection: ConnectionId) -> Option<Traffic> {
        self.accounts.get(&connection).map(|account| reading(&account.meters.own))
    }

    fn total_traffic(&self) -> Traffic {
        reading(&self.total)
    }

    fn origin(&self, connection: ConnectionId) -> Option<String> {
        self.accounts.get(&connection)?.origin.clone()
    }
}

impl Drop for WebSocketTransport {
    fn drop(&mut self) {
        self.submit();
        self.batches = None;
        let _ = self.poller.notify();
        self.thread = None;
    }
}
