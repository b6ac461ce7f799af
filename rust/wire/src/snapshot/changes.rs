//! What differs between two of the server's frames, worked out once for all the clients that had the older.

use crate::delta::differs;
use crate::frame::{Difference, Frame};
use crate::schema::Layout;
use crate::time::Tick;

/// Entities that follow each other in both frames.
#[derive(Clone, Copy, Debug)]
pub(super) struct Common {
    pub older: u16,
    pub newer: u16,
    pub len: u16,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Change {
    /// Its index in the newer frame.
    pub index: u16,
    /// Whether more than its detail has changed.
    pub is_public: bool,
}

/// The way from one frame to a later one.
#[derive(Debug, Default)]
pub struct FrameChanges {
    since: Tick,
    pub(super) common: Vec<Common>,
    pub(super) changed: Vec<Change>,
}

impl FrameChanges {
    /// The tick of the older frame.
    pub fn since(&self) -> Tick {
        self.since
    }

    /// Compares two frames, in the memory that it has.
    pub fn fill(&mut self, layouts: &[Layout], before: &Frame, now: &Frame) {
        self.since = before.tick();
        self.common.clear();
        self.changed.clear();
        let mut open = Common { older: 0, newer: 0, len: 0 };
        for difference in now.differences_from(before) {
            let (len, gone, new) = match difference {
                Difference::Gone(index) => (index as u16 - open.older, 1, 0),
                Difference::New(index) => (index as u16 - open.newer, 0, 1),
                Difference::Changed { older, newer } => {
                    let (was, is) = (before.at(older), now.at(newer));
                    let public = layouts[usize::from(is.identity.kind)].public_words();
                    let is_public = differs(&was.record.0[..public], &is.record.0[..public]);
                    self.changed.push(Change { index: newer as u16, is_public });
                    continue;
                }
            };
            self.common.extend((len > 0).then_some(Common { len, ..open }));
            open.older += len + gone;
            open.newer += len + new;
        }
        let len = now.len() as u16 - open.newer;
        self.common.extend((len > 0).then_some(Common { len, ..open }));
    }
}
