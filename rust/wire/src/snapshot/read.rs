//! Reads the entities of a snapshot, on top of the newest that the client has.

use super::MAX_BASELINE_AGE;
use super::roster::{read_gone, read_newcomers};
use crate::bits::BitReader;
use crate::delta::{Base, read_detail, read_ghost, read_public};
use crate::entity::{EntityId, Identity, MAX_ENTITIES, Viewer};
use crate::error::{Result, ensure};
use crate::frame::{Difference, Frame, NextFrame};
use crate::ghost::{seal, turn_between};
use crate::record::{Entity, RecordBuf, RecordRef};
use crate::schema::Layout;
use crate::time::{Tick, TickRate};

/// The world as a client holds it at one tick.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    frame: Frame,
    viewer: Viewer,
    /// When an entity last came or went. Two snapshots that agree on this have the same entities.
    roster: Tick,
    /// The indexes of the entities whose state the server says that it has left for later.
    deferred: Vec<u16>,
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

    /// The newest state, as of this snapshot, of the entity at `index`. There is none until one has arrived.
    #[inline]
    pub fn record(&self, index: usize) -> Option<RecordRef<'_>> {
        Some(self.frame.at(index).record).filter(|record| !record.is_unknown())
    }

    /// Whether that is the entity's exact state on this very tick. The server says that it has left one for later only
    /// where the client's prediction must know, and it never sketches those.
    pub fn is_fresh(&self, index: usize) -> bool {
        self.record(index).is_some_and(|record| !record.is_sketch())
            && self.deferred.binary_search(&(index as u16)).is_err()
    }

    /// Becomes the whole of a recorded frame, without the detail that is not the viewer's.
    pub fn fill(&mut self, layouts: &[Layout], frame: &Frame, viewer: Viewer) {
        self.frame.reset(frame.tick());
        self.viewer = viewer;
        self.roster = frame.tick();
        self.deferred.clear();
        for Entity { identity, record } in frame.iter() {
            let words = self.frame.push(identity, record);
            if !viewer.sees_detail(identity) {
                layouts[usize::from(identity.kind)].clear_detail(words);
            }
        }
    }
}

/// Why an id is to be free, or is to be an entity's. Of those for one id, the last here holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Turnover {
    CameAfterBaseline,
    WentAfterBaseline(Identity),
    Gone,
    New(Identity),
}

impl Turnover {
    fn entity(self) -> Option<Identity> {
        if let Self::WentAfterBaseline(entity) | Self::New(entity) = self { Some(entity) } else { None }
    }
}

/// What a [`SnapshotReader`] works in.
#[derive(Debug, Default)]
pub struct ReaderMemory {
    turnover: Vec<(EntityId, Turnover)>,
    /// The newest snapshot's states, of the entities that now exist.
    kept: Frame,
    record: RecordBuf,
}

/// Reads the next of some places that go up, as the count of those that it skips.
#[inline(always)]
fn read_place(input: &mut BitReader, earliest: &mut usize, len: usize) -> Result<usize> {
    let place = earliest.saturating_add(input.golomb(0)? as usize);
    ensure(place < len, "entity")?;
    *earliest = place + 1;
    Ok(place)
}

/// Reads one snapshot.
pub struct SnapshotReader<'a> {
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
    /// The newest snapshot so far.
    pub newest: Option<&'a Snapshot>,
    /// For each entity type, the bits that each of its groups has taken. Those of this snapshot are added.
    pub spent: &'a mut [Vec<u64>],
}

impl SnapshotReader<'_> {
    /// Reads the entities into `out`. After an error, it holds nothing of use.
    pub fn read(&mut self, input: &mut BitReader, out: &mut Snapshot, memory: &mut ReaderMemory) -> Result<()> {
        let (ReaderMemory { turnover, kept, record }, empty) = (memory, Frame::default());
        let [baseline, newest] = [self.baseline, self.newest].map(|it| it.map_or(&empty, Snapshot::frame));
        self.read_roster(input, [baseline, newest], turnover)?;
        out.viewer = self.viewer;
        out.roster = self.newest.filter(|_| turnover.is_empty()).map_or(self.tick, |newest| newest.roster);
        let kept = if turnover.is_empty() { newest } else { self.turn_over(newest, turnover, record, kept) };

        out.deferred.clear();
        let mut earliest = 0;
        for _ in 0..input.count(kept.len(), "count of states")? {
            out.deferred.push(read_place(input, &mut earliest, kept.len())? as u16);
        }
        let names_bases = input.flag()?;
        let is_like_baseline = self.baseline.is_some_and(|baseline| baseline.roster == out.roster);
        let mut next = out.frame.follow(kept, self.tick);
        let (mut earliest, mut shift) = (0, 0usize);
        for _ in 0..input.count(kept.len(), "count of states")? {
            let index = read_place(input, &mut earliest, kept.len())?;
            let before = kept.at(index);
            let older = if is_like_baseline {
                Some(index)
            } else {
                baseline.index_of(before.identity, index.wrapping_add(shift))
            };
            let (mut held, mut age) = (self.layouts[usize::from(before.identity.kind)].defaults(), 0);
            if let Some(older) = older {
                shift = older.wrapping_sub(index);
                let record = baseline.at(older).record;
                if let Some(ticks) = self.read_age(record, baseline.tick(), names_bases, input)? {
                    (held, age) = (record, ticks);
                }
            }
            self.read_state(input, (index, before), &Base::public(held, age), record, &mut next)?;
        }
        next.finish();
        input.finish()
    }

    /// Lists the ids in which this snapshot differs from the newest.
    fn read_roster(
        &self,
        input: &mut BitReader,
        [baseline, newest]: [&Frame; 2],
        turnover: &mut Vec<(EntityId, Turnover)>,
    ) -> Result<()> {
        turnover.clear();
        if self.baseline.is_some() {
            read_gone(input, baseline.len(), |index| turnover.push((baseline.identity_at(index).id, Turnover::Gone)))?;
        }
        let most = MAX_ENTITIES - (baseline.len() - turnover.len());
        read_newcomers(input, self.layouts.len(), most, |entity| turnover.push((entity.id, Turnover::New(entity))))?;
        if self.baseline.map(|it| it.roster) != self.newest.map(|it| it.roster) {
            turnover.extend(newest.differences_from(baseline).filter_map(|difference| match difference {
                Difference::Gone(index) => {
                    let entity = baseline.identity_at(index);
                    Some((entity.id, Turnover::WentAfterBaseline(entity)))
                }
                Difference::New(index) => Some((newest.identity_at(index).id, Turnover::CameAfterBaseline)),
                Difference::Changed { .. } => None,
            }));
        }
        turnover.sort_unstable_by_key(|&(id, why)| (id, std::cmp::Reverse(why)));
        turnover.dedup_by_key(|(id, _)| *id);
        turnover.retain(|&(id, why)| newest.index_of_id(id).map(|index| newest.identity_at(index)) != why.entity());
        Ok(())
    }

    fn turn_over<'f>(
        &self,
        newest: &Frame,
        turnover: &[(EntityId, Turnover)],
        unknown: &mut RecordBuf,
        kept: &'f mut Frame,
    ) -> &'f Frame {
        let mut next = kept.follow(newest, self.tick);
        for &(id, why) in turnover {
            match why.entity() {
                Some(entity) => {
                    unknown.be_unknown(&self.layouts[usize::from(entity.kind)]);
                    next.set(entity, unknown.as_ref());
                }
                None => next.remove(id),
            }
        }
        next.finish();
        kept
    }

    /// How many ticks old the baseline's state of an entity is, unless the new one is coded against the defaults.
    #[inline(always)]
    fn read_age(&self, held: RecordRef, baseline: Tick, is_named: bool, input: &mut BitReader) -> Result<Option<i32>> {
        let age = if is_named {
            let named = input.count(MAX_BASELINE_AGE as usize, "base")?;
            let Some(before_baseline) = named.checked_sub(1) else { return Ok(None) };
            self.tick - baseline + before_baseline as i32
        } else {
            self.tick - held.sketched_or(baseline)
        };
        ensure((0..=MAX_BASELINE_AGE).contains(&age), "base")?;
        Ok(Some(age))
    }

    #[inline(always)]
    fn read_state(
        &mut self,
        input: &mut BitReader,
        (index, before): (usize, Entity),
        base: &Base,
        scratch: &mut RecordBuf,
        next: &mut NextFrame,
    ) -> Result<()> {
        let (kind, has_detail) = (usize::from(before.identity.kind), self.viewer.sees_detail(before.identity));
        let layout = &self.layouts[kind];
        let start = match (has_detail, base.record.is_ghost()) {
            (true, false) | (false, true) => base.record,
            (true, true) => {
                scratch.copy_widened(layout, base.record);
                scratch.as_ref()
            }
            (false, false) => {
                scratch.copy_public(layout, base.record);
                scratch.as_ref()
            }
        };
        let words = next.replace(index, Entity { identity: before.identity, record: start });
        let tally = &mut self.spent[kind][..];
        let mut spent = move |group: usize, bits| tally[group] += bits as u64;
        if has_detail {
            read_public(layout, self.rate, *base, words, input, &mut spent)?;
            return read_detail(layout, words, input, spent);
        }
        match read_ghost(layout, self.rate, base, words, input, &mut spent)? {
            Some(turn) => seal(words, turn, Some((self.tick, self.rate))),
            None => {
                let turn = turn_between(before.record.0, words);
                seal(words, turn, None);
            }
        }
        Ok(())
    }
}
