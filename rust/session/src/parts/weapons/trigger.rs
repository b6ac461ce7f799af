//! Turns one command's presses, holds and releases into shots, each at its own moment, aim and view.

use tickwire_wire::{Aim, Button, Command, RecordBuf, SUB_TICKS, ViewTime};

use super::{Arsenal, Round, TRIGGERS};
use crate::buttons::BuiltInButtons;
use crate::game::Weapon;
use crate::step::{Output, Pawn, Pull, has_room};

impl Pawn<'_> {
    pub fn arsenal(&mut self) -> Arsenal<'_, &mut RecordBuf> {
        let Self { stage, identity, kind, parts, .. } = *self;
        Arsenal { stage, identity, kind, parts, record: self.record }
    }

    /// A shot that leaves from where its eye is now.
    fn pull(&self, round: Round, aim: Aim, view: ViewTime) -> Output {
        Output::Pulled(Pull::along(round, self.eye(aim.yaw()), aim, view))
    }
}

pub(crate) fn operate(pawn: &mut Pawn, outputs: &mut Vec<Output>) {
    let (command, kind) = (pawn.command, pawn.kind);
    if kind.weapons.is_empty() {
        return;
    }
    pawn.arsenal().follow(command.selection);
    pawn.arsenal().begin_tick();
    fire_bursts(pawn, outputs);
    for trigger in TRIGGERS {
        if let Some(index) = pawn.arsenal().on_trigger(trigger) {
            Grip { pawn, outputs, command, trigger, index, weapon: &kind.weapons[usize::from(index)] }.work();
        }
    }
    pawn.arsenal().end_tick(command.pressed.has(Button::RELOAD));
}

fn fire_bursts(pawn: &mut Pawn, outputs: &mut Vec<Output>) {
    let (command, kind) = (pawn.command, pawn.kind);
    while let Some(weapon) = pawn.arsenal().bursting().filter(|&weapon| has_room(kind, outputs, weapon)) {
        let round = pawn.arsenal().go_on_with_burst(weapon);
        outputs.extend(round.map(|round| pawn.pull(round, command.shot_aim(), command.view)));
    }
}

/// One weapon during one command. Times are in 256ths of the tick.
struct Grip<'a, 'b> {
    pawn: &'a mut Pawn<'b>,
    outputs: &'a mut Vec<Output>,
    command: &'b Command,
    trigger: Button,
    index: u8,
    weapon: &'b Weapon,
}

impl Grip<'_, '_> {
    fn work(&mut self) {
        let Self { command, trigger, .. } = *self;
        let events = command.events.iter().filter(|event| event.button == trigger);
        let was_held = events.clone().next().map_or(command.held.has(trigger), |first| !first.pressed);
        let mut held_since = was_held.then_some(0);
        // A press or a release without an event comes from a bot, or from a command that a backlog dropped.
        let is_bare_press = command.pressed.has(trigger) && !events.clone().any(|event| event.pressed);
        if is_bare_press {
            self.press(0, command.shot_aim(), command.view);
        }
        if !was_held && (is_bare_press || self.charged() > 0) {
            self.release(0, command.shot_aim(), command.view);
        }
        for event in events {
            let at = event.fraction.into();
            held_since.into_iter().for_each(|since| self.hold(since, at));
            match (event.pressed, held_since) {
                (true, _) => self.press(at, event.aim, event.view),
                (false, Some(_)) => self.release(at, event.aim, event.view),
                (false, None) => {}
            }
            held_since = event.pressed.then_some(at);
        }
        held_since.into_iter().for_each(|since| self.hold(since, SUB_TICKS));
    }

    fn charged(&mut self) -> u32 {
        self.pawn.arsenal().gun(self.index).charged
    }

    fn set_charged(&mut self, charged: u32) {
        self.pawn.arsenal().change_gun(self.index, |gun| gun.charged = charged);
    }

    fn press(&mut self, at: u32, aim: Aim, view: ViewTime) {
        if self.weapon.charging.is_none() {
            self.fire(at, aim, view, 0);
        }
    }

    fn release(&mut self, at: u32, aim: Aim, view: ViewTime) {
        let Some(charging) = self.weapon.charging else { return };
        let charge = self.pawn.arsenal().charge(self.index);
        self.set_charged(0);
        if charge >= charging.least {
            self.fire(at, aim, view, (charge * f32::from(u8::MAX)) as u8);
        }
    }

    /// Charges the weapon from when it is ready. An automatic one fires as soon as it is full, or needs no charge.
    fn hold(&mut self, mut since: u32, until: u32) {
        let charges = self.weapon.charging.is_some();
        while charges || self.weapon.automatic {
            let Some(ready) = self.pawn.arsenal().ready_at(self.index) else { return self.set_charged(0) };
            let full = if charges { self.pawn.arsenal().full_charge(self.index) } else { 0 };
            let (from, charged) = (since.max(ready), self.charged().min(full));
            since = from.saturating_add(full - charged);
            if !self.weapon.automatic || since >= until {
                return self.set_charged(full.min(charged + until.saturating_sub(from)));
            }
            if !self.fire(since, self.command.shot_aim(), self.command.view, if charges { u8::MAX } else { 0 }) {
                return;
            }
        }
    }

    /// Fires if the weapon allows. The shot leaves from where the last completed tick left the shooter.
    fn fire(&mut self, at: u32, aim: Aim, view: ViewTime, charge: u8) -> bool {
        if !has_room(self.pawn.kind, self.outputs, self.index) {
            return false;
        }
        let Some(round) = self.pawn.arsenal().fire_at(self.index, at, charge) else { return false };
        self.outputs.push(self.pawn.pull(round, aim, view));
        fire_bursts(self.pawn, self.outputs);
        true
    }
}
