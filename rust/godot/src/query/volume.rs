//! The shape that a query casts or overlaps.

use std::f32::consts::TAU;

use glam::{Mat3, Vec3};
use godot::classes::{BoxShape3D, CapsuleShape3D, ConvexPolygonShape3D, CylinderShape3D, Shape3D, SphereShape3D};
use godot::prelude::*;
use tickwire_sim::{Convex, Placement, Sweep, WORLD_EXTENT, box_corners};

use super::{checked_radius, measurable};
use crate::convert::{affine, finite, vec3};

/// As many as a baked cylinder has.
const CYLINDER_SIDES: u8 = 32;
const MAX_POINTS: usize = 1024;
/// How far a round shape's transform may be from scaling all axes alike, as a share.
const UNEVEN_SCALE: f32 = 1e-3;

/// A convex shape in the level's frame: all that is within a radius of the hull of some points.
pub struct Volume {
    points: Vec<Vec3>,
    radius: f32,
}

impl Volume {
    /// A ball.
    pub fn sphere(center: Vector3, radius: f32) -> Result<Self, String> {
        Ok(Self { points: vec![finite(center)?], radius: checked_radius(radius)? })
    }

    /// One of Godot's shapes, at a transform.
    pub fn of(shape: Option<Gd<Shape3D>>, at: Transform3D) -> Result<Self, String> {
        let Self { mut points, mut radius } = Self::around_origin(shape.ok_or("the shape is null")?)?;
        if !at.is_finite() {
            return Err("the transform is not finite".into());
        }
        let at = affine(at);
        if radius > 0.0 {
            radius *= even_scale(at.matrix3.into())?;
        }
        for point in &mut points {
            let offset = at.transform_vector3(*point);
            if !(offset.abs() + radius).cmple(Vec3::splat(WORLD_EXTENT)).all() {
                return Err(format!("the shape must lie within {WORLD_EXTENT} m of its origin"));
            }
            *point = offset + Vec3::from(at.translation);
        }
        Ok(Self { points, radius })
    }

    fn around_origin(shape: Gd<Shape3D>) -> Result<Self, String> {
        let (points, radius) = match_class! { shape,
            block @ BoxShape3D => {
                let corners = box_corners(vec3(block.get_size()).as_dvec3() / 2.0);
                (corners.map(|corner| corner.as_vec3()).to_vec(), 0.0)
            },
            sphere @ SphereShape3D => (vec![Vec3::ZERO], sphere.get_radius()),
            capsule @ CapsuleShape3D => {
                let top = Vec3::Y * (capsule.get_height() / 2.0 - capsule.get_radius());
                (vec![-top, top], capsule.get_radius())
            },
            cylinder @ CylinderShape3D => (cylinder_corners(cylinder.get_radius(), cylinder.get_height()), 0.0),
            hull @ ConvexPolygonShape3D => (hull.get_points().as_slice().iter().copied().map(vec3).collect(), 0.0),
            other => {
                let choices = "a box, a sphere, a capsule, a cylinder or a convex polygon";
                return Err(format!("a query cannot use a {}; give it {choices}", other.get_class()));
            },
        };
        if !(1..=MAX_POINTS).contains(&points.len()) {
            return Err(format!("the shape has {} points, but must have from 1 to {MAX_POINTS}", points.len()));
        }
        Ok(Self { points, radius: checked_radius(radius)? })
    }

    /// It where it is.
    pub fn convex(&self) -> Convex<'_> {
        Convex { points: &self.points, radius: self.radius }
    }

    /// It on a straight move.
    pub fn moved_by(&self, motion: Vector3) -> Result<Sweep<'_>, String> {
        measurable(Sweep::of(self.convex(), finite(motion)?))
    }
}

/// A placement turns them, since its sines are the same on every machine, and an ability's query must be.
fn cylinder_corners(radius: f32, height: f32) -> Vec<Vec3> {
    let turns = (0..CYLINDER_SIDES).map(|side| TAU * f32::from(side) / f32::from(CYLINDER_SIDES));
    let ends = [-0.5, 0.5].map(|share| Vec3::new(radius, height * share, 0.0));
    turns.flat_map(|turn| ends.map(|end| Placement::new(Vec3::ZERO, turn).to_world(end))).collect()
}

/// The scale of axes that keep a sphere round.
fn even_scale(axes: Mat3) -> Result<f32, String> {
    let squared = axes.x_axis.length_squared();
    match (axes.transpose() * axes).abs_diff_eq(Mat3::IDENTITY * squared, squared * 2.0 * UNEVEN_SCALE) {
        true => Ok(squared.sqrt()),
        false => Err("a sphere or a capsule must be scaled alike on every axis".into()),
    }
}
