//! One convex thing near a moving capsule: how far away it is, and when a move would reach it.

use glam::{DVec3, Vec3, Vec3A};

use crate::capsule::Capsule;
use crate::collider::Surface;
use crate::geometry::{Triangle, closest_between_segments, closest_on_segment};

/// The gap at which a blocked capsule stops. It is twenty times the spacing of `f32` at the edge of the world.
pub(super) const SKIN: f64 = 0.005;
/// An obstacle blocks only a move that would pass closer than this. A capsule that rests a whole skin from a surface
/// therefore glides over its seams.
pub(super) const GRAZE: f64 = SKIN / 2.0;
/// How much closer a move may come to an obstacle that it already grazes; it absorbs rounding in a slide.
const ROUNDING: f64 = 1e-6;
/// Covers the rounding of a test in `f32` at the edge of the world.
const PADDING: f64 = 0.0015;

/// The moving capsule, measured from its feet.
#[derive(Clone, Copy, Default)]
pub(super) struct Stance {
    pub radius: f64,
    pub height: f64,
}

impl Stance {
    fn axis(self, feet: DVec3) -> (DVec3, DVec3) {
        (feet.with_y(feet.y + self.radius), feet.with_y(feet.y + self.height - self.radius))
    }
}

/// All that lies within a distance of a box. It rules obstacles out at a fraction of the cost of a [`Contact`].
#[derive(Clone, Copy)]
pub(super) struct Reach {
    min: Vec3A,
    max: Vec3A,
    distance_squared: f32,
}

impl Reach {
    pub fn new(min: DVec3, max: DVec3, distance: f64) -> Self {
        let distance = (distance + PADDING) as f32;
        Self { min: min.as_vec3a(), max: max.as_vec3a(), distance_squared: distance * distance }
    }

    /// What a capsule may graze between two places.
    pub fn of_move(stance: Stance, from: DVec3, to: DVec3) -> Self {
        Self::new(stance.axis(from.min(to)).0, stance.axis(from.max(to)).1, stance.radius + GRAZE)
    }
}

/// The nearest approach of the capsule to an obstacle.
#[derive(Clone, Copy)]
pub(super) struct Contact {
    /// Negative when they overlap.
    pub gap: f64,
    /// From the obstacle to the capsule.
    pub normal: DVec3,
    /// On the obstacle.
    pub point: DVec3,
}

#[derive(Clone, Copy)]
enum Shape {
    Triangle(Triangle),
    Character { a: DVec3, b: DVec3, radius: f64 },
}

#[derive(Clone, Copy)]
pub(super) struct Obstacle {
    min: Vec3A,
    max: Vec3A,
    /// The thing that it is part of, or none for the level.
    pub id: Option<u32>,
    pub surface: Surface,
    shape: Shape,
}

impl Obstacle {
    pub fn triangle(corners: &[Vec3; 3], id: Option<u32>, surface: Surface) -> Self {
        let [a, b, c] = corners.map(Vec3::to_vec3a);
        Self { min: a.min(b).min(c), max: a.max(b).max(c), id, surface, shape: Shape::Triangle(Triangle::new(corners)) }
    }

    pub fn character(id: u32, capsule: &Capsule) -> Self {
        let (a, b, radius) = (capsule.a.as_dvec3(), capsule.b.as_dvec3(), f64::from(capsule.radius));
        let (min, max) = ((a.min(b) - radius).as_vec3a(), (a.max(b) + radius).as_vec3a());
        Self { min, max, id: Some(id), surface: Surface::default(), shape: Shape::Character { a, b, radius } }
    }

    #[inline]
    pub fn may_be_in(&self, reach: Reach) -> bool {
        (self.min - reach.max).max(reach.min - self.max).max(Vec3A::ZERO).length_squared() <= reach.distance_squared
    }

    pub fn touches_sphere(&self, centre: DVec3, reach: f64) -> bool {
        self.may_be_in(Reach::new(centre, centre, reach))
            && self.closest(centre).distance_squared(centre) < reach * reach
    }

    /// The obstacle's point nearest to `point`.
    pub fn closest(&self, point: DVec3) -> DVec3 {
        match &self.shape {
            Shape::Triangle(triangle) => triangle.closest_to_point(point),
            &Shape::Character { a, b, radius } => {
                let core = closest_on_segment(a, b, point);
                core + (point - core).clamp_length_max(radius)
            }
        }
    }

    /// A cheap proof that a move keeps at least `gap` away: the capsule stays on one side of the triangle's plane.
    pub fn is_surely_clear(&self, stance: Stance, feet: DVec3, motion: DVec3, gap: f64) -> bool {
        let Shape::Triangle(triangle) = &self.shape else { return false };
        let centre = triangle.height_of(feet.with_y(feet.y + stance.height / 2.0));
        let reach = (stance.height / 2.0 - stance.radius) * triangle.normal.y.abs() + stance.radius + gap;
        let end = centre + triangle.normal.dot(motion);
        centre.min(end) >= reach || centre.max(end) <= -reach
    }

    pub fn contact(&self, stance: Stance, feet: DVec3) -> Contact {
        let (low, high) = stance.axis(feet);
        let ((on_axis, core), thickness) = match &self.shape {
            Shape::Triangle(triangle) => (triangle.closest_to_segment(low, high), 0.0),
            &Shape::Character { a, b, radius } => (closest_between_segments(low, high, a, b), radius),
        };
        let apart = on_axis.distance(core);
        if apart > 1e-9 {
            let normal = (on_axis - core) * (1.0 / apart);
            return Contact { gap: apart - stance.radius - thickness, normal, point: core + normal * thickness };
        }
        // The obstacle cuts the axis. The way out is to the side that holds the capsule's centre.
        let Shape::Triangle(triangle) = &self.shape else {
            return Contact { gap: -stance.radius - thickness, normal: DVec3::X, point: core };
        };
        let (low, high) = (triangle.height_of(low), triangle.height_of(high));
        let (normal, depth) =
            if low + high >= 0.0 { (triangle.normal, -low.min(high)) } else { (-triangle.normal, low.max(high)) };
        Contact { gap: -stance.radius - depth, normal, point: core }
    }

    /// The fraction of `motion`, below `limit`, at which the capsule does more than graze this obstacle, and the
    /// contact there.
    ///
    /// The gap is a convex function of the fraction, so each tangent is a lower bound on it: following tangents can
    /// never step over the obstacle, however fast the move or thin the triangle.
    pub fn block(&self, stance: Stance, feet: DVec3, motion: DVec3, limit: f64) -> Option<(f64, Contact)> {
        let mut contact = self.contact(stance, feet);
        let allowed = GRAZE.min(contact.gap - ROUNDING);
        let mut fraction = 0.0;
        for _ in 0..32 {
            let (closing, spare) = (-contact.normal.dot(motion), contact.gap - allowed);
            if spare < ROUNDING / 2.0 {
                break;
            }
            if spare >= closing * (limit - fraction) {
                return None;
            }
            fraction += spare / closing;
            contact = self.contact(stance, feet + motion * fraction);
        }
        Some((fraction, contact))
    }
}
