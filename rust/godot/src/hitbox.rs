//! Describes hitboxes to scripts.

use glam::{Affine3A, Quat, Vec3};
use godot::prelude::*;
use tickwire_rig::Shape;
use tickwire_sim::Capsule;

use crate::convert::{transform, vector3};

/// Each shape as a `transform`, and a `size` for a box or else a `radius` and a `height`, as Godot's own shapes have.
pub fn describe_all(shapes: &[Shape]) -> Array<VarDictionary> {
    shapes.iter().map(describe).collect()
}

fn describe(shape: &Shape) -> VarDictionary {
    let placed = |rotation, centre| transform(Affine3A::from_rotation_translation(rotation, centre));
    match *shape {
        Shape::Capsule(Capsule { a, b, radius }) => {
            let along = Quat::from_rotation_arc(Vec3::Y, (b - a).normalize_or(Vec3::Y));
            vdict! { "transform" => placed(along, a.midpoint(b)), "radius" => radius, "height" => a.distance(b) + 2.0 * radius }
        }
        Shape::Sphere { centre, radius } => {
            vdict! { "transform" => placed(Quat::IDENTITY, centre), "radius" => radius, "height" => 2.0 * radius }
        }
        Shape::Box { centre, rotation, half_size } => {
            vdict! { "transform" => placed(rotation, centre), "size" => vector3(2.0 * half_size) }
        }
    }
}
