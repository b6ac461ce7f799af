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
}

/// What a code stands for, and its length. It is one byte, so that all the tables stay in the processor's cache.
#[derive(Clone, Copy)]
struct Meaning(u8);

impl Meaning {
    const fn new(len: u32, width: usize, guess: usize) -> Self {
        Self((len - 1) as u8 | (width as u8) << 3 | (guess as u8) << 7)
    }

    #[inline(always)]
    fn len(self) -> u8 {
        (self.0 & 7) + 1
    }

    #[inline(always)]
    fn width(self) -> u8 {
        self.0 >> 3 & 15
    }

    #[inline(always)]
    fn guess(self) -> usize {
        (self.0 >> 7).into()
    }
}

/// The prefix code of one quantity.
pub(crate) struct Widths {
    by_width: [[Code; WIDTHS]; MOST_GUESSES],
    by_next_bits: [Meaning; 1 << LONGEST_CODE],
}

/// The codes of a quantity, for when another that both ends know is zero, is below 8, or is larger.
pub(crate) struct Hinted([Widths; 3]);

impl Hinted {
    pub const fn new([zero, small, large]: [[u8; WIDTHS]; 3]) -> Self {
        Self([Widths::new(&[zero]), Widths::new(&[small]), Widths::new(&[large])])
    }

    #[inline(always)]
    pub fn given(&self, hint: i32) -> &Widths {
        &self.0[usize::from(hint != 0) + usize::from(hint.abs() >= 8)]
    }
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
        let mut all = Self {
            by_width: [[Code { bits: 0, len: 0 }; WIDTHS]; MOST_GUESSES],
            by_next_bits: [Meaning(0); 1 << LONGEST_CODE],
        };
        let (mut next, mut len) = (0u32, 1);
        while len <= LONGEST_CODE {
            let mut symbol = 0;
            while symbol < lengths.len() * WIDTHS {
                let (guess, width) = (symbol / WIDTHS, symbol % WIDTHS);
                if lengths[guess][width] as u32 == len {
                    let bits = (next as u8).reverse_bits();
                    all.by_width[guess][width] = Code { bits, len: len as u8 };
                    let mut index = bits as usize;
                    while index < all.by_next_bits.len() {
                        all.by_next_bits[index] = Meaning::new(len, width, guess);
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
        let width = width_of(value);
        let Code { bits, len } = self.by_width[guess][width as usize];
        out.bits(u32::from(bits) | value << len, u32::from(len) + width.saturating_sub(1));
    }
}

/// One look at the input. It is sure to hold three numbers.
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
    pub fn guessed(&mut self, code: &Widths) -> (usize, i32) {
        let meaning = code.by_next_bits[usize::from(self.next as u8)];
        let (len, width) = (meaning.len(), meaning.width());
        let below_top = self.take(len + width.saturating_sub(1)) >> len;
        (meaning.guess(), unzigzag(1 << width >> 1 | below_top))
    }

    /// Takes a number that has only one guess.
    #[inline(always)]
    pub fn number(&mut self, code: &Widths) -> i32 {
        self.guessed(code).1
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
    static HINTED: Hinted = Hinted::new([
        [1, 4, 4, 5, 4, 5, 4, 4, 4, 6, 6, 6, 6],
        [2, 4, 4, 4, 3, 3, 3, 4, 4, 6, 6, 6, 6],
        [5, 5, 4, 4, 3, 3, 3, 3, 2, 5, 6, 7, 7],
    ]);

    proptest! {
        #[test]
        fn numbers_of_every_width_come_back(all in prop::collection::vec((any::<[i32; 2]>(), 20..32u32, 0..2usize), 0..40)) {
            let all: Vec<_> = all.into_iter().map(|(pair, shift, guess)| (pair.map(|it| it >> shift), guess)).collect();
            let mut out = BitWriter::default();
            for &(pair, guess) in &all {
                CODE.write(guess, pair[0], &mut out);
                HINTED.given(pair[0]).write(0, pair[1], &mut out);
            }
            let mut input = BitReader::new(out.finish());
            for (pair, guess) in all {
                let mut look = Look::at(&input);
                prop_assert_eq!(look.guessed(&CODE), (guess, pair[0]));
                prop_assert_eq!(look.number(HINTED.given(pair[0])), pair[1]);
                look.finish(&mut input).unwrap();
            }
            prop_assert_eq!(input.finish(), Ok(()));
        }
    }
}
