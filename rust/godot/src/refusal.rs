//! Reports a script's mistake in the engine's log, and lets the game go on.

use godot::prelude::*;

/// The result of a call that a script may have got wrong.
pub trait OrReport<T> {
    /// Logs an error that starts with `call`, and gives the script a harmless value instead.
    fn or_report(self, call: &str) -> T;
}

impl<T: Default> OrReport<T> for Result<T, String> {
    fn or_report(self, call: &str) -> T {
        self.unwrap_or_else(|problem| {
            godot_error!("{call}: {problem}");
            T::default()
        })
    }
}

/// As [`OrReport::or_report`], for a call that returns one of Godot's error codes.
pub fn error_code(result: Result<(), String>, call: &str) -> godot::global::Error {
    let succeeded = result.map(|()| true).or_report(call);
    if succeeded { godot::global::Error::OK } else { godot::global::Error::FAILED }
}

/// The index of a name in a list, or an error that lists the choices.
pub fn index_of<'a>(what: &str, name: &str, names: impl Iterator<Item = &'a str> + Clone) -> Result<usize, String> {
    names.clone().position(|each| each == name).ok_or_else(|| {
        let choices: Vec<_> = names.map(|each| format!("\"{each}\"")).collect();
        let choices = if choices.is_empty() { "none".into() } else { choices.join(", ") };
        format!("there is no {what} \"{name}\" (there is: {choices})")
    })
}

/// A script's value, for an error. The bindings' own wording aborts the process on a typed dictionary.
pub fn shown(given: &Variant) -> String {
    match given.get_type() {
        VariantType::DICTIONARY => given.to_string(),
        _ => format!("{given:?}"),
    }
}
