//! Small levels for the unit tests. A character starts near the origin and meets things toward +X.

use glam::{Affine3A, Vec3};

use crate::{Collider, ColliderBuilder};

pub struct Level {
    builder: ColliderBuilder,
    origin: Vec3,
}

impl Level {
    pub fn empty_at(origin: Vec3) -> Self {
        Self { builder: ColliderBuilder::default(), origin }
    }

    /// A floor 40 m square, with its top at height 0.
    pub fn floor() -> Self {
        Self::empty_at(Vec3::ZERO).block([-20.0, -1.0, -20.0], [20.0, 0.0, 20.0])
    }

    pub fn block(mut self, min: [f32; 3], max: [f32; 3]) -> Self {
        let (min, max) = (Vec3::from(min), Vec3::from(max));
        self.builder.add_box(Affine3A::from_translation(self.origin + (min + max) / 2.0), max - min);
        self
    }

    /// The six walls of a box, which is hollow.
    pub fn room(mut self, min: [f32; 3], max: [f32; 3]) -> Self {
        let walls = Self::empty_at(self.origin).block(min, max).build();
        self.builder.add_triangles(Affine3A::IDENTITY, walls.triangles().as_flattened());
        self
    }

    /// A surface 10 m wide that follows (x, y) points.
    pub fn profile(mut self, points: &[[f32; 2]]) -> Self {
        for pair in points.windows(2) {
            let [a, b, c, d] =
                [(0, -5.0), (0, 5.0), (1, 5.0), (1, -5.0)].map(|(end, z)| Vec3::new(pair[end][0], pair[end][1], z));
            self.builder.add_triangles(Affine3A::from_translation(self.origin), &[a, b, c, a, c, d]);
        }
        self
    }

    /// Eight steps from x = 2, then a landing that reaches x = 20.
    pub fn stairs(self, rise: f32, run: f32) -> Self {
        (0..8u8).map(f32::from).fold(self, |level, step| {
            level.block([2.0 + run * step, rise * step, -5.0], [20.0, rise * (step + 1.0), 5.0])
        })
    }

    pub fn with(mut self, add: impl FnOnce(&mut ColliderBuilder)) -> Self {
        add(&mut self.builder);
        self
    }

    pub fn build(self) -> Collider {
        self.builder.build().unwrap()
    }
}
