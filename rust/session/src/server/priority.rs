//! Chooses which entities a snapshot carries when not all of them fit.
//!
//! An entity that is left out gathers priority until it is sent, so none starves. Near ones gather it faster.

use glam::Vec3;
use tickwire_wire::{
    Base, BitWriter, Entity, EntityId, Identity, MAX_SNAPSHOT_BYTES, Selection, SentWorld, SnapshotWriter,
};

use crate::settings::LEAST_STATE_BYTES;

/// Within this many metres of the viewer, an entity gathers priority at half the highest rate or more.
const NEAR: f32 = 20.0;
/// No header of a snapshot is longer than this.
const MOST_HEADER_BITS: usize = 384;
/// Once this many states have not fitted, the snapshot is taken to be full, and the rest are not measured.
const MOST_MISFITS: usize = 16;

#[derive(Debug)]
struct Candidate {
    index: usize,
    priority: f32,
    /// Its place in [`Priorities::gathered`].
    place: usize,
    /// Bits to exist for the client.
    to_exist: usize,
}

/// What each entity has gathered for one client.
#[derive(Debug, Default)]
pub(crate) struct Priorities {
    /// In the order of ids.
    gathered: Vec<(EntityId, f32)>,
    before: Vec<(EntityId, f32)>,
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
        chosen.select_all(wanted.frame.len());
        chosen.present.fill(false);
        chosen.fresh.fill(false);
        self.candidates.clear();
        std::mem::swap(&mut self.gathered, &mut self.before);
        self.gathered.clear();
        let mut before = self.before.iter().peekable();
        for index in wanted.selection.present.iter_ones() {
            if writer.is_free(wanted, index) {
                chosen.present.set(index, true);
                chosen.fresh.set(index, true);
                continue;
            }
            let Entity { identity, record } = wanted.frame.at(index);
            let gain = 0.1 + NEAR / (NEAR + record.position().distance(eye));
            while before.next_if(|(id, _)| *id < identity.id).is_some() {}
            let gathered = before.next_if(|(id, _)| *id == identity.id).map_or(0.0, |(_, old)| *old) + gain;
            let priority = if identity.id == viewer.own() { f32::INFINITY } else { gathered };
            let (place, to_exist) = (self.gathered.len(), writer.measure_entry(wanted, index, scratch));
            self.gathered.push((identity.id, gathered));
            self.candidates.push(Candidate { index, priority, place, to_exist });
        }
        // The bits of a positive number sort as it does.
        self.candidates.sort_unstable_by_key(|it| u64::from(!it.priority.to_bits()) << 32 | it.index as u64);

        let entries = writer.baseline.map_or(0, |baseline| baseline.selection.present.count_ones());
        let fixed = SnapshotWriter::<F>::FRAMING_BITS + entries * SnapshotWriter::<F>::ENTRY_BITS;
        let mut left = budget.saturating_sub(fixed).max(8 * LEAST_STATE_BYTES);
        // The list of what exists must never crowd state out. It takes newcomers while it fills under half of the
        // room, and keeps them up to three quarters, so that a header which grows by a few bits drops nobody.
        let (mut listed, most_listed, newcomers_until) = (0, left * 3 / 4, left / 2);
        for Candidate { index, to_exist, .. } in &mut self.candidates {
            let is_in = |world: SentWorld| world.index_of(wanted.frame.at(*index).identity, *index).is_some();
            if *to_exist == 0 || previous.is_some_and(is_in) && listed + *to_exist <= most_listed {
                listed += *to_exist;
                left -= std::mem::take(to_exist);
                chosen.present.set(*index, true);
            }
        }

        let (mut has_sent_another, mut misfits) = (false, 0);
        let mut most_left = (8 * MAX_SNAPSHOT_BYTES).saturating_sub(MOST_HEADER_BITS + fixed + listed);
        for &Candidate { index, priority, place, to_exist } in &self.candidates {
            // A newcomer is listed again in every snapshot until one is acknowledged. It waits for room in the list,
            // or it would push out another that is already on screen.
            let is_steered = priority == f32::INFINITY;
            if to_exist > 0 && listed + to_exist > newcomers_until && !is_steered {
                continue;
            }
            let state = writer.measure_state(wanted, index, scratch);
            // The neediest goes even if it is larger than a small budget, so that it cannot starve.
            let has_room = to_exist + state <= left || !has_sent_another && to_exist + state <= most_left;
            // What the client steers goes whatever it costs: prediction cannot wait.
            if has_room || is_steered {
                (left, listed) = (left.saturating_sub(to_exist + state), listed + to_exist);
                most_left = most_left.saturating_sub(to_exist + state);
                has_sent_another |= state > 0 && !is_steered;
                chosen.present.set(index, true);
                chosen.fresh.set(index, true);
                self.gathered[place].1 = 0.0;
            } else if misfits == MOST_MISFITS {
                break;
            } else {
                misfits += 1;
            }
        }
    }
}
