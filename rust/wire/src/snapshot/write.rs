//! Writes the entities of a snapshot.

use super::{AGE_BITS, Selection, SharedDeltas, bit};
use crate::bits::BitWriter;
use crate::delta::{Base, write_delta};
use crate::entity::{Identity, Viewer};
use crate::frame::Frame;
use crate::record::Entity;
use crate::schema::Layout;
use crate::time::TickRate;

/// A frame as it was, or is about to be, sent to one client.
#[derive(Clone, Copy, Debug)]
pub struct SentWorld<'a> {
    /// Every entity on the server.
    pub frame: &'a Frame,
    /// Those that the client got.
    pub selection: &'a Selection,
    /// Whose detail fields it got.
    pub viewer: Viewer,
}

impl<'a> SentWorld<'a> {
    /// The index of an entity that exists for the client.
    #[inline]
    pub fn index_of(&self, identity: Identity, guess: usize) -> Option<usize> {
        self.frame.index_of(identity, guess).filter(|&index| bit(self.selection.present.as_raw_slice(), index))
    }

    /// The entity at `index`, as the base for a record of `now`.
    #[inline]
    pub fn base(&self, index: usize, now: &Frame) -> Base<'a> {
        let Entity { identity, record } = self.frame.at(index);
        Base { record, age: now.tick() - self.frame.tick(), has_detail: self.viewer.sees_detail(identity) }
    }
}

/// Among moving characters the count is nearly always zero, whose code is one bit.
#[inline(always)]
fn write_skipped(count: usize, out: &mut BitWriter) {
    if count == 0 { out.bits(1, 1) } else { out.count(count) }
}

/// Writes one client's snapshot. The bytes depend on these fields alone.
pub struct SnapshotWriter<'a, F> {
    /// The layout of each entity type.
    pub layouts: &'a [Layout],
    /// The rate of the match.
    pub rate: TickRate,
    /// The last snapshot that the client acknowledged.
    pub baseline: Option<SentWorld<'a>>,
    /// For an entity that the baseline deferred, the newest state of it that the client is known to hold.
    pub held: F,
    /// Deltas against the baseline that have been written already.
    pub shared: Option<&'a SharedDeltas>,
}

impl<'a, F: Fn(Identity) -> Option<Base<'a>>> SnapshotWriter<'a, F> {
    /// The most bits that an entity of the baseline takes when its state is not sent.
    pub const ENTRY_BITS: usize = 4;
    /// The most bits that a snapshot takes besides its header and its entities.
    pub const FRAMING_BITS: usize = 64;

    /// Writes the entities of `now`.
    pub fn write(&self, now: SentWorld<'a>, out: &mut BitWriter) {
        let mut kept = 0;
        if let Some(baseline) = self.baseline {
            let (mut skipped, mut guess) = (0, 0);
            let [was_present, was_fresh, is_fresh] =
                [&baseline.selection.present, &baseline.selection.fresh, &now.selection.fresh]
                    .map(|mask| mask.as_raw_slice());
            for old in (0..baseline.frame.len()).filter(|&old| bit(was_present, old)) {
                if let Some(delta) = self.shared.and_then(|shared| shared.entries[old].as_ref())
                    && !(now.viewer.sees_detail(delta.identity) || baseline.viewer.sees_detail(delta.identity))
                    && bit(was_fresh, old)
                    && bit(is_fresh, delta.index)
                {
                    (kept, guess) = (kept + 1, delta.index + 1);
                    if delta.len == 0 {
                        skipped += 1;
                    } else {
                        write_skipped(std::mem::take(&mut skipped), out);
                        delta.write(out);
                    }
                    continue;
                }
                let index = now.index_of(baseline.frame.at(old).identity, guess);
                if let Some(index) = index {
                    (kept, guess) = (kept + 1, index + 1);
                    if self.is_unchanged(now, index, baseline, old) {
                        skipped += 1;
                        continue;
                    }
                }
                out.count(std::mem::take(&mut skipped));
                match index.filter(|&index| bit(is_fresh, index)) {
                    Some(index) => {
                        out.flag(true);
                        self.write_state(now, index, Some(old), out);
                    }
                    None => out.bits(u32::from(index.is_some()) << 1, 2),
                }
            }
            out.count(skipped);
        }
        let added = now.selection.present.count_ones() - kept;
        out.count(added);
        let is_new = |&index: &usize| self.index_in_baseline(now.frame, index).is_none();
        for index in now.selection.present.iter_ones().filter(is_new).take(added) {
            now.frame.at(index).identity.write(out);
            if out.flag(now.selection.fresh[index]) {
                self.write_state(now, index, None, out);
            }
        }
    }

    /// The bits that an entity adds to a snapshot to exist for the client.
    pub fn measure_entry(&self, now: SentWorld<'a>, index: usize, scratch: &mut BitWriter) -> usize {
        if self.index_in_baseline(now.frame, index).is_some() {
            return 0;
        }
        now.frame.at(index).identity.write(scratch.clear());
        scratch.len_bits() + 1
    }

    /// Whether an entity's state is the baseline's, and so costs nothing.
    pub fn is_free(&self, now: SentWorld<'a>, index: usize) -> bool {
        let old = self.baseline.zip(self.index_in_baseline(now.frame, index));
        old.is_some_and(|(baseline, old)| self.is_unchanged(now, index, baseline, old))
    }

    /// The bits that the state of an entity adds, unless it is free.
    pub fn measure_state(&self, now: SentWorld<'a>, index: usize, scratch: &mut BitWriter) -> usize {
        self.write_state(now, index, self.index_in_baseline(now.frame, index), scratch.clear());
        scratch.len_bits()
    }

    fn index_in_baseline(&self, now: &Frame, index: usize) -> Option<usize> {
        self.baseline?.index_of(now.at(index).identity, index)
    }

    #[inline]
    fn is_unchanged(&self, now: SentWorld, index: usize, baseline: SentWorld, old: usize) -> bool {
        let Entity { identity, record } = now.frame.at(index);
        let layout = &self.layouts[usize::from(identity.kind)];
        match (bit(baseline.selection.fresh.as_raw_slice(), old), bit(now.selection.fresh.as_raw_slice(), index)) {
            (true, true) => baseline.base(old, now.frame).matches(layout, record, now.viewer.sees_detail(identity)),
            (was_fresh, is_fresh) => was_fresh == is_fresh,
        }
    }

    #[inline]
    fn write_state(&self, now: SentWorld, index: usize, old: Option<usize>, out: &mut BitWriter) {
        let Entity { identity, record } = now.frame.at(index);
        let layout = &self.layouts[usize::from(identity.kind)];
        let base = match self.baseline.zip(old) {
            Some((baseline, old)) if baseline.selection.fresh[old] => baseline.base(old, now.frame),
            Some(_) => {
                let base = (self.held)(identity).unwrap_or(Base::defaults(layout));
                out.bits(base.age as u32, AGE_BITS);
                base
            }
            None => Base::defaults(layout),
        };
        write_delta(layout, self.rate, base, record, now.viewer.sees_detail(identity), out);
    }
}
