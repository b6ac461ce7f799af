//! Makes a frame longer or shorter without changing its pitch, by repeating or dropping whole periods of the voice.

use crate::{FRAME, Frame};

/// The length of the cross-fade.
const OVERLAP: usize = 360;
/// The shortest and the longest step. Any pitch above 80 Hz has a whole number of periods between them.
const STEPS: (usize, usize) = (120, FRAME - OVERLAP);
/// Below this mean power, -50 dB, no cut can be heard.
const QUIET: f32 = 1e-5;
/// How alike the two sides of a cut must be. It falls with each frame that had no good cut, so that one is found.
const LIKENESS: f32 = 0.9;
const LIKENESS_PER_REFUSAL: f32 = 0.04;
/// Frames left alone after a cut in loud sound, which keeps the change of pace under a fifth.
const REST: u32 = 2;

#[derive(Default)]
pub(super) struct Stretcher {
    refusals: u32,
    resting: u32,
}

impl Stretcher {
    /// Appends the frame to `output`, longer by about `wanted` samples or fewer. Returns how many it added.
    pub fn stretch(&mut self, frame: &Frame, wanted: isize, output: &mut Vec<f32>) -> isize {
        let step = self.choose_step(frame, wanted);
        let cut = step.unsigned_abs();
        let (from, to) = if step > 0 { (cut, 0) } else { (0, cut) };
        output.extend_from_slice(&frame[..from]);
        output.extend((0..OVERLAP).map(|index| {
            let (old, new) = (frame[from + index], frame[to + index]);
            old + (new - old) * index as f32 / OVERLAP as f32
        }));
        output.extend_from_slice(&frame[to + OVERLAP..]);
        step
    }

    fn choose_step(&mut self, frame: &Frame, wanted: isize) -> isize {
        let is_resting = self.resting > 0;
        self.resting = self.resting.saturating_sub(1);
        if wanted == 0 {
            self.refusals = 0;
            return 0;
        }
        if dot(frame, frame) < QUIET * FRAME as f32 {
            return wanted.signum() * wanted.unsigned_abs().min(STEPS.1) as isize;
        }
        if is_resting {
            return 0;
        }
        // Too much delay is mended later, but too little is a gap. So only a step that lengthens may overshoot.
        let longest = if wanted > 0 { STEPS.1 } else { wanted.unsigned_abs().min(STEPS.1) };
        let head = &frame[..OVERLAP];
        let head_power = dot(head, head);
        let likeness = |step: usize| {
            let later = &frame[step..step + OVERLAP];
            (dot(head, later) / (head_power * dot(later, later)).sqrt().max(f32::MIN_POSITIVE), step)
        };
        match (STEPS.0..=longest).map(likeness).max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((likeness, step)) if likeness >= LIKENESS - LIKENESS_PER_REFUSAL * self.refusals as f32 => {
                (self.refusals, self.resting) = (0, REST);
                wanted.signum() * step as isize
            }
            _ => {
                self.refusals += 1;
                0
            }
        }
    }
}

/// Eight sums side by side, which the compiler turns into vector instructions. The lengths are multiples of eight.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut sums = [0.0; 8];
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.iter().sum()
}

#[cfg(test)]
mod tests {
    use std::f32::consts::TAU;

    use super::*;

    #[test]
    fn a_stretched_tone_keeps_its_pitch_and_has_no_click() {
        for (hertz, wanted) in [(100.0, 2000), (100.0, -2000), (440.0, 500), (440.0, -500)] {
            let tone = |index: usize| (index as f32 * hertz * TAU / 48_000.0).sin();
            let mut output = Vec::new();
            let added = Stretcher::default().stretch(&std::array::from_fn(tone), wanted, &mut output);
            assert_eq!((added.signum(), output.len() as isize), (wanted.signum(), FRAME as isize + added));
            assert!(output.iter().enumerate().all(|(index, sample)| (sample - tone(index)).abs() < 0.03));
        }
    }
}
