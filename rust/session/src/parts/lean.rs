//! How far an ability has moved a character's eye from its usual place.

use glam::Vec3;
use tickwire_sim::{Placement, Ray, Space};
use tickwire_wire::{Audience, Coding, RecordRef};

use super::{Column, Part, Parts};
use crate::step::Pawn;

/// Steps in a metre.
const STEPS: f32 = 1024.0;
/// How far an eye or a camera that is moved stays from a wall, in metres. That keeps a near plane out of it.
const CLEARANCE: f32 = 0.1;

/// The offset, in the level frame of the aim: x is to the right, y up and z back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Lean([i16; 3]);

impl Lean {
    pub fn nearest(offset: Vec3) -> Self {
        Self((offset * STEPS).round().to_array().map(|steps| steps as i16))
    }

    pub fn offset(self) -> Vec3 {
        Vec3::from_array(self.0.map(f32::from)) / STEPS
    }

    const fn column<const AXIS: usize>(name: &'static str) -> Column<Self> {
        Column {
            name,
            step: 1.0 / STEPS as f64,
            get: |it| it.offset()[AXIS].into(),
            set: |it, to| it.0[AXIS] = (to * f64::from(STEPS)).round() as i16,
        }
    }
}

impl Part for Lean {
    const NAME: &str = "eye offset";
    const AUDIENCE: Audience = Audience::Public;
    const GROUPS: &[Coding] = &[Coding::changes(3, 16, 4)];
    const COLUMNS: &[Column<Self>] =
        &[Self::column::<0>("eye_offset.x"), Self::column::<1>("eye_offset.y"), Self::column::<2>("eye_offset.z")];

    fn load(words: &[u32]) -> Self {
        Self(std::array::from_fn(|axis| words[axis] as i16))
    }

    fn store(self, words: &mut [u32]) {
        words.copy_from_slice(&self.0.map(|steps| (steps as u16).into()));
    }
}

/// An offset in the level frame of an aim, in the level's.
pub(crate) fn turned(offset: Vec3, yaw: f32) -> Vec3 {
    if offset == Vec3::ZERO { offset } else { Placement::new(Vec3::ZERO, yaw).direction_to_world(offset) }
}

/// The share of an offset by which an eye or a camera can move before it comes to a wall.
pub(crate) fn free_share(space: Space, from: Vec3, offset: Vec3) -> f32 {
    if offset == Vec3::ZERO {
        return 1.0;
    }
    // A path that starts within the clearance of a ceiling may still move along it.
    let free = |radius| space.cast(Ray::between(from, from + offset, radius)).map(|met| met.hit.distance);
    let distance = match free(CLEARANCE) {
        Some(distance) if distance <= 0.0 => free(0.0).map(|distance| distance - CLEARANCE),
        distance => distance,
    };
    distance.map_or(1.0, |distance| (distance / offset.length()).clamp(0.0, 1.0))
}

impl Parts {
    /// How far a character's eye is from its usual place, in the level's frame.
    pub fn eye_offset(&self, record: RecordRef) -> Vec3 {
        turned(self.lean.get(record).offset(), self.aim_of(record).yaw())
    }
}

impl Pawn<'_> {
    /// Where its eye is while it aims along a yaw.
    pub fn eye(&self, yaw: f32) -> Vec3 {
        let usual = self.eye_of_body().unwrap_or_else(|| self.movement.eye(self.body.position, self.body.crouched));
        let offset = turned(self.parts.lean.get(self.record.as_ref()).offset(), yaw);
        usual + offset * free_share(self.space, usual, offset)
    }
}

/// Draws the eye back from any wall that the command has brought it to.
pub(crate) fn keep_clear(pawn: &mut Pawn) {
    let offset = pawn.parts.lean.get(pawn.record.as_ref()).offset();
    if offset != Vec3::ZERO {
        let usual = pawn.movement.eye(pawn.body.position, pawn.body.crouched);
        let share = free_share(pawn.space, usual, turned(offset, pawn.command.aim.yaw()));
        pawn.parts.lean.set(pawn.record, Lean::nearest(offset * share));
    }
}
