//! The rigid bodies and joints of a level: their bake, and their nodes as the views of their entities.

use std::rc::Rc;

use godot::classes::{Joint3D, RigidBody3D};
use godot::prelude::*;
use tickwire_session::BodyScene;

use super::PlatformNode;
use crate::body::{Assembly, Puppet};
use crate::game::BakedGame;

/// What shows one of a level's bodies.
#[derive(Clone)]
pub enum BodyNode {
    /// Its own node.
    Own(Rc<Puppet>),
    /// The `view_scene` of the type whose scene it was placed with. It is this many bodies after that scene's first.
    InView(usize),
}

/// A level's bodies, while they are being gathered.
#[derive(Default)]
pub(super) struct Bodies {
    assembly: Assembly,
    nodes: Vec<Gd<RigidBody3D>>,
    /// For each, the number that [`BodyNode::InView`] has.
    in_view: Vec<Option<usize>>,
    joints: Vec<Gd<Joint3D>>,
}

pub(super) fn left_out(fault: &str) -> String {
    format!("left out of the match: {fault}")
}

impl Bodies {
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// Takes a node if it is a joint, or a rigid body within the level's mask. Gives a body's number.
    pub fn add(&mut self, root: &Gd<Node>, node: &Gd<Node>, mask: u32) -> Result<Option<usize>, String> {
        self.joints.extend(node.clone().try_cast().ok());
        let body = node.clone().try_cast::<RigidBody3D>().ok();
        let Some(body) = body.filter(|body| body.get_collision_layer() & mask != 0) else { return Ok(None) };
        let number = self.assembly.add_body(&body, &root.get_path_to(node).to_string())?;
        self.nodes.push(body);
        self.in_view.push(None);
        Ok(Some(number))
    }

    /// If a node is an instance of a type's `body_scene`, gives that type to `first`, the first body that it held.
    pub fn give_type(&mut self, game: &BakedGame, node: &Gd<Node>, first: usize) {
        let path = node.get_scene_file_path();
        let is_its = |scene: &Gd<PackedScene>| !path.is_empty() && scene.get_path() == path;
        let mut types = game.types.iter().zip(&game.core.spec().types);
        let Some((assets, kind)) = types.find(|(assets, _)| assets.body_scene.as_ref().is_some_and(is_its)) else {
            return;
        };
        self.assembly.scene.bodies[first].kind = Some(kind.name.clone());
        if assets.view_scene.is_some() {
            let count = kind.body.as_ref().map_or(0, |scene| scene.bodies.len());
            self.in_view[first..].iter_mut().zip(0..count).for_each(|(place, after)| *place = Some(after));
        }
    }

    /// Adds the joints, now that all the bodies are known. Gives each that is left out, and why.
    pub fn join(&mut self) -> Vec<(Gd<Node>, String)> {
        let add = |joint: Gd<Joint3D>| self.assembly.add_joint(&joint).err().map(|fault| (joint.upcast(), fault));
        std::mem::take(&mut self.joints).into_iter().filter_map(add).collect()
    }

    /// Takes the nodes away from the engine's physics, and hides each until its entity is shown.
    pub fn finish(self) -> (BodyScene, Vec<BodyNode>) {
        let moves = |node: Gd<Node>| node.is_class("RigidBody3D") || PlatformNode::of(&node).is_some();
        let show = |(node, in_view): (Gd<RigidBody3D>, Option<usize>)| {
            let is_carried = std::iter::successors(node.get_parent(), |each| each.get_parent()).any(moves);
            let puppet = Puppet::new(node);
            (if is_carried { puppet.leave_parent() } else { puppet }, in_view)
        };
        let puppets: Vec<_> = self.nodes.into_iter().zip(self.in_view).map(show).collect();
        // Hiding runs scripts, which may free any node, so it comes last.
        puppets.iter().for_each(|(puppet, _)| puppet.set_present(false));
        let node = |(puppet, in_view): (Puppet, Option<usize>)| {
            in_view.map_or(BodyNode::Own(Rc::new(puppet)), BodyNode::InView)
        };
        (self.assembly.scene, puppets.into_iter().map(node).collect())
    }
}
