//! Finds the parts of a model among its nodes, inside a tree or not.

use godot::classes::{Animation, AnimationMixer, Skeleton3D};
use godot::prelude::*;

/// Every node of a class at or under `root`, in the order of the scene dock.
pub fn find_all<T: Inherits<Node>>(root: &Gd<Node>) -> Vec<Gd<T>> {
    let mut found = Vec::new();
    let mut pending = vec![root.clone()];
    while let Some(node) = pending.pop() {
        pending.extend((0..node.get_child_count()).rev().filter_map(|child| node.get_child(child)));
        found.extend(node.try_cast::<T>());
    }
    found
}

/// The enabled tracks through which a mixer moves a skeleton's bones, each with its bone's name.
pub fn bone_tracks(
    mixer: &Gd<AnimationMixer>,
    animation: &Gd<Animation>,
    skeleton: &Gd<Skeleton3D>,
) -> impl Iterator<Item = (i32, String)> {
    let root = mixer.get_node_or_null(&mixer.get_root_node());
    (0..animation.get_track_count()).filter_map(move |track| {
        let path = animation.track_get_path(track);
        let target = root.as_ref()?.get_node_or_null(&path)?;
        let moves_bone = target.instance_id() == skeleton.instance_id() && path.get_subname_count() == 1;
        (moves_bone && animation.track_is_enabled(track)).then(|| (track, path.get_subname(0).to_string()))
    })
}
