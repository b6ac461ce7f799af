//! Turns the shape nodes of a rigid body into convex shapes, with their scale applied.

use glam::{Affine3A, Mat3, Vec3};
use godot::classes::{
    BoxShape3D, CapsuleShape3D, CollisionPolygon3D, CollisionShape3D, ConcavePolygonShape3D, ConvexPolygonShape3D,
    CylinderShape3D, Geometry2D, Shape3D, SphereShape3D,
};
use godot::prelude::*;
use tickwire_physics::{Geometry, PlacedShape, Pose};

use super::Frame;
use crate::convert::{self, vec3};

const CONCAVE: &str = "is concave, and a body that moves needs convex shapes; use boxes, or select the mesh and choose \
    Mesh > Create Collision Shape > Multiple Convex";
const STRETCHED: &str = "is round and stretched; give it and its body the same scale on every axis, and set the size \
    on the shape itself";
/// Scales that differ by less than this share are the same.
const SCALE_TOLERANCE: f32 = 1e-3;

/// The shapes that one child gives its body, whose own scale is `stretch`. A fault is worded to follow the child's name.
pub(super) fn of_child(child: &Gd<Node>, stretch: Basis) -> Result<Vec<PlacedShape>, String> {
    let on_body = |node: &Node3D| Transform3D::new(stretch, Vector3::ZERO) * node.get_transform();
    match_class! { child.clone(),
        node @ CollisionShape3D => match node.is_disabled() {
            true => Ok(Vec::new()),
            false => {
                let shape = node.get_shape().ok_or("has no shape; give it one, or remove it")?;
                Ok(vec![convex(shape, on_body(&node))?])
            }
        },
        node @ CollisionPolygon3D => match node.is_disabled() {
            true => Ok(Vec::new()),
            false => prisms(&node.get_polygon(), node.get_depth(), convert::affine(on_body(&node))),
        },
        _ => Ok(Vec::new()),
    }
}

fn convex(shape: Gd<Shape3D>, at: Transform3D) -> Result<PlacedShape, String> {
    let frame = Frame::of(at).map_err(|_| "has a scale of zero, or a transform that is not finite; reset it")?;
    let stretch = Mat3::from(convert::affine(Transform3D::new(frame.stretch, Vector3::ZERO)).matrix3);
    let scale = Vec3::new(stretch.x_axis.x, stretch.y_axis.y, stretch.z_axis.z);
    let is_skewed = !stretch.abs_diff_eq(Mat3::from_diagonal(scale), SCALE_TOLERANCE * scale.abs().max_element());
    let scale = scale.abs();
    let matches_x = |other: f32| !is_skewed && (other - scale.x).abs() <= SCALE_TOLERANCE * scale.x;
    let is_even = matches_x(scale.y) && matches_x(scale.z);
    let geometry = match_class! { shape,
        block @ BoxShape3D => match is_skewed {
            true => Some(Geometry::Hull(corners(vec3(block.get_size())).map(|corner| stretch * corner).collect())),
            false => Some(Geometry::Box { size: vec3(block.get_size()) * scale }),
        },
        sphere @ SphereShape3D => is_even.then(|| Geometry::Sphere { radius: sphere.get_radius() * scale.x }),
        capsule @ CapsuleShape3D => is_even.then(|| Geometry::Capsule {
            radius: capsule.get_radius() * scale.x,
            height: capsule.get_height() * scale.y,
        }),
        cylinder @ CylinderShape3D => matches_x(scale.z).then(|| Geometry::Cylinder {
            radius: cylinder.get_radius() * scale.x,
            height: cylinder.get_height() * scale.y,
        }),
        hull @ ConvexPolygonShape3D => {
            Some(Geometry::Hull(hull.get_points().as_slice().iter().map(|&point| stretch * vec3(point)).collect()))
        },
        _ @ ConcavePolygonShape3D => return Err(CONCAVE.into()),
        other => {
            let class = other.get_class();
            return Err(format!("is a {class}, which has no volume; use a box, sphere, capsule, cylinder or convex shape"));
        },
    };
    Ok(PlacedShape { geometry: geometry.ok_or(STRETCHED)?, pose: frame.pose })
}

fn corners(size: Vec3) -> impl Iterator<Item = Vec3> {
    let side = |corner: u8, axis: u8| if corner >> axis & 1 == 0 { -0.5 } else { 0.5 };
    (0..8).map(move |corner| size * Vec3::new(side(corner, 0), side(corner, 1), side(corner, 2)))
}

/// As the engine does, this cuts a polygon into convex pieces.
fn prisms(polygon: &PackedVector2Array, depth: f32, at: Affine3A) -> Result<Vec<PlacedShape>, String> {
    let mut geometry = Geometry2D::singleton();
    if geometry.triangulate_polygon(polygon).is_empty() {
        return Err("has a polygon with no area, or one that crosses itself; redraw it".into());
    }
    let prism = |piece: PackedVector2Array| {
        let ends = |corner: &Vector2| [-0.5, 0.5].map(|side| Vec3::new(corner.x, corner.y, side * depth));
        let points = piece.as_slice().iter().flat_map(ends).map(|point| at.transform_point3(point));
        PlacedShape { geometry: Geometry::Hull(points.collect()), pose: Pose::IDENTITY }
    };
    Ok(geometry.decompose_polygon_in_convex(polygon).iter_shared().map(prism).collect())
}
