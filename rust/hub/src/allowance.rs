//! Limits how often something may happen, with room for bursts.

use std::time::Duration;

/// So many at once, and then one in each interval.
#[derive(Clone, Copy)]
pub struct Rate {
    pub burst: u32,
    pub interval: Duration,
}

/// A token bucket, kept as the time at which it will be full again.
#[derive(Clone, Copy, Default)]
pub struct Allowance {
    full_at: Duration,
}

impl Allowance {
    /// Spends `count` tokens if there are that many.
    pub fn take(&mut self, now: Duration, rate: Rate, count: u32) -> bool {
        let mut after = *self;
        let allowed = after.borrow(now, rate, count).is_zero();
        if allowed {
            *self = after;
        }
        allowed
    }

    /// Spends `count` tokens regardless, and tells how long it takes to be out of debt.
    pub fn borrow(&mut self, now: Duration, rate: Rate, count: u32) -> Duration {
        self.full_at = self.full_at.max(now) + rate.interval * count;
        self.full_at.saturating_sub(now + rate.interval * rate.burst)
    }

    pub fn is_full(&self, now: Duration) -> bool {
        self.full_at <= now
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_passes_and_then_the_rate_holds() {
        let (rate, at) = (Rate { burst: 3, interval: Duration::from_secs(1) }, Duration::from_secs);
        let mut allowance = Allowance::default();
        assert!(allowance.take(at(0), rate, 3) && !allowance.take(at(0), rate, 1));
        assert!(allowance.take(at(1), rate, 1) && !allowance.take(at(1), rate, 1));
        assert_eq!(allowance.borrow(at(1), rate, 2), at(2));
        assert!(!allowance.is_full(at(5)) && allowance.is_full(at(6)));
    }
}
