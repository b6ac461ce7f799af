//! What a step is given.

use glam::Vec3;
use tickwire_sim::{Bounds, Capsule, Collider, Solid};

use crate::joint::Joint;
use crate::model::Model;
use crate::state::State;

/// What is the same for all bodies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The length of a tick in seconds.
    pub delta: f32,
    /// In metres a second squared.
    pub gravity: Vec3,
    /// The project's `default_linear_damp`.
    pub linear_damping: f32,
    /// The project's `default_angular_damp`.
    pub angular_damping: f32,
    /// The most bodies that one tick steps. Past it, groups take turns, and so move in slow motion.
    pub max_awake: usize,
}

impl Default for Settings {
    fn default() -> Self {
        let gravity = Vec3::new(0.0, -9.8, 0.0);
        Self { delta: 1.0 / 60.0, gravity, linear_damping: 0.1, angular_damping: 0.1, max_awake: 512 }
    }
}

/// What drives a body through one tick. What is not a finite number counts as zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Controls {
    /// Of each driven wheel, as `VehicleBody3D`'s.
    pub engine_force: f32,
    /// Of each steered wheel, in radians to the left.
    pub steering: f32,
    /// Of each wheel, as `VehicleBody3D`'s at 60 ticks a second.
    pub brake: f32,
    /// Through the centre of mass, in the world's frame.
    pub force: Vec3,
    /// In the world's frame.
    pub torque: Vec3,
}

impl Controls {
    /// Whether they would move a body that is still. Such a body does not fall asleep, and its owner must wake it.
    pub fn is_pushing(&self) -> bool {
        let Self { engine_force, force, torque, .. } = self.usable();
        engine_force != 0.0 || force != Vec3::ZERO || torque != Vec3::ZERO
    }

    /// Finite, and small enough to square.
    pub(crate) fn usable(self) -> Self {
        let usable = |number: f32| if number.is_finite() { number.clamp(-1e12, 1e12) } else { 0.0 };
        Self {
            engine_force: usable(self.engine_force),
            steering: usable(self.steering),
            brake: usable(self.brake).abs(),
            force: self.force.map(usable),
            torque: self.torque.map(usable),
        }
    }
}

/// A body at the start of a tick.
#[derive(Clone, Copy, Debug)]
pub struct Body<'a> {
    /// What never changes.
    pub model: &'a Model,
    /// What does.
    pub state: State,
    /// What drives it.
    pub controls: Controls,
    /// Whether the step leaves it where it is. Others meet it as an obstacle that has its state's velocities.
    pub is_frozen: bool,
}

/// The shape of an obstacle.
#[derive(Clone, Copy, Debug)]
pub enum ObstacleForm<'a> {
    /// A platform, a piece or a structure, which nothing can move. Its collider has its layers.
    Solid(Solid<'a>),
    /// A character, which pushes and is pushed as an upright body of some mass would be. The step does not move it,
    /// but reports the impulse in a [`Contact`](crate::Contact).
    Character {
        /// Its shape.
        capsule: Capsule,
        /// In kilograms.
        mass: f32,
        /// What it is.
        layers: u32,
        /// Whether its weight bears on the bodies under its feet. That alone wakes none of them.
        is_standing: bool,
    },
}

/// Something that bodies meet, as it is at the start of the tick.
#[derive(Clone, Copy, Debug)]
pub struct Obstacle<'a> {
    /// Its entity. No body has the same.
    pub id: u32,
    /// Its shape and place.
    pub form: ObstacleForm<'a>,
    /// How its origin moves during the tick. For a character, this is how it tries to move.
    pub linear_velocity: Vec3,
    /// How it turns about its origin.
    pub angular_velocity: Vec3,
}

impl Obstacle<'_> {
    /// Whether it moves at all.
    pub(crate) fn is_moving(&self) -> bool {
        self.linear_velocity != Vec3::ZERO || self.angular_velocity != Vec3::ZERO
    }

    /// The point that it turns about.
    pub(crate) fn origin(&self) -> Vec3 {
        match self.form {
            ObstacleForm::Solid(solid) => solid.placement.position,
            ObstacleForm::Character { capsule, .. } => (capsule.a + capsule.b) / 2.0,
        }
    }

    pub(crate) fn velocity_at(&self, point: Vec3) -> Vec3 {
        self.linear_velocity + self.angular_velocity.cross(point - self.origin())
    }

    /// A box that holds it all through a tick.
    pub(crate) fn swept_bounds(&self, delta: f32) -> Bounds {
        let (bounds, reach) = match self.form {
            ObstacleForm::Solid(Solid { collider, placement }) => {
                (placement.bounds_to_world(collider.bounds()), collider.radius())
            }
            ObstacleForm::Character { capsule, .. } => (capsule.bounds(), 0.0),
        };
        let turn = (self.angular_velocity.length() * delta).min(2.0);
        bounds.swept(Vec3::ZERO, self.linear_velocity * delta).grown(turn * reach)
    }

    /// Whether its numbers are finite. A step passes over one whose are not.
    pub(crate) fn is_usable(&self) -> bool {
        (self.origin() + self.linear_velocity + self.angular_velocity).length_squared().is_finite()
    }
}

/// The world, as a step asks about it. Visits may come in any order, and may include more than was asked for.
pub trait Scene {
    /// What never changes.
    fn level(&self) -> &Collider;

    /// A body, whether it is awake, asleep or frozen.
    fn body(&self, id: u32) -> Option<Body<'_>>;

    /// Visits each body that is asleep or frozen, and whose [`Model::bounds`] touch a box.
    fn resting_near(&self, bounds: Bounds, visit: &mut dyn FnMut(u32));

    /// Visits each obstacle that touches a box, and is not among [`Stirring::obstacles`].
    fn obstacles_near<'a>(&'a self, bounds: Bounds, visit: &mut dyn FnMut(Obstacle<'a>));

    /// Visits each joint of a body, in an order that is the same on every machine. One to a missing body is ignored.
    fn joints_of(&self, id: u32, visit: &mut dyn FnMut(&Joint));
}

/// All that is not at rest in one tick. A step looks at nothing else, unless one of these comes near it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stirring<'a> {
    /// Chooses whose turn it is, past [`Settings::max_awake`]. Nothing else depends on it.
    pub tick: u32,
    /// The bodies that are neither asleep nor frozen, in any order.
    pub awake: &'a [u32],
    /// The obstacles that may be moving, in any order. One that moves wakes the bodies that it touches.
    pub obstacles: &'a [Obstacle<'a>],
    /// Boxes in which all bodies wake: where a body or a solid came, went, was switched or was put by a script.
    pub disturbed: &'a [Bounds],
}
