//! A game's own predicted logic, and all that it may touch.

use glam::Vec3;
use tickwire_sim::{Body, Convex, Filter, Met, Mover, Placement, Space, Sweep, Thing};
use tickwire_wire::{Buttons, Command, Contact, Effect, EntityId, Frequency, Identity, Value, ValueError};

use super::{Discharge, Output, Pawn, Steering, Stepper};
use crate::game::Game;
use crate::level::{Level, Trigger};
use crate::moment::Seen;
use crate::parts::triggers::Way;
use crate::parts::{Contacts, Dice};
use crate::world::{Query, contact_of};

/// The most effects of one command.
const MAX_EFFECTS: usize = 64;

/// Runs a game's abilities. The same ones must run on the server and on the owner's machine.
pub trait Abilities {
    /// Whether an ability has anything to do on a command. One that has not is spared the call.
    fn wants(&self, _entity: Identity, _ability: usize, _: &Command, _released: Buttons) -> bool {
        true
    }

    /// Runs one ability of the character's type for one command, before the character moves.
    fn run(&mut self, ability: usize, turn: &mut Turn);

    /// Hears from check mode that two runs of an ability from one state left `field` different.
    fn report_mismatch(&mut self, entity: Identity, ability: usize, field: &str);

    /// Runs the script of a weapon that has one, for one shot.
    fn fire(&mut self, _: &mut Discharge, _: &mut Turn) {}

    /// As [`Self::report_mismatch`], for such a script.
    fn report_weapon_mismatch(&mut self, _entity: Identity, _weapon: u8, _field: &str) {}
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
    pub(super) pawn: &'a mut Pawn<'b>,
    pub(super) mover: &'a mut Mover,
    pub(super) outputs: &'a mut Vec<Output>,
    pub(super) steering: &'a mut Steering,
    /// Finds an entity as the character's player saw it.
    pub(super) find: &'a dyn Fn(EntityId) -> Option<Seen<'b>>,
    pub(super) is_trial: bool,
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

    /// The buttons that came up during it, however briefly.
    pub fn released(&self) -> Buttons {
        self.steering.released
    }

    /// Whether this is the extra run of check mode, of which nothing is kept.
    pub fn is_trial(&self) -> bool {
        self.is_trial
    }

    /// The next of the character's random numbers.
    pub fn random(&mut self) -> u32 {
        self.pawn.parts.dice.change(self.pawn.record, Dice::throw)
    }

    /// The triggers that the previous command ended in.
    pub fn triggers(&self) -> impl Iterator<Item = &Trigger> {
        let inside = self.pawn.parts.triggers.get(self.pawn.record.as_ref());
        self.level().triggers.iter().enumerate().filter(move |(index, _)| inside.has(*index)).map(|(_, each)| each)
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
        self.pawn.eye(self.pawn.command.aim.yaw())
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

    /// The level.
    pub fn level(&self) -> &Level {
        self.pawn.stage.level
    }

    /// The layers that stop the character.
    pub fn mask(&self) -> u32 {
        self.pawn.movement.mask
    }

    /// Runs a query on what the character's player saw, without the character, and names what it met.
    fn ask(
        &mut self,
        query: Query,
        ask: impl FnOnce(&mut Mover, &mut Pawn, Space) -> Option<Met>,
    ) -> Option<(Contact, f32)> {
        let usual = self.pawn.space;
        let skips = |thing: &Thing| (usual.filter.skips)(thing) || query.exclude.contains(&EntityId(thing.id));
        let met = ask(self.mover, self.pawn, usual.through(Filter { mask: query.mask, skips: &skips }))?;
        Some((contact_of(self.pawn.stage, met), met.hit.distance))
    }

    /// Moves the character along whatever it meets, and returns the first thing that it met, and after how far.
    pub fn slide(&mut self, motion: Vec3, query: Query) -> Option<(Contact, f32)> {
        self.steering.unsettle();
        self.ask(query, |mover, pawn, space| {
            let (start, met) = (pawn.body.position, mover.slide(&mut pawn.body, motion, pawn.movement, space));
            met.iter().for_each(|met| pawn.way.reach(start + motion.normalize_or_zero() * met.hit.distance));
            pawn.way.reach(pawn.body.position);
            met
        })
    }

    /// The first thing that the character would meet on a straight move.
    pub fn sweep(&mut self, motion: Vec3, query: Query) -> Option<(Contact, f32)> {
        self.ask(query, |mover, pawn, space| mover.sweep(&pawn.body, motion, pawn.movement, space))
    }

    /// The first surface of the level or of a solid that a ray or a moving shape meets.
    pub fn cast(&mut self, sweep: Sweep, query: Query) -> Option<(Contact, f32)> {
        self.ask(query, |_, _, space| space.sweep(sweep))
    }

    /// The other entities whose capsule or shape a shape touches.
    pub fn overlap(&self, shape: Convex, query: Query) -> Vec<EntityId> {
        let mut found = Vec::new();
        self.pawn.space.through(Filter::mask(query.mask)).overlap(shape, |thing| found.push(EntityId(thing.id)));
        found.retain(|&id| {
            id != self.identity().id && !query.exclude.contains(&id) && self.level().platform(id).is_none()
        });
        found
    }

    /// Puts the character elsewhere, at rest.
    pub fn teleport(&mut self, to: Placement) {
        self.pawn.parts.teleport(self.pawn.record, &mut self.pawn.body, to);
        self.pawn.way = Way::from(self.pawn.body.position);
        (self.steering.contacts, self.steering.has_turned) = (Contacts::default(), true);
        self.steering.unsettle();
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
        let effects = self.outputs.iter().filter(|output| matches!(output, Output::Effect(..))).count();
        if effects < MAX_EFFECTS && usize::from(effect) < self.pawn.kind.effects.len() {
            self.outputs.push(Output::Effect(Effect::Named(effect), position));
        }
    }

    /// Starts one of the rig's gestures.
    pub fn play_gesture(&mut self, gesture: usize) {
        self.pawn.play_gesture(gesture);
    }
}

pub(super) fn run_all<'a>(
    stepper: &mut Stepper,
    pawn: &mut Pawn<'a>,
    steering: &mut Steering,
    find: &dyn Fn(EntityId) -> Option<Seen<'a>>,
    abilities: &mut dyn Abilities,
) {
    let Stepper { mover, outputs, check_abilities, .. } = stepper;
    for ability in 0..pawn.kind.abilities.len() {
        if !abilities.wants(pawn.identity, ability, pawn.command, steering.released) {
            continue;
        }
        let trial = check_abilities.then(|| {
            let (mut record, mut outputs, mut steered) = (pawn.record.clone(), outputs.clone(), *steering);
            let mut twin = Pawn { record: &mut record, ..*pawn };
            let (steering, find) = (&mut steered, &|id| find(id));
            abilities.run(
                ability,
                &mut Turn { pawn: &mut twin, mover, outputs: &mut outputs, steering, find, is_trial: true },
            );
            pawn.parts.store_body(twin.record, &twin.body);
            (record, outputs.len(), steered)
        });
        abilities.run(ability, &mut Turn { pawn, mover, outputs, steering, find, is_trial: false });
        if let Some((record, effects, steered)) = trial {
            pawn.parts.store_body(pawn.record, &pawn.body);
            let field =
                pawn.stage.game.layout_of(pawn.identity).first_difference(record.as_ref(), pawn.record.as_ref());
            let field = field.or((*steering != steered).then_some("movement"));
            if let Some(field) = field.or((outputs.len() != effects).then_some("effects")) {
                abilities.report_mismatch(pawn.identity, ability, field);
            }
        }
    }
}
