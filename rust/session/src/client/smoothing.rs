//! Hides a correction from the eye. The simulation has already taken it whole; this is only what is drawn.

use std::time::Duration;

use glam::Vec3;

use crate::settings::*;

/// How a game wants corrections drawn. Distances are in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Thresholds {
    /// A drawn offset under this fades over [`FADE_SNAPSHOTS`].
    pub fade: f32,
    /// How long a larger one takes to blend in. With zero, nothing is smoothed.
    pub blend_time: Duration,
    /// An error over this, at the snapshot's tick, snaps.
    pub snap: f32,
    /// So do [`LARGE_ERRORS_IN_A_ROW`] over this.
    pub repeated_snap: f32,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { fade: 0.1, blend_time: Duration::from_millis(100), snap: 2.0, repeated_snap: 0.5 }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Smoothing {
    offset: Vec3,
    left: Duration,
    large_in_a_row: u8,
}

impl Smoothing {
    /// What to add to the predicted position.
    pub fn offset(&self) -> Vec3 {
        self.offset
    }

    /// Takes the jump from the new position back to the old, and the error at the snapshot's tick that it grew from.
    /// A push is a small error and a long jump, since it is replayed for a round trip. Returns whether it snapped.
    pub fn correct(&mut self, jump: Vec3, error: f32, limits: &Thresholds, snapshot_interval: Duration) -> bool {
        self.offset += jump;
        self.large_in_a_row = if error > limits.repeated_snap { self.large_in_a_row + 1 } else { 0 };
        let snaps = error > limits.snap || self.large_in_a_row >= LARGE_ERRORS_IN_A_ROW;
        let distance = self.offset.length();
        if snaps || limits.blend_time.is_zero() {
            *self = Self::default();
        } else if jump != Vec3::ZERO && distance < limits.fade {
            self.left = snapshot_interval * FADE_SNAPSHOTS;
        } else if jump != Vec3::ZERO {
            let stretch = distance / BLEND_SPEED / limits.blend_time.as_secs_f32();
            self.left = limits.blend_time.mul_f32(stretch.clamp(1.0, MOST_BLEND_STRETCH));
        }
        snaps
    }

    pub fn advance(&mut self, elapsed: Duration) {
        self.offset *= if elapsed < self.left { 1.0 - elapsed.div_duration_f32(self.left) } else { 0.0 };
        self.left = self.left.saturating_sub(elapsed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INTERVAL: Duration = Duration::from_millis(20);

    /// The share of a jump that is still drawn after so many milliseconds.
    fn left_after(metres: f32, milliseconds: u64) -> f32 {
        let mut smoothing = Smoothing::default();
        smoothing.correct(Vec3::X * metres, metres, &Thresholds::default(), INTERVAL);
        (0..milliseconds / 10).for_each(|_| smoothing.advance(Duration::from_millis(10)));
        (smoothing.offset().x / metres * 100.0).round() / 100.0
    }

    #[test]
    fn a_small_offset_fades_over_ten_snapshots_a_larger_in_a_tenth_of_a_second_and_over_two_metres_snaps() {
        assert_eq!([left_after(0.09, 100), left_after(0.09, 200)], [0.5, 0.0]);
        assert_eq!([left_after(1.9, 50), left_after(1.9, 100)], [0.5, 0.0]);
        assert_eq!(left_after(2.1, 0), 0.0);
    }

    #[test]
    fn ten_in_a_row_over_half_a_metre_snap() {
        let mut smoothing = Smoothing::default();
        let mut snaps = |metres: f32| {
            smoothing.advance(Thresholds::default().blend_time);
            smoothing.correct(Vec3::X * metres, metres, &Thresholds::default(), INTERVAL)
        };
        assert!(!(0..9).any(|_| snaps(0.6)) && !snaps(0.0) && !(0..9).any(|_| snaps(0.6)));
        assert!(snaps(0.6));
    }
}
