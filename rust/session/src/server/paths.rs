//! Keeps navigation in step with the doors, pieces and structures, and answers the rules' questions about paths.

use std::cell::RefCell;
use std::sync::Arc;

use glam::Vec3;
use tickwire_sim::{Bounds, Collider, Index, MovementSettings, Navigation, Placement, Region, StillSolid};
use tickwire_wire::{Tick, ViewTime};

use super::{Server, ServerEntity};
use crate::level::Level;
use crate::moment::Stage;

/// A structure that moves twice within this many seconds is on the move, until it has stood still for as long.
const SETTLING: f32 = 0.25;

/// Paths go round a rigid body of more than this many kilograms. Walkers push a lighter one aside.
const HEAVY: f32 = 100.0;

/// Where a solid was last seen, and when it last moved.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stillness {
    placement: Placement,
    moved: Option<Tick>,
    is_moving: bool,
    /// Where navigation has it, if it is part of the ground.
    as_ground: Option<Placement>,
}

#[derive(Default)]
pub(super) struct Paths {
    pub nav: RefCell<Navigation>,
    /// The tick whose budget navigation has.
    tick: Option<Tick>,
    /// The boxes around the solids that have moved, come or gone since walkers were last told.
    stirred: Vec<Bounds>,
    index: Index,
}

impl Paths {
    pub fn of(level: &Level) -> Self {
        Self { nav: Navigation::new(level.guide.clone()).into(), ..Self::default() }
    }

    /// Takes the changes since the last call, for [`Self::is_stirred`].
    pub fn gather_stirring(&mut self) {
        self.index.refill((0..).zip(self.stirred.drain(..)));
        self.index.prepare();
    }

    /// Whether a solid has changed in a box, so that whoever rests there must look again.
    pub fn is_stirred(&self, bounds: Bounds) -> bool {
        let mut is_stirred = false;
        self.index.near(Region::Within(bounds), |_| is_stirred = true);
        is_stirred
    }
}

fn shape_of<'a>(stage: Stage<'a>, entity: &ServerEntity) -> Option<&'a Arc<Collider>> {
    match stage.game.type_of(entity.identity()) {
        Some(kind) if kind.body.is_some() => {
            let body = stage.rigid_body(entity.as_entity()).filter(|_| entity.carrier().is_none())?;
            (body.is_frozen() || body.model().description().mass > HEAVY).then(|| body.model().collider())
        }
        Some(kind) => kind.solid.as_ref().filter(|_| kind.movement.is_none() && entity.carrier().is_none()),
        None => stage.level.platform(entity.identity().id).map(|platform| &platform.shape),
    }
}

impl Server {
    /// Gives navigation this tick's budget and solids, once. A match in which nothing walks never calls it.
    pub(super) fn prepare_paths(&mut self) {
        if self.paths.tick.replace(self.tick) != Some(self.tick) {
            self.paths.nav.get_mut().begin_tick(self.config.options.rate.seconds());
            self.survey_solids();
        }
    }

    fn survey_solids(&mut self) {
        let (stage, tick, Paths { nav, stirred, .. }) = (self.config.stage(), self.tick, &mut self.paths);
        let settling = (SETTLING * stage.rate.per_second() as f32) as i32;
        let mut has_changed = false;
        let has_lost_solid = self.entities.survey(|entity| {
            let Some(collider) = shape_of(stage, entity).filter(|_| entity.is_alive()) else {
                has_changed |= entity.stillness.as_mut().and_then(|seen| seen.as_ground.take()).is_some();
                return false;
            };
            let (id, placement) = (entity.identity().id, entity.as_seen(ViewTime::default()).placement(stage));
            let first = || Box::new(Stillness { placement, moved: None, is_moving: false, as_ground: None });
            let seen = entity.stillness.get_or_insert_with(first);
            seen.moved = seen.moved.filter(|&moved| tick - moved < settling);
            seen.is_moving &= seen.moved.is_some();
            if std::mem::replace(&mut seen.placement, placement) != placement {
                seen.is_moving = seen.moved.replace(tick).is_some();
            }
            // A platform that moves by itself is never part of the ground, and a door is not once it has been sent.
            let platform = stage.level.platform_index(id);
            let is_still = platform.map_or(!seen.is_moving, |index| self.fixtures.is_at_rest(stage.level, index));
            if !is_still {
                stirred.push(placement.bounds_to_world(collider.bounds()));
            }
            let as_ground = is_still.then_some(placement);
            has_changed |= std::mem::replace(&mut seen.as_ground, as_ground) != as_ground;
            !is_still || seen.moved.is_some()
        });
        if has_changed || has_lost_solid {
            let solids = self.entities.0.iter().filter_map(|entity| {
                let placement = entity.stillness.as_ref()?.as_ground?;
                Some(StillSolid { id: entity.identity().id.0, collider: shape_of(stage, entity)?, placement })
            });
            stirred.extend_from_slice(nav.get_mut().set_solids(solids));
        }
        // Where there are no walkers, nothing takes them.
        if stirred.len() > 2 * self.entities.0.len() + 16 {
            let whole = stirred.drain(..).fold(Bounds::EMPTY, Bounds::union);
            stirred.push(whole);
        }
    }

    /// The corners of a way between two points for a walker of some size, and whether it gets there.
    pub fn find_path(&mut self, movement: &MovementSettings, from: Vec3, to: Vec3) -> (Vec<Vec3>, bool) {
        self.survey_solids();
        self.paths.nav.get_mut().find_path(&self.config.level.world, movement, from, to)
    }

    /// Up to so many places to stand, spread over all that can be walked to from the level's markers.
    pub fn walkable_points(&mut self, count: usize) -> Vec<Vec3> {
        self.survey_solids();
        let (level, movement) = (&self.config.level, self.config.game.navigator());
        let seeds: Vec<_> = level.markers.iter().map(|marker| marker.placement.position).collect();
        self.paths.nav.get_mut().spread_points(&level.world, &movement, &seeds, count)
    }
}
