//! What a game may ask its client to tell the server, besides commands.

use std::time::Duration;

use tickwire_wire::{Call, Changes, Channel, Edit, EntityId, Holder, Message, Reason, Route, ToServer, Value};

use super::Client;
use super::joining::Phase;
use crate::outbox::Outbox;
use crate::settings::{MAX_BACKLOG_BYTES, MAX_OWNER_WRITES_PER_SECOND, OWNER_WRITE_INTERVAL};
use crate::stream::{Backlog, Sender};

impl Client {
    /// The packets to send.
    pub fn outbox(&mut self) -> &mut Outbox {
        let is_congested = self.shared.stats.feedback.is_congested && self.presence().is_some();
        self.existing_stream().into_iter().for_each(|stream| stream.is_congested = is_congested);
        let outbox = &mut self.shared.outbox;
        if let Some(receipt) = self.inbox.receipt(self.now).filter(|_| !matches!(self.phase, Phase::Closed)) {
            outbox.send_packet(self.shared.connection, Channel::Control, &[&receipt.packet()]);
        }
        outbox.pack_streams(Some((&mut self.pace, self.now)));
        outbox
    }

    pub(super) fn existing_stream(&mut self) -> Option<&mut Sender> {
        self.shared.outbox.stream(self.stream?)
    }

    /// The server's stream has reached this connection, so the client's own may too.
    pub(super) fn open_stream(&mut self) -> &mut Sender {
        let connection = self.shared.connection;
        if !self.existing_stream().is_some_and(|stream| stream.is_open()) {
            let last = self.stream.replace(connection);
            self.shared.outbox.open_stream(connection, last.unwrap_or(connection));
        }
        self.existing_stream().expect("it is open")
    }

    pub(super) fn check_backlog(&mut self) {
        if self.existing_stream().is_some_and(|stream| stream.backlog() != Backlog::Bearable) {
            self.leave(Reason::new("The game sent more than its connection could carry."));
        }
    }

    pub(super) fn send(&mut self, channel: Channel, message: &ToServer) {
        if self.is_replay {
            return;
        }
        message.write(self.game.schema(), self.shared.writer.clear());
        let to = self.stream.unwrap_or(self.shared.connection);
        self.shared.outbox.send(to, channel, message.life(), self.shared.writer.finish());
    }

    /// Counts in a message of this kind or a write, if the server is sure to take it.
    fn may_send(&mut self, now: Duration, kind: usize, per_second: f32, is_reliable: bool) -> bool {
        let Some(stream) = self.existing_stream() else { return false };
        // The other half is left for calls, whose callers cannot be refused.
        let has_room = !is_reliable || stream.kept_bytes() < MAX_BACKLOG_BYTES / 2;
        let unconfirmed = stream.kept_records(Channel::Control);
        self.allowance.confirm_all_but(unconfirmed);
        has_room && self.allowance.take(now, kind, per_second, is_reliable)
    }

    /// Sends one of the game's messages, or says why not. A reliable one that is taken arrives, also after an outage.
    /// Returns false for one that is over its rate, or too far ahead of its link, which is no mistake of the game's.
    pub fn send_message(&mut self, now: Duration, message: Message) -> Result<bool, String> {
        self.game.check_message(&message, Route::is_from_clients, "a player")?;
        let kind = &self.game.spec().messages[message.kind];
        if self.is_replay {
            return Ok(false);
        } else if self.player().is_none() {
            return Err("the player is not in a match".into());
        }
        let may_go = (kind.reliable || !self.is_reconnecting())
            && self.may_send(now, message.kind, kind.max_per_second, kind.reliable);
        if may_go {
            self.send(self.game.channel_of(&message), &ToServer::Message(message));
        }
        Ok(may_go)
    }

    /// As [`Self::write_field_of`], for the entity that has a view with this id.
    pub fn write_field(&mut self, entity: EntityId, field: usize, value: &Value) -> Result<(), String> {
        self.write_field_of(Holder::Entity(self.view(entity).ok_or("the entity is gone")?.identity), field, value)
    }

    /// Asks the server to set an owner-written field, or says why not. Writes are throttled, and the last one wins.
    pub fn write_field_of(&mut self, holder: Holder, field: usize, value: &Value) -> Result<(), String> {
        if self.is_replay {
            return Err("a replay cannot be changed".into());
        }
        self.field_of(holder, field).ok_or("the entity or the player is gone")?;
        let spec = &self.game.schema().fields_of(holder)[field];
        if !spec.owner_writes {
            return Err(format!(
                "only the server may set \"{}\", unless the field is marked as owner-written",
                spec.name
            ));
        } else if holder.owner() != self.player {
            let owner = if let Holder::Entity(_) = holder { "the entity's owner" } else { "that player" };
            return Err(format!("only {owner} may set \"{}\"", spec.name));
        }
        let value = spec.value_type.conform(value).map_err(|error| format!("\"{}\": {error}", spec.name))?;
        let index = self.writes.iter().position(|write| write.holder == holder).unwrap_or_else(|| {
            self.writes.push(Changes { holder, edits: Vec::new() });
            self.writes.len() - 1
        });
        self.writes[index].edits.retain(|(other, _)| *other != field);
        self.writes[index].edits.push((field, Edit::Set(value)));
        Ok(())
    }

    pub(super) fn flush_writes(&mut self, now: Duration) {
        if !self.writes.is_empty() && now >= self.next_write {
            self.next_write = now + OWNER_WRITE_INTERVAL;
            let kind = self.game.spec().messages.len();
            while !self.writes.is_empty() && self.may_send(now, kind, MAX_OWNER_WRITES_PER_SECOND, true) {
                let write = self.writes.remove(0);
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
    pub fn send_call(&mut self, call: &Call) {
        let offer = self.offered.as_ref().filter(|_| self.player().is_some()).map(|offered| offered.number);
        if let Some((offer, stream)) = offer.zip(self.existing_stream()) {
            stream.push_call(call, offer);
        }
    }
}
