//! Builds the addon's library and puts it where Godot loads it.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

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

    /// Each profile has its own file, so games of both can run at once.
    fn placed(self, project: &Project) -> PathBuf {
        project.root.join(BIN_FOLDER).join(format!("{DLL_PREFIX}tickwire.{}{DLL_SUFFIX}", self.name()))
    }
}

pub fn build(project: &Project, profile: Profile) -> Result<()> {
    let built = project.target.join(profile.name()).join(format!("{DLL_PREFIX}tickwire{DLL_SUFFIX}"));
    if !built.exists() {
        eprintln!("xtask: building the addon; the first build takes several minutes");
    }
    system::require_build_tools()?;
    // Any other choice of packages or features would compile the bindings again, which takes minutes.
    let mut command = cargo(project);
    command.args(["build", "-p", "tickwire-godot"]);
    command.args((profile == Profile::Release).then_some("--release"));
    command.args((!io::stderr().is_terminal()).then_some("--quiet"));
    run(&mut command)?;

    place(&built, &profile.placed(project))?;
    // The editor loads the debug file, and should open even if only a release was ever built.
    if !Profile::Debug.placed(project).exists() {
        place(&built, &Profile::Debug.placed(project))?;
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
