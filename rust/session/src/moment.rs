//! The world at one view time.
//!
//! A client draws from this, and the server rewinds to it, from the same quantised numbers with the same code. That
//! is what makes a hit on screen a hit on the server.

use glam::{Quat, Vec3};
use tickwire_sim::{Form, Placement, Solid, Thing, wrap_angle};
use tickwire_wire::{
    Aim, Blend, Effect, Entity, EntityId, Frame, Identity, Layout, RecordRef, Snapshot, TickRate, Value, ViewTime,
};

use crate::game::Game;
use crate::level::{Level, PROGRESS_FIELD};
use crate::parts::Stance;

/// The game and the level, and how fast they run.
#[derive(Clone, Copy, Debug)]
pub struct Stage<'a> {
    /// The game.
    pub game: &'a Game,
    /// The level.
    pub level: &'a Level,
    /// The rate of the match.
    pub rate: TickRate,
}

impl Stage<'_> {
    /// Whether an effect is one that the entity's type names, or the entry of one of the level's triggers.
    pub(crate) fn has_effect(self, entity: Identity, effect: Effect) -> bool {
        match effect {
            Effect::Named(index) => {
                self.game.type_of(entity).is_some_and(|kind| usize::from(index) < kind.effects.len())
            }
            Effect::Trigger(index) => usize::from(index) < self.level.triggers.len(),
        }
    }
}

/// One snapshot, as some client holds it.
pub(crate) trait HeldSnapshot<'a>: Copy {
    fn frame(self) -> &'a Frame;
    /// The state that the client has of the frame's entity at `index`.
    fn record(self, index: usize) -> Option<RecordRef<'a>>;
    /// Visits the index of each entity of which that may be far from the frame's.
    fn each_stale(self, _visit: impl FnMut(usize)) {}
    /// How many metres from the frame's place the others may be.
    fn slack(self) -> f32 {
        0.0
    }
}

impl<'a> HeldSnapshot<'a> for &'a Snapshot {
    fn frame(self) -> &'a Frame {
        Snapshot::frame(self)
    }

    #[inline]
    fn record(self, index: usize) -> Option<RecordRef<'a>> {
        Snapshot::record(self, index)
    }
}

/// Two snapshots, and how far between them.
#[derive(Clone, Copy)]
pub(crate) struct Moment<S> {
    pub view: ViewTime,
    pub older: S,
    pub newer: S,
}

impl<'a, S: HeldSnapshot<'a>> Moment<S> {
    pub fn find(self, id: EntityId) -> Option<Seen<'a>> {
        self.at(self.older.frame().index_of_id(id)?)
    }

    /// The entity at an index of the older frame.
    pub fn at(self, index: usize) -> Option<Seen<'a>> {
        Some(self.blend(self.older.frame().at(index).identity, self.older.record(index)?, index))
    }

    fn blend(self, identity: Identity, older: RecordRef<'a>, index: usize) -> Seen<'a> {
        let newer = self.newer.frame().index_of(identity, index).and_then(|index| self.newer.record(index));
        let newer = newer.filter(|newer| !newer.is_teleport_from(older));
        // A sketch must not coast on to where its entity never went.
        let view = if newer.is_none() && older.is_sketch() { ViewTime::at(self.view.older) } else { self.view };
        Seen { identity, older, newer: newer.unwrap_or(older), view, carried_to: None }
    }
}

/// One entity at a view time.
#[derive(Clone, Copy, Debug)]
pub struct Seen<'a> {
    /// Which entity it is.
    pub identity: Identity,
    /// Its state in the older snapshot, which holds for whatever does not blend.
    pub older: RecordRef<'a>,
    /// Its state in the newer one. It is the older state again where the entity has gone or teleported.
    pub newer: RecordRef<'a>,
    /// The view time.
    pub view: ViewTime,
    /// Its position and rotation, if it is attached to a body that is met in its present. An array keeps this small.
    pub(crate) carried_to: Option<(Vec3, [f32; 4])>,
}

impl<'a> Seen<'a> {
    /// An entity with one state.
    pub(crate) fn of(Entity { identity, record }: Entity<'a>, view: ViewTime) -> Self {
        Self { identity, older: record, newer: record, view, carried_to: None }
    }

    /// The entity, with its older state.
    #[inline]
    pub(crate) fn entity(&self) -> Entity<'a> {
        Entity { identity: self.identity, record: self.older }
    }
}

impl Seen<'_> {
    pub(crate) fn mix(&self, older: f32, newer: f32) -> f32 {
        older + (newer - older) * self.view.blend()
    }

    pub(crate) fn mix_angle(&self, older: f32, newer: f32) -> f32 {
        wrap_angle(older + wrap_angle(newer - older) * self.view.blend())
    }

    fn mix_vector(&self, older: Vec3, newer: Vec3) -> Vec3 {
        older + (newer - older) * self.view.blend()
    }

    fn aims(&self) -> [Aim; 2] {
        [self.older.aim_at(self.view.older), self.newer.aim_at(self.view.newer())]
    }

    /// Whether it can move, fire and be hit.
    pub fn is_alive(&self) -> bool {
        self.older.is_alive()
    }

    /// Where its feet are.
    pub fn position(&self) -> Vec3 {
        if let Some((position, _)) = self.carried_to {
            return position;
        }
        self.mix_vector(self.older.position_at(self.view.older), self.newer.position_at(self.view.newer()))
    }

    /// Its velocity.
    pub fn velocity(&self) -> Vec3 {
        self.mix_vector(self.older.velocity(), self.newer.velocity())
    }

    /// Which way it faces, by the short way round.
    pub fn yaw(&self) -> f32 {
        let [older, newer] = self.aims();
        self.mix_angle(older.yaw(), newer.yaw())
    }

    /// Which way it aims. That is the way that it faces, unless its type turns its body by other means.
    pub fn aim_yaw(&self, game: &Game) -> f32 {
        let parts = game.parts_of(self.identity);
        if !parts.look.is_used() {
            return self.yaw();
        }
        self.mix_angle(parts.aim_of(self.older).yaw(), parts.aim_of(self.newer).yaw())
    }

    /// How far its eye is from its usual place, in the level frame of its aim.
    pub fn eye_offset(&self, game: &Game) -> Vec3 {
        let lean = game.parts_of(self.identity).lean;
        self.mix_vector(lean.get(self.older).offset(), lean.get(self.newer).offset())
    }

    /// How far up it aims.
    pub fn pitch(&self) -> f32 {
        let [older, newer] = self.aims();
        self.mix(older.pitch(), newer.pitch())
    }

    /// How it stands.
    pub fn stance(&self, game: &Game) -> Stance {
        game.parts_of(self.identity).stance.get(self.older)
    }

    /// How far it has eased into a crouch, from 0 to 1.
    pub fn crouch(&self, game: &Game) -> f32 {
        self.ease(game, Stance::crouch)
    }

    pub(crate) fn ease(&self, game: &Game, share: fn(Stance) -> f32) -> f32 {
        let stance = game.parts_of(self.identity).stance;
        self.mix(share(stance.get(self.older)), share(stance.get(self.newer)))
    }

    /// A snapshot field, blended as it asks to be.
    pub fn field(&self, layout: &Layout, field: usize) -> Value {
        let older = layout.get(field, self.older);
        match (layout.fields()[field].blend, &older, layout.get(field, self.newer)) {
            (Blend::Linear, &Value::Float(older), Value::Float(newer)) => {
                Value::Float(older + (newer - older) * f64::from(self.view.blend()))
            }
            (Blend::Angle, &Value::Float(older), Value::Float(newer)) => {
                Value::Float(self.mix_angle(older as f32, newer as f32).into())
            }
            (Blend::Linear, &Value::Vector(older), Value::Vector(newer)) => {
                Value::Vector(self.mix_vector(older, newer))
            }
            (Blend::Linear, &Value::Vector2(older), Value::Vector2(newer)) => {
                Value::Vector2(older.lerp(newer, self.view.blend()))
            }
            (Blend::Linear | Blend::Angle, &Value::Rotation(older), Value::Rotation(newer)) if older != newer => {
                Value::Rotation(older.slerp(newer, self.view.blend()).normalize())
            }
            _ => older,
        }
    }

    /// Where it is and how it is turned. A platform's comes from its progress, and so is not rounded.
    pub fn placement(&self, stage: Stage) -> Placement {
        if let Some((position, rotation)) = self.carried_to {
            // A character faces its own way, however its carrier turns.
            return match stage.game.type_of(self.identity).is_some_and(|kind| kind.movement.is_some()) {
                true => Placement::new(position, self.yaw()),
                false => Placement::oriented(position, Quat::from_array(rotation)),
            };
        }
        match (stage.game.type_of(self.identity), stage.level.platform(self.identity.id)) {
            (None, Some(platform)) => {
                let progress = |record| stage.game.layout_of(self.identity).words_of(PROGRESS_FIELD, record)[0];
                platform.placement(progress(self.older), progress(self.newer), self.view.blend())
            }
            (Some(kind), _) if kind.body.is_some() => {
                let parts = stage.game.parts_of(self.identity);
                let [older, newer] = [self.older, self.newer].map(|record| parts.state_of(record).pose());
                crate::rigid::blend(older, newer, self.view.blend()).placement()
            }
            (Some(kind), _) if kind.free_rotation => {
                let [older, newer] =
                    [self.older, self.newer].map(|it| stage.game.parts_of(self.identity).orientation.get(it));
                Placement::oriented(self.position(), older.blend(newer, self.view.blend()))
            }
            _ => Placement::new(self.position(), self.yaw()),
        }
    }

    /// The velocity of a point of its own frame, unless the view time has only one state to tell it from.
    pub(crate) fn velocity_at(&self, stage: Stage, local: Vec3) -> Option<Vec3> {
        if let Some(model) = stage.model_of(self.entity()) {
            let state = stage.game.parts_of(self.identity).state_of(self.older);
            return Some(model.velocity_at(&state, state.pose().point(local)));
        }
        let [from, to] = [self.older, self.newer]
            .map(|record| Self { older: record, newer: record, ..*self }.placement(stage).to_world(local));
        (self.view.gap > 0).then(|| (to - from) / (f32::from(self.view.gap) * stage.rate.seconds()))
    }

    /// What it blocks with, if it is a platform or an entity with a shape.
    pub(crate) fn solid<'a>(&self, stage: Stage<'a>) -> Option<Solid<'a>> {
        let collider = match stage.game.type_of(self.identity) {
            Some(kind) if kind.body.is_some() => &**stage.model_of(self.entity())?.collider(),
            Some(kind) => kind.solid.as_deref()?,
            None => &*stage.level.platform(self.identity.id)?.shape,
        };
        Some(Solid { collider, placement: self.placement(stage) })
    }

    /// What stands in the way of movement, if anything of it does.
    pub(crate) fn thing<'a>(&self, stage: Stage<'a>) -> Option<Thing<'a>> {
        let (id, kind) = (self.identity.id.0, stage.game.type_of(self.identity));
        // Its carrier's screen has it a round trip behind, where it would be in the carrier's way.
        if self.attachment(stage.game).carrier().is_some() {
            return None;
        }
        let form = match kind.and_then(|kind| kind.movement.as_ref()) {
            Some(movement) => Form::Character(movement.capsule(self.position(), self.stance(stage.game).crouched)),
            None => Form::Solid(self.solid(stage)?),
        };
        let lets_pass = stage.game.parts_of(self.identity).side.get(self.older).0;
        Some(Thing { id, layers: kind.map_or(0, |kind| kind.layers.0), lets_pass, form })
    }
}
