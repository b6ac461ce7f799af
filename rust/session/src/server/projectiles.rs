//! Flies projectiles in the server's present, and sets them off.

use glam::Vec3;
use tickwire_sim::{Ballistics, Bounds, Filter, Flight, Ray, Region, Splash, Thing};
use tickwire_wire::{Contact, EntityId, Identity, Occurrence, OccurrenceKind, Source};

use super::{Blast, Server, ServerEvent};
use crate::moment::Seen;
use crate::parts::OwnBlast;
use crate::settings::MAX_PROJECTILES;
use crate::step::Firing;
use crate::world::contact_of;

#[derive(Clone, Copy, Debug)]
pub(super) struct Projectile {
    pub shooter: Identity,
    source: Source,
    weapon: u8,
    origin: Vec3,
    ballistics: Ballistics,
    flight: Flight,
    own_blast: Option<OwnBlast>,
}

impl Projectile {
    /// What tells a client to fly it on from where it is.
    pub fn launch(&self) -> Occurrence {
        let Flight { position: origin, velocity, age } = self.flight;
        Occurrence { source: self.source, kind: OccurrenceKind::Launch { emitter: self.weapon, origin, velocity, age } }
    }

    pub fn is_new(&self) -> bool {
        self.flight.age == 0
    }
}

impl Server {
    pub(super) fn launch(&mut self, shooter: Identity, source: Source, firing: Firing) {
        let Some(&ballistics) = firing.ballistics(self.game(), shooter) else { return };
        if self.projectiles.len() == MAX_PROJECTILES {
            let oldest = self.projectiles.remove(0);
            self.end(oldest, Contact { point: oldest.flight.position, ..Contact::default() }, false);
        }
        let Firing { weapon, origin, direction, own_blast, .. } = firing;
        // A rider stands where its screen showed the platform, and its projectile flies among platforms as they are now.
        let origin = origin + self.entities.get(shooter.id).map_or(Vec3::ZERO, |rider| rider.shown.offset);
        let flight = Flight::new(origin, direction * ballistics.speed);
        let projectile = Projectile { shooter, source, weapon, origin, ballistics, flight, own_blast };
        self.replication.news.occurrences.push(projectile.launch());
        self.projectiles.push(projectile);
    }

    /// Runs before this tick's commands, so that a projectile's first tick of flight is the one after its launch.
    pub(super) fn fly_projectiles(&mut self) {
        let mut projectiles = std::mem::take(&mut self.projectiles);
        projectiles.retain_mut(|projectile| self.fly(projectile));
        self.projectiles = projectiles;
    }

    /// Returns whether it flies on.
    fn fly(&mut self, projectile: &mut Projectile) -> bool {
        let was_moved = projectile.ballistics.bounce > 0.0 && self.move_with_solids(projectile);
        let (stage, from, ballistics) = (self.config.stage(), projectile.flight.position, projectile.ballistics);
        let lacks = |seen: &Seen, with_hitboxes: bool| {
            let has_hitboxes =
                stage.game.type_of(seen.identity).is_some_and(|kind| kind.rig.is_some() || kind.movement.is_some());
            has_hitboxes != with_hitboxes
                || seen.identity.id == projectile.shooter.id
                || !self.entities.can_be_hit(seen)
        };
        let (no_solid, no_target) = (|seen: &Seen| lacks(seen, false), |seen: &Seen| lacks(seen, true));
        let (world, mut flight) = (self.history.latest(stage), projectile.flight);
        let stretch =
            flight.advance(&ballistics, world.without(&no_solid).space(ballistics.mask), stage.rate.seconds());
        let ray = Ray::between(from, flight.position, ballistics.radius);
        let on_target = self.tracer.trace_things(world.without(&no_target), ray.into(), ballistics.mask);
        let on_target = on_target.map(|(contact, _)| contact);
        projectile.flight = flight;

        if let Some(contact) = on_target {
            self.end(
                *projectile,
                Contact { point: contact.point + contact.normal * ballistics.radius, ..contact },
                false,
            );
        } else if stretch.has_ended {
            let contact = stretch.met.map(|met| contact_of(stage, met)).unwrap_or_default();
            let is_foreseen = !(was_moved || stretch.was_turned) && stretch.met.is_none_or(|met| met.id.is_none());
            self.end(*projectile, Contact { point: flight.position, ..contact }, is_foreseen);
        } else {
            self.replication.news.occurrences.extend((was_moved || stretch.was_turned).then(|| projectile.launch()));
            return true;
        }
        false
    }

    /// Lets the solids that moved in the last tick carry or shove a projectile. Says whether any did.
    fn move_with_solids(&self, Projectile { flight, ballistics, shooter, .. }: &mut Projectile) -> bool {
        let Some(world) = self.history.last_step(self.config.stage()) else { return false };
        let mut was_moved = false;
        world.each_near(Region::Within(Bounds::around(flight.position, ballistics.radius + 0.1)), |seen| {
            if seen.older == seen.newer || seen.identity.id == shooter.id {
                return;
            }
            let solids = seen.solid(world.stage).zip(Seen { older: seen.newer, ..seen }.solid(world.stage));
            if let Some((before, after)) = solids.filter(|(before, after)| before.placement != after.placement) {
                was_moved |= flight.yield_to(ballistics, before, after, world.stage.rate.seconds());
            }
        });
        was_moved
    }

    /// Sets a projectile off. Clients foresee an end that the level alone or the fuse brings, and are told of any other.
    fn end(&mut self, projectile: Projectile, contact: Contact, is_foreseen: bool) {
        let Projectile { shooter, source, weapon, origin, ballistics, own_blast, .. } = projectile;
        self.replication
            .news
            .occurrences
            .extend((!is_foreseen).then_some(Occurrence { source, kind: OccurrenceKind::Impact(contact) }));
        // The shooter's own commands apply the push that they foresaw, unless it can still be withdrawn.
        let pushes_shooter = own_blast.zip(self.entities.get_mut(shooter.id)).is_none_or(|(blast, shooter)| {
            !blast.is_at(contact.point) && blast.cancel(&shooter.parts, &mut shooter.record)
        });
        let splashes = self.splashes(&ballistics, contact.point);
        for (id, splash) in
            splashes.iter().filter(|(id, it)| it.impulse != Vec3::ZERO && (pushes_shooter || *id != shooter.id))
        {
            self.entities.get_mut(*id).into_iter().for_each(|entity| entity.push(splash.impulse));
        }
        let splashed = splashes.into_iter().map(|(id, splash)| (id, splash.strength)).collect();
        self.raise(ServerEvent::Blast(Blast { shooter, weapon, origin, contact, splashed }));
    }

    /// The characters and the structures that a blast reaches, and that nothing solid shelters.
    fn splashes(&self, ballistics: &Ballistics, point: Vec3) -> Vec<(EntityId, Splash)> {
        let is_gone = |seen: &Seen| !self.entities.stands(seen);
        let (stage, mut splashes) = (self.config.stage(), Vec::new());
        let world = self.history.latest(stage).without(&is_gone);
        world.each_near(Region::Within(Bounds::around(point, ballistics.splash_radius)), |seen| {
            let id = seen.identity.id;
            let kind = stage.game.type_of(seen.identity).filter(|kind| kind.layers.0 & ballistics.mask != 0);
            let Some((kind, entity)) = kind.zip(self.entities.get(id)) else { return };
            let is_itself = |thing: &Thing| thing.id == id.0;
            let space = world.space(ballistics.mask).through(Filter { mask: ballistics.mask, skips: &is_itself });
            let splash = match &kind.movement {
                Some(movement) => {
                    let body = entity.body();
                    ballistics.splash(
                        space,
                        point,
                        &movement.capsule(body.position + entity.shown.offset, body.crouched),
                    )
                }
                None => {
                    let strength = seen.solid(stage).and_then(|solid| ballistics.splash_on_solid(space, point, solid));
                    strength.map(|strength| Splash { strength, impulse: Vec3::ZERO })
                }
            };
            splashes.extend(splash.map(|splash| (id, splash)));
        });
        splashes
    }
}
