//! Bots: a brain that turns what a character senses into the input that a player would give.

mod fight;
mod gaze;
mod roam;
mod sight;

use std::cell::RefCell;
use std::ops::Range;

use fastrand::Rng;
use fight::Fighter;
use gaze::Gaze;
use glam::{Vec2, Vec3};
use roam::Roamer;

use crate::aim::{level, world_to_stick};
use crate::movement::{Body, MovementSettings};
use crate::nav::{Gait, Legs, Navigation, Route};
use crate::space::Space;

/// Seconds for which jump is held, so that a press outlasts a tick even when the brain runs every frame.
const JUMP_HOLD: f32 = 0.1;

/// What a bot does when the game gives it no goal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BotMode {
    /// Hunts, strafes and fires.
    Fight,
    /// Runs and jumps about, and never fires or rests.
    Roam,
    /// Stands still.
    Idle,
}

/// An enemy.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Stays the same from one call to the next.
    pub id: u32,
    /// Where to aim: the chest.
    pub position: Vec3,
    /// In m/s.
    pub velocity: Vec3,
}

/// All that a brain may know.
pub struct Senses<'a> {
    /// The bot's own character.
    pub body: &'a Body,
    /// How that character moves.
    pub settings: &'a MovementSettings,
    /// What stands in its way.
    pub space: Space<'a>,
    /// What stops its shots.
    pub cover: Space<'a>,
    /// Finds its paths.
    pub nav: &'a RefCell<Navigation>,
    /// The living enemies nearest to it, seen or not. The brain does the seeing.
    pub targets: &'a [Target],
    /// Seconds since the last call.
    pub dt: f32,
}

impl Senses<'_> {
    fn eye(&self) -> Vec3 {
        self.settings.eye(self.body.position, self.body.crouched)
    }

    fn legs(&self) -> Legs<'_> {
        Legs { body: self.body, settings: self.settings, space: self.space, nav: self.nav, dt: self.dt }
    }
}

/// The input that a brain gives.
#[derive(Clone, Copy, Debug, Default)]
pub struct Intent {
    /// X is right and Y is forward.
    pub direction: Vec2,
    /// Where to face.
    pub yaw: f32,
    /// Positive is up.
    pub pitch: f32,
    /// Whether jump is held.
    pub jump: bool,
    /// Whether crouch is held.
    pub crouch: bool,
    /// Whether fire is held.
    pub fire: bool,
}

/// One bot's mind. The same seed and senses always give the same intents.
pub struct Brain {
    mode: BotMode,
    skill: f32,
    goal: Option<Vec3>,
    rng: Rng,
    gaze: Gaze,
    route: Route,
    roamer: Roamer,
    fighter: Fighter,
    /// Seconds left of holding jump. It then stays released for as long, so that the next press is an edge.
    jump_hold: f32,
}

impl Brain {
    /// A brain of middling skill, facing yaw 0.
    pub fn new(seed: u64, mode: BotMode) -> Self {
        Self {
            mode,
            skill: 0.5,
            goal: None,
            rng: Rng::with_seed(seed),
            gaze: Gaze::default(),
            route: Route::default(),
            roamer: Roamer::default(),
            fighter: Fighter::default(),
            jump_hold: -JUMP_HOLD,
        }
    }

    /// Changes what the bot does. A goal still stands.
    pub fn set_mode(&mut self, mode: BotMode) {
        if std::mem::replace(&mut self.mode, mode) != mode {
            self.reset(self.gaze.yaw);
        }
    }

    /// From 0 to 1: sets reaction time, turn speed and aim error. At 1 the aim is exact once the bot has turned.
    pub fn set_skill(&mut self, skill: f32) {
        if !skill.is_nan() {
            self.skill = skill.clamp(0.0, 1.0);
        }
    }

    /// Sends the bot to a place, in any mode, until it arrives or the goal is cleared. A fighter still shoots.
    pub fn set_goal(&mut self, goal: Option<Vec3>) {
        self.goal = goal.filter(|goal| goal.is_finite());
    }

    /// The goal, until it is reached.
    pub fn goal(&self) -> Option<Vec3> {
        self.goal
    }

    /// Forgets path and target after a spawn or a teleport, and faces `yaw`. A goal still stands.
    pub fn reset(&mut self, yaw: f32) {
        self.gaze = Gaze::facing(yaw);
        self.route.forget();
        self.roamer = Roamer::default();
        self.fighter = Fighter::default();
    }

    /// Decides the next input. It may be called once a tick, or once a frame with a varying `dt`.
    pub fn think(&mut self, senses: &Senses) -> Intent {
        let senses = &Senses { dt: if senses.dt > 0.0 { senses.dt.min(0.25) } else { 0.0 }, ..*senses };
        self.goal = self.goal.filter(|&goal| !has_reached(senses, goal));
        let enemy = if self.mode == BotMode::Fight { self.fighter.spot(senses, &self.gaze, self.skill) } else { None };
        let gait = self.choose_gait(senses, enemy);
        let mut fire = false;
        if let Some(enemy) = enemy {
            fire = self.fighter.aim(senses, &enemy, &mut self.gaze, self.skill, &mut self.rng);
        } else if self.mode == BotMode::Roam {
            self.roamer.look(&mut self.gaze, self.goal.map(|_| gait.direction), senses.dt);
        } else if gait.direction != Vec3::ZERO {
            self.gaze.glance_along(gait.direction, senses.dt);
        }
        self.jump_hold = (self.jump_hold - senses.dt).max(-JUMP_HOLD);
        if gait.jump && senses.body.grounded && self.jump_hold <= -JUMP_HOLD {
            self.jump_hold = JUMP_HOLD;
        }
        let Gaze { yaw, pitch } = self.gaze;
        Intent {
            direction: world_to_stick(gait.direction, yaw),
            yaw,
            pitch,
            jump: self.jump_hold > 0.0,
            crouch: false,
            fire,
        }
    }

    fn choose_gait(&mut self, senses: &Senses, enemy: Option<Target>) -> Gait {
        let rng = &mut self.rng;
        match (self.goal, self.mode, enemy) {
            (Some(goal), ..) => self.route.follow(&senses.legs(), goal, rng),
            (None, BotMode::Idle, _) => Gait::default(),
            (None, BotMode::Roam, _) => self.roamer.run(senses, self.gaze.yaw, rng),
            (None, BotMode::Fight, Some(enemy)) => self.fighter.dodge(senses, &enemy, rng),
            (None, BotMode::Fight, None) => match self.fighter.hunt(senses, self.route.take_dead_end(), rng) {
                Some(place) => self.route.follow(&senses.legs(), place, rng),
                None => {
                    let gait = self.roamer.run(senses, self.gaze.yaw, rng);
                    self.roamer.look(&mut self.gaze, None, senses.dt);
                    gait
                }
            },
        }
    }
}

/// Whether a place is within the character's capsule, or nearly.
fn has_reached(senses: &Senses, place: Vec3) -> bool {
    let offset = place - senses.body.position;
    level(offset).length() < senses.settings.radius * 1.5 && offset.y.abs() < senses.settings.height
}

fn random(rng: &mut Rng, range: Range<f32>) -> f32 {
    range.start + (range.end - range.start) * rng.f32()
}

/// Counts a timer down, and tells whether it has run out.
fn expired(seconds_left: &mut f32, dt: f32) -> bool {
    *seconds_left -= dt;
    *seconds_left <= 0.0
}

#[cfg(test)]
mod tests;
