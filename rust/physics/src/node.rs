//! A body during one step.

use glam::{DQuat, Vec3};
use tickwire_sim::{Bounds, Solid};

use crate::description::Description;
use crate::model::Model;
use crate::scene::{Body, Controls, Settings};
use crate::state::{Dither, MAX_SPEED, MAX_SPIN, Motion, Pose, State, limited};

/// A body that is slower than this, in metres a second, is nearly still. So must its rim be, as it spins.
const STILL_SPEED: f32 = 0.06;
/// One that a motor drives is still only when it is slower than this.
const STALLED_SPEED: f32 = 0.005;
/// A group falls asleep when all of it has been nearly still for this many seconds.
const TIME_TO_SLEEP: f32 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Frozen,
    Asleep,
    /// Awake, but not reached yet. It stays so if the tick has no room for it.
    Waiting,
    Queued,
    Stepped,
}

pub(crate) struct Node<'a> {
    pub id: u32,
    pub model: &'a Model,
    pub state: State,
    pub controls: Controls,
    pub role: Role,
    /// Whether this step woke it.
    pub was_woken: bool,
    /// Whether something that moves holds it up.
    pub is_carried: bool,
    pub is_joined: bool,
    /// Whether one of its joints is driven.
    pub has_motor: bool,
    /// Whether it touches the level or a solid.
    pub is_grounded: bool,
    /// How many bodies it is deep inside.
    pub overlaps: u8,
    /// At the start of the tick.
    pub start: Motion,
    /// How it moves through the tick. Its position is counted from the start's.
    pub moved: Motion,
    /// The share of gravity that is still to be applied.
    pub gravity_scale: f32,
    /// How far it will go if it meets nothing.
    pub travel: Vec3,
    /// How far its surface may stray from that, as it turns.
    pub slack: f32,
    /// All that it passes through.
    pub bounds: Bounds,
}

impl<'a> Node<'a> {
    pub fn new(id: u32, body: Body<'a>, role: Role, settings: &Settings) -> Self {
        let Body { model, state, controls, .. } = body;
        let start = state.motion();
        let mut node = Self {
            id,
            model,
            state,
            controls: controls.usable(),
            role,
            was_woken: false,
            is_carried: false,
            is_joined: false,
            has_motor: false,
            is_grounded: false,
            overlaps: 0,
            start,
            moved: Motion { pose: Pose { position: Vec3::ZERO, ..start.pose }, ..start },
            gravity_scale: model.description().gravity_scale,
            travel: Vec3::ZERO,
            slack: 0.0,
            bounds: model.bounds(start.pose),
        };
        if role == Role::Waiting {
            node.apply_forces(settings);
            let fall = settings.gravity * model.free_axes() * (node.gravity_scale * settings.delta);
            node.travel = (node.moved.linear_velocity + fall) * settings.delta;
            node.slack = (node.moved.angular_velocity.length() * settings.delta).min(1.0) * model.lever;
            node.bounds = node.bounds.swept(Vec3::ZERO, node.travel).grown(node.slack);
        }
        node
    }

    pub fn description(&self) -> &'a Description {
        self.model.description()
    }

    /// Its pose, about its own origin.
    pub fn turn(&self) -> Pose {
        Pose { position: Vec3::ZERO, ..self.start.pose }
    }

    pub fn solid(&self) -> Solid<'a> {
        Solid { collider: self.model.collider(), placement: self.start.pose.placement() }
    }

    /// Its centre of mass, from its origin.
    pub fn centre(&self) -> Vec3 {
        self.start.pose.direction(self.model.centre_of_mass())
    }

    /// How fast a point moved at the start of the tick, given from its origin.
    pub fn velocity_at(&self, offset: Vec3) -> Vec3 {
        self.start.linear_velocity + self.start.angular_velocity.cross(offset - self.centre())
    }

    /// Whether it wakes what it touches. One that is coming to rest leans on sleepers as on the level.
    pub fn is_lively(&self) -> bool {
        self.state.rest == 0 || self.controls.is_pushing() || self.is_carried || self.has_motor
    }

    pub fn wake(&mut self, settings: &Settings) {
        self.state.wake();
        self.role = Role::Waiting;
        self.was_woken = true;
        self.apply_forces(settings);
    }

    /// Godot changes a velocity first and then moves by it, which keeps springs stable. So a body with wheels or a
    /// script's forces takes them at once, and with them the gravity that they balance. Others are left to fall a little
    /// in each substep, which is kinder to stacks.
    fn apply_forces(&mut self, settings: &Settings) {
        let (body, delta) = (self.description(), settings.delta);
        let Motion { pose, linear_velocity, angular_velocity } = self.start;
        let linear = linear_velocity * body.linear_damping.share_left(settings.linear_damping, delta);
        let angular = angular_velocity * body.angular_damping.share_left(settings.angular_damping, delta);
        self.moved.linear_velocity = linear * self.model.free_axes();
        self.moved.angular_velocity = angular * self.model.free_turns();
        let force = self.controls.force + body.constant_force;
        let torque = self.controls.torque + body.constant_torque;
        if force != Vec3::ZERO || torque != Vec3::ZERO || !body.wheels.is_empty() {
            self.moved.linear_velocity += self.model.inverse_mass() * force * delta;
            self.moved.angular_velocity += self.model.inverse_inertia(pose) * torque * delta;
            self.take_gravity(settings);
        }
        self.limit_speeds();
    }

    fn take_gravity(&mut self, settings: &Settings) {
        self.moved.linear_velocity += settings.gravity * self.model.free_axes() * (self.gravity_scale * settings.delta);
        self.gravity_scale = 0.0;
    }

    pub fn limit_speeds(&mut self) {
        self.moved.linear_velocity = limited(self.moved.linear_velocity, MAX_SPEED).as_vec3();
        self.moved.angular_velocity = limited(self.moved.angular_velocity, MAX_SPIN).as_vec3();
    }

    /// Moves it through a tick in which it touches nothing.
    pub fn fly(&mut self, settings: &Settings) {
        self.take_gravity(settings);
        let turn = self.moved.angular_velocity.as_dvec3() * f64::from(settings.delta);
        let (sin, cos) = libm::sincos(turn.length() / 2.0);
        let turn = DQuat::from_vec4((turn.normalize_or_zero() * sin).extend(cos));
        let turned = Pose { position: Vec3::ZERO, rotation: (turn * self.start.pose.rotation.as_dquat()).as_quat() };
        let swing = self.centre() - turned.direction(self.model.centre_of_mass());
        self.moved.pose = Pose { position: self.moved.linear_velocity * settings.delta + swing, ..turned };
    }

    /// Whether only what it touches can move it.
    pub fn is_passive(&self) -> bool {
        !(self.controls.is_pushing() || self.is_carried || self.is_joined) && self.description().wheels.is_empty()
    }

    /// Its state after it has moved.
    pub fn rounded(&self, settings: &Settings) -> State {
        let Motion { pose, linear_velocity, angular_velocity } = self.moved;
        if !(pose.is_valid() && linear_velocity.is_finite() && angular_velocity.is_finite()) {
            return State::at(self.start.pose);
        }
        // An overlap is undone by moving it, with no velocity.
        let speed = linear_velocity.length().max(pose.position.length() / settings.delta / 2.0);
        let rim_speed = angular_velocity.length() * self.model.radius.clamp(0.25, 1.0);
        // Shorter ticks round more often, which is noise.
        let is_still = speed.max(rim_speed) < STILL_SPEED / (settings.delta * 60.0).min(1.0).sqrt();
        let is_driven = self.has_motor && linear_velocity.length().max(rim_speed) > STALLED_SPEED;
        let enough = ticks_to_sleep(settings);
        let (dither, rest) = match self.state.rest {
            _ if !is_still => (Dither::All, 0),
            // It never has enough, and yet its chances differ from tick to tick.
            rest if self.controls.is_pushing() || self.is_carried || is_driven => {
                (Dither::All, rest.wrapping_add(1) % enough)
            }
            rest if rest < enough => (Dither::Velocities, rest + 1),
            _ => (Dither::None, enough),
        };
        State { rest, ..self.state.after(self.moved, dither) }
    }
}

/// The `rest` at which a body is ready to sleep.
pub(crate) fn ticks_to_sleep(settings: &Settings) -> u8 {
    ((TIME_TO_SLEEP / settings.delta + 0.5) as u8).clamp(2, State::ASLEEP - 1)
}
