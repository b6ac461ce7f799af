//! From a device's samples to packets: resample, denoise, gate and encode.

mod denoise;
mod gate;
mod resample;
mod steady;

use std::collections::VecDeque;

use denoise::Denoiser;
pub use gate::Trigger;
use gate::{Gate, PRE_ROLL, Passage};
use resample::Resampler;

use crate::codec::Encoder;
use crate::{FRAME, Frame, Packet, VoiceError, keep_in_range};

/// The level of silence, in dB of full scale.
pub const SILENCE_DB: f32 = -100.0;

/// What a player may change at any time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CaptureSettings {
    /// When to send.
    pub trigger: Trigger,
    /// Whether to suppress noise.
    pub denoise: bool,
}

impl Default for CaptureSettings {
    fn default() -> Self {
        Self { trigger: Trigger::Key(false), denoise: true }
    }
}

/// One player's way from samples to packets.
pub struct Capture {
    /// They apply from the next frame.
    pub settings: CaptureSettings,
    resampler: Resampler,
    /// Samples at 48 kHz that do not yet fill a frame.
    partial: Vec<f32>,
    denoiser: Option<Denoiser>,
    gate: Gate,
    unsent: VecDeque<Frame>,
    encoder: Encoder,
    number: u16,
    spurt: u8,
    level_db: f32,
}

impl Capture {
    /// A capture that has heard nothing.
    pub fn new(settings: CaptureSettings) -> Self {
        Self {
            settings,
            resampler: Resampler::NONE,
            partial: Vec::new(),
            denoiser: None,
            gate: Gate::default(),
            unsent: VecDeque::new(),
            encoder: Encoder::new(),
            number: 0,
            spurt: 0,
            level_db: SILENCE_DB,
        }
    }

    /// Takes one channel at `rate`, and hands over each packet that it completes.
    pub fn push(&mut self, rate: u32, samples: &mut [f32], send: &mut impl FnMut(Packet)) -> Result<(), VoiceError> {
        if rate != self.resampler.rate {
            self.resampler = Resampler::new(rate)?;
        }
        keep_in_range(samples);
        self.resampler.push(samples, &mut self.partial);
        while let Some(&frame) = self.partial.first_chunk() {
            self.partial.drain(..FRAME);
            self.take_frame(frame, self.settings.trigger, send);
        }
        Ok(())
    }

    /// The source has gone: sends what is still on its way through, ends the spurt, and forgets all that it heard.
    pub fn finish(&mut self, send: &mut impl FnMut(Packet)) {
        while self.gate.is_open() {
            let mut frame = [0.0; FRAME];
            frame.iter_mut().zip(self.partial.drain(..)).for_each(|(sample, heard)| *sample = heard);
            self.take_frame(frame, Trigger::Key(false), send);
        }
        self.partial.clear();
        self.unsent.clear();
        (self.resampler, self.denoiser, self.level_db) = (Resampler::NONE, None, SILENCE_DB);
    }

    /// Whether a spurt is going out.
    pub fn is_speaking(&self) -> bool {
        self.gate.is_open()
    }

    /// The level of the last frame, after denoising, in dB of full scale.
    pub fn level_db(&self) -> f32 {
        self.level_db
    }

    fn take_frame(&mut self, mut frame: Frame, trigger: Trigger, send: &mut impl FnMut(Packet)) {
        // It also runs while nothing is sent, so that it knows the room's noise by the time the player speaks.
        self.denoiser = self.settings.denoise.then(|| self.denoiser.take().unwrap_or_else(Denoiser::new));
        let voice_chance = self.denoiser.as_mut().map_or(1.0, |denoiser| denoiser.clean(&mut frame));
        let power = frame.iter().map(|sample| sample * sample).sum::<f32>() / FRAME as f32;
        self.level_db = (10.0 * power.log10()).max(SILENCE_DB);

        let passage = self.gate.pass(trigger, self.level_db, voice_chance);
        if passage == Passage::Shuts {
            fade_out(&mut frame);
        }
        self.unsent.push_back(frame);
        let kept = if let Passage::Opens(pre_roll) = passage { pre_roll + 1 } else { PRE_ROLL };
        self.unsent.drain(..self.unsent.len().saturating_sub(kept));
        match passage {
            Passage::Shut => return,
            Passage::Opens(_) => {
                self.encoder.reset();
                self.spurt = (self.spurt + 1) % 128;
            }
            Passage::Open | Passage::Shuts => {}
        }
        for opus in self.unsent.drain(..).filter_map(|frame| self.encoder.encode(&frame)) {
            send(Packet { number: self.number, spurt: self.spurt, is_last: passage == Passage::Shuts, opus });
            self.number = self.number.wrapping_add(1);
        }
    }
}

/// Reaches silence half way, because the end of the last frame never comes out of the encoder.
fn fade_out(frame: &mut Frame) {
    for (index, sample) in frame.iter_mut().enumerate() {
        *sample *= (1.0 - index as f32 / (FRAME / 2) as f32).max(0.0);
    }
}
