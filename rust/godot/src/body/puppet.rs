//! A body's node on a player's screen, which the match moves and the engine does not.

use std::cell::Cell;

use glam::Vec3;
use godot::classes::node::PhysicsInterpolationMode;
use godot::classes::rigid_body_3d::FreezeMode;
use godot::classes::{PhysicsServer3D, RigidBody3D, VehicleBody3D};
use godot::prelude::*;
use tickwire_session::{Client, RigidBody, View};
use tickwire_sim::Placement;

use super::Frame;
use super::describe::wheels_of;
use crate::convert::{transform, vector3};

struct WheelNode {
    node: Gd<Node3D>,
    stretch: Basis,
    /// How far it has rolled, in radians.
    roll: Cell<f32>,
    /// Where its hub was in the last frame.
    hub: Cell<Option<Vec3>>,
}

pub struct Puppet {
    pub node: Gd<Node3D>,
    stretch: Basis,
    wheels: Vec<WheelNode>,
    /// Whether it sits at the origin of its entity's view, and so needs no placing.
    rides_view: bool,
    /// While it is hidden for not being in the player's match, whether it was visible before.
    was_visible: Cell<Option<bool>>,
}

impl Puppet {
    /// Takes a body away from the engine's physics. Other bodies of the engine still meet it, as a static one.
    pub fn new(mut body: Gd<RigidBody3D>) -> Self {
        let stretch = Frame::of_node(&body.clone().upcast()).map_or(Basis::IDENTITY, |frame| frame.stretch);
        let wheel = |node: Gd<Node3D>| {
            let frame = Frame::of(Transform3D::new(stretch, Vector3::ZERO) * node.get_transform());
            WheelNode::new(node, frame.map_or(Basis::IDENTITY, |frame| frame.stretch))
        };
        let wheels = wheels_of(&body).into_iter().map(Gd::upcast).map(wheel).collect();
        body.set_freeze_mode(FreezeMode::STATIC);
        body.set_freeze_enabled(true);
        // The engine moves the node through this, and a script of the game's may thaw it.
        PhysicsServer3D::singleton().body_set_state_sync_callback(body.get_rid(), &Callable::invalid());
        body.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
        Self { node: body.upcast(), stretch, wheels, rides_view: false, was_visible: Cell::new(None) }
    }

    /// Puts it at the origin of a view above it, which is outside the tree and has yet to be placed.
    pub fn ride_view(mut self) -> Self {
        let parent = self.node.get_parent().and_then(|parent| parent.try_cast().ok());
        let above = parent.and_then(|parent| Frame::of_node(&parent).ok());
        let above = above.map_or(Transform3D::IDENTITY, |frame| {
            transform(frame.pose.placement().affine()) * Transform3D::new(frame.stretch, Vector3::ZERO)
        });
        self.node.set_as_top_level(false);
        self.node.set_transform(above.affine_inverse() * Transform3D::new(self.stretch, Vector3::ZERO));
        Self { rides_view: true, ..self }
    }

    /// Keeps a parent that moves from taking it along.
    pub fn leave_parent(mut self) -> Self {
        self.node.set_as_top_level(true);
        self
    }

    /// One of plain nodes, under `parent`, for a copy of the level. `note` gets each original and its copy.
    pub fn likeness(&self, parent: &mut Gd<Node>, mut note: impl FnMut(InstanceId, Gd<Node3D>)) -> Self {
        let mut node = Node3D::new_alloc();
        parent.add_child(&node);
        note(self.node.instance_id_unchecked(), node.clone());
        let wheel = |original: &WheelNode| {
            let copy = Node3D::new_alloc();
            node.add_child(&copy);
            note(original.node.instance_id_unchecked(), copy.clone());
            WheelNode::new(copy, original.stretch)
        };
        let wheels = self.wheels.iter().map(wheel).collect();
        let is_visible =
            self.was_visible.get().unwrap_or_else(|| self.node.is_instance_valid() && self.node.is_visible());
        node.set_visible(is_visible);
        Self { node, stretch: self.stretch, wheels, rides_view: false, was_visible: Cell::new(None) }
    }

    /// Hides it, or makes it as visible as the game had it. This runs scripts.
    pub fn set_present(&self, is_present: bool) {
        if self.rides_view || !self.node.is_instance_valid() {
            return;
        }
        let was_visible = self.was_visible.take().unwrap_or(self.node.is_visible());
        self.was_visible.set((!is_present).then_some(was_visible));
        self.node.clone().set_visible(is_present && was_visible);
    }

    pub fn has_wheels(&self) -> bool {
        !self.wheels.is_empty()
    }

    /// Draws it as a view has it, and sets what its script may read.
    pub fn draw(&self, client: &Client, view: &View, body: &RigidBody) {
        if !self.node.is_instance_valid() {
            return;
        }
        let stretch = Transform3D::new(self.stretch, Vector3::ZERO);
        if !self.rides_view && self.node.is_inside_tree() {
            self.node.clone().set_global_transform(transform(view.placement.affine()) * stretch);
        }
        if let Ok(mut node) = self.node.clone().try_cast::<RigidBody3D>() {
            node.set_linear_velocity(vector3(body.motion().linear_velocity));
            node.set_angular_velocity(vector3(body.motion().angular_velocity));
            node.set_sleeping(body.is_asleep());
        }
        if let Ok(mut node) = self.node.clone().try_cast::<VehicleBody3D>() {
            node.set_engine_force(body.engine_force());
            node.set_steering(body.steering());
            node.set_brake(body.brake());
        }
        for (index, (wheel, described)) in self.wheels.iter().zip(&body.model().description().wheels).enumerate() {
            if let Some(stood) = client.wheel(view.identity.id, index).filter(|_| wheel.node.is_instance_valid()) {
                let hub = wheel.rolled(view.placement, stood.hub.placement(), described.radius);
                wheel.node.clone().set_transform(stretch.affine_inverse() * hub);
            }
        }
    }
}

impl WheelNode {
    fn new(node: Gd<Node3D>, stretch: Basis) -> Self {
        Self { node, stretch, roll: Cell::new(0.0), hub: Cell::new(None) }
    }

    /// Rolls it by as far as its hub has gone, and gives its transform in the body's frame.
    fn rolled(&self, body: Placement, hub: Placement, radius: f32) -> Transform3D {
        let now = body.to_world(hub.position);
        let moved = now - self.hub.replace(Some(now)).unwrap_or(now);
        let ahead = moved.dot(body.direction_to_world(hub.direction_to_world(Vec3::Z)));
        self.roll.set((self.roll.get() + ahead / radius) % std::f32::consts::TAU);
        let roll = Basis::from_axis_angle(Vector3::RIGHT, self.roll.get());
        transform(hub.affine()) * Transform3D::new(roll * self.stretch, Vector3::ZERO)
    }
}
