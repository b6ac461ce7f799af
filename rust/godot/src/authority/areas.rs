//! Keeps the server's areas in line with their nodes, and turns what it finds into signals.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use godot::prelude::*;
use tickwire_session::{AreaFilter, AreaId, AreaShape, MAX_AREAS, Occupant};
use tickwire_wire::Identity;

use super::Authority;
use super::area::{shapes_of, signal_for};
use super::area_handlers::Handlers;
use super::runner::script_of;

/// Nothing says when a node moves outside a running tree, so nodes are read. Each tick reads the areas that have
/// something near, those that have changed within this many ticks, ...
const RESTLESS_TICKS: u32 = 120;
/// ... those that are this many ticks old or less, ...
const NEW_TICKS: u32 = 3;
/// ... and this many of the rest, in turn.
const READ_IN_TURN: usize = 32;
/// Among this many a turn comes too seldom to matter, and nodes are out of the cache, so a quarter as many are read.
const CROWD: usize = 1024;

struct Tracked {
    node: Gd<Node>,
    entity: Identity,
    shapes: Result<Vec<AreaShape>, String>,
    filter: AreaFilter,
    is_checked: bool,
}

#[derive(Default)]
pub(super) struct Areas {
    tracked: RefCell<BTreeMap<AreaId, Tracked>>,
    by_entity: RefCell<BTreeSet<(Identity, AreaId)>>,
    /// Each with the ticks for which it is still read.
    restless: RefCell<BTreeMap<AreaId, u32>>,
    next_in_turn: Cell<u64>,
    handlers: Handlers,
    /// What scripts have been told is in each area, so that each entry has exactly one exit.
    inside: RefCell<BTreeMap<AreaId, BTreeMap<Occupant, Gd<Node>>>>,
    by_occupant: RefCell<BTreeSet<(Occupant, AreaId)>>,
}

fn areas_under<K: Ord + Copy>(set: &RefCell<BTreeSet<(K, AreaId)>>, key: K) -> Vec<AreaId> {
    set.borrow().range((key, AreaId(0))..=(key, AreaId(u64::MAX))).map(|(_, area)| *area).collect()
}

impl Areas {
    pub fn occupants(&self, area: AreaId) -> Vec<Gd<Node>> {
        let inside = self.inside.borrow();
        inside.get(&area).into_iter().flat_map(BTreeMap::values).filter(|it| it.is_instance_valid()).cloned().collect()
    }

    fn take_out(&self, area: AreaId, occupant: Occupant) -> Option<Gd<Node>> {
        self.by_occupant.borrow_mut().remove(&(occupant, area));
        self.inside.borrow_mut().get_mut(&area)?.remove(&occupant)
    }
}

impl Authority {
    pub(super) fn add_area(&self, node: Gd<Node>, entity: Identity) -> Result<AreaId, String> {
        let filter = AreaFilter::default();
        let id =
            self.server()?.add_area(entity, filter).ok_or(format!("a match may have at most {MAX_AREAS} areas"))?;
        self.areas
            .tracked
            .borrow_mut()
            .insert(id, Tracked { node, entity, shapes: Ok(Vec::new()), filter, is_checked: false });
        self.areas.by_entity.borrow_mut().insert((entity, id));
        Ok(id)
    }

    pub(super) fn remove_area(&self, id: AreaId) {
        let Some(Tracked { entity, .. }) = self.areas.tracked.borrow_mut().remove(&id) else { return };
        self.areas.by_entity.borrow_mut().remove(&(entity, id));
        for occupant in self.areas.inside.borrow_mut().remove(&id).into_iter().flat_map(BTreeMap::into_keys) {
            self.areas.by_occupant.borrow_mut().remove(&(occupant, id));
        }
        // The server drops the areas of despawned entities itself, all in one pass.
        if self.has(entity) {
            self.server().into_iter().for_each(|mut server| server.remove_area(id));
        }
    }

    pub(super) fn set_area_filter(&self, id: AreaId, filter: AreaFilter) -> Result<(), String> {
        let before =
            self.areas.tracked.borrow_mut().get_mut(&id).map(|area| std::mem::replace(&mut area.filter, filter));
        if before.is_some_and(|before| before != filter) {
            self.server()?.set_area_filter(id, filter);
            self.areas.restless.borrow_mut().entry(id).or_insert(NEW_TICKS);
        }
        Ok(())
    }

    /// Reads the areas' nodes, once the tick's scripts have run.
    pub(super) fn read_areas(&self) {
        let (mut tracked, mut restless) = (self.areas.tracked.borrow_mut(), self.areas.restless.borrow_mut());
        let Some(mut server) = self.server().ok().filter(|_| !tracked.is_empty()) else { return };
        let next = AreaId(self.areas.next_in_turn.get());
        let in_turn = if tracked.len() > CROWD { READ_IN_TURN / 4 } else { READ_IN_TURN };
        let mut due: Vec<_> =
            tracked.range(next..).chain(tracked.range(..next)).take(in_turn).map(|(id, _)| *id).collect();
        self.areas.next_in_turn.set(due.last().map_or(0, |last| last.0 + 1));
        due.extend(server.areas_with_company().chain(restless.keys().copied()));
        due.sort_unstable();
        due.dedup();
        restless.retain(|_, ticks| std::mem::replace(ticks, ticks.saturating_sub(1)) > 1);
        for id in due {
            let is_on =
                |area: &&mut Tracked| area.filter.mask | area.filter.layers != 0 && area.node.is_instance_valid();
            let Some(area) = tracked.get_mut(&id).filter(is_on) else { continue };
            // By now, its entity's `_ready` has connected what its scene had not.
            let is_new = !std::mem::replace(&mut area.is_checked, true);
            if is_new {
                self.areas.handlers.check(&area.node, self.game.layout_of(area.entity).name());
            }
            let shapes = shapes_of(&area.node);
            if shapes != area.shapes {
                if let Err(fault) = &shapes {
                    let kind = self.game.layout_of(area.entity).name();
                    godot_error!("The NetArea \"{}\" of \"{kind}\" notices nothing: {fault}", area.node.get_name());
                }
                server.set_area_shapes(id, shapes.clone().unwrap_or_default());
                area.shapes = shapes;
                restless.insert(id, if is_new { NEW_TICKS } else { RESTLESS_TICKS });
            }
        }
    }

    /// An area's node, while its entity is in the match.
    fn area(&self, id: AreaId) -> Option<Gd<Node>> {
        let tracked = self.areas.tracked.borrow();
        tracked
            .get(&id)
            .filter(|area| self.has(area.entity) && area.node.is_instance_valid())
            .map(|area| area.node.clone())
    }

    pub(super) fn enter_area(&self, id: AreaId, occupant: Occupant) {
        let node = match occupant {
            Occupant::Body(entity) => self.entity(entity.id).filter(|_| self.has(entity)).map(Gd::upcast),
            Occupant::Area(other) => self.area(other),
        };
        // An earlier handler may have switched it off.
        let is_on = self.areas.tracked.borrow().get(&id).is_some_and(|area| area.filter.mask != 0);
        if let Some((area, node)) = self.area(id).zip(node).filter(|_| is_on) {
            self.areas.inside.borrow_mut().entry(id).or_default().insert(occupant, node.clone());
            self.areas.by_occupant.borrow_mut().insert((occupant, id));
            self.tell_area(area, signal_for(occupant, true), node);
        }
    }

    pub(super) fn leave_area(&self, id: AreaId, occupant: Occupant) {
        if let Some((node, area)) = self.areas.take_out(id, occupant).and_then(|node| Some((node, self.area(id)?))) {
            self.tell_area(area, signal_for(occupant, false), node);
        }
    }

    fn tell_area(&self, mut area: Gd<Node>, signal: &'static str, occupant: Gd<Node>) {
        let argument = Some(occupant).filter(Gd::is_instance_valid).to_variant();
        self.stepping.runner.run(signal, script_of(&area), || area.emit_signal(signal, &[argument]));
    }

    /// Has an entity leave every area and trigger while scripts can still read it, before it is despawned.
    pub(super) fn see_out(&self, entity: Identity) {
        let own = areas_under(&self.areas.by_entity, entity);
        for &area in &own {
            let inside: Vec<_> =
                self.areas.inside.borrow().get(&area).into_iter().flat_map(BTreeMap::keys).copied().collect();
            inside.into_iter().for_each(|occupant| self.leave_area(area, occupant));
        }
        for occupant in own.into_iter().map(Occupant::Area).chain([Occupant::Body(entity)]) {
            areas_under(&self.areas.by_occupant, occupant).into_iter().for_each(|area| self.leave_area(area, occupant));
        }
        while let Some(trigger) = self.server().ok().and_then(|mut server| server.leave_trigger(entity)) {
            self.leave_trigger(trigger, entity.id);
        }
    }
}
