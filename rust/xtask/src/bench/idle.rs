//! What entities that do nothing add to a server's tick.

use std::time::Duration;

use anyhow::{Result, bail};

use super::table::table;
use super::workbench::{Workbench, rows_of};
use crate::process::Patience;

const PATIENCE: Patience = Patience { total: Duration::from_secs(300), silence: Duration::from_secs(120) };

pub fn measure(workbench: &Workbench) -> Result<String> {
    let lines = rows_of(workbench.script("idle"), "idle", PATIENCE)?;
    let rows: Vec<_> = lines.iter().map(|line| row(line)).collect::<Result<_>>()?;
    Ok(table(["Idle entities", "Count", "CPU a tick", "With the recorder and the socket"], rows))
}

fn row(line: &str) -> Result<[String; 4]> {
    let cells: Vec<_> = line.split('\t').collect();
    let [name, count, tick, all] = cells[..] else { bail!("\"{line}\" is not a row") };
    let (tick, all): (f64, f64) = (tick.parse()?, all.parse()?);
    Ok([name.into(), count.into(), format!("{tick:.2} ms"), format!("{all:.2} ms")])
}
