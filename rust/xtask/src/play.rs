//! `cargo xtask play`: becomes the demo's process.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;

use crate::import::prepare;
use crate::library::Profile;
use crate::process::become_process;
use crate::project::Project;

pub fn play(project: &Project, profile: Profile, flags: &[OsString]) -> Result<bool> {
    // An error in a script that the demo does not use should not keep it from running.
    let (godot, _) = prepare(project, profile)?;
    let mut command = godot.in_project(project, profile);
    if flags.iter().any(|flag| flag == "--headless" || flag == "--server" || flag == "--swarm") {
        command.arg("--headless");
    } else if lacks_sound() {
        command.args(["--audio-driver", "Dummy"]);
    }
    // Godot changes to the project's folder, so the demo needs this to read relative paths in its flags.
    command.env("TICKWIRE_CALLER_DIR", env::current_dir()?);
    become_process(command.arg("--").args(flags))
}

/// Whether this is a Linux with no sound card or sound server, where Godot would print ALSA's errors.
fn lacks_sound() -> bool {
    let has_server = env::var_os("PULSE_SERVER").is_some()
        || env::var_os("XDG_RUNTIME_DIR").is_some_and(|folder| Path::new(&folder).join("pulse/native").exists());
    cfg!(target_os = "linux") && !has_server && !Path::new("/dev/snd").exists()
}
