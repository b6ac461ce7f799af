//! A thread that looks for work at its own pace.

use std::io;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::{RecvTimeoutError, Sender, bounded};

/// Dropping it ends the thread and joins it, so that none outlives the library.
pub(crate) struct Worker {
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    /// Calls `work` again and again. It returns how long to pause, and is dropped on the thread.
    pub fn start(name: &str, mut work: impl FnMut() -> Duration + Send + 'static) -> io::Result<Self> {
        let (stop, stopped) = bounded(1);
        let thread = thread::Builder::new()
            .name(name.into())
            .spawn(move || while stopped.recv_timeout(work()) == Err(RecvTimeoutError::Timeout) {})?;
        Ok(Self { stop, thread: Some(thread) })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.stop.try_send(());
        drop(self.thread.take().map(JoinHandle::join));
    }
}
