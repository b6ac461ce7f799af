//! Records a match: the server's thread copies each tick, and a worker writes each second.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use tickwire_runtime::Companion;
use tickwire_session::{Game, Server};
use tickwire_wire::TickRate;

use crate::feed::{Feed, Sheet, Tray, feed};
use crate::folder::{Claim, Folder};
use crate::format::Header;
use crate::worker::Worker;
use crate::writer::Writer;

/// How often the worker looks for ticks. With a block's second, this is the most that a killed process loses.
const PAUSE: Duration = Duration::from_millis(250);
/// An automatic recording goes on in a new file once it takes this share of its folder, so that its start can go.
const FILES_IN_A_FOLDER: u64 = 4;
/// Or once it is this long.
const LONGEST_FILE: Duration = Duration::from_secs(24 * 3600);
/// Room is made for this share of the folder at a time.
const STEPS_IN_A_FOLDER: u64 = 32;

/// Where a recording goes.
pub enum Destination {
    /// Into this, which the path names.
    File(PathBuf, Box<dyn Write + Send>),
    /// Into automatic recordings.
    Folder(Folder),
}

/// How a recording is going, for any thread to read.
#[derive(Debug, Default)]
pub struct Progress {
    path: Mutex<PathBuf>,
    bytes: AtomicU64,
    failure: OnceLock<String>,
}

impl Progress {
    /// The file that is being written, or was last. It is empty until there is one.
    pub fn path(&self) -> PathBuf {
        self.path.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// How many bytes of play have been written.
    pub fn bytes(&self) -> u64 {
        self.bytes.load(Ordering::Relaxed)
    }

    /// Why recording stopped, if it did.
    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }
}

/// The part that rides on the server's thread. Dropping it finishes the recording.
pub struct Recorder {
    feed: Feed<()>,
    progress: Arc<Progress>,
    _worker: Option<Worker>,
}

impl Recorder {
    /// A recorder whose scribe the caller runs.
    pub fn new(game: Arc<Game>, rate: TickRate, destination: Destination) -> (Self, Scribe) {
        let ((feed, tray), progress) = (feed(rate), Arc::<Progress>::default());
        let (path, named, folder) = match destination {
            Destination::File(path, out) => (path, Some(out), None),
            Destination::Folder(folder) => (PathBuf::new(), None, Some(folder)),
        };
        *progress.path.lock().unwrap_or_else(PoisonError::into_inner) = path;
        let (tray, block, shared) = (Some(tray), Vec::new(), progress.clone());
        let scribe = Scribe { game, rate, named, folder, tray, block, file: None, room: 0, progress: shared };
        (Self { feed, progress, _worker: None }, scribe)
    }

    /// A recorder with a thread of its own.
    pub fn start(game: Arc<Game>, rate: TickRate, destination: Destination) -> io::Result<Self> {
        let (recorder, mut scribe) = Self::new(game, rate, destination);
        let work = move || {
            scribe.work();
            PAUSE
        };
        Ok(Self { _worker: Some(Worker::start("tickwire-recorder", work)?), ..recorder })
    }

    /// How it is going.
    pub fn progress(&self) -> Arc<Progress> {
        self.progress.clone()
    }
}

impl Companion for Recorder {
    fn after_tick(&mut self, _: Duration, server: &mut Server) {
        self.feed.send(server, |server, sheet| server.commands_run().clone_into(&mut sheet.page.commands));
    }

    fn figures(&self, figures: &mut Vec<(&'static str, f64)>) {
        figures
            .extend([("recorded_bytes", self.progress.bytes() as f64), ("unrecorded_ticks", self.feed.missed as f64)]);
    }
}

struct OpenFile {
    writer: Writer<Box<dyn Write + Send>>,
    header: Header,
    _claim: Option<Claim>,
}

/// The part that writes. Dropping it writes what is left, and the index.
pub struct Scribe {
    game: Arc<Game>,
    rate: TickRate,
    named: Option<Box<dyn Write + Send>>,
    folder: Option<Folder>,
    /// None after a failure, which the recorder notices.
    tray: Option<Tray<()>>,
    #[expect(clippy::vec_box, reason = "the boxes go back to the server's thread")]
    block: Vec<Box<Sheet<()>>>,
    file: Option<OpenFile>,
    /// Up to what count of written bytes the folder has room.
    room: u64,
    progress: Arc<Progress>,
}

impl Scribe {
    /// Takes the ticks that wait, and writes each block that they complete.
    pub fn work(&mut self) {
        while let Some(sheet) = self.tray.as_mut().and_then(Tray::take) {
            if sheet.page.standing.is_some() {
                self.attempt(Self::write_block);
            }
            self.block.push(sheet);
        }
    }

    fn attempt(&mut self, step: fn(&mut Self) -> io::Result<()>) {
        if let Some(Err(error)) = self.tray.is_some().then(|| step(self)) {
            let path = self.progress.path();
            let place =
                self.folder.as_ref().filter(|_| path.as_os_str().is_empty()).map_or(&path, |folder| &folder.path);
            let _ = self.progress.failure.set(format!("Recording to \"{}\" has stopped: {error}.", place.display()));
            (self.tray, self.file, self.block) = (None, None, Vec::new());
        }
    }

    fn write_block(&mut self) -> io::Result<()> {
        let Some(first) = self.block.first().map(|sheet| &sheet.page) else { return Ok(()) };
        let (tick, level) = (first.frame.tick(), first.standing.as_ref().map_or("", |standing| &standing.level.name));
        if let Some(folder) = self.folder.as_ref().filter(|_| self.progress.bytes() >= self.room) {
            folder.make_room(folder.max_bytes / STEPS_IN_A_FOLDER);
            self.room = self.progress.bytes() + folder.max_bytes / STEPS_IN_A_FOLDER;
        }
        let file = match self.file.take() {
            Some(file) => file,
            None => self.open(Header::new(&self.game, level, self.rate, tick))?,
        };
        let OpenFile { writer, header, .. } = self.file.insert(file);
        let before = writer.written();
        writer.write(self.block.iter().map(|sheet| &sheet.page))?;
        self.progress.bytes.fetch_add(writer.written() - before, Ordering::Relaxed);
        self.tray.iter().for_each(|tray| self.block.drain(..).for_each(|sheet| tray.give_back(sheet)));
        let is_long = self.rate.duration((tick - header.first_tick) as u64) >= LONGEST_FILE;
        match &self.folder {
            Some(folder) if is_long || writer.written() >= folder.max_bytes / FILES_IN_A_FOLDER => self.finish_file(),
            _ => Ok(()),
        }
    }

    fn open(&mut self, header: Header) -> io::Result<OpenFile> {
        let Some(folder) = &self.folder else {
            let out = self.named.take().expect("a named recording has one file");
            return Ok(OpenFile { writer: Writer::new(out, self.game.clone(), &header)?, header, _claim: None });
        };
        let (path, file) = folder.create(&header)?;
        let writer = Writer::<Box<dyn Write + Send>>::new(Box::new(file), self.game.clone(), &header);
        // Without a claim, nothing would ever remove it.
        let (writer, claim) = writer
            .and_then(|writer| Ok((writer, folder.claim(&path)?)))
            .inspect_err(|_| drop(std::fs::remove_file(&path)))?;
        *self.progress.path.lock().unwrap_or_else(PoisonError::into_inner) = path;
        Ok(OpenFile { writer, header, _claim: Some(claim) })
    }

    fn finish_file(&mut self) -> io::Result<()> {
        self.file.take().map_or(Ok(()), |file| file.writer.finish().map(drop))
    }
}

impl Drop for Scribe {
    fn drop(&mut self) {
        self.work();
        self.attempt(Self::write_block);
        self.attempt(Self::finish_file);
    }
}
