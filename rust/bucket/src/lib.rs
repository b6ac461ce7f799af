//! A token bucket: so much a second, and so much at once. Every limit on a rate is one of these.

use std::time::Duration;

/// Keeps rounding from refusing a token at the very moment that it is due.
const SLACK: f64 = 1e-6;

/// Counts what has been spent and not yet earned back, so a new bucket is full. Each call gives the rate, which may
/// therefore change.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bucket {
    spent: f64,
    at: Duration,
}

impl Bucket {
    /// Spends `cost`, if that keeps within `burst`.
    pub fn take(&mut self, now: Duration, cost: f32, per_second: f32, burst: f32) -> bool {
        let allowed = self.is_within(now, per_second, burst - cost);
        if allowed {
            self.spend(cost);
        }
        allowed
    }

    /// Whether what has been spent is within `burst` by now.
    pub fn is_within(&mut self, now: Duration, per_second: f32, burst: f32) -> bool {
        self.spent = (self.spent - now.saturating_sub(self.at).as_secs_f64() * f64::from(per_second)).max(0.0);
        self.at = self.at.max(now);
        self.spent <= f64::from(burst) + SLACK
    }

    /// Spends a cost that was not known beforehand, even into debt.
    pub fn spend(&mut self, cost: f32) {
        self.spent += f64::from(cost);
    }
}

/// A bucket whose rate never changes.
#[derive(Clone, Copy, Debug)]
pub struct RateLimit {
    bucket: Bucket,
    per_second: f32,
    burst: f32,
}

impl RateLimit {
    /// A full bucket.
    pub const fn new(per_second: u32, burst: u32) -> Self {
        Self::slow(per_second as f32, burst)
    }

    /// As [`Self::new`], for a rate that is no whole number. It must be above 0.
    pub const fn slow(per_second: f32, burst: u32) -> Self {
        Self { bucket: Bucket { spent: 0.0, at: Duration::ZERO }, per_second, burst: burst as f32 }
    }

    /// Spends `count` tokens if there are that many.
    pub fn allow(&mut self, now: Duration, count: u32) -> bool {
        self.bucket.take(now, count as f32, self.per_second, self.burst)
    }

    /// Spends `count` tokens regardless, and tells how long it takes to be out of debt.
    pub fn borrow(&mut self, now: Duration, count: u32) -> Duration {
        if self.allow(now, count) {
            return Duration::ZERO;
        }
        self.bucket.spend(count as f32);
        Duration::from_secs_f64((self.bucket.spent - f64::from(self.burst)).max(0.0) / f64::from(self.per_second))
    }

    /// Whether all that was spent has been earned back.
    pub fn is_full(mut self, now: Duration) -> bool {
        self.bucket.is_within(now, self.per_second, 0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_passes_and_then_only_the_rate() {
        let mut bucket = Bucket::default();
        let mut passed = |second| (0..20).filter(|_| bucket.take(Duration::from_secs(second), 1.0, 2.0, 5.0)).count();
        assert_eq!([passed(0), passed(1), passed(60)], [5, 2, 5]);
    }

    #[test]
    fn a_sender_that_keeps_exactly_to_the_rate_is_never_refused() {
        let mut limit = RateLimit::new(50, 1);
        assert!((0..100_000).all(|turn| limit.allow(Duration::from_millis(20 * turn), 1)));
    }

    #[test]
    fn a_time_that_goes_back_earns_nothing() {
        let mut limit = RateLimit::new(1, 1);
        assert_eq!([9, 5, 9, 10].map(|second| limit.allow(Duration::from_secs(second), 1)), [true, false, false, true]);
    }

    #[test]
    fn a_debt_is_paid_off_at_the_rate() {
        let at = Duration::from_secs;
        let mut limit = RateLimit::slow(0.5, 3);
        assert_eq!([limit.borrow(at(0), 3), limit.borrow(at(0), 2)], [at(0), at(4)]);
        assert!(!limit.is_full(at(9)) && limit.is_full(at(10)));
    }
}
