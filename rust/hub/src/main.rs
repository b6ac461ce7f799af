//! The hub's program: `tickwire-hub --help`.

use std::io;
use std::process::ExitCode;

use tickwire_hub::{Hub, Options, USAGE};

/// Files that the process needs besides its connections, and those that it is turning away.
const SPARE_FILES: u64 = 128;

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    if words.iter().any(|word| word == "--help" || word == "-h") {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    let Err(sentence) = Options::parse(&words).and_then(|options| run(options).map_err(|error| error.to_string()))
    else {
        return ExitCode::SUCCESS;
    };
    eprintln!("tickwire-hub: {sentence}");
    ExitCode::FAILURE
}

fn run(mut options: Options) -> io::Result<()> {
    let wanted = (options.max_connections as u64).saturating_add(SPARE_FILES);
    if let Ok(files) = rlimit::increase_nofile_limit(wanted)
        && files < wanted
    {
        options.max_connections = files.saturating_sub(SPARE_FILES).max(1) as usize;
        eprintln!("tickwire-hub: The system's limit on open files allows {} connections.", options.max_connections);
    }
    // The handlers come first, so that a signal sent on seeing the line below is never fatal.
    let signals = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let stop_requested = signals.block_on(async { watch_signals() })?;
    let hub = Hub::start(options)?;
    println!("listening on {}", hub.address());
    signals.block_on(stop_requested);
    Ok(())
}

#[cfg(unix)]
fn watch_signals() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn watch_signals() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
