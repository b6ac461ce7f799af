//! Gathers the bodies of a level or of a type's scene, and the joints between them.

use std::collections::HashMap;
use std::sync::Arc;

use godot::classes::{Joint3D, RigidBody3D};
use godot::prelude::*;
use tickwire_physics::{Joint, JointEnd, Model, Motion, Pose};
use tickwire_session::{BodyScene, PlacedBody};

use super::describe::describe;
use super::stand_in::StandIn;
use super::{Frame, joints, nodes_from};
use crate::convert::finite;
use crate::game::scene_outline::file_of;
use crate::level::PlatformNode;

/// Add every body before any joint.
#[derive(Default)]
pub struct Assembly {
    pub scene: BodyScene,
    numbers: HashMap<InstanceId, u32>,
    /// By the text of their descriptions, so that a thousand barrels share one.
    models: HashMap<String, Arc<Model>>,
}

impl Assembly {
    /// Adds a body, and gives its number.
    pub fn add_body(&mut self, node: &Gd<RigidBody3D>, name: &str) -> Result<usize, String> {
        let frame = Frame::of_node(&node.clone().upcast()).map_err(|fault| format!("{fault}; reset it"))?;
        let velocity = |name, value| finite(value).map_err(|fault| format!("its `{name}` {fault}; reset it"));
        let motion = Motion {
            pose: frame.pose,
            linear_velocity: velocity("linear_velocity", node.get_linear_velocity())?,
            angular_velocity: velocity("angular_velocity", node.get_angular_velocity())?,
        };
        let description = describe(node, frame.stretch)?;
        let key = format!("{description:?}");
        let model = match self.models.get(&key) {
            Some(model) => model.clone(),
            None => Arc::new(Model::new(description).map_err(|error| error.to_string())?),
        };
        self.models.insert(key, model.clone());
        let number = self.scene.bodies.len();
        self.numbers.insert(node.instance_id(), number as u32);
        let reports_contacts = node.is_contact_monitor_enabled();
        self.scene.bodies.push(PlacedBody { motion, reports_contacts, ..PlacedBody::new(name, model, frame.pose) });
        Ok(number)
    }

    /// Adds a joint, unless it holds none of these bodies.
    pub fn add_joint(&mut self, node: &Gd<Joint3D>) -> Result<(), String> {
        let first = self.end_of(node, "node_a", &node.get_node_a());
        let second = self.end_of(node, "node_b", &node.get_node_b());
        let leads_nowhere = |path: NodePath| !path.is_empty() && node.get_node_or_null(&path).is_none();
        let is_misspelt = leads_nowhere(node.get_node_a()) || leads_nowhere(node.get_node_b());
        if !(matches!(first, Ok(Some(_))) || matches!(second, Ok(Some(_))) || is_misspelt) {
            return Ok(());
        }
        let bodies = [first?, second?];
        let at = Frame::of_node(&node.clone().upcast()).map_err(|fault| format!("{fault}; reset it"))?.pose;
        let pose_of = |body: u32| self.scene.bodies[body as usize].motion.pose;
        let end = |body: Option<u32>| JointEnd { body, frame: body.map_or(Pose::IDENTITY, pose_of).inverse().then(at) };
        let (ends, kind) = (bodies.map(end), joints::kind_of(node)?);
        let joint = Joint { ends, kind, collides: !node.get_exclude_nodes_from_collision() };
        joint.check().map_err(|error| error.to_string())?;
        self.scene.joints.push(joint);
        Ok(())
    }

    /// The number of the body that a joint names, or none for the world.
    fn end_of(&self, joint: &Gd<Joint3D>, property: &str, path: &NodePath) -> Result<Option<u32>, String> {
        if path.is_empty() {
            return Ok(None);
        }
        let place = format!("its `{property}` leads to \"{path}\"");
        let node = joint.get_node_or_null(path).filter(|node| !node.is_queued_for_deletion());
        let node = node.ok_or_else(|| format!("{place}, where there is no node; choose the body again"))?;
        let mut lineage = std::iter::successors(Some(node.clone()), |each| each.get_parent());
        let rides = lineage.any(|each| PlatformNode::of(&each).is_some_and(|platform| platform.mover.is_some()));
        match self.numbers.get(&node.instance_id()) {
            Some(&number) => Ok(Some(number)),
            None if node.get_class() == "StaticBody3D" && !rides => Ok(None),
            None => Err(format!(
                "{place}, which the server cannot hold on to; choose a RigidBody3D that is in the match, or a \
                 StaticBody3D that is on no NetPlatform"
            )),
        }
    }
}

/// Bakes a type's `body_scene`.
pub fn bake_scene(scene: &Gd<PackedScene>) -> Result<BodyScene, String> {
    let place = format!("`body_scene` ({})", file_of(scene));
    let no_body = || format!("{place} has no RigidBody3D; make its root one, or a VehicleBody3D");
    let stand_in = StandIn::of(scene).ok_or_else(no_body)?;
    let at = |node: &Gd<Node>, fault: String| match *node == stand_in.root {
        true => format!("{place}: {fault}"),
        false => format!("{place}, node \"{}\": {fault}", stand_in.root.get_path_to(node)),
    };
    let (nodes, mut assembly) = (nodes_from(&stand_in.root), Assembly::default());
    if !nodes.iter().any(|node| node.is_class("RigidBody3D")) {
        return Err(no_body());
    }
    for node in nodes.iter().filter(|node| node.is_class("PhysicsBody3D")) {
        let added = match node.clone().try_cast::<RigidBody3D>() {
            Ok(body) => assembly.add_body(&body, &node.get_name().to_string()),
            Err(_) => Err(format!(
                "a {} cannot be spawned; make it a RigidBody3D, with `freeze` on if it should stay put",
                node.get_class()
            )),
        };
        added.map_err(|fault| at(node, fault))?;
    }
    for node in &nodes {
        if let Ok(joint) = node.clone().try_cast::<Joint3D>() {
            assembly.add_joint(&joint).map_err(|fault| at(node, fault))?;
        }
    }
    Ok(assembly.scene)
}
