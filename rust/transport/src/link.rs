//! The link simulator: decides whether and when each packet arrives.

use std::iter::RepeatN;
use std::time::Duration;

use fastrand::Rng;

use crate::TransportError;

/// How long a reordered packet is held back: from just over one 60 Hz tick to three.
const REORDER_DELAY: (Duration, Duration) = (Duration::from_millis(20), Duration::from_millis(50));
/// What a resend timer adds to the round trip.
const RESEND_MARGIN: Duration = Duration::from_millis(20);
/// Bounds the delay of a reliable packet on a link that loses everything.
const MAX_RESENDS: u32 = 16;
/// What IPv4 and UDP add to each packet on a narrow link.
const HEADER_BYTES: usize = 28;

/// A bottleneck, and the queue in front of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Narrows {
    /// What passes in a second, each way.
    pub kilobits: u32,
    /// How long a packet may wait. One that would wait longer is lost.
    pub queue: Duration,
}

/// The faults of a simulated link. Set on one end, it affects both directions.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Link {
    /// The added round trip: half on the way out, half on the way in.
    pub lag: Duration,
    /// The width of a uniform spread of each one-way delay, centred on half the lag where the lag allows. Order is kept.
    pub jitter: Duration,
    /// The fraction of packets lost, each way.
    pub loss: f32,
    /// The fraction of packets that arrive twice, each way.
    pub duplication: f32,
    /// The fraction of packets held back for 20 to 50 ms while later ones pass, each way.
    pub reordering: f32,
    /// The limit on bandwidth, if there is one.
    pub narrows: Option<Narrows>,
}

impl Link {
    /// A link that changes nothing and adds no delay at all.
    pub const PERFECT: Self = Self::rtt_ms(0);
    /// The longest lag. Connecting takes one round trip, and must fit in its time-out.
    pub const MAX_LAG: Duration = Duration::from_secs(4);
    /// The widest jitter.
    pub const MAX_JITTER: Duration = Duration::from_secs(1);

    /// A link with this round trip and no other fault.
    pub const fn rtt_ms(ms: u32) -> Self {
        let lag = Duration::from_millis(ms as u64);
        Self { lag, jitter: Duration::ZERO, loss: 0.0, duplication: 0.0, reordering: 0.0, narrows: None }
    }

    /// The same link with this jitter.
    pub const fn jitter_ms(self, ms: u32) -> Self {
        Self { jitter: Duration::from_millis(ms as u64), ..self }
    }

    /// The same link with this fraction lost.
    pub const fn loss(self, loss: f32) -> Self {
        Self { loss, ..self }
    }

    /// The same link with this fraction duplicated.
    pub const fn duplication(self, duplication: f32) -> Self {
        Self { duplication, ..self }
    }

    /// The same link with this fraction reordered.
    pub const fn reordering(self, reordering: f32) -> Self {
        Self { reordering, ..self }
    }

    /// The same link with a bottleneck of so many kilobits a second, behind a queue that holds so long.
    pub const fn narrowed(self, kilobits: u32, queue: Duration) -> Self {
        Self { narrows: Some(Narrows { kilobits, queue }), ..self }
    }

    /// Checks the limits: [`Self::MAX_LAG`], [`Self::MAX_JITTER`], and fractions from 0 to 1.
    pub fn validate(&self) -> Result<(), TransportError> {
        if self.lag > Self::MAX_LAG {
            return Err(TransportError::BadLink("lag", "0 and 4000 ms"));
        }
        if self.jitter > Self::MAX_JITTER {
            return Err(TransportError::BadLink("jitter", "0 and 1000 ms"));
        }
        let fractions = [("loss", self.loss), ("duplication", self.duplication), ("reordering", self.reordering)];
        match fractions.into_iter().find(|(_, value)| !(0.0..=1.0).contains(value)) {
            Some((name, _)) => Err(TransportError::BadLink(name, "0% and 100%")),
            None => Ok(()),
        }
    }

    /// The same link, within the limits of [`Self::validate`].
    pub fn clamped(self) -> Self {
        let fraction = |value: f32| if value.is_nan() { 0.0 } else { value.clamp(0.0, 1.0) };
        Self {
            lag: self.lag.min(Self::MAX_LAG),
            jitter: self.jitter.min(Self::MAX_JITTER),
            loss: fraction(self.loss),
            duplication: fraction(self.duplication),
            reordering: fraction(self.reordering),
            narrows: self.narrows,
        }
    }

    /// One link with the faults of two in a row.
    pub fn then(self, other: Self) -> Self {
        let either = |a: f32, b: f32| a + b - a * b;
        Self {
            lag: self.lag + other.lag,
            jitter: self.jitter + other.jitter,
            loss: either(self.loss, other.loss),
            duplication: either(self.duplication, other.duplication),
            reordering: either(self.reordering, other.reordering),
            narrows: self.narrows.into_iter().chain(other.narrows).min_by_key(|narrows| narrows.kilobits),
        }
    }
}

/// One direction of one connection over a [`Link`]. It keeps jitter from reordering packets.
#[derive(Clone, Copy, Default)]
pub struct Lane {
    last_arrival: Duration,
    /// When the bottleneck will have passed all that waits.
    clear_at: Duration,
}

impl Lane {
    /// When the copies of a packet sent at `now` arrive: none, one or two.
    pub fn arrivals(&mut self, link: &Link, rng: &mut Rng, now: Duration, bytes: usize) -> RepeatN<Duration> {
        let mut copies = 0;
        let mut arrival = now;
        let has_room = link.narrows.is_none_or(|narrows| self.clear_at <= now + narrows.queue);
        if has_room && !happens(rng, link.loss) {
            arrival = self.in_order(link, rng, now, bytes);
            if happens(rng, link.reordering) {
                arrival += REORDER_DELAY.0 + up_to(rng, REORDER_DELAY.1 - REORDER_DELAY.0);
            }
            copies = 1 + usize::from(happens(rng, link.duplication));
        }
        std::iter::repeat_n(arrival, copies)
    }

    /// When a packet arrives that is resent each time it is lost.
    pub fn arrival_with_resends(&mut self, link: &Link, rng: &mut Rng, now: Duration, bytes: usize) -> Duration {
        let resends = (0..MAX_RESENDS).take_while(|_| happens(rng, link.loss)).count() as u32;
        self.in_order(link, rng, now, bytes) + (link.lag + link.jitter + RESEND_MARGIN) * resends
    }

    fn in_order(&mut self, link: &Link, rng: &mut Rng, now: Duration, bytes: usize) -> Duration {
        self.clear_at = link.narrows.map_or(now, |narrows| {
            let at_one_kilobit = Duration::from_millis(8 * (bytes + HEADER_BYTES) as u64);
            self.clear_at.max(now) + at_one_kilobit / narrows.kilobits.max(1)
        });
        let delay = link.lag.saturating_sub(link.jitter) / 2 + up_to(rng, link.jitter);
        self.last_arrival = self.last_arrival.max(self.clear_at + delay);
        self.last_arrival
    }
}

fn happens(rng: &mut Rng, probability: f32) -> bool {
    probability > 0.0 && rng.f32() < probability
}

fn up_to(rng: &mut Rng, limit: Duration) -> Duration {
    if limit.is_zero() { limit } else { Duration::from_nanos(rng.u64(0..limit.as_nanos() as u64)) }
}
