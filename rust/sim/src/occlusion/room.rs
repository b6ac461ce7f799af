//! One end of a shaft, and the part of it that an eye or a body can get to.

use std::ops::RangeInclusive;

use arrayvec::ArrayVec;
use glam::{IVec3, Vec2, Vec3, Vec3Swizzles};

use super::front::{Front, TooWide, Window};
use super::grid::Slices;

/// The most slices that one end may span.
const MAX_DEPTH: usize = 64;
/// Every place has a point of the lattice within this many cells, along each axis.
pub(super) const NEAREST: f32 = 0.5;

/// An [`super::Extent`] in cells, along the bits, rows and slices of a [`Slices`].
#[derive(Clone, Copy)]
pub(super) struct End {
    pub anchor: Option<IVec3>,
    pub min: Vec3,
    pub max: Vec3,
    /// The radius to which the box's edges are rounded, along each axis.
    pub rounding: Vec3,
}

impl End {
    pub fn slices(&self) -> RangeInclusive<i32> {
        (self.min.z - NEAREST).ceil() as i32..=(self.max.z + NEAREST).floor() as i32
    }

    fn window(&self, slice: i32) -> Window {
        let radius = self.rounding.z;
        let beyond = (self.min.z + radius - slice as f32).max(slice as f32 - self.max.z + radius) - NEAREST;
        let beyond = beyond.clamp(0.0, radius);
        let inset = self.rounding.xy().min(Vec2::splat(radius - (radius * radius - beyond * beyond).sqrt())) - NEAREST;
        Window { min: self.min.xy() + inset, max: self.max.xy() - inset }
    }
}

/// The points of an end that are joined to its anchor, or all of them if it has none.
pub(super) struct Room {
    first: i32,
    fronts: ArrayVec<Front, MAX_DEPTH>,
}

impl Room {
    #[inline(always)]
    pub fn new() -> Self {
        Self { first: 0, fronts: ArrayVec::new_const() }
    }

    /// Finds the points, unless that has been done.
    pub fn fill(&mut self, slices: &Slices, end: &End) -> Result<(), TooWide> {
        if !self.fronts.is_empty() {
            return Ok(());
        }
        let (first, last) = end.slices().into_inner();
        self.first = first;
        for slice in first..=last {
            self.fronts.try_push(Front::dark(slice)).map_err(|_| TooWide)?;
        }
        let Some(anchor) = end.anchor else {
            return self.fronts.iter_mut().try_for_each(|front| front.light_all(end.window(front.slice)));
        };
        let index = |slice: i32| (slice - first) as usize;
        let (start, seed) = (anchor.z, Front::at(anchor));
        self.fronts[index(start)].flood(slices, start, end.window(start), &Front::dark(start), Some(&seed))?;
        // Out to one side, across to the other and back again, which follows a way that doubles round a wall.
        let steps = (start..last).map(|from| (from, 1)).chain((first + 1..=last).rev().map(|from| (from, -1)));
        for (from, step) in steps.chain((first..last).map(|from| (from, 1))) {
            let slice = from + step;
            let Ok([neighbour, front]) = self.fronts.get_disjoint_mut([index(from), index(slice)]) else { continue };
            if front.may_gain_from(slices, neighbour) {
                let known = front.clone();
                front.flood(slices, slice, end.window(slice), neighbour, Some(&known))?;
            }
        }
        Ok(())
    }

    pub fn front(&self, slice: i32) -> Option<&Front> {
        self.fronts.get((slice - self.first) as usize)
    }
}
