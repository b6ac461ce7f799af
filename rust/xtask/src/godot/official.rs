//! Downloads Godot's official release, on systems other than Debian.
//!
//! This route has not been tried on any system. If it fails, install Godot by hand and set `GODOT`.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::process::{output_of, run};
use crate::system;

const RELEASE: &str = "4.6.3-stable";
const DOWNLOADS: &str = "https://github.com/godotengine/godot/releases/download";

/// The archive's name without `.zip`.
fn archive() -> Result<String> {
    let platform = match (OS, ARCH) {
        ("linux", "x86_64") => "linux.x86_64",
        ("linux", "aarch64") => "linux.arm64",
        ("macos", _) => "macos.universal",
        ("windows", "x86_64") => "win64.exe",
        ("windows", "aarch64") => "windows_arm64.exe",
        _ => bail!("Godot has no release for {OS} on {ARCH}; set GODOT to a Godot of your own"),
    };
    Ok(format!("Godot_v{RELEASE}_{platform}"))
}

/// Where the editor is once the archive is unpacked. On Windows only the console build can be read from.
pub fn program() -> Result<PathBuf> {
    Ok(match OS {
        "macos" => "Godot.app/Contents/MacOS/Godot".into(),
        _ => archive()?.replace(".exe", "_console.exe").into(),
    })
}

pub fn install(folder: &Path) -> Result<()> {
    if OS == "linux" {
        for (tool, version_flag) in [("curl", "--version"), ("unzip", "-v")] {
            if output_of(Command::new(tool).arg(version_flag)).is_none() {
                system::install_package(tool)?;
            }
        }
    }
    let (url, zip) = (format!("{DOWNLOADS}/{RELEASE}/{}.zip", archive()?), folder.join("godot.zip"));
    run(Command::new("curl").args(["--fail", "--location", "--proto", "=https", "--output"]).arg(&zip).arg(&url))
        .with_context(|| format!("cannot download {url}; install Godot by hand and set GODOT"))?;
    // The tar of Windows and macOS reads zip files, and GNU's does not.
    let [unpacker, flag] = if OS == "linux" { ["unzip", "-q"] } else { ["tar", "-xf"] };
    run(Command::new(unpacker).args([flag, "godot.zip"]).current_dir(folder))?;
    Ok(fs::remove_file(zip)?)
}
