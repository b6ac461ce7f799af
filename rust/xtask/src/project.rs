//! Where the project's files and its build output are.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub struct Project {
    /// Both the Cargo workspace and the Godot project.
    pub root: PathBuf,
    pub target: PathBuf,
}

impl Project {
    pub fn locate() -> Result<Self> {
        let manifest = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_else(|| env!("CARGO_MANIFEST_DIR").into());
        let root = Path::new(&manifest).ancestors().nth(2).context("xtask is not inside the project")?.to_owned();
        // Cargo built this program into its target folder, wherever that was configured to be.
        let program = std::env::current_exe()?;
        let target = program.ancestors().nth(2).context("xtask is not inside a target folder")?.to_owned();
        Ok(Self { root, target })
    }

    /// The project's files, sorted and relative to its root. It leaves out hidden ones, build output and those in
    /// folders that `enters` refuses.
    pub fn files(&self, enters: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
        let (mut files, mut folders) = (Vec::new(), vec![self.root.clone()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(&folder).with_context(|| format!("cannot list {}", folder.display()))? {
                let entry = entry?;
                let path = entry.path();
                if entry.file_name().as_encoded_bytes().starts_with(b".") {
                    continue;
                }
                if !entry.file_type()?.is_dir() {
                    files.push(path.strip_prefix(&self.root)?.to_owned());
                } else if path != self.target && path != self.root.join("target") && enters(&path) {
                    folders.push(path);
                }
            }
        }
        files.sort();
        Ok(files)
    }
}
