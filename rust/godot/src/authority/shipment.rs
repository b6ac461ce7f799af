//! Takes a match from the main thread to the server's, and makes its scripts there.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use godot::classes::Script;
use godot::global::{bytes_to_var, var_to_bytes};
use godot::prelude::*;
use tickwire_runtime::Vigil;
use tickwire_session::{Game, Server, ServerOptions};
use tickwire_wire::Holder;

use super::runner::Runner;
use super::second_tree::SecondTree;
use super::tree::Stepping;
use super::tweens::Tweens;
use super::{AUTHORITIES, Authority, Handle, NetRules, ScriptRules};
use crate::ability::{ScriptAbilities, copy_abilities};
use crate::bridge::{Bridge, Landing, MainThread};
use crate::fields::{Fields, NetMatchFields, Source};
use crate::game::scene_outline::file_of;
use crate::game::{BakedGame, TypedClasses};
use crate::level::PendingLevel;
use crate::script_errors;
use crate::server_check::Clearance;

/// All that a server's thread needs to make its scripts. Resources cross as ids, so their sender must keep them alive.
pub struct Shipment {
    game: Arc<Game>,
    level: PendingLevel,
    options: ServerOptions,
    classes: TypedClasses,
    level_names: Vec<String>,
    settings: Vec<u8>,
    tree: InstanceId,
    root: InstanceId,
    rules_script: Option<InstanceId>,
    server_scenes: Vec<Option<InstanceId>>,
    abilities: Vec<Vec<InstanceId>>,
    clearance: Clearance,
    landing: Landing,
}

/// What stays on the main thread. It must outlive the server's scripts.
pub struct Backing {
    pub tree: SecondTree,
    pub bridge: Rc<Bridge>,
    _abilities: Vec<Vec<Gd<Resource>>>,
}

impl Drop for Backing {
    fn drop(&mut self) {
        // A session closes its bridge itself, once scripts may use the session again.
        if Rc::strong_count(&self.bridge) == 1 {
            self.bridge.close(&MainThread(None));
        }
    }
}

impl Shipment {
    /// Packs a match. The settings are copied without their objects, so that no object is shared between threads.
    pub fn pack(
        game: &BakedGame,
        level: PendingLevel,
        options: ServerOptions,
        settings: &VarDictionary,
    ) -> Result<(Self, Backing), String> {
        let (abilities, are_made) = script_errors::succeeds(|| copy_abilities(game));
        if !are_made {
            return Err(
                "An ability or a weapon could not be made: correct the error that Godot printed for its `_init`."
                    .into(),
            );
        }
        let (tree, (landing, main_landing)) = (SecondTree::new(), Landing::pair());
        let shipment = Self {
            game: game.core.clone(),
            level,
            options,
            classes: game.classes.clone(),
            level_names: game.levels.iter().map(|(name, _)| name.clone()).collect(),
            settings: var_to_bytes(&settings.to_variant()).to_vec(),
            tree: tree.id(),
            root: tree.root().instance_id(),
            rules_script: game.rules_script.as_ref().map(Gd::instance_id),
            server_scenes: game.types.iter().map(|kind| kind.server_scene.as_ref().map(Gd::instance_id)).collect(),
            abilities: abilities.iter().map(|each| each.iter().map(Gd::instance_id).collect()).collect(),
            clearance: game.clearance.clone(),
            landing,
        };
        Ok((shipment, Backing { tree, bridge: Rc::new(Bridge::new(main_landing)), _abilities: abilities }))
    }

    /// Makes the server and its scripts on the calling thread, and readies the rules. `on_made` comes between the two.
    pub fn unpack(
        self,
        now: Duration,
        vigil: Arc<Vigil>,
        on_made: impl FnOnce(),
    ) -> Result<(Rc<RefCell<Server>>, ScriptRules), String> {
        let runner = Runner::new(vigil.clone());
        let mut rules = self.rules_script.map_or_else(|| Ok(NetRules::new_alloc()), |id| make_rules(id, &runner))?;
        on_made();
        let options = ServerOptions { authenticates: rules.has_method("_authenticate"), ..self.options };
        let server = Rc::new(RefCell::new(Server::new(self.game.clone(), self.level.wait(), options, now)));
        let bridge = Rc::new(Bridge::new(self.landing));
        let handle = Handle::unique();
        let fields = Fields::new(&self.game, Holder::Match, Source::Server(handle));
        let mut root = Gd::from_instance_id(self.root);
        let tweens = Tweens::new(Gd::from_instance_id(self.tree), &mut root);
        let authority = Rc::new(Authority {
            handle,
            server: server.clone(),
            game: self.game.clone(),
            match_fields: NetMatchFields::create(fields),
            classes: self.classes,
            loans: Default::default(),
            level_names: self.level_names,
            server_scenes: self.server_scenes.into_iter().map(|id| id.map(Gd::from_instance_id)).collect(),
            rules: rules.clone(),
            entities: RefCell::default(),
            players: RefCell::default(),
            stepping: Stepping::new(runner, bridge.clone(), tweens),
            areas: Default::default(),
            level_nodes: Default::default(),
            bridge,
            clearance: RefCell::new(self.clearance),
            figures: RefCell::default(),
            wanted_level: RefCell::default(),
            reported_groups: RefCell::default(),
            reported_writes: RefCell::default(),
            is_ending: Cell::new(false),
        });
        AUTHORITIES.with_borrow_mut(|all| all.push(authority.clone()));
        let settings = bytes_to_var(&self.settings.into()).try_to().unwrap_or_default();
        NetRules::attach(&mut rules, authority.handle, settings);
        authority.classes.give(&authority.match_fields, "");
        rules.bind_mut().match_fields = Some(authority.match_fields.clone());
        authority.spawn_level();
        authority.stepping.add(&mut root, rules.upcast());

        let abilities = self.abilities.into_iter().map(|ids| ids.into_iter().map(Gd::from_instance_id).collect());
        let mut abilities = ScriptAbilities::new(self.game, &authority.classes, abilities.collect());
        abilities.vigil = vigil;
        Ok((server, ScriptRules::new(authority, abilities)))
    }
}

/// Half-made rules are no rules: what they would have refused, they might now let through.
fn make_rules(script: InstanceId, runner: &Runner) -> Result<Gd<NetRules>, String> {
    let make = || script_errors::succeeds(|| Gd::<Script>::from_instance_id(script).try_call("new", &[]));
    let (made, has_succeeded) = runner.run("_init", Some(script.to_i64()), make);
    match made.ok().and_then(|made| made.try_to::<Gd<NetRules>>().ok()) {
        Some(rules) if has_succeeded => Ok(rules),
        half_made => {
            runner.run("_notification", Some(script.to_i64()), || half_made.map(Gd::free));
            let file = file_of(&Gd::<Script>::from_instance_id(script));
            Err(format!("The rules ({file}) could not be made: correct the error that Godot printed for them."))
        }
    }
}
