//! `cargo xtask test`: the Rust tests and the scene tests, with one closing count.

use std::time::Duration;

use anyhow::Result;

use crate::process::{Patience, cargo, watch};
use crate::project::Project;
use crate::scene_tests;

const RUST_PATIENCE: Patience = Patience { total: Duration::from_secs(3600), silence: Duration::from_secs(1200) };

#[derive(Clone, Copy)]
pub enum Selection<'a> {
    All,
    Rust,
    /// The scene tests whose file names contain this.
    Scenes(&'a str),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub passed: usize,
    pub failed: usize,
}

pub fn test(project: &Project, selection: Selection) -> Result<bool> {
    let outcomes = match selection {
        Selection::All => vec![rust_tests(project), scene_tests::run(project, "")],
        Selection::Rust => vec![rust_tests(project)],
        Selection::Scenes(filter) => vec![scene_tests::run(project, filter)],
    };
    let (mut passed, mut failed) = (0, 0);
    for outcome in outcomes {
        let tally =
            outcome.inspect_err(|error| eprintln!("xtask: {error:#}")).unwrap_or(Tally { passed: 0, failed: 1 });
        passed += tally.passed;
        failed += tally.failed;
    }
    println!("{passed} passed, {failed} failed");
    Ok(failed == 0)
}

fn rust_tests(project: &Project) -> Result<Tally> {
    crate::system::require_build_tools()?;
    // The Godot classes can only run inside the engine, so the scene tests cover them.
    let mut command = cargo(project);
    command.args(["test", "--workspace", "--exclude", "tickwire-godot"]);
    let mut tally = Tally::default();
    let status = watch(command, RUST_PATIENCE, |line| {
        println!("{line}");
        if line.starts_with("test result:") {
            let count = |label| line.split_once(label)?.0.rsplit(' ').next()?.parse::<usize>().ok();
            tally.passed += count(" passed;").unwrap_or(0);
            tally.failed += count(" failed;").unwrap_or(0);
        }
    })?;
    // A build error or a crash fails no particular test.
    tally.failed = tally.failed.max(usize::from(!status.success()));
    Ok(tally)
}
