//! The records of many entities at one tick, in two flat arrays.

use crate::entity::{EntityId, Identity};
use crate::record::{Entity, Record, RecordRef};
use crate::time::Tick;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Entry {
    identity: Identity,
    start: u32,
    end: u32,
}

/// Entities in the order of their ids. Clearing a frame keeps its memory.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    tick: Tick,
    entries: Vec<Entry>,
    words: Vec<u32>,
}

impl Frame {
    /// Empties the frame for another tick.
    pub fn reset(&mut self, tick: Tick) {
        self.tick = tick;
        self.entries.clear();
        self.words.clear();
    }

    /// Becomes a copy of `other`, in the memory that it has.
    pub fn copy_from(&mut self, other: &Self) {
        self.tick = other.tick;
        self.entries.clone_from(&other.entries);
        self.words.clone_from(&other.words);
    }

    /// The tick whose end it shows.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Adds an entity whose id is above all so far, and returns its words.
    pub fn push(&mut self, identity: Identity, record: RecordRef) -> &mut [u32] {
        let start = self.words.len();
        self.words.extend_from_slice(record.0);
        self.entries.push(Entry { identity, start: start as u32, end: self.words.len() as u32 });
        &mut self.words[start..]
    }

    /// How many entities it holds.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The entity at an index.
    #[inline]
    pub fn at(&self, index: usize) -> Entity<'_> {
        let Entry { identity, start, end } = self.entries[index];
        Entity { identity, record: Record(&self.words[start as usize..end as usize]) }
    }

    /// Every entity.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Entity<'_>> {
        (0..self.len()).map(|index| self.at(index))
    }

    /// The index of the entity with this id.
    pub fn index_of_id(&self, id: EntityId) -> Option<usize> {
        // Ids are given out in order, so in a crowd the id itself often says how far from the end it is.
        let from_end = self.entries.last()?.identity.id.0.checked_sub(id.0)?;
        let guess = (self.len() - 1).saturating_sub(from_end as usize);
        if self.entries[guess].identity.id == id {
            return Some(guess);
        }
        self.entries.binary_search_by_key(&id, |entry| entry.identity.id).ok()
    }

    /// The index of this very entity. Neighbouring frames rarely differ, so its index in one is a good `guess`.
    #[inline]
    pub fn index_of(&self, identity: Identity, guess: usize) -> Option<usize> {
        let is_it = |&index: &usize| self.entries.get(index).is_some_and(|entry| entry.identity == identity);
        Some(guess).filter(is_it).or_else(|| self.index_of_id(identity.id).filter(is_it))
    }
}
