//! A copy of how the live level looks, for a kill cam's world.
//!
//! Instancing the level's scene again would take one long frame, build its CSG anew and run its scripts twice. This goes
//! a node at a time, and shares meshes, materials and the bake with the original.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use godot::classes::node::{PhysicsInterpolationMode, ProcessMode};
use godot::classes::{ClassDb, CsgShape3D, Mesh, MeshInstance3D};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use tickwire_session::Level;

use crate::level::{BakedLevel, BodyNode, NetLevel, NetPlatform, NetTrigger, PlatformNode};
use crate::session::Running;

/// What is copied with all of its properties. Any other 3D node keeps only its place.
const DRAWN: [&str; 3] = ["VisualInstance3D", "GridMap", "Skeleton3D"];
/// What a CSG shape passes on to the node that shows its mesh.
const CSG_LOOKS: [&str; 9] = [
    "top_level",
    "transform",
    "visible",
    "layers",
    "material_override",
    "material_overlay",
    "transparency",
    "cast_shadow",
    "gi_mode",
];
/// What is no part of a 3D world.
const FLAT: [&str; 3] = ["CanvasItem", "CanvasLayer", "Viewport"];

pub(super) struct Backdrop {
    pub level: Arc<Level>,
    root: Gd<NetLevel>,
    platforms: Vec<(InstanceId, PlatformNode)>,
    triggers: Vec<(InstanceId, Gd<NetTrigger>)>,
    bodies: Vec<BodyNode>,
    /// The copy of each rigid body and wheel, by its original.
    moved: HashMap<InstanceId, Gd<Node3D>>,
    /// The live nodes that are still to copy, each with the parent of its copy.
    waiting: Vec<(Gd<Node>, Gd<Node>)>,
}

fn copy_properties(from: &Gd<Node>, to: &mut Gd<Node>) {
    let has = |usage: u64, flag: PropertyUsageFlags| usage & flag.ord() != 0;
    for property in from.get_property_list().iter_shared() {
        let usage = property.at("usage").to::<i64>() as u64;
        if has(usage, PropertyUsageFlags::STORAGE) && !has(usage, PropertyUsageFlags::SCRIPT_VARIABLE) {
            let name = StringName::from(&property.at("name").stringify());
            let value = from.get(&name);
            if name != "script" && name != "process_mode" && to.get(&name) != value {
                to.set(&name, &value);
            }
        }
    }
}

/// A node that looks like another and does nothing, unless that one shows nothing.
fn likeness(live: &Gd<Node>) -> Option<Gd<Node>> {
    let is_any = |classes: [&str; 3]| classes.iter().any(|&class| live.is_class(class));
    let shape = live.clone().try_cast::<CsgShape3D>().ok();
    if let Some(mesh) = shape.as_ref().and_then(|shape| shape.get_meshes().get(1)?.try_to::<Gd<Mesh>>().ok()) {
        let mut copy = MeshInstance3D::new_alloc();
        CSG_LOOKS.into_iter().for_each(|name| copy.set(name, &live.get(name)));
        copy.set_mesh(&mesh);
        return Some(copy.upcast());
    } else if shape.is_none() && is_any(DRAWN) {
        let mut copy = ClassDb::singleton().instantiate(&StringName::from(&live.get_class())).try_to().ok()?;
        copy_properties(live, &mut copy);
        return Some(copy);
    } else if live.get_child_count() == 0 || is_any(FLAT) {
        return None;
    }
    Some(
        live.clone()
            .try_cast::<Node3D>()
            .map_or_else(|_| Node::new_alloc(), |live| placed_as(&live, Node3D::new_alloc())),
    )
}

fn placed_as(live: &Node3D, mut copy: Gd<Node3D>) -> Gd<Node> {
    copy.set_as_top_level(live.is_set_as_top_level());
    copy.set_transform(live.get_transform());
    copy.set_visible(live.is_visible());
    copy.upcast()
}

impl Backdrop {
    /// Begins a copy under `parent`.
    pub fn new(live: &Gd<NetLevel>, baked: &BakedLevel, parent: &mut Gd<Node>) -> Self {
        let mut root = NetLevel::new_alloc();
        root.set_name("Level");
        root.set_transform(live.get_global_transform());
        root.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
        root.set_process_mode(ProcessMode::ALWAYS);
        parent.add_child(&root);
        // These wait under the root until their turn, so that each has a copy even if the game frees the original.
        let platforms = baked
            .platforms
            .iter()
            .map(|each| (each.node.instance_id_unchecked(), PlatformNode::from(NetPlatform::new_alloc())));
        let triggers = baked.triggers.iter().map(|each| (each.instance_id_unchecked(), NetTrigger::new_alloc()));
        let (platforms, triggers): (Vec<_>, Vec<_>) = (platforms.collect(), triggers.collect());
        platforms.iter().for_each(|(_, copy)| root.add_child(&copy.node));
        triggers.iter().for_each(|(_, copy)| root.add_child(copy));
        let (mut moved, mut parent) = (HashMap::new(), root.clone().upcast());
        let copy_body = |body: &BodyNode| match body {
            BodyNode::Own(live) => {
                BodyNode::Own(Rc::new(live.likeness(&mut parent, |id, copy| _ = moved.insert(id, copy))))
            }
            in_view => in_view.clone(),
        };
        let bodies = baked.bodies.iter().map(copy_body).collect();
        let level = baked.core.clone();
        let mut backdrop = Self { level, root: root.clone(), platforms, triggers, bodies, moved, waiting: Vec::new() };
        backdrop.queue_children(live.upcast_ref(), &root.upcast());
        backdrop
    }

    /// Whether a game has left its root alone.
    pub fn is_intact(&self) -> bool {
        self.root.is_instance_valid() && !self.root.is_queued_for_deletion()
    }

    fn queue_children(&mut self, live: &Node, copy: &Gd<Node>) {
        let from = self.waiting.len();
        self.waiting.extend(live.get_children().iter_shared().map(|child| (child, copy.clone())));
        self.waiting[from..].reverse();
    }

    /// Copies one node, unless all are done.
    pub fn copy_next(&mut self, running: &Running) -> bool {
        let Some((live, mut parent)) = self.waiting.pop() else { return false };
        if !(live.is_instance_valid() && live.is_inside_tree() && parent.is_instance_valid()) {
            return true;
        }
        let id = live.instance_id();
        let platform = self.platforms.iter().position(|(each, copy)| *each == id && copy.node.is_instance_valid());
        let trigger = self.triggers.iter().find(|(each, copy)| *each == id && copy.is_instance_valid());
        let copy = if let Some(index) = platform {
            // The platform's copy is placed and turned by the replay. The rest of its basis goes to a child.
            let yaw = running.with_client(|client| client.platform(index)).flatten().map_or(0.0, |place| place.yaw());
            let mut holder = Node3D::new_alloc();
            holder.set_basis(
                Basis::from_axis_angle(Vector3::UP, -yaw) * live.clone().cast::<Node3D>().get_global_basis(),
            );
            let copy = &mut self.platforms[index].1.node;
            copy.set("hide_when_disabled", &live.get("hide_when_disabled"));
            copy.add_child(&holder);
            holder.upcast()
        } else if let Some(mut copy) = trigger.map(|(_, copy)| copy.clone()) {
            copy.set_global_transform(live.clone().cast::<Node3D>().get_global_transform());
            copy.upcast()
        } else if let Some(copy) = self.moved.remove(&id).filter(Gd::is_instance_valid) {
            copy.upcast()
        } else {
            let Some(mut copy) = likeness(&live) else { return true };
            copy.set_name(&live.get_name().to_string());
            parent.add_child(&copy);
            copy
        };
        self.queue_children(&live, &copy);
        true
    }

    /// The copy, as a session holds a level.
    pub fn as_level(&self) -> (Gd<NetLevel>, BakedLevel) {
        let platforms = self.platforms.iter().map(|(_, copy)| copy.clone()).collect();
        let triggers = self.triggers.iter().map(|(_, copy)| copy.clone()).collect();
        // Each clip shows those that it has.
        for body in &self.bodies {
            if let BodyNode::Own(puppet) = body {
                puppet.set_present(false);
            }
        }
        let (core, bodies) = (self.level.clone(), self.bodies.clone());
        (self.root.clone(), BakedLevel { core, platforms, triggers, bodies, watch: Default::default() })
    }

    pub fn discard(mut self) {
        if self.is_intact() {
            self.root.hide();
            self.root.queue_free();
        }
    }
}
