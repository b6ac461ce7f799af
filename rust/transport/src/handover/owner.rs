//! The owner's end: batches what is sent, and reads what the socket thread reports.

use std::collections::HashMap;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};
use polling::Poller;
use tickwire_wire::{Channel, ConnectionId};

use super::{Account, Batch, Order, Report};
use crate::Event;
use crate::buffers::BufferPool;
use crate::enet::NEVER_CONNECTED;

/// A batch this large is handed over unasked.
const BATCH_BYTES: usize = 256 << 10;
const BATCH_ORDERS: usize = 4096;

/// The end of the queues that a [`crate::Transport`] holds.
pub struct Owner<D> {
    batch: Batch,
    flushes: u64,
    /// Dropped to tell the thread that the owner has gone.
    batches: Option<Sender<Batch>>,
    spent_batches: Receiver<Batch>,
    reports: Receiver<Report<D>>,
    poller: Arc<Poller>,
    accounts: HashMap<ConnectionId, Arc<Account<D>>>,
    buffers: BufferPool,
    current: Vec<u8>,
}

impl<D> Owner<D> {
    pub(super) fn new(
        batches: Sender<Batch>,
        spent_batches: Receiver<Batch>,
        reports: Receiver<Report<D>>,
        poller: Arc<Poller>,
        buffers: BufferPool,
    ) -> Self {
        let (batch, flushes, accounts, current) = Default::default();
        Self { batch, flushes, batches: Some(batches), spent_batches, reports, poller, accounts, buffers, current }
    }

    /// What is kept of a connection, while the owner has it.
    pub fn details(&self, connection: ConnectionId) -> Option<&D> {
        self.accounts.get(&connection).map(|account| &account.details)
    }

    /// The next thing that the thread reported.
    pub fn poll(&mut self) -> Option<Event<'_>> {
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
                    if self.accounts.remove(&id).is_some() || id == NEVER_CONNECTED {
                        return Some(Event::Disconnected(id, loss));
                    }
                }
            }
        }
    }

    /// Adds a packet to the batch. The caller has checked its size.
    pub fn send(&mut self, to: ConnectionId, channel: Channel, bytes: &[u8]) {
        let start = self.batch.bytes.len();
        self.batch.bytes.extend_from_slice(bytes);
        self.batch.orders.push(Order::Send(to, channel, start..self.batch.bytes.len()));
        if self.batch.bytes.len() >= BATCH_BYTES || self.batch.orders.len() >= BATCH_ORDERS {
            self.submit();
        }
    }

    /// Hands the batch over.
    pub fn flush(&mut self) {
        self.submit();
        self.flushes += 1;
    }

    /// Ends a connection, of which nothing more is then reported.
    pub fn disconnect(&mut self, connection: ConnectionId) {
        if self.accounts.remove(&connection).is_some() {
            self.order_now(Order::Disconnect(connection));
        }
    }

    /// Hands the batch over, with this order last.
    pub fn order_now(&mut self, order: Order) {
        self.batch.orders.push(order);
        self.submit();
    }

    /// Hands over what is left, and tells the thread that nothing more will come.
    pub fn leave(&mut self) {
        self.submit();
        self.batches = None;
        let _ = self.poller.notify();
    }

    fn submit(&mut self) {
        if let Some(batches) = self.batches.as_ref().filter(|_| !self.batch.orders.is_empty()) {
            self.batch.flush = self.flushes;
            let empty = self.spent_batches.try_recv().unwrap_or_default();
            let _ = batches.send(std::mem::replace(&mut self.batch, empty));
            let _ = self.poller.notify();
        }
    }
}
