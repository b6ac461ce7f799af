//! Counts the errors of scripts on each thread. The engine logs one and carries on, and never tells the caller.

#![allow(clippy::too_many_arguments, reason = "the engine decides what a logger is given")]

use std::cell::Cell;
use std::sync::Mutex;

use godot::classes::logger::ErrorType;
use godot::classes::{ILogger, Logger, Os, ScriptBacktrace};
use godot::prelude::*;

thread_local! {
    static COUNT: Cell<u64> = const { Cell::new(0) };
    static RAISED: Cell<u64> = const { Cell::new(0) };
}

static LISTENER: Mutex<Option<InstanceId>> = Mutex::new(None);

#[derive(GodotClass)]
#[class(init, internal, base = Logger)]
struct TickwireErrorCounter;

#[godot_api]
impl ILogger for TickwireErrorCounter {
    // Any thread may log, so the object is never bound.
    #[func(gd_self)]
    fn log_error(
        _this: Gd<Self>,
        _function: GString,
        _file: GString,
        _line: i32,
        _code: GString,
        _rationale: GString,
        _editor_notify: bool,
        error_type: i32,
        _backtraces: Array<Gd<ScriptBacktrace>>,
    ) {
        if error_type == ErrorType::SCRIPT.ord() {
            RAISED.set(RAISED.get() + 1);
            note();
        }
    }
}

/// The engine's list of loggers has no lock, so this comes before any server's thread.
pub fn listen() {
    // The bindings panic if they first meet this class as the element type of an array that the engine passes.
    ScriptBacktrace::class_id();
    let counter = TickwireErrorCounter::new_gd();
    Os::singleton().add_logger(&counter);
    *LISTENER.lock().expect("nothing panics with it") = Some(counter.instance_id());
}

pub fn stop_listening() {
    if let Some(id) = LISTENER.lock().expect("nothing panics with it").take() {
        Os::singleton().remove_logger(&Gd::<Logger>::from_instance_id(id));
    }
}

/// Counts a failure that a script will take for a result.
pub fn note() {
    COUNT.set(COUNT.get() + 1);
}

/// How many there have been on this thread.
pub fn count() -> u64 {
    COUNT.get()
}

/// How many of those the engine has raised, each of which ended a function.
pub fn raised() -> u64 {
    RAISED.get()
}

/// Runs a script, and tells whether that went without an error.
pub fn succeeds<T>(script: impl FnOnce() -> T) -> (T, bool) {
    let before = count();
    let result = script();
    (result, count() == before)
}
