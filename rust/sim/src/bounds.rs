//! Boxes along the axes, rays, and the regions that a query asks an index for.

use glam::{Vec3, Vec3A};

/// Covers the rounding of `f32` ray tests at the edge of the world.
pub(crate) const RAY_PADDING: f32 = 0.004;

/// A box along the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// Its lowest corner.
    pub min: Vec3,
    /// Its highest corner.
    pub max: Vec3,
}

impl Bounds {
    /// Holds nothing, and changes no union.
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    /// The cube around a sphere.
    pub fn around(centre: Vec3, radius: f32) -> Self {
        Self { min: centre - radius, max: centre + radius }
    }

    /// The least box that holds some points.
    pub fn of(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |all, point| all.union(Self { min: point, max: point }))
    }

    /// The least box that holds both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The same box, larger on every side.
    pub fn grown(self, by: f32) -> Self {
        Self { min: self.min - by, max: self.max + by }
    }

    /// All that it passes through between two offsets.
    #[inline]
    pub fn swept(self, from: Vec3, to: Vec3) -> Self {
        Self { min: self.min + from.min(to), max: self.max + from.max(to) }
    }

    /// All that it passes through as it turns about the origin: in any way, or else about the vertical.
    pub fn turning(self, is_free: bool) -> Self {
        let furthest = self.min.abs().max(self.max.abs());
        if is_free {
            return Self::around(Vec3::ZERO, furthest.length());
        }
        let level = Vec3::splat(furthest.with_y(0.0).length());
        Self { min: (-level).with_y(self.min.y), max: level.with_y(self.max.y) }
    }

    /// Its middle.
    pub fn centre(self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    /// Half its size along each axis.
    pub fn half_size(self) -> Vec3 {
        (self.max - self.min) * 0.5
    }

    /// Whether all of another is in it.
    #[inline]
    pub fn holds(self, other: Self) -> bool {
        (self.min.cmple(other.min) & self.max.cmpge(other.max)).all()
    }

    /// Whether the two share a point.
    #[inline]
    pub fn touches(self, other: Self) -> bool {
        (self.min.to_vec3a().cmple(other.max.into()) & self.max.to_vec3a().cmpge(other.min.into())).all()
    }

    /// How many lengths of `direction` a point moves before it is in the box, if that is at most `limit`.
    pub(crate) fn entry(self, from: Vec3, direction: Vec3, limit: f32) -> Option<f32> {
        let inverse = inverse_of(direction);
        let (low, high) = ((self.min - from) * inverse, (self.max - from) * inverse);
        let entry = low.min(high).max_element().max(0.0);
        (entry <= low.max(high).min_element().min(limit)).then_some(entry)
    }
}

/// A finite stand-in for 1/0 keeps NaN out of a slab test.
pub(crate) fn inverse_of(direction: Vec3) -> Vec3 {
    direction.map(|part| if part.abs() < 1e-20 { 1e20 } else { 1.0 / part })
}

/// A ray, or with a radius a moving sphere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// Where it starts.
    pub origin: Vec3,
    /// A unit direction.
    pub direction: Vec3,
    /// How far it goes.
    pub length: f32,
    /// The radius of the sphere, or zero.
    pub radius: f32,
}

impl Ray {
    /// From one point to another.
    pub fn between(from: Vec3, to: Vec3, radius: f32) -> Self {
        Self { origin: from, direction: (to - from).normalize_or(Vec3::NEG_Z), length: from.distance(to), radius }
    }

    /// Where it ends.
    pub fn end(self) -> Vec3 {
        self.origin + self.direction * self.length
    }

    pub(crate) fn is_usable(self) -> bool {
        self.origin.is_finite() && self.direction.is_finite() && self.length >= 0.0 && self.radius >= 0.0
    }
}

/// Where a query looks.
#[derive(Clone, Copy, Debug)]
pub enum Region {
    /// In a box.
    Within(Bounds),
    /// Along a ray, as far to each side as its radius.
    Along(Ray),
}

impl Region {
    /// The same, with a margin all around.
    pub fn grown(self, margin: f32) -> Self {
        match self {
            Self::Within(bounds) => Self::Within(bounds.grown(margin)),
            Self::Along(ray) => Self::Along(Ray { radius: ray.radius + margin, ..ray }),
        }
    }

    /// The box around it.
    pub fn bounds(self) -> Bounds {
        match self {
            Self::Within(bounds) => bounds,
            Self::Along(ray) => Bounds::of([ray.origin, ray.end()]).grown(ray.radius + RAY_PADDING),
        }
    }
}

/// A ray that is ready to be tested against many boxes.
pub(crate) struct Slabs {
    from_min: Vec3A,
    from_max: Vec3A,
    inverse: Vec3A,
    length: f32,
}

impl Slabs {
    pub fn of(ray: Ray) -> Option<Self> {
        let (from, padding) = (ray.origin.to_vec3a(), ray.radius + RAY_PADDING);
        let inverse = inverse_of(ray.direction).into();
        ray.is_usable().then(|| Self {
            from_min: from + padding,
            from_max: from - padding,
            inverse,
            length: ray.length,
        })
    }

    /// Whether it may reach a box.
    #[inline]
    pub fn touch(&self, bounds: Bounds) -> bool {
        let low = (bounds.min.to_vec3a() - self.from_min) * self.inverse;
        let high = (bounds.max.to_vec3a() - self.from_max) * self.inverse;
        low.min(high).max_element().max(0.0) <= low.max(high).min_element().min(self.length)
    }
}
