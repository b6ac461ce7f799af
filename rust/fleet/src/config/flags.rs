//! Takes a command line apart.

use lexopt::{Arg, Parser};

use super::key::is_same;
use super::{CONFIG, ConfigError, Entry, Key, Kind};

/// Each `--key value` and `--key=value`, unchecked. A switch needs no value.
pub(super) fn read(keys: &[Key], arguments: &[String]) -> Result<Vec<Entry>, ConfigError> {
    let mut parser = Parser::from_args(arguments);
    let mut entries = Vec::new();
    // Every value is taken below, and that leaves the parser nothing to fail on.
    while let Ok(Some(argument)) = parser.next() {
        let stray =
            |word: &str| ConfigError { place: format!("{word:?}"), problem: "expected a flag, as --key value".into() };
        let name = match argument {
            Arg::Long(name) => name.to_owned(),
            Arg::Short(letter) => return Err(stray(&format!("-{letter}"))),
            Arg::Value(word) => return Err(stray(&word.to_string_lossy())),
        };
        // A value may start with one dash, as a negative number does.
        let given = parser
            .optional_value()
            .or_else(|| parser.try_raw_args()?.next_if(|next| !next.to_string_lossy().starts_with("--")));
        let place = format!("--{}", name.escape_debug());
        let text = match (given, keys.iter().find(|key| key.claim(&name).is_some()).map(|key| &key.kind)) {
            (Some(text), _) => text.to_string_lossy().into_owned(),
            (None, Some(Kind::Switch)) => "on".into(),
            // An unknown flag is passed on, to be named as one.
            (None, None | Some(Kind::Unavailable(_))) if !is_same(&name, CONFIG) => String::new(),
            (None, _) => return Err(ConfigError { place, problem: "it needs a value".into() }),
        };
        entries.push(Entry { name, text, place });
    }
    Ok(entries)
}
