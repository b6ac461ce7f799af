//! A game's own predicted logic, and all that it may touch.

use glam::Vec3;
use tickwire_sim::{Body, Hit, Mover, Placement};
use tickwire_wire::{Command, Effect, Frequency, Identity, Value, ValueError};

use super::nearby::Nearby;
use super::{Deed, Pawn, Stepper};
use crate::game::Game;

/// The most shots and effects of one command.
const MAX_DEEDS: usize = 64;

/// Runs a game's abilities. The same ones must run on the server and on the owner's machine.
pub trait Abilities {
    /// Whether an ability has anything to do on a command. One that has not is spared the call.
    fn wants(&self, _entity: Identity, _ability: usize, _: &Command) -> bool {
        true
    }

    /// Runs one ability of the character's type for one command, before the character moves.
    fn run(&mut self, ability: usize, turn: &mut Turn);

    /// Hears from check mode that two runs of an ability from one state left `field` different.
    fn report_mismatch(&mut self, entity: Identity, ability: usize, field: &str);
}

/// For a game that has none.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoAbilities;

impl Abilities for NoAbilities {
    fn run(&mut self, _: usize, _: &mut Turn) {}

    fn report_mismatch(&mut self, _: Identity, _: usize, _: &str) {}
}

/// One character during one command. It offers only what is predicted, so an ability that keeps to it is too.
pub struct Turn<'a, 'b> {
    pawn: &'a mut Pawn<'b>,
    mover: &'a mut Mover,
    nearby: &'a Nearby,
    deeds: &'a mut Vec<Deed>,
}

impl Turn<'_, '_> {
    /// The game.
    pub fn game(&self) -> &Game {
        self.pawn.stage.game
    }

    /// The character.
    pub fn identity(&self) -> Identity {
        self.pawn.identity
    }

    /// The command.
    pub fn command(&self) -> &Command {
        self.pawn.command
    }

    /// The length of a tick.
    pub fn seconds(&self) -> f32 {
        self.pawn.stage.rate.seconds()
    }

    /// The character's body.
    pub fn body(&self) -> &Body {
        &self.pawn.body
    }

    /// Where the character's eye is.
    pub fn eye(&self) -> Vec3 {
        self.pawn.movement.eye(self.pawn.body.position, self.pawn.body.crouched)
    }

    /// Adds to the velocity. An upward push leaves the ground.
    pub fn push(&mut self, impulse: Vec3) {
        self.pawn.body.push(impulse);
    }

    /// Sets the velocity. An upward one leaves the ground.
    pub fn set_velocity(&mut self, velocity: Vec3) {
        self.pawn.body.velocity = Vec3::ZERO;
        self.push(velocity);
    }

    /// Moves the character along whatever it meets, and returns the first thing that it met.
    pub fn slide(&mut self, motion: Vec3) -> Option<Hit> {
        self.mover.slide(&mut self.pawn.body, motion, self.pawn.movement, self.nearby.obstacles(self.pawn.stage))
    }

    /// The first thing that the character would meet on a straight move.
    pub fn sweep(&mut self, motion: Vec3) -> Option<Hit> {
        self.mover.sweep(&self.pawn.body, motion, self.pawn.movement, self.nearby.obstacles(self.pawn.stage))
    }

    /// The first surface of the level, or of a nearby solid, between two points.
    pub fn raycast(&self, from: Vec3, to: Vec3) -> Option<Hit> {
        let (direction, length) = ((to - from).try_normalize()?, from.distance(to));
        let solids = self.nearby.solids().filter_map(|(_, solid)| solid.sweep_sphere(from, 0.0, direction, length));
        let hits = solids.chain(self.pawn.stage.level.world.raycast(from, direction, length));
        hits.min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    /// Puts the character elsewhere, at rest.
    pub fn teleport(&mut self, to: Placement) {
        self.pawn.parts.teleport(self.pawn.record, &mut self.pawn.body, to);
    }

    /// The value of a field that travels in snapshots. Low-frequency fields are not predicted, so they give none.
    pub fn field(&self, field: usize) -> Option<Value> {
        let layout = self.game().layout_of(self.pawn.identity);
        (layout.fields().get(field)?.frequency == Frequency::Snapshot)
            .then(|| layout.get(field, self.pawn.record.as_ref()))
    }

    /// Sets a field that [`Self::field`] gives.
    pub fn set_field(&mut self, field: usize, value: &Value) -> Result<(), ValueError> {
        self.field(field).ok_or(ValueError::WrongType)?;
        self.pawn.stage.game.layout_of(self.pawn.identity).set(field, self.pawn.record, value)
    }

    /// Emits one of the type's effects. Each view hears of it once, however often the command is replayed.
    pub fn emit(&mut self, effect: u8, position: Vec3) {
        if self.deeds.len() < MAX_DEEDS && usize::from(effect) < self.pawn.kind.effects.len() {
            self.deeds.push(Deed::Effect(Effect::Named(effect), position));
        }
    }

    /// Starts one of the rig's upper-body animations.
    pub fn play_gesture(&mut self, gesture: usize) {
        self.pawn.parts.play_gesture(self.pawn.record, gesture);
    }
}

pub(super) fn run_all(stepper: &mut Stepper, pawn: &mut Pawn, abilities: &mut dyn Abilities) {
    let Stepper { mover, nearby, deeds, check_abilities, .. } = stepper;
    for ability in 0..pawn.kind.abilities.len() {
        if !abilities.wants(pawn.identity, ability, pawn.command) {
            continue;
        }
        let trial = check_abilities.then(|| {
            let (mut record, mut deeds) = (pawn.record.clone(), Vec::new());
            let mut twin = Pawn { record: &mut record, ..*pawn };
            abilities.run(ability, &mut Turn { pawn: &mut twin, mover, nearby, deeds: &mut deeds });
            pawn.parts.store_body(twin.record, &twin.body);
            (record, deeds.len())
        });
        let deeds_before = deeds.len();
        abilities.run(ability, &mut Turn { pawn, mover, nearby, deeds });
        if let Some((record, effects)) = trial {
            pawn.parts.store_body(pawn.record, &pawn.body);
            let field =
                pawn.stage.game.layout_of(pawn.identity).first_difference(record.as_ref(), pawn.record.as_ref());
            if let Some(field) = field.or((deeds.len() - deeds_before != effects).then_some("effects")) {
                abilities.report_mismatch(pawn.identity, ability, field);
            }
        }
    }
}
