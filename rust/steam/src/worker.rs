//! The thread that owns Steam.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle, Thread};
use std::time::Duration;

use crossbeam_channel::bounded;
use tickwire_transport::monotonic_now;

use crate::Pump;
use crate::api::Steam;

/// Steam has nothing to wait on, so it is asked this often: with connections, and without. Sending wakes it at once.
const BUSY_REST: Duration = Duration::from_millis(1);
const IDLE_REST: Duration = Duration::from_millis(20);
/// The longest that signing out waits for last packets.
const FAREWELL: Duration = Duration::from_millis(500);

/// Dropping it signs out, and joins the thread.
pub struct Worker {
    thread: Option<JoinHandle<()>>,
    must_stop: Arc<AtomicBool>,
}

impl Worker {
    /// Waits until the pump has been made on the new thread, and has turned once.
    pub fn start<S: Steam>(make: impl FnOnce() -> Result<Pump<S>, String> + Send + 'static) -> Result<Self, String> {
        let (must_stop, (started, outcome)) = (Arc::new(AtomicBool::new(false)), bounded(1));
        let stop = must_stop.clone();
        let thread = thread::Builder::new().name("tickwire-steam".into()).spawn(move || match make() {
            Ok(mut pump) => {
                pump.turn(monotonic_now());
                let _ = started.send(Ok(()));
                run(pump, &stop);
            }
            Err(sentence) => drop(started.send(Err(sentence))),
        });
        let thread = thread.map_err(|error| format!("Steam's thread could not start: {error}."))?;
        let worker = Self { thread: Some(thread), must_stop };
        outcome.recv().unwrap_or(Err("Steam's thread stopped while starting.".into())).map(|()| worker)
    }

    pub fn thread(&self) -> Option<Thread> {
        Some(self.thread.as_ref()?.thread().clone())
    }
}

fn run<S: Steam>(mut pump: Pump<S>, must_stop: &AtomicBool) {
    while !must_stop.load(Ordering::Acquire) {
        thread::park_timeout(if pump.is_busy(monotonic_now()) { BUSY_REST } else { IDLE_REST });
        pump.turn(monotonic_now());
    }
    // The flag may have been set during the last turn, after orders that it missed.
    pump.turn(monotonic_now());
    pump.wind_down();
    let deadline = monotonic_now() + FAREWELL;
    while pump.is_busy(monotonic_now()) && monotonic_now() < deadline {
        pump.turn(monotonic_now());
        thread::sleep(BUSY_REST);
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.must_stop.store(true, Ordering::Release);
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            let _ = thread.join();
        }
    }
}
