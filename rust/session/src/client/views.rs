//! The visible copy of each entity.

use std::collections::{BTreeMap, VecDeque};

use glam::Vec3;
use tickwire_rig::RigInput;
use tickwire_sim::Placement;
use tickwire_wire::{
    EntityId, FieldValues, Flag, Frequency, Identity, MAX_ENTITIES, RecordBuf, Tick, TickRate, Value, ViewTime,
    WireError,
};

use super::ClientEvent;
use crate::game::Game;
use crate::moment::Seen;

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
    /// How far up it aims.
    pub pitch: f32,
    older: RecordBuf,
    newer: RecordBuf,
    time: ViewTime,
}

impl View {
    /// The two states that it blends.
    pub fn seen(&self) -> Seen<'_> {
        Seen { identity: self.identity, older: self.older.as_ref(), newer: self.newer.as_ref(), view: self.time }
    }

    /// The numbers that pose its rig.
    pub fn rig_input(&self, rate: TickRate) -> RigInput {
        RigInput { pitch: self.pitch, ..self.seen().rig_input(self.placement, rate) }
    }

    /// Where its eye is, if it is a character.
    pub fn eye(&self, game: &Game) -> Vec3 {
        let height = game.type_of(self.identity).and_then(|kind| kind.movement.as_ref()).map_or(0.0, |movement| {
            movement.eye_height + (movement.crouch_eye_height - movement.eye_height) * self.seen().crouch()
        });
        self.placement.position + Vec3::Y * height
    }
}

/// An entity that should be on screen this frame.
pub(crate) struct Showing<'a> {
    pub seen: Seen<'a>,
    pub role: Role,
    pub placement: Placement,
    pub pitch: f32,
}

/// An entity has a view while it is both in the roster, which comes reliably, and in the snapshot being drawn.
#[derive(Debug, Default)]
pub(crate) struct Views {
    /// Each entity that has spawned, with a value for every field, of which only the low-frequency ones are used.
    roster: BTreeMap<Identity, Vec<Value>>,
    /// Those that were despawned lately, and on which tick. Their last shots may still be on the way.
    departed: VecDeque<(Identity, Tick)>,
    pub shown: Vec<View>,
}

impl Views {
    pub fn get(&self, id: EntityId) -> Option<&View> {
        self.shown.binary_search_by_key(&id, |view| view.identity.id).ok().map(|index| &self.shown[index])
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
        spawned: FieldValues,
        events: &mut VecDeque<ClientEvent>,
    ) -> Result<(), WireError> {
        if self.roster.len() == MAX_ROSTER {
            return Err(WireError::Invalid("count of entities"));
        }
        let defaults = game.layout_of(spawned.entity).fields().iter().map(|field| field.default.clone());
        self.roster.insert(spawned.entity, defaults.collect());
        self.change(spawned, events);
        Ok(())
    }

    pub fn change(&mut self, FieldValues { entity, values }: FieldValues, events: &mut VecDeque<ClientEvent>) {
        let is_shown = self.get(entity.id).is_some_and(|view| view.identity == entity);
        let Some(held) = self.roster.get_mut(&entity) else { return };
        for (field, value) in values {
            if held[field] != value && is_shown {
                events.push_back(ClientEvent::FieldChanged(entity, field));
            }
            held[field] = value;
        }
    }

    pub fn despawn(&mut self, entity: Identity, tick: Tick, events: &mut VecDeque<ClientEvent>) {
        self.roster.remove(&entity);
        self.departed.truncate(MAX_DEPARTED - 1);
        self.departed.push_front((entity, tick));
        if let Some(index) = self.shown.iter().position(|view| view.identity == entity) {
            self.hide(index, events);
        }
    }

    fn hide(&mut self, index: usize, events: &mut VecDeque<ClientEvent>) {
        events.push_back(ClientEvent::Hidden(self.shown.remove(index).identity));
    }

    /// Brings the views in line with what should be on screen, which comes in the order of ids.
    pub fn update<'a>(
        &mut self,
        game: &Game,
        wanted: impl Iterator<Item = Showing<'a>>,
        events: &mut VecDeque<ClientEvent>,
    ) {
        let mut next = 0;
        for Showing { seen, role, placement, pitch } in wanted {
            let identity = seen.identity;
            while self.shown.get(next).is_some_and(|view| view.identity != identity && view.identity.id <= identity.id)
            {
                self.hide(next, events);
            }
            if self.shown.get(next).is_none_or(|view| view.identity != identity) {
                if !self.roster.contains_key(&identity) {
                    continue;
                }
                let (mut older, newer) = (RecordBuf::default(), RecordBuf::default());
                older.copy_from(seen.older);
                self.shown.insert(next, View { identity, role, placement, pitch, older, newer, time: seen.view });
                events.push_back(ClientEvent::Shown(identity));
            }
            let view = &mut self.shown[next];
            report_changes(game, view, &seen, role, events);
            (view.role, view.placement, view.pitch, view.time) = (role, placement, pitch, seen.view);
            view.older.copy_from(seen.older);
            view.newer.copy_from(seen.newer);
            next += 1;
        }
        while next < self.shown.len() {
            self.hide(next, events);
        }
    }
}

fn report_changes(game: &Game, view: &View, now: &Seen, role: Role, events: &mut VecDeque<ClientEvent>) {
    if view.role != role {
        events.push_back(ClientEvent::RoleChanged(view.identity));
    }
    let layout = game.layout_of(view.identity);
    let has_changed =
        |&field: &usize| !layout.words_of(field, view.older.as_ref()).iter().eq(layout.words_of(field, now.older));
    events.extend(
        (0..layout.fields().len()).filter(has_changed).map(|field| ClientEvent::FieldChanged(view.identity, field)),
    );
    if view.older.is(Flag::Dead) == now.is_alive() {
        events.push_back(ClientEvent::AliveChanged(view.identity, now.is_alive()));
    }
}
