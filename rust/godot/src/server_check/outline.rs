//! Divides a script's tokens into classes and their members.

use std::collections::HashMap;
use std::ops::Range;

use super::tokens::{Token, after_brackets, bracket_step, text_at};

/// Classes nested deeper than this are read as plain statements of the one around them.
const MAX_NESTING: usize = 64;

/// A script's own class, which comes first, or an inner one.
#[derive(Default)]
pub struct Class {
    /// The class around it.
    pub outer: Option<usize>,
    /// The first token after `extends`.
    pub base: Option<usize>,
    pub members: Vec<Member>,
    /// The index of each named member.
    pub names: HashMap<String, usize>,
}

pub struct Member {
    pub kind: Kind,
    /// The token of its name.
    pub name: usize,
    /// All of it, with its annotations.
    pub tokens: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Constant,
    Enum,
    Variable,
    StaticVariable,
    Function,
    StaticFunction,
    Signal,
    /// An index into the script's classes.
    Class(usize),
    /// Such as an annotation on a line of its own.
    Unnamed,
}

pub fn classes(tokens: &[Token]) -> Vec<Class> {
    let mut classes = vec![Class::default()];
    read_body(tokens, 0..tokens.len(), 0, 0, &mut classes);
    classes
}

fn read_body(tokens: &[Token], body: Range<usize>, class: usize, nesting: usize, classes: &mut Vec<Class>) {
    let margin = tokens[body.clone()].iter().filter_map(|token| token.indent).min();
    let begins = |&index: &usize| index == body.start || (margin.is_some() && tokens[index].indent == margin);
    let starts: Vec<_> = body.clone().filter(begins).chain([body.end]).collect();
    for statement in starts.windows(2).map(|pair| pair[0]..pair[1]) {
        let tokens = &tokens[..statement.end];
        let mut at = statement.start;
        while text_at(tokens, at) == "@" {
            at = if text_at(tokens, at + 2) == "(" { after_brackets(tokens, at + 2) } else { at + 2 };
        }
        if text_at(tokens, at) == "class_name" {
            at += 2;
        }
        let is_static = text_at(tokens, at) == "static";
        let name = at + 1 + usize::from(is_static);
        let kind = match (text_at(tokens, name - 1), is_static) {
            ("extends", _) => {
                classes[class].base = Some(name);
                continue;
            }
            ("class", _) if nesting < MAX_NESTING => {
                let (inner, base) = (classes.len(), (text_at(tokens, name + 1) == "extends").then_some(name + 2));
                classes.push(Class { outer: Some(class), base, ..Class::default() });
                let colon = (name..tokens.len()).find(|&index| tokens[index].text == ":");
                read_body(tokens, colon.map_or(tokens.len(), |at| at + 1)..tokens.len(), inner, nesting + 1, classes);
                Kind::Class(inner)
            }
            ("const", _) => Kind::Constant,
            ("enum", _) => Kind::Enum,
            ("var", false) => Kind::Variable,
            ("var", true) => Kind::StaticVariable,
            ("func", false) => Kind::Function,
            ("func", true) => Kind::StaticFunction,
            ("signal", _) => Kind::Signal,
            _ if at >= tokens.len() && text_at(tokens, statement.start) == "class_name" => continue,
            _ => Kind::Unnamed,
        };
        let Class { members, names, .. } = &mut classes[class];
        let kind = if name < tokens.len() { kind } else { Kind::Unnamed };
        if kind != Kind::Unnamed {
            names.insert(tokens[name].text.clone(), members.len());
        }
        members.push(Member { kind, name, tokens: statement });
    }
}

/// The variables, constants and parameters that a member declares, each with its type's name or an empty one.
pub fn locals(tokens: &[Token]) -> HashMap<&str, &str> {
    let mut names = HashMap::new();
    // How many brackets deep a signature is, while one is being read.
    let mut signature = None;
    for (index, pair) in tokens.windows(2).enumerate() {
        let previous = pair[0].text.as_str();
        signature = match (previous, signature) {
            ("func" | "signal", _) => Some(0),
            (")" | "]" | "}", Some(1)) => None,
            (_, depth) => depth.map(|depth| depth + bracket_step(previous)),
        };
        let is_parameter = signature == Some(1) && matches!(previous, "(" | ",");
        if pair[1].is_word() && (is_parameter || matches!(previous, "var" | "const" | "for")) {
            names.insert(pair[1].text.as_str(), declared_type(tokens, index + 1));
        }
    }
    names
}

/// The type that a declaration gives its name, or makes for it with `new`, or an empty one.
pub fn declared_type(tokens: &[Token], name: usize) -> &str {
    match [1, 2, 3, 4, 5].map(|ahead| text_at(tokens, name + ahead)) {
        [":", "=", class, ".", "new"] | ["=", class, ".", "new", _] | [":", class, ..] => class,
        _ => "",
    }
}
