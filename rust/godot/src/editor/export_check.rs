//! Runs the check of the server's scripts at export, since an exported game has no source left to read.

use std::collections::HashSet;

use godot::classes::editor_export_platform::ExportMessageType;
use godot::classes::{ClassDb, EditorExportPlugin, Engine, IEditorExportPlugin, Os, ResourceLoader, SceneTree, Script};
use godot::prelude::*;

use crate::game::scene_outline::SceneOutline;
use crate::server_check::{Survey, export_verdict, resources_in, stored_properties};

const EXTENSIONS: [&str; 5] = ["gd", "tscn", "scn", "tres", "res"];
const SERVER_CLASSES: [&str; 3] = ["NetRules", "NetEntity", "NetAbility"];
/// The editor's flags that export and then quit.
const EXPORT_FLAGS: [&str; 4] = ["--export-release", "--export-debug", "--export-pack", "--export-patch"];

#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorExportPlugin)]
pub(super) struct TickwireExportCheck {
    survey: Option<Survey>,
    problems: Vec<String>,
    /// How many verdicts the pack has.
    verdicts: usize,
    base: Base<EditorExportPlugin>,
}

#[godot_api]
impl IEditorExportPlugin for TickwireExportCheck {
    // Export plugins run in the order of their names, and the one that compiles scripts is "GDScript".
    fn get_name(&self) -> GString {
        "ATickwireCheck".into()
    }

    fn export_file(&mut self, path: GString, _type: GString, _features: PackedStringArray) {
        let is_readable = EXTENSIONS.contains(&path.get_extension().to_string().as_str());
        let Some(resource) = is_readable.then(|| ResourceLoader::singleton().load(&path)).flatten() else { return };
        let parts = server_parts(resource);
        if parts.is_empty() {
            return;
        }
        // A later file may show that a name was the game's own after all.
        let problems = self.survey.get_or_insert_with(Survey::new).run(parts);
        if problems != self.problems {
            self.verdicts += 1;
            let (file, text) = (export_verdict(self.verdicts), problems.join("\n") + "\n");
            self.base_mut().add_file(&file, &text.as_bytes().into(), false);
            self.problems = problems;
        }
    }

    fn export_end(&mut self) {
        (self.survey, self.verdicts) = (None, 0);
        let problems = std::mem::take(&mut self.problems);
        if let Some(mut platform) = self.base().get_export_platform() {
            problems.iter().for_each(|problem| platform.add_message(ExportMessageType::ERROR, "Tickwire", problem));
        }
        // A plugin cannot stop an export, and from the command line the editor would quit with 0 in spite of the errors.
        let flags = Os::singleton().get_cmdline_args();
        let is_command = flags.as_slice().iter().any(|flag| EXPORT_FLAGS.contains(&flag.to_string().as_str()));
        let tree = Engine::singleton().get_main_loop().and_then(|main| main.try_cast::<SceneTree>().ok());
        if let Some(mut tree) = tree.filter(|_| !problems.is_empty() && is_command) {
            tree.call_deferred("quit", &[1.to_variant()]);
        }
    }

    fn customize_resource(&mut self, _resource: Gd<Resource>, _path: GString) -> Option<Gd<Resource>> {
        None
    }

    fn customize_scene(&mut self, _scene: Gd<Node>, _path: GString) -> Option<Gd<Node>> {
        None
    }

    fn get_customization_configuration_hash(&self) -> u64 {
        0
    }
}

fn is_for_a_weapon(script: &Gd<Script>) -> bool {
    script.get_instance_base_type() == "NetWeapon" && crate::game::decides_shots(script)
}

/// What a file holds for a server. A game may be put together by code, so each part is known by its class.
fn server_parts(file: Gd<Resource>) -> Vec<Gd<Resource>> {
    let is_for_server =
        |class: &StringName| SERVER_CLASSES.iter().any(|&base| ClassDb::singleton().is_parent_class(class, base));
    let (mut parts, mut seen, mut waiting) = (Vec::new(), HashSet::new(), vec![file.clone()]);
    while let Some(resource) = waiting.pop() {
        if !seen.insert(resource.instance_id()) || !(resource == file || resource.is_built_in()) {
            continue;
        }
        if let Ok(script) = resource.clone().try_cast::<Script>() {
            parts.extend(
                (is_for_server(&script.get_instance_base_type()) || is_for_a_weapon(&script)).then_some(resource),
            );
        } else if let Ok(scene) = resource.clone().try_cast::<PackedScene>() {
            let nodes = SceneOutline::of(&scene).nodes;
            parts.extend(nodes.first().is_some_and(|root| is_for_server(&root.class)).then_some(resource));
            waiting.extend(nodes.iter().flat_map(|node| node.properties.values()).flat_map(resources_in));
        } else if resource.is_class("NetAbility") || resource.get_script().is_some_and(|it| is_for_a_weapon(&it)) {
            parts.push(resource);
        } else if resource.get_script().is_some() || resource.is_class("NetEntityType") || resource.is_class("NetGame")
        {
            waiting.extend(stored_properties(&resource).iter().flat_map(|name| resources_in(&resource.get(name))));
        }
    }
    parts
}
