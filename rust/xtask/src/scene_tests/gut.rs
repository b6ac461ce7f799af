//! Chooses between real GUT and our stand-in, and keeps Godot from seeing both.

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use anyhow::{Context, Result, ensure};

use crate::project::Project;

/// GUT's scripts name each other by this path, so it can be nowhere else.
pub const FOLDER: &str = "addons/gut";
pub const STAND_IN_FOLDER: &str = "tests/gut_stand_in";
const ENTRY_POINT: &str = "gut_cmdln.gd";
/// Marks a copy of `$GUT_DIR`, which is ours to delete.
const BORROWED_MARK: &str = ".copied-by-xtask";
const TESTS: &str = "res://tests/scenes";

pub fn is_present(project: &Project) -> bool {
    project.root.join(FOLDER).join(ENTRY_POINT).exists()
}

/// Both declare `GutTest`, so the stand-in is hidden from Godot while real GUT is in the project.
pub fn hide_or_show_stand_in(project: &Project) -> Result<()> {
    let mark = project.root.join(STAND_IN_FOLDER).join(".gdignore");
    match (is_present(project), mark.exists()) {
        (true, false) => fs::write(mark, "")?,
        (false, true) => fs::remove_file(mark)?,
        _ => {}
    }
    Ok(())
}

pub enum Framework<'a> {
    Installed,
    /// Copied into the project from this folder, until this is dropped.
    Borrowed(&'a Project, PathBuf),
    StandIn,
}

impl<'a> Framework<'a> {
    /// GUT in the project, then GUT in `$GUT_DIR`, then the stand-in.
    pub fn choose(project: &'a Project) -> Result<Self> {
        remove_borrowed(project)?;
        if is_present(project) {
            return Ok(Self::Installed);
        }
        let Some(given) = std::env::var_os("GUT_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from) else {
            return Ok(Self::StandIn);
        };
        let source = [given.clone(), given.join(FOLDER)].into_iter().find(|folder| folder.join(ENTRY_POINT).exists());
        let source = source.with_context(|| format!("GUT_DIR is {}, which has no {ENTRY_POINT}", given.display()))?;
        let copy = project.root.join(FOLDER);
        ensure!(!copy.exists(), "{FOLDER} exists but has no {ENTRY_POINT}; remove it to use GUT_DIR");
        fs::create_dir_all(&copy)?;
        fs::write(copy.join(BORROWED_MARK), "")?;
        let framework = Self::Borrowed(project, source.clone());
        copy_folder(&source, &copy).with_context(|| format!("cannot copy {}", source.display()))?;
        Ok(framework)
    }

    pub fn arguments(&self, filter: &str) -> Vec<String> {
        if let Self::StandIn = self {
            let runner = format!("res://{STAND_IN_FOLDER}/runner.gd");
            let words = ["--script", &runner, "--", TESTS, filter];
            return words.into_iter().filter(|word| !word.is_empty()).map(String::from).collect();
        }
        let mut arguments = vec!["--script".into(), format!("res://{FOLDER}/{ENTRY_POINT}"), format!("-gdir={TESTS}")];
        // With GUT's own tracking off, errors are judged from the output alone, just as under the stand-in.
        arguments.extend(["-gno_error_tracking", "-gconfig=", "-gdisable_colors", "-gexit"].map(String::from));
        arguments.extend((!filter.is_empty()).then(|| format!("-gselect={filter}")));
        arguments
    }
}

impl fmt::Display for Framework<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Installed => write!(f, "real GUT, from {FOLDER}"),
            Self::Borrowed(_, source) => write!(f, "real GUT, from {}", source.display()),
            Self::StandIn => write!(f, "the GUT stand-in, since GUT is in neither {FOLDER} nor $GUT_DIR"),
        }
    }
}

impl Drop for Framework<'_> {
    fn drop(&mut self) {
        if let Self::Borrowed(project, _) = self
            && let Err(error) = remove_borrowed(project)
        {
            eprintln!("xtask: cannot remove the copy of GUT in {FOLDER}: {error:#}");
        }
    }
}

fn remove_borrowed(project: &Project) -> Result<()> {
    let copy = project.root.join(FOLDER);
    if copy.join(BORROWED_MARK).exists() {
        fs::remove_dir_all(copy)?;
    }
    hide_or_show_stand_in(project)
}

fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()))?;
        } else {
            // Not `fs::copy`, which would keep a read-only mode: the import rewrites some of these.
            fs::write(to.join(entry.file_name()), fs::read(entry.path())?)?;
        }
    }
    Ok(())
}
