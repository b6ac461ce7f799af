//! The team of a character that its teammates pass through. Prediction needs it, so everyone gets it.

use tickwire_wire::{Audience, Coding};

use super::Part;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Side(pub u8);

impl Part for Side {
    const NAME: &str = "team";
    const AUDIENCE: Audience = Audience::Public;
    const GROUPS: &[Coding] = &[Coding::whole(1, 8)];

    fn load(words: &[u32]) -> Self {
        Self(words[0] as u8)
    }

    fn store(self, words: &mut [u32]) {
        words[0] = self.0.into();
    }
}
