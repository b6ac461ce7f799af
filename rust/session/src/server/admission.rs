//! Joining and leaving: version, then game and level, then the roster and the whole state.

use std::time::Duration;

use tickwire_wire::{ConnectionId, EntityId, PROTOCOL_VERSION, PlayerInfo, Reason, ToClient};

use super::conduct::Fault;
use super::events::Pending;
use super::peer::{Peer, Player, Progress, Seat};
use super::{Server, ServerEvent};
use crate::settings::{HELLO_TIMEOUT, LOAD_TIMEOUT};

impl Server {
    /// A transport has a new connection.
    pub fn connect(&mut self, now: Duration, connection: ConnectionId) {
        let id = self.next_human_id();
        self.add_peer(now, connection, id);
    }

    /// The hosting process has connected its own player.
    pub fn connect_host(&mut self, now: Duration, connection: ConnectionId) {
        self.add_peer(now, connection, EntityId::HOST);
    }

    fn add_peer(&mut self, now: Duration, connection: ConnectionId, id: EntityId) {
        let peer = Peer {
            connection,
            id,
            name: String::new(),
            is_member: false,
            progress: Progress::Connected(now),
            conduct: Default::default(),
            message_rates: vec![Default::default(); self.game().spec().messages.len()],
            write_rate: Default::default(),
            watched: None,
            wants_checked: false,
            budget: self.options().budget,
        };
        self.peer_ids.insert(connection, id);
        self.peers.insert(self.peers.partition_point(|peer| peer.id < id), peer);
    }

    /// A transport has lost a connection.
    pub fn disconnected(&mut self, connection: ConnectionId, reason: Reason) {
        if let Some(index) = self.peer_ids.get(&connection).and_then(|&id| self.peer_index(id)) {
            self.remove_peer(index, reason);
        }
    }

    /// Disconnects a human or removes a bot, and tells everyone why.
    pub fn kick(&mut self, player: EntityId, reason: Reason) {
        match self.peer_index(player) {
            Some(index) => self.expel(index, reason),
            None => self.remove_player(player, reason),
        }
    }

    /// Refuses whoever has not yet joined, from now on.
    pub fn close_to_joins(&mut self, reason: Reason) {
        self.closed_to_joins = Some(reason);
    }

    /// Disconnects everyone.
    pub fn disconnect_all(&mut self, reason: &Reason) {
        for peer in std::mem::take(&mut self.peers) {
            self.send_to(peer.connection, &ToClient::Goodbye(reason.clone()));
            self.outbox.disconnect(peer.connection);
        }
        self.peer_ids.clear();
    }

    pub(super) fn hello(&mut self, index: usize, version: u16, name: String) -> Result<(), Fault> {
        if !matches!(self.peers[index].progress, Progress::Connected(_)) {
            return Err(Fault::Malformed);
        }
        // The host's seat is its own from the start, however soon others knock.
        let has_seat = |peer: &&Peer| peer.id == EntityId::HOST || !matches!(peer.progress, Progress::Connected(_));
        let (id, max) = (self.peers[index].id, self.options().max_players);
        let refusal = if version != PROTOCOL_VERSION {
            Some(Reason::new(format!(
                "The server speaks Tickwire protocol version {PROTOCOL_VERSION}, and this game speaks version {version}."
            )))
        } else if id != EntityId::HOST && self.peers.iter().filter(has_seat).count() >= max {
            let seats = if max == 1 { "its one seat is".into() } else { format!("all {max} seats are") };
            Some(Reason::new(format!("The server is full: {seats} taken.")))
        } else {
            self.closed_to_joins.clone()
        };
        match refusal {
            Some(reason) => self.expel(index, reason),
            None => {
                self.peers[index].name = if name.is_empty() { format!("Player {}", id.0) } else { name };
                self.offer_level(index);
            }
        }
        Ok(())
    }

    pub(super) fn offer_level(&mut self, index: usize) {
        self.peers[index].progress = Progress::Loading(self.now);
        let (level, outline) = (self.level().info(), self.game().outline().to_vec());
        let offer = ToClient::Offer { offer: self.offer, rate: self.rate(), level, outline };
        self.send_to(self.peers[index].connection, &offer);
    }

    pub(super) fn ready(&mut self, index: usize, offer: u8, game_hash: u64, level_hash: u64) -> Result<(), Fault> {
        if !matches!(self.peers[index].progress, Progress::Loading(_)) {
            return Err(Fault::Malformed);
        }
        if offer != self.offer {
            return Ok(());
        }
        if (game_hash, level_hash) != (self.game().hash(), self.level().info().hash) {
            self.expel(index, Reason::new("This game or its level differs from the server's."));
            return Ok(());
        }
        self.announce_entities();
        let (tick, rate, peer) = (self.tick, self.rate(), &mut self.peers[index]);
        peer.progress = Progress::Playing(Box::new(Seat::new(rate, tick)));
        let (connection, info) = (peer.connection, PlayerInfo { id: peer.id, name: peer.name.clone() });
        let (id, is_first_level) = (info.id, !std::mem::replace(&mut peer.is_member, true));
        self.send_to(connection, &ToClient::Welcome { player: id, tick });
        if is_first_level {
            for other in 0..self.players.len() {
                self.send_to(connection, &ToClient::PlayerJoined(self.players[other].info.clone()));
            }
            self.add_player(info);
        }
        self.send_to(connection, &ToClient::RoundEnd(self.round_end));
        self.send_entities(index);
        self.raise(ServerEvent::PlayerReady(id));
        Ok(())
    }

    pub(super) fn add_player(&mut self, info: PlayerInfo) {
        self.send_to_members(&ToClient::PlayerJoined(info.clone()), |_| true);
        self.raise(ServerEvent::PlayerJoined(info.clone()));
        let place = self.players.partition_point(|player| player.info.id < info.id);
        self.players.insert(place, Player { info, joined_at: self.now, bot: None, generation: 0 });
        self.stats.players_peak = self.stats.players_peak.max(self.humans());
    }

    /// How many of the players are not bots.
    pub fn humans(&self) -> usize {
        self.players.partition_point(|player| !player.info.id.is_bot())
    }

    pub(super) fn expire_joins(&mut self) {
        let now = self.now;
        while let Some((index, why)) = self.peers.iter().enumerate().find_map(|(index, peer)| match peer.progress {
            Progress::Connected(since) if now > since + HELLO_TIMEOUT => {
                Some((index, "The game never greeted the server."))
            }
            Progress::Loading(since) if now > since + LOAD_TIMEOUT => Some((index, "The level took too long to load.")),
            _ => None,
        }) {
            self.expel(index, Reason::new(why));
        }
    }

    pub(super) fn expel(&mut self, index: usize, reason: Reason) {
        self.send_to(self.peers[index].connection, &ToClient::Goodbye(reason.clone()));
        self.remove_peer(index, reason);
    }

    pub(super) fn remove_peer(&mut self, index: usize, reason: Reason) {
        let peer = self.peers.remove(index);
        self.peer_ids.remove(&peer.connection);
        self.outbox.disconnect(peer.connection);
        self.remove_player(peer.id, reason);
    }

    fn remove_player(&mut self, id: EntityId, reason: Reason) {
        let Some(index) = self.player_index(id) else { return };
        let player = self.players.remove(index);
        self.peers.iter_mut().for_each(|peer| peer.watched = peer.watched.filter(|&watched| watched != id));
        self.entities.0.iter_mut().for_each(|entity| entity.exposure.set_for(id, None));
        self.send_to_members(&ToClient::PlayerLeft(id, reason.clone()), |_| true);
        self.pending
            .retain(|pending| !matches!(pending, Pending::Event(ServerEvent::PlayerReady(ready)) if *ready == id));
        self.raise(ServerEvent::PlayerLeft(player.info, reason));
        self.pending.push_back(Pending::RemoveCharacter(id));
    }
}
