//! Keeps a client's messages and writes within what its server takes, however a link bunches them.

use std::collections::VecDeque;
use std::time::Duration;

use tickwire_bucket::Bucket;

use crate::pacing::most_unconfirmed;

#[derive(Clone, Copy, Debug, Default)]
struct Kind {
    rate: Bucket,
    unconfirmed: usize,
}

/// Counts each kind of record by the client's own clock, and until a receipt covers it.
#[derive(Debug)]
pub(super) struct Allowance {
    kinds: Vec<Kind>,
    /// The kind of each reliable record that no receipt has covered, oldest first.
    unconfirmed: VecDeque<usize>,
}

impl Allowance {
    pub fn new(kinds: usize) -> Self {
        Self { kinds: vec![Kind::default(); kinds], unconfirmed: VecDeque::new() }
    }

    /// Hears that receipts have covered all but the newest so many reliable records.
    pub fn confirm_all_but(&mut self, newest: usize) {
        for kind in self.unconfirmed.drain(..self.unconfirmed.len().saturating_sub(newest)) {
            self.kinds[kind].unconfirmed -= 1;
        }
    }

    /// Counts a record in, if it may be sent.
    pub fn take(&mut self, now: Duration, kind: usize, per_second: f32, is_reliable: bool) -> bool {
        let Kind { rate, unconfirmed } = &mut self.kinds[kind];
        let may_go =
            *unconfirmed < most_unconfirmed(per_second) && rate.take(now, 1.0, per_second, per_second.max(1.0));
        if may_go && is_reliable {
            *unconfirmed += 1;
            self.unconfirmed.push_back(kind);
        }
        may_go
    }
}
