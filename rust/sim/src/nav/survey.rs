//! Finds a mesh's nodes and links by flood fill, trying each link with the mover so that the two cannot disagree.

use std::collections::VecDeque;

use glam::{IVec2, Vec3};

use super::{MAX_NAV_NODES, NO_NODE, NavMesh, Node, NodeId, STEPS};
use crate::aim::level;
use crate::collider::Collider;
use crate::movement::{Body, MovementSettings, Mover};
use crate::space::{Filter, Space};

/// A cell's width, in radii. Its diagonal is under two radii, so no cell has places on both sides of a wall.
const CELL_RADII: f32 = 1.25;
/// Seconds in each trial move.
const TRIAL: f32 = 0.1;
/// The longest fall that makes a link, in trial moves.
const DROP_TRIALS: usize = 10;
/// The longest fall from a seed to its floor, in trial moves.
const SEED_TRIALS: usize = 100;
/// Trial jumps use this share of the real speed, so that a bot's imperfect timing still clears the ledge.
const JUMP_MARGIN: f32 = 0.85;

struct Surveyor<'a> {
    space: Space<'a>,
    settings: &'a MovementSettings,
    mover: Mover,
    mesh: NavMesh,
    frontier: VecDeque<(NodeId, Body)>,
}

pub(super) fn survey(world: &Collider, settings: &MovementSettings, seeds: &[Vec3]) -> NavMesh {
    let mesh = NavMesh { cell_size: settings.radius * CELL_RADII, ..NavMesh::default() };
    let space = Space::of(world).through(Filter::mask(settings.mask));
    let mut surveyor = Surveyor { space, settings, mover: Mover::default(), mesh, frontier: VecDeque::new() };
    for &seed in seeds.iter().filter(|seed| seed.is_finite()) {
        if let Some(body) = surveyor.land(Body::at(seed), SEED_TRIALS) {
            surveyor.node_for(body);
        }
    }
    while let Some((id, body)) = surveyor.frontier.pop_front() {
        for link in [0, 2, 4, 6] {
            surveyor.try_link(id, body, link);
        }
    }
    link_diagonals(&mut surveyor.mesh);
    mark_open(&mut surveyor.mesh);
    surveyor.mesh
}

impl Surveyor<'_> {
    fn try_link(&mut self, from: NodeId, body: Body, link: usize) {
        let cell = self.mesh.cell_of(body.position) + IVec2::from(STEPS[link]);
        let walked = self.cross(body, cell);
        let Some(to) = walked.or_else(|| self.jump(body, cell)).and_then(|end| self.node_for(end)) else { return };
        let node = &mut self.mesh.nodes[usize::from(from)];
        node.links[link] = to;
        node.jumps |= u8::from(walked.is_none()) << link;
    }

    /// Heads for a cell's centre. Sliding to anywhere else in the cell counts too, which finds doors off the grid.
    fn cross(&mut self, mut body: Body, cell: IVec2) -> Option<Body> {
        let centre = Vec3::new(cell.x as f32, 0.0, cell.y as f32) * self.mesh.cell_size;
        body.velocity += level(centre - body.position) / TRIAL;
        self.mover.travel(&mut body, self.settings, self.space, TRIAL);
        if self.mesh.cell_of(body.position) != cell {
            return None;
        }
        self.land(body, DROP_TRIALS).filter(|body| self.mesh.cell_of(body.position) == cell)
    }

    fn jump(&mut self, start: Body, cell: IVec2) -> Option<Body> {
        let speed = self.settings.jump_speed() * JUMP_MARGIN;
        if speed <= 0.0 {
            return None;
        }
        let mut body = start;
        body.push(Vec3::Y * speed);
        self.mover.travel(&mut body, self.settings, self.space, speed / self.settings.gravity);
        self.cross(body, cell).filter(|end| end.position.y > start.position.y)
    }

    fn land(&mut self, mut body: Body, trials: usize) -> Option<Body> {
        body.velocity = Vec3::ZERO;
        for _ in 0..trials {
            if body.grounded {
                break;
            }
            self.mover.travel(&mut body, self.settings, self.space, TRIAL);
        }
        (body.grounded && !body.crouched).then_some(Body { velocity: Vec3::ZERO, ..body })
    }

    /// The node on this body's storey of its cell, added if it is new and there is room.
    fn node_for(&mut self, body: Body) -> Option<NodeId> {
        let (space, settings, mesh) = (self.space, self.settings, &mut self.mesh);
        let cell = mesh.cell_of(body.position);
        // The foot and the rim of a ledge can share a cell at similar heights, so only a walk shows that they are one.
        let same_storey = |&id: &NodeId| {
            let offset = mesh.node(id).position - body.position;
            let slack = settings.radius / 4.0;
            offset.y.abs() < slack
                || offset.y.abs() < settings.radius && {
                    let mut walker = Body { velocity: level(offset) / TRIAL, ..body };
                    self.mover.travel(&mut walker, settings, space, TRIAL);
                    (walker.position.y - mesh.node(id).position.y).abs() < offset.y.abs() - slack / 2.0
                }
        };
        let known = mesh.column(cell).find(same_storey);
        if known.is_some() || mesh.len() == MAX_NAV_NODES {
            return known;
        }
        let id = mesh.len() as NodeId;
        let (position, on_edge) = (body.position, body.footing > 0);
        mesh.nodes.push(Node { position, links: [NO_NODE; 8], jumps: 0, open: false, on_edge, in_main_region: false });
        mesh.columns.entry(cell.to_array()).or_default().push(id);
        self.frontier.push_back((id, body));
        Some(id)
    }
}

/// A diagonal can be walked when both ways around it can, and end at the same node.
fn link_diagonals(mesh: &mut NavMesh) {
    for index in 0..mesh.len() {
        for link in [1, 3, 5, 7] {
            let via = |first: usize, second: usize| mesh.node(mesh.nodes[index].walk(first)?).walk(second);
            let (left, right) = (link - 1, (link + 1) % 8);
            let to = via(left, right).filter(|&to| via(right, left) == Some(to));
            mesh.nodes[index].links[link] = to.unwrap_or(NO_NODE);
        }
    }
}

fn mark_open(mesh: &mut NavMesh) {
    for index in 0..mesh.len() {
        let there_and_back = |link: usize| mesh.node(mesh.nodes[index].walk(link)?).walk((link + 4) % 8);
        mesh.nodes[index].open = (0..8).all(|link| there_and_back(link) == Some(index as NodeId));
    }
}
