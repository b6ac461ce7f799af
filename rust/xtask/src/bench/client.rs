//! `client`: the CPU that a frame of the demo's client takes, among roaming bots.

use anyhow::Result;

use super::table::table;
use super::workbench::Workbench;

const SIZES: [usize; 2] = [24, 128];
/// What the camera has in view changes as its player roams, so the window is long.
const WINDOW_SECONDS: f64 = 20.0;

pub fn measure(workbench: &Workbench) -> Result<String> {
    let rows: Vec<_> = SIZES.into_iter().map(|characters| row(workbench, characters)).collect::<Result<_>>()?;
    Ok(table(["Characters", "Frames a second", "CPU a frame"], rows))
}

fn row(workbench: &Workbench, characters: usize) -> Result<[String; 3]> {
    eprintln!("xtask: measuring a client among {characters} characters");
    let mut server = workbench.arena("the server", &format!("--server --bots {} --bot-mode roam", characters - 1))?;
    let flags = format!("--join {} --autopilot roam --lag 100", server.address()?);
    let mut client = workbench.paced_arena("the client", &flags)?;
    server.settled(1)?;
    let first = client.sample()?;
    let grown = client.after(&first, WINDOW_SECONDS)?.since(&first);
    // A client that had dropped out would have had little to do.
    anyhow::ensure!(server.sample()?.get("players") == 1.0, "the server lost its client");
    Ok([
        characters.to_string(),
        format!("{:.1}", grown.per("frames", "seconds")),
        format!("{:.2} ms", grown.per("cpu_ms", "frames")),
    ])
}
