//! The records of many entities at one tick. Those that have long been still are shared with other frames.

mod differences;
mod next;

use std::sync::Arc;

pub use differences::Difference;
pub use next::NextFrame;

use crate::entity::{EntityId, Identity, MAX_ENTITIES};
use crate::record::{Entity, Record, RecordRef};
use crate::time::Tick;

/// Marks a place that is in the base.
const RESTING: u16 = 1 << 15;
const _: () = assert!(MAX_ENTITIES <= RESTING as usize);

/// An entity whose record the frame holds itself.
#[derive(Clone, Copy, Debug)]
struct Row {
    identity: Identity,
    start: u32,
    end: u32,
    /// Its index among all the frame's entities.
    index: u16,
    /// For how many frames it has not changed.
    still: u8,
}

/// Entities in the order of their ids. Clearing a frame keeps its memory.
///
/// Fill one with [`Self::reset`] and [`Self::push`], or make it from the one before with [`Self::follow`]. The second
/// way moves entities that stay the same into a *base*, which later frames share. They are then *resting*, and cost a
/// frame two bytes each. The rest are *active*.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    tick: Tick,
    rows: Vec<Row>,
    words: Vec<u32>,
    base: Option<Arc<Frame>>,
    /// If there is a base, each entity's row: here, or with [`RESTING`] there.
    places: Vec<u16>,
    /// How many copies of records a new base would have spared so far.
    waste: usize,
}

impl Frame {
    /// Empties the frame for another tick.
    pub fn reset(&mut self, tick: Tick) {
        self.tick = tick;
        self.rows.clear();
        self.words.clear();
        self.base = None;
        self.places.clear();
        self.waste = 0;
    }

    /// Becomes a copy of `other`, in the memory that it has.
    pub fn copy_from(&mut self, other: &Self) {
        self.tick = other.tick;
        self.rows.clone_from(&other.rows);
        self.words.clone_from(&other.words);
        self.base.clone_from(&other.base);
        self.places.clone_from(&other.places);
        self.waste = other.waste;
    }

    /// The tick whose end it shows.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Adds an entity whose id is above all so far, and returns its words.
    #[inline]
    pub fn push(&mut self, identity: Identity, record: RecordRef) -> &mut [u32] {
        self.push_row(Entity { identity, record }, 0)
    }

    #[inline]
    fn push_row(&mut self, Entity { identity, record }: Entity, still: u8) -> &mut [u32] {
        let (start, index) = (self.words.len(), self.len() as u16);
        if self.base.is_some() {
            self.places.push(self.rows.len() as u16);
        }
        self.words.extend_from_slice(record.0);
        self.rows.push(Row { identity, start: start as u32, end: self.words.len() as u32, index, still });
        &mut self.words[start..]
    }

    /// How many entities it holds.
    #[inline]
    pub fn len(&self) -> usize {
        if self.base.is_some() { self.places.len() } else { self.rows.len() }
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The frame that holds the row of the entity at an index, and that row.
    #[inline]
    fn locate(&self, index: usize) -> (&Self, &Row) {
        let Some(base) = &self.base else { return (self, &self.rows[index]) };
        let place = self.places[index];
        let holder = if place & RESTING == 0 { self } else { base };
        (holder, &holder.rows[usize::from(place & !RESTING)])
    }

    #[inline]
    fn entity(&self, row: &Row) -> Entity<'_> {
        Entity { identity: row.identity, record: Record(&self.words[row.start as usize..row.end as usize]) }
    }

    /// The entity at an index.
    #[inline]
    pub fn at(&self, index: usize) -> Entity<'_> {
        let (holder, row) = self.locate(index);
        holder.entity(row)
    }

    /// Which entity is at an index.
    #[inline]
    pub fn identity_at(&self, index: usize) -> Identity {
        self.locate(index).1.identity
    }

    /// Every entity.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Entity<'_>> {
        (0..self.len()).map(|index| self.at(index))
    }

    /// The entities that are not resting, each with its index.
    pub fn active(&self) -> impl ExactSizeIterator<Item = (usize, Entity<'_>)> {
        self.rows.iter().map(|row| (usize::from(row.index), self.entity(row)))
    }

    /// Whether the entity at an index is as the base has it.
    #[inline]
    pub fn is_resting(&self, index: usize) -> bool {
        self.places.get(index).is_some_and(|place| place & RESTING != 0)
    }

    /// The resting entities, among others that have since changed or gone. It is seldom replaced, so what is worked
    /// out from it can be kept while [`Arc::ptr_eq`] holds.
    pub fn base(&self) -> Option<&Arc<Frame>> {
        self.base.as_ref()
    }

    /// How many entities have an id below this.
    pub fn count_below(&self, id: EntityId) -> usize {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.identity_at(middle).id < id { low = middle + 1 } else { high = middle }
        }
        low
    }

    /// The index of the entity with this id.
    pub fn index_of_id(&self, id: EntityId) -> Option<usize> {
        // Ids are given out in order, so in a crowd the id itself often says how far from the end it is.
        let last = self.len().checked_sub(1)?;
        let guess = last.saturating_sub(self.identity_at(last).id.0.checked_sub(id.0)? as usize);
        let is_it = |&index: &usize| self.identity_at(index).id == id;
        Some(guess).filter(is_it).or_else(|| Some(self.count_below(id)).filter(is_it))
    }

    /// The index of this very entity. Neighbouring frames rarely differ, so its index in one is a good `guess`.
    #[inline]
    pub fn index_of(&self, identity: Identity, guess: usize) -> Option<usize> {
        let is_it = |&index: &usize| index < self.len() && self.identity_at(index) == identity;
        Some(guess).filter(is_it).or_else(|| self.index_of_id(identity.id).filter(is_it))
    }
}

impl PartialEq for Frame {
    fn eq(&self, other: &Self) -> bool {
        self.tick == other.tick && self.differences_from(other).next().is_none()
    }
}

#[cfg(test)]
mod tests;
