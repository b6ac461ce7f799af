//! A queue of one between two threads, in which a new value replaces the old, so that neither ever waits.

use crossbeam_channel::{Receiver, Sender, bounded};

#[derive(Clone)]
pub(crate) struct Latest<T>(Sender<T>, Receiver<T>);

impl<T> Latest<T> {
    pub fn new() -> Self {
        let (sender, receiver) = bounded(1);
        Self(sender, receiver)
    }

    pub fn put(&self, value: T) {
        let _stale = self.take();
        let _ = self.0.try_send(value);
    }

    pub fn take(&self) -> Option<T> {
        self.1.try_recv().ok()
    }
}
