//! Checks the names by which scripts reach fields, and finds names for abilities.

use godot::classes::{ClassDb, Script};
use godot::prelude::*;
use tickwire_wire::{Field, printable};

use super::one_of;
use crate::ability::NetAbility;

/// Each half of an ability's name is cut to this, so that both and a number fit the core's limit.
const HALF_NAME_BYTES: usize = 28;

/// Games had fields of these names before our classes had the properties. Such a field hides it.
pub(super) const MAY_BE_HIDDEN: [&str; 6] =
    ["arsenal", "speed_scale", "gravity_scale", "eye_offset", "linear_velocity", "angular_velocity"];

/// Checks that each field can be a property of each of these classes.
pub fn check_fields(fields: &[Field], classes: &[&str]) -> Result<(), String> {
    if let Some(field) = fields.iter().find(|field| !is_identifier(&field.name)) {
        let advice = "set `field_name` to letters, digits and underscores, with no digit first";
        return Err(format!("field \"{}\": scripts could not write its name; {advice}", field.name));
    }
    let registry = ClassDb::singleton();
    for &class in classes.iter().filter(|&&class| registry.class_exists(class)) {
        let listed = registry.class_get_property_list(class);
        // Inspector groups are listed too, without a type. Every object has `script`, which is not listed.
        let typed = listed.iter_shared().filter(|property| property.at("type") != 0.to_variant());
        let properties: Vec<_> = typed.map(|property| property.at("name").to_string()).collect();
        for Field { name, .. } in fields {
            let member = match name {
                _ if MAY_BE_HIDDEN.contains(&name.as_str()) => continue,
                _ if name == "script" || properties.contains(name) => "property",
                _ if registry.class_has_method(class, name) => "method",
                _ if registry.class_has_signal(class, name) => "signal",
                _ => continue,
            };
            return Err(format!("field \"{name}\": {class} already has a {member} of that name; rename the field"));
        }
    }
    Ok(())
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|each| each.is_alphanumeric() || each == '_')
}

/// A script's class, or else its file.
pub fn title_of(script: &Gd<Script>) -> String {
    let path = script.get_path().to_string();
    let file = path.rsplit('/').next().and_then(|file| file.split('.').next()).unwrap_or_default();
    let class = script.get_global_name().to_string();
    [class.as_str(), file].into_iter().find(|title| !title.is_empty()).unwrap_or("unnamed").into()
}

/// Has an ability that has no label show its script in the inspector's arrays.
pub fn label_ability(mut ability: Gd<NetAbility>) {
    if let Some(script) = ability.get_script().filter(|script| ability.get_name().is_empty() && !script.is_built_in()) {
        ability.set_name(&title_of(&script));
    }
}

/// The names by which a server and a client compare a type's abilities: each one's script, and its action.
pub fn of_abilities(abilities: &[Gd<NetAbility>], actions: &[&str]) -> Result<Vec<String>, String> {
    let mut names = Vec::new();
    for (index, ability) in abilities.iter().enumerate() {
        let script = ability.get_script().ok_or_else(|| {
            format!("`abilities[{index}]` has no script; attach one that extends NetAbility and has `_command`")
        })?;
        let title = title_of(&script);

        let mut name = printable(&title, HALF_NAME_BYTES);
        let action = ability.bind().run_on.to_string();
        if actions.contains(&action.as_str()) {
            name = format!("{name} on {}", printable(&action, HALF_NAME_BYTES));
        } else if !action.is_empty() {
            let advice = format!("add it to the game's `actions`, or {}", one_of(actions.iter().copied()));
            return Err(format!("ability \"{title}\": `run_on` is \"{action}\", which is not an action; {advice}"));
        }
        names.push(if names.contains(&name) { format!("{name} #{index}") } else { name });
    }
    Ok(names)
}
