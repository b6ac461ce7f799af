//! `bodies`: what rigid bodies cost a server and a client, beside Jolt with `MultiplayerSynchronizer`.

use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::sampled::Sample;
use super::table::table;
use super::workbench::Workbench;
use crate::process::{Patience, watch};

const PATIENCE: Patience = Patience { total: Duration::from_secs(900), silence: Duration::from_secs(600) };
const WINDOW_SECONDS: f64 = 8.0;
const PLAYERS: &str = "24";
const AWAKE: usize = 200;
const ASLEEP: usize = 2000;

pub fn measure(workbench: &Workbench) -> Result<String> {
    eprintln!("xtask: measuring rigid bodies in Tickwire and in the baseline");
    let ours = ours(workbench)?;
    let bare = baseline(workbench, 0, "rest")?;
    let awake = baseline(workbench, AWAKE, "throw")?;
    // So many synchronizers may be more than the baseline can serve, which is a finding.
    let asleep = baseline(workbench, ASLEEP, "rest").inspect_err(|error| eprintln!("xtask: {error}")).ok();
    let if_it_held = |figure: &dyn Fn(&Sample) -> String| asleep.as_ref().map_or("Did not hold".to_owned(), figure);

    let per = |run: &str, key: &str, divisor: &str| ours.per(&format!("{run}_{key}"), &format!("{run}_{divisor}"));
    let our_ms = |run| per(run, "server_ms", "ticks");
    let our_bytes = |run| per(run, "snapshot_bytes", "snapshots");
    let their_ms = |run: &Sample| run.per("cpu_ms", "ticks");
    let their_bytes = |run: &Sample| run.per("bytes_sent", "snapshots");
    let nudging_adds = |key: &str| ours.get(&format!("nudged_{key}")) - ours.get(&format!("agreeing_{key}"));
    let replayed = |run| format!("{:.1}%", 100.0 * per(run, "replays", "snapshots"));
    let ms = |ms: f64| format!("{ms:.2} ms");
    let bytes = |bytes: f64| format!("{bytes:.1} B");
    let none = || "Not predicted".to_owned();
    let rows = [
        ("A tick with 24 roaming players", ms(our_ms("roaming")), ms(their_ms(&bare))),
        ("The same with 200 tumbling crates", ms(our_ms("awake")), ms(their_ms(&awake))),
        (
            "What each of those adds to a snapshot",
            bytes((our_bytes("awake") - our_bytes("roaming")) / per("awake", "bodies_stepped", "ticks")),
            bytes((their_bytes(&awake) - their_bytes(&bare)) / AWAKE as f64),
        ),
        (
            "What 2,000 sleeping crates add to a tick",
            ms(our_ms("asleep") - our_ms("standing")),
            if_it_held(&|asleep| ms(their_ms(asleep) - their_ms(&bare))),
        ),
        (
            "What they all add to a snapshot",
            bytes(our_bytes("asleep") - our_bytes("standing")),
            if_it_held(&|asleep| bytes(their_bytes(asleep) - their_bytes(&bare))),
        ),
        (
            "A client's replay of a car and 10 crates at 200 ms",
            ms(nudging_adds("client_ms") / nudging_adds("replays")),
            none(),
        ),
        ("Snapshots that cause one, if the server nudges the car", replayed("nudged"), none()),
        ("The same, if it does not", replayed("agreeing"), none()),
    ];
    let rows = rows.map(|(name, ours, theirs)| [name.to_owned(), ours, theirs]);
    Ok(table(["Case", "Tickwire", "Baseline"], rows))
}

/// The totals of each run, as `RUN_TOTAL`.
fn ours(workbench: &Workbench) -> Result<Sample> {
    let mut command = workbench.script_at_fixed_rate("bodies");
    command.arg(workbench.exported("level.scn")).arg(workbench.exported("crates.bin"));
    let mut totals = Sample::default();
    let status = watch(command, PATIENCE, |line| {
        let figure = line.strip_prefix("bodies ").and_then(|figure| figure.split_once('='));
        match figure.and_then(|(key, value)| Some((key.to_owned(), value.parse().ok()?))) {
            Some((key, value)) => _ = totals.0.insert(key, value),
            None => eprintln!("{line}"),
        }
    })?;
    ensure!(status.success() && totals.get("nudged_ticks") > 0.0, "the bodies' benchmark failed");
    Ok(totals)
}

fn baseline(workbench: &Workbench, crates: usize, treatment: &str) -> Result<Sample> {
    let file = workbench.exported("crates.bin").display().to_string();
    let crates = crates.to_string();
    let mut server =
        workbench.baseline("the baseline's server", "server", &[PLAYERS, "0", &file, &crates, treatment])?;
    let address = server.address()?;
    let (_, port) = address.split_once(':').context("the baseline's address has no port")?;
    let _client = workbench.baseline("the baseline's client", "client", &[PLAYERS, port, &file, &crates, treatment])?;
    // The first window lets the crates settle.
    server.window(1, WINDOW_SECONDS)?;
    server.window(1, WINDOW_SECONDS)
}
