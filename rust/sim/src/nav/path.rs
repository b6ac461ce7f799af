//! Turns a chain of nodes into the few corners that a walker needs.

use glam::{Vec3, Vec3Swizzles};

use super::graph::{Graph, Move, NodeId};

/// The most waypoints that one straight leg replaces.
const LONGEST_LEG: usize = 48;
/// A waypoint with no room still lies on a leg that passes this near, in metres.
const IN_LINE: f32 = 0.05;

#[derive(Clone, Copy, Debug)]
pub(super) struct Waypoint {
    pub position: Vec3,
    /// How it is reached from the one before.
    pub by: Move,
    /// How far from it a walker may pass, in metres.
    pub room: f32,
}

impl Waypoint {
    pub fn at(position: Vec3) -> Self {
        Self { position, by: Move::Walk, room: 0.0 }
    }

    pub fn of(graph: &Graph, id: NodeId, by: Move) -> Self {
        Self { position: graph.node(id).position, by, room: graph.node(id).room }
    }
}

/// How far a point is from a leg, as seen from above.
pub(super) fn distance_from_leg(point: Vec3, from: Vec3, to: Vec3) -> f32 {
    let (leg, offset) = ((to - from).xz(), (point - from).xz());
    let share = (offset.dot(leg) / leg.length_squared().max(1e-6)).clamp(0.0, 1.0);
    offset.distance(leg * share)
}

/// Drops each waypoint that a straight walk between two others passes within the room of.
pub(super) fn straighten(path: &mut Vec<Waypoint>) {
    let (mut kept, mut from) = (0, 0);
    while from + 1 < path.len() {
        let start = path[kept].position;
        let is_straight = |&to: &usize| {
            let is_passed = |it: &Waypoint| {
                it.by == Move::Walk && distance_from_leg(it.position, start, path[to].position) <= it.room.max(IN_LINE)
            };
            path[to].by == Move::Walk && path[from + 1..to].iter().all(is_passed)
        };
        let ends = from + 2..path.len().min(from + LONGEST_LEG);
        from = ends.take_while(is_straight).last().unwrap_or(from + 1);
        kept += 1;
        path[kept] = path[from];
    }
    path.truncate(kept + 1);
}
