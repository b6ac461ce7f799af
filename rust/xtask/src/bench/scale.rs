//! `scale`: how the phases of the server's tick grow with the count of characters.

use std::fs;

use anyhow::{Context, Result};

use super::plot::{Panel, plot};
use super::sampled::Sample;
use super::table::table;
use super::workbench::Workbench;

const SIZES: [usize; 6] = [24, 48, 96, 144, 192, 240];
/// The same at every size, and the rest are bots, so that only the count of characters varies.
const CLIENTS: usize = 8;
const WINDOW_SECONDS: f64 = 5.0;
const PLOT: &str = "docs/images/scaling.svg";

pub fn measure(workbench: &Workbench) -> Result<String> {
    let windows =
        SIZES.into_iter().map(|size| Ok((size as f64, window(workbench, size)?))).collect::<Result<Vec<_>>>()?;
    let simulation_ms = |window: &Sample| window.per("commands_ms", "ticks") + window.per("history_ms", "ticks");
    let snapshot_us = |window: &Sample| 1000.0 * window.per("snapshots_ms", "snapshots");
    let panel = |title, figure: &dyn Fn(&Sample) -> f64| Panel {
        title,
        points: windows.iter().map(|(size, window)| (*size, figure(window))).collect(),
    };
    let panels = [panel("Simulation, ms a tick", &simulation_ms), panel("Snapshot, µs a client", &snapshot_us)];
    let picture = plot(&format!("Characters on {}", workbench.level_name()), &panels);
    fs::write(workbench.project.root.join(PLOT), picture).with_context(|| format!("cannot write {PLOT}"))?;
    eprintln!("xtask: wrote {PLOT}");

    let row = |(size, window): &(f64, Sample)| {
        [
            size.to_string(),
            format!("{:.2} ms", simulation_ms(window)),
            format!("{:.1} µs", 1000.0 * simulation_ms(window) / size),
            format!("{:.1} µs", snapshot_us(window)),
            format!("{:.2} ms", window.per("bots_ms", "ticks")),
            format!("{:.2} ms", window.per("tick_ms", "ticks")),
        ]
    };
    let headings = ["Characters", "Simulation", "A character", "Snapshot, a client", "Bots' brains", "Whole tick"];
    Ok(table(headings, windows.iter().map(row)))
}

fn window(workbench: &Workbench, characters: usize) -> Result<Sample> {
    eprintln!("xtask: measuring the tick with {characters} characters");
    let mut server =
        workbench.arena("the server", &format!("--server --bots {} --bot-mode roam", characters - CLIENTS))?;
    let _swarm = workbench.arena("the swarm", &format!("--join {} --swarm {CLIENTS} --lag 100", server.address()?))?;
    server.window(CLIENTS, WINDOW_SECONDS)
}
