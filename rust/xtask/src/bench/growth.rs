//! How a server's CPU grows with the count of things in a match.

use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::table::table;
use super::workbench::Workbench;
use crate::process::{Patience, watch};

const PATIENCE: Patience = Patience { total: Duration::from_secs(600), silence: Duration::from_secs(300) };

pub fn measure(workbench: &Workbench) -> Result<String> {
    let mut lines = Vec::new();
    let status = watch(workbench.script("growth"), PATIENCE, |line| match line.strip_prefix("growth\t") {
        Some(figures) => lines.push(figures.to_owned()),
        None => eprintln!("{line}"),
    })?;
    ensure!(status.success() && !lines.is_empty(), "the growth benchmark failed");
    let rows: Vec<_> = lines.iter().map(|line| row(line)).collect::<Result<_>>()?;
    Ok(table(["Workload", "Count", "CPU a tick", "Ten times the count", "Ratio"], rows))
}

fn row(line: &str) -> Result<[String; 5]> {
    let cells: Vec<_> = line.split('\t').collect();
    let [name, count, few, many] = cells[..] else { bail!("\"{line}\" is not a row") };
    let (few, many): (f64, f64) = (few.parse()?, many.parse()?);
    Ok([name.into(), count.into(), format!("{few:.2} ms"), format!("{many:.2} ms"), format!("{:.1}", many / few)])
}
