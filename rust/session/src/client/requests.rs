//! What a game may ask its client to tell the server, besides commands.

use std::time::Duration;

use tickwire_wire::{Channel, EntityId, FieldValues, Message, Route, ToServer, Value};

use super::Client;
use crate::settings::{MAX_OWNER_WRITES_PER_SECOND, OWNER_WRITE_INTERVAL};

impl Client {
    pub(super) fn send(&mut self, channel: Channel, message: &ToServer) {
        if self.is_replay {
            return;
        }
        message.write(self.game.schema(), self.shared.writer.clear());
        self.shared.outbox.send(self.shared.connection, channel, &[self.shared.writer.finish()]);
    }

    /// Sends one of the game's messages, or says why not. What the server would refuse is refused here. Returns false
    /// for one that is over its rate or that falls in an outage or a replay, which is no mistake of the game's.
    pub fn send_message(&mut self, now: Duration, message: Message) -> Result<bool, String> {
        self.game.check_message(&message, Route::is_from_clients, "a player")?;
        let kind = &self.game.spec().messages[message.kind];
        if self.is_replay {
            return Ok(false);
        } else if self.player().is_none() {
            return Err("the player is not in a match".into());
        }
        if self.is_reconnecting()
            || !self.message_rates[message.kind].take(now, 1.0, kind.max_per_second, kind.max_per_second.max(1.0))
        {
            return Ok(false);
        }
        self.send(self.game.channel_of(&message), &ToServer::Message(message));
        Ok(true)
    }

    /// Asks the server to set an owner-written field, or says why not. Writes are throttled, and the last one wins.
    pub fn write_field(&mut self, entity: EntityId, field: usize, value: &Value) -> Result<(), String> {
        if self.is_replay {
            return Err("a replay cannot be changed".into());
        }
        let entity = self.view(entity).ok_or("the entity is gone")?.identity;
        let spec = self.game.layout_of(entity).fields().get(field).ok_or("the entity has no such field")?;
        if !spec.owner_writes {
            return Err(format!(
                "only the server may set \"{}\", unless the field is marked as owner-written",
                spec.name
            ));
        } else if entity.owner != self.player {
            return Err(format!("only the entity's owner may set \"{}\"", spec.name));
        }
        let value = spec.value_type.conform(value).map_err(|error| format!("\"{}\": {error}", spec.name))?;
        let index = self.writes.iter().position(|write| write.entity == entity).unwrap_or_else(|| {
            self.writes.push(FieldValues { entity, values: Vec::new() });
            self.writes.len() - 1
        });
        self.writes[index].values.retain(|(other, _)| *other != field);
        self.writes[index].values.push((field, value));
        Ok(())
    }

    pub(super) fn flush_writes(&mut self, now: Duration) {
        if !self.writes.is_empty() && now >= self.next_write {
            self.next_write = now + OWNER_WRITE_INTERVAL;
            // Half of what the server allows, so that a bunching link loses nothing.
            let at_once = (MAX_OWNER_WRITES_PER_SECOND * OWNER_WRITE_INTERVAL.as_secs_f32() / 2.0) as usize;
            for write in self.writes.drain(..at_once.min(self.writes.len())).collect::<Vec<_>>() {
                self.send(Channel::Control, &ToServer::Write(write));
            }
        }
    }

    /// Asks for [`crate::ClientEvent::HitboxesChecked`] on each hitscan shot that comes near a target.
    pub fn set_wants_checked(&mut self, wanted: bool) {
        let has_changed = std::mem::replace(&mut self.shared.wants_checked, wanted) != wanted;
        if self.player().is_some() && !self.is_reconnecting() && (wanted || has_changed) {
            self.send(Channel::Control, &ToServer::WantChecked(wanted));
        }
    }

    /// Sends one of Godot's own multiplayer packets to the hosting process.
    pub fn send_engine_packet(&mut self, reliable: bool, bytes: &[u8]) {
        if self.player().is_some() && !self.is_reconnecting() {
            self.shared.outbox.send(self.shared.connection, Channel::for_engine(reliable), &[bytes]);
        }
    }
}
