//! Gets a character to a place: asks for a path, follows it, and shakes the character loose when it makes no headway.

use std::f32::consts::TAU;

use fastrand::Rng;
use glam::Vec3;

use super::Legs;
use super::graph::Move;
use super::path::{Waypoint, distance_from_leg};
use super::planner::{Plan, Reach, Request};
use crate::aim::{aim_direction, level};

/// The least time between two paths, in seconds. Up to as much again is added, so that a crowd does not ask at once.
const REPLAN_INTERVAL: f32 = 0.25;
/// A character that has waited this many seconds for a path sets out on the best way so far.
const GUESS_INTERVAL: f32 = 0.4;
/// Room for this many waypoints is made at once, so that later paths seldom allocate.
const USUAL_PATH: usize = 256;
/// Radii from its path at which a character is lost.
const LOST: f32 = 3.0;
/// A character is stuck when, over this many seconds, it covers under a fifth of what it could.
const HEADWAY_INTERVAL: f32 = 0.6;

/// What the legs should do, in world space.
#[derive(Clone, Copy, Default)]
pub(crate) struct Gait {
    pub direction: Vec3,
    pub jump: bool,
    /// The far end of a link of the level's author, while the character is on it.
    pub leap: Option<Vec3>,
}

#[derive(Default)]
pub(crate) struct Route {
    path: Vec<Waypoint>,
    /// The waypoint that it heads for.
    next: usize,
    reach: Reach,
    /// The goal that the path or the search is for, and the revision of the ground when that began.
    planned: Option<(Vec3, u32)>,
    is_asking: bool,
    ticket: u32,
    /// Whether there is no floor that navigation knows beneath it, as on a moving platform.
    is_adrift: bool,
    has_new_dead_end: bool,
    is_doubted: bool,
    until_replan: f32,
    until_guess: f32,
    headway: Headway,
}

impl Route {
    pub fn forget(&mut self) {
        self.path.clear();
        *self = Self { path: std::mem::take(&mut self.path), ..Self::default() };
    }

    /// Whether the last search found no way to its goal. It is told once for each search.
    pub fn take_dead_end(&mut self) -> bool {
        std::mem::take(&mut self.has_new_dead_end)
    }

    /// Has it search again if it found no way, and so tell of that again.
    pub fn doubt_dead_end(&mut self) {
        self.is_doubted = self.falls_short();
    }

    /// Whether, as far as is known, the goal cannot be reached.
    pub fn falls_short(&self) -> bool {
        matches!(self.reach, Reach::Short | Reach::Nearest)
    }

    /// Where the path ends, once only a straight walk to the goal is left.
    pub fn last_leg(&self) -> Option<Vec3> {
        let is_last = self.reach == Reach::Whole && self.next + 1 >= self.path.len();
        self.path.last().filter(|_| is_last).map(|end| end.position)
    }

    /// The corner that the character is heading for.
    pub fn next_position(&self) -> Option<Vec3> {
        self.path.get(self.next).or(self.path.last()).map(|waypoint| waypoint.position)
    }

    /// Whether a goal is so far from the one that the path is for that the path is of no use.
    pub fn leads_away_from(&self, goal: Vec3, position: Vec3) -> bool {
        self.planned
            .is_some_and(|(old, _)| old.distance(goal) > old.distance(position).max(goal.distance(position)) / 2.0)
    }

    /// Says that the character stands still by choice, and so is not stuck.
    pub fn pause(&mut self) {
        self.headway = Headway::default();
    }

    pub fn follow(&mut self, legs: &Legs, goal: Vec3, rng: &mut Rng) -> Gait {
        if let Some(direction) = self.headway.escape(legs, rng) {
            self.lose_path();
            return Gait { direction, jump: legs.free_run(direction, 1.0) >= 1.0, leap: None };
        }
        self.pass_waypoints(legs);
        self.plan(legs, goal, rng);
        let gait = self.gait(legs, goal);
        if gait.direction == Vec3::ZERO {
            self.pause();
        }
        gait
    }

    fn gait(&self, legs: &Legs, goal: Vec3) -> Gait {
        let position = legs.body.position;
        let toward = |place: Vec3| level(place - position).normalize_or_zero();
        let walk = |direction| Gait { direction, ..Gait::default() };
        if let Some(end) = self.last_leg() {
            // The goal may have moved a little since, and the end of the path with it.
            let moved = self.planned.map_or(Vec3::ZERO, |(planned, _)| goal - planned);
            return walk(toward(end + moved.clamp_length_max(LOST * legs.settings.radius)));
        }
        match self.path.get(self.next) {
            Some(&Waypoint { position: next, by, .. }) => Gait {
                direction: toward(next),
                jump: by == Move::Leap || by == Move::Jump && next.y > position.y + legs.settings.step_height / 2.0,
                leap: (by == Move::Leap).then_some(next),
            },
            None if self.is_adrift && legs.free_run(toward(goal), legs.settings.radius) >= legs.settings.radius => {
                walk(toward(goal))
            }
            None => Gait::default(),
        }
    }

    fn lose_path(&mut self) {
        self.path.clear();
        self.next = 0;
        self.reach = if self.falls_short() { Reach::Short } else { Reach::Part };
    }

    fn plan(&mut self, legs: &Legs, goal: Vec3, rng: &mut Rng) {
        self.until_replan -= legs.dt;
        let (position, mut nav) = (legs.body.position, legs.nav.borrow_mut());
        // A distant goal can drift a long way before the start of the path to it changes.
        let tolerance = (position.distance(goal) * 0.25).max(legs.settings.radius);
        let has_moved = self.planned.is_none_or(|(old, _)| old.distance(goal) > tolerance);
        if has_moved {
            self.ticket = 0;
        }
        if !self.is_asking {
            let has_changed = self.planned.is_some_and(|(old, revision)| {
                let is_at_end = self.next + 1 >= self.path.len();
                revision != nav.revision || is_at_end && old.distance(goal) > legs.settings.radius
            });
            let is_near_end = |end: &Waypoint| end.position.distance(position) < legs.settings.speed * REPLAN_INTERVAL;
            let runs_out = matches!(self.reach, Reach::Part | Reach::Short) && self.path.last().is_none_or(is_near_end);
            let is_leaping = !legs.body.grounded && self.next < self.path.len();
            if self.until_replan > 0.0 || is_leaping || !(has_moved || has_changed || runs_out || self.is_doubted) {
                return;
            }
            (self.is_asking, self.is_doubted, self.until_guess) = (true, false, GUESS_INTERVAL);
        } else if self.until_replan > 0.0 {
            self.until_guess -= legs.dt;
            return;
        }
        if self.ticket == 0 {
            self.planned = Some((goal, nav.revision));
        }
        self.until_guess -= legs.dt;
        let wants_guess = self.until_guess <= 0.0 && self.next >= self.path.len();
        if wants_guess {
            self.lose_path();
        }
        self.path.reserve(USUAL_PATH.saturating_sub(self.path.len()));
        let request = Request { body: legs.body, goal, ticket: &mut self.ticket, wants_guess };
        let plan = nav.plan(legs, request, &mut self.path);
        if plan != Plan::Pending {
            self.until_replan = REPLAN_INTERVAL * (1.0 + rng.f32());
            self.is_asking = plan == Plan::Postponed;
            self.is_adrift = plan == Plan::Adrift;
        }
        match plan {
            Plan::Found(reach) => {
                self.reach = reach;
                self.has_new_dead_end = self.falls_short();
                self.join_path(legs);
            }
            Plan::Adrift => self.lose_path(),
            _ if wants_guess && !self.path.is_empty() => {
                self.until_guess = GUESS_INTERVAL;
                self.join_path(legs);
            }
            _ => {}
        }
    }

    /// Takes up a new path, which began where the character was when it asked.
    fn join_path(&mut self, legs: &Legs) {
        let position = legs.body.position;
        self.next = 1;
        if self.path[0].position.distance(position) > 2.0 * legs.settings.radius {
            let misfit = |&next: &usize| {
                let (from, to) = (self.path[next - 1].position, self.path[next].position);
                distance_from_leg(position, from, to)
                    + (position.y - position.y.clamp(from.y.min(to.y), from.y.max(to.y))).abs()
            };
            self.next = (1..self.path.len()).min_by(|a, b| misfit(a).total_cmp(&misfit(b))).unwrap_or(1);
        }
        self.pass_waypoints(legs);
    }

    /// Moves on from the waypoints that the character has reached, and drops the path if it has strayed from it.
    fn pass_waypoints(&mut self, legs: &Legs) {
        let (body, radius) = (legs.body, legs.settings.radius);
        while let Some(&Waypoint { position: to, room, .. }) = self.path.get(self.next) {
            let from = self.path[self.next - 1].position;
            let (left, is_level) = (level(to - body.position), (to.y - body.position.y).abs() < radius * 1.5);
            let near = (radius / 2.0).max(room / 2.0).max(legs.settings.speed * legs.dt * 0.75);
            let is_abreast = left.dot(to - from) <= 0.0 && left.length() < radius * 1.5 + room;
            let is_reached = left.length() < near || is_abreast && self.next + 1 < self.path.len();
            if is_reached
                && (is_level || room > radius || !body.grounded && to.y < body.position.y && self.is_on_foot())
            {
                self.next += 1;
                continue;
            }
            let leeway = LOST * radius + room.min(self.path[self.next - 1].room);
            let is_on_other_storey = left.length() < radius && (to.y - body.position.y).abs() > legs.settings.height;
            let is_off = is_on_other_storey && self.is_on_foot() || distance_from_leg(body.position, from, to) > leeway;
            if body.grounded && is_off {
                self.lose_path();
            }
            return;
        }
        // One that has got as near as it can, and is then pushed away, goes back.
        let is_away = |end: &Waypoint| end.position.distance(body.position) > LOST * radius;
        if matches!(self.reach, Reach::Whole | Reach::Nearest) && self.path.last().is_none_or(is_away) {
            self.lose_path();
        }
    }

    fn is_on_foot(&self) -> bool {
        self.path[self.next].by == Move::Walk
    }
}

/// Notices a character that pushes against something, and sends it elsewhere for a moment.
#[derive(Default)]
struct Headway {
    checkpoint: Option<Vec3>,
    until_check: f32,
    escape: Option<Vec3>,
}

impl Headway {
    fn escape(&mut self, legs: &Legs, rng: &mut Rng) -> Option<Vec3> {
        self.until_check -= legs.dt;
        if self.until_check <= 0.0 {
            let position = legs.body.position;
            let speed = legs.settings.speed.min(legs.settings.acceleration * HEADWAY_INTERVAL / 2.0);
            let is_near = |old: Vec3| old.distance(position) < speed * HEADWAY_INTERVAL / 5.0;
            let stuck = self.escape.is_none() && self.checkpoint.is_some_and(is_near);
            self.escape = stuck.then(|| {
                let runs = [(); 4].map(|()| aim_direction(rng.f32() * TAU, 0.0)).map(|it| (it, legs.free_run(it, 2.0)));
                runs.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(Vec3::X, |(direction, _)| direction)
            });
            self.checkpoint = Some(position);
            self.until_check = if stuck { HEADWAY_INTERVAL / 2.0 } else { HEADWAY_INTERVAL };
        }
        self.escape
    }
}
