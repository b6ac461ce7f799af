//! Measures sounds.

use super::RATE;

const MS: usize = RATE / 1000;

fn energy(sound: &[f32]) -> f64 {
    sound.iter().map(|sample| f64::from(sample * sample)).sum()
}

pub fn level_db(sound: &[f32]) -> f32 {
    (10.0 * (energy(sound) / sound.len() as f64).max(1e-12).log10()) as f32
}

/// From the first to the last sample that passes a level.
pub fn audible(sound: &[f32], least: f32) -> &[f32] {
    let is_loud = |sample: &f32| sample.abs() > least;
    sound
        .iter()
        .position(is_loud)
        .zip(sound.iter().rposition(is_loud))
        .map_or(&[], |(first, last)| &sound[first..=last])
}

/// The pitch of a tone, by its rising zero crossings, without the 50 ms at each end in which the codec settles.
pub fn pitch(sound: &[f32]) -> f64 {
    let sound = &sound[50 * MS..sound.len() - 50 * MS];
    let rises: Vec<_> = (1..sound.len()).filter(|&index| sound[index - 1] < 0.0 && sound[index] >= 0.0).collect();
    (rises.len() - 1) as f64 * RATE as f64 / (rises[rises.len() - 1] - rises[0]) as f64
}

/// The level of the quietest 10 ms.
pub fn quietest_db(sound: &[f32]) -> f32 {
    sound.chunks_exact(10 * MS).map(level_db).fold(0.0, f32::min)
}

/// For each second that was spoken, how many milliseconds later it is found in what was heard, up to `most`.
pub fn delays_ms(spoken: &[f32], heard: &[f32], most: usize) -> Vec<usize> {
    let envelope = |sound: &[f32]| -> Vec<f32> {
        sound.windows(10 * MS).step_by(MS).map(|window| energy(window).sqrt() as f32).collect()
    };
    let (spoken, heard) = (envelope(spoken), envelope(heard));
    let delay_of = |(second, wanted): (usize, &[f32])| {
        let likeness = |found: &[f32]| {
            let product: f32 = wanted.iter().zip(found).map(|(a, b)| a * b).sum();
            f64::from(product) / energy(found).sqrt().max(1e-9)
        };
        let candidates = heard.get(second * 1000..)?.windows(1000).take(most).map(likeness);
        candidates.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(delay, _)| delay)
    };
    spoken.chunks_exact(1000).enumerate().filter_map(delay_of).collect()
}

/// How far above the damage a sound stands, in dB, against the same sound over a perfect link. Each 20 ms is compared
/// where it fits best, from 20 ms early to 80 ms late, so that a change of delay is no damage.
pub fn fidelity_db(perfect: &[f32], damaged: &[f32]) -> f64 {
    let thin = |sound: &[f32]| -> Vec<f32> { sound.chunks_exact(4).map(|four| four.iter().sum()).collect() };
    let (perfect, damaged, frame) = (thin(perfect), thin(damaged), 20 * MS / 4);
    let damage = perfect.chunks_exact(frame).enumerate().filter_map(|(index, wanted)| {
        let candidates = damaged.get(index.saturating_sub(1) * frame..)?.windows(frame).take(5 * frame);
        let error = |found: &[f32]| wanted.iter().zip(found).map(|(a, b)| (a - b) * (a - b)).sum::<f32>();
        candidates.map(error).reduce(f32::min)
    });
    10.0 * (energy(&perfect) / f64::from(damage.sum::<f32>())).log10()
}
