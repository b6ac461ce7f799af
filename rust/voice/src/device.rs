//! The two ends of the path: where sound comes from, and where it goes.

use std::time::Duration;

use crate::VoiceError;

/// A microphone, or what stands in for one.
pub trait Source: Send {
    /// Samples a second. It may change, when the player picks another device.
    fn rate(&self) -> u32;

    /// Appends what has been captured since the last call, as one channel from -1 to 1, and says whether there will
    /// be more. It must not wait.
    fn read(&mut self, now: Duration, samples: &mut Vec<f32>) -> Result<bool, VoiceError>;
}

/// Speakers, or what stands in for them. It takes one channel at [`crate::SAMPLE_RATE`], and sets the pace.
pub trait Outlet: Send {
    /// How many samples it wants now.
    fn wanted(&mut self, now: Duration) -> usize;

    /// Takes those samples, silent or not.
    fn play(&mut self, samples: &[f32]) -> Result<(), VoiceError>;
}

/// Appends the mean of each group of interleaved channels.
pub fn downmix(interleaved: &[f32], channels: usize, mono: &mut Vec<f32>) {
    mono.extend(interleaved.chunks_exact(channels).map(|frame| frame.iter().sum::<f32>() / channels as f32));
}

/// Counts off samples as time passes, for a device that has no clock of its own.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    per_second: f64,
    start: Option<Duration>,
    counted: u64,
}

impl Pace {
    /// A count that starts when it is first asked.
    pub fn new(per_second: f64) -> Self {
        Self { per_second, start: None, counted: 0 }
    }

    /// The samples that have become due since the last call, up to a second of them, when running `ahead` of time.
    pub fn take(&mut self, now: Duration, ahead: Duration) -> usize {
        let elapsed = (now + ahead).saturating_sub(*self.start.get_or_insert(now));
        let due = ((elapsed.as_secs_f64() * self.per_second) as u64).saturating_sub(self.counted);
        let taken = due.min(self.per_second as u64);
        self.counted += taken;
        taken as usize
    }
}
