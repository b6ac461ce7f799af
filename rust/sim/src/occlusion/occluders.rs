//! The surfaces of a level that nobody can see through.

use std::ops::ControlFlow;

use glam::Vec3;

use crate::{ALL_LAYERS, Bounds, Collider, Ray, geometry};

/// The surfaces of a world that hide what is behind them.
#[derive(Clone, Copy, Debug)]
pub struct Occluders<'a> {
    /// All that never moves. What is see-through in it hides nothing.
    pub world: &'a Collider,
    /// The layers that hide.
    pub mask: u32,
}

impl Occluders<'_> {
    fn is_opaque(&self, corners: &[Vec3; 3]) -> bool {
        let Some(see_through) = self.world.see_through() else { return true };
        let mut is_opaque = true;
        see_through.near(Bounds::of(*corners), ALL_LAYERS, |other, _| is_opaque &= other != corners);
        is_opaque
    }

    /// Visits each triangle that may touch a box.
    pub(super) fn near(&self, bounds: Bounds, mut visit: impl FnMut(&[Vec3; 3])) {
        self.world.near(bounds, self.mask, |corners, _| {
            if self.is_opaque(corners) {
                visit(corners);
            }
        });
    }

    /// Whether none lies between two points.
    pub fn is_clear(&self, from: Vec3, to: Vec3) -> bool {
        let (origin, span) = (from.as_dvec3(), to.as_dvec3() - from.as_dvec3());
        let mut is_clear = true;
        let ray = Ray { origin: from, direction: to - from, length: 1.0, radius: 0.0 };
        self.world.along(ray, self.mask, |corners, _| {
            is_clear = geometry::ray_triangle(origin, span, corners).is_none_or(|fraction| fraction > 1.0)
                || !self.is_opaque(corners);
            if is_clear { ControlFlow::Continue(1.0) } else { ControlFlow::Break(()) }
        });
        is_clear
    }
}
