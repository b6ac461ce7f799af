//! Builds the addon's library and puts it where Godot loads it.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result};

use crate::platform::Platform;
use crate::process::{cargo, run};
use crate::project::Project;
use crate::system;

pub const BIN_FOLDER: &str = "addons/tickwire/bin";

#[derive(Clone, Copy, PartialEq)]
pub enum Profile {
    Debug,
    Release,
}

impl Profile {
    pub fn name(self) -> &'static str {
        match self {
            Self::Debug => "debug",
            Self::Release => "release",
        }
    }
}

pub fn build(project: &Project, profile: Profile) -> Result<()> {
    build_with(project, profile, &["-p", "tickwire-godot"])
}

/// Also builds the hub and both Steam libraries. With an example among its targets, cargo chooses the same features as
/// for the Rust tests, so no crate is compiled twice.
pub fn build_for_tests(project: &Project) -> Result<()> {
    build_with(project, Profile::Debug, &["--workspace", "--lib", "--bin", "tickwire-hub", "--example", "fake_steam"])
}

fn build_with(project: &Project, profile: Profile, targets: &[&str]) -> Result<()> {
    let built = project.target.join(profile.name()).join(format!("{DLL_PREFIX}tickwire{DLL_SUFFIX}"));
    if !built.exists() {
        eprintln!("xtask: building the addon; the first build takes several minutes");
    }
    let host = Platform::host()?;
    system::require_build_tools()?;
    let mut command = cargo(project);
    command.arg("build").args(targets);
    command.args((profile == Profile::Release).then_some("--release"));
    command.args((!io::stderr().is_terminal()).then_some("--quiet"));
    run(&mut command)?;

    let placed = |profile| project.root.join(host.library(profile));
    place(&built, &placed(profile))?;
    // The editor loads the debug file, and should open even if only a release was ever built.
    if !placed(Profile::Debug).exists() {
        place(&built, &placed(Profile::Debug))?;
    }
    Ok(())
}

/// Renames a copy into place: a game that has the old file mapped would crash if it were written over.
pub fn place(built: &Path, placed: &Path) -> Result<()> {
    let identity = |path: &Path| fs::metadata(path).and_then(|file| Ok((file.len(), file.modified()?)));
    let replace = || {
        let (length, modified) = identity(built)?;
        if identity(placed).is_ok_and(|old| old == (length, modified)) {
            return Ok(());
        }
        let copy = placed.with_extension("part");
        placed.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::copy(built, &copy)?;
        File::options().write(true).open(&copy)?.set_modified(modified)?;
        fs::rename(copy, placed)
    };
    replace().with_context(|| format!("cannot copy {} to {}", built.display(), placed.display()))
}
