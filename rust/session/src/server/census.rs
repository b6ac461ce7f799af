//! Finds, once a tick for all clients, the entities whose relevance each of them has to judge.

use glam::Vec3;
use tickwire_wire::{Entity, Frame, Identity};

use super::Server;
use super::entities::Entities;
use super::options::ServerOptions;
use super::relevance::walls_can_hide;
use super::resting::Resting;
use super::sight::{SubjectNumber, Subjects};
use crate::moment::Stage;

/// An entity that some client may lack, with all that it takes to judge the usual one.
pub(super) struct Candidate {
    /// Its place in the frame.
    pub index: usize,
    pub identity: Identity,
    pub position: Vec3,
    /// Its type's distance, or infinity.
    pub distance: f32,
    pub subject: Option<SubjectNumber>,
    pub team: u8,
    /// Whether the rules may hide it from someone.
    pub is_limited: bool,
    /// Whether distance or walls may.
    pub can_be_culled: bool,
}

/// An entity that is neither a candidate nor resting is relevant to everyone.
#[derive(Default)]
pub(crate) struct Census {
    /// Whether anything could be irrelevant to anyone. If not, the rest is out of date.
    pub hides_any: bool,
    pub(super) candidates: Vec<Candidate>,
    /// The places of those that are attached to another.
    pub(super) attached: Vec<usize>,
    pub(super) resting: Resting,
    pub(super) subjects: Subjects,
    places: Vec<usize>,
}

impl Census {
    /// `interval` is the most ticks until any client's next snapshot.
    fn take(&mut self, stage: Stage, options: &ServerOptions, entities: &Entities, frame: &Frame, interval: i32) {
        self.resting.follow(stage, options, entities, frame, &mut self.places);
        self.subjects.begin(stage, frame.tick(), interval);
        self.candidates.clear();
        self.attached.clear();
        for &index in &self.places {
            let (entity @ Entity { identity, record }, live) = (frame.at(index), &entities.0[index]);
            let Some(kind) = stage.game.type_of(identity) else { continue };
            let (is_limited, has_walls) = (live.exposure.is_limited(), walls_can_hide(kind, options));
            let (can_be_culled, is_attached) =
                (has_walls || kind.relevance_distance.is_some(), live.carrier().is_some());
            self.attached.extend(is_attached.then_some(index));
            if is_limited || can_be_culled {
                // A passenger is drawn wherever its carrier is, so walls hide it only with that.
                let subject = if has_walls && !is_attached { self.subjects.add(stage, entity) } else { None };
                let (position, distance) = (record.position(), kind.relevance_distance.unwrap_or(f32::INFINITY));
                let team = live.team;
                let candidate =
                    Candidate { index, identity, position, distance, subject, team, is_limited, can_be_culled };
                self.candidates.push(candidate);
            }
        }
        self.subjects.end();
    }
}

impl Server {
    /// Call it once the tick is recorded, while its changes are still marked.
    pub(super) fn take_census(&mut self) {
        let (stage, options) = (self.config.stage(), &self.config.options);
        self.census.hides_any = options.cull_hidden
            || stage.game.spec().types.iter().any(|kind| kind.relevance_distance.is_some())
            || self.entities.limited().next().is_some();
        if !self.census.hides_any {
            return;
        }
        let intervals = self.roster.peers.iter().filter_map(|peer| Some(peer.seat()?.sender.rate.interval()));
        if let Some((interval, frame)) = intervals.max().zip(self.history.frames.get(self.tick)) {
            self.census.take(stage, options, &self.entities, frame, interval);
        }
    }
}
