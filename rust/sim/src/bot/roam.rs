//! Roaming: full speed, a new heading about each second, a swaying pitch and a jump about every three seconds.

use std::f32::consts::PI;

use fastrand::Rng;
use glam::Vec3;

use super::gaze::Gaze;
use super::{Gait, Senses, expired, random};
use crate::aim::{aim_angles, aim_direction, level, wrap_angle};

/// In rad/s.
const TURN_SPEED: f32 = 2.5;
const SWAY: f32 = 0.3;
const SWAY_SPEED: f32 = 1.7;
/// Seconds between looks at the way ahead.
const LOOK_INTERVAL: f32 = 0.1;
/// A heading must be free for this many seconds of running to be chosen.
const ROOMY: f32 = 0.6;
/// A way that is free for fewer seconds than this is blocked.
const CRAMPED: f32 = 0.25;
const HEADING_TRIES: u8 = 8;

#[derive(Default)]
pub(super) struct Roamer {
    heading: f32,
    until_heading: f32,
    until_look: f32,
    until_jump: Option<f32>,
    /// Set while the way that the bot faces is blocked: the legs then take the new heading before the eyes have.
    sidestepping: bool,
    /// Looks in a row at which something that the map does not show, such as a character, held the bot back.
    slow_looks: u8,
    sway_phase: f32,
}

impl Roamer {
    pub fn run(&mut self, senses: &Senses, yaw: f32, rng: &mut Rng) -> Gait {
        let free_seconds = |yaw: f32, most: f32| {
            let speed = senses.settings.speed.max(1.0);
            senses.legs().free_run(aim_direction(yaw, 0.0), speed * most * 1.01) / speed
        };
        let mut turn = expired(&mut self.until_heading, senses.dt).then_some(PI / 2.0);
        if expired(&mut self.until_look, senses.dt) {
            self.until_look = LOOK_INTERVAL;
            let slow = senses.body.grounded && level(senses.body.velocity).length() < senses.settings.speed * 0.4;
            self.slow_looks = if slow { self.slow_looks % 2 + 1 } else { 0 };
            let held_back = self.slow_looks == 2;
            self.sidestepping = held_back || free_seconds(yaw, CRAMPED) < CRAMPED;
            if held_back || self.sidestepping && free_seconds(self.heading, CRAMPED) < CRAMPED {
                turn = Some(PI);
            }
        }
        if let Some(widest) = turn {
            self.until_heading = random(rng, 0.7..1.3);
            let mut best = f32::NEG_INFINITY;
            for _ in 0..HEADING_TRIES {
                let heading = wrap_angle(yaw + random(rng, -widest..widest));
                let room = free_seconds(heading, ROOMY);
                if room > best {
                    (best, self.heading) = (room, heading);
                }
                if best >= ROOMY {
                    break;
                }
            }
        }
        let jump = expired(self.until_jump.get_or_insert_with(|| random(rng, 2.0..4.0)), senses.dt);
        if jump && senses.body.grounded {
            self.until_jump = None;
        }
        Gait { direction: aim_direction(if self.sidestepping { self.heading } else { yaw }, 0.0), jump, leap: None }
    }

    /// Turns toward the heading, or along `course` when a goal steers the legs.
    pub fn look(&mut self, gaze: &mut Gaze, course: Option<Vec3>, dt: f32) {
        if let Some(course) = course.filter(|&course| course != Vec3::ZERO) {
            self.heading = aim_angles(course).0;
        }
        self.sway_phase = wrap_angle(self.sway_phase + SWAY_SPEED * dt);
        gaze.turn_to(self.heading, SWAY * libm::sinf(self.sway_phase), TURN_SPEED * dt);
    }
}
