//! Fighting: react to an enemy, aim with a human's errors, strafe, and hunt when nobody is in sight.

use fastrand::Rng;
use glam::{Vec2, Vec3};

use super::gaze::Gaze;
use super::sight::Eyesight;
use super::{Gait, Senses, Target, expired, has_reached, random};
use crate::aim::{aim_angles, aim_direction, level};

// Each pair gives the value at skill 0 and at skill 1.
/// Seconds from seeing an enemy to firing.
const REACTION: [f32; 2] = [0.7, 0.1];
/// In rad/s.
const TURN_SPEED: [f32; 2] = [2.5, 12.0];
/// The largest aim error on each axis, in radians.
const WOBBLE: [f32; 2] = [0.1, 0.0];
/// Seconds by which the aim trails a moving enemy.
const TRAIL: [f32; 2] = [0.1, 0.0];
/// The bot fires when it has no more than this angle left to turn.
const HASTE: [f32; 2] = [0.2, 0.0];

/// The bot backs away from an enemy nearer than the first distance, and closes on one beyond the second.
const RANGE: [f32; 2] = [4.0, 12.0];
/// Metres that must be free in the direction of a dodge.
const DODGE_ROOM: f32 = 1.0;
/// Seconds spent roaming after finding no way to the nearest enemy.
const DETOUR: f32 = 5.0;

fn at_skill([worst, best]: [f32; 2], skill: f32) -> f32 {
    worst * (1.0 - skill) + best * skill
}

#[derive(Default)]
pub(super) struct Fighter {
    sight: Eyesight,
    /// The last enemy seen. One that ducks out of sight and returns needs no second reaction.
    known: Option<u32>,
    until_ready: f32,
    wobble: Vec2,
    wobble_goal: Vec2,
    until_wobble: f32,
    dodge: Gait,
    until_dodge: f32,
    quarry: Option<Vec3>,
    until_quarry: f32,
}

impl Fighter {
    pub fn spot(&mut self, senses: &Senses, gaze: &Gaze, skill: f32) -> Option<Target> {
        let enemy = self.sight.look(senses, aim_direction(gaze.yaw, gaze.pitch));
        let reaction = at_skill(REACTION, skill);
        match enemy {
            Some(enemy) if self.known == Some(enemy.id) => self.until_ready = (self.until_ready - senses.dt).max(0.0),
            Some(enemy) => (self.known, self.until_ready) = (Some(enemy.id), reaction),
            // Readiness fades while the enemy is hidden.
            None => self.until_ready = (self.until_ready + senses.dt / 2.0).min(reaction),
        }
        enemy
    }

    /// Turns toward the enemy, and tells whether to fire.
    pub fn aim(&mut self, senses: &Senses, enemy: &Target, gaze: &mut Gaze, skill: f32, rng: &mut Rng) -> bool {
        if expired(&mut self.until_wobble, senses.dt) {
            self.until_wobble = random(rng, 0.2..0.5);
            self.wobble_goal = Vec2::new(random(rng, -1.0..1.0), random(rng, -1.0..1.0));
        }
        self.wobble += (self.wobble_goal - self.wobble) * (8.0 * senses.dt).min(1.0);
        let error = self.wobble * at_skill(WOBBLE, skill);
        let trail = if enemy.velocity.is_finite() { enemy.velocity * at_skill(TRAIL, skill) } else { Vec3::ZERO };
        let (yaw, pitch) = aim_angles(enemy.position - trail - senses.eye());
        let left = gaze.turn_to(yaw + error.x, pitch + error.y, at_skill(TURN_SPEED, skill) * senses.dt);
        self.until_ready <= 0.0 && left <= at_skill(HASTE, skill)
    }

    /// Strafes across the enemy's view, keeps a fighting distance, and stays off walls and edges.
    pub fn dodge(&mut self, senses: &Senses, enemy: &Target, rng: &mut Rng) -> Gait {
        self.until_quarry = 0.0;
        self.dodge.jump = false;
        if expired(&mut self.until_dodge, senses.dt) {
            let offset = level(enemy.position - senses.body.position);
            let (ahead, distance) = (offset.normalize_or(Vec3::X), offset.length());
            let advance = ahead * (f32::from(distance > RANGE[1]) - f32::from(distance < RANGE[0]));
            let side = ahead.cross(Vec3::Y) * if rng.bool() { 1.0 } else { -1.0 };
            let seconds = random(rng, 0.4..1.0);
            let wanted = (senses.settings.speed * seconds).max(DODGE_ROOM);
            let choices = [side + advance, advance - side, side, -side, ahead, -ahead].into_iter().map(Vec3::normalize);
            let mut runs = choices.map(|direction| (direction, senses.legs().free_run(direction, wanted)));
            let (direction, room) = runs.find(|&(_, room)| room >= DODGE_ROOM).unwrap_or((side, DODGE_ROOM));
            self.until_dodge = seconds * room / wanted;
            self.dodge = Gait { direction, jump: room >= wanted && rng.f32() < 0.12, leap: None };
        }
        self.dodge
    }

    /// Where to look for a fight: at the nearest enemy, as if by sound, or nowhere if it should roam.
    pub fn hunt(&mut self, senses: &Senses, dead_end: bool, rng: &mut Rng) -> Option<Vec3> {
        self.until_dodge = 0.0;
        let arrived = self.quarry.is_some_and(|quarry| has_reached(senses, quarry));
        if expired(&mut self.until_quarry, senses.dt) || arrived || dead_end {
            let distance = |place: &Vec3| place.distance_squared(senses.body.position);
            let enemies = senses.targets.iter().map(|target| target.position).filter(|place| place.is_finite());
            (self.quarry, self.until_quarry) = match enemies.min_by(|a, b| distance(a).total_cmp(&distance(b))) {
                Some(nearest) if !dead_end => (Some(nearest), random(rng, 1.0..2.0)),
                Some(_) => (None, DETOUR),
                None => (None, 0.0),
            };
        }
        self.quarry
    }
}
