//! Decides whether the static world hides all of one box from all of another.
//!
//! Rays alone would miss the slivers between one wall's edge and the next. So this floods the open space in the
//! shaft between the boxes, and calls them hidden only if no nearly straight way leads through it.

mod extent;
mod front;
mod grid;
mod lines;
mod room;
mod shaft;
mod watch;

pub use extent::Extent;
use glam::Vec3;
use grid::{CELL, Grid};
use room::End;
use shaft::Shaft;
pub use watch::{Moving, Watch};

use crate::{Collider, WORLD_EXTENT};

/// What is baked from a [`Collider`] to tell what it hides.
pub struct Occlusion {
    grid: Grid,
}

impl std::fmt::Debug for Occlusion {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Occlusion").finish_non_exhaustive()
    }
}

impl Occlusion {
    /// Bakes up to about a million cubic metres of a world. Of a larger one, only the part around `focus` hides things.
    /// Only what is on the layers of `mask` does.
    pub fn build(world: &Collider, focus: Vec3, mask: u32) -> Self {
        Self { grid: Grid::new(world, focus, mask) }
    }

    /// Whether no point of `eye` has a line to any point of `target`, in the world that this was built from.
    ///
    /// In doubt the answer is no, with one exception: an opening that is narrower than 0.45 m may be taken for shut.
    pub fn hides(&self, world: &Collider, eye: &Extent, target: &Extent) -> bool {
        let gaps = (target.min - eye.max).max(eye.min - target.max);
        let slices = &self.grid.across[gaps.max_position()];
        // The flood is narrowest, and so soonest stopped, at the target's end.
        let ends = self.end(world, target, slices.axes).zip(self.end(world, eye, slices.axes));
        ends.is_some_and(|(start, goal)| Shaft { start, goal }.is_blocked(slices).unwrap_or(false))
    }

    fn end(&self, world: &Collider, extent: &Extent, axes: [usize; 3]) -> Option<End> {
        let Extent { centre, min, max, rounding, is_confined } = *extent;
        let is_in_world = |place: Vec3| place.abs().cmple(Vec3::splat(2.0 * WORLD_EXTENT)).all();
        if !([centre, min, max].into_iter().all(is_in_world) && (0.0..WORLD_EXTENT).contains(&rounding)) {
            return None;
        }
        let turned = |vector: Vec3| Vec3::new(vector[axes[0]], vector[axes[1]], vector[axes[2]]);
        let anchor = if is_confined { Some(self.grid.point_beside(world, centre)?) } else { None };
        let held = anchor.unwrap_or(self.grid.locate(centre));
        Some(End {
            anchor: anchor.map(|point| turned(point).as_ivec3()),
            min: turned(self.grid.locate(min).min(held)),
            max: turned(self.grid.locate(max).max(held)),
            rounding: turned(Vec3::new(rounding, 0.0, rounding) / CELL),
        })
    }
}

#[cfg(test)]
mod tests;
