//! Decides which moment ghosts are drawn at: as little behind the newest snapshot as the link allows.

use std::time::Duration;

use tickwire_wire::{Tick, TickRate};

use super::clock::{TickTime, ticks};
use crate::settings::*;

#[derive(Debug)]
pub(crate) struct Playback {
    rate: TickRate,
    position: TickTime,
    delay: f64,
    interval: i32,
    is_dry: bool,
}

impl Playback {
    pub fn new(rate: TickRate, first: Tick) -> Self {
        Self { rate, position: TickTime::at(first), delay: 0.0, interval: 1, is_dry: false }
    }

    /// How many ticks behind it aims to be.
    pub fn delay(&self) -> f64 {
        let (least, most) = self.limits();
        self.delay.clamp(least, most)
    }

    fn limits(&self) -> (f64, f64) {
        let least = self.rate.scale(MIN_INTERPOLATION_TICKS).max(self.interval + 1);
        (least.into(), longest_interpolation(self.rate, self.interval).into())
    }

    pub fn set_interval(&mut self, interval: i32) {
        self.interval = interval;
    }

    /// Takes a snapshot that came `gap` ticks after the last, and `lateness` ticks later than expected.
    pub fn observe(&mut self, gap: i32, lateness: f64) {
        self.delay = self.delay().max(f64::from(gap) + lateness.max(0.0) + 1.0);
    }

    /// Gives up its delay at once, to get it back by playing slower.
    pub fn skip_to(&mut self, newest: Tick) {
        (self.position, self.is_dry) = (TickTime::at(newest), true);
    }

    /// Moves on by one frame. It never goes back, and never past the newest snapshot.
    pub fn advance(&mut self, elapsed: Duration, heard: TickTime, newest: Tick) -> TickTime {
        let (least, most) = self.limits();
        self.delay = self.delay() - (most - least) * elapsed.div_duration_f64(INTERPOLATION_EASE);

        let passed = ticks(self.rate, elapsed);
        let behind = heard.since(self.position) - self.delay() - passed;
        let stretch = match behind > self.rate.scale(PLAYBACK_SNAP_TICKS).into() {
            true => behind,
            false => behind.clamp(-1.0, 1.0) * (passed * PLAYBACK_STRETCH).min(1.0),
        };
        self.position = self.position.plus(passed + stretch);

        let is_dry = self.position.since(TickTime::at(newest)) > 0.0;
        if is_dry {
            self.position = TickTime::at(newest);
            self.delay = self.delay() + f64::from(!self.is_dry);
        }
        self.is_dry = is_dry;
        self.position
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RATE: TickRate = TickRate::DEFAULT;

    /// Runs a frame a tick on a perfect link, and returns how far playback moved on each.
    fn play(playback: &mut Playback, ticks: std::ops::RangeInclusive<u32>) -> Vec<f64> {
        let frame = |tick| {
            let before = playback.position;
            playback.advance(RATE.duration(1), TickTime::at(Tick(tick)), Tick(tick)).since(before)
        };
        ticks.map(frame).collect()
    }

    fn settled() -> Playback {
        let mut playback = Playback::new(RATE, Tick(0));
        play(&mut playback, 1..=400);
        playback
    }

    #[test]
    fn ghosts_play_two_ticks_behind_or_an_interval_and_a_tick() {
        let mut playback = settled();
        assert!(playback.position.since(TickTime::at(Tick(398))).abs() < 0.01);
        playback.set_interval(3);
        assert_eq!(playback.delay(), 4.0);
        playback.observe(50, 0.0);
        assert_eq!(playback.delay(), 7.0);
    }

    #[test]
    fn jitter_or_a_gap_raises_the_delay_at_once_and_calm_eases_it_over_three_seconds() {
        let mut playback = settled();
        playback.observe(1, 1.5);
        assert_eq!(playback.delay(), 3.5);
        playback.observe(20, 0.0);
        assert_eq!(playback.delay(), 6.0);
        let steps = play(&mut playback, 401..=490);
        assert!((playback.delay() - 4.0).abs() < 0.01);
        assert!(steps.iter().all(|step| (0.899..=1.101).contains(step)) && steps[0] < 0.91);
        play(&mut playback, 491..=581);
        assert_eq!(playback.delay(), 2.0);
    }

    #[test]
    fn it_snaps_only_when_over_eight_ticks_behind() {
        assert!(play(&mut settled(), 408..=408)[0] < 1.101);
        assert!(play(&mut settled(), 410..=410)[0] > 9.9);
    }

    #[test]
    fn when_dry_it_holds_the_newest_snapshot_and_adds_one_tick() {
        let mut playback = settled();
        let held = (401..=410).map(|tick| playback.advance(RATE.duration(1), TickTime::at(Tick(tick)), Tick(400)));
        assert_eq!(held.last(), Some(TickTime::at(Tick(400))));
        assert!((2.8..=3.0).contains(&playback.delay()));
    }
}
