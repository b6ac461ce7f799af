//! One speaker, from packets to sound.

use std::time::Duration;

use super::jitter::{JitterBuffer, Step};
use super::stretch::Stretcher;
use crate::codec::Decoder;
use crate::{FRAME, Packet, SAMPLE_RATE};

/// How long a speaker counts as speaking after a packet, and after the last packet of a spurt.
const SPEAKING: (Duration, Duration) = (Duration::from_millis(400), Duration::from_millis(60));
/// How much silence plays before the buffer is asked again: 1 ms.
const SILENT_STEP: usize = 48;

/// How the frames that were played came to be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FrameCounts {
    /// From their own packets.
    pub played: u64,
    /// From the packet after a lost one. Opus conceals the frame if that has no spare copy, as in a pause.
    pub recovered: u64,
    /// Made up.
    pub concealed: u64,
}

pub(super) struct Voice {
    pub buffer: JitterBuffer,
    pub speaking_until: Duration,
    decoder: Decoder,
    stretcher: Stretcher,
    /// The frame that is playing, and how much of it has.
    sound: Vec<f32>,
    position: usize,
}

impl Voice {
    pub fn new() -> Self {
        Self {
            buffer: JitterBuffer::default(),
            speaking_until: Duration::ZERO,
            decoder: Decoder::new(),
            stretcher: Stretcher::default(),
            sound: Vec::new(),
            position: 0,
        }
    }

    pub fn push(&mut self, at: Duration, packet: Packet) {
        self.speaking_until = at + if packet.is_last { SPEAKING.1 } else { SPEAKING.0 };
        self.buffer.push(at, packet);
    }

    /// Adds its next samples to a block.
    pub fn mix(&mut self, now: Duration, gain: f32, mut block: &mut [f32], uses_fec: bool, counts: &mut FrameCounts) {
        while !block.is_empty() {
            if self.position == self.sound.len() {
                // The block is timed as if it ended now, so that an outlet which takes large ones still looks steady.
                let left = Duration::from_secs(block.len() as u64) / SAMPLE_RATE;
                self.decode(now.saturating_sub(left), uses_fec, counts);
            }
            let sound = &self.sound[self.position..];
            let count = sound.len().min(block.len());
            block.iter_mut().zip(sound).for_each(|(sum, sample)| *sum += sample * gain);
            self.position += count;
            block = &mut block[count..];
        }
    }

    fn decode(&mut self, now: Duration, uses_fec: bool, counts: &mut FrameCounts) {
        self.sound.clear();
        self.position = 0;
        let step = self.buffer.step(now);
        if matches!(step, Step::Start(_)) {
            self.decoder.reset();
        }
        let mut frame = [0.0; FRAME];
        match step {
            Step::Silence => return self.sound.resize(SILENT_STEP, 0.0),
            Step::Start(opus) | Step::Play(opus) => {
                counts.played += 1;
                self.decoder.decode(&opus, &mut frame);
            }
            Step::Recover(following) if uses_fec => {
                counts.recovered += 1;
                self.decoder.recover(&following, &mut frame);
            }
            Step::Recover(_) | Step::Conceal => {
                counts.concealed += 1;
                self.decoder.conceal(&mut frame);
                return self.sound.extend(frame);
            }
        }
        let added = self.stretcher.stretch(&frame, self.buffer.wanted_stretch(), &mut self.sound);
        self.buffer.stretched(added);
    }
}
