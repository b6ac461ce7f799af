//! Reads one member of a script: what it uses that cannot work, and what else it leads to.

use std::collections::HashMap;
use std::ops::Range;

use godot::classes::ClassDb;
use godot::prelude::*;

use super::outline::{Kind, declared_type, locals};
use super::project::{ClassId, Meaning, MemberId};
use super::survey::{Lead, Survey};
use super::tokens::{Token, bracket_step, text_at, text_before};
use super::{advice, paths};

/// The calls that take the name of a method or a property.
const BY_NAME: [&str; 8] = ["call", "callv", "Callable", "create", "propagate_call", "get", "set", "connect"];
/// The calls that give a node of a tree.
const NODE_GETTERS: [&str; 7] =
    ["get_node", "get_node_or_null", "get_child", "get_parent", "find_child", "get_entity", "spawn"];

impl Survey {
    pub(super) fn scan(&mut self, id: MemberId) {
        let (file, member) = (self.project.file(id.class), self.project.member(id));
        let (kind, name, range) = (member.kind, member.name, member.tokens.clone());
        let own_name = text_at(&file.tokens, name);
        let refusal = match kind {
            Kind::Enum | Kind::Signal => {
                return self.own_names.extend(file.tokens[range].iter().map(|each| each.text.clone()));
            }
            Kind::StaticVariable => Some(advice::STATIC_VARIABLE),
            Kind::Function => advice::for_callback(own_name)
                .filter(|_| ClassDb::singleton().is_parent_class(&self.project.engine_class(id.class), "Node")),
            _ => None,
        };
        refusal.inspect(|advice| self.refuse(id.class, name, own_name, advice, false));
        let tokens = &file.tokens[..range.end];
        let scan = Scan {
            survey: self,
            class: id.class,
            tokens,
            locals: locals(&tokens[range.clone()]),
            calls: Vec::new(),
            named: vec![id],
            computed_load: None,
        };
        scan.run(range, (kind != Kind::Unnamed).then_some(name));
    }
}

struct Scan<'a> {
    survey: &'a mut Survey,
    class: ClassId,
    /// The file's tokens, up to the member's end.
    tokens: &'a [Token],
    locals: HashMap<&'a str, &'a str>,
    /// The token before each bracket that is open.
    calls: Vec<&'a str>,
    /// The member, and the constants and variables that it names. A path that it works out is made of their strings.
    named: Vec<MemberId>,
    /// Where it loads a path that it has worked out, or calls a function that does.
    computed_load: Option<usize>,
}

impl<'a> Scan<'a> {
    fn run(mut self, range: Range<usize>, own_name: Option<usize>) {
        // The rest of a reference that has been resolved as a whole.
        let mut resolved = 0..0;
        for index in range {
            let token = &self.tokens[index];
            match token.text.as_str() {
                "(" | "[" | "{" => self.calls.push(text_before(self.tokens, index, 1)),
                ")" | "]" | "}" => drop(self.calls.pop()),
                text if text.starts_with("$/") => self.refuse(index, text, advice::MAIN_TREE),
                _ if resolved.contains(&index) || own_name == Some(index) => {}
                _ if token.is_word() => resolved = index..self.read_word(index),
                _ => token.literal().into_iter().for_each(|text| self.read_string(index, text)),
            }
        }
        if let Some(at) = self.computed_load {
            self.follow_computed_paths(at);
        }
    }

    fn refuse(&mut self, index: usize, name: &str, advice: &str) {
        self.survey.refuse(self.class, index, name, advice, false);
    }

    /// Gives the index after all that the word has accounted for.
    fn read_word(&mut self, index: usize) -> usize {
        let (tokens, word) = (self.tokens, self.tokens[index].text.as_str());
        let previous = text_before(tokens, index, 1);
        let is_key =
            matches!(previous, "{" | ",") && text_at(tokens, index + 1) == "=" && text_at(tokens, index + 2) != "=";
        if is_key {
            self.survey.own_names.insert(word.into());
            return index;
        }
        if !tokens[index].is_vouched {
            self.survey.mention(word);
        }
        if is_load(tokens, index) && self.survey.project.find_in_scope(self.class, word).is_none() {
            match paths::sole_argument(tokens, index) {
                Some((path, _)) => self.follow_path(index, path),
                None => self.computed_load = self.computed_load.or(Some(index).filter(|_| !tokens[index].is_vouched)),
            }
        } else if previous == "@" {
            advice::for_name(word).inspect(|advice| self.refuse(index, word, advice));
        } else if previous == "." && text_before(tokens, index, 2) != "self" {
            self.read_attribute(index, word);
        } else if previous == "." || !self.locals.contains_key(word) {
            return self.read_name(index, word);
        }
        index
    }

    /// A name after a dot may be the game's own, unless what comes before is known to be the engine's.
    fn read_attribute(&mut self, index: usize, word: &str) {
        let Some(advice) = advice::for_name(word) else { return };
        let receiver = text_before(self.tokens, index, 2);
        let declared = self.locals.get(receiver).map(|&name| name.to_owned()).or_else(|| {
            let member = self.survey.project.find_in_scope(self.class, receiver)?;
            let name = self.survey.project.member(member).name;
            Some(declared_type(&self.survey.project.file(member.class).tokens, name).into())
        });
        let has_it =
            |class: &str| advice::is_member(class, word) && !(class == "NetEntity" && advice::works_on_entities(word));
        let is_engines = receiver.starts_with(['$', '%'])
            || declared.is_some_and(|class| has_it(&class))
            || (receiver == ")" && NODE_GETTERS.contains(&callee_before(self.tokens, index - 2)) && has_it("Node"));
        if is_engines || !advice::works_on_entities(word) {
            self.survey.refuse(self.class, index, word, advice, !is_engines);
        }
    }

    fn read_name(&mut self, index: usize, word: &str) -> usize {
        let Some((meaning, end)) = self.survey.project.resolve(self.class, index, false) else {
            let is_made = (text_at(self.tokens, index + 1), text_at(self.tokens, index + 2)) == (".", "new");
            let advice = advice::for_name(word).filter(|_| {
                self.survey.project.engine_class(self.class) != "NetEntity" || !advice::works_on_entities(word)
            });
            let advice = advice.or_else(|| is_made.then(|| advice::for_class(word))?);
            advice.or_else(|| advice::for_bare_name(word)).inspect(|advice| self.refuse(index, word, advice));
            if word == "new" {
                self.follow(index, Meaning::Class(self.class));
            }
            return index;
        };
        match meaning {
            Meaning::Autoload if self.is_type(index) => {}
            Meaning::Class(class) if self.is_type(index) && self.is_for_players(class) => {
                self.survey.note_use(class, None)
            }
            Meaning::Autoload => self.refuse(index, word, advice::AUTOLOAD),
            Meaning::Member(member) => {
                self.note_paths_of(member, index);
                self.follow(index, meaning);
            }
            _ => self.follow(index, meaning),
        }
        end
    }

    fn read_string(&mut self, index: usize, text: &str) {
        let call = self.calls.last().copied().unwrap_or_default();
        if text_at(self.tokens, index + 1) == ":" {
            self.survey.own_names.insert(text.into());
        } else if text.starts_with("/root")
            && (NODE_GETTERS.contains(&call) || text_before(self.tokens, index, 1) == "$")
        {
            self.refuse(index, text, advice::MAIN_TREE);
        } else if call == "instantiate" {
            advice::for_class(text).inspect(|advice| self.refuse(index, text, advice));
        } else if BY_NAME.contains(&call) {
            self.survey.mention(text);
            // Dictionaries have `get` and `set` too.
            let advice =
                advice::for_name(text).filter(|_| !matches!(call, "get" | "set") || text.starts_with("global_"));
            let advice = advice.filter(|_| !advice::works_on_entities(text));
            advice.inspect(|advice| self.survey.refuse(self.class, index, text, advice, true));
        }
    }

    /// Whether the name at an index is only a type, and no value.
    fn is_type(&self, index: usize) -> bool {
        let before = |places| text_before(self.tokens, index, places);
        let is_declared = before(1) == ":" && matches!(before(3), "var" | "const" | "for" | "(" | ",");
        let is_tested = matches!((before(2), before(1)), (_, "is" | "as") | ("is", "not") | ("-", ">"));
        let is_element = matches!(self.calls.last(), Some(&("Array" | "Dictionary")));
        (is_declared || is_tested || is_element) && text_at(self.tokens, index + 1) != "."
    }

    /// The server can hold no instance of such a class, so its name as a type runs none of it.
    fn is_for_players(&mut self, class: ClassId) -> bool {
        advice::for_class(&self.survey.project.engine_class(class)).is_some()
    }

    /// A line that is vouched for leads nowhere.
    fn follow(&mut self, index: usize, meaning: Meaning) {
        let place = self.survey.place(self.class, index);
        match (meaning, self.tokens[index].is_vouched) {
            (Meaning::Class(class), false) => self.survey.follow(Lead::Class(class), place),
            (Meaning::Member(member), false) => self.survey.follow(Lead::Member(member), place),
            (Meaning::Resource(resource), false) => self.survey.follow(Lead::Resource(resource), place),
            (Meaning::Class(class), true) => {
                let (file, base) = (self.survey.project.file(class), self.survey.project.engine_class(class));
                self.survey.note_use(class, Some(place));
                self.survey.clearance.vouch_for(&file.script.clone().upcast());
                self.survey.clearance.vouched.insert(base);
            }
            (Meaning::Member(member), true) => self.survey.note_use(member.class, Some(place)),
            (Meaning::Resource(resource), true) => self.survey.clearance.vouch_for(&resource),
            (Meaning::Autoload, _) => {}
        }
    }

    fn follow_path(&mut self, index: usize, path: &str) {
        if let Some(resource) = paths::load(path) {
            let meaning = self.survey.project.meaning_of_resource(resource);
            self.follow(index, meaning);
        }
    }

    fn note_paths_of(&mut self, id: MemberId, index: usize) {
        let (file, member) = (self.survey.project.file(id.class), self.survey.project.member(id));
        let is_computed = |at| {
            is_load(&file.tokens, at) && !file.tokens[at].is_vouched && paths::sole_argument(&file.tokens, at).is_none()
        };
        match member.kind {
            _ if self.tokens[index].is_vouched => {}
            Kind::Constant | Kind::Variable => self.named.push(id),
            Kind::Function | Kind::StaticFunction if self.computed_load.is_none() => {
                self.computed_load = member.tokens.clone().any(is_computed).then_some(index)
            }
            _ => {}
        }
    }

    fn follow_computed_paths(&mut self, index: usize) {
        let project = &self.survey.project;
        let members: Vec<_> =
            self.named.iter().map(|&id| (project.file(id.class), project.member(id).tokens.clone())).collect();
        let tokens = members.iter().flat_map(|(file, range)| &file.tokens[range.clone()]);
        let strings: Vec<_> = tokens.filter(|token| !token.is_vouched).filter_map(Token::literal).collect();
        paths::candidates(&strings).iter().for_each(|path| self.follow_path(index, path));
    }
}

/// Whether a token is the name of a call that loads a resource.
fn is_load(tokens: &[Token], index: usize) -> bool {
    let is_engines = match text_before(tokens, index, 1) {
        "." => text_before(tokens, index, 2) == "ResourceLoader",
        previous => previous != "func",
    };
    is_engines
        && matches!(text_at(tokens, index), "load" | "load_threaded_request")
        && text_at(tokens, index + 1) == "("
}

/// The name of the call whose closing bracket is at an index.
fn callee_before(tokens: &[Token], closing: usize) -> &str {
    let mut depth = 0;
    let opening = tokens[..=closing].iter().rposition(|token| {
        depth += bracket_step(&token.text);
        depth == 0
    });
    opening.map_or("", |opening| text_before(tokens, opening, 1))
}
