//! Keeps a server's bans in a file, from a thread of its own, and follows what others write there.

mod file;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime};
use std::{fs, io};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};
use file::Changes;
use tickwire_runtime::Companion;
use tickwire_session::{BanList, Server};

/// How often the file is looked at, and a write that failed is tried again.
const LOOK_INTERVAL: Duration = Duration::from_secs(1);
/// How often it is read though it looks the same, since the server's clock stops while the machine sleeps.
const READ_INTERVAL: Duration = Duration::from_secs(60);

/// What passes between the two threads. Neither holds it for longer than a move.
#[derive(Default)]
struct Tray {
    /// For the file.
    changes: Changes,
    /// For the server. It has every change but those above.
    list: Option<BanList>,
}

fn open(tray: &Mutex<Tray>) -> MutexGuard<'_, Tray> {
    tray.lock().unwrap_or_else(PoisonError::into_inner)
}

fn explain(path: &Path, error: &io::Error) -> String {
    format!("Cannot use the ban file \"{}\": {error}.", path.display())
}

/// Follows a match and stores its bans. Dropping it waits for the last of them to be written.
pub struct BanKeeper {
    tray: Arc<Mutex<Tray>>,
    /// Wakes the thread. Dropping it ends the thread.
    bell: Option<Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

impl BanKeeper {
    /// Reads the bans to start a match with. The error is a sentence, as is each that `report` gets later.
    pub fn open(path: PathBuf, report: impl Fn(String) + Send + 'static) -> Result<(Self, BanList), String> {
        let seen = Some(stamp(&path));
        let list = file::read(&path).map_err(|error| explain(&path, &error) + " Mend it, or move it away.")?;
        let (tray, (bell, rings)) = (Arc::<Mutex<Tray>>::default(), bounded(1));
        let clerk = Clerk { path, tray: tray.clone(), unwritten: Changes::new(), seen, read_at: Instant::now() };
        let thread = thread::Builder::new().name("tickwire-bans".into()).spawn(move || clerk.run(&rings, report));
        let thread = thread.map_err(|error| format!("The thread that stores bans could not start: {error}."))?;
        Ok((Self { tray, bell: Some(bell), thread: Some(thread) }, list))
    }

    fn exchange(&mut self, server: &mut Server) {
        let mut tray = open(&self.tray);
        tray.changes.extend(server.take_ban_changes());
        // A list that lacks a change would undo it. The next will have it.
        let list = tray.list.take().filter(|_| tray.changes.is_empty());
        if let Some(bell) = self.bell.as_ref().filter(|_| !tray.changes.is_empty()) {
            let _ = bell.try_send(());
        }
        drop(tray);
        list.into_iter().for_each(|list| server.set_bans(list));
    }
}

impl Companion for BanKeeper {
    fn after_tick(&mut self, _now: Duration, server: &mut Server) {
        self.exchange(server);
    }

    fn closing(&mut self, server: &mut Server) {
        self.exchange(server);
    }
}

impl Drop for BanKeeper {
    fn drop(&mut self) {
        self.bell = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// What changes whenever a file does.
type Stamp = Option<(SystemTime, u64)>;

fn stamp(path: &Path) -> Stamp {
    fs::metadata(path).ok().and_then(|file| Some((file.modified().ok()?, file.len())))
}

/// The thread's side.
struct Clerk {
    path: PathBuf,
    tray: Arc<Mutex<Tray>>,
    unwritten: Changes,
    /// The file as it was when it was last read, unless it has been written since.
    seen: Option<Stamp>,
    read_at: Instant,
}

impl Clerk {
    fn run(mut self, rings: &Receiver<()>, report: impl Fn(String)) {
        let mut reported = None;
        loop {
            let is_last = rings.recv_timeout(LOOK_INTERVAL) == Err(RecvTimeoutError::Disconnected);
            let problem = self.work().err().map(|error| explain(&self.path, &error));
            match &problem {
                Some(problem) if is_last && !self.unwritten.is_empty() => {
                    let origins = Vec::from_iter(self.unwritten.keys().map(String::as_str)).join(", ");
                    report(format!("{problem} The changes to these origins are lost: {origins}."));
                }
                Some(problem) if reported.as_ref() != Some(problem) => {
                    report(format!("{problem} The server keeps the bans that it has, and goes on trying."));
                }
                _ => {}
            }
            reported = problem;
            if is_last {
                return;
            }
        }
    }

    fn work(&mut self) -> io::Result<()> {
        let changes = {
            let mut tray = open(&self.tray);
            if !tray.changes.is_empty() {
                tray.list = None;
            }
            std::mem::take(&mut tray.changes)
        };
        self.unwritten.extend(changes);
        // It is taken first, so that a change during the reading is noticed the next time.
        let seen = Some(stamp(&self.path));
        let list = if !self.unwritten.is_empty() {
            file::change(&self.path, &self.unwritten)?
        } else if seen != self.seen || self.read_at.elapsed() > READ_INTERVAL {
            file::read(&self.path)?
        } else {
            return Ok(());
        };
        self.seen = seen.filter(|_| self.unwritten.is_empty());
        self.unwritten.clear();
        self.read_at = Instant::now();
        open(&self.tray).list = Some(list);
        Ok(())
    }
}
