//! What a collider has in an upright column, for navigation.

use std::ops::ControlFlow;

use glam::{Vec2, Vec3};

use super::Collider;
use super::height_map::Relief;
use crate::bounds::{Bounds, Ray};

impl Collider {
    /// Visits the triangles of meshes that may be over or under a square, until `visit` breaks off.
    pub(crate) fn triangles_in_column(
        &self,
        centre: Vec2,
        half: f32,
        mask: u32,
        mut visit: impl FnMut(&[Vec3; 3]) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let Bounds { min, max } = self.bounds();
        let (origin, length) = (Vec3::new(centre.x, max.y, centre.y), max.y - min.y + 1.0);
        let mut flow = ControlFlow::Continue(());
        self.mesh.along(Ray { origin, direction: Vec3::NEG_Y, length, radius: half }, |face| {
            if self.surface_of(face, mask).is_some() {
                flow = visit(&face.corners);
            }
            flow.map_continue(|()| length)
        });
        flow
    }

    /// Each height map that is over or under a square.
    pub(crate) fn reliefs(&self, centre: Vec2, half: f32, mask: u32, gradient: f32) -> impl Iterator<Item = Relief> {
        let (Bounds { min, max }, low, high) = (self.bounds().grown(1.0), centre - half, centre + half);
        let column = Bounds { min: Vec3::new(low.x, min.y, low.y), max: Vec3::new(high.x, max.y, high.y) };
        let maps =
            self.height_maps.iter().filter(move |map| self.materials[usize::from(map.material)].layers & mask != 0);
        maps.filter_map(move |map| map.relief(column, gradient))
    }
}
