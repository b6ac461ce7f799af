//! A thread that does a little work at short intervals, until its owner drops it.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tickwire_transport::monotonic_now;

pub(crate) struct Worker {
    must_stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    /// `work` is given the time, and returns how long to rest.
    pub fn start(name: &str, mut work: impl FnMut(Duration) -> Duration + Send + 'static) -> io::Result<Self> {
        let must_stop = Arc::new(AtomicBool::new(false));
        let is_told = Arc::clone(&must_stop);
        let thread = thread::Builder::new().name(name.into()).spawn(move || {
            while !is_told.load(Ordering::Relaxed) {
                // On Windows a sleep keeps to the millisecond, where a wait on a queue may take 15.
                thread::sleep(work(monotonic_now()));
            }
        })?;
        Ok(Self { must_stop, thread: Some(thread) })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.must_stop.store(true, Ordering::Relaxed);
        let _panic_was_logged = self.thread.take().map(JoinHandle::join);
    }
}
