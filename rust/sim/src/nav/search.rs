//! An A* search that is spread over several calls, so that no tick pays for a whole path.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{NO_NODE, NavMesh, NodeId};

/// The most nodes taken from the queue in one call.
const BUDGET: usize = 128;
/// Room for this many is made at once, so that later searches seldom allocate.
const USUAL_QUEUE: usize = 2048;

// Costs are small so that a visit fits in four bytes: every bot holds one for each node.
const STRAIGHT: u16 = 5;
const DIAGONAL: u16 = 7;
const NEAR_WALL: u16 = 6;
const JUMP: u16 = 40;
/// Bots fall off trim, so a place on it is worth a detour of 10 m.
const PERCH: u16 = 100;
/// The estimate for one cell. It is a little above the true cost, which trades slightly longer paths for far less work.
const ESTIMATE: f32 = 6.5;

#[derive(Clone, Copy)]
struct Visit {
    cost: u16,
    parent: NodeId,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Progress {
    Searching,
    Found,
    /// The path leads as near to the goal as can be reached.
    Unreachable,
}

#[derive(Default)]
pub(crate) struct Search {
    visits: Vec<Visit>,
    /// Estimated total, cost so far and node. No two entries are equal, so their order is the same everywhere.
    queue: BinaryHeap<Reverse<(u32, u16, NodeId)>>,
    goal: NodeId,
    /// The least estimate of the remaining cost so far, and its node.
    nearest: (u32, NodeId),
}

impl Search {
    pub fn begin(&mut self, mesh: &NavMesh, from: NodeId, goal: NodeId) {
        self.visits.clear();
        self.visits.resize(mesh.len(), Visit { cost: u16::MAX, parent: NO_NODE });
        self.visits[usize::from(from)].cost = 0;
        self.queue.clear();
        self.queue.reserve(USUAL_QUEUE);
        self.queue.push(Reverse((0, 0, from)));
        (self.goal, self.nearest) = (goal, (u32::MAX, from));
    }

    /// Whether the last search began on a mesh of this size, so that its node ids are valid there.
    pub fn fits(&self, mesh: &NavMesh) -> bool {
        self.visits.len() == mesh.len()
    }

    pub fn advance(&mut self, mesh: &NavMesh) -> Progress {
        let (goal, per_metre) = (mesh.node(self.goal).position, ESTIMATE / mesh.cell_size);
        for _ in 0..BUDGET {
            let Some(Reverse((_, cost, id))) = self.queue.pop() else { return Progress::Unreachable };
            if id == self.goal {
                self.nearest = (0, id);
                return Progress::Found;
            }
            if cost > self.visits[usize::from(id)].cost {
                continue;
            }
            let node = mesh.node(id);
            // A cost of zero closes the node: with a generous estimate, reopening would repeat much of the search.
            self.visits[usize::from(id)].cost = 0;
            for (link, to) in node.links() {
                let next = mesh.node(to);
                let length = if link % 2 == 0 { STRAIGHT } else { DIAGONAL };
                let place = if mesh.is_perch(to) { PERCH } else { u16::from(!next.open) * NEAR_WALL };
                let extra = place + u16::from(node.needs_jump(link)) * JUMP;
                let cost = cost.saturating_add(length + extra);
                if cost < self.visits[usize::from(to)].cost {
                    self.visits[usize::from(to)] = Visit { cost, parent: id };
                    let remaining = (next.position.distance(goal) * per_metre) as u32;
                    self.nearest = self.nearest.min((remaining, to));
                    self.queue.push(Reverse((u32::from(cost) + remaining, cost, to)));
                }
            }
        }
        Progress::Searching
    }

    /// The finished path, from its end back to its start.
    pub fn path(&self) -> impl Iterator<Item = NodeId> {
        let parent = |&id: &NodeId| Some(self.visits[usize::from(id)].parent).filter(|&parent| parent != NO_NODE);
        std::iter::successors(Some(self.nearest.1), parent)
    }
}
