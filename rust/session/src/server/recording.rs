//! Records the end of a tick in the history.

use glam::Vec3;
use tickwire_wire::{Tick, ViewTime};

use super::entity::Displacement;
use super::marks::Mark;
use super::{Server, ServerEntity};
use crate::moment::Seen;
use crate::parts::{Control, Side, animation};
use crate::settings::LONG_AGO;

/// How long a rider takes to close most of the gap between two times, when it steps on or off, in seconds.
const RIDE_EASE: f32 = 0.12;

impl Server {
    pub(super) fn record(&mut self) {
        self.settle_control();
        self.animate_the_rest();
        self.show_riders_in_the_present();
        self.carry_attachments();
        self.record_as(self.tick);
        self.test_areas();
    }

    /// Runs the graphs that no command ran on this tick. One that a human predicts waits for that human's commands.
    fn animate_the_rest(&mut self) {
        let stage = self.config.stage();
        let is_due = |entity: &ServerEntity| {
            let id = entity.identity().id;
            entity.parts.animation.is_behind(entity.record.as_ref(), self.tick) && {
                let player = if let Control::Player(player) = entity.control() { player } else { id };
                let peer = self.roster.peer_index(player).map(|peer| &self.roster.peers[peer]);
                peer.is_none_or(|peer| peer.steered.unwrap_or(peer.id) != id)
            }
        };
        // Every graph is touched, since one that waits has its lag recorded.
        self.entities.change(Mark::Rigged, |entity| {
            if is_due(entity) {
                animation::advance(stage, entity.identity(), &mut entity.record);
            }
        });
    }

    pub(super) fn record_as(&mut self, tick: Tick) {
        // One is touched in turn, so that an idle entity's ticks never grow old enough to wrap.
        if let Some(place) = (self.stats.ticks as usize).checked_rem(self.entities.0.len()) {
            self.entities.at_mut(place);
        }
        self.entities.change(Mark::Touched, |entity| {
            entity.parts.side.set(&mut entity.record, Side(entity.team));
            entity.parts.animation.stamp(&mut entity.record, tick);
            let stamp = |since: Option<Tick>| Some(tick - since.map_or(0, |since| (tick - since).min(LONG_AGO)));
            entity.alive_since = stamp(entity.alive_since).filter(|_| entity.is_alive());
            entity.placed_since = stamp(entity.placed_since);
        });
        self.history.record(tick, &self.entities);
    }

    /// A rider stands where its own screen shows the platform, which is a round trip ago. Everyone else should see it
    /// on the platform as it is now, so its public position is taken from there.
    fn show_riders_in_the_present(&mut self) {
        let stage = self.config.stage();
        let mut from = 0;
        while let Some(index) = self.entities.next_marked(Mark::Rider, from) {
            from = index + 1;
            let entity = &self.entities.0[index];
            let ride = entity.parts.ride.get(entity.record.as_ref());
            let Displacement { solid: was_on, offset, fading } = entity.shown;
            if ride.is_none() && offset == Vec3::ZERO {
                continue;
            }
            let body = entity.body();
            let exact = ride.and_then(|ride| {
                let solid = self.entities.get(ride.solid)?;
                let now = Seen::of(solid.as_entity(), ViewTime::default());
                ride.is_on(&now).then(|| now.placement(stage).to_world(ride.place) - body.position)
            });
            let (is_on, exact) = (ride.map(|ride| ride.solid), exact.unwrap_or(Vec3::ZERO));
            let fading =
                if is_on == was_on { fading } else { offset - exact } * (1.0 - stage.rate.seconds() / RIDE_EASE);
            let fading = if fading.length() < 0.001 { Vec3::ZERO } else { fading };
            let entity = self.entities.at_mut(index);
            entity.shown = Displacement { solid: is_on, offset: exact + fading, fading };
            entity.record.set_motion(body.position + exact + fading, body.velocity);
        }
    }
}
