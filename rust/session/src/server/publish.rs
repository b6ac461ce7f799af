//! The end of a tick: records history, and tells each client what is new.

use glam::Vec3;
use tickwire_wire::{Channel, ConnectionId, Tick, ToClient, ViewTime};

use super::Server;
use super::peer::Peer;
use crate::journal::Happening;
use crate::moment::Seen;
use crate::settings::LONG_AGO;
use crate::step::{Ride, advance_gesture};

/// How long a rider takes to close most of the gap between two times, when it steps on or off, in seconds.
const RIDE_EASE: f32 = 0.12;

impl Server {
    pub(super) fn record(&mut self) {
        let stage = self.setting.stage();
        for entity in self.entities.0.iter_mut().filter(|entity| !entity.identity().id.is_player()) {
            if let Some(kind) = stage.game.type_of(entity.identity()) {
                advance_gesture(kind, stage.rate, &mut entity.record);
            }
        }
        self.show_riders_in_the_present();
        self.record_as(self.tick);
    }

    pub(super) fn record_as(&mut self, tick: Tick) {
        let frame = self.history.claim(tick);
        frame.reset(tick);
        for entity in &mut self.entities.0 {
            frame.push(entity.identity(), entity.record.as_ref());
            if entity.is_alive() {
                entity.alive_since = Some(tick - entity.alive_since.map_or(0, |since| (tick - since).min(LONG_AGO)));
            }
        }
        self.recorded = tick;
    }

    /// A rider stands where its own screen shows the platform, which is a round trip ago. Everyone else should see it
    /// on the platform as it is now, so its public position is taken from there.
    fn show_riders_in_the_present(&mut self) {
        let stage = self.setting.stage();
        for index in 0..self.entities.0.len() {
            let entity = &self.entities.0[index];
            let (ride, (was_on, offset, fading)) = (Ride::of(entity.record.as_ref()), entity.shown);
            if ride.is_none() && offset == Vec3::ZERO {
                continue;
            }
            let body = entity.body();
            let exact = ride.and_then(|ride| {
                let solid = self.entities.get(ride.solid)?;
                let (identity, record) = (solid.identity(), solid.record.as_ref());
                let now = Seen { identity, older: record, newer: record, view: ViewTime::default() };
                Some(now.placement(stage).to_world(ride.place) - body.position)
            });
            let (is_on, exact) = (ride.map(|ride| ride.solid), exact.unwrap_or(Vec3::ZERO));
            let fading =
                if is_on == was_on { fading } else { offset - exact } * (1.0 - stage.rate.seconds() / RIDE_EASE);
            let fading = if fading.length() < 0.001 { Vec3::ZERO } else { fading };
            let entity = &mut self.entities.0[index];
            entity.shown = (is_on, exact + fading, fading);
            entity.record.set_motion(body.position + exact + fading, body.velocity);
        }
    }

    pub(super) fn publish(&mut self) {
        self.announce_entities();
        self.journal.note(|notes| notes.occurrences.extend_from_slice(&self.occurrences));
        self.journal.end_tick();
        self.broadcast();
        self.stats.skeletons_posed = self.tracer.posed;
    }

    pub(super) fn send_to(&mut self, connection: ConnectionId, message: &ToClient) {
        message.write(self.setting.game.schema(), self.writer.clear());
        self.outbox.send(connection, Channel::Control, &[self.writer.finish()]);
    }

    pub(super) fn send_to_members(&mut self, message: &ToClient, wanted: impl Fn(&Peer) -> bool) {
        message.write(self.setting.game.schema(), self.writer.clear());
        let peers = self.peers.iter().filter(|peer| peer.is_member && wanted(peer));
        self.outbox.broadcast(peers.map(|peer| peer.connection), Channel::Control, self.writer.finish());
    }

    /// Tells those in the level of despawns, spawns and changes to low-frequency fields.
    pub(super) fn announce_entities(&mut self) {
        for identity in std::mem::take(&mut self.despawned) {
            self.journal.tell(|| Happening::Despawned(identity));
            self.send_to_members(&ToClient::Despawned(self.tick, identity), |peer| peer.seat().is_some());
        }
        for index in 0..self.entities.0.len() {
            let entity = &mut self.entities.0[index];
            let (is_new, changed) =
                (!std::mem::replace(&mut entity.announced, true), std::mem::take(&mut entity.changed));
            for detail in [false, true].into_iter().filter(|_| is_new || changed != 0) {
                let values =
                    self.entities.0[index].low_values(self.game(), if is_new { u64::MAX } else { changed }, detail);
                let entity = values.entity;
                if detail {
                    self.journal.tell(|| if is_new { Happening::Spawned } else { Happening::Changed }(values.clone()));
                }
                let message = match is_new {
                    true => ToClient::Spawned(self.tick, values),
                    false if values.values.is_empty() => continue,
                    false => ToClient::Changed(self.tick, values),
                };
                self.send_to_members(&message, |peer| {
                    peer.seat().is_some() && peer.viewer().sees_detail(entity) == detail
                });
            }
        }
    }

    /// Tells one who has just entered the level of every entity.
    pub(super) fn send_entities(&mut self, peer: usize) {
        let (connection, viewer) = (self.peers[peer].connection, self.peers[peer].viewer());
        let whole = self
            .entities()
            .map(|entity| entity.low_values(self.game(), u64::MAX, viewer.sees_detail(entity.identity())));
        for values in whole.collect::<Vec<_>>() {
            self.send_to(connection, &ToClient::Spawned(self.tick, values));
        }
    }
}
