//! Switches, reloads and fires weapons. The server runs this too, so no command can fire faster than a weapon allows.

use tickwire_sim::aim_direction;
use tickwire_wire::{Aim, Audience, Button, Coding, SELECTIONS, SUB_TICKS, Value, ViewTime};

use super::{Column, Part, animation};
use crate::buttons::BuiltInButtons;
use crate::game::{Ammo, Weapon};
use crate::step::{Firing, Launching, Output, Pawn};

/// How many weapon slots there are.
pub const WEAPON_SLOTS: usize = SELECTIONS;
const SLOT_BITS: u32 = WEAPON_SLOTS.ilog2();
const TRIGGERS: [Button; 2] = [Button::FIRE, Button::ALT_FIRE];
const RELOAD_BITS: u32 = 12;

/// What everyone sees of a character's weapons.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hand {
    /// The weapon slot in hand.
    pub slot: u8,
    /// Whether it is reloading.
    pub is_reloading: bool,
}

impl Part for Hand {
    const NAME: &str = "weapon";
    const AUDIENCE: Audience = Audience::Public;
    const GROUPS: &[Coding] = &[Coding::whole(1, SLOT_BITS + 1)];
    const COLUMNS: &[Column<Self>] = &[
        Column { name: "weapon_slot", step: 1.0, get: |it| it.slot.into(), set: |it, to| it.slot = to as u8 },
        Column {
            name: "reloading",
            step: 1.0,
            get: |it| it.is_reloading.into(),
            set: |it, to| it.is_reloading = to != 0.0,
        },
    ];

    fn load(words: &[u32]) -> Self {
        Self { slot: (words[0] >> 1) as u8, is_reloading: words[0] & 1 != 0 }
    }

    fn store(self, words: &mut [u32]) {
        words[0] = (u32::from(self.slot) % WEAPON_SLOTS as u32) << 1 | u32::from(self.is_reloading);
    }
}

#[derive(Clone, Copy, Debug)]
struct Reload {
    weapon: u8,
    ticks_left: u32,
}

/// When a character's weapons can next fire.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Readiness {
    /// For each trigger, the 256ths of a tick until it may shoot again.
    cooldowns: [u32; 2],
    reload: Option<Reload>,
}

impl Part for Readiness {
    const NAME: &str = "weapon state";
    const AUDIENCE: Audience = Audience::Detail;
    const GROUPS: &[Coding] = &[Coding::changes(2, 24, 8), Coding::changes(1, RELOAD_BITS + 5, 3)];

    fn load(words: &[u32]) -> Self {
        let reload = Reload { weapon: (words[2] >> RELOAD_BITS) as u8, ticks_left: words[2] % (1 << RELOAD_BITS) };
        Self { cooldowns: [words[0], words[1]], reload: (reload.ticks_left > 0).then_some(reload) }
    }

    fn store(self, words: &mut [u32]) {
        let reload = self.reload.map_or(0, |reload| u32::from(reload.weapon) << RELOAD_BITS | reload.ticks_left);
        words.copy_from_slice(&[self.cooldowns[0], self.cooldowns[1], reload]);
    }
}

pub(crate) fn operate(pawn: &mut Pawn, outputs: &mut Vec<Output>) {
    let weapons = &pawn.kind.weapons;
    if weapons.is_empty() {
        return;
    }
    let Readiness { mut cooldowns, mut reload } = pawn.parts.weapons.get(pawn.record.as_ref());
    let mut slot = pawn.parts.hand.get(pawn.record.as_ref()).slot;
    // The cooldowns outlast a switch, so switching never fires sooner.
    if slot != pawn.command.selection && weapons.iter().any(|weapon| weapon.slot == Some(pawn.command.selection)) {
        slot = pawn.command.selection;
        if let Some(gesture) = reload.take().and_then(|it| weapons.get(usize::from(it.weapon))?.reload_gesture) {
            animation::stop(pawn.stage.game, pawn.identity, pawn.record, gesture);
        }
    }
    reload = reload.and_then(|reload| advance_reload(pawn, reload));
    for (trigger, ready_at) in TRIGGERS.into_iter().zip(&mut cooldowns) {
        let is_in_hand = |weapon: &Weapon| weapon.trigger == trigger && weapon.slot.is_none_or(|own| own == slot);
        if let Some((index, weapon)) = (0..).zip(weapons).find(|(_, weapon)| is_in_hand(weapon)) {
            let mut grip = Grip { pawn, outputs, index, weapon, ready_at, reload: &mut reload };
            grip.pull();
            grip.reload_if_wanted();
        }
        *ready_at = ready_at.saturating_sub(SUB_TICKS);
    }
    pawn.parts.hand.set(pawn.record, Hand { slot, is_reloading: reload.is_some() });
    pawn.parts.weapons.set(pawn.record, Readiness { cooldowns, reload });
}

fn rounds(pawn: &Pawn, field: usize) -> i64 {
    match pawn.stage.game.layout_of(pawn.identity).get(field, pawn.record.as_ref()) {
        Value::Int(rounds) => rounds.max(0),
        _ => 0,
    }
}

fn add_rounds(pawn: &mut Pawn, field: usize, count: i64) {
    let total = Value::Int(rounds(pawn, field).saturating_add(count));
    pawn.stage.game.layout_of(pawn.identity).set(field, pawn.record, &total).expect("ammo fields are whole numbers");
}

/// How many rounds a reload would add.
fn refill(pawn: &Pawn, ammo: &Ammo) -> i64 {
    let room = ammo.magazine(pawn.kind).map_or(0, |size| (size - rounds(pawn, ammo.field)).max(0));
    ammo.reserve.map_or(room, |reserve| room.min(rounds(pawn, reserve)))
}

/// Returns the reload, unless this tick finishes it.
fn advance_reload(pawn: &mut Pawn, reload: Reload) -> Option<Reload> {
    if reload.ticks_left > 1 {
        return Some(Reload { ticks_left: reload.ticks_left - 1, ..reload });
    }
    let ammo = pawn.kind.weapons.get(usize::from(reload.weapon))?.ammo.as_ref()?;
    let count = refill(pawn, ammo);
    add_rounds(pawn, ammo.field, count);
    ammo.reserve.into_iter().for_each(|reserve| add_rounds(pawn, reserve, -count));
    None
}

/// One weapon during one command. Times are in 256ths of the tick.
struct Grip<'a, 'b> {
    pawn: &'a mut Pawn<'b>,
    outputs: &'a mut Vec<Output>,
    index: u8,
    weapon: &'b Weapon,
    ready_at: &'a mut u32,
    reload: &'a mut Option<Reload>,
}

impl Grip<'_, '_> {
    fn pull(&mut self) {
        let (command, trigger) = (self.pawn.command, self.weapon.trigger);
        let events = command.events.iter().filter(|event| event.button == trigger);
        let was_held = events.clone().next().map_or(command.held.has(trigger), |first| !first.pressed);
        let mut held_since = was_held.then_some(0);
        // A press without an event comes from a bot, or from a command that a backlog dropped.
        if command.pressed.has(trigger) && !events.clone().any(|event| event.pressed) {
            self.fire(0, command.shot_aim(), command.view);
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
        while since.max(*self.ready_at) < until
            && self.fire(since.max(*self.ready_at), command.shot_aim(), command.view)
        {}
    }

    /// Fires if the weapon allows. The shot leaves from where the last completed tick left the shooter.
    fn fire(&mut self, at: u32, aim: Aim, view: ViewTime) -> bool {
        let is_empty = self.weapon.ammo.as_ref().is_some_and(|ammo| rounds(self.pawn, ammo.field) == 0);
        if at < *self.ready_at || is_empty || self.reload.is_some_and(|reload| reload.weapon == self.index) {
            return false;
        }
        let (pawn, weapon) = (&mut *self.pawn, self.weapon);
        *self.ready_at = at + (weapon.interval * (pawn.stage.rate.per_second() * SUB_TICKS) as f32).round() as u32;
        weapon.ammo.iter().for_each(|ammo| add_rounds(pawn, ammo.field, -1));
        weapon.fire_gesture.into_iter().for_each(|gesture| pawn.play_gesture(gesture));
        let origin = pawn.eye(aim.yaw());
        let direction = aim_direction(aim.yaw(), aim.pitch());
        if let Some(projectile) = &weapon.projectile {
            pawn.launch(Launching::new(self.index, origin, direction * projectile.ballistics.speed), self.outputs);
            return true;
        }
        let player = pawn.parts.control.get(pawn.record.as_ref()).player().unwrap_or(pawn.identity.id);
        self.outputs.push(Output::Fired(Firing { weapon: self.index, origin, direction, player, view }));
        true
    }

    /// Starts a reload on request, or when the weapon is empty.
    fn reload_if_wanted(&mut self) {
        let pawn = &mut *self.pawn;
        let Some(ammo @ &Ammo { reload_seconds: Some(seconds), .. }) = self.weapon.ammo.as_ref() else { return };
        let wanted = pawn.command.pressed.has(Button::RELOAD) || rounds(pawn, ammo.field) == 0;
        if wanted && self.reload.is_none() && refill(pawn, ammo) > 0 {
            let ticks_left = ((seconds * pawn.stage.rate.per_second() as f32).round() as u32).max(1);
            *self.reload = Some(Reload { weapon: self.index, ticks_left });
            self.weapon.reload_gesture.into_iter().for_each(|gesture| pawn.play_gesture(gesture));
        }
    }
}
