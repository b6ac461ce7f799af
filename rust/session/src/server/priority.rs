//! Chooses which entities a snapshot carries when not all of them fit.
//!
//! An entity that is left out gathers priority until it is sent, so none starves. Near ones gather it faster.

use std::collections::HashMap;

use glam::Vec3;
use tickwire_wire::{
    Base, BitWriter, Entity, EntityId, Identity, MAX_SNAPSHOT_BYTES, Selection, SentWorld, SnapshotWriter,
};

use crate::settings::LEAST_STATE_BYTES;

/// Within this many metres of the viewer, an entity gathers priority at half the highest rate or more.
const NEAR: f32 = 20.0;
/// No header of a snapshot is longer than this.
const MOST_HEADER_BITS: usize = 384;

#[derive(Debug)]
struct Candidate {
    index: usize,
    priority: f32,
    /// Bits to exist for the client, and bits for its state.
    cost: (usize, usize),
}

/// What each entity has gathered for one client.
#[derive(Debug, Default)]
pub(crate) struct Priorities {
    gathered: HashMap<EntityId, f32>,
    candidates: Vec<Candidate>,
}

impl Priorities {
    /// Writes to `chosen` the part of `wanted` that fits in `budget` bits. What the client was shown in `previous`
    /// stays in its world where there is room to say so, even if its state must wait.
    pub fn choose<'a, F: Fn(Identity) -> Option<Base<'a>>>(
        &mut self,
        writer: &SnapshotWriter<'a, F>,
        wanted: SentWorld<'a>,
        previous: Option<SentWorld>,
        budget: usize,
        scratch: &mut BitWriter,
        chosen: &mut Selection,
    ) {
        let viewer = wanted.viewer;
        let eye = wanted.frame.index_of_id(viewer.focus());
        let eye = eye.map_or(Vec3::ZERO, |index| wanted.frame.at(index).record.position());
        self.candidates.clear();
        for index in wanted.selection.present.iter_ones() {
            let Entity { identity, record } = wanted.frame.at(index);
            let gain = 0.1 + NEAR / (NEAR + record.position().distance(eye));
            let gathered = self.gathered.get(&identity.id).unwrap_or(&0.0) + gain;
            let priority = if identity.id == viewer.own() { f32::INFINITY } else { gathered };
            self.candidates.push(Candidate { index, priority, cost: writer.measure(wanted, index, scratch) });
        }
        self.candidates.sort_unstable_by(|a, b| b.priority.total_cmp(&a.priority).then(a.index.cmp(&b.index)));

        let entries = writer.baseline.map_or(0, |baseline| baseline.selection.present.count_ones());
        let fixed = SnapshotWriter::<F>::FRAMING_BITS + entries * SnapshotWriter::<F>::ENTRY_BITS;
        let mut left = budget.saturating_sub(fixed).max(8 * LEAST_STATE_BYTES);
        chosen.select_all(wanted.frame.len());
        chosen.present.fill(false);
        chosen.fresh.fill(false);
        // The list of what exists must never crowd state out. It takes newcomers while it fills under half of the
        // room, and keeps them up to three quarters, so that a header which grows by a few bits drops nobody.
        let (mut listed, most_listed, newcomers_until) = (0, left * 3 / 4, left / 2);
        for Candidate { index, cost: (to_exist, _), .. } in &mut self.candidates {
            let was_shown =
                previous.is_some_and(|world| world.index_of(wanted.frame.at(*index).identity, *index).is_some());
            if *to_exist == 0 || was_shown && listed + *to_exist <= most_listed {
                listed += *to_exist;
                left -= std::mem::take(to_exist);
                chosen.present.set(*index, true);
            }
        }

        self.gathered.clear();
        let mut has_sent_another = false;
        let mut most_left = (8 * MAX_SNAPSHOT_BYTES).saturating_sub(MOST_HEADER_BITS + fixed + listed);
        for &Candidate { index, priority, cost: (to_exist, state) } in &self.candidates {
            // A newcomer is listed again in every snapshot until one is acknowledged. It waits for room in the list,
            // or it would push out another that is already on screen.
            // The neediest goes even if it is larger than a small budget, so that it cannot starve.
            let has_room = to_exist + state <= left || !has_sent_another && to_exist + state <= most_left;
            let fits = has_room && (to_exist == 0 || listed + to_exist <= newcomers_until);
            // What the client steers goes whatever it costs: prediction cannot wait.
            if fits || priority == f32::INFINITY {
                (left, listed) = (left.saturating_sub(to_exist + state), listed + to_exist);
                most_left = most_left.saturating_sub(to_exist + state);
                has_sent_another |= state > 0 && priority.is_finite();
                chosen.present.set(index, true);
                chosen.fresh.set(index, true);
            } else {
                self.gathered.insert(wanted.frame.at(index).identity.id, priority);
            }
        }
    }
}
