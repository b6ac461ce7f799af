//! Moves a character that gets no commands. It falls, rides and walks as any other, with no weapons and no abilities.

use glam::{Vec2, Vec3};
use tickwire_sim::{MoveInput, MovementSettings, Space};
use tickwire_wire::{Command, Identity, RecordBuf};

use super::{Pawn, Stepper};
use crate::moment::HeldSnapshot;
use crate::parts::{ride, stance, triggers};
use crate::world::World;

/// What such a character does in one step.
pub(crate) struct Stride<'a> {
    /// How it moves, with its own speed.
    pub movement: &'a MovementSettings,
    /// What stands in its way.
    pub space: Space<'a>,
    /// The level velocity that it wants.
    pub wish: Vec3,
    pub jump: bool,
    /// A velocity that it takes outright.
    pub leap: Option<Vec3>,
    pub enters_triggers: bool,
    pub seconds: f32,
}

impl Stepper {
    /// `command` only names what the step does.
    pub fn step_unsteered<'a>(
        &mut self,
        world: &World<'a, impl HeldSnapshot<'a>>,
        identity: Identity,
        record: &mut RecordBuf,
        command: &Command,
        stride: Stride,
    ) {
        let Stride { movement, space, wish, jump, .. } = stride;
        let stage = world.stage;
        self.outputs.clear();
        self.mover.take_squeeze();
        let Some(kind) = stage.game.type_of(identity) else { return };
        let parts = stage.game.parts_of(identity);
        let body = parts.body_of(record.as_ref());
        let way = triggers::Way::from(body.position);
        let mut pawn = Pawn { stage, identity, kind, parts, movement, command, record, body, space, way };

        let carried = ride::carry(&mut self.mover, &mut pawn, world);
        let mut input = MoveInput { jump, ..MoveInput::default() };
        match stride.leap {
            Some(velocity) => pawn.body.push(velocity - pawn.body.velocity),
            None => input.direction = Vec2::new(wish.x, -wish.z) / movement.speed.max(f32::MIN_POSITIVE),
        }
        self.mover.step(&mut pawn.body, &input, movement, space, stride.seconds);
        ride::update(&mut pawn, world, carried, body.grounded);
        if stride.enters_triggers {
            triggers::enter(&mut pawn, world, &mut self.outputs);
        }
        stance::ease(&mut pawn);
        parts.store_body(pawn.record, &pawn.body);
    }
}
