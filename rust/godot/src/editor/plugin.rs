//! The editor plugin, which Godot starts with the extension, so that there is nothing to enable.

use godot::classes::{EditorPlugin, GDScript, IEditorPlugin};
use godot::prelude::*;

use super::settings;

const TOOLS: &str = "res://addons/tickwire/editor/tools.gd";

#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorPlugin)]
struct TickwireEditorPlugin {
    base: Base<EditorPlugin>,
}

#[godot_api]
impl IEditorPlugin for TickwireEditorPlugin {
    fn ready(&mut self) {
        settings::declare();
        match try_load::<GDScript>(TOOLS).ok().and_then(|mut script| script.instantiate(&[]).try_to::<Gd<Node>>().ok())
        {
            Some(tools) => self.base_mut().add_child(&tools),
            None => godot_warn!("Tickwire's editor tools are off, since {TOOLS} did not load. Copy the whole addon."),
        }
    }
}
