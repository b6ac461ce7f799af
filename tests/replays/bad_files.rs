//! Files that are cut, damaged, forged or too new, and a disk that fills.

use std::io::{Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use proptest::prelude::*;
use proptest::sample::Index;
use tickwire_replay::{Recording, Replay, ReplayError};
use tickwire_sim::BotMode;
use tickwire_testkit::skirmish::chat;
use tickwire_testkit::{Match, levels, ms, seconds};
use xxhash_rust::xxh3::xxh3_64;

use crate::studio::{Tape, Viewer, core_of, skirmish_game, start_brawl};

/// Four blocks, a marker in the second, and the truth of each tick.
static SAMPLE: LazyLock<(Vec<u8>, Tape)> = LazyLock::new(|| {
    let (mut game, tape) = (Match::on(levels::arena()), Tape::default());
    let human = start_brawl(&mut game, 2);
    tape.record(&mut game, None);
    game.run(ms(1500));
    let now = game.now();
    game.client(human).send_message(now, chat("hello", &[glam::Vec3::X])).unwrap();
    game.server().add_marker("kill", None);
    game.run(ms(2400));
    (tape.finish(&mut game), tape)
});

fn open(bytes: &[u8]) -> Result<Recording, ReplayError> {
    Recording::open(Cursor::new(bytes.to_vec()))
}

/// Where each chunk lies, as the format's page tells it.
fn chunks(bytes: &[u8]) -> Vec<Range<usize>> {
    let chunk_at = |start: usize| {
        let stored = u32::from_le_bytes(bytes.get(start..start + 32)?[4..8].try_into().unwrap());
        Some(start..start + 32 + stored as usize)
    };
    std::iter::successors(chunk_at(12), |last| chunk_at(last.end)).collect()
}

fn seal_head(head: &mut [u8]) {
    let check = xxh3_64(&head[..28]) as u32;
    head[28..32].copy_from_slice(&check.to_le_bytes());
}

/// Changes what a chunk holds, and makes its checksums good again.
fn forge(bytes: &[u8], chunk: Range<usize>, change: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let (mut head, packed) = (bytes[chunk.start..][..32].to_vec(), &bytes[chunk.start + 32..chunk.end]);
    let mut contents = zstd::decode_all(packed).unwrap();
    change(&mut contents);
    let packed = zstd::encode_all(&contents[..], 1).unwrap();
    head[4..8].copy_from_slice(&(packed.len() as u32).to_le_bytes());
    head[8..12].copy_from_slice(&(contents.len() as u32).to_le_bytes());
    head[20..28].copy_from_slice(&xxh3_64(&packed).to_le_bytes());
    seal_head(&mut head);
    [&bytes[..chunk.start], &head, &packed, &bytes[chunk.end..]].concat()
}

#[test]
fn a_cut_file_plays_up_to_the_cut_with_its_markers_and_says_so() {
    let (bytes, tape) = &*SAMPLE;
    let [.., third_block, _, _] = &chunks(bytes)[..] else { panic!() };
    let mut viewer = Viewer::new(&bytes[..third_block.end - 1], skirmish_game());
    viewer.play_to_end(1.0);
    viewer.assert_shows(&tape.reel().truths);
    let recording = viewer.replay.recording();
    assert_eq!((recording.last_position(), recording.markers().len()), (119, 1));
    assert_eq!(recording.damage(), Some(&ReplayError::Cut));
}

#[test]
fn a_damaged_block_ends_the_replay_there_and_says_so() {
    let (mut bytes, tape) = SAMPLE.clone();
    let second_block = chunks(&bytes)[2].clone();
    bytes[second_block.end - 9] ^= 4;
    for seek_to in [0, 70] {
        let mut viewer = Viewer::new(&bytes, skirmish_game());
        viewer.seek(seek_to);
        viewer.play_to_end(1.0);
        viewer.assert_shows(&tape.reel().truths);
        assert_eq!(viewer.replay.position(), 59.0);
        assert_eq!(viewer.replay.recording().damage().unwrap().to_string(), "is damaged: it has a bad checksum");
    }
}

#[test]
fn a_newer_version_a_huge_claim_and_another_kind_of_file_are_refused_by_name() {
    let refusal = |bytes: &[u8]| open(bytes).err().unwrap().to_string();
    let mut newer = SAMPLE.0.clone();
    newer[8] = 5;
    assert_eq!(refusal(&newer), "is in version 5 of the format, and this game reads up to version 4");
    for size in [16, 20] {
        let mut huge = SAMPLE.0.clone();
        huge[size..size + 4].copy_from_slice(&4_000_000_000u32.to_le_bytes());
        seal_head(&mut huge[12..]);
        assert_eq!(refusal(&huge), "claims a part of 4000000000 bytes, and the limit is 33554432");
    }
    assert_eq!([refusal(b""), refusal(b"a shopping list")], ["is not a Tickwire recording"; 2]);
}

#[test]
fn a_full_disk_stops_the_recording_and_the_match_goes_on() {
    let (mut game, tape) = (Match::on(levels::flat()), Tape::default());
    game.add_bots(4, BotMode::Roam);
    tape.reel().capacity = Some(8000);
    let progress = tape.record(&mut game, None);
    game.run(seconds(20));
    assert!(progress.failure().unwrap().starts_with("Recording to \"tape\" has stopped: no storage"));
    assert_eq!((tape.reel().truths.len(), game.server().stats().late_ticks), (1200, 0));
    let mut viewer = Viewer::new(&tape.finish(&mut game), core_of(&game));
    viewer.play_to_end(1.0);
    viewer.assert_shows(&tape.reel().truths);
    assert_eq!(viewer.replay.recording().damage(), Some(&ReplayError::Cut));
}

#[test]
fn at_any_moment_all_but_the_last_second_has_been_written() {
    let (mut game, tape) = (Match::on(levels::flat()), Tape::default());
    game.add_bots(1, BotMode::Roam);
    tape.record(&mut game, None);
    for _ in 0..300 {
        game.tick();
        let reel = tape.reel();
        let written = open(&reel.bytes).map_or(0, |recording| recording.last_position() as usize + 1);
        assert!(reel.truths.len() - written <= 60);
    }
}

struct Counted(Cursor<Vec<u8>>, Arc<AtomicUsize>);

impl Read for Counted {
    fn read(&mut self, into: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(into).inspect(|&count| _ = self.1.fetch_add(count, Ordering::Relaxed))
    }
}

impl Seek for Counted {
    fn seek(&mut self, to: SeekFrom) -> std::io::Result<u64> {
        self.0.seek(to)
    }
}

#[test]
fn opening_and_seeking_read_a_few_blocks_however_long_the_recording() {
    let (mut game, tape) = (Match::on(levels::flat()), Tape::default());
    game.add_bots(1, BotMode::Roam);
    tape.record(&mut game, None);
    game.run(seconds(300));
    let (bytes, read) = (tape.finish(&mut game), Arc::<AtomicUsize>::default());
    let largest = chunks(&bytes).iter().map(Range::len).max().unwrap();
    let recording = Recording::open(Counted(Cursor::new(bytes), read.clone())).unwrap();
    let mut viewer = Viewer::of(Replay::new(recording, core_of(&game)).unwrap());
    assert!(read.swap(0, Ordering::Relaxed) <= 3 * largest + 28);
    for position in [17_000, 119, 9_000] {
        viewer.seek(position);
        viewer.assert_shows(&tape.reel().truths);
        assert!(read.swap(0, Ordering::Relaxed) <= 2 * largest);
    }
}

/// Does all that can be done with a file.
fn exercise(bytes: &[u8]) {
    let game = skirmish_game();
    let Ok(mut recording) = open(bytes) else { return };
    (0..recording.blocks()).rev().for_each(|block| drop(recording.pages(block, &game)));
    let Ok(replay) = Replay::new(open(bytes).unwrap(), game) else { return };
    let mut viewer = Viewer::of(replay);
    for position in [0, 130, 70] {
        viewer.seek(position);
        (0..16).for_each(|_| viewer.advance(7.3));
        let ids: Vec<_> = viewer.replay.client.views().iter().map(|view| view.identity.id).collect();
        ids.into_iter().for_each(|id| _ = viewer.replay.client.hitboxes(id));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, max_shrink_iters: 200, ..ProptestConfig::default() })]

    #[test]
    fn whatever_is_cut_or_flipped_the_ticks_that_play_are_the_true_ones(cut: Index, flip: Index, bit in 0..8u8, is_cut: bool) {
        let (mut bytes, tape) = SAMPLE.clone();
        match is_cut {
            true => bytes.truncate(cut.index(bytes.len())),
            false => *flip.get_mut(&mut bytes) ^= 1u8 << bit,
        }
        if let Ok(replay) = open(&bytes).and_then(|recording| Replay::new(recording, skirmish_game())) {
            let mut viewer = Viewer::of(replay);
            viewer.play_to_end(20.0);
            let (recording, reel) = (viewer.replay.recording(), tape.reel());
            viewer.assert_shows(&reel.truths);
            prop_assert!(recording.damage().is_some() || recording.last_position() as usize + 1 == reel.truths.len());
        }
    }

    #[test]
    fn forged_contents_with_good_checksums_never_panic(
        chunk: Index,
        changes in prop::collection::vec((any::<Index>(), prop_oneof![any::<u8>(), Just(255), 0..4u8], 1..6usize), 1..4),
        near_start: bool,
    ) {
        exercise(&forge(&SAMPLE.0, chunk.get(&chunks(&SAMPLE.0)).clone(), |contents| {
            for (place, byte, run) in changes {
                let place = place.index(if near_start { contents.len().min(400) } else { contents.len() });
                contents.iter_mut().skip(place).take(run).for_each(|each| *each = byte);
            }
        }));
    }
}
