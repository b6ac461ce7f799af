//! The first step of a bake: finds what the level's surfaces seal off in each box of the grid, and what is open between.

use glam::UVec3;

use super::Occluders;
use super::grid::{Grid, places};
use super::partition::{Forest, Tree};
use super::polygon::{Plane, Polygon, SEAM};
use crate::Bounds;

/// The most surfaces of one box that count. The smallest are left out.
const MAX_SURFACES: usize = 256;

/// The rectangle round all that is open between two cells, or two rooms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Opening {
    /// The one that is lower on the axis, and the higher.
    pub between: [u32; 2],
    pub axis: u8,
    pub bounds: Bounds,
}

/// A *cell* is a part of one box that is sealed off from the rest of that box. So any clear line runs from cell to cell
/// through openings.
#[derive(Default)]
pub(super) struct Cells {
    pub forest: Forest,
    /// For each box of the grid, which of its cells is where.
    pub trees: Vec<Tree>,
    /// The box of each cell.
    pub places: Vec<UVec3>,
    pub openings: Vec<Opening>,
}

impl Cells {
    /// Gives up, with none, as soon as `goes_on` says no.
    pub fn new(occluders: Occluders, grid: &Grid, goes_on: &dyn Fn() -> bool) -> Option<Self> {
        let mut cells = Self::default();
        for place in places(UVec3::ZERO, grid.size() - 1) {
            goes_on().then(|| cells.add_box(occluders, grid, place))?;
        }
        Some(cells)
    }

    /// Finds the cells of the next box, and their openings to the three boxes below it.
    fn add_box(&mut self, occluders: Occluders, grid: &Grid, place: UVec3) {
        let bounds = grid.box_at(place);
        let (min, max) = (bounds.min.as_dvec3(), bounds.max.as_dvec3());
        let (sides, outer_sides) = (Plane::sides_of(min, max), Plane::sides_of(min - SEAM, max + SEAM));
        let mut surfaces = Vec::new();
        occluders.near(bounds.grown(2.0 * SEAM as f32), |corners| {
            let triangle = Polygon::triangle(corners.map(|corner| corner.as_dvec3()));
            surfaces.extend(triangle.and_then(|triangle| triangle.within(&outer_sides)));
        });
        // The bits of a positive number sort as it does.
        surfaces.sort_by_cached_key(|surface| std::cmp::Reverse(surface.area().abs().to_bits()));
        surfaces.truncate(MAX_SURFACES);
        let (on_sides, inner): (Vec<_>, Vec<_>) =
            surfaces.into_iter().partition(|surface| sides.iter().any(|&side| lies_along(surface, side)));

        let mut count = self.places.len() as u32;
        let tree = self.forest.divide(min, max, inner, &mut count);
        self.trees.push(tree);
        self.places.resize(count as usize, place);

        for axis in (0..3).filter(|&axis| place[axis] > 0) {
            let (below, first) = (self.trees[grid.index(place - UVec3::AXES[axis])], self.openings.len());
            let mut add = |between, bounds| match self.openings[first..].iter_mut().find(|it| it.between == between) {
                Some(known) => known.bounds = known.bounds.union(bounds),
                None => self.openings.push(Opening { between, axis: axis as u8, bounds }),
            };
            if let (Tree::Leaf(from), Tree::Leaf(to), true) = (below, tree, on_sides.is_empty()) {
                let mut side = bounds;
                side.max[axis] = side.min[axis];
                add([from, to], side);
                continue;
            }
            let whole = Polygon::square(sides[axis], min.midpoint(max), min.distance(max)).within(&sides);
            let covers = || on_sides.iter().filter(|surface| lies_along(surface, sides[axis]));
            for open in whole.into_iter().flat_map(|whole| whole.uncovered(covers())) {
                self.forest.across([below, tree], open, &mut |between, part| add(between, part.bounds()));
            }
        }
    }
}

/// Whether a surface is within a seam of a box's side, or outside it.
fn lies_along(surface: &Polygon, side: Plane) -> bool {
    surface.heights(side).1 <= SEAM
}
