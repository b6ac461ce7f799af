//! What a server has measured.

use std::time::Duration;

use tickwire_wire::{ConnectionId, EntityId};

use super::{Fault, Server};

/// Totals since the match began.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ServerStats {
    /// Ticks run.
    pub ticks: u64,
    /// Rigid bodies stepped, summed over the ticks.
    pub bodies_stepped: u64,
    /// Those that were awake and had to wait for their turn, likewise.
    pub bodies_kept_waiting: u64,
    /// Ticks that began more than one tick after they were due.
    pub late_ticks: u64,
    /// The most humans at once.
    pub players_peak: usize,
    /// The distance that all characters have moved, teleports aside.
    pub metres_moved: f64,
    /// Humans' commands that ran.
    pub commands_run: u64,
    /// Humans' commands that a backlog cost.
    pub commands_dropped: u64,
    /// Snapshots sent.
    pub snapshots: u64,
    /// Their bytes, without the transport's.
    pub snapshot_bytes: u64,
    /// Hitscan shots checked.
    pub shots: u64,
    /// Skeletons posed, for any query.
    pub skeletons_posed: u64,
    /// Those of them that hitscan shots needed.
    pub skeletons_posed_for_shots: u64,
    /// The game's messages taken from players.
    pub messages_received: u64,
    /// Packets dropped, for each of [`Fault::ALL`].
    pub faults: [u64; Fault::ALL.len()],
}

/// The state of one human's link.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ConnectionStats {
    /// The player.
    pub player: EntityId,
    /// Its connection.
    pub connection: ConnectionId,
    /// The round trip, without the time that either end held a packet.
    pub round_trip: Duration,
    /// The share of snapshots lost lately.
    pub loss: f32,
    /// Ticks from one snapshot to the next.
    pub snapshot_interval: i32,
    /// Commands waiting in its input buffer.
    pub buffered: usize,
}

impl Server {
    /// Totals since the match began.
    pub fn stats(&self) -> &ServerStats {
        &self.stats
    }

    /// The link of each human who is in the level.
    pub fn connections(&self) -> impl Iterator<Item = ConnectionStats> {
        self.roster.peers.iter().filter_map(|peer| {
            peer.seat().map(|seat| ConnectionStats {
                player: peer.id,
                connection: peer.connection,
                round_trip: seat.sender.log.round_trip,
                loss: seat.sender.log.shown_loss,
                snapshot_interval: seat.sender.rate.interval(),
                buffered: seat.input.depth(),
            })
        })
    }
}
