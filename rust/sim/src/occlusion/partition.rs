//! Divides a box into the parts that its surfaces seal off from each other.
//!
//! The surfaces' planes cut the box into convex leaves. Two leaves are one part if any of the plane between them is
//! uncovered, so a part may be too large, and is never too small.

use glam::DVec3;

use super::polygon::{Plane, Polygon, SEAM};

/// The most cuts of one box. The surfaces that are left then, which are the smallest, hide nothing.
const MAX_CUTS: usize = 512;

/// The root of a tree of planes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Tree {
    Leaf(u32),
    Fork(u32),
}

pub(super) struct Fork {
    pub plane: Plane,
    /// In front of the plane, and behind it.
    pub sides: [Tree; 2],
}

/// The forks of any number of trees. Each comes after those that it leads to.
#[derive(Default)]
pub(super) struct Forest(pub Vec<Fork>);

impl Forest {
    /// Adds the tree of a box. Its leaves are the box's parts, numbered from `next_part`, which is moved past them.
    pub fn divide(&mut self, min: DVec3, max: DVec3, surfaces: Vec<Polygon>, next_part: &mut u32) -> Tree {
        if surfaces.is_empty() {
            *next_part += 1;
            return Tree::Leaf(*next_part - 1);
        }
        let mut cutter = Cutter {
            centre: min.midpoint(max),
            radius: min.distance(max),
            walls: Plane::sides_of(min, max).into(),
            forest: Self::default(),
            joined: Vec::new(),
        };
        let tree = cutter.cut(surfaces);
        let mut parts = vec![None; cutter.joined.len()];
        self.graft(&cutter.forest, tree, &mut |leaf| {
            *parts[first_joined(&cutter.joined, leaf)].get_or_insert_with(|| {
                *next_part += 1;
                *next_part - 1
            })
        })
    }

    /// Copies a tree with other numbers for its leaves, less the forks that then tell nothing apart.
    pub fn graft(&mut self, from: &Self, tree: Tree, renumber: &mut impl FnMut(u32) -> u32) -> Tree {
        let Fork { plane, sides } = match tree {
            Tree::Leaf(leaf) => return Tree::Leaf(renumber(leaf)),
            Tree::Fork(fork) => &from.0[fork as usize],
        };
        let sides = sides.map(|side| self.graft(from, side, renumber));
        if sides[0] == sides[1] { sides[0] } else { self.fork(*plane, sides) }
    }

    fn fork(&mut self, plane: Plane, sides: [Tree; 2]) -> Tree {
        self.0.push(Fork { plane, sides });
        Tree::Fork(self.0.len() as u32 - 1)
    }

    /// Visits at least the leaves that are within a seam of a box.
    pub fn leaves_in(&self, tree: Tree, min: DVec3, max: DVec3, visit: &mut impl FnMut(u32)) {
        let Fork { plane, sides: [front, back] } = match tree {
            Tree::Leaf(leaf) => return visit(leaf),
            Tree::Fork(fork) => &self.0[fork as usize],
        };
        let (height, spread) = (plane.height(min.midpoint(max)), plane.normal.abs().dot(max - min) / 2.0 + SEAM);
        if height >= -spread {
            self.leaves_in(*front, min, max, visit);
        }
        if height <= spread {
            self.leaves_in(*back, min, max, visit);
        }
    }

    /// Visits each part of an opening between two trees, with the leaves that it joins.
    pub fn across(&self, [one, other]: [Tree; 2], opening: Polygon, visit: &mut impl FnMut([u32; 2], &Polygon)) {
        self.scatter(one, opening, &mut |first, part| {
            self.scatter(other, part, &mut |second, part| {
                if !part.is_sliver() {
                    visit([first, second], &part);
                }
            });
        });
    }

    fn scatter(&self, tree: Tree, polygon: Polygon, visit: &mut dyn FnMut(u32, Polygon)) {
        let Fork { plane, sides } = match tree {
            Tree::Leaf(leaf) => return visit(leaf, polygon),
            Tree::Fork(fork) => &self.0[fork as usize],
        };
        for (side, part) in sides.iter().zip(polygon.split(*plane)) {
            part.into_iter().for_each(|part| self.scatter(*side, part, visit));
        }
    }
}

struct Cutter {
    centre: DVec3,
    radius: f64,
    /// The planes round the room that is being cut, facing inward.
    walls: Vec<Plane>,
    forest: Forest,
    /// For each leaf, itself or an earlier one that it is joined to.
    joined: Vec<u32>,
}

fn first_joined(joined: &[u32], mut leaf: u32) -> usize {
    while joined[leaf as usize] != leaf {
        leaf = joined[leaf as usize];
    }
    leaf as usize
}

impl Cutter {
    /// Takes the surfaces with the largest first.
    fn cut(&mut self, surfaces: Vec<Polygon>) -> Tree {
        let Some(plane) = surfaces.first().map(|first| first.plane).filter(|_| self.joined.len() < MAX_CUTS) else {
            self.joined.push(self.joined.len() as u32);
            return Tree::Leaf(self.joined.len() as u32 - 1);
        };
        let (mut covers, mut in_front, mut behind) = (Vec::new(), Vec::new(), Vec::new());
        for surface in surfaces {
            match surface.heights(plane) {
                (low, high) if low >= -SEAM && high <= SEAM => covers.push(surface),
                _ => {
                    let [front, back] = surface.split(plane);
                    in_front.extend(front.filter(|part| !part.lies_on(plane)));
                    behind.extend(back.filter(|part| !part.lies_on(plane)));
                }
            }
        }
        let sides = [(plane, in_front), (plane.flipped(), behind)].map(|(wall, surfaces)| {
            self.walls.push(wall);
            let side = self.cut(surfaces);
            self.walls.pop();
            side
        });
        let whole = Polygon::square(plane, self.centre, self.radius).within(&self.walls);
        for opening in whole.into_iter().flat_map(|whole| whole.uncovered(&covers)) {
            self.forest.across(sides, opening, &mut |leaves, _| {
                let [one, other] = leaves.map(|leaf| first_joined(&self.joined, leaf));
                self.joined[one.max(other)] = one.min(other) as u32;
            });
        }
        self.forest.fork(plane, sides)
    }
}
