//! Finds the scripts, scenes and resources that a path in a script may mean.

use godot::classes::{DirAccess, ResourceLoader, ResourceUid, Script};
use godot::prelude::*;

use super::tokens::{Token, text_at};

/// The files that can hold a script or a node.
const EXTENSIONS: [&str; 11] = ["gd", "tscn", "scn", "tres", "res", "glb", "gltf", "blend", "fbx", "dae", "escn"];

/// Loads a file that can hold a script or a node. One that is missing may be a save that has yet to be written.
pub fn load(path: &str) -> Option<Gd<Resource>> {
    let uids = ResourceUid::singleton();
    let path = match path.starts_with("uid://") {
        true => Some(uids.text_to_id(path)).filter(|&id| uids.has_id(id)).map(|id| uids.get_id_path(id))?.to_string(),
        false => path.into(),
    };
    let mut loader = ResourceLoader::singleton();
    (extension_of(&path).is_some() && loader.exists(&path)).then(|| loader.load(&path))?
}

fn extension_of(path: &str) -> Option<&str> {
    path.rsplit_once('.').map(|(_, extension)| extension).filter(|extension| EXTENSIONS.contains(extension))
}

/// A path as `preload` and `extends` read it: from the folder of the script, or of the file that it is built into.
pub fn beside(script: &Gd<Script>, path: &str) -> String {
    if !GString::from(path).is_relative_path() {
        return path.into();
    }
    let own = script.get_path().to_string();
    let folder = GString::from(own.split("::").next().unwrap_or_default()).get_base_dir();
    folder.path_join(path).simplify_path().to_string()
}

/// The string that is the whole first argument of the call whose name is at `name`, and the index after what follows it.
pub fn sole_argument(tokens: &[Token], name: usize) -> Option<(&str, usize)> {
    let at = name + 2 + usize::from(matches!(text_at(tokens, name + 2), "r" | "&"));
    let is_whole = text_at(tokens, name + 1) == "(" && matches!(text_at(tokens, at + 1), ")" | ",");
    Some((tokens.get(at).filter(|_| is_whole)?.literal()?, at + 2))
}

/// What code that works a path out from these strings may load. A string that is only the start of a path, such as
/// `"res://items/"` or `"res://items/%s.gd"`, stands for each file of its folder that fits.
pub fn candidates(strings: &[&str]) -> Vec<String> {
    let is_path = |text: &&str| ["res://", "user://", "uid://"].iter().any(|scheme| text.starts_with(scheme));
    let is_whole = |path: &str| path.starts_with("uid://") || (path.contains('.') && !path.contains(['%', '{']));
    // Where the code names the kind of file apart, as in `+ ".png"`, no other kind is meant.
    let endings = strings.iter().filter(|text| !(is_path(text) && is_whole(text)));
    let endings: Vec<_> = endings.filter_map(|text| Some(&text[text.rfind('.')?..])).collect();
    let endings: Vec<_> = endings.into_iter().filter(|end| end.len() > 1 && !end.contains(' ')).collect();

    let mut found = Vec::new();
    for path in strings.iter().copied().filter(is_path) {
        if is_whole(path) {
            found.push(path.into());
            continue;
        }
        let start = path.split(['%', '{']).next().unwrap_or_default();
        let start = if DirAccess::dir_exists_absolute(start) && !start.ends_with('/') && start == path {
            format!("{start}/")
        } else {
            start.into()
        };
        let (folder, prefix) = start.split_at(start.rfind('/').map_or(0, |slash| slash + 1));
        // The whole project is no hint.
        if (prefix.is_empty() && folder.ends_with("://")) || !DirAccess::dir_exists_absolute(folder) {
            continue;
        }
        let names = ResourceLoader::singleton().list_directory(folder);
        let fits = |name: &String| {
            name.starts_with(prefix) && (endings.is_empty() || endings.iter().any(|ending| name.ends_with(ending)))
        };
        found
            .extend(names.as_slice().iter().map(GString::to_string).filter(fits).map(|name| format!("{folder}{name}")));
    }
    found
}
