//! Limits what one listener is sent.

use std::time::Duration;

use arrayvec::ArrayVec;
use tickwire_wire::EntityId;

/// The most speakers that one listener gets at once. Whoever began first keeps the floor.
pub const MAX_SPEAKERS: usize = 16;
/// A speaker whose last packet was lost gives up the floor after this.
const FLOOR_TIMEOUT: Duration = Duration::from_millis(300);

#[derive(Default)]
pub(super) struct Ear {
    pub muted: Vec<EntityId>,
    /// Each speaker, and when it was last passed on.
    floor: ArrayVec<(EntityId, Duration), MAX_SPEAKERS>,
}

impl Ear {
    /// Whether there is room for this packet of a speaker's.
    pub fn has_room(&mut self, now: Duration, speaker: EntityId, is_last: bool) -> bool {
        self.floor.retain(|(other, heard)| *other != speaker && now < *heard + FLOOR_TIMEOUT);
        let has_room = !self.floor.is_full();
        self.floor.extend((has_room && !is_last).then_some((speaker, now)));
        has_room
    }
}
