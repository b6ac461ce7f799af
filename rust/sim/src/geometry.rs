//! Exact closest-point and crossing tests on segments and triangles.

use glam::{DVec3, Vec3};

/// Lets a ray along an edge that two triangles share hit at least one of them.
const EDGE_SLACK: f64 = 1e-9;

/// A two-sided triangle with a non-zero area.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Triangle {
    pub corners: [DVec3; 3],
    pub normal: DVec3,
}

impl Triangle {
    pub fn new(corners: &[Vec3; 3]) -> Self {
        let [a, b, c] = corners.map(|corner| corner.as_dvec3());
        Self { corners: [a, b, c], normal: (b - a).cross(c - a).normalize() }
    }

    fn edges(&self) -> [(DVec3, DVec3); 3] {
        let [a, b, c] = self.corners;
        [(a, b), (b, c), (c, a)]
    }

    /// Whether a point lies over or under the face.
    fn covers(&self, point: DVec3) -> bool {
        self.edges().iter().all(|&(from, to)| (to - from).cross(point - from).dot(self.normal) >= 0.0)
    }

    /// Signed distance from the triangle's plane.
    pub fn height_of(&self, point: DVec3) -> f64 {
        (point - self.corners[0]).dot(self.normal)
    }

    pub fn closest_to_point(&self, point: DVec3) -> DVec3 {
        let (mut closest, mut least) = (point - self.normal * self.height_of(point), f64::INFINITY);
        for (from, to) in self.edges() {
            // Only an edge that the point lies beyond can be closer than the face.
            if (to - from).cross(point - from).dot(self.normal) < 0.0 {
                let on_edge = closest_on_segment(from, to, point);
                if on_edge.distance_squared(point) < least {
                    (closest, least) = (on_edge, on_edge.distance_squared(point));
                }
            }
        }
        closest
    }

    /// The closest pair of points: first on the segment, then on the triangle.
    pub fn closest_to_segment(&self, a: DVec3, b: DVec3) -> (DVec3, DVec3) {
        // Distance is convex along the segment, so an end from which it only grows is the closest point. This settles
        // floors and ceilings, which are most of what a character meets.
        let from_a = (a, self.closest_to_point(a));
        if (a - from_a.1).dot(b - a) >= 0.0 {
            return from_a;
        }
        let from_b = (b, self.closest_to_point(b));
        if (b - from_b.1).dot(a - b) >= 0.0 {
            return from_b;
        }
        let (height_a, height_b) = (self.height_of(a), self.height_of(b));
        if height_a * height_b < 0.0 {
            let crossing = a + (b - a) * (height_a / (height_a - height_b));
            if self.covers(crossing) {
                return (crossing, crossing);
            }
        }
        // Rounding can hide an end's claim when the segment is parallel to the face, so the ends compete too.
        let [first, second, third] = self.edges().map(|(from, to)| closest_between_segments(a, b, from, to));
        nearer(nearer(nearer(from_a, from_b), first), nearer(second, third))
    }
}

fn nearer(a: (DVec3, DVec3), b: (DVec3, DVec3)) -> (DVec3, DVec3) {
    if a.0.distance_squared(a.1) <= b.0.distance_squared(b.1) { a } else { b }
}

/// How many lengths of `direction` lie between `from` and a triangle ahead of it.
pub(crate) fn ray_triangle(from: DVec3, direction: DVec3, corners: &[Vec3; 3]) -> Option<f64> {
    let [a, b, c] = corners.map(|corner| corner.as_dvec3());
    let (ab, ac, offset) = (b - a, c - a, from - a);
    let across = direction.cross(ac);
    let determinant = ab.dot(across);
    if determinant == 0.0 {
        return None;
    }
    let scale = 1.0 / determinant;
    let u = offset.dot(across) * scale;
    if !(-EDGE_SLACK..=1.0 + EDGE_SLACK).contains(&u) {
        return None;
    }
    let along = offset.cross(ab);
    let (v, distance) = (direction.dot(along) * scale, ac.dot(along) * scale);
    (v >= -EDGE_SLACK && u + v <= 1.0 + EDGE_SLACK && distance >= 0.0).then_some(distance)
}

pub(crate) fn closest_on_segment(a: DVec3, b: DVec3, point: DVec3) -> DVec3 {
    let span = b - a;
    a + span * fraction((point - a).dot(span), span.length_squared())
}

/// The closest pair of points: first on `a..b`, then on `c..d`.
pub(crate) fn closest_between_segments(a: DVec3, b: DVec3, c: DVec3, d: DVec3) -> (DVec3, DVec3) {
    let (first, second, offset) = (b - a, d - c, a - c);
    let (first_sq, second_sq, shared) = (first.length_squared(), second.length_squared(), first.dot(second));
    let (on_first, on_second) = (first.dot(offset), second.dot(offset));
    let s = fraction(shared * on_second - on_first * second_sq, first_sq * second_sq - shared * shared);
    let t = fraction(shared * s + on_second, second_sq);
    let s = fraction(shared * t - on_first, first_sq);
    (a + first * s, c + second * t)
}

/// A ratio clamped to `0..=1`, which is safe when the denominator is zero.
fn fraction(numerator: f64, denominator: f64) -> f64 {
    if numerator <= 0.0 {
        0.0
    } else if numerator >= denominator {
        1.0
    } else {
        numerator / denominator
    }
}

/// Where a moving sphere first touches a convex shape.
pub(crate) struct Touch {
    pub distance: f64,
    pub point: DVec3,
    pub normal: DVec3,
}

/// Moves a sphere until it touches the convex shape whose closest points `closest` gives.
///
/// The gap to a convex shape is a convex function of the distance travelled, so Newton's method approaches the first
/// touch from before it, and a gap that has stopped shrinking never shrinks again.
pub(crate) fn sweep_sphere(
    from: DVec3,
    radius: f64,
    direction: DVec3,
    max_distance: f64,
    closest: impl Fn(DVec3) -> DVec3,
) -> Option<Touch> {
    const TOUCHING: f64 = 1e-7;
    const PARALLEL: f64 = 1e-6;
    let mut distance = 0.0;
    for _ in 0..64 {
        let centre = from + direction * distance;
        let point = closest(centre);
        let apart = centre.distance(point);
        let normal = if apart > 1e-9 { (centre - point) / apart } else { -direction };
        let closing = -normal.dot(direction);
        if closing <= PARALLEL {
            return None;
        }
        if apart - radius <= TOUCHING {
            return Some(Touch { distance, point, normal });
        }
        distance += (apart - radius) / closing;
        if distance > max_distance {
            return None;
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn point() -> impl Strategy<Value = Vec3> {
        // Whole numbers make parallel, touching and zero-length cases common.
        let whole = [-2i8..3, -2i8..3, -2i8..3].prop_map(|point| Vec3::from(point.map(f32::from)));
        prop_oneof![whole, [-2f32..2.0, -2f32..2.0, -2f32..2.0].prop_map(Vec3::from)]
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(4000))]

        #[test]
        fn no_sample_beats_the_closest_pair(corners in [point(), point(), point()], a in point(), b in point()) {
            prop_assume!((corners[1] - corners[0]).cross(corners[2] - corners[0]).length() > 1e-3);
            let (triangle, a, b) = (Triangle::new(&corners), a.as_dvec3(), b.as_dvec3());
            let (on_segment, on_triangle) = triangle.closest_to_segment(a, b);
            prop_assert!(closest_on_segment(a, b, on_segment).distance(on_segment) < 1e-9);
            prop_assert!(triangle.closest_to_point(on_triangle).distance(on_triangle) < 1e-9);
            for step in 0..=50 {
                let sample = a + (b - a) * (f64::from(step) / 50.0);
                let sampled = triangle.closest_to_point(sample).distance(sample);
                prop_assert!(on_segment.distance(on_triangle) <= sampled + 1e-9);
            }
        }
    }
}
