//! The public deltas that have been written on this tick, for the next client that needs the same.

use crate::bits::{BitWriter, WIDE_BITS};
use crate::frame::Frame;
use crate::time::Tick;

/// Enough for a crowd of 256, each against 128 bases.
const SLOTS: usize = 1 << 15;

/// Which delta of an entity is meant. It is a small number.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Variant(pub u16);

#[derive(Clone, Copy, Debug, Default)]
struct Slot {
    tick: Tick,
    index: u16,
    variant: Variant,
    /// The top byte of each half holds its count of bits, which is never zero in the first.
    halves: [u64; 2],
}

/// Each variant that a tick uses gets a row of slots, with one for each entity. Rows wrap around if they must. A delta
/// that another has pushed out, or that is unusually long, is written again.
#[derive(Debug, Default)]
pub(super) struct Deltas {
    tick: Tick,
    slots: Vec<Slot>,
    /// By variant, where its row starts.
    rows: Vec<Option<u16>>,
    next_row: usize,
    row_len: usize,
    scratch: BitWriter,
}

impl Deltas {
    /// Gets ready for the deltas of a frame, unless it is.
    pub fn start(&mut self, frame: &Frame) {
        if self.slots.is_empty() || self.tick != frame.tick() {
            self.slots.resize(SLOTS, Slot::default());
            self.rows.fill(None);
            self.tick = frame.tick();
            self.next_row = 0;
            self.row_len = frame.active().len();
        }
    }

    #[cold]
    fn add_row(&mut self, variant: usize) -> u16 {
        let start = (self.next_row % SLOTS) as u16;
        self.next_row += self.row_len;
        self.rows.resize(self.rows.len().max(variant + 1), None);
        self.rows[variant] = Some(start);
        start
    }

    /// Writes a delta of the entity at an index, with `write` unless it is at hand.
    #[inline(always)]
    pub fn write(&mut self, index: u16, variant: Variant, write: impl FnOnce(&mut BitWriter), out: &mut BitWriter) {
        let row = match self.rows.get(usize::from(variant.0)) {
            Some(&Some(row)) => row,
            _ => self.add_row(variant.0.into()),
        };
        let (tick, slot) = (self.tick, &mut self.slots[(usize::from(row) + usize::from(index)) % SLOTS]);
        if (slot.tick, slot.index, slot.variant) != (tick, index, variant) || slot.halves[0] == 0 {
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
