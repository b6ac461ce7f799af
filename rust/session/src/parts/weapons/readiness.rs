//! Spends rounds, reloads and counts down. The server runs this too, so nothing fires sooner than a weapon allows.
//!
//! Times are in 256ths of a tick, from the start of the one that is running.

use tickwire_wire::{Aim, RecordBuf, SUB_TICKS};

use super::kick::Kick;
use super::{Arsenal, Readiness, Reload, sub_ticks, ticks};
use crate::parts::animation;

/// A shot that a weapon has allowed and paid for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Round {
    pub weapon: u8,
    /// In 255ths.
    pub charge: u8,
    pub spread: f32,
    recoil: [i16; 2],
}

impl Round {
    /// Where the crosshair of a player with this aim was.
    pub fn aim(&self, aim: Aim) -> Aim {
        let (yaw, pitch) = aim.steps();
        Aim::from_steps(yaw.wrapping_add(self.recoil[0]), pitch.saturating_add(self.recoil[1]))
    }
}

impl Arsenal<'_, &mut RecordBuf> {
    pub(super) fn play(&mut self, gesture: Option<usize>) {
        if let Some(gesture) = gesture {
            animation::play(self.stage.game, self.identity, self.record, gesture);
        }
    }

    /// Fires a weapon if it is ready by then, which may start a burst.
    pub(super) fn fire_at(&mut self, weapon: u8, at: u32, charge: u8) -> Option<Round> {
        self.ready_at(weapon).filter(|&ready| ready <= at)?;
        let more = self.weapon(weapon).burst.map_or(0, |burst| burst.shots.saturating_sub(1));
        Some(self.spend(weapon, at, charge, more))
    }

    /// Fires a weapon for a script, at full charge, if it is ready within the tick.
    pub(crate) fn fire(&mut self, weapon: u8) -> Option<Round> {
        let at = self.ready_at(weapon).filter(|&at| at < SUB_TICKS)?;
        self.fire_at(weapon, at, if self.weapon(weapon).charging.is_some() { u8::MAX } else { 0 })
    }

    /// A weapon whose burst has a shot due in this tick.
    pub(crate) fn bursting(&self) -> Option<u8> {
        self.parts.weapons.guns().find_map(|(weapon, gun)| {
            let gun = gun.get(self.record.as_ref());
            (gun.burst_left > 0 && u32::from(gun.burst_wait) < SUB_TICKS).then_some(weapon)
        })
    }

    /// Fires that shot, or else ends the burst.
    pub(crate) fn go_on_with_burst(&mut self, weapon: u8) -> Option<Round> {
        let gun = self.gun(weapon);
        self.change_gun(weapon, |gun| *gun = gun.at_ease());
        let more = gun.burst_left.checked_sub(1).filter(|_| self.is_usable(weapon))?;
        Some(self.spend(weapon, gun.burst_wait.into(), gun.burst_charge, more))
    }

    fn spend(&mut self, index: u8, at: u32, charge: u8, more: u8) -> Round {
        let (weapon, rate, rack) = (self.weapon(index), self.stage.rate, &self.parts.weapons);
        let round = Round { weapon: index, charge, spread: self.spread_at(index, at), recoil: self.kick().steps(at) };
        let (interval, trigger) = (at + sub_ticks(weapon.interval, rate), self.trigger_of(index));
        if let Some(trigger) = trigger {
            rack.readiness.change(self.record, |readiness| readiness.cooldowns[trigger] = interval);
        }
        self.change_gun(index, |gun| {
            *gun = gun.at_ease();
            gun.wait = if weapon.cooldown > 0.0 { at + sub_ticks(weapon.cooldown, rate) } else { 0 };
            gun.wait = if trigger.is_none() { gun.wait.max(interval) } else { gun.wait };
            if let Some(burst) = weapon.burst.filter(|_| more > 0) {
                gun.burst_wait = (at + sub_ticks(burst.interval, rate)) as u16;
                (gun.burst_left, gun.burst_charge) = (more, charge);
            }
        });
        if Kick::is_needed(weapon) {
            rack.kick.change(self.record, |kick| kick.add(index, weapon, at, rate));
        }
        if let Some(rounds) = self.ammo(index) {
            self.set_ammo(index, rounds - 1);
        }
        if self.readiness().reload.is_some_and(|reload| reload.weapon == index) {
            self.stop_reload();
        }
        self.play(weapon.fire_gesture);
        round
    }

    fn set_reload(&mut self, reload: Option<Reload>) {
        self.parts.weapons.readiness.change(self.record, |readiness| readiness.reload = reload);
        self.parts.hand.change(self.record, |hand| hand.is_reloading = reload.is_some());
    }

    /// Starts a reload if there is room and none is under way, and says whether it did.
    pub fn reload(&mut self, weapon: u8) -> bool {
        let Some(seconds) = self.weapon(weapon).ammo.as_ref().and_then(|ammo| ammo.reload_seconds) else {
            return false;
        };
        let can = self.readiness().reload.is_none()
            && self.record.is_alive()
            && self.is_drawn(weapon)
            && self.refill(weapon) > 0
            && self.owns(weapon);
        if can {
            self.set_reload(Some(Reload { weapon, ticks_left: ticks(seconds, self.stage.rate).max(1).into() }));
            self.play(self.weapon(weapon).reload_gesture);
        }
        can
    }

    pub(super) fn stop_reload(&mut self) {
        let Some(reload) = self.readiness().reload else { return };
        self.set_reload(None);
        if let Some(gesture) = self.weapons().get(usize::from(reload.weapon)).and_then(|it| it.reload_gesture) {
            animation::stop(self.stage.game, self.identity, self.record, gesture);
        }
    }

    /// Moves a reload on, before anything fires in the tick.
    pub(crate) fn begin_tick(&mut self) {
        let Some(Reload { weapon, ticks_left }) = self.readiness().reload else { return };
        self.set_reload((ticks_left > 1).then_some(Reload { weapon, ticks_left: ticks_left - 1 }));
        let ammo = self.weapons().get(usize::from(weapon)).and_then(|weapon| weapon.ammo.as_ref());
        let Some(ammo) = ammo.filter(|_| ticks_left == 1) else { return };
        let count = self.refill(weapon).min(if ammo.reloads_singly { 1 } else { i64::MAX });
        self.set_ammo(weapon, self.ammo(weapon).unwrap_or(0).saturating_add(count));
        self.set_reserve(weapon, self.reserve(weapon).unwrap_or(0) - count);
        if ammo.reloads_singly {
            self.reload(weapon);
        }
    }

    /// Reloads what is empty, or all that `is_asked` for, and counts every wait down.
    pub(crate) fn end_tick(&mut self, is_asked: bool) {
        for (index, _) in self.owned().filter(|(_, weapon)| weapon.ammo.is_some()) {
            let weapon = self.weapon(index);
            if self.is_drawn(index)
                && (is_asked || self.ammo(index) == Some(0))
                && weapon.trigger.is_none_or(|trigger| self.on_trigger(trigger) == Some(index))
            {
                self.reload(index);
            }
        }
        let rack = &self.parts.weapons;
        rack.readiness.change(self.record, |it| it.cooldowns = it.cooldowns.map(|wait| wait.saturating_sub(SUB_TICKS)));
        rack.kick.change(self.record, Kick::end_tick);
        self.change_kit(|kit| {
            (kit.drawing, kit.blocked) = (kit.drawing.saturating_sub(1), kit.blocked.saturating_sub(1))
        });
        for (_, gun) in rack.guns() {
            gun.change(self.record, |gun| {
                gun.wait = gun.wait.saturating_sub(SUB_TICKS);
                gun.burst_wait = gun.burst_wait.saturating_sub(SUB_TICKS as u16);
            });
        }
    }

    /// Whether another tick would change nothing.
    pub(crate) fn is_at_rest(&self) -> bool {
        let mut guns = self.parts.weapons.guns().map(|(weapon, _)| self.gun(weapon));
        self.readiness() == Readiness::default()
            && self.kick() == Kick::default()
            && (self.kit().drawing, self.kit().blocked) == (0, 0)
            && guns.all(|gun| gun.wait == 0 && gun.burst_left == 0)
            && !self.owned().any(|(it, _)| self.is_drawn(it) && self.ammo(it) == Some(0) && self.refill(it) > 0)
    }
}
