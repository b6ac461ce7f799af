//! The faces that a dedicated server's export keeps in place of the meshes that it strips.
//!
//! `addons/tickwire/editor/kept_faces.gd` stores them on the level's root, since an export saves no change to the nodes
//! of a scene that the level instances.

use godot::prelude::*;

/// On the root, faces by node path. Once handed out, each node's own.
const BY_PATH: &str = "_tickwire_kept_faces";
const OWN: &str = "_tickwire_faces";

/// Gives each node the faces that were kept for it.
pub(super) fn hand_out(level: &Node) {
    let kept = level.has_meta(BY_PATH).then(|| level.get_meta(BY_PATH).try_to::<VarDictionary>().ok()).flatten();
    for (path, faces) in kept.unwrap_or_default().iter_shared() {
        if let Some(mut node) = path.try_to::<NodePath>().ok().and_then(|path| level.get_node_or_null(&path)) {
            node.set_meta(OWN, &faces);
        }
    }
}

/// A mesh instance's or a CSG root's faces, if they were kept.
pub(super) fn of(node: &Node) -> Option<PackedVector3Array> {
    node.has_meta(OWN).then(|| node.get_meta(OWN).try_to().ok()).flatten()
}
