//! What passes between a UDP transport's owner and its socket thread.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use tickwire_wire::{Channel, ConnectionId};

use crate::quota::Quota;
use crate::secure::Origin;
use crate::traffic::Meter;
use crate::{Link, Loss, ServerInfo};

/// All that the owner asked for between two flushes. The thread hands it back empty, to be used again.
#[derive(Default)]
pub(super) struct Batch {
    pub orders: Vec<Order>,
    pub bytes: Vec<u8>,
}

pub(super) enum Order {
    /// Sends this range of the batch's bytes.
    Send(ConnectionId, Channel, Range<usize>),
    Disconnect(ConnectionId),
    SetLink(Link),
    Advertise(Box<ServerInfo>),
}

pub(super) enum Report {
    Connected(ConnectionId, Arc<Account>),
    Packet { from: ConnectionId, channel: Channel, bytes: Vec<u8>, at: Duration },
    Disconnected(ConnectionId, Loss),
}

/// The figures of one connection that both threads keep.
pub(super) struct Account {
    pub meter: Meter,
    pub origin: Option<Origin>,
    /// Its packets that the owner has not polled yet.
    pub unread: Quota,
}
