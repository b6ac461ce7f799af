//! Follows all that the server's scripts can reach, once each and with no recursion, and gathers the problems.

use std::collections::{HashMap, HashSet, VecDeque};

use godot::builtin::{AnyArray, AnyDictionary};
use godot::classes::animation::TrackType;
use godot::classes::{AnimationLibrary, Script};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use super::outline::Kind;
use super::project::{ClassId, Meaning, MemberId, Project};
use super::tokens::VOUCHER;
use super::{Clearance, advice};
use crate::game::compiles;
use crate::game::scene_outline::{SceneOutline, file_of};

/// How deep a stored property's arrays and dictionaries are searched.
const MAX_DEPTH: usize = 64;

/// Something that the server can reach.
pub enum Lead {
    /// A class of which there may be an instance, so that all of it may run.
    Class(ClassId),
    Member(MemberId),
    Resource(Gd<Resource>),
}

struct Problem {
    text: String,
    /// It is none if the game has a member or a key of this name.
    unless_own: Option<String>,
}

/// All that has been read of one game.
pub struct Survey {
    pub(super) project: Project,
    pub(super) clearance: Clearance,
    /// The names of the members and dictionary keys that the server's scripts declare.
    pub(super) own_names: HashSet<String>,
    /// Each lead, with the place that led to it.
    leads: VecDeque<(Lead, Option<String>)>,
    classes: HashSet<ClassId>,
    members: HashSet<MemberId>,
    resources: HashMap<InstanceId, Gd<Resource>>,
    /// The files of which the server uses something, and the place that first led to each.
    routes: HashMap<usize, Option<String>>,
    /// Scripts that a constant preloads. Unless a use shows which part is meant, all is.
    preloaded: Vec<(ClassId, String)>,
    /// The words that the server's code uses.
    mentioned: HashSet<String>,
    /// The scenes and scripts in a resource's property of each name. They may be for players, such as an item's model.
    unmentioned: HashMap<String, Vec<(Gd<Resource>, String)>>,
    problems: Vec<Problem>,
}

impl Survey {
    pub fn new() -> Self {
        Self {
            project: Project::new(),
            clearance: Clearance::default(),
            own_names: HashSet::new(),
            leads: VecDeque::new(),
            classes: HashSet::new(),
            members: HashSet::new(),
            resources: HashMap::new(),
            routes: HashMap::new(),
            preloaded: Vec::new(),
            mentioned: HashSet::new(),
            unmentioned: HashMap::new(),
            problems: Vec::new(),
        }
    }

    /// Follows these scripts, scenes and resources. Gives a line for each problem that is known so far: its file, its line or
    /// node, and what to use instead.
    pub fn run(&mut self, roots: impl IntoIterator<Item = Gd<Resource>>) -> Vec<String> {
        self.leads.extend(roots.into_iter().map(|root| (Lead::Resource(root), None)));
        while let Some((lead, route)) = self.leads.pop_front().or_else(|| self.next_preloaded()) {
            match lead {
                Lead::Class(class) => self.visit_class(class, route),
                Lead::Member(member) if self.members.insert(member) => {
                    self.note_use(member.class, route);
                    self.scan(member);
                }
                Lead::Member(_) => {}
                Lead::Resource(resource) => self.visit_resource(resource, route),
            }
        }
        let is_real =
            |problem: &&Problem| problem.unless_own.as_ref().is_none_or(|name| !self.own_names.contains(name));
        let mut seen = HashSet::new();
        let lines = self.problems.iter().filter(is_real).map(|problem| &problem.text);
        lines.filter(|&line| seen.insert(line)).cloned().collect()
    }

    fn next_preloaded(&mut self) -> Option<(Lead, Option<String>)> {
        let mut waiting = std::iter::from_fn(|| self.preloaded.pop());
        let (class, place) = waiting.find(|(class, _)| !self.routes.contains_key(&class.file))?;
        Some((Lead::Class(class), Some(place)))
    }

    pub(super) fn follow(&mut self, lead: Lead, from: String) {
        self.leads.push_back((lead, Some(from)));
    }

    /// Notes that code uses a word, and follows what resources keep under it.
    pub(super) fn mention(&mut self, word: &str) {
        if !self.mentioned.contains(word) {
            self.mentioned.insert(word.into());
            for (resource, place) in self.unmentioned.remove(word).unwrap_or_default() {
                self.follow(Lead::Resource(resource), place);
            }
        }
    }

    /// The file and line of a token.
    pub(super) fn place(&self, class: ClassId, token: usize) -> String {
        let file = self.project.file(class);
        format!("{}:{}", file.name, file.tokens[token].line)
    }

    /// Reports a name at a token, unless its line is vouched for.
    pub(super) fn refuse(&mut self, class: ClassId, token: usize, name: &str, advice: &str, may_be_own: bool) {
        if self.project.file(class).tokens[token].is_vouched {
            self.clearance.vouched.insert(name.into());
        } else {
            let route = self.routes.get(&class.file).and_then(Option::as_ref);
            let text = format!("{}: `{name}` {advice}{}", self.place(class, token), describe(route));
            self.problems.push(Problem { text, unless_own: may_be_own.then(|| name.into()) });
        }
    }

    fn report(&mut self, text: String, route: Option<&String>) {
        self.problems.push(Problem { text: text + &describe(route), unless_own: None });
    }

    /// Notes that the server uses something of a class's file.
    pub(super) fn note_use(&mut self, class: ClassId, route: Option<String>) {
        if self.routes.contains_key(&class.file) {
            return;
        }
        let file = self.project.file(class);
        if !compiles(&file.script) {
            self.report(
                format!("{} does not compile; correct the errors that Godot printed for it", file.name),
                route.as_ref(),
            );
        }
        self.clearance.lacks_sources |= !file.script.has_source_code();
        self.own_names.extend(file.classes.iter().flat_map(|class| class.names.keys().cloned()));
        self.routes.insert(class.file, route);
    }

    fn visit_class(&mut self, class: ClassId, route: Option<String>) {
        if !self.classes.insert(class) {
            return;
        }
        self.note_use(class, route.clone());
        let file = self.project.file(class);
        let outline = &file.classes[class.index];
        if class.index == 0 {
            self.clearance.verdicts.insert(Clearance::key(&file.script), Vec::new());
        }
        if let Some(at) = outline.base.filter(|&at| at < file.tokens.len()) {
            let name = &file.tokens[at].text;
            match (self.project.base(class), advice::for_class(name)) {
                (Some(_), _) if file.tokens[at].is_vouched => {}
                (Some(base), _) => self.follow(Lead::Class(base), self.place(class, at)),
                (None, Some(advice)) => self.refuse(class, at, name, advice, false),
                (None, None) => {}
            }
        }
        for (index, member) in outline.members.iter().enumerate() {
            let id = MemberId { class, index };
            match self.project.meaning_of_member(id) {
                Meaning::Class(other) if member.kind == Kind::Constant => {
                    self.preloaded.push((other, self.place(class, member.name)))
                }
                Meaning::Class(inner) => self.leads.push_back((Lead::Class(inner), None)),
                _ => self.leads.push_back((Lead::Member(id), None)),
            }
        }
    }

    fn visit_resource(&mut self, resource: Gd<Resource>, route: Option<String>) {
        if self.resources.insert(resource.instance_id(), resource.clone()).is_some() {
            return;
        }
        match resource.try_cast::<Script>().map_err(Gd::try_cast::<PackedScene>) {
            Ok(script) => {
                let class = self.project.class_of(script);
                self.visit_class(class, route);
            }
            Err(Ok(scene)) => self.visit_scene(&scene, route),
            Err(Err(resource)) => self.visit_data(&resource, route),
        }
    }

    fn visit_scene(&mut self, scene: &Gd<PackedScene>, route: Option<String>) {
        let (file, outline) = (file_of(scene), SceneOutline::of(scene));
        let mut vouched = HashSet::new();
        for node in outline.nodes {
            let place = format!("{file}, node \"{}\"", node.path);
            if let Some(script) = node.script {
                self.leads.push_back((Lead::Resource(script.upcast()), route.is_some().then(|| place.clone())));
            }
            if node.properties.get("editor_description").is_some_and(|text| text.to_string().contains(VOUCHER)) {
                node.properties.values().flat_map(resources_in).for_each(|each| self.clearance.vouch_for(&each));
                vouched.insert(node.path);
                continue;
            }
            if let Some(advice) = advice::for_class(&node.class.to_string()) {
                self.report(format!("{place}: `{}` {advice}", node.class), route.as_ref());
            }
            for (method, advice) in node.properties.values().flat_map(resources_in).flat_map(unsafe_keys) {
                self.report(format!("{place}: a key of a method track: `{method}` {advice}"), route.as_ref());
            }
            for resource in node.properties.values().flat_map(resources_in) {
                self.follow(Lead::Resource(resource), place.clone());
            }
        }
        for connection in outline.connections.into_iter().filter(|each| !vouched.contains(&each.source)) {
            let (place, signal) = (format!("{file}, node \"{}\"", connection.source), &connection.signal);
            if connection.is_deferred {
                let advice = advice::DEFERRED_CONNECTION;
                self.report(format!("{place}: the deferred connection of `{signal}` {advice}"), route.as_ref());
            }
            for name in [&connection.signal, &connection.method] {
                if let Some(advice) = advice::for_name(name).filter(|_| !advice::works_on_entities(name)) {
                    let text =
                        format!("{place}: the connection of `{signal}`: `{name}` {advice}{}", describe(route.as_ref()));
                    self.problems
                        .push(Problem { text, unless_own: Some(name.clone()).filter(|name| name != "queue_free") });
                }
            }
        }
    }

    /// Only a resource with a script can hold anything that runs.
    fn visit_data(&mut self, resource: &Gd<Resource>, route: Option<String>) {
        let Some(script) = resource.get_script() else { return };
        let file = file_of(resource);
        self.leads.push_back((Lead::Resource(script.upcast()), route.map(|_| file.clone())));
        for name in stored_properties(resource) {
            for held in resources_in(&resource.get(&name)) {
                let place = format!("`{name}` of {file}");
                let is_inert = held.is_class("PackedScene") || held.is_class("Script");
                match is_inert && !self.mentioned.contains(&name) {
                    true => self.unmentioned.entry(name.clone()).or_default().push((held, place)),
                    false => self.follow(Lead::Resource(held), place),
                }
            }
        }
    }
}

/// The methods that cannot work among those that a library's animations call, each with its advice.
fn unsafe_keys(resource: Gd<Resource>) -> Vec<(String, &'static str)> {
    let Ok(library) = resource.try_cast::<AnimationLibrary>() else { return Vec::new() };
    let mut methods = Vec::new();
    for animation in library.get_animation_list().iter_shared().filter_map(|name| library.get_animation(&name)) {
        for track in (0..animation.get_track_count()).filter(|&at| animation.track_get_type(at) == TrackType::METHOD) {
            let keys = 0..animation.track_get_key_count(track);
            methods.extend(keys.map(|key| animation.method_track_get_name(track, key).to_string()));
        }
    }
    methods.retain(|method| !advice::works_on_entities(method));
    methods.into_iter().filter_map(|method| advice::for_name(&method).map(|advice| (method, advice))).collect()
}

fn describe(route: Option<&String>) -> String {
    route.map(|route| format!(" (reached from {route})")).unwrap_or_default()
}

/// The names of what a resource saves, but for its script.
pub fn stored_properties(resource: &Gd<Resource>) -> Vec<String> {
    let is_stored = |property: &VarDictionary| {
        property.at("usage").try_to().is_ok_and(|usage: PropertyUsageFlags| usage.is_set(PropertyUsageFlags::STORAGE))
    };
    let properties = resource.get_property_list();
    let names = properties.iter_shared().filter(is_stored).map(|property| property.at("name").to_string());
    names.filter(|name| name != "script").collect()
}

/// The resources in a value, and in its arrays and dictionaries.
pub fn resources_in(value: &Variant) -> Vec<Gd<Resource>> {
    let (mut found, mut waiting) = (Vec::new(), vec![(value.clone(), 0)]);
    while let Some((value, depth)) = waiting.pop() {
        match value.get_type() {
            _ if depth > MAX_DEPTH => break,
            VariantType::OBJECT => found.extend(value.try_to::<Gd<Resource>>()),
            VariantType::ARRAY => waiting.extend(value.to::<AnyArray>().iter_shared().map(|item| (item, depth + 1))),
            VariantType::DICTIONARY => {
                let entries = value.to::<AnyDictionary>();
                waiting.extend(entries.iter_shared().flat_map(|(key, item)| [(key, depth + 1), (item, depth + 1)]));
            }
            _ => {}
        }
    }
    found
}
