//! Tells a match's scripts what happens.

use std::cell::RefCell;
use std::rc::Rc;

use godot::prelude::*;
use tickwire_runtime::HostedRules;
use tickwire_session::{Abilities, Applicant, Rules, Server, ServerEvent};
use tickwire_sim::Report;
use tickwire_wire::EntityId;

use super::hit::NetHit;
use super::join_request::NetJoinRequest;
use super::{AUTHORITIES, Authority, NetRules, script_of};
use crate::ability::{Argument, NetCommand, Releases, RulesCall, ScriptAbilities};
use crate::fields::decode_message;
use crate::refusal::{OrReport, report_once};
use crate::script_errors;

/// A game's rules, as scripts. Dropping it frees every server-side node.
pub struct ScriptRules {
    authority: Rc<Authority>,
    abilities: ScriptAbilities,
    /// It exists only if the rules steer bots.
    bot_command: Option<Gd<NetCommand>>,
    tick_method: StringName,
}

impl ScriptRules {
    pub(super) fn new(authority: Rc<Authority>, abilities: ScriptAbilities) -> Self {
        let rules = authority.rules();
        abilities.hear_calls();
        let steers_bots = rules.as_ref().is_some_and(|rules| rules.has_method("_bot_command"));
        Self {
            abilities,
            bot_command: steers_bots.then(|| NetCommand::create(authority.game.clone(), true)),
            tick_method: "_tick".into(),
            authority,
        }
    }

    /// The rules' node, unless a script has freed it.
    pub fn node(&self) -> Option<Gd<NetRules>> {
        self.authority.rules()
    }

    fn call<const N: usize>(&self, method: &'static str, arguments: impl FnOnce() -> Option<[Variant; N]>) {
        self.authority.tell_rules(method, arguments);
    }

    fn call_for_ability(&self, RulesCall { method, arguments }: RulesCall) {
        let value = |argument| match argument {
            Argument::Value(value) => Some(value),
            Argument::Entity(identity) => {
                Some(self.authority.entity(identity.id).filter(|it| it.bind().identity() == identity)?.to_variant())
            }
        };
        let Some((mut rules, arguments)) =
            self.node().zip(arguments.into_iter().map(value).collect::<Option<Vec<_>>>())
        else {
            return;
        };
        let script = script_of(&rules);
        let call = || rules.try_call(&method, &arguments);
        if self.authority.stepping.runner.run("A method that an ability called", script, call).is_err() {
            report_once(&format!(
                "NetCharacter.call_rules: the rules have no method \"{method}\" that takes the character and then these \
                 {} arguments",
                arguments.len() - 1
            ));
        }
    }

    fn authenticate(&self, applicant: &Applicant) {
        let request = NetJoinRequest::create(self.authority.handle, applicant);
        let ((), has_succeeded) =
            script_errors::succeeds(|| self.call("_authenticate", || Some([request.to_variant()])));
        if !has_succeeded {
            request.bind().refuse_after_error();
        }
    }
}

impl Authority {
    /// Calls a method of the rules, if the script has it. Its arguments are made only then.
    fn tell_rules<const N: usize>(&self, method: &'static str, arguments: impl FnOnce() -> Option<[Variant; N]>) {
        if let Some(mut rules) = self.rules()
            && rules.has_method(method)
            && let Some(arguments) = arguments()
        {
            // The engine has already reported a script's error, with its line.
            self.stepping.runner.run(method, script_of(&rules), || drop(rules.try_call(method, &arguments)));
        }
    }

    fn tell_of_trigger(&self, method: &'static str, trigger: usize, entity: EntityId) {
        self.tell_rules(method, || {
            let name = StringName::from(&self.server().ok()?.level().triggers.get(trigger)?.name);
            Some([name.to_variant(), self.entity(entity)?.to_variant()])
        });
    }

    pub(super) fn leave_trigger(&self, trigger: usize, entity: EntityId) {
        self.tell_of_trigger("_trigger_exited", trigger, entity);
    }
}

impl Rules for ScriptRules {
    fn event(&mut self, server: &RefCell<Server>, event: ServerEvent) {
        let authority = &*self.authority;
        let player = |id| Some(authority.player(id)?.to_variant());
        match event {
            ServerEvent::JoinRequested(applicant) => self.authenticate(&applicant),
            ServerEvent::PlayerDropped(id) => self.call("_player_dropped", || Some([player(id)?])),
            ServerEvent::PlayerResumed(id) => self.call("_player_resumed", || Some([player(id)?])),
            ServerEvent::PlayerJoined(info) => {
                let origin = server.borrow().player(info.id).map(|player| player.origin.clone()).unwrap_or_default();
                let player = authority.enrol(&info, &origin);
                self.call("_player_joined", || Some([player.to_variant()]));
            }
            ServerEvent::PlayerReady(id) => self.call("_player_ready", || Some([player(id)?])),
            ServerEvent::PlayerLeft(info, reason) => {
                self.call("_player_left", || Some([player(info.id)?, reason.as_str().to_variant()]));
                let character = server.borrow().entity(info.id).map(|entity| entity.identity());
                character.into_iter().for_each(|character| authority.see_out(character));
                let player = authority.players.borrow_mut().remove(&info.id);
                player.inspect(|player| player.bind().fields.detach());
            }
            ServerEvent::Removed(identity) => authority.retire(identity),
            ServerEvent::LevelChanged => {
                authority.spawn_level().into_iter().for_each(|node| authority.stepping.make_ready(node));
                self.call("_level_changed", || Some([]));
            }
            ServerEvent::Shot(shot) => self.call("_shot", || Some([NetHit::of_shot(authority, &shot).to_variant()])),
            ServerEvent::Blast(blast) => {
                let is_there = |entity: &tickwire_wire::Identity| server.borrow().entity(entity.id).is_some();
                if let Some(successor) = blast.successor.filter(is_there) {
                    authority.embody(successor).or_report("NetProjectile.becomes");
                }
                self.call("_projectile_hit", || Some([NetHit::of_blast(authority, &blast).to_variant()]))
            }
            ServerEvent::ProjectileStuck(stuck) => {
                self.call("_projectile_stuck", || Some([NetHit::of_blast(authority, &stuck).to_variant()]))
            }
            ServerEvent::TriggerEntered(trigger, entity) => {
                authority.tell_of_trigger("_trigger_entered", trigger, entity)
            }
            ServerEvent::TriggerExited(trigger, entity) => authority.leave_trigger(trigger, entity),
            ServerEvent::AreaEntered(area, occupant) => authority.enter_area(area, occupant),
            ServerEvent::AreaExited(area, occupant) => authority.leave_area(area, occupant),
            ServerEvent::Crushed(crush) => self.call("_crushed", || {
                let platform =
                    crush.platform.and_then(|index| Some(server.borrow().level().platforms.get(index)?.name.clone()));
                let mut described = vdict! { "was_put_out" => crush.was_put_out };
                described.set("platform", &StringName::from(&platform.unwrap_or_default()));
                described.set("entity", &crush.entity.and_then(|id| authority.entity(id)).to_variant());
                Some([authority.entity(crush.character)?.to_variant(), described.to_variant()])
            }),
            ServerEvent::Walker(identity, report) => {
                let signal = if report == Report::Arrived { "arrived" } else { "goal_unreachable" };
                if let Some(mut node) = authority.entity(identity.id).filter(|it| it.bind().identity() == identity) {
                    authority.stepping.runner.run(signal, script_of(&node), || node.emit_signal(signal, &[]));
                }
            }
            ServerEvent::Message(sender, message) => self.call("_message", || {
                let [name, data] = decode_message(&authority.game, &message, |entity| authority.node_named(entity));
                Some([player(sender)?, name, data])
            }),
            ServerEvent::Added(body) => drop(authority.adopt(body).or_report("NetEntityType.body_scene")),
            ServerEvent::BodyLost(body) => {
                self.call("_body_left_world", || Some([authority.node_of(body)?.to_variant()]))
            }
            ServerEvent::ContactBegan(touch) => authority.tell_of_touch("body_entered", &touch),
            ServerEvent::ContactEnded(touch) => authority.tell_of_touch("body_exited", &touch),
            ServerEvent::RoundClockEnded => self.call("_round_clock_ended", || Some([])),
            // These are for the main thread, and the host has already taken them.
            ServerEvent::Call(..) => {}
        }
    }

    fn tick(&mut self, server: &RefCell<Server>) {
        let (tick, seconds) = (server.borrow().tick(), server.borrow().rate().seconds());
        let now = server.borrow().now();
        self.abilities.take_calls().into_iter().for_each(|call| self.call_for_ability(call));
        self.authority.bridge.exchange(now, &*self.authority);
        self.authority.stepping.step(tick, seconds, &self.tick_method);
        self.authority.read_areas();
    }

    fn settle_fields(&mut self, _: &RefCell<Server>) {
        self.authority.settle_fields();
    }

    fn steer_bots(&mut self, server: &RefCell<Server>) {
        let Some(command) = self.bot_command.clone() else { return };
        let is_playing = |id: &EntityId| server.borrow().entity(*id).is_some_and(|entity| entity.is_alive());
        let driven: Vec<_> = server.borrow_mut().steered_by_ai().collect();
        let seconds = server.borrow().rate().seconds();
        for id in driven.into_iter().filter(is_playing) {
            let Ok(chosen) = server.borrow_mut().bot_command(id).cloned() else { continue };
            NetCommand::load(&command, &chosen, seconds, Releases::default());
            self.call("_bot_command", || Some([self.authority.entity(id)?.to_variant(), command.to_variant()]));
            if let Ok(chosen) = server.borrow_mut().bot_command(id) {
                NetCommand::read(&command, |changed| chosen.clone_from(changed));
            }
        }
    }

    fn abilities(&mut self) -> &mut dyn Abilities {
        &mut self.abilities
    }
}

impl HostedRules for ScriptRules {
    fn take_wanted_level(&mut self) -> Option<String> {
        self.authority.wanted_level.take()
    }

    fn figures(&self) -> Vec<(String, f64)> {
        self.authority.figures.borrow().clone().into_iter().collect()
    }
}

impl Drop for ScriptRules {
    fn drop(&mut self) {
        // A call that was made before the match ended is still carried out.
        if !std::thread::panicking() {
            self.authority.bridge.exchange(std::time::Duration::ZERO, &*self.authority);
        }
        self.authority.is_ending.set(true);
        if let Some(rules) = self.node() {
            self.authority.stepping.free_now(vec![rules.upcast()]);
        }
        self.authority.stepping.free_now(self.authority.level_nodes.take_copies());
        // At the end of the process, the main thread's list may have gone first.
        let _ = AUTHORITIES.try_with(|all| all.borrow_mut().retain(|each| each.handle != self.authority.handle));
    }
}
