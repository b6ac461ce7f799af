//! Runs the player's own commands ahead of the server, and replays them when a snapshot disagrees.

use std::time::Duration;

use glam::Vec3;
use tickwire_wire::{Command, CommandNumber, Entity, Identity, RecordBuf, SUB_TICKS, ViewTime};

use super::bodies::{PredictedBodies, Verdict};
use super::received::Received;
use super::smoothing::Smoothing;
use crate::game::Game;
use crate::moment::{Seen, Stage};
use crate::parts::{Arsenal, Part, Parts, Slot};
use crate::rigid::{Present, Sight};
use crate::settings::MAX_REPLAY;
use crate::step::{Abilities, Stepper};

/// More than the most commands that are ever replayed, and a power of two so that it holds across the wrap.
const KEPT_COMMANDS: usize = 256;

#[derive(Debug, Default)]
struct Kept {
    command: Option<Command>,
    /// The state after the command, if it was predicted.
    after: RecordBuf,
    is_predicted: bool,
}

/// What a snapshot did to the prediction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Outcome {
    /// If the server's state was not the predicted one, how far apart their positions were. Spawns and teleports are
    /// no corrections.
    pub correction: Option<f32>,
    pub snapped: bool,
    /// Whether the character is new, or was teleported by the server, so that the player should face its way.
    pub was_placed: bool,
    pub bodies: Verdict,
    pub has_replayed: bool,
}

/// What a step needs from outside.
pub(crate) struct Surroundings<'a> {
    pub stage: Stage<'a>,
    pub received: &'a Received,
    pub abilities: &'a mut dyn Abilities,
}

pub(crate) struct Prediction {
    /// The entity that is being predicted.
    pub identity: Option<Identity>,
    /// The one that was predicted before it.
    pub last: Option<Identity>,
    /// Its state after the newest command.
    pub current: RecordBuf,
    /// Its state if the tick in progress ended now.
    pub preview: RecordBuf,
    pub smoothing: Smoothing,
    pub stepper: Stepper,
    pub bodies: PredictedBodies,
    kept: Vec<Kept>,
    first: CommandNumber,
    newest: CommandNumber,
}

impl Prediction {
    pub fn new(first: CommandNumber, check_abilities: bool) -> Self {
        Self {
            identity: None,
            last: None,
            current: RecordBuf::default(),
            preview: RecordBuf::default(),
            smoothing: Smoothing::default(),
            stepper: Stepper::new(check_abilities),
            bodies: PredictedBodies::default(),
            kept: (0..KEPT_COMMANDS).map(|_| Kept::default()).collect(),
            first,
            newest: first - 1,
        }
    }

    /// One of the character's parts, after the newest command.
    pub fn part<T: Part>(&self, game: &Game, slot: impl FnOnce(&Parts) -> Slot<T>) -> T {
        self.identity.map_or_else(T::default, |identity| slot(game.parts_of(identity)).get(self.current.as_ref()))
    }

    /// The character's weapons, after the newest command.
    pub fn arsenal<'a>(&'a self, stage: Stage<'a>) -> Option<Arsenal<'a>> {
        Arsenal::new(stage, self.identity?, &self.current)
    }

    pub fn newest_command(&self) -> CommandNumber {
        self.newest
    }

    /// The predicted rigid bodies where a frame draws them, `fraction` of the way through a tick.
    pub fn bodies_as_drawn<'a>(&'a self, received: &'a Received, fraction: f32) -> Option<Present<'a>> {
        let sight = (self.identity?.id, self.current.position(), (fraction * SUB_TICKS as f32) as u8);
        self.bodies.present(received, self.newest, Some(sight))
    }

    /// The same for the frame that the newest command was aimed in.
    pub fn bodies_as_aimed_at<'a>(&'a self, received: &'a Received) -> Option<Present<'a>> {
        let fraction = Sight::fraction_of(self.kept[slot(self.newest)].command.as_ref()?);
        self.bodies.present(received, self.newest - 1, Some((self.identity?.id, self.current.position(), fraction)))
    }

    /// What a command saw, if it is still kept. Those after it saw nothing older.
    pub fn view_of(&self, number: CommandNumber) -> Option<ViewTime> {
        self.kept[slot(number)].command.as_ref().filter(|command| command.number == number).map(|command| command.view)
    }

    /// Runs the next command, and returns the metres moved. The stepper then holds its outputs.
    pub fn run(&mut self, world: &mut Surroundings, command: &Command) -> f32 {
        self.newest = command.number;
        self.kept[slot(command.number)].command = Some(command.clone());
        self.predict(world, command.number)
    }

    fn predict(&mut self, world: &mut Surroundings, number: CommandNumber) -> f32 {
        let kept = &mut self.kept[slot(number)];
        kept.is_predicted = self.identity.is_some();
        let Some((identity, command)) = self.identity.zip(kept.command.as_ref()) else { return 0.0 };
        let sight = (identity.id, self.current.position(), Sight::fraction_of(command));
        let [present, drawn] = [None, Some(sight)].map(|sight| self.bodies.present(world.received, number - 1, sight));
        let sights = |view| world.received.world(world.stage, view).with(drawn.as_ref());
        let is_overruled = |seen: &Seen| world.received.is_overruled(world.stage, seen);
        let standing = sights(command.view).with(present.as_ref()).without(&is_overruled);
        let was_grounded = world.stage.game.parts_of(identity).stance.get(self.current.as_ref()).grounded;
        let moved = self.stepper.step(standing, &sights, identity, &mut self.current, command, world.abilities);
        self.bodies.step(
            world.stage,
            world.received,
            number,
            (identity, &mut self.current),
            (self.stepper.tried, was_grounded),
        );
        kept.after.copy_from(self.current.as_ref());
        moved
    }

    /// Compares the newest snapshot with what was predicted for its command, and replays from it if they differ.
    pub fn reconcile(&mut self, world: &mut Surroundings, own: Option<Entity>, interval: Duration) -> Outcome {
        if self.identity.is_some() && self.identity != own.map(|own| own.identity) {
            self.last = self.identity;
        }
        let applied = world.received.header.last_command.unwrap_or(self.first - 1);
        let bodies = self.bodies.compare(world.stage, world.received, own, applied);
        let Some(Entity { identity, record }) = own else {
            self.identity = None;
            return Outcome::default();
        };
        let parts = world.stage.game.parts_of(identity);
        let thresholds = &world.stage.game.spec().thresholds;
        let is_same = self.identity.replace(identity) == Some(identity);
        let (to_replay, kept) = (self.newest - applied, &mut self.kept[slot(applied)]);
        let is_comparable =
            is_same && kept.is_predicted && kept.command.as_ref().is_some_and(|each| each.number == applied);
        if is_comparable {
            parts.animation.adopt_lag(&mut kept.after, record);
        }
        // The position at the head of a rigid body's record is part of its state, and no mere output.
        let agrees = is_comparable
            && kept.after.agrees_with(record)
            && (!parts.is_rigid() || kept.after.position() == record.position());
        if agrees && bodies == Verdict::Agrees {
            self.smoothing.correct(Vec3::ZERO, 0.0, thresholds, interval);
            return Outcome::default();
        }
        // Until a command has run, nothing was predicted that could be wrong.
        let bodies = if is_comparable { bodies } else { Verdict::OtherBodies };
        let correction = (is_comparable && !agrees && !kept.after.is_teleport_from(record))
            .then(|| parts.body_of(kept.after.as_ref()).position.distance(parts.body_of(record).position));
        kept.after.copy_from(record);

        let before = is_same.then(|| (parts.body_of(self.current.as_ref()).position, self.current.teleports()));
        self.current.copy_from(record);
        let can_replay = (0..world.stage.rate.scale(MAX_REPLAY)).contains(&to_replay);
        self.bodies.rewind(world.stage, if can_replay { applied } else { self.newest });
        if can_replay {
            (1..=to_replay).for_each(|ahead| _ = self.predict(world, applied + ahead));
        } else {
            self.kept.iter_mut().for_each(|kept| kept.is_predicted = false);
        }

        let jump = before.filter(|(_, teleports)| *teleports == self.current.teleports());
        let jump = jump.map(|(position, _)| position - parts.body_of(self.current.as_ref()).position);
        let snapped = match jump {
            Some(jump) if can_replay => self.smoothing.correct(
                jump,
                correction.unwrap_or(if agrees { 0.0 } else { jump.length() }),
                thresholds,
                interval,
            ),
            _ => {
                self.smoothing = Smoothing::default();
                jump.is_some_and(|jump| jump != Vec3::ZERO)
            }
        };
        Outcome { correction, snapped, was_placed: jump.is_none(), bodies, has_replayed: can_replay }
    }

    /// Where to draw the character, `fraction` of the way through the tick that `pending` will end. Running that
    /// command early is what makes input show on the very next frame.
    pub fn draw(&mut self, world: &mut Surroundings, pending: &Command, view: ViewTime, fraction: f32) -> Option<Vec3> {
        let is_overruled = |seen: &Seen| world.received.is_overruled(world.stage, seen);
        let (identity, present) = (self.identity?, self.bodies.present(world.received, self.newest, None));
        let seen = world.received.world(world.stage, view).with(present.as_ref()).without(&is_overruled);
        self.preview.copy_from(self.current.as_ref());
        self.stepper.hold_fire = true;
        self.stepper.step(seen, &|_: ViewTime| seen, identity, &mut self.preview, pending, world.abilities);
        self.stepper.hold_fire = false;
        if self.preview.is_teleport_from(self.current.as_ref()) {
            self.preview.copy_from(self.current.as_ref());
        }
        let parts = world.stage.game.parts_of(identity);
        let carried = parts.ride.get(self.current.as_ref()).and_then(|ride| {
            // A predicted body is drawn from where the last command met it to where the next one will.
            let is_ghost = |solid: &Seen| !present.as_ref().is_some_and(|it| it.has(world.stage.game, *solid));
            let solid = seen.find(ride.solid).filter(|solid| ride.is_on(solid) && is_ghost(solid))?;
            Some(solid.placement(world.stage).to_world(ride.place))
        });
        let from = carried.unwrap_or(parts.body_of(self.current.as_ref()).position);
        Some(from.lerp(parts.body_of(self.preview.as_ref()).position, fraction) + self.smoothing.offset())
    }
}

fn slot(number: CommandNumber) -> usize {
    number.0 as usize % KEPT_COMMANDS
}
