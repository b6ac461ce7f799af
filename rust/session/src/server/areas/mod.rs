//! The volumes that entities carry, and what enters and leaves them.
//!
//! Areas are the server's alone: nothing of them is sent. They are tested once a tick has been recorded, and the rules
//! hear at the start of the next.

mod sensing;
mod sleep;

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use slab::Slab;
use tickwire_sim::{Bounds, Index};
use tickwire_wire::{EntityId, Identity};

use super::{Server, ServerEvent};

/// The most areas in a match.
pub const MAX_AREAS: usize = 16_384;

/// Names an area for as long as its match lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AreaId(pub u64);

/// All that is within a radius of the hull of some points, in an entity's frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AreaShape {
    /// At least one.
    pub points: Vec<Vec3>,
    /// How far beyond their hull it reaches.
    pub radius: f32,
    /// Whether it is switched off. It still gives its area company.
    pub is_off: bool,
}

/// What an area notices, and what notices it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AreaFilter {
    /// The layers of the entities and areas that it notices. With none, it is switched off.
    pub mask: u32,
    /// The layers on which other areas notice it.
    pub layers: u32,
    /// A field of its entity. If it has one, it works only while that is not zero or false.
    pub field: Option<usize>,
}

/// What can be in an area.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Occupant {
    /// An entity's capsule or shape.
    Body(Identity),
    /// Another entity's area.
    Area(AreaId),
}

#[derive(Debug)]
struct Area {
    id: AreaId,
    entity: Identity,
    filter: AreaFilter,
    shapes: Vec<AreaShape>,
    /// What `shapes` was at the last test, if it has changed since.
    earlier_shapes: Option<Vec<AreaShape>>,
    /// The box around its shapes however its entity is turned, from the entity's position.
    extent: Bounds,
    /// How it stood at the last test and at the one before, if it was at work.
    now: Option<sensing::Standing>,
    before: Option<sensing::Standing>,
    /// In order.
    occupants: Vec<Occupant>,
    has_company: bool,
    /// For how many more tests it stays awake. It is zero while it sleeps.
    alertness: u8,
    /// Its box in the index of the settled areas, while that still holds.
    settled: Option<Bounds>,
}

/// An area is known here by its place in `all`.
#[derive(Default)]
pub(super) struct Areas {
    all: Slab<Area>,
    places: BTreeMap<AreaId, usize>,
    by_entity: BTreeSet<(EntityId, usize)>,
    made: u64,
    /// Those that are tested. Some may have been removed since.
    awake: Vec<(AreaId, usize)>,
    /// Of those that have not moved for a while.
    settled: Index,
    /// Of the others that are on a layer.
    loose: Index,
    /// How many tests a new index of the settled would have spared so far.
    waste: usize,
    scratch: sensing::Scratch,
}

impl Areas {
    /// An area to change, which wakes it.
    fn get_mut(&mut self, id: AreaId) -> Option<&mut Area> {
        let place = *self.places.get(&id)?;
        self.all[place].wake(place, &mut self.awake);
        Some(&mut self.all[place])
    }

    fn remove(&mut self, id: AreaId) {
        if let Some(place) = self.places.remove(&id) {
            self.by_entity.remove(&(self.all.remove(place).entity.id, place));
        }
    }

    /// Removes them all. Their ids are not used again.
    pub fn clear(&mut self) {
        *self = Self { made: self.made, ..Self::default() };
    }
}

impl Server {
    /// Gives an entity an area with no shapes, unless the match has [`MAX_AREAS`]. It goes with the entity.
    pub fn add_area(&mut self, entity: Identity, filter: AreaFilter) -> Option<AreaId> {
        let Areas { all, places, by_entity, made, awake, .. } = &mut self.areas;
        (all.len() < MAX_AREAS).then(|| {
            *made += 1;
            let place = all.insert(Area {
                id: AreaId(*made),
                entity,
                filter,
                shapes: Vec::new(),
                earlier_shapes: None,
                extent: Bounds::EMPTY,
                now: None,
                before: None,
                occupants: Vec::new(),
                has_company: false,
                alertness: 0,
                settled: None,
            });
            places.insert(AreaId(*made), place);
            by_entity.insert((entity.id, place));
            all[place].wake(place, awake);
            AreaId(*made)
        })
    }

    /// Removes an area. The others see it leave.
    pub fn remove_area(&mut self, id: AreaId) {
        self.areas.remove(id);
    }

    /// Changes what an area notices. If that switches it off, all that is in it leaves at once.
    pub fn set_area_filter(&mut self, id: AreaId, filter: AreaFilter) {
        let Some(area) = self.areas.get_mut(id) else { return };
        area.filter = filter;
        if filter.mask == 0 {
            area.now = None;
            for occupant in std::mem::take(&mut area.occupants) {
                self.raise(ServerEvent::AreaExited(id, occupant));
            }
        }
    }

    /// Changes an area's shapes. Each is swept from where the one at its index was.
    pub fn set_area_shapes(&mut self, id: AreaId, shapes: Vec<AreaShape>) {
        let Some(area) = self.areas.get_mut(id) else { return };
        let earlier = std::mem::replace(&mut area.shapes, shapes);
        let both = area.shapes.iter().chain(area.earlier_shapes.get_or_insert(earlier).iter());
        let reaches = both.flat_map(|shape| shape.points.iter().map(|point| point.length() + shape.radius));
        area.extent = reaches.reduce(f32::max).map_or(Bounds::EMPTY, |reach| Bounds::around(Vec3::ZERO, reach));
    }

    /// The areas that had something in or near them at the last test.
    pub fn areas_with_company(&self) -> impl Iterator<Item = AreaId> {
        let has_company =
            |&&(id, place): &&_| self.areas.all.get(place).is_some_and(|it: &Area| it.id == id && it.has_company);
        self.areas.awake.iter().filter(has_company).map(|&(id, _)| id)
    }
}
