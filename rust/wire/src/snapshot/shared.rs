//! The public part of each entity's delta, written once for all the clients that share a baseline.

use crate::bits::{BitWriter, WIDE_BITS};
use crate::delta::{Base, write_public};
use crate::entity::Identity;
use crate::frame::Frame;
use crate::record::Entity;
use crate::schema::Layout;
use crate::time::{Tick, TickRate};

/// One entity's entry, for a client that sees no detail of it.
#[derive(Clone, Copy, Debug)]
pub(super) struct SharedDelta {
    pub identity: Identity,
    /// Its index in the newer frame.
    pub index: usize,
    /// How many bits it takes. An entity that has not changed takes none.
    pub len: u32,
    bits: [u64; 2],
}

impl SharedDelta {
    #[inline]
    pub fn write(&self, out: &mut BitWriter) {
        out.wide(self.bits[0], self.len.min(WIDE_BITS));
        out.wide(self.bits[1], self.len.saturating_sub(WIDE_BITS));
    }
}

/// The entries of one frame against one baseline. Using them changes no bit of a snapshot.
#[derive(Debug, Default)]
pub struct SharedDeltas {
    baseline: Tick,
    /// By index in the baseline. An entity that has gone, or whose delta is unusually long, has none.
    pub(super) entries: Vec<Option<SharedDelta>>,
}

impl SharedDeltas {
    /// The baseline that they are against.
    pub fn baseline(&self) -> Tick {
        self.baseline
    }

    /// Writes every entity's delta from `baseline` to `now`, in the memory that it has.
    pub fn fill(&mut self, layouts: &[Layout], rate: TickRate, baseline: &Frame, now: &Frame, scratch: &mut BitWriter) {
        let (age, mut guess) = (now.tick() - baseline.tick(), 0);
        self.baseline = baseline.tick();
        self.entries.clear();
        self.entries.extend(baseline.iter().map(|Entity { identity, record }| {
            let index = now.index_of(identity, guess)?;
            guess = index + 1;
            let (layout, base) = (&layouts[usize::from(identity.kind)], Base { record, age, has_detail: false });
            scratch.clear();
            if !base.matches(layout, now.at(index).record, false) {
                scratch.flag(true);
                write_public(layout, rate, base, now.at(index).record, scratch);
            }
            let (len, written, mut bytes) = (scratch.len_bits() as u32, scratch.finish(), [0; 16]);
            bytes.get_mut(..written.len()).filter(|_| len <= 2 * WIDE_BITS)?.copy_from_slice(written);
            let bits = u128::from_le_bytes(bytes);
            Some(SharedDelta {
                identity,
                index,
                len,
                bits: [bits as u64 & ((1 << WIDE_BITS) - 1), (bits >> WIDE_BITS) as u64],
            })
        }));
    }
}
