//! What the latest shots have left behind: recoil, and a wider spread.
//!
//! Both are kept as they were just after the last shot, with the time that they have left. So they are exact at any
//! moment within a tick, and a camera that shows them is true to the shot of a press in that frame.

use std::f32::consts::TAU;

use glam::Vec2;
use tickwire_wire::{Audience, Coding, SUB_TICKS, TickRate};

use super::sub_ticks;
use crate::game::{MAX_RECOIL, Weapon};
use crate::parts::{Column, Part};

/// The radians in one step of an aim.
const STEP: f32 = TAU / 65_536.0;
/// The steps of heat in one shot.
const SHOT: u16 = 256;

/// Angles are in an aim's steps, and times in 256ths of a tick.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Kick {
    /// What is added to the yaw and the pitch.
    recoil: [i16; 2],
    /// The weapon that fired last, to which the spread and the heat belong.
    weapon: u8,
    spread: u16,
    /// How far into its pattern of recoil that weapon is.
    heat: u16,
    /// The time until all of it has gone.
    left: u32,
    /// The last part of that time, over which it goes.
    fade: u32,
}

impl Kick {
    pub fn is_needed(weapon: &Weapon) -> bool {
        !weapon.recoil.is_empty() || weapon.spread.per_shot > 0.0
    }

    /// How much of it is left at a moment.
    fn share(&self, at: u32) -> f32 {
        (self.left.saturating_sub(at) as f32 / self.fade.max(1) as f32).min(1.0)
    }

    pub fn steps(&self, at: u32) -> [i16; 2] {
        self.recoil.map(|steps| (f32::from(steps) * self.share(at)).round() as i16)
    }

    pub fn angles(&self, at: u32) -> Vec2 {
        Vec2::from_array(self.steps(at).map(f32::from)) * STEP
    }

    pub fn spread(&self, weapon: u8, at: u32) -> f32 {
        if weapon == self.weapon { f32::from(self.spread) * STEP * self.share(at) } else { 0.0 }
    }

    pub fn add(&mut self, index: u8, weapon: &Weapon, at: u32, rate: TickRate) {
        let heat = if index == self.weapon { (f32::from(self.heat) * self.share(at)) as u16 } else { 0 };
        let place = usize::from(heat.saturating_add(SHOT / 2) / SHOT);
        let kick = weapon.recoil.get(place).or(weapon.recoil.last()).copied().unwrap_or_default();
        // Yaw grows to the left.
        let recoil = (self.angles(at) + Vec2::new(-kick.x, kick.y)).map(|angle| angle.clamp(-MAX_RECOIL, MAX_RECOIL));
        let spread = (self.spread(index, at) + weapon.spread.per_shot).min(weapon.spread.most_from_fire);
        let fade = sub_ticks(weapon.recovery.seconds, rate).max(1);
        *self = Self {
            recoil: (recoil / STEP).round().to_array().map(|steps| steps as i16),
            weapon: index,
            spread: (spread / STEP).round() as u16,
            heat: heat.saturating_add(SHOT).min(weapon.recoil.len() as u16 * SHOT),
            left: at + sub_ticks(weapon.recovery.delay, rate) + fade,
            fade,
        };
    }

    pub fn end_tick(&mut self) {
        *self = if self.left > SUB_TICKS { Self { left: self.left - SUB_TICKS, ..*self } } else { Self::default() };
    }

    const fn angle<const AXIS: usize>(name: &'static str) -> Column<Self> {
        Column {
            name,
            step: STEP as f64,
            get: |it| f64::from(it.recoil[AXIS]) * f64::from(STEP),
            set: |it, to| it.recoil[AXIS] = (to / f64::from(STEP)).round() as i16,
        }
    }
}

impl Part for Kick {
    const NAME: &str = "recoil";
    const AUDIENCE: Audience = Audience::Detail;
    const GROUPS: &[Coding] = &[Coding::changes(1, 32, 9), Coding::changes(4, 16, 6), Coding::changes(2, 32, 0)];
    const COLUMNS: &[Column<Self>] = &[
        Self::angle::<0>("recoil.yaw"),
        Self::angle::<1>("recoil.pitch"),
        Column { name: "recoil.left", step: 1.0, get: |it| it.left.into(), set: |it, to| it.left = to as u32 },
        Column { name: "recoil.fade", step: 1.0, get: |it| it.fade.into(), set: |it, to| it.fade = to as u32 },
    ];

    fn load(words: &[u32]) -> Self {
        Self {
            left: words[0],
            recoil: [words[1] as i16, words[2] as i16],
            spread: words[3] as u16,
            heat: words[4] as u16,
            weapon: words[5] as u8,
            fade: words[6],
        }
    }

    fn store(self, words: &mut [u32]) {
        let [yaw, pitch] = self.recoil.map(|steps| u32::from(steps as u16));
        let (spread, heat, weapon) = (self.spread.into(), self.heat.into(), self.weapon.into());
        words.copy_from_slice(&[self.left, yaw, pitch, spread, heat, weapon, self.fade]);
    }
}
