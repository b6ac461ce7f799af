//! Finds the parts of a model among its nodes, inside a tree or not.

use godot::classes::{Animation, AnimationMixer, AnimationTree, Skeleton3D};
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

/// The mixer whose animations and root node a mixer uses. A tree copies its player's only on entering the scene tree.
pub fn library_of(mixer: &Gd<AnimationMixer>) -> Gd<AnimationMixer> {
    let path = mixer.clone().try_cast::<AnimationTree>().ok().map(|tree| tree.get_animation_player());
    let player = path.filter(|path| !path.is_empty()).and_then(|path| mixer.get_node_or_null(&path)?.try_cast().ok());
    player.unwrap_or_else(|| mixer.clone())
}

/// The bone of a skeleton that one of a mixer's track paths names.
pub fn bone_at(mixer: &Gd<AnimationMixer>, path: &NodePath, skeleton: &Gd<Skeleton3D>) -> Option<String> {
    let target = mixer.get_node_or_null(&mixer.get_root_node())?.get_node_or_null(path)?;
    let is_bone = target.instance_id() == skeleton.instance_id() && path.get_subname_count() == 1;
    is_bone.then(|| path.get_subname(0).to_string())
}

/// The enabled tracks through which a mixer moves a skeleton's bones, each with its bone's name.
pub fn bone_tracks(
    mixer: &Gd<AnimationMixer>,
    animation: &Gd<Animation>,
    skeleton: &Gd<Skeleton3D>,
) -> impl Iterator<Item = (i32, String)> {
    let tracks = (0..animation.get_track_count()).filter(|&track| animation.track_is_enabled(track));
    tracks.filter_map(|track| Some((track, bone_at(mixer, &animation.track_get_path(track), skeleton)?)))
}

/// Whether any animation of a player or a tree moves a skeleton's bones.
pub fn animates(mixer: &Gd<AnimationMixer>, skeleton: &Gd<Skeleton3D>) -> bool {
    let mixer = library_of(mixer);
    let names = mixer.get_animation_list();
    let mut animations = names.as_slice().iter().filter_map(|name| mixer.get_animation(&StringName::from(name)));
    animations.any(|animation| bone_tracks(&mixer, &animation, skeleton).next().is_some())
}
