//! Lag compensation: shots and queries against the world as a player saw it.

use tickwire_rig::Shape;
use tickwire_sim::{Convex, Sweep};
use tickwire_wire::{Contact, EntityId, Identity, Occurrence, OccurrenceKind, Source, ToClient};

use super::sent::SentSnapshot;
use super::{Server, Shot};
use crate::checked;
use crate::moment::Seen;
use crate::step::Firing;
use crate::world::{Query, Tracer, World, miss};

/// A query's world, and the means to ask it.
struct Hindsight<'a> {
    tracer: &'a mut Tracer,
    /// All that the viewer saw.
    world: World<'a, SentSnapshot<'a>>,
    is_capped: bool,
    entities: &'a super::Entities,
}

impl Server {
    /// What a player saw at the shot that the rules are hearing of, or else at its latest command. Anyone who is not a
    /// connected human sees the last completed tick.
    fn hindsight(&mut self, viewer: Option<EntityId>) -> Hindsight<'_> {
        let (stage, peer) = (self.config.stage(), viewer.and_then(|id| self.roster.peer_index(id)));
        let seat = peer.and_then(|index| self.roster.peers[index].seat()).filter(|seat| !seat.is_handed_over);
        let (world, is_capped) = seat.map_or((self.history.latest(stage), false), |seat| {
            let shot = self.shot_view.filter(|&(shooter, _)| Some(shooter) == viewer);
            self.history.seen_by(stage, &self.config.options, seat, shot.map_or(seat.last.view, |(_, view)| view))
        });
        Hindsight { tracer: &mut self.tracer, world, is_capped, entities: &self.entities }
    }

    pub(super) fn check_shot(&mut self, shooter: Identity, source: Source, firing: Firing) -> Shot {
        self.shot_view = Some((firing.player, firing.view));
        let wants_checked = self
            .roster
            .peer_index(firing.player)
            .map(|peer| &self.roster.peers[peer])
            .filter(|peer| peer.wants_checked);
        let (wants_checked, posed_before) = (wants_checked.map(|peer| peer.connection), self.tracer.posed);
        let Hindsight { tracer, world, is_capped: capped, entities } = self.hindsight(Some(firing.player));
        let (ray, mask) = (firing.ray(world.stage.game, shooter), firing.mask(world.stage.game, shooter));

        // Whatever has died or been sent away since the shooter saw it stops no bullet.
        let is_own = |seen: &Seen| seen.identity.id == shooter.id;
        let is_overruled = |seen: &Seen| is_own(seen) || !entities.can_be_hit(seen);
        let is_own_or_gone_fixture = |seen: &Seen| {
            is_own(seen) || world.stage.game.type_of(seen.identity).is_none() && !entities.can_be_hit(seen)
        };
        let drawn = world.without(&is_own_or_gone_fixture);
        let mut contact = tracer.trace(drawn, ray.into(), mask).unwrap_or(miss(ray));
        let checked = wants_checked.and_then(|connection| {
            let (id, shapes) = tracer.checked(drawn, contact)?;
            Some((id, connection, ToClient::Checked(source, id, checked::to_numbers(shapes))))
        });
        let too_late = contact.target.and_then(|id| world.find(id)).is_some_and(|seen| is_overruled(&seen));
        if too_late {
            contact = tracer.trace(world.without(&is_overruled), ray.into(), mask).unwrap_or(miss(ray));
        }

        let Firing { weapon, origin, .. } = firing;
        let kind = OccurrenceKind::Shot { emitter: weapon, origin, contact, capped, too_late };
        self.replication.news.occurrences.push(Occurrence { source, kind });
        self.stats.shots += 1;
        self.stats.skeletons_posed_for_shots += self.tracer.posed - posed_before;
        // A capped shot is checked against the whole world, and not the one that its shooter was sent.
        if let Some((_, connection, message)) = checked.filter(|(id, ..)| !self.is_hidden_from(*id, firing.player)) {
            self.send_to(connection, &message);
        }
        Shot { shooter, weapon, origin, contact, capped }
    }

    fn ask<T>(
        &mut self,
        viewer: Option<EntityId>,
        query: Query,
        ask: impl for<'a> FnOnce(&mut Tracer, World<'a, SentSnapshot<'a>>) -> T,
    ) -> T {
        let own = viewer.map(|player| self.steered_by(player).unwrap_or(player));
        let Hindsight { tracer, world, entities, .. } = self.hindsight(viewer);
        let lacks = |seen: &Seen| {
            Some(seen.identity.id) == own || query.exclude.contains(&seen.identity.id) || !entities.can_be_hit(seen)
        };
        ask(tracer, world.without(&lacks))
    }

    /// The first thing that a sweep meets, as `viewer` saw the world: at its shot while the rules hear of one, and
    /// otherwise in its latest command. What it steers is left out. Without a viewer, the world is that of the last
    /// completed tick. With it comes how far the sweep went.
    pub fn trace(&mut self, viewer: Option<EntityId>, sweep: Sweep, query: Query) -> Option<(Contact, f32)> {
        self.ask(viewer, query, |tracer, world| tracer.cast(world, sweep, query.mask))
    }

    /// The living entities that a shape touches, in the same world as [`Self::trace`].
    pub fn overlap(&mut self, viewer: Option<EntityId>, shape: Convex, query: Query) -> Vec<EntityId> {
        self.ask(viewer, query, |tracer, world| tracer.overlap(world, shape, query.mask))
    }

    /// An entity's hitboxes, in the same world as [`Self::trace`].
    pub fn hitboxes(&mut self, viewer: Option<EntityId>, entity: EntityId) -> &[Shape] {
        let Hindsight { tracer, world, .. } = self.hindsight(viewer);
        world.moment.find(entity).map_or(&[], |seen| tracer.hitboxes(world.stage, &seen))
    }
}
