//! Checks that a game's scenes and scripts are of the classes that their roles need.

use godot::classes::{ClassDb, Script};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use tickwire_wire::Field;

use super::scene_outline::{SceneOutline, file_of};

/// Checks that the scene in a property has a root of `class`, on which each of `fields` can be reached.
pub fn check_scene(
    scene: Option<&Gd<PackedScene>>,
    property: &str,
    class: &str,
    fields: &[Field],
) -> Result<(), String> {
    let Some(scene) = scene else { return Ok(()) };
    let place = format!("`{property}` ({})", file_of(scene));
    let outline = SceneOutline::of(scene);
    let root = outline.nodes.first().ok_or_else(|| format!("{place} is empty; give it a {class} as its root"))?;
    if !extends(&root.class, class) {
        return Err(format!("the root of {place} is a {}; change its type to {class}", root.class));
    }
    let Some(script) = &root.script else { return Ok(()) };
    let variables = variables_of(script);
    match fields.iter().find(|field| variables.contains(&field.name)) {
        None => Ok(()),
        Some(Field { name, .. }) => Err(format!(
            "the variable \"{name}\" of {} would hide the field of that name; remove it, and write `self.{name}`",
            file_of(script)
        )),
    }
}

/// Checks that a script can run as a game's rules.
pub fn check_rules(script: &Gd<Script>) -> Result<(), String> {
    let (base, file) = (script.get_instance_base_type(), file_of(script));
    if base.is_empty() {
        Err(format!("`rules_script` ({file}) does not compile; correct the errors that Godot printed for it"))
    } else if !extends(&base, "NetRules") {
        Err(format!("`rules_script` ({file}) extends {base}; start it with `extends NetRules`"))
    } else {
        Ok(())
    }
}

fn extends(class: &StringName, base: &str) -> bool {
    ClassDb::singleton().is_parent_class(class, base)
}

/// The variables of a script and of those that it extends.
fn variables_of(script: &Gd<Script>) -> Vec<String> {
    let is_variable = |property: &VarDictionary| {
        property
            .at("usage")
            .try_to()
            .is_ok_and(|usage: PropertyUsageFlags| usage.is_set(PropertyUsageFlags::SCRIPT_VARIABLE))
    };
    let properties = script.get_script_property_list();
    properties.iter_shared().filter(is_variable).map(|property| property.at("name").to_string()).collect()
}
