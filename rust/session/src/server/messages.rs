//! The game's messages, owner-written fields, spectating and the round clock.

use std::time::Duration;

use tickwire_wire::{Changes, Channel, Edit, EntityId, Holder, Life, Message, Route, Tick, ToClient};

use super::conduct::Fault;
use super::delivery::Post;
use super::{RulesError, Server, ServerEvent};
use crate::journal::JournalEntry;
use crate::pacing::take_paced;
use crate::settings::MAX_OWNER_WRITES_PER_SECOND;

/// One of the rules' messages. It waits for the end of the tick, since it may speak of that tick's spawns and fields.
pub(super) struct Queued {
    to: Option<EntityId>,
    message: Message,
}

impl Server {
    /// Sends a message to one player, or to all. A bot gets nothing.
    pub fn send_message(&mut self, to: Option<EntityId>, message: Message) -> Result<(), RulesError> {
        self.game().check_message(&message, Route::is_to_clients, "the server").map_err(RulesError::BadMessage)?;
        if let Some(to) = to.filter(|&to| self.player(to).is_none()) {
            return Err(RulesError::NoPlayer(to));
        }
        self.queued_messages.push(Queued { to, message });
        Ok(())
    }

    pub(super) fn send_queued_messages(&mut self) {
        let mut queued = std::mem::take(&mut self.queued_messages);
        queued.drain(..).for_each(|Queued { to, message }| self.deliver(None, to, message));
        self.queued_messages = queued;
    }

    /// Gives a player that is about to be disconnected the messages that it would have had at the end of the tick.
    pub(super) fn send_last_messages(&mut self, index: usize) {
        let peer = &self.roster.peers[index];
        let theirs =
            self.queued_messages.iter().filter(|each| peer.is_member && each.to.is_none_or(|to| to == peer.id));
        for Queued { message, .. } in theirs {
            let mut own = ToClient::Message(self.tick, None, message.clone());
            self.entities.censor(&mut own, peer);
            own.write(self.config.game.schema(), self.writer.clear());
            self.outbox.send(
                peer.connection,
                self.config.game.channel_of(message),
                Life::Lasting,
                self.writer.finish(),
            );
        }
    }

    fn deliver(&mut self, sender: Option<EntityId>, to: Option<EntityId>, message: Message) {
        if to.is_none() || self.game().spec().messages[message.kind].records_private {
            self.journal.tell(|| JournalEntry::Message { sender, to, message: message.clone() });
        }
        let (channel, wanted) =
            (self.game().channel_of(&message), |id| Some(id) != sender && to.is_none_or(|to| to == id));
        let message = ToClient::Message(self.tick, sender, message);
        let schema = self.config.game.schema();
        let mut post = Post { schema, roster: &mut self.roster, outbox: &mut self.outbox, writer: &mut self.writer };
        post.send_censored(&self.entities, channel, &message, |peer| wanted(peer.id));
    }

    pub(super) fn take_message(
        &mut self,
        index: usize,
        at: Duration,
        channel: Channel,
        message: Message,
    ) -> Result<(), Fault> {
        let (game, peer) = (&self.config.game, &mut self.roster.peers[index]);
        let kind = &game.spec().messages[message.kind];
        if !(peer.is_member && kind.route.is_from_clients() && channel == game.channel_of(&message)) {
            return Err(Fault::Forbidden);
        }
        if !take_paced(&mut peer.message_rates[message.kind], at, kind.max_per_second) {
            return Err(Fault::Flood);
        }
        let from = peer.id;
        self.stats.messages_received += 1;
        if kind.route == Route::PassedOn {
            self.deliver(Some(from), None, message.clone());
        }
        self.raise(ServerEvent::Message(from, message));
        Ok(())
    }

    pub(super) fn take_write(&mut self, index: usize, at: Duration, write: Changes) -> Result<(), Fault> {
        let (game, peer) = (&self.config.game, &mut self.roster.peers[index]);
        let fields = game.schema().fields_of(write.holder);
        if write.holder.owner() != Some(peer.id) || write.edits.iter().any(|(field, _)| !fields[*field].owner_writes) {
            return Err(Fault::Forbidden);
        }
        if !take_paced(&mut peer.write_rate, at, MAX_OWNER_WRITES_PER_SECOND) {
            return Err(Fault::Flood);
        }
        // An entity may go while a write to it is on the way. One that is there must be the very one that was named.
        if let Holder::Entity(named) = write.holder {
            match self.entities.get(named.id).map(|entity| entity.identity()) {
                Some(entity) if entity.owner != Some(peer.id) => return Err(Fault::Forbidden),
                entity if entity != Some(named) => return Ok(()),
                _ => {}
            }
        }
        for (field, edit) in write.edits {
            let Edit::Set(value) = edit else { return Err(Fault::Malformed) };
            self.set_field(write.holder, field, &value).map_err(|_| Fault::Malformed)?;
        }
        Ok(())
    }

    /// Lets a human spectate another player and get its detail fields or, with none, ends that.
    pub fn watch(&mut self, spectator: EntityId, watched: Option<EntityId>) -> Result<(), RulesError> {
        if let Some(missing) = [Some(spectator), watched].into_iter().flatten().find(|&id| self.player(id).is_none()) {
            return Err(RulesError::NoPlayer(missing));
        }
        self.roster.peer_of(spectator).ok_or(RulesError::IsBot(spectator))?.watched = watched;
        Ok(())
    }

    /// The tick that is so many seconds after this one, and at least the next.
    pub fn tick_after(&self, seconds: f32) -> Tick {
        self.tick + ((seconds * self.rate().per_second() as f32).round() as i32).clamp(1, i32::MAX / 2)
    }

    /// Starts the round clock or, with none, stops it. It is kept as its last tick, so it cannot drift.
    pub fn set_round_clock(&mut self, seconds: Option<f32>) {
        self.round_end = seconds.map(|seconds| self.tick_after(seconds));
        self.journal.tell(|| JournalEntry::RoundEnd(self.round_end));
        self.send_to_all(&ToClient::RoundEnd(self.round_end));
    }

    /// What the round clock shows.
    pub fn round_seconds_left(&self) -> f32 {
        self.round_end.map_or(0.0, |end| (end - self.tick) as f32 * self.rate().seconds())
    }

    pub(super) fn check_round_clock(&mut self) {
        if self.round_end.take_if(|end| self.tick - *end >= 0).is_some() {
            self.raise(ServerEvent::RoundClockEnded);
        }
    }
}
