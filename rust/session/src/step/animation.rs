//! Advances the few numbers that drive a rig.

use tickwire_rig::MAX_GESTURES;
use tickwire_wire::{RecordBuf, TickRate, word};

use super::Pawn;
use crate::game::EntityType;

/// How long the animation takes to follow a change of stance, in seconds.
const EASE_SECONDS: f32 = 0.125;

pub(super) fn ease_stance(pawn: &mut Pawn) {
    let step = ((word::FULL_EASE as f32 * pawn.stage.rate.seconds() / EASE_SECONDS).round() as u32).max(1);
    let airborne = !pawn.body.grounded && pawn.kind.rig.is_some();
    for (word, on) in [(word::CROUCH, pawn.body.crouched), (word::AIR, airborne)] {
        let amount = &mut pawn.record.0[word];
        *amount = if on { (*amount + step).min(word::FULL_EASE) } else { amount.saturating_sub(step) };
    }
}

/// Starts one of the rig's upper-body animations from its beginning. An index that no rig can have would not fit the
/// wire, and is ignored.
pub(crate) fn play_gesture(record: &mut RecordBuf, gesture: usize) {
    if gesture < MAX_GESTURES {
        (record.0[word::GESTURE], record.0[word::GESTURE_AGE]) = (gesture as u32 + 1, 0);
    }
}

pub(crate) fn advance_gesture(kind: &EntityType, rate: TickRate, record: &mut RecordBuf) {
    let Some(gesture) = (record.0[word::GESTURE] as usize).checked_sub(1) else { return };
    let rig = kind.rig.as_ref().filter(|rig| gesture < rig.gesture_names().len());
    record.0[word::GESTURE_AGE] += 1;
    if rig.is_none_or(|rig| record.0[word::GESTURE_AGE] as f32 * rate.seconds() >= rig.gesture_seconds(gesture)) {
        (record.0[word::GESTURE], record.0[word::GESTURE_AGE]) = (0, 0);
    }
}
