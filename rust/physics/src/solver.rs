//! The step.

use glam::Vec3;
use tickwire_sim::Surface;

use crate::dynamics::{Dynamics, Group};
use crate::gather::{Findings, Gathering};
use crate::groups::Groups;
use crate::node::{Node, Role, ticks_to_sleep};
use crate::patch::Other;
use crate::scene::{Scene, Settings, Stirring};
use crate::state::State;
use crate::vehicle::Ground;

/// A patch that bore no impulse is still a contact if its gap is this small.
const TOUCHING: f32 = 0.005;

/// A body that was stepped touches something. Two such bodies have one of these each. A wheel counts only on
/// something that moves, and has no impulse.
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
    found: Findings,
    groups: Groups,
    dynamics: Dynamics,
}

impl std::fmt::Debug for Solver {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Solver")
    }
}

impl Solver {
    /// Steps one tick. The caller stores the new states.
    pub fn step(&mut self, scene: &dyn Scene, stirring: Stirring, settings: &Settings) -> &Outcome {
        let Self { outcome, found, groups, dynamics } = self;
        let mut tick = Gathering::new(scene, stirring, settings, found);
        groups.sort(&tick.nodes, tick.found);
        let Findings { patches, links, .. } = &mut *tick.found;
        groups.for_each(patches, |group, patches| match group {
            Group { members: &[alone], patches: [], links: [], .. } => tick.nodes[alone].fly(settings),
            _ => dynamics.solve(group, &mut tick.nodes, patches, links, settings),
        });

        outcome.states.clear();
        for members in groups.members() {
            finish(&mut tick, members, &mut outcome.states);
        }
        let waiting = tick.nodes.iter().filter(|node| node.role == Role::Waiting);
        outcome.waiting = waiting.clone().count();
        outcome.states.extend(waiting.filter(|node| node.was_woken).map(|node| (node.id, node.state)));
        outcome.states.sort_unstable_by_key(|&(id, _)| id);
        report(&tick.nodes, tick.found, &mut outcome.contacts);
        outcome
    }
}

/// Adds the new states of a group that has moved. It sleeps as one, or not at all.
fn finish(tick: &mut Gathering, members: &[usize], states: &mut Vec<(u32, State)>) {
    let first = states.len();
    states.extend(members.iter().map(|&member| (tick.nodes[member].id, tick.nodes[member].rounded(tick.settings))));
    let states = &mut states[first..];
    // A stack leans by less than a step in a tick. Rounding keeps how far that moves its top but not the lean, so it
    // would creep. While it is still, only its velocities change, and those tell when it really topples.
    let is_held = members.len() > 2
        && states.iter().all(|(_, state)| state.rest > 0)
        && members.iter().all(|&member| tick.nodes[member].is_passive());
    let enough = ticks_to_sleep(tick.settings);
    let mut is_sleepy = true;
    for (&member, (_, state)) in members.iter().zip(&mut *states) {
        if is_held {
            state.position = tick.nodes[member].state.position;
            state.rotation = tick.nodes[member].state.rotation;
        }
        *state = tick.guard(member, *state);
        is_sleepy &= state.rest >= enough && tick.nodes[member].description().can_sleep;
    }
    if is_sleepy {
        states.iter_mut().for_each(|(_, state)| state.sleep());
    }
}

/// Lists one contact for each body and thing that it touches: at their hardest patch, with the impulse of all.
fn report(nodes: &[Node], found: &Findings, contacts: &mut Vec<Contact>) {
    contacts.clear();
    let id_of = |other| match other {
        Other::Level => None,
        Other::Node(other) => Some(nodes[other].id),
        Other::Pusher(pusher) => Some(pusher.id),
    };
    for (node, Ground { hit, other, .. }) in found.rides.iter().filter(|(node, _)| nodes[*node].role == Role::Stepped) {
        let (body, other, surface) = (nodes[*node].id, id_of(*other), Surface::default());
        contacts.push(Contact { body, other, point: hit.point, normal: hit.normal, impulse: 0.0, speed: 0.0, surface });
    }
    for patch in found.patches.iter().filter(|patch| patch.impulse > 0.0 || patch.footprint.gap() <= TOUCHING) {
        let (own, footprint) = (&nodes[patch.node], &patch.footprint);
        let contact = Contact {
            body: own.id,
            other: id_of(patch.other),
            point: own.start.pose.position + footprint.middle(),
            normal: footprint.normal,
            impulse: patch.impulse,
            speed: patch.speed,
            surface: footprint.surface,
        };
        contacts.push(contact);
        if let Other::Node(other) = patch.other
            && nodes[other].role == Role::Stepped
        {
            contacts.push(Contact { body: nodes[other].id, other: Some(own.id), normal: -contact.normal, ..contact });
        }
    }
    contacts.sort_by(|a, b| (a.body, a.other).cmp(&(b.body, b.other)).then(b.impulse.total_cmp(&a.impulse)));
    contacts.dedup_by(|lesser, hardest| {
        let is_same = (lesser.body, lesser.other) == (hardest.body, hardest.other);
        if is_same {
            hardest.impulse += (lesser.impulse * lesser.normal.dot(hardest.normal)).max(0.0);
            hardest.speed = hardest.speed.max(lesser.speed);
        }
        is_same
    });
}
