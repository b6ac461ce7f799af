//! The ban file: JSON that an operator can edit, and that several servers can share.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use tickwire_files::{read_text, write_whole};
use tickwire_session::settings::MAX_BANS;
use tickwire_session::{Ban, BanList};
use tickwire_transport::monotonic_now;
use tickwire_transport::parts::origin_of;
use tickwire_wire::Reason;

const VERSION: u64 = 1;
/// Room for the most bans, with the longest names and reasons.
const MAX_BYTES: usize = 96 << 20;
/// A ban that is longer than this is written as one that never lapses.
const LONGEST: Duration = Duration::from_secs(1000 * 365 * 86_400);
const LOCK_ATTEMPTS: u32 = 200;
const LOCK_PAUSE: Duration = Duration::from_millis(10);

/// The last word on each origin: a ban, or none.
pub(super) type Changes = BTreeMap<String, Option<Ban>>;

#[derive(Deserialize)]
struct Head {
    version: u64,
}

/// An unknown key is refused, since writing the file again would lose it.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Contents {
    version: u64,
    bans: Vec<Entry>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    origin: String,
    #[serde(default)]
    name: String,
    #[serde(default)]
    reason: String,
    /// In UTC.
    #[serde(default, with = "humantime_serde")]
    until: Option<SystemTime>,
}

/// One moment by the wall clock, which outlasts the process, and by the server's.
#[derive(Clone, Copy)]
struct Moment {
    wall: SystemTime,
    server: Duration,
}

impl Moment {
    fn now() -> Self {
        Self { wall: SystemTime::now(), server: monotonic_now() }
    }

    fn entry(self, origin: &str, ban: &Ban) -> Entry {
        let left = ban.until.map(|until| until.saturating_sub(self.server)).filter(|&left| left < LONGEST);
        let until = left.map(|left| self.wall + left);
        Entry { origin: origin.into(), name: ban.name.clone(), reason: ban.reason.to_string(), until }
    }

    fn list(self, entries: &BTreeMap<String, Entry>) -> BanList {
        let ban = |entry: &Entry| Ban {
            name: entry.name.clone(),
            reason: Reason::new(&entry.reason),
            until: entry.until.map(|until| self.server + until.duration_since(self.wall).unwrap_or_default()),
        };
        entries.iter().map(|(origin, entry)| (origin.clone(), ban(entry))).collect()
    }
}

fn invalid(problem: impl ToString) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, problem.to_string())
}

/// The entries that hold, by origin. A file that is missing or empty has none.
fn read_entries(path: &Path, now: Moment) -> io::Result<BTreeMap<String, Entry>> {
    let text = match read_text(path, MAX_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        text => text?,
    };
    let mut entries = BTreeMap::<String, Entry>::new();
    if text.trim().is_empty() {
        return Ok(entries);
    }
    let Head { version } = serde_json::from_str(&text).map_err(invalid)?;
    if version != VERSION {
        return Err(invalid(format!("it is of version {version}, and this game reads version {VERSION}")));
    }
    let Contents { bans, .. } = serde_json::from_str(&text).map_err(invalid)?;
    for mut entry in bans.into_iter().filter(|entry| entry.until.is_none_or(|until| now.wall < until)) {
        // An operator may write any address of an IPv6 network.
        entry.origin = entry.origin.trim().parse().map_or_else(|_| entry.origin.trim().into(), origin_of);
        let end = |entry: &Entry| (entry.until.is_none(), entry.until);
        if entries.get(&entry.origin).is_none_or(|other| end(other) < end(&entry)) {
            entries.insert(entry.origin.clone(), entry);
        }
    }
    if entries.len() > MAX_BANS {
        return Err(invalid(format!("it holds more than {MAX_BANS} bans")));
    }
    Ok(entries)
}

/// The bans in a file.
pub(super) fn read(path: &Path) -> io::Result<BanList> {
    let now = Moment::now();
    Ok(now.list(&read_entries(path, now)?))
}

/// Makes changes to what the file holds at this moment, and gives the result. A damaged file is left as it is.
pub(super) fn change(path: &Path, changes: &Changes) -> io::Result<BanList> {
    let _lock = lock(path)?;
    let now = Moment::now();
    let mut entries = read_entries(path, now)?;
    for (origin, ban) in changes {
        match ban {
            Some(ban) => entries.insert(origin.clone(), now.entry(origin, ban)),
            None => entries.remove(origin),
        };
    }
    if entries.len() > MAX_BANS {
        return Err(invalid(format!("it would hold more than {MAX_BANS} bans")));
    }
    let list = now.list(&entries);
    let contents = Contents { version: VERSION, bans: entries.into_values().collect() };
    write_whole(path, (serde_json::to_string_pretty(&contents).map_err(invalid)? + "\n").as_bytes())?;
    Ok(list)
}

/// Keeps other servers from changing the file. The lock is on a second file, since each write replaces the first.
fn lock(path: &Path) -> io::Result<File> {
    let mut name = fs::canonicalize(path).unwrap_or_else(|_| path.into()).into_os_string();
    name.push(".lock");
    let name = PathBuf::from(name);
    name.parent().map_or(Ok(()), fs::create_dir_all)?;
    let file = File::options().create(true).append(true).read(true).open(name)?;
    for _ in 0..LOCK_ATTEMPTS {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => thread::sleep(LOCK_PAUSE),
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
    Err(io::Error::new(ErrorKind::TimedOut, "another server keeps it locked"))
}
