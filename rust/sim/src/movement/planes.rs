//! Bends a motion so that it enters none of the surfaces that a slide has met.

use arrayvec::ArrayVec;
use glam::DVec3;

/// The most sweeps in one slide.
pub(super) const MAX_BUMPS: usize = 5;

#[derive(Default)]
pub(super) struct Planes {
    normals: ArrayVec<DVec3, { 2 * MAX_BUMPS }>,
}

impl Planes {
    /// Adds a unit normal. A slide adds at most two for each bump.
    pub fn add(&mut self, normal: DVec3) {
        self.normals.push(normal);
    }

    /// The nearest motion that enters no plane: the motion itself, along a plane, along a crease, or none.
    pub fn clip(&self, motion: DVec3) -> DVec3 {
        let allowed = |motion: &DVec3| self.normals.iter().all(|normal| normal.dot(*motion) >= -1e-9);
        if allowed(&motion) {
            return motion;
        }
        let entered = self.normals.iter().filter(|normal| normal.dot(motion) < 0.0);
        if let Some(along) = entered.map(|normal| motion - *normal * normal.dot(motion)).find(allowed) {
            return along;
        }
        let pairs =
            self.normals.iter().enumerate().flat_map(|(index, a)| self.normals[..index].iter().map(move |b| (a, b)));
        pairs
            .map(|(a, b)| a.cross(*b))
            .filter(|crease| crease.length_squared() > 1e-12)
            .map(|crease| crease * (crease.dot(motion) / crease.length_squared()))
            .filter(allowed)
            .max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))
            .unwrap_or(DVec3::ZERO)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_plane_takes_away_one_direction() {
        let (mut planes, motion) = (Planes::default(), DVec3::new(-1.0, -2.0, -3.0));
        for (normal, left) in [(DVec3::X, [0.0, -2.0, -3.0]), (DVec3::Y, [0.0, 0.0, -3.0]), (DVec3::Z, [0.0; 3])] {
            planes.add(normal);
            assert_eq!(planes.clip(motion), DVec3::from(left));
            assert_eq!(planes.clip(-motion), -motion);
        }
    }
}
