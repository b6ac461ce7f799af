//! What a graph remembers, as words of a record.
//!
//! A clock that runs is stored as the age at which it would have read zero, so its word changes only when it starts,
//! stops or jumps.

use arrayvec::ArrayVec;

use crate::MAX_STATE_WORDS;

/// A clock under a time scale that changes counts in this many parts of a tick.
pub(super) const FINE_STEPS: f64 = 64.0;
const FINE_BITS: u32 = 26;
/// A clock of loops goes back by half of its range at the end of it, which is hours away.
const LOOP_BITS: u32 = 20;
/// Clocks are wide enough for this many ticks a second.
const FASTEST_RATE: f64 = 128.0;
/// For how many ticks past its end a clock still reads right in a record that has not been renewed.
const STALE_TICKS: f64 = 128.0;
/// A clock that gains more than this in a tick has jumped, and is not blended.
const FASTEST_GAIN: f64 = 4.0;

/// One word of a graph's state. Zero is where it starts.
#[derive(Clone, Debug)]
pub struct Word {
    /// Unique in its graph.
    pub name: String,
    /// What it holds.
    pub kind: WordKind,
    /// Whether it mostly changes together with the word before it.
    pub follows: bool,
}

/// What a word holds.
#[derive(Clone, Debug)]
pub enum WordKind {
    /// A number of this many bits.
    Bits(u32),
    /// An index into these names.
    Choice(Vec<String>),
    /// A time.
    Clock(Clock),
}

/// Counts ticks. Unless it is fine, its lowest bit says whether it runs.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    /// Whether it counts parts of ticks, and so changes on each.
    pub(super) is_fine: bool,
    /// The seconds of animation in a second of ticks.
    pub(super) speed: f64,
    /// The seconds of animation after which nothing that reads it changes. It is infinite under a loop.
    pub(super) limit: f64,
}

impl WordKind {
    /// Whether it is a clock that changes on every tick.
    pub fn is_fine(&self) -> bool {
        matches!(self, Self::Clock(clock) if clock.is_fine)
    }
}

impl Word {
    /// How wide it is.
    pub fn bits(&self) -> u32 {
        match &self.kind {
            WordKind::Bits(bits) => *bits,
            WordKind::Choice(names) => (names.len().max(2) - 1).ilog2() + 1,
            WordKind::Clock(clock) if clock.is_fine => FINE_BITS,
            WordKind::Clock(clock) => clock.bits() + 1,
        }
    }

    fn read(&self, word: u32, age: u32) -> f64 {
        match &self.kind {
            WordKind::Bits(_) => word.into(),
            WordKind::Choice(names) => (if (word as usize) < names.len() { word } else { 0 }).into(),
            WordKind::Clock(clock) if clock.is_fine => {
                f64::from((word << (32 - FINE_BITS)) as i32 >> (32 - FINE_BITS)) / FINE_STEPS
            }
            WordKind::Clock(clock) if word & 1 == 1 => (age.wrapping_sub(word >> 1) & mask(clock.bits())).into(),
            WordKind::Clock(_) => (word >> 1).into(),
        }
    }

    fn write(&self, value: f64, runs: bool, age: u32) -> u32 {
        match &self.kind {
            WordKind::Clock(clock) if clock.is_fine => (value * FINE_STEPS) as i64 as u32 & mask(FINE_BITS),
            WordKind::Clock(clock) if runs => (age.wrapping_sub(value as u32) & mask(clock.bits())) << 1 | 1,
            WordKind::Clock(clock) => (value as u32 & mask(clock.bits())) << 1,
            _ => value as u32,
        }
    }
}

fn mask(bits: u32) -> u32 {
    (1 << bits) - 1
}

impl Clock {
    /// The seconds of ticks that it takes to reach its limit.
    fn span(&self) -> f64 {
        if self.speed == 0.0 { 0.0 } else { self.limit / self.speed.abs() }
    }

    fn bits(&self) -> u32 {
        (((self.span() * FASTEST_RATE + STALE_TICKS) as u32).ilog2() + 1).min(LOOP_BITS)
    }

    /// The nearest reading that it can hold, and whether that is its last.
    pub(super) fn settle(&self, ticks: f64, tick_seconds: f64) -> (f64, bool) {
        let last = self.span() / tick_seconds;
        if self.is_fine {
            let (steps, last) = (libm::round(ticks * FINE_STEPS), libm::ceil(last * FINE_STEPS - 0.01).max(0.0));
            return (if last.is_finite() { steps.clamp(0.0, last) } else { steps } / FINE_STEPS, false);
        }
        let (ticks, range) = (libm::round(ticks.max(0.0)), f64::from(1 << LOOP_BITS));
        match ticks {
            _ if ticks >= last => (libm::ceil(last), true),
            _ if ticks >= range - STALE_TICKS => (range / 2.0, false),
            _ => (ticks, false),
        }
    }
}

/// A graph's words in one record.
#[derive(Clone, Copy, Debug)]
pub struct Stored<'a> {
    /// One for each of [`Rig::words`](crate::Rig::words).
    pub words: &'a [u32],
    /// How many ticks the graph had run by then.
    pub age: u32,
}

/// A graph's state at one moment, which may lie between two ticks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    /// Clocks are in ticks.
    pub(super) values: ArrayVec<f64, MAX_STATE_WORDS>,
    pub(super) age: f64,
    pub(super) tick_seconds: f64,
}

impl State {
    pub(super) fn read(layout: &[Word], stored: Stored, tick_seconds: f64) -> Self {
        let values = layout.iter().zip(stored.words).map(|(each, &word)| each.read(word, stored.age)).collect();
        Self { values, age: stored.age.into(), tick_seconds }
    }

    /// Moves the clocks a share of the way to a record that is `gap` ticks newer. All else stays as it was.
    pub(super) fn blend(&mut self, layout: &[Word], newer: Stored, gap: f64, share: f64) {
        self.age += f64::from(newer.age.wrapping_sub(self.age as u32) as i32) * share;
        for ((value, each), &word) in self.values.iter_mut().zip(layout).zip(newer.words) {
            let WordKind::Clock(clock) = each.kind else { continue };
            let (gain, most) = (each.read(word, newer.age) - *value, FASTEST_GAIN * gap);
            *value += share
                * match clock.is_fine {
                    true if gain.abs() <= most => gain,
                    true => 0.0,
                    false if (0.0..=most).contains(&gain) => gain,
                    false => gap,
                };
        }
    }

    /// `running` has a bit for each clock that will gain a tick on the next.
    pub(super) fn write(&self, layout: &[Word], running: u128, words: &mut [u32]) {
        for (index, (word, each)) in words.iter_mut().zip(layout).enumerate() {
            *word = each.write(self.values[index], running >> index & 1 == 1, self.age as u32);
        }
    }

    pub(super) fn get(&self, word: usize) -> usize {
        self.values.get(word).map_or(0, |&value| value as usize)
    }

    pub(super) fn set(&mut self, word: usize, value: usize) {
        self.values[word] = value as f64;
    }

    /// What a clock reads, in seconds of ticks.
    pub(super) fn seconds(&self, clock: Option<usize>) -> f64 {
        clock.and_then(|clock| self.values.get(clock)).map_or(0.0, |ticks| ticks * self.tick_seconds)
    }
}
