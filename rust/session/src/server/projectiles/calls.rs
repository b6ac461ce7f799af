//! Joins the projectiles to the rest of the server, and to the rules.

use glam::{Quat, Vec3};
use tickwire_sim::{Placement, aim_angles};
use tickwire_wire::{Command, EntityId, Identity, Source};

use super::projectile::Fate;
use super::{Airspace, Launcher, Projectile, Projectiles};
use crate::parts::{Origin, OwnBlast};
use crate::server::roster::Roster;
use crate::server::{Blast, Server, ServerEvent};
use crate::step::Launching;

impl Server {
    /// Every projectile, oldest first.
    pub fn projectiles(&self) -> &[Projectile] {
        &self.projectiles.all
    }

    /// The projectile with an id, until it ends.
    pub fn projectile(&self, id: u64) -> Option<&Projectile> {
        self.projectiles().binary_search_by_key(&id, |each| each.id).ok().map(|index| &self.projectiles()[index])
    }

    /// Launches a projectile in an entity's name, or in nobody's. Returns its id, unless there is no such kind.
    pub fn launch_projectile(&mut self, shooter: Option<Identity>, launching: Launching) -> Option<u64> {
        self.with_projectiles(|all, air, _| all.launch(air, Launcher::Rules(shooter), launching))
    }

    /// Sets a projectile off where it is. Returns false if it has already ended.
    pub fn detonate_projectile(&mut self, id: u64) -> bool {
        self.with_projectiles(|all, air, _| all.end_where(air, Fate::Detonated, |each| each.id == id))
    }

    /// Takes a projectile away with no blast. Returns false if it has already ended.
    pub fn remove_projectile(&mut self, id: u64) -> bool {
        self.with_projectiles(|all, air, _| all.end_where(air, Fate::Removed, |each| each.id == id))
    }

    pub(in crate::server) fn launch_own(
        &mut self,
        shooter: Identity,
        source: Source,
        launching: Launching,
        own_blast: Option<OwnBlast>,
    ) {
        let player = self.entities.get(shooter.id).and_then(|entity| entity.control().player()).unwrap_or(shooter.id);
        let seat = self.roster.peer_index(player).and_then(|peer| self.roster.peers[peer].seat());
        // The rules may have fired the weapon, and then no command of the player's stands behind it.
        let sender = seat.filter(|seat| !seat.is_handed_over && seat.last.number == source.command).map(|_| player);
        let launcher = Launcher::Command { shooter, source, sender, own_blast };
        self.with_projectiles(|all, air, _| all.launch(air, launcher, launching));
    }

    pub(in crate::server) fn detonate_own(&mut self, shooter: EntityId, emitter: Option<u8>) {
        let is_wanted = |each: &Projectile| each.shooter.id == shooter && emitter.is_none_or(|it| it == each.emitter);
        self.with_projectiles(|all, air, _| all.end_where(air, Fate::Detonated, is_wanted));
    }

    pub(in crate::server) fn fly_projectiles(&mut self) {
        self.with_projectiles(|all, air, _| all.fly(air));
    }

    pub(in crate::server) fn fly_compensated(&mut self, peer: usize, command: &Command) {
        if self.projectiles.has_compensated {
            self.with_projectiles(|all, air, roster| {
                let peer = &roster.peers[peer];
                peer.seat().into_iter().for_each(|seat| all.follow(air, peer.id, seat, command));
            });
        }
    }

    fn with_projectiles<T>(&mut self, act: impl FnOnce(&mut Projectiles, &mut Airspace, &Roster) -> T) -> T {
        let mut air = Airspace {
            stage: self.config.stage(),
            options: &self.config.options,
            history: &self.history,
            entities: &mut self.entities,
            tracer: &mut self.tracer,
            news: &mut self.replication.news.occurrences,
        };
        let result = act(&mut self.projectiles, &mut air, &self.roster);
        let mut events = std::mem::take(&mut self.projectiles.events);
        for mut event in events.drain(..) {
            if let ServerEvent::Blast(blast) = &mut event {
                self.blow_bodies(blast);
                blast.successor = self.spawn_successor(blast);
            }
            self.raise(event);
        }
        self.projectiles.events = events;
        result
    }

    /// Spawns the entity that a projectile becomes, with its shooter's player and team, and its fields.
    fn spawn_successor(&mut self, blast: &Blast) -> Option<Identity> {
        let game = self.game().clone();
        let projectile = game.projectile(blast.shooter, blast.weapon)?;
        let name = projectile.becomes.as_ref()?;
        let (index, kind) = (0..=u8::MAX).zip(&game.spec().types).find(|(_, kind)| kind.name == *name)?;
        let (point, yaw) = (blast.contact.point, aim_angles(blast.velocity).0);
        let at = match blast.contact.normal.try_normalize().filter(|_| kind.free_rotation) {
            Some(up) => Placement::oriented(point, Quat::from_rotation_arc(Vec3::Y, up) * Quat::from_rotation_y(yaw)),
            None => Placement::new(point, yaw),
        };
        let shooter = self.entities.get(blast.shooter.id);
        let team = shooter.map_or(0, |shooter| shooter.team);
        let owner = shooter.and_then(|shooter| shooter.control().player()).or(blast.shooter.owner);
        let identity = self.spawn(index, owner.filter(|&owner| self.player(owner).is_some()), at).ok()?;
        let entity = self.entities.get_mut(identity.id)?;
        entity.team = team;
        entity.parts.origin.set(&mut entity.record, Origin(blast.source));
        for (carried, value) in projectile.unpack(&blast.cargo) {
            if let Some(field) = kind.fields.iter().position(|field| field.name == carried.name) {
                // A field of another type keeps its default.
                let _ = entity.set_field(&game, field, &value);
            }
        }
        Some(identity)
    }
}
