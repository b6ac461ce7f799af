//! Makes a frame from the one before, at the cost of what is active.

use std::sync::Arc;

use super::{Frame, RESTING};
use crate::entity::{EntityId, Identity};
use crate::record::{Entity, RecordRef};
use crate::time::Tick;

/// An entity may rest once it has been the same in this many frames.
const STILL_FRAMES: u8 = 30;
/// Fewer entities than this are not worth a new base, so a small match never has one.
const FEWEST_RESTING: usize = 64;
/// A new base, with what is worked out from it, costs about as much as copying every record this many times.
const COST_OF_A_BASE: usize = 8;

/// A frame that is being made. Name what differs in the order of ids, and then [`Self::finish`] it.
#[must_use = "the frame lacks entities until it is finished"]
pub struct NextFrame<'a> {
    frame: &'a mut Frame,
    previous: &'a Frame,
    /// The first entity of the previous frame, and the first of its rows, that have yet to be dealt with.
    index: usize,
    row: usize,
    /// How many active entities could rest.
    idle: usize,
}

impl Frame {
    /// Starts to become the frame of `tick`, which is `previous` but for what is then set and removed.
    pub fn follow<'a>(&'a mut self, previous: &'a Frame, tick: Tick) -> NextFrame<'a> {
        self.tick = tick;
        self.rows.clear();
        self.words.clear();
        self.places.clear();
        // Cloning an equal pointer would still touch the count, which other threads share.
        if self.base.as_ref().map(Arc::as_ptr) != previous.base.as_ref().map(Arc::as_ptr) {
            self.base.clone_from(&previous.base);
        }
        NextFrame { frame: self, previous, index: 0, row: 0, idle: 0 }
    }

    /// The same frame with all of its entities resting, for others to follow. It must have no base yet.
    pub fn into_resting(self) -> Self {
        assert!(self.base.is_none(), "a base has no base");
        let places = (0..self.len() as u16).map(|row| RESTING | row).collect();
        Self { tick: self.tick, places, base: Some(Arc::new(self)), ..Self::default() }
    }

    /// Moves every entity that rests, or could, into a new base.
    fn renew_base(&mut self) {
        let old = std::mem::take(self);
        let stirs = |index| !old.is_resting(index) && old.locate(index).1.still < STILL_FRAMES;
        let mut base = Frame::default();
        for index in (0..old.len()).filter(|&index| !stirs(index)) {
            base.push_row(old.at(index), STILL_FRAMES);
        }
        self.tick = old.tick;
        self.base = (!base.is_empty()).then(|| Arc::new(base));
        for index in 0..old.len() {
            if stirs(index) {
                self.push_row(old.at(index), old.locate(index).1.still);
            } else {
                self.places.push(RESTING | (index - self.rows.len()) as u16);
            }
        }
    }
}

impl NextFrame<'_> {
    /// Gives an entity this record. It replaces whichever entity had the id.
    #[inline]
    pub fn set(&mut self, identity: Identity, record: RecordRef) {
        if self.keep_below(identity.id) {
            let before = self.previous.at(self.index);
            if before.identity == identity && before.record == record {
                return self.keep_up_to(self.index + 1);
            }
            self.pass_one();
        }
        self.frame.push_row(Entity { identity, record }, 0);
    }

    /// Gives the entity at an index of the previous frame another record, and returns its words.
    #[inline]
    pub(crate) fn replace(&mut self, index: usize, entity: Entity) -> &mut [u32] {
        self.keep_up_to(index);
        self.pass_one();
        self.frame.push_row(entity, 0)
    }

    /// Leaves out the entity with this id, if there is one.
    pub fn remove(&mut self, id: EntityId) {
        if self.keep_below(id) {
            self.pass_one();
        }
    }

    /// Keeps the entities that were not named.
    pub fn finish(mut self) {
        self.keep_up_to(self.previous.len());
        let frame = self.frame;
        let resting = frame.len() - frame.rows.len();
        let outdated = frame.base.as_ref().map_or(0, |base| base.len() - resting);
        let misplaced = self.idle + if outdated > resting { outdated } else { 0 };
        frame.waste = if misplaced < FEWEST_RESTING { 0 } else { self.previous.waste + misplaced };
        if frame.waste > COST_OF_A_BASE * frame.len() {
            frame.renew_base();
        }
    }

    /// Keeps the entities below an id, and says whether the next one has it.
    #[inline]
    fn keep_below(&mut self, id: EntityId) -> bool {
        let next_id =
            |this: &Self| (this.index < this.previous.len()).then(|| this.previous.identity_at(this.index).id);
        if next_id(self).is_some_and(|next| next < id) {
            self.keep_up_to(self.previous.count_below(id));
        }
        next_id(self) == Some(id)
    }

    #[inline]
    fn pass_one(&mut self) {
        self.row += usize::from(!self.previous.is_resting(self.index));
        self.index += 1;
    }

    #[inline]
    fn keep_up_to(&mut self, end: usize) {
        let previous = self.previous;
        while self.index < end {
            match previous.rows.get(self.row) {
                Some(row) if usize::from(row.index) == self.index => {
                    self.idle += usize::from(row.still >= STILL_FRAMES);
                    self.frame.push_row(previous.entity(row), row.still.saturating_add(1));
                    self.pass_one();
                }
                next_active => {
                    let run_end = next_active.map_or(end, |row| end.min(row.index.into()));
                    self.frame.places.extend_from_slice(&previous.places[self.index..run_end]);
                    self.index = run_end;
                }
            }
        }
    }
}
