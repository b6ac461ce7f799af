//! A baked body.

use glam::{Affine3A, Vec3};
use tickwire_sim::{Bounds, Collider, ColliderBuilder, Material};

use crate::description::{Description, Geometry};
use crate::state::{Pose, State};

/// The most shapes of one body.
pub const MAX_SHAPES: usize = 64;
/// The most points of one hull.
pub const MAX_HULL_POINTS: usize = 4096;
/// The most wheels of one vehicle.
pub const MAX_WHEELS: usize = 32;

/// Why a body could not be baked. The message says what to do, and its caller says which body it is.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ModelError {
    /// It has no shape.
    #[error(
        "it has no collision shape: give it a CollisionShape3D with a box, sphere, capsule, cylinder or convex shape"
    )]
    NoShape,
    /// One of its shapes, by number, cannot be used.
    #[error("its collision shape {0} has no volume, or is over 200 m across: check the shape's size and scale")]
    BadShape(usize),
}

/// All that never changes of a body, to be shared between bodies and threads.
#[derive(Debug)]
pub struct Model {
    description: Description,
    collider: Collider,
}

impl Model {
    /// Checks and bakes a description.
    pub fn new(description: Description) -> Result<Self, ModelError> {
        let mut builder = ColliderBuilder::default();
        builder.set_material(Material { layers: description.layers, ..Material::default() });
        for (number, shape) in description.shapes.iter().enumerate() {
            let at: Affine3A = shape.pose.placement().affine();
            match shape.geometry {
                Geometry::Box { size } => builder.add_box(at, size),
                Geometry::Sphere { radius } => builder.add_sphere(at, radius),
                Geometry::Capsule { radius, height } => builder.add_capsule(at, radius, height),
                Geometry::Cylinder { radius, height } => builder.add_cylinder(at, radius, height),
                Geometry::Hull(ref points) => builder.add_convex_hull(at, points),
            }
            if builder.error().is_some() {
                return Err(ModelError::BadShape(number));
            }
        }
        let collider = builder.build().ok().filter(|built| !built.is_empty()).ok_or(ModelError::NoShape)?;
        Ok(Self { description, collider })
    }

    /// What it was baked from.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// Its shapes about its origin and on its layers, for characters, shots and queries to meet.
    pub fn collider(&self) -> &Collider {
        &self.collider
    }

    /// Identifies all that the step reads of it.
    pub fn hash(&self) -> u64 {
        self.collider.hash()
    }

    /// In its own frame.
    pub fn centre_of_mass(&self) -> Vec3 {
        self.description.centre_of_mass.unwrap_or(self.collider.bounds().centre())
    }

    /// A box that holds it at a pose, with its wheels.
    pub fn bounds(&self, pose: Pose) -> Bounds {
        pose.placement().bounds_to_world(self.collider.bounds())
    }

    /// How fast a point of the world moves, if it is fixed to the body.
    pub fn velocity_at(&self, state: &State, point: Vec3) -> Vec3 {
        let motion = state.motion();
        motion.linear_velocity + motion.angular_velocity.cross(point - motion.pose.point(self.centre_of_mass()))
    }

    /// The torque of a force, or of an impulse, at an offset from the body's origin in the world's frame.
    pub fn torque_of(&self, state: &State, force: Vec3, offset: Vec3) -> Vec3 {
        (offset - state.pose().direction(self.centre_of_mass())).cross(force)
    }

    /// Applies an impulse through the centre of mass and an angular one, both in the world's frame, and wakes it.
    pub fn apply_impulse(&self, state: &mut State, linear: Vec3, angular: Vec3) {
        let (motion, mass) = (state.motion(), self.description.mass);
        state.set_linear_velocity(motion.linear_velocity + linear / mass);
        state.set_angular_velocity(motion.angular_velocity + angular / mass);
    }
}
