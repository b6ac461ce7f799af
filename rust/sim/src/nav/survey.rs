//! Finds a node's links. Outside a clearing it tries each with the mover, so that the two cannot disagree.

use arrayvec::ArrayVec;
use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};

use super::Work;
use super::clearing::Square;
use super::graph::{Graph, LinkId, MAX_SCALE, Move, NodeId, Side};
use super::guide::{HOVER, NavGuide};
use super::solids::Solids;
use crate::aim::level;
use crate::bounds::{Bounds, Ray};
use crate::collider::{Collider, WORLD_EXTENT};
use crate::movement::Body;
use crate::space::{Filter, Space};

/// The way to each side. Side `n + 2` is opposite to side `n`.
const SIDES: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];
/// Seconds in each trial move.
const TRIAL: f32 = 0.1;
/// The longest fall that makes a link, in trial moves.
const DROP_TRIALS: usize = 10;
/// Trial jumps use this share of the real speed, so that imperfect timing still clears the ledge.
const JUMP_MARGIN: f32 = 0.85;
/// The most links of the level's author that one node starts.
const MAX_LEAPS: usize = 8;

// What a link costs besides its length, in cells.
const NEAR_WALL: f32 = 0.6;
const DROP: f32 = 2.0;
const JUMP: f32 = 8.0;
/// Walkers fall off trim, so each place on it is worth a detour.
const PERCH: f32 = 6.0;

/// All that paths take account of.
#[derive(Clone, Copy)]
pub(super) struct Ground<'a> {
    pub level: &'a Collider,
    pub solids: &'a Solids,
    pub guide: &'a NavGuide,
}

/// Grows a graph, and counts what that costs.
pub(super) struct Surveyor<'a> {
    pub graph: &'a mut Graph,
    pub ground: Ground<'a>,
    pub work: &'a mut Work,
}

impl<'a> Surveyor<'a> {
    fn space(&self) -> Space<'a> {
        Space { level: self.ground.level, things: self.ground.solids, filter: Filter::mask(self.graph.settings.mask) }
    }

    /// Where a walker stands at a point, beneath it, or over it if it is under the ground.
    pub fn stand(&mut self, point: Vec3) -> Option<Body> {
        let (space, radius) = (self.space(), self.graph.settings.radius);
        let origin = point + Vec3::Y * radius;
        let floor = |direction| space.cast(Ray { origin, direction, length: 2.0 * WORLD_EXTENT, radius: 0.0 });
        let start = floor(Vec3::NEG_Y).or_else(|| floor(Vec3::Y))?.hit.point + Vec3::Y * (radius / 2.0);
        let effort = self.effort(start);
        self.work.spend(effort / 2.0);
        self.land(Body::at(start))
    }

    /// The node that a body stands on or hangs over.
    pub fn locate(&mut self, body: &Body) -> Option<NodeId> {
        self.work.spend(0.5);
        let is_level = |&id: &NodeId| (self.graph.node(id).position.y - body.position.y).abs() < self.graph.cell / 2.0;
        let known = self.graph.column(self.graph.cell_of(body.position)).find(is_level);
        known.or_else(|| {
            // A ray would miss the ledge whose rim it stands on.
            let as_it_is = Some(Body::at(body.position)).filter(|_| body.grounded).and_then(|body| self.land(body));
            let body = as_it_is.or_else(|| self.stand(body.position))?;
            Some(self.node_near(body))
        })
    }

    /// The node for a body that may be anywhere in its cell.
    pub fn node_near(&mut self, body: Body) -> NodeId {
        let effort = self.effort(body.position);
        self.work.spend(effort / 4.0);
        let centred = self.cross(body, self.graph.cell_of(body.position));
        let is_level = |centred: &Body| (centred.position.y - body.position.y).abs() < self.graph.cell / 2.0;
        self.node_for(centred.filter(is_level).unwrap_or(body))
    }

    /// Gives a node its links, unless the work runs out first. What was done is kept for the next call.
    pub fn survey(&mut self, id: NodeId) -> bool {
        if self.graph.node(id).links.is_some() || self.graph.node(id).is_gone {
            return true;
        }
        if self.work.is_spent() {
            return false;
        }
        self.sound(id);
        if self.graph.node(id).scale > 0 {
            self.link_across_clearing(id);
            return true;
        }
        self.link_cells(id).is_some()
    }

    /// Finds the widest clearing around a node, once.
    fn sound(&mut self, id: NodeId) {
        let (position, graph) = (self.graph.node(id).position, &mut *self.graph);
        if std::mem::replace(&mut graph.node_mut(id).is_sounded, true) {
            return;
        }
        for scale in 1..=MAX_SCALE {
            let centre = graph.centre_of(snapped(graph.cell_of(position), scale));
            let square = Square { centre, half: graph.cell * f32::from(1u16 << scale) };
            let Some(clearing) = graph.sounder.sound(self.ground, &graph.settings, position, square, self.work) else {
                break;
            };
            let node = graph.node_mut(id);
            (node.scale, node.clearing, node.room) = (scale, clearing, 0.7 * square.depth_of(position));
            if graph.sounder.is_nearly_full() {
                break;
            }
        }
    }

    fn link_across_clearing(&mut self, id: NodeId) {
        let (node, first) = (self.graph.node(id).clone(), self.graph.links.len() as LinkId);
        let middle = snapped(self.graph.cell_of(node.position), node.scale);
        for offset in (0..9).map(|index| IVec2::new(index % 3 - 1, index / 3 - 1)) {
            let cell = middle + offset * (1 << node.scale);
            let is_held = |&to: &NodeId| {
                let place = self.graph.node(to).position;
                node.clearing.holds(node.position.with_y(place.y), self.graph.settings.radius)
            };
            let known = self.graph.column(cell).find(is_held);
            let to = known.or_else(|| {
                let (feet, up) =
                    node.clearing.floor_at(self.graph.centre_of(cell), self.ground, &self.graph.settings)?;
                self.work.spend(1.5);
                Some(self.graph.add_node(feet, ((1.0 - up) * 255.0) as u8))
            });
            if let Some(to) = to.filter(|&to| to != id) {
                self.graph.add_link(id, to, Move::Walk, self.graph.node(to).position.distance(node.position));
            }
        }
        self.work.spend(1.0);
        self.graph.node_mut(id).links = Some(first..self.graph.links.len() as LinkId);
    }

    fn link_cells(&mut self, id: NodeId) -> Option<()> {
        let sides = self.sides(id)?;
        let mut beyond = [[None; 4]; 4];
        for (side, beyond) in sides.iter().zip(&mut beyond) {
            if let Some((to, Move::Walk)) = *side {
                *beyond = self.sides(to)?;
            }
        }
        // A diagonal can be walked when both ways around it can, and end at the same node.
        let diagonals = [0, 1, 2, 3].map(|side| {
            let next = (side + 1) % 4;
            beyond[side][next].filter(|&(to, by)| by == Move::Walk && beyond[next][side] == Some((to, by)))
        });
        let is_two_way = |side: usize| beyond[side][(side + 2) % 4] == Some((id, Move::Walk));
        let is_roomy = (0..4).all(|side| is_two_way(side) && diagonals[side].is_some());
        let is_firm = |id: NodeId| self.graph.node(id).footing == 0;
        let is_by_firm_floor = (0..4).any(|side| is_two_way(side) && sides[side].is_some_and(|(to, _)| is_firm(to)));
        let discomfort = match (is_roomy, is_firm(id) || is_by_firm_floor) {
            (true, _) => 0.0,
            (false, true) => NEAR_WALL,
            (false, false) => PERCH,
        };

        let (position, cell, leaps) = (self.graph.node(id).position, self.graph.cell, self.leaps(id));
        let first = self.graph.links.len() as LinkId;
        // One that has been pushed out of the regions may walk back.
        let is_astray = !self.ground.guide.allows(position, cell / 2.0);
        for (to, by) in sides.into_iter().chain(diagonals).flatten().chain(leaps) {
            let end = self.graph.node(to).position;
            let extra = match by {
                Move::Walk | Move::Leap => 0.0,
                Move::Drop => DROP,
                Move::Jump => JUMP,
            };
            if is_astray || by == Move::Leap || self.ground.guide.allows(end, cell / 2.0) {
                let strayed = if is_astray { PERCH } else { 0.0 };
                self.graph.add_link(id, to, by, end.distance(position) + (discomfort + extra + strayed) * cell);
            }
        }
        self.work.spend(if self.ground.guide.regions().is_some() { 5.0 } else { 1.0 });
        let (links, node) = (first..self.graph.links.len() as LinkId, self.graph.node_mut(id));
        (node.links, node.room) = (Some(links), if is_roomy { 0.7 * cell } else { 0.0 });
        Some(())
    }

    /// Where the author's links lead from a node.
    fn leaps(&mut self, id: NodeId) -> ArrayVec<(NodeId, Move), MAX_LEAPS> {
        let (position, mut ends) = (self.graph.node(id).position, ArrayVec::<Vec3, MAX_LEAPS>::new());
        let reach = Vec3::splat(self.graph.cell).with_y(HOVER);
        self.ground.guide.links_from(Bounds { min: position - reach, max: position + reach }, |[_, end]| {
            _ = ends.try_push(end);
        });
        ends.into_iter().filter_map(|end| self.stand(end).map(|body| (self.node_near(body), Move::Leap))).collect()
    }

    fn sides(&mut self, id: NodeId) -> Option<[Side; 4]> {
        let node = self.graph.node(id);
        let stand = |sides: &[Side; 4]| sides.iter().flatten().all(|&(to, _)| !self.graph.node(to).is_gone);
        if let Some(sides) = node.sides.filter(stand) {
            return Some(sides);
        } else if self.work.is_spent() {
            return None;
        }
        let body = Body { grounded: true, footing: node.footing, ..Body::at(node.position) };
        let effort = self.effort(body.position);
        self.work.spend(effort);
        let highest_step =
            self.graph.settings.step_height.max(self.graph.cell * libm::tanf(self.graph.settings.max_slope));
        let sides = SIDES.map(|side| {
            let cell = self.graph.cell_of(body.position) + side;
            let (end, by) = match self.cross(body, cell) {
                Some(end) if end.position.y < body.position.y - 1.5 * highest_step => (end, Move::Drop),
                Some(end) => (end, Move::Walk),
                None => (self.jump(body, cell)?, Move::Jump),
            };
            Some((self.node_for(end), by))
        });
        self.graph.node_mut(id).sides = Some(sides);
        Some(sides)
    }

    /// What the trials from one place cost, going by the triangles around it.
    fn effort(&self, feet: Vec3) -> f32 {
        let (settings, mut triangles) = (&self.graph.settings, 0.0);
        let bounds = settings.capsule(feet, false).bounds().grown(self.graph.cell);
        self.ground.level.near(bounds, settings.mask, |_, _| triangles += 1.0);
        20.0 + triangles
    }

    fn travel(&mut self, body: &mut Body, seconds: f32) {
        let space = self.space();
        self.graph.mover.travel(body, &self.graph.settings, space, seconds);
    }

    /// Heads for a cell's centre. Sliding to anywhere else in the cell counts too, which finds doors off the grid.
    /// In such a door the centre lies behind the frame, so it then tries straight on.
    fn cross(&mut self, body: Body, cell: IVec2) -> Option<Body> {
        let way = self.graph.centre_of(cell) - body.position.xz();
        let straight_on = way * (cell - self.graph.cell_of(body.position)).abs().as_vec2();
        let differs = straight_on != Vec2::ZERO && straight_on.distance(way) > self.graph.cell / 32.0;
        self.slide_into(body, way, cell).or_else(|| self.slide_into(Some(body).filter(|_| differs)?, straight_on, cell))
    }

    fn slide_into(&mut self, mut body: Body, way: Vec2, cell: IVec2) -> Option<Body> {
        body.velocity += Vec3::new(way.x, 0.0, way.y) / TRIAL;
        self.travel(&mut body, TRIAL);
        if self.graph.cell_of(body.position) != cell {
            return None;
        }
        self.land(body).filter(|body| self.graph.cell_of(body.position) == cell)
    }

    fn jump(&mut self, start: Body, cell: IVec2) -> Option<Body> {
        let speed = self.graph.settings.jump_speed() * JUMP_MARGIN;
        if speed <= 0.0 {
            return None;
        }
        let mut body = start;
        body.push(Vec3::Y * speed);
        self.travel(&mut body, speed / self.graph.settings.gravity);
        self.cross(body, cell).filter(|end| end.position.y > start.position.y)
    }

    fn land(&mut self, mut body: Body) -> Option<Body> {
        body.velocity = Vec3::ZERO;
        for _ in 0..DROP_TRIALS {
            if body.grounded {
                break;
            }
            self.travel(&mut body, TRIAL);
        }
        (body.grounded && !body.crouched).then_some(Body { velocity: Vec3::ZERO, ..body })
    }

    /// The node on this body's storey of its cell, added if it is new.
    fn node_for(&mut self, body: Body) -> NodeId {
        let (radius, cell) = (self.graph.settings.radius, self.graph.cell_of(body.position));
        let is_near = |&id: &NodeId| (self.graph.node(id).position.y - body.position.y).abs() < radius;
        let near: ArrayVec<NodeId, 8> = self.graph.column(cell).filter(is_near).take(8).collect();
        // The foot and the rim of a ledge can share a cell at similar heights, so only a walk shows that they are one.
        let known = near.into_iter().find(|&id| {
            let (place, slack) = (self.graph.node(id).position, radius / 4.0);
            let offset = place - body.position;
            offset.y.abs() < slack || {
                let mut walker = Body { velocity: level(offset) / TRIAL, ..body };
                self.travel(&mut walker, TRIAL);
                (walker.position.y - place.y).abs() < offset.y.abs() - slack / 2.0
            }
        });
        known.unwrap_or_else(|| self.graph.add_node(body.position, body.footing))
    }
}

/// The nearest cell whose coordinates are multiples of two to the power of `scale`.
fn snapped(cell: IVec2, scale: u8) -> IVec2 {
    (cell + (1 << scale >> 1)) >> i32::from(scale) << i32::from(scale)
}
