//! Decides which frames are sent.

/// Frames that still go after the key is released, since players let go during their last syllable.
const KEY_HANG: u32 = 4;
/// Frames that still go after the voice stops, so that the pauses between words do not end a spurt.
const VOICE_HANG: u32 = 20;
/// Frames from before a voice was noticed, so that a soft first consonant is not cut off.
pub(super) const PRE_ROLL: usize = 2;
const LEAST_VOICE_CHANCE: f32 = 0.6;

/// What makes a player's sound go out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trigger {
    /// Push-to-talk, and whether the key is down.
    Key(bool),
    /// A voice that is at least this loud, in dB of full scale.
    Voice(f32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Passage {
    Shut,
    /// A spurt starts, this many frames back.
    Opens(usize),
    Open,
    /// The spurt ends with this frame.
    Shuts,
}

#[derive(Default)]
pub(super) struct Gate {
    frames_left: u32,
}

impl Gate {
    pub fn is_open(&self) -> bool {
        self.frames_left > 0
    }

    pub fn pass(&mut self, trigger: Trigger, level_db: f32, voice_chance: f32) -> Passage {
        // Nothing from before the key went down is ever sent.
        let (is_wanted, hang, pre_roll) = match trigger {
            Trigger::Key(is_down) => (is_down, KEY_HANG, 0),
            Trigger::Voice(least_db) => {
                (level_db >= least_db && voice_chance >= LEAST_VOICE_CHANCE, VOICE_HANG, PRE_ROLL)
            }
        };
        let was_open = self.is_open();
        self.frames_left = if is_wanted { hang } else { self.frames_left.min(hang).saturating_sub(1) };
        match (was_open, self.is_open()) {
            (false, false) => Passage::Shut,
            (false, true) => Passage::Opens(pre_roll),
            (true, true) => Passage::Open,
            (true, false) => Passage::Shuts,
        }
    }
}
