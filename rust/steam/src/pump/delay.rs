//! One direction of one connection through the link simulator.

use std::time::Duration;

use fastrand::Rng;
use tickwire_transport::parts::{Lane, Quota, Schedule};
use tickwire_transport::{Channel, Link};

use crate::mail::Parcel;

/// Steam has already resent what the real link lost, so a simulated loss of a reliable packet becomes a delay.
#[derive(Default)]
pub struct Delay {
    pub held: Schedule<Parcel>,
    lane: Lane,
    /// The latest arrival on each reliable channel, which later packets wait for.
    reliable_arrivals: [Duration; Channel::ALL.len()],
}

impl Delay {
    /// Holds a packet that already counts against `quota`, and keeps that count true if it is lost or doubled.
    pub fn hold(&mut self, link: &Link, rng: &mut Rng, now: Duration, parcel: Parcel, quota: &Quota) {
        let (channel, length) = (parcel.channel, parcel.bytes.len());
        if channel.is_reliable() {
            let latest = &mut self.reliable_arrivals[usize::from(channel.number())];
            *latest = self.lane.arrival_with_resends(link, rng, now, length).max(*latest);
            return self.held.insert(*latest, parcel);
        }
        let mut arrivals = self.lane.arrivals(link, rng, now, length);
        let Some(first) = arrivals.next() else { return quota.release(channel, length) };
        if let Some(second) = arrivals.next().filter(|_| quota.take(channel, length)) {
            self.held.insert(second, Parcel { channel, bytes: parcel.bytes.clone() });
        }
        self.held.insert(first, parcel);
    }
}
