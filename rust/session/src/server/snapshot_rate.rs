//! Chooses how often one connection gets a snapshot.

use tickwire_wire::TickRate;

use crate::settings::*;

/// What the server knows of a connection on one tick.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LinkQuality {
    pub loss: f32,
    /// How many ticks later acknowledgements are than the round trip explains.
    pub lateness: i32,
}

/// Down a step at once, up a step after a clean spell.
#[derive(Debug)]
pub(crate) struct SnapshotRate {
    rate: TickRate,
    interval: i32,
    until_due: i32,
    pause: i32,
    clean_for: i32,
    lossy_for: i32,
}

impl SnapshotRate {
    pub fn new(rate: TickRate) -> Self {
        Self { rate, interval: 1, until_due: 0, pause: 0, clean_for: 0, lossy_for: 0 }
    }

    /// Ticks from one snapshot to the next.
    pub fn interval(&self) -> i32 {
        self.interval
    }

    /// Runs once a tick, and says whether a snapshot is due. The game may ask for a `least` interval.
    pub fn observe(&mut self, link: LinkQuality, least: i32) -> bool {
        let is_late = link.lateness > self.rate.scale(STEP_DOWN_LATENESS);
        self.pause = (self.pause - 1).max(0);
        self.clean_for = if link.loss < STEP_UP_LOSS && !is_late { self.clean_for + 1 } else { 0 };
        self.lossy_for = if link.loss >= STEP_DOWN_LOSS { self.lossy_for.saturating_add(1) } else { 0 };
        let is_lossy = link.loss >= CERTAIN_LOSS || self.lossy_for > self.rate.scale(STEP_DOWN_PATIENCE);
        if (is_lossy || is_late) && self.pause == 0 {
            (self.interval, self.pause) = (self.interval + 1, self.rate.scale(STEP_DOWN_PAUSE));
        } else if self.clean_for >= self.rate.scale(STEP_UP_TICKS) {
            (self.interval, self.clean_for) = (self.interval - 1, 0);
        }
        self.interval = self.interval.clamp(least, MAX_SNAPSHOT_INTERVAL);
        self.until_due = if self.until_due > 0 { self.until_due - 1 } else { self.interval - 1 };
        self.until_due == self.interval - 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many snapshots are due in so many ticks.
    fn sent(rate: &mut SnapshotRate, ticks: usize, loss: f32, lateness: i32) -> usize {
        (0..ticks).filter(|_| rate.observe(LinkQuality { loss, lateness }, 1)).count()
    }

    #[test]
    fn loss_steps_down_to_every_second_then_every_third_tick() {
        let mut rate = SnapshotRate::new(TickRate::DEFAULT);
        assert_eq!(sent(&mut rate, 120, 0.049, 20), 120);
        assert_eq!(sent(&mut rate, 120, 0.05, 0), 120);
        assert_eq!(sent(&mut rate, 120, 0.05, 0), 60);
        assert_eq!(sent(&mut rate, 600, 0.5, 0), 200);
    }

    #[test]
    fn late_acknowledgements_step_down_and_ten_clean_seconds_step_up() {
        let mut rate = SnapshotRate::new(TickRate::DEFAULT);
        sent(&mut rate, 1, 0.0, 21);
        sent(&mut rate, 2000, 0.045, 0);
        sent(&mut rate, 599, 0.039, 0);
        assert_eq!(rate.interval(), 2);
        sent(&mut rate, 1, 0.039, 0);
        assert_eq!(rate.interval(), 1);
    }
}
