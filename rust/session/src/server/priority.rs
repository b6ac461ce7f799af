//! Chooses which states a snapshot carries when not all of them fit.
//!
//! An entity's priority grows for as long as it is left out, so none starves. That of a near one grows faster.

use glam::Vec3;
use tickwire_wire::{Contents, Entity, Fate, SnapshotInput, SnapshotWriter};

use crate::game::Game;
use crate::rigid::PREDICTION_DISTANCE;

/// Within this many metres of the viewer, priority grows at half the highest rate or more.
const NEAR: f32 = 20.0;
/// The share of its priority that a state has, if it is on its way already and goes again only in case it is lost.
const REPEAT: f32 = 0.25;
/// Once this many states have not fitted, the snapshot is taken to be full, and the rest are not measured.
const MOST_MISFITS: usize = 16;

/// A snapshot names at most so many of the bodies that it leaves out.
const MOST_TOLD: usize = 256;

/// The bits that a snapshot has for its states.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Room {
    /// Within its budget.
    pub allowed: usize,
    /// Within the largest snapshot.
    pub most: usize,
}

/// Memory that is used again for each snapshot.
#[derive(Debug, Default)]
pub(crate) struct Priorities {
    /// Each planned state's priority, and its place in the plan.
    candidates: Vec<(f32, usize)>,
    fates: Vec<Fate>,
}

impl Priorities {
    /// Defers the planned states that there is no room for.
    pub fn choose(
        &mut self,
        game: &Game,
        writer: &mut SnapshotWriter,
        input: &SnapshotInput,
        contents: &mut Contents,
        room: Room,
    ) {
        let (frame, viewer) = (input.frame, contents.viewer);
        let eye = frame.index_of_id(viewer.focus()).map_or(Vec3::ZERO, |index| frame.at(index).record.position());
        self.candidates.clear();
        self.fates.clear();
        let mut told = 0;
        self.candidates.extend(writer.updates().iter().enumerate().map(|(place, update)| {
            let Entity { identity, record } = frame.at(update.index());
            let distance = record.position().distance(eye);
            // The client must not take the old state of a body that it predicts for the present one.
            let is_told = game.parts_of(identity).is_rigid() && distance < PREDICTION_DISTANCE && told < MOST_TOLD;
            told += usize::from(is_told);
            self.fates.push(if is_told { Fate::DeferredOpenly } else { Fate::Deferred });
            let gain = 0.1 + NEAR / (NEAR + distance);
            let gathered = gain * f32::from(update.waited()) * if update.is_repeat() { REPEAT } else { 1.0 };
            (if identity.id == viewer.own() { f32::INFINITY } else { gathered }, place)
        }));
        // The bits of a positive number sort as it does.
        self.candidates.sort_unstable_by_key(|&(priority, place)| u64::from(!priority.to_bits()) << 32 | place as u64);

        let mut spent = writer.most_framing_bits(told);
        let (mut chosen, mut has_sent_another, mut misfits) = (0, false, 0);
        for &(priority, place) in &self.candidates {
            let bits = writer.measure(input, place);
            let total = spent + bits + writer.most_framing_bits(chosen + 1);
            // What the client steers goes whatever it costs: prediction cannot wait. The neediest of the rest goes even
            // if it is larger than a small budget, so that it cannot starve.
            let is_steered = priority == f32::INFINITY;
            if is_steered || total <= if has_sent_another { room.allowed } else { room.most } {
                self.fates[place] = Fate::Carried;
                chosen += 1;
                spent += bits;
                has_sent_another |= !is_steered;
            } else if misfits == MOST_MISFITS {
                break;
            } else {
                misfits += 1;
            }
        }
        writer.defer(contents, &self.fates);
    }
}
