//! The systems that releases are built for, and where each one's libraries are in the addon.

use std::env::consts::{ARCH, OS};

use anyhow::{Context, Result};

use crate::library::{BIN_FOLDER, Profile};

pub struct Platform {
    /// Godot's feature tags for it, which also name its folder of Steam libraries.
    pub name: &'static str,
    pub targets: &'static [&'static str],
    /// What comes before and after the profile in the name of its library.
    library: [&'static str; 2],
    /// Tickwire's second library, and Valve's.
    pub steam_libraries: [&'static str; 2],
}

pub const PLATFORMS: [Platform; 4] = [
    Platform {
        name: "linux.x86_64",
        targets: &["x86_64-unknown-linux-gnu"],
        library: ["libtickwire", "so"],
        steam_libraries: ["libtickwire_steam.so", "libsteam_api.so"],
    },
    Platform {
        name: "linux.arm64",
        targets: &["aarch64-unknown-linux-gnu"],
        library: ["libtickwire", "arm64.so"],
        steam_libraries: ["libtickwire_steam.so", "libsteam_api.so"],
    },
    Platform {
        name: "windows.x86_64",
        targets: &["x86_64-pc-windows-msvc"],
        library: ["tickwire", "dll"],
        steam_libraries: ["tickwire_steam.dll", "steam_api64.dll"],
    },
    Platform {
        name: "macos",
        targets: &["aarch64-apple-darwin", "x86_64-apple-darwin"],
        library: ["libtickwire", "dylib"],
        steam_libraries: ["libtickwire_steam.dylib", "libsteam_api.dylib"],
    },
];

impl Platform {
    pub fn host() -> Result<&'static Self> {
        Self::of(OS, ARCH)
    }

    /// That of a system and an architecture, as Rust calls them.
    fn of(system: &str, architecture: &str) -> Result<&'static Self> {
        let is_it = |platform: &&Self| {
            platform.name.starts_with(system) && platform.targets.iter().any(|target| target.starts_with(architecture))
        };
        PLATFORMS
            .iter()
            .find(is_it)
            .with_context(|| format!("Tickwire has no libraries for {system} on {architecture}"))
    }

    /// The path in a project that `tickwire.gdextension` names. Each profile has its own, so both can run at once.
    pub fn library(&self, profile: Profile) -> String {
        let [stem, ending] = self.library;
        format!("{BIN_FOLDER}/{stem}.{}.{ending}", profile.name())
    }

    /// Valve's library has one name on both processors, so each platform has a folder.
    pub fn steam_folder(&self) -> String {
        format!("{BIN_FOLDER}/steam/{}", self.name)
    }

    /// Its libraries in a release, by their paths in a project.
    pub fn files(&self) -> [String; 3] {
        let [own, valves] = self.steam_libraries.map(|name| format!("{}/{name}", self.steam_folder()));
        [self.library(Profile::Release), own, valves]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_machine_builds_the_file_that_godot_loads_on_it() {
        let extension = include_str!("../../../addons/tickwire/tickwire.gdextension");
        for (system, architecture, tag) in [
            ("linux", "x86_64", "x86_64"),
            ("linux", "aarch64", "arm64"),
            ("windows", "x86_64", "x86_64"),
            ("macos", "x86_64", "x86_64"),
            ("macos", "aarch64", "arm64"),
        ] {
            let platform = Platform::of(system, architecture).unwrap();
            for profile in [Profile::Debug, Profile::Release] {
                let machine = [system, profile.name(), tag];
                let entries = extension.lines().filter_map(|line| line.split_once(" = "));
                let matching = entries.filter(|(tags, _)| tags.split('.').all(|tag| machine.contains(&tag)));
                let files: Vec<_> =
                    matching.map(|(_, file)| format!("addons/tickwire/{}", file.trim_matches('"'))).collect();
                assert_eq!(files, [platform.library(profile)], "{machine:?}");
            }
        }
    }
}
