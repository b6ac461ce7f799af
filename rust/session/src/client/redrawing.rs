//! Finds the entities whose views a frame may change, at a cost that leaves the idle ones out.

use tickwire_wire::{Difference, EntityId, Frame};

use super::Client;
use super::views::View;

#[derive(Debug, Default)]
pub(crate) struct Redrawing {
    /// The older of the two snapshots that the last frame blended.
    drawn: Frame,
    /// Those that are due in the next frame, whatever its snapshots hold.
    restless: Vec<EntityId>,
    /// Those that this frame visits.
    due: Vec<EntityId>,
    /// How many frames have been drawn.
    count: u64,
}

impl Redrawing {
    /// Begins a frame that blends two snapshots. What is then due is in the order of ids, and includes `others`.
    pub fn begin(&mut self, [older, newer]: [&Frame; 2], others: impl Iterator<Item = EntityId>) {
        self.due.clear();
        self.due.append(&mut self.restless);
        let arrived = older.differences_from(&self.drawn).map(|difference| match difference {
            Difference::Gone(index) => self.drawn.identity_at(index).id,
            Difference::New(index) | Difference::Changed { newer: index, .. } => older.identity_at(index).id,
        });
        let blending = newer.differences_from(older).filter_map(|difference| match difference {
            Difference::Changed { older: index, .. } => Some(older.identity_at(index).id),
            Difference::Gone(_) | Difference::New(_) => None,
        });
        self.due.extend(arrived.chain(blending).chain(others));
        self.due.sort_unstable();
        self.due.dedup();
        self.drawn.copy_from(older);
        self.count += 1;
    }

    pub fn due(&self) -> &[EntityId] {
        &self.due
    }

    /// Notes an entity that this frame has moved by other means, and that the next must put back.
    pub fn add(&mut self, id: EntityId) {
        self.due.push(id);
        self.keep(id);
    }

    /// Has the next frame visit an entity too.
    pub fn keep(&mut self, id: EntityId) {
        self.restless.push(id);
    }
}

impl Client {
    /// How many frames have been drawn in this level.
    pub fn frames_drawn(&self) -> u64 {
        self.presence().map_or(0, |presence| presence.views.redrawing.count)
    }

    /// The views that may have changed since [`Self::frames_drawn`] was `frames`. One with a rig always may. A caller
    /// that has missed a frame gets them all.
    pub fn views_changed_since(&self, frames: u64) -> impl Iterator<Item = &View> {
        let has_kept_up = self.frames_drawn().wrapping_sub(frames) <= 1;
        let due = self.presence().filter(|_| has_kept_up).map_or(&[][..], |presence| presence.views.redrawing.due());
        let all = if has_kept_up { &[][..] } else { self.views() };
        due.iter().filter_map(|&id| self.view(id)).chain(all)
    }
}
