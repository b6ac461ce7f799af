//! Reads a config file: `key = value` lines, `[section]` headings and comments.

use std::path::Path;

use tickwire_files::read_text;
use tickwire_wire::trim_pasted;

use super::ConfigError;
use super::written::is_comment;

const MAX_BYTES: usize = 64 << 10;
const LINE_ENDS: [char; 7] = ['\n', '\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}'];

/// A line that sets something.
pub(super) struct Line {
    /// The heading above it, or empty.
    pub section: String,
    pub name: String,
    /// All that follows the `=`, with any quotes and comment.
    pub written: String,
    pub place: String,
}

impl Line {
    /// Such as `port` or `rules.bots`.
    pub fn full_name(&self) -> String {
        if self.section.is_empty() { self.name.clone() } else { format!("{}.{}", self.section, self.name) }
    }
}

pub(super) fn read(path: &Path) -> Result<Vec<Line>, ConfigError> {
    let text = read_text(path, MAX_BYTES).map_err(|error| ConfigError {
        place: path.display().to_string(),
        problem: format!("cannot read the config file: {error}"),
    })?;
    let mut lines = Vec::new();
    let mut section = "";
    let text = text.replace("\r\n", "\n");
    for (line, number) in text.split(LINE_ENDS).map(trim_pasted).zip(1..) {
        let place = format!("{}, line {number}", path.display());
        if line.is_empty() || is_comment(line) {
            continue;
        }
        if let Some(name) = heading(line) {
            section = name;
        } else if let Some((name, written)) = line.split_once('=').filter(|(name, _)| is_plain(name)) {
            let (name, written) = (trim_pasted(name).into(), trim_pasted(written).into());
            lines.push(Line { section: section.into(), name, written, place });
        } else {
            return Err(ConfigError { place, problem: "expected key = value, a [section] or a # comment".into() });
        }
    }
    Ok(lines)
}

fn heading(line: &str) -> Option<&str> {
    let (name, rest) = line.strip_prefix('[')?.split_once(']')?;
    (rest.is_empty() || is_comment(rest.trim_start())).then(|| name.trim())
}

/// Any name makes a tag, so without this the first `=` of a broken line, or of a comment, would make one too.
fn is_plain(name: &str) -> bool {
    !name.starts_with(['[', '"', '\'']) && !name.contains(": ") && !name.split_whitespace().any(is_comment)
}
