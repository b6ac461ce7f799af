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
    indexes: Vec<Index>,
    next: usize,
}

impl Indexes {
    pub fn new(count: usize) -> Self {
        let recent =
            Recent { ticks: vec![None; count], indexes: (0..count).map(|_| Index::default()).collect(), next: 0 };
        Self { recent: recent.into(), spare: RefCell::default() }
    }

    /// Forgets them all, since ticks now stand for other frames.
    pub fn clear(&mut self) {
        self.recent.get_mut().ticks.fill(None);
    }

    /// The places in the older frame of the entities that may be in a region. Give the list back afterwards.
    pub(super) fn near(&self, stage: Stage, [older, newer]: [&Frame; 2], region: Region) -> Vec<u32> {
        let Recent { ticks, indexes, next } = &mut *self.recent.borrow_mut();
        let wanted = Some([older.tick(), newer.tick()]);
        let slot = ticks.iter().position(|&held| held == wanted).unwrap_or_else(|| {
            *next = (*next + 1) % ticks.len();
            ticks[*next] = wanted;
            indexes[*next].refill(boxes(stage, older, newer));
            *next
        });
        let mut found = self.spare.borrow_mut().pop().unwrap_or_default();
        found.reserve(older.len());
        indexes[slot].expect_query();
        indexes[slot].near(region, |place| found.push(place));
        found
    }

    pub(super) fn give_back(&self, mut list: Vec<u32>) {
        list.clear();
        self.spare.borrow_mut().push(list);
    }
}

/// A box for each entity that can be met, around everywhere that it is between the two frames.
fn boxes<'a>(stage: Stage<'a>, older: &'a Frame, newer: &'a Frame) -> impl Iterator<Item = (u32, Bounds)> {
    let mut guess = 0;
    older.iter().enumerate().filter_map(move |(place, Entity { identity, record })| {
        if stage.game.type_of(identity).is_none() {
            return Some((place as u32, stage.level.platform(identity.id)?.range().grown(PADDING)));
        }
        let extent = stage.game.extent_of(identity).filter(|_| record.is_alive())?;
        let later =
            newer.index_of(identity, guess).inspect(|found| guess = found + 1).map(|found| newer.at(found).record);
        let later = later.filter(|later| !later.is_teleport_from(record)).unwrap_or(record);
        Some((place as u32, extent.swept(record.position(), later.position()).grown(PADDING)))
    })
}
