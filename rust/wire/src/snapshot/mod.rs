//! A snapshot: the world as one client may see it, as a delta against the last one that it acknowledged.
//!
//! After the header comes one entry for each entity of the baseline that needs one, each led by the count of
//! entities skipped, then the entities that the baseline lacks. `docs/wire-format.md` has the bits.

mod header;
mod read;
mod shared;
mod write;

use bitvec::vec::BitVec;

pub use header::{Feedback, SnapshotHeader};
pub use read::{Snapshot, SnapshotReader};
pub use shared::SharedDeltas;
pub use write::{SentWorld, SnapshotWriter};

/// The largest snapshot.
pub const MAX_SNAPSHOT_BYTES: usize = crate::parts::MAX_SPLIT_BYTES;

/// Which entities of a frame a snapshot carries, by index.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    /// Those that exist for the client.
    pub present: BitVec,
    /// Those of them whose state it carries. The rest are deferred: the client keeps what it last had.
    pub fresh: BitVec,
}

/// One bit of a mask. Indexing a `BitVec` decodes its packed pointer each time, which shows in a loop that runs for
/// every client and every entity.
#[inline]
fn bit(mask: &[usize], index: usize) -> bool {
    mask[index / usize::BITS as usize] >> (index % usize::BITS as usize) & 1 == 1
}

impl Selection {
    /// Whether the snapshot carries the state of the entity at an index.
    #[inline]
    pub fn is_fresh(&self, index: usize) -> bool {
        bit(self.fresh.as_raw_slice(), index)
    }

    /// The indices of the entities that are deferred.
    pub fn deferred(&self) -> impl Iterator<Item = usize> {
        let words =
            self.present.as_raw_slice().iter().zip(self.fresh.as_raw_slice()).map(|(present, fresh)| present & !fresh);
        let indices = words.enumerate().flat_map(|(word, bits)| {
            let rest = std::iter::successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)));
            rest.take_while(|&bits| bits != 0)
                .map(move |bits| word * usize::BITS as usize + bits.trailing_zeros() as usize)
        });
        indices.take_while(|&index| index < self.present.len())
    }

    /// Selects all of `count` entities.
    pub fn select_all(&mut self, count: usize) {
        for mask in [&mut self.present, &mut self.fresh] {
            mask.clear();
            mask.resize(count, true);
        }
    }
}

/// How many bits name the age of a baseline.
const AGE_BITS: u32 = 8;
/// The oldest baseline that a snapshot can name, in ticks.
pub const MAX_BASELINE_AGE: i32 = (1 << AGE_BITS) - 1;
