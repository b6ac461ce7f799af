//! Tells each client what a tick has changed. It only reads the match, so it cannot alter what the rules decided.

use std::time::Duration;

use tickwire_wire::{Occurrence, Tick};

use super::announcing::Announcing;
use super::broadcast::Broadcast;
use super::census::Census;
use super::delivery::Post;
use super::entities::Entities;
use super::fields::LastingFields;
use super::hearing::Hearing;
use super::history::History;
use super::journal::Journal;
use super::projectiles::Projectile;
use super::{Server, ServerEntity, ServerOptions, ServerStats};
use crate::moment::Stage;
use crate::step::Feats;

/// The match, at the end of a tick.
#[derive(Clone, Copy)]
pub(super) struct Truth<'a> {
    pub stage: Stage<'a>,
    pub options: &'a ServerOptions,
    pub entities: &'a Entities,
    pub lasting: &'a LastingFields,
    pub projectiles: &'a [Projectile],
    pub history: &'a History,
    pub census: &'a Census,
    /// For each entity type, if the server culls.
    pub feats: &'a [Feats],
    pub tick: Tick,
    pub now: Duration,
}

/// What has happened since the last tick ended, and has left no trace in the entities.
#[derive(Default)]
pub(super) struct News {
    pub despawned: Vec<ServerEntity>,
    pub occurrences: Vec<Occurrence>,
}

impl News {
    pub fn clear(&mut self) {
        self.despawned.clear();
        self.occurrences.clear();
    }
}

/// Add to its news during a tick. At the end, call [`Self::announce`] and then [`Self::send`].
#[derive(Default)]
pub(super) struct Replication {
    pub news: News,
    pub broadcast: Broadcast,
    announcing: Announcing,
    hearing: Hearing,
}

impl Replication {
    /// Sends the despawns, the spawns and the low-frequency fields, and notes them and the occurrences in the journal.
    fn announce(&mut self, truth: Truth, post: &mut Post, journal: &mut Journal) {
        self.announcing.announce(truth, &self.news.despawned, post, journal);
        journal.note(|notes| notes.occurrences.extend_from_slice(&self.news.occurrences));
    }

    /// Sends the occurrences and the snapshots. A snapshot counts its player's occurrences, and decides whose
    /// occurrences that player may hear, so it is written between those two steps.
    fn send(&mut self, truth: Truth, post: &mut Post, stats: &mut ServerStats) {
        let hides_any = truth.census.hides_any;
        Hearing::count_own(&self.news.occurrences, &mut post.roster.peers);
        self.broadcast.write(truth, hides_any, post);
        self.hearing.send(truth, hides_any, &mut self.news, post);
        Broadcast::send(truth.tick, post, stats);
        self.news.clear();
    }
}

impl Server {
    pub(super) fn publish(&mut self) {
        if !self.replication.news.despawned.is_empty() {
            self.clear_dead_references();
        }
        self.replicate(|replication, truth, post, journal, _| replication.announce(truth, post, journal));
        self.take_census();
        self.entities.end_tick();
        self.lasting.held.values_mut().for_each(|low| low.mark_announced());
        self.send_queued_messages();
        self.journal.end_tick();
        self.sketch_movers();
        self.replicate(|replication, truth, post, _, stats| replication.send(truth, post, stats));
        self.projectiles.end_tick();
        self.stats.skeletons_posed = self.tracer.posed;
    }

    fn replicate(&mut self, step: impl FnOnce(&mut Replication, Truth, &mut Post, &mut Journal, &mut ServerStats)) {
        let truth = Truth {
            stage: self.config.stage(),
            options: &self.config.options,
            entities: &self.entities,
            lasting: &self.lasting,
            projectiles: &self.projectiles.all,
            history: &self.history,
            census: &self.census,
            feats: &self.stepper.feats,
            tick: self.tick,
            now: self.now,
        };
        let schema = self.config.game.schema();
        let mut post = Post { schema, roster: &mut self.roster, outbox: &mut self.outbox, writer: &mut self.writer };
        step(&mut self.replication, truth, &mut post, &mut self.journal, &mut self.stats);
    }
}
