//! The static collision world and its queries.

mod builder;
mod bvh;
mod hull;
mod shapes;

use std::ops::ControlFlow;

pub use builder::{MAX_TRIANGLES, WorldBuilder, WorldError};
use bvh::{Bounds, Bvh};
use glam::Vec3;

use crate::capsule::{Capsule, Hit};
use crate::geometry::{self, Touch, Triangle};

/// Every coordinate of geometry and of characters lies within plus or minus this many metres.
pub const WORLD_EXTENT: f32 = 4096.0;

/// Immutable two-sided triangles, to be shared between threads. The default world is empty.
#[derive(Default)]
pub struct World {
    bvh: Bvh,
    hash: u64,
}

impl std::fmt::Debug for World {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "World({} triangles, hash {:016x})", self.triangle_count(), self.hash)
    }
}

impl World {
    /// Identifies the geometry, whatever the order in which its shapes were added. It is 0 for an empty world.
    pub fn hash(&self) -> u64 {
        self.hash
    }

    /// The lowest and highest corners of the geometry; both are zero for an empty world.
    pub fn bounds(&self) -> (Vec3, Vec3) {
        self.bvh.bounds().map_or((Vec3::ZERO, Vec3::ZERO), |bounds| (bounds.min, bounds.max))
    }

    /// No part of the geometry is further than this from the origin.
    pub fn radius(&self) -> f32 {
        let (min, max) = self.bounds();
        min.abs().max(max.abs()).length()
    }

    /// How many triangles remain after degenerate and repeated ones were dropped.
    pub fn triangle_count(&self) -> usize {
        self.triangles().len()
    }

    /// The baked triangles, for debug drawing.
    pub fn triangles(&self) -> &[[Vec3; 3]] {
        self.bvh.triangles()
    }

    /// The first surface along a unit direction.
    pub fn raycast(&self, from: Vec3, direction: Vec3, max_distance: f32) -> Option<Hit> {
        let (origin, heading) = (from.as_dvec3(), direction.as_dvec3());
        let mut limit = f64::from(max_distance);
        let mut nearest = None;
        self.bvh.along(from, direction, 0.0, max_distance, |corners| {
            if let Some(distance) = geometry::ray_triangle(origin, heading, corners).filter(|&at| at <= limit) {
                (limit, nearest) = (distance, Some(corners));
            }
            ControlFlow::Continue(limit as f32)
        });
        let normal = Triangle::new(nearest?).normal;
        let normal = if normal.dot(heading) > 0.0 { -normal } else { normal };
        Some(Touch { distance: limit, point: origin + heading * limit, normal }.into())
    }

    /// The first surface that a sphere touches along a unit direction.
    ///
    /// A surface that the sphere already touches is hit at distance 0 only if the sphere moves into it, so a
    /// projectile can bounce or roll away from where its last sweep ended.
    pub fn sweep_sphere(&self, from: Vec3, radius: f32, direction: Vec3, max_distance: f32) -> Option<Hit> {
        if radius <= 0.0 {
            return self.raycast(from, direction, max_distance);
        }
        let (origin, heading) = (from.as_dvec3(), direction.as_dvec3());
        let mut limit = f64::from(max_distance);
        let mut nearest = None;
        self.bvh.along(from, direction, radius, max_distance, |corners| {
            let triangle = Triangle::new(corners);
            let closest = |point| triangle.closest_to_point(point);
            if let Some(touch) = geometry::sweep_sphere(origin, radius.into(), heading, limit, closest) {
                limit = touch.distance;
                nearest = Some(touch);
            }
            ControlFlow::Continue(limit as f32)
        });
        nearest.map(Hit::from)
    }

    /// Whether no surface lies between two points.
    pub fn is_clear(&self, from: Vec3, to: Vec3) -> bool {
        let (origin, span) = (from.as_dvec3(), to.as_dvec3() - from.as_dvec3());
        let mut clear = true;
        self.bvh.along(from, to - from, 0.0, 1.0, |corners| {
            clear = geometry::ray_triangle(origin, span, corners).is_none_or(|fraction| fraction > 1.0);
            if clear { ControlFlow::Continue(1.0) } else { ControlFlow::Break(()) }
        });
        clear
    }

    /// Whether a surface passes through a capsule. Shapes are hollow: a capsule deep inside one overlaps nothing.
    pub fn overlaps(&self, capsule: &Capsule) -> bool {
        let (a, b, radius) = (capsule.a.as_dvec3(), capsule.b.as_dvec3(), f64::from(capsule.radius));
        let (min, max) = (capsule.a.min(capsule.b) - capsule.radius, capsule.a.max(capsule.b) + capsule.radius);
        let mut found = false;
        self.near(min, max, |corners| {
            found = found || {
                let (on_axis, on_triangle) = Triangle::new(corners).closest_to_segment(a, b);
                on_axis.distance_squared(on_triangle) < radius * radius
            };
        });
        found
    }

    /// Visits each triangle whose bounds touch a box, in an order that depends only on the geometry.
    pub(crate) fn near(&self, min: Vec3, max: Vec3, visit: impl FnMut(&[Vec3; 3])) {
        self.bvh.within(Bounds { min, max }, visit);
    }
}

#[cfg(test)]
mod tests;
