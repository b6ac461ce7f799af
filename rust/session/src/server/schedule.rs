//! When each tick is due.

use std::time::Duration;

use tickwire_wire::TickRate;

use crate::settings::MAX_SERVER_DEBT;

/// Counts from one start, so that no rounding builds up, and catches up after a short stall but not after a long one.
pub(super) struct Schedule {
    rate: TickRate,
    start: Duration,
    /// How many ticks have begun since then.
    begun: u64,
}

impl Schedule {
    /// Its first tick is due one tick after `start`.
    pub fn new(rate: TickRate, start: Duration) -> Self {
        Self { rate, start, begun: 0 }
    }

    pub fn next_due(&self) -> Duration {
        self.start + self.rate.duration(self.begun + 1)
    }

    /// How many ticks are due at `now` and have not begun.
    pub fn owed(&self, now: Duration) -> usize {
        self.rate.ticks_in(now.saturating_sub(self.start)).saturating_sub(self.begun) as usize
    }

    /// Begins a tick, and returns how late it is.
    pub fn begin(&mut self, now: Duration) -> Duration {
        let late_by = now.saturating_sub(self.next_due());
        self.begun += 1;
        if late_by > MAX_SERVER_DEBT {
            *self = Self::new(self.rate, now);
        }
        late_by
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_stall_is_made_up_and_a_long_one_is_forgiven() {
        let rate = TickRate::new(50).unwrap();
        let mut schedule = Schedule::new(rate, Duration::ZERO);
        let short = Duration::from_millis(100);
        assert_eq!(schedule.begin(short), Duration::from_millis(80));
        assert_eq!(schedule.owed(short), 4);

        let long = short + 2 * MAX_SERVER_DEBT;
        schedule.begin(long);
        assert_eq!((schedule.owed(long), schedule.next_due()), (0, long + Duration::from_millis(20)));
    }
}
