//! A client's side of a lost connection: it keeps its player and its roster, and waits for a new one.

use std::time::Duration;

use tickwire_wire::{EntityId, Pass, Reason};

use super::joining::Phase;
use super::{Client, ClientEvent};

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
        self.early.clear();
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

    /// Tells of those who left during the outage.
    pub(super) fn keep_only(&mut self, present: &[EntityId]) {
        let gone = self.players.extract_if(.., |id, _| !present.contains(id));
        self.shared.events.extend(gone.map(|(_, info)| ClientEvent::PlayerLeft(info, Reason::new("Left the match."))));
    }
}
