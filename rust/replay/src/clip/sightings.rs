//! Decides which entities a clip has. It ends at the present, so it must not be a map of all that relevance hides.

use std::collections::HashSet;

use glam::Vec3;
use tickwire_session::{Death, EntityType, Game, Level};
use tickwire_sim::{Occluders, Placement};
use tickwire_wire::{Entity, EntityId, Identity, TickRate};

use super::Take;

/// How often the killer's view is tested.
const LOOKS_PER_SECOND: u32 = 10;
/// An entity is there for so many looks before and after one that saw it, so that it does not pop in.
const MARGIN: usize = 2;

pub(super) struct Sightings {
    death: Death,
    ticks_per_look: usize,
    /// For each take, what the killer steered in place of its character.
    steered: Vec<Option<EntityId>>,
    /// Each look, with each entity that it saw.
    seen: HashSet<(usize, EntityId)>,
}

fn can_hide(kind: &EntityType, take: &Take) -> bool {
    kind.relevance_distance.is_some()
        || take.more.culling_level.is_some() && (kind.movement.is_some() || kind.solid.is_some())
}

/// Whether a line leads from an eye to the middle or to a corner of the box around an entity.
fn is_in_sight(level: &Level, mask: u32, eye: Vec3, kind: &EntityType, entity: Entity) -> bool {
    let (min, max) = match (&kind.movement, &kind.solid) {
        (Some(movement), _) => {
            let side = movement.radius * std::f32::consts::FRAC_1_SQRT_2;
            (Vec3::new(-side, movement.radius, -side), Vec3::new(side, movement.height, side))
        }
        (None, Some(solid)) => {
            let bounds = if kind.free_rotation { solid.bounds().turning(true) } else { solid.bounds() };
            (bounds.min, bounds.max)
        }
        (None, None) => return true,
    };
    let placement = Placement::new(entity.record.position(), entity.record.aim().yaw());
    let corners =
        (0..8).map(|bits| min + (max - min) * Vec3::from_array([1, 2, 4].map(|bit| f32::from(bits & bit != 0))));
    [min.midpoint(max)]
        .into_iter()
        .chain(corners)
        .any(|point| Occluders { world: &level.world, mask }.is_clear(eye, placement.to_world(point)))
}

impl Sightings {
    pub fn new(game: &Game, rate: TickRate, takes: &[Take], death: Death) -> Self {
        let (ticks_per_look, mut seen) = ((rate.per_second() / LOOKS_PER_SECOND) as usize, HashSet::new());
        for (look, take) in takes.iter().step_by(ticks_per_look).enumerate() {
            let frame = &take.page.frame;
            let eyes = game.steered_in(frame, death.killer).unwrap_or(death.killer);
            let Some(Entity { identity, record }) = frame.index_of_id(eyes).map(|index| frame.at(index)) else {
                continue;
            };
            let movement = game.type_of(identity).and_then(|kind| kind.movement.as_ref());
            let crouched = game.parts_of(identity).stance.get(record).crouched;
            let height = movement.map_or(0.0, |each| if crouched { each.crouch_eye_height } else { each.eye_height });
            let eye = record.position() + Vec3::Y * height + game.parts_of(identity).eye_offset(record);
            let is_seen = |entity: &Entity| {
                game.type_of(entity.identity).filter(|kind| can_hide(kind, take)).is_some_and(|kind| {
                    kind.relevance_distance.is_none_or(|distance| entity.record.position().distance(eye) <= distance)
                        && take
                            .more
                            .culling_level
                            .as_ref()
                            .is_none_or(|(level, mask)| is_in_sight(level, *mask, eye, kind, *entity))
                })
            };
            seen.extend(frame.iter().filter(is_seen).map(|entity| (look, entity.identity.id)));
        }
        let steered = takes.iter().map(|take| game.steered_in(&take.page.frame, death.killer)).collect();
        Self { death, ticks_per_look, seen, steered }
    }

    /// Whether the clip has an entity on the tick of the take at an index.
    pub fn shows(&self, game: &Game, take: &Take, index: usize, entity: Identity) -> bool {
        let (Death { victim, killer }, look) = (self.death, index / self.ticks_per_look);
        let is_killer = entity.id == killer || self.steered[index] == Some(entity.id);
        let carrier = take.more.secrecy.carrier_of(entity.id).filter(|_| !is_killer && entity.id != victim);
        if carrier.is_some_and(|carrier| !self.shows(game, take, index, carrier)) {
            return false;
        }
        let Some(kind) = game.type_of(entity).filter(|_| !is_killer && entity.owner != Some(victim)) else {
            return true;
        };
        let was_seen =
            || (look.saturating_sub(MARGIN)..=look + MARGIN).any(|look| self.seen.contains(&(look, entity.id)));
        !take.more.secrecy.hides(entity, victim) && (!can_hide(kind, take) || was_seen())
    }
}
