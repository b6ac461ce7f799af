//! The shapes of hitboxes and trigger volumes, and the queries against them.

use arrayvec::ArrayVec;
use glam::{Affine3A, DMat3, DQuat, DVec3, Quat, Vec3};

use crate::bounds::Ray;
use crate::capsule::{Capsule, Hit};
use crate::convex::Convex;
use crate::geometry::{self, Touch};

/// A ray is swept as a sphere this small, which leaves it a gap to take its normal from.
const THINNEST: f64 = 1e-6;

/// A solid convex shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// A capsule in any orientation.
    Capsule(Capsule),
    /// A ball.
    Sphere {
        /// Its middle.
        centre: Vec3,
        /// Its radius.
        radius: f32,
    },
    /// A box in any orientation.
    Box {
        /// Its middle.
        centre: Vec3,
        /// Turns its own axes into the frame's.
        rotation: Quat,
        /// Half its extent along each of its own axes.
        half_size: Vec3,
    },
}

impl Shape {
    /// Where a ray or a moving sphere meets it. One that starts inside hits at distance 0.
    pub fn cast(&self, ray: Ray) -> Option<Hit> {
        let round = |capsule: Capsule| capsule.sweep_sphere(ray.origin, ray.radius, ray.direction, ray.length);
        let (centre, rotation, half_size) = match *self {
            Self::Capsule(capsule) => return round(capsule),
            Self::Sphere { centre, radius } => return round(Capsule { a: centre, b: centre, radius }),
            Self::Box { centre, rotation, half_size } => {
                (centre.as_dvec3(), rotation.as_dquat().normalize(), half_size.as_dvec3().abs())
            }
        };
        let from = rotation.conjugate() * (ray.origin.as_dvec3() - centre);
        let (closest, radius) =
            (|point: DVec3| point.max(-half_size).min(half_size), f64::from(ray.radius).max(THINNEST));
        if closest(from).distance(from) <= radius {
            return Some(Hit { distance: 0.0, point: ray.origin, normal: -ray.direction });
        }
        let heading = rotation.conjugate() * ray.direction.as_dvec3();
        let touch =
            geometry::sweep_sphere(from, radius, heading, ray.length.into(), closest).filter(|_| ray.is_usable())?;
        Some(Touch { point: centre + rotation * touch.point, normal: rotation * touch.normal, ..touch }.into())
    }

    /// Lends it as a [`Convex`].
    pub fn as_convex<T>(&self, borrow: impl FnOnce(Convex) -> T) -> T {
        let (points, radius) = self.hull();
        let points: ArrayVec<Vec3, 8> = points.iter().map(|point| point.as_vec3()).collect();
        borrow(Convex { points: &points, radius: radius as f32 })
    }

    /// The points whose convex hull, grown by the radius, is the shape.
    pub fn hull(&self) -> (ArrayVec<DVec3, 8>, f64) {
        let round = |a: Vec3, b: Vec3, radius: f32| ([a.as_dvec3(), b.as_dvec3()].into_iter().collect(), radius.into());
        match *self {
            Self::Capsule(Capsule { a, b, radius }) => round(a, b, radius),
            Self::Sphere { centre, radius } => round(centre, centre, radius),
            Self::Box { centre, rotation, half_size } => {
                let placed = |corner: DVec3| centre.as_dvec3() + rotation.as_dquat().normalize() * corner;
                (box_corners(half_size.as_dvec3().abs()).map(placed).into(), 0.0)
            }
        }
    }

    /// Whether another shape touches it.
    pub fn touches(&self, other: Convex) -> bool {
        self.as_convex(|own| own.touches(other))
    }

    /// The shape after a rotation, a translation and a uniform scale.
    pub fn transformed(&self, transform: Affine3A) -> Shape {
        let matrix = transform.matrix3;
        let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| axis.as_dvec3());
        let axes = DMat3::from_cols(x.normalize_or(DVec3::X), y.normalize_or(DVec3::Y), z.normalize_or(DVec3::Z));
        let (translation, rotation) = (transform.translation.as_dvec3(), DQuat::from_mat3(&axes).normalize());
        self.placed(translation, rotation, x.length())
    }

    /// The same, from the parts of a transform.
    pub fn placed(&self, translation: DVec3, turn: DQuat, scale: f64) -> Shape {
        let point = |point: Vec3| (translation + turn * (point.as_dvec3() * scale)).as_vec3();
        let scale = scale as f32;
        match *self {
            Self::Capsule(Capsule { a, b, radius }) => {
                Self::Capsule(Capsule { a: point(a), b: point(b), radius: radius * scale })
            }
            Self::Sphere { centre, radius } => Self::Sphere { centre: point(centre), radius: radius * scale },
            Self::Box { centre, rotation, half_size } => Self::Box {
                centre: point(centre),
                rotation: (turn * rotation.as_dquat()).as_quat(),
                half_size: half_size * scale,
            },
        }
    }

    /// The centre and radius of the smallest sphere around the shape.
    pub fn bounding_sphere(&self) -> (Vec3, f32) {
        match *self {
            Self::Capsule(Capsule { a, b, radius }) => ((a + b) / 2.0, a.distance(b) / 2.0 + radius),
            Self::Sphere { centre, radius } => (centre, radius),
            Self::Box { centre, half_size, .. } => (centre, half_size.length()),
        }
    }

    /// Whether it has a size, and only finite numbers.
    pub fn is_valid(&self) -> bool {
        let (centre, reach) = self.bounding_sphere();
        let solid = match *self {
            Self::Capsule(Capsule { radius, .. }) | Self::Sphere { radius, .. } => radius > 0.0,
            Self::Box { rotation, half_size, .. } => rotation.is_normalized() && half_size.min_element() > 0.0,
        };
        solid && centre.is_finite() && reach.is_finite()
    }
}

/// The corners of a box around the origin.
pub fn box_corners(half_size: DVec3) -> [DVec3; 8] {
    let sign = |corner: usize, axis: usize| if corner >> axis & 1 == 0 { -1.0 } else { 1.0 };
    std::array::from_fn(|corner| half_size * DVec3::new(sign(corner, 0), sign(corner, 1), sign(corner, 2)))
}

#[cfg(test)]
mod tests;
