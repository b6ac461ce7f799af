//! Builds the physics nodes of a scene without instancing it, which would run its scripts and make its meshes.

use godot::classes::ClassDb;
use godot::prelude::*;

use crate::game::scene_outline::{OutlinedNode, SceneOutline};

/// What is made as its own class. Any other node keeps only its name and place.
const PHYSICAL: [&str; 5] = ["PhysicsBody3D", "CollisionShape3D", "CollisionPolygon3D", "VehicleWheel3D", "Joint3D"];

/// A tree of nodes that is in no scene tree. Dropping it frees them.
pub(super) struct StandIn {
    pub root: Gd<Node>,
}

impl StandIn {
    /// An empty scene has none.
    pub fn of(scene: &Gd<PackedScene>) -> Option<Self> {
        let outline = SceneOutline::of(scene);
        let (first, rest) = outline.nodes.split_first()?;
        let root = make(first);
        for outlined in rest {
            let (parent, name) = outlined.path.rsplit_once('/').unwrap_or((".", &outlined.path));
            let Some(mut parent) = root.get_node_or_null(parent) else { continue };
            let mut node = make(outlined);
            node.set_name(name);
            parent.add_child(&node);
            // A joint may name its bodies as `%Cab`.
            node.set_owner(&root);
        }
        // Whoever spawns a scene replaces its root's place, and keeps its scale.
        if let Ok(mut root) = root.clone().try_cast::<Node3D>() {
            root.set_position(Vector3::ZERO);
            root.set_rotation(Vector3::ZERO);
        }
        Some(Self { root })
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.root.clone().free();
    }
}

fn make(outlined: &OutlinedNode) -> Gd<Node> {
    let registry = ClassDb::singleton();
    let extends =
        |base: &str| registry.class_exists(&outlined.class) && registry.is_parent_class(&outlined.class, base);
    let is_physical = PHYSICAL.into_iter().any(extends) && registry.can_instantiate(&outlined.class);
    let own = is_physical.then(|| registry.instantiate(&outlined.class).try_to().ok()).flatten();
    let mut node =
        own.unwrap_or_else(|| if extends("Node3D") { Node3D::new_alloc().upcast() } else { Node::new_alloc() });
    // The engine refuses a `center_of_mass` that comes before its mode.
    let (modes, others): (Vec<_>, Vec<_>) = outlined.properties.iter().partition(|(name, _)| name.ends_with("_mode"));
    modes.into_iter().chain(others).for_each(|(name, value)| node.set(name.as_str(), value));
    node
}
