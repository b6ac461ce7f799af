//! Has `rapier` solve the patches and joints of a group, in a world that is made for it and then dropped.
//!
//! The order in which `rapier` solves contacts depends on how many there are in its world. So a group must have one to
//! itself, or a client would not get the server's bits. Only where order cannot matter do bodies share one.

use std::f32::consts::FRAC_PI_4;

use glam::Vec3;
use rapier3d::dynamics::{
    IntegrationParameters, LockedAxes, MassProperties, RigidBodyBuilder, RigidBodyHandle, SpringCoefficients,
};
use rapier3d::geometry::{ColliderBuilder, NarrowPhase, SharedShape};
use rapier3d::math::Vector;
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::pipeline::{ActiveHooks, PhysicsWorld};
use tickwire_sim::Bounds;

use crate::gather::Link;
use crate::loads::Loads;
use crate::node::{Node, Role};
use crate::part::{isometry, ours, pose_of, theirs};
use crate::patch::{MARGIN, Other, Patch, Pusher};
use crate::scene::Settings;
use crate::stand_in::{Dispatcher, Entry, Filler, StandIn, patch_of};
use crate::state::{MAX_SPEED, MAX_SPIN, Motion, Pose};

/// Contacts are springs of this frequency, in hertz. `rapier`'s own 30 lets a stack of ten lean and fall.
const STIFFNESS: f32 = 120.0;
const DAMPING_RATIO: f32 = 10.0;
/// Bodies that close faster than this, in metres a second, strike each other.
const BLOW_SPEED: f32 = 3.0;

/// Bodies that move together, by their numbers among all the tick's.
#[derive(Clone, Copy)]
pub(crate) struct Group<'a> {
    /// In the order of ids.
    pub members: &'a [usize],
    pub patches: &'a [usize],
    pub links: &'a [usize],
    /// Whether it is no group, but bodies that each have one patch on something fixed, and so nothing to solve in order.
    pub is_batch: bool,
}

/// One of `rapier`'s bodies.
struct Slot {
    handle: RigidBodyHandle,
    bounds: Bounds,
    entries: Vec<Entry>,
    pusher: Option<u32>,
}

/// The slot of all that does not move. The members' follow it.
const FIXED: usize = 0;

/// Memory to reuse.
#[derive(Default)]
pub(crate) struct Dynamics {
    loads: Loads,
    slots: Vec<Slot>,
    /// For each node that is a member.
    slot_of: Vec<usize>,
}

impl Dynamics {
    /// Sets how each member moved, and the impulse of each patch.
    pub fn solve(
        &mut self,
        group: Group,
        nodes: &mut [Node],
        patches: &mut [Patch],
        links: &[Link],
        settings: &Settings,
    ) {
        let burden = self.loads.guess(group, nodes, patches, settings.gravity);
        let mut world = PhysicsWorld {
            gravity: theirs(settings.gravity),
            integration_parameters: parameters(group, burden, patches, settings),
            narrow_phase: NarrowPhase::with_query_dispatcher(Dispatcher),
            ..PhysicsWorld::default()
        };
        let substep = settings.delta / world.integration_parameters.num_solver_iterations as f32;
        // Floats are finest near zero, so the world is about the first member.
        let origin = nodes[group.members[0]].start.pose.position;
        let place = |node: &Node| if group.is_batch { Vec3::ZERO } else { node.start.pose.position - origin };

        self.slots.clear();
        self.slot_of.resize(nodes.len(), FIXED);
        self.add(&mut world, RigidBodyBuilder::fixed(), Bounds::EMPTY, None);
        for (number, &member) in group.members.iter().enumerate() {
            let node = &nodes[member];
            let bounds = match group.is_batch {
                true => Bounds::around(Vec3::X * number as f32, 0.1),
                false => Bounds { min: node.bounds.min - origin, max: node.bounds.max - origin }.grown(MARGIN),
            };
            self.slot_of[member] = self.add(
                &mut world,
                body_of(node, place(node)).allow_fast_rotation(settings.delta * MAX_SPIN > FRAC_PI_4),
                bounds,
                None,
            );
        }
        for &number in group.patches {
            let patch = &patches[number];
            let own = self.slot_of[patch.node];
            let other = match patch.other {
                Other::Node(other) if nodes[other].role == Role::Stepped => self.slot_of[other],
                Other::Pusher(pusher) if !pusher.is_fixed() => self.slot_of_pusher(&mut world, pusher, origin),
                _ => FIXED,
            };
            if patch.is_underfoot {
                world.bodies[self.slots[other].handle].set_gravity_scale(1.0, false);
            }
            if other == FIXED || other > group.members.len() {
                self.slots[other].bounds = self.slots[other].bounds.union(self.slots[own].bounds);
            }
            let touching = patch.footprint.points.iter().map(|point| f32::from(point.gap <= 0.0));
            let each = patch.load * substep / touching.clone().sum::<f32>().max(1.0);
            let impulses = touching.map(|touches| touches * each).collect();
            self.slots[own].entries.push(Entry { other, patch: number, impulses });
        }
        for Link { joint, ends, .. } in group.links.iter().map(|&number| &links[number]) {
            let [(first, first_frame), (second, second_frame)] = [0, 1].map(|side| {
                let frame = joint.ends[side].frame;
                match ends[side] {
                    Some(node) if nodes[node].role == Role::Stepped => (self.slot_of[node], frame),
                    Some(node) => (FIXED, Pose { position: place(&nodes[node]), ..nodes[node].start.pose }.then(frame)),
                    None => (FIXED, Pose { position: frame.position - origin, ..frame }),
                }
            });
            let constraint = joint.constraint([first_frame, second_frame]);
            world.impulse_joints.insert(self.slots[first].handle, self.slots[second].handle, constraint, false);
        }
        for (number, slot) in self.slots.iter_mut().enumerate().filter(|(_, slot)| slot.bounds != Bounds::EMPTY) {
            let bounds = Aabb::new(theirs(slot.bounds.min), theirs(slot.bounds.max));
            let shape = SharedShape::new(StandIn { number, bounds, entries: std::mem::take(&mut slot.entries) });
            let collider = ColliderBuilder::new(shape).density(0.0).active_hooks(ActiveHooks::MODIFY_SOLVER_CONTACTS);
            world.colliders.insert_with_parent(collider, slot.handle, &mut world.bodies);
        }

        world.step_with_events(&Filler(patches), &());

        for &member in group.members {
            let body = &world.bodies[self.slots[self.slot_of[member]].handle];
            let pose = pose_of(body.position());
            nodes[member].moved = Motion {
                pose: Pose { position: pose.position - place(&nodes[member]), ..pose },
                linear_velocity: ours(body.linvel()),
                angular_velocity: ours(body.angvel()),
            };
        }
        for manifold in world.narrow_phase.contact_pairs().flat_map(|pair| pair.solver_manifolds()) {
            let impulse: f32 = manifold.points.iter().map(|point| point.data.impulse).sum();
            patches[patch_of(&manifold.data)].impulse = if impulse.is_finite() { impulse } else { 0.0 };
        }
    }

    fn add(&mut self, world: &mut PhysicsWorld, body: RigidBodyBuilder, bounds: Bounds, pusher: Option<u32>) -> usize {
        let handle = world.bodies.insert(body.can_sleep(false).gyroscopic_forces_enabled(false));
        self.slots.push(Slot { handle, bounds, entries: Vec::new(), pusher });
        self.slots.len() - 1
    }

    /// Each group has its own copy of a character, so that one who touches two groups does not make them one.
    fn slot_of_pusher(&mut self, world: &mut PhysicsWorld, pusher: Pusher, origin: Vec3) -> usize {
        if let Some(known) = self.slots.iter().rposition(|slot| slot.pusher == Some(pusher.id)) {
            return known;
        }
        let body = match pusher.mass {
            Some(mass) => RigidBodyBuilder::dynamic()
                .additional_mass_properties(MassProperties::new(Vector::ZERO, mass, Vector::ONE))
                .lock_rotations()
                .gravity_scale(0.0),
            None => RigidBodyBuilder::kinematic_velocity_based().angvel(theirs(pusher.angular_velocity)),
        };
        let body = body.translation(theirs(pusher.origin - origin)).linvel(theirs(pusher.linear_velocity));
        self.add(world, body, Bounds::EMPTY, Some(pusher.id))
    }
}

fn body_of(node: &Node, position: Vec3) -> RigidBodyBuilder {
    let body = node.description();
    let locks = body.linear_locks.bitmask() | body.angular_locks.bitmask() << 3;
    RigidBodyBuilder::dynamic()
        .pose(isometry(Pose { position, ..node.start.pose }))
        .linvel(theirs(node.moved.linear_velocity))
        .angvel(theirs(node.moved.angular_velocity))
        .additional_mass_properties(node.model.mass)
        .locked_axes(LockedAxes::from_bits_truncate(locks as u8))
        .gravity_scale(node.gravity_scale)
}

/// A force takes a substep or two to cross a body, and longer if that bears many times its own weight. So a group gets
/// substeps by its size and its burden, in the same time whatever the tick's length. In a batch, all get the same.
fn parameters(group: Group, burden: f32, patches: &[Patch], settings: &Settings) -> IntegrationParameters {
    let at_60_hz = match group.members.len() {
        _ if group.is_batch => 4.0,
        _ if !group.links.is_empty() => 16.0,
        members => (2.0 + 2.0 * members as f32).min(8.0).max((1.6 * burden).min(32.0)),
    };
    let substeps = (at_60_hz * settings.delta * 60.0).max(at_60_hz.min(8.0)).min(64.0);
    // A blow is over in one substep, whose first point would otherwise take all of it and set the body spinning.
    let is_blow = |&patch: &usize| patches[patch].speed > BLOW_SPEED;
    let passes = match group.members.len() {
        _ if group.is_batch || !group.patches.iter().any(is_blow) => 1,
        ..=4 => 5,
        _ => 2,
    };
    IntegrationParameters {
        dt: settings.delta,
        num_solver_iterations: (substeps + 0.5) as usize,
        num_internal_pgs_iterations: passes,
        contact_softness: SpringCoefficients::new(STIFFNESS, DAMPING_RATIO),
        static_contact_softness: SpringCoefficients::new(2.0 * STIFFNESS, DAMPING_RATIO),
        normalized_max_linear_velocity: MAX_SPEED,
        warmstart_joints: true,
        contact_clustering: false,
        contact_recycling: false,
        max_ccd_substeps: 0,
        ..IntegrationParameters::default()
    }
}
