//! `load`: a dedicated server and a swarm of clients on real sockets, sharing the machine.

use anyhow::Result;

use super::bare_loop;
use super::table::table;
use super::workbench::Workbench;

#[derive(Clone, Copy, PartialEq)]
struct Load {
    clients: usize,
    rate: u32,
    culls: bool,
}

const FULL: Load = Load { clients: bare_loop::CLIENTS, rate: 60, culls: false };
const CULLED: Load = Load { culls: true, ..FULL };
const LOADS: [Load; 5] =
    [FULL, CULLED, Load { rate: 128, ..FULL }, Load { clients: 256, ..FULL }, Load { clients: 512, ..FULL }];
const WINDOW_SECONDS: f64 = 5.0;
const HEADINGS: [&str; 8] = [
    "Load",
    "Server's CPU a tick",
    "Late ticks",
    "Slowest 1%",
    "Least share of snapshots",
    "Step downs",
    "Swarm's CPU",
    "Memory above idle",
];

/// What one run of one load gave.
struct Figures {
    cpu_ms: f64,
    late_percent: f64,
    slowest_ms: f64,
    least_percent: f64,
    step_downs: f64,
    swarm_percent: f64,
    memory_mb: f64,
}

struct Row {
    load: Load,
    runs: Vec<Figures>,
    /// Why the load broke, after which it is not tried again.
    failure: Option<String>,
}

impl Load {
    fn name(self) -> String {
        format!("{} clients at {} Hz{}", self.clients, self.rate, if self.culls { ", with culling" } else { "" })
    }
}

pub fn measure(workbench: &Workbench, runs: usize) -> Result<String> {
    let idle_mb = workbench.baseline("the idle engine", "idle", &[])?.sample()?.get("memory_mb");
    let mut rows = LOADS.map(|load| Row { load, runs: Vec::new(), failure: None });
    let mut bare_ms = Vec::new();
    for run in 1..=runs {
        for row in rows.iter_mut().filter(|row| row.failure.is_none()) {
            eprintln!("xtask: measuring {}, run {run} of {runs}", row.load.name());
            if row.load == FULL {
                // The machine's speed drifts, so the loop runs on both sides of what it is compared with.
                let before = bare_loop::ms_a_tick()?;
                row.runs.push(serve(workbench, row.load, idle_mb)?);
                bare_ms.push(f64::midpoint(before, bare_loop::ms_a_tick()?));
                continue;
            }
            match serve(workbench, row.load, idle_mb) {
                Ok(figures) => row.runs.push(figures),
                Err(error) => row.failure = Some(format!("\n{} broke in run {run}: {error}.\n", row.load.name())),
            }
        }
    }
    let loads = table(HEADINGS, rows.iter().filter(|row| !row.runs.is_empty()).map(describe));
    let failures: String = rows.iter().filter_map(|row| row.failure.as_deref()).collect();
    let key =
        if runs > 1 { format!("Each figure is the median of {runs} runs, and then the worst.\n\n") } else { "".into() };
    Ok(format!("{key}{loads}\n{}{failures}", ratios(&rows, &bare_ms)))
}

fn serve(workbench: &Workbench, Load { clients, rate, culls }: Load, idle_mb: f64) -> Result<Figures> {
    let flags =
        format!("--server --max-players {clients} --tick-rate {rate} --cull {}", if culls { "on" } else { "off" });
    let mut server = workbench.arena("the server", &flags)?;
    let flags = format!("--join {} --swarm {clients} --tick-rate {rate} --lag 100", server.address()?);
    let mut swarm = workbench.arena("the swarm", &flags)?;
    let (swarm_first, first) = (swarm.settled(clients)?, server.sample()?);
    let (heard, last) = (swarm.after(&swarm_first, WINDOW_SECONDS)?.since(&swarm_first), server.sample()?);
    let served = last.since(&first);
    anyhow::ensure!(last.get("players") == clients as f64, "the server lost a player");
    let fewest = (0..clients).map(|index| heard.per(&format!("snapshots_{index}"), "seconds")).min_by(f64::total_cmp);
    Ok(Figures {
        cpu_ms: served.per("cpu_ms", "ticks"),
        late_percent: 100.0 * served.per("late_ticks", "ticks"),
        slowest_ms: last.get("tick_ms_p99"),
        least_percent: 100.0 * fewest.unwrap_or(f64::NAN) / f64::from(rate),
        step_downs: last.get("step_downs"),
        swarm_percent: heard.per("cpu_ms", "seconds") / 10.0,
        memory_mb: last.get("memory_mb") - idle_mb,
    })
}

fn describe(row: &Row) -> [String; 8] {
    let all = |figure: fn(&Figures) -> f64| row.runs.iter().map(figure).collect();
    [
        row.load.name(),
        spread(all(|run| run.cpu_ms), Worst::Most, 2, " ms"),
        spread(all(|run| run.late_percent), Worst::Most, 1, "%"),
        spread(all(|run| run.slowest_ms), Worst::Most, 1, " ms"),
        spread(all(|run| run.least_percent), Worst::Least, 0, "%"),
        spread(all(|run| run.step_downs), Worst::Most, 0, ""),
        spread(all(|run| run.swarm_percent), Worst::Most, 0, "%"),
        spread(all(|run| run.memory_mb), Worst::Most, 0, " MB"),
    ]
}

/// Each ratio is taken within one run.
fn ratios(rows: &[Row], bare_ms: &[f64]) -> String {
    let cpu_ms = |load| {
        Vec::from_iter(rows.iter().filter(|row| row.load == load).flat_map(|row| &row.runs).map(|run| run.cpu_ms))
    };
    let ratio = |over: &[f64], under: &[f64]| {
        spread(over.iter().zip(under).map(|(over, under)| over / under).collect(), Worst::Most, 2, "")
    };
    let rows = [
        ["The bare loop, a tick".into(), spread(bare_ms.into(), Worst::Most, 2, " ms")],
        [format!("{} clients, to the bare loop", FULL.clients), ratio(&cpu_ms(FULL), bare_ms)],
        ["With culling, to without".into(), ratio(&cpu_ms(CULLED), &cpu_ms(FULL))],
    ];
    table(["CPU", "Measured"], rows)
}

#[derive(Clone, Copy)]
enum Worst {
    Most,
    Least,
}

/// The median and, in brackets, the worst. Of an even count, the median is the worse of the middle two.
fn spread(mut values: Vec<f64>, worst: Worst, decimals: usize, unit: &str) -> String {
    values.sort_by(f64::total_cmp);
    if matches!(worst, Worst::Least) {
        values.reverse();
    }
    match values[..] {
        [] => "Not run".into(),
        [only] => format!("{only:.decimals$}{unit}"),
        [.., worst] => format!("{:.decimals$}{unit} ({worst:.decimals$})", values[values.len() / 2]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn several_runs_give_their_median_and_their_worst() {
        assert_eq!(spread(vec![3.0, 9.0, 1.0], Worst::Most, 1, " ms"), "3.0 ms (9.0)");
        assert_eq!(spread(vec![99.0, 100.0, 90.0, 98.0], Worst::Least, 0, "%"), "98% (90)");
        assert_eq!(spread(vec![2.0], Worst::Most, 0, ""), "2");
    }
}
