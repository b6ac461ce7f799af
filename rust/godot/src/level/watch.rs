//! Notices a collider that moves or goes after the bake, which the baked collision does not follow.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use godot::classes::{CollisionPolygon3D, CollisionShape3D};
use godot::prelude::*;

use super::PlatformNode;

/// So many are looked at in each frame, in turn, whatever the level's size.
const CHECKS_PER_FRAME: usize = 16;
/// Freeing one parent may take thousands of colliders with it.
const MAX_REPORTS: usize = 8;
/// In metres, and for the basis roughly in radians. It is well above rounding at the edge of the world.
const TOLERANCE: f32 = 0.01;

struct Watched {
    node: Gd<Node3D>,
    path: String,
    owner: Option<PlatformNode>,
    baked_at: Transform3D,
}

/// The nodes that a level's collision was made of.
#[derive(Default)]
pub struct Watch {
    queue: RefCell<VecDeque<Watched>>,
    reports: Cell<usize>,
}

/// Where a collider is: on its platform, if that moves, and otherwise in the world.
fn place_of(node: &Gd<Node3D>, owner: Option<&PlatformNode>) -> Transform3D {
    let mover = owner.and_then(|owner| owner.mover.as_ref());
    let mover = mover.filter(|mover| mover.is_instance_valid() && mover.is_inside_tree());
    mover.map_or(Transform3D::IDENTITY, |mover| mover.get_global_transform().affine_inverse())
        * node.get_global_transform()
}

impl Watched {
    fn change(&self) -> Option<&'static str> {
        if self.owner.as_ref().is_some_and(|owner| !owner.is_enabled.get()) {
            return None;
        } else if !(self.node.is_instance_valid() && self.node.is_inside_tree()) {
            return Some("was removed");
        }
        let is_disabled = match_class! { self.node.clone(),
            shape @ CollisionShape3D => shape.is_disabled(),
            polygon @ CollisionPolygon3D => polygon.is_disabled(),
            _ => false,
        };
        let parts = |at: Transform3D| at.basis.rows.into_iter().chain([at.origin]);
        let mut pairs = parts(self.baked_at).zip(parts(place_of(&self.node, self.owner.as_ref())));
        let has_moved = pairs.any(|(then, now)| then.distance_to(now) > TOLERANCE);
        is_disabled.then_some("was disabled").or(has_moved.then_some("has moved"))
    }
}

impl Watch {
    pub(super) fn add(&mut self, node: Gd<Node3D>, path: String, owner: Option<PlatformNode>) {
        let baked_at = place_of(&node, owner.as_ref());
        self.queue.get_mut().push_back(Watched { node, path, owner, baked_at });
    }

    /// Looks at the next few, and warns once of each that has changed.
    pub fn check_some(&self, level: &str) {
        let mut queue = self.queue.borrow_mut();
        for _ in 0..CHECKS_PER_FRAME.min(queue.len()) {
            let Some(watched) = queue.pop_front() else { return };
            let Some(change) = watched.change() else {
                queue.push_back(watched);
                continue;
            };
            self.reports.update(|count| count + 1);
            let is_last = self.reports.get() == MAX_REPORTS;
            godot_warn!(
                "level \"{level}\", node \"{}\": it {change} after the bake, but still collides where it was; put it \
                 under a NetPlatform to move it, or under a NetPiece for the rules to switch it off, or change it in \
                 the level's `_ready`{}",
                watched.path,
                if is_last { ". No more of these will be reported" } else { "" }
            );
            if is_last {
                queue.clear();
            }
        }
    }
}
