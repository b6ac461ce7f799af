//! WAV files that stand in for the microphone and the speakers, at the pace of real ones.

mod encoding;
mod header;

use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Take};
use std::path::Path;
use std::time::Duration;

use header::Format;
use hound::{SampleFormat, WavSpec, WavWriter};

use crate::{Outlet, Pace, SAMPLE_RATE, SOURCE_RATES, Source, VoiceError, downmix};

const MAX_CHANNELS: usize = 32;
/// A real device needs its sound a little before it plays it.
const OUTPUT_LEAD: Duration = Duration::from_millis(5);
/// Twelve hours, which is just under the 4 GiB that the format can hold.
const MAX_OUTPUT_SAMPLES: u32 = 12 * 3600 * SAMPLE_RATE;

/// Speaks a file once. A file that is cut short ends at the cut.
pub struct WavSource {
    sound: Take<BufReader<File>>,
    format: Format,
    pace: Pace,
    interleaved: Vec<f32>,
}

impl WavSource {
    /// Opens a file of integers, floats, A-law or µ-law.
    pub fn open(path: &Path) -> Result<Self, VoiceError> {
        let refuse = |why: String| VoiceError::InputFile(path.display().to_string(), why);
        // Opening a pipe would wait for its writer.
        if !path.is_file() {
            return Err(refuse(if path.exists() { "it is not a plain file" } else { "there is no such file" }.into()));
        }
        let mut file = BufReader::new(File::open(path).map_err(|error| refuse(error.to_string()))?);
        let (format, length) = header::read(&mut file).map_err(|error| refuse(error.to_string()))?;
        let Format { rate, channels, .. } = format;
        if !SOURCE_RATES.contains(&rate) {
            return Err(refuse(format!("its rate is {rate} Hz, and must be from 8,000 to 384,000")));
        }
        if channels > MAX_CHANNELS {
            return Err(refuse(format!("it has {channels} channels, and the most is {MAX_CHANNELS}")));
        }
        let mut source =
            Self { sound: file.take(length), format, pace: Pace::new(rate.into()), interleaved: Vec::new() };
        if !source.read_interleaved(1) {
            return Err(refuse("it holds no sound".into()));
        }
        Ok(source)
    }

    /// Says whether the file had that many more frames.
    fn read_interleaved(&mut self, frames: usize) -> bool {
        let Format { channels, encoding, sample_bytes, is_big_endian, .. } = self.format;
        let bytes = &mut [0; 8][..sample_bytes];
        for _ in 0..frames * channels {
            if self.sound.read_exact(bytes).is_err() {
                return false;
            }
            self.interleaved.push(encoding.decode(bytes, is_big_endian));
        }
        true
    }
}

impl Source for WavSource {
    fn rate(&self) -> u32 {
        self.format.rate
    }

    fn read(&mut self, now: Duration, samples: &mut Vec<f32>) -> Result<bool, VoiceError> {
        let due = self.pace.take(now, Duration::ZERO);
        let has_more = self.read_interleaved(due);
        downmix(&self.interleaved, self.format.channels, samples);
        self.interleaved.clear();
        Ok(has_more)
    }
}

/// Writes all that is heard, and the silence between, as 16-bit mono at 48 kHz. The header is brought up to date four
/// times a second, so the file of a process that is killed still plays.
pub struct WavOutlet {
    writer: WavWriter<BufWriter<File>>,
    name: String,
    pace: Pace,
    flushed: u32,
}

impl WavOutlet {
    /// Creates or replaces the file.
    pub fn create(path: &Path) -> Result<Self, VoiceError> {
        let spec =
            WavSpec { channels: 1, sample_rate: SAMPLE_RATE, bits_per_sample: 16, sample_format: SampleFormat::Int };
        let name = path.display().to_string();
        match WavWriter::create(path, spec).and_then(|mut writer| writer.flush().map(|()| writer)) {
            Ok(writer) => Ok(Self { writer, name, pace: Pace::new(SAMPLE_RATE.into()), flushed: 0 }),
            Err(error) => Err(VoiceError::OutputFile(name, error.to_string())),
        }
    }

    fn write(&mut self, samples: &[f32]) -> hound::Result<()> {
        samples
            .iter()
            .try_for_each(|sample| self.writer.write_sample((sample * f32::from(i16::MAX)).round() as i16))?;
        if self.writer.len() - self.flushed >= SAMPLE_RATE / 4 {
            self.flushed = self.writer.len();
            self.writer.flush()?;
        }
        Ok(())
    }
}

impl Outlet for WavOutlet {
    fn wanted(&mut self, now: Duration) -> usize {
        self.pace.take(now, OUTPUT_LEAD)
    }

    fn play(&mut self, samples: &[f32]) -> Result<(), VoiceError> {
        let written = match self.writer.len() < MAX_OUTPUT_SAMPLES {
            true => self.write(samples).map_err(|error| error.to_string()),
            false => Err("a WAV file holds only twelve hours".into()),
        };
        written.map_err(|why| VoiceError::OutputFile(self.name.clone(), why))
    }
}
