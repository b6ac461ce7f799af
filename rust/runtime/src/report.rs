//! A server's measurements, as they cross to another thread.

use std::time::Duration;

use tickwire_session::{ConnectionStats, Phase, ServerStats};
use tickwire_transport::{Traffic, monotonic_now};
use tickwire_wire::Tick;

/// What a server has measured so far.
#[derive(Clone, Debug, Default)]
pub struct ServerReport {
    /// The match's totals.
    pub stats: ServerStats,
    /// The tick that ran last.
    pub tick: Tick,
    /// The mean time of a whole tick, from packets in to packets out.
    pub tick_mean: Duration,
    /// The time that 99 ticks in 100 stayed within.
    pub tick_p99: Duration,
    /// The time that each [`Phase`] has taken, over all ticks.
    pub phases: [Duration; Phase::NAMES.len()],
    /// Humans in the roster.
    pub players: usize,
    /// Bots in the roster.
    pub bots: usize,
    /// Entities that the rules have spawned.
    pub entities: usize,
    /// Each human's link.
    pub links: Vec<(ConnectionStats, Traffic)>,
    /// All links together.
    pub traffic: Traffic,
    /// The game's own figures.
    pub figures: Vec<(String, f64)>,
    /// Those of the server's companions.
    pub companion_figures: Vec<(&'static str, f64)>,
}

/// Adds up the real time that each phase of a tick takes. Nothing in the match depends on it.
#[derive(Debug, Default)]
pub(crate) struct PhaseTimes {
    pub totals: [Duration; Phase::NAMES.len()],
    since: Duration,
}

impl PhaseTimes {
    pub fn begin(&mut self) {
        self.since = monotonic_now();
    }

    pub fn end(&mut self, phase: Phase) {
        let began = std::mem::replace(&mut self.since, monotonic_now());
        self.totals[phase as usize] += self.since - began;
    }
}

/// Each doubling of time has this many buckets, so a percentile is within 3%.
const STEPS: u32 = 32;

/// A histogram of tick times that never grows.
#[derive(Debug)]
pub struct TickTimes {
    buckets: [u32; 24 * STEPS as usize],
    total: Duration,
    count: u64,
}

impl Default for TickTimes {
    fn default() -> Self {
        Self { buckets: [0; _], total: Duration::ZERO, count: 0 }
    }
}

impl TickTimes {
    /// Counts one tick.
    pub fn add(&mut self, time: Duration) {
        let bucket = ((time.as_secs_f64() * 1e6).max(1.0).log2() * f64::from(STEPS)).ceil() as usize;
        let bucket = &mut self.buckets[bucket.min(24 * STEPS as usize - 1)];
        (*bucket, self.total, self.count) = (bucket.saturating_add(1), self.total + time, self.count + 1);
    }

    /// The mean.
    pub fn mean(&self) -> Duration {
        self.total.div_f64(self.count.max(1) as f64)
    }

    /// The time that this share of ticks stayed within, rounded up.
    pub fn percentile(&self, share: f64) -> Duration {
        let mut left = (self.count as f64 * share).ceil() as u64;
        let bucket = self.buckets.iter().position(|&count| {
            left = left.saturating_sub(count.into());
            left == 0
        });
        Duration::from_secs_f64((bucket.unwrap_or(0) as f64 / f64::from(STEPS)).exp2() / 1e6)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mean_is_exact_and_a_percentile_is_within_three_percent() {
        let mut times = TickTimes::default();
        (1..=1000).for_each(|step| times.add(Duration::from_micros(10 * step)));
        assert_eq!(times.mean().as_micros(), 5005);
        assert!((9900..10_200).contains(&times.percentile(0.99).as_micros()));
    }
}
