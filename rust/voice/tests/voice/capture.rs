use tickwire_transport::Link;
use tickwire_voice::{CaptureSettings, Order, Trigger, VoiceError};

use crate::kit::RATE;
use crate::kit::meters::{audible, level_db, pitch};
use crate::kit::room::{DENOISED, Mouth, RAW, Room, id, removed_db};
use crate::kit::signals::{noise, silence, speech, tone};

const ACTIVATED: CaptureSettings = CaptureSettings { trigger: Trigger::Voice(-45.0), denoise: true };

#[test]
fn a_tone_keeps_its_pitch_and_length_from_any_device() {
    for rate in [8000, 16_000, 44_100, 48_000, 96_000, 192_000] {
        let mut room = Room::new(2, Link::PERFECT);
        let tape = room.record(0);
        room.speak_from(1, RAW, Mouth::new(tone(440.0, 0.3, 2.0, rate), rate, 1.0));
        room.run(2.5);
        let heard = tape.take();
        let heard = audible(&heard, 0.15);
        assert!(heard.len().abs_diff(2 * RATE) < RATE / 100, "{} samples from {rate} Hz", heard.len());
        assert!((pitch(heard) - 440.0).abs() < 1.0, "{} Hz from {rate} Hz", pitch(heard));
    }
}

#[test]
fn denoising_lowers_steady_noise_by_10_db_and_keeps_speech() {
    for (level, darkness) in [(-20.0, 0.0), (-40.0, 0.0), (-25.0, 0.9), (-35.0, 0.99)] {
        let removed = removed_db(&noise(level, darkness, 4.0));
        assert!(removed >= 10.0, "{removed} dB of noise at {level} dB, darkness {darkness}");
    }
    let removed = removed_db(&speech(4.0, 1));
    assert!(removed < 2.0, "{removed} dB of speech");
}

#[test]
fn only_what_is_said_with_the_key_down_is_sent() {
    let mut room = Room::new(2, Link::PERFECT);
    let (tape, released) = (room.record(0), CaptureSettings { trigger: Trigger::Key(false), ..RAW });
    room.speak(1, released, [300.0, 600.0].map(|hertz| tone(hertz, 0.3, 2.0, RATE)).concat());
    room.run(2.01);
    assert_eq!(room.status(1).packets_sent, 0);
    room.order(1, Order::Capture(RAW));
    room.run(1.0);
    assert_eq!((room.status(1).is_speaking, room.status(0).speakers), (true, vec![id(1)]));
    room.order(1, Order::Capture(released));
    room.run(0.5);
    assert_eq!((room.status(1).is_speaking, room.status(0).speakers), (false, vec![]));
    let heard = tape.take();
    let heard = audible(&heard, 0.1);
    assert!((pitch(heard) - 600.0).abs() < 2.0 && (RATE..RATE * 11 / 10).contains(&heard.len()));
}

#[test]
fn a_voice_opens_the_gate_and_noise_does_not() {
    let mut room = Room::new(2, Link::PERFECT);
    room.hear(ACTIVATED, &noise(-35.0, 0.9, 3.0));
    assert!(room.status(1).packets_sent < 30, "{} packets of noise", room.status(1).packets_sent);

    let mut room = Room::new(2, Link::PERFECT);
    let said = [silence(1.0), speech(2.0, 2), silence(2.0)].concat();
    let heard = room.hear(ACTIVATED, &said);
    assert!((100..130).contains(&room.status(1).packets_sent), "{}", room.status(1).packets_sent);
    assert!((level_db(&heard) - level_db(&Room::new(2, Link::PERFECT).hear(DENOISED, &said))).abs() < 0.5);
}

#[test]
fn the_soft_start_of_a_word_is_sent_too() {
    let said = [silence(1.0), tone(440.0, 0.03, 0.04, RATE), tone(440.0, 0.3, 0.5, RATE), silence(1.0)].concat();
    let heard = Room::new(2, Link::PERFECT).hear(CaptureSettings { trigger: Trigger::Voice(-25.0), ..RAW }, &said);
    let soft = audible(&heard, 0.015).iter().position(|sample| sample.abs() > 0.15).unwrap();
    assert!(soft > RATE / 50, "{soft} samples");
}

#[test]
fn samples_that_are_not_numbers_spoil_nothing_after_them() {
    let said = [vec![f32::NAN; 500], vec![f32::INFINITY; 50], silence(0.5), speech(2.0, 3)].concat();
    let heard = Room::new(2, Link::PERFECT).hear(DENOISED, &said);
    assert!((-27.0..-20.0).contains(&level_db(&heard[RATE..2 * RATE])));
}

#[test]
fn a_player_whose_device_fails_is_told_and_still_hears() {
    let mut room = Room::new(2, Link::PERFECT);
    room.speak_from(0, RAW, Mouth::new(silence(1.0), 100, 1.0));
    assert!(level_db(&room.hear(RAW, &speech(1.0, 4))) > -30.0);
    assert_eq!(room.players[0].failures, [VoiceError::Rate(100)]);
}
