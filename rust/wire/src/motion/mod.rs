//! Codes the velocity, the position and the aim of a record as what they miss a prediction by.
//!
//! Each miss is zigzagged, and goes as its width and then its bits but for the top one. They are:
//!
//! - The velocity, in 1/16 m/s or a sketch's 1/4, predicted from the base's. A runner keeps its speed, so the level
//!   miss is folded along the direction across the base's velocity. The upward one follows.
//! - The position, likewise, in 1/512 m or a sketch's 1/64. It is predicted as if the velocity had changed evenly. It
//!   changed sooner or later than that, so the level miss is folded along the velocity's.
//! - For a sketch, the turn in a tick, in 1/512 turn. It is predicted from the base's, if that is a sketch.
//! - The yaw and the pitch, in 1/8,192 turn or a sketch's 1/512. A sketch's are predicted from both turns.
//!   Otherwise the code says whether from no turn or from the base's. The turn of an exact base is its change from the
//!   state before it, which the server uses only if that was a tick older.
//!
//! A leap has flag "sketch", a flag for each of the two guesses, and s11? for each miss.

mod codes;
mod fold;

use codes::{EXACT, EXACT_AIM, Grain, SKETCHED, SKETCHED_AIM, SKETCHED_TURN};
use fold::Fold;

use crate::bits::{BitReader, BitWriter, mask, sign_extend};
use crate::delta::Base;
use crate::error::Result;
use crate::ghost::{AIM_SHIFT, Turn, round_off};
use crate::record::{AIM_BITS, POSITION_BITS, POSITION_STEPS, RecordRef, VELOCITY_BITS, VELOCITY_STEPS, word};
use crate::time::TickRate;
use crate::widths::{Look, Widths};

/// The words of a record that are its motion.
const WORDS: usize = word::LIFE;
/// Where the yaw's and the pitch's misses are, among those of all the words.
const AIM: [usize; 2] = [word::YAW, word::PITCH];

/// The order of the code for the misses of a leap.
const LEAP_ORDER: u32 = 11;

/// What a record's motion misses its prediction by, in steps of its own precision.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Misses {
    pub is_sketch: bool,
    words: [i32; WORDS],
    /// Only a sketch sends its turn.
    turn: [i32; 2],
    /// Which guess the yaw and the pitch go by.
    guesses: [usize; 2],
}

#[inline(always)]
fn miss(word: u32, expected: u32, bits: u32, shift: u32) -> i32 {
    sign_extend(word.wrapping_sub(round_off(expected, shift)), bits) >> shift
}

#[inline(always)]
fn mend(miss: i32, expected: u32, bits: u32, shift: u32) -> u32 {
    round_off(expected, shift).wrapping_add_signed(miss << shift) & mask(bits)
}

/// Where an axis would be, had its velocity changed evenly from the base's. On the level, each tick moves by the
/// velocity that it ends with. A fall follows its parabola.
#[inline(always)]
fn expected_position(base: &Base, rate: TickRate, axis: usize, velocity: u32) -> u32 {
    const FRACTION_BITS: u32 = 16;
    let half_tick = (((POSITION_STEPS / VELOCITY_STEPS) as u32) << (FRACTION_BITS - 1)) / rate.per_second();
    let from = i64::from(velocity_of(base)[axis]);
    let to = i64::from(sign_extend(velocity, VELOCITY_BITS));
    let lead = if axis < 2 && base.age > 0 { to - from } else { 0 };
    let moved = ((from + to) * i64::from(base.age) + lead) * i64::from(half_tick);
    let steps = (moved + (1 << (FRACTION_BITS - 1))) >> FRACTION_BITS;
    base.record.0[word::POSITION.start + axis].wrapping_add(steps as u32)
}

/// Where the yaw or the pitch would be, had its turn changed evenly between two.
#[inline(always)]
fn expected_aim(base: &Base, axis: usize, from: u32, to: u32) -> u32 {
    let turned = (sign_extend(from, AIM_BITS) + sign_extend(to, AIM_BITS)).wrapping_mul(base.age) >> 1;
    base.record.0[AIM[axis]].wrapping_add_signed(turned)
}

/// The turn that a sketch's is coded against. Only another sketch's is sure to be known at both ends.
#[inline(always)]
fn sketched_turn(base: &Base) -> Turn {
    if base.record.is_sketch() { base.turn } else { [0; 2] }
}

#[inline(always)]
fn velocity_of(base: &Base) -> [i32; 3] {
    std::array::from_fn(|axis| sign_extend(base.record.0[word::VELOCITY.start + axis], VELOCITY_BITS))
}

/// The hint for a sketch's yaw or pitch, whose turn has missed by so much.
#[inline(always)]
fn turning(base: &Base, axis: usize, miss: i32) -> i32 {
    (sign_extend(sketched_turn(base)[axis], AIM_BITS) >> AIM_SHIFT).abs() | miss.abs()
}

impl Misses {
    #[inline(always)]
    fn grain(&self) -> &'static Grain {
        if self.is_sketch { &SKETCHED } else { &EXACT }
    }

    pub fn of(record: RecordRef, base: &Base, rate: TickRate) -> Self {
        let mut misses = Self { is_sketch: record.is_sketch(), ..Self::default() };
        let (grain, new, old) = (misses.grain(), record.0, base.record.0);
        for axis in 0..3 {
            let (velocity, position) = (word::VELOCITY.start + axis, word::POSITION.start + axis);
            let expected = expected_position(base, rate, axis, new[velocity]);
            misses.words[velocity] = miss(new[velocity], old[velocity], VELOCITY_BITS, grain.velocity_shift);
            misses.words[position] = miss(new[position], expected, POSITION_BITS, grain.position_shift);
        }
        for (axis, word) in AIM.into_iter().enumerate() {
            let by_turns = |from, to| miss(new[word], expected_aim(base, axis, from, to), AIM_BITS, grain.aim_shift);
            if misses.is_sketch {
                let (from, to) = (sketched_turn(base)[axis], record.turn()[axis]);
                misses.turn[axis] = miss(to, from, AIM_BITS, AIM_SHIFT);
                misses.words[word] = by_turns(from, to);
            } else {
                let guessed = [by_turns(0, 0), by_turns(base.turn[axis], base.turn[axis])];
                misses.guesses[axis] = usize::from(2 * guessed[1].abs() < guessed[0].abs());
                misses.words[word] = guessed[misses.guesses[axis]];
            }
        }
        misses
    }

    /// Writes the motion into a record's words, and returns the turn if it is a sketch's.
    #[inline(always)]
    pub fn apply(&self, base: &Base, rate: TickRate, words: &mut [u32]) -> Turn {
        let (grain, old, words) = (self.grain(), &base.record.0[..WORDS], &mut words[..WORDS]);
        for axis in 0..3 {
            let (velocity, position) = (word::VELOCITY.start + axis, word::POSITION.start + axis);
            words[velocity] = mend(self.words[velocity], old[velocity], VELOCITY_BITS, grain.velocity_shift);
            let expected = expected_position(base, rate, axis, words[velocity]);
            words[position] = mend(self.words[position], expected, POSITION_BITS, grain.position_shift);
        }
        let mut turn = [0; 2];
        for axis in 0..AIM.len() {
            let word = AIM[axis];
            let from =
                if self.is_sketch { sketched_turn(base)[axis] } else { base.turn[axis] * self.guesses[axis] as u32 };
            turn[axis] = mend(self.turn[axis], from, AIM_BITS, grain.aim_shift);
            words[word] = mend(self.words[word], expected_aim(base, axis, from, turn[axis]), AIM_BITS, grain.aim_shift);
        }
        turn
    }

    /// Whether some miss is too large for the usual codes, as after a teleport or against the defaults.
    pub fn is_leap(&self) -> bool {
        let [velocity_x, velocity_z, _, x, z, ..] = self.words;
        // Folding may double a miss.
        let level = [velocity_x, velocity_z, x, z].map(|miss| 2 * miss.abs());
        !self.words.iter().chain(&self.turn).chain(&level).all(|&miss| Widths::holds(miss))
    }

    /// Writes misses of any size.
    pub fn write_leap(&self, out: &mut BitWriter) {
        let turn = if out.flag(self.is_sketch) { &self.turn[..] } else { &[] };
        self.guesses.into_iter().for_each(|guess| out.bits(guess as u32, 1));
        for &miss in self.words.iter().chain(turn) {
            out.optional(Some(miss).filter(|&miss| miss != 0), |out, miss| out.signed(miss, LEAP_ORDER));
        }
    }

    /// Tells `spent` of the same groups as [`Self::read`].
    #[cold]
    pub fn read_leap(input: &mut BitReader, spent: &mut impl FnMut(usize, usize)) -> Result<Self> {
        let mut misses = Self { is_sketch: input.flag()?, ..Self::default() };
        misses.guesses = [input.flag()?.into(), input.flag()?.into()];
        let turn = if misses.is_sketch { &mut misses.turn[..] } else { &mut [] };
        for (word, miss) in misses.words.iter_mut().chain(turn).enumerate() {
            let start = input.position();
            *miss = input.optional(|input| input.signed(LEAP_ORDER))?.unwrap_or(0);
            spent(word.min(word::YAW) / 3, input.position() - start);
        }
        Ok(misses)
    }

    /// Writes misses that are no leap.
    pub fn write(&self, base: &Base, out: &mut BitWriter) {
        let (grain, [was_x, was_z, was_y]) = (self.grain(), velocity_of(base));
        let [velocity_x, velocity_z, velocity_y, x, z, y, ..] = self.words;
        let [first, second] = Fold::along([-was_z, was_x]).fold([velocity_x, velocity_z]);
        grain.first_velocity.write(0, first, out);
        grain.second_velocity.given(first).write(0, second, out);
        grain.upward_velocity.given(was_y).write(0, velocity_y, out);

        let [first, second] = Fold::along([velocity_x, velocity_z]).fold([x, z]);
        grain.first_position.given(velocity_x.abs() | velocity_z.abs()).write(0, first, out);
        grain.second_position.given(first).write(0, second, out);
        grain.upward_position.given(velocity_y).write(0, y, out);

        for (axis, word) in AIM.into_iter().enumerate() {
            if self.is_sketch {
                SKETCHED_TURN[axis].write(0, self.turn[axis], out);
                SKETCHED_AIM[axis].given(turning(base, axis, self.turn[axis])).write(0, self.words[word], out);
            } else {
                EXACT_AIM[axis].write(self.guesses[axis], self.words[word], out);
            }
        }
    }

    /// Tells `spent` the bits of the velocity, the position and the aim, as the groups 0, 1 and 2.
    #[inline(always)]
    pub fn read(
        is_sketch: bool,
        base: &Base,
        input: &mut BitReader,
        spent: &mut impl FnMut(usize, usize),
    ) -> Result<Self> {
        let (grain, [was_x, was_z, was_y]) = (if is_sketch { &SKETCHED } else { &EXACT }, velocity_of(base));
        let mut look = Look::at(input);
        let first = look.number(&grain.first_velocity);
        let second = look.number(grain.second_velocity.given(first));
        let [velocity_x, velocity_z] = Fold::along([-was_z, was_x]).unfold([first, second]);
        let velocity_y = look.number(grain.upward_velocity.given(was_y));
        spent(0, look.finish(input)?);

        let mut look = Look::at(input);
        let first = look.number(grain.first_position.given(velocity_x.abs() | velocity_z.abs()));
        let second = look.number(grain.second_position.given(first));
        let [x, z] = Fold::along([velocity_x, velocity_z]).unfold([first, second]);
        let y = look.number(grain.upward_position.given(velocity_y));
        spent(1, look.finish(input)?);

        let (mut aim, mut turn, mut guesses, start) = ([0; 2], [0; 2], [0; 2], input.position());
        if is_sketch {
            for axis in 0..AIM.len() {
                let mut look = Look::at(input);
                turn[axis] = look.number(&SKETCHED_TURN[axis]);
                aim[axis] = look.number(SKETCHED_AIM[axis].given(turning(base, axis, turn[axis])));
                look.finish(input)?;
            }
        } else {
            let mut look = Look::at(input);
            (guesses[0], aim[0]) = look.guessed(&EXACT_AIM[0]);
            (guesses[1], aim[1]) = look.guessed(&EXACT_AIM[1]);
            look.finish(input)?;
        }
        spent(2, input.position() - start);
        Ok(Self { is_sketch, words: [velocity_x, velocity_z, velocity_y, x, z, y, aim[0], aim[1]], turn, guesses })
    }
}
