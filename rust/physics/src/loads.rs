//! Guesses how much weight each patch bears.
//!
//! An engine that keeps its contacts starts each tick from the last one's forces. Starting from none, a tall stack or a
//! heavy body on a light one sags before the solver has found them. A guess from the states alone does nearly as well,
//! and the solver corrects a wrong one as it would a missing one.

use glam::Vec3;

use crate::dynamics::Group;
use crate::node::{Node, Role};
use crate::patch::{Other, Patch};

/// A patch bears weight if its normal is at least this upright.
const UPRIGHT: f32 = 0.8;

/// A patch on which one member stands.
#[derive(Clone, Copy)]
struct Support {
    /// Of the upper body's centre of mass.
    height: f32,
    upper: usize,
    /// Another member, or else what does not give way.
    lower: Option<usize>,
    patch: usize,
}

/// Memory to reuse.
#[derive(Default)]
pub(crate) struct Loads {
    supports: Vec<Support>,
    /// For each member that stands on the ground, or on one that does: its weight, with all that it bears.
    weights: Vec<Option<f32>>,
}

impl Loads {
    /// Sets the load of each patch that bears weight, and returns the most times its own weight that a member presses
    /// down with.
    pub fn guess(&mut self, group: Group, nodes: &[Node], patches: &mut [Patch], gravity: Vec3) -> f32 {
        let up = -gravity.normalize_or_zero();
        self.supports.clear();
        for &number in group.patches {
            let patch = &patches[number];
            let upward = patch.footprint.normal.dot(up);
            let other = match patch.other {
                Other::Node(other) if nodes[other].role == Role::Stepped => Some(other),
                Other::Pusher(pusher) if pusher.mass.is_some() => continue,
                _ => None,
            };
            let (upper, lower) = match other {
                _ if patch.footprint.gap() > 0.0 => continue,
                _ if upward > UPRIGHT => (patch.node, other),
                Some(other) if upward < -UPRIGHT => (other, Some(patch.node)),
                _ => continue,
            };
            let height = (nodes[upper].start.pose.position + nodes[upper].centre()).dot(up);
            self.supports.push(Support { height, upper, lower, patch: number });
        }
        self.supports.sort_unstable_by(|a, b| {
            a.height.total_cmp(&b.height).then((nodes[a.upper].id, a.patch).cmp(&(nodes[b.upper].id, b.patch)))
        });

        let weights = &mut self.weights;
        weights.resize(nodes.len(), None);
        group.members.iter().for_each(|&member| weights[member] = None);
        self.supports.retain(|&Support { upper, lower, .. }| {
            let stands = lower.is_none_or(|lower| weights[lower].is_some());
            if stands {
                weights[upper] =
                    Some(nodes[upper].description().mass * nodes[upper].gravity_scale.max(0.0) * gravity.length());
            }
            stands
        });
        let character_on = |patch: &Patch| match patch.other {
            Other::Pusher(pusher) if patch.is_underfoot => pusher.mass.map(|mass| (pusher.id, mass)),
            _ => None,
        };
        for &number in group.patches {
            let Some((id, mass)) = character_on(&patches[number]) else { continue };
            let Some(weight) = &mut weights[patches[number].node] else { continue };
            let feet = group.patches.iter().filter(|&&it| character_on(&patches[it]).is_some_and(|(its, _)| its == id));
            let share = mass * gravity.length() / feet.count() as f32;
            patches[number].load = share;
            *weight += share;
        }
        let mut burden = 0.0f32;
        for under in self.supports.chunk_by(|a, b| a.upper == b.upper).rev() {
            let weight = weights[under[0].upper].unwrap_or(0.0);
            burden = burden.max(weight / (nodes[under[0].upper].description().mass * gravity.length()));
            let share = weight / under.len() as f32;
            for support in under {
                patches[support.patch].load = share;
                if let Some(weight) = support.lower.and_then(|lower| weights[lower].as_mut()) {
                    *weight += share;
                }
            }
        }
        burden
    }
}
