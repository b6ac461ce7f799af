//! The server's part: passes packets on, without decoding them, to those whom the rules allow.

mod ear;
mod router;
mod routing;
mod thread;

use std::collections::BTreeMap;
use std::time::Duration;

use ear::Ear;
pub use ear::MAX_SPEAKERS;
pub use router::{Policy, Router};
pub use routing::{Member, Reach, Routing};
use thread::RelayThread;
use tickwire_transport::{Channel, SideEvent, SideListener};
use tickwire_wire::EntityId;

use crate::packet::{Packet, read_muted, write_forwarded};

/// What one player may send in a second. Speech takes 50, and the rest lets it catch up after a stall.
pub const PACKETS_PER_SECOND: u32 = 75;

/// What a relay has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RelayStats {
    /// Packets of speech that came in.
    pub received: u64,
    /// Copies that went out.
    pub forwarded: u64,
    /// Copies withheld from listeners who already had [`MAX_SPEAKERS`].
    pub crowded_out: u64,
    /// Bad tokens, floods, malformed packets, and what a full queue lost.
    pub dropped: u64,
}

/// One match's voice channel.
pub struct Relay {
    /// Who hears whom.
    pub routing: Routing,
    listener: SideListener,
    ears: BTreeMap<EntityId, Ear>,
    stats: RelayStats,
    bytes: Vec<u8>,
}

impl Relay {
    /// A relay on a listener, which should allow [`PACKETS_PER_SECOND`].
    pub fn new(listener: SideListener) -> Self {
        let (routing, ears, stats, bytes) = Default::default();
        Self { routing, listener, ears, stats, bytes }
    }

    /// Passes on all that has arrived.
    pub fn run(&mut self, now: Duration) {
        let forwarded = self.stats.forwarded;
        while let Some(event) = self.listener.poll(now) {
            match event {
                SideEvent::Entered(player) => drop(self.ears.insert(player, Ear::default())),
                SideEvent::Left(player) => drop(self.ears.remove(&player)),
                SideEvent::Packet { from, channel: Channel::Control, bytes, .. } => {
                    match self.ears.get_mut(&from).zip(read_muted(bytes).ok()) {
                        Some((ear, muted)) => ear.muted = muted,
                        None => self.stats.dropped += 1,
                    }
                }
                SideEvent::Packet { from, channel, bytes, .. } => match Packet::read(bytes) {
                    Ok(packet) if channel == Channel::State => {
                        write_forwarded(from, bytes, &mut self.bytes);
                        self.forward(now, from, packet.is_last);
                    }
                    _ => self.stats.dropped += 1,
                },
            }
        }
        if self.stats.forwarded != forwarded {
            self.listener.flush(now);
        }
    }

    fn forward(&mut self, now: Duration, speaker: EntityId, is_last: bool) {
        self.stats.received += 1;
        for player in self.routing.audience(speaker) {
            let Some(ear) = self.ears.get_mut(&player).filter(|ear| !ear.muted.contains(&speaker)) else { continue };
            if ear.has_room(now, speaker, is_last) {
                self.stats.forwarded += 1;
                self.listener.send(now, player, Channel::State, &self.bytes);
            } else {
                self.stats.crowded_out += 1;
            }
        }
    }

    /// What it has done so far.
    pub fn stats(&self) -> RelayStats {
        RelayStats { dropped: self.stats.dropped + self.listener.traffic().packets_dropped, ..self.stats }
    }
}
