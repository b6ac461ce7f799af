//! A tree of nodes that chooses clips, their times and their weights, as Godot's `AnimationTree` does.
//!
//! Each kind of node does two things. `advance` runs a tick on the graph's words. `show` lists the clips that those
//! words and the inputs call for, and changes nothing, so a pose is a pure function of a record.

mod build;
mod description;
mod machine;
mod mix;
mod one_shot;
mod play;
mod space;
mod transition;
mod upper_body;
mod words;

use arrayvec::ArrayVec;
pub use description::{
    Edge, Fade, MachineSettings, Mixing, NodeDescription, NodeKind, OneShotSettings, Playback, Port, SpaceSettings,
    Switching, TransitionSettings,
};
use words::FINE_STEPS;
pub use words::{Clock, State, Stored, Word, WordKind};

use crate::clip::{Clip, Frame};
use crate::{BoneTransform, Expression, MAX_ZONES};

/// The engine takes a weight or a time below this for none.
const TINY: f64 = 1e-5;
/// The fastest that a time scale plays.
const MAX_SCALE: f64 = 64.0;

#[derive(Debug)]
pub(crate) struct Graph {
    root: Node,
    pub clips: Vec<Clip>,
    /// The pose that clips are differences from.
    pub base: Vec<BoneTransform>,
    /// For each bone, a number that it shares with the bones that every filter treats alike.
    pub zones: Vec<usize>,
    zone_count: usize,
    /// The zones that each filter lets through, as a bit each.
    filters: Vec<u32>,
    pub words: Vec<Word>,
    pub inputs: Vec<String>,
    pub gesture_names: Vec<String>,
    /// What each gesture asks of the nodes.
    cues: Vec<Vec<Cue>>,
    pub node_count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Cue {
    /// Starts the upper-body gesture with a number, whose clock is the next word.
    UpperBody { word: usize, number: u32 },
    /// Fires the one-shot that has a word.
    Shot { word: usize },
    /// Asks a transition or a state machine to go somewhere.
    Goal { word: usize, value: u32 },
}

#[derive(Debug)]
struct Node {
    kind: Kind,
    /// The clock of the clips below it, if they can start, stop or gain apart from those beside it.
    clock: Option<usize>,
    /// Whether a tick has nothing to do here: nothing below has a word, and nothing above waits for its end.
    is_passive: bool,
}

#[derive(Debug)]
enum Kind {
    Rest,
    Play(play::Play),
    Mix(mix::Mix),
    Space(space::Space),
    /// With no scale, it is one that never changes, and that the nodes below have taken in.
    TimeScale {
        scale: Option<(Expression, f64)>,
        input: Box<Node>,
    },
    OneShot(Box<one_shot::OneShot>),
    Transition(transition::Transition),
    Machine(machine::Machine),
    UpperBody(Box<upper_body::UpperBody>),
}

/// How time reaches a node in one tick.
#[derive(Clone, Copy, Debug)]
struct Flow {
    ticks: f64,
    /// The second to go to, in place of playing on. Zero is a restart.
    seek: Option<f64>,
    /// The zones in which the node has any weight, as a bit each.
    seen: u32,
}

impl Flow {
    fn restarts(self) -> bool {
        self.seek == Some(0.0)
    }

    fn restarted(self, restarts: bool) -> Self {
        Self { seek: if restarts { Some(0.0) } else { self.seek }, ..self }
    }

    /// The flow into an input. One that is not seen stands still, unless it is kept in `sync`.
    fn into_input(self, has_weight: bool, sync: bool) -> Self {
        self.into_zones(if has_weight { u32::MAX } else { 0 }, sync)
    }

    fn into_zones(self, zones: u32, sync: bool) -> Self {
        let seen = self.seen & zones;
        Self { ticks: if seen != 0 || sync { self.ticks } else { 0.0 }, seen, ..self }
    }

    /// The flow of a fade, which goes forward whichever way its clips play, and is not moved by a seek.
    fn of_fade(self) -> Self {
        Self { ticks: if self.seek.is_some() { 0.0 } else { self.ticks.abs() }, seek: None, ..self }
    }
}

/// Where the clip that leads a node has got to, in its own seconds.
#[derive(Clone, Copy, Debug, Default)]
struct Timing {
    position: f64,
    length: f64,
    /// How far it moved in this tick.
    step: f64,
    loops: bool,
    /// Whether a loop is at the end of a round.
    comes_round: bool,
    /// Whether a state machine will go on to something else.
    is_endless: bool,
}

impl Timing {
    fn left(self, breaks_loop: bool) -> f64 {
        match self.loops {
            _ if self.is_endless => f64::INFINITY,
            true if !breaks_loop => f64::INFINITY,
            true if self.comes_round => 0.0,
            _ => self.length - self.position,
        }
    }
}

/// One tick of a graph.
struct Run<'a> {
    graph: &'a Graph,
    state: State,
    input: &'a dyn Fn(usize) -> f32,
    /// A bit for each clock that will gain a tick on the next.
    running: u128,
    /// The words as the tick found them.
    stored: &'a [u32],
}

impl Run<'_> {
    /// The zones in which an input has any weight.
    fn zones(&self, weight: f64, filter: Option<usize>, outside: Outside) -> u32 {
        let inside = self.graph.inside(filter, outside);
        (if weight.abs() >= TINY { inside } else { 0 }) | (if outside == Outside::Whole { !inside } else { 0 })
    }

    /// Winds a fade by what the last tick gave it, for a node that the engine shows first and moves on afterwards.
    fn wind_late(&mut self, clock: Option<usize>, flow: Flow) {
        let Some(word) = clock.filter(|&word| !self.graph.words[word].kind.is_fine()) else {
            return self.wind(clock, flow.of_fade());
        };
        self.wind(clock, Flow { ticks: (self.stored[word] & 1).into(), ..flow }.of_fade());
        self.running = self.running & !(1 << word) | u128::from(flow.ticks != 0.0) << word;
    }

    fn wind(&mut self, clock: Option<usize>, flow: Flow) {
        let Some(word) = clock else { return };
        let WordKind::Clock(clock) = self.graph.words[word].kind else { return };
        let ticks = match flow.seek {
            Some(seconds) if seconds == 0.0 || clock.speed == 0.0 => 0.0,
            Some(seconds) => seconds / (clock.speed * self.state.tick_seconds),
            None => self.state.values[word] + flow.ticks,
        };
        let (ticks, has_ended) = clock.settle(ticks, self.state.tick_seconds);
        self.state.values[word] = ticks;
        self.running = self.running & !(1 << word) | u128::from(flow.ticks != 0.0 && !has_ended) << word;
    }
}

/// A weight for each zone of the skeleton.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Weights(pub ArrayVec<f64, MAX_ZONES>);

/// What an input's weight is for the bones that a filter leaves out.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Outside {
    /// The filter does not apply to this input.
    Same,
    Nothing,
    Whole,
}

/// One clip's part in a pose.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Layer {
    pub clip: usize,
    pub frame: Frame,
    pub weights: Weights,
}

/// The making of one pose's layers.
struct Showing<'a> {
    graph: &'a Graph,
    state: &'a State,
    input: &'a dyn Fn(usize) -> f32,
    /// The seconds by which this entity's loops are ahead.
    stagger: f64,
    layers: &'a mut Vec<Layer>,
}

impl Showing<'_> {
    fn weigh(&self, weights: &Weights, weight: f64, filter: Option<usize>, outside: Outside) -> Weights {
        let inside = self.graph.inside(filter, outside);
        let other = f64::from(outside == Outside::Whole);
        let zones = weights.0.iter().enumerate();
        Weights(zones.map(|(zone, above)| above * if inside >> zone & 1 == 1 { weight } else { other }).collect())
    }

    fn filtered(&mut self, node: &Node, weights: &Weights, weight: f64, filter: Option<usize>, outside: Outside) {
        let weights = self.weigh(weights, weight, filter, outside);
        if weights.0.iter().any(|weight| weight.abs() >= TINY) {
            node.show(self, &weights);
        }
    }

    fn input(&mut self, node: &Node, weights: &Weights, weight: f64) {
        self.filtered(node, weights, weight, None, Outside::Same);
    }
}

/// The least and the most that a number of a bone can differ from the base pose. It always holds zero.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub low: f64,
    pub high: f64,
}

impl Span {
    pub fn of(values: impl Iterator<Item = f64>) -> Self {
        values.map(|value| Self { low: value, high: value }).fold(Self::default(), Self::either)
    }

    fn either(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    fn plus(self, other: Self) -> Self {
        Self { low: self.low + other.low, high: self.high + other.high }
    }

    /// The furthest that it is from zero.
    pub fn size(self) -> f64 {
        self.high.max(-self.low)
    }
}

/// Asks how far some number of one bone can go, given how far it goes in each clip.
struct Survey<'a> {
    graph: &'a Graph,
    bone: usize,
    of_clip: &'a [Span],
}

impl Survey<'_> {
    fn passes(&self, filter: Option<usize>) -> bool {
        filter.is_none_or(|filter| self.graph.filters[filter] >> self.graph.zones[self.bone] & 1 == 1)
    }

    fn any_of(&self, nodes: &[Node]) -> Span {
        nodes.iter().map(|node| node.span(self)).fold(Span::default(), Span::either)
    }
}

impl Node {
    fn advance(&self, run: &mut Run, flow: Flow) -> Timing {
        run.wind(self.clock, flow);
        match &self.kind {
            _ if self.is_passive => Timing::default(),
            Kind::Rest => Timing::default(),
            Kind::Play(play) => play.timing(&run.state, flow),
            Kind::Mix(mix) => mix.advance(run, flow),
            Kind::Space(space) => space.advance(run, flow),
            Kind::TimeScale { scale: None, input } => input.advance(run, flow),
            Kind::TimeScale { scale: Some((scale, speed)), input } => {
                let ticks = (flow.ticks * speed * scale.value(run.input)).clamp(-MAX_SCALE, MAX_SCALE);
                input.advance(run, Flow { ticks: libm::round(ticks * FINE_STEPS) / FINE_STEPS, ..flow })
            }
            Kind::OneShot(shot) => shot.advance(run, flow),
            Kind::Transition(transition) => transition.advance(run, flow),
            Kind::Machine(machine) => machine.advance(run, flow),
            Kind::UpperBody(upper_body) => upper_body.advance(run, flow),
        }
    }

    fn show(&self, showing: &mut Showing, weights: &Weights) {
        match &self.kind {
            Kind::Rest => {}
            Kind::Play(play) => play.show(showing, weights),
            Kind::Mix(mix) => mix.show(showing, weights),
            Kind::Space(space) => space.show(showing, weights),
            Kind::TimeScale { input, .. } => input.show(showing, weights),
            Kind::OneShot(shot) => shot.show(showing, weights),
            Kind::Transition(transition) => transition.show(showing, weights),
            Kind::Machine(machine) => machine.show(showing, weights),
            Kind::UpperBody(upper_body) => upper_body.show(showing, weights),
        }
    }

    fn span(&self, survey: &Survey) -> Span {
        match &self.kind {
            Kind::Rest => Span::default(),
            Kind::Play(play) => survey.of_clip[play.clip],
            Kind::Mix(mix) => mix.span(survey),
            Kind::Space(space) => survey.any_of(&space.inputs),
            Kind::TimeScale { input, .. } => input.span(survey),
            Kind::OneShot(shot) => shot.span(survey),
            Kind::Transition(transition) => survey.any_of(&transition.inputs),
            Kind::Machine(machine) => survey.any_of(&machine.states),
            Kind::UpperBody(upper_body) => upper_body.span(survey),
        }
    }
}

/// One tick for a graph to run.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// How many ticks the graph has run before it.
    pub age: u32,
    /// Its length.
    pub seconds: f64,
    /// Whether the graph begins on it.
    pub is_first: bool,
}

impl Graph {
    /// The zones that an input's own weight applies to.
    fn inside(&self, filter: Option<usize>, outside: Outside) -> u32 {
        filter.filter(|_| outside != Outside::Same).map_or(u32::MAX, |filter| self.filters[filter])
    }

    pub fn advance(&self, words: &mut [u32], step: Step, input: &dyn Fn(usize) -> f32) {
        if self.words.is_empty() {
            return;
        }
        let mut state = State::read(&self.words, Stored { words, age: step.age }, step.seconds);
        state.age = step.age.wrapping_add(1).into();
        let mut run = Run { graph: self, state, input, running: 0, stored: words };
        let seen = u32::MAX >> (MAX_ZONES - self.zone_count);
        self.root.advance(&mut run, Flow { ticks: 1.0, seek: None, seen }.restarted(step.is_first));
        let Run { state, running, .. } = run;
        state.write(&self.words, running, words);
    }

    pub fn state(&self, [older, newer]: [Stored; 2], gap: f64, share: f64, tick_seconds: f64) -> State {
        let mut state = State::read(&self.words, older, tick_seconds);
        state.blend(&self.words, newer, gap, share);
        state
    }

    /// Replaces `layers` with those of a pose, in the order in which they are applied.
    pub fn show(&self, state: &State, inputs: &[f32], stagger: f64, layers: &mut Vec<Layer>) {
        layers.clear();
        layers.reserve(self.node_count);
        let input = |index: usize| inputs.get(index).copied().unwrap_or(0.0);
        let whole = Weights(std::iter::repeat_n(1.0, self.zone_count).collect());
        self.root.show(&mut Showing { graph: self, state, input: &input, stagger, layers }, &whole);
    }

    /// How far any blend can take a number of a bone, if each clip takes it as far as `measure` says.
    pub fn span(&self, bone: usize, measure: impl Fn(&Clip) -> Span) -> Span {
        let of_clip: Vec<_> = self.clips.iter().map(measure).collect();
        self.root.span(&Survey { graph: self, bone, of_clip: &of_clip })
    }

    pub fn play(&self, words: &mut [u32], gesture: usize) {
        for &cue in self.cues.get(gesture).into_iter().flatten() {
            match cue {
                Cue::UpperBody { word, number } => words[word..word + 2].copy_from_slice(&[number, 0]),
                Cue::Shot { word } => one_shot::ask(&mut words[word], one_shot::FIRE),
                Cue::Goal { word, value } => words[word] = value,
            }
        }
    }

    pub fn stop(&self, words: &mut [u32], gesture: usize) {
        for &cue in self.cues.get(gesture).into_iter().flatten() {
            match cue {
                Cue::UpperBody { word, number } if words[word] == number => words[word] = 0,
                Cue::Shot { word } => one_shot::ask(&mut words[word], one_shot::STOP),
                _ => {}
            }
        }
    }
}
