//! Reads the imports of the `godot` crate. The session's optional parts import it, so it may never reach one of them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

/// Each part's module, and the crate that it stands on.
const PARTS: [(&str, &str); 5] = [
    ("fleet", "tickwire_fleet"),
    ("hub", "tickwire_hub_client"),
    ("replay", "tickwire_replay"),
    ("steam", "tickwire_steam"),
    ("voice", "tickwire_voice"),
];

/// What each top-level module names.
type Imports = BTreeMap<String, BTreeSet<String>>;

/// Splits code into words and signs, without its comments.
fn tokens(source: &str) -> Vec<&str> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let lines = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let pieces = lines.flat_map(|line| line.split_inclusive(move |c| !is_in_word(c)));
    let split = pieces.map(|piece| piece.split_at(piece.find(|c| !is_in_word(c)).unwrap_or(piece.len())));
    split.flat_map(|(word, sign)| [word, sign]).filter(|token| !matches!(token.trim(), "" | ":")).collect()
}

/// The top-level modules and Tickwire's crates that a file names. Its module is so many levels below the root.
fn named_in(source: &str, depth: usize) -> BTreeSet<String> {
    let tokens = tokens(source);
    let mut names: Vec<_> = tokens.iter().copied().filter(|token| token.starts_with("tickwire_")).collect();
    for end in 1..tokens.len() {
        let path = &tokens[..end];
        if !(path.ends_with(&["crate"]) || path.ends_with(&["super"].repeat(depth))) {
            continue;
        }
        let mut nesting = 0;
        for (index, &token) in tokens.iter().enumerate().skip(end) {
            nesting += i32::from(token == "{") - i32::from(token == "}");
            if index == end || nesting == 1 && matches!(tokens[index - 1], "{" | ",") {
                names.push(token);
            }
            if nesting <= 0 {
                break;
            }
        }
    }
    names.into_iter().filter(|name| name.starts_with(char::is_alphabetic)).map(String::from).collect()
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn read_imports() -> Imports {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../godot/src");
    let mut imports = Imports::new();
    for file in files_under(&root) {
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let modules: Vec<_> = path.iter().map(|name| name.to_str().unwrap()).filter(|&name| name != "mod").collect();
        let names = named_in(&fs::read_to_string(&file).unwrap(), modules.len());
        imports.entry(modules[0].into()).or_default().extend(names);
    }
    imports
}

/// The shortest chain of imports from one module to another.
fn chain<'a>(imports: &'a Imports, from: &'a str, to: &str) -> Option<Vec<&'a str>> {
    let mut seen = BTreeSet::from([from]);
    let mut chains = VecDeque::from([vec![from]]);
    while let Some(chain) = chains.pop_front() {
        let last = chain[chain.len() - 1];
        if last == to {
            return Some(chain);
        }
        let next = imports.get(last).into_iter().flatten().filter(|name| seen.insert(name));
        chains.extend(next.map(|name| [&chain[..], &[name]].concat()));
    }
    None
}

#[test]
fn no_ring_of_imports_joins_the_session_to_an_optional_part() {
    let imports = read_imports();
    for (module, its_crate) in PARTS {
        assert!(imports[module].contains("session") && imports[module].contains(its_crate), "{module} was misread");
        for name in [module, its_crate] {
            assert_eq!(chain(&imports, "session", name), None, "reach it through `SessionPart` instead");
        }
    }
}

#[test]
fn an_import_is_found_however_it_is_written_and_through_other_modules() {
    let written = [
        "use crate::voice::VoiceRelay;",
        "use crate::{names::{a, b},\n voice};",
        "fn f() { crate::voice::serve() }",
        "use super::super::voice;",
    ];
    for source in written {
        let files = [("session", "use crate::clock::NetClock;"), ("clock", source)];
        let imports = Imports::from(files.map(|(module, source)| (module.into(), named_in(source, 2))));
        assert_eq!(chain(&imports, "session", "voice"), Some(vec!["session", "clock", "voice"]), "{source}");
    }
    assert!(!named_in("/// crate::voice\nuse super::voice;\nuse crate::{a::{b, voice}};", 2).contains("voice"));
}
