//! `cargo xtask package` and `install`: the addon as a game gets it.

mod glibc;
mod notices;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::import::announce_extension;
use crate::library::{self, BIN_FOLDER, Profile};
use crate::process::output_of;
use crate::project::Project;

const ADDON: &str = "addons/tickwire";
const EXTENSION: &str = "addons/tickwire/tickwire.gdextension";

/// Each file's contents, by its path in a game's project.
type Files = BTreeMap<String, Vec<u8>>;

/// Writes the zip, with this system's library and any other system's release library that is in `bin/`.
pub fn package(project: &Project) -> Result<bool> {
    let files = gather(project)?;
    let path = project.target.join(format!("package/tickwire-{}.zip", env!("CARGO_PKG_VERSION")));
    fs::create_dir_all(project.target.join("package"))?;
    let mut zip = ZipWriter::new(File::create(&path).with_context(|| format!("cannot write {}", path.display()))?);
    for (name, contents) in &files {
        if name.starts_with(BIN_FOLDER) {
            eprintln!("xtask: packing {name}");
            glibc::warn_if_too_new(name, contents);
        }
        zip.start_file(name, SimpleFileOptions::default())?;
        zip.write_all(contents)?;
    }
    zip.finish()?;
    println!("{}", path.display());
    Ok(true)
}

/// Puts the same files into a Godot project. It replaces the addon's own, and removes nothing.
pub fn install(project: &Project, game: &Path) -> Result<bool> {
    ensure!(game.join("project.godot").is_file(), "{} is not a Godot project: it has no project.godot", game.display());
    ensure!(
        game.canonicalize()? != project.root.canonicalize()?,
        "that is this project; `cargo xtask build` builds it"
    );
    for (name, contents) in gather(project)? {
        // A running editor has the old library mapped, and would crash if that were written over.
        let (path, part) = (game.join(&name), game.join(format!("{name}.part")));
        let write = || {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(&part, contents)?;
            fs::rename(&part, &path)
        };
        write().with_context(|| format!("cannot write {}", path.display()))?;
    }
    announce_extension(game)?;
    println!("{}", game.join(ADDON).display());
    Ok(true)
}

fn gather(project: &Project) -> Result<Files> {
    library::build(project, Profile::Release)?;
    let read =
        |path: &Path| fs::read(project.root.join(path)).with_context(|| format!("cannot read {}", path.display()));
    let mut files = Files::new();
    let addon = project.root.join(ADDON);
    for file in project.files(|folder| addon.starts_with(folder) || folder.starts_with(&addon))? {
        let name = file.to_string_lossy().replace('\\', "/");
        if !name.starts_with(BIN_FOLDER) && name.starts_with(ADDON) {
            files.insert(name, read(&file)?);
        } else if name.contains("tickwire.release.") && !name.ends_with(".part") {
            files.insert(name, read(&stripped(project, &file)?)?);
        }
    }
    files.insert(EXTENSION.into(), for_release(&fs::read_to_string(project.root.join(EXTENSION))?).into_bytes());
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        files.insert(format!("{ADDON}/{licence}"), read(Path::new(licence))?);
    }
    files.insert(format!("{ADDON}/THIRD-PARTY-NOTICES.txt"), notices::write(project)?.into_bytes());
    Ok(files)
}

/// A copy of a Linux library without its debug information, which is most of it. Other systems keep that apart.
fn stripped(project: &Project, library: &Path) -> Result<PathBuf> {
    let copy = project.target.join("stripped-library");
    let mut strip = Command::new("strip");
    strip.arg("--strip-debug").arg("-o").arg(&copy).arg(project.root.join(library));
    let is_elf = library.extension().is_some_and(|extension| extension == "so");
    Ok(if is_elf && output_of(&mut strip).is_some() { copy } else { library.to_owned() })
}

/// A game gets one library for each system, which the editor and every export load.
fn for_release(extension: &str) -> String {
    let is_for_games = |line: &&str| !line.starts_with(';') && !line.contains("tickwire_release");
    extension
        .lines()
        .filter(is_for_games)
        .map(|line| line.replace("tickwire.debug.", "tickwire.release.") + "\n")
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_games_extension_names_only_release_libraries_for_all_three_systems() {
        let extension = for_release(include_str!("../../../../addons/tickwire/tickwire.gdextension"));
        let libraries: Vec<_> = extension.lines().filter(|line| line.contains("\"bin/")).collect();
        for tags in
            ["linux", "windows", "macos"].into_iter().flat_map(|it| [format!("{it}.debug"), format!("{it}.release")])
        {
            assert!(libraries.iter().any(|line| line.starts_with(&tags)), "{tags}");
        }
        assert!(libraries.iter().all(|line| line.contains("tickwire.release.")), "{libraries:?}");
    }
}
