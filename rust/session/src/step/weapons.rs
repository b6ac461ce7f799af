//! Switches, reloads and fires weapons. The server runs this too, so no command can fire faster than a weapon allows.

use tickwire_sim::{Flight, aim_direction};
use tickwire_wire::{Aim, Button, Flag, SUB_TICKS, Value, ValueType, ViewTime, word};

use super::{Deed, Firing, Pawn, blasts, play_gesture};
use crate::game::{Ammo, Weapon};

const TRIGGERS: [Button; 2] = [Button::FIRE, Button::ALT_FIRE];
/// The reload word holds the weapon above this bit, and the ticks left below it.
const RELOAD_SHIFT: u32 = 12;

pub(super) fn operate(pawn: &mut Pawn, deeds: &mut Vec<Deed>) {
    if pawn.kind.weapons.is_empty() {
        return;
    }
    switch(pawn);
    finish_reload(pawn);
    for trigger in TRIGGERS {
        let ready_at = pawn.record.0[word::COOLDOWNS][trigger.index()];
        let ready_at = match in_hand(pawn, trigger) {
            Some((index, weapon)) => {
                let mut hand = Hand { pawn, deeds, index, weapon, ready_at };
                hand.pull();
                hand.reload_if_wanted();
                hand.ready_at
            }
            None => ready_at,
        };
        pawn.record.0[word::COOLDOWNS][trigger.index()] = ready_at.saturating_sub(SUB_TICKS);
    }
    let is_reloading = pawn.record.0[word::RELOAD] != 0;
    pawn.record.set(Flag::Reloading, is_reloading);
}

fn in_hand<'a>(pawn: &Pawn<'a>, trigger: Button) -> Option<(u8, &'a Weapon)> {
    let fits = |weapon: &Weapon| weapon.slot.is_none_or(|slot| slot == pawn.record.weapon_slot());
    (0..).zip(&pawn.kind.weapons).find(|(_, weapon)| weapon.trigger == trigger && fits(weapon))
}

/// Takes a slot that has a weapon in hand. The cooldowns stay, so switching never fires sooner.
fn switch(pawn: &mut Pawn) {
    let slot = pawn.command.weapon_slot;
    if slot != pawn.record.weapon_slot() && pawn.kind.weapons.iter().any(|weapon| weapon.slot == Some(slot)) {
        pawn.record.set_weapon_slot(slot);
        if std::mem::take(&mut pawn.record.0[word::RELOAD]) != 0 {
            (pawn.record.0[word::GESTURE], pawn.record.0[word::GESTURE_AGE]) = (0, 0);
        }
    }
}

fn rounds(pawn: &Pawn, field: usize) -> i64 {
    pawn.stage.game.layout_of(pawn.identity).words_of(field, pawn.record.as_ref())[0].into()
}

fn add_rounds(pawn: &mut Pawn, field: usize, count: i64) {
    let total = Value::Int(rounds(pawn, field) + count);
    pawn.stage.game.layout_of(pawn.identity).set(field, pawn.record, &total).expect("ammo fields are whole numbers");
}

/// How many rounds a reload would add.
fn refill(pawn: &Pawn, ammo: &Ammo) -> i64 {
    let ValueType::Int { max, .. } = pawn.kind.fields[ammo.field].value_type else { return 0 };
    (max - rounds(pawn, ammo.field)).min(ammo.reserve.map_or(max, |reserve| rounds(pawn, reserve)))
}

fn finish_reload(pawn: &mut Pawn) {
    let reload = &mut pawn.record.0[word::RELOAD];
    if *reload % (1 << RELOAD_SHIFT) > 1 {
        *reload -= 1;
    } else if *reload != 0 {
        let weapon = pawn.kind.weapons.get((std::mem::take(reload) >> RELOAD_SHIFT) as usize);
        if let Some(ammo) = weapon.and_then(|weapon| weapon.ammo.as_ref()) {
            let count = refill(pawn, ammo);
            add_rounds(pawn, ammo.field, count);
            ammo.reserve.into_iter().for_each(|reserve| add_rounds(pawn, reserve, -count));
        }
    }
}

/// One weapon during one command. Times are in 256ths of the tick.
struct Hand<'a, 'b> {
    pawn: &'a mut Pawn<'b>,
    deeds: &'a mut Vec<Deed>,
    index: u8,
    weapon: &'b Weapon,
    ready_at: u32,
}

impl Hand<'_, '_> {
    fn pull(&mut self) {
        let (command, trigger) = (self.pawn.command, self.weapon.trigger);
        let events = command.events.iter().filter(|event| event.button == trigger);
        let was_held = events.clone().next().map_or(command.held.has(trigger), |first| !first.pressed);
        let mut held_since = was_held.then_some(0);
        // A press without an event comes from a bot, or from a command that a backlog dropped.
        if command.pressed.has(trigger) && !events.clone().any(|event| event.pressed) {
            self.fire(0, command.aim, command.view);
        }
        for event in events {
            let at = event.fraction.into();
            self.hold(held_since, at);
            held_since = event.pressed.then_some(at);
            if event.pressed {
                self.fire(at, event.aim, event.view);
            }
        }
        self.hold(held_since, SUB_TICKS);
    }

    fn hold(&mut self, since: Option<u32>, until: u32) {
        let (Some(since), command) = (since.filter(|_| self.weapon.automatic), self.pawn.command) else { return };
        while self.ready_at.max(since) < until && self.fire(self.ready_at.max(since), command.aim, command.view) {}
    }

    fn is_reloading(&self) -> bool {
        let reload = self.pawn.record.0[word::RELOAD];
        reload != 0 && reload >> RELOAD_SHIFT == self.index.into()
    }

    /// Fires if the weapon allows. The shot leaves from where the last completed tick left the shooter.
    fn fire(&mut self, at: u32, aim: Aim, view: ViewTime) -> bool {
        let is_empty = self.weapon.ammo.as_ref().is_some_and(|ammo| rounds(self.pawn, ammo.field) == 0);
        if at < self.ready_at || is_empty || self.is_reloading() {
            return false;
        }
        let (pawn, weapon) = (&mut *self.pawn, self.weapon);
        self.ready_at = at + (weapon.interval * (pawn.stage.rate.per_second() * SUB_TICKS) as f32).round() as u32;
        weapon.ammo.iter().for_each(|ammo| add_rounds(pawn, ammo.field, -1));
        weapon.fire_gesture.into_iter().for_each(|gesture| play_gesture(pawn.record, gesture));
        let origin = pawn.movement.eye(pawn.body.position, pawn.body.crouched);
        let direction = aim_direction(aim.yaw(), aim.pitch());
        let own_blast = weapon.projectile.as_ref().and_then(|ballistics| {
            blasts::schedule(pawn, self.index, ballistics, Flight::new(origin, direction * ballistics.speed))
        });
        self.deeds.push(Deed::Fired(Firing { weapon: self.index, origin, direction, view, own_blast }));
        true
    }

    /// Starts a reload on request, or when the weapon is empty.
    fn reload_if_wanted(&mut self) {
        let pawn = &mut *self.pawn;
        let Some(ammo @ &Ammo { reload_seconds: Some(seconds), .. }) = self.weapon.ammo.as_ref() else { return };
        let wanted = pawn.command.pressed.has(Button::RELOAD) || rounds(pawn, ammo.field) == 0;
        if wanted && pawn.record.0[word::RELOAD] == 0 && refill(pawn, ammo) > 0 {
            let ticks = ((seconds * pawn.stage.rate.per_second() as f32).round() as u32).max(1);
            pawn.record.0[word::RELOAD] = u32::from(self.index) << RELOAD_SHIFT | ticks;
            self.weapon.reload_gesture.into_iter().for_each(|gesture| play_gesture(pawn.record, gesture));
        }
    }
}
