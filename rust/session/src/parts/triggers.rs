//! Notices the triggers that a character enters. Those that it is in are part of its state, so a replay or a
//! correction never enters one twice.

use arrayvec::ArrayVec;
use tickwire_wire::{Audience, Coding, Effect};

use super::Part;
use crate::level::TriggerAction;
use crate::moment::{Moment, Sight};
use crate::step::{Deed, Pawn};

/// How many triggers a character can be in at once. It enters no others until it leaves one.
const MAX_INSIDE: usize = 4;

/// The triggers that a character is in, counted from one.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Inside([u32; MAX_INSIDE]);

impl Part for Inside {
    const NAME: &str = "triggers";
    const AUDIENCE: Audience = Audience::Detail;
    const GROUPS: &[Coding] = &[Coding::changes(MAX_INSIDE, 16, 0)];

    fn load(words: &[u32]) -> Self {
        Self(std::array::from_fn(|place| words[place]))
    }

    fn store(self, words: &mut [u32]) {
        words.copy_from_slice(&self.0);
    }
}

pub(crate) fn enter<'a>(pawn: &mut Pawn, moment: Moment<impl Sight<'a>>, deeds: &mut Vec<Deed>) {
    let level = pawn.stage.level;
    let capsule = pawn.movement.capsule(pawn.body.position, pawn.body.crouched);
    let is_enabled = |index| moment.find(level.trigger_id(index)).is_some_and(|trigger| trigger.is_alive());
    let inside =
        (0..level.triggers.len()).filter(|&index| level.triggers[index].touches(&capsule) && is_enabled(index));
    let inside: ArrayVec<usize, MAX_INSIDE> = inside.take(MAX_INSIDE).collect();

    let now = Inside(std::array::from_fn(|place| inside.get(place).map_or(0, |&index| index as u32 + 1)));
    let Inside(before) = pawn.parts.triggers.change(pawn.record, |held| std::mem::replace(held, now));

    for index in inside.into_iter().filter(|&index| !before.contains(&(index as u32 + 1))) {
        deeds.push(Deed::Effect(Effect::Trigger(index as u16), pawn.body.position));
        match level.triggers[index].action {
            TriggerAction::Launch(velocity) => {
                pawn.body.push(velocity - pawn.body.velocity);
                pawn.parts.ride.clear(pawn.record);
            }
            TriggerAction::Teleport(to) => pawn.parts.teleport(pawn.record, &mut pawn.body, to),
            TriggerAction::Notify | TriggerAction::PickUp(_) => {}
        }
    }
}
