//! What the machine offers: a cache folder, file locks and Debian's packages.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process::{output_of, run};

/// The user's cache of tools that xtask installed. Every checkout shares it, and deleting it is safe.
pub fn cache_folder() -> Result<PathBuf> {
    let folder = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let in_home = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
    let base = folder("XDG_CACHE_HOME").or_else(|| folder("LOCALAPPDATA"));
    let base = base.or_else(|| Some(env::home_dir()?.join(in_home)));
    Ok(base.context("there is no home folder to keep tools in; set XDG_CACHE_HOME")?.join("tickwire"))
}

/// Waits for the lock, which is held until the file is dropped or the process ends.
pub fn lock(path: &Path) -> Result<File> {
    let take = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let file = File::options().create(true).append(true).read(true).open(path)?;
        file.lock().map(|()| file)
    };
    take().with_context(|| format!("cannot lock {}", path.display()))
}

/// The cache's folder of this name, filled by `install` unless that has been done. An interrupted install starts over.
pub fn installed(name: &str, install: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let cache = cache_folder()?;
    let _lock = lock(&cache.join(format!("{name}.lock")))?;
    let folder = cache.join(name);
    let receipt = folder.join("installed");
    if !receipt.exists() {
        eprintln!("xtask: installing {name} into {}", folder.display());
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        install(&folder).with_context(|| format!("cannot install {name}"))?;
        fs::write(receipt, "")?;
    }
    Ok(folder)
}

pub fn is_debian() -> bool {
    fs::read_to_string("/etc/os-release").is_ok_and(|release| release.lines().any(|line| line == "ID=debian"))
}

/// Installs CMake and Make if they are missing. Opus, which is linked in, is built with them.
pub fn require_build_tools() -> Result<()> {
    let tools: &[&str] = if cfg!(windows) { &["cmake"] } else { &["cmake", "make"] };
    let is_missing = |tool: &&&str| output_of(Command::new(tool).arg("--version")).is_none();
    let _lock = lock(&cache_folder()?.join("build-tools.lock"))?;
    tools.iter().filter(is_missing).try_for_each(|tool| install_package(tool))
}

/// Installs a package system-wide, through `sudo` unless this is root.
pub fn install_package(package: &str) -> Result<()> {
    ensure!(output_of(Command::new("apt-get").arg("--version")).is_some(), "install {package}, then try again");
    eprintln!("xtask: installing the package {package}");
    let is_root = output_of(Command::new("id").arg("-u")).is_some_and(|id| id == "0");
    let apt = || {
        let mut command = Command::new(if is_root { "env" } else { "sudo" });
        command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]);
        command
    };
    run(apt().arg("update"))?;
    run(apt().args(["install", "-y", "--no-install-recommends", package]))
}
