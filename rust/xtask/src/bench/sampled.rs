//! A running engine that prints its totals each second, read together with the system's accounts of it.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

/// Every process quits by itself after this long, in case xtask is not there to end it.
pub const LIFETIME: Duration = Duration::from_secs(90);

/// A process's totals at one moment, by name. Beside those that it printed are `seconds`, `cpu_ms` and `memory_mb`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sample(pub BTreeMap<String, f64>);

impl Sample {
    fn parse(line: &str) -> Option<Self> {
        let pair = |word: &str| word.split_once('=').and_then(|(key, value)| Some((key.into(), value.parse().ok()?)));
        let mut words = line.split(' ');
        (words.next()? == "sample").then(|| Self(words.filter_map(pair).collect()))
    }

    /// A total that is missing is not a number, so that no table can pass it off as a measurement.
    pub fn get(&self, key: &str) -> f64 {
        self.0.get(key).copied().unwrap_or(f64::NAN)
    }

    /// One total divided by another.
    pub fn per(&self, key: &str, divisor: &str) -> f64 {
        self.get(key) / self.get(divisor)
    }

    /// What each total has grown by.
    pub fn since(&self, earlier: &Self) -> Self {
        Self(self.0.iter().map(|(key, value)| (key.clone(), value - earlier.get(key))).collect())
    }
}

enum Line {
    Sample(Sample),
    Listening(String),
}

/// Dropping it ends the process.
pub struct Sampled {
    name: &'static str,
    child: Child,
    lines: Receiver<Line>,
    began: Instant,
}

impl Sampled {
    pub fn start(name: &'static str, mut command: Command) -> Result<Self> {
        anyhow::ensure!(cfg!(target_os = "linux"), "only `micro` runs here: the others read Linux's /proc");
        let (reader, writer) = io::pipe()?;
        let child =
            command.stdin(Stdio::null()).stdout(writer).spawn().with_context(|| format!("cannot start {name}"))?;
        let (id, began, (sender, lines)) = (child.id(), Instant::now(), channel());
        let read = move |line: String| match Sample::parse(&line) {
            Some(mut sample) => {
                let seconds = began.elapsed().as_secs_f64();
                let accounts = [("seconds", Some(seconds)), ("cpu_ms", cpu_ms(id)), ("memory_mb", memory_mb(id))];
                sample.0.extend(accounts.into_iter().filter_map(|(key, value)| Some((key.into(), value?))));
                Some(Line::Sample(sample))
            }
            None => line.strip_prefix("listening on ").map(|address| Line::Listening(address.into())),
        };
        let all = BufReader::new(reader).lines().map_while(Result::ok);
        thread::spawn(move || all.filter_map(read).try_for_each(|line| sender.send(line)));
        Ok(Self { name, child, lines, began })
    }

    /// Waits until a server takes players.
    pub fn address(&mut self) -> Result<String> {
        loop {
            if let Line::Listening(address) = self.next_line()? {
                return Ok(address);
            }
        }
    }

    /// Waits for a sample that is printed from now on.
    pub fn sample(&mut self) -> Result<Sample> {
        self.lines.try_iter().for_each(drop);
        loop {
            if let Line::Sample(sample) = self.next_line()? {
                return Ok(sample);
            }
        }
    }

    /// Waits until so many players have joined, and a second more for their links to settle.
    pub fn settled(&mut self, players: usize) -> Result<Sample> {
        while self.sample()?.0.get("players") != Some(&(players as f64)) {}
        self.sample()
    }

    /// Waits for the sample that comes about so many seconds after another.
    pub fn after(&mut self, earlier: &Sample, seconds: f64) -> Result<Sample> {
        loop {
            let sample = self.sample()?;
            if sample.get("seconds") > earlier.get("seconds") + seconds - 0.5 {
                return Ok(sample);
            }
        }
    }

    /// What the totals grow by in a steady window of so many seconds.
    pub fn window(&mut self, players: usize, seconds: f64) -> Result<Sample> {
        let first = self.settled(players)?;
        let grown = self.after(&first, seconds)?.since(&first);
        anyhow::ensure!(grown.get("players") == 0.0, "{} lost a player", self.name);
        Ok(grown)
    }

    fn next_line(&mut self) -> Result<Line> {
        match self.lines.recv_timeout(LIFETIME.saturating_sub(self.began.elapsed())) {
            Ok(line) => Ok(line),
            Err(_) if self.began.elapsed() >= LIFETIME => bail!("{} was not done in {LIFETIME:?}", self.name),
            Err(_) => bail!("{} ended early", self.name),
        }
    }
}

impl Drop for Sampled {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The time that the scheduler has given to all of a process's threads.
fn cpu_ms(id: u32) -> Option<f64> {
    let tasks = fs::read_dir(format!("/proc/{id}/task")).ok()?;
    tasks.filter_map(|task| scheduled_ms(&task.ok()?.path())).reduce(|sum, each| sum + each)
}

/// The same for one thread, by its folder. The account counts nanoseconds, where `stat` counts hundredths of a second.
pub fn scheduled_ms(task: &Path) -> Option<f64> {
    Some(fs::read_to_string(task.join("schedstat")).ok()?.split(' ').next()?.parse::<f64>().ok()? / 1e6)
}

fn memory_mb(id: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?.split_whitespace().next()?;
    Some(kibibytes.parse::<f64>().ok()? * 1024.0 / 1e6)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_is_the_difference_of_two_samples() {
        let [first, last] = ["sample ticks=60.0 bytes=100", "sample ticks=180 bytes=700 new=1"].map(Sample::parse);
        let grown = last.unwrap().since(&first.unwrap());
        assert_eq!(grown.per("bytes", "ticks"), 5.0);
        assert!(grown.get("new").is_nan() && grown.get("absent").is_nan());
        assert_eq!(Sample::parse("samples ticks=1"), None);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_process_that_ends_is_an_error_and_not_a_wait() {
        let mut command = Command::new("echo");
        command.arg("listening on 127.0.0.1:5");
        let mut process = Sampled::start("the echo", command).unwrap();
        assert_eq!(process.address().unwrap(), "127.0.0.1:5");
        assert_eq!(process.sample().unwrap_err().to_string(), "the echo ended early");
    }
}
