//! Finds the bodies that are at rest, at a cost that does not grow with their number.

use std::collections::{BTreeMap, BTreeSet};

use tickwire_sim::{Bounds, WORLD_EXTENT};

/// The side of a cell, in metres.
const CELL: f32 = 4.0;

/// Numbered boxes on a level grid. It changes only when one is put in or taken out.
#[derive(Clone, Debug, Default)]
pub struct RestingIndex {
    boxes: BTreeMap<u32, Bounds>,
    /// The column, the row and the number, for each cell that a box reaches.
    cells: BTreeSet<(i32, i32, u32)>,
}

/// The first and the last column and row that a box reaches.
fn span(bounds: Bounds) -> [[i32; 2]; 2] {
    let cell = |at: f32| ((at.clamp(-WORLD_EXTENT, WORLD_EXTENT) + WORLD_EXTENT) / CELL) as i32;
    [bounds.min, bounds.max].map(|corner| [cell(corner.x), cell(corner.z)])
}

fn cells_of(id: u32, bounds: Bounds) -> impl Iterator<Item = (i32, i32, u32)> {
    let [first, last] = span(bounds);
    (first[0]..=last[0]).flat_map(move |x| (first[1]..=last[1]).map(move |z| (x, z, id)))
}

impl RestingIndex {
    /// Puts a box in, or moves it.
    pub fn insert(&mut self, id: u32, bounds: Bounds) {
        self.remove(id);
        self.boxes.insert(id, bounds);
        self.cells.extend(cells_of(id, bounds));
    }

    /// Takes a box out, and returns it.
    pub fn remove(&mut self, id: u32) -> Option<Bounds> {
        let bounds = self.boxes.remove(&id)?;
        cells_of(id, bounds).for_each(|cell| _ = self.cells.remove(&cell));
        Some(bounds)
    }

    /// Visits once each box that touches another.
    pub fn near(&self, bounds: Bounds, mut visit: impl FnMut(u32)) {
        let [first, last] = span(bounds);
        if self.boxes.is_empty() || first[1] > last[1] {
            return;
        }
        for x in first[0]..=last[0] {
            for &(_, z, id) in self.cells.range((x, first[1], 0)..=(x, last[1], u32::MAX)) {
                let its = self.boxes[&id];
                let [start, _] = span(its);
                if its.touches(bounds) && [x, z] == [start[0].max(first[0]), start[1].max(first[1])] {
                    visit(id);
                }
            }
        }
    }
}
