//! Calls a node on each frame, as a session is called: before any `_process`, in real time, and with nothing borrowed.

use std::time::Duration;

use godot::classes::{Engine, SceneTree};
use godot::prelude::*;
use tickwire_transport::monotonic_now;

/// A longer frame counts as this long, so that a hitch skips nothing.
const LONGEST_FRAME: Duration = Duration::from_millis(250);

/// A node's connection to the main tree's frames, which ends when the node is freed.
#[derive(Default)]
pub(super) struct Frames {
    is_followed: bool,
    last: Duration,
}

impl Frames {
    /// Has `frame` called from now on, unless it already is.
    pub fn follow<T: Inherits<Node>>(&mut self, node: &Gd<T>, frame: fn(Gd<T>)) {
        let tree = Engine::singleton().get_main_loop().and_then(|main| main.try_cast::<SceneTree>().ok());
        if let Some(mut tree) = tree.filter(|_| !std::mem::replace(&mut self.is_followed, true)) {
            let this = node.clone();
            tree.connect("process_frame", &Callable::from_linked_fn("frame", node, move |_| frame(this.clone())));
        }
        self.lap();
    }

    /// The time since the last call.
    pub fn lap(&mut self) -> Duration {
        let now = monotonic_now();
        now.saturating_sub(std::mem::replace(&mut self.last, now)).min(LONGEST_FRAME)
    }
}
