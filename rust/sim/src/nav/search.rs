//! Two searches that can be left and taken up again: A* from one walker, and Dijkstra's back from a goal that many share.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{IVec2, Vec3};

use super::Work;
use super::graph::{Graph, LinkId, MAX_SCALE, NONE, NodeId, USUAL_NODES};
use super::survey::Surveyor;

/// A search gives up after this many nodes that bring it no nearer, or after far fewer if nobody can stand at the goal.
const PATIENCE: u32 = 16_384;
const PATIENCE_WITHOUT_PLACE: u32 = 2048;
/// After this many nodes in all it stops, and the walker asks again from further on.
const MAX_STEPS: u32 = 40_000;
/// What taking one node from the queue costs.
const STEP: f32 = 0.25;

#[derive(Clone, Copy, Default)]
struct Visit {
    /// The search that it belongs to, so that a new one need not clear them all.
    round: u32,
    cost: f32,
    /// The link toward where the search began.
    link: LinkId,
    is_closed: bool,
}

/// The nodes that a search has reached, and those that it will take next.
#[derive(Default)]
pub(super) struct Frontier {
    visits: Vec<Visit>,
    round: u32,
    /// The bits of a positive priority, which sort as it does, and a node.
    queue: BinaryHeap<Reverse<(u32, NodeId)>>,
}

impl Frontier {
    fn restart(&mut self) {
        self.round += 1;
        self.queue.clear();
        self.queue.reserve(USUAL_NODES);
        self.visits.reserve(USUAL_NODES.saturating_sub(self.visits.len()));
    }

    fn visit(&self, id: NodeId) -> Option<&Visit> {
        self.visits.get(id as usize).filter(|visit| visit.round == self.round)
    }

    /// The cost of the best way, once that is settled.
    pub fn cost(&self, id: NodeId) -> Option<f32> {
        self.visit(id).filter(|visit| visit.is_closed).map(|visit| visit.cost)
    }

    pub fn link(&self, id: NodeId) -> Option<LinkId> {
        self.visit(id).map(|visit| visit.link).filter(|&link| link != NONE)
    }

    fn offer(&mut self, id: NodeId, link: LinkId, cost: f32, estimate: impl FnOnce() -> f32) {
        if self.visit(id).is_none_or(|known| !known.is_closed && cost < known.cost) {
            if self.visits.len() <= id as usize {
                self.visits.resize(id as usize + 1, Visit::default());
            }
            self.visits[id as usize] = Visit { round: self.round, cost, link, is_closed: false };
            self.queue.push(Reverse(((cost + estimate()).to_bits(), id)));
        }
    }

    fn next(&mut self) -> Option<NodeId> {
        while let Some(&Reverse((_, id))) = self.queue.peek() {
            if !self.visits[id as usize].is_closed {
                return Some(id);
            }
            self.queue.pop();
        }
        None
    }

    fn close(&mut self, id: NodeId) -> f32 {
        self.visits[id as usize].is_closed = true;
        self.visits[id as usize].cost
    }
}

/// Where a search is headed.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Destination {
    /// The point that was asked for.
    pub goal: Vec3,
    /// The standing place at it, or the nearest one.
    pub place: Option<Vec3>,
    /// Whether that place is too far from the goal to count as reaching it.
    pub falls_short: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Outcome {
    Found,
    /// There is no way, and the search has ended as near as it could.
    DeadEnd,
    /// It was still getting nearer when it had taken all the nodes that it may.
    Unfinished,
}

#[derive(Default)]
pub(super) struct Search {
    pub frontier: Frontier,
    pub destination: Destination,
    /// The node where it has ended, or else the nearest to the goal so far.
    pub end: NodeId,
    nearest: f32,
    steps: u32,
    last_gain: u32,
}

impl Search {
    pub fn begin(&mut self, from: NodeId, destination: Destination) {
        self.frontier.restart();
        self.frontier.offer(from, NONE, 0.0, || 0.0);
        (self.destination, self.end, self.nearest) = (destination, from, f32::INFINITY);
        (self.steps, self.last_gain) = (0, 0);
    }

    /// Goes on until it has an outcome, or the work is spent.
    pub fn advance(&mut self, surveyor: &mut Surveyor) -> Option<Outcome> {
        let Destination { goal, place, .. } = self.destination;
        let (target, patience) = place.map_or((goal, PATIENCE_WITHOUT_PLACE), |place| (place, PATIENCE));
        while !surveyor.work.is_spent() {
            let Some(id) = self.frontier.next().filter(|_| self.steps - self.last_gain < patience) else {
                return Some(Outcome::DeadEnd);
            };
            if self.steps == MAX_STEPS {
                return Some(Outcome::Unfinished);
            } else if !surveyor.survey(id) {
                break;
            }
            surveyor.work.spend(STEP);
            self.steps += 1;
            let (graph, cost) = (&*surveyor.graph, self.frontier.close(id));
            let node = graph.node(id);
            if node.is_gone {
                continue;
            } else if place.is_some_and(|place| graph.reaches(id, place)) {
                self.end = id;
                return Some(Outcome::Found);
            }
            let distance = node.position.distance(target);
            if distance < self.nearest {
                (self.end, self.nearest, self.last_gain) = (id, distance, self.steps);
            }
            // The estimate is above the truth, which trades slightly longer paths for far less work. It is highest
            // among walls, where nodes are many and dear, so that a way round in the open is tried first.
            let greed = 1.1 + 0.4 / f32::from(1 + node.scale);
            for (link, step) in graph.outbound(id) {
                let estimate = || graph.node(step.to).position.distance(target) * greed;
                self.frontier.offer(step.to, link, cost + step.cost, estimate);
            }
        }
        None
    }
}

/// The best way to one place from each node, over the links that are known.
#[derive(Default)]
pub(super) struct Flow {
    pub frontier: Frontier,
    pub destination: Destination,
}

impl Flow {
    pub fn begin(&mut self, graph: &Graph, destination: Destination, work: &mut Work) {
        self.frontier.restart();
        self.destination = destination;
        let Some(place) = destination.place else { return };
        work.spend(5.0);
        for scale in 0..=i32::from(MAX_SCALE) {
            let near = (graph.cell_of(place) + (1 << scale >> 1)) >> scale;
            let cells = (0..9).map(|index| (near + IVec2::new(index % 3 - 1, index / 3 - 1)) << scale);
            for id in cells.flat_map(|cell| graph.column(cell)).filter(|&id| graph.reaches(id, place)) {
                self.frontier.offer(id, NONE, graph.node(id).position.distance(place), || 0.0);
            }
        }
    }

    /// Spreads until it has settled a node, and says whether it did. It gives none if the work runs out first.
    pub fn spread_to(&mut self, graph: &Graph, wanted: NodeId, work: &mut Work) -> Option<bool> {
        while self.frontier.cost(wanted).is_none() {
            let Some(id) = self.frontier.next() else { return Some(false) };
            if work.is_spent() {
                return None;
            }
            work.spend(STEP);
            let cost = self.frontier.close(id);
            for (link, step) in graph.inbound(id) {
                self.frontier.offer(step.from, link, cost + step.cost, || 0.0);
            }
        }
        Some(true)
    }
}
