//! A client's side of a lost connection: it keeps its player and its roster, and waits for a new one.

use std::time::Duration;

use tickwire_wire::{Pass, Reason};

use super::joining::Phase;
use super::{Client, ClientEvent};
use crate::stream::Sender;

/// The time without a connection.
pub(super) struct Outage {
    give_up_at: Duration,
    /// Why the connection was lost, which is the player's answer if none can be made.
    reason: Reason,
}

impl Client {
    /// The transport has lost its connection, or could not make one. Returns whether the client wants another.
    pub fn disconnected(&mut self, now: Duration, reason: Reason) -> bool {
        let grace = Duration::from_secs(self.pass.map_or(0, |pass| pass.grace_seconds.into()));
        if grace.is_zero() || matches!(self.phase, Phase::Closed) {
            self.close(reason);
            return false;
        }
        self.leave_level(Phase::Connecting);
        self.inbox.restart();
        self.existing_stream().map(Sender::close);
        if self.outage.is_none() {
            self.shared.events.push_back(ClientEvent::Interrupted(reason.clone()));
            self.outage = Some(Outage { give_up_at: now + grace, reason });
        }
        true
    }

    /// Whether it has lost its connection, and is not yet back in the level.
    pub fn is_reconnecting(&self) -> bool {
        self.outage.is_some() && !matches!(self.phase, Phase::Closed)
    }

    /// The player's secrets, while it has the connection that they came over.
    pub fn pass(&self) -> Option<Pass> {
        self.pass.filter(|_| self.outage.is_none() && !matches!(self.phase, Phase::Closed))
    }

    pub(super) fn check_outage(&mut self, now: Duration) {
        let is_over = |outage: &&Outage| now >= outage.give_up_at && matches!(self.phase, Phase::Connecting);
        if let Some(outage) = self.outage.as_ref().filter(is_over) {
            self.close(outage.reason.clone());
        }
    }
}
