//! Writes and sends each client's snapshot.

use std::sync::Weak;

use rayon::ThreadPool;
use rayon::prelude::*;
use tickwire_wire::{Channel, EntityId, Feedback, SharedDeltas, SnapshotHeader, Tick, split_in_parts};

use super::peer::Peer;
use super::snapshots::SnapshotSource;
use super::{RulesError, Server};
use crate::settings::{CULLED_ENTRY_COST, PARALLEL_CLIENTS};

/// The memory and the threads that writing for many clients uses.
#[derive(Default)]
pub(super) struct Broadcast {
    baselines: Vec<Tick>,
    shared: Vec<SharedDeltas>,
    workers: Weak<ThreadPool>,
}

impl Server {
    /// Whether there is enough to write for threads to pay. The server starts none itself: see [`Self::set_workers`].
    pub fn wants_workers(&self) -> bool {
        let entries = self.roster.peers.len()
            * self.entities.0.len()
            * if self.options().cull_hidden { CULLED_ENTRY_COST } else { 1 };
        self.roster.peers.len() >= PARALLEL_CLIENTS && entries >= self.options().parallel_entries
    }

    /// Lends the threads that write snapshots while [`Self::wants_workers`]. The bytes are the same without them.
    pub fn set_workers(&mut self, workers: Weak<ThreadPool>) {
        self.broadcast.workers = workers;
    }

    /// Limits one human's snapshots to so many bytes a second or, with none, lifts the limit.
    pub fn set_budget(&mut self, player: EntityId, bytes_per_second: Option<u32>) -> Result<(), RulesError> {
        self.player(player).ok_or(RulesError::NoPlayer(player))?;
        self.roster.peer_of(player).ok_or(RulesError::IsBot(player))?.budget = bytes_per_second;
        Ok(())
    }

    pub(super) fn broadcast(&mut self) {
        let hides_any = self.options().cull_hidden
            || self.game().spec().types.iter().any(|kind| kind.relevance_distance.is_some())
            || self.entities.0.iter().any(|entity| entity.exposure.is_limited());
        self.count_own_occurrences();
        self.write_snapshots(hides_any);
        self.send_occurrences(hides_any);
        for peer in &mut self.roster.peers {
            let connection = peer.connection;
            let Some(snapshot) = peer.seat_mut().and_then(|seat| seat.sender.written(self.tick)) else { continue };
            self.stats.snapshots += 1;
            self.stats.snapshot_bytes += snapshot.len() as u64;
            for (head, body) in split_in_parts(self.tick, snapshot) {
                self.outbox.send_packet(connection, Channel::State, &[&head, body]);
            }
        }
    }

    fn write_snapshots(&mut self, hides_any: bool) {
        let workers = self.broadcast.workers.upgrade().filter(|_| self.wants_workers());
        let (stage, options, history) = (self.setting.stage(), &self.setting.options, &self.history.frames);
        let Some(frame) = history.get(self.tick) else { return };

        // Clients on like links acknowledge the same tick, so a handful of baselines serves them all.
        let Broadcast { baselines, shared, .. } = &mut self.broadcast;
        baselines.clear();
        baselines.extend(self.roster.peers.iter().filter_map(|peer| peer.seat()?.sender.log.baseline(self.tick)));
        baselines.sort_unstable_by_key(|tick| tick.0);
        let mut used = 0;
        for baseline in
            baselines.chunk_by(Tick::eq).filter(|same| same.len() > 1).filter_map(|same| history.get(same[0]))
        {
            shared.resize_with(shared.len().max(used + 1), SharedDeltas::default);
            shared[used].fill(&stage.game.schema().layouts, stage.rate, baseline, frame, &mut self.writer);
            used += 1;
        }

        let (entities, shared) = (&self.entities.0, &shared[..used]);
        let source = SnapshotSource { stage, options, history, frame, entities, hides_any, shared, now: self.now };
        match workers {
            Some(workers) => {
                workers.install(|| self.roster.peers.par_iter_mut().for_each(|peer| write_snapshot(peer, source)))
            }
            None => self.roster.peers.iter_mut().for_each(|peer| write_snapshot(peer, source)),
        }
    }
}

fn write_snapshot(peer: &mut Peer, source: SnapshotSource) {
    let (viewer, budget) = (peer.viewer(), peer.budget);
    let Some(seat) = peer.seat_mut() else { return };
    let (starvations, buffered) = (seat.input.starvations as u8, seat.input.depth().min(u8::MAX.into()) as u8);
    let header = SnapshotHeader {
        baseline: None,
        last_command: seat.input.last_taken(),
        own_occurrences: seat.own_occurrences,
        in_control: !seat.is_handed_over,
        watched: viewer.watched,
        steered: viewer.steered,
        followed: viewer.followed,
        feedback: Some(Feedback { starvations, buffered, ..Feedback::default() }),
    };
    seat.sender.write(source, viewer, header, budget);
}
