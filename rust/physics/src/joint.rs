//! Joints, in the terms of Godot's `Joint3D` nodes. They have no state.

use rapier3d::dynamics::{GenericJoint, JointAxesMask, JointAxis, MotorModel};

use crate::part::isometry;
use crate::state::Pose;

/// A motor makes up this much of its missing speed in a second, so that only its force holds it back.
const MOTOR_GAIN: f32 = 1e6;

/// Why a joint cannot be used. A step passes over such a joint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum JointError {
    /// Both ends are on one body, or on none.
    #[error("it joins nothing: set node_a and node_b to two bodies, or only one of them to hold a body to the world")]
    SameEnds,
    /// A number is not finite, or is negative where that has no meaning.
    #[error("its transform, a limit, a motor or a spring has a number that is not finite, or a negative strength")]
    BadNumber,
}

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

    fn is_valid(&self) -> bool {
        let is_strength = |number: f32| number >= 0.0;
        self.limits.is_none_or(|limits| !limits.iter().any(|limit| limit.is_nan()))
            && self.motor.is_none_or(|motor| motor.velocity.is_finite() && is_strength(motor.max_force))
            && self.spring.is_none_or(|Spring { stiffness, damping, equilibrium }| {
                (stiffness + damping + equilibrium).is_finite() && is_strength(stiffness) && is_strength(damping)
            })
    }

    /// Sets one axis of `rapier`'s joint. `sign` turns Godot's numbers into that axis's.
    fn set_on(&self, joint: &mut GenericJoint, axis: JointAxis, sign: f32) {
        match self.limits {
            Some([0.0, 0.0]) => {
                joint.lock_axes(axis.into());
                return;
            }
            Some([lower, upper]) if lower <= upper => {
                let [lower, upper] = [lower, upper].map(|limit| limit.clamp(-1e6, 1e6) * sign);
                joint.set_limits(axis, [lower.min(upper), lower.max(upper)]);
            }
            _ => {}
        }
        if let Some(Motor { velocity, max_force }) = self.motor {
            joint.set_motor_velocity(axis, velocity * sign, MOTOR_GAIN).set_motor_max_force(axis, max_force);
        } else if let Some(spring) = self.spring.filter(|spring| spring.stiffness + spring.damping > 0.0) {
            joint.set_motor_position(axis, spring.equilibrium * sign, spring.stiffness, spring.damping);
            joint.set_motor_model(axis, MotorModel::ForceBased);
        }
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

impl JointKind {
    /// Whether a motor tries to move it.
    pub(crate) fn is_driven(&self) -> bool {
        self.freedoms().iter().any(|freedom| freedom.motor.is_some_and(|motor| motor.velocity != 0.0))
    }

    /// Its freedoms along the three axes, and then about them. A cone's swing is not among them.
    fn freedoms(&self) -> [Freedom; 6] {
        let (locked, free) = (Freedom::LOCKED, Freedom::default());
        match *self {
            Self::Pin => [locked, locked, locked, free, free, free],
            Self::Hinge(turn) => [locked, locked, locked, locked, locked, turn],
            Self::Slider { linear, angular } => [linear, locked, locked, angular, locked, locked],
            Self::ConeTwist { twist, .. } => [locked, locked, locked, Freedom::between(-twist, twist), free, free],
            Self::Generic { linear: [x, y, z], angular: [about_x, about_y, about_z] } => {
                [x, y, z, about_x, about_y, about_z]
            }
        }
    }
}

/// Holds two bodies together, or one to the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Joint {
    /// `node_a` and `node_b`. If one is the world, it counts as `node_a`, as it does with Jolt.
    pub ends: [JointEnd; 2],
    /// What it allows.
    pub kind: JointKind,
    /// Whether its two bodies still collide: the opposite of `exclude_nodes_from_collision`.
    pub collides: bool,
}

impl Joint {
    /// Whether it can be used.
    pub fn check(&self) -> Result<(), JointError> {
        if self.ends[0].body == self.ends[1].body {
            return Err(JointError::SameEnds);
        }
        let is_valid = self.ends.iter().all(|end| end.frame.is_valid())
            && self.kind.freedoms().iter().all(Freedom::is_valid)
            && !matches!(self.kind, JointKind::ConeTwist { swing, .. } if swing.is_nan());
        if is_valid { Ok(()) } else { Err(JointError::BadNumber) }
    }

    /// The same for `rapier`, between two frames.
    pub(crate) fn constraint(&self, [first, second]: [Pose; 2]) -> GenericJoint {
        let mut joint =
            GenericJoint { local_frame1: isometry(first), local_frame2: isometry(second), ..Default::default() };
        let freedoms = self.kind.freedoms();
        for (freedom, axis) in freedoms[..3].iter().zip([JointAxis::LinX, JointAxis::LinY, JointAxis::LinZ]) {
            freedom.set_on(&mut joint, axis, 1.0);
        }
        // Godot counts the second body's turn clockwise.
        for (freedom, axis) in freedoms[3..].iter().zip([JointAxis::AngX, JointAxis::AngY, JointAxis::AngZ]) {
            freedom.set_on(&mut joint, axis, -1.0);
        }
        if let JointKind::ConeTwist { swing, .. } = self.kind {
            joint.coupled_axes = JointAxesMask::ANG_Y | JointAxesMask::ANG_Z;
            joint.set_limits(JointAxis::AngY, [-1.0, swing.max(0.0)]);
        }
        joint
    }

    /// The same joint between other bodies. A scene's joints name its bodies by number until it is spawned.
    pub fn renumbered(mut self, id_of: impl Fn(u32) -> u32) -> Self {
        self.ends.iter_mut().for_each(|end| end.body = end.body.map(&id_of));
        self
    }
}
