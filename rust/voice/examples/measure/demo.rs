//! Runs the demo as a headless process on loopback, and reads and writes its files.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use hound::{SampleFormat, WavReader, WavSpec, WavWriter};
use serde_json::Value;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const SPEC: WavSpec =
    WavSpec { channels: 1, sample_rate: 48_000, bits_per_sample: 16, sample_format: SampleFormat::Int };

/// A file of this measurement's, beside the build.
pub fn file(name: &str) -> Result<PathBuf> {
    let folder = Path::new(ROOT).join("target/voice");
    std::fs::create_dir_all(&folder)?;
    Ok(folder.join(name))
}

pub fn read_wav(path: &Path) -> Result<Vec<f32>> {
    let reader = WavReader::open(path).with_context(|| path.display().to_string())?;
    ensure!(reader.spec() == SPEC, "{} must be 16-bit mono at 48 kHz", path.display());
    reader.into_samples::<i16>().map(|sample| Ok(f32::from(sample?) / 32_768.0)).collect()
}

pub fn write_wav(name: &str, sound: &[f32]) -> Result<String> {
    let mut writer = WavWriter::create(file(name)?, SPEC)?;
    sound.iter().try_for_each(|sample| writer.write_sample((sample * 32_767.0) as i16))?;
    writer.finalize()?;
    Ok(file(name)?.display().to_string())
}

fn godot() -> Command {
    std::env::var_os("GODOT").map(Command::new).unwrap_or_else(|| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["xtask", "godot", "--"]);
        cargo
    })
}

/// A process that ends by itself.
pub struct Demo {
    process: Child,
    output: BufReader<ChildStdout>,
    report: PathBuf,
}

impl Demo {
    pub fn start(name: &str, seconds: usize, flags: &[&str]) -> Result<Self> {
        Self::spawn(godot(), name, seconds, flags)
    }

    /// Runs at 20 frames a second and a low priority, to leave the others their share of the machine. Needs `nice`.
    pub fn start_modestly(name: &str, seconds: usize, flags: &[&str]) -> Result<Self> {
        let (godot, mut nice) = (godot(), Command::new("nice"));
        nice.arg(godot.get_program()).args(godot.get_args()).args(["--max-fps", "20"]);
        Self::spawn(nice, name, seconds, flags)
    }

    fn spawn(mut command: Command, name: &str, seconds: usize, flags: &[&str]) -> Result<Self> {
        let report = file(&format!("{name}.json"))?;
        command.current_dir(ROOT).args(["--headless", "--path", ".", "--", "--record", "off"]).args(flags);
        command
            .args(["--bind", "127.0.0.1", "--port", "0", "--seconds", &seconds.to_string(), "--report"])
            .arg(&report);
        let mut process = command.stdout(Stdio::piped()).spawn()?;
        Ok(Self { output: BufReader::new(process.stdout.take().context("no pipe")?), process, report })
    }

    pub fn address(&mut self) -> Result<String> {
        let mut lines = (&mut self.output).lines().map_while(Result::ok);
        lines.find_map(|line| Some(line.strip_prefix("listening on ")?.to_owned())).context("the server did not start")
    }

    pub fn report(mut self) -> Result<Value> {
        std::io::copy(&mut self.output, &mut std::io::sink())?;
        ensure!(self.process.wait()?.success(), "the demo failed");
        Ok(serde_json::from_slice(&std::fs::read(&self.report)?)?)
    }
}

/// The number at a path such as `/server/late_ticks`.
pub fn figure(report: &Value, path: &str) -> Result<f64> {
    report.pointer(path).and_then(Value::as_f64).with_context(|| format!("the report has no {path}"))
}
