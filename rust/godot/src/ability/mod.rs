//! A game's predicted logic.

use godot::prelude::*;

/// Predicted game logic.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct NetAbility {
    /// The action that wakes it.
    #[export]
    pub run_on: StringName,
}
