//! The upper-body animation that a rig is playing.

use tickwire_rig::MAX_GESTURES;
use tickwire_wire::{Audience, Coding, RecordBuf, TickRate};

use super::{Column, Part, Parts};
use crate::game::EntityType;

/// The recorded column that holds one of the rig's gestures, counted from one, or zero.
pub const GESTURE_COLUMN: &str = "gesture";

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Gesture {
    /// Its place among the rig's, counted from one, or zero.
    number: u32,
    /// For how long it has played.
    pub ticks: u32,
}

impl Gesture {
    /// Its index among the rig's, if one is playing.
    pub fn index(self) -> Option<usize> {
        (self.number as usize).checked_sub(1)
    }
}

impl Part for Gesture {
    const NAME: &str = "gesture";
    const AUDIENCE: Audience = Audience::Public;
    const GROUPS: &[Coding] = &[Coding::whole(1, 4), Coding::changes(1, 11, 3)];
    const COLUMNS: &[Column<Self>] = &[
        Column { name: GESTURE_COLUMN, step: 1.0, get: |it| it.number.into(), set: |it, to| it.number = to as u32 },
        Column { name: "gesture_ticks", step: 1.0, get: |it| it.ticks.into(), set: |it, to| it.ticks = to as u32 },
    ];

    fn load(words: &[u32]) -> Self {
        Self { number: words[0], ticks: words[1] }
    }

    fn store(self, words: &mut [u32]) {
        words.copy_from_slice(&[self.number, self.ticks]);
    }
}

impl Parts {
    /// Starts one of the rig's gestures from its beginning. An index that no rig can have would not fit the wire, and
    /// is ignored.
    pub(crate) fn play_gesture(&self, record: &mut RecordBuf, gesture: usize) {
        if gesture < MAX_GESTURES {
            self.gesture.set(record, Gesture { number: gesture as u32 + 1, ticks: 0 });
        }
    }
}

/// Plays a tick of the gesture, and ends one that is over.
pub(crate) fn advance(kind: &EntityType, parts: &Parts, rate: TickRate, record: &mut RecordBuf) {
    let mut gesture = parts.gesture.get(record.as_ref());
    let (Some(rig), Some(index)) = (&kind.rig, gesture.index()) else { return };
    gesture.ticks += 1;
    let goes_on =
        index < rig.gesture_names().len() && (gesture.ticks as f32 * rate.seconds()) < rig.gesture_seconds(index);
    parts.gesture.set(record, if goes_on { gesture } else { Gesture::default() });
}
