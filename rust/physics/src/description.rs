//! What a game says of a body, in the terms of `RigidBody3D` and `VehicleWheel3D`, and with their defaults.

use glam::{BVec3, Vec3};

use crate::state::Pose;

/// A convex shape about its own origin. Those with an axis stand along Y.
#[derive(Clone, Debug, PartialEq)]
pub enum Geometry {
    /// A box.
    Box {
        /// Its whole extent along each axis.
        size: Vec3,
    },
    /// A ball.
    Sphere {
        /// Its radius.
        radius: f32,
    },
    /// A capsule.
    Capsule {
        /// Its radius.
        radius: f32,
        /// Its height, with the caps.
        height: f32,
    },
    /// A cylinder.
    Cylinder {
        /// Its radius.
        radius: f32,
        /// Its height.
        height: f32,
    },
    /// The convex hull of some points.
    Hull(Vec<Vec3>),
}

/// One of a body's shapes.
#[derive(Clone, Debug, PartialEq)]
pub struct PlacedShape {
    /// What it is, with any scale applied.
    pub geometry: Geometry,
    /// Where it is on the body.
    pub pose: Pose,
}

/// How a surface rubs and bounces, as Godot's `PhysicsMaterial` says it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PhysicsMaterial {
    /// Two that touch use the lower friction.
    pub friction: f32,
    /// Whether its friction is used even if it is the higher.
    pub is_rough: bool,
    /// Two that touch add their bounces.
    pub bounce: f32,
    /// Whether its bounce is taken from the other's instead.
    pub is_absorbent: bool,
}

impl Default for PhysicsMaterial {
    fn default() -> Self {
        Self { friction: 1.0, is_rough: false, bounce: 0.0, is_absorbent: false }
    }
}

impl PhysicsMaterial {
    /// The friction and the bounce between two surfaces.
    pub(crate) fn against(self, other: Self) -> [f32; 2] {
        let friction = |it: Self| if it.is_rough { -it.friction } else { it.friction };
        let bounce = |it: Self| if it.is_absorbent { -it.bounce } else { it.bounce };
        [friction(self).min(friction(other)).abs(), (bounce(self) + bounce(other)).clamp(0.0, 1.0)]
    }
}

/// How quickly a velocity dies away.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Damping {
    /// The share that is lost in a second, while that is small.
    pub rate: f32,
    /// Whether it replaces the world's damping. Otherwise it adds to it.
    pub replaces: bool,
}

impl Damping {
    /// The share of a velocity that is left after a tick.
    pub(crate) fn share_left(self, world_rate: f32, delta: f32) -> f32 {
        let rate = if self.replaces { self.rate } else { self.rate + world_rate };
        (1.0 - rate * delta).max(0.0)
    }
}

/// A `VehicleWheel3D`. It rolls toward its own +Z, about its X, and hangs along its -Y.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wheel {
    /// Where the suspension is fixed to the body: the node's transform.
    pub pose: Pose,
    /// `use_as_traction`.
    pub is_driven: bool,
    /// `use_as_steering`.
    pub is_steered: bool,
    /// `wheel_radius`.
    pub radius: f32,
    /// `wheel_rest_length`.
    pub rest_length: f32,
    /// `wheel_friction_slip`.
    pub friction_slip: f32,
    /// `wheel_roll_influence`.
    pub roll_influence: f32,
    /// `suspension_travel`.
    pub travel: f32,
    /// `suspension_stiffness`.
    pub stiffness: f32,
    /// `suspension_max_force`.
    pub max_force: f32,
    /// `damping_compression`.
    pub damping_compression: f32,
    /// `damping_relaxation`.
    pub damping_relaxation: f32,
}

impl Default for Wheel {
    fn default() -> Self {
        Self {
            pose: Pose::IDENTITY,
            is_driven: false,
            is_steered: false,
            radius: 0.5,
            rest_length: 0.15,
            friction_slip: 10.5,
            roll_influence: 0.1,
            travel: 0.2,
            stiffness: 5.88,
            max_force: 6000.0,
            damping_compression: 0.83,
            damping_relaxation: 0.88,
        }
    }
}

/// A body, before it is baked.
#[derive(Clone, Debug, PartialEq)]
pub struct Description {
    /// At least one shape.
    pub shapes: Vec<PlacedShape>,
    /// In kilograms.
    pub mass: f32,
    /// In the body's frame. With none, it is that of the shapes.
    pub centre_of_mass: Option<Vec3>,
    /// About each of the body's axes. Where it is zero, it is that of the shapes.
    pub inertia: Vec3,
    /// Its surface.
    pub material: PhysicsMaterial,
    /// Of its velocity.
    pub linear_damping: Damping,
    /// Of its spin.
    pub angular_damping: Damping,
    /// How much of the world's gravity it feels.
    pub gravity_scale: f32,
    /// A force through its centre of mass that never stops, in the world's frame.
    pub constant_force: Vec3,
    /// The same for a torque.
    pub constant_torque: Vec3,
    /// The world's axes along which it cannot move.
    pub linear_locks: BVec3,
    /// The world's axes about which it cannot turn.
    pub angular_locks: BVec3,
    /// What it is.
    pub layers: u32,
    /// What it meets. Two bodies meet if either's mask has a layer of the other.
    pub mask: u32,
    /// Whether it falls asleep when it has been still for a while.
    pub can_sleep: bool,
    /// Whether it is frozen at first. The step only reads [`Body::is_frozen`](crate::Body::is_frozen).
    pub starts_frozen: bool,
    /// Whether it is asleep at first. The step only reads its state.
    pub starts_asleep: bool,
    /// With any, it is a vehicle.
    pub wheels: Vec<Wheel>,
}

impl Default for Description {
    fn default() -> Self {
        Self {
            shapes: Vec::new(),
            mass: 1.0,
            centre_of_mass: None,
            inertia: Vec3::ZERO,
            material: PhysicsMaterial::default(),
            linear_damping: Damping::default(),
            angular_damping: Damping::default(),
            gravity_scale: 1.0,
            constant_force: Vec3::ZERO,
            constant_torque: Vec3::ZERO,
            linear_locks: BVec3::FALSE,
            angular_locks: BVec3::FALSE,
            layers: 1,
            mask: 1,
            can_sleep: true,
            starts_frozen: false,
            starts_asleep: false,
            wheels: Vec::new(),
        }
    }
}

impl Description {
    /// A body of one shape about its origin.
    pub fn of(geometry: Geometry, mass: f32) -> Self {
        Self { shapes: vec![PlacedShape { geometry, pose: Pose::IDENTITY }], mass, ..Self::default() }
    }
}
