//! Sends each client the tick's occurrences and its snapshot.

use std::sync::Weak;

use glam::Vec3;
use rayon::ThreadPool;
use rayon::prelude::*;
use tickwire_wire::{
    BitWriter, Channel, ConnectionId, EntityId, Feedback, MAX_OCCURRENCES_PER_PACKET, Occurrence, OccurrenceKind,
    SharedDeltas, SnapshotHeader, Tick, split_snapshot, write_occurrences,
};

use super::peer::Peer;
use super::relevance::looked_through;
use super::snapshots::SnapshotSource;
use super::{RulesError, Server};
use crate::outbox::Outbox;
use crate::settings::{CULLED_ENTRY_COST, PARALLEL_CLIENTS};

/// The memory and the threads that writing for many clients uses.
#[derive(Default)]
pub(super) struct Broadcast {
    baselines: Vec<Tick>,
    shared: Vec<SharedDeltas>,
    heard: Vec<Occurrence>,
    workers: Weak<ThreadPool>,
}

fn send_all(
    occurrences: &[Occurrence],
    tick: Tick,
    to: impl Iterator<Item = ConnectionId> + Clone,
    writer: &mut BitWriter,
    outbox: &mut Outbox,
) {
    for packet in occurrences.chunks(MAX_OCCURRENCES_PER_PACKET) {
        write_occurrences(tick, packet, writer.clear());
        outbox.broadcast(to.clone(), Channel::Shots, writer.finish());
    }
}

/// How near to a listener something comes that a hidden entity did. A projectile can be seen from anywhere.
fn nearest(kind: &OccurrenceKind, ear: Vec3) -> f32 {
    match *kind {
        OccurrenceKind::Shot { origin, contact, .. } => {
            let path = contact.point - origin;
            let along = (ear - origin).dot(path) / path.length_squared().max(f32::MIN_POSITIVE);
            ear.distance(origin + path * along.clamp(0.0, 1.0))
        }
        OccurrenceKind::Effect { position, .. } => ear.distance(position),
        OccurrenceKind::Launch { .. } | OccurrenceKind::Impact(_) => 0.0,
    }
}

impl Server {
    /// Whether there is enough to write for threads to pay. The server starts none itself: see [`Self::set_workers`].
    pub fn wants_workers(&self) -> bool {
        let entries =
            self.peers.len() * self.entities.0.len() * if self.options().cull_hidden { CULLED_ENTRY_COST } else { 1 };
        self.peers.len() >= PARALLEL_CLIENTS && entries >= self.options().parallel_entries
    }

    /// Lends the threads that write snapshots while [`Self::wants_workers`]. The bytes are the same without them.
    pub fn set_workers(&mut self, workers: Weak<ThreadPool>) {
        self.broadcast.workers = workers;
    }

    /// Limits one human's snapshots to so many bytes a second or, with none, lifts the limit.
    pub fn set_budget(&mut self, player: EntityId, bytes_per_second: Option<u32>) -> Result<(), RulesError> {
        self.player(player).ok_or(RulesError::NoPlayer(player))?;
        self.peer_of(player).ok_or(RulesError::IsBot(player))?.budget = bytes_per_second;
        Ok(())
    }

    pub(super) fn broadcast(&mut self) {
        let hides_any = self.options().cull_hidden
            || self.game().spec().types.iter().any(|kind| kind.relevance_distance.is_some())
            || self.entities.0.iter().any(|entity| entity.exposure.is_limited());
        self.send_occurrences(hides_any);
        self.write_snapshots(hides_any);
        for peer in &mut self.peers {
            let connection = peer.connection;
            let Some(snapshot) = peer.seat_mut().and_then(|seat| seat.sender.written(self.tick)) else { continue };
            self.stats.snapshots += 1;
            self.stats.snapshot_bytes += snapshot.len() as u64;
            for (head, body) in split_snapshot(self.tick, snapshot) {
                self.outbox.send(connection, Channel::State, &[&head, body]);
            }
        }
    }

    fn send_occurrences(&mut self, hides_any: bool) {
        let (heard, hearing) = (&mut self.broadcast.heard, self.setting.options.hearing_distance);
        for peer in &mut self.peers {
            let (viewer, connection) = (peer.viewer(), peer.connection);
            let Some(seat) = peer.seat_mut() else { continue };
            let is_own = |each: &&Occurrence| {
                each.source.entity == viewer.player && !matches!(each.kind, OccurrenceKind::Impact(_))
            };
            seat.own_occurrences =
                seat.own_occurrences.wrapping_add(self.occurrences.iter().filter(is_own).count() as u8);
            heard.clear();
            if std::mem::take(&mut seat.is_new) {
                heard.extend(self.projectiles.iter().filter(|each| !each.is_new()).map(|each| each.launch()));
            }
            if hides_any && !self.occurrences.is_empty() {
                let world = seat.sender.last_world(&self.history);
                let is_hidden = |id| {
                    world.is_some_and(|world| {
                        world.frame.index_of_id(id).is_some_and(|index| !world.selection.present[index])
                    })
                };
                let ear = looked_through(&self.entities.0, viewer).map(|character| character.record.position());
                let is_heard = |each: &&Occurrence| {
                    !is_hidden(each.source.entity) || ear.is_some_and(|ear| nearest(&each.kind, ear) <= hearing)
                };
                heard.extend(self.occurrences.iter().filter(is_heard));
            }
            send_all(heard, self.tick, [connection].into_iter(), &mut self.writer, &mut self.outbox);
        }
        if !hides_any {
            let playing = self.peers.iter().filter(|peer| peer.seat().is_some()).map(|peer| peer.connection);
            send_all(&self.occurrences, self.tick, playing, &mut self.writer, &mut self.outbox);
        }
        self.occurrences.clear();
    }

    fn write_snapshots(&mut self, hides_any: bool) {
        let workers = self.broadcast.workers.upgrade().filter(|_| self.wants_workers());
        let (stage, options, history) = (self.setting.stage(), &self.setting.options, &self.history);
        let Some(frame) = history.get(self.tick) else { return };

        // Clients on like links acknowledge the same tick, so a handful of baselines serves them all.
        let Broadcast { baselines, shared, .. } = &mut self.broadcast;
        baselines.clear();
        baselines.extend(self.peers.iter().filter_map(|peer| peer.seat()?.sender.log.baseline(self.tick)));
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
                workers.install(|| self.peers.par_iter_mut().for_each(|peer| write_snapshot(peer, source)))
            }
            None => self.peers.iter_mut().for_each(|peer| write_snapshot(peer, source)),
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
        feedback: Some(Feedback { starvations, buffered, ..Feedback::default() }),
    };
    seat.sender.write(source, viewer, header, budget);
}
