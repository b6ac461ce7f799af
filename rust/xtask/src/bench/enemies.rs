//! What a horde that chases four players costs, beside the engine's own bodies and agents.

use std::time::Duration;

use anyhow::{Context, Result};

use super::table::table;
use super::workbench::{Workbench, rows_of};
use crate::process::Patience;

const PATIENCE: Patience = Patience { total: Duration::from_secs(900), silence: Duration::from_secs(600) };

pub fn measure(workbench: &Workbench) -> Result<String> {
    let mut command = workbench.script_at_fixed_rate("enemies");
    command.arg(workbench.exported("level.scn"));
    let lines = rows_of(command, "enemies", PATIENCE)?;
    let row = |line: &String| {
        let cells: Vec<_> = line.split('\t').map(str::to_owned).collect();
        <[String; 5]>::try_from(cells).ok().with_context(|| format!("\"{line}\" is not a row"))
    };
    let rows: Vec<_> = lines.iter().map(row).collect::<Result<_>>()?;
    Ok(table(["Enemies", "Count", "CPU a tick", "On the move", "Reached the players"], rows))
}
