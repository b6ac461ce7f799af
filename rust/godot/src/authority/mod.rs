//! The server's side: the game's rules and entity scripts, in a tree of their own.

mod addressee;
mod animation_players;
mod area;
mod area_handlers;
mod areas;
mod attaching;
mod bans;
mod bodies;
mod callbacks;
mod calls;
mod entity;
mod fields;
mod history;
mod hit;
mod join_request;
mod level_nodes;
mod moving;
mod placing;
mod projectiles;
mod random_state;
mod rules;
mod runner;
mod second_tree;
mod shipment;
mod steering;
mod timer;
mod tree;
mod tweens;
mod walking;

use std::cell::{Cell, RefCell, RefMut};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub use callbacks::ScriptRules;
pub use entity::NetEntity;
use godot::prelude::*;
pub use rules::NetRules;
pub use runner::{ENGINE, script_of};
pub use shipment::{Backing, Shipment};
use tickwire_session::{Game, Server};
use tickwire_wire::{EntityId, Identity};
use tree::Stepping;

use crate::bridge::Bridge;
use crate::fields::NetMatchFields;
use crate::game::TypedClasses;
use crate::game::scene_outline::file_of;
use crate::player::NetPlayer;
use crate::refusal::OrReport;
use crate::server_check::Clearance;

thread_local! {
    /// The matches that this thread runs. Nodes hold only a number, so a call from another thread finds nothing.
    static AUTHORITIES: RefCell<Vec<Rc<Authority>>> = const { RefCell::new(Vec::new()) };
}

/// How a server-side object finds its match.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Handle(u64);

impl Handle {
    fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    /// Runs a script's call, and reports it if it cannot be carried out.
    pub fn with<T: Default>(self, call: &str, act: impl FnOnce(&Authority) -> Result<T, String>) -> T {
        let missing = match self == Self::default() {
            true => "this object is not part of a match. The server makes its nodes, and they work from `_ready` on",
            false => {
                "its match has ended, or runs on another thread. Cross threads with `call_rules()` and `call_main()`"
            }
        };
        let Some(authority) = self.authority() else { return Err(missing.into()).or_report(call) };
        authority.stepping.runner.vigil.aside(|| act(&authority).or_report(call))
    }

    fn authority(self) -> Option<Rc<Authority>> {
        // At the end of the process, the main thread's list may have gone first.
        AUTHORITIES.try_with(|all| all.borrow().iter().find(|each| each.handle == self).cloned()).ok().flatten()
    }

    /// That of the match whose rules are above a node.
    fn above(node: &Gd<Node>) -> Option<Self> {
        let mut ancestors = std::iter::successors(node.get_parent(), |each| each.get_parent());
        let rules = ancestors.find(|each| each.is_class("NetRules"))?.instance_id();
        let find =
            |all: &[Rc<Authority>]| Some(all.iter().find(|it| it.rules.instance_id_unchecked() == rules)?.handle);
        AUTHORITIES.try_with(|all| find(&all.borrow())).ok().flatten()
    }

    /// As [`Self::with`], for a call that runs no script.
    pub fn on_server<T: Default>(self, call: &str, act: impl FnOnce(&mut Server) -> Result<T, String>) -> T {
        self.with(call, |authority| act(&mut *authority.server()?))
    }
}

/// One match's nodes, and the server that they stand for. No borrow of any part is held while a script runs.
pub struct Authority {
    handle: Handle,
    server: Rc<RefCell<Server>>,
    game: Arc<Game>,
    match_fields: Gd<NetMatchFields>,
    classes: TypedClasses,
    loans: fields::Loans,
    level_names: Vec<String>,
    server_scenes: Vec<Option<Gd<PackedScene>>>,
    rules: Gd<NetRules>,
    entities: RefCell<BTreeMap<EntityId, Gd<NetEntity>>>,
    players: RefCell<BTreeMap<EntityId, Gd<NetPlayer>>>,
    stepping: Stepping,
    areas: areas::Areas,
    level_nodes: level_nodes::LevelNodes,
    bridge: Rc<Bridge>,
    clearance: RefCell<Clearance>,
    figures: RefCell<BTreeMap<String, f64>>,
    wanted_level: RefCell<Option<String>>,
    /// Each level and group that has been reported as having no markers.
    reported_groups: RefCell<BTreeSet<(String, String)>>,
    /// The kinds of write to an entity that a warning has said were not carried out in full.
    reported_writes: RefCell<BTreeSet<&'static str>>,
    /// Whether its nodes are being freed, all together.
    is_ending: Cell<bool>,
}

impl Authority {
    fn server(&self) -> Result<RefMut<'_, Server>, String> {
        self.server.try_borrow_mut().map_err(|_| "an ability may use only its two arguments".into())
    }

    fn rules(&self) -> Option<Gd<NetRules>> {
        self.rules.is_instance_valid().then(|| self.rules.clone())
    }

    fn player(&self, id: EntityId) -> Option<Gd<NetPlayer>> {
        self.players.borrow().get(&id).cloned()
    }

    fn entity(&self, id: EntityId) -> Option<Gd<NetEntity>> {
        self.entities.borrow().get(&id).filter(|node| node.is_instance_valid()).cloned()
    }

    /// Whether an entity is still in the match.
    fn has(&self, identity: Identity) -> bool {
        self.server().is_ok_and(|server| server.entity(identity.id).is_some_and(|entity| entity.identity() == identity))
    }

    /// Gives a new entity its node, and readies it.
    fn embody(&self, identity: Identity) -> Result<Option<Gd<NetEntity>>, String> {
        let node = self.make_node(identity)?;
        self.stepping.add(&mut self.rules.clone().upcast(), node.clone().upcast());
        Ok(node.is_instance_valid().then_some(node))
    }

    /// Gives a new entity its node, which has no parent yet.
    fn make_node(&self, identity: Identity) -> Result<Gd<NetEntity>, String> {
        let mut node = match &self.server_scenes[usize::from(identity.kind)] {
            None => NetEntity::new_alloc(),
            Some(scene) => {
                let make = || scene.try_instantiate_as::<NetEntity>();
                let Some(node) = self.stepping.runner.run("`_init` of a `server_scene`", None, make) else {
                    self.server()?.despawn(identity.id);
                    return Err(format!("{} could not be instantiated", file_of(scene)));
                };
                node
            }
        };
        self.classes.give(&node, self.game.layout_of(identity).name());
        node.bind_mut().attach(self.handle, identity, &self.game);
        node.set_name(&format!("Entity{}", identity.id.0));
        if let Some(replaced) =
            self.entities.borrow_mut().insert(identity.id, node.clone()).filter(Gd::is_instance_valid)
        {
            self.stepping.free_later(replaced.upcast());
        }
        Ok(node)
    }

    /// Despawns the entity whose node is being freed, unless that node was no longer its own.
    fn disembody(&self, identity: Identity, node: InstanceId) {
        let id = identity.id;
        let is_current = self.entities.borrow().get(&id).is_some_and(|own| own.instance_id_unchecked() == node);
        if is_current && !self.is_ending.get() {
            self.entities.borrow_mut().remove(&id);
            if let Ok(mut server) = self.server()
                && server.entity(id).is_some_and(|entity| entity.identity() == identity)
            {
                server.despawn(id);
            }
        }
    }

    /// Frees the node of an entity that has gone, once no script can be in the middle of using it.
    fn retire(&self, identity: Identity) {
        if let Some(node) = self.entity(identity.id).filter(|node| node.bind().identity() == identity) {
            self.entities.borrow_mut().remove(&identity.id);
            self.loans.note_despawn(node.instance_id());
            self.stepping.free_later(node.upcast());
        }
    }
}
