//! Runs other programs: to their end, under watch, or in this one's place.

use std::io::{self, BufRead, BufReader};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use crate::project::Project;

/// Cargo in the project's root, without the variables that describe xtask. Build scripts that watch them would
/// otherwise run again whenever a build moves between xtask and the shell.
pub fn cargo(project: &Project) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            command.env_remove(name);
        }
    }
    if std::env::var_os("CARGO_TARGET_DIR").is_some() {
        // A relative one meant the caller's folder.
        command.env("CARGO_TARGET_DIR", &project.target);
    }
    command.current_dir(&project.root);
    command
}

fn cannot_start(command: &Command) -> String {
    format!("cannot start {}", command.get_program().display())
}

/// Runs a step that must succeed. Its output goes to standard error, which leaves standard output to the game.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.stdout(io::stderr()).status().with_context(|| cannot_start(command))?;
    ensure!(status.success(), "{} failed ({status})", command.get_program().display());
    Ok(())
}

/// What a program prints, if it starts and succeeds.
pub fn output_of(command: &mut Command) -> Option<String> {
    let output = command.stdin(Stdio::null()).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// How long a watched program may take in all, and how long it may print nothing.
#[derive(Clone, Copy)]
pub struct Patience {
    pub total: Duration,
    pub silence: Duration,
}

/// Hands each line of a program's output and errors to `on_line`, in the order in which they were written.
/// A program that outlasts `patience` is killed, and that is an error.
pub fn watch(mut command: Command, patience: Patience, mut on_line: impl FnMut(&str)) -> Result<ExitStatus> {
    let (reader, writer) = io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let mut child = command.spawn().with_context(|| cannot_start(&command))?;
    // The command holds the pipe's writing end, which would keep the output from ever ending.
    drop(command);
    let (sender, lines) = sync_channel(1024);
    thread::spawn(move || BufReader::new(reader).split(b'\n').map_while(Result::ok).try_for_each(|l| sender.send(l)));

    let began = Instant::now();
    while let Some(left) = patience.total.checked_sub(began.elapsed()) {
        match lines.recv_timeout(left.min(patience.silence)) {
            Ok(line) => on_line(String::from_utf8_lossy(&line).trim_end()),
            Err(RecvTimeoutError::Disconnected) => return Ok(child.wait()?),
            Err(RecvTimeoutError::Timeout) => break,
        }
    }
    child.kill()?;
    child.wait()?;
    let (total, silence) = (patience.total.as_secs(), patience.silence.as_secs());
    bail!("timed out after {} s; the limits are {total} s in all and {silence} s of silence", began.elapsed().as_secs())
}

/// Replaces this process, so that signals and the exit code are the other program's.
#[cfg(unix)]
pub fn become_process(command: &mut Command) -> Result<bool> {
    let error = std::os::unix::process::CommandExt::exec(command);
    Err(error).with_context(|| cannot_start(command))
}

/// Windows cannot replace a process, so this waits for the other program and exits with its code.
#[cfg(not(unix))]
pub fn become_process(command: &mut Command) -> Result<bool> {
    let status = command.status().with_context(|| cannot_start(command))?;
    std::process::exit(status.code().unwrap_or(1))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    const LONG: Duration = Duration::from_secs(60);
    const SHORT: Duration = Duration::from_millis(100);

    fn shell(script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        command
    }

    #[test]
    fn output_and_errors_keep_their_order() {
        let (mut lines, patience) = (Vec::new(), Patience { total: LONG, silence: LONG });
        let status = watch(shell("echo a; echo b >&2; printf c; exit 3"), patience, |line| lines.push(line.to_owned()));
        assert_eq!((status.unwrap().code(), lines.concat().as_str()), (Some(3), "abc"));
    }

    #[test]
    fn a_silent_program_and_an_endless_one_are_stopped() {
        assert!(watch(shell("exec sleep 30"), Patience { total: LONG, silence: SHORT }, |_| {}).is_err());
        assert!(watch(shell("exec yes"), Patience { total: SHORT, silence: LONG }, |_| {}).is_err());
    }
}
