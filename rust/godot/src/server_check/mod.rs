//! Finds what a game's scripts and scenes use that cannot work on the server's thread.
//!
//! It reads their text and runs none of it: before a server starts, in the editor, and at export. What only a running
//! script knows is checked when its node is added.

mod advice;
mod clearance;
mod outline;
mod paths;
mod project;
mod scan;
mod survey;
mod tokens;

pub use clearance::Clearance;
use godot::classes::FileAccess;
use godot::prelude::*;
pub use survey::{Survey, resources_in, stored_properties};

use crate::game::BakedGame;

/// An exported game has no source to read, so its export leaves the problems in a file. A file in a pack cannot be
/// changed, so each newer verdict has the next number, from 1.
pub fn export_verdict(number: usize) -> String {
    format!("res://addons/tickwire/export_verdict_{number}.txt")
}

/// The scripts, scenes and abilities of a game that run on its server.
pub fn roots(game: &BakedGame) -> Vec<Gd<Resource>> {
    let of_types = game.types.iter().flat_map(|kind| kind.predicted().chain(kind.server_scene.clone().map(Gd::upcast)));
    game.rules_script.clone().map(Gd::upcast).into_iter().chain(of_types).collect()
}

/// Checks a game whose server is about to start.
pub fn clear(game: &BakedGame) -> Result<Clearance, String> {
    let mut survey = Survey::new();
    let found = survey.run(roots(game)).join("\n");
    let verdict = (1..).map(export_verdict).take_while(|file| FileAccess::file_exists(file)).last();
    let exported = verdict.map(|file| FileAccess::get_file_as_string(&file).strip_edges().to_string());
    match exported.into_iter().chain([found]).find(|problems| !problems.is_empty()) {
        None => Ok(survey.clearance),
        Some(problems) => Err(format!(
            "The server's scripts use what cannot work on its thread: {problems}\nIf a line is safe all the same, end it \
             with `# {}`.",
            tokens::VOUCHER
        )),
    }
}
