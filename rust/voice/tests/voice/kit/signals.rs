//! Sounds to speak.

use std::f64::consts::{PI, TAU};

use fastrand::Rng;

use super::RATE;

/// The first three formants of five vowels, in Hz.
const VOWELS: [[f64; 3]; 5] =
    [[730., 1090., 2440.], [270., 2290., 3010.], [530., 1840., 2480.], [570., 840., 2410.], [300., 870., 2240.]];

pub fn tone(hertz: f64, level: f32, seconds: f64, rate: usize) -> Vec<f32> {
    let sample = |index| (index as f64 * hertz * TAU / rate as f64).sin() as f32 * level;
    (0..(seconds * rate as f64) as usize).map(sample).collect()
}

pub fn silence(seconds: f64) -> Vec<f32> {
    vec![0.0; (seconds * RATE as f64) as usize]
}

/// Steady noise at a level in dB. A `darkness` of 0 is white, and one near 1 is a rumble.
pub fn noise(level_db: f32, darkness: f32, seconds: f64) -> Vec<f32> {
    let (mut rng, mut last) = (Rng::with_seed(5), 0.0);
    let mut sound = silence(seconds);
    sound.fill_with(|| {
        last = last * darkness + rng.f32() + rng.f32() - 1.0;
        last
    });
    at_level(sound, level_db)
}

/// Babble at -22 dB: syllables that each glide in pitch and from one vowel to another, with short pauses.
pub fn speech(seconds: f64, seed: u64) -> Vec<f32> {
    let (mut rng, mut sound, length) = (Rng::with_seed(seed), Vec::new(), (seconds * RATE as f64) as usize);
    while sound.len() < length {
        syllable(&mut rng, &mut sound);
        sound.extend(silence(if rng.u8(..4) == 0 { 0.12 } else { 0.01 }));
    }
    sound.truncate(length);
    at_level(sound, -22.0)
}

fn syllable(rng: &mut Rng, sound: &mut Vec<f32>) {
    let (length, pitches) = (rng.usize(RATE / 9..RATE / 4), [(); 2].map(|()| 100.0 + 70.0 * rng.f64()));
    let vowels = [(); 2].map(|()| VOWELS[rng.usize(..VOWELS.len())]);
    let (mut phase, mut resonators) = (0.0, [[0.0; 2]; 3]);
    for index in 0..length {
        let along = index as f64 / length as f64;
        let glide = |from: f64, to: f64| (from + (to - from) * along) / RATE as f64;
        phase = (phase + glide(pitches[0], pitches[1])) % 1.0;
        let mut sample = 0.5 - phase + 0.05 * (rng.f64() - 0.5);
        for (formant, [last, earlier]) in resonators.iter_mut().enumerate() {
            let feedback = 2.0 * 0.993 * (TAU * glide(vowels[0][formant], vowels[1][formant])).cos();
            sample = sample * (1.0 - feedback + 0.993 * 0.993) + feedback * *last - 0.993 * 0.993 * *earlier;
            (*earlier, *last) = (*last, sample);
        }
        sound.push((sample * (PI * along).sin()) as f32);
    }
}

fn at_level(mut sound: Vec<f32>, level_db: f32) -> Vec<f32> {
    let gain = 10_f32.powf((level_db - super::meters::level_db(&sound)) / 20.0);
    sound.iter_mut().for_each(|sample| *sample *= gain);
    sound
}
