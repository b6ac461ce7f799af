//! The standing places that one size of walker has been asked about, and the links between them.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use prefetch_index::prefetch_index;

use super::clearing::{Clearing, Sounder};
use crate::bounds::Bounds;
use crate::movement::{MovementSettings, Mover};

pub(super) type NodeId = u32;
pub(super) type LinkId = u32;
pub(super) const NONE: u32 = u32::MAX;

/// A cell's width, in radii. Its diagonal is under two radii, so no cell has places on both sides of a wall.
const CELL_RADII: f32 = 1.25;
/// A stride in a clearing is at most two to this power of cells.
pub(super) const MAX_SCALE: u8 = 9;
/// Room for this many nodes is made at once, so that the graph of a usual level never allocates again.
pub(super) const USUAL_NODES: usize = 1 << 14;
/// Trial moves must come down somewhere, even for a walker that floats.
const LEAST_GRAVITY: f32 = 5.0;

/// How a link is taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Move {
    #[default]
    Walk,
    /// Off a ledge, with no way back on foot.
    Drop,
    /// Onto a ledge.
    Jump,
    /// Along a link that the level's author made.
    Leap,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub from: NodeId,
    /// It is [`NONE`] once the link has been withdrawn.
    pub to: NodeId,
    /// In metres, with what makes it worse than a plain walk.
    pub cost: f32,
    pub by: Move,
    /// The next link that leads to the same node.
    sibling: LinkId,
}

/// Where a trial move into the next cell ended.
pub(super) type Side = Option<(NodeId, Move)>;

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub position: Vec3,
    /// As [`crate::Body::footing`].
    pub footing: u8,
    /// Its links are two to this power of cells long. Above zero, it has a clearing.
    pub scale: u8,
    pub clearing: Clearing,
    /// Whether a clearing has been looked for.
    pub is_sounded: bool,
    /// How far from it a path may cut the corner, in metres. That is nothing beside a wall or a drop.
    pub room: f32,
    pub sides: Option<[Side; 4]>,
    /// It has none until it is surveyed.
    pub links: Option<Range<LinkId>>,
    /// Whether the ground has changed there, so that it counts no more.
    pub is_gone: bool,
    first_inbound: LinkId,
    next_storey: NodeId,
}

pub(super) struct Graph {
    pub settings: MovementSettings,
    pub cell: f32,
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
    /// The first node of each cell. It is never iterated, so its order does not matter.
    columns: HashMap<[i32; 2], NodeId, BuildHasherDefault<DefaultHasher>>,
    pub mover: Mover,
    pub sounder: Sounder,
}

impl Graph {
    pub fn new(settings: &MovementSettings) -> Self {
        Self {
            settings: MovementSettings { gravity: settings.gravity.max(LEAST_GRAVITY), ..settings.clone() },
            cell: settings.radius * CELL_RADII,
            nodes: Vec::with_capacity(USUAL_NODES),
            links: Vec::with_capacity(8 * USUAL_NODES),
            columns: HashMap::with_capacity_and_hasher(USUAL_NODES, Default::default()),
            mover: Mover::default(),
            sounder: Sounder::default(),
        }
    }

    /// Whether a walker goes wherever the one that it was made for does.
    pub fn suits(&self, other: &MovementSettings) -> bool {
        let build =
            |it: &MovementSettings| (it.radius, it.height, it.step_height, it.max_slope, it.jump_height, it.mask);
        build(&self.settings) == build(other)
    }

    pub fn clear(&mut self) {
        self.nodes.clear();
        self.links.clear();
        self.columns.clear();
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn node_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id as usize]
    }

    pub fn link(&self, id: LinkId) -> Link {
        self.links[id as usize]
    }

    pub fn cell_of(&self, point: Vec3) -> IVec2 {
        // The clamp leaves room to add an offset, wherever a game puts a goal.
        (point.xz() / self.cell).map(|part| libm::roundf(part).clamp(-1e6, 1e6)).as_ivec2()
    }

    pub fn centre_of(&self, cell: IVec2) -> Vec2 {
        cell.as_vec2() * self.cell
    }

    /// The nodes of a cell, one for each storey.
    pub fn column(&self, cell: IVec2) -> impl Iterator<Item = NodeId> {
        let next = |&id: &NodeId| Some(self.node(id).next_storey).filter(|&next| next != NONE);
        std::iter::successors(self.columns.get(&cell.to_array()).copied(), next).filter(|&id| !self.node(id).is_gone)
    }

    pub fn add_node(&mut self, position: Vec3, footing: u8) -> NodeId {
        let (id, cell) = (self.nodes.len() as NodeId, self.cell_of(position));
        let next_storey = self.column(cell).next().unwrap_or(NONE);
        self.columns.insert(cell.to_array(), id);
        self.nodes.push(Node {
            position,
            footing,
            scale: 0,
            clearing: Clearing::default(),
            is_sounded: false,
            room: 0.0,
            sides: None,
            links: None,
            is_gone: false,
            first_inbound: NONE,
            next_storey,
        });
        id
    }

    pub fn add_link(&mut self, from: NodeId, to: NodeId, by: Move, cost: f32) {
        let id = self.links.len() as LinkId;
        let sibling = std::mem::replace(&mut self.node_mut(to).first_inbound, id);
        self.links.push(Link { from, to, cost, by, sibling });
    }

    pub fn outbound(&self, id: NodeId) -> impl Iterator<Item = (LinkId, Link)> {
        self.node(id).links.clone().into_iter().flatten().map(|link| (link, self.link(link)))
    }

    pub fn inbound(&self, id: NodeId) -> impl Iterator<Item = (LinkId, Link)> {
        let known = |link: LinkId| {
            // Its neighbours in the list lead to the nodes that a flow takes next, and each would be a wait of its own.
            for near in [link.saturating_sub(6), link.saturating_sub(3), link.saturating_add(3), link.saturating_add(6)]
            {
                prefetch_index(&self.links, near as usize);
            }
            (link != NONE).then(|| (link, self.link(link)))
        };
        let all = std::iter::successors(known(self.node(id).first_inbound), move |(_, link)| known(link.sibling));
        all.filter(|(_, link)| link.to != NONE)
    }

    /// Whether a standing place is a straight walk from a node.
    pub fn reaches(&self, id: NodeId, place: Vec3) -> bool {
        let (node, radius) = (self.node(id), self.settings.radius);
        let offset = place - node.position;
        // No wall fits between two capsules that overlap.
        offset.xz().length_squared() < 2.25 * radius * radius && offset.y.abs() < radius
            || node.scale > 0 && node.clearing.holds(place, radius)
    }

    /// Drops the nodes whose survey may have met anything in some boxes, and has their neighbours surveyed again.
    pub fn forget(&mut self, changes: &[Bounds]) {
        for id in 0..self.nodes.len() as NodeId {
            let node = self.node(id);
            let reach = 1.5 * node.clearing.square.half.max(self.cell) + 2.0 * self.settings.radius;
            let is_near = |change: &Bounds| {
                (change.centre() - node.position).xz().abs().cmple(change.half_size().xz() + reach).all()
            };
            if node.is_gone || !changes.iter().any(is_near) {
                continue;
            }
            self.node_mut(id).is_gone = true;
            self.withdraw_links(id);
            let mut link = self.node(id).first_inbound;
            while link != NONE {
                let Link { from, to, sibling, .. } = self.link(link);
                if to != NONE {
                    self.withdraw_links(from);
                }
                link = sibling;
            }
        }
    }

    fn withdraw_links(&mut self, id: NodeId) {
        for link in self.node_mut(id).links.take().into_iter().flatten() {
            self.links[link as usize].to = NONE;
        }
    }
}
