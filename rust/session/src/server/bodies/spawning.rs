//! Makes an entity of each body of a scene, and keeps those of a type's scene together.

use tickwire_physics::{Motion, Pose, State};
use tickwire_wire::{EntityId, Identity, MAX_ENTITIES};

use super::Bodies;
use crate::parts::rigid::{Member, Rigid};
use crate::rigid::{BodySource, LEVEL_SCENE, PlacedBody, is_lost};
use crate::server::marks::Mark;
use crate::server::spawning::OBJECTS;
use crate::server::{RulesError, Server, ServerEntity, ServerEvent};
use crate::world::SAME_PLACE;

impl Server {
    pub(in crate::server) fn spawn_level_bodies(&mut self) {
        self.bodies = Bodies::default();
        // It cannot fail: a level has at most half as many bodies as a match may have entities.
        self.bodies.first_of_level = self.spawn_scene(LEVEL_SCENE, None, Pose::IDENTITY).ok().map(|first| first.id);
    }

    /// What one of the level's bodies became, until it is despawned.
    pub fn level_body(&self, index: usize) -> Option<Identity> {
        let first = self.bodies.first_of_level.filter(|_| index < self.level().bodies.bodies.len())?;
        let id = EntityId(first.0 + index as u32);
        self.rigid_body(id).filter(|body| body.source() == BodySource { kind: None, index, first })?;
        self.entity(id).map(ServerEntity::identity)
    }

    /// Spawns the scene with a key at a pose, and returns its first body. The rules hear of any other.
    pub(in crate::server) fn spawn_scene(
        &mut self,
        key: u32,
        owner: Option<EntityId>,
        at: Pose,
    ) -> Result<Identity, RulesError> {
        let (game, level) = (self.game().clone(), self.level().clone());
        let stage = crate::moment::Stage { game: &game, level: &level, rate: self.rate() };
        let found = stage.body_scene(key).expect("the key is that of the level or of a type");
        let kind_of = |(index, placed): (usize, &PlacedBody)| {
            let is_named = |kind: &crate::EntityType| kind.body.is_some() && Some(&kind.name) == placed.kind.as_ref();
            let named = || game.spec().types.iter().position(is_named).map(|kind| kind as u8);
            found.kind.filter(|_| index == 0).or_else(named).or(game.plain_body())
        };
        let kinds: Option<Vec<_>> = found.scene.bodies.iter().enumerate().map(kind_of).collect();
        let kinds = kinds.filter(|kinds| !kinds.is_empty()).ok_or(RulesError::NoType(u8::MAX))?;
        if self.entities.0.len() + kinds.len() > MAX_ENTITIES {
            return Err(RulesError::TooManyEntities);
        }
        let first = self.next_free_ids(kinds.len() as u32);
        let identity =
            |index: u32| Identity { id: EntityId(first.0 + index), generation: 0, kind: kinds[index as usize], owner };
        let anchor = if found.scene.is_anchored() { at } else { Pose::IDENTITY };
        for (index, placed) in (0..).zip(&found.scene.bodies) {
            let pose = at.then(placed.motion.pose);
            self.add_entity(identity(index), pose.placement())?;
            let entity = self.entities.get_mut(identity(index).id).expect("it was just added");
            entity.parts.member.set(&mut entity.record, Member { scene: key, index, anchor });
            let mut rigid = first_state(placed, at);
            // Only a step finds that a body is lost.
            if !rigid.is_frozen && is_lost(stage, &placed.model, &rigid.state) {
                rigid.state.wake();
            }
            entity.parts.store_rigid(&mut entity.record, rigid);
            if found.kind.is_some() {
                self.bodies.spawned.insert(identity(index).id, entity.parts.state_of(entity.record.as_ref()).pose());
            }
            if index > 0 || found.kind.is_none() {
                self.raise(ServerEvent::Added(identity(index)));
            }
        }
        Ok(identity(0))
    }

    /// The first of so many consecutive ids that are not in use.
    fn next_free_ids(&mut self, count: u32) -> EntityId {
        let mut next = || self.object_ids.next_free(OBJECTS, |id| self.entities.get(id).is_some());
        loop {
            let first = next();
            if (1..count).all(|index| next().0.wrapping_sub(first.0) == index) {
                return first;
            }
        }
    }

    /// The entities that the other bodies of a type's scene became, if this is its first.
    fn followers_of(&self, entity: &ServerEntity) -> Vec<EntityId> {
        let stage = self.config.stage();
        let source = stage.rigid_body(entity.as_entity()).map(|body| body.source());
        let Some(BodySource { kind: Some(kind), index: 0, first }) = source else { return Vec::new() };
        let count = stage.game.spec().types[usize::from(kind)].body.as_ref().map_or(0, |scene| scene.bodies.len());
        let ids = (1..count as u32).map(|index| EntityId(first.0 + index));
        ids.filter(|&id| self.rigid_body(id).is_some_and(|body| body.source().first == first)).collect()
    }

    pub(in crate::server) fn despawn_followers(&mut self, entity: &ServerEntity) {
        for id in self.followers_of(entity) {
            if let Some(identity) = self.despawn(id) {
                self.raise(ServerEvent::Removed(identity));
            }
        }
    }

    /// When the first body of a type's scene has been moved, teleported, killed or revived, so are the others.
    pub(super) fn bring_scenes_along(&mut self) {
        let mut from = 0;
        while let Some(place) = self.entities.next_marked(Mark::Touched, from) {
            from = place + 1;
            let (stage, entity) = (self.config.stage(), &self.entities.0[place]);
            let body = stage.rigid_body(entity.as_entity());
            let Some(body) = body.filter(|body| body.source().kind.is_some() && body.source().index == 0) else {
                continue;
            };
            let (id, is_alive) = (entity.identity().id, entity.is_alive());
            let before = self.history.latest(stage).moment.find(id).map(|seen| seen.older);
            // A new entity has been put in its place once.
            let is_teleported = before.map_or(1, |before| before.teleports()) != entity.record.teleports();
            if !is_teleported && before.is_none_or(|before| before.is_alive()) == is_alive {
                self.move_scene_along(id);
                continue;
            }
            let at = body.motion().pose.then(body.placed().motion.pose.inverse());
            for member in self.followers_of(entity).into_iter().chain([id]) {
                let entity = self.entities.get_mut(member).expect("it was just found");
                let placed = stage.rigid_body(entity.as_entity()).expect("it is a body").placed();
                entity.set_alive(is_alive);
                if is_teleported && member != id {
                    entity.teleport(at.then(placed.motion.pose).placement());
                    entity.set_velocity(body.motion().linear_velocity);
                }
                entity.parts.member.change(&mut entity.record, |member| {
                    if is_teleported && stage.body_scene(member.scene).is_some_and(|it| it.scene.is_anchored()) {
                        member.anchor = at;
                    }
                });
            }
        }
        self.bodies.spawned.clear();
    }

    /// Where a body was and where it is, if a script has moved or turned it since the last step.
    fn move_of(&self, entity: &ServerEntity) -> Option<[Pose; 2]> {
        let (id, pose) = (entity.identity().id, |record| entity.parts.state_of(record).pose());
        let recorded = || self.history.latest(self.config.stage()).moment.find(id).map(|seen| pose(seen.older));
        let (from, to) = (self.bodies.spawned.get(&id).copied().or_else(recorded)?, pose(entity.record.as_ref()));
        (from != to).then_some([from, to])
    }

    /// Moves the rest of a scene as a script has moved its first body, but for what the script has moved too.
    fn move_scene_along(&mut self, first: EntityId) {
        let stage = self.config.stage();
        let Some(entity) = self.entities.get(first).filter(|entity| entity.carrier().is_none()) else { return };
        let Some([from, to]) = self.move_of(entity) else { return };
        let key = entity.parts.member.get(entity.record.as_ref()).scene;
        let is_anchored = stage.body_scene(key).is_some_and(|it| it.scene.is_anchored());
        // Small steps are how a script swings a door on its hinge, or has a frozen body drag a chain.
        let is_held = is_anchored || entity.parts.rigid_of(entity.record.as_ref()).is_frozen;
        if is_held && from.position.distance(to.position) <= SAME_PLACE {
            return;
        }
        let (shift, mut members) = (to.then(from.inverse()), self.followers_of(entity));
        members.extend(is_anchored.then_some(first));
        for id in members {
            let stays = id == first || self.entities.get(id).is_some_and(|it| self.move_of(it).is_some());
            let entity = self.entities.get_mut(id).expect("it was just found");
            if !stays {
                let pose = shift.then(entity.parts.state_of(entity.record.as_ref()).pose());
                entity.set_position(pose.position);
                entity.set_rotation(pose.rotation);
            }
            if is_anchored {
                entity.parts.member.change(&mut entity.record, |member| member.anchor = shift.then(member.anchor));
            }
        }
    }
}

fn first_state(placed: &PlacedBody, at: Pose) -> Rigid {
    let description = placed.model.description();
    let mut state = State::of(Motion {
        pose: at.then(placed.motion.pose),
        linear_velocity: at.direction(placed.motion.linear_velocity),
        angular_velocity: at.direction(placed.motion.angular_velocity),
    });
    if description.starts_asleep || description.starts_frozen {
        state.sleep();
    }
    Rigid { state, is_frozen: description.starts_frozen, ..Rigid::default() }
}
