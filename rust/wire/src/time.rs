//! Ticks and command numbers, which wrap, and the rate that turns them into time.

use std::ops::{Add, RangeInclusive, Sub};
use std::time::Duration;

macro_rules! wrapping_number {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        ///
        /// It wraps, so it has no order: compare two by their difference.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// The number nearest to this one whose low 16 bits are `low`.
            pub fn nearest(self, low: u16) -> Self {
                self + i32::from(low.wrapping_sub(self.0 as u16) as i16)
            }
        }

        impl Add<i32> for $name {
            type Output = Self;
            #[inline]
            fn add(self, steps: i32) -> Self {
                Self(self.0.wrapping_add_signed(steps))
            }
        }

        impl Sub<i32> for $name {
            type Output = Self;
            #[inline]
            fn sub(self, steps: i32) -> Self {
                Self(self.0.wrapping_sub(steps as u32))
            }
        }

        impl Sub for $name {
            type Output = i32;
            #[inline]
            fn sub(self, earlier: Self) -> i32 {
                self.0.wrapping_sub(earlier.0) as i32
            }
        }
    };
}

wrapping_number! {
    /// One step of the server's simulation.
    Tick
}

wrapping_number! {
    /// The place of a command among those of its player.
    CommandNumber
}

/// Ticks a second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TickRate(u32);

impl TickRate {
    /// The rates that work.
    pub const RANGE: RangeInclusive<u32> = 20..=128;
    /// The rate that every count of ticks in the settings is given at.
    pub const DEFAULT: Self = Self(60);

    /// The rate, if it is in [`Self::RANGE`].
    pub fn new(per_second: u32) -> Option<Self> {
        Self::RANGE.contains(&per_second).then_some(Self(per_second))
    }

    /// Ticks a second.
    #[inline]
    pub fn per_second(self) -> u32 {
        self.0
    }

    /// The length of a tick, as the simulation uses it.
    pub fn seconds(self) -> f32 {
        1.0 / self.0 as f32
    }

    /// How long `ticks` ticks last. Rounding does not build up.
    pub fn duration(self, ticks: u64) -> Duration {
        Duration::from_secs(ticks) / self.0
    }

    /// How many whole ticks fit in `duration`.
    pub fn ticks_in(self, duration: Duration) -> u64 {
        (duration.as_nanos() * u128::from(self.0) / 1_000_000_000) as u64
    }

    /// The count of ticks, at least one, that lasts about as long as `ticks` do at 60 Hz.
    pub fn scale(self, ticks: i32) -> i32 {
        ((ticks * self.0 as i32 + 30) / 60).max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn differences_and_short_forms_cross_the_wrap() {
        let (before, after) = (Tick(u32::MAX - 1), Tick(3));
        assert_eq!((after - before, before - after), (5, -5));
        assert_eq!(before.nearest(3), after);
        assert_eq!(after.nearest(before.0 as u16), before);
    }

    #[test]
    fn counts_of_ticks_scale_with_the_rate() {
        let scaled = |rate| TickRate::new(rate).unwrap().scale(15);
        assert_eq!([scaled(20), scaled(60), scaled(128)], [5, 15, 32]);
        assert_eq!([TickRate::new(19), TickRate::new(129)], [None, None]);
    }
}
