//! What a controller in GDScript costs, beside the built-in walk and the engine's own body.

use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::table::table;
use super::workbench::Workbench;
use crate::process::{Patience, watch};

const PATIENCE: Patience = Patience { total: Duration::from_secs(300), silence: Duration::from_secs(300) };

pub fn measure(workbench: &Workbench) -> Result<String> {
    let mut lines = Vec::new();
    let command = workbench.script_at_fixed_rate("controller");
    let status = watch(command, PATIENCE, |line| match line.strip_prefix("controller\t") {
        Some(figures) => lines.push(figures.to_owned()),
        None => eprintln!("{line}"),
    })?;
    ensure!(status.success() && !lines.is_empty(), "the controller's benchmark failed");
    let row = |line: &String| {
        let (name, time) = line.split_once('\t').with_context(|| format!("\"{line}\" is not a row"))?;
        Ok([name.to_owned(), format!("{:.1} µs", time.parse::<f64>()?)])
    };
    Ok(table(["Moved by", "CPU a command"], lines.iter().map(row).collect::<Result<Vec<_>>>()?))
}
