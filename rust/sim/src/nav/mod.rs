//! Where a character can go: a layered grid of standing places, linked by moves that the mover has really made.

mod region;
mod search;
mod survey;

use std::collections::BTreeMap;

use glam::{IVec2, Vec3};
pub(crate) use search::{Progress, Search};

use crate::collider::Collider;
use crate::movement::MovementSettings;

/// The most standing places in a mesh: about 16,000 m² of floor at the default radius.
pub const MAX_NAV_NODES: usize = u16::MAX as usize;

pub(crate) type NodeId = u16;
const NO_NODE: NodeId = NodeId::MAX;

/// The cell that each link leads to, as (x, z). Even links are straight, and link `n + 4` is opposite to link `n`.
const STEPS: [[i32; 2]; 8] = [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub position: Vec3,
    links: [NodeId; 8],
    /// A bit for each link that needs a jump.
    jumps: u8,
    /// Whether it can be left and re-entered on foot in all eight directions, so is clear of walls and drops.
    pub open: bool,
    /// Whether the capsule rests on something to one side of its feet.
    on_edge: bool,
    /// Whether it is in the largest region whose places can all reach one another on foot.
    in_main_region: bool,
}

impl Node {
    fn links(&self) -> impl Iterator<Item = (usize, NodeId)> {
        self.links.into_iter().enumerate().filter(|&(_, to)| to != NO_NODE)
    }

    fn walks(&self) -> impl Iterator<Item = NodeId> {
        (0..STEPS.len()).filter_map(|link| self.walk(link))
    }

    fn needs_jump(&self, link: usize) -> bool {
        self.jumps >> link & 1 != 0
    }

    pub fn jumps_to(&self, to: NodeId) -> bool {
        self.links().any(|(link, other)| other == to && self.needs_jump(link))
    }

    fn walk(&self, link: usize) -> Option<NodeId> {
        Some(self.links[link]).filter(|&to| to != NO_NODE && !self.needs_jump(link))
    }
}

/// The places that can be reached from some seed points by walking, dropping and jumping onto ledges.
#[derive(Clone, Debug, Default)]
pub struct NavMesh {
    cell_size: f32,
    nodes: Vec<Node>,
    /// The nodes of each cell, one for each storey.
    columns: BTreeMap<[i32; 2], Vec<NodeId>>,
    /// The nodes that suit a spawn or a destination.
    havens: Vec<NodeId>,
}

impl NavMesh {
    /// Explores outward from the seeds, each dropped to its floor, until it runs out of floor or reaches
    /// [`MAX_NAV_NODES`].
    pub fn build(world: &Collider, settings: &MovementSettings, seeds: &[Vec3]) -> Self {
        let mut mesh = survey::survey(world, settings, seeds);
        region::mark_main_region(&mut mesh.nodes);
        let main = || (0..mesh.nodes.len() as NodeId).filter(|&id| mesh.node(id).in_main_region);
        let is_roomy = |&id: &NodeId| mesh.node(id).open && mesh.node(id).links().all(|(_, to)| mesh.node(to).open);
        let is_open = |&id: &NodeId| mesh.node(id).open;
        let choices: [Vec<_>; 3] =
            [main().filter(is_roomy).collect(), main().filter(is_open).collect(), main().collect()];
        // A level of corridors has few roomy places, and spawns must not crowd into them.
        let enough = choices[2].len() / 8;
        mesh.havens = choices.into_iter().find(|choice| choice.len() > enough).unwrap_or_default();
        mesh
    }

    /// Whether no seed had a floor under it.
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Every standing place, for debug drawing.
    pub fn points(&self) -> impl ExactSizeIterator<Item = Vec3> {
        self.nodes.iter().map(|node| node.position)
    }

    /// Up to `count` standing places that are clear of walls and can all reach one another on foot. The first is near
    /// the first seed, and each later one is as far as can be from those before it.
    pub fn spread_points(&self, count: usize) -> Vec<Vec3> {
        let mut candidates: Vec<_> = self.havens.iter().map(|&id| (self.node(id).position, f32::INFINITY)).collect();
        let mut points = Vec::new();
        let mut next = 0;
        while points.len() < count && !candidates.is_empty() {
            let (chosen, _) = candidates.swap_remove(next);
            points.push(chosen);
            for (position, room) in &mut candidates {
                *room = room.min(position.distance_squared(chosen));
            }
            next = (0..candidates.len()).max_by(|&a, &b| candidates[a].1.total_cmp(&candidates[b].1)).unwrap_or(0);
        }
        points
    }

    pub(crate) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[usize::from(id)]
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn random_haven(&self, rng: &mut fastrand::Rng) -> Option<Vec3> {
        let index = (!self.havens.is_empty()).then(|| rng.u32(..self.havens.len() as u32))?;
        Some(self.node(self.havens[index as usize]).position)
    }

    /// Whether a node hangs on an edge with no open floor beside it, as on trim.
    fn is_perch(&self, id: NodeId) -> bool {
        let adjoins = |beside: &Node| beside.open && beside.links.contains(&id);
        let node = self.node(id);
        node.on_edge && !node.open && !node.walks().any(|beside| adjoins(self.node(beside)))
    }

    fn cell_of(&self, point: Vec3) -> IVec2 {
        // The clamp leaves room to add an offset, wherever a game puts a goal.
        IVec2::from([point.x, point.z].map(|part| libm::roundf(part / self.cell_size).clamp(-1e6, 1e6) as i32))
    }

    fn column(&self, cell: IVec2) -> impl Iterator<Item = NodeId> {
        self.columns.get(&cell.to_array()).into_iter().flatten().copied()
    }

    /// The node that a point stands on, hangs over or is beside.
    pub(crate) fn locate(&self, point: Vec3) -> Option<NodeId> {
        let cell = self.cell_of(point);
        // A floor far below is likelier to be the point's own than one a little above.
        let misfit = |id: NodeId| {
            let offset = point - self.node(id).position;
            offset.with_y(offset.y * if offset.y > 0.0 { 0.3 } else { 1.0 }).length_squared()
        };
        let best_within = |reach: i32| {
            let cells = (-reach..=reach).flat_map(|x| (-reach..=reach).map(move |z| cell + IVec2::new(x, z)));
            cells.flat_map(|cell| self.column(cell)).min_by(|&a, &b| misfit(a).total_cmp(&misfit(b)))
        };
        best_within(0).filter(|&id| misfit(id) < self.cell_size * self.cell_size).or_else(|| best_within(2))
    }

    /// How far, up to `limit`, a straight level walk goes before a wall, a void or a drop with no way back on foot.
    pub(crate) fn free_run(&self, from: NodeId, direction: Vec3, limit: f32) -> f32 {
        let stride = self.cell_size / direction.x.abs().max(direction.z.abs());
        let (mut node, mut cell, mut run) = (self.node(from), IVec2::ZERO, 0.0);
        while run < limit {
            let next_cell = self.cell_of(direction * (run + stride));
            let link = STEPS.iter().position(|&step| cell + IVec2::from(step) == next_cell);
            match link.and_then(|link| node.walk(link)).map(|next| self.node(next)) {
                Some(next) if next.in_main_region || !node.in_main_region => (node, cell) = (next, next_cell),
                _ => return run,
            }
            run += stride;
        }
        limit
    }
}

#[cfg(test)]
mod tests;
