//! An entity's state at one tick, as a row of quantised words.
//!
//! Every record starts with the built-in words below, and goes on with the game's fields. The server simulates on
//! records, history is a ring of them and prediction compares them, so there is no second form to fall out of step.

use std::ops::{Deref, DerefMut, Range};

use glam::Vec3;

use crate::aim::Aim;
use crate::bits::{mask, sign_extend};
use crate::entity::Identity;
use crate::field::Audience::{self, Detail, Public};
use crate::time::TickRate;

/// Built-in words, by index. Detail words come first, so that all public words lie together.
pub mod word {
    use std::ops::Range;

    /// The mover's state at full precision.
    pub const BODY: Range<usize> = 0..7;
    /// The id of the solid that carries the entity, or zero, then the exact place on it.
    pub const RIDE: Range<usize> = 7..11;
    /// For fire and alt-fire, the 256ths of a tick until it may shoot again.
    pub const COOLDOWNS: Range<usize> = 11..13;
    /// The weapon that is reloading, and the ticks until it is done.
    pub const RELOAD: usize = 13;
    /// The triggers that the entity is in, two to a word.
    pub const TRIGGERS: Range<usize> = 14..16;
    /// The blasts of its own projectiles that are still to push it, four words each.
    pub const BLASTS: Range<usize> = 16..28;
    pub(crate) const FACING: usize = 28;
    pub(crate) const VELOCITY: Range<usize> = 29..32;
    pub(crate) const POSITION: Range<usize> = 32..35;
    pub(crate) const YAW: usize = 35;
    pub(crate) const PITCH: usize = 36;
    pub(crate) const FLAGS: usize = 37;
    /// How far the animation has eased into crouching, up to [`FULL_EASE`].
    pub const CROUCH: usize = 38;
    /// How far the animation has eased into the air, up to [`FULL_EASE`].
    pub const AIR: usize = 39;
    /// The upper-body animation that is playing, counted from one, or zero.
    pub const GESTURE: usize = 40;
    /// For how many ticks it has played.
    pub const GESTURE_AGE: usize = 41;
    pub(crate) const WEAPON: usize = 42;
    pub(crate) const TELEPORTS: usize = 43;
    pub(crate) const FIRST_PUBLIC: usize = VELOCITY.start;
    pub(crate) const COUNT: usize = 44;

    /// The end of an animation's easing.
    pub const FULL_EASE: u32 = 15;
}

const POSITION_STEPS: f32 = 512.0;
const POSITION_BITS: u32 = 23;
const VELOCITY_STEPS: f32 = 16.0;
const VELOCITY_BITS: u32 = 12;
/// Ghosts need less of an aim than shots do: these low bits are dropped, which leaves 0.044 degrees a step.
const AIM_SHIFT: u32 = 3;
const AIM_BITS: u32 = 16 - AIM_SHIFT;
const TELEPORT_BITS: u32 = 6;

/// Words that change together, behind one bit in a delta.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    /// What the cost of its bits is reported under.
    pub name: String,
    pub(crate) words: Range<usize>,
    pub(crate) bits: u32,
    /// The order of the code for a word's change, or `None` to send the word itself.
    pub(crate) order: Option<u32>,
    pub(crate) audience: Audience,
}

/// How many of the built-in groups change on nearly every tick of a moving entity. They come first.
pub(crate) const MOTION_GROUPS: usize = 5;

pub(crate) fn built_in_groups() -> Vec<Group> {
    let one = |index: usize| index..index + 1;
    let group = |name: &str, words, bits, order, audience| Group { name: name.into(), words, bits, order, audience };
    let body = word::BODY.start;
    vec![
        group("velocity", word::VELOCITY.start..word::VELOCITY.start + 2, VELOCITY_BITS, Some(4), Public),
        group("velocity", one(word::VELOCITY.start + 2), VELOCITY_BITS, Some(6), Public),
        group("position", word::POSITION.start..word::POSITION.start + 2, POSITION_BITS, Some(3), Public),
        group("position", one(word::POSITION.start + 2), POSITION_BITS, Some(5), Public),
        group("aim", word::YAW..word::PITCH + 1, AIM_BITS, Some(6), Public),
        group("stance", one(word::FLAGS), Flag::COUNT, None, Public),
        group("stance", word::CROUCH..word::AIR + 1, 4, None, Public),
        group("gesture", one(word::GESTURE), 4, None, Public),
        group("gesture", one(word::GESTURE_AGE), 11, Some(3), Public),
        group("weapon", one(word::WEAPON), crate::command::WEAPON_SLOT_BITS, None, Public),
        group("teleports", one(word::TELEPORTS), TELEPORT_BITS, None, Public),
        group("exact state", body..body + 3, 32, Some(18), Detail),
        group("exact state", body + 3..body + 6, 32, None, Detail),
        group("exact state", body + 6..word::BODY.end, 10, None, Detail),
        group("ride", word::RIDE, 32, Some(8), Detail),
        group("triggers", word::TRIGGERS, 32, Some(0), Detail),
        group("blasts", word::BLASTS, 32, Some(0), Detail),
        group("weapon state", word::COOLDOWNS, 24, Some(8), Detail),
        group("weapon state", one(word::RELOAD), 17, Some(3), Detail),
        group("teleports", one(word::FACING), 16, None, Detail),
    ]
}

/// A public yes or no about an entity.
#[derive(Clone, Copy, Debug)]
pub enum Flag {
    /// It neither moves, fires nor can be hit.
    Dead,
    /// It stands on something.
    Grounded,
    /// It is crouching.
    Crouched,
    /// It is reloading.
    Reloading,
}

impl Flag {
    const COUNT: u32 = 4;
}

/// The words of one entity, borrowed or owned, with accessors for the built-in ones.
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
        Aim::from_steps((self.0[word::YAW] << AIM_SHIFT) as i16, (self.0[word::PITCH] << AIM_SHIFT) as i16)
    }

    /// Whether a flag is set.
    #[inline]
    pub fn is(&self, flag: Flag) -> bool {
        self.0[word::FLAGS] >> flag as u32 & 1 == 1
    }

    /// The weapon slot in hand.
    pub fn weapon_slot(&self) -> u8 {
        self.0[word::WEAPON] as u8
    }

    /// Whether the entity teleported between this record and another.
    #[inline]
    pub fn is_teleport_from(&self, other: RecordRef) -> bool {
        self.teleports() != other.teleports()
    }

    /// A wrapping count of its teleports.
    #[inline]
    pub fn teleports(&self) -> u32 {
        self.0[word::TELEPORTS]
    }

    /// Whether two records would simulate alike. The public position is only ever an output.
    pub fn agrees_with(&self, other: RecordRef) -> bool {
        let Range { start, end } = word::POSITION;
        self.0[..start] == other.0[..start] && self.0[end..] == other.0[end..]
    }

    /// The direction that the last teleport faced.
    pub fn facing(&self) -> Aim {
        Aim::from_steps(self.0[word::FACING] as i16, 0)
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
        let coarse = |steps: i16| ((i32::from(steps) + (1 << (AIM_SHIFT - 1))) >> AIM_SHIFT) as u32 & mask(AIM_BITS);
        let (yaw, pitch) = aim.steps();
        (self.0[word::YAW], self.0[word::PITCH]) = (coarse(yaw), coarse(pitch));
    }

    /// Sets or clears a flag.
    pub fn set(&mut self, flag: Flag, on: bool) {
        self.0[word::FLAGS] = self.0[word::FLAGS] & !(1 << flag as u32) | u32::from(on) << flag as u32;
    }

    /// Puts a weapon slot in hand.
    pub fn set_weapon_slot(&mut self, slot: u8) {
        self.0[word::WEAPON] = u32::from(slot) & mask(crate::command::WEAPON_SLOT_BITS);
    }

    /// Sets the count of teleports, as a recording has it.
    pub fn set_teleports(&mut self, count: u32) {
        self.0[word::TELEPORTS] = count & mask(TELEPORT_BITS);
    }

    /// Marks a jump in position that nobody should blend across. It is a count, so that a lost packet cannot hide it.
    pub fn mark_teleport(&mut self, facing: Aim) {
        self.0[word::TELEPORTS] = (self.0[word::TELEPORTS] + 1) & mask(TELEPORT_BITS);
        self.0[word::FACING] = u32::from(facing.steps().0 as u16);
        self.set_aim(facing);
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
            let mut record = Record(vec![0; word::COUNT]);
            record.set_motion(position.into(), Vec3::ZERO);
            record.set_aim(Aim::new(yaw, pitch));
            prop_assert!(record.position().distance(position.into()) < 0.002);
            prop_assert!((record.aim().yaw() - yaw).hypot(record.aim().pitch() - pitch).to_degrees() < 0.05);
        }
    }
}
