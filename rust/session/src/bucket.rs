//! A token bucket: so much a second, and so much at once.

use std::time::Duration;

use crate::settings::UNCONFIRMED_SECONDS;

/// How many records of a kind with this rate a client may have on their way, so how many may arrive at once.
pub(crate) fn most_unconfirmed(per_second: f32) -> usize {
    ((per_second * UNCONFIRMED_SECONDS).ceil() as usize).max(2)
}

/// Counts what has been spent and not yet earned back, so a new bucket is full.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Bucket {
    spent: f32,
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

    /// Counts in a record that its sender kept to a rate by its own clock, and that a link may since have bunched.
    pub fn take_paced(&mut self, now: Duration, per_second: f32) -> bool {
        const CLOCK_TOLERANCE: f32 = 1.05;
        let burst = most_unconfirmed(per_second) as f32 + 2.0 * per_second.max(1.0);
        self.take(now, 1.0, per_second * CLOCK_TOLERANCE, burst)
    }

    /// Whether what has been spent is within `burst` by now.
    pub fn is_within(&mut self, now: Duration, per_second: f32, burst: f32) -> bool {
        self.spent = (self.spent - now.saturating_sub(self.at).as_secs_f32() * per_second).max(0.0);
        self.at = self.at.max(now);
        self.spent <= burst
    }

    /// Spends a cost that was not known beforehand, even into debt.
    pub fn spend(&mut self, cost: f32) {
        self.spent += cost;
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
}
