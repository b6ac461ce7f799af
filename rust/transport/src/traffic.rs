//! Counts bytes and packets, and measures their rate over the last second.

use std::ops::Add;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::prefetch::prefetch;

const SLICE_MS: u64 = 100;
const SLICES: u64 = 10;

/// What a connection or a transport has carried. Over ENet a packet is a datagram, and bytes are whole UDP payloads.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Traffic {
    /// Bytes sent, counting those that a simulated link then lost.
    pub bytes_sent: u64,
    /// Bytes received.
    pub bytes_received: u64,
    /// Packets sent.
    pub packets_sent: u64,
    /// Packets received.
    pub packets_received: u64,
    /// Packets refused here as malformed, oversized or flooding, or because a queue was full.
    pub packets_dropped: u64,
    /// Bytes sent a second, over about the last second.
    pub sent_per_second: f32,
    /// Bytes received a second, over about the last second.
    pub received_per_second: f32,
}

impl Add for Traffic {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            bytes_sent: self.bytes_sent + other.bytes_sent,
            bytes_received: self.bytes_received + other.bytes_received,
            packets_sent: self.packets_sent + other.packets_sent,
            packets_received: self.packets_received + other.packets_received,
            packets_dropped: self.packets_dropped + other.packets_dropped,
            sent_per_second: self.sent_per_second + other.sent_per_second,
            received_per_second: self.received_per_second + other.received_per_second,
        }
    }
}

/// A running [`Traffic`]. Clones share it, so that an owner can read what its socket thread counts.
#[derive(Clone, Default)]
pub struct Meter(Arc<Mutex<Tally>>);

/// A running [`Traffic`] that has one owner.
#[derive(Default)]
pub(crate) struct Tally {
    traffic: Traffic,
    slice_ends: Duration,
    /// The first slice of time seen, and the current one.
    span: Option<(u64, u64)>,
    /// Bytes sent and received before each recent slice began.
    marks: [(u64, u64); SLICES as usize + 1],
}

impl Tally {
    pub fn count_sent(&mut self, now: Duration, bytes: usize) {
        self.advance(now);
        self.traffic.bytes_sent += bytes as u64;
        self.traffic.packets_sent += 1;
    }

    pub fn count_received(&mut self, now: Duration, bytes: usize) {
        self.advance(now);
        self.traffic.bytes_received += bytes as u64;
        self.traffic.packets_received += 1;
    }

    pub fn count_dropped(&mut self) {
        self.traffic.packets_dropped += 1;
    }

    pub fn prefetch(&self) {
        prefetch(&self.traffic);
        prefetch(&self.slice_ends);
    }

    pub fn read(&self) -> Traffic {
        self.traffic
    }

    /// Lets the rates fall while nothing is counted.
    pub fn advance(&mut self, now: Duration) {
        if now < self.slice_ends {
            return;
        }
        let slice = now.as_millis() as u64 / SLICE_MS;
        self.slice_ends = Duration::from_millis((slice + 1) * SLICE_MS);
        let (first, current) = *self.span.get_or_insert((slice, slice));
        if slice <= current {
            return;
        }
        let index = |slice: u64| (slice % (SLICES + 1)) as usize;
        let totals = (self.traffic.bytes_sent, self.traffic.bytes_received);
        for begun in (current + 1).max(slice.saturating_sub(SLICES))..=slice {
            self.marks[index(begun)] = totals;
        }
        let window = (slice - first).min(SLICES);
        let before = self.marks[index(slice - window)];
        let seconds = (window * SLICE_MS) as f32 / 1000.0;
        self.traffic.sent_per_second = (totals.0 - before.0) as f32 / seconds;
        self.traffic.received_per_second = (totals.1 - before.1) as f32 / seconds;
        self.span = Some((first, slice));
    }
}

impl Meter {
    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Counts a packet out.
    pub fn count_sent(&self, now: Duration, bytes: usize) {
        self.tally().count_sent(now, bytes);
    }

    /// Counts a packet in.
    pub fn count_received(&self, now: Duration, bytes: usize) {
        self.tally().count_received(now, bytes);
    }

    /// Counts a packet that was thrown away.
    pub fn count_dropped(&self) {
        self.tally().count_dropped();
    }

    /// Lets the rates fall while nothing is counted.
    pub fn advance(&self, now: Duration) {
        self.tally().advance(now);
    }

    /// The figures.
    pub fn read(&self) -> Traffic {
        self.tally().read()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_follows_the_last_second() {
        let meter = Meter::default();
        let at = |ms: u64| Duration::from_secs(30 * 86_400) + Duration::from_millis(ms);
        for ms in (0..3000).step_by(10) {
            meter.count_sent(at(ms), 50);
            meter.count_received(at(ms), 20);
            if ms >= 100 {
                assert!((meter.read().sent_per_second - 5000.0).abs() < 1.0, "at {ms} ms");
                assert!((meter.read().received_per_second - 2000.0).abs() < 1.0, "at {ms} ms");
            }
        }
        meter.advance(at(3500));
        assert_eq!(meter.read().sent_per_second, 2500.0);
        meter.advance(at(60_000));
        assert_eq!(meter.read().sent_per_second, 0.0);
        assert_eq!(meter.read().bytes_sent, 15_000);
    }
}
