//! Reads a project's scripts as they are asked for, and tells what a name in one of them stands for.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use godot::classes::{ProjectSettings, Script};
use godot::prelude::*;

use super::outline::{self, Class, Kind, Member};
use super::paths;
use super::tokens::{Token, text_at, tokens};
use crate::game::scene_outline::{SceneOutline, file_of};

/// How many constants may stand for one another in a row. Only a script that does not compile has a ring of them.
const MAX_ALIASES: usize = 64;

/// One script. Other languages, and exported tokens, have no source and so no tokens.
pub struct File {
    pub script: Gd<Script>,
    /// Where it is, for a message.
    pub name: String,
    pub tokens: Vec<Token>,
    pub classes: Vec<Class>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ClassId {
    pub file: usize,
    pub index: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MemberId {
    pub class: ClassId,
    pub index: usize,
}

/// What a name stands for.
#[derive(Clone)]
pub enum Meaning {
    Class(ClassId),
    Member(MemberId),
    /// A scene, or a resource that is no script.
    Resource(Gd<Resource>),
    /// A node of the main thread's.
    Autoload,
}

pub struct Project {
    files: Vec<Rc<File>>,
    indices: HashMap<InstanceId, usize>,
    /// The path of each `class_name`.
    global_classes: HashMap<String, String>,
    bases: HashMap<ClassId, Option<ClassId>>,
    aliases: usize,
}

impl Project {
    pub fn new() -> Self {
        let listed = ProjectSettings::singleton().get_global_class_list();
        let entry = |class: VarDictionary| (class.at("class").to_string(), class.at("path").to_string());
        Self {
            files: Vec::new(),
            indices: HashMap::new(),
            global_classes: listed.iter_shared().map(entry).collect(),
            bases: HashMap::new(),
            aliases: 0,
        }
    }

    pub fn file(&self, class: ClassId) -> Rc<File> {
        self.files[class.file].clone()
    }

    pub fn member(&self, id: MemberId) -> &Member {
        &self.files[id.class.file].classes[id.class.index].members[id.index]
    }

    /// A script's own class.
    pub fn class_of(&mut self, script: Gd<Script>) -> ClassId {
        let file = *self.indices.entry(script.instance_id()).or_insert_with(|| {
            let source = if script.get_class() == "GDScript" { script.get_source_code() } else { GString::new() };
            let tokens = tokens(&source.to_string());
            self.files.push(Rc::new(File {
                name: file_of(&script),
                classes: outline::classes(&tokens),
                tokens,
                script,
            }));
            self.files.len() - 1
        });
        ClassId { file, index: 0 }
    }

    pub fn meaning_of_resource(&mut self, resource: Gd<Resource>) -> Meaning {
        resource.try_cast().map_or_else(Meaning::Resource, |script| Meaning::Class(self.class_of(script)))
    }

    /// The script class that a class extends.
    pub fn base(&mut self, class: ClassId) -> Option<ClassId> {
        if let Some(&known) = self.bases.get(&class) {
            return known;
        }
        // Looking the base's name up leads back here.
        self.bases.insert(class, None);
        let file = self.file(class);
        let base = match file.classes[class.index].base.and_then(|at| self.resolve(class, at, true)) {
            Some((Meaning::Class(base), _)) => Some(base),
            _ => None,
        };
        self.bases.insert(class, base);
        base
    }

    /// A class and those that it extends.
    fn lineage(&mut self, class: ClassId) -> Vec<ClassId> {
        let mut seen = HashSet::new();
        std::iter::successors(Some(class), |&class| self.base(class)).take_while(|&class| seen.insert(class)).collect()
    }

    /// The engine's class beneath a script's.
    pub fn engine_class(&mut self, class: ClassId) -> String {
        let first = *self.lineage(class).last().expect("it has the class itself");
        let file = self.file(first);
        file.classes[first.index].base.map_or("RefCounted", |at| text_at(&file.tokens, at)).into()
    }

    /// A class's own or inherited member.
    pub fn find_member(&mut self, class: ClassId, name: &str) -> Option<MemberId> {
        self.lineage(class).into_iter().find_map(|class| {
            let index = *self.files[class.file].classes[class.index].names.get(name)?;
            Some(MemberId { class, index })
        })
    }

    /// The member that a bare name stands for in a class, which also sees the constants and classes around it.
    pub fn find_in_scope(&mut self, scope: ClassId, name: &str) -> Option<MemberId> {
        let file = self.file(scope);
        let mut outward = std::iter::successors(Some(scope.index), |&index| file.classes[index].outer);
        outward.find_map(|index| {
            let member = self.find_member(ClassId { index, ..scope }, name)?;
            let is_of_instance = matches!(self.member(member).kind, Kind::Variable | Kind::Function | Kind::Signal);
            (index == scope.index || !is_of_instance).then_some(member)
        })
    }

    /// Reads a reference such as `Items.Sword.make` or `preload("a.gd").Inner`, for as far as it names classes. Gives
    /// what it stands for, and the index after it. After `extends`, a bare string is a path too.
    pub fn resolve(&mut self, scope: ClassId, start: usize, is_base: bool) -> Option<(Meaning, usize)> {
        let file = self.file(scope);
        let (tokens, first) = (&file.tokens, file.tokens.get(start)?);
        let beside = |path: &str| paths::load(&paths::beside(&file.script, path));
        let (mut meaning, mut end) = if let Some(path) = first.literal().filter(|_| is_base) {
            (self.meaning_of_resource(beside(path)?), start + 1)
        } else if let Some((path, end)) = paths::sole_argument(tokens, start).filter(|_| first.text == "preload") {
            (self.meaning_of_resource(beside(path)?), end)
        } else if let Some(member) = self.find_in_scope(scope, &first.text) {
            (self.meaning_of_member(member), start + 1)
        } else if let Some(path) = self.global_classes.get(&first.text) {
            (self.meaning_of_resource(paths::load(path)?), start + 1)
        } else {
            self.resolve_autoload(tokens, start)?
        };
        while let Meaning::Class(class) = meaning
            && text_at(tokens, end) == "."
            && let Some(member) = self.find_member(class, text_at(tokens, end + 1))
        {
            (meaning, end) = (self.meaning_of_member(member), end + 2);
        }
        Some((meaning, end))
    }

    /// An autoload's constants and static functions belong to its script, and touch no node.
    fn resolve_autoload(&mut self, tokens: &[Token], start: usize) -> Option<(Meaning, usize)> {
        let (settings, setting) = (ProjectSettings::singleton(), format!("autoload/{}", tokens[start].text));
        let entry = settings.has_setting(&setting).then(|| settings.get_setting(&setting).to_string())?;
        let script =
            paths::load(entry.strip_prefix('*')?).and_then(|resource| match resource.try_cast::<PackedScene>() {
                Ok(scene) => SceneOutline::of(&scene).nodes.into_iter().next()?.script,
                Err(resource) => resource.try_cast().ok(),
            });
        let member = script.filter(|_| text_at(tokens, start + 1) == ".").and_then(|script| {
            let class = self.class_of(script);
            self.find_member(class, text_at(tokens, start + 2))
        });
        let is_shared = |kind| matches!(kind, Kind::Constant | Kind::Enum | Kind::Class(_) | Kind::StaticFunction);
        Some(match member.filter(|&member| is_shared(self.member(member).kind)) {
            Some(member) => (self.meaning_of_member(member), start + 3),
            None => (Meaning::Autoload, start + 1),
        })
    }

    /// An inner class, or a constant that is only another name for a class, stands for that class.
    pub fn meaning_of_member(&mut self, id: MemberId) -> Meaning {
        let (file, &Member { kind, ref tokens, .. }) = (self.file(id.class), self.member(id));
        let tokens = tokens.clone();
        if let Kind::Class(index) = kind {
            return Meaning::Class(ClassId { index, ..id.class });
        }
        let equals = tokens.clone().find(|&index| file.tokens[index].text == "=" && !file.tokens[index].is_vouched);
        let Some(equals) = equals.filter(|_| kind == Kind::Constant && self.aliases < MAX_ALIASES) else {
            return Meaning::Member(id);
        };
        self.aliases += 1;
        let value = self.resolve(id.class, equals + 1, false);
        self.aliases -= 1;
        match value {
            Some((class @ Meaning::Class(_), end)) if end == tokens.end => class,
            _ => Meaning::Member(id),
        }
    }
}
