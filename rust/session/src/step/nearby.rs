//! The characters and solids that one command can run into, where its player saw them.

use tickwire_sim::{Capsule, Obstacles, Solid};
use tickwire_wire::{EntityId, Identity, RecordRef};

use super::Pawn;
use crate::game::EntityType;
use crate::moment::{Moment, Sight, Stage};
use crate::parts::ride::RIDE_HEIGHT;

/// How far beyond its own size and speed a character looks when an ability runs, in metres. It bounds how far an
/// ability's sweep meets moving things.
const ABILITY_MARGIN: f32 = 6.0;
/// How far it looks otherwise.
const MARGIN: f32 = 1.0;
/// It also allows for others moving this fast between the two snapshots, in m/s.
const OTHERS_SPEED: f32 = 24.0;

#[derive(Default)]
pub(crate) struct Nearby {
    characters: Vec<Capsule>,
    solids: Vec<Solid>,
    solid_ids: Vec<EntityId>,
}

impl Nearby {
    pub fn gather<'a>(&mut self, pawn: &Pawn, moment: Moment<impl Sight<'a>>, runs_abilities: bool) {
        self.characters.clear();
        self.solids.clear();
        self.solid_ids.clear();
        let (stage, feet) = (pawn.stage, pawn.body.position);
        let speeds = pawn.body.velocity.length() + OTHERS_SPEED * f32::from(moment.view.gap);
        let reach =
            pawn.movement.height + speeds * stage.rate.seconds() + if runs_abilities { ABILITY_MARGIN } else { MARGIN };
        let is_near = |identity: Identity, record: RecordRef| {
            let distance = record.position().distance_squared(feet);
            let is_within = |size: f32| distance < (reach + size) * (reach + size);
            let near = match stage.game.type_of(identity) {
                Some(EntityType { movement: Some(movement), .. }) => {
                    is_within((movement.height - pawn.movement.height).max(0.0) + movement.radius)
                }
                Some(kind) => kind.solid.as_ref().is_some_and(|solid| is_within(solid.radius() + RIDE_HEIGHT)),
                None => stage
                    .level
                    .platform(identity.id)
                    .is_some_and(|platform| platform.may_reach(feet, reach + RIDE_HEIGHT)),
            };
            near && identity.id != pawn.identity.id && record.is_alive()
        };
        for seen in moment.select(is_near) {
            if let Some(movement) = stage.game.type_of(seen.identity).and_then(|kind| kind.movement.as_ref()) {
                self.characters.push(movement.capsule(seen.position(), seen.stance(stage.game).crouched));
            } else if let Some(solid) = seen.solid(stage) {
                self.solids.push(solid);
                self.solid_ids.push(seen.identity.id);
            }
        }
    }

    pub fn obstacles<'a>(&'a self, stage: Stage<'a>) -> Obstacles<'a> {
        Obstacles { world: &stage.level.world, solids: &self.solids, characters: &self.characters }
    }

    pub fn solids(&self) -> impl Iterator<Item = (EntityId, &Solid)> {
        self.solid_ids.iter().copied().zip(&self.solids)
    }
}
