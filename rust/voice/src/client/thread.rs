//! Runs a client in real time, so that a slow frame of the game's holds up no speech.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded};

use super::{MAX_FAILURES, Order, Status, VoiceClient};
use crate::VoiceError;
use crate::latest::Latest;
use crate::worker::Worker;

/// The longest that sound waits for the thread, and its rest while it has nothing to do.
const REST_BUSY: Duration = Duration::from_millis(2);
const REST_IDLE: Duration = Duration::from_millis(10);
/// When the queue is full, the rest wait with the sender, in order.
const MAX_ORDERS: usize = 256;

/// A client's thread. No call waits for it, except dropping, which joins it and so closes its source and outlets.
pub struct ClientThread {
    orders: Sender<Order>,
    unsent: VecDeque<Order>,
    status: Latest<Status>,
    failures: Receiver<VoiceError>,
    _worker: Worker,
}

impl ClientThread {
    /// Starts the thread.
    pub fn start() -> io::Result<Self> {
        let ((orders, inbox), (failed, failures)) = (bounded(MAX_ORDERS), bounded(MAX_FAILURES));
        let (status, mut client) = (Latest::new(), VoiceClient::default());
        let reports = status.clone();
        let worker = Worker::start("tickwire-voice", move |now| {
            inbox.try_iter().take(MAX_ORDERS).for_each(|order| client.obey(now, order));
            client.run(now);
            client.failures.drain(..).for_each(|failure| drop(failed.try_send(failure)));
            reports.put(client.status(now));
            if client.source.is_some() || client.playback.mix.is_some() { REST_BUSY } else { REST_IDLE }
        })?;
        Ok(Self { orders, unsent: VecDeque::new(), status, failures, _worker: worker })
    }

    /// Queues an order.
    pub fn order(&mut self, order: Order) {
        self.unsent.push_back(order);
        self.send_orders();
    }

    /// The newest status, if there is one since the last call. Call it regularly.
    pub fn poll_status(&mut self) -> Option<Status> {
        self.send_orders();
        self.status.take()
    }

    /// The next source or outlet that failed.
    pub fn poll_failure(&self) -> Option<VoiceError> {
        self.failures.try_recv().ok()
    }

    fn send_orders(&mut self) {
        while !self.orders.is_full()
            && let Some(order) = self.unsent.pop_front()
        {
            let _ = self.orders.try_send(order);
        }
    }
}
