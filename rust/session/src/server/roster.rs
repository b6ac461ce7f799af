//! Who is in the match, who is on the way in, and whose place is being kept.

use std::ops::Range;
use std::time::Duration;

use tickwire_wire::{ConnectionId, EntityId, Reason};

use super::ids::Ids;
use super::peer::{Peer, Player, Progress};

const HUMANS: Range<u32> = EntityId::HOST.0 + 1..EntityId::FIRST_BOT.0;
const BOTS: Range<u32> = EntityId::FIRST_BOT.0..EntityId::FIRST_OBJECT.0;

/// A player that has no connection.
struct Absence {
    /// Its last connection, for what the rules had set on it.
    peer: Peer,
    until: Duration,
    reason: Reason,
}

/// A connection is a peer from the start, and has a player of the same id once it has loaded a level. A bot is a
/// player with no peer. Add and remove only through the methods, which keep the lists in the order of ids.
#[derive(Default)]
pub(super) struct Roster {
    pub peers: Vec<Peer>,
    pub players: Vec<Player>,
    absences: Vec<Absence>,
    /// The ids of those two lists side by side, so that a search reads few lines of memory.
    peer_ids: Vec<EntityId>,
    player_ids: Vec<EntityId>,
    /// In order.
    connections: Vec<(ConnectionId, EntityId)>,
    human_ids: Ids,
    bot_ids: Ids,
}

impl Roster {
    pub fn next_human_id(&mut self) -> EntityId {
        let everyone = || self.peers.iter().chain(self.absences.iter().map(|absence| &absence.peer));
        self.human_ids.next_free(HUMANS, |id| everyone().any(|peer| peer.id == id))
    }

    pub fn next_bot_id(&mut self) -> EntityId {
        self.bot_ids.next_free(BOTS, |id| self.player_ids.contains(&id))
    }

    pub fn player_index(&self, id: EntityId) -> Option<usize> {
        self.player_ids.binary_search(&id).ok()
    }

    pub fn peer_index(&self, id: EntityId) -> Option<usize> {
        self.peer_ids.binary_search(&id).ok()
    }

    pub fn connection_index(&self, connection: ConnectionId) -> Option<usize> {
        let place = self.connections.binary_search_by_key(&connection, |&(connection, _)| connection).ok()?;
        self.peer_index(self.connections[place].1)
    }

    /// How many of the players are not bots.
    pub fn humans(&self) -> usize {
        self.players.partition_point(|player| !player.info.id.is_bot())
    }

    /// The last connection of each player that is absent.
    pub fn absent(&self) -> impl ExactSizeIterator<Item = &Peer> + Clone {
        self.absences.iter().map(|absence| &absence.peer)
    }

    /// Every connection, and then those of the absent.
    pub fn everyone(&self) -> impl Iterator<Item = &Peer> + Clone {
        self.peers.iter().chain(self.absent())
    }

    fn everyone_mut(&mut self) -> impl Iterator<Item = &mut Peer> {
        self.peers.iter_mut().chain(self.absences.iter_mut().map(|absence| &mut absence.peer))
    }

    /// A human's connection, or the last one of a human that is absent.
    pub fn peer_of(&mut self, player: EntityId) -> Option<&mut Peer> {
        self.everyone_mut().find(|peer| peer.id == player)
    }

    /// Adds a connection, and returns its index.
    pub fn add_peer(&mut self, peer: Peer) -> usize {
        let index = self.peers.partition_point(|other| other.id < peer.id);
        let place = self.connections.partition_point(|&(other, _)| other < peer.connection);
        self.connections.insert(place, (peer.connection, peer.id));
        self.peer_ids.insert(index, peer.id);
        self.peers.insert(index, peer);
        index
    }

    pub fn remove_peer(&mut self, index: usize) -> Peer {
        let peer = self.peers.remove(index);
        self.peer_ids.remove(index);
        self.connections.retain(|&entry| entry != (peer.connection, peer.id));
        peer
    }

    pub fn take_peers(&mut self) -> Vec<Peer> {
        self.peer_ids.clear();
        self.connections.clear();
        std::mem::take(&mut self.peers)
    }

    pub fn add_player(&mut self, player: Player) {
        let place = self.players.partition_point(|other| other.info.id < player.info.id);
        self.player_ids.insert(place, player.info.id);
        self.players.insert(place, player);
    }

    /// Removes a player, and ends all spectating of it. If it was absent, its last connection comes with it.
    pub fn remove_player(&mut self, index: usize) -> (Player, Option<ConnectionId>) {
        self.player_ids.remove(index);
        let player = self.players.remove(index);
        let last = self.end_absence(player.info.id);
        for peer in self.everyone_mut() {
            peer.watched.take_if(|watched| *watched == player.info.id);
        }
        (player, last.map(|peer| peer.connection))
    }

    /// Keeps the place of a player whose connection has been removed, and the reason to give if it does not return.
    pub fn keep_place(&mut self, mut peer: Peer, until: Duration, reason: Reason) {
        peer.progress = Progress::Connected(until);
        self.absences.push(Absence { peer, until, reason });
    }

    /// Gives up the last connection of a player that was absent.
    pub fn end_absence(&mut self, player: EntityId) -> Option<Peer> {
        let index = self.absences.iter().position(|absence| absence.peer.id == player)?;
        Some(self.absences.remove(index).peer)
    }

    /// A player who has been absent for too long, and why it went.
    pub fn overdue_absence(&self, now: Duration) -> Option<(EntityId, Reason)> {
        let absence = self.absences.iter().find(|absence| now >= absence.until)?;
        Some((absence.peer.id, absence.reason.clone()))
    }

    /// Time that the server stood still for is nobody else's lateness.
    pub fn postpone_deadlines(&mut self, by: Duration) {
        for peer in &mut self.peers {
            match &mut peer.progress {
                Progress::Connected(since)
                | Progress::Challenged(since, _)
                | Progress::Greeted(since)
                | Progress::Applied(since)
                | Progress::Loading(since) => *since += by,
                Progress::Playing(_) => {}
            }
        }
        self.absences.iter_mut().for_each(|absence| absence.until += by);
    }
}

#[cfg(test)]
mod tests {
    use tickwire_wire::PlayerInfo;

    use super::*;

    const START: Duration = Duration::ZERO;

    fn add_player(roster: &mut Roster, id: EntityId) -> EntityId {
        roster.add_player(Player::new(PlayerInfo { id, name: String::new() }, START, String::new(), None));
        id
    }

    fn join(roster: &mut Roster, connection: ConnectionId) -> EntityId {
        let id = roster.next_human_id();
        roster.add_peer(Peer::new(START, connection, id));
        add_player(roster, id)
    }

    fn drop_until(roster: &mut Roster, id: EntityId, second: u64) {
        let peer = roster.remove_peer(roster.peer_index(id).unwrap());
        roster.keep_place(peer, Duration::from_secs(second), Reason::new("Lost."));
    }

    #[test]
    fn humans_come_before_bots_whoever_joined_first() {
        let roster = &mut Roster::default();
        let bot = roster.next_bot_id();
        add_player(roster, bot);
        let anna = join(roster, ConnectionId(7));
        assert_eq!([anna, bot].map(|id| roster.player_index(id)), [Some(0), Some(1)]);
        assert_eq!((roster.humans(), roster.peer_index(bot)), (1, None));
    }

    #[test]
    fn a_player_who_returns_is_found_by_its_new_connection_only() {
        let roster = &mut Roster::default();
        let [anna, ben] = [1, 2].map(|number| join(roster, ConnectionId(number)));
        drop_until(roster, anna, 10);
        roster.peer_of(anna).unwrap().watched = Some(ben);
        let last = roster.end_absence(anna).unwrap();
        roster.add_peer(Peer { connection: ConnectionId(3), ..last });
        assert_eq!([1, 2, 3].map(|number| roster.connection_index(ConnectionId(number))), [None, Some(1), Some(0)]);
        assert_eq!((roster.peers[0].watched, roster.absent().len()), (Some(ben), 0));
    }

    #[test]
    fn a_place_is_kept_for_its_time_and_for_as_long_as_the_server_stood_still() {
        let roster = &mut Roster::default();
        let anna = join(roster, ConnectionId(1));
        drop_until(roster, anna, 10);
        roster.postpone_deadlines(Duration::from_secs(5));
        let overdue = [14, 15].map(|second| roster.overdue_absence(Duration::from_secs(second)));
        assert_eq!(overdue, [None, Some((anna, Reason::new("Lost.")))]);
        assert_eq!(roster.remove_player(0).1, Some(ConnectionId(1)));
        assert_eq!(roster.everyone().count(), 0);
    }

    #[test]
    fn nobody_goes_on_watching_a_player_who_has_left() {
        let roster = &mut Roster::default();
        let [anna, ben, cy] = [1, 2, 3].map(|number| join(roster, ConnectionId(number)));
        roster.peers.iter_mut().for_each(|peer| peer.watched = Some(cy));
        drop_until(roster, ben, 10);
        roster.remove_player(2);
        assert_eq!([anna, ben].map(|id| roster.peer_of(id).unwrap().watched), [None, None]);
    }
}
