//! Answers the walkers of one size, within a tick's budget.
//!
//! A request gets a quick try at once. One that needs more takes the single long search if that is free, or else asks
//! again, which is cheaper each time since what was surveyed stays. Walkers with the same goal share a [`Flow`].

use glam::{Vec3, Vec3Swizzles};

use super::graph::{Graph, Move, NodeId};
use super::path::{Waypoint, straighten};
use super::search::{Destination, Flow, Outcome, Search};
use super::survey::{Ground, Surveyor};
use super::{Budget, Work};
use crate::bounds::Bounds;
use crate::movement::{Body, MovementSettings};

/// How many goals can be shared at once, and how many dead ends are remembered.
const FLOWS: usize = 16;
const DEAD_ENDS: usize = 4;
/// A goal is shared once two of this many latest searches were for it.
const RECENT: usize = 16;
/// A flow is made again after this many seconds, to take in what has been surveyed since.
const FLOW_LIFE: f64 = 1.0;
/// A flow serves a goal that is nearer to its own than this share of the walker's distance.
const DRIFT: f32 = 0.2;
/// The most nodes that a walker takes from a flow at once.
const FLOW_STRETCH: usize = 40;
/// The long search is given up when its walker has not asked for this many seconds.
const LEASE: f64 = 0.3;

/// How far a path goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Reach {
    /// To the goal.
    Whole,
    /// Part of the way, so the walker asks again before its end.
    #[default]
    Part,
    /// Toward the nearest place to a goal that cannot be reached.
    Short,
    /// All the way to that place.
    Nearest,
}

pub(super) struct Request<'a> {
    pub body: &'a Body,
    pub goal: Vec3,
    /// Names the long search while it is this walker's. Zero is none.
    pub ticket: &'a mut u32,
    /// Whether the best way so far is better than none.
    pub wants_guess: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Plan {
    /// The path has been written.
    Found(Reach),
    /// Ask again on the next tick.
    Pending,
    /// Ask again in a while.
    Postponed,
    /// The walker has no floor that navigation knows.
    Adrift,
}

struct Shared {
    flow: Flow,
    made: f64,
    /// How many links the graph had then.
    links: usize,
}

pub(super) struct Planner {
    pub graph: Graph,
    quick: Search,
    long: Search,
    /// The latest ticket, and when its walker last asked.
    ticket: u32,
    asked: f64,
    /// Whether the ground has changed since the long search began.
    is_long_stale: bool,
    shared: [Shared; FLOWS],
    /// Searches that found no way. Neither is there one from any node that they took.
    dead_ends: [(bool, Search); DEAD_ENDS],
    recent: [Vec3; RECENT],
}

impl Planner {
    pub fn new(settings: &MovementSettings) -> Self {
        Self {
            graph: Graph::new(settings),
            quick: Search::default(),
            long: Search::default(),
            ticket: 0,
            asked: f64::NEG_INFINITY,
            is_long_stale: false,
            shared: std::array::from_fn(|_| Shared { flow: Flow::default(), made: f64::NEG_INFINITY, links: 0 }),
            dead_ends: Default::default(),
            recent: [Vec3::INFINITY; RECENT],
        }
    }

    pub fn clear(&mut self) {
        self.graph.clear();
        self.forget(&[]);
        self.asked = f64::NEG_INFINITY;
    }

    pub fn forget(&mut self, changes: &[Bounds]) {
        self.graph.forget(changes);
        self.shared.iter_mut().for_each(|shared| shared.made = f64::NEG_INFINITY);
        self.dead_ends.iter_mut().for_each(|(holds, _)| *holds = false);
        self.is_long_stale = true;
    }

    /// Plans with no budget. It gives nothing if `from` has no floor.
    pub fn plan_now(&mut self, ground: Ground, from: Vec3, goal: Vec3, path: &mut Vec<Waypoint>) -> Option<Reach> {
        let mut surveyor = Surveyor { graph: &mut self.graph, ground, work: &mut Work { left: f32::INFINITY } };
        let body = surveyor.stand(from)?;
        self.quick.begin(surveyor.node_near(body), destination(&mut surveyor, goal));
        let outcome = self.quick.advance(&mut surveyor)?;
        let reach = trace(&self.graph, &self.quick, Some(outcome), path);
        path[0].position = body.position;
        Some(reach)
    }

    pub fn plan(
        &mut self,
        ground: Ground,
        request: Request,
        now: f64,
        budget: &mut Budget,
        path: &mut Vec<Waypoint>,
    ) -> Plan {
        let is_long_free = now - self.asked > LEASE;
        if *request.ticket == self.ticket && !is_long_free {
            return self.go_on(ground, request, now, &mut budget.long, path);
        }
        *request.ticket = 0;
        if budget.quick.is_spent() {
            return Plan::Pending;
        }
        let mut surveyor = Surveyor { graph: &mut self.graph, ground, work: &mut budget.quick };
        let Some(from) = surveyor.locate(request.body) else { return Plan::Adrift };
        if !surveyor.survey(from) {
            return Plan::Pending;
        }
        let nearest = self.known_dead_end(from, request.goal);
        let goal = nearest.unwrap_or(request.goal);
        let judged = |reach| match reach {
            Reach::Whole if nearest.is_some() => Reach::Nearest,
            Reach::Part if nearest.is_some() => Reach::Short,
            _ => reach,
        };
        match self.share(ground, from, goal, now, &mut budget.quick, path) {
            Some(Plan::Found(reach)) => return Plan::Found(judged(reach)),
            Some(plan) => return plan,
            None => {}
        }

        // A try that began with what was left of the budget would prove nothing by failing.
        let mut work = Budget::TICK.quick;
        let mut surveyor = Surveyor { graph: &mut self.graph, ground, work: &mut work };
        self.quick.begin(from, destination(&mut surveyor, goal));
        let outcome = self.quick.advance(&mut surveyor);
        budget.quick.spend(Budget::TICK.quick.left - work.left);
        if outcome.is_some() || request.wants_guess {
            let reach = trace(&self.graph, &self.quick, outcome, path);
            if outcome == Some(Outcome::DeadEnd) {
                remember(&mut self.dead_ends, &mut self.quick);
            }
            if outcome.is_some() {
                return Plan::Found(judged(reach));
            }
        }
        if !is_long_free {
            return Plan::Postponed;
        }
        std::mem::swap(&mut self.quick, &mut self.long);
        self.long.destination.falls_short |= nearest.is_some();
        (self.ticket, self.asked, self.is_long_stale) = (self.ticket.wrapping_add(1).max(1), now, false);
        *request.ticket = self.ticket;
        Plan::Pending
    }

    fn go_on(&mut self, ground: Ground, request: Request, now: f64, work: &mut Work, path: &mut Vec<Waypoint>) -> Plan {
        self.asked = now;
        let outcome = self.long.advance(&mut Surveyor { graph: &mut self.graph, ground, work });
        if outcome.is_none() {
            if request.wants_guess {
                trace(&self.graph, &self.long, None, path);
            }
            return Plan::Pending;
        }
        let reach = trace(&self.graph, &self.long, outcome, path);
        if outcome == Some(Outcome::DeadEnd) && !self.is_long_stale {
            remember(&mut self.dead_ends, &mut self.long);
        }
        (self.asked, *request.ticket) = (f64::NEG_INFINITY, 0);
        Plan::Found(reach)
    }

    /// The nearest place to a goal, if a search has already shown that a node has no way to it.
    fn known_dead_end(&self, from: NodeId, goal: Vec3) -> Option<Vec3> {
        let applies = |(holds, search): &&(bool, Search)| {
            *holds
                && search.destination.goal.distance(goal) < self.graph.cell
                && (search.frontier.cost(from).is_some()
                    || self.graph.outbound(from).all(|(_, link)| search.frontier.cost(link.to).is_some()))
        };
        self.dead_ends.iter().find(applies).map(|(_, search)| self.graph.node(search.end).position)
    }

    /// Answers from a flow, unless the walker must search for itself.
    fn share(
        &mut self,
        ground: Ground,
        from: NodeId,
        goal: Vec3,
        now: f64,
        work: &mut Work,
        path: &mut Vec<Waypoint>,
    ) -> Option<Plan> {
        let (start, same) = (self.graph.node(from).position, self.graph.cell / 2.0);
        let tolerance = (start.distance(goal) * DRIFT).max(same);
        let drift = |other: Vec3| ((other - goal) * Vec3::new(1.0, 2.0, 1.0)).length();
        let drifts = self.shared.iter().map(|it| drift(it.flow.destination.goal)).enumerate();
        let serving = drifts.filter(|&(index, drift)| drift < tolerance && now - self.shared[index].made < FLOW_LIFE);
        // The oldest has spread furthest.
        let index = match serving.min_by(|a, b| self.shared[a.0].made.total_cmp(&self.shared[b.0].made)) {
            Some((index, _)) => index,
            None => {
                let others = self.recent.iter().filter(|&&other| drift(other) < tolerance).count();
                self.recent.rotate_right(1);
                self.recent[0] = goal;
                let oldest = (0..FLOWS).min_by(|&a, &b| self.shared[a].made.total_cmp(&self.shared[b].made));
                let oldest = oldest.filter(|_| others >= 2)?;
                let destination = destination(&mut Surveyor { graph: &mut self.graph, ground, work }, goal);
                let shared = &mut self.shared[oldest];
                shared.flow.begin(&self.graph, destination, work);
                (shared.made, shared.links) = (now, self.graph.links.len());
                oldest
            }
        };
        let (graph, shared) = (&self.graph, &mut self.shared[index]);
        let Destination { goal: own_goal, place, falls_short } = shared.flow.destination;
        let (place, is_same) = (place?, drift(own_goal) < same);
        path.reserve(FLOW_STRETCH + 2);
        let mut first = None;
        if !graph.reaches(from, place) {
            // The node may be newer than the flow, which has then passed it by, but not all of its neighbours.
            for (_, link) in graph.outbound(from) {
                match shared.flow.spread_to(graph, link.to, work) {
                    None => return Some(Plan::Pending),
                    Some(true) => break,
                    Some(false) => {}
                }
            }
            let ways =
                graph.outbound(from).filter_map(|(_, it)| Some((it, it.cost + shared.flow.frontier.cost(it.to)?)));
            first = ways.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(link, _)| link);
            if first.is_none() {
                if graph.links.len() > shared.links && now - shared.made > FLOW_LIFE / 8.0 {
                    shared.made = f64::NEG_INFINITY;
                }
                return None;
            }
        }
        let frontier = &shared.flow.frontier;
        let mut links = std::iter::successors(first, |link| frontier.link(link.to).map(|next| graph.link(next)));
        path.clear();
        path.push(Waypoint::at(start));
        path.extend(links.by_ref().take(FLOW_STRETCH).map(|link| Waypoint::of(graph, link.to, link.by)));
        let is_finished = links.next().is_none();
        path.extend(is_finished.then(|| Waypoint::at(place)));
        work.spend(1.0 + 0.08 * path.len() as f32);
        straighten(path);
        Some(Plan::Found(match (is_same && falls_short, is_same && is_finished) {
            (false, true) => Reach::Whole,
            (false, false) => Reach::Part,
            (true, true) => Reach::Nearest,
            (true, false) => Reach::Short,
        }))
    }
}

fn remember(dead_ends: &mut [(bool, Search); DEAD_ENDS], search: &mut Search) {
    dead_ends.rotate_right(1);
    dead_ends[0].0 = true;
    std::mem::swap(&mut dead_ends[0].1, search);
}

fn destination(surveyor: &mut Surveyor, goal: Vec3) -> Destination {
    let MovementSettings { radius, height, .. } = surveyor.graph.settings;
    let place = surveyor.stand(goal).map(|body| body.position);
    let is_off = |place: Vec3| (goal - place).xz().length() > 2.0 * radius || goal.y - place.y > 2.0 * height;
    Destination { goal, place, falls_short: place.is_none_or(is_off) }
}

/// Writes the way to where a search has ended or, with no outcome, as much of the best way so far as can be undone.
fn trace(graph: &Graph, search: &Search, outcome: Option<Outcome>, path: &mut Vec<Waypoint>) -> Reach {
    path.clear();
    path.extend(search.destination.place.filter(|_| outcome == Some(Outcome::Found)).map(Waypoint::at));
    let mut at = Some(search.end);
    while let Some(id) = at {
        let link = search.frontier.link(id).map(|link| graph.link(link));
        path.push(Waypoint::of(graph, id, link.map_or(Move::Walk, |link| link.by)));
        at = link.map(|link| link.from);
    }
    path.reverse();
    if outcome.is_none() {
        path.truncate(path.iter().position(|waypoint| waypoint.by != Move::Walk).unwrap_or(path.len()));
    }
    straighten(path);
    match outcome {
        Some(Outcome::Found) if !search.destination.falls_short => Reach::Whole,
        Some(Outcome::Found | Outcome::DeadEnd) => Reach::Nearest,
        Some(Outcome::Unfinished) | None => Reach::Part,
    }
}
