//! Random numbers that replay alike. The server seeds them, and they depend on nothing that a client sends.

use tickwire_wire::{Audience, Coding, Token};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Part;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Dice {
    seed: u32,
    /// Only a throw moves this on, so waiting for a better command gains nothing.
    throws: u32,
}

impl Dice {
    pub fn new(Token([a, b, c, d, ..]): Token) -> Self {
        Self { seed: u32::from_le_bytes([a, b, c, d]), throws: 0 }
    }

    pub fn throw(&mut self) -> u32 {
        self.throws = self.throws.wrapping_add(1);
        (xxh3_64_with_seed(&self.throws.to_le_bytes(), self.seed.into()) >> 32) as u32
    }
}

impl Part for Dice {
    const NAME: &str = "random numbers";
    const AUDIENCE: Audience = Audience::Detail;
    const GROUPS: &[Coding] = &[Coding::changes(2, 32, 0)];

    fn load(words: &[u32]) -> Self {
        Self { seed: words[0], throws: words[1] }
    }

    fn store(self, words: &mut [u32]) {
        words.copy_from_slice(&[self.seed, self.throws]);
    }
}
