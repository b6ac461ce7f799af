//! The doors, pieces and structures that stand still, and so are part of the ground.

use std::sync::Arc;

use crate::bounds::{Bounds, Region};
use crate::collider::Collider;
use crate::index::Index;
use crate::placement::Placement;
use crate::space::{Form, Solid, Thing, Things};

/// More changes than this at once are taken as one, around them all.
const MAX_CHANGES: usize = 8;

/// A solid that paths must go round, or may go over.
#[derive(Clone, Copy)]
pub struct StillSolid<'a> {
    /// Its entity.
    pub id: u32,
    /// Its shape.
    pub collider: &'a Arc<Collider>,
    /// Where it is.
    pub placement: Placement,
}

struct Kept {
    id: u32,
    collider: Arc<Collider>,
    placement: Placement,
    bounds: Bounds,
}

#[derive(Default)]
pub(super) struct Solids {
    all: Vec<Kept>,
    spare: Vec<Kept>,
    index: Index,
    changes: Vec<Bounds>,
}

impl Solids {
    /// Returns the boxes around those that have come, gone or moved.
    pub fn replace<'a>(&mut self, solids: impl Iterator<Item = StillSolid<'a>>) -> &[Bounds] {
        let Self { all, spare, index, changes } = self;
        changes.clear();
        std::mem::swap(all, spare);
        let mut old = spare.drain(..).peekable();
        for StillSolid { id, collider, placement } in solids {
            while let Some(gone) = old.next_if(|old| old.id < id || old.id == id && old.placement != placement) {
                changes.push(gone.bounds);
            }
            all.push(old.next_if(|old| old.id == id).unwrap_or_else(|| {
                let bounds = placement.bounds_to_world(collider.bounds());
                changes.push(bounds);
                Kept { id, collider: collider.clone(), placement, bounds }
            }));
        }
        changes.extend(old.map(|gone| gone.bounds));
        if changes.len() > MAX_CHANGES {
            let whole = changes.drain(..).fold(Bounds::EMPTY, Bounds::union);
            changes.push(whole);
        }
        if !changes.is_empty() {
            index.refill((0..).zip(all.iter().map(|solid| solid.bounds)));
            index.prepare();
        }
        changes
    }

    /// Visits the box around each that touches a box.
    pub fn boxes_in(&self, bounds: Bounds, mut visit: impl FnMut(Bounds)) {
        self.index.near(Region::Within(bounds), |place| visit(self.all[place as usize].bounds));
    }
}

impl Things for Solids {
    /// The order is the index's. It is the same on every run, and no client has to agree with it.
    fn near(&self, region: Region, visit: &mut dyn FnMut(&Thing)) {
        self.index.near(region, |place| {
            let Kept { id, ref collider, placement, .. } = self.all[place as usize];
            visit(&Thing { id, layers: 0, lets_pass: 0, form: Form::Solid(Solid { collider, placement }) });
        });
    }
}
