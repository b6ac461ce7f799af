//! A queue that gives items back when they are due.

use std::collections::VecDeque;
use std::time::Duration;

/// Items in order of time, and of insertion among equal times. The owner bounds its length.
pub struct Schedule<T>(VecDeque<(Duration, T)>);

impl<T> Default for Schedule<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> Schedule<T> {
    /// Adds an item.
    pub fn insert(&mut self, due: Duration, item: T) {
        if self.0.back().is_none_or(|(last, _)| *last <= due) {
            self.0.push_back((due, item));
        } else {
            self.0.insert(self.0.partition_point(|(other, _)| *other <= due), (due, item));
        }
    }

    /// The item that is due first.
    pub fn first(&self) -> Option<&T> {
        self.0.front().map(|(_, item)| item)
    }

    /// When that is due.
    pub fn next_due(&self) -> Option<Duration> {
        self.0.front().map(|(due, _)| *due)
    }

    /// Takes the first item, if it is due.
    pub fn pop_due(&mut self, now: Duration) -> Option<(Duration, T)> {
        if self.next_due()? <= now { self.0.pop_front() } else { None }
    }

    /// How many items wait.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether none does.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
