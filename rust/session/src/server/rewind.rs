//! Lag compensation: shots and queries against the world as a player saw it.

use tickwire_rig::Shape;
use tickwire_sim::{Convex, Sweep};
use tickwire_wire::{
    Contact, EntityId, Identity, Occurrence, OccurrenceKind, Pellet, Source, Tick, ToClient, ViewTime,
};

use super::events::Pending;
use super::sent::SentSnapshot;
use super::{Server, Shot};
use crate::checked;
use crate::moment::Seen;
use crate::rigid::Present;
use crate::step::Firing;
use crate::world::{Query, Shown, Stop, Tracer, World};

type Life = Option<(Tick, u32)>;

/// One part of a shot that has been checked, and that the rules have yet to hear of.
pub(super) struct Verdict {
    shot: Shot,
    /// The player that fired it, and what it saw.
    view: (EntityId, ViewTime),
    life: Life,
}

/// A query's world, and the means to ask it.
struct Hindsight<'a> {
    tracer: &'a mut Tracer,
    /// All that the viewer saw.
    world: World<'a, SentSnapshot<'a>>,
    /// The rigid bodies, as it drew them. Add them to the world.
    drawn: Option<Present<'a>>,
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
        let steered =
            seat.zip(viewer).and_then(|(seat, id)| Some((seat, self.entities.get(seat.steered.unwrap_or(id))?)));
        let drawn = steered.and_then(|(seat, own)| self.bodies.as_drawn(stage, &self.history, seat, own.as_entity()));
        Hindsight { tracer: &mut self.tracer, world, drawn, is_capped, entities: &self.entities }
    }

    /// Checks every pellet of a shot before the rules hear of any, since they all fly at once.
    pub(super) fn check_shot(&mut self, shooter: Identity, source: Source, firing: Firing) {
        let (mut shown, posed_before) = (Shown::new(), self.tracer.posed);
        let is_same_shot = |next: &mut Pending| matches!(next, Pending::Shot(_, _, it) if it.pellet.number > 0);
        let mut next = Some(Pending::Shot(shooter, source, firing));
        while let Some(Pending::Shot(shooter, source, firing)) = next {
            self.check_pellet(shooter, source, firing, &mut shown);
            next = self.pending.pop_front_if(is_same_shot);
        }
        self.stats.shots += 1;
        self.stats.skeletons_posed_for_shots += self.tracer.posed - posed_before;
    }

    fn check_pellet(&mut self, shooter: Identity, source: Source, firing: Firing, shown: &mut Shown) {
        let view = (firing.player, firing.view);
        self.shot_view = Some(view);
        let peer = self.roster.peer_index(firing.player).map(|peer| &self.roster.peers[peer]);
        let wants_checked = peer.filter(|peer| peer.wants_checked).map(|peer| peer.connection);
        let Hindsight { tracer, world, drawn: bodies, is_capped: capped, entities } =
            self.hindsight(Some(firing.player));
        let world = world.with(bodies.as_ref());
        let game = world.stage.game;
        let Some(bullet) = firing.bullet(game, shooter) else { return };

        // Whatever has died or been sent away since the shooter saw it stops no bullet.
        let is_overruled = |seen: &Seen| firing.skips(game, shooter, seen) || !entities.can_be_hit(seen);
        let is_own_or_gone_fixture = |seen: &Seen| {
            firing.skips(game, shooter, seen) || game.type_of(seen.identity).is_none() && !entities.can_be_hit(seen)
        };
        let drawn = world.without(&is_own_or_gone_fixture);
        let mut path = tracer.follow(drawn, bullet);
        let mut checked = Vec::new();
        if let Some(connection) = wants_checked {
            tracer.each_checked(drawn, &path, shown, |id, shapes| {
                checked.push((id, connection, ToClient::Checked(source, id, checked::to_numbers(shapes))));
            });
        }
        let too_late = path.iter().filter_map(|stop| world.find(stop.contact.target?)).any(|it| is_overruled(&it));
        if too_late {
            path = tracer.follow(world.without(&is_overruled), bullet);
        }

        let Firing { weapon, origin, .. } = firing;
        for (pierced, Stop { contact, spent }) in (0..).zip(path) {
            let pellet = Pellet { pierced, spent, ..firing.pellet };
            let kind = OccurrenceKind::Shot { emitter: weapon, origin, contact, capped, too_late, pellet };
            self.replication.news.occurrences.push(Occurrence { source, kind });
            let (shot, life) = (Shot { shooter, weapon, origin, contact, capped, pellet }, self.life_of(contact));
            self.verdicts.push_back(Verdict { shot, view, life });
        }
        // A capped shot is checked against the whole world, and not the one that its shooter was sent.
        for (id, connection, message) in checked {
            if !self.is_hidden_from(id, firing.player) {
                self.send_to(connection, &message);
            }
        }
    }

    /// What changes if the rules kill the target of a contact, replace it or send it away.
    fn life_of(&self, contact: Contact) -> Life {
        let target = self.entities.get(contact.target?)?;
        Some((target.alive_since?, target.record.teleports()))
    }

    /// The next part of the shot that the rules are hearing of. It has no target if an earlier part did away with it.
    pub(super) fn next_verdict(&mut self) -> Option<Shot> {
        let Verdict { mut shot, view, life } = self.verdicts.pop_front()?;
        self.shot_view = Some(view);
        if self.life_of(shot.contact) != life {
            shot.contact = Contact { target: None, hitbox: 0, ..shot.contact };
        }
        Some(shot)
    }

    fn ask<T>(
        &mut self,
        viewer: Option<EntityId>,
        query: Query,
        ask: impl for<'a> FnOnce(&mut Tracer, World<'a, SentSnapshot<'a>>) -> T,
    ) -> T {
        let own = viewer.map(|player| self.steered_by(player).unwrap_or(player));
        let Hindsight { tracer, world, drawn, entities, .. } = self.hindsight(viewer);
        let lacks = |seen: &Seen| {
            own.is_some_and(|own| seen.goes_with(world.stage.game, own))
                || query.exclude.contains(&seen.identity.id)
                || !entities.can_be_hit(seen)
        };
        ask(tracer, world.with(drawn.as_ref()).without(&lacks))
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
        let Hindsight { tracer, world, drawn, .. } = self.hindsight(viewer);
        let seen = world.with(drawn.as_ref()).find(entity).or_else(|| world.moment.find(entity));
        seen.map_or(&[], |seen| tracer.hitboxes(world.stage, &seen))
    }
}
