//! Remembers which nonces have arrived, so that none is taken twice.

use crate::prefetch::prefetch;

/// How far behind the newest datagram another may arrive and still be taken.
const WIDTH: u64 = 1024;
/// A datagram carries its nonce modulo this. Two such ranges fit in 16 bits, and leave room for other datagrams.
pub(super) const COUNTERS: u64 = 0x7800;

/// The part of a nonce that is sent.
pub(super) fn counter_of(nonce: u64) -> u16 {
    (nonce % COUNTERS) as u16
}

#[derive(Default)]
pub(super) struct ReplayWindow {
    /// One more than the highest nonce taken.
    next: u64,
    /// A ring of one bit for each of the last [`WIDTH`] nonces.
    taken: [u64; WIDTH as usize / 64],
}

impl ReplayWindow {
    /// The nonce that a counter stands for, unless it has been taken. A counter from behind the window reads as one far
    /// ahead, and so fails authentication.
    pub fn fresh_nonce(&self, counter: u16) -> Option<u64> {
        let oldest = self.next.saturating_sub(WIDTH);
        let nonce = oldest + (u64::from(counter) + COUNTERS - oldest % COUNTERS) % COUNTERS;
        let (word, bit) = place(nonce);
        (nonce >= self.next || self.taken[word] & bit == 0).then_some(nonce)
    }

    pub fn prefetch(&self) {
        prefetch(&self.next);
        self.taken.iter().step_by(8).for_each(prefetch);
    }

    /// Takes a fresh nonce that proved authentic, and tells whether it is the newest.
    pub fn take(&mut self, nonce: u64) -> bool {
        for (word, bit) in (self.next..nonce).take(WIDTH as usize).map(place) {
            self.taken[word] &= !bit;
        }
        let (word, bit) = place(nonce);
        self.taken[word] |= bit;
        let is_newest = nonce >= self.next;
        self.next = self.next.max(nonce + 1);
        is_newest
    }
}

fn place(nonce: u64) -> (usize, u64) {
    ((nonce % WIDTH / 64) as usize, 1 << (nonce % 64))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_nonce_is_taken_once_if_it_is_in_reach_and_never_otherwise(
            steps in vec(prop_oneof![4 => -5..5i64, 2 => -1100..1100i64, 1 => 0..33_000i64], 1..400)
        ) {
            let (mut window, mut taken) = (ReplayWindow::default(), BTreeSet::new());
            for step in steps {
                let next = taken.last().map_or(0, |newest| newest + 1);
                let (nonce, oldest) = (u64::saturating_add_signed(next, step), u64::saturating_sub(next, WIDTH));
                let expected = (oldest..oldest + COUNTERS).contains(&nonce) && taken.insert(nonce);
                prop_assert_eq!(window.fresh_nonce(counter_of(nonce)) == Some(nonce), expected);
                if expected {
                    prop_assert_eq!(window.take(nonce), nonce >= next);
                }
            }
        }
    }
}
