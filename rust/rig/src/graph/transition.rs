//! The node that fades from one input to another.

use super::build::{Builder, Place};
use super::{
    Cue, Flow, Node, NodeDescription, Run, Showing, State, TINY, Timing, TransitionSettings, Weights, WordKind,
};
use crate::RigError;

#[derive(Debug)]
pub(super) struct Transition {
    settings: TransitionSettings,
    pub inputs: Vec<Node>,
    speed: f64,
    /// The words of the input that plays, the one that fades and the one that is asked for. Each counts from one.
    current: usize,
    previous: usize,
    goal: usize,
    fade: Option<usize>,
}

impl Transition {
    pub fn new<'a>(
        builder: &mut Builder<'a>,
        node: &NodeDescription,
        settings: &TransitionSettings,
        inputs: &'a [NodeDescription],
        place: Place<'a>,
    ) -> Result<Self, RigError> {
        if settings.first >= inputs.len() || settings.ports.len() != inputs.len() {
            return Err(node.fault("has no inputs; add and connect some"));
        }
        let names = std::iter::once(String::new()).chain(settings.ports.iter().map(|port| port.name.clone()));
        let names = WordKind::Choice(names.collect());
        let [current, previous, goal] = ["current", "previous", "goal"]
            .map(|what| builder.word(format!("{}:{what}", node.path), names.clone(), what != "current"));
        let fade = builder.fade_clock(node, place, [&settings.fade])?;
        let mut nodes = Vec::new();
        for ((input, port), value) in inputs.iter().zip(&settings.ports).zip(1..) {
            let (mut below, _) = place.gated(settings.sync, true);
            below.follows = true;
            below.is_timed |= port.advances;
            below.staggers &= !port.breaks_loop;
            let ways = builder.way_in.len();
            if settings.choice.is_none() {
                builder.destination(&format!("{}/{}", node.path, port.name), Cue::Goal { word: goal, value });
                builder.way_in.extend((!settings.allows_self).then_some(Cue::Goal { word: goal, value }));
            }
            nodes.push(builder.node(input, below, port.resets || !settings.sync)?);
            builder.way_in.truncate(ways);
        }
        let choice = settings.choice.as_ref().map(|choice| builder.link(choice));
        let settings = TransitionSettings { choice, ..settings.clone() };
        Ok(Self { settings, inputs: nodes, speed: place.speed.abs(), current, previous, goal, fade })
    }

    fn playing(&self, state: &State) -> usize {
        state.get(self.current).checked_sub(1).unwrap_or(self.settings.first)
    }

    pub fn advance(&self, run: &mut Run, flow: Flow) -> Timing {
        let TransitionSettings { choice, ports, fade, allows_self, sync, .. } = &self.settings;
        let (mut current, mut previous) = (self.playing(&run.state), run.state.get(self.previous).checked_sub(1));
        let chosen = choice.as_ref().map(|choice| (libm::round(choice.value(run.input)) as usize).min(ports.len() - 1));
        let asked = chosen.filter(|&chosen| chosen != current).or(run.state.get(self.goal).checked_sub(1));
        let mut restarts = false;
        match asked {
            Some(asked) if asked != current => {
                (previous, current, restarts) = (Some(current), asked, ports[asked].resets);
                run.wind(self.fade, flow.restarted(true));
            }
            Some(_) if *allows_self => (previous, restarts) = (None, ports[current].resets),
            _ if previous.is_some() => run.wind_late(self.fade, flow),
            _ => {}
        }
        let mut timing = Timing::default();
        for (index, input) in self.inputs.iter().enumerate() {
            if index == current {
                timing = input.advance(run, flow.restarted(restarts));
            } else if *sync || Some(index) == previous {
                input.advance(run, flow.into_input(Some(index) == previous, true));
            }
        }
        let port = &ports[current];
        let is_over = previous.is_none() && timing.left(port.breaks_loop) <= fade.seconds + TINY;
        let goes_on = is_over && port.advances && choice.is_none();
        let is_fading = !flow.restarts() && run.state.seconds(self.fade) * self.speed < fade.seconds - TINY;
        run.state.set(self.current, current + 1);
        run.state.set(self.previous, previous.filter(|_| is_fading).map_or(0, |previous| previous + 1));
        run.state.set(self.goal, if goes_on { (current + 1) % ports.len() + 1 } else { 0 });
        timing
    }

    pub fn show(&self, showing: &mut Showing, weights: &Weights) {
        let (fade, current) = (&self.settings.fade, &self.inputs[self.playing(showing.state)]);
        let Some(previous) = showing.state.get(self.previous).checked_sub(1) else {
            return current.show(showing, weights);
        };
        let left = fade.shaped(1.0 - fade.share(showing.state.seconds(self.fade) * self.speed));
        showing.input(current, weights, 1.0 - left);
        showing.input(&self.inputs[previous], weights, left);
    }
}
