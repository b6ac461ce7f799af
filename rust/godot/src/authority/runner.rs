//! The one way into a game's scripts on the server, so that one which hangs or fails is noticed.

use std::cell::Cell;
use std::sync::Arc;

use godot::classes::Engine;
use godot::prelude::*;
use tickwire_runtime::{Callback, Vigil};

use crate::script_errors;

/// The most calls into scripts, one inside another. A node that adds its like as it gets ready would overflow the stack.
const MAX_DEPTH: usize = 128;

/// How Godot serves a thread that is stuck.
pub const ENGINE: tickwire_runtime::Engine = tickwire_runtime::Engine { trace, try_locks };

pub struct Runner {
    pub vigil: Arc<Vigil>,
    /// The count of scripts' errors when the outermost call began.
    errors_before: Cell<Option<u64>>,
    depth: Cell<usize>,
}

impl Runner {
    pub fn new(vigil: Arc<Vigil>) -> Self {
        Self { vigil, errors_before: Cell::new(None), depth: Cell::new(0) }
    }

    pub fn run<T>(&self, name: &'static str, script: Option<i64>, call: impl FnOnce() -> T) -> T {
        let outer = self.errors_before.get();
        self.errors_before.set(outer.or_else(|| Some(script_errors::count())));
        self.depth.update(|depth| depth + 1);
        let result = self.vigil.in_script(Callback { name, script }, call);
        self.depth.update(|depth| depth - 1);
        self.errors_before.set(outer);
        result
    }

    /// Checks that a script may have another node readied before it goes on.
    pub fn check_depth(&self) -> Result<(), String> {
        match self.depth.get() < MAX_DEPTH {
            true => Ok(()),
            false => Err(format!("nodes may add one another from `_ready` at most {MAX_DEPTH} deep; use `defer()`")),
        }
    }

    /// Whether there has been an error since the script that is running was called or resumed.
    pub fn has_failed(&self) -> bool {
        self.errors_before.get().is_some_and(|before| before != script_errors::count())
    }
}

/// The number of an object's script, for a [`Callback`].
pub fn script_of(object: &Object) -> Option<i64> {
    object.get_script().map(|script| script.instance_id().to_i64())
}

/// A release export keeps no stack of script functions, so there it is empty.
fn trace() -> String {
    const DEEPEST: i32 = 8;
    let mut lines = String::new();
    for stack in Engine::singleton().capture_script_backtraces().iter_shared() {
        for frame in 0..stack.get_frame_count().min(DEEPEST) {
            let (file, line) = (stack.get_frame_file(frame), stack.get_frame_line(frame));
            lines += &format!("\n{file}:{line}, in `{}`", stack.get_frame_function(frame));
        }
    }
    lines
}

/// These take the locks of the engine's objects, names, script languages and allocator.
fn try_locks() {
    RefCounted::new_gd().has_method("_tickwire_try_locks");
    drop(Engine::singleton().capture_script_backtraces());
}
