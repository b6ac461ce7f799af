//! A baked body.

use std::sync::Arc;

use glam::{Mat3, Vec3};
use rapier3d::dynamics::MassProperties;
use tickwire_sim::{Bounds, Collider, ColliderBuilder, Material};

use crate::description::{Description, Geometry};
use crate::part::{Part, isometry, ours, theirs};
use crate::state::{Pose, State};

/// The most shapes of one body.
pub const MAX_SHAPES: usize = 64;
/// The most points of one hull.
pub const MAX_HULL_POINTS: usize = 4096;
/// The most wheels of one vehicle.
pub const MAX_WHEELS: usize = 32;
/// No shape, wheel or centre of mass is further than this from its body's origin.
const MAX_REACH: f32 = 200.0;

/// Why a body could not be baked. The message says what to do, and its caller says which body it is.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ModelError {
    /// It has no shape.
    #[error(
        "it has no collision shape: give it a CollisionShape3D with a box, sphere, capsule, cylinder or convex shape"
    )]
    NoShape,
    /// One of its shapes, by number, cannot be used.
    #[error(
        "its collision shape {0} is under 1 mm thick, or reaches beyond {MAX_REACH} m: check the shape's size and scale"
    )]
    BadShape(usize),
    /// It has too many of something.
    #[error("it has more than {most} {what}: use fewer")]
    TooMany {
        /// What.
        what: &'static str,
        /// The limit.
        most: usize,
    },
    /// A property is out of range.
    #[error("its {property} is {value}: set it between {least} and {most}")]
    OutOfRange {
        /// Its name in Godot.
        property: &'static str,
        /// What it is.
        value: f32,
        /// The least that it may be.
        least: f32,
        /// The most.
        most: f32,
    },
}

/// All that never changes of a body, to be shared between bodies and threads.
#[derive(Debug)]
pub struct Model {
    description: Description,
    collider: Arc<Collider>,
    hash: u64,
    pub(crate) parts: Vec<Part>,
    pub(crate) mass: MassProperties,
    /// The box around its shapes and its wheels' rays.
    local_bounds: Bounds,
    /// How far those reach from its origin.
    pub(crate) radius: f32,
    /// How far its surface can move as it turns by a radian about its centre of mass. A ball's does not.
    pub(crate) lever: f32,
}

impl Model {
    /// Checks and bakes a description.
    pub fn new(description: Description) -> Result<Self, ModelError> {
        check(&description)?;
        let parts = description.shapes.iter().enumerate().map(|(number, shape)| {
            let part = Part::new(shape).filter(|part| part.pose.position.length() + part.reach <= MAX_REACH);
            part.ok_or(ModelError::BadShape(number))
        });
        let parts = parts.collect::<Result<Vec<_>, _>>()?;
        let mass = mass_of(&description, &parts);

        let mut local_bounds = Bounds::EMPTY;
        let mut radius = 0.0f32;
        let mut lever = 0.0f32;
        for part in &parts {
            local_bounds = local_bounds.union(part.placed(Pose::IDENTITY).bounds());
            radius = radius.max(part.pose.position.length() + part.reach);
            let own = if part.shape.as_ball().is_some() { 0.0 } else { part.reach };
            lever = lever.max(part.pose.position.distance(ours(mass.local_com)) + own);
        }
        for ray in description.wheels.iter().map(|wheel| wheel.ray(Pose::IDENTITY)) {
            local_bounds = local_bounds.union(Bounds::of([ray.origin, ray.end()]));
            radius = radius.max(ray.origin.length()).max(ray.end().length());
        }
        let collider = Arc::new(collider_of(&description)?);
        let hash = xxhash_rust::xxh3::xxh3_64(format!("{description:?}").as_bytes());
        Ok(Self { description, collider, hash, parts, mass, local_bounds, radius, lever })
    }

    /// What it was baked from.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// Its shapes about its origin and on its layers, for characters, shots and queries to meet.
    pub fn collider(&self) -> &Arc<Collider> {
        &self.collider
    }

    /// Identifies all that the step reads of it.
    pub fn hash(&self) -> u64 {
        self.hash
    }

    /// In its own frame.
    pub fn centre_of_mass(&self) -> Vec3 {
        ours(self.mass.local_com)
    }

    /// A box that holds it at a pose, with its wheels.
    pub fn bounds(&self, pose: Pose) -> Bounds {
        let axes = Mat3::from_quat(pose.rotation);
        let centre = axes * self.local_bounds.centre();
        let half = axes.abs() * self.local_bounds.half_size();
        let most = Vec3::splat(self.radius);
        Bounds { min: pose.position + (centre - half).max(-most), max: pose.position + (centre + half).min(most) }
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
    /// One that is not finite does nothing.
    pub fn apply_impulse(&self, state: &mut State, linear: Vec3, angular: Vec3) {
        let usable =
            |impulse: Vec3| if impulse.is_finite() { impulse.map(|it| it.clamp(-1e15, 1e15)) } else { Vec3::ZERO };
        let motion = state.motion();
        state.set_linear_velocity(motion.linear_velocity + self.inverse_mass() * usable(linear));
        state.set_angular_velocity(motion.angular_velocity + self.inverse_inertia(motion.pose) * usable(angular));
    }

    /// One along each of the world's axes that it may move along, and else zero.
    pub(crate) fn free_axes(&self) -> Vec3 {
        Vec3::from(!self.description.linear_locks)
    }

    /// The same for those that it may turn about.
    pub(crate) fn free_turns(&self) -> Vec3 {
        Vec3::from(!self.description.angular_locks)
    }

    /// Along each of the world's axes.
    pub(crate) fn inverse_mass(&self) -> Vec3 {
        self.free_axes() * self.mass.inv_mass
    }

    /// In the world's frame.
    pub(crate) fn inverse_inertia(&self, pose: Pose) -> Mat3 {
        let principal = glam::Quat::from_array(self.mass.principal_inertia_local_frame.to_array());
        let axes = Mat3::from_diagonal(self.free_turns()) * Mat3::from_quat(pose.rotation) * Mat3::from_quat(principal);
        axes * Mat3::from_diagonal(ours(self.mass.inv_principal_inertia)) * axes.transpose()
    }
}

fn check(body: &Description) -> Result<(), ModelError> {
    let count = |what, count: usize, most| if count > most { Err(ModelError::TooMany { what, most }) } else { Ok(()) };
    let range = |property, value: f32, least, most| {
        let error = ModelError::OutOfRange { property, value, least, most };
        if (least..=most).contains(&value) { Ok(()) } else { Err(error) }
    };
    if body.shapes.is_empty() {
        return Err(ModelError::NoShape);
    }
    count("collision shapes", body.shapes.len(), MAX_SHAPES)?;
    count("wheels", body.wheels.len(), MAX_WHEELS)?;
    for shape in &body.shapes {
        if let Geometry::Hull(points) = &shape.geometry {
            count("points in a convex shape", points.len(), MAX_HULL_POINTS)?;
        }
    }
    range("mass", body.mass, 0.001, 1e9)?;
    for axis in 0..3 {
        range("center_of_mass", body.centre_of_mass.unwrap_or_default()[axis], -MAX_REACH, MAX_REACH)?;
        range("inertia", body.inertia[axis], 0.0, 1e12)?;
        range("constant_force", body.constant_force[axis], -1e12, 1e12)?;
        range("constant_torque", body.constant_torque[axis], -1e12, 1e12)?;
    }
    range("friction", body.material.friction, 0.0, 1000.0)?;
    range("bounce", body.material.bounce, 0.0, 1000.0)?;
    range("linear_damp", body.linear_damping.rate, 0.0, 1e6)?;
    range("angular_damp", body.angular_damping.rate, 0.0, 1e6)?;
    range("gravity_scale", body.gravity_scale, -1000.0, 1000.0)?;
    for wheel in &body.wheels {
        let distance = if wheel.pose.is_valid() { wheel.pose.position.length() } else { f32::NAN };
        range("wheel's distance from the body", distance, 0.0, MAX_REACH)?;
        range("wheel_radius", wheel.radius, 0.001, 100.0)?;
        range("wheel_rest_length", wheel.rest_length, 0.0, 100.0)?;
        range("wheel_friction_slip", wheel.friction_slip, 0.0, 1e6)?;
        range("wheel_roll_influence", wheel.roll_influence, -100.0, 100.0)?;
        range("suspension_travel", wheel.travel, 0.0, 1000.0)?;
        range("suspension_stiffness", wheel.stiffness, 0.0, 1e6)?;
        range("suspension_max_force", wheel.max_force, 0.0, 1e12)?;
        range("damping_compression", wheel.damping_compression, 0.0, 1e6)?;
        range("damping_relaxation", wheel.damping_relaxation, 0.0, 1e6)?;
    }
    Ok(())
}

/// Spreads the mass evenly through the shapes, and takes their inertia about the centre of mass, wherever that is.
fn mass_of(body: &Description, parts: &[Part]) -> MassProperties {
    let volume: f32 = parts.iter().map(|part| part.shape.mass_properties(1.0).mass()).sum();
    // Each is summed at about a kilogram, where `parry`'s tolerances suit it.
    let each = parts.iter().map(|part| part.shape.mass_properties(1.0 / volume).transform_by(&isometry(part.pose)));
    let even: MassProperties = each.sum();
    let centre = body.centre_of_mass.unwrap_or(ours(even.local_com));
    let shift = centre - ours(even.local_com);
    let outer = Mat3::from_cols(shift * shift.x, shift * shift.y, shift * shift.z);
    let own = Mat3::from_cols_array(&even.reconstruct_inertia_matrix().to_cols_array());
    let mut inertia = own + Mat3::from_diagonal(Vec3::splat(shift.length_squared())) - outer;
    for axis in (0..3).filter(|&axis| body.inertia[axis] > 0.0) {
        for other in 0..3 {
            let value = if other == axis { body.inertia[axis] / body.mass } else { 0.0 };
            inertia.col_mut(axis)[other] = value;
            inertia.col_mut(other)[axis] = value;
        }
    }
    let matrix = rapier3d::math::Matrix::from_cols_array(&inertia.to_cols_array());
    let unit = MassProperties::with_inertia_matrix(theirs(centre), 1.0, matrix);
    // A needle that turned about its length with no effort would spin up from every touch.
    let moments = ours(unit.principal_inertia());
    let moments = moments.max(Vec3::splat((moments.max_element() * 1e-4).max(1e-7))) * body.mass;
    MassProperties::with_principal_inertia_frame(
        theirs(centre),
        body.mass,
        theirs(moments),
        unit.principal_inertia_local_frame,
    )
}

fn collider_of(body: &Description) -> Result<Collider, ModelError> {
    let mut builder = ColliderBuilder::default();
    builder.set_material(Material { layers: body.layers, ..Material::default() });
    for (number, shape) in body.shapes.iter().enumerate() {
        let at = shape.pose.placement().affine();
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
    builder.build().map_err(|_| ModelError::NoShape)
}
