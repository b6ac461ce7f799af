use std::path::PathBuf;

use hound::{SampleFormat, WavReader, WavSpec, WavWriter};
use tickwire_transport::Link;
use tickwire_voice::{Order, WavOutlet, WavSource};

use crate::kit::RATE;
use crate::kit::meters::{audible, level_db, pitch};
use crate::kit::room::{RAW, Room};
use crate::kit::signals::tone;

fn path(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("voice-{name}.wav"))
}

/// A tone at 440 Hz in every channel.
fn write_tone(name: &str, spec: WavSpec, seconds: f64) -> PathBuf {
    let mut writer = WavWriter::create(path(name), spec).unwrap();
    for sample in tone(440.0, 0.3, seconds, spec.sample_rate as usize) {
        for _ in 0..spec.channels {
            match spec.sample_format {
                SampleFormat::Float => writer.write_sample(sample),
                SampleFormat::Int => {
                    writer.write_sample((sample * 2_f32.powi(i32::from(spec.bits_per_sample) - 1)) as i32)
                }
            }
            .unwrap();
        }
    }
    path(name)
}

fn spec(sample_rate: u32, channels: u16, bits_per_sample: u16) -> WavSpec {
    let sample_format = if bits_per_sample == 32 { SampleFormat::Float } else { SampleFormat::Int };
    WavSpec { channels, sample_rate, bits_per_sample, sample_format }
}

#[test]
fn a_file_of_any_layout_comes_out_of_another_with_the_silence_after_it() {
    for spec in [spec(8000, 1, 8), spec(22_050, 2, 16), spec(96_000, 6, 24), spec(44_100, 2, 32)] {
        let mut room = Room::new(2, Link::PERFECT);
        room.speak_from(1, RAW, WavSource::open(&write_tone("in", spec, 1.0)).unwrap());
        room.order(0, Order::Mix(Some(Box::new(WavOutlet::create(&path("out")).unwrap()))));
        room.run(2.0);
        drop(room);
        let samples = WavReader::open(path("out")).unwrap().into_samples::<i16>();
        let heard: Vec<_> = samples.map(|sample| f32::from(sample.unwrap()) / 32_768.0).collect();
        let tone = audible(&heard, 0.15);
        assert!(heard.len().abs_diff(2 * RATE) < RATE / 100 && tone.len().abs_diff(RATE) < RATE / 100, "{spec:?}");
        let (hertz, level) = (pitch(tone), level_db(tone));
        assert!((hertz - 440.0).abs() < 1.0 && (level + 13.5).abs() < 1.5, "{hertz} Hz at {level} dB from {spec:?}");
    }
}

#[test]
fn a_cut_file_is_spoken_up_to_the_cut() {
    let file = write_tone("cut", spec(16_000, 1, 16), 2.0);
    std::fs::write(&file, &std::fs::read(&file).unwrap()[..32_045]).unwrap();
    let mut room = Room::new(2, Link::PERFECT);
    room.speak_from(1, RAW, WavSource::open(&file).unwrap());
    room.run(2.5);
    assert!((50..56).contains(&room.status(1).packets_sent));
}

#[test]
fn a_bad_file_is_refused_in_one_line_that_names_it() {
    std::fs::write(path("text"), "These are words.").unwrap();
    std::fs::write(path("nothing"), "").unwrap();
    let cases = [
        (path("missing"), "no such file"),
        (path("text"), "not a WAV"),
        (path("nothing"), "not a WAV"),
        (write_tone("empty", spec(48_000, 1, 16), 0.0), "no sound"),
        (write_tone("slow", spec(1000, 1, 16), 1.0), "1000 Hz"),
        (write_tone("wide", spec(8000, 40, 16), 0.1), "40 channels"),
    ];
    for (file, cause) in cases {
        let line = WavSource::open(&file).err().unwrap().to_string();
        assert!(line.contains(cause) && line.contains(file.to_str().unwrap()) && !line.contains('\n'), "{line}");
    }
    assert!(WavOutlet::create(&path("missing").join("out.wav")).err().unwrap().to_string().contains("Cannot write"));
}
