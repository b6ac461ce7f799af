//! A server's settings, from a config file and from flags with the same names.

mod file;
mod key;

use std::path::Path;

pub use key::{Key, Kind, Value};

/// What is wrong with the settings, and where, in one line.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct ConfigError {
    /// A file and its line, or a flag.
    pub place: String,
    /// What is wrong there.
    pub problem: String,
}

/// A value that was given, and checked.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    /// Its key's name, spelled as the key spells it.
    pub name: String,
    /// The value.
    pub value: Value,
    /// A file and its line, or a flag.
    pub place: String,
}

struct Entry {
    name: String,
    text: String,
    place: String,
}

/// Reads `--key value` and `--key=value` flags, and the file that `--config` names. Flags win, and of two the later.
///
/// Relative paths in flags start from `folder`, and those in the file from the file's own.
pub fn read_settings(keys: &[Key], arguments: &[String], folder: &Path) -> Result<Vec<Setting>, ConfigError> {
    let (files, flags): (Vec<_>, Vec<_>) =
        read_flags(keys, arguments)?.into_iter().partition(|flag| flag.name == "config");
    let mut settings = Vec::<Setting>::new();
    if let Some(path) = files.last().map(|flag| folder.join(&flag.text)) {
        for entry in file::read(&path)? {
            let setting = check(keys, entry, path.parent().unwrap_or(folder))?;
            if let Some(earlier) = settings.iter().find(|earlier| earlier.name == setting.name) {
                let problem = format!("{} is set already, in {}", setting.name, earlier.place);
                return Err(ConfigError { place: setting.place, problem });
            }
            settings.push(setting);
        }
    }
    for flag in flags {
        let setting = check(keys, flag, folder)?;
        settings.retain(|earlier| earlier.name != setting.name);
        settings.push(setting);
    }
    Ok(settings)
}

fn read_flags(keys: &[Key], arguments: &[String]) -> Result<Vec<Entry>, ConfigError> {
    let (mut entries, mut rest) = (Vec::new(), arguments.iter().peekable());
    while let Some(argument) = rest.next() {
        let Some(flag) = argument.strip_prefix("--") else {
            return Err(ConfigError {
                place: format!("{argument:?}"),
                problem: "expected a flag, as --key value".into(),
            });
        };
        let (name, text) = match flag.split_once('=') {
            Some((name, text)) => (name, Some(text)),
            None => (flag, rest.next_if(|next| !next.starts_with("--")).map(String::as_str)),
        };
        let place = format!("--{}", name.escape_debug());
        let kind = keys.iter().find(|key| key.claim(name).is_some()).map(|key| &key.kind);
        // An unknown flag is passed on, to be named as one.
        let is_alone = name != "config" && kind.is_none_or(|kind| *kind == Kind::Switch);
        match text.or(is_alone.then_some("on")) {
            Some(text) => entries.push(Entry { name: name.into(), text: text.into(), place }),
            None => return Err(ConfigError { place, problem: "it needs a value".into() }),
        }
    }
    Ok(entries)
}

fn check(keys: &[Key], Entry { name, text, place }: Entry, folder: &Path) -> Result<Setting, ConfigError> {
    let Some((key, name)) = keys.iter().find_map(|key| Some((key, key.claim(&name)?))) else {
        let known = Vec::from_iter(keys.iter().map(|key| key.name.as_str())).join(", ");
        return Err(ConfigError { place, problem: format!("unknown key {name:?} (there is: {known})") });
    };
    match key.kind.read(&text, folder) {
        Ok(value) => Ok(Setting { name, value, place }),
        Err(wanted) => Err(ConfigError { place, problem: format!("{name} must be {wanted}") }),
    }
}
