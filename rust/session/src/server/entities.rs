//! Every entity of a match, and which of them have changed.

use tickwire_wire::EntityId;

use super::ServerEntity;
use super::marks::{Mark, Marks};
use crate::game::Game;
use crate::moment::Seen;
use crate::world::SAME_PLACE;

/// Every entity, in the order of their ids. Borrowing one to change it marks it, and a tick visits only marked ones.
#[derive(Debug, Default)]
pub(crate) struct Entities(pub List, Ledger);

/// The entities, to read.
#[derive(Debug, Default)]
#[allow(clippy::vec_box, reason = "removing one then shifts only pointers")]
pub(crate) struct List(Vec<Box<ServerEntity>>);

impl std::ops::Deref for List {
    type Target = [Box<ServerEntity>];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

#[derive(Debug, Default)]
struct Ledger {
    /// The same ids side by side, so that a search follows no pointers.
    ids: Vec<EntityId>,
    marks: Marks,
    /// Those that have been removed in this tick.
    gone: Vec<EntityId>,
    /// Whether one that navigation knew has been removed since it last looked.
    has_lost_solid: bool,
}

impl Entities {
    pub fn place_of(&self, id: EntityId) -> Option<usize> {
        self.1.ids.binary_search(&id).ok()
    }

    pub fn get(&self, id: EntityId) -> Option<&ServerEntity> {
        self.place_of(id).map(|place| &*self.0[place])
    }

    pub fn get_mut(&mut self, id: EntityId) -> Option<&mut ServerEntity> {
        self.place_of(id).map(|place| self.at_mut(place))
    }

    pub fn at_mut(&mut self, place: usize) -> &mut ServerEntity {
        self.1.marks.touch(place);
        &mut self.0.0[place]
    }

    /// The first place from `from` on that has a mark.
    pub fn next_marked(&self, mark: Mark, from: usize) -> Option<usize> {
        self.1.marks.next(mark, from)
    }

    /// The entities that have a mark, with their places. One that has changed in this tick may no longer deserve it.
    pub fn marked(&self, mark: Mark) -> impl Iterator<Item = (usize, &ServerEntity)> + Clone {
        let next = move |from| self.next_marked(mark, from);
        std::iter::successors(next(0), move |place| next(place + 1)).map(|place| (place, &*self.0[place]))
    }

    /// The entities that the rules may hide from someone, with their places.
    pub fn limited(&self) -> impl Iterator<Item = (usize, &ServerEntity)> {
        self.marked(Mark::Limited).filter(|(_, entity)| entity.exposure.is_limited())
    }

    /// Changes the entities that have a mark.
    pub fn change(&mut self, mark: Mark, mut change: impl FnMut(&mut ServerEntity)) {
        let mut from = 0;
        while let Some(place) = self.next_marked(mark, from) {
            change(self.at_mut(place));
            from = place + 1;
        }
    }

    /// Has navigation look at those that it has yet to, and says whether a solid has gone since. `look` may change only
    /// what navigation keeps in an entity, and returns whether it must look again.
    pub fn survey(&mut self, mut look: impl FnMut(&mut ServerEntity) -> bool) -> bool {
        let mut from = 0;
        while let Some(place) = self.next_marked(Mark::Unsurveyed, from) {
            self.1.marks.set(place, Mark::Unsurveyed, look(&mut self.0.0[place]));
            from = place + 1;
        }
        std::mem::take(&mut self.1.has_lost_solid)
    }

    /// The ids that have been removed in this tick, in order. Another entity may have taken one since.
    pub fn gone(&self) -> &[EntityId] {
        &self.1.gone
    }

    /// Notes that every change has been recorded and announced.
    pub fn end_tick(&mut self) {
        let (entities, Ledger { marks, gone, .. }) = (&mut self.0.0, &mut self.1);
        gone.clear();
        let mut from = 0;
        while let Some(place) = marks.next(Mark::Touched, from) {
            let entity = &mut entities[place];
            entity.low.mark_announced();
            marks.set(place, Mark::Touched, false);
            marks.set(place, Mark::Rider, entity.is_shown_as_rider());
            marks.set(place, Mark::Attached, entity.carrier().is_some());
            marks.set(place, Mark::Limited, entity.exposure.is_limited());
            marks.set(place, Mark::Sided, entity.team != 0);
            from = place + 1;
        }
    }

    /// Asks the processor for the characters' records all at once. They have left its cache since the last tick, and
    /// each command would otherwise wait for its own.
    pub fn prefetch_characters(&self) {
        self.0[..self.1.ids.partition_point(|id| id.is_player())].iter().for_each(|entity| entity.prefetch());
    }

    /// An entity that someone saw, unless the rules have since removed it, killed it or sent it away.
    fn still(&self, seen: &Seen) -> Option<&ServerEntity> {
        let live = self.get(seen.identity.id).filter(|live| live.identity() == seen.identity && live.is_alive())?;
        let was_placed = live.placed_since.is_none_or(|since| seen.view.older - since < 0);
        let is_away = was_placed && live.record.position().distance(seen.position()) > SAME_PLACE;
        (!is_away).then_some(live)
    }

    /// Whether an entity that someone saw is still there.
    pub fn stands(&self, seen: &Seen) -> bool {
        self.still(seen).is_some()
    }

    /// Whether it also has the life that it had then.
    pub fn can_be_hit(&self, seen: &Seen) -> bool {
        self.still(seen).and_then(|live| live.alive_since).is_some_and(|since| seen.view.older - since >= 0)
    }

    pub fn insert(&mut self, entity: ServerEntity, game: &Game) {
        let (identity, Ledger { ids, marks, .. }) = (entity.identity(), &mut self.1);
        let place = ids.binary_search(&identity.id).expect_err("the id is free");
        let kind = game.type_of(identity);
        ids.insert(place, identity.id);
        marks.insert(place);
        marks.set(place, Mark::Mover, kind.is_some_and(|kind| kind.movement.is_some()));
        marks.set(place, Mark::Rigged, kind.is_some_and(|kind| kind.rig.is_some()));
        self.0.0.insert(place, Box::new(entity));
    }

    pub fn remove(&mut self, id: EntityId) -> Option<ServerEntity> {
        let place = self.place_of(id)?;
        let Ledger { ids, marks, gone, has_lost_solid } = &mut self.1;
        ids.remove(place);
        marks.remove(place);
        gone.insert(gone.partition_point(|&other| other < id), id);
        *has_lost_solid |= self.0[place].stillness.is_some();
        Some(*self.0.0.remove(place))
    }
}
