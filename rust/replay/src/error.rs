//! Why a recording cannot be read.

use crate::format::{MAX_CHUNK_BYTES, VERSION};

/// What is wrong with a recording. It displays as the end of a sentence that begins with the file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReplayError {
    /// The system would not read it.
    #[error("cannot be read: {0}")]
    Io(String),
    /// It is some other kind of file.
    #[error("is not a Tickwire recording")]
    NotARecording,
    /// A later Tickwire wrote it.
    #[error("is in version {0} of the format, and this game reads up to version {VERSION}")]
    Newer(u32),
    /// A part of it claims to be larger than any may be.
    #[error("claims a part of {0} bytes, and the limit is {MAX_CHUNK_BYTES}")]
    TooLarge(u64),
    /// It ends in the middle of something.
    #[error("is cut short")]
    Cut,
    /// The named part is not as it was written.
    #[error("is damaged: it has a bad {0}")]
    Damaged(&'static str),
    /// It has no tick to show.
    #[error("holds no play")]
    Empty,
    /// It is of the game with this name.
    #[error("is of another game, \"{0}\"")]
    OtherGame(String),
}

impl From<std::io::Error> for ReplayError {
    fn from(error: std::io::Error) -> Self {
        if error.kind() == std::io::ErrorKind::UnexpectedEof { Self::Cut } else { Self::Io(error.to_string()) }
    }
}

pub(crate) type Result<T> = std::result::Result<T, ReplayError>;

/// Refuses the named part unless `valid` holds.
pub(crate) fn ensure(valid: bool, what: &'static str) -> Result<()> {
    if valid { Ok(()) } else { Err(ReplayError::Damaged(what)) }
}
