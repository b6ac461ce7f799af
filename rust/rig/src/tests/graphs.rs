//! What graphs keep in their words. The scene tests compare each kind of node with the engine's.

use proptest::prelude::*;

use super::bounds::holds_all;
use crate::{
    Expression, MAX_DEPTH, MAX_NODES, Mixing, NodeDescription, NodeKind, Playback, Pose, Rig, RigDescription, RigInput,
    Shape, Step, Stored, sample_rig, sample_tree,
};

const TICK: f64 = 1.0 / 60.0;

struct Puppet {
    rig: Rig,
    words: Vec<u32>,
    age: u32,
}

impl Puppet {
    fn new(rig: Rig) -> Self {
        Self { words: vec![0; rig.words().len()], age: 0, rig }
    }

    /// Runs ticks with the named inputs at one, and the rest at zero.
    fn run(&mut self, ticks: u32, on: &[&str]) {
        for _ in 0..ticks {
            let input = |index: usize| f32::from(on.contains(&self.rig.inputs()[index].as_str()));
            self.rig.advance(&mut self.words, Step { age: self.age, seconds: TICK, is_first: self.age == 0 }, &input);
            self.age += 1;
        }
    }

    fn play(&mut self, gesture: &str) {
        self.rig.play(&mut self.words, self.rig.gesture_names().iter().position(|name| name == gesture).unwrap());
    }

    fn hitboxes(&self, values: &[f32]) -> Vec<Shape> {
        let state = self.rig.state([Stored { words: &self.words, age: self.age }; 2], 1.0, 0.5, TICK);
        let input = RigInput { state, values: values.iter().copied().collect(), ..RigInput::default() };
        self.rig.begin(&input, &mut Pose::default()).hitboxes().collect()
    }

    fn head_height(&self) -> f32 {
        self.hitboxes(&[])[4].bounding_sphere().0.y
    }
}

fn puppet() -> Puppet {
    Puppet::new(Rig::new(&sample_tree()).unwrap())
}

#[test]
fn named_animations_take_only_the_words_of_their_gesture() {
    let bits: Vec<_> = sample_rig().words().iter().map(|word| (word.name.clone(), word.bits())).collect();
    assert_eq!(bits, [("gesture".into(), 4), ("gesture_ticks".into(), 10)]);
}

#[test]
fn a_graph_that_only_plays_on_changes_no_word() {
    let mut puppet = puppet();
    puppet.run(60, &["grounded", "alive"]);
    let (words, pose) = (puppet.words.clone(), puppet.hitboxes(&[]));
    puppet.run(20_000, &["grounded", "alive"]);
    assert_eq!(puppet.words, words);
    assert_ne!(puppet.hitboxes(&[]), pose);
}

#[test]
fn travel_reaches_a_state_which_leaves_at_its_end() {
    let mut puppet = puppet();
    let heights = [5, 30, 60].map(|ticks| {
        puppet.run(ticks, &["grounded", "alive"]);
        if ticks == 5 {
            puppet.play("duck");
        }
        puppet.head_height() > 1.5
    });
    assert_eq!(heights, [true, false, true]);
}

#[test]
fn a_graph_past_a_limit_is_refused() {
    let node = |kind| NodeDescription { path: "deep".into(), kind };
    let leaf = node(NodeKind::Play(Playback { clip: "air".into(), ..Playback::default() }));
    let scaled = |input| node(NodeKind::TimeScale(Expression::number(1.0), Box::new(input)));
    let doubled = |input: NodeDescription, sync| {
        let (amount, inputs) = (Expression::parse("speed").unwrap(), vec![input.clone(), input]);
        node(NodeKind::Mix { mixing: Mixing::Blend2, amount, inputs, filter: None, sync })
    };
    let trees = [
        ((0..MAX_DEPTH).fold(leaf.clone(), |tree, _| scaled(tree)), "more than 64 nodes deep"),
        ((0..MAX_NODES.ilog2()).fold(leaf.clone(), |tree, _| doubled(tree, true)), "513 or more nodes"),
        ((0..8).fold(leaf, |tree, _| doubled(tree, false)), "256 words of state"),
    ];
    for (tree, words) in trees {
        let error = Rig::new(&RigDescription { tree: Some(tree), ..sample_tree() }).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

proptest! {
    /// Words come from the network and from files.
    #[test]
    fn any_words_give_a_pose_within_the_bounds_and_step_to_words_that_fit(
        words in prop::collection::vec(any::<u32>(), 32),
        values in prop::collection::vec(prop_oneof![-9f32..9.0, any::<f32>(), Just(f32::NAN)], 8),
        age in 0..u32::MAX - 3,
    ) {
        let mut puppet = Puppet { age, ..puppet() };
        let masks: Vec<u32> = puppet.rig.words().iter().map(|word| (1 << word.bits()) - 1).collect();
        puppet.words = masks.iter().zip(words).map(|(mask, word)| word & mask).collect();
        for _ in 0..3 {
            prop_assert!(holds_all(&puppet.rig, &puppet.hitboxes(&values)));
            puppet.run(1, &["speed", "crouched"]);
            prop_assert!(puppet.words.iter().zip(&masks).all(|(word, mask)| word <= mask));
        }
    }
}
