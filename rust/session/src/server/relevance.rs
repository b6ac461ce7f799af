//! Decides which entities exist for one client: by the game's word, then team, distance and line of sight.

use glam::Vec3;
use tickwire_wire::{Entity, EntityId, Selection, SentWorld, Viewer};

use super::ServerEntity;
use super::sight::{Looker, Sight};
use super::snapshots::SnapshotSource;

/// An entity that a client has is kept until it is this much beyond its type's distance, so that none flickers there.
const DISTANCE_SLACK: f32 = 1.1;

/// What the rules have said of who gets an entity.
#[derive(Debug, Default)]
pub struct Exposure {
    /// Whether only its own team gets it.
    pub team_only: bool,
    /// The players that always get it, or never do.
    pub(super) exceptions: Vec<(EntityId, bool)>,
}

impl Exposure {
    /// Has a player always get the entity, or never, or with none leaves that to the usual tests. Its owner, and
    /// whoever spectates its owner, gets it regardless.
    pub fn set_for(&mut self, player: EntityId, is_relevant: Option<bool>) {
        self.exceptions.retain(|(other, _)| *other != player);
        self.exceptions.extend(is_relevant.map(|is_relevant| (player, is_relevant)));
    }

    pub(super) fn is_limited(&self) -> bool {
        self.team_only || !self.exceptions.is_empty()
    }
}

/// The character that a client looks through. Without one it has no place, so no distance or wall hides anything.
pub(super) fn looked_through(entities: &[ServerEntity], viewer: Viewer) -> Option<&ServerEntity> {
    let index = entities.binary_search_by_key(&viewer.watched.unwrap_or(viewer.player), |entity| entity.identity().id);
    index.ok().map(|index| &entities[index])
}

#[derive(Default)]
pub(super) struct Relevance(Sight);

impl Relevance {
    /// Chooses among the entities of this tick. The client will draw them `lead` seconds after its state on the server.
    pub fn select(
        &mut self,
        source: SnapshotSource,
        viewer: Viewer,
        lead: f32,
        previous: Option<SentWorld>,
        selection: &mut Selection,
    ) {
        let SnapshotSource { stage, frame, entities, options, .. } = source;
        selection.select_all(frame.len());
        if !source.hides_any {
            return;
        }
        let character = looked_through(entities, viewer);
        let team = character.map_or(0, |character| character.team);
        let looker = character.and_then(|character| {
            let (identity, body) = (character.identity(), character.body());
            Some(Looker { identity, body, movement: stage.game.type_of(identity)?.movement.as_ref()?, lead })
        });
        if let Some(looker) = looker.as_ref().filter(|_| options.cull_hidden) {
            self.0.look(stage, frame, looker);
        }
        for (index, (entity, live)) in frame.iter().zip(entities).enumerate() {
            let Entity { identity, record } = entity;
            let Some(kind) = stage.game.type_of(identity).filter(|_| !viewer.sees_detail(identity)) else { continue };
            let is_in_range = |eye: Vec3| {
                let slack = if previous.is_some_and(|world| world.index_of(identity, index).is_some()) {
                    DISTANCE_SLACK
                } else {
                    1.0
                };
                kind.relevance_distance.is_none_or(|distance| record.position().distance(eye) <= distance * slack)
            };
            let can_hide = options.cull_hidden && (kind.movement.is_some() || kind.solid.is_some());
            let is_relevant = match live.exposure.exceptions.iter().find(|(player, _)| *player == viewer.player) {
                Some(&(_, is_relevant)) => is_relevant,
                None if team != 0 && live.team == team => true,
                None if live.exposure.team_only => false,
                None => looker
                    .as_ref()
                    .is_none_or(|looker| is_in_range(looker.eye()) && (!can_hide || self.0.may_see(stage, entity))),
            };
            if !is_relevant {
                selection.present.set(index, false);
                selection.fresh.set(index, false);
            }
        }
    }
}
