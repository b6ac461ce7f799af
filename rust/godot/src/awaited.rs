//! A signal that scripts await, and the functions that are suspended on it.

use godot::prelude::*;

const FIRED: &str = "timeout";
/// How many of the oldest signals are looked at afresh each time. One that a script keeps, for others to await later,
/// is soon among them.
const SHARED: usize = 32;

/// Fires once.
pub struct Awaited {
    source: Gd<RefCounted>,
    /// Its connections when they were last looked at, which keep their functions alive.
    held: Option<Array<VarDictionary>>,
}

impl Awaited {
    pub fn new() -> Self {
        let mut source = RefCounted::new_gd();
        source.add_user_signal(FIRED);
        Self { source, held: None }
    }

    pub fn signal(&self) -> Signal {
        Signal::from_object_signal(&self.source, FIRED)
    }

    pub fn is_awaited(&self) -> bool {
        self.source.has_connections(FIRED)
    }

    pub fn fire(mut self, arguments: &[Variant]) {
        self.source.emit_signal(FIRED, arguments);
    }

    /// Call this with the signals, oldest first, before freeing nodes. The engine (4.6) frees the locals of a suspended
    /// function only if something else keeps that function alive while its object goes.
    pub fn hold_functions<'a>(signals: impl Iterator<Item = &'a mut Self>) {
        for (age, awaited) in signals.enumerate() {
            if age < SHARED || awaited.held.is_none() {
                let connections = awaited.source.get_signal_connection_list(FIRED);
                awaited.held = Some(connections).filter(|connections| !connections.is_empty());
            }
        }
    }
}
