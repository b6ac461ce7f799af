//! What a bot does with its weapons: which it holds, and how it works a trigger.

use glam::{Vec2, Vec3};
use tickwire_sim::Target;
use tickwire_wire::Button;

use crate::buttons::BuiltInButtons;
use crate::parts::Arsenal;

/// How much better another weapon must suit the distance for a bot to change to it, so that it does not dither.
const MARGIN: f32 = 1.5;
/// How ill a weapon that names no distance suits any, as the ratio to a distance that it might have named.
const INDIFFERENT: f32 = 2.0;
/// How much of its recoil a bot pulls against.
const STEADINESS: f32 = 0.75;

/// How far away the target is that a bot fires at, which is the one nearest to its aim.
pub(super) fn distance_along(eye: Vec3, aim: Vec3, targets: &[Target], is_firing: bool) -> Option<f32> {
    let ways = targets.iter().take_while(|_| is_firing).map(|target| target.position - eye);
    ways.max_by(|a, b| a.normalize_or_zero().dot(aim).total_cmp(&b.normalize_or_zero().dot(aim))).map(Vec3::length)
}

impl Arsenal<'_> {
    /// The slot that a bot asks for, having asked for one before, with a target so far away.
    pub(crate) fn slot_for_bot(&self, asked: u8, distance: Option<f32>) -> u8 {
        let asked = self.slot_to_ask_for(asked);
        let is_loaded = |weapon| !self.is_spent(weapon);
        let choices = self.owned().filter(|&(index, weapon)| weapon.trigger == Some(Button::FIRE) && is_loaded(index));
        let choices = choices.filter_map(|(_, weapon)| {
            let unfitness = match (distance, weapon.bot_distance) {
                (Some(distance), _) if weapon.projectile.is_none() && distance > weapon.range => f32::MAX / MARGIN,
                (Some(distance), Some(best)) => (distance.max(0.1) / best).max(best / distance.max(0.1)),
                _ => INDIFFERENT,
            };
            let slot = weapon.slot?;
            Some((if slot == asked { unfitness / MARGIN } else { unfitness }, slot))
        });
        let has_slotless =
            || self.on_trigger(Button::FIRE).is_some_and(|it| self.weapons()[usize::from(it)].slot.is_none());
        let best = choices.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(asked, |(_, slot)| slot);
        if best != asked && has_slotless() { asked } else { best }
    }

    /// Whether a bot that wants to fire holds the trigger. It lets go of a weapon that is fully charged.
    pub(crate) fn is_held_by_bot(&self) -> bool {
        self.on_trigger(Button::FIRE).is_none_or(|weapon| self.charge(weapon) < 1.0)
    }

    /// What a bot takes off its yaw and its pitch.
    pub(crate) fn pull_of_bot(&self) -> Vec2 {
        self.recoil(0.0) * STEADINESS
    }
}
