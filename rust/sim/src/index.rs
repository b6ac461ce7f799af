//! Finds the boxes in a region, among boxes that are soon replaced by others.

use std::ops::ControlFlow;

use crate::bounds::{Bounds, Region, Slabs};
use crate::bvh::{Bounded, Bvh};

/// So few boxes are always scanned.
const FEW: usize = 32;
/// A tree costs about as much as this many scans, so it is built only for an index that has had them.
const SCANS_BEFORE_TREE: u32 = 24;

#[derive(Clone, Copy)]
struct Entry {
    bounds: Bounds,
    number: u32,
}

impl Bounded for Entry {
    fn bounds(&self) -> Bounds {
        self.bounds
    }
}

/// Numbered boxes. Refilling it keeps its memory.
#[derive(Default)]
pub struct Index {
    bvh: Bvh<Entry>,
    scans: u32,
}

impl std::fmt::Debug for Index {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "Index({} boxes)", self.bvh.items().len())
    }
}

impl Index {
    /// Replaces every box.
    pub fn refill(&mut self, boxes: impl Iterator<Item = (u32, Bounds)>) {
        self.bvh.refill(boxes.map(|(number, bounds)| Entry { bounds, number }));
        self.scans = 0;
    }

    /// Notes that a query is coming, and builds the tree once that pays.
    pub fn expect_query(&mut self) {
        self.scans = self.scans.saturating_add(1);
        if self.scans == SCANS_BEFORE_TREE {
            self.prepare();
        }
    }

    /// Builds the tree now, for an index that will have many queries.
    pub fn prepare(&mut self) {
        if self.bvh.items().len() > FEW && !self.bvh.is_built() {
            self.bvh.build_quickly();
        }
    }

    /// Visits the number of each box that a region may reach, in no particular order.
    pub fn near(&self, region: Region, mut visit: impl FnMut(u32)) {
        let (all, has_tree) = (self.bvh.items().iter(), self.bvh.is_built());
        match region {
            _ if self.bvh.items().is_empty() => {}
            Region::Within(bounds) if has_tree => self.bvh.within(bounds, |entry| visit(entry.number)),
            Region::Within(bounds) => all.filter(|it| it.bounds.touches(bounds)).for_each(|it| visit(it.number)),
            Region::Along(ray) => {
                let Some(slabs) = Slabs::of(ray) else { return };
                let mut test = |entry: &Entry| {
                    if slabs.touch(entry.bounds) {
                        visit(entry.number);
                    }
                    ControlFlow::Continue(ray.length)
                };
                if has_tree { self.bvh.along(ray, test) } else { all.for_each(|entry| _ = test(entry)) }
            }
        }
    }
}
