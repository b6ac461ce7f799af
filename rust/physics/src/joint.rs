//! Joints, in the terms of Godot's `Joint3D` nodes. They have no state.

use crate::state::Pose;

/// One side of a joint.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct JointEnd {
    /// The body, or none for the world.
    pub body: Option<u32>,
    /// The joint node's transform in that body's frame, as they were placed in the editor.
    pub frame: Pose,
}

/// Drives one freedom of a joint at a speed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Motor {
    /// In metres or radians a second.
    pub velocity: f32,
    /// The most force or torque. A hinge's `motor/max_impulse` is this, times the length of the engine's tick.
    pub max_force: f32,
}

/// Pulls one freedom of a joint toward a place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spring {
    /// The force for each metre, or the torque for each radian.
    pub stiffness: f32,
    /// The same for each metre or radian a second.
    pub damping: f32,
    /// Where it rests.
    pub equilibrium: f32,
}

/// How a joint may move along or about one axis. Signs are those of Godot's inspector. The default is free.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Freedom {
    /// The lower and upper limit. Equal ones lock it, and it is free if the lower is the greater.
    pub limits: Option<[f32; 2]>,
    /// Its motor.
    pub motor: Option<Motor>,
    /// Its spring.
    pub spring: Option<Spring>,
}

impl Freedom {
    /// No movement at all.
    pub const LOCKED: Self = Self::between(0.0, 0.0);

    /// Free between two limits.
    pub const fn between(lower: f32, upper: f32) -> Self {
        Self { limits: Some([lower, upper]), motor: None, spring: None }
    }
}

/// What a joint allows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JointKind {
    /// `PinJoint3D`: any turn.
    Pin,
    /// `HingeJoint3D`: a turn about Z.
    Hinge(Freedom),
    /// `SliderJoint3D`.
    Slider {
        /// Along X.
        linear: Freedom,
        /// About X.
        angular: Freedom,
    },
    /// `ConeTwistJoint3D`.
    ConeTwist {
        /// How far X may lean, in radians.
        swing: f32,
        /// How far it may turn about X each way.
        twist: f32,
    },
    /// `Generic6DOFJoint3D`.
    Generic {
        /// Along X, Y and Z.
        linear: [Freedom; 3],
        /// About X, Y and Z.
        angular: [Freedom; 3],
    },
}

/// Holds two bodies together, or one to the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Joint {
    /// `node_a` and `node_b`.
    pub ends: [JointEnd; 2],
    /// What it allows.
    pub kind: JointKind,
    /// Whether its two bodies still collide: the opposite of `exclude_nodes_from_collision`.
    pub collides: bool,
}

impl Joint {
    /// The same joint between other bodies. A scene's joints name its bodies by number until it is spawned.
    pub fn renumbered(mut self, id_of: impl Fn(u32) -> u32) -> Self {
        self.ends.iter_mut().for_each(|end| end.body = end.body.map(&id_of));
        self
    }
}
