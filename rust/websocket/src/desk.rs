//! What the socket thread keeps for one service: its queues to the owner, and its room for connections.

use tickwire_transport::parts::{Meter, Worker};
use tickwire_transport::{Handshake, Loss, Service};

use crate::delay::Simulator;
use crate::packet::Meters;

/// What both threads know of one connection.
pub(crate) struct Details {
    pub meters: Meters,
    pub origin: Option<String>,
    pub handshake: Handshake,
}

pub(crate) struct Desk {
    pub service: Service,
    pub worker: Worker<Details>,
    pub simulator: Simulator,
    pub total: Meter,
    pub vacancies: usize,
}

impl Desk {
    /// Why one more connection cannot be taken.
    pub fn refusal(&self) -> Option<Loss> {
        if self.worker.is_deserted() {
            Some(Loss::Closed)
        } else if self.vacancies == 0 {
            Some(Loss::Full)
        } else {
            self.worker.is_crowded().then_some(Loss::Overloaded)
        }
    }
}
