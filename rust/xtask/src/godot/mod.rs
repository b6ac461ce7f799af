//! Finds Godot, or installs a private copy of it.

mod debian;
mod official;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::library::Profile;
use crate::process::output_of;
use crate::project::Project;
use crate::system;

/// The series that the project is developed on.
const SERIES: &str = "4.6";

pub struct Godot {
    program: PathBuf,
    pub version: String,
}

impl Godot {
    /// `$GODOT`, then a Godot of our series on `PATH`, then the private copy.
    pub fn find() -> Result<Self> {
        if let Some(chosen) = std::env::var_os("GODOT").filter(|chosen| !chosen.is_empty()) {
            let godot = Self::at(Path::new(&chosen));
            return godot.ok_or_else(|| anyhow::anyhow!("GODOT is set to {}, which does not run", chosen.display()));
        }
        let mut on_path = ["godot", "godot4"].into_iter().filter_map(|name| Self::at(Path::new(name)));
        on_path.find(Self::is_our_series).map_or_else(Self::private_copy, Ok)
    }

    fn private_copy() -> Result<Self> {
        let is_debian = system::is_debian();
        let program = if is_debian { debian::PROGRAM.into() } else { official::program()? };
        let open = |folder: &Path| {
            let godot = Self::at(&folder.join(&program));
            let godot = godot.ok_or_else(|| anyhow::anyhow!("the Godot in {} does not run", folder.display()))?;
            ensure!(godot.is_our_series(), "got Godot {}; set GODOT to a Godot {SERIES} of your own", godot.version);
            Ok(godot)
        };
        let install = if is_debian { debian::install } else { official::install };
        open(&system::installed(&format!("godot-{SERIES}"), |folder| {
            install(folder).and_then(|()| open(folder).map(drop))
        })?)
    }

    fn at(program: &Path) -> Option<Self> {
        let version = output_of(Command::new(program).arg("--version"))?.lines().last()?.to_owned();
        Some(Self { program: program.to_owned(), version })
    }

    fn is_our_series(&self) -> bool {
        self.version.starts_with(&format!("{SERIES}."))
    }

    pub fn command(&self) -> Command {
        Command::new(&self.program)
    }

    /// Godot on our project, loading this profile's library.
    pub fn in_project(&self, project: &Project, profile: Profile) -> Command {
        let mut command = self.command();
        command.arg("--path").arg(&project.root);
        if profile == Profile::Release {
            // `tickwire.gdextension` chooses the library by this feature tag.
            command.env("GODOT_EDITOR_CUSTOM_FEATURES", "tickwire_release");
        }
        command
    }
}
