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
use crate::time::TickRate;

/// The words that every record starts with, by index.
mod word {
    use std::ops::Range;

    pub const VELOCITY: Range<usize> = 0..3;
    pub const POSITION: Range<usize> = 3..6;
    pub const YAW: usize = 6;
    pub const PITCH: usize = 7;
    /// The count of teleports, and above it whether the entity is dead.
    pub const LIFE: usize = 8;
}

/// How many words every record starts with.
pub const HEAD_WORDS: usize = 9;

const POSITION_STEPS: f32 = 512.0;
const POSITION_BITS: u32 = 23;
const VELOCITY_STEPS: f32 = 16.0;
const VELOCITY_BITS: u32 = 12;
const AIM_BITS: u32 = 16 - COARSE_SHIFT;
const TELEPORT_BITS: u32 = 6;
const DEAD: u32 = 1 << TELEPORT_BITS;

/// Words that change together, behind one bit in a delta.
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

/// How many of the head's groups change on nearly every tick of a moving entity. They come first.
pub(crate) const MOTION_GROUPS: usize = 5;

pub(crate) const HEAD: [(&str, Coding); 6] = [
    ("velocity", Coding::changes(2, VELOCITY_BITS, 4)),
    ("velocity", Coding::changes(1, VELOCITY_BITS, 6)),
    ("position", Coding::changes(2, POSITION_BITS, 3)),
    ("position", Coding::changes(1, POSITION_BITS, 5)),
    ("aim", Coding::changes(2, AIM_BITS, 6)),
    ("teleports", Coding::whole(1, TELEPORT_BITS + 1)),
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
        let [x, z, y] = [0, 1, 2].map(|axis| sign_extend(self.0[words.start + axis], bits) as f32);
        Vec3::new(x, y, z) / steps
    }

    /// The position that everyone gets, to 2 mm.
    #[inline]
    pub fn position(&self) -> Vec3 {
        self.vector(word::POSITION, POSITION_BITS, POSITION_STEPS)
    }

    /// The velocity that everyone gets, to 6 cm a second.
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
        self.0[word::LIFE] = self.teleports() | if alive { 0 } else { DEAD };
    }

    /// Sets the count of teleports, as a recording has it.
    pub fn set_teleports(&mut self, count: u32) {
        self.0[word::LIFE] = self.0[word::LIFE] & DEAD | count & mask(TELEPORT_BITS);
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

/// How many steps of position an entity would have moved in `ticks`, had its velocity changed evenly from one record
/// to the other. A delta sends only what this misses.
#[inline]
pub(crate) fn drift(from: &[u32], to: &[u32], ticks: i32, rate: TickRate) -> [u32; 3] {
    // Fixed point, with one division for all three axes.
    let scale =
        i64::from(ticks) * ((POSITION_STEPS / VELOCITY_STEPS) as i64) * (1 << 15) / i64::from(rate.per_second());
    [0, 1, 2].map(|axis| {
        let speed = |words: &[u32]| i64::from(sign_extend(words[word::VELOCITY.start + axis], VELOCITY_BITS));
        (((speed(from) + speed(to)) * scale + (1 << 15)) >> 16) as u32
    })
}

/// Moves a record's position by whole steps.
#[inline]
pub(crate) fn shift_position(words: &mut [u32], steps: [u32; 3]) {
    for (word, step) in words[word::POSITION].iter_mut().zip(steps) {
        *word = word.wrapping_add(step) & mask(POSITION_BITS);
    }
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
