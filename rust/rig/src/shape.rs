//! The shapes of hitboxes and trigger volumes, and the queries against them.

use glam::{Affine3A, DMat3, DQuat, DVec3, Quat, Vec3};
use tickwire_sim::{Capsule, Hit};

use crate::BoneTransform;

/// A gap this small is a touch.
const TOUCHING: f64 = 1e-7;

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
    /// Moves a sphere along a unit direction; radius 0 casts a ray. One that starts inside hits at distance 0.
    pub fn sweep_sphere(&self, from: Vec3, radius: f32, direction: Vec3, max_distance: f32) -> Option<Hit> {
        match self.solid() {
            Solid::Round(capsule) => capsule.sweep_sphere(from, radius, direction, max_distance),
            Solid::Block(block) => block.sweep_sphere(from, radius.into(), direction, max_distance.into()),
        }
    }

    /// Whether a capsule touches or overlaps the shape. A capsule whose ends are equal is a sphere.
    pub fn overlaps_capsule(&self, capsule: &Capsule) -> bool {
        let (a, b, reach) = (capsule.a.as_dvec3(), capsule.b.as_dvec3(), f64::from(capsule.radius));
        match self.solid() {
            Solid::Round(own) => {
                let gap = |point| point - closest_on_segment(own.a.as_dvec3(), own.b.as_dvec3(), point);
                comes_within(a, b, reach + f64::from(own.radius), gap)
            }
            Solid::Block(block) => comes_within(block.local(a), block.local(b), reach, |point| block.gap(point)),
        }
    }

    /// The shape after a rotation, a translation and a uniform scale.
    pub fn transformed(&self, transform: Affine3A) -> Shape {
        let matrix = transform.matrix3;
        let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| axis.as_dvec3());
        let axes = DMat3::from_cols(x.normalize_or(DVec3::X), y.normalize_or(DVec3::Y), z.normalize_or(DVec3::Z));
        let (translation, rotation) = (transform.translation.as_dvec3(), DQuat::from_mat3(&axes).normalize());
        self.placed(&BoneTransform { translation, rotation, scale: x.length() })
    }

    /// The shape moved out of a bone's frame, into the one that holds the bone.
    pub fn placed(&self, bone: &BoneTransform) -> Shape {
        let (point, scale) = (|point: Vec3| bone.point(point.as_dvec3()).as_vec3(), bone.scale as f32);
        match *self {
            Self::Capsule(Capsule { a, b, radius }) => {
                Self::Capsule(Capsule { a: point(a), b: point(b), radius: radius * scale })
            }
            Self::Sphere { centre, radius } => Self::Sphere { centre: point(centre), radius: radius * scale },
            Self::Box { centre, rotation, half_size } => Self::Box {
                centre: point(centre),
                rotation: (bone.rotation * rotation.as_dquat()).as_quat(),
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

    /// The points whose convex hull, grown by the radius, is the shape.
    pub(crate) fn hull(&self) -> (Vec<DVec3>, f64) {
        match self.solid() {
            Solid::Round(Capsule { a, b, radius }) => (vec![a.as_dvec3(), b.as_dvec3()], radius.into()),
            Solid::Block(Block { centre, rotation, half_size }) => {
                (box_corners(half_size).map(|corner| centre + rotation * corner).into(), 0.0)
            }
        }
    }

    pub(crate) fn is_valid(&self) -> bool {
        let (centre, reach) = self.bounding_sphere();
        let solid = match *self {
            Self::Capsule(Capsule { radius, .. }) | Self::Sphere { radius, .. } => radius > 0.0,
            Self::Box { rotation, half_size, .. } => rotation.is_normalized() && half_size.min_element() > 0.0,
        };
        solid && centre.is_finite() && reach.is_finite()
    }

    fn solid(&self) -> Solid {
        match *self {
            Self::Capsule(capsule) => Solid::Round(capsule),
            Self::Sphere { centre, radius } => Solid::Round(Capsule { a: centre, b: centre, radius }),
            Self::Box { centre, rotation, half_size } => Solid::Block(Block {
                centre: centre.as_dvec3(),
                rotation: rotation.as_dquat().normalize(),
                half_size: half_size.as_dvec3().abs(),
            }),
        }
    }
}

enum Solid {
    Round(Capsule),
    Block(Block),
}

/// A box in `f64`, which keeps a graze exact from far away.
struct Block {
    centre: DVec3,
    rotation: DQuat,
    half_size: DVec3,
}

impl Block {
    fn local(&self, point: DVec3) -> DVec3 {
        self.rotation.conjugate() * (point - self.centre)
    }

    /// From the box's nearest point to a local point.
    fn gap(&self, point: DVec3) -> DVec3 {
        point - point.max(-self.half_size).min(self.half_size)
    }

    /// The gap is a convex function of the distance travelled, so Newton's method approaches the first touch from
    /// before it, and a gap that has stopped shrinking never shrinks again.
    fn sweep_sphere(&self, from: Vec3, radius: f64, direction: Vec3, max_distance: f64) -> Option<Hit> {
        let (start, heading) = (self.local(from.as_dvec3()), self.rotation.conjugate() * direction.as_dvec3());
        if self.gap(start).length() <= radius + TOUCHING {
            return Some(Hit { distance: 0.0, point: from, normal: -direction });
        }
        let mut distance = 0.0;
        for _ in 0..64 {
            let centre = start + heading * distance;
            let gap = self.gap(centre);
            let (apart, normal) = (gap.length() - radius, gap.normalize());
            if apart <= TOUCHING {
                let point = (self.centre + self.rotation * (centre - gap)).as_vec3();
                return Some(Hit { distance: distance as f32, point, normal: (self.rotation * normal).as_vec3() });
            }
            let closing = -normal.dot(heading);
            // Stopping just short leaves a ray a gap to take its normal from.
            distance += (apart - TOUCHING / 2.0) / closing;
            if !(closing > 0.0 && distance <= max_distance) {
                return None;
            }
        }
        None
    }
}

/// Whether a segment comes within `reach` of the convex shape that `gap` points away from.
///
/// The distance is convex along the segment, so the sign of its slope says which half holds the nearest point.
fn comes_within(mut a: DVec3, mut b: DVec3, reach: f64, gap: impl Fn(DVec3) -> DVec3) -> bool {
    for _ in 0..64 {
        let middle = (a + b) / 2.0;
        let gap = gap(middle);
        let apart = gap.length() - reach;
        if apart <= TOUCHING || apart > a.distance(middle) {
            return apart <= TOUCHING;
        }
        if gap.dot(b - a) > 0.0 { b = middle } else { a = middle }
    }
    false
}

fn closest_on_segment(a: DVec3, b: DVec3, point: DVec3) -> DVec3 {
    let span = b - a;
    if span == DVec3::ZERO { a } else { a + span * ((point - a).dot(span) / span.length_squared()).clamp(0.0, 1.0) }
}

pub(crate) fn box_corners(half_size: DVec3) -> [DVec3; 8] {
    let sign = |corner: usize, axis: usize| if corner >> axis & 1 == 0 { -1.0 } else { 1.0 };
    std::array::from_fn(|corner| half_size * DVec3::new(sign(corner, 0), sign(corner, 1), sign(corner, 2)))
}
