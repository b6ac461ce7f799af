//! Lets the rules use any entity's weapons, and keeps time for the weapons of entities that get no commands.

use std::collections::BTreeMap;

use glam::Vec3;
use tickwire_wire::{Command, CommandNumber, EntityId, Identity, RecordBuf, ViewTime};

use super::{Server, ServerEntity};
use crate::moment::Stage;
use crate::parts::weapons::Round;
use crate::parts::{Arsenal, Dice};
use crate::step::{Abilities, Output, Pull, has_room};

/// One entity whose weapons the rules have used lately.
#[derive(Default)]
struct Armed {
    /// The shots of this tick.
    pulls: Vec<Output>,
    /// What the rules said of the last one's direction and origin, which the rest of a burst follows.
    aimed: (Option<Vec3>, Option<Vec3>),
}

/// Those entities. Each is forgotten once its weapons are at rest, so the others cost nothing.
#[derive(Default)]
pub(super) struct Armoury(BTreeMap<Identity, Armed>);

impl ServerEntity {
    fn arsenal<'a>(&'a mut self, stage: Stage<'a>) -> Option<Arsenal<'a, &'a mut RecordBuf>> {
        Arsenal::new(stage, self.identity(), &mut self.record)
    }

    /// Where it aims or, if it turns freely, where it points.
    fn bearing(&self, stage: Stage) -> Option<Vec3> {
        stage.game.type_of(self.identity()).filter(|kind| kind.free_rotation).map(|_| self.rotation() * Vec3::NEG_Z)
    }

    fn pull(&self, stage: Stage, round: Round, view: ViewTime, armed: &Armed) -> Output {
        let pull = Pull::along(round, self.eye(stage.game), self.parts.aim_of(self.record.as_ref()), view);
        Output::Pulled(pull.redirected(armed.aimed.0.or(self.bearing(stage)), armed.aimed.1))
    }
}

impl Server {
    /// Gives a new entity the weapons that its type carries, and the seed of their spread.
    pub(super) fn arm(&mut self, entity: &mut ServerEntity) {
        if entity.parts.weapons.dice.is_used() {
            entity.parts.weapons.dice.set(&mut entity.record, Dice::new(self.new_token()));
        }
        entity.arsenal(self.config.stage()).into_iter().for_each(|mut arsenal| arsenal.equip());
    }

    /// An entity's weapons, to be read.
    pub fn arsenal(&self, id: EntityId) -> Option<Arsenal<'_>> {
        let entity = self.entities.get(id)?;
        Arsenal::new(self.config.stage(), entity.identity(), &entity.record)
    }

    /// An entity's weapons, to be changed.
    pub fn arsenal_mut(&mut self, id: EntityId) -> Option<Arsenal<'_, &mut RecordBuf>> {
        let entity = self.entities.get_mut(id)?;
        if !entity.gets_commands() {
            self.armoury.0.entry(entity.identity()).or_default();
        }
        entity.arsenal(self.config.stage())
    }

    /// Fires one of an entity's weapons if it is ready, and says whether it was. By default the shot leaves from its
    /// eye, along its aim. The rules hear what it hit once their tick is over.
    pub fn fire(&mut self, id: EntityId, weapon: u8, direction: Option<Vec3>, origin: Option<Vec3>) -> bool {
        let (stage, view) = (self.config.stage(), self.view_of(id));
        let Some(entity) = self.entities.get_mut(id) else { return false };
        let Some(kind) = stage.game.type_of(entity.identity()) else { return false };
        let armed = self.armoury.0.entry(entity.identity()).or_default();
        let round = has_room(kind, &armed.pulls, weapon).then(|| entity.arsenal(stage)?.fire(weapon)).flatten();
        let Some(round) = round else { return false };
        armed.aimed = (direction, origin);
        armed.pulls.push(entity.pull(stage, round, view, armed));
        true
    }

    /// What the human who steers an entity saw last, or else the last completed tick.
    fn view_of(&self, id: EntityId) -> ViewTime {
        let player = self.entities.get(id).and_then(|entity| entity.control().player()).unwrap_or(id);
        let seat = self.roster.peer_index(player).and_then(|peer| self.roster.peers[peer].seat());
        seat.map_or(ViewTime::at(self.history.recorded), |seat| seat.last.view)
    }

    /// Carries out the shots that the rules have fired in this tick.
    pub(super) fn work_weapons(&mut self, scripts: &mut dyn Abilities) {
        let mut armoury = std::mem::take(&mut self.armoury);
        armoury.0.retain(|&identity, armed| self.work(identity, armed, scripts));
        self.armoury = armoury;
    }

    /// Returns whether there is more to do in the next tick.
    fn work(&mut self, identity: Identity, armed: &mut Armed, scripts: &mut dyn Abilities) -> bool {
        let (stage, latest) = (self.config.stage(), ViewTime::at(self.history.recorded));
        let Some(kind) = stage.game.type_of(identity) else { return false };
        // A mine fires and is despawned in the same tick, and its shot must still leave.
        let live = self.entities.get_mut(identity.id).filter(|it| it.identity() == identity);
        let keeps_time = live.as_ref().is_some_and(|it| !it.gets_commands() && it.is_alive());
        let mut gone = self.replication.news.despawned.iter_mut();
        let Some(entity) = live.or_else(|| gone.rfind(|it| it.identity() == identity)) else { return false };
        while keeps_time
            && let Some(mut arsenal) = entity.arsenal(stage)
            && let Some(weapon) = arsenal.bursting().filter(|&weapon| has_room(kind, &armed.pulls, weapon))
        {
            let pull = arsenal.go_on_with_burst(weapon).map(|round| entity.pull(stage, round, latest, armed));
            armed.pulls.extend(pull);
        }
        if !armed.pulls.is_empty() {
            // Clients count their commands from elsewhere, so no shot of theirs has one of these names.
            let number = CommandNumber(self.tick.0 ^ 1 << 31);
            let command = Command { number, tick: self.tick, aim: entity.aim(), view: latest, ..Command::default() };
            let world = self.history.latest(stage);
            self.stepper.discharge_for_rules(world, identity, &mut entity.record, &command, &mut armed.pulls, scripts);
            self.report_step(identity, &command);
        }
        let stage = self.config.stage();
        let arsenal = self.entities.get_mut(identity.id).filter(|_| keeps_time).and_then(|it| it.arsenal(stage));
        arsenal.is_some_and(|mut arsenal| {
            arsenal.end_tick(false);
            arsenal.begin_tick();
            !arsenal.is_at_rest()
        })
    }
}
