//! A code for numbers near zero: first how many bits they need, in a prefix code that is short for the usual widths,
//! and then those bits. One look at the input reads it all.

use crate::bits::{BitReader, BitWriter};
use crate::error::Result;

/// How many widths have a code, from zero up.
const WIDTHS: usize = 13;
/// The most guesses that a number may be coded against.
const MOST_GUESSES: usize = 2;
const LONGEST_CODE: u32 = 8;

#[derive(Clone, Copy)]
struct Code {
    bits: u8,
    len: u8,
    guess: u8,
    width: u8,
}

/// The prefix code of one quantity.
pub(crate) struct Widths {
    by_width: [[Code; WIDTHS]; MOST_GUESSES],
    by_next_bits: [Code; 1 << LONGEST_CODE],
}

#[inline]
fn zigzag(value: i32) -> u32 {
    ((value << 1) ^ (value >> 31)) as u32
}

#[inline]
fn unzigzag(value: u32) -> i32 {
    (value >> 1) as i32 ^ -((value & 1) as i32)
}

#[inline]
fn width_of(value: u32) -> u32 {
    u32::BITS - value.leading_zeros()
}

impl Widths {
    /// Whether a number is near enough to zero to have a code.
    #[inline]
    pub fn holds(number: i32) -> bool {
        zigzag(number) < 1 << (WIDTHS - 1)
    }

    /// The canonical code in which, for each guess, the widths from zero up take so many bits.
    pub const fn new(lengths: &[[u8; WIDTHS]]) -> Self {
        let unused = Code { bits: 0, len: 0, guess: 0, width: 0 };
        let mut all = Self { by_width: [[unused; WIDTHS]; MOST_GUESSES], by_next_bits: [unused; 1 << LONGEST_CODE] };
        let (mut next, mut len) = (0u32, 1);
        while len <= LONGEST_CODE {
            let mut symbol = 0;
            while symbol < lengths.len() * WIDTHS {
                let (guess, width) = (symbol / WIDTHS, symbol % WIDTHS);
                if lengths[guess][width] as u32 == len {
                    let bits = (next as u8).reverse_bits();
                    let code = Code { bits, len: len as u8, guess: guess as u8, width: width as u8 };
                    all.by_width[guess][width] = code;
                    let mut index = bits as usize;
                    while index < all.by_next_bits.len() {
                        all.by_next_bits[index] = code;
                        index += 1 << len;
                    }
                    next += 1 << (LONGEST_CODE - len);
                }
                symbol += 1;
            }
            len += 1;
        }
        assert!(next == 1 << LONGEST_CODE, "the lengths must make a complete prefix code");
        all
    }

    /// Writes what one of the guesses missed a number by. Its top bit goes without saying.
    #[inline]
    pub fn write(&self, guess: usize, miss: i32, out: &mut BitWriter) {
        let value = zigzag(miss);
        let Code { bits, len, width, .. } = self.by_width[guess][width_of(value) as usize];
        out.bits(u32::from(bits) | value << len, u32::from(len + width.saturating_sub(1)));
    }

    /// Writes two numbers that tend to be of a size, both in the width of the larger.
    #[inline]
    pub fn write_pair(&self, [first, second]: [i32; 2], out: &mut BitWriter) {
        let (first, second) = (zigzag(first), zigzag(second));
        let Code { bits, len, width, .. } = self.by_width[0][width_of(first | second) as usize];
        out.bits(u32::from(bits) | (first | second << width) << len, u32::from(len + 2 * width));
    }
}

/// One look at the input. It is sure to hold a pair and a number, or three numbers.
pub(crate) struct Look {
    next: u64,
    taken: u32,
}

impl Look {
    #[inline(always)]
    pub fn at(input: &BitReader) -> Self {
        Self { next: input.peek(), taken: 0 }
    }

    #[inline(always)]
    fn take(&mut self, bits: u8) -> u32 {
        let value = self.next & ((1 << bits) - 1);
        self.next >>= bits;
        self.taken += u32::from(bits);
        value as u32
    }

    /// Takes which guess a number was coded against, and what that missed by.
    #[inline(always)]
    pub fn number(&mut self, code: &Widths) -> (usize, i32) {
        let Code { len, width, guess, .. } = code.by_next_bits[usize::from(self.next as u8)];
        let below_top = self.take(len + width.saturating_sub(1)) >> len;
        (guess.into(), unzigzag(1 << width >> 1 | below_top))
    }

    /// Takes two numbers.
    #[inline(always)]
    pub fn pair(&mut self, code: &Widths) -> [i32; 2] {
        let Code { len, width, .. } = code.by_next_bits[usize::from(self.next as u8)];
        let both = self.take(len + 2 * width) >> len;
        [unzigzag(both & ((1 << width) - 1)), unzigzag(both >> width)]
    }

    /// Moves the input past what was taken, and returns how many bits that was.
    #[inline(always)]
    pub fn finish(self, input: &mut BitReader) -> Result<usize> {
        input.skip(self.taken).map(|()| self.taken as usize)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    static CODE: Widths =
        Widths::new(&[[2, 6, 6, 6, 6, 6, 6, 5, 5, 4, 4, 8, 8], [8, 5, 3, 3, 3, 7, 8, 7, 6, 8, 8, 8, 8]]);
    static PAIRS: Widths = Widths::new(&[[3, 4, 3, 3, 4, 4, 3, 3, 3, 5, 6, 7, 7]]);

    proptest! {
        #[test]
        fn numbers_of_every_width_come_back(all in prop::collection::vec((any::<[i32; 2]>(), 20..32u32, 0..2usize), 0..40)) {
            let all: Vec<_> = all.into_iter().map(|(pair, shift, guess)| (pair.map(|it| it >> shift), guess)).collect();
            let mut out = BitWriter::default();
            for &(pair, guess) in &all {
                CODE.write(guess, pair[0], &mut out);
                PAIRS.write_pair(pair, &mut out);
            }
            let mut input = BitReader::new(out.finish());
            for (pair, guess) in all {
                let mut look = Look::at(&input);
                prop_assert_eq!((look.number(&CODE), look.pair(&PAIRS)), ((guess, pair[0]), pair));
                look.finish(&mut input).unwrap();
            }
            prop_assert_eq!(input.finish(), Ok(()));
        }
    }
}
