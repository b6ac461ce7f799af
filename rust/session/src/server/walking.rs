//! What the rules tell an entity that has a movement and gets no commands.

use glam::Vec3;
use tickwire_sim::{Body, Walker};
use tickwire_wire::{EntityId, Identity, Tick};

use super::{RulesError, Server, ServerEntity};
use crate::parts::Control;

/// Where a walker has been sent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Errand {
    /// To a point. It ends there.
    To(Vec3),
    /// After an entity, until the two's capsules are this many metres apart, and again whenever it moves away.
    After(Identity, f32),
}

pub(super) struct Walking {
    pub walker: Walker,
    pub errand: Option<Errand>,
    /// When it was last sent somewhere.
    ordered: Option<Tick>,
    /// In place of its type's.
    pub speed: Option<f32>,
    /// Only one that has been sent somewhere enters triggers or is crushed. The rules of a game that has none expect
    /// a player behind each of those.
    pub was_sent: bool,
    pub placing: Placing,
    pub teleports: u32,
    /// Its body after its last step, and for how many steps nothing has changed.
    pub rest: (Body, u8),
    pub glide: Option<Glide>,
}

impl std::fmt::Debug for Walking {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "Walking({:?})", self.errand)
    }
}

impl Walking {
    pub fn new(id: EntityId) -> Self {
        let (walker, placing) = (Walker::new(id.0.into()), Placing::default());
        Self {
            walker,
            errand: None,
            ordered: None,
            speed: None,
            was_sent: false,
            placing,
            teleports: 0,
            rest: Default::default(),
            glide: None,
        }
    }
}

/// A step that the mover has taken for several ticks at once, which is then shared out among them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Glide {
    /// Where the last tick left the body. If it is not there, the rules have had their say, and the glide is over.
    pub at: Body,
    pub end: Body,
    pub ticks_left: u32,
}

impl Glide {
    /// Moves on by a tick, and returns what is left of it.
    pub fn advance(mut self, entity: &mut ServerEntity) -> Option<Self> {
        let position = self.at.position.lerp(self.end.position, 1.0 / self.ticks_left as f32);
        self.ticks_left -= 1;
        self.at = if self.ticks_left == 0 { self.end } else { Body { position, ..self.end } };
        entity.parts.store_body(&mut entity.record, &self.at);
        (self.ticks_left > 0).then_some(self)
    }
}

/// Tells a script that moves an entity by setting its position, tick after tick, from one that puts it somewhere once.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Placing {
    pub is_placed: bool,
    was_placed: bool,
    is_carried: bool,
}

impl Placing {
    /// Ends a tick, and says whether the entity is the script's to move. One that has somewhere to go is that only for
    /// as long as the script keeps at it.
    pub fn take(&mut self, has_errand: bool) -> bool {
        self.is_carried = !has_errand && (self.is_carried || self.is_placed && self.was_placed);
        self.was_placed = std::mem::take(&mut self.is_placed);
        self.is_carried || self.was_placed
    }
}

impl ServerEntity {
    /// Where it has been sent, until it arrives at a point or is stopped.
    pub fn errand(&self) -> Option<Errand> {
        self.walking.as_ref()?.errand
    }

    /// The corner of its path that it is heading for, or its own position while it has none to go to.
    pub fn next_path_position(&self) -> Vec3 {
        let walking = self.walking.as_ref().filter(|walking| walking.errand.is_some());
        walking.and_then(|walking| walking.walker.next_position()).unwrap_or(self.body().position)
    }
}

impl Server {
    /// Sends a walker somewhere or, with none, stops it.
    pub fn send_walker(&mut self, id: EntityId, errand: Option<Errand>) -> Result<(), RulesError> {
        let (tick, walking) = (self.tick, self.walking(id)?);
        // An order that a script gives on every tick is one order, and is reported on once.
        let is_repeated = walking.ordered.replace(tick).is_some_and(|last| tick - last <= 1);
        let is_same = errand == walking.errand && (is_repeated || matches!(errand, Some(Errand::After(..))));
        match errand {
            Some(_) if is_same => {}
            Some(_) => walking.walker.expect_order(),
            None => walking.walker.reset(),
        }
        walking.errand = errand;
        walking.was_sent |= errand.is_some();
        Ok(())
    }

    /// Gives a walker a speed of its own or, with none, its type's again.
    pub fn set_walking_speed(&mut self, id: EntityId, speed: Option<f32>) -> Result<(), RulesError> {
        self.walking(id).map(|walking| walking.speed = speed)
    }

    fn walking(&mut self, id: EntityId) -> Result<&mut Walking, RulesError> {
        self.steerable(id)?;
        let entity = self.entities.get_mut(id).filter(|entity| entity.control() == Control::Nobody);
        entity.and_then(|entity| entity.walking.as_deref_mut()).ok_or(RulesError::IsSteered(id))
    }
}
