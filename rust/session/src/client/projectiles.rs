//! Flies projectiles on a client. Their paths through the static level are the server's, to the bit, and the server
//! says where anything else turned, held or ended one.

use std::collections::VecDeque;
use std::time::Duration;

use glam::Vec3;
use tickwire_sim::{Ballistics, Flight, Space};
use tickwire_wire::{Contact, EntityId, Hold, Launch, Source, Tick};

use super::{ClientEvent, ShotView};
use crate::flight::{Carrier, Leg, flight_of};
use crate::game::ProjectileType;
use crate::moment::Stage;
use crate::settings::MAX_PROJECTILES;

/// How many of the player's own launches are remembered, and how many ends.
const REMEMBERED: usize = 256;
/// For how long a projectile that has gone off waits for the entity that it becomes, in seconds.
const SUCCESSOR_PATIENCE: f32 = 1.0;

/// What the player's own projectile seemed to do. It is drawn so until the server's word comes, or is overdue.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Guess {
    /// It met something that moves, and is hidden.
    Met,
    /// It stuck to something that moves, here in that thing's frame.
    Stuck(EntityId, Flight),
    /// The player set it off.
    Detonated,
}

/// A projectile to draw.
#[derive(Clone, Debug)]
pub struct ProjectileView {
    /// The shot that launched it.
    pub shot: ShotView,
    /// Where to draw it.
    pub position: Vec3,
    velocity: Vec3,
    is_visible: bool,
    ballistics: Ballistics,
    has_successor: bool,
    /// In the frame of what carries it, if anything does.
    flight: Flight,
    hold: Hold,
    /// The name that the server gave it, once that is known.
    confirmed: Option<Source>,
    /// The tick that its flight has reached, for one that follows the view. The player's own follow the commands.
    reached: Option<Tick>,
    /// With it comes until when it holds.
    guess: Option<(Guess, Duration)>,
    /// What it stuck to in the level.
    contact: Contact,
    /// Where the static level or the fuse ended it.
    ended: Option<Contact>,
    /// Whether the game has been told that it went off.
    has_gone_off: bool,
    /// The tick of the view at which it stops waiting for the entity that it becomes.
    waits_until: Option<Tick>,
}

impl ProjectileView {
    /// Its velocity or, once it is stuck, the one that it came with.
    pub fn velocity(&self) -> Vec3 {
        self.velocity
    }

    /// Whether to draw it. It is hidden while the server has yet to say whether it hit, and with what carries it.
    pub fn is_visible(&self) -> bool {
        self.is_visible
    }

    /// Whether it is drawn stuck to something.
    pub fn is_stuck(&self) -> bool {
        self.flight.is_stuck || matches!(self.guess, Some((Guess::Stuck(..), _)))
    }

    fn advance(&mut self, stage: Stage) {
        // Only the server ends one that is carried.
        if self.ended.is_none() && matches!(self.hold, Hold::Free | Hold::Level) {
            let was_stuck = self.flight.is_stuck;
            let leg = fly(&mut self.flight, &self.ballistics, stage);
            if !was_stuck {
                self.contact = leg.contact;
            }
            self.ended = leg.has_ended.then_some(Contact { point: self.flight.position, ..self.contact });
        }
    }

    /// Tells the game that it went off, unless the game knows.
    fn go_off(&mut self, contact: Contact, events: &mut VecDeque<ClientEvent>) {
        if !std::mem::replace(&mut self.has_gone_off, true) {
            events.push_back(ClientEvent::Impact(ShotView { contact, ..self.shot }));
        }
    }

    fn here(&self) -> Contact {
        Contact { point: self.position, ..self.contact }
    }

    /// Works out where to draw it, so far into its next tick.
    fn place(&mut self, stage: Stage, fraction: f32, carrier: &impl Fn(EntityId) -> Option<Carrier>) {
        let on = |id, local| carrier(id).map(|carrier: Carrier| carrier.to_world(local));
        let drawn = match (self.guess, self.hold) {
            (Some((Guess::Stuck(id, local), _)), _) => on(id, local),
            // One that becomes an entity stays where it is until that entity shows.
            (Some(_), _) if self.has_successor && (self.has_gone_off || self.ballistics.bounce == 0.0) => {
                Some(Flight::new(self.position, self.velocity))
            }
            (Some(_), _) | (_, Hold::Secret) => None,
            (None, Hold::On(id)) => on(id, self.flight),
            (None, _) if self.ended.is_some() || self.flight.is_stuck => Some(self.flight),
            (None, _) => {
                let mut next = self.flight;
                fly(&mut next, &self.ballistics, stage);
                Some(Flight { position: self.flight.position.lerp(next.position, fraction), ..self.flight })
            }
        };
        self.is_visible = drawn.is_some();
        if let Some(Flight { position, velocity, .. }) = drawn {
            (self.position, self.velocity) = (position, velocity);
        }
    }
}

fn fly(flight: &mut Flight, ballistics: &Ballistics, stage: Stage) -> Leg {
    let level = Space::of(&stage.level.world).masked(ballistics.mask);
    let stretch = flight.advance(ballistics, level, stage.rate.seconds());
    Leg::new(stage, flight, stretch)
}

/// One of the player's predicted launches. It outlasts its projectile, because that can end at a wall here before the
/// server's word arrives that it hit someone on the way.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OwnLaunch {
    pub shot: ShotView,
    /// The first entity that it met on screen.
    pub drawn_target: Option<EntityId>,
    confirmed: Option<Source>,
}

/// The moment that a frame draws.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instant {
    pub now: Duration,
    /// The view's tick, and how far it is into the next.
    pub view: (Tick, f32),
    /// How far the player's own time is into its next command.
    pub own_fraction: f32,
}

#[derive(Debug, Default)]
pub(crate) struct Projectiles {
    pub flying: Vec<ProjectileView>,
    /// Newest first.
    own: VecDeque<OwnLaunch>,
    /// Those that ended ahead of the view. Words of them may still be on the way, and must not bring them back.
    over: VecDeque<Source>,
}

impl Projectiles {
    fn find(&mut self, source: Source) -> Option<&mut ProjectileView> {
        self.flying.iter_mut().find(|each| each.confirmed == Some(source))
    }

    /// Adds the player's own predicted projectile or, with the tick of its launch, one that the server told of.
    pub fn launch(&mut self, shot: ShotView, kind: &ProjectileType, flight: Flight, hold: Hold, tick: Option<Tick>) {
        if tick.is_none() {
            self.own.truncate(REMEMBERED - 1);
            self.own.push_front(OwnLaunch { shot, drawn_target: None, confirmed: None });
        } else if self.over.contains(&shot.source) {
            return;
        }
        // The server's limit leaves out those that are only predicted, or that wait for their entity.
        if self.flying.len() < 2 * MAX_PROJECTILES {
            self.flying.push(ProjectileView {
                shot,
                position: flight.position,
                velocity: flight.velocity,
                is_visible: true,
                ballistics: kind.ballistics,
                has_successor: kind.becomes.is_some(),
                flight,
                hold,
                confirmed: tick.map(|_| shot.source),
                reached: tick,
                guess: None,
                contact: Contact::default(),
                ended: None,
                has_gone_off: false,
                waits_until: None,
            });
        }
    }

    /// The server launched a predicted projectile too. If from elsewhere, the flight is run again from there.
    pub fn confirm(&mut self, stage: Stage, predicted: Source, source: Source, launch: &Launch) {
        if let Some(own) = self.own.iter_mut().find(|own| own.shot.source == predicted) {
            own.confirmed = Some(source);
        }
        if let Some(own) = self.flying.iter_mut().find(|it| it.confirmed.is_none() && it.shot.source == predicted) {
            let age = std::mem::replace(&mut own.flight, flight_of(launch)).age;
            (own.confirmed, own.ended, own.shot.cargo) = (Some(source), None, launch.cargo);
            (0..age).for_each(|_| own.advance(stage));
        }
    }

    /// The server says where a projectile was after a tick, if it is still flying here. It follows the view from then.
    pub fn redirect(&mut self, source: Source, launch: &Launch, tick: Tick) -> bool {
        let is_over = self.over.contains(&source);
        let Some(each) = self.find(source) else { return false };
        // Word that the player's own has stuck or ended overtakes what waits for the view.
        if is_over || matches!(each.hold, Hold::On(_)) && launch.age < each.flight.age {
            return true;
        }
        (each.flight, each.hold, each.reached) = (flight_of(launch), launch.hold, Some(tick));
        (each.ended, each.waits_until, each.contact) = (None, None, Contact::default());
        each.guess = each.guess.filter(|(guess, _)| matches!(guess, Guess::Detonated));
        true
    }

    /// The player's predicted launch that the server gave this name.
    pub fn predicted_as(&self, source: Source) -> Option<OwnLaunch> {
        self.own.iter().find(|own| own.confirmed == Some(source)).copied()
    }

    pub fn is_flying(&self, source: Source) -> bool {
        self.flying.iter().any(|each| each.confirmed == Some(source))
    }

    pub fn cancel(&mut self, predicted: Source) {
        self.flying.retain(|each| each.confirmed.is_some() || each.shot.source != predicted);
    }

    /// Lets no later word bring a projectile back.
    pub fn close(&mut self, source: Source) {
        if !self.over.contains(&source) {
            self.over.truncate(REMEMBERED - 1);
            self.over.push_front(source);
        }
    }

    /// The server says that a projectile went off. One that has already done so here does not go off twice.
    pub fn impact(&mut self, source: Source, contact: Contact, events: &mut VecDeque<ClientEvent>) -> Option<ShotView> {
        let each = self.find(source)?;
        each.go_off(contact, events);
        (each.flight.position, each.flight.velocity) = (contact.point, each.velocity);
        (each.hold, each.guess, each.ended) = (Hold::Free, None, Some(contact));
        let shot = ShotView { contact, ..each.shot };
        if !each.has_successor {
            self.remove(source);
        }
        Some(shot)
    }

    /// Stops waiting for the entities of those that have gone off, since a replay has jumped to where they are shown.
    pub fn forget_spent(&mut self) {
        self.flying.retain(|each| !each.has_gone_off);
    }

    pub fn remove(&mut self, source: Source) {
        self.flying.retain(|each| each.confirmed != Some(source));
    }

    /// The entity that a projectile became has come on screen, and takes its place.
    pub fn succeed(&mut self, source: Source, at: Vec3, events: &mut VecDeque<ClientEvent>) {
        let is_it = |each: &mut ProjectileView| each.confirmed.unwrap_or(each.shot.source) == source;
        for mut each in self.flying.extract_if(.., is_it) {
            each.go_off(Contact { point: at, ..each.contact }, events);
        }
        self.close(source);
    }

    /// The player's own command set off its projectiles. They are kept until the server agrees.
    pub fn detonate(
        &mut self,
        own: EntityId,
        emitter: Option<u8>,
        until: Duration,
        events: &mut VecDeque<ClientEvent>,
    ) {
        let is_wanted = |shot: &ShotView| shot.shooter.id == own && emitter.is_none_or(|it| it == shot.weapon);
        // One that seemed to hit someone has already gone off on the server, where it did.
        let is_open = |each: &ProjectileView| each.is_visible && !each.has_gone_off;
        for each in self.flying.iter_mut().filter(|each| is_wanted(&each.shot) && is_open(each)) {
            each.go_off(each.here(), events);
            each.guess = Some((Guess::Detonated, until));
        }
    }

    /// Flies the player's own for one command. `try_leg` flies a copy among entities. What that meets changes only what
    /// is drawn, until `patience` runs out: blast and damage are the server's to declare.
    pub fn fly_own(
        &mut self,
        stage: Stage,
        patience: Duration,
        mut try_leg: impl FnMut(&Ballistics, &mut Flight) -> (Leg, Option<Carrier>),
    ) {
        for own in self.flying.iter_mut().filter(|each| each.reached.is_none() && each.ended.is_none()) {
            let mut trial = own.flight;
            own.advance(stage);
            if own.guess.is_some() || trial.is_stuck {
                continue;
            }
            let (leg, carrier) = try_leg(&own.ballistics, &mut trial);
            if leg.is_foreseen {
                continue;
            }
            let guess = match leg.thing.zip(carrier).filter(|_| trial.is_stuck) {
                Some((thing, carrier)) => Guess::Stuck(thing, carrier.to_local(trial)),
                None => Guess::Met,
            };
            (own.guess, own.position) = (Some((guess, patience)), trial.position);
            if let Some(launch) = self.own.iter_mut().find(|launch| launch.shot.source == own.shot.source) {
                launch.drawn_target = launch.drawn_target.or(leg.contact.target);
            }
        }
    }

    /// Flies the others up to the view's tick, sets off those that the level has ended, and places the rest.
    pub fn draw(
        &mut self,
        stage: Stage,
        Instant { now, view, own_fraction }: Instant,
        carrier: impl Fn(EntityId) -> Option<Carrier>,
        events: &mut VecDeque<ClientEvent>,
    ) {
        self.flying.retain_mut(|each| {
            while let Some(tick) = each.reached.filter(|&tick| view.0 - tick > 0 && each.ended.is_none()) {
                each.reached = Some(tick + 1);
                each.advance(stage);
            }
            if let Some((Guess::Detonated, _)) = each.guess.take_if(|(_, until)| now >= *until) {
                each.has_gone_off = false;
            }
            if let Some(contact) = each.ended.filter(|_| each.guess.is_none()) {
                each.go_off(contact, events);
                let patience = (SUCCESSOR_PATIENCE / stage.rate.seconds()) as i32;
                let since = each.reached.unwrap_or(view.0);
                if !each.has_successor || view.0 - *each.waits_until.get_or_insert(since + patience) > 0 {
                    return false;
                }
            }
            each.place(stage, if each.reached.is_some() { view.1 } else { own_fraction }, &carrier);
            true
        });
    }
}
