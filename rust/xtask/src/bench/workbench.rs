//! What every benchmark runs on: the engine, the release build and the level.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::sampled::{LIFETIME, Sampled};
use crate::godot::Godot;
use crate::import::prepare;
use crate::library::Profile;
use crate::process::{Patience, watch};
use crate::project::Project;

const EXPORT_PATIENCE: Patience = Patience { total: Duration::from_secs(120), silence: Duration::from_secs(120) };

pub struct Workbench<'a> {
    pub project: &'a Project,
    godot: Godot,
    map: Option<(String, String)>,
}

impl<'a> Workbench<'a> {
    /// Builds, and exports the level for the baseline and the micro-benchmarks.
    pub fn prepare(project: &'a Project, map: Option<(String, String)>) -> Result<Self> {
        let workbench = Self { project, godot: prepare(project, Profile::Release)?.0, map };
        fs::create_dir_all(workbench.exported(""))?;
        let mut command = workbench.script("export_level");
        command.arg(workbench.exported("")).args(workbench.map_flags());
        let status = watch(command, EXPORT_PATIENCE, |line| eprintln!("{line}"))?;
        ensure!(status.success(), "the level could not be exported");
        Ok(workbench)
    }

    pub fn exported(&self, file: &str) -> PathBuf {
        self.project.target.join("bench").join(file)
    }

    pub fn level_name(&self) -> String {
        let stem = self.map.as_ref().and_then(|(file, _)| Path::new(file).file_stem());
        stem.map_or("the arena".into(), |stem| stem.display().to_string())
    }

    /// The level, the engine and the machine, in a sentence.
    pub fn describe(&self) -> String {
        let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
        let model = model.map_or(std::env::consts::ARCH, |(_, model)| model.trim());
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        format!("Measured on {}, with Godot {}, on {cores} cores of: {model}.", self.level_name(), self.godot.version)
    }

    /// The demo, with these flags.
    pub fn arena(&self, name: &'static str, flags: &str) -> Result<Sampled> {
        self.arena_with(&[], name, flags)
    }

    /// The same at 60 frames a second, as on a common screen.
    pub fn paced_arena(&self, name: &'static str, flags: &str) -> Result<Sampled> {
        self.arena_with(&["--max-fps", "60"], name, flags)
    }

    fn arena_with(&self, engine_flags: &[&str], name: &'static str, flags: &str) -> Result<Sampled> {
        let mut command = self.script_with(engine_flags, "sampled_arena");
        command.args(["--bind", "127.0.0.1", "--port", "0", "--seconds", &LIFETIME.as_secs().to_string()]);
        command.args(self.map_flags()).args(flags.split(' '));
        Sampled::start(name, command)
    }

    /// The baseline, in one of its roles.
    pub fn baseline(&self, name: &'static str, role: &str, more: &[&str]) -> Result<Sampled> {
        let mut command = self.godot.command();
        command.arg("--path").arg(self.project.root.join("benches/baseline"));
        command.args(["--headless", "--no-header", "--", role, &LIFETIME.as_secs().to_string()]);
        command.arg(self.exported("level.scn")).args(more);
        Sampled::start(name, command)
    }

    pub fn script(&self, name: &str) -> Command {
        self.script_with(&[], name)
    }

    /// The engine then runs its physics ticks one after another, without waiting for their time.
    pub fn script_at_fixed_rate(&self, name: &str) -> Command {
        self.script_with(&["--fixed-fps", "60"], name)
    }

    fn script_with(&self, flags: &[&str], name: &str) -> Command {
        let mut command = self.godot.in_project(self.project, Profile::Release);
        command.args(flags);
        command.args(["--headless", "--no-header", "--script", &format!("res://benches/{name}.gd"), "--"]);
        command
    }

    fn map_flags(&self) -> impl Iterator<Item = &str> {
        self.map.iter().flat_map(|(file, spawn)| ["--map", file, "--spawn", spawn])
    }
}

/// Runs a script that prints each row after its name and a tab, and returns the rows. Other lines go to the log.
pub fn rows_of(script: Command, name: &str, patience: Patience) -> Result<Vec<String>> {
    let (prefix, mut rows) = (format!("{name}\t"), Vec::new());
    let status = watch(script, patience, |line| match line.strip_prefix(&prefix) {
        Some(row) => rows.push(row.to_owned()),
        None => eprintln!("{line}"),
    })?;
    ensure!(status.success() && !rows.is_empty(), "the benchmark \"{name}\" failed");
    Ok(rows)
}
