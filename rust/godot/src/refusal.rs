//! Reports a script's mistake in the engine's log, and lets the game go on.

use std::cell::RefCell;
use std::collections::BTreeSet;

use godot::prelude::*;

use crate::ability;

/// The most different mistakes that a thread remembers.
const MAX_REMEMBERED: usize = 1024;

thread_local! {
    static REPORTED: RefCell<BTreeSet<String>> = const { RefCell::new(BTreeSet::new()) };
}

/// Logs a mistake of a predicted script once, since every command and every replay would repeat it. Those that differ
/// only in their numbers are the same mistake.
pub fn report_once(error: &str) {
    let key = error.replace(|letter: char| letter.is_ascii_digit() || "-.".contains(letter), "");
    let is_new = REPORTED.with_borrow_mut(|reported| {
        if reported.len() == MAX_REMEMBERED {
            reported.clear();
        }
        reported.insert(key)
    });
    if is_new {
        godot_error!("{error} (repeats are not shown)");
    }
}

/// Lets a new match report its own mistakes.
pub fn forget_reported() {
    REPORTED.with_borrow_mut(BTreeSet::clear);
}

/// The result of a call that a script may have got wrong.
pub trait OrReport<T> {
    /// Logs an error that starts with `call`, and gives the script a harmless value instead.
    fn or_report(self, call: &str) -> T;
}

impl<T: Default> OrReport<T> for Result<T, String> {
    fn or_report(self, call: &str) -> T {
        self.unwrap_or_else(|problem| {
            if ability::is_running() {
                report_once(&format!("{call}: {problem}"));
            } else {
                godot_error!("{call}: {problem}");
            }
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
