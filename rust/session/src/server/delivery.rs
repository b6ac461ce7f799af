//! Puts records in players' streams, and packs what each stream may send.

use tickwire_wire::{BitWriter, Call, Channel, ConnectionId, EntityId, Life, Reason, Schema, ToClient};

use super::Server;
use super::entities::Entities;
use super::peer::Peer;
use super::relevance::Onlooker;
use super::roster::Roster;
use crate::outbox::Outbox;
use crate::stream::Backlog;

/// Who can be written to, and the means.
pub(super) struct Post<'a> {
    pub schema: &'a Schema,
    pub roster: &'a mut Roster,
    pub outbox: &'a mut Outbox,
    pub writer: &'a mut BitWriter,
}

impl Post<'_> {
    pub fn send_to(&mut self, connection: ConnectionId, message: &ToClient) {
        message.write(self.schema, self.writer.clear());
        self.outbox.send(connection, Channel::Control, message.life(), self.writer.finish());
    }

    /// Sends to players of the roster. One that is absent gets what lasts when it returns.
    pub fn send_to_members(&mut self, channel: Channel, message: &ToClient, wanted: impl Fn(&Peer) -> bool) {
        message.write(self.schema, self.writer.clear());
        let members = self.roster.everyone().filter(|peer| peer.is_member && wanted(peer));
        self.outbox.broadcast(members.map(|peer| peer.connection), channel, message.life(), self.writer.finish());
    }

    /// As [`Self::send_to_members`], for a record whose references may name what is hidden from some.
    pub fn send_censored(
        &mut self,
        entities: &Entities,
        channel: Channel,
        message: &ToClient,
        wanted: impl Fn(&Peer) -> bool,
    ) {
        if !message.mentions(&mut |entity| entities.named(entity).is_none_or(|entity| entity.exposure.is_limited())) {
            return self.send_to_members(channel, message, wanted);
        }
        for peer in self.roster.everyone().filter(|peer| peer.is_member && wanted(peer)) {
            let mut own = message.clone();
            entities.censor(&mut own, peer);
            own.write(self.schema, self.writer.clear());
            self.outbox.send(peer.connection, channel, own.life(), self.writer.finish());
        }
    }
}

impl Entities {
    /// Clears a record's references to what has gone, and to what the rules hide from its receiver.
    pub(super) fn censor(&self, message: &mut ToClient, receiver: &Peer) {
        let is_denied = |entity| Onlooker::of(self, receiver).is_denied(entity);
        message.forget(&mut |entity| self.named(entity).is_none_or(is_denied));
    }
}

impl Server {
    /// The packets to send.
    pub fn outbox(&mut self) -> &mut Outbox {
        for peer in &mut self.roster.peers {
            if let Some(receipt) = peer.inbox.receipt(self.now) {
                self.outbox.send_packet(peer.connection, Channel::Control, &[&receipt.packet()]);
            }
            let (has_bulk_come, Some(stream)) = (peer.inbox.take_has_bulk(), self.outbox.stream(peer.connection))
            else {
                continue;
            };
            let congestion = peer.seat_mut().map(|seat| &mut seat.sender.log.congestion);
            stream.is_congested = congestion.as_ref().is_some_and(|congestion| congestion.is_queueing());
            if let Some(congestion) = congestion.filter(|_| has_bulk_come || stream.has_bulk()) {
                congestion.note_bulk(self.now);
            }
        }
        self.outbox.pack_streams(None);
        &mut self.outbox
    }

    pub(super) fn post(&mut self) -> Post<'_> {
        let schema = self.config.game.schema();
        Post { schema, roster: &mut self.roster, outbox: &mut self.outbox, writer: &mut self.writer }
    }

    pub(super) fn send_to(&mut self, connection: ConnectionId, message: &ToClient) {
        self.post().send_to(connection, message);
    }

    pub(super) fn send_to_all(&mut self, message: &ToClient) {
        self.post().send_to_members(Channel::Control, message, |_| true);
    }

    /// Tells the players of the roster that the level has changed, in step with their calls: those made before find
    /// the old level's nodes, and those made after find the new one's.
    pub(super) fn send_change_of_level(&mut self, offer: &ToClient) {
        offer.write(self.config.game.schema(), self.writer.clear());
        let everyone = self.roster.everyone();
        for peer in everyone.filter(|peer| peer.is_member) {
            let Some(stream) = self.outbox.stream(peer.connection) else { continue };
            stream.push_barrier(Life::Lasting);
            stream.push(Channel::Control, Life::Lasting, self.writer.finish());
            stream.push_barrier(Life::Lasting);
        }
    }

    pub(super) fn send_goodbye(&mut self, connection: ConnectionId, reason: &Reason) {
        ToClient::Goodbye(reason.clone()).write(self.config.game.schema(), self.writer.clear());
        self.outbox.send_last(connection, self.writer.finish());
    }

    /// Sends one of Godot's own multiplayer packets to a player.
    pub fn send_call(&mut self, to: EntityId, call: &Call) {
        let connection = self.roster.peer_of(to).filter(|peer| peer.is_member).map(|peer| peer.connection);
        if let Some(stream) = connection.and_then(|connection| self.outbox.stream(connection)) {
            stream.push_call(call, self.offer);
        }
    }

    /// Ends each connection whose stream has passed a bound.
    pub(super) fn check_backlogs(&mut self) {
        let reason = || Reason::new("The connection could not keep up with the data sent over it.");
        while let Some((id, backlog)) = self.next_backlogged() {
            match self.roster.peer_index(id) {
                Some(index) if backlog == Backlog::Swamped => self.drop_peer(index, reason()),
                _ => self.kick(id, reason()),
            }
        }
    }

    fn next_backlogged(&mut self) -> Option<(EntityId, Backlog)> {
        let mut everyone = self.roster.everyone();
        everyone.find_map(|peer| {
            let backlog = self.outbox.stream(peer.connection)?.backlog();
            (backlog != Backlog::Bearable).then_some((peer.id, backlog))
        })
    }
}
