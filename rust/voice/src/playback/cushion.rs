//! Chooses how much sound waits in an audio engine's queue: as little as never runs dry.

use std::time::Duration;

/// 200 ms. A queue must be able to hold this many samples.
pub const MAX_CUSHION: usize = 9600;
/// What should be left after the engine's largest bite: 4 ms.
const RESERVE: usize = 192;
/// The cushion shrinks only after it has had sound to spare for this long.
const CALM: Duration = Duration::from_secs(2);

/// Doubles when the queue runs dry, and gives back half of what a calm spell left unused.
#[derive(Clone, Copy, Debug)]
pub struct Cushion {
    samples: usize,
    lowest: usize,
    since: Option<Duration>,
}

impl Cushion {
    /// A cushion that starts at so many samples.
    pub fn new(samples: usize) -> Self {
        Self { samples: samples.clamp(RESERVE, MAX_CUSHION), lowest: usize::MAX, since: None }
    }

    /// How many samples to add to a queue that holds `queued`, and that ran dry since the last call or did not.
    pub fn top_up(&mut self, now: Duration, queued: usize, ran_dry: bool) -> usize {
        self.lowest = self.lowest.min(queued);
        match self.since {
            // The queue starts empty, through no fault of the cushion's.
            None => self.resize(now, self.samples),
            Some(_) if ran_dry => self.resize(now, self.samples * 2),
            Some(since) if now >= since + CALM => {
                self.resize(now, self.samples - self.lowest.min(self.samples).saturating_sub(RESERVE) / 2);
            }
            Some(_) => {}
        }
        self.samples.saturating_sub(queued)
    }

    fn resize(&mut self, now: Duration, samples: usize) {
        *self = Self { since: Some(now), ..Self::new(samples) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_settles_just_above_the_bite_of_any_engine() {
        for bite_ms in [4, 12, 94] {
            let (mut cushion, mut queued, bite) = (Cushion::new(1024), 0, bite_ms as usize * 48);
            for ms in (0..60_000).step_by(2) {
                let taken = if ms % bite_ms == 0 { bite } else { 0 };
                let ran_dry = taken > queued;
                assert!(!ran_dry || ms < 1000, "dry at {ms} ms");
                queued = queued.saturating_sub(taken);
                queued += cushion.top_up(Duration::from_millis(ms), queued, ran_dry);
            }
            assert!(queued <= bite + 2 * RESERVE, "{queued} for a bite of {bite}");
        }
    }
}
