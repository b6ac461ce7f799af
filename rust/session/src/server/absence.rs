//! Keeps the place of a player whose link has dropped, and gives it back.

use std::time::Duration;

use tickwire_sim::BotMode;
use tickwire_wire::{EntityId, Reason, Refusal, Token};

use super::peer::{Peer, Progress};
use super::{Server, ServerEvent};

/// A player of the roster that has no connection.
pub(super) struct Absence {
    /// Its last connection, for what the rules had set on it.
    pub peer: Peer,
    pub until: Duration,
    reason: Reason,
}

impl Server {
    /// The hosting process's own player cannot come back, since its link ends only with the process.
    pub(super) fn grace_of(&self, player: EntityId) -> Duration {
        if player == EntityId::HOST { Duration::ZERO } else { self.options().grace }
    }

    /// Whether a player's link has dropped, and its place is being kept.
    pub fn is_absent(&self, player: EntityId) -> bool {
        self.absences.iter().any(|absence| absence.peer.id == player)
    }

    /// How many humans have a connection.
    pub fn connected_humans(&self) -> usize {
        self.humans() - self.absences.len()
    }

    /// A human's connection, or the last one of a human that is absent.
    pub(super) fn peer_of(&mut self, player: EntityId) -> Option<&mut Peer> {
        let absent = self.absences.iter_mut().map(|absence| &mut absence.peer);
        self.peers.iter_mut().chain(absent).find(|peer| peer.id == player)
    }

    /// Ends a connection that was lost, and has the AI hold its player's character.
    pub(super) fn drop_peer(&mut self, index: usize, reason: Reason) {
        let (id, grace) = (self.peers[index].id, self.grace_of(self.peers[index].id));
        let Some(player) = self.player_index(id).filter(|_| !grace.is_zero()) else {
            return self.remove_peer(index, reason);
        };
        let mut peer = self.take_peer(index);
        peer.progress = Progress::Connected(self.now);
        self.absences.push(Absence { peer, until: self.now + grace, reason });
        if self.players[player].held.is_none() {
            self.players[player].held = Some(self.players[player].ai_mode());
            self.drive(player, self.players[player].ai_mode().unwrap_or(BotMode::Idle));
            self.raise(ServerEvent::PlayerDropped(id));
        }
    }

    /// Makes a new connection that of the player whose token it has shown, or says why not.
    pub(super) fn resume(&mut self, index: usize, token: Token) -> Result<(), Reason> {
        let player = self.players.iter().find(|player| player.resume == Some(token)).map(|player| player.info.id);
        let id = player.filter(|&id| !self.grace_of(id).is_zero());
        let id = id.ok_or_else(|| {
            Reason::refused(Refusal::TooLate, "The connection was lost, and the player's place has been given up.")
        })?;
        self.door.check_ban(self.now, &self.peers[index].origin)?;
        let Peer { connection, origin, .. } = self.peers.remove(index);
        // The client may have given its last connection up before the server did.
        if let Some(earlier) = self.peer_index(id) {
            self.drop_peer(earlier, Reason::new("The connection was lost."));
        }
        let absence = self.absences.iter().position(|absence| absence.peer.id == id).expect("it has no connection");
        let player = self.player_index(id).expect("it was just found");
        self.players[player].origin.clone_from(&origin);
        let mut last = self.absences.swap_remove(absence).peer;
        last.inbox.restart();
        self.outbox.open_stream(connection, last.connection);
        let index = self.insert_peer(Peer { connection, origin, token: None, ..last });
        self.offer_level(index);
        Ok(())
    }

    /// Takes a character back from the AI that held it, once its player is in the level again.
    pub(super) fn end_hold(&mut self, player: usize) {
        match self.players[player].held.take() {
            Some(Some(mode)) => self.drive(player, mode),
            Some(None) => self.players[player].bot = None,
            None => return,
        }
        self.raise(ServerEvent::PlayerResumed(self.players[player].info.id));
    }

    pub(super) fn expire_absences(&mut self) {
        while let Some(absence) = self.absences.iter().find(|absence| self.now >= absence.until) {
            self.remove_player(absence.peer.id, absence.reason.clone());
        }
    }
}
