//! How a server's CPU grows with the count of things in a match.

use std::time::Duration;

use anyhow::{Result, bail};

use super::table::table;
use super::workbench::{Workbench, rows_of};
use crate::process::Patience;

const PATIENCE: Patience = Patience { total: Duration::from_secs(600), silence: Duration::from_secs(300) };

pub fn measure(workbench: &Workbench) -> Result<String> {
    let lines = rows_of(workbench.script("growth"), "growth", PATIENCE)?;
    let rows: Vec<_> = lines.iter().map(|line| row(line)).collect::<Result<_>>()?;
    Ok(table(["Workload", "Count", "CPU a tick", "Ten times the count", "Ratio"], rows))
}

fn row(line: &str) -> Result<[String; 5]> {
    let cells: Vec<_> = line.split('\t').collect();
    let [name, count, few, many] = cells[..] else { bail!("\"{line}\" is not a row") };
    let (few, many): (f64, f64) = (few.parse()?, many.parse()?);
    Ok([name.into(), count.into(), format!("{few:.2} ms"), format!("{many:.2} ms"), format!("{:.1}", many / few)])
}
