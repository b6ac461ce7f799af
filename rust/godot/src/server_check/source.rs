//! Finds the uses of what cannot work in GDScript source.

use super::advice;
use super::tokens::{Token, tokens};

/// One use of something that cannot work.
pub struct Finding<'a> {
    /// An index into the sources.
    pub source: usize,
    /// Counted from one.
    pub line: usize,
    pub name: &'a str,
    pub advice: &'static str,
}

/// Reads a script together with its bases, since a name that one of them declares is the game's own in all.
pub fn findings(sources: &[String], is_node: bool) -> Vec<Finding<'_>> {
    let scripts: Vec<_> = sources.iter().map(|source| tokens(source)).collect();
    let own: Vec<_> = scripts.iter().flat_map(|script| declared_names(script)).collect();
    let mut found = Vec::new();
    for (source, script) in scripts.iter().enumerate() {
        let lines: Vec<_> = sources[source].lines().collect();
        for (index, token) in script.iter().enumerate() {
            if let Some(advice) = judge(&script[..index], token.text, &script[index + 1..], &own, is_node)
                && !lines[token.line - 1].trim_end().ends_with("# tickwire: allow")
            {
                found.push(Finding { source, line: token.line, name: token.text, advice });
            }
        }
    }
    found
}

fn judge(before: &[Token], name: &str, after: &[Token], own: &[&str], is_node: bool) -> Option<&'static str> {
    let (previous, next) = (before.last(), |ahead: usize| after.get(ahead).map_or("", |token| token.text));
    let follows = |text: &str| previous.is_some_and(|token| token.text == text);
    if follows("func") {
        // An inner class is seldom a node, and the engine calls these on nothing else.
        advice::for_callback(name).filter(|_| is_node && previous.is_some_and(|token| token.starts_line))
    } else if (next(0), next(1)) == (".", "new") {
        advice::for_name(name).or_else(|| advice::for_class(name)).filter(|_| !follows("."))
    } else {
        let is_key = (follows("{") || follows(",")) && next(0) == "=" && next(1) != "=";
        advice::for_name(name).filter(|_| follows("@") || !(is_key || own.contains(&name)))
    }
}

/// The names of a script's variables, constants, signals, functions and parameters.
fn declared_names<'a>(script: &[Token<'a>]) -> Vec<&'a str> {
    let mut names = Vec::new();
    // How many brackets deep a signature is, while one is being read.
    let mut signature: Option<usize> = None;
    for pair in script.windows(2) {
        let (previous, text) = (pair[0].text, pair[1].text);
        signature = match (previous, signature) {
            ("func" | "signal", _) => Some(0),
            ("(" | "[" | "{", Some(depth)) => Some(depth + 1),
            (")" | "]" | "}", Some(depth)) => (depth > 1).then(|| depth - 1),
            _ => signature,
        }
        .filter(|&depth| depth > 0 || pair[0].line == pair[1].line);
        let is_parameter = signature == Some(1) && matches!(previous, "(" | ",");
        if is_parameter || matches!(previous, "var" | "const" | "func" | "signal" | "for") {
            names.push(text);
        }
    }
    names
}
