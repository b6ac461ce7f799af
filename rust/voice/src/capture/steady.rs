//! Lowers whatever has been there all along: hiss, fans and hum. The network lets loud hiss through almost untouched.
//!
//! Speech comes and goes, so the least recent power at each frequency is the noise. A Wiener filter takes that out.

use std::f32::consts::PI;

use rustfft::algorithm::Radix4;
use rustfft::num_complex::Complex;
use rustfft::{Fft, FftDirection};

/// 5 ms, which is also the delay that it adds.
pub(super) const HOP: usize = 240;
const WINDOW: usize = 2 * HOP;
/// The window is padded to this. Naming one algorithm spares the library the code of all the others.
const POINTS: usize = WINDOW.next_power_of_two();
const BINS: usize = POINTS / 2 + 1;
/// The minimum is kept for each of six spans of a quarter of a second.
const SPANS: usize = 6;
const HOPS_PER_SPAN: usize = 50;
/// The smoothed power means nothing before this many hops.
const WARM_UP: usize = 12;
const SMOOTHING: f32 = 0.78;
/// The mean of noise's smoothed power is about this many times its minimum.
const MEAN_OVER_MINIMUM: f32 = 2.5;
/// How far a frequency is judged by what was kept of it last time, which stops the rest of the noise from twinkling.
const INERTIA: f32 = 0.96;
/// -18 dB.
const LEAST_GAIN: f32 = 0.125;

struct Bin {
    power: f32,
    minima: [f32; SPANS],
    kept_power: f32,
}

impl Bin {
    fn track(&mut self, power: f32, hops: usize) {
        self.power += (power - self.power) * (1.0 - SMOOTHING);
        if hops >= WARM_UP {
            let minimum = &mut self.minima[hops / HOPS_PER_SPAN % SPANS];
            *minimum = if hops.is_multiple_of(HOPS_PER_SPAN) { self.power } else { minimum.min(self.power) };
        }
    }

    fn gain(&mut self, power: f32) -> f32 {
        let noise = self.minima.into_iter().fold(f32::INFINITY, f32::min) * MEAN_OVER_MINIMUM;
        let speech = INERTIA * self.kept_power + (1.0 - INERTIA) * (power - noise).max(0.0);
        let gain = if noise.is_normal() { (speech / (speech + noise)).max(LEAST_GAIN) } else { 1.0 };
        self.kept_power = power * gain * gain;
        gain
    }
}

pub(super) struct SteadyNoiseFilter {
    transforms: (Radix4<f32>, Radix4<f32>),
    scratch: Vec<Complex<f32>>,
    window: [f32; WINDOW],
    last_input: [f32; HOP],
    overlap: [f32; HOP],
    bins: [Bin; BINS],
    hops: usize,
}

impl SteadyNoiseFilter {
    pub fn new() -> Self {
        let transforms = (Radix4::new(POINTS, FftDirection::Forward), Radix4::new(POINTS, FftDirection::Inverse));
        Self {
            scratch: vec![Complex::ZERO; transforms.0.get_inplace_scratch_len()],
            transforms,
            window: std::array::from_fn(|index| (PI * (index as f32 + 0.5) / WINDOW as f32).sin()),
            last_input: [0.0; HOP],
            overlap: [0.0; HOP],
            bins: std::array::from_fn(|_| Bin { power: 0.0, minima: [f32::INFINITY; SPANS], kept_power: 0.0 }),
            hops: 0,
        }
    }

    pub fn clean(&mut self, hop: &mut [f32; HOP]) {
        let input = [std::mem::replace(&mut self.last_input, *hop), *hop];
        let mut points = [Complex::<f32>::ZERO; POINTS];
        for ((point, sample), weight) in points.iter_mut().zip(input.as_flattened()).zip(&self.window) {
            point.re = sample * weight;
        }
        self.transforms.0.process_with_scratch(&mut points, &mut self.scratch);
        // The floor keeps silence from decaying into subnormal numbers, which are slow.
        let powers: [f32; BINS] = std::array::from_fn(|index| points[index].norm_sqr().max(1e-12));
        for (index, bin) in self.bins.iter_mut().enumerate() {
            let around = &powers[index.saturating_sub(1)..(index + 2).min(BINS)];
            bin.track(around.iter().sum::<f32>() / around.len() as f32, self.hops);
            points[index] *= bin.gain(powers[index]) / POINTS as f32;
            points[(POINTS - index) % POINTS] = points[index].conj();
        }
        self.hops += 1;
        self.transforms.1.process_with_scratch(&mut points, &mut self.scratch);
        for (index, (sample, overlap)) in hop.iter_mut().zip(&mut self.overlap).enumerate() {
            *sample = *overlap + points[index].re * self.window[index];
            *overlap = points[HOP + index].re * self.window[HOP + index];
        }
    }
}
