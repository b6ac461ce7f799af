//! Bans outlast the match, in a file that operators edit and servers share.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tempfile::TempDir;
use tickwire_fleet::BanKeeper;
use tickwire_testkit::{Guest, Match, levels, seconds};
use tickwire_transport::monotonic_now;
use tickwire_wire::Reason;

use crate::admission::move_to;

const DAY: Duration = Duration::from_secs(86_400);

/// A match that keeps its bans in a file, and what it has reported.
struct Kept {
    game: Match,
    problems: Arc<Mutex<Vec<String>>>,
}

impl Kept {
    fn start(path: &Path) -> Self {
        let problems = Arc::<Mutex<Vec<String>>>::default();
        let reported = problems.clone();
        let (keeper, bans) = BanKeeper::open(path.into(), move |it| reported.lock().unwrap().push(it)).unwrap();
        let mut game = Match::on(levels::flat()).starting_at(monotonic_now());
        game.server().set_bans(bans);
        game.hosting.companions.push(Box::new(keeper));
        Self { game, problems }
    }

    fn ban(&mut self, origin: &'static str, time: Option<Duration>) {
        let player = self.game.knock(Guest::default());
        move_to(&mut self.game, player, origin);
        let id = self.game.settle().id(player);
        self.game.server().ban(id, Reason::new("Cheating."), time).unwrap();
    }

    fn origins(&self) -> Vec<String> {
        self.game.server().bans().map(|(origin, _)| origin.to_owned()).collect()
    }

    /// The file is read and written in real time.
    fn until(&mut self, is_so: impl Fn(&Self) -> bool) {
        let began = Instant::now();
        while !is_so(self) {
            assert!(began.elapsed() < seconds(30), "the bans stayed {:?}", self.origins());
            std::thread::sleep(Duration::from_millis(10));
            self.game.tick();
        }
    }

    fn end(mut self) -> Vec<String> {
        self.game.hosting.close(self.game.now());
        drop(self.game);
        self.problems.lock().unwrap().clone()
    }
}

fn new_path() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("deep/bans.json");
    (folder, path)
}

fn write(path: &Path, bans: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("\u{feff}{{\"version\": 1,\r\n\"bans\": [{bans}]}}")).unwrap();
}

#[test]
fn a_ban_holds_in_the_next_match_though_no_tick_followed_it_and_lifting_lasts_too() {
    let (_folder, path) = new_path();
    Kept::start(&path).end();
    assert!(!path.exists(), "a match without bans writes nothing");
    let mut first = Kept::start(&path);
    first.ban("a", None);
    first.ban("b", Some(DAY));
    assert_eq!(first.end(), [""; 0]);

    let mut second = Kept::start(&path);
    let player = second.game.knock(Guest::default());
    move_to(&mut second.game, player, "b");
    assert_eq!(second.game.settle()[player].farewell(), Some("You are banned from this server. Cheating."));
    let ends: Vec<_> = second.game.server().bans().map(|(_, ban)| ban.until).collect();
    assert!(matches!(ends[..], [None, Some(until)] if until.abs_diff(monotonic_now() + DAY) < seconds(60)), "{ends:?}");
    assert!(second.game.server().unban("a"));
    second.end();
    assert_eq!(Kept::start(&path).origins(), ["b"]);
}

#[test]
fn a_file_written_by_hand_is_read_by_the_wall_clock() {
    let (_folder, path) = new_path();
    let bans = r#"{"origin": "lapsed", "until": "2001-01-01T00:00:00Z"}, {"origin": " 2001:db8::7 "},
        {"origin": "steam:7", "name": "Eve", "reason": "Cheating.", "until": "2999-01-01 00:00:00"}"#;
    write(&path, bans);
    assert_eq!(Kept::start(&path).origins(), ["2001:db8::/64", "steam:7"]);
}

#[test]
fn servers_that_share_a_file_get_each_others_bans_and_an_operators_edits() {
    let (_folder, path) = new_path();
    let mut servers = [Kept::start(&path), Kept::start(&path)];
    servers[0].ban("a", None);
    servers[1].ban("b", None);
    servers.iter_mut().for_each(|server| server.game.tick());
    servers.iter_mut().for_each(|server| server.until(|server| server.origins() == ["a", "b"]));
    fs::remove_file(&path).unwrap();
    servers.iter_mut().for_each(|server| server.until(|server| server.origins().is_empty()));
}

#[test]
fn a_damaged_file_stops_a_start_with_its_cause_and_stays_as_it_is() {
    let (_folder, path) = new_path();
    write(&path, "");
    for (text, cause) in [
        (r#"{"version": 1, "bans": [{"origin": "a""#, "line 1"),
        (r#"{"version": 2, "bans": {}}"#, "version 2"),
        (r#"{"version": 1, "bans": [{"origin": "a", "untill": null}]}"#, "untill"),
        (r#"{"version": 1, "bans": [{"origin": "a", "until": "tomorrow"}]}"#, "tomorrow"),
    ] {
        fs::write(&path, text).unwrap();
        let problem = BanKeeper::open(path.clone(), |_| {}).err().unwrap();
        assert!(problem.contains("bans.json") && problem.contains(cause), "{problem}");
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
}

#[test]
fn a_file_that_is_damaged_during_a_match_is_reported_once_and_gets_the_new_bans_when_it_is_mended() {
    let (_folder, path) = new_path();
    write(&path, r#"{"origin": "old"}"#);
    let mut server = Kept::start(&path);
    fs::write(&path, "{").unwrap();
    server.ban("new", None);
    server.game.tick();
    server.until(|server| !server.problems.lock().unwrap().is_empty());
    assert_eq!((server.origins(), fs::read_to_string(&path).unwrap()), (vec!["new".into(), "old".into()], "{".into()));
    write(&path, r#"{"origin": "mended"}"#);
    server.until(|server| server.origins() == ["mended", "new"]);
    assert_eq!(server.end().len(), 1);
}
