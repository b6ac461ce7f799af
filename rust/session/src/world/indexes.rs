//! Spatial indexes over the pairs of snapshots that queries have lately asked about.

use std::cell::RefCell;

use tickwire_sim::{Bounds, Index, Region};
use tickwire_wire::{Entity, Frame, Tick};

use crate::moment::Stage;

/// Covers the rounding of a blend at the edge of the world.
const PADDING: f32 = 0.01;

/// Each is built on first use, and holds for every moment between its two ticks and for every client.
#[derive(Debug)]
pub(crate) struct Indexes {
    recent: RefCell<Recent>,
    /// Lists to gather results in. A query may run inside another's callback, so each takes its own.
    spare: RefCell<Vec<Vec<u32>>>,
}

#[derive(Debug)]
struct Recent {
    ticks: Vec<Option<[Tick; 2]>>,
    indexes: Vec<Pair>,
    next: usize,
}

#[derive(Debug, Default)]
struct Pair {
    solids: Index,
    others: Index,
}

/// Which entities a query is after.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    All,
    Solids,
}

impl Indexes {
    pub fn new(count: usize) -> Self {
        let recent =
            Recent { ticks: vec![None; count], indexes: (0..count).map(|_| Pair::default()).collect(), next: 0 };
        Self { recent: recent.into(), spare: RefCell::default() }
    }

    /// Forgets them all, since ticks now stand for other frames.
    pub fn clear(&mut self) {
        self.recent.get_mut().ticks.fill(None);
    }

    /// The places in the older frame of the entities that may be in a region. Give the list back afterwards.
    pub(super) fn near(&self, stage: Stage, [older, newer]: [&Frame; 2], region: Region, wanted: Wanted) -> Vec<u32> {
        let Recent { ticks, indexes, next } = &mut *self.recent.borrow_mut();
        let key = Some([older.tick(), newer.tick()]);
        let mut newest_first = (0..=*next).rev().chain((*next + 1..ticks.len()).rev());
        let slot = newest_first.find(|&slot| ticks[slot] == key).unwrap_or_else(|| {
            *next = (*next + 1) % ticks.len();
            ticks[*next] = key;
            indexes[*next].solids.refill(boxes(stage, [older, newer], true));
            indexes[*next].others.refill(boxes(stage, [older, newer], false));
            *next
        });
        let mut found = self.spare.borrow_mut().pop().unwrap_or_default();
        found.reserve(older.len());
        let Pair { solids, others } = &mut indexes[slot];
        for index in [solids].into_iter().chain((wanted == Wanted::All).then_some(others)) {
            index.expect_query();
            index.near(region, |place| found.push(place));
        }
        found
    }

    pub(super) fn give_back(&self, mut list: Vec<u32>) {
        list.clear();
        self.spare.borrow_mut().push(list);
    }
}

/// A box for each solid, or each other entity that can be met, around everywhere that it is between the two frames.
fn boxes<'a>(stage: Stage<'a>, [older, newer]: [&'a Frame; 2], of_solids: bool) -> impl Iterator<Item = (u32, Bounds)> {
    let mut guess = 0;
    older.iter().enumerate().filter_map(move |(place, Entity { identity, record })| {
        let kind = stage.game.type_of(identity);
        if kind.is_none_or(|kind| kind.movement.is_none() && kind.solid.is_some()) != of_solids {
            return None;
        } else if kind.is_none() {
            return Some((place as u32, stage.level.platform(identity.id)?.range().grown(PADDING)));
        }
        let extent = stage.game.extent_of(identity).filter(|_| record.is_alive())?;
        let later =
            newer.index_of(identity, guess).inspect(|found| guess = found + 1).map(|found| newer.at(found).record);
        let later = later.filter(|later| !later.is_teleport_from(record)).unwrap_or(record);
        Some((place as u32, extent.swept(record.position(), later.position()).grown(PADDING)))
    })
}
