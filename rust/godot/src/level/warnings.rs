//! Finds what a bake would say of a level's nodes, without changing them or building any collision.

use godot::classes::PhysicsBody3D;
use godot::prelude::*;

use super::bake::{NESTED_PLATFORM, NO_COLLIDER, NO_COLLISION, RIDING_TRIGGER, Within};
use super::bodies::{Bodies, left_out};
use super::colliders::{Colliders, Options};
use super::piece::NetPiece;
use super::spawn::NetSpawn;
use super::{NetLevel, NetPlatform, NetTrigger};
use crate::editor::{as_warnings, first_few, is_scene_root};

pub(super) fn of_level(level: &Gd<Node>, options: Options) -> PackedStringArray {
    let (is_solid, mut faults) = survey(level, Within::default(), options);
    faults.extend(first_few(survey_bodies(level, options)));
    if !is_solid && options.mask != 0 {
        faults.insert(0, NO_COLLISION.into());
    }
    as_warnings(faults)
}

pub(super) fn of_platform(platform: &Gd<Node>) -> PackedStringArray {
    let level = ancestor::<NetLevel>(platform);
    let options = level.map_or(Options { mask: u32::MAX, from_meshes: false }, |level| level.bind().options());
    let (is_solid, mut faults) = survey(platform, Within { platform: true, ..Within::default() }, options);
    faults.extend((!is_solid).then(|| NO_COLLIDER.into()));
    faults.extend(misplacement(platform, NESTED_PLATFORM));
    as_warnings(faults)
}

pub(super) fn of_trigger(trigger: &NetTrigger) -> PackedStringArray {
    let no_volume = "the trigger has no shape; add a CollisionShape3D with a box, a sphere or a capsule under it";
    let fault =
        trigger.bake(String::new()).map_or_else(Some, |baked| baked.shapes.is_empty().then(|| no_volume.into()));
    as_warnings(fault.into_iter().chain(misplacement(&trigger.to_gd().upcast(), RIDING_TRIGGER)))
}

fn misplacement(node: &Gd<Node>, on_platform: &str) -> Option<String> {
    if ancestors(node).any(|each| is_platform(&each)) {
        return Some(on_platform.into());
    }
    outside_level(node)
}

pub(super) fn of_spawn(spawn: &Gd<Node>, faults: Vec<String>) -> PackedStringArray {
    as_warnings(first_few(faults).into_iter().chain(outside_level(spawn)))
}

fn outside_level(node: &Gd<Node>) -> Option<String> {
    (!is_scene_root(node) && ancestor::<NetLevel>(node).is_none())
        .then(|| format!("a {} works only under a NetLevel; move it, or instance this scene in one", node.get_class()))
}

fn ancestor<T: Inherits<Node>>(node: &Gd<Node>) -> Option<Gd<T>> {
    ancestors(node).find_map(|each| each.try_cast().ok())
}

fn ancestors(node: &Gd<Node>) -> impl Iterator<Item = Gd<Node>> {
    std::iter::successors(node.get_parent(), |each| each.get_parent())
}

fn is_platform(node: &Gd<Node>) -> bool {
    node.clone().try_cast::<NetPlatform>().is_ok() || node.clone().try_cast::<NetPiece>().is_ok()
}

/// Whether anything under a node is solid, and the colliders that would be left out. Platforms speak for themselves.
fn survey(root: &Gd<Node>, within: Within, options: Options) -> (bool, Vec<String>) {
    let (mut colliders, mut faults, mut has_platform) = (Colliders::dry(options), Vec::new(), false);
    let children = |node: &Gd<Node>, within| node.get_children().iter_shared().map(|child| (child, within)).collect();
    let mut pending: Vec<_> = children(root, within);
    pending.reverse();
    while let Some((node, mut within)) = pending.pop() {
        if is_platform(&node) {
            has_platform = true;
            continue;
        }
        within.trigger |= node.clone().try_cast::<NetTrigger>().is_ok();
        within.moving_body |= node.is_class("RigidBody3D");
        if let Ok(Some(skipped)) = colliders.add(&node, within) {
            faults.push(format!("\"{}\" is left out of the collision: {skipped}", root.get_path_to(&node)));
            within.moving_body |= node.clone().try_cast::<PhysicsBody3D>().is_ok();
        }
        pending.extend(Vec::into_iter(children(&node, within)).rev());
    }
    (colliders.met > 0 || has_platform, first_few(faults))
}

/// The rigid bodies and joints that would be left out.
fn survey_bodies(level: &Gd<Node>, options: Options) -> Vec<String> {
    let mut bodies = Bodies::default();
    // A NetSpawn's preview may hold bodies too, but those are no part of the level.
    let is_placed = |node: &Gd<Node>| ancestor::<NetSpawn>(node).is_none();
    let nodes = level.find_children_ex("*").owned(false).done();
    let add = |node: Gd<Node>| bodies.add(level, &node, options.mask).err().map(|fault| (node, fault));
    let mut faults: Vec<_> = nodes.iter_shared().filter(is_placed).filter_map(add).collect();
    faults.extend(bodies.join());
    faults.iter().map(|(node, fault)| format!("\"{}\" is {}", level.get_path_to(node), left_out(fault))).collect()
}
