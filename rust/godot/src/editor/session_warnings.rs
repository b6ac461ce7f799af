//! Shows in the scene dock what would stop a session's match, before it is run.

use godot::prelude::*;

use super::{as_warnings, first_few};
use crate::game::{BakedGame, check_scene};
use crate::server_check::{self, Survey};
use crate::session::NetSession;

const READY_MADE: &str = "res://addons/tickwire/ui/";

#[godot_api]
impl INode for NetSession {
    fn get_configuration_warnings(&self) -> PackedStringArray {
        let session = self.to_gd().upcast::<Node>();
        let mut faults = match self.game.as_ref().map(|game| game.bind().bake()) {
            None => vec!["there is no game; set `game` to a NetGame".into()],
            Some(Err(fault)) => vec![fault],
            Some(Ok(game)) => game_faults(&game, &session.get("level_name").to_string()),
        };
        faults.extend(overlays_without_session(&session));
        as_warnings(faults)
    }
}

/// What is wrong with a game that bakes.
fn game_faults(game: &BakedGame, first_level: &str) -> Vec<String> {
    let mut faults = Vec::new();
    if game.rules_script.is_none() {
        faults.push(
            "the game has no rules, so nobody spawns; set its `rules_script` to one that extends NetRules".into(),
        );
    }
    let check_level =
        |(name, scene): &(String, _)| check_scene(Some(scene), &format!("levels[\"{name}\"]"), "NetLevel", &[]);
    faults.extend(game.levels.iter().filter_map(|level| check_level(level).err()));
    if !first_level.is_empty() && game.levels.iter().all(|(name, _)| name != first_level) {
        faults.push(format!("`level_name` is \"{first_level}\", which is not among the game's `levels`"));
    }
    faults.extend(first_few(Survey::new().run(server_check::roots(game))));
    faults
}

/// The ready-made scenes do not run in the editor, so the session that they could have been given speaks for them.
fn overlays_without_session(session: &Gd<Node>) -> Vec<String> {
    let root = session.get_owner().unwrap_or_else(|| session.clone());
    let fault = |node: Gd<Node>| {
        let mut lineage = std::iter::successors(node.get_script(), |script| script.get_base_script());
        let script = lineage.find(|script| script.get_path().begins_with(READY_MADE))?;
        let has_property =
            script.get_script_property_list().iter_shared().any(|each| each.at("name").to_string() == "session");
        (has_property && node.get_owner().as_ref() == Some(&root) && !node.get("session").booleanize())
            .then(|| format!("\"{}\" has no session; set its `session` to this node", root.get_path_to(&node)))
    };
    root.find_children("*").iter_shared().filter_map(fault).collect()
}
