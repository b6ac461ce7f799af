//! A four-way bounding volume hierarchy that finds the items near a box or along a ray.

use std::ops::{ControlFlow, Range};

use arrayvec::ArrayVec;
use glam::{Vec3, Vec4};
use prefetch_index::prefetch_index;

use crate::bounds::{Bounds, RAY_PADDING, Ray, inverse_of};

const LEAF_SIZE: usize = 4;
const BINS: usize = 16;
/// From this depth on, nodes split by count, so that no geometry can make the tree deeper than the stack allows.
const BALANCED_DEPTH: usize = 16;
/// Three waiting siblings for each level, with 12 balanced levels for the largest world.
const STACK: usize = 3 * (BALANCED_DEPTH + 12) + 1;

pub(crate) trait Bounded {
    fn bounds(&self) -> Bounds;
}

fn around(items: &[impl Bounded]) -> Bounds {
    items.iter().map(Bounded::bounds).fold(Bounds::EMPTY, Bounds::union)
}

/// A node's index, or a leaf's run of items, in one word.
#[derive(Clone, Copy)]
struct Child(u32);

impl Child {
    const ROOT: Self = Self(0);

    fn new(index: usize, items: usize) -> Self {
        Self((index << 3 | items) as u32)
    }

    fn index(self) -> usize {
        (self.0 >> 3) as usize
    }

    fn leaf(self) -> Option<Range<usize>> {
        let count = (self.0 & 7) as usize;
        (count > 0).then(|| self.index()..self.index() + count)
    }
}

/// The bounds of up to four children, one in each lane. It fills two cache lines.
#[derive(Clone)]
#[repr(align(64))]
struct Node {
    min: [Vec4; 3],
    max: [Vec4; 3],
    children: [Child; 4],
    used_lanes: u32,
}

#[derive(Clone)]
pub(crate) struct Bvh<T> {
    nodes: Vec<Node>,
    items: Vec<T>,
}

impl<T> Default for Bvh<T> {
    fn default() -> Self {
        Self { nodes: Vec::new(), items: Vec::new() }
    }
}

impl<T: Bounded> Bvh<T> {
    /// The tree that is quickest to search, which depends only on the items and their order. `placed` hears how many
    /// more have found their leaf.
    pub fn new(items: Vec<T>, placed: &mut dyn FnMut(usize)) -> Self {
        let mut bvh = Self { nodes: Vec::new(), items };
        if !bvh.items.is_empty() {
            bvh.add_node(0..bvh.items.len(), 0, split_by_area, placed);
        }
        bvh
    }

    /// Replaces the items, and has no tree until [`Self::build_quickly`].
    pub fn refill(&mut self, items: impl Iterator<Item = T>) {
        self.nodes.clear();
        self.items.clear();
        self.items.reserve(items.size_hint().0);
        // `extend` would pull each item through memory, and stall on reading it back.
        items.for_each(|item| self.items.push(item));
        // Building may come much later, when memory should be at rest.
        self.nodes.reserve(self.items.len() / 2);
    }

    pub fn build_quickly(&mut self) {
        self.add_node(0..self.items.len(), 0, |items, _| split_in_half(items), &mut |_| {});
    }

    pub fn is_built(&self) -> bool {
        !self.nodes.is_empty()
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }

    fn add_node(
        &mut self,
        range: Range<usize>,
        depth: usize,
        split: fn(&mut [T], usize) -> usize,
        placed: &mut dyn FnMut(usize),
    ) -> (Child, Bounds) {
        let mut parts = ArrayVec::<_, 4>::from_iter([range]);
        while !parts.is_full() {
            let largest = (0..parts.len()).max_by_key(|&part| parts[part].len()).unwrap_or(0);
            let Range { start, end } = parts[largest];
            if end - start <= LEAF_SIZE {
                break;
            }
            let middle = start + split(&mut self.items[start..end], depth);
            parts[largest] = start..middle;
            parts.push(middle..end);
        }
        let (index, mut whole) = (self.nodes.len(), Bounds::EMPTY);
        let used_lanes = (1 << parts.len()) - 1;
        self.nodes.push(Node { min: [Vec4::ZERO; 3], max: [Vec4::ZERO; 3], children: [Child::ROOT; 4], used_lanes });
        for (lane, part) in parts.into_iter().enumerate() {
            let (child, bounds) = if part.len() <= LEAF_SIZE {
                placed(part.len());
                (Child::new(part.start, part.len()), around(&self.items[part]))
            } else {
                self.add_node(part, depth + 1, split, placed)
            };
            whole = whole.union(bounds);
            let node = &mut self.nodes[index];
            node.children[lane] = child;
            for axis in 0..3 {
                node.min[axis][lane] = bounds.min[axis];
                node.max[axis][lane] = bounds.max[axis];
            }
        }
        (Child::new(index, 0), whole)
    }

    /// A level has left the processor's cache since the last tick. Asking for a child early overlaps the waits for
    /// its lines, and for its siblings'.
    #[inline]
    fn prefetch(&self, child: Child) {
        match child.leaf() {
            Some(leaf) => leaf.for_each(|item| prefetch_index(&self.items, item)),
            None => {
                let node = &self.nodes[child.index()];
                prefetch_index(node.min.as_slice(), 0);
                prefetch_index(node.children.as_slice(), 0);
            }
        }
    }

    /// Visits each item whose bounds touch `bounds`.
    pub fn within(&self, bounds: Bounds, mut visit: impl FnMut(&T)) {
        let (min, max) = (bounds.min.to_array().map(Vec4::splat), bounds.max.to_array().map(Vec4::splat));
        let mut stack = ArrayVec::<Child, STACK>::new();
        stack.extend(self.is_built().then_some(Child::ROOT));
        while let Some(child) = stack.pop() {
            if let Some(leaf) = child.leaf() {
                self.items[leaf].iter().filter(|item| item.bounds().touches(bounds)).for_each(&mut visit);
                continue;
            }
            let node = &self.nodes[child.index()];
            let touching = |axis: usize| node.min[axis].cmple(max[axis]) & node.max[axis].cmpge(min[axis]);
            for lane in lanes((touching(0) & touching(1) & touching(2)).bitmask() & node.used_lanes) {
                self.prefetch(node.children[lane]);
                stack.push(node.children[lane]);
            }
        }
    }

    /// Visits the items that a ray may meet, roughly nearest first. `visit` returns how far it still needs to look.
    pub fn along<'a>(&'a self, ray: Ray, mut visit: impl FnMut(&'a T) -> ControlFlow<(), f32>) {
        if !(self.is_built() && ray.is_usable()) {
            return;
        }
        let Ray { origin: from, radius, length: mut limit, .. } = ray;
        let inverse = inverse_of(ray.direction).to_array().map(Vec4::splat);
        let from_min = (from + (radius + RAY_PADDING)).to_array().map(Vec4::splat);
        let from_max = (from - (radius + RAY_PADDING)).to_array().map(Vec4::splat);
        let mut stack = ArrayVec::<(Child, f32), STACK>::new();
        stack.push((Child::ROOT, 0.0));
        while let Some((child, entry)) = stack.pop() {
            if entry > limit {
                continue;
            }
            if let Some(leaf) = child.leaf() {
                for item in &self.items[leaf] {
                    let ControlFlow::Continue(shorter) = visit(item) else { return };
                    limit = shorter;
                }
                continue;
            }
            let node = &self.nodes[child.index()];
            let (mut enter, mut leave) = (Vec4::ZERO, Vec4::splat(limit));
            for axis in 0..3 {
                let low = (node.min[axis] - from_min[axis]) * inverse[axis];
                let high = (node.max[axis] - from_max[axis]) * inverse[axis];
                (enter, leave) = (enter.max(low.min(high)), leave.min(low.max(high)));
            }
            let siblings = stack.len();
            for lane in lanes(enter.cmple(leave).bitmask() & node.used_lanes) {
                self.prefetch(node.children[lane]);
                stack.push((node.children[lane], enter[lane]));
                let top = stack.len() - 1;
                if top > siblings && stack[top].1 > stack[top - 1].1 {
                    stack.swap(top, top - 1);
                }
            }
        }
    }
}

#[inline]
pub(crate) fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize & 3)?;
        mask &= mask - 1;
        Some(lane)
    })
}

fn spread_of(items: &[impl Bounded]) -> Bounds {
    Bounds::of(items.iter().map(|item| item.bounds().centre()))
}

/// Reorders items into two halves, and returns the size of the first.
fn split_in_half<T: Bounded>(items: &mut [T]) -> usize {
    let (axis, half) = (spread_of(items).half_size().max_position(), items.len() / 2);
    items.select_nth_unstable_by(half, |a, b| a.bounds().min[axis].total_cmp(&b.bounds().min[axis]));
    half
}

/// Reorders items into two non-empty groups, and returns the size of the first.
fn split_by_area<T: Bounded>(items: &mut [T], depth: usize) -> usize {
    let (centre, spread) = (|item: &T| item.bounds().centre(), spread_of(items));
    let size = spread.max - spread.min;
    let scale = Vec3::splat(BINS as f32) / size.max(Vec3::splat(1e-6));
    let bin = |item: &T, axis: usize| (((centre(item) - spread.min) * scale)[axis] as usize).min(BINS - 1);
    let cheapest = (0..3)
        .filter(|_| depth < BALANCED_DEPTH)
        .filter_map(|axis| cheapest_cut(items, |item| bin(item, axis)).map(|(cost, cut)| (cost, axis, cut)))
        .min_by(|a, b| a.0.total_cmp(&b.0));
    let Some((_, axis, cut)) = cheapest else {
        // A stable sort has one right answer, so the tree is the same with every standard library.
        let axis = size.max_position();
        items.sort_by(|a, b| centre(a)[axis].total_cmp(&centre(b)[axis]));
        return items.len() / 2;
    };
    let mut first = 0;
    for index in 0..items.len() {
        if bin(&items[index], axis) < cut {
            items.swap(first, index);
            first += 1;
        }
    }
    first
}

/// The boundary between bins with the lowest surface-area cost, and that cost.
fn cheapest_cut<T: Bounded>(items: &[T], bin: impl Fn(&T) -> usize) -> Option<(f32, usize)> {
    let merge = |a: (Bounds, usize), b: (Bounds, usize)| (a.0.union(b.0), a.1 + b.1);
    let mut bins = [(Bounds::EMPTY, 0); BINS];
    for item in items {
        let slot = &mut bins[bin(item)];
        *slot = merge(*slot, (item.bounds(), 1));
    }
    let mut above = bins;
    for cut in (0..BINS - 1).rev() {
        above[cut] = merge(above[cut], above[cut + 1]);
    }
    let cost = |(bounds, count): (Bounds, usize)| {
        let size = bounds.max - bounds.min;
        (size.x * size.y + size.y * size.z + size.z * size.x) * count as f32
    };
    let mut below = (Bounds::EMPTY, 0);
    (1..BINS)
        .filter_map(|cut| {
            below = merge(below, bins[cut - 1]);
            (below.1 > 0 && above[cut].1 > 0).then(|| (cost(below) + cost(above[cut]), cut))
        })
        .min_by(|a, b| a.0.total_cmp(&b.0))
}
