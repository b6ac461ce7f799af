//! Writes and sends each client's snapshot.

use std::sync::Weak;

use rayon::ThreadPool;
use rayon::prelude::*;
use tickwire_wire::{Channel, EntityId, Feedback, SharedDeltas, SnapshotHeader, Tick, split_in_parts};

use super::delivery::Post;
use super::peer::{Peer, Seat};
use super::replication::Truth;
use super::snapshots::SnapshotSource;
use super::{RulesError, Server, ServerOptions, ServerStats};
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
        wants_workers(self.options(), self.roster.peers.len(), self.entities.0.len())
    }

    /// Lends the threads that write snapshots while [`Self::wants_workers`]. The bytes are the same without them.
    pub fn set_workers(&mut self, workers: Weak<ThreadPool>) {
        self.replication.broadcast.workers = workers;
    }

    /// Limits one human's snapshots to so many bytes a second or, with none, lifts the limit.
    pub fn set_budget(&mut self, player: EntityId, bytes_per_second: Option<u32>) -> Result<(), RulesError> {
        self.player(player).ok_or(RulesError::NoPlayer(player))?;
        self.roster.peer_of(player).ok_or(RulesError::IsBot(player))?.budget = bytes_per_second;
        Ok(())
    }
}

fn wants_workers(options: &ServerOptions, clients: usize, entities: usize) -> bool {
    let entries = clients * entities * if options.cull_hidden { CULLED_ENTRY_COST } else { 1 };
    clients >= PARALLEL_CLIENTS && entries >= options.parallel_entries
}

impl Broadcast {
    /// Writes the snapshot of each client that is due one.
    pub fn write(&mut self, truth: Truth, hides_any: bool, post: &mut Post) {
        let Truth { stage, options, history, entities, tick, now, .. } = truth;
        let Self { baselines, shared, workers } = self;
        let peers = &mut post.roster.peers;
        let history = &history.frames;
        let Some(frame) = history.get(tick) else { return };
        for peer in peers.iter_mut() {
            let (viewer, team) = (peer.viewer(), peer.team);
            let Some(seat) = peer.seat_mut() else { continue };
            let buffered = buffered(seat);
            seat.sender.plan(truth, viewer, team, buffered);
        }

        // Clients on like links acknowledge the same tick, so a handful of baselines serves them all.
        baselines.clear();
        baselines.extend(peers.iter().filter_map(|peer| peer.seat()?.sender.log.baseline(tick)));
        baselines.sort_unstable_by_key(|tick| tick.0);
        let mut used = 0;
        for baseline in
            baselines.chunk_by(Tick::eq).filter(|same| same.len() > 1).filter_map(|same| history.get(same[0]))
        {
            shared.resize_with(shared.len().max(used + 1), SharedDeltas::default);
            shared[used].fill(&post.schema.layouts, stage.rate, baseline, frame, post.writer);
            used += 1;
        }

        let (entities, shared) = (&entities.0, &shared[..used]);
        let source = SnapshotSource { stage, options, history, frame, entities, hides_any, shared, now };
        match workers.upgrade().filter(|_| wants_workers(options, peers.len(), entities.len())) {
            Some(workers) => workers.install(|| peers.par_iter_mut().for_each(|peer| write_snapshot(peer, source))),
            None => peers.iter_mut().for_each(|peer| write_snapshot(peer, source)),
        }
    }

    /// Sends those that were written.
    pub fn send(tick: Tick, post: &mut Post, stats: &mut ServerStats) {
        for peer in &mut post.roster.peers {
            let connection = peer.connection;
            let Some(snapshot) = peer.seat_mut().and_then(|seat| seat.sender.written(tick)) else { continue };
            stats.snapshots += 1;
            stats.snapshot_bytes += snapshot.len() as u64;
            for (head, body) in split_in_parts(tick, snapshot) {
                post.outbox.send_packet(connection, Channel::State, &[&head, body]);
            }
        }
    }
}

fn buffered(seat: &Seat) -> u8 {
    seat.input.depth().min(u8::MAX.into()) as u8
}

fn write_snapshot(peer: &mut Peer, source: SnapshotSource) {
    let (viewer, budget) = (peer.viewer(), peer.budget);
    let Some(seat) = peer.seat_mut() else { return };
    let header = SnapshotHeader {
        baseline: None,
        last_command: seat.input.last_taken(),
        own_occurrences: seat.own_occurrences,
        in_control: !seat.is_handed_over,
        watched: viewer.watched,
        steered: viewer.steered,
        followed: viewer.followed,
        feedback: Some(Feedback {
            starvations: seat.input.starvations as u8,
            buffered: buffered(seat),
            ..Feedback::default()
        }),
    };
    seat.sender.write(source, viewer, header, budget);
}
