//! The cap on a folder removes the oldest automatic recordings, and nothing else.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use tickwire_replay::{Destination, Folder, Recording, create_file};
use tickwire_sim::BotMode;
use tickwire_testkit::{Match, levels, seconds};

use crate::studio::Tape;

const CAP: u64 = 200_000;

pub fn empty_folder(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("replays-{name}-{}", std::process::id()));
    drop(fs::remove_dir_all(&path));
    fs::create_dir_all(&path).unwrap();
    path
}

/// A match that has run for so long and is still recording, and its file.
fn recording_in(folder: &Path, length: u64) -> (Match, PathBuf) {
    let mut game = Match::on(levels::flat());
    game.add_bots(4, BotMode::Roam);
    let progress =
        Tape::default().record(&mut game, Some(Destination::Folder(Folder { path: folder.into(), max_bytes: CAP })));
    game.run(seconds(length));
    assert_eq!(progress.failure(), None);
    (game, progress.path())
}

#[test]
fn only_finished_automatic_recordings_are_removed_and_the_oldest_first() {
    let (folder, elsewhere) = (empty_folder("cap"), empty_folder("elsewhere"));
    let (still_running, being_written) = recording_in(&folder, 2);
    let [oldest, to_rename, replaced] = [(); 3].map(|()| recording_in(&folder, 2).1);
    let (renamed, notes, brought) =
        (folder.join("best.replay"), folder.join("notes.txt"), recording_in(&elsewhere, 2).1);
    fs::rename(to_rename, &renamed).unwrap();
    fs::copy(&brought, &replaced).unwrap();
    fs::write(&notes, vec![0; 2 * CAP as usize]).unwrap();
    let copied = folder.join("2001-01-01_000000_flat.replay");
    fs::copy(&brought, &copied).unwrap();
    drop(recording_in(&folder, 2));
    assert!(oldest.exists());
    let first_start = |path: &Path| Some(Recording::open(File::open(path).ok()?).ok()?.header().started);
    let began = first_start(&oldest);

    let (long_match, newest) = recording_in(&folder, 300);
    drop(long_match);
    let spared = [being_written, renamed, replaced, notes, copied];
    assert!(spared.iter().all(|path| path.exists()) && newest.exists());
    assert_ne!(first_start(&oldest), began);
    let others = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let others: Vec<_> = others.filter(|path| path.is_file() && !spared.contains(path)).collect();
    let total: u64 = others.iter().map(|path| fs::metadata(path).unwrap().len()).sum();
    assert!((CAP / 2..=CAP).contains(&total), "{total}");

    // What is left is the end of the long match, without a gap.
    let opened = others.iter().map(|path| Recording::open(File::open(path).unwrap()).unwrap());
    let mut spans: Vec<_> = opened.map(|each| (each.header().first_tick.0, each.last_position() + 1)).collect();
    spans.sort();
    assert!(spans[0].0 > 600 && spans.windows(2).all(|pair| pair[0].0 + pair[0].1 == pair[1].0), "{spans:?}");
    drop(still_running);
    [folder, elsewhere].into_iter().for_each(|path| fs::remove_dir_all(path).unwrap());
}

#[test]
fn a_named_file_replaces_a_recording_and_nothing_else() {
    let folder = empty_folder("named");
    let (notes, earlier) = (folder.join("notes.txt"), recording_in(&folder, 2).1);
    fs::write(&notes, "my notes").unwrap();
    assert_eq!(create_file(&notes).unwrap_err().to_string(), "a file that is not a recording has that name");
    assert_eq!(fs::read(&notes).unwrap(), b"my notes");
    assert_eq!(create_file(&earlier).unwrap().metadata().unwrap().len(), 0);
    fs::remove_dir_all(folder).unwrap();
}

#[test]
fn a_recording_that_is_being_written_is_refused_to_a_second_server_and_left_whole() {
    let folder = empty_folder("shared");
    let (named, mut first) = (folder.join("match.replay"), Match::on(levels::flat()));
    let file = create_file(&named).unwrap();
    Tape::default().record(&mut first, Some(Destination::File(named.clone(), Box::new(file))));
    first.run(seconds(3));
    let (second, automatic) = recording_in(&folder, 3);
    for path in [&named, &automatic] {
        let before = fs::read(path).unwrap();
        assert_eq!(create_file(path).unwrap_err().to_string(), "another server is recording to it");
        assert_eq!(fs::read(path).unwrap(), before);
        assert!(Recording::open(File::open(path).unwrap()).unwrap().last_position() > 50);
    }
    drop((first, second));
    create_file(&named).unwrap();
    fs::remove_dir_all(folder).unwrap();
}
