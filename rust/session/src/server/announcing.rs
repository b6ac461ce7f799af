//! Tells each client of spawns, despawns and low-frequency fields, but for the fields of what the rules hide from it.
//!
//! This happens only at the end of a tick, when the rules have had their last word on who gets what.

use tickwire_wire::{Channel, FieldValues, Identity, ToClient, Viewer};

use super::ServerEntity;
use super::delivery::Post;
use super::journal::Journal;
use super::peer::Peer;
use super::relevance::Onlooker;
use super::replication::Truth;
use crate::game::Game;
use crate::journal::JournalEntry;
use crate::moment::Stage;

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

impl Announcing {
    pub fn announce(&mut self, truth: Truth, despawned: &[ServerEntity], post: &mut Post, journal: &mut Journal) {
        for identity in despawned.iter().filter(|entity| entity.announced).map(ServerEntity::identity) {
            journal.tell(|| JournalEntry::Despawned(identity));
            post.send_to_members(Channel::Control, &ToClient::Despawned(truth.tick, identity), follows_changes);
        }
        let limited = truth.entities.0.iter().enumerate().filter(|(_, entity)| entity.exposure.is_limited());
        self.limited.clear();
        self.limited.extend(limited.map(|(index, _)| index));
        for index in 0..post.roster.peers.len() {
            for message in self.renew_clearance(truth, &mut post.roster.peers[index]) {
                post.send_to(post.roster.peers[index].connection, &message);
            }
        }
        truth.entities.0.iter().for_each(|entity| announce_entity(truth, entity, post, journal));
    }

    /// Works out what a client is allowed now, and returns all that it has not had of that.
    fn renew_clearance(&mut self, truth: Truth, peer: &mut Peer) -> Vec<ToClient> {
        let Truth { stage: Stage { game, .. }, entities, tick, .. } = truth;
        let Self { limited, was_hidden } = self;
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
}

/// Tells of an entity's spawn, or of the fields that this tick has changed.
fn announce_entity(truth: Truth, entity: &ServerEntity, post: &mut Post, journal: &mut Journal) {
    let is_new = !entity.announced;
    if !is_new && entity.changed == 0 {
        return;
    }
    for allowed in [Access::Nothing, Access::Public, Access::Detail] {
        let wanted = match allowed {
            _ if is_new => u64::MAX,
            Access::Detail => entity.changed,
            Access::Nothing | Access::Public => entity.changed_for_ghosts,
        };
        let values = allowed.values(truth.stage.game, entity, wanted);
        if allowed == Access::Detail {
            journal.tell(|| if is_new { JournalEntry::Spawned } else { JournalEntry::Changed }(values.clone()));
        }
        let message = match is_new {
            true => ToClient::Spawned(truth.tick, values),
            false if values.values.is_empty() => continue,
            false => ToClient::Changed(truth.tick, values),
        };
        let is_for = |peer: &Peer| follows_changes(peer) && access(peer, entity.identity()) == allowed;
        post.send_to_members(Channel::Control, &message, is_for);
    }
}

impl ServerEntity {
    /// Notes that clients have been told of it as it now is.
    pub(super) fn mark_announced(&mut self) {
        self.announced = true;
        self.changed = 0;
        self.changed_for_ghosts = 0;
    }
}
