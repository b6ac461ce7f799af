//! Works out what one frame shows: the player's own character as it is predicted, and ghosts at the view time.

use tickwire_sim::Placement;
use tickwire_wire::{CommandNumber, Identity, SUB_TICKS, Tick, ViewTime};

use super::Shared;
use super::prediction::Surroundings;
use super::presence::Presence;
use super::views::{Role, Showing};
use crate::moment::Seen;
use crate::step::Abilities;

impl Presence {
    pub(super) fn draw(&mut self, shared: &mut Shared, fraction: f32, abilities: &mut dyn Abilities) {
        let (stage, own_id) = (self.loaded.stage(), self.own);
        self.note_eye(&mut shared.input);
        let mut pending = shared.input.peek();
        (pending.number, pending.view) = (shared.next_command, self.view);
        let mut world = Surroundings { stage, received: &self.received, abilities };
        let position = self.prediction.draw(&mut world, &pending, self.view, fraction);
        let own = self.prediction.identity.zip(position).map(|(identity, position)| {
            let (older, newer) = (self.prediction.current.as_ref(), self.prediction.preview.as_ref());
            // Commands count the player's own ticks evenly, whatever the clock does.
            let CommandNumber(ticks) = shared.next_command;
            let view = ViewTime { older: Tick(ticks), gap: 1, fraction: (fraction * SUB_TICKS as f32) as u8 };
            let (seen, parts) = (Seen { identity, older, newer, view }, stage.game.parts_of(identity));
            let (aim_yaw, pitch) =
                if older.is_alive() { shared.input.aim() } else { (parts.aim_of(older).yaw(), older.aim().pitch()) };
            let placement = Placement::new(position, if parts.look.is_used() { seen.yaw() } else { aim_yaw });
            Showing { seen, role: Role::Predictive, placement, aim_yaw, pitch }
        });

        // What was predicted may become a ghost again, but not for the moment after it is despawned.
        let still_exists =
            |identity| self.received.newest().is_some_and(|newest| newest.frame().index_of(identity, 0).is_some());
        let (is_predicting, predicted_last) = (own.is_some(), self.prediction.last);
        let ghosts = |before_own: bool| {
            let wanted = move |identity: Identity| {
                (identity.id < own_id) == before_own
                    && !(identity.id == own_id && is_predicting)
                    && (Some(identity) != predicted_last && identity.id != own_id || still_exists(identity))
            };
            let seen = self
                .received
                .moment(self.view)
                .select(move |identity, _| wanted(identity) && stage.game.type_of(identity).is_some());
            seen.map(move |seen| Showing {
                seen,
                role: Role::Ghost,
                placement: seen.placement(stage),
                aim_yaw: seen.aim_yaw(stage.game),
                pitch: seen.pitch(),
            })
        };
        self.views.update(stage, self.view.older, ghosts(true).chain(own).chain(ghosts(false)), &mut shared.events);
        self.body_drawing.draw(stage, &self.received, &self.prediction, (self.view, fraction), &mut self.views);
        self.views.carry(stage);
        let characters =
            self.views.shown.iter().filter(|view| view.is_relevant && view.identity.id.is_player()).count();
        shared.stats.characters_seen = shared.stats.characters_seen.max(characters);
    }
}
