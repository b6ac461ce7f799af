//! The live state of one entity, and what the rules may do to it.

use glam::{Quat, Vec3};
use prefetch_index::prefetch_index;
use tickwire_sim::{Body, Placement};
use tickwire_wire::{Aim, Angles, EntityId, Frequency, Identity, RecordBuf, Tick, Value, ValueError};

use super::Exposure;
use super::low_fields::LowFields;
use super::paths::Stillness;
use super::walking::Walking;
use crate::game::Game;
use crate::parts::{Contacts, Parts};
use crate::world::SAME_PLACE;

/// How far from its body everyone else is shown a rider.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Displacement {
    /// The solid that it was last shown on.
    pub solid: Option<EntityId>,
    pub offset: Vec3,
    /// The part of the offset that is left from before it stepped on or off.
    pub fading: Vec3,
}

/// One entity on the server: the truth that every view follows.
#[derive(Debug)]
pub struct ServerEntity {
    identity: Identity,
    /// Entities with the same number, other than zero, are on one side. Bots do not attack their own side, and a
    /// player always gets its own side.
    pub team: u8,
    /// Who gets it.
    pub exposure: Exposure,
    pub(crate) record: RecordBuf,
    pub(crate) parts: Parts,
    pub(crate) low: LowFields,
    /// The yaw and the pitch that were last set, which the record rounds.
    angles: Angles,
    /// The tick on which it last came alive. It is none while it is dead, and until that tick is recorded.
    pub(crate) alive_since: Option<Tick>,
    /// The same for when the rules last teleported it, or moved it further than [`SAME_PLACE`] at once.
    pub(crate) placed_since: Option<Tick>,
    rotation: Quat,
    /// What its own script's last `move_and_slide` met.
    pub(super) contacts: Contacts,
    /// When its own script last moved it, unless it has walked natively since.
    pub(super) moved_by_script: Option<Tick>,
    pub(crate) shown: Displacement,
    /// It has this if it has a movement and is nobody's character.
    pub(super) walking: Option<Box<Walking>>,
    /// It has this once navigation has seen it as a solid.
    pub(super) stillness: Option<Box<Stillness>>,
    /// Its carrier's count of teleports when it was last carried.
    pub(crate) carrier_teleports: u32,
    /// Whether anything has ever been attached to it.
    pub(crate) has_carried: bool,
    /// Its count of teleports when the rules heard that it had left the world, while it is still there.
    pub(super) lost_at: Option<u32>,
}

impl ServerEntity {
    pub(crate) fn new(identity: Identity, game: &Game, at: Placement) -> Self {
        let layout = game.layout_of(identity);
        let walks = !identity.id.is_player() && game.type_of(identity).is_some_and(|kind| kind.movement.is_some());
        let mut entity = Self {
            identity,
            team: 0,
            exposure: Exposure::default(),
            record: layout.new_record(),
            parts: *game.parts_of(identity),
            low: LowFields::new(layout.fields()),
            angles: Angles::default(),
            alive_since: None,
            placed_since: None,
            rotation: Quat::IDENTITY,
            contacts: Contacts::default(),
            moved_by_script: None,
            shown: Default::default(),
            walking: walks.then(|| Box::new(Walking::new(identity.id))),
            stillness: None,
            carrier_teleports: 0,
            has_carried: false,
            lost_at: None,
        };
        entity.teleport(at);
        entity
    }

    /// Asks the processor for what a step will read.
    pub(super) fn prefetch(&self) {
        const WORDS_IN_LINE: usize = 16;
        (0..self.record.0.len()).step_by(WORDS_IN_LINE).for_each(|word| prefetch_index(&self.record.0, word));
        prefetch_index(std::slice::from_ref(&self.parts), 0);
        if let Some(walking) = &self.walking {
            prefetch_index(std::slice::from_ref(&walking.walker), 0);
            prefetch_index(std::slice::from_ref(&walking.glide), 0);
        }
    }

    /// Whether everyone else is shown it elsewhere than its body is, or may be.
    pub(super) fn is_shown_as_rider(&self) -> bool {
        self.shown.offset != Vec3::ZERO || self.parts.ride.get(self.record.as_ref()).is_some()
    }

    /// Which entity it is.
    pub fn identity(&self) -> Identity {
        self.identity
    }

    /// Its exact position, velocity and stance.
    pub fn body(&self) -> Body {
        self.parts.body_of(self.record.as_ref())
    }

    /// Where it aims.
    pub fn aim(&self) -> Aim {
        if self.parts.look.is_used() { self.parts.aim_of(self.record.as_ref()) } else { self.angles().aim() }
    }

    /// Where it looks and fires from.
    pub fn eye(&self, game: &Game) -> Vec3 {
        let body = Body { position: self.position(), ..self.body() };
        let Some(kind) = game.type_of(self.identity) else { return body.position };
        match &kind.movement {
            Some(movement) => movement.eye(body.position, body.crouched) + self.parts.eye_offset(self.record.as_ref()),
            None if kind.free_rotation => body.position + self.rotation() * kind.fixed_eye(),
            None => Placement::new(body.position, self.aim().yaw()).to_world(kind.fixed_eye()),
        }
    }

    /// Which way it faces and how far up it aims, exactly.
    pub fn angles(&self) -> Angles {
        // A teleport within a command turns the record alone.
        if self.record.aim() == self.angles.aim().coarse() { self.angles } else { self.record.aim().into() }
    }

    /// The weapon slot in hand.
    pub fn weapon_slot(&self) -> u8 {
        self.parts.hand.get(self.record.as_ref()).slot
    }

    /// Whether it can move, fire and be hit.
    pub fn is_alive(&self) -> bool {
        self.record.is_alive()
    }

    /// Kills or revives it. Either ends a reload, a gesture and the pushes that it had coming.
    pub fn set_alive(&mut self, alive: bool) {
        if alive != self.is_alive() {
            self.record.set_alive(alive);
            self.parts.interrupt(&mut self.record);
            self.change_body(|body| body.velocity = Vec3::ZERO);
            self.alive_since = None;
        }
    }

    fn change_body(&mut self, change: impl FnOnce(&mut Body)) {
        let mut body = self.body();
        change(&mut body);
        self.parts.store_body(&mut self.record, &body);
    }

    /// Moves it, and lets views blend there.
    pub fn set_position(&mut self, position: Vec3) {
        if position.distance(self.body().position) > SAME_PLACE {
            self.placed_since = None;
        }
        self.change_body(|body| body.position = Body::at(position).position);
        self.parts.ride.clear(&mut self.record);
        self.walking.iter_mut().for_each(|walking| walking.placing.is_placed = true);
    }

    /// Turns it. A character's next command turns it back.
    pub fn set_angles(&mut self, angles: Angles) {
        self.angles = angles;
        self.record.set_aim(angles.aim());
    }

    /// Sets its velocity.
    pub fn set_velocity(&mut self, velocity: Vec3) {
        self.change_body(|body| body.velocity = Vec3::ZERO);
        self.push(velocity);
    }

    /// Its whole orientation, if its type rotates freely.
    pub fn rotation(&self) -> Quat {
        if self.parts.is_rigid() { self.parts.state_of(self.record.as_ref()).pose().rotation } else { self.rotation }
    }

    /// Turns an entity whose type rotates freely by a unit quaternion, and lets views blend there.
    pub fn set_rotation(&mut self, rotation: Quat) {
        self.rotation = rotation;
        self.set_angles(Angles::new(Placement::oriented(Vec3::ZERO, rotation).yaw().into(), 0.0));
        self.parts.turn(&mut self.record, rotation);
    }

    /// Adds to its velocity.
    pub fn push(&mut self, impulse: Vec3) {
        self.change_body(|body| body.push(impulse));
    }

    /// Puts it elsewhere, at rest, without any view blending across. Its player turns to face the same way.
    /// It is detached.
    pub fn teleport(&mut self, to: Placement) {
        self.contacts = Contacts::default();
        self.detach();
        let mut body = self.body();
        self.parts.teleport(&mut self.record, &mut body, to);
        self.parts.store_body(&mut self.record, &body);
        self.set_angles(Angles::new(to.yaw().into(), 0.0));
        (self.shown, self.placed_since, self.rotation) = (Default::default(), None, to.rotation());
    }

    /// Starts one of its rig's gestures.
    pub fn play_gesture(&mut self, game: &Game, gesture: usize) {
        crate::parts::animation::play(game, self.identity, &mut self.record, gesture);
    }

    /// The value of one of the game's fields.
    pub fn field(&self, game: &Game, field: usize) -> Value {
        let layout = game.layout_of(self.identity);
        match layout.fields()[field].frequency {
            Frequency::Snapshot => layout.get(field, self.record.as_ref()),
            Frequency::Low => self.low.get(field).clone(),
        }
    }

    /// Sets one of the game's fields, clamped to its range.
    pub fn set_field(&mut self, game: &Game, field: usize, value: &Value) -> Result<(), ValueError> {
        let layout = game.layout_of(self.identity);
        if layout.fields()[field].frequency == Frequency::Snapshot {
            return layout.set(field, &mut self.record, value);
        }
        self.low.set(layout.fields(), field, value).map(drop)
    }
}
