//! The capsule that characters collide as and are hit as, and the result of a cast.

use glam::{DVec3, Vec3};

use crate::bounds::Bounds;
use crate::geometry::{self, Touch};

/// Where a ray or a swept sphere met something.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// How far the ray, or the sphere's centre, travelled.
    pub distance: f32,
    /// The point of contact, on the surface that was hit.
    pub point: Vec3,
    /// The unit normal at the contact, facing the caster.
    pub normal: Vec3,
}

impl From<Touch> for Hit {
    fn from(touch: Touch) -> Self {
        Self { distance: touch.distance as f32, point: touch.point.as_vec3(), normal: touch.normal.as_vec3() }
    }
}

/// All points within `radius` of the segment from `a` to `b`, in any orientation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Capsule {
    /// The centre of one cap.
    pub a: Vec3,
    /// The centre of the other cap.
    pub b: Vec3,
    /// The radius of the caps and the shaft.
    pub radius: f32,
}

impl Capsule {
    /// A capsule standing on `feet`. The height includes the caps.
    pub fn upright(feet: Vec3, radius: f32, height: f32) -> Self {
        Self { a: feet + Vec3::Y * radius, b: feet + Vec3::Y * (height - radius).max(radius), radius }
    }

    /// The box around it.
    pub fn bounds(&self) -> Bounds {
        Bounds { min: self.a.min(self.b) - self.radius, max: self.a.max(self.b) + self.radius }
    }

    /// Casts a ray along a unit direction. A ray that starts inside hits at distance 0.
    pub fn raycast(&self, from: Vec3, direction: Vec3, max_distance: f32) -> Option<Hit> {
        self.sweep_sphere(from, 0.0, direction, max_distance)
    }

    /// Moves a sphere along a unit direction. A sphere that starts overlapping hits at distance 0.
    pub fn sweep_sphere(&self, from: Vec3, radius: f32, direction: Vec3, max_distance: f32) -> Option<Hit> {
        if self.overlaps_sphere(from, radius) {
            return Some(Hit { distance: 0.0, point: from, normal: -direction });
        }
        let reach = f64::from(self.radius) + f64::from(radius);
        let closest = |point| self.closest_on_axis(point);
        let touch = geometry::sweep_sphere(from.as_dvec3(), reach, direction.as_dvec3(), max_distance.into(), closest)?;
        Some(Touch { point: touch.point + touch.normal * f64::from(self.radius), ..touch }.into())
    }

    /// Whether a sphere touches or overlaps the capsule.
    pub fn overlaps_sphere(&self, centre: Vec3, radius: f32) -> bool {
        let (centre, reach) = (centre.as_dvec3(), f64::from(self.radius) + f64::from(radius));
        self.closest_on_axis(centre).distance_squared(centre) <= reach * reach
    }

    fn closest_on_axis(&self, point: DVec3) -> DVec3 {
        geometry::closest_on_segment(self.a.as_dvec3(), self.b.as_dvec3(), point)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn rays_meet_the_shaft_and_the_caps() {
        let capsule = Capsule::upright(Vec3::ZERO, 0.5, 2.0);
        let side = capsule.raycast(Vec3::new(5.0, 1.0, 0.0), Vec3::NEG_X, 10.0);
        assert_eq!(side, Some(Hit { distance: 4.5, point: Vec3::new(0.5, 1.0, 0.0), normal: Vec3::X }));
        assert_eq!(capsule.raycast(Vec3::Y * 5.0, Vec3::NEG_Y, 10.0).unwrap().distance, 3.0);
        assert_eq!(capsule.raycast(Vec3::Y, Vec3::X, 10.0).unwrap().distance, 0.0);
        assert_eq!(capsule.raycast(Vec3::Y * 5.0, Vec3::NEG_Y, 2.9), None);
        assert_eq!(capsule.raycast(Vec3::Y * 5.0, Vec3::Y, 10.0), None);
        assert_eq!(capsule.raycast(Vec3::NAN, Vec3::Y, 10.0), None);
    }

    #[test]
    fn a_graze_at_a_kilometre_is_decided_to_a_tenth_of_a_millimetre() {
        let capsule = Capsule::upright(Vec3::ZERO, 0.5, 2.0);
        assert!(capsule.raycast(Vec3::new(1000.0, 1.0, 0.4999), Vec3::NEG_X, 2000.0).is_some());
        assert!(capsule.raycast(Vec3::new(1000.0, 1.0, 0.5001), Vec3::NEG_X, 2000.0).is_none());
    }

    fn point() -> impl Strategy<Value = Vec3> {
        [-2f32..2.0, -2f32..2.0, -2f32..2.0].prop_map(Vec3::from)
    }

    proptest! {
        #[test]
        fn a_sweep_stops_at_the_first_overlap(a in point(), b in point(), from in point(), radius in 0f32..0.5) {
            let (capsule, direction) = (Capsule { a, b, radius: 0.4 }, -from.normalize());
            let hit = capsule.sweep_sphere(from, radius, direction, 5.0);
            let free = hit.map_or(5.0, |hit| hit.distance);
            for travelled in (0..500).map(|step| step as f32 * 0.01).take_while(|&travelled| travelled < free) {
                prop_assert!(!capsule.overlaps_sphere(from + direction * travelled, radius - 1e-4));
            }
            prop_assert!(hit.is_none() || capsule.overlaps_sphere(from + direction * free, radius + 1e-4));
        }
    }
}
