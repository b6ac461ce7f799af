//! A client's side of the join sequence, and everything else that the server says reliably.

use std::sync::Arc;
use std::time::Duration;

use tickwire_wire::{
    Channel, ConnectionId, Greeting, Handshake, LevelInfo, PROTOCOL_VERSION, Reason, TickRate, ToClient, ToServer,
    WireError, read_occurrences,
};

use super::greeting::Awaited;
use super::presence::{Presence, Setting};
use super::timeline::Timed;
use super::{Client, ClientEvent};
use crate::level::Level;
use crate::settings::{MAX_BOTS, MAX_PLAYERS};

/// The most packets that wait for the welcome, when they overtake it on another channel.
const MAX_EARLY_PACKETS: usize = 1024;

pub(super) enum Phase {
    Connecting,
    /// A newcomer has waited for this since this time, and has not yet said who it is.
    Greeting(Duration, Awaited),
    /// The client said who it is at this time.
    Greeted(Duration),
    Loading {
        offer: u8,
        rate: TickRate,
        level: LevelInfo,
    },
    Loaded(Setting),
    Playing(Box<Presence>),
    Closed,
}

impl Client {
    /// The transport has reached the server.
    pub fn connected(&mut self, now: Duration, connection: ConnectionId, handshake: Handshake) {
        if matches!(self.phase, Phase::Connecting) {
            (self.phase, self.shared.connection) = (Phase::Greeted(now), connection);
            let Some(pass) = self.pass else { return self.greet_as_newcomer(now, handshake) };
            if handshake.server != self.server_key {
                return self.close(Reason::new("The connection was lost, and another server has taken its place."));
            }
            let greeting = Greeting { resume: Some(pass.resume), ..Greeting::default() };
            self.send(Channel::Control, &ToServer::Hello { version: PROTOCOL_VERSION, greeting });
        }
    }

    /// Answers [`ClientEvent::LoadLevel`]. A level that the server has since moved on from is ignored.
    pub fn level_loaded(&mut self, loaded: Arc<Level>) {
        let Phase::Loading { offer, rate, ref level } = self.phase else { return };
        if loaded.name != level.name {
            return;
        }
        // A recording outlives the level that it was made in.
        if loaded.info() != *level && !self.is_replay {
            return self.leave(Reason::new(format!("The level \"{}\" differs from the server's.", level.name)));
        }
        self.send(Channel::Control, &ToServer::Ready { offer, game_hash: self.game.hash(), level_hash: level.hash });
        self.loaded = Some((offer, loaded.clone()));
        self.phase = Phase::Loaded(Setting { game: self.game.clone(), level: loaded, rate });
    }

    /// Tells the server that the player is leaving.
    pub fn leave(&mut self, reason: Reason) {
        if !matches!(self.phase, Phase::Connecting | Phase::Closed) {
            self.send(Channel::Control, &ToServer::Goodbye(reason.clone()));
        }
        self.close(reason);
    }

    /// The connection has ended, or could not be made.
    pub fn close(&mut self, reason: Reason) {
        if !matches!(self.phase, Phase::Closed) {
            self.leave_level(Phase::Closed);
            self.shared.outbox.disconnect(self.shared.connection);
            self.shared.events.push_back(ClientEvent::Closed(reason));
        }
    }

    pub(super) fn leave_level(&mut self, next: Phase) {
        if let Phase::Playing(mut presence) = std::mem::replace(&mut self.phase, next) {
            for event in presence.timeline.drain() {
                if let Timed::Message(sender, message) = event {
                    self.shared.events.push_back(ClientEvent::Message(sender, message));
                }
            }
            presence.views.clear(&mut self.shared.events);
            self.writes.clear();
        }
    }

    /// Takes a packet that arrived at `at`.
    pub fn receive(&mut self, at: Duration, channel: Channel, bytes: &[u8]) {
        if let Err(error) = self.take_packet(at, channel, bytes) {
            self.shared.stats.packets_dropped += 1;
            // Nothing that follows a lost reliable packet can be trusted to make sense.
            if channel.is_reliable() {
                self.leave(Reason::new(format!("The server sent something unreadable: {error}.")));
            }
        }
    }

    fn take_packet(&mut self, at: Duration, channel: Channel, bytes: &[u8]) -> Result<(), WireError> {
        match (channel, &mut self.phase) {
            (_, Phase::Connecting | Phase::Closed) => {}
            (Channel::Control, Phase::Greeting(..)) => {
                self.take_answer_to_greeting(at, ToClient::read(self.game.schema(), bytes)?)
            }
            (Channel::Control | Channel::Loose, _) => match ToClient::read(self.game.schema(), bytes)? {
                ToClient::Message(..) if self.player.is_none() => {}
                message @ ToClient::Message(..) => self.take_control(at, message)?,
                _ if channel == Channel::Loose => return Err(WireError::Invalid("channel")),
                message => self.take_control(at, message)?,
            },
            (Channel::EngineReliable | Channel::EngineUnreliable, _) if self.player.is_some() => {
                self.shared
                    .events
                    .push_back(ClientEvent::EnginePacket { reliable: channel.is_reliable(), bytes: bytes.to_vec() });
            }
            (Channel::State, Phase::Playing(presence)) => presence.take_snapshot(&mut self.shared, at, bytes)?,
            (Channel::Shots, Phase::Playing(presence)) => {
                let tick = read_occurrences(bytes, &mut self.occurrences)?;
                let is_of_this_level = tick - presence.since > 0;
                for &occurrence in self.occurrences.iter().filter(|_| is_of_this_level) {
                    presence.take_occurrence(&mut self.shared, tick, occurrence);
                }
            }
            (_, Phase::Loaded(_)) if channel.is_reliable() && self.early.len() < MAX_EARLY_PACKETS => {
                self.early.push((channel, bytes.to_vec()));
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn take_control(&mut self, at: Duration, message: ToClient) -> Result<(), WireError> {
        let events = &mut self.shared.events;
        match (message, &mut self.phase) {
            (ToClient::Goodbye(reason), _) => self.close(reason),
            (ToClient::Offer { offer, rate, level, outline }, _) => match self.game.difference_from(&outline) {
                Some(difference) => self.leave(Reason::new(difference)),
                None => {
                    let name = level.name.clone();
                    let kept = self.loaded.take().filter(|(last, kept)| *last == offer && kept.info() == level);
                    self.leave_level(Phase::Loading { offer, rate, level });
                    match kept.filter(|_| self.outage.is_some()) {
                        Some((_, kept)) => self.level_loaded(kept),
                        None => self.shared.events.push_back(ClientEvent::LoadLevel(name)),
                    }
                }
            },
            (ToClient::Welcome { player, tick }, phase) => {
                let Phase::Loaded(setting) = std::mem::replace(phase, Phase::Greeted(at)) else {
                    return Err(WireError::Invalid("welcome"));
                };
                events.push_back(ClientEvent::Entered(player));
                self.phase = Phase::Playing(Box::new(Presence::new(setting, player, tick, at, &self.shared)));
                self.player = Some(player);
                self.shared.stats.reconnects += u64::from(self.outage.take().is_some());
                self.set_wants_checked(self.shared.wants_checked);
                std::mem::take(&mut self.early)
                    .into_iter()
                    .for_each(|(channel, bytes)| self.receive(at, channel, &bytes));
            }
            (ToClient::Pass(pass), _) => self.pass = Some(pass),
            (ToClient::Present(players), _) => self.keep_only(&players),
            (ToClient::PlayerJoined(info), _) if self.players.contains_key(&info.id) => {}
            (ToClient::PlayerJoined(_), _) if self.players.len() == MAX_PLAYERS + MAX_BOTS => {
                return Err(WireError::Invalid("count of players"));
            }
            (ToClient::PlayerJoined(info), _) => {
                self.players.insert(info.id, info.clone());
                events.push_back(ClientEvent::PlayerJoined(info));
            }
            (ToClient::PlayerLeft(id, reason), phase) => {
                // Its last words play early, while the roster can still say whose they are.
                if let Phase::Playing(presence) = phase {
                    events.extend(
                        presence.timeline.take_messages_of(id).map(|said| ClientEvent::Message(Some(id), said)),
                    );
                }
                events.extend(self.players.remove(&id).map(|info| ClientEvent::PlayerLeft(info, reason)));
            }
            (ToClient::Message(tick, sender, message), Phase::Playing(presence)) => {
                presence.timeline.add(tick, Timed::Message(sender, message))
            }
            (ToClient::Message(_, sender, message), _) => events.push_back(ClientEvent::Message(sender, message)),
            (ToClient::Spawned(tick, values), Phase::Playing(presence)) => {
                presence.views.spawn(&self.game, tick, values, events)?
            }
            (ToClient::Changed(tick, values), Phase::Playing(presence)) => {
                presence.timeline.add(tick, Timed::Changed(values))
            }
            (ToClient::Despawned(tick, entity), Phase::Playing(presence)) => {
                presence.timeline.add(tick, Timed::Despawned(entity))
            }
            (ToClient::RoundEnd(tick), Phase::Playing(presence)) => presence.round_end = tick,
            (ToClient::Checked(shot, entity, numbers), Phase::Playing(presence)) => {
                presence.take_checked(&mut self.shared, shot, entity, &numbers)
            }
            _ => {}
        }
        Ok(())
    }
}
