//! Which Steam account a node is signed in as, or why it is not.

use std::path::PathBuf;
use std::rc::Weak;

use godot::classes::Os;
use godot::prelude::*;
use tickwire_steam::Station;
use tickwire_steam::api::Login;
use tickwire_steam::interface::Library;

use crate::convert::system_path;
use crate::session::Running;

/// Names the one folder to look in for the second library.
const FOLDER_VARIABLE: &str = "TICKWIRE_STEAM_FOLDER";
const ADDON_FOLDER: &str = "res://addons/tickwire/bin";

pub struct Account {
    /// The error is a sentence.
    pub station: Result<Station, String>,
    /// The match of a dedicated server, whose account lasts as long as it does.
    pub serves: Option<Weak<Running>>,
}

/// Signs in, or prints why Steam is off. That is no error: most copies of a game under development have no Steam.
pub fn sign_in(app_id: i64, login: impl FnOnce(u32) -> Result<Login, String>) -> Result<Station, String> {
    if app_id == 0 {
        return Err("This game has no Steam app id.".into());
    }
    let start = || {
        let login = login(app_id.try_into().map_err(|_| format!("{app_id} is not a Steam app id."))?)?;
        let library = Library::find(&folders())?;
        Station::start(move || library.sign_in(&login))
    };
    start().inspect_err(|problem| godot_print!("Steam is off: {problem}"))
}

fn folders() -> Vec<PathBuf> {
    if let Some(folder) = std::env::var_os(FOLDER_VARIABLE).filter(|folder| !folder.is_empty()) {
        return vec![folder.into()];
    }
    let os = Os::singleton();
    if os.has_feature("editor") {
        return vec![system_path(&ADDON_FOLDER.into())];
    }
    let beside_game = PathBuf::from(os.get_executable_path().get_base_dir().to_string());
    let in_bundle = cfg!(target_os = "macos").then(|| beside_game.join("../Frameworks"));
    in_bundle.into_iter().chain([beside_game]).collect()
}
