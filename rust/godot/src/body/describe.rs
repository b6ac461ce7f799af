//! Reads the properties of a `RigidBody3D`, and of its shapes and wheels.

use glam::BVec3;
use godot::classes::physics_server_3d::BodyAxis;
use godot::classes::rigid_body_3d::{CenterOfMassMode, DampMode};
use godot::classes::{RigidBody3D, VehicleWheel3D};
use godot::prelude::*;
use tickwire_physics::{Damping, Description, PhysicsMaterial, Wheel};

use super::{Frame, shapes};
use crate::convert::vec3;

/// What a body is, with its scale applied.
pub(super) fn describe(body: &Gd<RigidBody3D>, stretch: Basis) -> Result<Description, String> {
    let mut shapes = Vec::new();
    for child in body.get_children().iter_shared().filter(|child| !child.is_queued_for_deletion()) {
        let found = shapes::of_child(&child, stretch);
        shapes.extend(found.map_err(|fault| format!("its child \"{}\" {fault}", child.get_name()))?);
    }
    let has_own_centre = body.get_center_of_mass_mode() == CenterOfMassMode::CUSTOM;
    let damping = |rate, mode| Damping { rate, replaces: mode == DampMode::REPLACE };
    let locks = |axes: [BodyAxis; 3]| BVec3::from(axes.map(|axis| body.get_axis_lock(axis)));
    let angular_locks = locks([BodyAxis::ANGULAR_X, BodyAxis::ANGULAR_Y, BodyAxis::ANGULAR_Z]);
    let material = body.get_physics_material_override().map(|material| PhysicsMaterial {
        friction: material.get_friction(),
        is_rough: material.is_rough(),
        bounce: material.get_bounce(),
        is_absorbent: material.is_absorbent(),
    });
    Ok(Description {
        shapes,
        mass: body.get_mass(),
        centre_of_mass: has_own_centre.then(|| vec3(stretch * body.get_center_of_mass())),
        inertia: vec3(body.get_inertia()),
        material: material.unwrap_or_default(),
        linear_damping: damping(body.get_linear_damp(), body.get_linear_damp_mode()),
        angular_damping: damping(body.get_angular_damp(), body.get_angular_damp_mode()),
        gravity_scale: body.get_gravity_scale(),
        constant_force: vec3(body.get_constant_force()),
        constant_torque: vec3(body.get_constant_torque()),
        linear_locks: locks([BodyAxis::LINEAR_X, BodyAxis::LINEAR_Y, BodyAxis::LINEAR_Z]),
        angular_locks: angular_locks | BVec3::splat(body.is_lock_rotation_enabled()),
        layers: body.get_collision_layer(),
        mask: body.get_collision_mask(),
        can_sleep: body.is_able_to_sleep(),
        starts_frozen: body.is_freeze_enabled(),
        starts_asleep: body.is_sleeping(),
        wheels: wheels_of(body).iter().map(|node| wheel(node, stretch)).collect::<Result<_, _>>()?,
    })
}

/// As in the engine, a wheel counts only as a vehicle's child.
pub(super) fn wheels_of(body: &Gd<RigidBody3D>) -> Vec<Gd<VehicleWheel3D>> {
    let children = body.get_children();
    let children = children.iter_shared().filter(|child| !child.is_queued_for_deletion());
    children.filter_map(|child| child.try_cast().ok()).filter(|_| body.is_class("VehicleBody3D")).collect()
}

fn wheel(node: &Gd<VehicleWheel3D>, stretch: Basis) -> Result<Wheel, String> {
    let frame = Frame::of(Transform3D::new(stretch, Vector3::ZERO) * node.get_transform());
    Ok(Wheel {
        pose: frame.map_err(|fault| format!("its wheel \"{}\": {fault}; reset it", node.get_name()))?.pose,
        is_driven: node.is_used_as_traction(),
        is_steered: node.is_used_as_steering(),
        radius: node.get_radius(),
        rest_length: node.get_suspension_rest_length(),
        friction_slip: node.get_friction_slip(),
        roll_influence: node.get_roll_influence(),
        travel: node.get_suspension_travel(),
        stiffness: node.get_suspension_stiffness(),
        max_force: node.get_suspension_max_force(),
        damping_compression: node.get_damping_compression(),
        damping_relaxation: node.get_damping_relaxation(),
    })
}
