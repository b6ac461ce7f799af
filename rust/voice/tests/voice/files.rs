use std::path::PathBuf;
use std::time::Duration;

use hound::{SampleFormat, WavReader, WavSpec, WavWriter};
use tickwire_transport::Link;
use tickwire_voice::{Order, Source, WavOutlet, WavSource};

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

const PCM: u16 = 1;
const FLOAT: u16 = 3;

fn chunk(name: &[u8], length: u32, contents: &[u8]) -> Vec<u8> {
    [name, &length.to_le_bytes(), contents].concat()
}

/// The format chunk of a mono file at 8 kHz.
fn plain(tag: u16, sample_bytes: u16, bits: u16) -> Vec<u8> {
    chunk(b"fmt ", 16, [tag, 1, 8000, 0, 0, 0, sample_bytes, bits].map(u16::to_le_bytes).as_flattened())
}

fn extensible(tag: u16, sample_bytes: u16, valid_bits: u16) -> Vec<u8> {
    let extension = [22, valid_bits, 4, 0, tag, 0, 0, 0x10, 0x80, 0xaa00, 0x3800, 0x719b].map(u16::to_le_bytes);
    chunk(b"fmt ", 40, &[&plain(0xfffe, sample_bytes, sample_bytes * 8)[8..], extension.as_flattened()].concat())
}

fn data(samples: &[u8]) -> Vec<u8> {
    chunk(b"data", samples.len() as u32, samples)
}

fn riff(chunks: &[Vec<u8>]) -> Vec<u8> {
    chunk(b"RIFF", chunks.concat().len() as u32 + 4, &[&b"WAVE"[..], &chunks.concat()].concat())
}

fn samples_of(name: &str, file: &[u8]) -> Result<Vec<f32>, String> {
    std::fs::write(path(name), file).unwrap();
    let mut source = WavSource::open(&path(name)).map_err(|error| error.to_string())?;
    let mut samples = Vec::new();
    for milliseconds in [0, 20] {
        source.read(Duration::from_millis(milliseconds), &mut samples).unwrap();
    }
    Ok(samples)
}

#[test]
fn each_way_to_store_a_sample_is_read_exactly() {
    let halves = [0.5, -0.5];
    for (format, bytes, expected) in [
        (plain(PCM, 1, 8), &[192, 64][..], halves),
        (plain(PCM, 2, 12), &[0, 0x40, 0, 0xc0], halves),
        (plain(PCM, 3, 20), &[0, 0, 0x40, 0, 0, 0xc0], halves),
        (plain(PCM, 4, 32), &[0, 0, 0, 0x40, 0, 0, 0, 0xc0], halves),
        (extensible(PCM, 4, 24), &[0, 0, 0, 0x40, 0, 0, 0, 0xc0], halves),
        (extensible(PCM, 3, 20), &[0, 0, 0x40, 0, 0, 0xc0], halves),
        (extensible(FLOAT, 4, 32), [0.5, f32::NAN].map(f32::to_le_bytes).as_flattened(), [0.5, 0.0]),
        (plain(FLOAT, 8, 64), [0.5, -0.5].map(f64::to_le_bytes).as_flattened(), halves),
        (plain(6, 1, 8), &[0xaa, 0x55], [32_256.0 / 32_768.0, -8.0 / 32_768.0]),
        (plain(7, 1, 8), &[0x00, 0xfe], [-32_124.0 / 32_768.0, 8.0 / 32_768.0]),
    ] {
        assert_eq!(samples_of("encoding", &riff(&[format.clone(), data(bytes)])), Ok(expected.into()), "{format:?}");
    }
}

#[test]
fn the_sound_is_found_in_each_container_and_among_other_chunks() {
    let (format, bytes) = (plain(PCM, 2, 16), [0, 0x40, 0, 0xc0]);
    let (odd, notes) = (chunk(b"bext", 3, b"abc\0"), chunk(b"LIST", 4, b"INFO"));
    let long_lengths = chunk(b"ds64", 28, &[&[0; 8][..], &4_u64.to_le_bytes(), &[0; 12]].concat());
    let unknown = chunk(b"data", u32::MAX, &bytes);
    for file in [
        riff(&[odd, format.clone(), data(&bytes), notes.clone()]),
        riff(&[data(&bytes), format.clone()]),
        riff(&[format.clone(), unknown.clone()]),
        [riff(&[format.clone(), data(&[])]), bytes.into()].concat(),
        [b"RF64\xff\xff\xff\xffWAVE".into(), long_lengths, format, unknown, notes].concat(),
        b"RIFX\0\0\0\x28WAVEfmt \0\0\0\x10\0\x01\0\x01\0\0\x1f\x40\0\0\x3e\x80\0\x02\0\x10data\0\0\0\x04\x40\0\xc0\0"
            .into(),
    ] {
        assert_eq!(samples_of("container", &file), Ok(vec![0.5, -0.5]), "{file:?}");
    }
}

#[test]
fn what_cannot_be_read_is_refused_for_its_true_reason() {
    let with = |format| riff(&[format, data(&[0; 64])]);
    for (file, cause) in [
        (with(plain(0x11, 256, 4)), "compressed as ADPCM"),
        (with(extensible(0x55, 1, 0)), "compressed as MPEG"),
        (with(plain(FLOAT, 2, 16)), "no samples of 16 bits"),
        (with(plain(PCM, 4, 24)), "where its 24-bit samples lie"),
        (with(plain(PCM, 2, 24)), "header is damaged"),
        (riff(&[plain(PCM, 2, 16)]), "ends before its sound"),
        (riff(&[plain(PCM, 2, 16), data(&[]), chunk(b"LIST", 4, b"INFO")]), "no sound"),
        (b"OggS and more".into(), "but Ogg"),
    ] {
        let line = samples_of("refused", &file).unwrap_err();
        assert!(line.contains(cause), "{line}");
    }
}

proptest::proptest! {
    #[test]
    fn a_header_with_any_bytes_changed_is_read_or_refused(changes: [(u8, u8); 3], length in 0..140_usize) {
        let mut file = riff(&[extensible(PCM, 4, 24), data(&[1; 64])]);
        changes.into_iter().for_each(|(index, byte)| file[usize::from(index) % 68] = byte);
        file.truncate(length);
        let samples = samples_of("changed", &file).unwrap_or_default();
        proptest::prop_assert!(samples.len() <= length && samples.iter().all(|sample| sample.is_finite()));
    }
}
