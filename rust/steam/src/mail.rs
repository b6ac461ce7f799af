//! What passes between the pump and those who use it.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::thread::Thread;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, TrySendError, bounded};
use tickwire_transport::parts::{BufferPool, Meter, Quota};
use tickwire_transport::{Channel, ConnectionId, Link, Service};

use crate::SteamId;
use crate::api::{Call, Entry};
use crate::ending::{Cause, Ending};

/// The length of each queue between a transport and the pump.
const QUEUE: usize = 4096;

pub const STOPPED: &str = "Steam has been shut down.";

/// The way to the pump.
#[derive(Clone)]
pub struct Line {
    pub requests: Sender<Request>,
    pub buffers: BufferPool,
    /// The pump's thread, unless its owner turns it by hand.
    pub thread: Option<Thread>,
    /// Lapses with the pump. A transport whose opening was never read has no other way to learn of that.
    pub life: Weak<()>,
}

impl Line {
    pub fn request(&self, request: Request) -> Result<(), String> {
        self.requests.try_send(request).map_err(|error| match error {
            TrySendError::Full(_) => "Steam has too many requests waiting.",
            TrySendError::Disconnected(_) => STOPPED,
        })?;
        self.wake();
        Ok(())
    }

    pub fn call(&self, call: Call) -> Result<(), String> {
        self.request(Request::Call(call))
    }

    pub fn wake(&self) {
        self.thread.iter().for_each(Thread::unpark);
    }
}

pub enum Request {
    Call(Call),
    Open(Opening),
}

/// A new transport, as the pump gets it.
pub struct Opening {
    pub role: Role,
    pub service: Service,
    pub orders: Receiver<Order>,
    pub reports: Outbox<Report>,
    pub total: Meter,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Listener { max_connections: usize },
    Client { of: SteamId },
}

/// From a transport to the pump.
pub enum Order {
    Send(ConnectionId, Duration, Parcel),
    Close(ConnectionId, Ending),
    SetLink(Link),
    List(Box<Entry>),
}

/// From the pump to a transport.
pub enum Report {
    Connected(ConnectionId, Arc<Share>),
    Packet(ConnectionId, Duration, Parcel),
    Disconnected(ConnectionId, Cause),
}

pub struct Parcel {
    pub channel: Channel,
    pub bytes: Vec<u8>,
}

/// What both sides know of a connection. A packet counts against its quota wherever it waits.
pub struct Share {
    pub peer: SteamId,
    /// Whichever end was dialled.
    pub server: SteamId,
    pub outgoing: Quota,
    pub incoming: Quota,
    pub meter: Meter,
}

/// The sending end of a queue. When that is full, the rest wait here in order, within their connections' quotas.
pub struct Outbox<T> {
    queue: Sender<T>,
    waiting: VecDeque<T>,
}

impl<T> Outbox<T> {
    pub fn new() -> (Self, Receiver<T>) {
        let (queue, receiver) = bounded(QUEUE);
        (Self { queue, waiting: VecDeque::new() }, receiver)
    }

    pub fn push(&mut self, item: T) {
        self.waiting.push_back(item);
        self.flush();
    }

    pub fn flush(&mut self) {
        while let Some(item) = self.waiting.pop_front() {
            if let Err(TrySendError::Full(item)) = self.queue.try_send(item) {
                return self.waiting.push_front(item);
            }
        }
    }

    pub fn is_behind(&self) -> bool {
        !self.waiting.is_empty()
    }
}
