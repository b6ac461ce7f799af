//! Drives the level's platforms and triggers.

use tickwire_sim::Placement;
use tickwire_wire::{EntityId, Identity, Tick, Value};

use super::{Server, ServerEntity, ServerEvent};
use crate::level::{Level, PROGRESS_FIELD, PROGRESS_STEPS, PlatformMotion, TriggerAction};

#[derive(Debug, Default)]
pub(super) struct Fixtures {
    /// For each platform, its progress from 0 to 1, and whether the rules have opened it.
    platforms: Vec<(f64, bool)>,
    /// For each trigger, the tick on which it is enabled again.
    returns: Vec<Option<Tick>>,
    /// Each trigger and character whose entry the rules have been told of, and not yet its leaving.
    visits: Vec<(usize, Identity)>,
}

impl Fixtures {
    /// Whether a platform stays where it is until the rules say otherwise.
    pub fn is_at_rest(&self, level: &Level, platform: usize) -> bool {
        let (progress, is_open) = self.platforms[platform];
        !level.platforms[platform].has_cycle() && progress == f64::from(u8::from(is_open))
    }
}

impl Server {
    pub(super) fn spawn_fixtures(&mut self) {
        let (game, level) = (&self.config.game, &self.config.level);
        self.fixtures = Fixtures {
            platforms: vec![(0.0, false); level.platforms.len()],
            returns: vec![None; level.triggers.len()],
            visits: Vec::new(),
        };
        for index in 0..level.platforms.len() + level.triggers.len() {
            let identity =
                Identity { id: level.platform_id(index), generation: 0, kind: game.fixture_kind(), owner: None };
            let entity = ServerEntity::new(identity, game, Placement::default());
            self.entities.insert(entity, game);
        }
    }

    pub(super) fn advance_fixtures(&mut self) {
        let stage = self.config.stage();
        for (index, (progress, is_open)) in self.fixtures.platforms.iter_mut().enumerate() {
            let platform = &stage.level.platforms[index];
            if !platform.has_cycle() && *progress == f64::from(u8::from(*is_open)) {
                continue;
            }
            let step = 1.0 / f64::from(platform.cycle_seconds() * stage.rate.per_second() as f32);
            *progress = match platform.motion {
                PlatformMotion::OnDemand => (*progress + if *is_open { step } else { -step }).clamp(0.0, 1.0),
                _ => (*progress + step).fract(),
            };
            let steps = Value::Int((*progress * f64::from(PROGRESS_STEPS)) as i64);
            if let Some(entity) = self.entities.get_mut(stage.level.platform_id(index)) {
                entity.set_field(stage.game, PROGRESS_FIELD, &steps).expect("progress is a whole number");
            }
        }
        for index in 0..self.fixtures.returns.len() {
            if self.fixtures.returns[index].is_some_and(|tick| self.tick - tick >= 0) {
                self.set_trigger_enabled(index, true);
            }
        }
    }

    /// Sends a platform that moves on demand to its far end, or back. One that the level lacks is ignored.
    pub fn set_platform_open(&mut self, platform: usize, open: bool) {
        if let Some((_, is_open)) = self.fixtures.platforms.get_mut(platform) {
            *is_open = open;
            // It is no longer part of the ground, though its record has yet to change.
            self.entities.get_mut(self.config.level.platform_id(platform));
        }
    }

    /// Switches a platform or a piece of the level on or off. One that the level lacks is ignored.
    pub fn set_platform_enabled(&mut self, platform: usize, enabled: bool) {
        let id = (platform < self.level().platforms.len()).then(|| self.level().platform_id(platform));
        id.and_then(|id| self.entities.get_mut(id)).into_iter().for_each(|entity| entity.set_alive(enabled));
    }

    /// Whether the level has such a platform or piece, and it is switched on.
    pub fn is_platform_enabled(&self, platform: usize) -> bool {
        platform < self.level().platforms.len()
            && self.entities.get(self.level().platform_id(platform)).is_some_and(ServerEntity::is_alive)
    }

    /// Turns a trigger on or off. One that the level lacks is ignored.
    pub fn set_trigger_enabled(&mut self, trigger: usize, enabled: bool) {
        let Some(returns) = self.fixtures.returns.get_mut(trigger) else { return };
        *returns = None;
        if let Some(entity) = self.entities.get_mut(self.config.level.trigger_id(trigger)) {
            entity.set_alive(enabled);
        }
    }

    /// A character entered a trigger that its player saw enabled. Returns false if another took the pickup first.
    pub(super) fn enter_trigger(&mut self, trigger: usize, character: EntityId) -> bool {
        if let TriggerAction::PickUp(seconds) = self.level().triggers[trigger].action {
            if !self.entities.get(self.level().trigger_id(trigger)).is_some_and(ServerEntity::is_alive) {
                return false;
            }
            self.set_trigger_enabled(trigger, false);
            self.fixtures.returns[trigger] = (seconds > 0.0).then(|| self.tick_after(seconds));
        }
        if let Some(visit) = self.entities.get(character).map(|entity| (trigger, entity.identity())) {
            match self.fixtures.visits.contains(&visit) {
                true => self.raise(ServerEvent::TriggerExited(trigger, character)),
                false => self.fixtures.visits.push(visit),
            }
        }
        self.raise(ServerEvent::TriggerEntered(trigger, character));
        true
    }

    pub(super) fn notice_trigger_exits(&mut self) {
        let mut visits = std::mem::take(&mut self.fixtures.visits);
        visits.retain(|&(trigger, character)| {
            let Some(entity) = self.entities.get(character.id).filter(|it| it.identity() == character) else {
                return false;
            };
            let stays = entity.parts.triggers.get(entity.record.as_ref()).has(trigger);
            if !stays {
                self.raise(ServerEvent::TriggerExited(trigger, character.id));
            }
            stays
        });
        self.fixtures.visits = visits;
    }

    /// Takes a character that is about to be despawned out of one trigger that it is in, and returns which.
    pub fn leave_trigger(&mut self, character: Identity) -> Option<usize> {
        let place = self.fixtures.visits.iter().position(|(_, each)| *each == character)?;
        Some(self.fixtures.visits.remove(place).0)
    }
}
