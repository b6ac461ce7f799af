//! Gives out the ids of one range.

use std::ops::Range;

use tickwire_wire::EntityId;

/// How far through its range it has come.
#[derive(Debug, Default)]
pub(super) struct Ids(u32);

impl Ids {
    /// The next id that is not in use. A server that runs for years goes round.
    pub fn next_free(&mut self, range: Range<u32>, is_taken: impl Fn(EntityId) -> bool) -> EntityId {
        loop {
            let id = EntityId(range.start + self.0);
            self.0 = (self.0 + 1) % (range.end - range.start);
            if !is_taken(id) {
                return id;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_go_round_and_pass_over_those_in_use() {
        let mut ids = Ids::default();
        assert_eq!([(); 4].map(|()| ids.next_free(10..13, |id| id.0 == 11).0), [10, 12, 10, 12]);
    }
}
