//! The projectiles of a match: flying them, carrying those that are stuck, and setting them off.

mod calls;
mod projectile;
mod splash;
#[cfg(test)]
mod tests;

use glam::Vec3;
pub use projectile::Projectile;
use projectile::{Fate, Pace};
use tickwire_wire::{Command, CommandNumber, Contact, EntityId, Identity, Occurrence, OccurrenceKind, Source};

use super::entities::Entities;
use super::history::History;
use super::peer::Seat;
use super::{Blast, ServerEvent, ServerOptions};
use crate::flight::Reach;
use crate::moment::Stage;
use crate::parts::OwnBlast;
use crate::settings::MAX_PROJECTILES;
use crate::step::Launching;
use crate::world::Tracer;

/// The rest of the match, as projectiles meet it and change it.
struct Airspace<'a> {
    stage: Stage<'a>,
    options: &'a ServerOptions,
    history: &'a History,
    entities: &'a mut Entities,
    tracer: &'a mut Tracer,
    /// What clients are told.
    news: &'a mut Vec<Occurrence>,
}

/// Who launches a projectile.
#[derive(Clone, Copy, Debug)]
enum Launcher {
    /// The rules, in an entity's name or in nobody's.
    Rules(Option<Identity>),
    /// A command.
    Command {
        shooter: Identity,
        source: Source,
        /// The human that sent it.
        sender: Option<EntityId>,
        own_blast: Option<OwnBlast>,
    },
}

/// Every projectile, oldest first. In each tick, call [`Self::fly`] before the commands, [`Self::follow`] before each
/// one of a human, and [`Self::end_tick`] once clients have been told. Any call may add to `events`.
#[derive(Default)]
pub(super) struct Projectiles {
    pub all: Vec<Projectile>,
    /// What the rules have yet to hear.
    events: Vec<ServerEvent>,
    last_id: u64,
    /// Whether any may fly on its shooter's commands.
    has_compensated: bool,
    reach: Reach,
}

impl Projectiles {
    pub fn clear(&mut self) {
        self.all.clear();
    }

    pub fn end_tick(&mut self) {
        self.all.iter_mut().for_each(|projectile| projectile.is_new = false);
        self.has_compensated = self.all.iter().any(|projectile| projectile.pace.is_some());
    }

    /// Returns its id, unless the shooter has no such projectile.
    fn launch(&mut self, air: &mut Airspace, launcher: Launcher, launching: Launching) -> Option<u64> {
        let id = self.last_id + 1;
        let by_rules = |entity| Source { entity, command: CommandNumber(id as u32), index: Source::BY_RULES };
        let (shooter, source, sender, own_blast) = match launcher {
            Launcher::Rules(shooter) => {
                let shooter = shooter.unwrap_or_default();
                (shooter, by_rules(shooter.id), None, None)
            }
            // The commands that the server makes up for an idle character repeat their number.
            Launcher::Command { shooter, source, own_blast, .. } if self.all.iter().any(|it| it.source == source) => {
                (shooter, by_rules(shooter.id), None, own_blast)
            }
            Launcher::Command { shooter, source, sender, own_blast } => (shooter, source, sender, own_blast),
        };
        let kind = air.stage.game.projectile(shooter, launching.emitter)?;
        if self.all.len() == MAX_PROJECTILES {
            let oldest = self.all.remove(0);
            end(air, &oldest, Fate::Detonated, &mut self.events);
        }
        let mut projectile = Projectile::new(id, shooter, source, kind, launching);
        projectile.own_blast = own_blast;
        projectile.pace = sender.filter(|_| kind.is_lag_compensated).map(|player| Pace { player, ticks: 0 });
        if matches!(launcher, Launcher::Command { .. }) && projectile.pace.is_none() {
            // A rider stands where its screen showed the platform, and this flies among platforms as they are now.
            projectile.shift(air.entities.get(shooter.id).map_or(Vec3::ZERO, |rider| rider.shown.offset));
        }
        projectile.watch_shooter(air);
        air.news.push(projectile.launch());
        self.has_compensated |= projectile.pace.is_some();
        self.all.push(projectile);
        self.last_id = id;
        Some(id)
    }

    /// Gives each projectile its tick. Its first is the one after that in which clients hear of it.
    fn fly(&mut self, air: &mut Airspace) {
        let Self { all, events, reach, .. } = self;
        all.retain_mut(|projectile| {
            let fate = if projectile.is_new { Fate::Stays } else { projectile.tick(air, reach) };
            settle(air, projectile, fate, events)
        });
    }

    /// Flies a player's lag-compensated projectiles as its client did just before a command, among what it then saw.
    fn follow(&mut self, air: &mut Airspace, player: EntityId, seat: &Seat, command: &Command) {
        let Self { all, events, reach, .. } = self;
        all.retain_mut(|projectile| {
            (0..projectile.legs_owed(player, command.number)).all(|_| {
                let fate = projectile.fly_as_seen(air, reach, seat, command.view);
                settle(air, projectile, fate, events)
            })
        });
    }

    /// Ends those that `is_wanted` picks, where they are. Returns whether there were any.
    fn end_where(&mut self, air: &mut Airspace, fate: Fate, is_wanted: impl Fn(&Projectile) -> bool) -> bool {
        let Self { all, events, .. } = self;
        all.extract_if(.., |each| is_wanted(each)).map(|each| end(air, &each, fate, events)).count() > 0
    }
}

/// Tells clients and the rules of a projectile's fate, and returns whether it goes on.
fn settle(air: &mut Airspace, projectile: &Projectile, fate: Fate, events: &mut Vec<ServerEvent>) -> bool {
    match fate {
        Fate::Stays => {}
        Fate::Turned => air.news.push(projectile.launch()),
        Fate::Stuck { is_foreseen } => {
            air.news.extend((!is_foreseen).then(|| projectile.launch()));
            events.push(ServerEvent::ProjectileStuck(projectile.blast()));
        }
        Fate::WentOff { .. } | Fate::Detonated | Fate::Removed => {
            end(air, projectile, fate, events);
            return false;
        }
    }
    true
}

fn end(air: &mut Airspace, projectile: &Projectile, fate: Fate, events: &mut Vec<ServerEvent>) {
    let blast = projectile.blast();
    let Blast { shooter, source, contact: contact @ Contact { point, .. }, capped, .. } = blast;
    if !(fate == Fate::WentOff { is_foreseen: true } && projectile.may_end_untold) {
        let kind = OccurrenceKind::Impact { contact, capped, is_dud: fate == Fate::Removed };
        air.news.push(Occurrence { source, kind });
    }
    // The shooter's own commands apply the push that they foresaw, unless it can still be withdrawn.
    let pushes_shooter = projectile.own_blast.zip(air.entities.get_mut(shooter.id)).is_none_or(|(own, shooter)| {
        let is_as_foreseen = matches!(fate, Fate::WentOff { .. }) && own.is_at(point);
        !is_as_foreseen && own.cancel(&shooter.parts, &mut shooter.record)
    });
    if fate == Fate::Removed {
        return;
    }
    let splashes = splash::reached(air, &projectile.ballistics, point);
    for (id, splash) in &splashes {
        if splash.impulse != Vec3::ZERO && (pushes_shooter || *id != shooter.id) {
            air.entities.get_mut(*id).into_iter().for_each(|entity| entity.push(splash.impulse));
        }
    }
    let splashed = splashes.into_iter().map(|(id, splash)| (id, splash.strength)).collect();
    events.push(ServerEvent::Blast(Blast { splashed, ..blast }));
}
