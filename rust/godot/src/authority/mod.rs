//! The server's side: the game's rules and entity scripts, in a tree of their own.

mod addressee;
mod callbacks;
mod entity;
mod history;
mod hit;
mod join_request;
mod rules;
mod tree;

use std::cell::{RefCell, RefMut};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub use callbacks::{ScriptRules, Shipment};
pub use entity::NetEntity;
use godot::prelude::*;
pub use rules::NetRules;
use tickwire_session::{Game, Server};
use tickwire_wire::{EntityId, Identity};
pub use tree::SecondTree;
use tree::Stepping;

use crate::game::MessageCodec;
use crate::player::NetPlayer;
use crate::refusal::OrReport;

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
        let authority = AUTHORITIES.with_borrow(|all| all.iter().find(|each| each.handle == self).cloned());
        let missing = match self == Self::default() {
            true => "this object is not part of a match. The server makes its nodes, and they work from `_ready` on",
            false => {
                "its match has ended, or runs on another thread. On the server, use `defer()` for `call_deferred()`"
            }
        };
        authority.ok_or_else(|| missing.into()).and_then(|authority| act(&authority)).or_report(call)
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
    messages: MessageCodec,
    level_names: Vec<String>,
    server_scenes: Vec<Option<Gd<PackedScene>>>,
    rules: Gd<NetRules>,
    entities: RefCell<BTreeMap<EntityId, Gd<NetEntity>>>,
    players: RefCell<BTreeMap<EntityId, Gd<NetPlayer>>>,
    stepping: Stepping,
    figures: RefCell<BTreeMap<String, f64>>,
    wanted_level: RefCell<Option<String>>,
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

    /// Gives a new entity its node, and readies it.
    fn embody(&self, identity: Identity) -> Option<Gd<NetEntity>> {
        let scene = self.server_scenes[usize::from(identity.kind)].as_ref();
        let mut node =
            scene.and_then(|scene| scene.try_instantiate_as::<NetEntity>()).unwrap_or_else(NetEntity::new_alloc);
        node.bind_mut().attach(self.handle, identity, &self.game);
        node.set_name(&format!("Entity{}", identity.id.0));
        if let Some(replaced) =
            self.entities.borrow_mut().insert(identity.id, node.clone()).filter(Gd::is_instance_valid)
        {
            self.stepping.free_later(replaced.upcast());
        }
        self.stepping.add(&mut self.rules.clone().upcast(), node.clone().upcast());
        node.is_instance_valid().then_some(node)
    }

    /// Frees the node of an entity that has gone, once no script can be in the middle of using it.
    fn retire(&self, identity: Identity) {
        if let Some(node) = self.entity(identity.id).filter(|node| node.bind().identity() == identity) {
            self.entities.borrow_mut().remove(&identity.id);
            self.stepping.free_later(node.upcast());
        }
    }
}
