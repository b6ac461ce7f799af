//! State machines.
//!
//! As in the engine, a tick first plays a state and then chooses the next, which shows from the tick after.

use super::build::{Builder, Place};
use super::{
    Cue, Edge, Flow, MachineSettings, Node, NodeDescription, Run, Showing, State, Switching, TINY, Timing, Weights,
    WordKind,
};
use crate::error::check_count;
use crate::{MAX_NESTING, MAX_STATES, RigError};

const START: usize = 0;
const END: usize = 1;

#[derive(Debug)]
pub(super) struct Machine {
    settings: MachineSettings,
    pub states: Vec<Node>,
    /// For each state, the edges that leave it.
    exits: Vec<Vec<usize>>,
    /// For each goal and each state, the edge to take.
    routes: Vec<Vec<Option<usize>>>,
    speed: f64,
    /// The word of where it is: a state or, counted on from the states, the edge that it is crossing.
    place: usize,
    /// The words of the state that shows on the tick of a choice, and of the goal of its travel. `Start` is none.
    last: usize,
    goal: usize,
    fade: Option<usize>,
}

impl Machine {
    pub fn new<'a>(
        builder: &mut Builder<'a>,
        node: &NodeDescription,
        settings: &MachineSettings,
        states: &'a [NodeDescription],
        mut place: Place<'a>,
    ) -> Result<Self, RigError> {
        check_count("states in one machine, with Start and End", states.len(), 2, MAX_STATES + 2)?;
        place.machines += 1;
        if place.machines > MAX_NESTING {
            return Err(node.fault(format!("is inside {MAX_NESTING} other state machines; merge some")));
        } else if settings.edges.iter().any(|edge| edge.from.max(edge.to) >= states.len()) {
            return Err(node.fault("has a transition to a state that it lacks; remove it"));
        }
        let names: Vec<String> = states.iter().map(|state| state.name().into()).collect();
        let crossings = settings.edges.iter().map(|edge| format!("{}/{}", names[edge.from], names[edge.to]));
        let places = WordKind::Choice(names.iter().cloned().chain(crossings).collect());
        let word = builder.word(format!("{}:state", node.path), places, false);
        let [last, goal] = ["last", "goal"]
            .map(|what| builder.word(format!("{}:{what}", node.path), WordKind::Choice(names.clone()), true));
        let fade = builder.fade_clock(node, place, settings.edges.iter().map(|edge| &edge.fade))?;

        let mut settings = settings.clone();
        let mut exits = vec![Vec::new(); states.len()];
        for (index, edge) in settings.edges.iter_mut().enumerate() {
            edge.condition = edge.condition.as_ref().map(|condition| builder.link(condition));
            exits[edge.from].push(index);
        }
        let mut nodes = Vec::new();
        for (index, state) in states.iter().enumerate() {
            let leaving = || exits[index].iter().map(|&edge| &settings.edges[edge]);
            let mut below = place;
            below.follows = true;
            below.is_timed |= leaving().any(|edge| edge.switching != Switching::Immediate);
            below.staggers &= !leaving().any(|edge| edge.breaks_loop);
            let (cue, ways) = (Cue::Goal { word: goal, value: index as u32 }, builder.way_in.len());
            if index != START {
                builder.destination(&state.path, cue);
            }
            builder.way_in.extend((!settings.allows_self).then_some(cue));
            nodes.push(builder.node(state, below, true)?);
            builder.way_in.truncate(ways);
        }
        let routes = (0..states.len()).map(|goal| routes_to(goal, states.len(), &settings.edges)).collect();
        Ok(Self { settings, states: nodes, exits, routes, speed: place.speed.abs(), place: word, last, goal, fade })
    }

    /// The state that it is in or going to, and the edge that it is crossing.
    fn whereabouts(&self, state: &State) -> (usize, Option<usize>) {
        let place = state.get(self.place);
        let edge = place.checked_sub(self.states.len());
        (edge.map_or(place, |edge| self.settings.edges[edge].to), edge)
    }

    pub fn advance(&self, run: &mut Run, flow: Flow) -> Timing {
        let MachineSettings { edges, is_nested, allows_self, .. } = &self.settings;
        let (mut current, mut crossing) = self.whereabouts(&run.state);
        let is_new = run.state.get(self.last) != START;
        let mut restarts = is_new && crossing.is_some_and(|edge| edges[edge].resets);
        // It leaves `Start` within a tick, since there is nothing to show there.
        let mut jumps = flow.restarts() || current == START;
        if flow.restarts() && (!is_nested || current == END) {
            current = START;
        }
        let goal = run.state.get(self.goal);
        if goal != START && self.routes[goal][current].is_none() {
            jumps |= goal != current || *allows_self;
            current = goal;
            run.state.set(self.goal, START);
        }
        if jumps {
            crossing = self.follow_edges(run, flow, current, None);
            restarts = crossing.is_none_or(|edge| edges[edge].resets);
            current = crossing.map_or(current, |edge| edges[edge].to);
        }

        let fading = crossing.map(|edge| &edges[edge]).filter(|edge| edge.fade.seconds > 0.0);
        if fading.is_some() {
            run.wind(self.fade, flow.of_fade());
        }
        let mut timing = self.states[current].advance(run, flow.restarted(restarts));
        let mut outgoing = fading.map(|edge| {
            // A state that was only passed through fades out from its very start.
            let was_passed = jumps || is_new && run.state.get(self.last) != edge.from;
            self.states[edge.from].advance(run, Flow { ticks: if was_passed { 0.0 } else { flow.ticks }, ..flow })
        });
        let mut last = START;
        if fading.is_none_or(|edge| run.state.seconds(self.fade) * self.speed >= edge.fade.seconds - TINY) {
            crossing = self.follow_edges(run, flow, current, Some(timing));
            outgoing = crossing.filter(|&edge| edges[edge].fade.seconds > 0.0).map(|_| timing);
            if let Some(edge) = crossing {
                (last, current) = (current, edges[edge].to);
                timing.is_endless |= current != END;
            }
        }
        run.state.set(self.place, crossing.map_or(current, |edge| self.states.len() + edge));
        run.state.set(self.last, last);

        let will_end = current == END || self.next_edge(run, current).is_some_and(|edge| edges[edge].to == END);
        if will_end || *is_nested && self.exits[current].is_empty() {
            outgoing.filter(|outgoing| outgoing.left(false) >= timing.left(false)).unwrap_or(timing)
        } else {
            Timing { is_endless: true, ..timing }
        }
    }

    /// The edge that its travel takes, or else the best of those whose conditions hold.
    fn next_edge(&self, run: &Run, state: usize) -> Option<usize> {
        let (edges, goal) = (&self.settings.edges, run.state.get(self.goal));
        let is_open = |edge: &usize| edges[*edge].condition.as_ref().is_some_and(|it| it.value(run.input) != 0.0);
        match goal {
            START => self.exits[state].iter().copied().rev().filter(is_open).min_by_key(|&edge| edges[edge].priority),
            goal => self.routes[goal][state],
        }
    }

    /// Takes every edge that is ready, up to one that fades, and returns the last. A state that has not been played
    /// comes with no `timing`, and is restarted if it is only passed through.
    fn follow_edges(&self, run: &mut Run, flow: Flow, mut state: usize, mut timing: Option<Timing>) -> Option<usize> {
        let (mut taken, mut visited, mut restarts) = (None, 1u128 << state, true);
        while let Some(index) = self.next_edge(run, state) {
            let edge = &self.settings.edges[index];
            let unseen = Flow { ticks: 0.0, seek: None, seen: 0 };
            let played = timing.take().unwrap_or_else(|| self.states[state].advance(run, unseen.restarted(restarts)));
            let waits = edge.switching == Switching::AtEnd && played.left(edge.breaks_loop) > edge.fade.seconds + TINY;
            if waits || visited >> edge.to & 1 == 1 {
                break;
            }
            (taken, state, restarts) = (Some(index), edge.to, edge.resets);
            visited |= 1 << state;
            if run.state.get(self.goal) == state {
                run.state.set(self.goal, START);
            }
            if edge.switching == Switching::Sync {
                self.states[state].advance(run, Flow { seek: Some(played.position), ..unseen });
            }
            if edge.fade.seconds > 0.0 {
                run.wind(self.fade, flow.restarted(true));
                break;
            }
        }
        taken
    }

    pub fn show(&self, showing: &mut Showing, weights: &Weights) {
        let MachineSettings { edges, resets_ends, .. } = &self.settings;
        let (current, crossing) = self.whereabouts(showing.state);
        match (showing.state.get(self.last), crossing.map(|edge| &edges[edge])) {
            // Before its first tick, and in a recording of an older graph, the first state is better than none.
            (START, None) if current == START => {
                let first = self.exits[START].iter().map(|&edge| &edges[edge]).find(|edge| edge.condition.is_some());
                first.into_iter().for_each(|edge| self.states[edge.to].show(showing, weights));
            }
            (START, None) => self.states[current].show(showing, weights),
            (START, Some(Edge { from, fade, .. })) => {
                let weight = match (*from, current) {
                    (START, _) if !resets_ends => 1.0,
                    (_, END) if !resets_ends => 0.0,
                    _ => fade.shaped(fade.share(showing.state.seconds(self.fade) * self.speed)),
                };
                showing.input(&self.states[current], weights, weight);
                showing.input(&self.states[*from], weights, 1.0 - weight);
            }
            (last, _) => self.states[last].show(showing, weights),
        }
    }
}

/// For each state, the edge that goes straight to a goal, or else the first of the cheapest way there.
fn routes_to(goal: usize, states: usize, edges: &[Edge]) -> Vec<Option<usize>> {
    let (mut costs, mut routes) = (vec![f64::INFINITY; states], vec![None; states]);
    costs[goal] = 0.0;
    let mut is_improving = true;
    while std::mem::take(&mut is_improving) {
        for (index, edge) in edges.iter().enumerate() {
            let cost = costs[edge.to] + edge.cost.max(TINY);
            if cost < costs[edge.from] {
                (costs[edge.from], routes[edge.from], is_improving) = (cost, Some(index), true);
            }
        }
    }
    for (index, edge) in edges.iter().enumerate().filter(|(_, edge)| edge.to == goal && edge.from != goal) {
        routes[edge.from] = Some(index);
    }
    routes
}
