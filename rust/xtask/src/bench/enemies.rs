//! What a horde that chases four players costs, beside the engine's own bodies and agents.

use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::table::table;
use super::workbench::Workbench;
use crate::process::{Patience, watch};

const PATIENCE: Patience = Patience { total: Duration::from_secs(900), silence: Duration::from_secs(600) };

pub fn measure(workbench: &Workbench) -> Result<String> {
    let (mut command, mut lines) = (workbench.script_at_fixed_rate("enemies"), Vec::new());
    command.arg(workbench.exported("level.scn"));
    let status = watch(command, PATIENCE, |line| match line.strip_prefix("enemies\t") {
        Some(figures) => lines.push(figures.to_owned()),
        None => eprintln!("{line}"),
    })?;
    ensure!(status.success() && !lines.is_empty(), "the enemies' benchmark failed");
    let row = |line: &String| {
        let cells: Vec<_> = line.split('\t').map(str::to_owned).collect();
        <[String; 5]>::try_from(cells).ok().with_context(|| format!("\"{line}\" is not a row"))
    };
    let rows: Vec<_> = lines.iter().map(row).collect::<Result<_>>()?;
    Ok(table(["Enemies", "Count", "CPU a tick", "On the move", "Reached the players"], rows))
}
