//! `bytes` and `cpu`: the demo's server and the baseline's, one after the other, each with one client.

use anyhow::{Context, Result};

use super::sampled::Sample;
use super::table::table;
use super::workbench::Workbench;

const SIZES: [usize; 3] = [24, 128, 256];
const WINDOW_SECONDS: f64 = 8.0;

pub struct Duel {
    characters: usize,
    ours: Sample,
    baseline: Sample,
}

pub fn measure(workbench: &Workbench) -> Result<Vec<Duel>> {
    let duel = |characters| {
        eprintln!("xtask: measuring Tickwire and the baseline with {characters} characters");
        Ok(Duel { characters, ours: ours(workbench, characters)?, baseline: baseline(workbench, characters)? })
    };
    SIZES.into_iter().map(duel).collect()
}

fn ours(workbench: &Workbench, characters: usize) -> Result<Sample> {
    let mut server = workbench.arena("the server", &format!("--server --bots {} --bot-mode roam", characters - 1))?;
    let _client = workbench.arena("the client", &format!("--join {} --autopilot roam --lag 100", server.address()?))?;
    server.window(1, WINDOW_SECONDS)
}

fn baseline(workbench: &Workbench, characters: usize) -> Result<Sample> {
    let count = characters.to_string();
    let mut server = workbench.baseline("the baseline's server", "server", &[&count])?;
    let address = server.address()?;
    let (_, port) = address.split_once(':').context("the baseline's address has no port")?;
    let _client = workbench.baseline("the baseline's client", "client", &[&count, port])?;
    server.window(1, WINDOW_SECONDS)
}

pub fn bytes(duels: &[Duel]) -> String {
    let row = |Duel { characters, ours, baseline }: &Duel| {
        let [payload, theirs] = [ours, baseline].map(|sample| sample.per("bytes_sent", "snapshots"));
        let shared = |bytes: f64| format!("{bytes:.0} B ({:.1})", bytes / *characters as f64);
        [
            characters.to_string(),
            format!("{:.1}", ours.per("snapshots", "seconds")),
            format!("{:.0} B", ours.per("snapshot_bytes", "snapshots")),
            shared(payload),
            shared(theirs),
            format!("{:.2}", payload / theirs),
        ]
    };
    let payload = "UDP payload a tick (a character)";
    table(["Characters", "Snapshots a second", "Snapshot", payload, "Baseline", "Ratio"], duels.iter().map(row))
}

pub fn cpu(duels: &[Duel]) -> String {
    let row = |Duel { characters, ours, baseline }: &Duel| {
        let [our_ms, their_ms] = [ours, baseline].map(|sample| sample.per("cpu_ms", "ticks"));
        let speed = |sample: &Sample| sample.per("metres_moved", "ticks") * 60.0 / *characters as f64;
        [
            characters.to_string(),
            format!("{our_ms:.2} ms"),
            format!("{their_ms:.2} ms"),
            format!("{:.2}", our_ms / their_ms),
            format!("{:.1} m/s", speed(ours)),
            format!("{:.1} m/s", speed(baseline)),
        ]
    };
    table(["Characters", "CPU a tick", "Baseline", "Ratio", "Mean speed", "Baseline's speed"], duels.iter().map(row))
}
