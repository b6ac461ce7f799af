//! Runs each player's commands for one tick. A bot's take the same path as a human's.

use tickwire_wire::{Command, Effect, EntityId, Occurrence, OccurrenceKind, ViewTime};

use super::Server;
use super::conduct::Fault;
use super::events::Pending;
use super::input_buffer::Ration;
use super::sent::Past;
use crate::step::{Abilities, Deed};

impl Server {
    pub(super) fn run_commands(&mut self, abilities: &mut dyn Abilities) {
        let ticks_behind = self.ticks_owed(self.now);
        // Whoever goes first wins a tie for a kill or a pickup, so that place goes round.
        for turn in 0..self.players.len() {
            let index = (turn + self.tick.0 as usize) % self.players.len();
            let (id, bot_command) =
                (self.players[index].info.id, self.players[index].bot.as_ref().map(|bot| bot.command.clone()));
            if let Some(peer) = self.peer_index(id) {
                self.run_human(peer, ticks_behind, bot_command.is_some(), abilities);
            }
            if let Some(command) = bot_command {
                self.run_command(id, None, &command, abilities);
            }
        }
    }

    fn run_human(&mut self, peer: usize, ticks_behind: usize, is_handed_over: bool, abilities: &mut dyn Abilities) {
        let id = self.peers[peer].id;
        let Some(seat) = self.peers[peer].seat_mut() else { return };
        seat.is_handed_over = is_handed_over;
        let dropped = seat.input.dropped;
        let ration = seat.input.ration(ticks_behind);
        self.stats.commands_dropped += seat.input.dropped - dropped;
        for _ in 0..if let Ration::Commands(count) = ration { count } else { 1 } {
            let Some(seat) = self.peers[peer].seat_mut() else { return };
            let command = match seat.input.pop() {
                Some(mut command) => {
                    self.stats.commands_run += 1;
                    let went_back = keep_views_in_order(seat.last.view, &mut command);
                    self.stats.faults[Fault::ForgedView as usize] += u64::from(went_back);
                    seat.last = command.clone();
                    command
                }
                None => {
                    let Command { number, view, selection, .. } = seat.last;
                    let aim = self.entities.get(id).map_or(seat.last.aim, |entity| entity.aim());
                    Command { number, aim, view, selection, ..Command::default() }
                }
            };
            if !is_handed_over {
                self.run_command(id, Some(peer), &command, abilities);
            }
        }
    }

    fn run_command(&mut self, id: EntityId, peer: Option<usize>, command: &Command, abilities: &mut dyn Abilities) {
        self.journal.note(|notes| notes.commands.push((id, command.clone())));
        let Some(entity) = self.entities.get_mut(id) else { return };
        let log = peer.and_then(|peer| self.peers[peer].seat()).map(|seat| &seat.sender.log);
        let past = Past { history: &self.history, log };
        let moment = past.moment(command.view).unwrap_or_else(|| past.whole(self.recorded));
        let identity = entity.identity();
        if entity.is_alive() {
            entity.set_angles(command.aim.into());
        }
        let moved = self.stepper.step(self.setting.stage(), moment, identity, &mut entity.record, command, abilities);
        self.stats.metres_moved += f64::from(moved);

        for index in 0.. {
            let Some((source, deed)) = self.stepper.deed(index, identity, command) else { break };
            match deed {
                Deed::Fired(firing) if firing.ballistics(self.game(), identity).is_some() => {
                    self.launch(identity, source, firing);
                }
                Deed::Fired(firing) => self.pending.push_back(Pending::Shot(identity, source, firing)),
                Deed::Effect(Effect::Trigger(trigger), _) if !self.enter_trigger(trigger.into(), id) => {}
                Deed::Effect(effect, position) => {
                    self.occurrences.push(Occurrence { source, kind: OccurrenceKind::Effect { effect, position } });
                }
            }
        }
    }
}

/// A screen never goes back in time. Holds each of a command's views to the one before, and says if any went back.
fn keep_views_in_order(mut latest: ViewTime, command: &mut Command) -> bool {
    let mut went_back = false;
    for view in command.events.iter_mut().map(|event| &mut event.view).chain([&mut command.view]) {
        if view.ticks_before(latest.older) > latest.ticks_before(latest.older) {
            (*view, went_back) = (latest, true);
        }
        latest = *view;
    }
    went_back
}
