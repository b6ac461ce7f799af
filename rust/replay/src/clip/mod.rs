//! Kill-cam clips: short recordings, each cut for one player and sent over a side channel.
//!
//! A clip travels in reliable parts, each led by the clip's length and the part's offset as 32-bit numbers.

mod censor;
mod cut;
mod desk;
mod inbox;
mod reel;
mod sightings;

use std::sync::Arc;

pub use desk::{ClipDesk, ClipFeed};
pub use inbox::ClipInbox;
use tickwire_session::{Death, Level, Secrecy};

use crate::feed::Sheet;

/// The largest clip. A larger one is not sent.
pub const MAX_CLIP_BYTES: usize = 1 << 20;
/// How many seconds before a death a clip starts.
const SECONDS_BEFORE: u32 = 4;
/// How many seconds after it a clip ends.
const SECONDS_AFTER: u32 = 1;
/// The most bytes of a clip in one packet.
const PART_BYTES: usize = 16 * 1024;

/// What cutting a clip needs of a tick, besides its page.
#[derive(Clone, Default)]
struct Circumstances {
    deaths: Vec<Death>,
    secrecy: Secrecy,
    /// The level, if the server keeps from players what it hides.
    culling_level: Option<(Arc<Level>, u32)>,
}

type Take = Sheet<Circumstances>;
