//! The socket thread: serves every connection of one endpoint, and never waits for an owner.

use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use polling::{Events, Poller};
use tickwire_transport::parts::{Batch, Order};
use tickwire_transport::{ConnectionId, Loss, TransportError, monotonic_now};

use crate::desk::Desk;
use crate::door::DOOR_KEY;
use crate::line::Scratch;
use crate::reception::{Connections, Reception};

/// How long leaving waits for the last packets and the goodbyes to go.
const GOODBYE_WAIT: Duration = Duration::from_millis(500);

/// A running socket thread. Dropping this waits for it, so every queue to it must have been dropped first.
pub(crate) struct Running(Option<JoinHandle<()>>);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.take().map(JoinHandle::join);
    }
}

pub(crate) struct SocketThread {
    pub poller: Arc<Poller>,
    /// One for each service that it carries.
    pub desks: Vec<Desk>,
    pub connections: Connections,
    pub reception: Option<Reception>,
}

impl SocketThread {
    pub fn start(self, on_thread_start: fn()) -> Result<Arc<Running>, TransportError> {
        let thread = thread::Builder::new().name("tickwire-websocket".into()).spawn(move || {
            on_thread_start();
            self.run();
        });
        thread.map(|thread| Arc::new(Running(Some(thread)))).map_err(TransportError::Thread)
    }

    /// Runs until every owner has gone.
    fn run(mut self) {
        let (mut events, mut scratch, mut stop_at) = (Events::new(), Scratch::default(), Duration::MAX);
        loop {
            let now = monotonic_now();
            self.desks.iter_mut().for_each(|desk| obey(desk, &mut self.connections));
            if stop_at == Duration::MAX && self.desks.iter().all(|desk| desk.worker.is_deserted()) {
                (stop_at, self.reception) = (now + GOODBYE_WAIT, None);
                self.connections.retain(|_, connection| !connection.is_opening());
            }
            if let Some(reception) = &mut self.reception {
                reception.admit(now, &mut self.connections);
            }
            let next_poll = self.advance(&mut scratch);
            if now >= stop_at || (stop_at != Duration::MAX && self.connections.is_empty()) {
                return;
            }
            self.sleep(&mut events, next_poll.min(stop_at));
        }
    }

    /// Serves the connections that have something to do, and tells when one next will.
    fn advance(&mut self, scratch: &mut Scratch) -> Duration {
        let now = monotonic_now();
        let mut next_poll = self.reception.as_ref().map_or(Duration::MAX, |reception| reception.next_poll(now));
        self.connections.retain(|_, connection| {
            if connection.next_poll <= now
                && let Some(desk) = self.desks.iter_mut().find(|desk| desk.service == connection.service)
            {
                connection.advance(monotonic_now(), desk, scratch);
            }
            next_poll = next_poll.min(connection.next_poll);
            !connection.is_over()
        });
        next_poll
    }

    fn sleep(&mut self, events: &mut Events, until: Duration) {
        events.clear();
        // A failed wait is an early wake.
        let _ = self.poller.wait(events, (until != Duration::MAX).then(|| until.saturating_sub(monotonic_now())));
        for event in events.iter() {
            if let Some(connection) = self.connections.get_mut(&ConnectionId(event.key as u64)) {
                (connection.is_ready, connection.next_poll) = (true, Duration::ZERO);
            } else if event.key == DOOR_KEY
                && let Some(door) = self.reception.as_mut().and_then(|reception| reception.door.as_mut())
            {
                door.next_poll = Duration::ZERO;
            }
        }
    }
}

/// Carries out a desk's waiting batches, and closes its connections if its owner has gone.
fn obey(desk: &mut Desk, connections: &mut Connections) {
    for _ in 0..desk.worker.turns() {
        let Some(batch) = desk.worker.next_batch() else {
            if desk.worker.is_deserted() {
                close_all(desk, connections);
            }
            return;
        };
        carry_out(batch, desk, connections);
    }
}

fn close_all(desk: &mut Desk, connections: &mut Connections) {
    let service = desk.service;
    for connection in connections.values_mut().filter(|connection| connection.service == service) {
        connection.peer.iter_mut().for_each(|peer| peer.leave(monotonic_now(), desk, Loss::Closed));
        connection.next_poll = Duration::ZERO;
    }
}

fn carry_out(mut batch: Batch, desk: &mut Desk, connections: &mut Connections) {
    let now = monotonic_now();
    for order in batch.orders.drain(..) {
        let id = match order {
            Order::Send(id, ..) | Order::Disconnect(id) => id,
            Order::SetLink(link) => {
                desk.simulator.link = link.clamped();
                continue;
            }
            // Queries come over UDP.
            Order::Advertise(_) => continue,
        };
        let Some(connection) = connections.get_mut(&id) else { continue };
        connection.next_poll = Duration::ZERO;
        match (&mut connection.peer, order) {
            (Some(peer), Order::Send(_, channel, at)) => peer.send(now, desk, channel, &batch.bytes[at], batch.flush),
            (Some(peer), _) => peer.leave(now, desk, Loss::Closed),
            (None, _) => {}
        }
    }
    desk.worker.recycle(batch);
}
