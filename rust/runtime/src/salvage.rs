//! What a match must not lose to a script that never returns: its sockets, and what follows it, such as its recording.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tickwire_session::Server;
use tickwire_transport::{Mix, Transport};
use tickwire_wire::{Channel, ConnectionId, Reason};

use crate::Companion;

/// Where a server's thread leaves those parts while scripts run. Its owner has a clone.
#[derive(Clone, Default)]
pub(crate) struct Salvage(Arc<Mutex<Parts>>);

#[derive(Default)]
pub(crate) struct Parts {
    transport: Mix,
    pub companions: Vec<Box<dyn Companion>>,
    connections: Vec<ConnectionId>,
}

impl Salvage {
    pub fn parts(&self) -> MutexGuard<'_, Parts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Leaves the parts here, or takes them back.
    pub fn swap(&self, server: &Server, transport: &mut Mix, companions: &mut Vec<Box<dyn Companion>>) {
        let parts = &mut *self.parts();
        std::mem::swap(&mut parts.transport, transport);
        std::mem::swap(&mut parts.companions, companions);
        parts.connections.clear();
        parts.connections.extend(server.connection_ids());
    }

    /// Tells the players why the match is over, finishes the companions and closes the sockets.
    pub fn close(&self, now: Duration, reason: &Reason) {
        let Parts { mut transport, connections, .. } = std::mem::take(&mut *self.parts());
        let goodbye = Server::goodbye(reason);
        for connection in connections {
            transport.send(now, connection, Channel::Control, &goodbye);
            transport.disconnect(now, connection);
        }
        transport.flush(now);
    }
}
