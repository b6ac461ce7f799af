//! Lets scripts assign plain arrays and dictionaries to typed properties, as the engine's own classes do.
//!
//! The bindings' setters refuse them. Each function here tells whether it made the assignment, and leaves a value that
//! has the exact type, or that is no such container, to the setter.

use godot::builtin::{AnyArray, AnyDictionary};
use godot::meta::Element;
use godot::prelude::*;

use crate::refusal::shown;

pub fn assign_array<T: Element>(property: &mut Array<T>, value: &Variant) -> bool {
    let Some(given) = value.try_to::<AnyArray>().ok().filter(|_| value.try_to::<Array<T>>().is_err()) else {
        return false;
    };
    let items: Result<_, _> = given.iter_shared().map(|item| item.try_to::<T>()).collect();
    items.map(|items| *property = items).is_ok()
}

pub fn assign_dictionary<K: Element, V: Element>(property: &mut Dictionary<K, V>, value: &Variant) -> bool {
    let is_exact = value.try_to::<Dictionary<K, V>>().is_ok();
    let Some(given) = value.try_to::<AnyDictionary>().ok().filter(|_| !is_exact) else { return false };
    let mut entries = Dictionary::<K, V>::new();
    for (key, item) in given.iter_shared() {
        let (Ok(key), Ok(item)) = (key.try_to_relaxed::<K>(), item.try_to_relaxed::<V>()) else {
            // The setter would abort the process as it worded this of a typed dictionary.
            godot_error!(
                "The entry {} of a dictionary is of the wrong type for its property, which stays as it was.",
                shown(&key)
            );
            return true;
        };
        entries.set(godot::meta::owned_into_arg(key), godot::meta::owned_into_arg(item));
    }
    *property = entries;
    true
}
