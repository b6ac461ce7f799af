//! Flies projectiles on a client. Their paths through the static level are the server's, to the bit, and the server
//! says where anything else turned or ended one.

use std::collections::VecDeque;
use std::time::Duration;

use glam::Vec3;
use tickwire_sim::{Ballistics, Flight, Ray, Space, Stretch};
use tickwire_wire::{Contact, Source, Tick};

use super::{ClientEvent, ShotView};
use crate::moment::Stage;
use crate::settings::MAX_PROJECTILES;
use crate::world::contact_of;

/// How many of the player's own launches are remembered.
const MAX_OWN_LAUNCHES: usize = 256;

/// A projectile to draw.
#[derive(Clone, Debug)]
pub struct ProjectileView {
    /// The shot that launched it.
    pub shot: ShotView,
    /// Where to draw it.
    pub position: Vec3,
    ballistics: Ballistics,
    flight: Flight,
    /// The name that the server gave it, once that is known.
    confirmed: Option<Source>,
    /// The tick that its flight has reached, for one that follows the view. The player's own follow the commands.
    reached: Option<Tick>,
    /// Until when it is hidden, after seeming to hit something that moves.
    hidden_until: Option<Duration>,
    /// Where the static level ended it, while it was hidden.
    ended: Option<Contact>,
}

impl ProjectileView {
    /// Its velocity.
    pub fn velocity(&self) -> Vec3 {
        self.flight.velocity
    }

    /// Whether to draw it. It is hidden while the server has yet to say whether it hit.
    pub fn is_visible(&self) -> bool {
        self.hidden_until.is_none()
    }

    fn advance(&mut self, stage: Stage) {
        if self.ended.is_none() {
            let Stretch { has_ended, met, .. } = fly(&mut self.flight, &self.ballistics, stage);
            let contact = met.map(|met| contact_of(stage, met)).unwrap_or_default();
            self.ended = has_ended.then_some(Contact { point: self.flight.position, ..contact });
        }
    }
}

fn fly(flight: &mut Flight, ballistics: &Ballistics, stage: Stage) -> Stretch {
    flight.advance(ballistics, Space::of(&stage.level.world).masked(ballistics.mask), stage.rate.seconds())
}

#[derive(Debug, Default)]
pub(crate) struct Projectiles {
    pub flying: Vec<ProjectileView>,
    /// The player's latest predicted launches, under the server's names. They outlast their projectiles, because one
    /// can end at a wall here before the server's word arrives that it hit someone on the way.
    own: VecDeque<(Source, ShotView)>,
}

impl Projectiles {
    /// Adds the player's own predicted projectile or, with the tick of its launch, one that the server told of.
    pub fn launch(&mut self, shot: ShotView, ballistics: Ballistics, flight: Flight, tick: Option<Tick>) {
        if self.flying.len() < MAX_PROJECTILES {
            let (position, confirmed) = (flight.position, tick.map(|_| shot.source));
            let (hidden_until, ended) = (None, None);
            self.flying.push(ProjectileView {
                shot,
                position,
                ballistics,
                flight,
                confirmed,
                reached: tick,
                hidden_until,
                ended,
            });
        }
    }

    /// The server launched a predicted projectile too. If from elsewhere, the flight is run again from there.
    pub fn confirm(&mut self, stage: Stage, predicted: ShotView, source: Source, flight: Flight) {
        self.own.truncate(MAX_OWN_LAUNCHES - 1);
        self.own.push_front((source, predicted));
        let is_it = |each: &&mut ProjectileView| each.confirmed.is_none() && each.shot.source == predicted.source;
        if let Some(own) = self.flying.iter_mut().find(is_it) {
            let age = std::mem::replace(&mut own.flight, flight).age;
            (own.confirmed, own.ended) = (Some(source), None);
            (0..age).for_each(|_| own.advance(stage));
        }
    }

    /// The server says where a projectile was after a tick, if it is still flying here. It follows the view from then.
    pub fn redirect(&mut self, source: Source, flight: Flight, tick: Tick) -> bool {
        let Some(each) = self.flying.iter_mut().find(|each| each.confirmed == Some(source)) else { return false };
        (each.flight, each.reached, each.hidden_until, each.ended) = (flight, Some(tick), None, None);
        true
    }

    /// The player's predicted shot that the server gave this name.
    pub fn predicted_as(&self, source: Source) -> Option<ShotView> {
        self.own.iter().find(|(name, _)| *name == source).map(|(_, shot)| *shot)
    }

    pub fn is_flying(&self, source: Source) -> bool {
        self.flying.iter().any(|each| each.confirmed == Some(source))
    }

    pub fn cancel(&mut self, predicted: Source) {
        self.flying.retain(|each| each.confirmed.is_some() || each.shot.source != predicted);
    }

    /// The server says that a projectile met something that moves. One that has already ended does not end twice.
    pub fn impact(&mut self, source: Source, contact: Contact, events: &mut VecDeque<ClientEvent>) -> Option<ShotView> {
        let index = self.flying.iter().position(|each| each.confirmed == Some(source))?;
        let shot = ShotView { contact, ..self.flying.remove(index).shot };
        events.push_back(ClientEvent::Impact(shot));
        Some(shot)
    }

    /// Flies the player's own for one command. One that `meets` something is hidden until `patience` runs out, and
    /// nothing more: blast and damage are the server's to declare.
    pub fn fly_own(&mut self, stage: Stage, patience: Duration, mut meets: impl FnMut(Ray, u32) -> bool) {
        for own in self.flying.iter_mut().filter(|each| each.reached.is_none() && each.ended.is_none()) {
            let from = own.flight.position;
            own.advance(stage);
            if own.is_visible()
                && meets(Ray::between(from, own.flight.position, own.ballistics.radius), own.ballistics.mask)
            {
                own.hidden_until = Some(patience);
            }
        }
    }

    /// Flies the others up to the view's tick, sets off those that the level has ended, and places the rest.
    pub fn draw(
        &mut self,
        stage: Stage,
        now: Duration,
        view: (Tick, f32),
        own_fraction: f32,
        events: &mut VecDeque<ClientEvent>,
    ) {
        self.flying.retain_mut(|each| {
            while let Some(tick) = each.reached.filter(|&tick| view.0 - tick > 0 && each.ended.is_none()) {
                each.reached = Some(tick + 1);
                each.advance(stage);
            }
            each.hidden_until = each.hidden_until.filter(|&until| now < until);
            if let Some(contact) = each.ended.filter(|_| each.is_visible()) {
                events.push_back(ClientEvent::Impact(ShotView { contact, ..each.shot }));
                return false;
            }
            let mut next = each.flight;
            fly(&mut next, &each.ballistics, stage);
            let fraction = if each.reached.is_some() { view.1 } else { own_fraction };
            each.position = each.flight.position.lerp(next.position, fraction);
            true
        });
    }
}
