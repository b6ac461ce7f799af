//! Decides which entities exist for one client: by the game's word, then team, distance and line of sight.

use glam::Vec3;
use tickwire_wire::{Entity, EntityId, Selection, SentWorld, Viewer};

use super::peer::Peer;
use super::replication::Truth;
use super::sight::{Looker, Sight};
use super::snapshots::SnapshotSource;
use super::{Server, ServerEntity, ServerOptions};
use crate::game::EntityType;

/// An entity that a client has is kept until it is this much beyond its type's distance, so that none flickers there.
const DISTANCE_SLACK: f32 = 1.1;

/// What the rules have said of who gets an entity.
#[derive(Debug, Default)]
pub struct Exposure {
    /// Whether only its own team gets it.
    pub team_only: bool,
    /// The players that always get it, or never do.
    pub(super) exceptions: Vec<(EntityId, bool)>,
    /// Whether it is attached to an entity that the rules may hide.
    pub(super) is_on_limited: bool,
}

impl Exposure {
    /// Has a player always get the entity, or never, or with none leaves that to the usual tests. Its owner, and
    /// whoever spectates its owner, gets it regardless.
    pub fn set_for(&mut self, player: EntityId, is_relevant: Option<bool>) {
        self.exceptions.retain(|(other, _)| *other != player);
        self.exceptions.extend(is_relevant.map(|is_relevant| (player, is_relevant)));
    }

    pub(super) fn said_of(&self, player: EntityId) -> Option<bool> {
        self.exceptions.iter().find(|(other, _)| *other == player).map(|&(_, is_relevant)| is_relevant)
    }

    pub(super) fn is_limited(&self) -> bool {
        self.team_only || self.is_on_limited || !self.exceptions.is_empty()
    }
}

/// A client, as the rules' filters see it.
#[derive(Clone, Copy)]
pub(super) struct Onlooker<'a> {
    pub viewer: Viewer,
    /// The entity that it looks through, which gives it its place.
    pub eyes: Option<&'a ServerEntity>,
    /// That of its character or of the one that it watches or, with none, that of its eyes or of the player.
    team: u8,
    entities: &'a [Box<ServerEntity>],
}

impl<'a> Onlooker<'a> {
    pub fn new(entities: &'a [Box<ServerEntity>], viewer: Viewer, player_team: u8) -> Self {
        let find = |id| entities.binary_search_by_key(&id, |entity| entity.identity().id).ok().map(|at| &*entities[at]);
        let eyes = find(viewer.focus());
        let character = find(viewer.watched.unwrap_or(viewer.player));
        Self { viewer, eyes, entities, team: character.or(eyes).map_or(player_team, |it| it.team) }
    }

    pub fn of(entities: &'a [Box<ServerEntity>], peer: &Peer) -> Self {
        Self::new(entities, peer.viewer(), peer.team)
    }

    /// The place of the carrier that the client gets an entity only with, since the entity would give it away. The
    /// rules may say otherwise, and a passenger needs its own state.
    pub fn carrier_needed(self, entity: &ServerEntity) -> Option<usize> {
        let (carrier, id) = (entity.carrier()?, entity.identity().id);
        let is_exempt = id == self.viewer.player
            || id == self.viewer.focus()
            || entity.exposure.said_of(self.viewer.player) == Some(true);
        let place = self.entities.binary_search_by_key(&carrier, |each| each.identity().id).ok()?;
        (!is_exempt && entity.is_on(self.entities[place].identity())).then_some(place)
    }

    pub fn ruling(self, entity: &ServerEntity) -> Ruling {
        if self.carrier_needed(entity).is_some_and(|carrier| self.is_denied(&self.entities[carrier])) {
            return Ruling::Never;
        }
        let exposure = &entity.exposure;
        let is_team_mate = entity.team != 0 && entity.team == self.team;
        match exposure.said_of(self.viewer.player) {
            _ if self.viewer.sees_detail(entity.identity()) => Ruling::Always,
            Some(true) => Ruling::Always,
            Some(false) => Ruling::Never,
            // A spectator must not be able to tell the player that it watches what that player cannot see.
            None if self.viewer.watched.is_some_and(|id| exposure.said_of(id) == Some(false)) => Ruling::Never,
            None if is_team_mate => Ruling::Always,
            None if exposure.team_only => Ruling::Never,
            None => Ruling::IfInView,
        }
    }

    fn hide_with_carriers(self, selection: &mut Selection) {
        for (index, entity) in self.entities.iter().enumerate() {
            let mut carriers =
                std::iter::successors(self.carrier_needed(entity), |&at| self.carrier_needed(&self.entities[at]));
            if carriers.any(|carrier| !selection.present[carrier]) {
                selection.present.set(index, false);
            }
        }
    }

    /// Whether the rules hide an entity from it. It then gets nothing of that entity but its identity.
    pub fn is_denied(self, entity: &ServerEntity) -> bool {
        self.ruling(entity) == Ruling::Never
    }
}

/// What the rules say of one client and one entity.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ruling {
    Always,
    Never,
    /// Distance and walls decide.
    IfInView,
}

fn walls_can_hide(kind: &EntityType, options: &ServerOptions) -> bool {
    options.cull_hidden && (kind.movement.is_some() || kind.solid.is_some())
}

/// Whether distance or walls can keep an entity of this type from anyone.
pub(super) fn can_be_culled(kind: &EntityType, options: &ServerOptions) -> bool {
    kind.relevance_distance.is_some() || walls_can_hide(kind, options)
}

impl Server {
    /// Each human's character that the rules hide, with each connected human that they hide it from, in order.
    pub fn hidden_characters(&self) -> impl Iterator<Item = (EntityId, EntityId)> {
        let humans = || self.roster.peers.iter().map(|peer| peer.id);
        let limited = humans().filter(|&id| self.entities.get(id).is_some_and(|entity| entity.exposure.is_limited()));
        let pairs = limited.flat_map(move |character| humans().map(move |player| (character, player)));
        pairs.filter(|&(character, player)| self.is_hidden_from(character, player))
    }

    /// Whether the rules hide an entity from a connected human.
    pub(super) fn is_hidden_from(&self, entity: EntityId, player: EntityId) -> bool {
        let entity = self.entities.get(entity).filter(|entity| entity.exposure.is_limited());
        entity
            .zip(self.roster.peer_index(player))
            .is_some_and(|(entity, peer)| Onlooker::of(&self.entities.0, &self.roster.peers[peer]).is_denied(entity))
    }
}

/// For each snapshot, call [`Self::look`] and then [`Self::select`]. Only the second may run beside other clients'.
#[derive(Default)]
pub(super) struct Relevance {
    sight: Sight,
    eye: Option<Vec3>,
    player_team: u8,
}

impl Relevance {
    /// Finds where the client looks from. It will draw the snapshot `lead` seconds after its state on the server.
    pub fn look(&mut self, truth: Truth, viewer: Viewer, player_team: u8, lead: f32) {
        self.player_team = player_team;
        let looker = truth.entities.get(viewer.focus()).and_then(|character| {
            let (identity, body) = (character.identity(), character.body());
            Some(Looker { identity, body, movement: truth.stage.game.type_of(identity)?.movement.as_ref()?, lead })
        });
        let vehicle = || truth.entities.get(viewer.focus()).filter(|it| it.parts.is_rigid());
        self.eye = looker.as_ref().map(Looker::eye).or_else(|| Some(vehicle()?.eye(truth.stage.game)));
        if let Some(looker) = looker.filter(|_| truth.options.cull_hidden) {
            self.sight.look(truth.history.latest(truth.stage), &looker);
        }
    }

    /// Chooses among the entities of this tick.
    pub fn select(
        &mut self,
        source: SnapshotSource,
        viewer: Viewer,
        previous: Option<SentWorld>,
        selection: &mut Selection,
    ) {
        let SnapshotSource { stage, frame, entities, options, .. } = source;
        selection.select_all(frame.len());
        let onlooker = Onlooker::new(entities, viewer, self.player_team);
        for (index, (entity, live)) in frame.iter().zip(entities).enumerate() {
            let Entity { identity, record } = entity;
            let Some(kind) = stage.game.type_of(identity) else { continue };
            let is_in_range = |eye: Vec3| {
                let slack = if previous.is_some_and(|world| world.index_of(identity, index).is_some()) {
                    DISTANCE_SLACK
                } else {
                    1.0
                };
                kind.relevance_distance.is_none_or(|distance| record.position().distance(eye) <= distance * slack)
            };
            let is_relevant = match (onlooker.ruling(live), self.eye) {
                (Ruling::Always, _) => true,
                (Ruling::Never, _) => false,
                (Ruling::IfInView, Some(eye)) => {
                    is_in_range(eye) && (!walls_can_hide(kind, options) || self.sight.may_see(stage, entity))
                }
                // With no place to look from, nothing is near and nothing is in sight.
                (Ruling::IfInView, None) => !can_be_culled(kind, options),
            };
            if !is_relevant {
                selection.present.set(index, false);
            }
        }
        if stage.game.has_attachments() {
            onlooker.hide_with_carriers(selection);
        }
    }
}
