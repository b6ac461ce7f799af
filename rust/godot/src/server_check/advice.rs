//! What cannot work on the server's thread, and what to use in its place.

use godot::classes::ClassDb;
use godot::prelude::*;

pub const DEFERRED_CONNECTION: &str = "would call on the main thread; connect directly, and use the rules' `defer()`";
const TIMER: &str = "never runs on the server; use `await wait()` of the rules, or count in `_tick`";
const PHYSICS: &str = "needs Godot's physics, which the server lacks; query the rules' `history`, \
                       and make an entity solid with its type's `shape`";
const VISUAL: &str = "is for players to see or hear, and unsafe on the server's thread; move it to the view scene";
const RPC: &str = "does not reach the server's nodes; use a field, or a NetMessage with `send_message()`";

/// For a method or a constant, however it is used.
pub fn for_name(name: &str) -> Option<&'static str> {
    Some(match name {
        "queue_free" => "would crash the server; use `despawn()` on an entity, or `free()` on another node",
        "get_tree" | "get_viewport" | "get_window" => {
            "finds nothing on the server; use `await wait()`, `get_nodes_in_group()` or `add_node()` of the rules"
        }
        "call_deferred" | "set_deferred" | "call_deferred_thread_group" | "set_deferred_thread_group" => {
            "would run on the main thread; use the rules' `defer()`"
        }
        "CONNECT_DEFERRED" => DEFERRED_CONNECTION,
        "create_tween" => TIMER,
        "global_transform"
        | "global_position"
        | "global_rotation"
        | "global_rotation_degrees"
        | "global_basis"
        | "get_global_transform"
        | "set_global_transform"
        | "get_global_position"
        | "set_global_position"
        | "global_translate"
        | "global_rotate"
        | "to_global"
        | "to_local" => {
            "fails on the server; use an entity's `position` or `transform`, or the rules' `transform_of()`"
        }
        "look_at" | "look_at_from_position" => {
            "fails on the server; set an entity's `yaw`, or use `Transform3D.looking_at()` with `transform_of()`"
        }
        "get_world_3d"
        | "direct_space_state"
        | "PhysicsServer3D"
        | "PhysicsRayQueryParameters3D"
        | "PhysicsShapeQueryParameters3D"
        | "PhysicsPointQueryParameters3D" => PHYSICS,
        "RenderingServer" => VISUAL,
        "rpc" | "rpc_id" | "rpc_config" => RPC,
        _ => return None,
    })
}

/// For a callback that a node's script defines.
pub fn for_callback(name: &str) -> Option<&'static str> {
    match name {
        "_process" | "_physics_process" => Some("is never called on the server; use `_tick`"),
        "_enter_tree" => Some("is never called on the server; use `_ready`"),
        _ => None,
    }
}

/// For a class of which a scene or a script makes an instance.
pub fn for_class(class: &str) -> Option<&'static str> {
    const FAMILIES: [(&[&str], &str); 4] = [
        (&["Timer", "Tween"], TIMER),
        (&["CollisionObject3D", "CollisionShape3D", "CollisionPolygon3D", "RayCast3D", "ShapeCast3D"], PHYSICS),
        (&["VisualInstance3D", "Mesh", "GridMap", "Camera3D", "CanvasItem", "Viewport", "AudioStreamPlayer3D"], VISUAL),
        (&["MultiplayerSynchronizer", "MultiplayerSpawner"], RPC),
    ];
    let registry = ClassDb::singleton();
    let is_among = |bases: &[&str]| bases.iter().any(|&base| registry.is_parent_class(class, base));
    FAMILIES.into_iter().find(|(bases, _)| registry.class_exists(class) && is_among(bases)).map(|(_, advice)| advice)
}
