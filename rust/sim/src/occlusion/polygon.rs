//! Flat convex polygons, and the planes that cut them.

use glam::DVec3;

use crate::Bounds;

/// Vertices snap to about a millimetre, so surfaces that are meant to meet may miss each other by this many metres.
pub(super) const SEAM: f64 = 0.0015;
/// A corner this near a plane is on it.
const ON_PLANE: f64 = 1e-7;

/// The points for which `normal · point = offset`. Its front is the side that the normal points to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plane {
    pub normal: DVec3,
    pub offset: f64,
}

impl Plane {
    pub fn through(point: DVec3, normal: DVec3) -> Self {
        Self { normal, offset: normal.dot(point) }
    }

    /// How far in front of it a point is.
    pub fn height(self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.offset
    }

    pub fn flipped(self) -> Self {
        Self { normal: -self.normal, offset: -self.offset }
    }

    /// The six sides of a box, facing inward: the three lower ones, and then the three upper.
    pub fn sides_of(min: DVec3, max: DVec3) -> [Self; 6] {
        std::array::from_fn(|side| match side {
            0..3 => Self::through(min, DVec3::AXES[side]),
            _ => Self::through(max, -DVec3::AXES[side - 3]),
        })
    }
}

/// Its corners run anticlockwise round the normal of its plane.
#[derive(Clone, Debug)]
pub(super) struct Polygon {
    pub plane: Plane,
    corners: Vec<DVec3>,
}

impl Polygon {
    pub fn triangle([a, b, c]: [DVec3; 3]) -> Option<Self> {
        Some(Self { plane: Plane::through(a, (b - a).cross(c - a).try_normalize()?), corners: vec![a, b, c] })
    }

    /// A square on a plane, which covers all of the plane that is within a sphere.
    pub fn square(plane: Plane, centre: DVec3, radius: f64) -> Self {
        let (middle, across) = (centre - plane.normal * plane.height(centre), plane.normal.any_orthonormal_vector());
        let (across, up) = (across * radius, plane.normal.cross(across) * radius);
        Self { plane, corners: [across + up, up - across, -across - up, across - up].map(|to| middle + to).into() }
    }

    fn edges(&self) -> impl Iterator<Item = (DVec3, DVec3)> {
        self.corners.iter().copied().zip(self.corners[1..].iter().chain(&self.corners[..1]).copied())
    }

    pub fn area(&self) -> f64 {
        let first = self.corners[0];
        self.edges().map(|(from, to)| (from - first).cross(to - first).dot(self.plane.normal)).sum::<f64>() / 2.0
    }

    /// Whether it is no wider than a seam.
    pub fn is_sliver(&self) -> bool {
        2.0 * self.area() <= SEAM * self.edges().map(|(from, to)| from.distance(to)).sum::<f64>()
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.corners.iter().map(|corner| corner.as_vec3()))
    }

    /// The least and the greatest height of its corners over a plane.
    pub fn heights(&self, plane: Plane) -> (f64, f64) {
        let heights = self.corners.iter().map(|&corner| plane.height(corner));
        heights.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), height| (low.min(height), high.max(height)))
    }

    /// Whether all of it is within a seam of a plane.
    pub fn lies_on(&self, plane: Plane) -> bool {
        self.corners.iter().all(|&corner| plane.height(corner).abs() <= SEAM)
    }

    /// Its parts in front of a plane and behind it. One that is on the plane is both.
    pub fn split(self, plane: Plane) -> [Option<Self>; 2] {
        let (low, high) = self.heights(plane);
        match (high > ON_PLANE, low < -ON_PLANE) {
            (true, false) => [Some(self), None],
            (false, true) => [None, Some(self)],
            (false, false) => [Some(self.clone()), Some(self)],
            (true, true) => [Some(self.cut(plane)), Some(self.cut(plane.flipped()))],
        }
    }

    /// Its part in front of all of some planes.
    pub fn within(self, planes: &[Plane]) -> Option<Self> {
        planes.iter().try_fold(self, |rest, &plane| match rest.heights(plane) {
            (low, _) if low >= -ON_PLANE => Some(rest),
            (_, high) => (high > ON_PLANE).then(|| rest.cut(plane)),
        })
    }

    /// The part in front of a plane that crosses it.
    fn cut(&self, plane: Plane) -> Self {
        let mut corners = Vec::with_capacity(self.corners.len() + 1);
        for (from, to) in self.edges() {
            let (start, end) = (plane.height(from), plane.height(to));
            corners.extend((start >= -ON_PLANE).then_some(from));
            if start.min(end) < -ON_PLANE && start.max(end) > ON_PLANE {
                corners.push(from.lerp(to, start / (start - end)));
            }
        }
        Self { plane: self.plane, corners }
    }

    /// What is left of it where none of some polygons on its plane covers it. Each covers a seam beyond its edges.
    pub fn uncovered<'a>(self, covers: impl IntoIterator<Item = &'a Self>) -> Vec<Self> {
        let normal = self.plane.normal;
        let mut open = vec![self];
        for cover in covers {
            let facing = cover.plane.normal.dot(normal);
            let inward = |(from, to): (DVec3, DVec3)| {
                let inward = (normal * facing.signum()).cross(to - from).try_normalize()?;
                Some(Plane::through(from - inward * SEAM, inward))
            };
            let rim: Option<Vec<_>> = cover.edges().map(inward).collect();
            // A scrap that stands on edge covers nothing.
            let Some(rim) = rim.filter(|_| facing.abs() > 0.5) else { continue };
            for piece in std::mem::take(&mut open) {
                if rim.iter().any(|&edge| piece.heights(edge).1 <= ON_PLANE) {
                    open.push(piece);
                    continue;
                }
                rim.iter().try_fold(piece, |rest, &edge| {
                    let [inside, outside] = rest.split(edge);
                    open.extend(outside);
                    inside
                });
            }
        }
        open
    }
}
