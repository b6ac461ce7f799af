//! Tells each client of spawns, despawns and low-frequency fields, but for the fields of what the rules hide from it.
//!
//! This happens only at the end of a tick, when the rules have had their last word on who gets what.

use tickwire_wire::{Changes, Channel, FieldValues, Holder, Identity, Reference, ToClient, Viewer};

use super::ServerEntity;
use super::delivery::Post;
use super::journal::Journal;
use super::low_fields::LowFields;
use super::marks::Mark;
use super::peer::Peer;
use super::relevance::Onlooker;
use super::replication::Truth;
use crate::journal::JournalEntry;

/// How much of a holder's low-frequency fields a client gets.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Nothing,
    Public,
    Detail,
}

impl Access {
    /// All that it allows of a holder: as a spawn, if that is an entity which is new to the client.
    fn whole(self, truth: Truth, holder: Holder, low: &LowFields, is_new: bool) -> ToClient {
        let fields = if self == Self::Nothing { &[] } else { truth.stage.game.schema().fields_of(holder) };
        let values = low.whole(fields, self == Self::Detail);
        match holder {
            Holder::Entity(entity) if is_new => ToClient::Spawned(truth.tick, FieldValues { entity, values }),
            _ => ToClient::Changed(truth.tick, Changes::setting(holder, values)),
        }
    }
}

/// What one client was allowed when it was last told of entities.
#[derive(Default)]
pub(crate) struct Clearance {
    /// The entities that the rules hid from it, in order.
    hidden: Vec<Identity>,
    /// Whose detail fields it had.
    viewer: Viewer,
    /// The holders that it was told of whole on that tick, in order. It must not get their edits as well.
    renewed: Vec<Holder>,
}

/// Memory that is used again on each tick.
#[derive(Default)]
pub(super) struct Announcing {
    /// The places of the entities that the rules may hide from someone.
    limited: Vec<usize>,
    was_hidden: Vec<Identity>,
}

fn access(peer: &Peer, holder: Holder) -> Access {
    let is_hidden = |hidden: &[_]| matches!(holder, Holder::Entity(entity) if hidden.binary_search(&entity).is_ok());
    if peer.seat().is_none_or(|seat| is_hidden(&seat.clearance.hidden)) {
        Access::Nothing
    } else if peer.viewer().sees_detail_of(holder) {
        Access::Detail
    } else {
        Access::Public
    }
}

/// Whether a client was in the level before this tick. One that has just come is told the whole state instead.
fn follows_changes(peer: &Peer) -> bool {
    peer.seat().is_some_and(|seat| !seat.is_new)
}

fn is_empty(message: &ToClient) -> bool {
    matches!(message, ToClient::Changed(_, changes) if changes.edits.is_empty())
}

/// Of some entities those that the rules have spawned, then the players and the match.
fn holders<'a>(
    truth: Truth<'a>,
    entities: impl Iterator<Item = &'a ServerEntity>,
) -> impl Iterator<Item = (Holder, &'a LowFields)> {
    let spawned = entities.filter(move |entity| truth.stage.game.type_of(entity.identity()).is_some());
    let lasting = truth.lasting.held.iter().map(|(&holder, low)| (holder, low));
    spawned.map(|entity| (Holder::Entity(entity.identity()), &entity.low)).chain(lasting)
}

impl Announcing {
    pub fn announce(&mut self, truth: Truth, despawned: &[ServerEntity], post: &mut Post, journal: &mut Journal) {
        for identity in despawned.iter().filter(|entity| entity.low.is_announced).map(ServerEntity::identity) {
            journal.tell(|| JournalEntry::Despawned(identity));
            post.send_to_members(Channel::Control, &ToClient::Despawned(truth.tick, identity), follows_changes);
        }
        self.limited.clear();
        self.limited.extend(truth.entities.limited().map(|(index, _)| index));
        for index in 0..post.roster.peers.len() {
            for mut message in self.renew_clearance(truth, &mut post.roster.peers[index]) {
                truth.entities.censor(&mut message, &post.roster.peers[index]);
                post.send_to(post.roster.peers[index].connection, &message);
            }
        }
        let touched = truth.entities.marked(Mark::Touched).map(|(_, entity)| entity);
        for (holder, low) in holders(truth, touched).filter(|(_, low)| low.has_news()) {
            announce_news(truth, holder, low, post, journal);
        }
    }

    /// Works out what a client is allowed now, and returns all that it has not had of that.
    fn renew_clearance(&mut self, truth: Truth, peer: &mut Peer) -> Vec<ToClient> {
        let (Self { limited, was_hidden }, entities) = (self, truth.entities);
        let onlooker = Onlooker::of(entities, peer);
        let Some(seat) = peer.seat_mut() else { return Vec::new() };
        let is_new = seat.is_new;
        let Clearance { hidden, viewer, renewed } = &mut seat.clearance;
        was_hidden.clone_from(hidden);
        hidden.clear();
        let denied = limited.iter().map(|&index| &*entities.0[index]).filter(|entity| onlooker.is_denied(entity));
        hidden.extend(denied.map(ServerEntity::identity));
        let (before, now) = (std::mem::replace(viewer, onlooker.viewer), onlooker.viewer);
        renewed.clear();
        // One that has just come or gone needs nothing more: each reference to it travels on this tick.
        let mut turned = Vec::new();
        for (one, other) in [(&*hidden, &*was_hidden), (was_hidden, hidden)] {
            let is_known = |entity: &Reference| entities.named(*entity).is_some_and(|entity| entity.low.is_announced);
            let only_in_one = one.iter().filter(|entity| other.binary_search(entity).is_err());
            turned.extend(only_in_one.map(|entity| entity.reference()).filter(is_known));
        }
        if !is_new && before == now && turned.is_empty() {
            return Vec::new();
        }

        turned.sort_unstable();
        let has_turned = &mut |entity: Reference| turned.binary_search(&entity).is_ok();
        let is_owed = |&(holder, low): &(Holder, &LowFields)| {
            let is_revealed = matches!(holder, Holder::Entity(entity) if has_turned(entity.reference()));
            let is_opened = now.sees_detail_of(holder) && !before.sees_detail_of(holder);
            let names_one_that_turned = truth.stage.game.has_references() && low.mentions(has_turned);
            is_new || low.is_announced && (is_revealed || is_opened || names_one_that_turned)
        };
        let owed: Vec<_> = holders(truth, entities.0.iter().map(Box::as_ref)).filter(is_owed).collect();
        renewed.extend(owed.iter().map(|&(holder, _)| holder));
        let whole = |(holder, low)| access(peer, holder).whole(truth, holder, low, is_new);
        owed.into_iter().map(whole).filter(|message| !is_empty(message)).collect()
    }
}

/// Tells of a holder that is new, or of the fields that this tick has changed.
fn announce_news(truth: Truth, holder: Holder, low: &LowFields, post: &mut Post, journal: &mut Journal) {
    let fields = truth.stage.game.schema().fields_of(holder);
    journal.tell(|| match holder {
        _ if low.is_announced => JournalEntry::Changed(holder, low.changed()),
        Holder::Entity(entity) => JournalEntry::Spawned(FieldValues { entity, values: low.whole(fields, true) }),
        _ => JournalEntry::Changed(holder, low.whole(fields, true)),
    });
    for allowed in [Access::Nothing, Access::Public, Access::Detail] {
        let message = match allowed {
            _ if !low.is_announced => allowed.whole(truth, holder, low, true),
            Access::Nothing => continue,
            _ => ToClient::Changed(truth.tick, Changes { holder, edits: low.edits(fields, allowed == Access::Detail) }),
        };
        let is_behind =
            |peer: &Peer| peer.seat().is_some_and(|it| it.clearance.renewed.binary_search(&holder).is_err());
        let is_for = |peer: &Peer| follows_changes(peer) && access(peer, holder) == allowed && is_behind(peer);
        if !is_empty(&message) {
            post.send_censored(truth.entities, Channel::Control, &message, is_for);
        }
    }
}
