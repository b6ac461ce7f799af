//! Hides a correction from the eye. The simulation has already taken it whole; this is only what is drawn.

use std::time::Duration;

use glam::Vec3;

use crate::settings::*;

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

    /// Takes the jump from the new position back to the old. Returns whether it snapped instead.
    pub fn correct(&mut self, jump: Vec3, snapshot_interval: Duration) -> bool {
        self.offset += jump;
        self.large_in_a_row = if jump.length() > LARGE_OFFSET { self.large_in_a_row + 1 } else { 0 };
        let snaps = self.offset.length() > SNAP_OFFSET || self.large_in_a_row >= LARGE_OFFSETS_IN_A_ROW;
        if snaps {
            *self = Self::default();
        } else if jump != Vec3::ZERO {
            self.left =
                if self.offset.length() < SMALL_OFFSET { snapshot_interval * FADE_SNAPSHOTS } else { BLEND_TIME };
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
        smoothing.correct(Vec3::X * metres, INTERVAL);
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
            smoothing.advance(BLEND_TIME);
            smoothing.correct(Vec3::X * metres, INTERVAL)
        };
        assert!(!(0..9).any(|_| snaps(0.6)) && !snaps(0.0) && !(0..9).any(|_| snaps(0.6)));
        assert!(snaps(0.6));
    }
}
