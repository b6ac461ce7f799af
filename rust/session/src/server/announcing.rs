//! Tells each client of spawns, despawns and low-frequency fields, but for the fields of what the rules hide from it.
//!
//! This happens only at the end of a tick, when the rules have had their last word on who gets what.

use tickwire_wire::{FieldValues, Identity, ToClient, Viewer};

use super::peer::Peer;
use super::relevance::Onlooker;
use super::{Server, ServerEntity};
use crate::game::Game;
use crate::journal::Happening;

/// How much of an entity's low-frequency fields a client gets.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Nothing,
    Public,
    Detail,
}

impl Access {
    fn values(self, game: &Game, entity: &ServerEntity, wanted: u64) -> FieldValues {
        entity.low_values(game, if self == Self::Nothing { 0 } else { wanted }, self == Self::Detail)
    }
}

/// What one client was allowed when it was last told of entities.
#[derive(Default)]
pub(crate) struct Clearance {
    /// The entities that the rules hid from it, in order.
    hidden: Vec<Identity>,
    /// Whose detail fields it had.
    viewer: Viewer,
}

/// Memory that is used again on each tick.
#[derive(Default)]
pub(super) struct Announcing {
    /// The places of the entities that the rules may hide from someone.
    limited: Vec<usize>,
    was_hidden: Vec<Identity>,
}

fn access(peer: &Peer, entity: Identity) -> Access {
    if peer.seat().is_none_or(|seat| seat.clearance.hidden.binary_search(&entity).is_ok()) {
        Access::Nothing
    } else if peer.viewer().sees_detail(entity) {
        Access::Detail
    } else {
        Access::Public
    }
}

/// Whether a client was in the level before this tick. One that has just come is told the whole state instead.
fn follows_changes(peer: &Peer) -> bool {
    peer.seat().is_some_and(|seat| !seat.is_new)
}

impl Server {
    pub(super) fn announce_entities(&mut self) {
        for index in 0..self.despawned.len() {
            if self.despawned[index].announced {
                let identity = self.despawned[index].identity();
                self.journal.tell(|| Happening::Despawned(identity));
                self.send_to_members(&ToClient::Despawned(self.tick, identity), follows_changes);
            }
        }
        let limited = self.entities.0.iter().enumerate().filter(|(_, entity)| entity.exposure.is_limited());
        self.announcing.limited.clear();
        self.announcing.limited.extend(limited.map(|(index, _)| index));
        for index in 0..self.roster.peers.len() {
            for message in self.renew_clearance(index) {
                self.send_to(self.roster.peers[index].connection, &message);
            }
        }
        (0..self.entities.0.len()).for_each(|index| self.announce_entity(index));
    }

    /// Works out what a client is allowed now, and returns all that it has not had of that.
    fn renew_clearance(&mut self, index: usize) -> Vec<ToClient> {
        let (game, entities, tick) = (&self.setting.game, &self.entities, self.tick);
        let Announcing { limited, was_hidden } = &mut self.announcing;
        let peer = &mut self.roster.peers[index];
        let onlooker = Onlooker::new(&entities.0, peer.viewer());
        let Some(seat) = peer.seat_mut() else { return Vec::new() };
        let is_new = seat.is_new;
        let Clearance { hidden, viewer } = &mut seat.clearance;
        was_hidden.clone_from(hidden);
        hidden.clear();
        let denied = limited.iter().map(|&index| &*entities.0[index]).filter(|entity| onlooker.is_denied(entity));
        hidden.extend(denied.map(ServerEntity::identity));
        let (before, now) = (std::mem::replace(viewer, onlooker.viewer), onlooker.viewer);

        let peer = &*peer;
        let whole = |entity: &ServerEntity| access(peer, entity.identity()).values(game, entity, u64::MAX);
        if is_new {
            let spawned = entities.0.iter().filter(|entity| game.type_of(entity.identity()).is_some());
            return spawned.map(|entity| ToClient::Spawned(tick, whole(entity))).collect();
        }
        let revealed = was_hidden.iter().filter(|&&identity| access(peer, identity) != Access::Nothing);
        let mut owed: Vec<_> = revealed.filter_map(|identity| entities.get(identity.id)).collect();
        if before != now {
            let is_opened = |entity: Identity| now.sees_detail(entity) && !before.sees_detail(entity);
            owed.extend(entities.0.iter().map(Box::as_ref).filter(|entity| is_opened(entity.identity())));
        }
        let values = owed.into_iter().filter(|entity| entity.announced).map(whole);
        values.filter(|each| !each.values.is_empty()).map(|each| ToClient::Changed(tick, each)).collect()
    }

    /// Tells of an entity's spawn, or of the fields that this tick has changed.
    fn announce_entity(&mut self, index: usize) {
        let entity = &mut self.entities.0[index];
        let is_new = !std::mem::replace(&mut entity.announced, true);
        let changed = std::mem::take(&mut entity.changed);
        let changed_for_ghosts = std::mem::take(&mut entity.changed_for_ghosts);
        if !is_new && changed == 0 {
            return;
        }
        for allowed in [Access::Nothing, Access::Public, Access::Detail] {
            let wanted = match allowed {
                _ if is_new => u64::MAX,
                Access::Detail => changed,
                Access::Nothing | Access::Public => changed_for_ghosts,
            };
            let values = allowed.values(self.game(), &self.entities.0[index], wanted);
            let entity = values.entity;
            if allowed == Access::Detail {
                self.journal.tell(|| if is_new { Happening::Spawned } else { Happening::Changed }(values.clone()));
            }
            let message = match is_new {
                true => ToClient::Spawned(self.tick, values),
                false if values.values.is_empty() => continue,
                false => ToClient::Changed(self.tick, values),
            };
            self.send_to_members(&message, |peer| follows_changes(peer) && access(peer, entity) == allowed);
        }
    }
}
