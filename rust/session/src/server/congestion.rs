//! Finds how many bytes a second one client's link carries without queueing.
//!
//! Only a round trip that *stays* long is a queue. A hole, a spike or a stall of either end brings no acknowledgement
//! at all, and then a prompt one. A longer route looks like a queue too, so each cut is a trial: if the round trip
//! does not fall, the queue was not ours, and the cut is taken back.

use std::collections::VecDeque;
use std::time::Duration;

use super::prefetch::prefetch;
use crate::settings::*;

/// What an acknowledgement says of one snapshot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    pub sent: Duration,
    pub arrived: Duration,
    pub round_trip: Duration,
    /// The bytes that it newly acknowledges, headers included.
    pub delivered: usize,
}

/// The least round trip of the snapshots that were sent in one stretch of time.
#[derive(Clone, Copy, Debug)]
struct Stretch {
    began: Duration,
    least: Duration,
    count: usize,
}

impl Stretch {
    fn from(began: Duration) -> Self {
        Self { began, least: Duration::MAX, count: 0 }
    }
}

#[derive(Debug)]
struct Drain {
    /// What the link delivered before the cut, in bytes a second.
    capacity: f32,
    /// The limit to go back to, until the cut has been seen to help.
    undo: Option<Option<f32>>,
    stretch: Stretch,
    last_least: Option<Duration>,
}

#[derive(Debug, Default)]
pub(crate) struct Congestion {
    /// The round trip without queueing.
    base: Option<Duration>,
    /// Since when every round trip has been long, and how many there were.
    long: Option<(Duration, usize)>,
    recent: VecDeque<(Duration, usize)>,
    drain: Option<Drain>,
    limit: Option<f32>,
    /// When the limit was last set by a queue.
    cut_at: Duration,
    last_arrival: Duration,
    last_bulk: Duration,
}

impl Congestion {
    /// The bytes a second that snapshots must keep to, headers included.
    pub fn limit(&self) -> Option<f32> {
        self.limit
    }

    /// Whether a queue seems to be building. Bulk gives way at this, before snapshots must.
    pub fn is_queueing(&self) -> bool {
        self.long.is_some_and(|(since, count)| count >= STANDING_SAMPLES && self.last_arrival >= since + QUEUE_SIGN)
    }

    /// Hears that a stream has more in flight than it must. That gives way first, so snapshots need not yet.
    pub fn note_bulk(&mut self, now: Duration) {
        self.last_bulk = now;
    }

    pub fn prefetch(&self) {
        self.recent.front().into_iter().chain(self.recent.back()).for_each(prefetch);
    }

    pub fn observe(&mut self, sample: Sample) {
        let passed = sample.arrived.saturating_sub(std::mem::replace(&mut self.last_arrival, sample.arrived));
        self.recent.push_back((sample.arrived, sample.delivered));
        while self.recent.len() > STANDING_SAMPLES && self.recent[0].0 + DELIVERY_WINDOW < sample.arrived {
            self.recent.pop_front();
        }
        let base = *self.base.insert(self.base.unwrap_or(LONGEST_FIRST_TRIP).min(sample.round_trip));
        let queue = sample.round_trip - base;
        // A silence is a hole or a stall, which says nothing of what came before it.
        let long = self.long.filter(|_| passed < LONGEST_SAMPLE_GAP).unwrap_or((sample.arrived, 0));
        self.long = (queue > QUEUE_LIMIT).then_some((long.0, long.1 + 1));

        let is_standing = |(since, count): (Duration, usize)| {
            count >= STANDING_SAMPLES && sample.arrived >= since.max(self.last_bulk) + STANDING_TIME
        };
        if self.drain.is_some() {
            self.follow_drain(sample, queue);
        } else if self.long.is_some_and(is_standing) {
            self.cut(sample.arrived);
        } else if self.long.is_none() {
            self.raise(sample.arrived, passed.min(LONGEST_SAMPLE_GAP));
        }
    }

    /// What has been acknowledged lately, in bytes a second.
    fn delivered(&self) -> f32 {
        let span = self.last_arrival.saturating_sub(self.recent[0].0).max(QUEUE_SIGN);
        self.recent.iter().skip(1).map(|(_, bytes)| bytes).sum::<usize>() as f32 / span.as_secs_f32()
    }

    fn cut(&mut self, now: Duration) {
        let capacity = self.delivered().min(self.limit.unwrap_or(f32::MAX));
        self.drain = Some(Drain { capacity, undo: Some(self.limit), stretch: Stretch::from(now), last_least: None });
        self.limit = Some((capacity * DRAIN_SHARE).max(LEAST_LIMIT));
    }

    fn follow_drain(&mut self, sample: Sample, queue: Duration) {
        let Some(drain) = self.drain.as_mut().filter(|drain| sample.sent >= drain.stretch.began) else { return };
        let settled = Some((drain.capacity * SETTLED_SHARE).max(LEAST_LIMIT));
        if queue < QUEUE_LIMIT / 2 {
            return self.end_drain(settled, sample.arrived);
        }
        let stretch = &mut drain.stretch;
        (stretch.least, stretch.count) = (stretch.least.min(sample.round_trip), stretch.count + 1);
        if stretch.count < STANDING_SAMPLES || sample.sent < stretch.began + STANDING_TIME {
            return;
        }
        let least = std::mem::replace(stretch, Stretch::from(sample.sent)).least;
        match drain.last_least.replace(least) {
            None => {}
            Some(last) if least + LEAST_FALL < last => drain.undo = None,
            // Still growing: the link is narrower than it seemed.
            Some(last) if least > last + LEAST_FALL && self.limit > Some(LEAST_LIMIT) => {
                let undo = drain.undo;
                self.cut(sample.arrived);
                self.drain.iter_mut().for_each(|drain| drain.undo = undo);
            }
            Some(_) => {
                let limit = drain.undo.unwrap_or(settled);
                (self.base, self.long) = (Some(least), None);
                self.end_drain(limit, sample.arrived);
            }
        }
    }

    fn end_drain(&mut self, limit: Option<f32>, now: Duration) {
        (self.drain, self.limit, self.cut_at) = (None, limit, now);
    }

    /// Feels for more room: gently near the capacity that was measured, and boldly once that seems to have changed.
    fn raise(&mut self, now: Duration, passed: Duration) {
        let growth = if now < self.cut_at + GENTLE_TIME { GENTLE_GROWTH } else { BOLD_GROWTH };
        let raised = self.limit.map(|limit| limit * (1.0 + growth * passed.as_secs_f32()));
        self.limit = raised.filter(|&limit| limit < MOST_LIMIT);
    }
}
