//! Learns from a speaker's packets how long to hold them.
//!
//! A packet's *offset* is when it arrived, less its place in the stream. On a perfect link all of a spurt's are equal.
//! Only recent ones count, so the estimate follows two clocks that drift apart.

use std::collections::VecDeque;

use super::{FRAME_TIME, MILLISECOND, Micros};

/// The packets among which the quickest is sought: one second.
const OFFSETS: usize = 50;
/// The packets whose lateness is remembered, from spurt to spurt: four seconds of speech.
const LATENESSES: usize = 200;
/// One packet in this many may come too late. Waiting for the very last would cost far more delay.
const LATE_ONE_IN: usize = 40;
const MARGIN: Micros = 10 * MILLISECOND;
const MAX_JITTER: Micros = 300 * MILLISECOND;
/// For this long after a loss, each frame also waits for the next, which holds its spare copy.
const LOSS_MEMORY: Micros = 10_000 * MILLISECOND;

#[derive(Default)]
pub(super) struct Arrivals {
    offsets: VecDeque<Micros>,
    latenesses: VecDeque<Micros>,
    sorted: Vec<Micros>,
    last_loss: Option<Micros>,
    quickest: Micros,
    hold: Micros,
}

impl Arrivals {
    /// A pause of unknown length has passed, so earlier offsets say nothing of later ones.
    pub fn start_spurt(&mut self) {
        self.offsets.clear();
    }

    pub fn note_loss(&mut self, at: Micros) {
        self.last_loss = Some(at);
    }

    pub fn note(&mut self, number: i64, at: Micros) {
        let offset = at - number * FRAME_TIME;
        remember(&mut self.offsets, offset, OFFSETS);
        self.quickest = self.offsets.iter().copied().fold(offset, Micros::min);
        remember(&mut self.latenesses, offset - self.quickest, LATENESSES);

        self.sorted.clear();
        self.sorted.extend(&self.latenesses);
        let rank = self.sorted.len() - 1 - self.sorted.len() / LATE_ONE_IN;
        let jitter = *self.sorted.select_nth_unstable(rank).1;
        let is_lossy = self.last_loss.is_some_and(|loss| at - loss < LOSS_MEMORY);
        self.hold = jitter.min(MAX_JITTER) + MARGIN + if is_lossy { FRAME_TIME } else { 0 };
    }

    /// The offset at which frames should play.
    pub fn target(&self) -> Micros {
        self.quickest + self.hold
    }

    /// How long that holds the quickest packets.
    pub fn hold(&self) -> Micros {
        self.hold
    }
}

pub(super) fn remember(recent: &mut VecDeque<Micros>, value: Micros, limit: usize) {
    if recent.len() == limit {
        recent.pop_front();
    }
    recent.push_back(value);
}
