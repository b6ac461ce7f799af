//! What may be set, and the check of each value.

use std::path::Path;

use tickwire_transport::read_local_ip;

/// Whoever writes one of these for a path means a switch.
const NO_PATHS: [&str; 9] = ["on", "true", "yes", "1", "false", "no", "0", "none", "disabled"];

/// What a key takes.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// `on` or `off`, `true` or `false`, `yes` or `no`, 1 or 0.
    Switch,
    /// A whole number, from the first to the second.
    Whole(i64, i64),
    /// A number, from the first to the second.
    Number(f64, f64),
    /// Any text of at most so many bytes. It is never repeated in an error, since it may be a password.
    Text(usize),
    /// Text that must not become public.
    Secret(usize),
    /// One of these words.
    Choice(Vec<String>),
    /// An IP address, or nothing.
    Address,
    /// A path, which is made absolute. `off` or nothing gives an empty one.
    Path,
    /// Nothing, for this reason. Other servers have the key.
    Unavailable(String),
}

/// A checked value.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Of a [`Kind::Switch`].
    Switch(bool),
    /// Of a [`Kind::Whole`].
    Whole(i64),
    /// Of a [`Kind::Number`].
    Number(f64),
    /// Of any other kind.
    Text(String),
}

/// Something that can be set.
#[derive(Clone, Debug)]
pub struct Key {
    /// Such as `port`, or `rules.bots` for one in a section. `tags.*` stands for any name in its section.
    pub name: String,
    /// What it takes.
    pub kind: Kind,
}

/// Neither case nor the choice between `-` and `_` tells names apart.
pub(super) fn is_same(first: &str, second: &str) -> bool {
    let plain = |name: &str| name.to_lowercase().replace('_', "-");
    plain(first) == plain(second)
}

impl Key {
    /// The name to report a setting under, if it is this key's.
    pub(super) fn claim(&self, name: &str) -> Option<String> {
        let Some(section) = self.name.strip_suffix(".*") else {
            return is_same(&self.name, name).then(|| self.name.clone());
        };
        let (given, rest) = name.split_once('.')?;
        (is_same(section, given) && !rest.is_empty()).then(|| format!("{section}.{rest}"))
    }
}

impl Kind {
    /// The value, or what it must be. Relative paths start from `folder`.
    pub(super) fn read(&self, text: &str, folder: &Path) -> Result<Value, String> {
        let is_any = |words: &[&str]| words.iter().any(|word| is_same(word, text));
        let value = match self {
            Self::Switch if is_any(&["on", "true", "yes", "1"]) => Some(Value::Switch(true)),
            Self::Switch => is_any(&["off", "false", "no", "0"]).then_some(Value::Switch(false)),
            Self::Whole(low, high) => text.parse().ok().filter(|n| (low..=high).contains(&n)).map(Value::Whole),
            Self::Number(low, high) => text.parse().ok().filter(|n| (low..=high).contains(&n)).map(Value::Number),
            Self::Text(limit) | Self::Secret(limit) => (text.len() <= *limit).then(|| Value::Text(text.into())),
            Self::Choice(words) => {
                let exact = words.iter().find(|word| *word == text);
                exact.or_else(|| words.iter().find(|word| is_same(word, text))).cloned().map(Value::Text)
            }
            Self::Address => (text.is_empty() || read_local_ip(text).is_some()).then(|| Value::Text(text.into())),
            Self::Path if is_any(&["", "off"]) => Some(Value::Text(String::new())),
            // Only a shell knows what `~`, `$HOME` or `%APPDATA%` stands for.
            Self::Path if is_any(&NO_PATHS) || text.starts_with("~/") || text.starts_with(['$', '%']) => None,
            // Godot's own `user://` and `res://`.
            Self::Path if text.contains("://") => Some(Value::Text(text.into())),
            Self::Path => Some(Value::Text(folder.join(text).to_string_lossy().into())),
            Self::Unavailable(_) => None,
        };
        value.ok_or_else(|| match self {
            Self::Text(_) | Self::Secret(_) => self.wanted(),
            _ => format!("{}, not {text:?}", self.wanted()),
        })
    }

    fn wanted(&self) -> String {
        match self {
            Self::Switch => "on or off".into(),
            Self::Whole(i64::MIN, i64::MAX) => "a whole number".into(),
            Self::Whole(low, high) => format!("a whole number from {low} to {high}"),
            Self::Number(f64::MIN, f64::MAX) => "a number".into(),
            Self::Number(low, high) => format!("a number from {low} to {high}"),
            Self::Text(limit) | Self::Secret(limit) => format!("at most {limit} bytes long"),
            Self::Choice(words) => words.join(" or "),
            Self::Address => "an IP address".into(),
            Self::Path => "off or a path, with any ~ or variable written out".into(),
            Self::Unavailable(why) => format!("left out, since {why}"),
        }
    }
}
