//! Lets a server's script move an entity as an ability moves a character.

use tickwire_wire::{Command, EntityId, ViewTime};

use super::{Server, ServerEntity};
use crate::moment::Seen;
use crate::parts::{Contacts, Control};
use crate::step::{Loan, Turn};

impl ServerEntity {
    /// Whether a player or a brain moves it.
    pub fn gets_commands(&self) -> bool {
        self.identity().id.is_player() || self.control() != Control::Nobody
    }

    /// What the last `move_and_slide` of its script, or of an ability, met.
    pub fn known_contacts(&self) -> Option<Contacts> {
        let contacts = if self.gets_commands() { self.parts.contacts.get(self.record.as_ref()) } else { self.contacts };
        contacts.is_known().then_some(contacts)
    }
}

impl Server {
    /// Lends an entity that has a movement, to ask what it touches or would meet.
    pub fn ask_entity<T>(&mut self, id: EntityId, script: impl FnOnce(&mut Turn) -> T) -> Option<T> {
        self.lend(id, false, script)
    }

    /// Lends one that gets no commands, to be moved among the entities of the last completed tick.
    pub fn move_entity<T>(&mut self, id: EntityId, script: impl FnOnce(&mut Turn) -> T) -> Option<T> {
        self.lend(id, true, script)
    }

    fn lend<T>(&mut self, id: EntityId, moves: bool, script: impl FnOnce(&mut Turn) -> T) -> Option<T> {
        let entity = self.entities.get_mut(id)?;
        let (identity, mut contacts) = (entity.identity(), entity.known_contacts().unwrap_or_default());
        let view = ViewTime::at(self.history.recorded);
        let command = Command { tick: self.tick, aim: entity.aim(), view, ..Command::default() };
        let mut record = std::mem::take(&mut entity.record);
        let teleports = record.teleports();

        let is_gone = |seen: &Seen| seen.identity == identity || !self.entities.stands(seen);
        let world = self.history.latest(self.config.stage()).without(&is_gone);
        let loan = Loan { identity, record: &mut record, command: &command, contacts: &mut contacts, moves };
        let result = self.stepper.lend(world, loan, script);

        let entity = self.entities.get_mut(id).expect("a step removes no entity");
        entity.record = record;
        if moves {
            entity.contacts = if entity.record.teleports() == teleports { contacts } else { Contacts::default() };
            entity.moved_by_script = Some(self.tick);
            self.report_step(identity, &command);
        }
        result
    }
}
