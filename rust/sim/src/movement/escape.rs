//! Gets a capsule out of whatever it is inside: the level that it was put in, or a solid that has moved onto it.

use glam::{DVec3, Vec3};

use super::surroundings::Surroundings;
use super::{Motion, MovementSettings, Mover};
use crate::space::Space;

/// A capsule that cannot be pushed clear, and is less deep in than this, is in a tight place and no trap.
const TIGHT_FIT: f64 = 0.02;
/// How far off the first places are that a trapped capsule tries, in metres. Each round goes a share further.
const NEAREST: f64 = 0.25;
const GROWTH: f64 = 1.3;
/// How far it looks, and how far up when it is inside the level itself.
const FURTHEST: f64 = 16.0;
const FURTHEST_IN_LEVEL: f64 = 512.0;

/// By how much it is lifted for a way to the side.
const LIFTS: [f64; 3] = [0.0, 0.02, 0.5];

const SLANT: f64 = std::f64::consts::FRAC_1_SQRT_2;
/// The ways that it tries, in the order that it likes them.
const WAYS: [DVec3; 10] = [
    DVec3::Y,
    DVec3::X,
    DVec3::NEG_X,
    DVec3::Z,
    DVec3::NEG_Z,
    DVec3::new(SLANT, 0.0, SLANT),
    DVec3::new(-SLANT, 0.0, SLANT),
    DVec3::new(SLANT, 0.0, -SLANT),
    DVec3::new(-SLANT, 0.0, -SLANT),
    DVec3::NEG_Y,
];

/// What a move did for a body that it found trapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Squeeze {
    /// The solid that left it no room, or none for the level alone.
    pub by: Option<u32>,
    /// Whether there was a place nearby to put it.
    pub was_put_out: bool,
}

impl Mover {
    /// Frees a body that starts inside something: by pushes, by crouching it, or else by putting it in the nearest
    /// place with room. Where none works it stays, and can still move in any direction that takes it no deeper.
    pub(super) fn extricate(
        &mut self,
        motion: &mut Motion,
        crouched: &mut bool,
        settings: &MovementSettings,
        space: Space,
    ) {
        for crouch in [*crouched, true] {
            self.set_stance(settings, crouch);
            if let Some(feet) = self.around.free(space, motion.feet) {
                motion.ground = motion.ground.map(|ground| ground + feet.y - motion.feet.y);
                (motion.feet, *crouched) = (feet, crouch);
                return;
            }
        }
        self.set_stance(settings, *crouched);
        let around = &mut self.around;
        around.gather(space, motion.feet, DVec3::ZERO);
        if !(around.is_enclosed() || around.intrusion(motion.feet).is_some_and(|contact| contact.gap < -TIGHT_FIT)) {
            return;
        }
        let (by, place) = (around.intruder(motion.feet), nearest_room(around, space, motion.feet));
        if let Some(feet) = place {
            (motion.feet, motion.ground, motion.velocity.y) = (feet, None, 0.0);
        }
        self.squeeze = Some(Squeeze { by, was_put_out: place.is_some() });
    }
}

/// The way there may pass through solids, but through the level only for a capsule that is inside it.
fn nearest_room(around: &mut Surroundings, space: Space, start: DVec3) -> Option<DVec3> {
    let (mask, half_height) = (space.filter.mask, Vec3::Y * (around.stance.height / 2.0) as f32);
    let centre = start.as_vec3() + half_height;
    let is_in_level = space.level.contains(centre, mask);
    let ways = |far: f64| match is_in_level {
        true if far < FURTHEST => &WAYS[..WAYS.len() - 1],
        true => &WAYS[..1],
        false => &WAYS[..],
    };
    let furthest = if is_in_level { FURTHEST_IN_LEVEL } else { FURTHEST };
    let distances = std::iter::successors(Some(NEAREST), |distance| Some(distance * GROWTH));
    let offsets = distances
        .take_while(|&distance| distance < furthest)
        .flat_map(|far| ways(far).iter().map(move |&way| way * far));
    // Feet that are level with the floor, or a little in it, find no room to the side until they are lifted.
    let lifts = |offset: DVec3| if offset.y == 0.0 { &LIFTS[..] } else { &LIFTS[..1] };
    let offsets = offsets.flat_map(|offset| lifts(offset).iter().map(move |&lift| (offset, DVec3::Y * lift)));
    let mut offsets =
        offsets.filter(|&(offset, _)| is_in_level || space.level.is_clear(centre, centre + offset.as_vec3(), mask));
    offsets.find_map(|(offset, lift)| {
        let mut feet = start + offset + lift;
        around.gather(space, feet, DVec3::ZERO);
        if around.is_enclosed() || around.intrusion(feet).is_some() {
            return None;
        }
        // Back toward where it was, as far as there is room.
        around.gather(space, feet, offset.abs() * (1.0 - 1.0 / GROWTH));
        around.advance(&mut feet, offset * (1.0 / GROWTH - 1.0));
        Some(feet)
    })
}
