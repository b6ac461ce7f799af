//! Limits what one connection may send, and decides when its faults have gone on too long.

use std::time::Duration;

use tickwire_bucket::Bucket;
use tickwire_wire::{Reason, WireError};

use crate::settings::{
    BURST_SECONDS, FAULT_LIMIT, FAULTS_FORGIVEN_PER_SECOND, MAX_BYTES_PER_SECOND, MAX_PACKETS_PER_SECOND,
};

/// Why a packet was dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// It does not follow the wire format.
    Malformed,
    /// It is larger than its channel allows.
    Oversized,
    /// Its commands are too old, or from the future. A bad link or a stall of either end does that.
    Stale,
    /// It is over a limit of rate.
    Flood,
    /// It names a snapshot that was never sent, or goes back in time.
    ForgedView,
    /// It writes a field, or sends a message, that this player may not.
    Forbidden,
}

impl Fault {
    /// Every fault, in the order of [`crate::ServerStats::faults`].
    pub const ALL: [Self; 6] =
        [Self::Malformed, Self::Oversized, Self::Stale, Self::Flood, Self::ForgedView, Self::Forbidden];

    /// Lateness is no misconduct. Nothing makes an honest packet any of the others.
    fn weight(self) -> f32 {
        match self {
            Self::Stale => 0.0,
            Self::Flood => 1.0,
            _ => 20.0,
        }
    }

    pub(crate) fn reason(self) -> Reason {
        Reason::new(match self {
            Self::Malformed => "Disconnected for sending malformed packets.",
            Self::Oversized => "Disconnected for sending oversized packets.",
            Self::Stale | Self::Flood => "Disconnected for flooding the server.",
            Self::ForgedView => "Disconnected for claiming to have seen what was never sent.",
            Self::Forbidden => "Disconnected for sending what a player may not.",
        })
    }
}

impl From<WireError> for Fault {
    fn from(_: WireError) -> Self {
        Self::Malformed
    }
}

#[derive(Debug, Default)]
pub(crate) struct Conduct {
    packets: Bucket,
    bytes: Bucket,
    faults: Bucket,
}

impl Conduct {
    pub fn admit(&mut self, now: Duration, bytes: usize) -> Result<(), Fault> {
        let within = self.packets.take(now, 1.0, MAX_PACKETS_PER_SECOND, MAX_PACKETS_PER_SECOND * BURST_SECONDS)
            && self.bytes.take(now, bytes as f32, MAX_BYTES_PER_SECOND, MAX_BYTES_PER_SECOND * BURST_SECONDS);
        if within { Ok(()) } else { Err(Fault::Flood) }
    }

    /// Counts a fault, and says whether the connection may stay.
    pub fn forgive(&mut self, now: Duration, fault: Fault) -> bool {
        self.faults.take(now, fault.weight(), FAULTS_FORGIVEN_PER_SECOND, FAULT_LIMIT)
    }
}
