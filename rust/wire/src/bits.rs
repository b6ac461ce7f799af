//! Writes and reads values of any width, least significant bit first, a machine word at a time.

use glam::Vec3;

use crate::error::{Result, WireError, ensure};

/// The most bits that fit a word beside those of an unfinished byte.
pub(crate) const WIDE_BITS: u32 = 56;

/// The low `bits` bits, for `bits` up to 32.
#[inline]
pub(crate) const fn mask(bits: u32) -> u32 {
    ((1u64 << bits) - 1) as u32
}

/// Reads the low `bits` bits of a word as a two's complement number.
#[inline]
pub(crate) const fn sign_extend(word: u32, bits: u32) -> i32 {
    ((word << (32 - bits)) as i32) >> (32 - bits)
}

/// Builds a packet. Clearing it keeps its memory.
#[derive(Debug, Default)]
pub struct BitWriter {
    bytes: Vec<u8>,
    pending: u64,
    pending_bits: u32,
}

impl BitWriter {
    /// Starts a new packet.
    pub fn clear(&mut self) -> &mut Self {
        self.bytes.clear();
        (self.pending, self.pending_bits) = (0, 0);
        self
    }

    /// How many bits have been written.
    #[inline]
    pub fn len_bits(&self) -> usize {
        self.bytes.len() * 8 + self.pending_bits as usize
    }

    /// Takes back all but the first `bits` bits, of which there must be so many.
    pub fn truncate(&mut self, bits: usize) {
        let last = self.bytes.get(bits / 8).map_or(self.pending, |&byte| byte.into());
        self.bytes.truncate(bits / 8);
        self.pending_bits = bits as u32 % 8;
        self.pending = last & u64::from(mask(self.pending_bits));
    }

    /// Writes the low `bits` bits of `value`, for `bits` up to 32.
    #[inline]
    pub fn bits(&mut self, value: u32, bits: u32) {
        self.wide((value & mask(bits)).into(), bits);
    }

    /// Writes up to [`WIDE_BITS`] bits of a value that has no others set. It stores a whole word and keeps the bytes
    /// that are full, because a branch on whether any are could not be predicted.
    #[inline]
    pub(crate) fn wide(&mut self, value: u64, bits: u32) {
        let (word, filled) = (self.pending | value << self.pending_bits, self.pending_bits + bits);
        let full = self.bytes.len() + filled as usize / 8;
        self.bytes.extend_from_slice(&word.to_le_bytes());
        self.bytes.truncate(full);
        (self.pending, self.pending_bits) = (word >> (filled & !7), filled & 7);
    }

    /// Writes one bit, and hands it back so that a flag can guard what follows it.
    #[inline]
    pub fn flag(&mut self, value: bool) -> bool {
        self.bits(value.into(), 1);
        value
    }

    /// Writes an exponential Golomb code: `order + 1` bits below `2^order`, and two more for each doubling.
    #[inline(always)]
    pub fn golomb(&mut self, value: u32, order: u32) {
        #[cold]
        fn long(out: &mut BitWriter, shifted: u32, zeros: u32, width: u32) {
            out.bits(0, zeros);
            out.bits(1, 1);
            out.bits(shifted, width);
        }
        let shifted = u64::from(value) + (1 << order);
        let width = shifted.ilog2();
        let zeros = width - order;
        if zeros + 1 + width <= 32 {
            self.bits(((shifted << 1 | 1) << zeros) as u32, zeros + 1 + width);
        } else {
            long(self, shifted as u32, zeros, width);
        }
    }

    /// Writes a number that is usually near zero, on either side.
    #[inline]
    pub fn signed(&mut self, value: i32, order: u32) {
        self.golomb(((value << 1) ^ (value >> 31)) as u32, order);
    }

    /// Writes a length or an index.
    #[inline]
    pub fn count(&mut self, count: usize) {
        self.golomb(count as u32, 0);
    }

    /// Writes 64 bits.
    pub fn long(&mut self, value: u64) {
        self.bits(value as u32, 32);
        self.bits((value >> 32) as u32, 32);
    }

    /// Writes a number exactly.
    pub fn float(&mut self, value: f32) {
        self.bits(value.to_bits(), 32);
    }

    /// Writes a vector exactly.
    pub fn vector(&mut self, value: Vec3) {
        value.to_array().into_iter().for_each(|axis| self.float(axis));
    }

    /// Writes a length, then the bytes.
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        bytes.iter().for_each(|&byte| self.bits(byte.into(), 8));
    }

    /// Writes a length in bytes, then UTF-8.
    pub fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    /// Writes a flag, then the value if there is one.
    pub fn optional<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T)) {
        self.flag(value.is_some());
        if let Some(value) = value {
            write(self, value);
        }
    }

    /// Pads the last byte with zeros, and returns the packet.
    pub fn finish(&mut self) -> &[u8] {
        self.bytes.extend_from_slice(&self.pending.to_le_bytes()[..self.pending_bits.div_ceil(8) as usize]);
        (self.pending, self.pending_bits) = (0, 0);
        &self.bytes
    }
}

/// Reads what a [`BitWriter`] wrote. No input makes it panic.
#[derive(Debug)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    /// Starts at the first bit.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// How many bits have been read.
    #[inline]
    pub fn position(&self) -> usize {
        self.position
    }

    #[inline]
    fn remaining(&self) -> usize {
        self.bytes.len() * 8 - self.position
    }

    /// At least the next 57 bits, with zeros past the end.
    #[inline(always)]
    pub(crate) fn peek(&self) -> u64 {
        #[cold]
        fn padded(rest: &[u8]) -> u64 {
            rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
        }
        let rest = &self.bytes[self.position / 8..];
        rest.first_chunk().map_or_else(|| padded(rest), |word| u64::from_le_bytes(*word)) >> (self.position % 8)
    }

    #[inline]
    pub(crate) fn skip(&mut self, bits: u32) -> Result<()> {
        if bits as usize > self.remaining() {
            return Err(WireError::Truncated);
        }
        self.position += bits as usize;
        Ok(())
    }

    /// Reads up to 32 bits.
    #[inline]
    pub fn bits(&mut self, bits: u32) -> Result<u32> {
        let value = self.peek() as u32 & mask(bits);
        self.skip(bits).map(|()| value)
    }

    /// Reads one bit.
    #[inline]
    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.bits(1)? == 1)
    }

    /// Reads an exponential Golomb code.
    #[inline(always)]
    pub fn golomb(&mut self, order: u32) -> Result<u32> {
        let next = self.peek();
        let (zeros, width) = (next.trailing_zeros(), next.trailing_zeros() + order);
        if zeros + 1 + width > 32 {
            return self.long_golomb(zeros, order);
        }
        self.skip(zeros + 1 + width)?;
        Ok(((next >> (zeros + 1)) as u32 & mask(width) | 1 << width) - (1 << order))
    }

    /// Reads a code that one look at the input may not cover.
    #[inline(never)]
    fn long_golomb(&mut self, zeros: u32, order: u32) -> Result<u32> {
        self.skip(zeros + 1)?;
        let width = zeros + order;
        ensure(width <= 32, "number")?;
        let value = (1u64 << width | u64::from(self.bits(width)?)) - (1 << order);
        value.try_into().map_err(|_| WireError::Invalid("number"))
    }

    /// Reads a number that is usually near zero.
    #[inline]
    pub fn signed(&mut self, order: u32) -> Result<i32> {
        let zigzag = self.golomb(order)?;
        Ok((zigzag >> 1) as i32 ^ -((zigzag & 1) as i32))
    }

    /// Reads a length or an index of at most `max`.
    #[inline]
    pub fn count(&mut self, max: usize, what: &'static str) -> Result<usize> {
        let count = self.golomb(0)? as usize;
        ensure(count <= max, what).map(|()| count)
    }

    /// Reads an index below `len`.
    pub fn index(&mut self, len: usize, what: &'static str) -> Result<usize> {
        self.count(len.checked_sub(1).ok_or(WireError::Invalid(what))?, what)
    }

    /// Reads 64 bits.
    pub fn long(&mut self) -> Result<u64> {
        Ok(u64::from(self.bits(32)?) | u64::from(self.bits(32)?) << 32)
    }

    /// Reads a finite number.
    pub fn float(&mut self) -> Result<f32> {
        let value = f32::from_bits(self.bits(32)?);
        ensure(value.is_finite(), "number").map(|()| value)
    }

    /// Reads a finite vector.
    pub fn vector(&mut self) -> Result<Vec3> {
        Ok(Vec3::new(self.float()?, self.float()?, self.float()?))
    }

    /// Reads at most `max` bytes.
    pub fn bytes<C: FromIterator<u8>>(&mut self, max: usize, what: &'static str) -> Result<C> {
        (0..self.count(max, what)?).map(|_| Ok(self.bits(8)? as u8)).collect()
    }

    /// Reads at most `max` bytes of UTF-8.
    pub fn text(&mut self, max: usize, what: &'static str) -> Result<String> {
        String::from_utf8(self.bytes(max, what)?).map_err(|_| WireError::Invalid(what))
    }

    /// Reads a flag, then the value if there is one.
    pub fn optional<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.flag()?.then(|| read(self)).transpose()
    }

    /// Checks that only padding is left.
    pub fn finish(&self) -> Result<()> {
        if self.remaining() < 8 && self.peek() == 0 { Ok(()) } else { Err(WireError::Trailing) }
    }
}

#[cfg(test)]
mod tests {
    use bitvec::prelude::*;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn the_writer_agrees_with_a_bit_at_a_time(values in prop::collection::vec((any::<u32>(), 0..=32u32), 0..80)) {
            let mut writer = BitWriter::default();
            let mut oracle = BitVec::<u8, Lsb0>::new();
            for &(value, bits) in &values {
                writer.bits(value, bits);
                oracle.extend((0..bits).map(|bit| value >> bit & 1 == 1));
            }
            prop_assert_eq!(writer.len_bits(), oracle.len());
            oracle.set_uninitialized(false);
            prop_assert_eq!(writer.finish(), oracle.as_raw_slice());
            let mut reader = BitReader::new(oracle.as_raw_slice());
            for (value, bits) in values {
                prop_assert_eq!(reader.bits(bits), Ok(value & mask(bits)));
            }
            prop_assert_eq!(reader.finish(), Ok(()));
        }

        #[test]
        fn signed_codes_come_back(values in prop::collection::vec((any::<i32>(), 0..32u32, 0..24u32), 0..40)) {
            let mut values: Vec<_> = values.into_iter().map(|(value, shift, order)| (value >> shift, order)).collect();
            values.extend([(i32::MIN, 0), (i32::MAX, 20)]);
            let mut writer = BitWriter::default();
            values.iter().for_each(|&(value, order)| writer.signed(value, order));
            let mut reader = BitReader::new(writer.finish());
            for (value, order) in values {
                prop_assert_eq!(reader.signed(order), Ok(value));
            }
        }
    }

    #[test]
    fn short_long_and_non_finite_input_is_refused() {
        assert_eq!(BitReader::new(&[1]).bits(9), Err(WireError::Truncated));
        assert_eq!(BitReader::new(&[0; 20]).golomb(0), Err(WireError::Invalid("number")));
        assert_eq!(BitReader::new(&[0]).finish(), Err(WireError::Trailing));
        assert_eq!(BitReader::new(&f32::NAN.to_le_bytes()).float(), Err(WireError::Invalid("number")));
    }
}
