//! Lists what a packed scene holds without making an instance, which would run its scripts.

use std::collections::BTreeMap;

use godot::classes::Script;
use godot::classes::object::ConnectFlags;
use godot::prelude::*;

/// A scene, with those that it inherits and instances unfolded.
#[derive(Default)]
pub struct SceneOutline {
    /// The root comes first.
    pub nodes: Vec<OutlinedNode>,
    pub connections: Vec<OutlinedConnection>,
}

/// A signal that the scene connects.
pub struct OutlinedConnection {
    /// The path of the node that emits it.
    pub source: String,
    pub signal: String,
    pub method: String,
    pub is_deferred: bool,
}

/// One node, as an instance would have it.
pub struct OutlinedNode {
    /// From the root, which is ".".
    pub path: String,
    /// Its class in the engine.
    pub class: StringName,
    /// Its script, after every override.
    pub script: Option<Gd<Script>>,
    /// Its other properties that the scene sets.
    pub properties: BTreeMap<String, Variant>,
}

impl SceneOutline {
    /// Reads a scene. An empty one has no nodes.
    pub fn of(scene: &Gd<PackedScene>) -> Self {
        let mut outline = Self::default();
        outline.unfold(scene, ".");
        outline
    }

    fn unfold(&mut self, scene: &Gd<PackedScene>, root: &str) {
        let Some(state) = scene.get_state() else { return };
        for index in 0..state.get_node_count() {
            let (path, class) = (join(root, &state.get_node_path(index)), state.get_node_type(index));
            // An inherited scene's root is an instance of its base. An entry with neither overrides an earlier node.
            if let Some(instance) = state.get_node_instance(index) {
                self.unfold(&instance, &path);
            } else if !class.is_empty() {
                self.nodes.push(OutlinedNode { path: path.clone(), class, script: None, properties: BTreeMap::new() });
            }
            let Some(node) = self.nodes.iter_mut().rfind(|node| node.path == path) else { continue };
            for property in 0..state.get_node_property_count(index) {
                let value = state.get_node_property_value(index, property);
                match state.get_node_property_name(index, property).to_string() {
                    name if name == "script" => node.script = value.try_to().ok(),
                    name => drop(node.properties.insert(name, value)),
                }
            }
        }
        self.connections.extend((0..state.get_connection_count()).map(|index| OutlinedConnection {
            source: join(root, &state.get_connection_source(index)),
            signal: state.get_connection_signal(index).to_string(),
            method: state.get_connection_method(index).to_string(),
            is_deferred: state.get_connection_flags(index) as u64 & ConnectFlags::DEFERRED.ord() != 0,
        }));
    }
}

/// The groups that a scene's root is saved in, also by the scenes that it inherits.
pub fn root_groups(scene: &Gd<PackedScene>) -> Vec<String> {
    let Some(state) = scene.get_state().filter(|state| state.get_node_count() > 0) else { return Vec::new() };
    let mut groups = state.get_node_instance(0).as_ref().map(root_groups).unwrap_or_default();
    groups.extend(state.get_node_groups(0).as_slice().iter().map(GString::to_string));
    groups
}

/// Where a resource is saved, for a message.
pub fn file_of<T: Inherits<Resource>>(resource: &Gd<T>) -> String {
    let resource = resource.upcast_ref::<Resource>();
    let path = resource.get_path();
    if path.is_empty() { format!("an unsaved {}", resource.get_class()) } else { path.to_string() }
}

fn join(root: &str, path: &NodePath) -> String {
    let path = path.to_string();
    let steps: Vec<_> = root.split('/').chain(path.split('/')).filter(|step| !matches!(*step, "." | "")).collect();
    if steps.is_empty() { ".".into() } else { steps.join("/") }
}
