//! Noise suppression, which also judges whether a sound is a voice.

use nnnoiseless::DenoiseState;

use super::steady::{HOP, SteadyNoiseFilter};
use crate::Frame;

const BLOCK: usize = DenoiseState::FRAME_SIZE;
/// The network was trained on 16-bit samples.
const SCALE: f32 = 32_768.0;

pub(super) struct Denoiser {
    steady: Box<SteadyNoiseFilter>,
    network: Box<DenoiseState<'static>>,
}

impl Denoiser {
    pub fn new() -> Self {
        Self { steady: Box::new(SteadyNoiseFilter::new()), network: DenoiseState::new() }
    }

    /// Cleans a frame, which delays it by 15 ms, and gives the chance that it holds a voice.
    pub fn clean(&mut self, frame: &mut Frame) -> f32 {
        frame.as_chunks_mut::<HOP>().0.iter_mut().for_each(|hop| self.steady.clean(hop));
        let mut voice_chance = 0.0_f32;
        for block in frame.as_chunks_mut::<BLOCK>().0 {
            let noisy = block.map(|sample| sample * SCALE);
            voice_chance = voice_chance.max(self.network.process_frame(block, &noisy));
            block.iter_mut().for_each(|sample| *sample /= SCALE);
        }
        voice_chance
    }
}
