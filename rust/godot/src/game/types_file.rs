//! Keeps a game's typed classes in their file, and gives each to the objects that it is for.

use std::collections::BTreeMap;

use godot::classes::{FileAccess, ResourceLoader, ResourceUid, Script};
use godot::prelude::*;

use super::compiles;
use super::types_source::{CLASS_MARK, Class, MARK, digest, source};
use crate::convert::system_path;

/// The classes of a game's file, by their keys. They are ids so that any thread may have them, and stay alive with the
/// file's script.
#[derive(Clone, Default)]
pub struct TypedClasses(BTreeMap<String, InstanceId>);

impl TypedClasses {
    /// Gives an object that has no script the class for its base and its entity type, if the game has classes.
    pub fn give<T: Inherits<Object>>(&self, object: &Gd<T>, entity_type: &str) {
        if self.0.is_empty() {
            return;
        }
        let mut object = object.clone().upcast::<Object>();
        let class = self.0.get(&Class::key_of(&T::class_id().to_string(), entity_type));
        let class = class.and_then(|&class| Gd::<Script>::try_from_instance_id(class).ok());
        if let Some(class) = class.filter(|_| object.get_script().is_none()) {
            object.set_script(&class);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Whether a script is one of the classes of such a file.
pub(super) fn is_typed_class(script: &Gd<Script>) -> bool {
    script.get_script_constant_map().contains_key(&StringName::from(CLASS_MARK))
}

fn path_of(file: &GString) -> Result<GString, String> {
    let path = ResourceUid::ensure_path(file);
    match path.get_extension() == "gd" && path.is_absolute_path() {
        true => Ok(path),
        false => Err(format!("`types_file` is \"{file}\"; set it to a script's path, such as res://game_types.gd")),
    }
}

/// Writes the file, unless it is as it should be.
pub(super) fn write(file: &GString, classes: &[Class]) -> Result<(), String> {
    let path = path_of(file)?;
    let text = source(&path.to_string(), classes)?;
    if FileAccess::file_exists(&path) {
        let present = String::from_utf8_lossy(FileAccess::get_file_as_bytes(&path).as_slice()).replace("\r\n", "\n");
        if present == text {
            return Ok(());
        } else if !present.starts_with(MARK) {
            return Err(format!(
                "{path} was not written by Tickwire, so it stays as it is; set `types_file` to a new file"
            ));
        }
    }
    tickwire_files::write_whole(&system_path(&path), text.as_bytes()).map_err(|error| format!("{path}: {error}"))?;
    if let Some(mut loaded) =
        ResourceLoader::singleton().get_cached_ref(&path).and_then(|it| it.try_cast::<Script>().ok())
    {
        loaded.set_source_code(&text);
        loaded.reload_ex().keep_state(true).done();
    }
    Ok(())
}

/// Loads the file, which must have been written for these classes.
pub(super) fn load(file: &GString, classes: &[Class]) -> Result<(Gd<Script>, TypedClasses), String> {
    let path = path_of(file)?;
    let refusal = |fault: &str| {
        format!(
            "`types_file` ({path}) {fault}; save the game in the editor, or run `godot --headless --script \
             res://addons/tickwire/editor/write_types.gd -- GAME_FILE`"
        )
    };
    let script = ResourceLoader::singleton().exists(&path).then(|| try_load::<Script>(&path).ok()).flatten();
    let script = script.ok_or_else(|| refusal("has not been written"))?;
    let constants = script.get_script_constant_map();
    let constant = |name: &str| constants.get(&StringName::from(name)).unwrap_or_default();
    if !compiles(&script) || constant("DIGEST").to_string() != digest(classes) {
        return Err(refusal("is out of date"));
    }
    let listed = constant("CLASSES").try_to::<VarDictionary>().unwrap_or_default();
    let ids = listed.iter_shared().filter_map(|(key, class)| Some((key.to_string(), class.object_id()?)));
    Ok((script, TypedClasses(ids.collect())))
}
