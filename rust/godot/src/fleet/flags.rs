//! Reads a game's own command line, as a dedicated server's is read.

use std::path::Path;

use godot::builtin::AnyDictionary;
use godot::prelude::*;
use tickwire_fleet::{Setting, read_flags};

use super::keys;

/// A command line that has been read and checked, for a game that has flags of its own.
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
pub struct NetFlags {
    /// The value of each flag that was given, by its name without the dashes. Empty if there is a [member problem].
    #[var(no_set)]
    values: VarDictionary,
    /// One line that says which flag is wrong and why, or empty.
    #[var(no_set)]
    problem: GString,
}

#[godot_api]
impl NetFlags {
    /// Reads `--name value` and `--name=value`, such as from [method OS.get_cmdline_user_args]. [param keys] has each
    /// flag's name and what it takes, as [member NetDedicated.rules_keys] does: `{"host": false, "port": [0, 65535]}`.
    /// A switch needs no value, and of a flag that is given twice the later counts.
    #[func]
    fn read(arguments: PackedStringArray, keys: AnyDictionary) -> Gd<Self> {
        let arguments = Vec::from_iter(arguments.as_slice().iter().map(GString::to_string));
        let read = keys::declared(&keys, "keys", "")
            .and_then(|keys| read_flags(&keys, &arguments, Path::new("")).map_err(|error| error.to_string()));
        let mut flags = Self { values: VarDictionary::new(), problem: GString::new() };
        match read {
            Ok(settings) => {
                for Setting { name, value, .. } in settings {
                    flags.values.set(name.as_str(), &keys::variant(value));
                }
            }
            Err(problem) => flags.problem = GString::from(&problem),
        }
        Gd::from_object(flags)
    }
}
