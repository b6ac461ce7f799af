//! Limits how often something may happen, with an allowance for bursts.

use std::time::Duration;

/// A token bucket, kept as the time at which it will be full again.
#[derive(Clone, Copy)]
pub struct RateLimit {
    interval: Duration,
    burst: Duration,
    full_at: Duration,
}

impl RateLimit {
    /// A full bucket.
    pub fn new(per_second: u32, burst: u32) -> Self {
        let interval = Duration::from_secs(1) / per_second;
        Self { interval, burst: interval * burst, full_at: Duration::ZERO }
    }

    /// Spends `count` tokens if there are that many.
    pub fn allow(&mut self, now: Duration, count: u32) -> bool {
        let full_at = self.full_at.max(now) + self.interval * count;
        let allowed = full_at <= now + self.burst;
        if allowed {
            self.full_at = full_at;
        }
        allowed
    }
}
