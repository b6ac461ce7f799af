//! Chooses how often one connection gets a snapshot, and how large that may be.

use std::time::Duration;

use tickwire_bucket::Bucket;
use tickwire_wire::{MAX_SNAPSHOT_BYTES, PART_BYTES, TickRate};

use crate::settings::*;

/// What the server knows of a connection on one tick.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LinkQuality {
    /// The share of packets lost, holes aside.
    pub loss: f32,
    /// The bytes a second that the link carries, if it has been found to be narrow.
    pub limit: Option<f32>,
    /// Whether the client has acknowledged a snapshot lately, so that the next can be a delta.
    pub has_baseline: bool,
    /// Whether its acknowledgements have stopped.
    pub is_silent: bool,
}

/// The bytes that a snapshot of this length takes on a link.
pub(crate) fn with_headers(bytes: usize) -> usize {
    bytes + bytes.div_ceil(PART_BYTES) * DATAGRAM_OVERHEAD
}

/// Loss takes the rate down a step at once, and up a step after a clean spell.
#[derive(Debug)]
struct LossSteps {
    interval: i32,
    pause: i32,
    clean_for: i32,
    lossy_for: i32,
}

impl LossSteps {
    fn observe(&mut self, rate: TickRate, loss: f32) {
        self.pause = (self.pause - 1).max(0);
        self.clean_for = if loss < STEP_UP_LOSS { self.clean_for + 1 } else { 0 };
        self.lossy_for = if loss >= STEP_DOWN_LOSS { self.lossy_for.saturating_add(1) } else { 0 };
        let is_lossy = loss >= CERTAIN_LOSS || self.lossy_for > rate.scale(STEP_DOWN_PATIENCE);
        if is_lossy && self.pause == 0 {
            (self.interval, self.pause) = (self.interval + 1, rate.scale(STEP_DOWN_PAUSE));
        } else if self.clean_for >= rate.scale(STEP_UP_TICKS) {
            (self.interval, self.clean_for) = (self.interval - 1, 0);
        }
        self.interval = self.interval.clamp(1, MAX_SNAPSHOT_INTERVAL);
    }
}

/// Ask [`Self::allowance`] on each tick, and tell [`Self::spend`] of each snapshot.
#[derive(Debug)]
pub(crate) struct SnapshotRate {
    rate: TickRate,
    steps: LossSteps,
    interval: i32,
    since_sent: i32,
    /// About how large a snapshot is when nothing is left out of it.
    wanted_bytes: f32,
    paced: Bucket,
    last_silent: Option<Duration>,
}

impl SnapshotRate {
    pub fn new(rate: TickRate) -> Self {
        let steps = LossSteps { interval: 1, pause: 0, clean_for: 0, lossy_for: 0 };
        Self {
            rate,
            steps,
            interval: 1,
            since_sent: i32::MAX,
            wanted_bytes: 0.0,
            paced: Bucket::default(),
            last_silent: None,
        }
    }

    /// Ticks from one snapshot to the next.
    pub fn interval(&self) -> i32 {
        self.interval
    }

    /// The most bytes that this tick's snapshot should have, if one is due. The game may ask for a `least` interval.
    pub fn allowance(&mut self, now: Duration, link: LinkQuality, least: i32) -> Option<usize> {
        self.steps.observe(self.rate, link.loss);
        let per_tick = link.limit.map(|limit| limit * self.rate.seconds());
        let to_fit = per_tick.map_or(1, |per_tick| (self.wanted_bytes / per_tick).ceil() as i32);
        let longest = self.rate.scale(MAX_SNAPSHOT_INTERVAL).max(MAX_SNAPSHOT_INTERVAL);
        self.interval = to_fit.min(longest).max(self.steps.interval).max(least);
        self.since_sent = self.since_sent.saturating_add(1);
        self.last_silent = link.is_silent.then_some(now).or(self.last_silent);

        // Full snapshots are large, and go only where nothing is known to be arriving.
        let pace = link.limit.into_iter().chain((!link.has_baseline).then_some(FULL_SNAPSHOT_PACE)).reduce(f32::min);
        if pace.is_none() {
            self.paced = Bucket::default();
        }
        let burst_seconds = if link.limit.is_some() { 0.05 } else { 0.5 };
        let is_paced_out = pace.is_some_and(|pace| !self.paced.is_within(now, pace, pace * burst_seconds));
        if self.since_sent < self.interval || is_paced_out {
            return None;
        }
        self.since_sent = 0;
        let most = self.most_bytes(now, link.loss);
        let share = per_tick.map_or(usize::MAX, |per_tick| (per_tick * self.interval as f32) as usize);
        Some(share.saturating_sub(with_headers(share.min(most)) - share.min(most)).min(most))
    }

    /// Under heavy loss, or behind a short queue, a snapshot of several datagrams would seldom arrive whole.
    fn most_bytes(&self, now: Duration, loss: f32) -> usize {
        let regrown = |silent| 1 + now.saturating_sub(silent).div_duration_f32(REGROWTH) as usize;
        let parts = if loss >= HEAVY_LOSS { 1 } else { self.last_silent.map_or(usize::MAX, regrown) };
        parts.saturating_mul(PART_BYTES).min(MAX_SNAPSHOT_BYTES)
    }

    /// Hears of a snapshot: how large it would have been with nothing left out, and how large it was.
    pub fn spend(&mut self, wanted: usize, sent: usize) {
        self.wanted_bytes += (with_headers(wanted) as f32 - self.wanted_bytes) / 8.0;
        self.paced.spend(with_headers(sent) as f32);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: LinkQuality = LinkQuality { loss: 0.0, limit: None, has_baseline: true, is_silent: false };

    /// The sizes of the snapshots of so many ticks, which would each like to have `wanted` bytes.
    fn sent(rate: &mut SnapshotRate, ticks: u64, link: LinkQuality, wanted: usize) -> Vec<usize> {
        let send = |tick| {
            let bytes = rate.allowance(TickRate::DEFAULT.duration(tick), link, 1)?.min(wanted);
            rate.spend(wanted, bytes);
            Some(bytes)
        };
        (0..ticks).filter_map(send).collect()
    }

    #[test]
    fn loss_steps_down_to_every_second_then_every_third_tick_and_ten_clean_seconds_step_up() {
        let mut rate = SnapshotRate::new(TickRate::DEFAULT);
        let mut count = |ticks, loss| sent(&mut rate, ticks, LinkQuality { loss, ..CLEAN }, 100).len();
        assert_eq!([count(120, 0.049), count(120, 0.05), count(120, 0.05), count(600, 0.5)], [120, 120, 60, 200]);
        assert_eq!([count(597, 0.039), count(600, 0.039)], [199, 299]);
    }

    #[test]
    fn a_narrow_link_gets_fewer_snapshots_and_then_smaller_ones() {
        for (limit, interval, bytes) in [(70_000.0, 1, 1000), (35_000.0, 2, 1000), (10_000.0, 3, 451)] {
            let mut rate = SnapshotRate::new(TickRate::DEFAULT);
            let sizes = sent(&mut rate, 600, LinkQuality { limit: Some(limit), ..CLEAN }, 1000);
            assert_eq!((rate.interval(), sizes.last()), (interval, Some(&bytes)));
            assert!(sizes.into_iter().map(with_headers).sum::<usize>() as f32 <= 10.1 * limit);
        }
    }

    #[test]
    fn full_snapshots_are_spaced_by_their_size() {
        let count = |bytes| {
            let link = LinkQuality { has_baseline: false, ..CLEAN };
            sent(&mut SnapshotRate::new(TickRate::DEFAULT), 600, link, bytes).len()
        };
        assert_eq!([count(200), count(4000)], [600, 60]);
    }
}
