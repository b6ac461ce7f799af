//! Spares a script's repeated calls on one object the cost of binding it, which is a system call each time.

use std::cell::Cell;

use godot::obj::{Bounds, bounds};
use godot::prelude::*;

/// Something that never changes once an object has it, remembered for the object that was last asked.
pub(super) struct LastBound<T>(Cell<Option<(InstanceId, T)>>);

impl<T: Copy> LastBound<T> {
    pub const fn new() -> Self {
        Self(Cell::new(None))
    }

    /// What `read` gives, which is none while the object is not yet part of a match.
    pub fn get<C>(&self, object: &Gd<C>, read: impl FnOnce(&C) -> Option<T>) -> Option<T>
    where
        C: GodotClass + Bounds<Declarer = bounds::DeclUser>,
    {
        let id = object.instance_id_unchecked();
        if self.0.get().is_none_or(|(last, _)| last != id) {
            self.0.set(read(&object.bind()).map(|value| (id, value)));
        }
        self.0.get().map(|(_, value)| value)
    }
}
