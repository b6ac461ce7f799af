//! Flies projectiles in the server's present, and sets them off.

use glam::Vec3;
use tickwire_sim::{Ballistics, Capsule, Flight};
use tickwire_wire::{Contact, Identity, Occurrence, OccurrenceKind, Source};

use super::sent::Past;
use super::{Blast, Server, ServerEvent};
use crate::parts::OwnBlast;
use crate::settings::MAX_PROJECTILES;
use crate::step::Firing;
use crate::tracer::Ray;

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
            self.end_early(oldest, Contact { point: oldest.flight.position, ..Contact::default() });
        }
        let Firing { weapon, origin, direction, own_blast, .. } = firing;
        let flight = Flight::new(origin, direction * ballistics.speed);
        let projectile = Projectile { shooter, source, weapon, origin, ballistics, flight, own_blast };
        self.occurrences.push(projectile.launch());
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
        let (stage, from) = (self.setting.stage(), projectile.flight.position);
        let end = projectile.flight.advance(&projectile.ballistics, &stage.level.world, stage.rate.seconds());
        let ray = Ray::between(from, projectile.flight.position, projectile.ballistics.radius);
        let moment = Past { history: &self.history, log: None }.whole(self.recorded);
        let can_hit =
            |seen: Identity| seen.id != projectile.shooter.id && self.entities.has_lived_since(seen, self.recorded);
        if let Some(contact) = self.tracer.trace_moving(stage, moment, ray, can_hit) {
            self.end_early(*projectile, contact);
        } else if let Some(normal) = end {
            let contact = Contact { point: projectile.flight.position, normal, ..Contact::default() };
            self.set_off(*projectile, contact, projectile.own_blast.is_none());
        } else {
            return true;
        }
        false
    }

    /// Ends a projectile anywhere but where every machine would have it end.
    fn end_early(&mut self, projectile: Projectile, mut contact: Contact) {
        // Off the surface, so that a platform does not hide its own side from the blast.
        contact.point += contact.normal * projectile.ballistics.radius;
        self.occurrences.push(Occurrence { source: projectile.source, kind: OccurrenceKind::Impact(contact) });
        let shooter = self.entities.get_mut(projectile.shooter.id);
        let withdrawn =
            projectile.own_blast.zip(shooter).map(|(blast, shooter)| blast.cancel(&shooter.parts, &mut shooter.record));
        self.set_off(projectile, contact, withdrawn != Some(false));
    }

    fn set_off(&mut self, projectile: Projectile, contact: Contact, push_shooter: bool) {
        let (stage, Projectile { shooter, weapon, origin, ballistics, .. }) = (self.setting.stage(), projectile);
        let mut splashed = Vec::new();
        for entity in self.entities.0.iter_mut().filter(|entity| entity.is_alive()) {
            let (Some(kind), body) = (stage.game.type_of(entity.identity()), entity.body()) else { continue };
            let capsule = match (&kind.movement, &kind.solid) {
                (Some(movement), _) => movement.capsule(body.position, body.crouched),
                (None, Some(solid)) => {
                    let (min, max) = solid.bounds();
                    Capsule::upright(body.position + Vec3::Y * min.y, (max - min).min_element() / 2.0, max.y - min.y)
                }
                (None, None) => continue,
            };
            if let Some(splash) = ballistics.splash(&stage.level.world, contact.point, &capsule) {
                splashed.push((entity.identity().id, splash.strength));
                if kind.movement.is_some() && (push_shooter || entity.identity().id != shooter.id) {
                    entity.push(splash.impulse);
                }
            }
        }
        self.raise(ServerEvent::Blast(Blast { shooter, weapon, origin, contact, splashed }));
    }
}
