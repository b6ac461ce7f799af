//! A packet on its way through the socket thread, and the meters that count it.

use std::time::Duration;

use tickwire_transport::Channel;
use tickwire_transport::parts::Meter;

pub(crate) struct Packet {
    pub channel: Channel,
    pub bytes: Vec<u8>,
    /// The number of the flush that sent it. The packets of one snapshot share it.
    pub flush: u64,
}

/// A connection's meter and its transport's.
#[derive(Clone, Default)]
pub(crate) struct Meters {
    pub own: Meter,
    pub total: Meter,
}

impl Meters {
    /// Counts a frame: each record as a packet, and a frame with none as one.
    pub fn count_frame(&self, count: fn(&Meter, Duration, usize), now: Duration, bytes: usize, records: usize) {
        for meter in [&self.own, &self.total] {
            count(meter, now, bytes);
            (1..records).for_each(|_| count(meter, now, 0));
        }
    }

    pub fn count_dropped(&self) {
        self.own.count_dropped();
        self.total.count_dropped();
    }
}
