//! Notices the triggers that a character enters. Those that it is in are part of its state, so a replay or a
//! correction never enters one twice.

use arrayvec::ArrayVec;
use tickwire_wire::{Effect, word};

use super::{Deed, Pawn, state};
use crate::level::TriggerAction;
use crate::moment::{Moment, Sight};

/// How many triggers a character can be in at once. It enters no others until it leaves one.
const MAX_INSIDE: usize = 4;

pub(super) fn enter<'a>(pawn: &mut Pawn, moment: Moment<impl Sight<'a>>, deeds: &mut Vec<Deed>) {
    let level = pawn.stage.level;
    let capsule = pawn.movement.capsule(pawn.body.position, pawn.body.crouched);
    let is_enabled = |index| moment.find(level.trigger_id(index)).is_some_and(|trigger| trigger.is_alive());
    let inside =
        (0..level.triggers.len()).filter(|&index| level.triggers[index].touches(&capsule) && is_enabled(index));
    let inside: ArrayVec<usize, MAX_INSIDE> = inside.take(MAX_INSIDE).collect();

    let words = &mut pawn.record.0[word::TRIGGERS];
    let before = [words[0] & 0xffff, words[0] >> 16, words[1] & 0xffff, words[1] >> 16];
    words.fill(0);
    for (slot, &index) in inside.iter().enumerate() {
        words[slot / 2] |= (index as u32 + 1) << (slot % 2 * 16);
    }

    for index in inside.into_iter().filter(|&index| !before.contains(&(index as u32 + 1))) {
        deeds.push(Deed::Effect(Effect::Trigger(index as u16), pawn.body.position));
        match level.triggers[index].action {
            TriggerAction::Launch(velocity) => {
                pawn.body.push(velocity - pawn.body.velocity);
                state::Ride::store(None, pawn.record);
            }
            TriggerAction::Teleport(to) => state::teleport(pawn.record, &mut pawn.body, to),
            TriggerAction::Notify | TriggerAction::PickUp(_) => {}
        }
    }
}
