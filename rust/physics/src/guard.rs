//! Keeps a body on its own side of the level and of solids, whatever pushed it.
//!
//! Patches stop nearly everything. But a body may be struck within the tick, crushed, or put inside a wall. A surface
//! pushes a shape toward the side that the shape's middle is on, so it is enough that no middle ever crosses one.

use glam::Vec3;
use tickwire_sim::{Bounds, Hit, Ray, Solid};

use crate::gather::Gathering;
use crate::node::Node;
use crate::scene::ObstacleForm;
use crate::state::{Pose, State};
use crate::triangles::NUDGE;

/// A middle that was stopped is left this far from the surface.
const CLEARANCE: f32 = 0.003;
/// A body is slid along this many surfaces, before it is left where it was.
const MAX_SLIDES: usize = 3;
/// The way out of a solid may lead through this many surfaces.
const MAX_LAYERS: usize = 8;

fn middles<'a>(node: &Node<'a>, pose: Pose) -> impl Iterator<Item = Vec3> + 'a {
    node.model.parts.iter().map(move |part| pose.point(part.pose.position) + NUDGE)
}

impl Gathering<'_, '_> {
    /// Corrects the state that a body has after the tick.
    pub fn guard(&mut self, node: usize, mut state: State) -> State {
        let own = &self.nodes[node];
        let may_be_inside = own.is_grounded && own.state.rest == 0;
        if !may_be_inside && (state.position, state.rotation) == (own.state.position, own.state.rotation) {
            return state;
        }
        let way = Bounds::of([own.start.pose.position, state.pose().position]).grown(own.model.radius);
        self.find_obstacles(way);
        let own = &self.nodes[node];
        if let Some(way_out) = may_be_inside.then(|| self.way_out(own)).flatten() {
            return State::at(Pose { position: own.start.pose.position + way_out, ..own.start.pose });
        }
        for _ in 0..=MAX_SLIDES {
            let motion = state.motion();
            let Some((normal, depth)) = self.crossing(own, motion.pose) else { return state };
            state.set_position(motion.pose.position + normal * (depth + CLEARANCE));
            state.set_linear_velocity(motion.linear_velocity - normal * motion.linear_velocity.dot(normal).min(0.0));
        }
        State { position: own.state.position, rotation: own.state.rotation, ..state }
    }

    /// The level and the solids, each with how far a point of it moves in this tick.
    fn solids(&self, point: Vec3) -> impl Iterator<Item = (Solid<'_>, Vec3)> {
        let solids = self.obstacles.iter().filter_map(move |obstacle| match obstacle.form {
            ObstacleForm::Solid(solid) => Some((solid, obstacle.velocity_at(point) * self.settings.delta)),
            ObstacleForm::Character { .. } => None,
        });
        // The level is last, so that a platform which crushes a body against it is the one that is passed through.
        solids.chain([(self.level(), Vec3::ZERO)])
    }

    /// The normal of a surface that a middle crosses on the way to a pose, and how far behind it that ends.
    fn crossing(&self, node: &Node, end: Pose) -> Option<(Vec3, f32)> {
        let mask = node.description().mask;
        middles(node, node.start.pose).zip(middles(node, end)).find_map(|(from, to)| {
            self.solids(from).find_map(|(solid, shift)| {
                let to = Some(to - shift).filter(|&to| to != from)?;
                let ray = Ray::between(from, to, 0.0);
                // The extra length covers the rounding of the direction.
                let (Hit { point, normal, .. }, _) = solid.cast(Ray { length: ray.length + 2e-4, ..ray }, mask)?;
                Some((normal, (point - to).dot(normal).max(0.0)))
            })
        })
    }

    /// The shortest move along an axis that takes a body out of a closed shape that it is in. Down is the last resort.
    fn way_out(&self, node: &Node) -> Option<Vec3> {
        let mask = node.description().mask;
        let middle = middles(node, node.start.pose).next()?;
        let holder_of =
            |point: Vec3| self.solids(point).map(|(solid, _)| solid).find(|solid| solid.contains(point, mask));
        holder_of(middle)?;
        let exit_along = |direction: Vec3| {
            let mut origin = middle;
            for _ in 0..MAX_LAYERS {
                let Some(holder) = holder_of(origin) else { return Some(origin - middle) };
                let (hit, _) = holder.cast(Ray { origin, direction, length: 1000.0, radius: 0.0 }, mask)?;
                origin = hit.point + direction * CLEARANCE;
            }
            None
        };
        let cost = |way: &Vec3| way.length() + if way.y < -CLEARANCE { 1000.0 } else { 0.0 };
        let directions = [Vec3::Y, Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z, Vec3::NEG_Y];
        directions.into_iter().filter_map(exit_along).min_by(|a, b| cost(a).total_cmp(&cost(b)))
    }
}
