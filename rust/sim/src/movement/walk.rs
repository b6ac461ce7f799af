//! One stride along the ground: follow slopes, slide along walls, climb a step, and stay on the floor.

use glam::DVec3;

use super::Motion;
use super::footing::{Footing, Terrain};
use super::obstacle::SKIN;
use super::planes::{MAX_BUMPS, Planes};
use super::scripted::{along_floor, is_head_on};
use super::surroundings::Block;

/// How far a settling capsule may slip sideways, beyond the stride's length.
pub(super) const SLIP: f64 = 0.02;

/// The most that a fall across a slope speeds a script's walk up, which keeps it among the obstacles that were gathered.
const MAX_PACE: f64 = 1.5;

/// Where a level move ended.
struct Slide {
    feet: DVec3,
    velocity: DVec3,
    /// The first thing met that could not be walked on.
    wall: Option<Block>,
    /// The last, if there were more.
    last_wall: Option<Block>,
}

/// What a stride met.
pub(super) struct Stride {
    pub walls: [Option<Block>; 2],
    pub footing: Option<Footing>,
}

pub(super) fn walk(terrain: &Terrain, motion: &mut Motion, ground: f64, time: f64) -> Stride {
    let (start, velocity) = (motion.feet, motion.velocity.with_y(0.0));
    let length = velocity.length() * time;
    // A step may sit on a slope, which adds its own rise over the stride.
    let slope_rise = length * terrain.steepest_gradient();
    let lowest = ground - terrain.step_height.max(slope_rise) - SKIN;
    let highest = ground + terrain.step_height + SKIN;
    let settle = |feet: DVec3, highest: f64| {
        let depth = feet.y - (lowest - terrain.around.stance.radius);
        terrain.settle(feet, depth, highest, length + SLIP).filter(|footing| footing.ground >= lowest)
    };
    let progress = |feet: DVec3| (feet - start).dot(velocity);

    let mut slid = slide(terrain, start, velocity, time);
    let mut footing = settle(slid.feet, highest.max(slid.feet.y + terrain.slope_footing() + SKIN));
    if let Some(wall) = slid.wall {
        // Rising only as far as a visible ledge needs gets through doorways too low for a whole step.
        let ledge = (wall.point.y < highest && terrain.is_rim(&wall)).then_some(wall.point.y + SKIN);
        for height in ledge.into_iter().chain([highest]) {
            let mut raised = start;
            terrain.around.advance(&mut raised, DVec3::Y * (height - start.y).max(0.0));
            let stepped = slide(terrain, raised, velocity, time);
            let to_beat =
                progress(footing.map_or(slid.feet, |footing| footing.feet)) + 0.01 * length * velocity.length();
            if progress(stepped.feet) <= to_beat {
                continue;
            }
            if let Some(landing) = settle(stepped.feet, highest).filter(|landing| progress(landing.feet) > to_beat) {
                (slid, footing) = (stepped, Some(landing));
                if slid.wall.is_none() {
                    break;
                }
            }
        }
    }
    motion.velocity = slid.velocity;
    motion.ground = footing.map(|footing| footing.ground);
    motion.feet = footing.map_or(slid.feet, |footing| hold_over_rim(terrain, footing, start.y.min(slid.feet.y)));
    Stride { walls: [slid.wall, slid.last_wall], footing }
}

/// Keeps the round base from being pulled down around an edge, which would spoil a jump from the end of a ledge.
fn hold_over_rim(terrain: &Terrain, footing: Footing, previous_height: f64) -> DVec3 {
    let mut feet = footing.feet;
    let held = previous_height.min(footing.ground - terrain.slope_footing());
    if footing.on_rim && held > feet.y {
        let rise = DVec3::Y * (held - feet.y);
        terrain.around.advance(&mut feet, rise);
    }
    feet
}

/// Moves at a level velocity, rising with walkable slopes, which slow only a script's walk. Anything else acts as an
/// upright wall, so that no steep slope is climbed.
fn slide(terrain: &Terrain, feet: DVec3, velocity: DVec3, mut time: f64) -> Slide {
    let mut slide = Slide { feet, velocity, wall: None, last_wall: None };
    let mut walls = Planes::default();
    let mut gradient = DVec3::ZERO;
    let mut pace = 1.0;
    for _ in 0..MAX_BUMPS {
        if slide.velocity == DVec3::ZERO {
            break;
        }
        let climb = gradient.dot(slide.velocity).max(0.0);
        let motion = slide.velocity.with_y(climb) * (time * pace);
        let Some(block) = terrain.around.advance(&mut slide.feet, motion) else { break };
        time *= 1.0 - block.fraction;
        if terrain.is_walkable(block.normal) {
            gradient = block.normal.with_y(0.0) / -block.normal.y;
            if let Some(fall) = terrain.fall {
                let level = along_floor(slide.velocity.with_y(fall), block.normal).with_y(0.0);
                pace = (level.length() / slide.velocity.length()).min(MAX_PACE);
            }
            continue;
        }
        slide.last_wall = slide.wall.and(Some(block));
        slide.wall = slide.wall.or(Some(block));
        // Climbing under a ceiling closes the gap, so the wall that it makes depends on the slope underfoot.
        let squeeze = if climb > 0.0 { gradient * block.normal.y.min(0.0) } else { DVec3::ZERO };
        let Some(wall) = (block.normal.with_y(0.0) + squeeze).try_normalize() else { break };
        walls.add(wall);
        let stops = terrain.fall.is_some() && is_head_on(velocity, wall);
        slide.velocity = if stops { DVec3::ZERO } else { walls.clip(velocity) };
    }
    slide
}
