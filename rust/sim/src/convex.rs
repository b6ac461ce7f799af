//! Any convex shape as a few points and a radius, and how near two of them are.

use arrayvec::ArrayVec;
use glam::{DMat3, DVec2, DVec3, Vec3};

use crate::bounds::{Bounds, Ray};
use crate::capsule::Hit;
use crate::geometry::Touch;

/// A gap this small is a touch.
const TOUCHING: f64 = 1e-5;
const MAX_STEPS: usize = 48;

/// All that lies within `radius` of the convex hull of some points: one for a sphere, two for a capsule.
#[derive(Clone, Copy, Debug)]
pub struct Convex<'a> {
    /// At least one point.
    pub points: &'a [Vec3],
    /// How far beyond their hull it reaches.
    pub radius: f32,
}

/// A corner of the difference of two hulls, and the point of the second that made it.
#[derive(Clone, Copy)]
struct Corner {
    difference: DVec3,
    on_other: DVec3,
}

impl<'a> Convex<'a> {
    /// A ball.
    pub fn sphere(centre: &'a Vec3, radius: f32) -> Self {
        Self { points: std::slice::from_ref(centre), radius }
    }

    /// The box around it.
    pub fn bounds(self) -> Bounds {
        Bounds::of(self.points.iter().copied()).grown(self.radius)
    }

    /// The ray that holds all of it on a move along a unit direction.
    pub fn path(self, direction: Vec3, length: f32) -> Ray {
        let bounds = self.bounds();
        Ray { origin: bounds.centre(), direction, length, radius: bounds.half_size().length() }
    }

    /// Whether the two touch.
    pub fn touches(self, other: Convex) -> bool {
        self.nearest(DVec3::ZERO, other).difference.length() <= f64::from(self.radius + other.radius) + TOUCHING
    }

    /// Moves it along a unit direction until it touches another. One that starts touching hits at distance 0.
    ///
    /// The gap is a convex function of the distance travelled, so following its tangents never steps past a touch.
    pub fn cast(self, direction: Vec3, length: f32, other: Convex) -> Option<Hit> {
        let (heading, reach) = (direction.as_dvec3(), f64::from(self.radius + other.radius));
        let (mut distance, mut normal) = (0.0, -heading);
        for _ in 0..MAX_STEPS {
            let Corner { difference, on_other } = self.nearest(heading * distance, other);
            let apart = difference.length();
            normal = if apart > TOUCHING / 4.0 { difference / apart } else { normal };
            if apart - reach <= TOUCHING {
                return Some(Touch { distance, point: on_other + normal * f64::from(other.radius), normal }.into());
            }
            let closing = -normal.dot(heading);
            distance += (apart - reach - TOUCHING / 2.0) / closing;
            if !(closing > 0.0 && distance <= length.into()) {
                return None;
            }
        }
        None
    }

    fn furthest(self, direction: DVec3) -> DVec3 {
        let points = self.points.iter().map(|point| point.as_dvec3());
        points.max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction))).unwrap_or_default()
    }

    /// The nearest approach of the two hulls, with this one moved by `shift`, by Gilbert, Johnson and Keerthi's method.
    fn nearest(self, shift: DVec3, other: Convex) -> Corner {
        let corner_toward = |direction: DVec3| {
            let on_other = other.furthest(-direction);
            Corner { difference: self.furthest(direction) + shift - on_other, on_other }
        };
        let mut nearest = corner_toward(DVec3::X);
        let mut simplex = ArrayVec::<Corner, 4>::from_iter([nearest]);
        for _ in 0..MAX_STEPS {
            let (corner, squared) = (corner_toward(-nearest.difference), nearest.difference.length_squared());
            let gain = squared - nearest.difference.dot(corner.difference);
            if simplex.is_full() || squared < 1e-14 || gain <= 1e-10 * squared {
                break;
            }
            match nearest_with(&simplex, corner).filter(|(closer, _)| closer.difference.length_squared() < squared) {
                Some(closer) => (nearest, simplex) = closer,
                None => break,
            }
        }
        nearest
    }
}

/// The point nearest to the origin among the faces that `newest` makes with a simplex, and that face.
fn nearest_with(simplex: &[Corner], newest: Corner) -> Option<(Corner, ArrayVec<Corner, 4>)> {
    let faces = (0..1u32 << simplex.len()).filter_map(|chosen| {
        let others = simplex.iter().enumerate().filter(|(index, _)| chosen >> index & 1 == 1);
        let mut face: ArrayVec<Corner, 4> = others.map(|(_, corner)| *corner).collect();
        let edges: ArrayVec<DVec3, 3> = face.iter().map(|corner| corner.difference - newest.difference).collect();
        let shares =
            shares_of(&edges, -newest.difference).filter(|all| all.min_element() >= 0.0 && all.element_sum() <= 1.0)?;
        let mut point = newest;
        for (corner, share) in face.iter().zip(shares.to_array()) {
            point.difference += (corner.difference - newest.difference) * share;
            point.on_other += (corner.on_other - newest.on_other) * share;
        }
        face.push(newest);
        Some((point, face))
    });
    faces.min_by(|a, b| a.0.difference.length_squared().total_cmp(&b.0.difference.length_squared()))
}

/// How much of each edge comes nearest to `goal`. Edges that span nothing give none.
fn shares_of(edges: &[DVec3], goal: DVec3) -> Option<DVec3> {
    let shares = match *edges {
        [a] => DVec3::X * (goal.dot(a) / a.length_squared()),
        [a, b] => {
            let normal = a.cross(b);
            (DVec2::new(goal.cross(b).dot(normal), a.cross(goal).dot(normal)) / normal.length_squared()).extend(0.0)
        }
        [a, b, c] => {
            let volume = |a, b, c| DMat3::from_cols(a, b, c).determinant();
            DVec3::new(volume(goal, b, c), volume(a, goal, c), volume(a, b, goal)) / volume(a, b, c)
        }
        _ => DVec3::ZERO,
    };
    shares.is_finite().then_some(shares)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::geometry::Triangle;

    fn point() -> impl Strategy<Value = Vec3> {
        [-3f32..3.0, -3f32..3.0, -3f32..3.0].prop_map(Vec3::from)
    }

    proptest! {
        #[test]
        fn it_finds_the_distance_that_the_exact_test_of_a_segment_and_a_triangle_does(
            ends in [point(), point()], corners in [point(), point(), point()],
        ) {
            let (on_segment, on_triangle) = Triangle::new(&corners).closest_to_segment(ends[0].as_dvec3(), ends[1].as_dvec3());
            let found = Convex { points: &ends, radius: 0.0 }.nearest(DVec3::ZERO, Convex { points: &corners, radius: 0.0 });
            prop_assert!((found.difference.length() - on_segment.distance(on_triangle)).abs() < 1e-6);
        }

        #[test]
        fn a_cast_stops_at_the_first_touch(
            moving in prop::collection::vec(point(), 1..9), still in prop::collection::vec(point(), 1..9),
            radius in prop_oneof![Just(0.0), 0f32..0.5], aim in point(),
        ) {
            let at = |distance: f32| -> Vec<_> {
                moving.iter().map(|&point| point + Vec3::X * 9.0 + (aim - Vec3::X * 9.0).normalize() * distance).collect()
            };
            let (start, still) = (at(0.0), Convex { points: &still, radius: 0.0 });
            let hit = Convex { points: &start, radius }.cast((aim - Vec3::X * 9.0).normalize(), 20.0, still);
            let free = hit.map_or(20.0, |hit| hit.distance - 0.01);
            for distance in (0..200).map(|step| step as f32 * 0.1).take_while(|&distance| distance < free) {
                let is_touching = Convex { points: &at(distance), radius }.touches(still);
                prop_assert!(!is_touching);
            }
            let is_touching = Convex { points: &at(free + 0.01), radius: radius + 0.001 }.touches(still);
            prop_assert!(hit.is_none() || is_touching);
        }
    }
}
