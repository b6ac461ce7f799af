//! What can be measured only across real processes and sockets.

use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::demo::{Demo, figure, file, read_wav, write_wav};
use crate::kit::RATE;
use crate::kit::meters::delays_ms;

const SPEAKERS: usize = 16;
/// How long a process may take to start, in seconds.
const START: usize = 8;

/// A guest speaks and the host listens. Each reports when its file began, by the clock that they share.
pub fn delay(said: &[f32]) -> Result<()> {
    let (input, output, seconds) = (write_wav("said.wav", said)?, file("heard.wav")?, said.len() / RATE + 1);
    println!("| Link | Mouth to ear, beyond the link: median | Worst second |\n| --- | --- | --- |");
    for (lag, jitter, loss) in [(0, 0, 0), (100, 20, 0), (100, 0, 10)] {
        let mut host = Demo::start("listener", seconds + START, &["--host", "--voice-out", &output.to_string_lossy()])?;
        let (address, link) = (host.address()?, format!("--lag {lag} --jitter {jitter} --loss {loss}"));
        let flags: Vec<_> = ["--join", &address, "--voice-in", &input].into_iter().chain(link.split(' ')).collect();
        let spoke_at = figure(&Demo::start("speaker", seconds, &flags)?.report()?, "/client/voice/input_started_at")?;
        let head_start = spoke_at - figure(&host.report()?, "/client/voice/output_started_at")?;
        let heard = read_wav(&output)?;
        let mut delays = delays_ms(said, heard.get((head_start * RATE as f64) as usize..).unwrap_or(&[]), 500);
        ensure!(!delays.is_empty(), "nothing was heard");
        delays.sort_unstable();
        let beyond = |index: usize| delays[index] as i64 - lag / 2;
        println!("| `{link}` | {} ms | {} ms |", beyond(delays.len() / 2), beyond(delays.len() - 1));
    }
    Ok(())
}

/// A dedicated server and 16 clients, silent and then all speaking. All 16 are there for 30 s.
///
/// The clients and their codecs fill two cores. So they yield to the server, start a second apart, and speak
/// only once the last has loaded.
pub fn load(said: &[f32]) -> Result<()> {
    let seconds = 30 + SPEAKERS + 2;
    let speech = said.repeat(seconds * RATE / said.len() + 1);
    println!("| Speakers | Packets passed on | Lowest snapshots a second | Late ticks | Tick, mean |");
    println!("| --- | --- | --- | --- | --- |");
    for speakers in [0, SPEAKERS] {
        let mut server = Demo::start("server", seconds + 2 * START, &["--server"])?;
        let address = server.address()?;
        let join = |index: usize| {
            let quiet = vec![0.0; (SPEAKERS + 2 - index) * RATE];
            let input = write_wav(&format!("said-{index}.wav"), &[&quiet[..], &speech].concat())?;
            let flags = ["--join", &address, "--autopilot", "roam", "--voice-in", &input];
            sleep(Duration::from_secs(1));
            let flags = &flags[..if index < speakers { 6 } else { 4 }];
            Demo::start_modestly(&format!("client-{index}"), seconds - index, flags)
        };
        let mut lowest = f64::INFINITY;
        for client in (0..SPEAKERS).map(join).collect::<Result<Vec<_>>>()? {
            lowest = lowest.min(figure(&client.report()?, "/client/snapshots_per_s")?);
        }
        let report = server.report()?;
        let of = |name: &str| figure(&report, &format!("/server/{name}"));
        let (forwarded, late, ticks) = (of("voice_packets_forwarded")?, of("late_ticks")?, of("ticks")?);
        println!("| {speakers} | {forwarded} | {lowest:.1} | {late} of {ticks} | {:.2} ms |", of("tick_ms_mean")?);
    }
    Ok(())
}
