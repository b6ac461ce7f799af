//! Moves a body by a velocity that a script has chosen, as Godot's `CharacterBody3D` does with its default settings.
//!
//! It differs from the built-in walk in that it adds no gravity, loses speed uphill, and slips off the edge of a drop.

use arrayvec::ArrayVec;
use glam::{DVec3, Vec3};

use super::footing::Terrain;
use super::obstacle::SKIN;
use super::planes::{MAX_BUMPS, Planes};
use super::surroundings::Block;
use super::walk::{self, SLIP};
use super::{Body, LONGEST_STEP, Motion, MovementSettings, Mover};
use crate::bounds::Ray;
use crate::collider::Surface;
use crate::space::Space;

/// The most walls and ceilings that one move reports.
pub const MAX_BLOCKERS: usize = 3;
/// The cosine of the angle within which a body that walks into a wall stops, and does not slide: 15 degrees.
const HEAD_ON: f64 = 0.965_925_826;
/// Two contacts whose normals agree this well are with the same face.
const SAME_FACE: f32 = 0.999;
/// A capsule touches what is this near.
const TOUCHING: f64 = 3.0 * SKIN;
/// It has not moved off what is this near.
const RESTING: f64 = 1.2 * SKIN;
/// A wall whose normal points up or down less than this is upright.
const UPRIGHT: f64 = 0.05;
/// How far a body that has landed may drop to stay on the floor for the rest of its move.
const SNAP: f64 = 0.1;

/// What a surface is to a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Side {
    /// It is stood on.
    #[default]
    Floor,
    /// It is too steep to be either of the others.
    Wall,
    /// It is overhead.
    Ceiling,
}

/// Where a body touched something.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Collision {
    /// What that is to the body.
    pub side: Side,
    /// The place.
    pub point: Vec3,
    /// From the thing to the body.
    pub normal: Vec3,
    /// The thing, or none for the level.
    pub id: Option<u32>,
    /// What it is made of there.
    pub surface: Surface,
}

/// All that a body touched in one move.
#[derive(Clone, Debug, Default)]
pub struct Collisions {
    /// What it ended on.
    pub floor: Option<Collision>,
    /// Walls and ceilings, in the order that it met them.
    pub blockers: ArrayVec<Collision, MAX_BLOCKERS>,
    /// How fast it really went.
    pub velocity: Vec3,
}

impl Collisions {
    fn note(&mut self, side: Side, block: &Block) {
        let Block { id, surface, .. } = *block;
        let new = Collision { side, point: block.point.as_vec3(), normal: block.normal.as_vec3(), id, surface };
        if side == Side::Floor {
            self.floor = Some(new);
        } else if !self.blockers.iter().any(|old| old.id == id && old.normal.dot(new.normal) > SAME_FACE) {
            self.blockers.truncate(MAX_BLOCKERS - 1);
            self.blockers.push(new);
        }
    }
}

impl Terrain<'_> {
    fn blocking_side(&self, normal: DVec3) -> Side {
        if self.is_walkable(-normal) { Side::Ceiling } else { Side::Wall }
    }

    /// Whether a contact bears a capsule. An edge does only where it is a step, with ground not far below.
    fn bears(&self, block: &Block, feet: DVec3, space: Space) -> bool {
        let length = (self.step_height + 2.0 * SKIN) as f32;
        let down = Ray { origin: feet.as_vec3(), direction: Vec3::NEG_Y, length, radius: 0.0 };
        self.is_walkable(block.normal) || self.is_rim(block) && space.cast(down).is_some()
    }
}

impl Mover {
    /// Moves a body by its velocity for `dt` seconds. The velocity loses what the surfaces that it meets take away.
    /// One that was on an upright wall stays on it while it rests against it. The engine's lets go of a steep slope.
    pub fn move_and_slide(
        &mut self,
        body: &mut Body,
        was_on_wall: bool,
        settings: &MovementSettings,
        space: Space,
        dt: f32,
    ) -> Collisions {
        body.enforce_limits();
        let (start, was_grounded) = (body.position.as_dvec3(), body.grounded);
        let mut motion = Motion::of(body, settings.radius.into());
        let fall = motion.velocity.y;
        if fall > 0.0 {
            motion.ground = None;
        } else if was_grounded {
            motion.velocity.y = 0.0;
        }
        let (mut met, dt) = (Collisions::default(), f64::from(dt.min(LONGEST_STEP)));
        self.take_strides(&mut motion, &mut body.crouched, settings, space, dt, |terrain, motion, time| {
            met.floor = None;
            match motion.ground {
                Some(ground) => walk(&Terrain { fall: Some(fall), ..*terrain }, space, motion, ground, time, &mut met),
                None => fly(terrain, space, motion, time, was_grounded, &mut met),
            }
            0.0
        });
        if was_on_wall && met.blockers.is_empty() {
            let is_upright = |block: &Block| block.normal.y.abs() < UPRIGHT;
            let wall = self.around.contacts(motion.feet, RESTING).map(|(_, block)| block).find(is_upright);
            wall.iter().for_each(|wall| met.note(Side::Wall, wall));
        }
        // One that rises along a slope is on it, though no stride follows it as ground.
        motion.ground = motion.ground.or(met.floor.map(|floor| floor.point.y.into()));
        met.velocity = ((motion.feet - start) / dt).as_vec3();
        motion.store(body, settings.radius.into());
        met
    }

    /// What a body touches where it is: its floor if it is grounded, and the nearest wall and ceiling.
    pub fn touching(&mut self, body: &Body, settings: &MovementSettings, space: Space) -> Collisions {
        self.set_stance(settings, body.crouched);
        let (feet, reach) = (body.position.as_dvec3(), DVec3::splat(TOUCHING));
        self.around.gather(space, feet, reach);
        self.around.add_characters(feet, reach);
        let terrain = Terrain::new(&self.around, settings);
        let mut nearest = [None::<(f64, Block)>; 3];
        for (gap, block) in self.around.contacts(feet, TOUCHING) {
            let is_floor = terrain.is_walkable(block.normal) || body.grounded && terrain.is_rim(&block);
            let side = if is_floor { Side::Floor } else { terrain.blocking_side(block.normal) };
            if nearest[side as usize].is_none_or(|(least, _)| gap < least) {
                nearest[side as usize] = Some((gap, block));
            }
        }
        let mut met = Collisions { velocity: body.velocity, ..Collisions::default() };
        for (side, found) in [Side::Floor, Side::Wall, Side::Ceiling].into_iter().zip(nearest) {
            found.iter().for_each(|(_, block)| met.note(side, block));
        }
        let underfoot = Collision { point: body.position, normal: Vec3::Y, ..Collision::default() };
        met.floor = body.grounded.then(|| met.floor.unwrap_or(underfoot));
        met
    }
}

/// What is left of a velocity that meets a floor. It keeps its heading, and the speed that lies in the floor's plane.
pub(super) fn along_floor(velocity: DVec3, normal: DVec3) -> DVec3 {
    let level = velocity.with_y(0.0);
    let heading = level.with_y(-level.dot(normal) / normal.y).normalize_or_zero();
    let speed = velocity.reject_from_normalized(normal).length();
    if heading.dot(velocity) > 0.0 { heading * speed } else { DVec3::ZERO }
}

/// Whether a level velocity goes so straight at a wall, whose normal is level too, that it stops there.
pub(super) fn is_head_on(velocity: DVec3, wall: DVec3) -> bool {
    -wall.dot(velocity) > HEAD_ON * velocity.length()
}

fn walk(terrain: &Terrain, space: Space, motion: &mut Motion, ground: f64, time: f64, met: &mut Collisions) {
    let height = motion.feet.y;
    let stride = walk::walk(terrain, motion, ground, time);
    stride.walls.iter().flatten().for_each(|wall| met.note(terrain.blocking_side(wall.normal), wall));
    match stride.footing {
        Some(footing) if !footing.on_rim || terrain.bears(&footing.block, motion.feet, space) => {
            met.note(Side::Floor, &footing.block);
        }
        _ => {
            let back_up = DVec3::Y * (height - motion.feet.y).max(0.0);
            terrain.around.advance(&mut motion.feet, back_up);
            motion.ground = None;
            motion.velocity.y = terrain.fall.unwrap_or(0.0);
        }
    }
}

fn fly(terrain: &Terrain, space: Space, motion: &mut Motion, mut time: f64, was_grounded: bool, met: &mut Collisions) {
    let (mut planes, mut heading) = (Planes::default(), motion.velocity);
    let (is_rising, mut has_slipped) = (heading.y > 0.0, false);
    for _ in 0..MAX_BUMPS {
        let Some(block @ Block { normal, .. }) = terrain.around.advance(&mut motion.feet, heading * time) else {
            break;
        };
        time *= 1.0 - block.fraction;
        let is_floor = if is_rising { terrain.is_walkable(normal) } else { terrain.bears(&block, motion.feet, space) };
        let side = if is_floor { Side::Floor } else { terrain.blocking_side(normal) };
        met.note(side, &block);
        let (velocity, away) = (motion.velocity, normal.with_y(0.0).normalize_or_zero());
        match side {
            Side::Floor if terrain.is_walkable(normal) => heading = along_floor(heading, normal),
            Side::Floor => break,
            Side::Ceiling if is_rising => motion.velocity = velocity.reject_from_normalized(normal),
            Side::Ceiling => motion.velocity = DVec3::Y * velocity.y,
            // Moving at a steep slope must not turn into height, so it acts as an upright wall too.
            Side::Wall if heading.dot(away) < 0.0 => {
                let slid = velocity.reject_from_normalized(if is_rising { normal } else { away });
                (motion.velocity, heading) = match was_grounded && is_head_on(velocity.with_y(0.0), away) {
                    true => (DVec3::Y * velocity.y, DVec3::Y * heading.y),
                    false => (slid.with_y(velocity.y), heading - away * heading.dot(away)),
                };
                planes.add(away);
            }
            Side::Wall => {}
        }
        has_slipped |= side == Side::Wall && normal.y > 0.0;
        planes.add(normal);
        heading = planes.clip(heading);
    }
    if is_rising || met.floor.is_none() && !has_slipped {
        return;
    }
    // Steep faces that meet in a crease hold it up as a floor does.
    let depth = if met.floor.is_some() { SNAP } else { 4.0 * SKIN };
    let footing = terrain.settle(motion.feet, depth, f64::INFINITY, SLIP);
    if let Some(footing) = footing.filter(|it| !it.on_rim || terrain.bears(&it.block, it.feet, space)) {
        motion.feet = footing.feet;
        motion.land(footing.ground);
        met.note(Side::Floor, &footing.block);
    } else if let Some(floor) = met.floor {
        motion.land(floor.point.y.into());
    }
}
