//! Wheels, which are rays that push their body as `VehicleWheel3D`s do.

use arrayvec::ArrayVec;
use glam::{Mat3, Quat, Vec3};
use tickwire_sim::{Hit, Met, Ray, Solid, Space};

use crate::description::Wheel;
use crate::model::MAX_WHEELS;
use crate::node::Node;
use crate::patch::Other;
use crate::scene::Settings;
use crate::state::Pose;

/// Godot's brakes and grip are so much in each tick. They are taken to be tuned at this many ticks a second.
const TUNED_RATE: f32 = 60.0;
/// The most of its sideways speed that a wheel takes from the body in one such tick.
const GRIP: f32 = 0.2;

/// How a wheel stands. It follows from the body's pose, so it is never sent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WheelPose {
    /// Its hub in the body's frame, steered but not rolled.
    pub hub: Pose,
    /// What it stands on.
    pub ground: Option<Met>,
}

impl Wheel {
    /// How it stands on a body at a pose. The space's filter must skip that body.
    pub fn stand(&self, body: Pose, steering: f32, space: Space) -> WheelPose {
        // The ray begins above the mount, and so in the floor when the body lies on its roof.
        let ground = space.cast(self.ray(body)).filter(|met| met.hit.distance >= self.radius);
        let length = ground.map_or(self.rest_length, |met| self.length_at(met.hit.distance));
        let hub = Pose { position: Vec3::NEG_Y * length, rotation: self.steered(steering) };
        WheelPose { hub: self.pose.then(hub), ground }
    }

    /// From a radius above its mount to the bottom of the tyre at rest.
    pub(crate) fn ray(&self, body: Pose) -> Ray {
        let mount = body.then(self.pose);
        let direction = mount.direction(Vec3::NEG_Y);
        let length = self.rest_length + 2.0 * self.radius;
        Ray { origin: mount.position - direction * self.radius, direction, length, radius: 0.0 }
    }

    /// The length of the suspension when the ray meets the ground. Godot scales the distance along the ray as if that
    /// began at the mount, and cars are tuned to the softer spring that results.
    fn length_at(&self, distance: f32) -> f32 {
        let share = distance / (self.rest_length + 2.0 * self.radius);
        (share * (self.rest_length + self.radius) - self.radius).max(self.rest_length - self.travel)
    }

    fn steered(&self, steering: f32) -> Quat {
        let (sin, cos) = libm::sincosf(if self.is_steered && steering.is_finite() { steering / 2.0 } else { 0.0 });
        Quat::from_xyzw(0.0, sin, 0.0, cos)
    }

    /// The force of the suspension on each kilogram of the body, given how fast that leaves the ground.
    fn lift(&self, hit: Hit, up: Vec3, rising: f32) -> f32 {
        let squeeze = self.rest_length - self.length_at(hit.distance);
        let damping = if rising < 0.0 { self.damping_compression } else { self.damping_relaxation };
        let facing = hit.normal.dot(up);
        let damper = if facing > 0.1 { damping * rising } else { 0.0 };
        ((self.stiffness * squeeze - damper) / facing.max(0.1)).max(0.0)
    }
}

/// What a wheel stands on.
#[derive(Clone, Copy)]
pub(crate) struct Ground {
    pub hit: Hit,
    /// How fast it moves there.
    pub velocity: Vec3,
    pub other: Other,
}

pub(crate) type Grounds = ArrayVec<Option<Ground>, MAX_WHEELS>;

/// Whether any wheel of a body reaches a solid.
pub(crate) fn stands_on(node: &Node, solid: Solid) -> bool {
    let body = node.description();
    body.wheels.iter().any(|wheel| solid.cast(wheel.ray(node.start.pose), body.mask).is_some())
}

/// A body's velocities while its wheels push it. Points are from its origin.
#[derive(Clone, Copy)]
struct Chassis {
    linear: Vec3,
    angular: Vec3,
    centre: Vec3,
    inverse_mass: Vec3,
    inverse_inertia: Mat3,
}

impl Chassis {
    fn velocity_at(&self, point: Vec3) -> Vec3 {
        self.linear + self.angular.cross(point - self.centre)
    }

    fn push(&mut self, impulse: Vec3, point: Vec3) {
        self.linear += self.inverse_mass * impulse;
        self.angular += self.inverse_inertia * (point - self.centre).cross(impulse);
    }

    /// The speed that a point gains along a direction from a unit impulse there.
    fn give(&self, direction: Vec3, point: Vec3) -> f32 {
        let arm = (point - self.centre).cross(direction);
        direction.dot(self.inverse_mass * direction) + arm.dot(self.inverse_inertia * arm)
    }
}

/// Applies one tick's suspension, grip, engine and brakes.
pub(crate) fn drive(node: &mut Node, grounds: &[Option<Ground>], settings: &Settings) {
    let (body, pose, controls, delta) = (node.description(), node.start.pose, node.controls, settings.delta);
    let start = Chassis {
        linear: node.start.linear_velocity,
        angular: node.start.angular_velocity,
        centre: node.centre(),
        inverse_mass: node.model.inverse_mass(),
        inverse_inertia: node.model.inverse_inertia(pose),
    };
    let standing = || body.wheels.iter().zip(grounds).filter_map(|(wheel, ground)| Some((wheel, (*ground)?)));

    let mut sprung = start;
    let mut lifts = ArrayVec::<f32, MAX_WHEELS>::new();
    for (wheel, Ground { hit, velocity, .. }) in standing() {
        let point = hit.point - pose.position;
        let up = pose.direction(wheel.pose.direction(Vec3::Y));
        let lift = wheel.lift(hit, up, (start.velocity_at(point) - velocity).dot(hit.normal)) * body.mass;
        sprung.push(hit.normal * (lift.min(wheel.max_force) * delta), point);
        lifts.push(lift);
    }

    let mut end = sprung;
    let up = pose.direction(Vec3::Y);
    let wheels = lifts.len() as f32;
    for ((wheel, Ground { hit, velocity, .. }), lift) in standing().zip(lifts) {
        let point = hit.point - pose.position;
        let steered = Pose { position: Vec3::ZERO, rotation: wheel.steered(controls.steering) };
        let axle = pose.direction(wheel.pose.direction(steered.direction(Vec3::X)));
        let side = axle.reject_from_normalized(hit.normal).normalize_or_zero();
        let ahead = side.cross(hit.normal);
        let slip = sprung.velocity_at(point) - velocity;

        let grip =
            (GRIP * TUNED_RATE).min(if wheel.roll_influence > 0.0 { 1.0 / wheel.roll_influence } else { f32::MAX });
        let sideways = -slip.dot(side) * body.mass * (grip * delta).min(GRIP.max(1.0 / wheels));
        let forward = if wheel.is_driven && controls.engine_force != 0.0 {
            controls.engine_force * delta
        } else {
            // Each wheel takes a share of what would stop the body. If each took it all, a parked car would shake.
            let stopping = -slip.dot(ahead) / sprung.give(ahead, point).max(1e-12) / wheels;
            let most = controls.brake * TUNED_RATE * delta;
            stopping.clamp(-most, most)
        };
        // A tyre has twice the grip along its way that it has across.
        let wanted = libm::hypotf(forward / 2.0, sideways);
        let most = lift * delta * wheel.friction_slip;
        let share = if wanted > most { most / wanted } else { 1.0 };
        end.push(ahead * (forward * share), point);
        end.push(side * (sideways * share), point - up * (up.dot(point) * (1.0 - wheel.roll_influence)));
    }
    node.moved.linear_velocity += end.linear - start.linear;
    node.moved.angular_velocity += end.angular - start.angular;
    node.limit_speeds();
}
