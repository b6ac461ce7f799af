//! Which ends of a field's range its author has set, and how files keep that.
//!
//! Every field once ran from `min_value` to `max_value`, and a file leaves out what is at its default. So an old file's
//! field from 0 to 100 says nothing of a range, just as a new one in a script does. What tells them apart is that the
//! first came from a file, and that files now always have `saved_limits`.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

const SAVED: i32 = 1;
const SAVED_MIN: i32 = 2;
const SAVED_MAX: i32 = 4;

#[derive(Clone, Copy)]
pub(super) struct Ends {
    pub has_min: bool,
    pub has_max: bool,
}

#[derive(Default)]
pub(super) struct Limits {
    /// What has been said of each end.
    pub min: Option<bool>,
    pub max: Option<bool>,
    /// It is settled by the first question. Saving gives a new field a path too, but only after it has asked.
    is_from_file: OnceLock<bool>,
    /// The item of a list needs no name, so this is all that tells it from a blank field.
    has_parent: AtomicBool,
}

impl Limits {
    /// An end of which nothing has been said is limited only in a field that came from a file.
    pub fn ends(&self, is_from_file: impl FnOnce() -> bool) -> Ends {
        let unsaid = *self.is_from_file.get_or_init(is_from_file);
        Ends { has_min: self.min.unwrap_or(unsaid), has_max: self.max.unwrap_or(unsaid) }
    }

    /// The engine takes a property's default from a blank field, and saves any other value.
    pub fn saved(&self, Ends { has_min, has_max }: Ends, is_blank: bool) -> i32 {
        if is_blank && self.min.is_none() && self.max.is_none() {
            return 0;
        }
        SAVED | if has_min { SAVED_MIN } else { 0 } | if has_max { SAVED_MAX } else { 0 }
    }

    /// Copying and loading set `min_value` and `max_value` first, which says nothing of the ends.
    pub fn restore(&mut self, saved: i32) {
        let is_limited = |end: i32| (saved & end != 0).then_some(true);
        (self.min, self.max) = (is_limited(SAVED_MIN), is_limited(SAVED_MAX));
        self.is_from_file = OnceLock::from(false);
    }

    pub fn note_parent(&self) {
        self.has_parent.store(true, Ordering::Relaxed);
    }

    pub fn has_parent(&self) -> bool {
        self.has_parent.load(Ordering::Relaxed)
    }
}
