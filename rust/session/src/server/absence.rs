//! Keeps the place of a player whose link has dropped, and gives it back.

use std::time::Duration;

use tickwire_sim::BotMode;
use tickwire_wire::{EntityId, Reason, Refusal, Token};

use super::peer::{Hold, Peer};
use super::{Server, ServerEvent};

impl Server {
    /// The hosting process's own player cannot come back, since its link ends only with the process.
    pub(super) fn grace_of(&self, player: EntityId) -> Duration {
        if player == EntityId::HOST { Duration::ZERO } else { self.options().grace }
    }

    /// Whether a player's link has dropped, and its place is being kept.
    pub fn is_absent(&self, player: EntityId) -> bool {
        self.roster.absent().any(|peer| peer.id == player)
    }

    /// How many humans have a connection.
    pub fn connected_humans(&self) -> usize {
        self.humans() - self.roster.absent().len()
    }

    /// Ends a connection that was lost, and has the AI hold its player's character.
    pub(super) fn drop_peer(&mut self, index: usize, reason: Reason) {
        let (id, grace) = (self.roster.peers[index].id, self.grace_of(self.roster.peers[index].id));
        let Some(player) = self.roster.player_index(id).filter(|_| !grace.is_zero()) else {
            return self.remove_peer(index, reason);
        };
        let peer = self.take_peer(index);
        self.roster.keep_place(peer, self.now + grace, reason);
        if self.roster.players[player].held.is_none() {
            self.roster.players[player].held =
                Some(self.roster.players[player].ai_mode().map_or(Hold::ForHuman, Hold::ForAi));
            self.drive(player, self.roster.players[player].ai_mode().unwrap_or(BotMode::Idle));
            self.raise(ServerEvent::PlayerDropped(id));
        }
    }

    /// Makes a new connection that of the player whose token it has shown, or says why not.
    pub(super) fn resume(&mut self, index: usize, token: Token) -> Result<(), Reason> {
        let player =
            self.roster.players.iter().find(|player| player.resume == Some(token)).map(|player| player.info.id);
        let id = player.filter(|&id| !self.grace_of(id).is_zero());
        let id = id.ok_or_else(|| {
            Reason::refused(Refusal::TooLate, "The connection was lost, and the player's place has been given up.")
        })?;
        self.door.check_ban(self.now, &self.roster.peers[index].origin)?;
        let Peer { connection, origin, .. } = self.roster.remove_peer(index);
        // The client may have given its last connection up before the server did.
        if let Some(earlier) = self.roster.peer_index(id) {
            self.drop_peer(earlier, Reason::new("The connection was lost."));
        }
        let mut last = self.roster.end_absence(id).expect("it has no connection");
        let player = self.roster.player_index(id).expect("it was just found");
        self.roster.players[player].origin.clone_from(&origin);
        last.inbox.restart();
        self.outbox.open_stream(connection, last.connection);
        let index = self.roster.add_peer(Peer { connection, origin, token: None, ..last });
        self.offer_level(index);
        Ok(())
    }

    /// Takes a character back from the AI that held it, once its player is in the level again.
    pub(super) fn end_hold(&mut self, player: usize) {
        match self.roster.players[player].held.take() {
            Some(Hold::ForAi(mode)) => self.drive(player, mode),
            Some(Hold::ForHuman) => self.roster.players[player].bot = None,
            None => return,
        }
        self.raise(ServerEvent::PlayerResumed(self.roster.players[player].info.id));
    }

    pub(super) fn expire_absences(&mut self) {
        while let Some((id, reason)) = self.roster.overdue_absence(self.now) {
            self.remove_player(id, reason);
        }
    }
}
