//! An entity's state at one tick, as a row of words.
//!
//! Every record starts with its motion, which a delta predicts, and goes on with groups of words that mean nothing
//! here. The server simulates on records, history is a ring of them and prediction compares them, so there is no
//! second form to fall out of step.

use std::ops::{Deref, DerefMut, Range};

use glam::Vec3;

use crate::aim::{Aim, COARSE_SHIFT};
use crate::bits::{mask, sign_extend};
use crate::entity::Identity;

/// The words that every record starts with, by index.
pub(crate) mod word {
    use std::ops::Range;

    pub const VELOCITY: Range<usize> = 0..3;
    pub const POSITION: Range<usize> = 3..6;
    pub const YAW: usize = 6;
    pub const PITCH: usize = 7;
    /// The count of teleports, above it whether the entity is dead, and above that the marks of a ghost.
    pub const LIFE: usize = 8;
}

/// How many words every record starts with.
pub const HEAD_WORDS: usize = 9;

pub(crate) const POSITION_STEPS: f32 = 512.0;
pub(crate) const POSITION_BITS: u32 = 23;
pub(crate) const VELOCITY_STEPS: f32 = 16.0;
pub(crate) const VELOCITY_BITS: u32 = 12;
pub(crate) const AIM_BITS: u32 = 16 - COARSE_SHIFT;
const TELEPORT_BITS: u32 = 6;
const DEAD: u32 = 1 << TELEPORT_BITS;
pub(crate) const LIFE_BITS: u32 = TELEPORT_BITS + 1;

/// Words that change together. A delta has all of them or none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Coding {
    /// How many words there are.
    pub words: usize,
    /// The width of each. None may have a higher bit set.
    pub bits: u32,
    /// The order of the code for a word's change, or `None` to send the word itself.
    pub order: Option<u32>,
}

impl Coding {
    /// Words that are sent whole.
    pub const fn whole(words: usize, bits: u32) -> Self {
        Self { words, bits, order: None }
    }

    /// Words that are sent as their change, which is usually below `2^order`.
    pub const fn changes(words: usize, bits: u32, order: u32) -> Self {
        Self { words, bits, order: Some(order) }
    }
}

/// How many of the head's groups are its motion. They come first, and have a code of their own.
pub(crate) const MOTION_GROUPS: usize = 3;

pub(crate) const HEAD: [(&str, Coding); MOTION_GROUPS + 1] = [
    ("velocity", Coding::whole(3, VELOCITY_BITS)),
    ("position", Coding::whole(3, POSITION_BITS)),
    ("aim", Coding::whole(2, AIM_BITS)),
    ("teleports", Coding::whole(1, LIFE_BITS)),
];

/// The words of one entity, borrowed or owned, with accessors for those that every record has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Record<W>(pub W);

/// A record inside a frame.
pub type RecordRef<'a> = Record<&'a [u32]>;
/// A record that is being simulated.
pub type RecordBuf = Record<Vec<u32>>;

impl<W: Deref<Target = [u32]>> Record<W> {
    /// Borrows the words.
    #[inline]
    pub fn as_ref(&self) -> RecordRef<'_> {
        Record(&self.0)
    }

    /// Vectors are stored as x, z, y: the two level axes change together.
    #[inline]
    fn vector(&self, words: Range<usize>, bits: u32, steps: f32) -> Vec3 {
        let words = &self.0[words];
        let axis = |axis: usize| sign_extend(words[axis], bits) as f32;
        Vec3::new(axis(0), axis(2), axis(1)) / steps
    }

    /// The position that everyone gets, to 2 mm.
    #[inline]
    pub fn position(&self) -> Vec3 {
        self.vector(word::POSITION, POSITION_BITS, POSITION_STEPS)
    }

    /// The velocity that everyone gets, to 6 cm a second.
    #[inline]
    pub fn velocity(&self) -> Vec3 {
        self.vector(word::VELOCITY, VELOCITY_BITS, VELOCITY_STEPS)
    }

    /// The aim that everyone gets.
    pub fn aim(&self) -> Aim {
        Aim::from_steps((self.0[word::YAW] << COARSE_SHIFT) as i16, (self.0[word::PITCH] << COARSE_SHIFT) as i16)
    }

    /// Whether the entity takes part in the world. A dead one neither moves, acts nor is met.
    #[inline]
    pub fn is_alive(&self) -> bool {
        self.0[word::LIFE] & DEAD == 0
    }

    /// Whether the entity teleported between this record and another.
    #[inline]
    pub fn is_teleport_from(&self, other: RecordRef) -> bool {
        self.teleports() != other.teleports()
    }

    /// A wrapping count of its teleports.
    #[inline]
    pub fn teleports(&self) -> u32 {
        self.0[word::LIFE] & mask(TELEPORT_BITS)
    }

    /// The count of teleports and whether it is dead, together.
    #[inline]
    pub(crate) fn life(&self) -> u32 {
        self.0[word::LIFE] & mask(LIFE_BITS)
    }

    /// Whether two records would simulate alike. The public position is only ever an output.
    pub fn agrees_with(&self, other: RecordRef) -> bool {
        let Range { start, end } = word::POSITION;
        self.0[..start] == other.0[..start] && self.0[end..] == other.0[end..]
    }
}

impl<W: DerefMut<Target = [u32]>> Record<W> {
    fn set_vector(&mut self, words: Range<usize>, bits: u32, steps: f32, value: Vec3) {
        let limit = mask(bits - 1) as f32;
        let quantise = |axis: f32| (axis * steps).round_ties_even().clamp(-limit, limit) as i32 as u32 & mask(bits);
        self.0[words].copy_from_slice(&[value.x, value.z, value.y].map(quantise));
    }

    /// Quantises the position and velocity for everyone.
    pub fn set_motion(&mut self, position: Vec3, velocity: Vec3) {
        self.set_vector(word::POSITION, POSITION_BITS, POSITION_STEPS, position);
        self.set_vector(word::VELOCITY, VELOCITY_BITS, VELOCITY_STEPS, velocity);
    }

    /// Quantises the aim for everyone.
    pub fn set_aim(&mut self, aim: Aim) {
        let coarse = |steps: i16| (steps >> COARSE_SHIFT) as u32 & mask(AIM_BITS);
        let (yaw, pitch) = aim.coarse().steps();
        (self.0[word::YAW], self.0[word::PITCH]) = (coarse(yaw), coarse(pitch));
    }

    /// Kills or revives the entity.
    pub fn set_alive(&mut self, alive: bool) {
        self.0[word::LIFE] = self.0[word::LIFE] & !DEAD | if alive { 0 } else { DEAD };
    }

    /// Sets the count of teleports, as a recording has it.
    pub fn set_teleports(&mut self, count: u32) {
        self.0[word::LIFE] = self.0[word::LIFE] & !mask(TELEPORT_BITS) | count & mask(TELEPORT_BITS);
    }

    /// Marks a jump in position that nobody should blend across. It is a count, so that a lost packet cannot hide it.
    pub fn mark_teleport(&mut self) {
        self.set_teleports(self.teleports() + 1);
    }
}

impl RecordBuf {
    /// Becomes a copy of `other`, in the memory that it has.
    pub fn copy_from(&mut self, other: RecordRef) {
        self.0.clear();
        self.0.extend_from_slice(other.0);
    }
}

/// One entity of a frame.
#[derive(Clone, Copy, Debug)]
pub struct Entity<'a> {
    /// Which entity it is.
    pub identity: Identity,
    /// Its state.
    pub record: RecordRef<'a>,
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn ghosts_are_within_two_millimetres_and_a_twentieth_of_a_degree(
            position in prop::array::uniform3(-4096f32..4096.0), yaw in -3.1f32..3.1, pitch in -1.5f32..1.5,
        ) {
            let mut record = Record(vec![0; HEAD_WORDS]);
            record.set_motion(position.into(), Vec3::ZERO);
            record.set_aim(Aim::new(yaw, pitch));
            prop_assert!(record.position().distance(position.into()) < 0.002);
            prop_assert!((record.aim().yaw() - yaw).hypot(record.aim().pitch() - pitch).to_degrees() < 0.05);
        }
    }
}
