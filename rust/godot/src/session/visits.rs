//! Tells a trigger's node when a character that entered it is no longer drawn there. Nothing is sent for that.

use std::time::Duration;

use godot::prelude::*;
use tickwire_wire::Identity;

use super::running::Running;
use crate::client::NetView3D;
use crate::level::NetTrigger;

/// An entry may be played a little before its character is drawn in the trigger. One that never is has passed through.
const PATIENCE: Duration = Duration::from_millis(150);

/// An entry that has had no exit yet.
pub(super) struct Visit {
    trigger: usize,
    entity: Identity,
    node: Gd<NetTrigger>,
    view: Gd<NetView3D>,
    /// Until the character has been drawn inside, when to stop waiting for that.
    awaited_until: Option<Duration>,
}

impl Running {
    /// Call this before an entry is emitted.
    pub(super) fn begin_visit(&self, trigger: usize, entity: Identity, node: Gd<NetTrigger>, view: Gd<NetView3D>) {
        self.end_visits(|visit| (visit.trigger, visit.entity) == (trigger, entity));
        let awaited_until = Some(self.now() + PATIENCE);
        self.scenery.visits.borrow_mut().push(Visit { trigger, entity, node, view, awaited_until });
    }

    pub(super) fn cancel_visit(&self, trigger: usize, entity: Identity) {
        self.scenery.visits.borrow_mut().retain(|visit| (visit.trigger, visit.entity) != (trigger, entity));
    }

    /// Call this while a view that is about to go can still be used.
    pub(super) fn end_visits_of(&self, entity: Identity) {
        self.end_visits(|visit| visit.entity == entity);
    }

    pub(super) fn follow_visits(&self) {
        self.end_visits(|visit| {
            let is_inside =
                self.with_client(|client| client.is_drawn_in_trigger(visit.entity, visit.trigger)) == Some(true);
            visit.awaited_until.take_if(|until| is_inside || self.now() >= *until);
            !is_inside && visit.awaited_until.is_none()
        });
    }

    fn end_visits(&self, has_ended: impl FnMut(&mut Visit) -> bool) {
        let ended: Vec<_> = self.scenery.visits.borrow_mut().extract_if(.., has_ended).collect();
        for Visit { mut node, view, .. } in ended {
            if node.is_instance_valid() && view.is_instance_valid() && !self.is_over.get() {
                node.emit_signal("exited", &[view.to_variant()]);
            }
        }
    }
}
