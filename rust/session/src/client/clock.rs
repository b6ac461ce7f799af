//! A client's clock. It steers to the last tick heard, so it runs one trip behind the server.

use std::time::Duration;

use tickwire_wire::{Tick, TickRate};

use crate::settings::*;

const ONE_TICK: f64 = (1u64 << 32) as f64;
/// Each snapshot moves the estimate of what is being heard by this share of its error, which averages jitter out.
const HEARING_GAIN: f64 = 1.0 / 16.0;

/// A tick and a fraction in fixed point. It wraps with the tick, and is as precise after a month as at the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct TickTime(u64);

impl TickTime {
    pub fn at(tick: Tick) -> Self {
        Self(u64::from(tick.0) << 32)
    }

    pub fn tick(self) -> Tick {
        Tick((self.0 >> 32) as u32)
    }

    pub fn fraction(self) -> f64 {
        f64::from(self.0 as u32) / ONE_TICK
    }

    pub fn plus(self, ticks: f64) -> Self {
        Self(self.0.wrapping_add_signed((ticks * ONE_TICK).round() as i64))
    }

    /// Ticks from `earlier` to this.
    pub fn since(self, earlier: Self) -> f64 {
        self.0.wrapping_sub(earlier.0) as i64 as f64 / ONE_TICK
    }
}

/// A duration in ticks.
pub(crate) fn ticks(rate: TickRate, duration: Duration) -> f64 {
    duration.as_secs_f64() * f64::from(rate.per_second())
}

/// What one frame does to the clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Advance {
    /// The time since the last frame.
    pub elapsed: Duration,
    /// How far into its tick the last frame was.
    pub from_fraction: f64,
    /// How many ticks to run.
    pub ticks: i32,
}

#[derive(Debug)]
pub(crate) struct Clock {
    rate: TickRate,
    /// The tick that was being heard at a moment.
    heard: (TickTime, Duration),
    time: TickTime,
    last_frame: Duration,
    /// Ticks that have passed and not been run.
    owed: i64,
    is_slewing: bool,
    far_frames: u8,
}

impl Clock {
    pub fn new(rate: TickRate, tick: Tick, at: Duration) -> Self {
        let time = TickTime::at(tick);
        Self { rate, heard: (time, at), time, last_frame: at, owed: 0, is_slewing: false, far_frames: 0 }
    }

    pub fn time(&self) -> TickTime {
        self.time
    }

    /// Sets it by hand, for a replay.
    pub fn set(&mut self, time: TickTime) {
        (self.time, self.heard) = (time, (time, self.last_frame));
    }

    /// The tick whose snapshot would be arriving at `now`.
    pub fn heard(&self, now: Duration) -> TickTime {
        let (time, at) = self.heard;
        time.plus(ticks(self.rate, now.saturating_sub(at)) - ticks(self.rate, at.saturating_sub(now)))
    }

    /// Takes a snapshot's tick, and returns how many ticks late it was.
    pub fn hear(&mut self, tick: Tick, at: Duration) -> f64 {
        let expected = self.heard(at);
        let lateness = expected.since(TickTime::at(tick));
        let gain = if lateness.abs() > ticks(self.rate, CLOCK_RESET_ERROR) { 1.0 } else { HEARING_GAIN };
        self.heard = (expected.plus(-lateness * gain), at);
        lateness
    }

    /// How far the clock is ahead of what it steers to, in seconds.
    pub fn drift(&self) -> f64 {
        self.time.since(self.heard(self.last_frame)) / f64::from(self.rate.per_second())
    }

    pub fn advance(&mut self, now: Duration) -> Advance {
        let (elapsed, before) = (now.saturating_sub(self.last_frame), self.time);
        self.last_frame = self.last_frame.max(now);
        let passed = ticks(self.rate, elapsed);
        let error = self.heard(now).since(before.plus(passed));

        let dead_band = ticks(self.rate, CLOCK_DEAD_BAND);
        // Once it slews it goes on to the middle of the band, so as not to hover at the edge.
        self.is_slewing = error.abs() > if self.is_slewing { dead_band / 10.0 } else { dead_band };
        let slew = if self.is_slewing { error.clamp(-passed * CLOCK_SLEW, passed * CLOCK_SLEW) } else { 0.0 };
        self.time = before.plus(passed + slew);

        let earned = i64::from(self.time.tick() - before.tick());
        let most = i64::from(self.rate.scale(MAX_TICKS_PER_FRAME));
        // A longer frame is a stall, through which the server has stopped waiting for commands.
        let run = (earned + self.owed.min(MAX_CATCH_UP_TICKS)).min(if earned > most { most / 2 } else { most });
        self.owed += earned - run;

        let is_far = (error + self.owed as f64).abs() > ticks(self.rate, CLOCK_RESET_ERROR);
        self.far_frames = if is_far { self.far_frames + 1 } else { 0 };
        if self.far_frames >= CLOCK_RESET_FRAMES {
            (self.time, self.owed, self.far_frames) = (self.heard(now), 0, 0);
        }
        Advance { elapsed, from_fraction: before.fraction(), ticks: run as i32 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RATE: TickRate = TickRate::DEFAULT;

    fn ms(milliseconds: u64) -> Duration {
        Duration::from_millis(milliseconds)
    }

    /// A clock that finds itself so many milliseconds behind what it hears.
    fn behind(milliseconds: u64) -> Clock {
        let mut clock = Clock::new(RATE, Tick(u32::MAX), ms(0));
        clock.heard.0 = clock.heard.0.plus(ticks(RATE, ms(milliseconds)));
        clock
    }

    fn drift_ms_after(mut clock: Clock, frames: u64) -> f64 {
        (1..=frames).for_each(|frame| _ = clock.advance(ms(10 * frame)));
        (clock.drift() * 1000.0).round()
    }

    #[test]
    fn an_error_within_ten_milliseconds_is_left_alone_and_a_larger_one_slews() {
        assert_eq!(drift_ms_after(behind(9), 100), -9.0);
        assert_eq!(drift_ms_after(behind(50), 10), -40.0);
        assert!(drift_ms_after(behind(50), 100).abs() <= 1.0);
    }

    #[test]
    fn three_frames_at_over_250_milliseconds_reset_it() {
        assert_eq!(drift_ms_after(behind(400), 2), -398.0);
        assert_eq!(drift_ms_after(behind(400), 3), 0.0);
    }

    #[test]
    fn a_frame_runs_what_it_earned_and_two_more_and_half_the_most_after_a_stall() {
        let mut clock = behind(0);
        let ticks = [251, 551, 568, 585].map(|now| clock.advance(ms(now)).ticks);
        assert_eq!(ticks, [15, 8, 3, 3]);
    }

    #[test]
    fn it_steers_to_the_last_tick_heard() {
        let mut clock = behind(0);
        for tick in 1..=240 {
            let arrival = RATE.duration(tick) + ms(80);
            clock.hear(Tick(u32::MAX) + tick as i32, arrival);
            clock.advance(arrival);
        }
        assert!(clock.time().since(TickTime::at(Tick(239))).abs() < 0.6);
    }
}
