//! Writes the script that gives a game's fields their static types: a class for each thing that has fields.

use std::collections::BTreeSet;
use std::fmt::Write;

use godot::classes::{ClassDb, Engine, ProjectSettings};
use godot::global::type_string;
use godot::prelude::*;
use tickwire_wire::{Field, Frequency, ValueType};

use super::names::MAY_BE_HIDDEN;
use crate::names::FieldNames;

/// How the file starts. One that starts otherwise is somebody's own.
pub(super) const MARK: &str = "# Written by Tickwire.";
/// The constant that each of its classes has.
pub(super) const CLASS_MARK: &str = "NET_FIELDS_OF";

/// The words that GDScript allows no variable or class to be called.
const RESERVED: &str = "and as assert await break breakpoint class class_name const continue elif else enum extends \
    false for func if in is namespace not null or pass preload return self signal static super trait true var void \
    while yield INF NAN PI TAU Variant _";

/// One class to write.
pub(super) struct Class {
    /// The entity type, or nothing for the player and the match.
    of: String,
    base: &'static str,
    /// Each field's name and GDScript type.
    variables: Vec<(String, &'static str)>,
}

impl Class {
    pub fn new(of: &str, base: &'static str, fields: &[Field]) -> Self {
        let reached = fields.iter().filter(|field| base != "NetCharacter" || field.frequency == Frequency::Snapshot);
        let variables = reached.map(|field| (field.name.clone(), type_in(base, &field.value_type))).collect();
        Self { of: of.into(), base, variables }
    }

    /// What the script lists it under.
    pub fn key(&self) -> String {
        Self::key_of(self.base, &self.of)
    }

    pub fn key_of(base: &str, of: &str) -> String {
        if of.is_empty() { base.into() } else { format!("{base} {of}") }
    }

    fn wanted_name(&self) -> String {
        match self.base {
            "NetPlayer" => "PlayerFields".into(),
            "NetMatchFields" => "MatchFields".into(),
            base => pascal_case(&self.of) + &base["Net".len()..],
        }
    }
}

fn type_in(base: &str, value_type: &ValueType) -> &'static str {
    match value_type {
        ValueType::Bool => "bool",
        ValueType::Int { .. } => "int",
        ValueType::Float(_) => "float",
        ValueType::Vector2(_) => "Vector2",
        ValueType::Vector(_) => "Vector3",
        ValueType::Rotation => "Quaternion",
        ValueType::Color => "Color",
        ValueType::Text { .. } => "String",
        ValueType::Bytes { .. } => "PackedByteArray",
        ValueType::List { .. } => "Array",
        ValueType::Record(_) => "Dictionary",
        ValueType::Entity if base == "NetEntity" => "NetEntity",
        ValueType::Entity if base == "NetView3D" => "NetView3D",
        // A player and the match have one class for both ends.
        ValueType::Entity => "Node",
    }
}

fn is_identifier(text: &str) -> bool {
    text.to_variant().call("is_valid_unicode_identifier", &[]).booleanize()
}

/// An identifier, whatever the text.
fn pascal_case(text: &str) -> String {
    let is_part = |each: char| each.is_alphanumeric() && is_identifier(&format!("a{each}"));
    let mut name = String::new();
    for word in text.split(|each| !is_part(each)) {
        name.extend(word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)));
    }
    if is_identifier(&name) { name } else { format!("Type{name}") }
}

/// Whether the language or the engine has a name for itself.
fn is_built_in(name: &str) -> bool {
    RESERVED.split_whitespace().any(|word| word == name)
        || ClassDb::singleton().class_exists(name)
        || Engine::singleton().has_singleton(name)
        || (0..VariantType::MAX.ord()).any(|each| type_string(each.into()) == name)
}

/// Whether the project has a class or an autoload of a name, other than in one file.
fn is_global(name: &str, except: &str) -> bool {
    let project = ProjectSettings::singleton();
    let is_it = |class: VarDictionary| class.at("class").to_string() == name && class.at("path").to_string() != except;
    project.has_setting(&format!("autoload/{name}")) || project.get_global_class_list().iter_shared().any(is_it)
}

/// Tells apart any two lists of classes that a script could not both serve.
pub(super) fn digest(classes: &[Class]) -> String {
    let described: Vec<_> = classes.iter().map(|class| (class.key(), &class.variables)).collect();
    GString::from(&format!("{described:?}")).sha256_text().to_string()[..16].into()
}

/// The text of the file at a path, whose own name gives that of its global class.
pub(super) fn source(path: &str, classes: &[Class]) -> Result<String, String> {
    let title = pascal_case(&GString::from(path).get_file().get_basename().to_string());
    if is_built_in(&title) || is_global(&title, path) {
        return Err(format!("{path} would declare the class {title}, which exists; choose another name for the file"));
    }
    let variables = classes.iter().flat_map(|class| &class.variables).map(|(name, _)| name.clone());
    let mut taken: BTreeSet<_> = variables.chain([title.clone()]).collect();
    let (mut list, mut bodies) = (String::new(), String::new());
    for class in classes {
        let mut name = class.wanted_name();
        while is_built_in(&name) || is_global(&name, path) || !taken.insert(name.clone()) {
            name.push('_');
        }
        _ = writeln!(list, "\t{}: {name},", literal(&class.key()));
        write_class(class, &name, &mut bodies);
    }
    Ok(format!(
        "{MARK} Do not edit it: it is written again when the game's fields change.\n\
         class_name {title}\n\
         extends RefCounted\n\
         ## The game's fields, with their types. Cast to one of these classes, or extend it.\n\n\
         const DIGEST: String = \"{}\"\n\
         const CLASSES: Dictionary = {{\n{list}}}\n{bodies}",
        digest(classes)
    ))
}

fn literal(text: &str) -> String {
    format!("\"{}\"", GString::from(text).json_escape())
}

fn write_class(class: &Class, name: &str, out: &mut String) {
    let Class { base, variables, .. } = class;
    _ = write!(out, "\n\nclass {name}:\n\textends {base}\n\tconst {CLASS_MARK}: String = {}\n", literal(&class.key()));
    for (field, type_name) in variables {
        let is_taken = is_built_in(field) || ClassDb::singleton().class_has_integer_constant(*base, field);
        let hides_property = MAY_BE_HIDDEN.contains(&field.as_str())
            && !ClassDb::singleton().class_get_property_getter(*base, field).is_empty();
        if is_taken || hides_property || !is_identifier(field) {
            _ = writeln!(out, "\t# No variable can be called `{field}`, so that field has no static type.");
            continue;
        }
        let behind = literal(&FieldNames::behind(field));
        _ = writeln!(out, "\tvar {field}: {type_name}:\n\t\tget:\n\t\t\treturn self[&{behind}]");
        _ = writeln!(out, "\t\tset(_new):\n\t\t\tself[&{behind}] = _new");
    }
}
