//! Godot's own multiplayer in a test match: a stand-in for the server's main thread, and an API for each branch.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use godot::classes::node::InternalMode;
use godot::classes::object::ConnectFlags;
use godot::classes::{MultiplayerApi, SceneMultiplayer};
use godot::prelude::*;
use tickwire_runtime::{Notice, Order};
use tickwire_session::Level;

use crate::game::BakedGame;
use crate::level::NetLevel;
use crate::refusal::OrReport;
use crate::session::{discard, stage_level};
use crate::transport::HostTransport;

/// Gives a branch an API of its own over a transport, for as long as it is in the tree.
pub fn give_multiplayer(mut branch: Gd<Node>, transport: &Gd<HostTransport>) {
    let Some(mut tree) = branch.get_tree_or_null() else { return };
    let (mut api, path) = (SceneMultiplayer::new_gd(), branch.get_path());
    tree.set_multiplayer_ex(&api).root_path(&path).done();
    api.set_multiplayer_peer(transport);
    let take_away = Callable::from_fn("take_multiplayer", move |_| {
        tree.set_multiplayer_ex(Gd::<MultiplayerApi>::null_arg()).root_path(&path).done();
    });
    branch.connect_flags("tree_exiting", &take_away, ConnectFlags::ONE_SHOT);
}

/// The server's level only needs its bake, so its nodes go at once.
pub fn bake_level(game: &BakedGame, name: &str, parent: &mut Gd<Node>) -> Result<Arc<Level>, String> {
    let (node, baked) = stage_level(game, name, parent)?;
    node.free();
    Ok(baked.finish().core)
}

/// What the main thread of a server's process would be. It has no nodes until a test uses Godot's multiplayer.
pub struct PeerOne {
    transport: Gd<HostTransport>,
    /// What the server has yet to be told.
    pub orders: Rc<RefCell<VecDeque<Order>>>,
    node: RefCell<Option<Gd<Node>>>,
    level: RefCell<Option<Gd<NetLevel>>>,
}

impl PeerOne {
    pub fn new() -> Self {
        let (mut transport, orders) = (HostTransport::new_gd(), Rc::default());
        transport.bind_mut().serve_test(Rc::clone(&orders));
        Self { transport, orders, node: RefCell::default(), level: RefCell::default() }
    }

    pub fn node(&self) -> Option<Gd<Node>> {
        self.node.borrow().clone().filter(Gd::is_instance_valid)
    }

    /// Gives it its branch under `parent`, with an API and the level that the match is on.
    pub fn wake(&self, parent: &mut Gd<Node>, game: &BakedGame, level: &str) {
        if self.node.borrow().is_some() {
            return;
        }
        let mut node = Node::new_alloc();
        node.set_name("Server");
        parent.add_child_ex(&node).internal(InternalMode::FRONT).done();
        self.node.replace(Some(node.clone()));
        give_multiplayer(node.clone(), &self.transport);
        let staged = stage_level(game, level, &mut node).map(|(level, _)| Some(level));
        self.level.replace(staged.or_report("NetTestMatch"));
    }

    /// Does what a server's main thread does on hearing a notice.
    pub fn hear(&self, notice: Notice, parent: &mut Gd<Node>, game: &BakedGame) {
        let Some(name) = self.transport.clone().bind_mut().hear(notice) else { return };
        let Some(mut node) = self.node() else {
            let level = bake_level(game, &name, parent).map(Some).or_report("NetTestMatch");
            return self.orders.borrow_mut().extend(level.map(Order::ChangeLevel));
        };
        self.poll();
        let old = self.level.borrow().as_ref().map(Gd::instance_id_unchecked);
        let staged = HostTransport::swap_level(&self.transport, game, &name, &mut node, old);
        if let Some((level, gathered)) = staged.map(Some).or_report("NetTestMatch") {
            HostTransport::finish_swap(&self.transport, &gathered.finish().core);
            self.level
                .replace(Some(level))
                .filter(Gd::is_instance_valid)
                .into_iter()
                .for_each(|old| discard(old.upcast()));
        }
    }

    pub fn poll(&self) {
        HostTransport::poll_api(&self.transport);
    }
}
