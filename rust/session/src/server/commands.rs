//! Runs every command of one tick. A human's, a bot's and those of an entity's own brain all take the same path.

use tickwire_sim::Squeeze;
use tickwire_wire::{Command, Effect, Entity, EntityId, Identity, Occurrence, OccurrenceKind, ViewTime};

use super::conduct::Fault;
use super::events::Pending;
use super::history::Lag;
use super::input_buffer::Ration;
use super::{Crush, Server, ServerEvent};
use crate::moment::Seen;
use crate::step::{Abilities, Output};
use crate::world::is_for_the_rules;

impl Server {
    pub(super) fn run_commands(&mut self, abilities: &mut dyn Abilities) {
        let ticks_behind = self.schedule.owed(self.now);
        // Whoever goes first wins a tie for a kill or a pickup, so that place goes round.
        for turn in 0..self.roster.players.len() {
            let index = (turn + self.tick.0 as usize) % self.roster.players.len();
            let player = &self.roster.players[index];
            let (id, subject) = (player.info.id, player.subject(&self.entities));
            let bot_command = player.bot.as_ref().map(|bot| bot.command.clone());
            if let Some(peer) = self.roster.peer_index(id) {
                self.run_human(peer, bot_command.is_none().then_some(subject), ticks_behind, abilities);
            }
            if let Some(command) = bot_command {
                self.journal.note(|notes| notes.commands.push((id, command.clone())));
                self.run_command(subject, None, &command, abilities);
            }
            if subject != id {
                self.stand_by(id, abilities);
            }
        }
        self.forget_idle_brains();
        for index in 0..self.brains.0.len() {
            let (entity, bot) = &self.brains.0[index];
            self.run_command(*entity, None, &bot.command.clone(), abilities);
        }
    }

    /// A character whose player steers something else does nothing, but it still falls, rides and can be pushed.
    fn stand_by(&mut self, id: EntityId, abilities: &mut dyn Abilities) {
        let Some(character) = self.entities.get(id) else { return };
        let (aim, selection, view) = (character.aim(), character.weapon_slot(), ViewTime::at(self.history.recorded));
        self.run_command(id, None, &Command { tick: self.tick, aim, selection, view, ..Command::default() }, abilities);
    }

    /// Takes a human's commands, and runs them on an entity. While the AI has its place, there is none.
    fn run_human(
        &mut self,
        peer: usize,
        subject: Option<EntityId>,
        ticks_behind: usize,
        abilities: &mut dyn Abilities,
    ) {
        let id = self.roster.peers[peer].id;
        let Some(seat) = self.roster.peers[peer].seat_mut() else { return };
        seat.is_handed_over = subject.is_none();
        seat.steered = subject.filter(|&subject| subject != id);
        seat.lag = Lag::after(seat, self.config.options.rate, self.tick);
        let dropped = seat.input.dropped;
        let ration = seat.input.ration(ticks_behind);
        self.stats.commands_dropped += seat.input.dropped - dropped;
        for _ in 0..if let Ration::Commands(count) = ration { count } else { 1 } {
            let Some(seat) = self.roster.peers[peer].seat_mut() else { return };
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
                    let aim = subject.and_then(|id| self.entities.get(id)).map_or(seat.last.aim, |entity| entity.aim());
                    Command { number, aim, view, selection, ..Command::default() }
                }
            };
            self.fly_compensated(peer, &command);
            if let Some(subject) = subject {
                self.journal.note(|notes| notes.commands.push((id, command.clone())));
                self.run_command(subject, Some(peer), &command, abilities);
            }
        }
    }

    fn run_command(&mut self, id: EntityId, peer: Option<usize>, command: &Command, abilities: &mut dyn Abilities) {
        let Some(entity) = self.entities.get_mut(id) else { return };
        if entity.is_alive() && !entity.parts.look.is_used() {
            entity.set_angles(command.aim.into());
        }
        let (identity, mut record, stage) =
            (entity.identity(), std::mem::take(&mut entity.record), self.config.stage());
        let seat = peer.and_then(|peer| self.roster.peers[peer].seat());
        let steered = Entity { identity, record: record.as_ref() };
        let drawn = seat.and_then(|seat| self.bodies.as_drawn(stage, &self.history, seat, steered));
        let present = drawn.as_ref().and_then(|_| self.bodies.present(stage, &self.history));
        let sights = |view| match seat {
            Some(seat) => self.history.seen_by(stage, &self.config.options, seat, view).0.with(drawn.as_ref()),
            None => self.history.latest(stage),
        };
        // Its own record is lent to the step, so it cannot be looked at here.
        let is_overruled = |seen: &Seen| {
            seen.identity.id != id && is_for_the_rules(stage, seen.identity) && !self.entities.stands(seen)
        };
        let world = sights(command.view).with(present.as_ref()).without(&is_overruled);
        let moved = self.stepper.step(world, &sights, identity, &mut record, command, abilities);
        self.entities.get_mut(id).expect("a step removes no entity").record = record;
        self.bodies.tried.extend(self.config.stage().has_bodies().then_some((id, self.stepper.tried)));
        self.stats.metres_moved += f64::from(moved);
        self.report_step(identity, command);
    }

    /// Passes on what the last step did besides moving its character.
    pub(super) fn report_step(&mut self, identity: Identity, command: &Command) {
        let id = identity.id;
        if let Some(Squeeze { by, was_put_out }) =
            self.stepper.take_squeeze().filter(|it| it.by.is_some() || !it.was_put_out)
        {
            let platform = by.and_then(|by| self.level().platform_index(EntityId(by)));
            let entity = by.map(EntityId).filter(|_| platform.is_none());
            self.raise(ServerEvent::Crushed(Crush { character: id, entity, platform, was_put_out }));
        }

        for index in 0.. {
            let Some((source, output)) = self.stepper.output(index, identity, command) else { break };
            match output {
                Output::Launched(launching, own_blast) => self.launch_own(identity, source, launching, own_blast),
                Output::Detonated(emitter) => self.detonate_own(id, emitter),
                Output::Pulled(_) => {}
                Output::Fired(firing) => self.pending.push_back(Pending::Shot(identity, source, firing)),
                Output::Effect(Effect::Trigger(trigger), _) if !self.enter_trigger(trigger.into(), id) => {}
                Output::Effect(effect, position) => {
                    self.replication
                        .news
                        .occurrences
                        .push(Occurrence { source, kind: OccurrenceKind::Effect { effect, position } });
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
