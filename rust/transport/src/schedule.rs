//! A queue that gives items back when they are due.

use std::collections::VecDeque;
use std::time::Duration;

/// Items in order of time, and of insertion among equal times. The owner bounds its length.
pub(crate) struct Schedule<T>(VecDeque<(Duration, T)>);

impl<T> Default for Schedule<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> Schedule<T> {
    pub fn insert(&mut self, due: Duration, item: T) {
        if self.0.back().is_none_or(|(last, _)| *last <= due) {
            self.0.push_back((due, item));
        } else {
            self.0.insert(self.0.partition_point(|(other, _)| *other <= due), (due, item));
        }
    }

    pub fn first(&self) -> Option<&T> {
        self.0.front().map(|(_, item)| item)
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.0.front().map(|(due, _)| *due)
    }

    pub fn pop_due(&mut self, now: Duration) -> Option<(Duration, T)> {
        if self.next_due()? <= now { self.0.pop_front() } else { None }
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}
