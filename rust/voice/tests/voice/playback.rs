use std::time::Duration;

use fastrand::Rng;
use tickwire_transport::Link;
use tickwire_voice::{Capture, JitterBuffer, Order, Packet, Place, Playback, Step};

use crate::kit::RATE;
use crate::kit::meters::{audible, delays_ms, level_db, pitch, quietest_db};
use crate::kit::room::{DENOISED, Mouth, RAW, Room, Tape, fidelity_without_and_with_fec, id};
use crate::kit::signals::{speech, tone};

/// A packet whose sound is its own number.
fn numbered(number: u32) -> Packet {
    Packet { number: number as u16, spurt: 1, is_last: false, opus: number.to_le_bytes().into_iter().collect() }
}

/// Plays packets that arrive at these times, and gives each one's number and when it played.
fn play_out(arrivals: impl Iterator<Item = (Duration, u32)>) -> Vec<(u32, Duration)> {
    let (mut buffer, mut now, mut played) = (JitterBuffer::default(), Duration::ZERO, Vec::new());
    for (at, number) in arrivals {
        while now < at {
            let step = buffer.step(now);
            if let Step::Start(opus) | Step::Play(opus) = &step {
                played.push((u32::from_le_bytes(opus[..].try_into().unwrap()), now));
                let added = buffer.wanted_stretch().clamp(-240, 240) / 48 * 48;
                buffer.stretched(added);
                now += Duration::from_millis((20 + added / 48) as u64);
            } else {
                now += Duration::from_millis(if step == Step::Silence { 1 } else { 20 });
            }
        }
        buffer.push(at, numbered(number));
    }
    played
}

#[test]
fn delay_stays_bounded_through_an_hour_of_drift_either_way() {
    const HOUR: u32 = 180_000;
    for speed in [1.000_3, 0.999_7] {
        let mut rng = Rng::with_seed(1);
        let sent = |number: u32| Duration::from_secs_f64(f64::from(number) * 0.02 / speed);
        let played = play_out((0..HOUR).map(|number| (sent(number) + Duration::from_millis(rng.u64(..10)), number)));
        assert!(played.len() as u32 > HOUR - 5 && played.iter().zip(0..).all(|((number, _), due)| *number == due));
        assert!(played.iter().all(|&(number, at)| at - sent(number) < Duration::from_millis(35)));
        assert!(played.windows(2).all(|pair| pair[1].1 - pair[0].1 <= Duration::from_millis(25)));
    }
}

#[test]
fn real_sound_follows_fifty_times_that_drift_without_a_gap() {
    for speed in [1.015, 0.985] {
        let mut room = Room::new(2, Link::PERFECT);
        let tape = room.record(0);
        room.speak_from(1, RAW, Mouth::new(tone(440.0, 0.3, 20.0, RATE), RATE, speed));
        room.run(21.0);
        let heard = tape.take();
        let last = heard.iter().rposition(|sample| sample.abs() > 0.15).unwrap() as f64 / RATE as f64;
        assert!((0.0..0.1).contains(&(last - 20.0 / speed)), "it ended at {last} s");
        assert!(quietest_db(audible(&heard, 0.15)) > -20.0 && (pitch(audible(&heard, 0.15)) - 440.0).abs() < 1.0);
    }
}

#[test]
fn a_short_stall_loses_no_speech_and_a_long_one_is_not_carried_along() {
    for (stall_ms, loses) in [(300, false), (3000, true)] {
        let at =
            |ms: u64| Duration::from_millis(if (2000..2000 + stall_ms).contains(&ms) { 2000 + stall_ms } else { ms });
        let played = play_out((0..800).map(|number| (at(u64::from(number) * 20), number)));
        let (last, at) = played[played.len() - 1];
        assert_eq!(played.len() as u32 != last + 1, loses);
        assert!(at - Duration::from_millis(20) * last < Duration::from_millis(25));
    }
}

#[test]
fn delay_is_under_100_ms_beyond_the_link() {
    let said = speech(8.0, 1);
    for link in [Link::PERFECT, Link::rtt_ms(100).jitter_ms(10), Link::rtt_ms(100).loss(0.1)] {
        let delays = delays_ms(&said, &Room::new(2, link).hear(DENOISED, &said), 400);
        let one_way = link.lag.as_millis() as usize / 2;
        assert!(delays.len() == 7 && delays.iter().all(|delay| (40..100).contains(&(delay - one_way))), "{delays:?}");
    }
}

#[test]
fn the_buffer_grows_to_ride_out_jitter_reordering_and_duplicates() {
    let mut room = Room::new(2, Link::rtt_ms(200).jitter_ms(80).reordering(0.05).duplication(0.1));
    room.hear(RAW, &speech(20.0, 1));
    let frames = room.status(0).frames;
    assert!((980..=1005).contains(&frames.played) && frames.concealed < 15, "{frames:?}");
}

#[test]
fn fec_beats_concealment_at_10_percent_loss() {
    let [concealed, recovered] = fidelity_without_and_with_fec(&speech(15.0, 1), 0.1);
    assert!(recovered > concealed + 2.0, "{recovered} dB against {concealed} dB");
}

#[test]
fn an_outlet_that_takes_large_bites_has_no_gaps() {
    let mut room = Room::new(2, Link::PERFECT);
    let tape = Tape::new(4096);
    room.order(0, Order::Mix(Some(Box::new(tape.clone()))));
    room.speak(1, RAW, tone(440.0, 0.3, 3.0, RATE));
    room.run(3.5);
    assert!(audible(&tape.take(), 0.15).len().abs_diff(3 * RATE) < RATE / 50);
    assert_eq!(room.status(0).frames.concealed, 0);
}

#[test]
fn each_of_16_speakers_comes_unbroken_from_its_own_outlet() {
    let mut room = Room::new(17, Link::rtt_ms(60));
    let (mix, hertz) = (room.record(0), |speaker: usize| 250.0 + 70.0 * speaker as f64);
    let tapes = [(); 16].map(|()| Tape::new(512));
    for (speaker, tape) in (1..).zip(&tapes) {
        room.order(0, Order::Place(id(speaker), Some(Place::Own(Box::new(tape.clone())))));
        room.speak(speaker, RAW, tone(hertz(speaker), 0.3, 2.0, RATE));
    }
    room.run(2.5);
    for (speaker, tape) in (1..).zip(&tapes) {
        let heard = tape.take();
        let heard = audible(&heard, 0.15);
        assert!(heard.len().abs_diff(2 * RATE) < RATE / 50 && quietest_db(heard) > -20.0, "speaker {speaker}");
        assert!((pitch(heard) - hertz(speaker)).abs() < 2.0, "{} Hz from speaker {speaker}", pitch(heard));
    }
    assert!(audible(&mix.take(), 0.0).is_empty());
}

#[test]
fn a_speaker_who_waits_for_a_place_loses_nothing() {
    let mut room = Room::new(2, Link::PERFECT);
    let tape = room.record(0);
    room.order(0, Order::WaitForPlaces(true));
    room.speak(1, RAW, tone(440.0, 0.3, 1.0, RATE));
    room.run(0.2);
    assert!(audible(&tape.take(), 0.0).is_empty());
    room.order(0, Order::Place(id(1), Some(Place::Mix)));
    room.run(1.5);
    assert_eq!(room.status(0).frames.played, room.status(1).packets_sent);
}

#[test]
fn a_player_can_be_turned_down() {
    let (mut room, said) = (Room::new(2, Link::PERFECT), speech(1.0, 1));
    let full = level_db(&room.hear(RAW, &said));
    room.order(0, Order::Gains([(id(1), 0.1)].into()));
    assert!((full - level_db(&room.hear(RAW, &said)) - 20.0).abs() < 0.5);
}

#[test]
fn packets_of_random_bytes_stay_in_range_and_spoil_nothing_after_them() {
    let (mut playback, mut rng, tape) = (Playback::default(), Rng::with_seed(1), Tape::new(1));
    playback.mix = Some(Box::new(tape.clone()));
    let mut packets: Vec<_> = (0..3000_u16)
        .map(|index| Packet {
            number: if rng.u8(..20) == 0 { rng.u16(..) } else { index + rng.u16(..3) },
            spurt: (index / 100) as u8 + u8::from(rng.u8(..20) == 0),
            is_last: rng.u8(..20) == 0,
            opus: (0..rng.usize(1..=160)).map(|_| rng.u8(..)).collect(),
        })
        .collect();
    Capture::new(RAW).push(RATE as u32, &mut tone(440.0, 0.3, 2.0, RATE), &mut |packet| packets.push(packet)).unwrap();
    for (packet, index) in packets.into_iter().zip(0..) {
        playback.push(Duration::from_millis(20) * index, id(1), packet);
        playback.play(Duration::from_millis(20) * index).unwrap();
    }
    let heard = tape.take();
    assert!(heard.iter().all(|sample| sample.abs() <= 1.0));
    assert!((pitch(&heard[heard.len() - RATE..]) - 440.0).abs() < 2.0);
}
