//! Checks that a game's scenes and scripts can be made, and are of the classes that their roles need.

use std::ops::RangeInclusive;

use godot::builtin::AnyArray;
use godot::classes::{ClassDb, Script};
use godot::prelude::*;
use godot::register::info::{MethodFlags, PropertyUsageFlags};
use tickwire_wire::Field;

use super::scene_outline::{SceneOutline, file_of};
use super::types_file::is_typed_class;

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
    let mut variables = variables_of(script);
    // A typed class's variables lead to the fields.
    let lineage = std::iter::successors(Some(script.clone()), |script| script.get_base_script());
    let typed = lineage.filter(is_typed_class).last().map_or(Vec::new(), |class| variables_of(&class));
    variables.retain(|variable| !typed.contains(variable));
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
    check_script(script, "NetRules").map_err(|fault| format!("`rules_script` ({}) {fault}", file_of(script)))?;
    check_callbacks(script, "NetRules")
}

/// Checks that a copy of an ability can be made.
pub fn check_ability(script: &Gd<Script>) -> Result<(), String> {
    let file = file_of(script);
    check_script(script, "NetAbility").map_err(|fault| format!("the ability {file} {fault}"))?;
    check_callbacks(script, "NetAbility")
}

/// Whether a weapon's script is one that the server runs. One that does not compile may be.
pub fn decides_shots(script: &Gd<Script>) -> bool {
    method_of(script, "_fire").is_some() || !compiles(script)
}

/// Checks that a copy of such a weapon can be made.
pub fn check_weapon(script: &Gd<Script>) -> Result<(), String> {
    check_script(script, "NetWeapon").map_err(|fault| format!("its script {} {fault}", file_of(script)))?;
    check_callbacks(script, "NetWeapon")
}

/// Checks that every node of a server's scene would get its script. The engine would make the node without it.
pub fn check_server_scene(scene: &Gd<PackedScene>) -> Result<(), String> {
    for node in SceneOutline::of(scene).nodes {
        let place = format!("`server_scene` ({}), node \"{}\"", file_of(scene), node.path);
        if !ClassDb::singleton().class_exists(&node.class) {
            return Err(format!("{place}: there is no class {}; install what provides it", node.class));
        }
        if let Some(script) = &node.script {
            let checked = check_script(script, &node.class.to_string());
            checked.map_err(|fault| format!("{place}: {} {fault}", file_of(script)))?;
            check_callbacks(script, "NetEntity")?;
        }
    }
    Ok(())
}

/// Whether Godot has compiled a script. The editor makes instances only of tool scripts, so it can tell less.
pub fn compiles(script: &Gd<Script>) -> bool {
    let is_usable = script.can_instantiate() || script.is_abstract() || godot::init::is_editor_hint();
    is_usable && !script.get_instance_base_type().is_empty()
}

/// Checks that an object of a class can be made with a script, and without arguments.
fn check_script(script: &Gd<Script>, class: &str) -> Result<(), String> {
    let base = script.get_instance_base_type();
    let fits = match class {
        "NetRules" => extends(&base, class),
        _ => extends(&class.into(), &base.to_string()),
    };
    if !compiles(script) {
        Err("does not compile; correct the errors that Godot printed for it".into())
    } else if !fits {
        Err(format!("extends {base}; start it with `extends {class}`"))
    } else if script.is_abstract() {
        Err("is abstract; use a script that extends it".into())
    } else if method_of(script, "_init").is_some_and(|init| *argument_counts(&init).start() > 0) {
        Err("cannot be made, since its `_init` needs arguments; remove them, or give them defaults".into())
    } else {
        Ok(())
    }
}

/// Checks that each callback of a class that the script defines can be called. The engine checks only those that the
/// script's own base declares, and a call that does not fit would do nothing.
fn check_callbacks(script: &Gd<Script>, class: &str) -> Result<(), String> {
    let declared = ClassDb::singleton().class_get_method_list_ex(class).no_inheritance(true).done();
    let callbacks = declared.iter_shared().filter(|method| method.at("name").to_string().starts_with('_'));
    let given = callbacks.map(|callback| (callback.at("name").to_string(), *argument_counts(&callback).end()));
    for (name, count) in given {
        if method_of(script, &name).is_some_and(|own| !argument_counts(&own).contains(&count)) {
            let file = file_of(script);
            return Err(format!("`{name}` of {file} cannot be called; give it the parameters of `{class}.{name}`"));
        }
    }
    Ok(())
}

/// The list has a script's own methods before those of its bases.
fn method_of(script: &Gd<Script>, name: &str) -> Option<VarDictionary> {
    script.get_script_method_list().iter_shared().find(|method| method.at("name").to_string() == name)
}

/// How many arguments a method takes.
fn argument_counts(method: &VarDictionary) -> RangeInclusive<usize> {
    let length = |key: &str| method.at(key).try_to::<AnyArray>().map_or(0, |list| list.len());
    let is_variadic = method.at("flags").try_to().is_ok_and(|flags: MethodFlags| flags.is_set(MethodFlags::VARARG));
    length("args").saturating_sub(length("default_args"))..=if is_variadic { usize::MAX } else { length("args") }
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
