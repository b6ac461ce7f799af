//! A four-way bounding volume hierarchy that finds the triangles near a box or along a ray.

use std::ops::{ControlFlow, Range};

use arrayvec::ArrayVec;
use glam::{Vec3, Vec4};

const LEAF_SIZE: usize = 4;
const BINS: usize = 16;
/// From this depth on, nodes split by count, so that no geometry can make the tree deeper than the stack allows.
const BALANCED_DEPTH: usize = 16;
/// Three waiting siblings for each level, with 12 balanced levels for the largest world.
const STACK: usize = 3 * (BALANCED_DEPTH + 12) + 1;
/// Covers the rounding of `f32` ray tests at the edge of the world.
const RAY_PADDING: f32 = 0.004;

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    fn of(&[a, b, c]: &[Vec3; 3]) -> Self {
        Self { min: a.min(b).min(c), max: a.max(b).max(c) }
    }

    fn around(triangles: &[[Vec3; 3]]) -> Self {
        triangles.iter().map(Self::of).fold(Self::EMPTY, Self::union)
    }

    fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    fn centre(self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    fn half_area(self) -> f32 {
        let size = self.max - self.min;
        size.x * size.y + size.y * size.z + size.z * size.x
    }

    fn touches(self, other: Self) -> bool {
        (self.min.cmple(other.max) & self.max.cmpge(other.min)).all()
    }
}

/// A node's index, or a leaf's run of triangles, in one word.
#[derive(Clone, Copy)]
struct Child(u32);

impl Child {
    const ROOT: Self = Self(0);

    fn new(index: usize, triangles: usize) -> Self {
        Self((index << 3 | triangles) as u32)
    }

    fn index(self) -> usize {
        (self.0 >> 3) as usize
    }

    fn leaf(self) -> Option<Range<usize>> {
        let count = (self.0 & 7) as usize;
        (count > 0).then(|| self.index()..self.index() + count)
    }
}

/// The bounds of up to four children, one in each lane.
struct Node {
    min: [Vec4; 3],
    max: [Vec4; 3],
    children: [Child; 4],
    used_lanes: u32,
}

#[derive(Default)]
pub(super) struct Bvh {
    nodes: Vec<Node>,
    triangles: Vec<[Vec3; 3]>,
    bounds: Option<Bounds>,
}

impl Bvh {
    pub fn new(triangles: Vec<[Vec3; 3]>) -> Self {
        if triangles.is_empty() {
            return Self::default();
        }
        let mut bvh = Self { nodes: Vec::new(), bounds: Some(Bounds::around(&triangles)), triangles };
        bvh.add_node(0..bvh.triangles.len(), 0);
        bvh
    }

    pub fn triangles(&self) -> &[[Vec3; 3]] {
        &self.triangles
    }

    pub fn bounds(&self) -> Option<Bounds> {
        self.bounds
    }

    fn add_node(&mut self, range: Range<usize>, depth: usize) -> Child {
        let mut parts = ArrayVec::<_, 4>::from_iter([range]);
        while !parts.is_full() {
            let largest = (0..parts.len()).max_by_key(|&part| parts[part].len()).unwrap_or(0);
            let Range { start, end } = parts[largest];
            if end - start <= LEAF_SIZE {
                break;
            }
            let middle = start + split(&mut self.triangles[start..end], depth >= BALANCED_DEPTH);
            parts[largest] = start..middle;
            parts.push(middle..end);
        }
        let index = self.nodes.len();
        let used_lanes = (1 << parts.len()) - 1;
        self.nodes.push(Node { min: [Vec4::ZERO; 3], max: [Vec4::ZERO; 3], children: [Child::ROOT; 4], used_lanes });
        for (lane, part) in parts.into_iter().enumerate() {
            let bounds = Bounds::around(&self.triangles[part.clone()]);
            let child = if part.len() <= LEAF_SIZE {
                Child::new(part.start, part.len())
            } else {
                self.add_node(part, depth + 1)
            };
            let node = &mut self.nodes[index];
            node.children[lane] = child;
            for axis in 0..3 {
                node.min[axis][lane] = bounds.min[axis];
                node.max[axis][lane] = bounds.max[axis];
            }
        }
        Child::new(index, 0)
    }

    /// Visits each triangle whose bounds touch `bounds`.
    pub fn within(&self, bounds: Bounds, mut visit: impl FnMut(&[Vec3; 3])) {
        let (min, max) = (bounds.min.to_array().map(Vec4::splat), bounds.max.to_array().map(Vec4::splat));
        let mut stack = ArrayVec::<Child, STACK>::new();
        stack.extend(self.bounds.map(|_| Child::ROOT));
        while let Some(child) = stack.pop() {
            if let Some(leaf) = child.leaf() {
                self.triangles[leaf].iter().filter(|corners| Bounds::of(corners).touches(bounds)).for_each(&mut visit);
                continue;
            }
            let node = &self.nodes[child.index()];
            let touching = |axis: usize| node.min[axis].cmple(max[axis]) & node.max[axis].cmpge(min[axis]);
            for lane in lanes((touching(0) & touching(1) & touching(2)).bitmask() & node.used_lanes) {
                stack.push(node.children[lane]);
            }
        }
    }

    /// Visits the triangles that a sphere may meet, roughly nearest first. `visit` returns the new `limit`, which is
    /// measured in lengths of `direction`.
    pub fn along<'a>(
        &'a self,
        from: Vec3,
        direction: Vec3,
        radius: f32,
        mut limit: f32,
        mut visit: impl FnMut(&'a [Vec3; 3]) -> ControlFlow<(), f32>,
    ) {
        if self.nodes.is_empty() || !(from.is_finite() && direction.is_finite() && limit >= 0.0) {
            return;
        }
        // A finite stand-in for 1/0 keeps NaN out of the slab test.
        let inverse = direction.to_array().map(|part| Vec4::splat(if part.abs() < 1e-20 { 1e20 } else { 1.0 / part }));
        let from_min = (from + (radius + RAY_PADDING)).to_array().map(Vec4::splat);
        let from_max = (from - (radius + RAY_PADDING)).to_array().map(Vec4::splat);
        let mut stack = ArrayVec::<(Child, f32), STACK>::new();
        stack.push((Child::ROOT, 0.0));
        while let Some((child, entry)) = stack.pop() {
            if entry > limit {
                continue;
            }
            if let Some(leaf) = child.leaf() {
                for corners in &self.triangles[leaf] {
                    let ControlFlow::Continue(shorter) = visit(corners) else { return };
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
                stack.push((node.children[lane], enter[lane]));
                let top = stack.len() - 1;
                if top > siblings && stack[top].1 > stack[top - 1].1 {
                    stack.swap(top, top - 1);
                }
            }
        }
    }
}

fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize & 3)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// Reorders triangles into two non-empty groups and returns the size of the first.
fn split(triangles: &mut [[Vec3; 3]], balanced: bool) -> usize {
    let centre = |corners: &[Vec3; 3]| Bounds::of(corners).centre();
    let spread = triangles.iter().map(centre).fold(Bounds::EMPTY, |all, at| all.union(Bounds { min: at, max: at }));
    let size = spread.max - spread.min;
    let scale = Vec3::splat(BINS as f32) / size.max(Vec3::splat(1e-6));
    let bin =
        |corners: &[Vec3; 3], axis: usize| (((centre(corners) - spread.min) * scale)[axis] as usize).min(BINS - 1);
    let cheapest = (0..3)
        .filter(|_| !balanced)
        .filter_map(|axis| cheapest_cut(triangles, |corners| bin(corners, axis)).map(|(cost, cut)| (cost, axis, cut)))
        .min_by(|a, b| a.0.total_cmp(&b.0));
    let Some((_, axis, cut)) = cheapest else {
        // A stable sort has one right answer, so the tree is the same with every standard library.
        let axis = size.max_position();
        triangles.sort_by(|a, b| centre(a)[axis].total_cmp(&centre(b)[axis]));
        return triangles.len() / 2;
    };
    let mut first = 0;
    for index in 0..triangles.len() {
        if bin(&triangles[index], axis) < cut {
            triangles.swap(first, index);
            first += 1;
        }
    }
    first
}

/// The boundary between bins with the lowest surface-area cost, and that cost.
fn cheapest_cut(triangles: &[[Vec3; 3]], bin: impl Fn(&[Vec3; 3]) -> usize) -> Option<(f32, usize)> {
    let merge = |a: (Bounds, usize), b: (Bounds, usize)| (a.0.union(b.0), a.1 + b.1);
    let mut bins = [(Bounds::EMPTY, 0); BINS];
    for corners in triangles {
        let slot = &mut bins[bin(corners)];
        *slot = merge(*slot, (Bounds::of(corners), 1));
    }
    let mut above = bins;
    for cut in (0..BINS - 1).rev() {
        above[cut] = merge(above[cut], above[cut + 1]);
    }
    let cost = |(bounds, count): (Bounds, usize)| bounds.half_area() * count as f32;
    let mut below = (Bounds::EMPTY, 0);
    (1..BINS)
        .filter_map(|cut| {
            below = merge(below, bins[cut - 1]);
            (below.1 > 0 && above[cut].1 > 0).then(|| (cost(below) + cost(above[cut]), cut))
        })
        .min_by(|a, b| a.0.total_cmp(&b.0))
}
