//! Walkers: characters that nobody steers, and that go where they are sent among others of their kind.

mod crowd;

use crowd::Swerve;
pub use crowd::{Crowd, Neighbour};
use fastrand::Rng;
use glam::{Vec3, Vec3Swizzles};

use crate::aim::{aim_angles, level, wrap_angle};
use crate::movement::{Body, MovementSettings};
use crate::nav::{Gait, Legs, Route};

/// Seconds between looks at the neighbours, on the move and at rest.
const LOOK_INTERVAL: f32 = 0.07;
const RESTING_LOOK_INTERVAL: f32 = 0.25;
/// A walker that gets no nearer to its goal for this many seconds settles for where it is, if others are in the way.
const PATIENCE: f32 = 0.5;
/// It waits this long where the crowd is drawn out, as in a corridor.
const LONG_PATIENCE: f32 = 3.0;
/// The share of the followers behind others that try again after each [`PATIENCE`], since those may have gone.
const RETRYING: f32 = 0.2;
/// Within this many metres of its goal, it watches every step.
const CLOSING_IN: f32 = 2.0;
/// In rad/s.
const TURN_SPEED: f32 = 10.0;
/// A wish for less than this speed is none, so that a crowd comes to rest. In m/s.
const CREEP: f32 = 0.15;
/// A follower that has caught up sets off again when its quarry is this much further, in metres.
const SLACK: f32 = 0.3;

/// Where a walker is sent, as it is on one tick.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    /// The point.
    pub position: Vec3,
    /// The entity that is there, if the walker follows one.
    pub quarry: Option<u32>,
    /// How near it must come, as seen from above.
    pub distance: f32,
}

/// What a walker has to say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Report {
    /// It has got there, or has joined the others who have.
    Arrived,
    /// There is no way, so it goes as near as it can.
    Unreachable,
}

/// One walker's mind. The same seed and senses always give the same steps.
pub struct Walker {
    route: Route,
    rng: Rng,
    gait: Gait,
    swerve: Swerve,
    until_look: f32,
    /// The level velocity that it wants.
    wish: Vec3,
    /// The yaw that it turns toward.
    facing: Option<f32>,
    goal: Option<Vec3>,
    has_arrived: bool,
    /// The least distance that it has had from its goal, and the seconds since.
    nearest: f32,
    stalled: f32,
    /// Whether it has come up against one that has settled at its goal, since it last got nearer.
    has_met_settled: bool,
    /// How far from the goal those would reach if they stood in a round. Further out, it presses on between them.
    rim: f32,
    /// Whether it has stopped behind others, short of its goal.
    is_crowded_out: bool,
    has_reported_dead_end: bool,
}

impl Walker {
    /// One that has been sent nowhere.
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self {
            route: Route::default(),
            gait: Gait::default(),
            swerve: Swerve::default(),
            until_look: rng.f32() * LOOK_INTERVAL,
            rng,
            wish: Vec3::ZERO,
            facing: None,
            goal: None,
            has_arrived: false,
            nearest: f32::INFINITY,
            stalled: 0.0,
            has_met_settled: false,
            rim: f32::INFINITY,
            is_crowded_out: false,
            has_reported_dead_end: false,
        }
    }

    /// Has it report again, for a new order. Its path stays for as long as it fits.
    pub fn expect_order(&mut self) {
        if self.has_arrived || self.is_crowded_out {
            self.start_afresh();
        }
        (self.has_arrived, self.has_reported_dead_end) = (false, false);
        self.route.doubt_dead_end();
    }

    /// Says that something else moves it, at a pace of its own, so that it is not stuck however slow it is.
    pub fn excuse_pace(&mut self) {
        self.route.pause();
    }

    /// Forgets its path and its goal.
    pub fn reset(&mut self) {
        self.route.forget();
        (self.goal, self.has_arrived, self.has_reported_dead_end) = (None, false, false);
        self.start_afresh();
    }

    fn start_afresh(&mut self) {
        (self.nearest, self.stalled, self.is_crowded_out) = (f32::INFINITY, 0.0, false);
        self.rim = f32::INFINITY;
    }

    /// The corner of its path that it is heading for, while it is on its way.
    pub fn next_position(&self) -> Option<Vec3> {
        self.route.next_position().filter(|_| self.gait.direction != Vec3::ZERO)
    }

    /// Whether it is well on its way on foot, so that its next few ticks need no fresh thought.
    pub fn is_cruising(&self, body: &Body) -> bool {
        let is_far = |goal: Vec3| goal.distance_squared(body.position) > CLOSING_IN * CLOSING_IN;
        body.grounded && !self.gait.jump && self.wish != Vec3::ZERO && self.goal.is_some_and(is_far)
    }

    /// How others see it.
    pub fn as_neighbour(&self, id: u32, body: &Body, settings: &MovementSettings) -> Neighbour {
        let heading = self.gait.direction;
        let is_settled = self.has_arrived || self.is_crowded_out || self.route.falls_short() && heading == Vec3::ZERO;
        Neighbour { heading, goal: self.goal, is_settled, ..Neighbour::of(id, body, settings) }
    }

    /// Chooses its way for one tick.
    pub fn think(&mut self, id: u32, legs: &Legs, goal: Option<Goal>, crowd: &Crowd) -> Option<Report> {
        (self.gait, self.facing) = (Gait::default(), None);
        let report = goal.and_then(|goal| self.pursue(legs, goal, crowd));
        let (speed, body) = (legs.settings.speed, legs.body);
        let intended = self.gait.direction * self.pace(legs);
        self.until_look -= legs.dt;
        if self.until_look <= 0.0 {
            let me = self.as_neighbour(id, body, legs.settings);
            let presses = goal.is_some_and(|goal| level(goal.position - body.position).length() > self.rim);
            self.swerve = crowd.swerve(&me, speed.max(CREEP), goal.and_then(|goal| goal.quarry), presses);
            let way = (intended.xz() + self.swerve.change).normalize_or_zero();
            let is_astray = way.dot(self.gait.direction.xz()) < 0.95 && way != glam::Vec2::ZERO;
            if body.grounded && is_astray && legs.is_drop_ahead(Vec3::new(way.x, 0.0, way.y)) {
                let along = self.gait.direction.xz();
                self.swerve.change = along * along.dot(self.swerve.change).clamp(-speed, 0.0);
            }
            let is_resting = self.gait.direction == Vec3::ZERO && self.swerve.change == glam::Vec2::ZERO;
            let interval = if is_resting { RESTING_LOOK_INTERVAL } else { LOOK_INTERVAL };
            self.until_look = interval * (0.75 + 0.5 * self.rng.f32());
        }
        if self.swerve.is_queueing {
            self.route.pause();
        }
        let change = Vec3::new(self.swerve.change.x, 0.0, self.swerve.change.y);
        let wish = (intended + change).clamp_length_max(speed);
        self.wish = if wish.length() < CREEP.min(speed / 2.0) { Vec3::ZERO } else { wish };
        report
    }

    /// Its speed, less what it needs to stop at the end of its path.
    fn pace(&self, legs: &Legs) -> f32 {
        let MovementSettings { speed, acceleration, friction, .. } = *legs.settings;
        let left = self.route.last_leg().map_or(f32::INFINITY, |end| level(end - legs.body.position).length());
        speed.min((acceleration.min(friction) * left).sqrt().max(1.0))
    }

    fn pursue(&mut self, legs: &Legs, goal: Goal, crowd: &Crowd) -> Option<Report> {
        let (position, MovementSettings { radius, height, speed, .. }) = (legs.body.position, legs.settings);
        if self.goal.is_none_or(|old| old.distance_squared(goal.position) > radius * radius) {
            self.goal = Some(goal.position);
            self.start_afresh();
            self.set_off(goal, position);
        }
        let offset = goal.position - position;
        let distance = level(offset).length();
        let enough = goal.distance.max(speed * legs.dt) + if self.has_arrived { SLACK } else { 0.0 };
        let is_level = offset.y.abs() < height.max(goal.distance);
        let is_at_end = |end: Vec3| level(end - position).length() < enough && (end.y - position.y).abs() < *height;
        let chest = Vec3::Y * (height / 2.0);
        let is_there = if goal.quarry.is_some() {
            distance < enough
                && is_level
                && (self.has_arrived
                    || legs.space.level.is_clear(position + chest, goal.position + chest, legs.settings.mask))
        } else {
            distance < enough && is_level
                || distance < enough + 2.0 * radius && self.route.last_leg().is_some_and(is_at_end)
        };
        if is_there {
            self.route.pause();
            self.facing = goal.quarry.map(|_| aim_angles(level(offset)).0);
            self.has_reported_dead_end = false;
            return (!std::mem::replace(&mut self.has_arrived, true)).then_some(Report::Arrived);
        }
        self.has_arrived = false;

        let gait = self.route.follow(legs, goal.position, &mut self.rng);
        self.stalled = if distance < self.nearest - radius / 2.0 { 0.0 } else { self.stalled + legs.dt };
        if self.stalled == 0.0 {
            self.nearest = distance;
        }
        if self.swerve.meets_settled && !self.has_met_settled {
            // Time spent in a queue says nothing of whether there is room ahead.
            self.stalled = self.stalled.min(PATIENCE);
        }
        self.has_met_settled = self.stalled > 0.0 && (self.has_met_settled || self.swerve.meets_settled);
        // A character may be standing on the goal itself.
        let is_beside_goal =
            goal.quarry.is_none() && distance < 3.0 * radius && is_level && self.route.last_leg().is_some();
        let is_patience_up = self.stalled >= PATIENCE && self.stalled % PATIENCE < legs.dt;
        if is_patience_up && !self.is_crowded_out {
            if self.has_met_settled {
                self.rim = crowd.spread_at(goal.position) + 2.0 * radius;
            }
            let is_at_rim = distance < self.rim || self.stalled > LONG_PATIENCE;
            self.is_crowded_out = is_beside_goal || self.has_met_settled && is_at_rim;
        } else if is_patience_up && self.rng.f32() < RETRYING {
            self.is_crowded_out = false;
        }
        if self.is_crowded_out {
            self.route.pause();
        } else {
            self.gait = gait;
        }
        self.facing = (gait.direction != Vec3::ZERO).then(|| aim_angles(gait.direction).0);
        self.has_reported_dead_end &= self.route.last_leg().is_none();
        if self.route.falls_short() {
            let is_news = self.route.take_dead_end() && !std::mem::replace(&mut self.has_reported_dead_end, true);
            return is_news.then_some(Report::Unreachable);
        }
        (self.is_crowded_out && goal.quarry.is_none()).then_some(Report::Arrived)
    }

    /// A point that is far from the last one is a new errand, for which the old path says nothing.
    fn set_off(&mut self, goal: Goal, position: Vec3) {
        if goal.quarry.is_none() && self.route.leads_away_from(goal.position, position) {
            self.route.forget();
            self.has_reported_dead_end = false;
        }
    }

    /// The level velocity that it wants.
    pub fn wish(&self) -> Vec3 {
        self.wish
    }

    /// Whether it wants to jump onto a ledge.
    pub fn jumps(&self) -> bool {
        self.gait.jump && self.gait.leap.is_none()
    }

    /// Its yaw after turning for a tick toward where it goes, unless it has no reason to turn.
    pub fn turn(&self, yaw: impl FnOnce() -> f32, dt: f32) -> Option<f32> {
        let (facing, yaw) = (self.facing?, yaw());
        let left = wrap_angle(facing - yaw);
        (left.abs() > 0.01).then(|| wrap_angle(yaw + left.clamp(-TURN_SPEED * dt, TURN_SPEED * dt)))
    }

    /// The velocity that carries it along a link of the level's author in an arc, while it is on one.
    pub fn leap(&self, body: &Body, settings: &MovementSettings) -> Option<Vec3> {
        let (offset, gravity) = (self.gait.leap? - body.position, settings.gravity.max(1.0));
        let rise = offset.y.max(0.0) + (0.2 * level(offset).length()).max(0.5);
        let up = if body.grounded { (2.0 * gravity * rise).sqrt() } else { body.velocity.y };
        let seconds = (up + (up * up - 2.0 * gravity * offset.y).max(0.0).sqrt()) / gravity;
        (seconds > 0.05).then(|| (level(offset) / seconds).with_y(up))
    }
}

impl Neighbour {
    /// A character that is no walker, and so gives way to none.
    pub fn of(id: u32, body: &Body, settings: &MovementSettings) -> Self {
        let (Body { position, velocity, .. }, MovementSettings { radius, height, .. }) = (*body, settings);
        Self {
            id,
            position,
            velocity,
            radius: *radius,
            height: *height,
            heading: Vec3::ZERO,
            goal: None,
            is_settled: false,
        }
    }
}
