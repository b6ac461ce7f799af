//! Checks the nodes that a running script adds, which may come from a path that no reading could foresee.

use std::collections::{HashMap, HashSet};

use godot::classes::Script;
use godot::prelude::*;

use super::advice;
use super::survey::Survey;
use super::tokens::VOUCHER;

/// What the check has learnt of one game. It holds no object, so it can go to the server's thread.
#[derive(Clone, Default)]
pub struct Clearance {
    /// The problems of each script that has been read whole.
    pub(super) verdicts: HashMap<String, Vec<String>>,
    /// The classes and files that a line vouches for.
    pub(super) vouched: HashSet<String>,
    /// Whether a script could not be read, so that what it vouches for is unknown.
    pub(super) lacks_sources: bool,
}

impl Clearance {
    /// A file may be freed and loaded again, so it goes by its path.
    pub(super) fn key<T: Inherits<Resource>>(resource: &Gd<T>) -> String {
        let path = resource.upcast_ref::<Resource>().get_path();
        if path.is_empty() { resource.instance_id().to_string() } else { path.to_string() }
    }

    pub(super) fn vouch_for(&mut self, resource: &Gd<Resource>) {
        self.vouched.insert(Self::key(resource));
    }

    /// Checks a node and its descendants. Each script is read once in a match.
    pub fn admit(&mut self, node: &Gd<Node>) -> Result<(), String> {
        let (mut problems, mut waiting) = (Vec::new(), vec![node.clone()]);
        while let Some(node) = waiting.pop() {
            if self.vouched.contains(&node.get_scene_file_path().to_string()) {
                continue;
            }
            problems.extend(node.get_script().map(|script| self.problems_of(script)).unwrap_or_default());
            let class = node.get_class().to_string();
            if let Some(advice) = advice::for_class(&class)
                && !(self.lacks_sources
                    || self.vouched.contains(&class)
                    || node.get_editor_description().contains(VOUCHER))
            {
                problems.push(format!("`{class}` {advice}"));
            }
            waiting.extend(node.get_children().iter_shared());
        }
        problems
            .is_empty()
            .then_some(())
            .ok_or_else(|| format!("it cannot work on the server's thread: {}", problems.join("\n")))
    }

    fn problems_of(&mut self, script: Gd<Script>) -> Vec<String> {
        let key = Self::key(&script);
        if self.vouched.contains(&key) || !script.has_source_code() {
            return Vec::new();
        }
        let read = || {
            let mut survey = Survey::new();
            let problems = survey.run([script.upcast()]);
            self.vouched.extend(survey.clearance.vouched);
            problems
        };
        self.verdicts.entry(key).or_insert_with(read).clone()
    }
}
