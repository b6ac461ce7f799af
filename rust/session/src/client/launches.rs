//! Joins a client's projectiles to its commands, to the server's word and to its views.

use std::time::Duration;

use tickwire_sim::{Ballistics, Flight};
use tickwire_wire::{Contact, EntityId, Hold, Identity, Launch, Source, Tick, ViewTime};

use super::ledger::Guess;
use super::presence::Presence;
use super::projectiles::{Instant, OwnLaunch};
use super::{ClientEvent, Shared, ShotView};
use crate::flight::{Carrier, flight_of};
use crate::moment::Seen;
use crate::settings::IMPACT_PATIENCE;
use crate::step::Launching;

/// How long past the round trip the server has to agree that the player set a projectile off. It allows for resending.
const DETONATION_PATIENCE: Duration = Duration::from_secs(1);

impl Presence {
    pub(super) fn predict_launch(&mut self, shared: &mut Shared, own: Identity, source: Source, launching: Launching) {
        let Launching { emitter: weapon, origin, cargo, pellet, .. } = launching;
        let Some(kind) = self.loaded.game.projectile(own, weapon) else { return };
        let contact = Contact { point: origin, ..Contact::default() };
        let shot = ShotView { source, shooter: own, weapon, origin, contact, capped: false, cargo, pellet };
        self.projectiles.launch(shot, kind, launching.flight(), Hold::Free, None);
        self.ledger.predict(source, Guess::Shot(shot));
        shared.events.push_back(ClientEvent::Fired(shot));
    }

    pub(super) fn predict_detonation(&mut self, shared: &mut Shared, now: Duration, emitter: Option<u8>) {
        let until = now + shared.stats.feedback.round_trip + DETONATION_PATIENCE;
        self.projectiles.detonate(self.own, emitter, until, &mut shared.events);
    }

    pub(super) fn fly_own_projectiles(&mut self, shared: &Shared, now: Duration, view: ViewTime) {
        let is_own = |seen: &Seen| seen.goes_with(&self.loaded.game, self.own);
        let world = self.received.world(self.loaded.stage(), view).without(&is_own);
        let patience = now + shared.stats.feedback.round_trip + IMPACT_PATIENCE;
        let try_leg = |ballistics: &Ballistics, flight: &mut Flight| {
            self.reach.gather(world, ballistics, flight);
            let leg = self.reach.fly(world, &mut self.tracer, ballistics, flight);
            (leg, leg.thing.and_then(|id| Carrier::find(world, id)))
        };
        self.projectiles.fly_own(world.stage, patience, try_leg);
    }

    /// Takes the server's word on the end of a projectile that the player predicted.
    pub(super) fn confirm_impact(&mut self, shared: &mut Shared, own: OwnLaunch, contact: Contact, capped: bool) {
        let OwnLaunch { shot, drawn_target, .. } = own;
        if self.loaded.game.projectile(shot.shooter, shot.weapon).is_some_and(|kind| kind.is_lag_compensated) {
            let is_confirmed = drawn_target.is_some() && contact.target == drawn_target;
            let is_alive = |id| {
                let newest = self.received.newest().map(|newest| ViewTime::at(newest.tick()));
                newest.and_then(|newest| self.received.moment(newest).find(id)).is_some_and(|seen| seen.is_alive())
            };
            shared.stats.shots_on_drawn_target += u64::from(is_confirmed || drawn_target.is_some_and(is_alive));
            shared.stats.shots_confirmed += u64::from(is_confirmed);
            shared.stats.shots_capped += u64::from(capped);
        }
        shared.events.push_back(ClientEvent::ShotConfirmed(ShotView { contact, capped, ..shot }));
    }

    pub(super) fn play_launch(&mut self, shared: &mut Shared, tick: Tick, source: Source, launch: Launch) {
        let is_known = match launch.age {
            0 => self.projectiles.is_flying(source),
            _ => self.projectiles.redirect(source, &launch, tick),
        };
        // Its shooter may have gone, or be nobody.
        let shooter = self.views.identity(source.entity, tick).filter(|shooter| shooter.kind == launch.shooter_kind);
        let shooter =
            shooter.unwrap_or(Identity { id: source.entity, kind: launch.shooter_kind, ..Identity::default() });
        let Launch { emitter: weapon, origin, cargo, pellet, .. } = launch;
        let Some(kind) = self.loaded.game.projectile(shooter, weapon).filter(|_| !is_known) else { return };
        let contact = Contact { point: origin, ..Contact::default() };
        let shot = ShotView { source, shooter, weapon, origin, contact, capped: false, cargo, pellet };
        self.projectiles.launch(shot, kind, flight_of(&launch), launch.hold, Some(tick));
        shared.events.extend((launch.age == 0).then_some(ClientEvent::Fired(shot)));
    }

    /// Swaps each projectile for the entity that it became, if the game is about to hear that this is on screen.
    pub(super) fn hand_over_projectiles(&mut self, shared: &mut Shared) {
        for index in 0..shared.events.len() {
            let (ClientEvent::Shown(entity) | ClientEvent::RelevanceChanged(entity, true)) = shared.events[index]
            else {
                continue;
            };
            let Some(view) = self.views.get(entity.id) else { continue };
            let source = self.loaded.game.parts_of(view.identity).origin.get(view.seen().older).0;
            if source != Source::default() {
                self.projectiles.succeed(source, view.placement.position, &mut shared.events);
            }
        }
    }

    pub(super) fn draw_projectiles(&mut self, shared: &mut Shared, instant: Instant) {
        let stage = self.loaded.stage();
        // A view is where the screen has it, which for the player's own character is ahead of the snapshots.
        let carrier = |id: EntityId| match self.views.get(id) {
            Some(view) => view.is_relevant.then(|| Carrier::new(stage, &view.seen(), view.placement)),
            None => Carrier::find(self.received.world(stage, self.view), id),
        };
        self.projectiles.draw(stage, instant, carrier, &mut shared.events);
    }
}
