//! `load`: a dedicated server and a swarm of clients on real sockets, sharing the machine.

use anyhow::Result;

use super::table::table;
use super::workbench::Workbench;

/// Clients, and ticks a second.
const LOADS: [(usize, u32); 4] = [(128, 60), (64, 128), (192, 60), (256, 60)];
const WINDOW_SECONDS: f64 = 8.0;
const HEADINGS: [&str; 8] = [
    "Load",
    "Late ticks",
    "Mean tick",
    "Slowest 1%",
    "Lowest snapshots a second",
    "Server's CPU",
    "Swarm's CPU",
    "Memory above idle",
];

pub fn measure(workbench: &Workbench) -> Result<String> {
    let idle_mb = workbench.baseline("the idle engine", "idle", &[])?.sample()?.get("memory_mb");
    let (mut rows, mut failures) = (Vec::new(), String::new());
    for (clients, rate) in LOADS {
        let name = format!("{clients} clients at {rate} Hz");
        eprintln!("xtask: measuring {name}");
        match row(workbench, &name, clients, rate, idle_mb) {
            Ok(row) => rows.push(row),
            // A load that breaks the server is a finding, unless even the first does.
            Err(error) if !rows.is_empty() => failures += &format!("\n{name} did not hold: {error}.\n"),
            Err(error) => return Err(error),
        }
    }
    Ok(table(HEADINGS, rows) + &failures)
}

fn row(workbench: &Workbench, name: &str, clients: usize, rate: u32, idle_mb: f64) -> Result<[String; 8]> {
    let mut server = workbench.arena("the server", &format!("--server --max-players {clients} --tick-rate {rate}"))?;
    let flags = format!("--join {} --swarm {clients} --tick-rate {rate} --lag 100", server.address()?);
    let mut swarm = workbench.arena("the swarm", &flags)?;
    let (swarm_first, first) = (swarm.settled(clients)?, server.sample()?);
    let (heard, last) = (swarm.after(&swarm_first, WINDOW_SECONDS)?.since(&swarm_first), server.sample()?);
    let served = last.since(&first);
    let fewest = (0..clients).map(|index| heard.per(&format!("snapshots_{index}"), "seconds")).min_by(f64::total_cmp);
    Ok([
        name.to_owned(),
        format!("{:.1}%", 100.0 * served.per("late_ticks", "ticks")),
        format!("{:.2} ms", served.per("tick_ms", "ticks")),
        format!("{:.2} ms", last.get("tick_ms_p99")),
        format!("{:.1}", fewest.unwrap_or(f64::NAN)),
        format!("{:.0}%", served.per("cpu_ms", "seconds") / 10.0),
        format!("{:.0}%", heard.per("cpu_ms", "seconds") / 10.0),
        format!("{:.0} MB", last.get("memory_mb") - idle_mb),
    ])
}
