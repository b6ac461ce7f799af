//! What a controller in GDScript costs, beside the built-in walk and the engine's own body.

use std::time::Duration;

use anyhow::{Context, Result};

use super::table::table;
use super::workbench::{Workbench, rows_of};
use crate::process::Patience;

const PATIENCE: Patience = Patience { total: Duration::from_secs(300), silence: Duration::from_secs(300) };

pub fn measure(workbench: &Workbench) -> Result<String> {
    let command = workbench.script_at_fixed_rate("controller");
    let lines = rows_of(command, "controller", PATIENCE)?;
    let row = |line: &String| {
        let (name, time) = line.split_once('\t').with_context(|| format!("\"{line}\" is not a row"))?;
        Ok([name.to_owned(), format!("{:.1} µs", time.parse::<f64>()?)])
    };
    Ok(table(["Moved by", "CPU a command"], lines.iter().map(row).collect::<Result<Vec<_>>>()?))
}
