//! The resources in which a developer describes a game, and their bake into the core's description.

mod entity_type;
mod field;
mod field_limits;
mod message;
mod movement;
mod names;
mod projectile;
mod resource;
pub mod scene_outline;
mod scripts;
mod snapshot_codec;
mod spawn_settings;
mod types_file;
mod types_source;
pub mod untyped;
mod weapon;

pub use entity_type::NetEntityType;
use godot::prelude::*;
pub use resource::{BakedGame, NetGame};
pub use scripts::{check_scene, compiles, decides_shots};
pub use types_file::TypedClasses;
pub use weapon::NetWeapon;

/// The entries of an array property. The inspector adds each new one as null, so a null is a likely slip.
fn entries<T: GodotClass>(array: &Array<Option<Gd<T>>>, property: &str) -> Result<Vec<Gd<T>>, String> {
    let empty = |index| format!("`{property}[{index}]` is empty; put a {} there, or remove the entry", T::class_id());
    array.iter_shared().enumerate().map(|(index, entry)| entry.ok_or_else(|| empty(index))).collect()
}

/// The choice that an enum-like property makes among the constants that start with `prefix`.
pub fn choice<T: Copy>(property: &str, value: i32, prefix: &str, choices: &[T]) -> Result<T, String> {
    let chosen = usize::try_from(value).ok().and_then(|index| choices.get(index));
    chosen.copied().ok_or_else(|| format!("`{property}` is {value}; use one of the {prefix}_ constants"))
}

/// The text of a dictionary's key, which scripts write as either kind of string.
pub fn key_name(key: &Variant) -> Option<String> {
    matches!(key.get_type(), VariantType::STRING | VariantType::STRING_NAME).then(|| key.stringify().to_string())
}

/// Has a resource show its name in the inspector's arrays, unless its author has given it a label of their own.
fn follow_name(resource: &mut Gd<Resource>, old: &StringName, new: &StringName) {
    let label = resource.get_name();
    if label.is_empty() || label == GString::from(old) {
        resource.set_name(&GString::from(new));
    }
}

fn strings(array: &PackedStringArray) -> Vec<String> {
    array.as_slice().iter().map(GString::to_string).collect()
}

/// Ends a message about an unknown name with the names that would do.
pub fn one_of<'a>(known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    if known.is_empty() { "there are none".into() } else { format!("use one of: {}", known.join(", ")) }
}
