//! Godot's rigid bodies, wheels and joints: baking them, showing them, and the calls that scripts make on them.

mod assembly;
mod calls;
mod describe;
mod frame;
mod joints;
mod puppet;
mod shapes;
mod stand_in;

pub use assembly::{Assembly, bake_scene};
pub(crate) use calls::body_calls;
pub use calls::{Property, Pushed, not_a_body};
use frame::Frame;
use godot::classes::{ProjectSettings, RigidBody3D};
use godot::prelude::*;
pub use puppet::Puppet;
use tickwire_physics::Settings;
use tickwire_session::EntityType;

use crate::convert::vec3;

pub fn is_body(kind: Option<&EntityType>) -> bool {
    kind.is_some_and(|kind| kind.body.is_some())
}

/// The gravity and damping of the project's settings.
pub fn project_settings() -> Result<Settings, String> {
    let setting = |name: &str| ProjectSettings::singleton().get_setting_with_override(&format!("physics/3d/{name}"));
    let unusable = |name: &str| format!("the project setting `physics/3d/{name}` is not finite; reset it");
    let number = |name: &str| {
        let number = setting(name).try_to_relaxed::<f32>().ok();
        number.filter(|number| number.is_finite()).ok_or_else(|| unusable(name))
    };
    let down = setting("default_gravity_vector").try_to::<Vector3>().ok().filter(|down| down.is_finite());
    Ok(Settings {
        gravity: vec3(down.ok_or_else(|| unusable("default_gravity_vector"))?) * number("default_gravity")?,
        linear_damping: number("default_linear_damp")?.max(0.0),
        angular_damping: number("default_angular_damp")?.max(0.0),
        ..Settings::default()
    })
}

/// A node and its descendants, in the order of the tree.
fn nodes_from(root: &Gd<Node>) -> Vec<Gd<Node>> {
    let below = root.find_children_ex("*").owned(false).done();
    std::iter::once(root.clone()).chain(below.iter_shared()).collect()
}

/// The rigid bodies at and under a node, in the order in which a bake numbers them.
pub fn bodies_from(root: &Gd<Node>) -> Vec<Gd<RigidBody3D>> {
    nodes_from(root).into_iter().filter_map(|node| node.try_cast().ok()).collect()
}

/// The instance of a scene under a node.
pub fn instance_under(root: &Gd<Node>, scene: &Gd<PackedScene>) -> Option<Gd<Node>> {
    let path = Some(scene.get_path()).filter(|path| !path.is_empty())?;
    nodes_from(root).into_iter().find(|node| node.get_scene_file_path() == path)
}
