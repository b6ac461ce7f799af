//! The node that plays one clip.

use super::build::{Builder, Place};
use super::{Flow, Layer, NodeDescription, Playback, Showing, State, TINY, Timing, Weights};
use crate::{Looping, RigError};

#[derive(Debug)]
pub(super) struct Play {
    pub clip: usize,
    playback: Playback,
    length: f64,
    looping: Looping,
    /// The word of its clock. With none, it reads the graph's age.
    clock: Option<usize>,
    speed: f64,
    staggers: bool,
}

pub(super) fn loops(playback: &Playback, builder: &Builder) -> bool {
    let own = builder.find_clip(&playback.clip).map_or(Looping::None, |clip| clip.looping);
    playback.timeline.map_or(own, |(_, looping)| looping) != Looping::None
}

impl Looping {
    /// Brings a time into a length.
    fn fold(self, seconds: f64, length: f64) -> f64 {
        let within = |period: f64| (seconds - libm::floor(seconds / period) * period).clamp(0.0, period);
        match self {
            Self::None => seconds.clamp(0.0, length),
            Self::Linear => within(length),
            Self::PingPong => length - (within(2.0 * length) - length).abs(),
        }
    }
}

impl Play {
    pub fn new<'a>(
        builder: &mut Builder<'a>,
        node: &NodeDescription,
        playback: &'a Playback,
        place: Place<'a>,
    ) -> Result<Self, RigError> {
        let (clip, source) = (builder.clip(&playback.clip)?, builder.find_clip(&playback.clip)?);
        let (length, looping) = playback.timeline.unwrap_or((source.seconds, source.looping));
        if !((1e-4..=3600.0).contains(&length) && playback.offset.abs() <= 3600.0) {
            return Err(node.fault("has a timeline of no length, or of over an hour; set its length and offset"));
        }
        if looping == Looping::Linear {
            source.check_in_place(builder.skeleton)?;
        }
        let limit = if looping == Looping::None { length } else { f64::INFINITY };
        let needs_time = place.is_timed || !builder.clips[clip].is_still();
        let clock = needs_time.then(|| builder.clock(place, limit)).flatten();
        let staggers = place.staggers && looping != Looping::None;
        Ok(Self { clip, playback: playback.clone(), length, looping, clock, speed: place.speed, staggers })
    }

    /// For how long it has played, in its own seconds.
    fn elapsed(&self, state: &State) -> f64 {
        // A graph shows the start of its clips on its first tick.
        let seconds =
            if self.clock.is_some() { state.seconds(self.clock) } else { (state.age - 1.0) * state.tick_seconds };
        (seconds + f64::from(self.playback.advances_on_start) * state.tick_seconds) * self.speed
    }

    pub fn timing(&self, state: &State, flow: Flow) -> Timing {
        let (elapsed, step) = (self.elapsed(state), flow.ticks * state.tick_seconds * self.speed);
        let (position, length) = (self.looping.fold(elapsed, self.length), self.length);
        let comes_round = position + step >= length - TINY || position < step && elapsed >= length;
        Timing { position, length, step, loops: self.looping != Looping::None, comes_round, is_endless: false }
    }

    pub fn show(&self, showing: &mut Showing, weights: &Weights) {
        let clip = &showing.graph.clips[self.clip];
        let elapsed = self.elapsed(showing.state) + if self.staggers { showing.stagger } else { 0.0 };
        let stretch = if self.playback.stretches { clip.seconds / self.length } else { 1.0 };
        let position = (self.looping.fold(elapsed, self.length) + self.playback.offset) * stretch;
        let seconds = self.looping.fold(position, clip.seconds);
        let frame = clip.frame(if self.playback.backward { clip.seconds - seconds } else { seconds });
        showing.layers.push(Layer { clip: self.clip, frame, weights: weights.clone() });
    }
}
