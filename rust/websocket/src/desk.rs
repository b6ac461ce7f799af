//! What passes between one service's owner and the socket thread, and the thread's side of those queues.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use tickwire_transport::parts::{Meter, Quota};
use tickwire_transport::{Channel, ConnectionId, Link, Loss, Service};

use crate::delay::Simulator;
use crate::packet::{Meters, Packet};

/// The part of the report queue that any connection may fill, up to its quota.
const SHARED_REPORTS: usize = 16_384;
/// Beyond it, each connection keeps room for this many reliable and as many unreliable packets.
const RESERVED_REPORTS: usize = 64;

/// A report queue of this size never fills: each connection also has room for its beginning and its end.
pub(crate) fn report_capacity(max_connections: usize) -> usize {
    SHARED_REPORTS + (max_connections + 1) * (2 * RESERVED_REPORTS + 2)
}

/// All that the owner asked for between two flushes. The thread hands it back empty, to be used again.
#[derive(Default)]
pub(crate) struct Batch {
    pub orders: Vec<Order>,
    pub bytes: Vec<u8>,
    pub flush: u64,
}

pub(crate) enum Order {
    /// Sends this range of the batch's bytes.
    Send(ConnectionId, Channel, Range<usize>),
    Disconnect(ConnectionId),
    SetLink(Link),
}

pub(crate) enum Report {
    Connected(ConnectionId, Arc<Account>),
    Packet { from: ConnectionId, channel: Channel, bytes: Vec<u8>, at: Duration },
    Disconnected(ConnectionId, Loss),
    NeverConnected(Loss),
}

/// What both threads know of one connection.
pub(crate) struct Account {
    pub meters: Meters,
    /// Its packets that the owner has not polled yet.
    pub unread: Quota,
    pub origin: Option<String>,
}

pub(crate) struct Desk {
    pub service: Service,
    /// `None` once the owner has gone.
    pub batches: Option<Receiver<Batch>>,
    pub spent_batches: Sender<Batch>,
    pub reports: Sender<Report>,
    pub simulator: Simulator,
    pub total: Meter,
    pub vacancies: usize,
}

impl Desk {
    /// Why one more connection cannot be taken.
    pub fn refusal(&self) -> Option<Loss> {
        if self.batches.is_none() {
            Some(Loss::Closed)
        } else if self.vacancies == 0 {
            Some(Loss::Full)
        } else {
            self.is_crowded().then_some(Loss::Overloaded)
        }
    }

    /// Hands a packet to the owner, and tells whether there was room.
    pub fn deliver(&self, from: ConnectionId, account: &Account, at: Duration, packet: Packet) -> bool {
        let Packet { channel, bytes, .. } = packet;
        let has_room = !self.is_crowded() || account.unread.most_packets(channel) < RESERVED_REPORTS;
        let fits = has_room && account.unread.take(channel, bytes.len());
        if fits {
            self.report(Report::Packet { from, channel, bytes, at });
        }
        fits
    }

    pub fn report(&self, report: Report) {
        let is_full = self.reports.try_send(report).is_err_and(|error| error.is_full());
        debug_assert!(!is_full, "the report queue has room for all that is admitted");
    }

    fn is_crowded(&self) -> bool {
        self.reports.len() >= SHARED_REPORTS
    }
}
