//! Tells a server's owner whether the server's thread is in a game's script, and for how long it has been stuck there.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Acquire, Ordering::Relaxed, Ordering::Release};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::Duration;

/// The lowest bit of the activity. The others count its changes.
const IN_SCRIPT: u64 = 1;
/// The most that one look adds, so that a process which was suspended as a whole does not seem stuck.
const LONGEST_LOOK: Duration = Duration::from_secs(1);

/// A call into a game's script.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Callback {
    /// What was called, as a message names it.
    pub name: &'static str,
    /// The engine's number for the script, if that is known.
    pub script: Option<i64>,
}

/// What only the engine that runs the scripts can do for one that is stuck.
#[derive(Clone, Copy)]
pub struct Engine {
    /// Describes the calling thread's stack of script functions.
    pub trace: fn() -> String,
    /// Takes and releases each lock that a script's ordinary steps take.
    pub try_locks: fn(),
}

impl Default for Engine {
    fn default() -> Self {
        Self { trace: String::new, try_locks: || {} }
    }
}

/// Written by a server's thread as it enters and leaves scripts, and read by its owner.
#[derive(Default)]
pub struct Vigil {
    pub(crate) engine: Engine,
    ticks: AtomicU64,
    activity: AtomicU64,
    /// How many calls into scripts are under way, one inside another.
    depth: AtomicU64,
    callback: Mutex<Callback>,
    is_condemned: AtomicBool,
    /// Set by the thread as it halts.
    trace: OnceLock<String>,
}

impl Vigil {
    pub(crate) fn new(engine: Engine) -> Self {
        Self { engine, ..Self::default() }
    }

    /// Runs a game's script.
    pub fn in_script<T>(&self, callback: Callback, script: impl FnOnce() -> T) -> T {
        let outer = self.replace_callback(callback);
        let was_in_script = self.is_in_script();
        let depth = self.depth.fetch_add(1, Relaxed);
        self.note(true);
        let result = script();
        self.note(was_in_script);
        self.depth.store(depth, Relaxed);
        if depth > 0 {
            self.replace_callback(outer);
        }
        result
    }

    /// Does what a script has asked of Tickwire. However long that takes, the script is not to blame.
    pub fn aside<T>(&self, work: impl FnOnce() -> T) -> T {
        let was_in_script = self.is_in_script();
        self.note(false);
        let result = work();
        self.note(was_in_script);
        result
    }

    /// The script that is running, or that ran last.
    pub fn callback(&self) -> Callback {
        *self.callback.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn replace_callback(&self, callback: Callback) -> Callback {
        std::mem::replace(&mut self.callback.lock().unwrap_or_else(PoisonError::into_inner), callback)
    }

    /// The thread holds none of the owner's locks between a script and Tickwire, so that is where it halts if it can.
    fn note(&self, is_in_script: bool) {
        if self.is_condemned.load(Relaxed) {
            self.halt_here();
        }
        self.activity.store((self.activity.load(Relaxed) | IN_SCRIPT) + 1 + u64::from(is_in_script), Relaxed);
    }

    pub(crate) fn is_in_script(&self) -> bool {
        self.activity.load(Relaxed) & IN_SCRIPT != 0
    }

    pub(crate) fn note_tick(&self) {
        self.ticks.store(self.ticks.load(Relaxed) + 1, Release);
    }

    /// Has the thread halt as soon as it enters or leaves a script.
    pub(crate) fn condemn(&self) {
        self.is_condemned.store(true, Relaxed);
    }

    pub(crate) fn halt_here(&self) -> ! {
        self.trace.get_or_init(self.engine.trace);
        loop {
            thread::sleep(Duration::from_secs(3600));
        }
    }

    /// Where the thread has halted, once it has.
    pub(crate) fn trace(&self) -> Option<&str> {
        self.trace.get().map(String::as_str)
    }
}

/// Adds up, from the owner's looks at a [`Vigil`], how long scripts have kept one tick from ending.
#[derive(Default)]
pub(crate) struct Stopwatch {
    looked_at: Option<Duration>,
    ticks: u64,
    activity: u64,
    stuck: Duration,
}

impl Stopwatch {
    pub fn look(&mut self, now: Duration, vigil: &Vigil) -> Duration {
        let (ticks, activity) = (vigil.ticks.load(Acquire), vigil.activity.load(Relaxed));
        let elapsed = now.saturating_sub(self.looked_at.replace(now).unwrap_or(now));
        if ticks != self.ticks {
            self.stuck = Duration::ZERO;
        } else if activity & IN_SCRIPT != 0 || activity != self.activity {
            self.stuck += elapsed.min(LONGEST_LOOK);
        }
        (self.ticks, self.activity) = (ticks, activity);
        self.stuck
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TICK: Callback = Callback { name: "`_tick`", script: Some(7) };

    #[test]
    fn only_the_time_that_scripts_take_within_one_tick_counts() {
        let (vigil, mut watch) = (Vigil::default(), Stopwatch::default());
        let mut look = |second| watch.look(Duration::from_secs(second), &vigil).as_secs();
        assert_eq!([look(0), look(1)], [0, 0]);
        vigil.in_script(TICK, || {
            assert_eq!([look(2), look(3)], [1, 2]);
            vigil.aside(|| assert_eq!([look(4), look(5), look(6)], [3, 3, 3]));
            assert_eq!(look(600), 4, "a suspended process adds one look");
        });
        vigil.note_tick();
        assert_eq!(look(601), 0);
    }

    #[test]
    fn scripts_that_set_each_other_off_without_end_are_stuck_too() {
        let (vigil, mut watch) = (Vigil::default(), Stopwatch::default());
        for second in 0..4 {
            vigil.in_script(TICK, || {});
            assert_eq!(watch.look(Duration::from_secs(second), &vigil).as_secs(), second);
        }
        assert_eq!(vigil.callback(), TICK);
    }
}
