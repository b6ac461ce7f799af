//! Moves every entity that has a movement and gets no commands.

use glam::Vec3;
use tickwire_sim::{
    Body, Crowd, Filter, Form, Goal, Index, Legs, MovementSettings, Neighbour, Region, Report, Space, Thing, Things,
};
use tickwire_wire::{Angles, Command, CommandNumber, EntityId};

use super::marks::Mark;
use super::sent::SentSnapshot;
use super::walking::{Errand, Glide, Walking};
use super::{Server, ServerEntity, ServerEvent};
use crate::moment::{HeldSnapshot, Seen, Stage};
use crate::parts::{Contacts, Control};
use crate::step::Stride;
use crate::world::World;

/// A walker arrives at a point when it is this many of its radii from it.
const ARRIVAL_RADII: f32 = 0.5;
/// One whose body has not changed for this many steps is at rest. Its stance has finished easing by then.
const STEPS_TO_REST: u8 = 16;
/// One at rest still takes a step this seldom, in ticks, since it may stand on a character that walks off.
const RESTING_STEP: u32 = 32;
/// How far from a walker at rest a solid must move to wake it, in metres.
const WAKING: f32 = 0.5;
/// One that is well on its way, with nothing near but the level and other walkers, steps this many seconds at once.
const LONG_STEP: f32 = 0.05;

/// Working memory for one tick.
#[derive(Default)]
pub(super) struct Walkers {
    /// The place of each among the entities.
    places: Vec<usize>,
    crowd: Crowd,
    /// All that is solid to a walker and does not rest, by id. Other walkers are not.
    obstacles: Index,
}

struct Obstacles<'a> {
    index: &'a Index,
    world: &'a World<'a, SentSnapshot<'a>>,
}

impl Things for Obstacles<'_> {
    /// The order is the index's. It is the same on every run, and no client predicts a walker.
    fn near(&self, region: Region, visit: &mut dyn FnMut(&Thing)) {
        let thing = |id| self.world.find(EntityId(id))?.thing(self.world.stage);
        self.index.near(region, |id| thing(id).iter().for_each(&mut *visit));
        self.world.resting_solids_near(region, |seen| seen.thing(self.world.stage).iter().for_each(&mut *visit));
    }
}

fn is_walker(entity: &ServerEntity) -> bool {
    entity.walking.is_some() && entity.is_alive() && entity.control() == Control::Nobody && entity.carrier().is_none()
}

fn movement_of<'a>(stage: Stage<'a>, entity: &ServerEntity) -> Option<&'a MovementSettings> {
    stage.game.type_of(entity.identity())?.movement.as_ref()
}

fn turn_walker(entity: &mut ServerEntity, walking: &Walking, seconds: f32) {
    if let Some(yaw) = walking.walker.turn(|| entity.angles().yaw() as f32, seconds) {
        entity.set_angles(Angles::new(yaw.into(), entity.angles().pitch()));
    }
}

impl Server {
    pub(super) fn move_walkers(&mut self) {
        self.walkers.places.clear();
        let walkers = self.entities.marked(Mark::Mover).filter(|(_, entity)| is_walker(entity));
        self.walkers.places.extend(walkers.map(|(place, _)| place));
        let count = self.walkers.places.len();
        if count == 0 {
            return;
        }
        self.prepare_paths();
        self.paths.gather_stirring();
        self.gather_company();
        // Whoever goes first has the first call on the tick's budget for paths, so that place goes round.
        let first = (self.tick.0 as usize).wrapping_mul(7919) % count;
        let command = Command { number: CommandNumber(self.tick.0 as _), tick: self.tick, ..Command::default() };
        for turn in (first..count).chain(0..first) {
            self.entities.0[self.walkers.places[(turn + 2) % count]].prefetch();
            let place = self.walkers.places[turn];
            let entity = self.entities.at_mut(place);
            let mut walking = entity.walking.take().expect("it is a walker");
            match walking.glide.take().filter(|glide| glide.at == entity.body()) {
                Some(glide) => {
                    walking.glide = glide.advance(entity);
                    turn_walker(entity, &walking, self.config.options.rate.seconds());
                }
                None => self.move_walker(place, &mut walking, &command),
            }
            self.entities.at_mut(place).walking = Some(walking);
        }
    }

    fn gather_company(&mut self) {
        let stage = self.config.stage();
        let living = self.entities.marked(Mark::Mover).map(|(_, entity)| entity).filter(|entity| entity.is_alive());
        self.walkers.crowd.refill(living.clone().filter_map(|entity| {
            let (id, movement) = (entity.identity().id.0, movement_of(stage, entity)?);
            Some(match entity.walking.as_ref().filter(|_| is_walker(entity)) {
                Some(walking) => walking.walker.as_neighbour(id, &entity.body(), movement),
                None => Neighbour::of(id, &entity.body(), movement),
            })
        }));
        let world = self.history.latest(stage);
        let characters = living.filter(|entity| !is_walker(entity)).map(ServerEntity::identity);
        let active = world.moment.older.frame().active().map(|(_, entity)| entity.identity);
        let solids = active.filter(|&it| stage.game.type_of(it).is_none_or(|kind| kind.movement.is_none()));
        self.walkers.obstacles.refill(characters.chain(solids).filter_map(|entity| {
            let thing = world.find(entity.id)?.thing(stage)?;
            match thing.form {
                Form::Solid(solid) => Some((thing.id, solid.placement.bounds_to_world(solid.collider.bounds()))),
                Form::Character(capsule) => Some((thing.id, capsule.bounds())),
                Form::Open => None,
            }
        }));
        self.walkers.obstacles.prepare();
    }

    /// Where an errand leads on this tick. It leads nowhere once its quarry has gone.
    fn goal_of(&self, errand: Errand, movement: &MovementSettings) -> Option<Goal> {
        let (quarry, gap) = match errand {
            Errand::To(position) => {
                return Some(Goal { position, quarry: None, distance: ARRIVAL_RADII * movement.radius });
            }
            Errand::After(quarry, gap) => (self.entities.get(quarry.id).filter(|it| it.identity() == quarry)?, gap),
        };
        let kind = self.game().type_of(quarry.identity())?;
        let radius = match (&kind.movement, &kind.solid) {
            (Some(movement), _) => movement.radius,
            (None, Some(solid)) => solid.bounds().turning(false).max.x,
            (None, None) => 0.0,
        };
        let (position, distance) = (quarry.record.position(), gap + radius + movement.radius);
        Some(Goal { position, quarry: Some(quarry.identity().id.0), distance })
    }

    fn move_walker(&mut self, place: usize, walking: &mut Walking, command: &Command) {
        let (stage, entity) = (self.config.stage(), &self.entities.0[place]);
        let (identity, body) = (entity.identity(), entity.body());
        let kind = stage.game.type_of(identity).expect("a walker has a type");
        let usual = kind.movement.as_ref().expect("a walker has a movement");
        let own = walking.speed.map(|speed| MovementSettings { speed, ..usual.clone() });
        let movement = own.as_ref().unwrap_or(usual);
        if std::mem::replace(&mut walking.teleports, entity.record.teleports()) != entity.record.teleports() {
            walking.walker.reset();
        }
        // A script that has moved it keeps it, until it stops doing so while the walker has somewhere to go.
        let is_kept = entity.moved_by_script.is_some_and(|tick| self.tick - tick <= 1 || walking.errand.is_none());
        let is_scripted = walking.placing.take(walking.errand.is_some()) || kind.moved_by_abilities || is_kept;
        let is_cruising = !is_scripted && walking.errand.is_some() && walking.walker.is_cruising(&body);
        let ticks = if is_cruising { self.ticks_of_step(identity.id, &body, movement) } else { 1 };
        let dt = ticks as f32 * stage.rate.seconds();

        let is_pick_up = |seen: &Seen| stage.level.is_pick_up(seen.identity.id);
        let world = self.history.latest(stage).without(&is_pick_up);
        let (obstacles, side) = (Obstacles { index: &self.walkers.obstacles, world: &world }, entity.team);
        let skips = |thing: &Thing| side != 0 && !movement.blocks_teammates && thing.lets_pass == side;
        let filter = Filter { mask: movement.mask, skips: &skips };
        let space = Space { level: &stage.level.world, things: &obstacles, filter };

        let goal = walking.errand.and_then(|errand| self.goal_of(errand, movement));
        let legs = Legs { body: &body, settings: movement, space, nav: &self.paths.nav, dt };
        let mut report = walking.walker.think(identity.id.0, &legs, goal, &self.walkers.crowd);
        match walking.errand {
            Some(Errand::To(_)) if report == Some(Report::Arrived) => walking.errand = None,
            Some(Errand::After(..)) if goal.is_none() => {
                (walking.errand, report) = (None, Some(Report::Unreachable));
                walking.walker.reset();
            }
            _ => {}
        }

        let is_moved = !is_scripted && !self.is_resting(identity.id, walking, &body, movement);
        let entity = self.entities.at_mut(place);
        if is_scripted {
            walking.walker.excuse_pace();
        } else {
            turn_walker(entity, walking, stage.rate.seconds());
        }
        if is_moved {
            (entity.moved_by_script, entity.contacts) = (None, Contacts::default());
            let walker = &walking.walker;
            let (wish, jump, leap) = (walker.wish(), walker.jumps(), walker.leap(&body, movement));
            let stride = Stride { movement, space, wish, jump, leap, enters_triggers: walking.was_sent, seconds: dt };
            self.stepper.step_unsteered(&world, identity, &mut entity.record, command, stride);
            let after = entity.body();
            walking.rest = (after, if after == body { walking.rest.1.saturating_add(1) } else { 0 });
            if ticks > 1 && entity.record.teleports() == walking.teleports {
                walking.glide = Glide { at: body, end: after, ticks_left: ticks }.advance(entity);
            }
            if walking.was_sent {
                self.report_step(identity, command);
            }
        }
        if let Some(report) = report {
            self.raise(ServerEvent::Walker(identity, report));
        }
    }

    /// For how many ticks a cruising walker steps at once. Each has its own beat, so that every tick gets a like share.
    fn ticks_of_step(&self, id: EntityId, body: &Body, movement: &MovementSettings) -> u32 {
        let most = ((LONG_STEP * self.rate().per_second() as f32 + 0.01) as u32).max(1);
        let reach = movement.capsule(body.position, false).bounds().grown(WAKING + movement.speed * LONG_STEP);
        let mut is_clear = true;
        self.walkers.obstacles.near(Region::Within(reach), |_| is_clear = false);
        let world = self.history.latest(self.config.stage());
        world.resting_solids_near(Region::Within(reach), |seen| {
            let solid = seen.solid(world.stage);
            is_clear &= solid.is_none_or(|it| !it.placement.bounds_to_world(it.collider.bounds()).touches(reach));
        });
        if is_clear { most - self.tick.0.wrapping_add(id.0) % most } else { 1 }
    }

    fn is_resting(&self, id: EntityId, walking: &mut Walking, body: &Body, movement: &MovementSettings) -> bool {
        let (last, steps) = &mut walking.rest;
        let is_stirred = || self.paths.is_stirred(movement.capsule(body.position, false).bounds().grown(WAKING));
        if walking.walker.wish() != Vec3::ZERO || last != body || *steps >= STEPS_TO_REST && is_stirred() {
            *steps = 0;
        }
        *steps >= STEPS_TO_REST && !self.tick.0.wrapping_add(id.0).is_multiple_of(RESTING_STEP)
    }
}
