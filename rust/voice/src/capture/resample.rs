//! Brings a device's rate to 48 kHz.

use rubato::{Resampler as _, SincFixedIn, SincInterpolationParameters, SincInterpolationType, WindowFunction};

use crate::{SAMPLE_RATE, SOURCE_RATES, VoiceError};

/// The filter delays sound by half of this many of the device's samples.
const FILTER_LENGTH: usize = 64;
/// Short chunks, since a sample waits for its chunk to fill.
const CHUNKS_PER_SECOND: u32 = 400;

pub(super) struct Resampler {
    pub rate: u32,
    /// None at 48 kHz.
    filter: Option<SincFixedIn<f32>>,
    waiting: Vec<f32>,
}

impl Resampler {
    pub const NONE: Self = Self { rate: SAMPLE_RATE, filter: None, waiting: Vec::new() };

    pub fn new(rate: u32) -> Result<Self, VoiceError> {
        if !SOURCE_RATES.contains(&rate) {
            return Err(VoiceError::Rate(rate));
        }
        let window = WindowFunction::BlackmanHarris2;
        let parameters = SincInterpolationParameters {
            sinc_len: FILTER_LENGTH,
            f_cutoff: rubato::calculate_cutoff(FILTER_LENGTH, window),
            oversampling_factor: 128,
            interpolation: SincInterpolationType::Linear,
            window,
        };
        let (ratio, chunk) = (f64::from(SAMPLE_RATE) / f64::from(rate), (rate / CHUNKS_PER_SECOND) as usize);
        let filter = (rate != SAMPLE_RATE).then(|| SincFixedIn::new(ratio, 1.0, parameters, chunk, 1));
        Ok(Self { rate, filter: filter.transpose().map_err(|_| VoiceError::Rate(rate))?, waiting: Vec::new() })
    }

    pub fn push(&mut self, samples: &[f32], output: &mut Vec<f32>) {
        let Some(filter) = &mut self.filter else { return output.extend_from_slice(samples) };
        self.waiting.extend_from_slice(samples);
        let chunk_length = filter.input_frames_next();
        for chunk in self.waiting.chunks_exact(chunk_length) {
            let start = output.len();
            output.resize(start + filter.output_frames_max(), 0.0);
            let (_, written) =
                filter.process_into_buffer(&[chunk], &mut [&mut output[start..]], None).unwrap_or((0, 0));
            output.truncate(start + written);
        }
        self.waiting.drain(..self.waiting.len() / chunk_length * chunk_length);
    }
}
