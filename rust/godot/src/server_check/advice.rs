//! What cannot work on the server's thread, and what to use in its place.

use godot::classes::ClassDb;
use godot::classes::class_db::ApiType;
use godot::prelude::*;

pub const DEFERRED_CONNECTION: &str = "would call on the main thread; connect directly, and use the rules' `defer()`";
pub const AUTOLOAD: &str =
    "is an autoload, which lives on the main thread; reach it with `await call_main()` of the rules";
pub const MAIN_TREE: &str = "is in the main thread's tree; reach its nodes with `await call_main()` of the rules";
pub const STATIC_VARIABLE: &str = "is a static variable, which every thread and match shares without a lock; make it a \
                                   constant, or a variable of the rules that others read with `call_rules()`";
const INPUT: &str = "never has a player's input on the server; read the NetCommand in an ability, or send a message";
const TWEEN: &str = "never runs on the server; use `make_tween()` of an entity or of the rules";
const PLACEMENT: &str = "fails on a Node3D of the server; use that of its entity, or the rules' `transform_of()`";
const PHYSICS: &str = "needs Godot's physics, which the server lacks; use a NetArea or query the rules' `history`, \
                       and give an entity its type's `shape` or `body_scene`";
const VISUAL: &str = "is for players to see or hear, and unsafe on the server's thread; move it to the view scene";
const RPC: &str = "does not reach the server's nodes; use a field, or a NetMessage with `send_message()`";

/// For a method or a constant, however it is used.
pub fn for_name(name: &str) -> Option<&'static str> {
    Some(match name {
        "queue_free" => "would crash the server; use `despawn()` on an entity, or `free()` on another node",
        "get_tree" | "get_viewport" | "get_window" => {
            "finds nothing on the server; use `await wait()`, `make_tween()`, `get_nodes_in_group()` or `add_node()` \
             of the rules"
        }
        "get_main_loop" => MAIN_TREE,
        "tree_entered" | "tree_exiting" | "tree_exited" | "child_entered_tree" | "child_exiting_tree" => {
            "is never emitted on the server; use `ready`, or a signal of your own"
        }
        "call_deferred"
        | "set_deferred"
        | "call_deferred_thread_group"
        | "set_deferred_thread_group"
        | "notify_deferred_thread_group" => "would run on the main thread; use the rules' `defer()`",
        "CONNECT_DEFERRED" => DEFERRED_CONNECTION,
        "create_tween" | "bind_node" => TWEEN,
        "tween_subtween" => {
            "would step that tween twice on the server; chain its steps, or start it in a `tween_callback()`"
        }
        "global_transform"
        | "global_position"
        | "global_rotation"
        | "global_rotation_degrees"
        | "global_basis"
        | "get_global_transform"
        | "set_global_transform"
        | "get_global_position"
        | "set_global_position"
        | "get_global_rotation"
        | "set_global_rotation"
        | "get_global_basis"
        | "set_global_basis"
        | "global_translate"
        | "global_rotate"
        | "to_global"
        | "to_local" => PLACEMENT,
        "look_at" | "look_at_from_position" => {
            "fails on a Node3D of the server; turn its entity, or use `Transform3D.looking_at()` with `transform_of()`"
        }
        "get_world_3d"
        | "direct_space_state"
        | "PhysicsServer2D"
        | "PhysicsServer3D"
        | "PhysicsRayQueryParameters3D"
        | "PhysicsShapeQueryParameters3D"
        | "PhysicsPointQueryParameters3D" => PHYSICS,
        "RenderingServer" => VISUAL,
        "rpc" | "rpc_id" | "rpc_config" => RPC,
        _ => return None,
    })
}

/// Whether a class of the engine or of ours has a method or a property.
pub fn is_member(class: &str, name: &str) -> bool {
    let mut registry = ClassDb::singleton();
    registry.class_exists(class)
        && (registry.class_has_method(class, name) || !registry.class_get_property_getter(class, name).is_empty())
}

/// Whether a name that fails on the engine's nodes is one that an entity has of its own, such as `global_position`.
pub fn works_on_entities(name: &str) -> bool {
    is_member("NetEntity", name) && !is_member("Node", name)
}

/// For a name that is the engine's only where nothing comes before it.
pub fn for_bare_name(name: &str) -> Option<&'static str> {
    match name {
        "multiplayer" => Some(RPC),
        "Input" => Some(INPUT),
        _ => None,
    }
}

/// For a callback that a node's script defines.
pub fn for_callback(name: &str) -> Option<&'static str> {
    match name {
        "_process" | "_physics_process" => Some("is never called on the server; use `_tick`"),
        "_enter_tree" => Some("is never called on the server; use `_ready`"),
        "_exit_tree" => Some("is never called on the server; use `_notification` with `NOTIFICATION_PREDELETE`"),
        "_input" | "_unhandled_input" | "_unhandled_key_input" | "_shortcut_input" => Some(INPUT),
        _ => None,
    }
}

/// For a class of which a scene or a script makes an instance. Of the nodes, only those that are known to work pass.
pub fn for_class(class: &str) -> Option<&'static str> {
    const WORKING_NODES: [&str; 11] = [
        "Node",
        "Node3D",
        "Marker3D",
        "Path3D",
        "ResourcePreloader",
        "AnimationPlayer",
        "CollisionShape3D",
        "NetEntity",
        "NetRules",
        "NetArea",
        "NetTimer",
    ];
    /// Queries and areas take these. The engine's own loader makes them on any thread.
    const QUERY_SHAPES: [&str; 5] =
        ["BoxShape3D", "SphereShape3D", "CapsuleShape3D", "CylinderShape3D", "ConvexPolygonShape3D"];
    const FAMILIES: [(&[&str], &str); 13] = [
        (&["Timer"], "never runs on the server; change its type to NetTimer, or use `await wait()` of the rules"),
        (&["Tween"], TWEEN),
        (&["AnimationMixer"], "never runs on the server; use an AnimationPlayer, or the type's `rig`"),
        (&["Area3D"], "needs Godot's physics, which the server lacks; change its type to NetArea"),
        (&["PathFollow3D"], "never moves on the server; use `sample_path()` of the rules"),
        (&["CollisionObject3D", "CollisionPolygon3D", "RayCast3D", "ShapeCast3D"], PHYSICS),
        (&["Joint3D", "SpringArm3D", "Shape3D", "World3D"], PHYSICS),
        (&["VisualInstance3D", "GridMap", "Camera3D", "CanvasItem", "Viewport", "AudioStreamPlayer3D"], VISUAL),
        (&["Mesh", "MultiMesh", "Material", "Shader", "Texture", "AudioStreamPlayer", "CanvasLayer"], VISUAL),
        (&["MultiplayerSynchronizer", "MultiplayerSpawner"], RPC),
        (
            &["HTTPRequest"],
            "fails on the server; make the request in a function on the main thread, with `await call_main()`",
        ),
        (&["NavigationAgent3D", "NavigationRegion3D"], "does nothing on the server; use a bot and `set_bot_goal()`"),
        (&["Node"], "does nothing outside a running tree; do its work in `_tick`, or move it to the view scene"),
    ];
    let registry = ClassDb::singleton();
    if WORKING_NODES.contains(&class) || QUERY_SHAPES.contains(&class) || !registry.class_exists(class) {
        return None;
    }
    // What another extension's class does is unknown, so it is judged by the engine's class beneath it.
    let is_ours = class.starts_with("Net") || matches!(class, "PredictionDriver" | "VoiceRelay");
    if !is_ours && registry.class_get_api_type(class) == ApiType::EXTENSION {
        return for_class(&registry.get_parent_class(class).to_string());
    }
    let is_among = |bases: &[&str]| bases.iter().any(|&base| registry.is_parent_class(class, base));
    FAMILIES.into_iter().find(|(bases, _)| is_among(bases)).map(|(_, advice)| advice)
}
