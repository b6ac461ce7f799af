//! Runs a crowd of characters on a level, and audits every move.

use std::f32::consts::{PI, TAU};
use std::time::{Duration, Instant};

use fastrand::Rng;
use glam::{Vec2, Vec3};
use tickwire_sim::{
    Body, BotMode, Brain, Capsule, MoveInput, MovementSettings, Mover, Ray, Senses, Space, Target, Thing, aim_direction,
};
use xxhash_rust::xxh3::Xxh3;

use crate::audit::Faults;
use crate::{CHARACTERS, Level};

/// A character that stays within a metre for this many seconds has to show that it can get away.
const LINGER: f32 = 2.0;
const HITS_TO_KILL: u32 = 4;

#[derive(Clone, Copy, Debug)]
pub enum Driver {
    Bot(BotMode),
    /// Runs blindly into things, crouches, and is thrown about at up to 40 m/s.
    Reckless,
}

struct Character {
    body: Body,
    brain: Brain,
    input: MoveInput,
    jump_held: bool,
    anchor: Vec3,
    lingered: f32,
    wounds: u32,
}

pub struct Crowd<'a> {
    level: &'a Level,
    nav: std::cell::RefCell<tickwire_sim::Navigation>,
    settings: MovementSettings,
    driver: Driver,
    dt: f32,
    solid: bool,
    rng: Rng,
    mover: Mover,
    spawns: Vec<Vec3>,
    characters: Vec<Character>,
    states: Xxh3,
    moves: u32,
    metres: f64,
    kills: u32,
    /// Falls off the level. They are no fault of the mover unless the level is sealed.
    pub falls: u32,
    moving: Duration,
    thinking: Duration,
}

impl<'a> Crowd<'a> {
    pub fn new(level: &'a Level, driver: Driver, seed: u64, rate: u16, solid: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let spawns = level.spawns.clone();
        let mode = if let Driver::Bot(mode) = driver { mode } else { BotMode::Idle };
        let character = |&anchor: &Vec3| Character {
            body: Body::at(anchor),
            brain: Brain::new(rng.u64(..), mode),
            input: MoveInput::default(),
            jump_held: false,
            anchor,
            lingered: 0.0,
            wounds: 0,
        };
        Self {
            characters: spawns.iter().map(character).collect(),
            level,
            nav: Default::default(),
            settings: MovementSettings::default(),
            driver,
            dt: 1.0 / f32::from(rate),
            solid,
            rng,
            mover: Mover::default(),
            spawns,
            states: Xxh3::new(),
            moves: 0,
            metres: 0.0,
            kills: 0,
            falls: 0,
            moving: Duration::ZERO,
            thinking: Duration::ZERO,
        }
    }

    pub fn run(&mut self, ticks: usize) -> Faults {
        let mut faults = Faults::default();
        for tick in 0..ticks {
            for index in 0..self.characters.len() {
                match self.driver {
                    Driver::Bot(_) => self.think(index, (tick + index) % 8 == 0),
                    Driver::Reckless => self.blunder(index),
                }
                let before = self.characters[index].body;
                self.step(index);
                self.audit(index, before, &mut faults);
            }
        }
        faults
    }

    /// A hash of every state of every character.
    pub fn hash(&self) -> u64 {
        self.states.digest()
    }

    pub fn figures(&self) -> String {
        let seconds = f64::from(self.moves) * f64::from(self.dt);
        let micros = |total: Duration| total.as_secs_f64() * 1e6 / f64::from(self.moves);
        let (moving, thinking, speed) = (micros(self.moving), micros(self.thinking), self.metres / seconds);
        let kills = f64::from(self.kills) * 60.0 * CHARACTERS as f64 / seconds;
        format!(
            "move {moving:.2} µs, think {thinking:.2} µs, {speed:.2} m/s, {kills:.0} kills/min, {} falls",
            self.falls
        )
    }

    fn others(&self, index: usize) -> impl Iterator<Item = (usize, &Body)> {
        self.characters.iter().map(|other| &other.body).enumerate().filter(move |&(other, _)| other != index)
    }

    fn think(&mut self, index: usize, weapon_ready: bool) {
        let target = |(id, body): (usize, &Body)| Target {
            id: id as u32,
            position: body.position + Vec3::Y * 1.2,
            velocity: body.velocity,
        };
        let targets: Vec<_> = self.others(index).map(target).collect();
        if index == 0 {
            self.nav.get_mut().begin_tick(self.dt);
        }
        let (world, nav, me) = (&self.level.world, &self.nav, &mut self.characters[index]);
        let started = Instant::now();
        let intent = me.brain.think(&Senses {
            body: &me.body,
            settings: &self.settings,
            space: Space::of(world),
            cover: Space::of(world),
            nav,
            targets: &targets,
            dt: self.dt,
        });
        self.thinking += started.elapsed();
        let jump = !std::mem::replace(&mut me.jump_held, intent.jump) && intent.jump;
        me.input = MoveInput { direction: intent.direction, yaw: intent.yaw, jump, crouch: intent.crouch };
        if intent.fire && weapon_ready {
            self.shoot(index, aim_direction(intent.yaw, intent.pitch));
        }
    }

    fn shoot(&mut self, index: usize, direction: Vec3) {
        let eye = self.settings.eye(self.characters[index].body.position, false);
        let range = Space::of(&self.level.world)
            .cast(Ray { origin: eye, direction, length: 200.0, radius: 0.0 })
            .map_or(200.0, |met| met.hit.distance);
        let is_hit = |(_, body): &(usize, &Body)| self.capsule(body).raycast(eye, direction, range).is_some();
        let Some((victim, _)) = self.others(index).find(is_hit) else { return };
        self.characters[victim].wounds += 1;
        if self.characters[victim].wounds == HITS_TO_KILL {
            self.kills += 1;
            self.respawn(victim);
        }
    }

    fn respawn(&mut self, index: usize) {
        let me = &mut self.characters[index];
        (me.body, me.wounds) = (Body::at(self.spawns[self.rng.u32(..self.spawns.len() as u32) as usize]), 0);
        me.brain.reset(0.0);
    }

    fn blunder(&mut self, index: usize) {
        let (me, rng) = (&mut self.characters[index], &mut self.rng);
        me.input.jump = rng.f32() < self.dt / 2.0;
        if rng.f32() < self.dt {
            let direction = Vec2::Y * (rng.f32() * 4.0).min(1.0);
            me.input = MoveInput { direction, yaw: rng.f32() * TAU, jump: false, crouch: rng.f32() < 0.2 };
        }
        if rng.f32() < self.dt / 8.0 {
            me.body.push(aim_direction(rng.f32() * TAU, rng.f32() * 0.8 - 0.5) * rng.f32() * 40.0);
        }
    }

    fn capsule(&self, body: &Body) -> Capsule {
        self.settings.capsule(body.position, body.crouched)
    }

    fn step(&mut self, index: usize) {
        let position = self.characters[index].body.position;
        let near = self.others(index).filter(|(_, other)| self.solid && other.position.distance(position) < 4.0);
        let others: Vec<_> = near.map(|(id, other)| Thing::character(id as u32, self.capsule(other))).collect();
        let me = &mut self.characters[index];
        let started = Instant::now();
        self.mover.step(
            &mut me.body,
            &me.input,
            &self.settings,
            Space { things: &others.as_slice(), ..Space::of(&self.level.world) },
            self.dt,
        );
        self.moving += started.elapsed();
        self.moves += 1;
        self.metres += f64::from((me.body.position - position).with_y(0.0).length());
        me.body.to_words().iter().for_each(|word| self.states.update(&word.to_le_bytes()));
    }

    fn audit(&mut self, index: usize, before: Body, faults: &mut Faults) {
        let Character { body, input, .. } = self.characters[index];
        let (audit, capsule) = (&self.level.audit, self.capsule(&body));
        let note = |count: &mut u32, fault: &str| {
            *count += 1;
            if *count <= 3 {
                println!("{fault}: {before:?} with {input:?} became {body:?}");
            }
        };
        if audit.passed_through(self.capsule(&before).a, capsule.a, capsule.radius) {
            note(&mut faults.passed_through, "passed through");
        }
        if audit.is_inside(&capsule) {
            note(&mut faults.ended_inside, "ended inside");
        }
        let me = &mut self.characters[index];
        me.lingered += self.dt;
        let lingering = me.lingered > LINGER;
        if lingering || body.position.distance(me.anchor) > 1.0 {
            (me.anchor, me.lingered) = (body.position, 0.0);
        }
        if lingering && !self.can_get_away(body) {
            note(&mut faults.stuck, "stuck");
            self.respawn(index);
        } else if body.position.y < self.level.world.bounds().min.y - 5.0 {
            self.falls += 1;
            self.respawn(index);
        }
    }

    /// Whether running, jumping or crawling in some direction takes a body a metre from where it is.
    fn can_get_away(&mut self, start: Body) -> bool {
        let ways = [(false, false), (true, false), (false, true), (true, true)];
        ways.into_iter().flat_map(|way| (0..16u8).map(move |turn| (way, turn))).any(|((jump, crouch), turn)| {
            let input = MoveInput { direction: Vec2::Y, yaw: f32::from(turn) * PI / 8.0, jump, crouch };
            let mut body = start;
            (0..(LINGER / self.dt) as u32).any(|_| {
                self.mover.step(&mut body, &input, &self.settings, Space::of(&self.level.world), self.dt);
                (body.position - start.position).with_y(0.0).length() > 1.0
            })
        })
    }
}
