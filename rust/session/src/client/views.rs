//! The visible copy of each entity.

use std::collections::{BTreeMap, VecDeque};

use glam::{Vec2, Vec3};
use tickwire_rig::RigInput;
use tickwire_sim::Placement;
use tickwire_wire::{
    Changes, EntityId, FieldValues, Frequency, Holder, Identity, MAX_ENTITIES, Record, RecordBuf, RecordRef, Snapshot,
    Tick, Value, ViewTime, WireError,
};

use super::ClientEvent;
use super::fields::{apply, defaults};
use super::redrawing::Redrawing;
use crate::game::Game;
use crate::moment::{Moment, Seen, Stage};
use crate::parts::{Arsenal, Hand, lean};

/// The most entities that a server may have announced. It allows for many whose despawn waits for its tick.
const MAX_ROSTER: usize = 8 * MAX_ENTITIES;
/// How many despawned entities are remembered.
const MAX_DEPARTED: usize = 256;

/// What drives a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The player's own commands, ahead of the server.
    Predictive,
    /// Snapshots. A ghost simulates nothing.
    Ghost,
}

/// One entity as the screen shows it.
#[derive(Clone, Debug)]
pub struct View {
    /// Which entity it is.
    pub identity: Identity,
    /// What drives it.
    pub role: Role,
    /// Where its feet are, and which way it faces.
    pub placement: Placement,
    /// Which way it aims.
    pub aim_yaw: f32,
    /// How far up it aims.
    pub pitch: f32,
    /// Whether the server is sending it. While it is not, the view keeps the state that it last had.
    pub is_relevant: bool,
    older: RecordBuf,
    newer: RecordBuf,
    time: ViewTime,
    /// Whether its entity has despawned, so that it waits for [`Views::sweep`].
    is_gone: bool,
}

impl View {
    fn new(identity: Identity, record: RecordRef) -> Self {
        let (older, newer) = (Record(record.0.to_vec()), Record(record.0.to_vec()));
        let (placement, time) = (Placement::default(), ViewTime::default());
        Self {
            identity,
            role: Role::Ghost,
            placement,
            aim_yaw: 0.0,
            pitch: 0.0,
            is_relevant: false,
            older,
            newer,
            time,
            is_gone: false,
        }
    }

    fn show(&mut self, stage: Stage, showing: Showing, events: &mut VecDeque<ClientEvent>) {
        let Showing { seen, role, placement, aim_yaw, pitch } = showing;
        report_changes(stage.game, self, &seen, role, events);
        if self.arsenal(stage).is_some_and(|arsenal| arsenal.differs_from(seen.older)) {
            events.push_back(ClientEvent::ArsenalChanged(self.identity));
        }
        (self.role, self.time, self.is_relevant) = (role, seen.view, true);
        (self.placement, self.aim_yaw, self.pitch) = (placement, aim_yaw, pitch);
        self.older.copy_from(seen.older);
        self.newer.copy_from(seen.newer);
    }

    /// The two states that it blends.
    pub fn seen(&self) -> Seen<'_> {
        Seen {
            identity: self.identity,
            older: self.older.as_ref(),
            newer: self.newer.as_ref(),
            view: self.time,
            carried_to: None,
        }
    }

    /// The numbers that pose its rig.
    pub fn rig_input(&self, stage: Stage) -> RigInput {
        RigInput { pitch: self.pitch, ..self.seen().rig_input(stage, self.placement, self.role == Role::Predictive) }
    }

    /// Its velocity, which is exact where it is predicted.
    pub fn velocity(&self, game: &Game) -> Vec3 {
        let exact = |record: &RecordBuf| game.parts_of(self.identity).body_of(record.as_ref()).velocity;
        match self.role {
            Role::Predictive => exact(&self.older) + (exact(&self.newer) - exact(&self.older)) * self.time.blend(),
            Role::Ghost => self.seen().velocity(),
        }
    }

    /// The weapon that it holds.
    pub fn hand(&self, game: &Game) -> Hand {
        game.parts_of(self.identity).hand.get(self.older.as_ref())
    }

    pub(super) fn arsenal<'a>(&'a self, stage: Stage<'a>) -> Option<Arsenal<'a>> {
        Arsenal::new(stage, self.identity, &self.older)
    }

    pub(super) fn recoil(&self, stage: Stage) -> Vec2 {
        let at =
            |record, fraction| Arsenal::new(stage, self.identity, record).map_or(Vec2::ZERO, |it| it.recoil(fraction));
        match self.role {
            Role::Predictive => at(&self.older, self.time.blend()),
            Role::Ghost => at(&self.older, 0.0).lerp(at(&self.newer, 0.0), self.time.blend()),
        }
    }

    /// Where it looks and fires from.
    pub fn eye(&self, game: &Game) -> Vec3 {
        self.usual_eye(game) + lean::turned(self.seen().eye_offset(game), self.aim_yaw)
    }

    /// Where it would be without its offset.
    pub(super) fn usual_eye(&self, game: &Game) -> Vec3 {
        let Some(kind) = game.type_of(self.identity) else { return self.placement.position };
        let Some(movement) = &kind.movement else { return self.placement.to_world(kind.fixed_eye()) };
        let height =
            movement.eye_height + (movement.crouch_eye_height - movement.eye_height) * self.seen().crouch(game);
        self.placement.position + Vec3::Y * height
    }
}

/// An entity that should be on screen this frame.
#[derive(Clone, Copy)]
pub(crate) struct Showing<'a> {
    pub seen: Seen<'a>,
    pub role: Role,
    pub placement: Placement,
    pub aim_yaw: f32,
    pub pitch: f32,
}

impl Showing<'_> {
    /// Whether the next frame may show it otherwise, even if no snapshot has news of it.
    fn is_restless(&self, game: &Game) -> bool {
        let seen = &self.seen;
        self.role == Role::Predictive
            || seen.older != seen.newer
            || seen.older.is_sketch()
            || game.type_of(seen.identity).is_some_and(|kind| kind.rig.is_some())
            || seen.attachment(game).carrier().is_some()
    }
}

/// An entity has a view from when the view time reaches its spawn, which comes reliably, until its despawn.
#[derive(Debug, Default)]
pub(crate) struct Views {
    /// Each entity that has spawned, with a value for every field, of which only the low-frequency ones are used.
    roster: BTreeMap<Identity, Vec<Value>>,
    /// Those that were despawned lately, and on which tick. Their last shots may still be on the way.
    departed: VecDeque<(Identity, Tick)>,
    /// Those that have no view yet, and the tick from which a snapshot without them means that they are hidden.
    awaited: Vec<(Identity, Tick)>,
    /// In the order of ids.
    pub shown: Vec<View>,
    needs_sweep: bool,
    pub(super) redrawing: Redrawing,
    pub(super) carrying: super::attachments::Carrying,
}

impl Views {
    pub fn get(&self, id: EntityId) -> Option<&View> {
        self.place(id).map(|index| &self.shown[index])
    }

    /// Draws an entity elsewhere than [`Self::update`] has put it.
    pub fn set_placement(&mut self, entity: Identity, placement: Placement) {
        if let Some(index) = self.place(entity.id).filter(|&index| self.shown[index].identity == entity) {
            self.shown[index].placement = placement;
            self.redrawing.add(entity.id);
        }
    }

    pub(super) fn place(&self, id: EntityId) -> Option<usize> {
        self.shown.binary_search_by_key(&id, |view| view.identity.id).ok().filter(|&index| !self.shown[index].is_gone)
    }

    /// The entity that has spawned with this id, or else the one that had it on a tick.
    pub fn identity(&self, id: EntityId, tick: Tick) -> Option<Identity> {
        let spawned = self.roster.range(Identity { id, ..Identity::default() }..).map(|(identity, _)| *identity);
        let departed = self.departed.iter().filter(|(_, left)| *left - tick >= 0).map(|(identity, _)| *identity);
        self.get(id).map(|view| view.identity).or_else(|| spawned.take(1).chain(departed).find(|each| each.id == id))
    }

    pub fn field(&self, game: &Game, view: &View, field: usize) -> Option<Value> {
        let layout = game.layout_of(view.identity);
        Some(match (layout.fields().get(field)?.frequency, self.roster.get(&view.identity)) {
            (Frequency::Snapshot, _) => view.seen().field(layout, field),
            (Frequency::Low, Some(values)) => values[field].clone(),
            (Frequency::Low, None) => layout.fields()[field].default.clone(),
        })
    }

    pub fn spawn(
        &mut self,
        game: &Game,
        tick: Tick,
        spawned: FieldValues,
        events: &mut VecDeque<ClientEvent>,
    ) -> Result<(), WireError> {
        if self.roster.len() == MAX_ROSTER {
            return Err(WireError::Invalid("count of entities"));
        }
        if self.roster.insert(spawned.entity, defaults(game.layout_of(spawned.entity).fields())).is_none() {
            self.awaited.push((spawned.entity, tick));
        }
        self.change(game, Changes::setting(Holder::Entity(spawned.entity), spawned.values), events);
        Ok(())
    }

    pub fn change(&mut self, game: &Game, Changes { holder, edits }: Changes, events: &mut VecDeque<ClientEvent>) {
        let Holder::Entity(entity) = holder else { return };
        let is_shown = self.get(entity.id).is_some_and(|view| view.identity == entity);
        let Some(held) = self.roster.get_mut(&entity) else { return };
        let tell = |field| events.extend(is_shown.then_some(ClientEvent::FieldChanged(entity, field)));
        apply(game.layout_of(entity).fields(), held, edits, tell);
    }

    /// Ends an entity's view. [`Self::sweep`] must follow, once for any number of these.
    pub fn despawn(&mut self, entity: Identity, tick: Tick, events: &mut VecDeque<ClientEvent>) {
        self.roster.remove(&entity);
        self.departed.truncate(MAX_DEPARTED - 1);
        self.departed.push_front((entity, tick));
        self.needs_sweep = true;
        if let Some(index) = self.place(entity.id).filter(|&index| self.shown[index].identity == entity) {
            self.shown[index].is_gone = true;
            events.push_back(ClientEvent::Hidden(entity));
        }
    }

    /// Forgets all that has despawned, in one pass.
    pub fn sweep(&mut self, events: &mut VecDeque<ClientEvent>) {
        if !std::mem::take(&mut self.needs_sweep) {
            return;
        }
        let is_spawned = |entity: &Identity| self.roster.contains_key(entity);
        // It left the snapshot in this same frame because it was despawned, not because it was hidden.
        events.retain(|event| !matches!(event, ClientEvent::RelevanceChanged(entity, false) if !is_spawned(entity)));
        self.awaited.retain(|(entity, _)| is_spawned(entity));
        self.shown.retain(|view| !view.is_gone);
    }

    /// Despawns the entities that a replay has jumped away from.
    pub fn keep_only(&mut self, is_kept: impl Fn(&Identity) -> bool, tick: Tick, events: &mut VecDeque<ClientEvent>) {
        let gone: Vec<_> = self.roster.keys().copied().filter(|entity| !is_kept(entity)).collect();
        gone.into_iter().for_each(|entity| self.despawn(entity, tick, events));
        self.sweep(events);
        self.departed.clear();
    }

    /// Spawns an entity that a replay has jumped to or, if it is there, gives it these values.
    pub fn restore(&mut self, game: &Game, tick: Tick, whole: FieldValues, events: &mut VecDeque<ClientEvent>) {
        match self.roster.contains_key(&whole.entity) {
            true => self.change(game, Changes::setting(Holder::Entity(whole.entity), whole.values), events),
            // With a full roster it goes without a view.
            false => drop(self.spawn(game, tick, whole, events)),
        }
    }

    /// Ends every view.
    pub fn clear(&mut self, events: &mut VecDeque<ClientEvent>) {
        events.extend(self.shown.drain(..).map(|view| ClientEvent::Hidden(view.identity)));
    }

    /// Brings the views in line with a moment. `showing` gives what is on screen under an id. It is asked about `own`,
    /// and about those that may have changed, so an idle entity costs nothing.
    pub fn update<'a>(
        &mut self,
        stage: Stage,
        moment: Moment<&Snapshot>,
        own: impl Iterator<Item = EntityId>,
        showing: impl Fn(EntityId) -> Option<Showing<'a>>,
        events: &mut VecDeque<ClientEvent>,
    ) {
        let awaited = self.awaited.iter().map(|(entity, _)| entity.id);
        self.redrawing.begin([moment.older.frame(), moment.newer.frame()], own.chain(awaited));
        let mut added = Vec::new();
        for due in 0..self.redrawing.due().len() {
            let id = self.redrawing.due()[due];
            let earlier = self.place(id).map(|index| &mut self.shown[index]);
            let has_view = |entity| earlier.as_ref().is_some_and(|view| view.identity == entity);
            let showing =
                showing(id).filter(|it| has_view(it.seen.identity) || self.roster.contains_key(&it.seen.identity));
            let Some(showing @ Showing { seen, role, .. }) = showing else {
                if let Some(view) = earlier.filter(|view| view.is_relevant) {
                    view.is_relevant = false;
                    events.push_back(ClientEvent::RelevanceChanged(view.identity, false));
                }
                continue;
            };
            let view = match earlier {
                Some(view) if view.identity == seen.identity => view,
                earlier => {
                    let view = View { role, is_relevant: true, ..View::new(seen.identity, seen.older) };
                    events.extend(earlier.as_ref().map(|earlier| ClientEvent::Hidden(earlier.identity)));
                    events.push_back(ClientEvent::Shown(seen.identity));
                    if let Some(place) = earlier {
                        *place = view;
                        place
                    } else {
                        added.push(view);
                        added.last_mut().expect("one was just added")
                    }
                }
            };
            view.show(stage, showing, events);
            if showing.is_restless(stage.game) {
                self.redrawing.keep(id);
            }
        }
        self.merge(added);
        self.show_unsent(stage.game, moment.view.older, events);
    }

    /// Gives a view to each entity that has spawned by a tick, and that the snapshots leave out.
    fn show_unsent(&mut self, game: &Game, tick: Tick, events: &mut VecDeque<ClientEvent>) {
        let due = self.awaited.extract_if(.., |(_, since)| tick - *since >= 0);
        let mut unsent: Vec<_> = due.map(|(identity, _)| identity).collect();
        unsent.retain(|identity| self.get(identity.id).is_none());
        unsent.sort_by_key(|identity| identity.id);
        unsent.dedup_by_key(|identity| identity.id);
        events.extend(unsent.iter().copied().map(ClientEvent::Shown));
        self.merge(unsent.into_iter().map(|entity| View::new(entity, game.layout_of(entity).defaults())).collect());
    }

    /// Adds views that are in order themselves, so the sort has only two runs to merge. New ids are mostly the highest.
    fn merge(&mut self, mut added: Vec<View>) {
        if let Some(first) = added.first() {
            let unmoved = self.shown.partition_point(|view| view.identity.id < first.identity.id);
            self.shown.append(&mut added);
            self.shown[unmoved..].sort_by_key(|view| view.identity.id);
        }
    }
}

fn report_changes(game: &Game, view: &View, now: &Seen, role: Role, events: &mut VecDeque<ClientEvent>) {
    if !view.is_relevant {
        events.push_back(ClientEvent::RelevanceChanged(view.identity, true));
    }
    if view.role != role {
        events.push_back(ClientEvent::RoleChanged(view.identity));
    }
    let layout = game.layout_of(view.identity);
    let has_changed = |&field: &usize| layout.differs(field, view.older.as_ref(), now.older);
    events.extend(
        (0..layout.fields().len()).filter(has_changed).map(|field| ClientEvent::FieldChanged(view.identity, field)),
    );
    if view.older.is_alive() != now.is_alive() {
        events.push_back(ClientEvent::AliveChanged(view.identity, now.is_alive()));
    }
}
