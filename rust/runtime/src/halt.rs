//! Halts, for good, a thread whose script will not return.
//!
//! Nothing can end a script from outside, and one that ran on while the engine shut down would crash the process. But a
//! thread that halts with one of the engine's locks would hang the others. So it is first only held for a moment, and
//! stays halted if the owner can take those locks meanwhile.

#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::vigil::Vigil;

/// How long a thread gets to halt by itself, which it does if its script calls Tickwire.
const GRACE: Duration = Duration::from_millis(100);
/// How long a thread is held for the owner's verdict.
const HOLD: Duration = Duration::from_millis(100);
/// After this long, the thread is left to run.
const PATIENCE: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_micros(100);

const RUNNING: u8 = 0;
const HELD: u8 = 1;
const HALTED: u8 = 2;

/// A signal's handler can reach only statics, so one thread is halted at a time.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
static STATE: AtomicU8 = AtomicU8::new(RUNNING);

/// Halts a thread, unless it ends first. What it owns is never dropped.
pub fn halt<T>(thread: &JoinHandle<T>, vigil: &Arc<Vigil>) {
    let _alone = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let is_over = || vigil.trace().is_some() || thread.is_finished();
    vigil.condemn();
    wait_until(GRACE, is_over);

    let began = Instant::now();
    STATE.store(RUNNING, SeqCst);
    let mut interrupter = system::Interrupter::new(thread, vigil);
    while !is_over() && began.elapsed() < PATIENCE {
        if interrupter.interrupt() {
            (vigil.engine.try_locks)();
            if STATE.compare_exchange(HELD, HALTED, SeqCst, SeqCst).is_ok() {
                return interrupter.finish();
            }
        }
        thread::sleep(PAUSE);
    }
}

fn wait_until(limit: Duration, is_done: impl Fn() -> bool) -> bool {
    let began = Instant::now();
    while !is_done() && began.elapsed() < limit {
        thread::sleep(PAUSE);
    }
    is_done()
}

/// Runs while the thread stands still. Tells whether it is to stay so.
fn hold() -> bool {
    STATE.store(HELD, SeqCst);
    wait_until(HOLD, || STATE.load(SeqCst) == HALTED);
    STATE.compare_exchange(HELD, RUNNING, SeqCst, SeqCst).is_err()
}

#[cfg(unix)]
mod system {
    use std::os::unix::thread::JoinHandleExt;
    use std::ptr;
    use std::sync::atomic::{AtomicPtr, AtomicUsize};

    use super::*;

    /// Nothing else in a game uses it, and without a handler it does nothing.
    const SIGNAL: libc::c_int = libc::SIGURG;
    /// How many looks at the stack go into finding its shallowest place, and then into meeting that again.
    const LOOKS: usize = 100;

    static VIGIL: AtomicPtr<Vigil> = AtomicPtr::new(ptr::null_mut());
    static THREAD: AtomicUsize = AtomicUsize::new(0);
    /// Where the stack ended at the last look. Stacks grow downward.
    static SEEN: AtomicUsize = AtomicUsize::new(0);
    /// The thread is held only if its stack ends here or above.
    static WANTED: AtomicUsize = AtomicUsize::new(usize::MAX);

    /// Catches the thread where its stack is shallowest. That is in the script's loop itself, and not in something that
    /// the loop calls, such as the allocator.
    pub struct Interrupter<'a> {
        thread: libc::pthread_t,
        vigil: &'a Vigil,
        looks: usize,
        shallowest: usize,
        earlier_action: libc::sigaction,
    }

    impl<'a> Interrupter<'a> {
        pub fn new<T>(thread: &'a JoinHandle<T>, vigil: &'a Arc<Vigil>) -> Self {
            let thread = thread.as_pthread_t() as libc::pthread_t;
            VIGIL.store(Arc::as_ptr(vigil).cast_mut(), SeqCst);
            THREAD.store(thread as usize, SeqCst);
            WANTED.store(usize::MAX, SeqCst);
            // SAFETY: zeros are a valid `sigaction`, and the handler has the signature that these flags ask for.
            let earlier_action = unsafe {
                let (mut action, mut earlier): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
                action.sa_sigaction = on_signal as extern "C" fn(libc::c_int) as usize;
                action.sa_flags = libc::SA_RESTART;
                libc::sigaction(SIGNAL, &action, &mut earlier);
                earlier
            };
            Self { thread, vigil, looks: 0, shallowest: 0, earlier_action }
        }

        /// Tells whether the thread is now held.
        pub fn interrupt(&mut self) -> bool {
            SEEN.store(0, SeqCst);
            // SAFETY: the borrowed handle keeps the thread from being joined.
            unsafe { libc::pthread_kill(self.thread, SIGNAL) };
            wait_until(HOLD, || SEEN.load(SeqCst) != 0 || STATE.load(SeqCst) == HELD);
            self.shallowest = self.shallowest.max(SEEN.load(SeqCst));
            self.looks += 1;
            if self.looks.is_multiple_of(LOOKS) {
                WANTED.store(std::mem::take(&mut self.shallowest), SeqCst);
            }
            STATE.load(SeqCst) == HELD
        }

        pub fn finish(self) {
            wait_until(PATIENCE, || self.vigil.trace().is_some());
        }
    }

    impl Drop for Interrupter<'_> {
        fn drop(&mut self) {
            THREAD.store(0, SeqCst);
            // SAFETY: this is the action that the system gave out.
            unsafe { libc::sigaction(SIGNAL, &self.earlier_action, ptr::null_mut()) };
        }
    }

    extern "C" fn on_signal(_: libc::c_int) {
        // SAFETY: it has no preconditions.
        if unsafe { libc::pthread_self() } as usize != THREAD.load(SeqCst) {
            return;
        }
        // SAFETY: this is the watched thread, which owns a share of its vigil for as long as it runs scripts, and the
        // owner has another while `THREAD` names this one.
        let vigil = unsafe { &*VIGIL.load(SeqCst) };
        let place = std::hint::black_box(&raw const vigil) as usize;
        if !vigil.is_in_script() {
            SEEN.store(1, SeqCst);
        } else if place < WANTED.load(SeqCst) {
            SEEN.store(place, SeqCst);
        } else if hold() {
            vigil.halt_here();
        }
    }
}

#[cfg(windows)]
mod system {
    use std::os::windows::io::AsRawHandle;

    use super::*;

    unsafe extern "system" {
        safe fn SuspendThread(thread: usize) -> u32;
        safe fn ResumeThread(thread: usize) -> u32;
    }

    /// Holds the thread from a third one, which can let it go while the owner waits for a lock.
    pub struct Interrupter {
        thread: usize,
        vigil: Arc<Vigil>,
    }

    impl Interrupter {
        pub fn new<T>(thread: &JoinHandle<T>, vigil: &Arc<Vigil>) -> Self {
            Self { thread: thread.as_raw_handle() as usize, vigil: vigil.clone() }
        }

        /// Tells whether the thread is now held.
        pub fn interrupt(&mut self) -> bool {
            let (thread, vigil) = (self.thread, self.vigil.clone());
            let holder = thread::Builder::new().spawn(move || {
                SuspendThread(thread);
                // Suspending takes effect a little later.
                thread::sleep(Duration::from_millis(1));
                if !(vigil.is_in_script() && hold()) {
                    ResumeThread(thread);
                }
            });
            holder.is_ok_and(|holder| {
                wait_until(PATIENCE, || STATE.load(SeqCst) == HELD || holder.is_finished());
                STATE.load(SeqCst) == HELD
            })
        }

        pub fn finish(self) {
            thread::sleep(HOLD);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU64;

    use super::*;
    use crate::vigil::{Callback, Engine};

    static LOCK: Mutex<()> = Mutex::new(());

    #[test]
    fn an_endless_loop_is_halted_where_it_holds_no_lock() {
        for _ in 0..5 {
            let vigil = Arc::new(Vigil::new(Engine { try_locks: || drop(LOCK.lock()), ..Engine::default() }));
            let turns = Arc::new(AtomicU64::new(0));
            let (watched, counted) = (vigil.clone(), turns.clone());
            let thread = thread::spawn(move || {
                watched.in_script(Callback::default(), || {
                    loop {
                        let _held = LOCK.lock();
                        counted.fetch_add(1, SeqCst);
                    }
                })
            });
            assert!(wait_until(Duration::from_secs(60), || turns.load(SeqCst) > 0));
            halt(&thread, &vigil);
            let before = turns.load(SeqCst);
            thread::sleep(Duration::from_millis(20));
            assert_eq!(turns.load(SeqCst), before);
            assert!(LOCK.try_lock().is_ok());
        }
    }
}
