//! Codes which entities have gone since the baseline, and which have come.

use std::ops::Range;

use super::presence::{Presence, Stretch};
use crate::bits::{BitReader, BitWriter};
use crate::entity::{EntityId, Identity, MAX_ENTITIES};
use crate::error::{Result, WireError, ensure};
use crate::frame::Frame;

/// No newcomer takes more bits than this.
const MOST_NEWCOMER_BITS: usize = 160;
/// A newcomer is coded as like the one before only across fewer ids than this.
const WIDEST_GAP: u32 = 1024;
/// A snapshot admits at most one entity for so many of its bits, since each will want about as many for its state.
const BITS_PER_ADMISSION: usize = 64;

/// The identity that another entity of the same sort would have.
fn like(other: Identity, id: EntityId) -> Identity {
    Identity { id, owner: if other.owner == Some(other.id) { Some(id) } else { other.owner }, ..other }
}

fn write_newcomer(identity: Identity, last: Option<Identity>, out: &mut BitWriter) {
    let gap = last.filter(|&last| like(last, identity.id) == identity).map(|last| identity.id.0 - last.id.0 - 1);
    match gap.filter(|&gap| gap < WIDEST_GAP) {
        Some(gap) => {
            out.flag(true);
            out.golomb(gap, 0);
        }
        None => {
            out.flag(false);
            identity.write(out);
        }
    }
}

fn newcomers(stretches: &[Stretch]) -> impl Iterator<Item = Range<u16>> {
    stretches.iter().filter(|stretch| stretch.older.is_none()).map(|stretch| stretch.start..stretch.end)
}

pub(super) fn write_newcomers(frame: &Frame, stretches: &[Stretch], out: &mut BitWriter) {
    out.count(newcomers(stretches).map(|indexes| indexes.len()).sum());
    let mut last = None;
    for identity in newcomers(stretches).flatten().map(|index| frame.identity_at(index.into())) {
        write_newcomer(identity, last.replace(identity), out);
    }
}

/// Reads at most `most` newcomers.
pub(super) fn read_newcomers(
    input: &mut BitReader,
    kinds: usize,
    most: usize,
    mut visit: impl FnMut(Identity),
) -> Result<()> {
    let mut last: Option<Identity> = None;
    for _ in 0..input.count(most, "count of entities")? {
        let identity = if input.flag()? {
            let last = last.ok_or(WireError::Invalid("entity"))?;
            like(last, EntityId(last.id.0.wrapping_add(input.golomb(0)?).wrapping_add(1)))
        } else {
            Identity::read(input, kinds)?
        };
        ensure(last.replace(identity).is_none_or(|last| last.id < identity.id), "order of entities")?;
        visit(identity);
    }
    Ok(())
}

/// Visits the runs of the baseline's entities that are in no stretch, by their places in the client's own list.
fn each_gone(had: &Presence, stretches: &[Stretch], mut visit: impl FnMut(Range<usize>)) {
    let mut kept = stretches.iter().filter_map(|it| Some((it.older?, usize::from(it.end - it.start)))).peekable();
    let (mut first_of_run, mut next) = (0, 0);
    for run in &had.0 {
        while let Some((older, len)) = kept.next_if(|&(older, _)| older < run.end) {
            let place = first_of_run + usize::from(older - run.start);
            if next < place {
                visit(next..place);
            }
            next = place + len;
        }
        first_of_run += run.len();
    }
    if next < first_of_run {
        visit(next..first_of_run);
    }
}

/// It takes at most a bit and a half for each entity of the baseline, so it always fits a snapshot.
pub(super) fn write_gone(had: &Presence, stretches: &[Stretch], out: &mut BitWriter) {
    let (mut runs, mut earliest) = (0, 0);
    each_gone(had, stretches, |_| runs += 1);
    out.count(runs);
    each_gone(had, stretches, |places| {
        out.count(places.start - earliest);
        out.count(places.len() - 1);
        earliest = places.end + 1;
    });
}

/// Visits the places of the entities that have gone from a baseline of `len`.
pub(super) fn read_gone(input: &mut BitReader, len: usize, mut visit: impl FnMut(usize)) -> Result<()> {
    let mut earliest = 0;
    for _ in 0..input.count(len, "count of entities")? {
        let start = earliest + input.count(MAX_ENTITIES, "entity")?;
        let end = start + input.count(MAX_ENTITIES, "count of entities")? + 1;
        ensure(end <= len, "entity")?;
        (start..end).for_each(&mut visit);
        earliest = end + 1;
    }
    Ok(())
}

/// Lets in as many newcomers as a snapshot has room to list.
///
/// Each is listed again in every snapshot until one is acknowledged. The list must never crowd states out, so it takes
/// more while it fills under half of the room. It keeps them up to three quarters, so that a header which grows by a
/// few bits drops nobody from the screen.
pub(super) struct Admission<'a> {
    pub frame: &'a Frame,
    /// The entities that are wanted, cut by the baseline and by the snapshot that was sent last.
    pub since_baseline: &'a [Stretch],
    pub since_previous: &'a [Stretch],
    /// What the client steers comes in whatever it costs.
    pub own: EntityId,
    /// In bits.
    pub room: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Acknowledged,
    Listed,
    Waiting,
}

impl Admission<'_> {
    /// Whether there are so few that all come in.
    pub fn is_needless(since_baseline: &[Stretch], room: usize) -> bool {
        newcomers(since_baseline).map(|indexes| indexes.len()).sum::<usize>() * MOST_NEWCOMER_BITS <= room / 2
    }

    fn standings(&self) -> impl Iterator<Item = (Range<u16>, Standing)> {
        let (mut baseline, mut previous) = (self.since_baseline, self.since_previous);
        std::iter::from_fn(move || {
            let (old, recent) = (baseline.first()?, previous.first()?);
            let indexes = old.start.max(recent.start)..old.end.min(recent.end);
            baseline = &baseline[usize::from(old.end == indexes.end)..];
            previous = &previous[usize::from(recent.end == indexes.end)..];
            let unacknowledged = if recent.older.is_some() { Standing::Listed } else { Standing::Waiting };
            Some((indexes, if old.older.is_some() { Standing::Acknowledged } else { unacknowledged }))
        })
    }

    pub fn admit(&self, presence: &mut Presence, scratch: &mut BitWriter) {
        let mut measure = |index: u16, last: Option<u16>| {
            let identity_at = |index: u16| self.frame.identity_at(index.into());
            write_newcomer(identity_at(index), last.map(identity_at), scratch.clear());
            scratch.len_bits()
        };
        let mut last = None;
        let listed = self.standings().filter(|it| it.1 == Standing::Listed).flat_map(|(indexes, _)| indexes);
        let listed_bits: usize = listed.map(|index| measure(index, last.replace(index))).sum();

        let own = self.frame.index_of_id(self.own).map(|index| index as u16);
        let (mut left, mut left_for_more) = (self.room * 3 / 4, (self.room / 2).saturating_sub(listed_bits));
        let (mut admissions, mut last) = (self.room / BITS_PER_ADMISSION, None);
        presence.0.clear();
        for (indexes, standing) in self.standings() {
            if standing == Standing::Acknowledged {
                presence.add(indexes);
                continue;
            }
            let is_waiting = standing == Standing::Waiting;
            let mut end = indexes.start;
            while end < indexes.end && !(is_waiting && admissions == 0) {
                let bits = measure(end, last);
                if bits > left || is_waiting && bits > left_for_more {
                    break;
                }
                left -= bits;
                if is_waiting {
                    left_for_more -= bits;
                    admissions -= 1;
                }
                last = Some(end);
                end += 1;
            }
            presence.add(indexes.start..end);
            if let Some(own) = own.filter(|own| (end..indexes.end).contains(own)) {
                presence.add(own..own + 1);
                last = Some(own);
            }
        }
    }
}
