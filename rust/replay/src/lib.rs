//! Recordings and kill-cam clips: the file format, the recorder and the player.
//!
//! A tick is copied into a reused page and queued for a worker, which does all the rest. Playback hands those pages to
//! an ordinary client. Whatever reads bytes gives a `Result`: no file makes it panic, or allocate past a stated limit.

mod clip;
mod error;
mod feed;
mod folder;
mod format;
mod index;
mod recorder;
mod recording;
mod replay;
mod worker;
mod writer;

pub use clip::{ClipDesk, ClipFeed, ClipInbox, MAX_CLIP_BYTES};
pub use error::ReplayError;
pub use folder::{EXTENSION, Folder, create_file};
pub use format::{Header, MAX_CHUNK_BYTES, VERSION};
pub use index::Marker;
pub use recorder::{Destination, Progress, Recorder, Scribe};
pub use recording::{Medium, Recording};
pub use replay::Replay;
pub use writer::Writer;
