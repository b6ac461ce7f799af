//! An area that stands still with nothing near is not tested, until something comes.

use tickwire_sim::{Bounds, Region};
use tickwire_wire::{Difference, Frame};

use super::sensing::NEAR;
use super::{Area, AreaId, Areas};
use crate::moment::Stage;
use crate::server::Entities;
use crate::server::marks::Mark;

/// An entity that appears is met from the test after next, so an area stays awake for this many.
const ALERT_TESTS: u8 = 3;
/// Fewer areas than this are not worth a new index.
const FEWEST_SETTLING: usize = 8;

impl Area {
    pub(super) fn wake(&mut self, place: usize, awake: &mut Vec<(AreaId, usize)>) {
        if std::mem::replace(&mut self.alertness, ALERT_TESTS) == 0 {
            awake.push((self.id, place));
        }
    }

    /// Its box, if it is at work.
    pub(super) fn reach(&self) -> Option<Bounds> {
        self.now.map(|now| self.bounds(now))
    }

    /// Whether it has been left alone for so long that it would sleep, were it settled.
    fn is_drowsy(&self) -> bool {
        self.alertness == 1
    }
}

impl Areas {
    fn any_sleeps(&self) -> bool {
        self.awake.len() < self.all.len()
    }

    /// Leaves the awake in the order of their ids.
    pub(super) fn sort_awake(&mut self) {
        self.awake.retain(|&(id, place)| self.all.get(place).is_some_and(|area| area.id == id));
        self.awake.sort_unstable();
    }

    /// Wakes the areas of the entities that have changed or gone in this tick.
    pub(super) fn wake_carried(&mut self, entities: &Entities) {
        self.sort_awake();
        if self.any_sleeps() {
            let touched = entities.marked(Mark::Touched).map(|(_, entity)| entity.identity().id);
            for id in touched.chain(entities.gone().iter().copied()) {
                for &(_, place) in self.by_entity.range((id, 0)..=(id, usize::MAX)) {
                    self.all[place].wake(place, &mut self.awake);
                }
            }
        }
    }

    /// Wakes the areas that an entity or another area has come near between two frames.
    pub(super) fn wake_approached(&mut self, stage: Stage, before: &Frame, now: &Frame) {
        if !self.any_sleeps() {
            return;
        }
        for index in 0..self.awake.len() {
            let area = &self.all[self.awake[index].1];
            // One that has merely been woken is drowsier by its next test, so waking does not spread.
            let is_stirred = area.filter.layers != 0 && area.alertness == ALERT_TESTS;
            area.reach().filter(|_| is_stirred).into_iter().for_each(|bounds| self.wake_near(bounds));
        }
        for difference in now.differences_from(before) {
            let (was, is) = match difference {
                Difference::Gone(_) => continue,
                Difference::New(index) => (now.at(index), now.at(index)),
                Difference::Changed { older, newer } => (before.at(older), now.at(newer)),
            };
            let from = if is.record.is_teleport_from(was.record) { is } else { was };
            if let Some(extent) = stage.game.extent_of(is.identity) {
                self.wake_near(extent.swept(from.record.position(), is.record.position()));
            }
        }
    }

    fn wake_near(&mut self, bounds: Bounds) {
        let Self { all, awake, settled, .. } = self;
        // The rest covers the padding of the world's index.
        settled.near(Region::Within(bounds.grown(NEAR + 0.1)), |place| {
            if let Some(area) = all.get_mut(place as usize).filter(|area| area.settled.is_some()) {
                area.wake(place as usize, awake);
            }
        });
    }

    /// Ends a test: areas that have been alone for long enough fall asleep.
    pub(super) fn doze(&mut self) {
        let Self { all, awake, .. } = self;
        let mut settling = 0;
        awake.retain(|&(_, place)| {
            let area = &mut all[place];
            let is_needed = area.has_company || area.now.is_some_and(|now| now.has_viewer());
            let is_loose = area.now.is_some() && area.settled.is_none();
            settling += usize::from(area.is_drowsy() && is_loose && !is_needed);
            area.alertness = (area.alertness - 1).max((is_needed || is_loose).into());
            area.alertness > 0
        });
        self.waste = if settling < FEWEST_SETTLING { 0 } else { self.waste + settling };
        if self.waste > self.all.len() {
            self.settle();
        }
    }

    fn settle(&mut self) {
        for (_, area) in self.all.iter_mut().filter(|(_, area)| area.is_drowsy()) {
            area.settled = area.reach();
        }
        self.settled.refill(self.all.iter().filter_map(|(place, area)| Some((place as u32, area.settled?))));
        self.settled.prepare();
        self.waste = 0;
    }
}
