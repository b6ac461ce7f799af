//! What entities that do nothing add to a server's tick.

use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::table::table;
use super::workbench::Workbench;
use crate::process::{Patience, watch};

const PATIENCE: Patience = Patience { total: Duration::from_secs(300), silence: Duration::from_secs(120) };

pub fn measure(workbench: &Workbench) -> Result<String> {
    let mut lines = Vec::new();
    let status = watch(workbench.script("idle"), PATIENCE, |line| match line.strip_prefix("idle\t") {
        Some(figures) => lines.push(figures.to_owned()),
        None => eprintln!("{line}"),
    })?;
    ensure!(status.success() && !lines.is_empty(), "the benchmark of idle entities failed");
    let rows: Vec<_> = lines.iter().map(|line| row(line)).collect::<Result<_>>()?;
    Ok(table(["Idle entities", "Count", "CPU a tick", "With the recorder and the socket"], rows))
}

fn row(line: &str) -> Result<[String; 4]> {
    let cells: Vec<_> = line.split('\t').collect();
    let [name, count, tick, all] = cells[..] else { bail!("\"{line}\" is not a row") };
    let (tick, all): (f64, f64) = (tick.parse()?, all.parse()?);
    Ok([name.into(), count.into(), format!("{tick:.2} ms"), format!("{all:.2} ms")])
}
