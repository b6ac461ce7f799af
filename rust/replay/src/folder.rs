//! Makes recordings' files, and removes old automatic ones.
//!
//! Each automatic recording has a *claim*: a file of the same name in a hidden folder, which holds the recording's first
//! bytes and is locked while it is written. Only a file whose claim matches and is unlocked is ever removed, so one that
//! was renamed, replaced or brought from elsewhere is not.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::format::{Chunk, Header, MAGIC};

/// What recordings' names end with.
pub const EXTENSION: &str = "replay";
const CLAIMS: &str = ".automatic";
/// Up to the checksum of the header, which has the millisecond that the recording began.
const CLAIMED_BYTES: usize = MAGIC.len() + 4 + Chunk::HEAD_BYTES;
/// How many recordings may begin in one second on one level.
const MAX_NAMESAKES: u32 = 1000;
const IN_USE: &str = "another server is recording to it";

fn first_bytes(file: impl Read, count: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(count as u64).read_to_end(&mut bytes).map(|_| bytes)
}

/// Makes a file that the user named. It replaces a finished recording, and no other file.
pub fn create_file(path: &Path) -> io::Result<File> {
    if path.exists() && !path.is_file() {
        // A device or a pipe holds nothing to lose.
        return File::create(path);
    }
    let mut file = open_alone(File::options().read(true).write(true).create(true), path)?;
    if !MAGIC.starts_with(&first_bytes(&file, MAGIC.len())?) {
        return Err(io::Error::other("a file that is not a recording has that name"));
    }
    file.set_len(0)?;
    file.rewind().map(|()| file)
}

/// Opens a file that no other server, in this process or another, can write until it is closed. Anyone can read it.
#[cfg(not(windows))]
fn open_alone(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    let file = options.open(path)?;
    match file.try_lock() {
        Err(fs::TryLockError::WouldBlock) => Err(io::Error::other(IN_USE)),
        // A file system without locks can still be recorded to.
        _ => Ok(file),
    }
}

/// A lock would keep readers out too on Windows, so there the file is opened without sharing the right to write.
#[cfg(windows)]
fn open_alone(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    const SHARE_READ_AND_DELETE: u32 = 0x1 | 0x4;
    const SHARING_VIOLATION: i32 = 32;
    match std::os::windows::fs::OpenOptionsExt::share_mode(options, SHARE_READ_AND_DELETE).open(path) {
        Err(error) if error.raw_os_error() == Some(SHARING_VIOLATION) => Err(io::Error::other(IN_USE)),
        opened => opened,
    }
}

/// Where automatic recordings go.
#[derive(Clone, Debug)]
pub struct Folder {
    /// The folder. It is made if need be.
    pub path: PathBuf,
    /// The most bytes that its automatic recordings take together.
    pub max_bytes: u64,
}

/// Keeps a recording from being removed, for as long as it exists.
pub(crate) struct Claim(File);

impl Folder {
    /// Makes a new, empty file, named for when and where it begins.
    pub(crate) fn create(&self, header: &Header) -> io::Result<(PathBuf, File)> {
        fs::create_dir_all(self.path.join(CLAIMS))?;
        let time = humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + header.started).to_string();
        let level: String = header.level.chars().map(|c| if c.is_alphanumeric() { c } else { '-' }).collect();
        let stem = format!("{}_{level}", time.replace('T', "_").replace([':', 'Z'], ""));
        for number in 1..=MAX_NAMESAKES {
            let suffix = if number == 1 { String::new() } else { format!("_{number}") };
            let path = self.path.join(format!("{stem}{suffix}.{EXTENSION}"));
            match open_alone(File::options().write(true).create_new(true), &path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                made => return made.map(|file| (path, file)),
            }
        }
        Err(ErrorKind::AlreadyExists.into())
    }

    /// Claims a file of [`Self::create`]'s, once it has its header.
    pub(crate) fn claim(&self, recording: &Path) -> io::Result<Claim> {
        let mut claim = Claim(File::create(self.path.join(CLAIMS).join(recording.file_name().unwrap_or_default()))?);
        // Where files cannot be locked, nothing can be shown to be finished either, and so nothing is removed.
        let _ = claim.0.lock();
        claim.0.write_all(&first_bytes(File::open(recording)?, CLAIMED_BYTES)?).map(|()| claim)
    }

    /// Removes the oldest automatic recordings until so many more bytes fit. What it cannot make sure of, it keeps.
    pub(crate) fn make_room(&self, wanted: u64) {
        let (mut finished, mut total) = (Vec::new(), wanted);
        for entry in fs::read_dir(self.path.join(CLAIMS)).into_iter().flatten().flatten() {
            let (claim_path, path) = (entry.path(), self.path.join(entry.file_name()));
            let Ok(claim) = File::open(&claim_path) else { continue };
            let found = fs::symlink_metadata(&path);
            if claim.try_lock_shared().is_err() {
                total += found.map_or(0, |found| found.len());
                continue;
            }
            // A claim that is still empty has yet to be locked.
            let Some(claimed) = first_bytes(&claim, CLAIMED_BYTES).ok().filter(|bytes| !bytes.is_empty()) else {
                continue;
            };
            drop(claim);
            let begins = || File::open(&path).and_then(|file| first_bytes(file, CLAIMED_BYTES));
            match found.and_then(|found| Ok((found.is_file() && begins()? == claimed).then_some(found))) {
                Ok(Some(found)) => {
                    total += found.len();
                    finished.push((found.modified().ok(), path, claim_path, found.len()));
                }
                Err(error) if error.kind() != ErrorKind::NotFound => {}
                Ok(None) | Err(_) => drop(fs::remove_file(claim_path)),
            }
        }
        finished.sort();
        for (_, path, claim_path, bytes) in finished {
            // Another server may be removing the same one.
            if total > self.max_bytes
                && fs::remove_file(path).err().is_none_or(|error| error.kind() == ErrorKind::NotFound)
            {
                total -= bytes;
                drop(fs::remove_file(claim_path));
            }
        }
    }
}
