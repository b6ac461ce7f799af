//! Checks a graph's description, and gives words only to what cannot do without them.

use std::collections::BTreeMap;

use super::{Clock, Cue, Fade, Graph, Kind, MAX_SCALE, Node, NodeDescription, NodeKind, Word, WordKind};
use super::{machine, mix, one_shot, play, space, transition, upper_body};
use crate::clip::Clip;
use crate::error::check_count;
use crate::skeleton::Skeleton;
use crate::{
    BoneTransform, ClipDescription, Expression, MAX_DEPTH, MAX_INPUTS, MAX_NODES, MAX_STATE_WORDS, MAX_ZONES,
    RigDescription, RigError,
};

/// What the nodes above one mean for it.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    /// The node whose clock its clips read. With none, they read the graph's age, which takes no word.
    pub keeper: Option<&'a str>,
    /// The product of the time scales above that never change.
    pub speed: f64,
    /// Whether one above does change.
    pub is_scaled: bool,
    /// Whether time already stands still here whenever there is no weight.
    pub is_gated: bool,
    /// Whether a filter above can leave it weight in only some bones, which a filter of its own may then leave out.
    pub is_filtered: bool,
    /// Whether something above asks how far its clips have got.
    pub is_timed: bool,
    /// Whether its loops may be ahead by each entity's own amount.
    pub staggers: bool,
    /// Whether its clock starts and stops only along with the words of the node above.
    pub follows: bool,
    pub machines: usize,
    depth: usize,
}

impl Place<'_> {
    /// The place of an input, and whether that needs a clock of its own for standing still while it has no weight.
    pub fn gated(self, can_vanish: bool, sync: bool) -> (Self, bool) {
        let stays_gated = self.is_gated && !can_vanish;
        let keeps_time = !sync && !stays_gated;
        (Self { is_gated: stays_gated || !sync, follows: self.follows && !keeps_time, ..self }, keeps_time)
    }
}

pub(super) struct Builder<'a> {
    pub description: &'a RigDescription,
    pub skeleton: &'a Skeleton,
    pub base: Vec<BoneTransform>,
    pub clips: Vec<Clip>,
    clip_names: Vec<&'a str>,
    words: Vec<Word>,
    /// The word of each keeper that has turned out to need one.
    clocks: BTreeMap<&'a str, usize>,
    inputs: Vec<String>,
    /// For each filter, whether it has each bone.
    filters: Vec<Vec<bool>>,
    gestures: Vec<(String, Vec<Cue>)>,
    /// What leads to the states that hold the node being built.
    pub way_in: Vec<Cue>,
    node_count: usize,
}

impl Graph {
    /// Builds the graph under `root`, with the description's upper-body gestures over it.
    pub fn new(
        description: &RigDescription,
        root: &NodeDescription,
        skeleton: &Skeleton,
        base: Vec<BoneTransform>,
    ) -> Result<Self, RigError> {
        let mut builder = Builder {
            description,
            skeleton,
            base,
            clips: Vec::new(),
            clip_names: Vec::new(),
            words: Vec::new(),
            clocks: BTreeMap::new(),
            inputs: Vec::new(),
            filters: Vec::new(),
            // These come first, so that their indices are the same whatever the graph.
            gestures: description.gestures.iter().map(|name| (name.clone(), Vec::new())).collect(),
            way_in: Vec::new(),
            node_count: 0,
        };
        let place = Place {
            keeper: None,
            speed: 1.0,
            is_scaled: false,
            is_gated: true,
            is_filtered: false,
            is_timed: false,
            staggers: description.staggers,
            follows: false,
            machines: 0,
            depth: 0,
        };
        let root = builder.node(root, place, false)?;
        let root = upper_body::over(root, &mut builder)?;
        let Builder { base, clips, words, inputs, filters, gestures, node_count, .. } = builder;
        check_count("words of state (fewer states, or `sync` on blends, take fewer)", words.len(), 0, MAX_STATE_WORDS)?;
        check_count("different values in its bindings and conditions", inputs.len(), 0, MAX_INPUTS)?;

        // Each zone is known by the first of its bones.
        let mut firsts: Vec<usize> = Vec::new();
        let zone_of = |bone: usize| {
            let alike = firsts.iter().position(|&first| filters.iter().all(|filter| filter[first] == filter[bone]));
            alike.unwrap_or_else(|| {
                firsts.push(bone);
                firsts.len() - 1
            })
        };
        let zones = (0..skeleton.len()).map(zone_of).collect();
        check_count("sets of bones that its filters tell apart", firsts.len(), 1, MAX_ZONES)?;
        let bits =
            |filter: &Vec<bool>| firsts.iter().rev().fold(0, |bits, &first| bits << 1 | u32::from(filter[first]));
        let filters = filters.iter().map(bits).collect();
        let (gesture_names, cues) = gestures.into_iter().unzip();
        let (zone_count, node_count) = (firsts.len(), node_count + 1);
        Ok(Self { root, clips, base, zones, zone_count, filters, words, inputs, gesture_names, cues, node_count })
    }
}

impl<'a> Builder<'a> {
    pub fn node(&mut self, node: &'a NodeDescription, place: Place<'a>, keeps_time: bool) -> Result<Node, RigError> {
        self.node_count += 1;
        check_count("or more nodes", self.node_count, 1, MAX_NODES)?;
        if place.depth == MAX_DEPTH {
            return Err(node.fault(format!("is more than {MAX_DEPTH} nodes deep; flatten the tree")));
        }
        // A clip that can be played both ways stops at each end, whatever the clips beside it do.
        let stops = matches!(&node.kind, NodeKind::Play(play) if place.is_scaled && !play::loops(play, self));
        let keeper = (keeps_time || stops).then_some(node.path.as_str());
        let place = Place { keeper: keeper.or(place.keeper), depth: place.depth + 1, ..place };
        let words_before = self.words.len();
        let kind = match &node.kind {
            NodeKind::Rest => Kind::Rest,
            NodeKind::Play(playback) => Kind::Play(play::Play::new(self, node, playback, place)?),
            NodeKind::Mix { mixing, amount, inputs, filter, sync } => {
                let (amount, filter) = (self.link(amount), self.filter(node, filter.as_deref())?);
                let mix = mix::Mix { mixing: *mixing, amount, inputs: Vec::new(), filter, sync: *sync };
                Kind::Mix(mix.fed(self, node, inputs, place)?)
            }
            NodeKind::Space(settings, inputs) => Kind::Space(space::Space::new(self, node, settings, inputs, place)?),
            NodeKind::TimeScale(scale, input) => self.time_scale(scale, input, place)?,
            NodeKind::OneShot(settings, inputs) => {
                Kind::OneShot(Box::new(one_shot::OneShot::new(self, node, settings, inputs, place)?))
            }
            NodeKind::Transition(settings, inputs) => {
                Kind::Transition(transition::Transition::new(self, node, settings, inputs, place)?)
            }
            NodeKind::Machine(settings, states) => {
                Kind::Machine(machine::Machine::new(self, node, settings, states, place)?)
            }
        };
        let clock = keeper.and_then(|keeper| self.clocks.remove(keeper));
        Ok(Node { kind, clock, is_passive: self.words.len() == words_before && !place.is_timed })
    }

    fn time_scale(
        &mut self,
        scale: &Expression,
        input: &'a NodeDescription,
        place: Place<'a>,
    ) -> Result<Kind, RigError> {
        let (scale, below, keeps_time) = match scale.constant().filter(|&scale| !place.is_scaled || scale == 1.0) {
            Some(scale) => {
                let speed = (place.speed * scale).clamp(-MAX_SCALE, MAX_SCALE);
                (None, Place { speed, ..place }, place.keeper.is_some() && scale != 1.0)
            }
            None => (Some((self.link(scale), place.speed)), Place { speed: 1.0, is_scaled: true, ..place }, true),
        };
        Ok(Kind::TimeScale { scale, input: Box::new(self.node(input, below, keeps_time)?) })
    }

    pub fn link(&mut self, expression: &Expression) -> Expression {
        expression.linked(&mut self.inputs)
    }

    pub fn find_clip(&self, name: &str) -> Result<&'a ClipDescription, RigError> {
        self.description.find_clip(name)
    }

    pub fn clip(&mut self, name: &'a str) -> Result<usize, RigError> {
        if let Some(known) = self.clip_names.iter().position(|&known| known == name) {
            return Ok(known);
        }
        // Named loops are closed, since their animations need not be marked as loops.
        let closes = self.description.tree.is_none();
        self.clips.push(Clip::new(self.find_clip(name)?, self.skeleton, &self.base, closes, None)?);
        self.clip_names.push(name);
        Ok(self.clips.len() - 1)
    }

    pub fn filter(&mut self, node: &NodeDescription, bones: Option<&[String]>) -> Result<Option<usize>, RigError> {
        let Some(bones) = bones else { return Ok(None) };
        let mut has = vec![false; self.skeleton.len()];
        for bone in bones {
            has[self.skeleton.find(bone, &format!("the filter of \"{}\"", node.path))?] = true;
        }
        Ok(Some(self.add_filter(has)))
    }

    pub fn add_filter(&mut self, has: Vec<bool>) -> usize {
        self.filters.push(has);
        self.filters.len() - 1
    }

    pub fn word(&mut self, name: String, kind: WordKind, follows: bool) -> usize {
        let follows = follows && !kind.is_fine() && self.words.last().is_some_and(|last| !last.kind.is_fine());
        self.words.push(Word { name, kind, follows });
        self.words.len() - 1
    }

    /// The word of the clock that a clip reads, which will now count at least `limit` seconds.
    pub fn clock(&mut self, place: Place<'a>, limit: f64) -> Option<usize> {
        let keeper = place.keeper?;
        let word = self.clocks.get(keeper).copied().unwrap_or_else(|| {
            let clock = Clock { is_fine: place.is_scaled, speed: place.speed, limit };
            self.word(format!("{keeper}:time"), WordKind::Clock(clock), place.follows)
        });
        self.clocks.insert(keeper, word);
        if let WordKind::Clock(clock) = &mut self.words[word].kind {
            clock.limit = clock.limit.max(limit);
        }
        Some(word)
    }

    /// A clock for the longest of a node's fades, unless none takes any time.
    pub fn fade_clock<'f>(
        &mut self,
        node: &NodeDescription,
        place: Place,
        fades: impl IntoIterator<Item = &'f Fade>,
    ) -> Result<Option<usize>, RigError> {
        let mut limit = 0.0;
        for fade in fades {
            if !(0.0..=3600.0).contains(&fade.seconds) {
                return Err(node.fault(format!("has a fade of {} s; give it one from 0 to 3600 s", fade.seconds)));
            }
            limit = fade.seconds.max(limit);
        }
        let clock = WordKind::Clock(Clock { is_fine: place.is_scaled, speed: place.speed.abs(), limit });
        Ok((limit > 0.0).then(|| self.word(format!("{}:fade", node.path), clock, true)))
    }

    /// Lets scripts give cues by a path, or by the last name in it. Nodes that share that name all answer to it.
    pub fn gesture(&mut self, path: &str, cues: &[Cue]) {
        self.cue(path, cues);
        if let Some((_, name)) = path.rsplit_once('/') {
            self.cue(name, cues);
        }
    }

    pub fn cue(&mut self, gesture: &str, cues: &[Cue]) {
        match self.gestures.iter_mut().find(|(known, _)| known == gesture) {
            Some((_, known)) => known.extend(cues),
            None => self.gestures.push((gesture.into(), cues.into())),
        }
    }

    /// A gesture that goes to a state, and to the states that hold it.
    pub fn destination(&mut self, path: &str, cue: Cue) {
        self.gesture(path, &[&self.way_in[..], &[cue]].concat());
    }
}

impl NodeDescription {
    pub(super) fn fault(&self, problem: impl Into<String>) -> RigError {
        RigError::Node { path: self.path.clone(), problem: problem.into() }
    }

    /// The last name in its path.
    pub(super) fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }
}
