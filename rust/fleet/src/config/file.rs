//! Reads a config file: `key = value` lines, `[section]` headings, and comment lines that start with `#` or `;`.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::{ConfigError, Entry};

const MAX_BYTES: usize = 64 << 10;

pub(super) fn read(path: &Path) -> Result<Vec<Entry>, ConfigError> {
    let fail = |problem: String| ConfigError { place: path.display().to_string(), problem };
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| fail(format!("cannot read the config file: {error}")))?;
    if bytes.len() > MAX_BYTES {
        return Err(fail(format!("a config file may have at most {MAX_BYTES} bytes")));
    }
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| fail("this is not UTF-8 text; save it as UTF-8".into()))?;

    let (mut entries, mut section) = (Vec::new(), String::new());
    for (line, number) in text.trim_start_matches('\u{feff}').replace("\r\n", "\n").split(['\n', '\r']).zip(1..) {
        let (line, place) = (line.trim(), format!("{}, line {number}", path.display()));
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        if let Some(heading) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            section = format!("{}.", heading.trim());
        } else if let Some((name, value)) = line.split_once('=') {
            entries.push(Entry {
                name: format!("{section}{}", name.trim()),
                text: unquote(value.trim()).into(),
                place,
            });
        } else {
            return Err(ConfigError { place, problem: "expected key = value, a [section] or a # comment".into() });
        }
    }
    Ok(entries)
}

fn unquote(value: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(value)
}
