//! Reads the entities of a snapshot into reused records.

use super::AGE_BITS;
use crate::bits::BitReader;
use crate::delta::{Base, read_delta};
use crate::entity::{Identity, MAX_ENTITIES, Viewer};
use crate::error::{Result, WireError, ensure};
use crate::frame::Frame;
use crate::record::{Entity, RecordRef};
use crate::schema::Layout;
use crate::time::{Tick, TickRate};

/// The world as a client holds it at one tick.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    frame: Frame,
    viewer: Viewer,
    /// The entities whose state came in this snapshot.
    fresh: Vec<bool>,
    /// The entities that have a state at all. One that was deferred before any of it arrived has none.
    known: Vec<bool>,
}

impl Snapshot {
    /// The tick whose end it shows.
    pub fn tick(&self) -> Tick {
        self.frame.tick()
    }

    /// Whose detail fields it holds.
    pub fn viewer(&self) -> Viewer {
        self.viewer
    }

    /// Its entities, for use with [`Self::record`].
    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    /// The newest state, as of this snapshot, of the entity at `index`.
    #[inline]
    pub fn record(&self, index: usize) -> Option<RecordRef<'_>> {
        self.known[index].then(|| self.frame.at(index).record)
    }

    /// Whether the state of the entity at `index` is of this very tick.
    pub fn is_fresh(&self, index: usize) -> bool {
        self.fresh[index]
    }

    /// Becomes the whole of a recorded frame, without the detail that is not the viewer's.
    pub fn fill(&mut self, layouts: &[Layout], frame: &Frame, viewer: Viewer) {
        self.reset(frame.tick(), viewer);
        for Entity { identity, record } in frame.iter() {
            let words = self.push(identity, record, true, true);
            if !viewer.sees_detail(identity) {
                layouts[usize::from(identity.kind)].clear_detail(words);
            }
        }
    }

    fn reset(&mut self, tick: Tick, viewer: Viewer) {
        self.frame.reset(tick);
        self.viewer = viewer;
        self.fresh.clear();
        self.known.clear();
    }

    fn push(&mut self, identity: Identity, record: RecordRef, fresh: bool, known: bool) -> &mut [u32] {
        self.fresh.push(fresh);
        self.known.push(known);
        self.frame.push(identity, record)
    }

    fn base(&self, index: usize, now: Tick) -> Base<'_> {
        let Entity { identity, record } = self.frame.at(index);
        Base { record, age: now - self.tick(), has_detail: self.viewer.sees_detail(identity) }
    }
}

/// Reads one snapshot.
pub struct SnapshotReader<'a, F, S> {
    /// The layout of each entity type.
    pub layouts: &'a [Layout],
    /// The rate of the match.
    pub rate: TickRate,
    /// The snapshot's tick.
    pub tick: Tick,
    /// Whose eyes it is for.
    pub viewer: Viewer,
    /// The snapshot that its header names.
    pub baseline: Option<&'a Snapshot>,
    /// The newest snapshot so far, whose state deferred entities keep.
    pub newest: Option<&'a Snapshot>,
    /// Finds an earlier snapshot.
    pub earlier: F,
    /// Is told of an entity type, one of its groups, and the bits that the group took.
    pub spent: S,
}

impl<'a, F: Fn(Tick) -> Option<&'a Snapshot>, S: FnMut(usize, usize, usize)> SnapshotReader<'a, F, S> {
    /// Reads the entities into `out`. `spare` is working memory. After an error, neither holds anything of use.
    pub fn read(&mut self, input: &mut BitReader, out: &mut Snapshot, spare: &mut Snapshot) -> Result<()> {
        out.reset(self.tick, self.viewer);
        if let Some(baseline) = self.baseline {
            self.read_changes(baseline, input, out)?;
        }
        let kept = out.frame.len();
        for _ in 0..input.count(MAX_ENTITIES - kept, "count of entities")? {
            let identity = Identity::read(input, self.layouts.len())?;
            if input.flag()? {
                self.read_state(identity, Base::defaults(self.layout(identity)), input, out)?;
            } else {
                self.defer(identity, out);
            }
        }
        input.finish()?;
        if out.frame.len() > kept {
            std::mem::swap(out, spare);
            merge(spare, kept, out)?;
        }
        Ok(())
    }

    fn layout(&self, identity: Identity) -> &'a Layout {
        &self.layouts[usize::from(identity.kind)]
    }

    fn read_changes(&mut self, baseline: &'a Snapshot, input: &mut BitReader, out: &mut Snapshot) -> Result<()> {
        let (mut next, len) = (0, baseline.frame.len());
        loop {
            let index = next + input.count(len - next, "count of unchanged entities")?;
            for unchanged in next..index {
                let Entity { identity, record } = baseline.frame.at(unchanged);
                if baseline.fresh[unchanged] {
                    out.push(identity, record, true, true);
                } else {
                    self.defer(identity, out);
                }
            }
            if index == len {
                return Ok(());
            }
            let identity = baseline.frame.at(index).identity;
            if input.flag()? {
                let base =
                    if baseline.fresh[index] { baseline.base(index, self.tick) } else { self.held(identity, input)? };
                self.read_state(identity, base, input, out)?;
            } else if input.flag()? {
                self.defer(identity, out);
            }
            next = index + 1;
        }
    }

    /// Reads which earlier state an entity that the baseline deferred is coded against.
    fn held(&self, identity: Identity, input: &mut BitReader) -> Result<Base<'a>> {
        let age = input.bits(AGE_BITS)? as i32;
        if age == 0 {
            return Ok(Base::defaults(self.layout(identity)));
        }
        let snapshot = (self.earlier)(self.tick - age).ok_or(WireError::UnknownBaseline)?;
        let index = snapshot.frame.index_of(identity, 0).filter(|&index| snapshot.fresh[index]);
        Ok(snapshot.base(index.ok_or(WireError::UnknownBaseline)?, self.tick))
    }

    fn read_state(&mut self, identity: Identity, base: Base, input: &mut BitReader, out: &mut Snapshot) -> Result<()> {
        let (layout, detail) = (self.layout(identity), self.viewer.sees_detail(identity));
        let words = out.push(identity, base.record, true, true);
        let spent = |group, bits| (self.spent)(identity.kind.into(), group, bits);
        read_delta(layout, self.rate, base, detail, words, input, spent)
    }

    fn defer(&self, identity: Identity, out: &mut Snapshot) {
        let last = self.newest.and_then(|newest| newest.record(newest.frame.index_of(identity, out.frame.len())?));
        out.push(identity, last.unwrap_or(self.layout(identity).defaults()), false, last.is_some());
    }
}

/// Puts the entities kept from the baseline and the new ones after them into one order of ids.
fn merge(runs: &Snapshot, split: usize, out: &mut Snapshot) -> Result<()> {
    out.reset(runs.tick(), runs.viewer);
    let id = |index: usize| runs.frame.at(index).identity.id;
    let (mut kept, mut added, mut last) = (0..split, split..runs.frame.len(), None);
    loop {
        let take_kept = added.is_empty() || !kept.is_empty() && id(kept.start) < id(added.start);
        let Some(index) = (if take_kept { kept.next() } else { added.next() }) else { return Ok(()) };
        ensure(last.replace(id(index)) < Some(id(index)), "order of entities")?;
        let Entity { identity, record } = runs.frame.at(index);
        out.push(identity, record, runs.fresh[index], runs.known[index]);
    }
}
