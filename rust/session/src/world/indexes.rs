//! Spatial indexes over the pairs of snapshots that queries have lately asked about.

use std::cell::RefCell;
use std::sync::{Arc, Weak};

use tickwire_sim::{Bounds, Index, Region};
use tickwire_wire::{Difference, Entity, Frame, RecordRef, Tick};

use crate::moment::Stage;

/// Covers the rounding of a blend at the edge of the world.
const PADDING: f32 = 0.01;

/// Each is built on first use, and holds for every moment between its two ticks and for every client. The entities that
/// rest have theirs apart, which last as long as their base.
#[derive(Debug)]
pub(crate) struct Indexes {
    recent: RefCell<Recent>,
    resting: RefCell<Vec<(Weak<Frame>, Sorts)>>,
    /// Lists to gather results in. A query may run inside another's callback, so each takes its own.
    spare: RefCell<Vec<Vec<u32>>>,
}

#[derive(Debug)]
struct Recent {
    ticks: Vec<Option<[Tick; 2]>>,
    indexes: Vec<Sorts>,
    next: usize,
}

/// An index for the solids and one for the others, and whether each has been filled.
#[derive(Debug, Default)]
struct Sorts([(Index, bool); 2]);

/// Which entities a query is after.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    All,
    Solids,
}

impl Sorts {
    fn near<I: Iterator<Item = (u32, Bounds)>>(
        &mut self,
        (region, wanted): (Region, Wanted),
        boxes: impl Fn(bool) -> I,
        mut visit: impl FnMut(u32),
    ) {
        let count = if wanted == Wanted::All { 2 } else { 1 };
        for ((index, is_filled), of_solids) in self.0[..count].iter_mut().zip([true, false]) {
            if !std::mem::replace(is_filled, true) {
                index.refill(boxes(of_solids));
            }
            index.expect_query();
            index.near(region, &mut visit);
        }
    }
}

impl Indexes {
    pub fn new(count: usize) -> Self {
        let recent =
            Recent { ticks: vec![None; count], indexes: (0..count).map(|_| Sorts::default()).collect(), next: 0 };
        Self { recent: recent.into(), resting: RefCell::default(), spare: RefCell::default() }
    }

    /// Forgets them all, since ticks now stand for other frames.
    pub fn clear(&mut self) {
        self.recent.get_mut().ticks.fill(None);
        self.resting.get_mut().clear();
    }

    /// The places in the older frame of the entities that may be in a region, some perhaps twice. Give the list back
    /// afterwards.
    pub(super) fn near(&self, stage: Stage, [older, newer]: [&Frame; 2], region: Region, wanted: Wanted) -> Vec<u32> {
        let Recent { ticks, indexes, next } = &mut *self.recent.borrow_mut();
        let key = Some([older.tick(), newer.tick()]);
        let mut newest_first = (0..=*next).rev().chain((*next + 1..ticks.len()).rev());
        let slot = newest_first.find(|&slot| ticks[slot] == key).unwrap_or_else(|| {
            *next = (*next + 1) % ticks.len();
            ticks[*next] = key;
            indexes[*next].0.iter_mut().for_each(|(_, is_filled)| *is_filled = false);
            *next
        });
        let mut found = self.resting_near(stage, older, region, wanted);
        found.reserve(older.active().len());
        let boxes = |of_solids| moving_boxes(stage, [older, newer], of_solids);
        indexes[slot].near((region, wanted), boxes, |place| found.push(place));
        found
    }

    /// The same for the entities that rest in a frame.
    pub(super) fn resting_near(&self, stage: Stage, frame: &Frame, region: Region, wanted: Wanted) -> Vec<u32> {
        let mut found = self.spare.borrow_mut().pop().unwrap_or_default();
        let Some(base) = frame.base() else { return found };
        let known = &mut *self.resting.borrow_mut();
        let slot = known.iter().position(|(other, _)| other.as_ptr() == Arc::as_ptr(base)).unwrap_or_else(|| {
            known.retain(|(other, _)| other.strong_count() > 0);
            known.push((Arc::downgrade(base), Sorts::default()));
            known.len() - 1
        });
        let boxes = |of_solids| {
            (0..).zip(base.iter()).filter_map(move |(row, it)| Some((row, box_of(stage, it, || None, of_solids)?)))
        };
        known[slot].1.near((region, wanted), boxes, |row| {
            let place = frame.index_of(base.identity_at(row as usize), row as usize);
            found.extend(place.filter(|&place| frame.is_resting(place)).map(|place| place as u32));
        });
        found
    }

    pub(super) fn give_back(&self, mut list: Vec<u32>) {
        list.clear();
        self.spare.borrow_mut().push(list);
    }
}

/// The boxes of the entities that are active in the older frame, or that leave their rest before the newer.
fn moving_boxes<'a>(
    stage: Stage<'a>,
    [older, newer]: [&'a Frame; 2],
    of_solids: bool,
) -> impl Iterator<Item = (u32, Bounds)> {
    let differences = older.base().into_iter().flat_map(move |_| newer.differences_from(older));
    let woken = differences.filter_map(|difference| match difference {
        Difference::Changed { older: place, .. } if older.is_resting(place) => Some(place),
        _ => None,
    });
    let mut shift = 0;
    // Only places go down the chain. A whole entity would be copied through memory, and that stalls.
    older.active().map(|(place, _)| place).chain(woken).filter_map(move |place| {
        let entity = older.at(place);
        let later = || {
            let found = newer.index_of(entity.identity, place.wrapping_add(shift))?;
            shift = found.wrapping_sub(place);
            Some(newer.at(found).record)
        };
        Some((place as u32, box_of(stage, entity, later, of_solids)?))
    })
}

/// If an entity is of this sort and can be met, a box around everywhere that it is on its way to a later state.
#[inline(always)]
fn box_of<'a>(
    stage: Stage,
    Entity { identity, record }: Entity<'a>,
    later: impl FnOnce() -> Option<RecordRef<'a>>,
    of_solids: bool,
) -> Option<Bounds> {
    let kind = stage.game.type_of(identity);
    if kind.is_none_or(|kind| kind.movement.is_none() && (kind.solid.is_some() || kind.body.is_some())) != of_solids {
        return None;
    } else if kind.is_none() {
        return Some(stage.level.platform(identity.id)?.range().grown(PADDING));
    }
    let extent = stage.extent_of(Entity { identity, record }).filter(|_| record.is_alive())?;
    let later = later().filter(|later| !later.is_teleport_from(record)).unwrap_or(record);
    let coasting = record.coasting_reach().max(later.coasting_reach());
    Some(extent.swept(record.position(), later.position()).grown(PADDING + coasting))
}
