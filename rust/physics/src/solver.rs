//! The step.

use glam::Vec3;
use tickwire_sim::Surface;

use crate::scene::{Scene, Settings, Stirring};
use crate::state::State;

/// A body that was stepped touches something. Two such bodies have one of these each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contact {
    /// The body.
    pub body: u32,
    /// The other body or the obstacle, or none for the level.
    pub other: Option<u32>,
    /// Where, in the world.
    pub point: Vec3,
    /// The unit direction in which the body is pushed.
    pub normal: Vec3,
    /// How hard it was pushed in this tick, in newton seconds. The other was pushed as hard the other way.
    pub impulse: f32,
    /// How fast the two were closing before the tick.
    pub speed: f32,
    /// What the level or the solid is made of there.
    pub surface: Surface,
}

/// What one step did.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// The new state of each body that was stepped or woken, in the order of ids.
    pub states: Vec<(u32, State)>,
    /// What those bodies touch, in the order of `body` and then `other`. What sleeps keeps its last contacts.
    pub contacts: Vec<Contact>,
    /// How many awake bodies had to wait for their turn.
    pub waiting: usize,
}

/// Steps bodies. It holds only memory to reuse, so any solver gives the same result.
#[derive(Default)]
pub struct Solver {
    outcome: Outcome,
}

impl std::fmt::Debug for Solver {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Solver")
    }
}

impl Solver {
    /// Steps one tick. The caller stores the new states.
    pub fn step(&mut self, scene: &dyn Scene, stirring: Stirring, settings: &Settings) -> &Outcome {
        self.outcome.states.clear();
        for (id, body) in stirring.awake.iter().filter_map(|&id| Some((id, scene.body(id)?))) {
            let mut motion = body.state.motion();
            motion.linear_velocity += settings.gravity * settings.delta;
            motion.pose.position += motion.linear_velocity * settings.delta;
            self.outcome.states.push((id, State::of(motion)));
        }
        self.outcome.states.sort_unstable_by_key(|&(id, _)| id);
        &self.outcome
    }
}
