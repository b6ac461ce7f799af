//! Decides how much may be on its way, from the far end's acknowledgements.
//!
//! TCP takes megabytes before it pushes back, and so does a relay. What it has taken cannot be replaced by something
//! newer, so a backlog has to be kept on this side.

use std::collections::VecDeque;
use std::time::Duration;

use super::frame::Malformed;

const MIN_BYTES: usize = 2 << 10;
/// The largest snapshots, 60 times a second over a round trip of 300 ms, fit from the start.
const FIRST_BYTES: usize = 128 << 10;
const MAX_BYTES: usize = 256 << 10;
const MAX_FRAMES: usize = 1024;
/// A frame is late once it has taken this much more than one and a half times the link's own round trip.
const SLACK: Duration = Duration::from_millis(150);
/// How long frames should queue on the way. The window grows only while they queue for less.
const QUEUEING: Duration = Duration::from_millis(75);

struct Flight {
    sent_at: Duration,
    bytes: usize,
    /// What was already on its way.
    behind: usize,
}

pub(crate) struct Window {
    flights: VecDeque<Flight>,
    in_flight: usize,
    limit: usize,
    acknowledged: u32,
    /// With nothing queued on the way.
    round_trip: Option<Duration>,
}

impl Default for Window {
    fn default() -> Self {
        Self { flights: VecDeque::new(), in_flight: 0, limit: FIRST_BYTES, acknowledged: 0, round_trip: None }
    }
}

impl Window {
    /// Nothing is sent behind a late frame. The link then empties, and the next frame measures it afresh.
    pub fn is_open(&self, now: Duration) -> bool {
        let is_late = self.flights.front().is_some_and(|oldest| now > oldest.sent_at.saturating_add(self.patience()));
        !is_late && self.in_flight < self.limit && self.flights.len() < MAX_FRAMES
    }

    /// The room for reliable packets. They leave a quarter free, so that a burst of them stops no snapshot.
    pub fn reliable_room(&self) -> usize {
        (self.limit - self.limit / 4).saturating_sub(self.in_flight)
    }

    pub fn sent(&mut self, now: Duration, bytes: usize) {
        self.flights.push_back(Flight { sent_at: now, bytes, behind: self.in_flight });
        self.in_flight += bytes;
    }

    /// Takes the far end's count of frames, which can neither fall nor pass what was sent.
    pub fn acknowledge(&mut self, now: Duration, count: u32) -> Result<(), Malformed> {
        for _ in 0..count.wrapping_sub(self.acknowledged) {
            let Flight { sent_at, bytes, behind } = self.flights.pop_front().ok_or(Malformed)?;
            let (taken, load) = (now.saturating_sub(sent_at), behind + bytes);
            self.in_flight -= bytes;
            // Only a frame that had the link to itself can show that the link has become longer.
            let round_trip = self.round_trip.filter(|_| behind > 0).map_or(taken, |known| known.min(taken));
            self.round_trip = Some(round_trip);
            let aim = round_trip + QUEUEING;
            if taken > self.patience() {
                self.limit = self.limit.min((load as f64 * aim.div_duration_f64(taken)) as usize);
            } else if taken <= aim && 2 * load > self.limit {
                self.limit += bytes / 2;
            }
            self.limit = self.limit.clamp(MIN_BYTES, MAX_BYTES);
        }
        self.acknowledged = count;
        Ok(())
    }

    fn patience(&self) -> Duration {
        self.round_trip.unwrap_or(Duration::from_millis(500)) * 3 / 2 + SLACK
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_count_may_wrap_but_neither_fall_nor_run_ahead() {
        let after_three_frames = |count| {
            let mut window = Window { acknowledged: u32::MAX - 1, ..Window::default() };
            (0..3).for_each(|_| window.sent(Duration::ZERO, 10));
            window.acknowledge(Duration::ZERO, count).map(|()| window.in_flight)
        };
        assert_eq!([u32::MAX - 1, 0, 1].map(after_three_frames), [Ok(30), Ok(10), Ok(0)]);
        assert_eq!([u32::MAX - 2, 2].map(after_three_frames), [Err(Malformed); 2]);
    }
}
