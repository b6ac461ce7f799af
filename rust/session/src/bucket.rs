//! A token bucket: so much a second, and so much at once.

use std::time::Duration;

/// Counts what has been spent and not yet earned back, so a new bucket is full.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Bucket {
    spent: f32,
    at: Duration,
}

impl Bucket {
    /// Spends `cost`, if that keeps within `burst`.
    pub fn take(&mut self, now: Duration, cost: f32, per_second: f32, burst: f32) -> bool {
        self.spent = (self.spent - now.saturating_sub(self.at).as_secs_f32() * per_second).max(0.0);
        self.at = self.at.max(now);
        let allowed = self.spent + cost <= burst;
        if allowed {
            self.spent += cost;
        }
        allowed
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
