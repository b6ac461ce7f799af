//! Lag compensation: shots and queries against the world as a player saw it.

use glam::Vec3;
use tickwire_rig::Shape;
use tickwire_wire::{
    Contact, EntityId, Identity, Occurrence, OccurrenceKind, SUB_TICKS, Source, Tick, ToClient, ViewTime,
};

use super::peer::{Peer, place_of};
use super::sent::{Past, PastSight};
use super::{Server, ServerOptions, Shot};
use crate::checked;
use crate::moment::Moment;
use crate::ring::Ring;
use crate::step::Firing;
use crate::tracer::Ray;

/// The parts of the server that choose a moment, so that a query can borrow the rest.
struct Rewinder<'a> {
    options: &'a ServerOptions,
    history: &'a Ring<tickwire_wire::Frame>,
    peers: &'a [Peer],
    recorded: Tick,
}

macro_rules! rewinder {
    ($server:expr) => {
        Rewinder {
            options: &$server.setting.options,
            history: &$server.history,
            peers: &$server.peers,
            recorded: $server.recorded,
        }
    };
}

impl<'a> Rewinder<'a> {
    /// What a player saw at `view`, or at its latest command, and whether the cap cut that short. Anyone who is not a
    /// connected human sees the last completed tick.
    fn moment(&self, viewer: Option<EntityId>, view: Option<ViewTime>) -> (Moment<PastSight<'a>>, bool) {
        let whole = Past { history: self.history, log: None };
        let peer = viewer.and_then(|id| place_of(self.peers, id, |peer| peer.id));
        let Some(seat) = peer.and_then(|index| self.peers[index].seat()).filter(|seat| !seat.is_handed_over) else {
            return (whole.whole(self.recorded), false);
        };
        let view = view.unwrap_or(seat.last.view);
        let cap = self.options.max_rewind.as_secs_f32() * self.options.rate.per_second() as f32;
        let seen = Past { log: Some(&seat.sender.log), ..whole }.moment(view);
        if let Some(seen) = seen.filter(|_| view.ticks_before(self.recorded) <= cap) {
            return (seen, false);
        }
        let fraction = ((cap.ceil() - cap) * SUB_TICKS as f32) as u8;
        let at_cap = ViewTime { older: self.recorded - cap.ceil() as i32, gap: (fraction > 0).into(), fraction };
        (whole.moment(at_cap).unwrap_or_else(|| whole.whole(self.recorded)), true)
    }
}

impl Server {
    pub(super) fn check_shot(&mut self, shooter: Identity, source: Source, firing: Firing) -> Shot {
        let (stage, posed_before) = (self.setting.stage(), self.tracer.posed);
        let (moment, capped) = rewinder!(self).moment(Some(firing.player), Some(firing.view));
        let ray = firing.ray(stage.game, shooter);
        let is_current = |seen| self.entities.has_lived_since(seen, moment.view.older);
        let mut contact = self.tracer.trace(stage, moment, ray, |seen| seen.id != shooter.id).unwrap_or(ray.miss());
        let wants_checked = self.peer_index(firing.player).filter(|&peer| self.peers[peer].wants_checked);
        let checked = wants_checked.and_then(|peer| {
            let (id, shapes) = self.tracer.checked(stage, moment, contact)?;
            Some((id, self.peers[peer].connection, ToClient::Checked(source, id, checked::to_numbers(shapes))))
        });
        // A capped shot is checked against the whole world, and not the one that its shooter was sent.
        let checked = checked.filter(|(id, ..)| !self.is_hidden_from(*id, firing.player));

        // Whoever has died since the shooter saw it stops no bullet.
        let too_late = contact.target.and_then(|id| moment.find(id)).is_some_and(|seen| !is_current(seen.identity));
        if too_late {
            let can_hit = |seen: Identity| seen.id != shooter.id && is_current(seen);
            contact = self.tracer.trace(stage, moment, ray, can_hit).unwrap_or(ray.miss());
        }

        let Firing { weapon, origin, .. } = firing;
        let kind = OccurrenceKind::Shot { emitter: weapon, origin, contact, capped, too_late };
        self.occurrences.push(Occurrence { source, kind });
        self.stats.shots += 1;
        self.stats.skeletons_posed_for_shots += self.tracer.posed - posed_before;
        checked.into_iter().for_each(|(_, connection, message)| self.send_to(connection, &message));
        Shot { shooter, weapon, origin, contact, capped }
    }

    /// The first thing along a ray or a sweep, as `viewer` saw the world in its latest command. What it steers is
    /// left out. Without a viewer, the world is that of the last completed tick.
    pub fn trace(&mut self, viewer: Option<EntityId>, ray: Ray) -> Option<Contact> {
        let own = viewer.map(|player| self.steered_by(player).unwrap_or(player));
        let (moment, _) = rewinder!(self).moment(viewer, None);
        let can_hit = |seen: Identity| Some(seen.id) != own && self.entities.has_lived_since(seen, moment.view.older);
        self.tracer.trace(self.setting.stage(), moment, ray, can_hit)
    }

    /// The living entities that a sphere touches, in the same world as [`Self::trace`].
    pub fn overlap(&mut self, viewer: Option<EntityId>, centre: Vec3, radius: f32) -> Vec<EntityId> {
        let own = viewer.map(|player| self.steered_by(player).unwrap_or(player));
        let (moment, _) = rewinder!(self).moment(viewer, None);
        let mut found = Vec::new();
        self.tracer.overlap(self.setting.stage(), moment, centre, radius, |seen| {
            if Some(seen.id) != own && self.entities.has_lived_since(seen, moment.view.older) {
                found.push(seen.id);
            }
        });
        found
    }

    /// An entity's hitboxes, in the same world as [`Self::trace`].
    pub fn hitboxes(&mut self, viewer: Option<EntityId>, entity: EntityId) -> &[Shape] {
        let (moment, _) = rewinder!(self).moment(viewer, None);
        moment.find(entity).map_or(&[], |seen| self.tracer.hitboxes(self.setting.stage(), &seen))
    }
}
