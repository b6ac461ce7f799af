//! One projectile, and what a tick does to it.

use glam::Vec3;
use tickwire_sim::{Ballistics, Flight};
use tickwire_wire::{
    Cargo, CommandNumber, Contact, EntityId, Hold, Identity, Launch, Occurrence, OccurrenceKind, Pellet, Source,
    ViewTime,
};

use super::Airspace;
use crate::flight::{Carrier, Leg, Reach};
use crate::game::ProjectileType;
use crate::moment::Seen;
use crate::parts::OwnBlast;
use crate::server::peer::Seat;
use crate::server::sent::SentSnapshot;
use crate::server::{Blast, ServerEntity};
use crate::step::Launching;
use crate::world::World;

/// What became of a projectile. Clients foresee what the level alone or the fuse brings, and are told of the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Stays,
    Turned,
    Stuck { is_foreseen: bool },
    WentOff { is_foreseen: bool },
    Detonated,
    Removed,
}

/// Ties a lag-compensated flight to a player's commands.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pace {
    pub player: EntityId,
    /// The ticks since its launch, which its age follows only as commands arrive.
    pub ticks: u16,
}

/// A projectile on the server, in flight or stuck.
#[derive(Clone, Copy, Debug)]
pub struct Projectile {
    /// Tells it from every other of the match. Later ones have higher ids.
    pub id: u64,
    /// Who launched it, which may have gone since. Nobody has the id 0.
    pub shooter: Identity,
    /// Its kind, as [`crate::Game::projectile`] takes it.
    pub emitter: u8,
    /// The values of its fields.
    pub cargo: Cargo,
    /// Where it is, and how it moves.
    pub flight: Flight,
    pub(crate) source: Source,
    /// Whether clients have yet to hear of it.
    pub(crate) is_new: bool,
    /// Whether the rules hid its shooter from anyone, when that was last there.
    pub(crate) is_secret: bool,
    pub(super) ballistics: Ballistics,
    /// Whether clients need no word of an end that they foresee.
    pub(super) may_end_untold: bool,
    pub(super) own_blast: Option<OwnBlast>,
    pub(super) pace: Option<Pace>,
    origin: Vec3,
    /// What it last went off on or stuck to.
    contact: Contact,
    /// What carries it, and its flight in that thing's frame.
    carrier: Option<(Identity, Flight)>,
    capped: bool,
    pellet: Pellet,
}

impl Projectile {
    pub(super) fn new(id: u64, shooter: Identity, source: Source, kind: &ProjectileType, launching: Launching) -> Self {
        Self {
            id,
            shooter,
            emitter: launching.emitter,
            cargo: launching.cargo,
            pellet: launching.pellet,
            flight: launching.flight(),
            source,
            is_new: true,
            is_secret: false,
            ballistics: kind.ballistics,
            may_end_untold: !kind.is_lag_compensated,
            own_blast: None,
            pace: None,
            origin: launching.origin,
            contact: Contact::default(),
            carrier: None,
            capped: false,
        }
    }

    /// The entity or the platform that it is stuck to.
    pub fn carrier(&self) -> Option<Identity> {
        self.carrier.map(|(carrier, _)| carrier)
    }

    pub(super) fn shift(&mut self, offset: Vec3) {
        self.origin += offset;
        self.flight.position = self.origin;
    }

    /// What tells a client to fly it on from where it is.
    pub(crate) fn launch(&self) -> Occurrence {
        let (hold, flight) = match self.carrier {
            Some((carrier, local)) => (Hold::On(carrier.id), local),
            None => (if self.flight.is_stuck { Hold::Level } else { Hold::Free }, self.flight),
        };
        let launch = Launch {
            shooter_kind: self.shooter.kind,
            emitter: self.emitter,
            origin: flight.position,
            velocity: flight.velocity,
            // Only the first word of it may have no age, even while it waits for its shooter's next command.
            age: self.flight.age.max((!self.is_new).into()),
            hold,
            cargo: self.cargo,
            pellet: self.pellet,
        };
        Occurrence { source: self.source, kind: OccurrenceKind::Launch(launch) }
    }

    /// What the rules hear of it where it is, but for its splash.
    pub(super) fn blast(&self) -> Blast {
        let Self { id, shooter, source, emitter: weapon, origin, cargo, capped, pellet, .. } = *self;
        let contact = Contact { point: self.flight.position, ..self.contact };
        let (velocity, splashed) = (self.flight.velocity, Vec::new());
        Blast {
            id,
            shooter,
            source,
            weapon,
            origin,
            contact,
            velocity,
            cargo,
            capped,
            pellet,
            splashed,
            successor: None,
        }
    }

    /// Notes what must still be known once its shooter has died or gone.
    pub(super) fn watch_shooter(&mut self, air: &Airspace) {
        let shooter = air.entities.get(self.shooter.id).filter(|shooter| shooter.identity() == self.shooter);
        self.is_secret = shooter.map_or(self.is_secret, |shooter| shooter.exposure.is_limited());
        // A death forgets the pushes that were coming.
        self.own_blast = self.own_blast.filter(|_| self.flight.age <= 1 || has_kept_its_life(air, self.shooter));
    }

    pub(super) fn tick(&mut self, air: &mut Airspace, reach: &mut Reach) -> Fate {
        self.watch_shooter(air);
        if self.flight.is_stuck {
            return self.wait(air);
        }
        if let Some(pace) = &mut self.pace {
            pace.ticks = pace.ticks.saturating_add(1);
            // A shooter that holds its commands back may delay its bullet no longer than it could a shot.
            let patience = air.options.max_rewind.as_secs_f32() / air.stage.rate.seconds();
            if f32::from(pace.ticks) <= f32::from(self.flight.age) + patience + 1.0 {
                return Fate::Stays;
            }
            self.capped = true;
        }
        let (entities, game, shooter) = (&*air.entities, air.stage.game, self.shooter.id);
        let lacks = |seen: &Seen| seen.goes_with(game, shooter) || !entities.can_be_hit(seen);
        let world = air.history.latest(air.stage).without(&lacks);
        reach.gather(world, &self.ballistics, &self.flight);
        let was_moved = self.ballistics.bounce > 0.0 && self.move_with_solids(air, reach);
        let leg = reach.fly(world, air.tracer, &self.ballistics, &mut self.flight);
        self.finish_leg(world, Leg { is_foreseen: leg.is_foreseen && !was_moved, ..leg })
    }

    /// How many ticks to fly before a player's command: one, and more for commands that were lost, but never so as to
    /// outrun the clock.
    pub(super) fn legs_owed(&self, player: EntityId, command: CommandNumber) -> i32 {
        let Some(pace) = self.pace.filter(|pace| pace.player == player) else { return 0 };
        let age = i32::from(self.flight.age);
        (command - self.source.command).saturating_sub(age).min((i32::from(pace.ticks) - age).max(1))
    }

    pub(super) fn fly_as_seen(&mut self, air: &mut Airspace, reach: &mut Reach, seat: &Seat, view: ViewTime) -> Fate {
        if self.flight.is_stuck {
            return Fate::Stays;
        }
        // Whatever has died or been sent away since the shooter saw it stops no bullet.
        let (entities, game, shooter) = (&*air.entities, air.stage.game, self.shooter.id);
        let lacks = |seen: &Seen| seen.goes_with(game, shooter) || !entities.can_be_hit(seen);
        let (world, capped) = air.history.seen_by(air.stage, air.options, seat, view);
        let world = world.without(&lacks);
        self.capped |= capped;
        reach.gather(world, &self.ballistics, &self.flight);
        let leg = reach.fly(world, air.tracer, &self.ballistics, &mut self.flight);
        self.finish_leg(world, leg)
    }

    fn finish_leg<'a>(&mut self, world: World<'a, SentSnapshot<'a>>, leg: Leg) -> Fate {
        let Leg { has_ended, contact, thing, is_foreseen } = leg;
        self.contact = contact;
        if has_ended {
            Fate::WentOff { is_foreseen }
        } else if self.flight.is_stuck {
            self.pace = None;
            self.carrier = thing.and_then(|id| world.find(id)).map(|seen| {
                (seen.identity, Carrier::new(world.stage, &seen, seen.placement(world.stage)).to_local(self.flight))
            });
            Fate::Stuck { is_foreseen }
        } else if is_foreseen {
            Fate::Stays
        } else {
            Fate::Turned
        }
    }

    /// One tick of being stuck. If what carries it has gone, it falls or, having no weight, goes off.
    fn wait(&mut self, air: &mut Airspace) -> Fate {
        self.flight.age = self.flight.age.saturating_add(1);
        let mut is_let_go = false;
        if let Some((carrier, local)) = self.carrier {
            let frame = Carrier::find(air.history.latest(air.stage), carrier.id);
            match frame.filter(|_| has_kept_its_life(air, carrier)) {
                Some(frame) => self.flight = frame.to_world(Flight { age: self.flight.age, ..local }),
                None => is_let_go = true,
            }
        }
        if let Some(foreseen) = self.own_blast.take_if(|own| is_let_go || !own.is_at(self.flight.position))
            && let Some(shooter) = air.entities.get_mut(self.shooter.id)
        {
            foreseen.cancel(&shooter.parts, &mut shooter.record);
        }
        if is_let_go {
            self.flight = Flight { velocity: Vec3::ZERO, is_stuck: false, ..self.flight };
            (self.carrier, self.contact) = (None, Contact::default());
        }
        let has_burnt = self.ballistics.has_burnt(self.flight.age, air.stage.rate.seconds());
        if has_burnt || is_let_go && self.ballistics.gravity == 0.0 {
            Fate::WentOff { is_foreseen: !is_let_go && self.carrier.is_none() }
        } else if is_let_go {
            Fate::Turned
        } else {
            Fate::Stays
        }
    }

    /// Lets the solids that moved in the last tick carry or shove it. Says whether any did.
    fn move_with_solids(&mut self, air: &Airspace, reach: &Reach) -> bool {
        let Some(world) = air.history.last_step(air.stage) else { return false };
        let mut was_moved = false;
        for seen in reach.solids.iter().filter_map(|&id| world.find(id)).filter(|seen| seen.older != seen.newer) {
            let solids = seen.solid(air.stage).zip(Seen { older: seen.newer, ..seen }.solid(air.stage));
            if let Some((before, after)) = solids.filter(|(before, after)| before.placement != after.placement) {
                was_moved |= self.flight.yield_to(&self.ballistics, before, after, air.stage.rate.seconds());
            }
        }
        was_moved
    }
}

/// Whether an entity is alive, and did not come to life within the last tick.
fn has_kept_its_life(air: &Airspace, entity: Identity) -> bool {
    let live = air.entities.get(entity.id).filter(|live: &&ServerEntity| live.identity() == entity && live.is_alive());
    live.and_then(|live| live.alive_since).is_some_and(|since| air.history.recorded - since > 0)
}
