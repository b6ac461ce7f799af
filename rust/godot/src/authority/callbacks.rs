//! Sets a match's scripts up on the server's thread, and tells them what happens.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use godot::classes::Script;
use godot::global::{bytes_to_var, var_to_bytes};
use godot::prelude::*;
use tickwire_runtime::HostedRules;
use tickwire_session::{Abilities, Game, Level, Rules, Server, ServerEvent, ServerOptions};
use tickwire_wire::EntityId;

use super::hit::NetHit;
use super::join_request::NetJoinRequest;
use super::{AUTHORITIES, Authority, Handle, NetRules};
use crate::ability::{NetAbility, NetCommand, ScriptAbilities};
use crate::game::{BakedGame, MessageCodec};
use crate::player::NetPlayer;

/// All that a server's thread needs to make its scripts. Resources cross as ids, so their sender must keep them alive.
pub struct Shipment {
    game: Arc<Game>,
    level: Arc<Level>,
    options: ServerOptions,
    messages: MessageCodec,
    level_names: Vec<String>,
    settings: Vec<u8>,
    root: InstanceId,
    rules_script: Option<InstanceId>,
    server_scenes: Vec<Option<InstanceId>>,
    abilities: Vec<Vec<InstanceId>>,
}

impl Shipment {
    /// Packs a match. The settings are copied without their objects, so that no object is shared between threads.
    pub fn new(
        game: &BakedGame,
        level: Arc<Level>,
        options: ServerOptions,
        abilities: &[Vec<Gd<NetAbility>>],
        settings: &VarDictionary,
        root: InstanceId,
    ) -> Self {
        Self {
            game: game.core.clone(),
            level,
            options,
            messages: game.messages.clone(),
            level_names: game.levels.iter().map(|(name, _)| name.clone()).collect(),
            settings: var_to_bytes(&settings.to_variant()).to_vec(),
            root,
            rules_script: game.rules_script.as_ref().map(Gd::instance_id),
            server_scenes: game.types.iter().map(|kind| kind.server_scene.as_ref().map(Gd::instance_id)).collect(),
            abilities: abilities.iter().map(|each| each.iter().map(Gd::instance_id).collect()).collect(),
        }
    }

    /// Makes the server and its scripts on the calling thread, and readies the rules.
    pub fn unpack(self, now: Duration) -> (Rc<RefCell<Server>>, ScriptRules) {
        let scripted = self.rules_script.and_then(|id| Gd::<Script>::from_instance_id(id).try_call("new", &[]).ok());
        let mut rules =
            scripted.and_then(|rules| rules.try_to::<Gd<NetRules>>().ok()).unwrap_or_else(NetRules::new_alloc);
        let options = ServerOptions { authenticates: rules.has_method("_authenticate"), ..self.options };
        let server = Rc::new(RefCell::new(Server::new(self.game.clone(), self.level, options, now)));
        let authority = Rc::new(Authority {
            handle: Handle::unique(),
            server: server.clone(),
            game: self.game.clone(),
            messages: self.messages,
            level_names: self.level_names,
            server_scenes: self.server_scenes.into_iter().map(|id| id.map(Gd::from_instance_id)).collect(),
            rules: rules.clone(),
            entities: RefCell::default(),
            players: RefCell::default(),
            stepping: Default::default(),
            figures: RefCell::default(),
            wanted_level: RefCell::default(),
        });
        AUTHORITIES.with_borrow_mut(|all| all.push(authority.clone()));
        NetRules::attach(
            &mut rules,
            authority.handle,
            bytes_to_var(&self.settings.into()).try_to().unwrap_or_default(),
        );
        let steers_bots = rules.has_method("_bot_command");
        authority.stepping.add(&mut Gd::from_instance_id(self.root), rules.upcast());

        let abilities = self.abilities.into_iter().map(|ids| ids.into_iter().map(Gd::from_instance_id).collect());
        let scripts = ScriptRules {
            abilities: ScriptAbilities::new(self.game.clone(), abilities.collect()),
            bot_command: steers_bots.then(|| NetCommand::create(self.game, true)),
            tick_method: "_tick".into(),
            authority,
        };
        (server, scripts)
    }
}

/// A game's rules, as scripts. Dropping it frees every server-side node.
pub struct ScriptRules {
    authority: Rc<Authority>,
    abilities: ScriptAbilities,
    /// It exists only if the rules steer bots.
    bot_command: Option<Gd<NetCommand>>,
    tick_method: StringName,
}

impl ScriptRules {
    /// The rules' node, unless a script has freed it.
    pub fn node(&self) -> Option<Gd<NetRules>> {
        self.authority.rules()
    }

    /// Calls a method of the rules, if the script has it. Its arguments are made only then.
    fn call<const N: usize>(&self, method: &str, arguments: impl FnOnce() -> Option<[Variant; N]>) {
        if let Some(mut rules) = self.node()
            && rules.has_method(method)
            && let Some(arguments) = arguments()
        {
            // The engine has already reported a script's error, with its line.
            drop(rules.try_call(method, &arguments));
        }
    }
}

impl Rules for ScriptRules {
    fn event(&mut self, server: &RefCell<Server>, event: ServerEvent) {
        let authority = &*self.authority;
        let player = |id| Some(authority.player(id)?.to_variant());
        match event {
            ServerEvent::JoinRequested(applicant) => {
                self.call("_authenticate", || Some([NetJoinRequest::create(authority.handle, &applicant).to_variant()]))
            }
            ServerEvent::PlayerDropped(id) => self.call("_player_dropped", || Some([player(id)?])),
            ServerEvent::PlayerResumed(id) => self.call("_player_resumed", || Some([player(id)?])),
            ServerEvent::PlayerJoined(info) => {
                let origin = server.borrow().player(info.id).map(|player| player.origin.clone()).unwrap_or_default();
                let player = authority
                    .players
                    .borrow_mut()
                    .entry(info.id)
                    .or_insert_with(|| NetPlayer::create(&info, &origin))
                    .clone();
                self.call("_player_joined", || Some([player.to_variant()]));
            }
            ServerEvent::PlayerReady(id) => self.call("_player_ready", || Some([player(id)?])),
            ServerEvent::PlayerLeft(info, reason) => {
                self.call("_player_left", || Some([player(info.id)?, reason.as_str().to_variant()]));
                authority.players.borrow_mut().remove(&info.id);
            }
            ServerEvent::Removed(identity) => authority.retire(identity),
            ServerEvent::LevelChanged => self.call("_level_changed", || Some([])),
            ServerEvent::Shot(shot) => self.call("_shot", || Some([NetHit::of_shot(authority, &shot).to_variant()])),
            ServerEvent::Blast(blast) => {
                self.call("_projectile_hit", || Some([NetHit::of_blast(authority, &blast).to_variant()]))
            }
            ServerEvent::TriggerEntered(trigger, entity) => self.call("_trigger_entered", || {
                let name = StringName::from(&server.borrow().level().triggers.get(trigger)?.name);
                Some([name.to_variant(), authority.entity(entity)?.to_variant()])
            }),
            ServerEvent::Message(sender, message) => self.call("_message", || {
                let (name, data) = authority.messages.decode(&message);
                Some([player(sender)?, name.to_variant(), data.to_variant()])
            }),
            ServerEvent::RoundClockEnded => self.call("_round_clock_ended", || Some([])),
            // These are for the main thread, and the host has already taken them.
            ServerEvent::EnginePacket { .. } => {}
        }
    }

    fn tick(&mut self, server: &RefCell<Server>) {
        let (tick, seconds) = (server.borrow().tick(), server.borrow().rate().seconds());
        self.authority.stepping.step(tick, seconds, &self.tick_method);
    }

    fn steer_bots(&mut self, server: &RefCell<Server>) {
        let Some(mut command) = self.bot_command.clone() else { return };
        let is_playing = |id: &EntityId| server.borrow().entity(*id).is_some_and(|entity| entity.is_alive());
        let driven: Vec<_> =
            server.borrow().players().iter().filter(|each| each.is_driven_by_ai()).map(|each| each.info.id).collect();
        let seconds = server.borrow().rate().seconds();
        for id in driven.into_iter().filter(is_playing) {
            let Ok(chosen) = server.borrow_mut().bot_command(id).cloned() else { continue };
            command.bind_mut().load(&chosen, seconds);
            self.call("_bot_command", || Some([self.authority.entity(id)?.to_variant(), command.to_variant()]));
            if let Ok(chosen) = server.borrow_mut().bot_command(id) {
                chosen.clone_from(&command.bind().command);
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
        if let Some(rules) = self.node() {
            self.authority.stepping.free_now(vec![rules.upcast()]);
        }
        // At the end of the process, the main thread's list may have gone first.
        let _ = AUTHORITIES.try_with(|all| all.borrow_mut().retain(|each| each.handle != self.authority.handle));
    }
}
