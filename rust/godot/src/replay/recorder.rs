//! The settings of a server's recording, and news of its failure.

use std::sync::Arc;

use godot::prelude::*;
use tickwire_replay::{Destination, Folder, Progress, Recorder, create_file};
use tickwire_runtime::ServerSetup;
use tickwire_session::Game;

use super::frames::Frames;
use crate::convert::system_path;
use crate::session::Failure;

pub(super) const DEFAULT_FOLDER: &str = "user://replays";

/// Says whether and where the server of its parent [NetSession] records, for a [NetReplay] to play.
///
/// A session without one records with the defaults. The settings are read when a server starts. A recording holds all
/// that the server knew: every player's detail fields, commands and private messages.
#[derive(GodotClass)]
#[class(tool, init, base = Node)]
pub struct NetRecorder {
    /// Whether to record.
    #[export]
    #[init(val = true)]
    enabled: bool,
    /// The file to record to. It replaces an earlier recording, has no limit on its size, and is never removed. If it
    /// cannot be made, or another server is recording to it, the server does not start. Empty for automatic recordings
    /// in [member folder].
    #[export]
    file: GString,
    /// Where automatic recordings go.
    #[export]
    #[init(val = DEFAULT_FOLDER.into())]
    folder: GString,
    /// The most that automatic recordings take together, in units of 1,000,000 bytes. The oldest are removed to keep to
    /// it, and a match goes on in a new file each time that it fills a quarter. No other file is counted or removed: not
    /// one that was named, renamed or copied there. One that a server is writing stays too.
    #[export(range = (1.0, 100_000.0, 1.0, or_greater, suffix = "MB"))]
    #[init(val = 512)]
    max_folder_mb: i64,
    /// The file that is being written, or was last, as a path of the system's. An automatic recording has one after
    /// its first second.
    #[var(no_set, get = get_current_file)]
    current_file: PhantomVar<GString>,
    progress: Option<Arc<Progress>>,
    has_warned: bool,
    frames: Frames,
    base: Base<Node>,
}

#[godot_api]
impl INode for NetRecorder {
    fn get_configuration_warnings(&self) -> PackedStringArray {
        crate::editor::warnings(&self.base())
    }
}

#[godot_api]
impl NetRecorder {
    /// Recording has stopped, say for a full disk. The match goes on, and what was written plays. A warning is logged.
    #[signal]
    fn failed(reason: GString);

    #[func]
    fn get_current_file(&self) -> GString {
        let path = self.progress.as_ref().map(|progress| progress.path()).unwrap_or_default();
        GString::from(path.to_string_lossy().as_ref())
    }

    pub(super) fn serve(mut this: Gd<Self>, game: Arc<Game>, setup: &mut ServerSetup) -> Result<(), Failure> {
        let node = this.clone();
        let settings = &mut *this.bind_mut();
        (settings.progress, settings.has_warned) = (None, false);
        if settings.enabled {
            let recorder = Recorder::start(game, setup.options.rate, settings.destination()?)
                .map_err(|error| Failure::Player(format!("The recorder's thread could not start: {error}.")))?;
            settings.progress = Some(recorder.progress());
            settings.frames.follow(&node, Self::frame);
            setup.companions.push(Box::new(recorder));
        }
        Ok(())
    }

    fn destination(&self) -> Result<Destination, Failure> {
        if !self.file.is_empty() {
            let path = system_path(&self.file);
            let refuse = |error| Failure::Player(format!("Cannot record to \"{}\": {error}.", self.file));
            return create_file(&path).map(|file| Destination::File(path, Box::new(file))).map_err(refuse);
        }
        match u64::try_from(self.max_folder_mb) {
            Ok(megabytes @ 1..) if !self.folder.is_empty() => {
                let max_bytes = megabytes.saturating_mul(1_000_000);
                Ok(Destination::Folder(Folder { path: system_path(&self.folder), max_bytes }))
            }
            _ => Err(Failure::Developer("NetRecorder: give a `folder`, and a `max_folder_mb` of at least 1.".into())),
        }
    }

    fn frame(mut this: Gd<Self>) {
        let mut recorder = this.bind_mut();
        let failure = recorder.progress.as_ref().and_then(|progress| progress.failure().map(str::to_owned));
        if let Some(reason) = failure.filter(|_| !std::mem::replace(&mut recorder.has_warned, true)) {
            drop(recorder);
            godot_warn!("{reason} The match goes on.");
            this.emit_signal("failed", &[reason.to_variant()]);
        }
    }
}
