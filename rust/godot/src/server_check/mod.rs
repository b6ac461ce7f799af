//! Finds, before a server starts, what a game's scripts and scenes use that cannot work on the server's thread.

mod advice;
mod source;
mod tokens;

use godot::classes::{ClassDb, Script};
use godot::prelude::*;

use crate::game::BakedGame;
use crate::game::scene_outline::{SceneOutline, file_of};

/// One line for each problem, with its file, its line or node, and what to use in its place.
pub fn problems(game: &BakedGame) -> Vec<String> {
    let mut found = Vec::new();
    let mut scripts: Vec<_> = game.rules_script.iter().cloned().collect();
    for kind in &game.types {
        scripts.extend(kind.abilities.iter().filter_map(|ability| ability.get_script()));
        if let Some(scene) = &kind.server_scene {
            let outline = SceneOutline::of(scene);
            found.extend(in_scene(&file_of(scene), &outline));
            scripts.extend(outline.nodes.into_iter().filter_map(|node| node.script));
        }
    }
    found.extend(scripts.into_iter().flat_map(in_script));

    // Types share scenes, and scripts share bases.
    let mut seen = std::collections::HashSet::new();
    found.retain(|problem| seen.insert(problem.clone()));
    found
}

fn in_scene(file: &str, outline: &SceneOutline) -> Vec<String> {
    let nodes = outline.nodes.iter().filter_map(|node| {
        let advice = advice::for_class(&node.class.to_string())?;
        Some(format!("{file}, node \"{}\": `{}` {advice}", node.path, node.class))
    });
    let signals = outline.deferred_signals.iter().map(|(path, signal)| {
        format!("{file}, node \"{path}\": the deferred connection of `{signal}` {}", advice::DEFERRED_CONNECTION)
    });
    nodes.chain(signals).collect()
}

/// The problems of a script and of those that it extends. Other languages, and exported tokens, are not read.
fn in_script(script: Gd<Script>) -> Vec<String> {
    let is_node = ClassDb::singleton().is_parent_class(&script.get_instance_base_type(), "Node");
    let lineage = std::iter::successors(Some(script), |script| script.get_base_script());
    let readable = lineage.filter(|script| script.get_class() == "GDScript" && script.has_source_code());
    let (files, sources): (Vec<_>, Vec<_>) =
        readable.map(|script| (file_of(&script), script.get_source_code().to_string())).unzip();
    let describe =
        |found: source::Finding| format!("{}:{}: `{}` {}", files[found.source], found.line, found.name, found.advice);
    source::findings(&sources, is_node).into_iter().map(describe).collect()
}
