//! Whether one client may be about to see an entity.

use glam::Vec3;
use tickwire_wire::{Entity, Tick};

use crate::moment::Stage;

/// A client's eye, as the server has it.
pub(crate) struct Looker {
    pub eye: Vec3,
    pub velocity: Vec3,
    /// Seconds from that state until the client's screen draws this snapshot.
    pub lead: f32,
}

#[derive(Default)]
pub(crate) struct Sight {}

impl Sight {
    pub fn may_see(&mut self, stage: Stage, _: Tick, looker: &Looker, entity: Entity) -> bool {
        let target = entity.record.position() + Vec3::Y;
        let eyes = [looker.eye, looker.eye + looker.velocity * looker.lead];
        target.distance(looker.eye) < 8.0 || eyes.into_iter().any(|eye| stage.level.world.is_clear(eye, target))
    }
}
