//! Plays each shot and effect once: the player's own as they are predicted, the rest as the view reaches them.

use std::time::Duration;

use tickwire_wire::{
    Cargo, Changes, EntityId, Hold, Holder, Identity, Launch, Occurrence, OccurrenceKind, Pellet, Source, Tick,
};

use super::ledger::{Entry, Guess};
use super::presence::Presence;
use super::timeline::Timed;
use super::{ClientEvent, Shared, ShotView};
use crate::checked;
use crate::moment::Seen;
use crate::settings::OCCURRENCE_TOLERANCE;
use crate::step::Output;
use crate::world::{Shown, Stop};

/// For how many ticks an occurrence waits for its entity to spawn.
const SPAWN_PATIENCE: i32 = 120;
/// The most shots whose drawn hitboxes wait for the server's.
const MAX_DRAWN_HITBOXES: usize = 256;

impl Presence {
    pub(super) fn predict_outputs(
        &mut self,
        shared: &mut Shared,
        now: Duration,
        own: Identity,
        source: Source,
        output: Output,
    ) {
        let stage = self.loaded.stage();
        let firing = match output {
            Output::Pulled(_) => return,
            Output::Fired(firing) => firing,
            Output::Launched(launching, _) => return self.predict_launch(shared, own, source, launching),
            Output::Detonated(emitter) => return self.predict_detonation(shared, now, emitter),
            Output::Effect(effect, position) => {
                self.ledger.predict(source, Guess::Effect(own, effect));
                return shared.events.push_back(ClientEvent::Effect(own, effect, position));
            }
        };
        let (weapon, origin) = (firing.weapon, firing.origin);
        let Some(bullet) = firing.bullet(stage.game, own) else { return };
        let skips = |seen: &Seen| firing.skips(stage.game, own, seen);
        let bodies = self.prediction.bodies_as_aimed_at(&self.received);
        let world = self.received.world(stage, firing.view).with(bodies.as_ref()).without(&skips);
        let path = self.tracer.follow(world, bullet);
        if shared.wants_checked {
            // Which of a shot's pellets the server names with an entity is for the server to say.
            self.tracer.each_checked(world, &path, &mut Shown::new(), |id, shapes| {
                self.drawn_hitboxes.push_front((source, id, shapes.to_vec()));
            });
            self.drawn_hitboxes.truncate(MAX_DRAWN_HITBOXES);
        }
        for (pierced, Stop { contact, spent }) in (0..).zip(path) {
            let (pellet, cargo) = (Pellet { pierced, spent, ..firing.pellet }, Cargo::default());
            let shot = ShotView { source, shooter: own, weapon, origin, contact, capped: false, cargo, pellet };
            self.ledger.predict(source, Guess::Shot(shot));
            shared.events.push_back(ClientEvent::Fired(shot));
        }
    }

    /// `steered` is what the player steered on that tick, in place of its character.
    pub(super) fn take_occurrence(
        &mut self,
        shared: &mut Shared,
        tick: Tick,
        steered: Option<EntityId>,
        occurrence: Occurrence,
    ) {
        let Occurrence { source, kind } = occurrence;
        // A predicted copy is ahead of the view, so neither its end nor its sticking waits for the view.
        match (kind, self.projectiles.predicted_as(source)) {
            (OccurrenceKind::Impact { is_dud: true, .. }, Some(_)) => {
                self.projectiles.close(source);
                return self.projectiles.remove(source);
            }
            (OccurrenceKind::Impact { contact, capped, .. }, Some(own)) => {
                self.projectiles.close(source);
                self.projectiles.impact(source, contact, &mut shared.events);
                return self.confirm_impact(shared, own, contact, capped);
            }
            (OccurrenceKind::Launch(Launch { hold: Hold::On(_), .. }), Some(_)) => {
                return self.play_occurrence(shared, tick, occurrence);
            }
            _ => {}
        }
        if !occurrence.is_counted() || source.entity != self.player && Some(source.entity) != steered {
            return self.timeline.add(tick, Timed::Occurrence(occurrence));
        }
        let guess = self.ledger.confirm(source, &kind, self.loaded.rate.scale(OCCURRENCE_TOLERANCE));
        match (guess, kind) {
            (
                Some(Entry { guess: Guess::Shot(shot), .. }),
                OccurrenceKind::Shot { origin, contact, capped, too_late, pellet, .. },
            ) => {
                let is_on_target = shot.contact.target.is_some() && !too_late;
                shared.stats.shots_on_drawn_target += u64::from(is_on_target);
                shared.stats.shots_confirmed += u64::from(is_on_target && contact.target == shot.contact.target);
                shared.stats.shots_capped += u64::from(capped);
                shared.events.push_back(ClientEvent::ShotConfirmed(ShotView {
                    origin,
                    contact,
                    capped,
                    pellet,
                    ..shot
                }));
            }
            (Some(Entry { guess: Guess::Shot(shot), .. }), OccurrenceKind::Launch(launch)) => {
                self.projectiles.confirm(self.loaded.stage(), shot.source, source, &launch);
            }
            (Some(_), _) => {}
            (None, _) => self.timeline.add(tick, Timed::Occurrence(occurrence)),
        }
    }

    pub(super) fn cancel_wrong_guesses(&mut self, shared: &mut Shared) {
        let (header, tolerance) = (self.received.header, self.loaded.rate.scale(OCCURRENCE_TOLERANCE));
        let Some(applied) = header.last_command else { return };
        while let Some(Entry { source, guess, is_void }) =
            self.ledger.next_wrong(applied, header.own_occurrences, tolerance)
        {
            shared.events.push_back(match guess {
                Guess::Effect(entity, effect) => ClientEvent::EffectCancelled(entity, effect),
                Guess::Shot(shot) => {
                    self.projectiles.cancel(source);
                    shared.stats.shots_on_drawn_target += u64::from(shot.contact.target.is_some() && !is_void);
                    ClientEvent::ShotCancelled(shot)
                }
            });
        }
    }

    pub(super) fn take_checked(&mut self, shared: &mut Shared, shot: Source, entity: EntityId, numbers: &[f32]) {
        let index = self.drawn_hitboxes.iter().position(|(source, id, _)| (*source, *id) == (shot, entity));
        let drawn =
            index.and_then(|index| self.drawn_hitboxes.remove(index)).map_or(Vec::new(), |(_, _, shapes)| shapes);
        shared.events.push_back(ClientEvent::HitboxesChecked {
            entity,
            drawn,
            checked: checked::from_numbers(numbers),
        });
    }

    /// Plays the last shots and effects of the entities that this frame will hide, while they still have a view.
    pub(super) fn play_last_acts(&mut self, shared: &mut Shared, reached: Tick) {
        self.timeline.release(reached, |_, event| {
            let is_leaving = |id| self.views.get(id).is_some() && self.received.moment(self.view).find(id).is_none();
            matches!(event, Timed::Occurrence(occurrence) if is_leaving(occurrence.source.entity))
        });
        self.play_released(shared);
    }

    /// Plays all that the view has reached. An occurrence waits a while for its entity to spawn.
    pub(super) fn play_timeline(&mut self, shared: &mut Shared, reached: Tick) {
        let patience = self.loaded.rate.scale(SPAWN_PATIENCE);
        self.timeline.release(reached, |tick, event| {
            let Timed::Occurrence(occurrence @ Occurrence { source, .. }) = *event else { return true };
            // The shooter of these may be nobody, or have gone long ago.
            source.index == Source::BY_RULES
                || matches!(occurrence.kind, OccurrenceKind::Launch(Launch { age: 1.., .. }))
                || self.views.identity(source.entity, tick).is_some()
                || self.projectiles.is_flying(source)
                || reached - tick > patience
        });
        self.play_released(shared);
    }

    fn is_own(&self, entity: EntityId) -> bool {
        entity == self.player || entity == self.own
    }

    fn play_released(&mut self, shared: &mut Shared) {
        while let Some((tick, event)) = self.timeline.next() {
            match event {
                Timed::Changed(changes @ Changes { holder: Holder::Entity(_), .. }) => {
                    self.views.change(&self.loaded.game, changes, &mut shared.events)
                }
                Timed::Changed(changes) => shared.lasting.change(&self.loaded.game, changes, &mut shared.events),
                Timed::Despawned(entity) => self.views.despawn(entity, tick, &mut shared.events),
                Timed::Message(sender, message) => shared.events.push_back(ClientEvent::Message(sender, message)),
                Timed::Occurrence(occurrence) => self.play_occurrence(shared, tick, occurrence),
            }
        }
        self.views.sweep(&mut shared.events);
    }

    pub(super) fn play_occurrence(&mut self, shared: &mut Shared, tick: Tick, Occurrence { source, kind }: Occurrence) {
        match kind {
            OccurrenceKind::Launch(launch) => return self.play_launch(shared, tick, source, launch),
            OccurrenceKind::Impact { is_dud: true, .. } => return self.projectiles.remove(source),
            OccurrenceKind::Impact { contact, .. } => {
                let shot = self.projectiles.impact(source, contact, &mut shared.events);
                let shot = shot.filter(|_| source.entity != EntityId(0) && self.is_own(source.entity));
                return shared.events.extend(shot.map(ClientEvent::ShotConfirmed));
            }
            _ => {}
        }
        let (game, Some(shooter)) = (&self.loaded.game, self.views.identity(source.entity, tick)) else { return };
        match kind {
            OccurrenceKind::Shot { emitter: weapon, origin, contact, capped, pellet, .. }
                if game.weapon(shooter, weapon).is_some() =>
            {
                let shot =
                    ShotView { source, shooter, weapon, origin, contact, capped, cargo: Cargo::default(), pellet };
                shared.events.push_back(ClientEvent::Fired(shot));
                shared.events.extend(self.is_own(shooter.id).then_some(ClientEvent::ShotConfirmed(shot)));
            }
            OccurrenceKind::Effect { effect, position } if self.loaded.stage().has_effect(shooter, effect) => {
                shared.events.push_back(ClientEvent::Effect(shooter, effect, position))
            }
            _ => {}
        }
    }
}
