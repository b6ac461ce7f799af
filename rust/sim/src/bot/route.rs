//! Gets a bot to a place: plans a path, follows it, and shakes the bot loose when it stops making headway.

use std::f32::consts::PI;

use fastrand::Rng;
use glam::Vec3;

use super::{Gait, Senses, expired, random};
use crate::aim::{aim_direction, level};
use crate::nav::{NavMesh, NodeId, Progress, Search};

/// The least time between two searches, in seconds.
const REPLAN_INTERVAL: f32 = 0.5;
/// How many waypoints ahead the bot may rejoin its path.
const REJOIN_WINDOW: usize = 12;
/// Room for this many waypoints is made at once, so that later paths seldom allocate.
const USUAL_PATH: usize = 512;
/// Metres from its path at which a bot is lost.
const LOST: f32 = 1.5;
/// A bot is stuck when, over this many seconds, it covers under a fifth of what it could.
const HEADWAY_INTERVAL: f32 = 0.6;

#[derive(Default)]
pub(super) struct Route {
    search: Search,
    searching: bool,
    /// Where the path or the search leads.
    destination: Option<Vec3>,
    /// The next waypoint is last.
    path: Vec<NodeId>,
    unreachable: bool,
    until_replan: f32,
    headway: Headway,
}

impl Route {
    pub fn forget(&mut self) {
        self.path.clear();
        (self.searching, self.unreachable, self.destination) = (false, false, None);
        (self.until_replan, self.headway) = (0.0, Headway::default());
    }

    /// Whether the last search found no way to its destination. It is told once for each search.
    pub fn take_dead_end(&mut self) -> bool {
        std::mem::take(&mut self.unreachable)
    }

    pub fn follow(&mut self, senses: &Senses, destination: Vec3, rng: &mut Rng) -> Gait {
        let position = senses.body.position;
        if let Some(escape) = self.headway.escape(senses, rng) {
            self.path.clear();
            (self.searching, self.destination) = (false, None);
            return Gait { direction: escape, jump: true };
        }
        self.plan(senses, destination);
        self.pass_waypoints(senses);
        let toward = |place: Vec3| level(place - position).normalize_or_zero();
        match self.path[..] {
            [.., after, next, at] if [after, next, at].iter().all(|&id| senses.nav.node(id).open) => {
                Gait { direction: toward(senses.nav.node(after).position), jump: false }
            }
            [.., next, at] => {
                let waypoint = senses.nav.node(next).position;
                let jump =
                    senses.nav.node(at).jumps_to(next) && waypoint.y > position.y + senses.settings.step_height / 2.0;
                Gait { direction: toward(waypoint), jump }
            }
            _ if self.searching => {
                self.headway = Headway::default();
                Gait::default()
            }
            _ => Gait { direction: toward(destination), jump: false },
        }
    }

    fn plan(&mut self, senses: &Senses, destination: Vec3) {
        let (nav, position) = (senses.nav, senses.body.position);
        if !self.search.fits(nav) {
            self.path.clear();
            self.searching = false;
        }
        // A distant destination can drift a long way before the start of the path to it changes.
        let tolerance = (position.distance(destination) * 0.25).max(senses.settings.radius);
        let stale = self.path.is_empty() || self.destination.is_none_or(|old| old.distance(destination) > tolerance);
        if expired(&mut self.until_replan, senses.dt) && stale && !self.searching {
            self.until_replan = REPLAN_INTERVAL;
            self.destination = Some(destination);
            match nav.locate(position).zip(nav.locate(destination)) {
                Some((from, to)) => {
                    self.search.begin(nav, from, to);
                    self.searching = true;
                }
                None => {
                    self.path.clear();
                    self.unreachable = true;
                }
            }
        }
        if self.searching {
            self.continue_search(nav);
        }
    }

    fn continue_search(&mut self, nav: &NavMesh) {
        let progress = self.search.advance(nav);
        if progress != Progress::Searching {
            self.path.clear();
            self.path.reserve(USUAL_PATH);
            self.path.extend(self.search.path());
            (self.searching, self.unreachable) = (false, progress == Progress::Unreachable);
        }
    }

    /// Drops the waypoints before the nearest, and the whole path if the bot has strayed from it.
    fn pass_waypoints(&mut self, senses: &Senses) {
        let distance = |index: usize| senses.nav.node(self.path[index]).position.distance(senses.body.position);
        let window = self.path.len().saturating_sub(REJOIN_WINDOW)..self.path.len();
        let Some((index, distance)) = window.map(|index| (index, distance(index))).min_by(|a, b| a.1.total_cmp(&b.1))
        else {
            return;
        };
        let lost = senses.body.grounded && distance > LOST.max(senses.settings.radius * 3.0);
        self.path.truncate(if lost { 0 } else { index + 1 });
    }
}

/// Notices a bot that pushes against something, and sends it elsewhere for a moment.
#[derive(Default)]
struct Headway {
    checkpoint: Option<Vec3>,
    until_check: f32,
    escape: Option<Vec3>,
}

impl Headway {
    fn escape(&mut self, senses: &Senses, rng: &mut Rng) -> Option<Vec3> {
        if expired(&mut self.until_check, senses.dt) {
            let position = senses.body.position;
            let least = senses.settings.speed * HEADWAY_INTERVAL / 5.0;
            let stuck = self.escape.is_none() && self.checkpoint.is_some_and(|old| old.distance(position) < least);
            self.escape = stuck.then(|| {
                let mut directions = (0..4).map(|_| aim_direction(random(rng, -PI..PI), 0.0));
                let first = directions.next().unwrap_or(Vec3::X);
                directions.find(|&direction| senses.free_run(direction, 2.0) >= 2.0).unwrap_or(first)
            });
            self.checkpoint = Some(position);
            self.until_check = if stuck { HEADWAY_INTERVAL / 2.0 } else { HEADWAY_INTERVAL };
        }
        self.escape
    }
}
