//! The editor plugin, which Godot starts with the extension, so that there is nothing to enable.

use godot::classes::{EditorPlugin, GDScript, IEditorPlugin};
use godot::prelude::*;

use super::export_check::TickwireExportCheck;
use super::settings;

const TOOLS: &str = "res://addons/tickwire/editor/tools.gd";

#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorPlugin)]
struct TickwireEditorPlugin {
    export_check: Option<Gd<TickwireExportCheck>>,
    base: Base<EditorPlugin>,
}

#[godot_api]
impl IEditorPlugin for TickwireEditorPlugin {
    fn enter_tree(&mut self) {
        let check = self.export_check.insert(TickwireExportCheck::new_gd()).clone();
        self.base_mut().add_export_plugin(&check);
    }

    fn exit_tree(&mut self) {
        if let Some(check) = self.export_check.take() {
            self.base_mut().remove_export_plugin(&check);
        }
    }

    fn build(&mut self) -> bool {
        self.base_mut().propagate_call("write_types_files");
        true
    }

    fn ready(&mut self) {
        settings::declare();
        match try_load::<GDScript>(TOOLS).ok().and_then(|mut script| script.instantiate(&[]).try_to::<Gd<Node>>().ok())
        {
            Some(tools) => self.base_mut().add_child(&tools),
            None => godot_warn!("Tickwire's editor tools are off, since {TOOLS} did not load. Copy the whole addon."),
        }
    }
}
