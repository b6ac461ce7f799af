//! The public deltas that have been written on this tick, for the next client that needs the same.

use crate::bits::{BitWriter, WIDE_BITS};
use crate::time::Tick;

/// Enough for a crowd of 256, each against every base that some client has.
const SLOTS: usize = 1 << 14;
/// The variants of one entity's delta lie this far apart, so that neighbours' deltas of one variant are neighbours.
const STRIDE: usize = 521;

/// Which delta of an entity is meant. It is never zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Variant(pub u16);

#[derive(Clone, Copy, Debug, Default)]
struct Slot {
    tick: Tick,
    index: u16,
    variant: Variant,
    /// The top byte of each half holds its count of bits.
    halves: [u64; 2],
}

/// A delta that another has pushed out, or that is unusually long, is written again.
#[derive(Debug, Default)]
pub(super) struct Deltas {
    slots: Vec<Slot>,
    scratch: BitWriter,
}

impl Deltas {
    /// Writes a delta of the entity at an index, with `write` unless it is at hand.
    #[inline]
    pub fn write(
        &mut self,
        tick: Tick,
        index: u16,
        variant: Variant,
        write: impl FnOnce(&mut BitWriter),
        out: &mut BitWriter,
    ) {
        if self.slots.is_empty() {
            self.slots.resize(SLOTS, Slot::default());
        }
        let slot = &mut self.slots[(usize::from(index) + STRIDE * usize::from(variant.0)) % SLOTS];
        if (slot.tick, slot.index, slot.variant) != (tick, index, variant) {
            write(self.scratch.clear());
            let Some(halves) = halve(&mut self.scratch, out) else { return };
            *slot = Slot { tick, index, variant, halves };
        }
        for half in slot.halves {
            out.wide(half & ((1 << WIDE_BITS) - 1), (half >> WIDE_BITS) as u32);
        }
    }
}

/// Packs what has been written into two halves. If it is too long for that, it is passed on to `out` instead.
fn halve(written: &mut BitWriter, out: &mut BitWriter) -> Option<[u64; 2]> {
    const HALF_BYTES: usize = WIDE_BITS as usize / 8;
    let mut left = written.len_bits();
    let fits = left <= 2 * WIDE_BITS as usize;
    let mut halves = [0; 2];
    for (place, bytes) in written.finish().chunks(HALF_BYTES).enumerate() {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let len = left.min(WIDE_BITS as usize);
        left -= len;
        if fits { halves[place] = bits | (len as u64) << WIDE_BITS } else { out.wide(bits, len as u32) }
    }
    fits.then_some(halves)
}
