//! What Tickwire adds to Godot's editor. Its panels are scripts, in `addons/tickwire/editor/`.

mod export_check;
mod plugin;
mod session_warnings;
pub mod settings;

use godot::classes::ProjectSettings;
use godot::prelude::*;

use crate::session::NetSession;

/// The configuration warnings of a node that works only as the one child of its class under a session.
pub fn warnings(part: &Node) -> PackedStringArray {
    let class = part.get_class();
    let placement = match part.get_parent().and_then(|parent| parent.try_cast::<NetSession>().ok()) {
        Some(session) => {
            let mut earlier = (0..part.get_index()).filter_map(|index| session.get_child(index));
            let first = earlier.find(|sibling| sibling.get_class() == class);
            first.map(|first| format!("A session uses only its first {class}, \"{}\". Remove one.", first.get_name()))
        }
        None if is_scene_root(part) => None,
        None => Some(format!("A {class} works only as a child of a NetSession. Move it under one.")),
    };
    let is_deaf = class == "VoiceRelay"
        && !ProjectSettings::singleton().get_setting_with_override("audio/driver/enable_input").booleanize();
    let microphone = "The microphone is off, so nobody can speak. Turn on Audio > Driver > Enable Input in the \
                      project's advanced settings.";
    as_warnings(placement.into_iter().chain(is_deaf.then(|| microphone.into())))
}

/// Whether a node is the root of the scene being edited, whose parent is whatever instances it.
pub fn is_scene_root(node: &Node) -> bool {
    node.get_owner().is_none()
}

/// Makes a sentence of each fault, which is worded to follow a colon in the log.
pub fn as_warnings(faults: impl IntoIterator<Item = String>) -> PackedStringArray {
    let sentence = |mut fault: String| {
        if !fault.starts_with("res://") {
            fault.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        }
        GString::from(&format!("{}.", fault.trim_end_matches('.')))
    };
    faults.into_iter().map(sentence).collect()
}

/// The first few of a list that could be longer than the screen, and a count of the rest.
pub fn first_few(mut faults: Vec<String>) -> Vec<String> {
    const SHOWN: usize = 8;
    if faults.len() > SHOWN + 1 {
        let rest = faults.split_off(SHOWN).len();
        faults.push(format!("and {rest} more like these"));
    }
    faults
}
