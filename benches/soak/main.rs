//! Runs a server for a long time, with players joining and leaving on bad links, and fails if it grows or errs.

mod real;
mod simulated;

use std::process::ExitCode;
use std::time::Duration;

const USAGE: &str = "Usage: cargo test --bench soak -- virtual MINUTES | real MINUTES";

fn main() -> ExitCode {
    let words = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    let length = words.get(1).and_then(|minutes| minutes.parse::<u32>().ok()).filter(|&minutes| minutes >= 2);
    let outcome = match (words.first().map(String::as_str), length.map(|minutes| Duration::from_secs(60) * minutes)) {
        // A plain `cargo bench` runs every benchmark, and should not wait for this one.
        (None, _) => {
            println!("{USAGE}");
            Ok(())
        }
        (Some("virtual"), Some(length)) => simulated::soak(length, |_| {}),
        (Some("real"), Some(length)) => real::soak(length),
        _ => Err(format!("{USAGE}\nMINUTES is a whole number, from 2 up.")),
    };
    outcome.map_or_else(
        |problem| {
            eprintln!("soak: {problem}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
