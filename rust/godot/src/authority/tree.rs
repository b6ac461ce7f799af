//! The server's scene tree, and what Godot would do for its nodes if it could run that tree.
//!
//! The engine lets an extension make a second tree but not run it, so its nodes never count as inside one. They get
//! their ready and tick callbacks, timers, deferred calls and freeing from here.

use std::cell::RefCell;

use godot::classes::notify::NodeNotification;
use godot::classes::{Engine, SceneTree};
use godot::prelude::*;
use tickwire_wire::Tick;

/// The most timers that wait, and the most deferred calls of one tick.
const MAX_WAITING: usize = 65_536;

/// The tree itself, which is made and freed on the main thread. Only the server's thread touches what is in it.
pub struct SecondTree(Gd<SceneTree>);

impl SecondTree {
    pub fn new() -> Self {
        // Making a tree resets this setting of the main one.
        let main = Engine::singleton().get_main_loop().and_then(|main| main.try_cast::<SceneTree>().ok());
        let interpolation = main.map(|main| (main.is_physics_interpolation_enabled(), main));
        let tree = SceneTree::new_alloc();
        if let Some((was_enabled, mut main)) = interpolation {
            main.set_physics_interpolation_enabled(was_enabled);
        }
        Self(tree)
    }

    pub fn root(&self) -> InstanceId {
        self.0.get_root().expect("a tree has a root").instance_id()
    }
}

impl Drop for SecondTree {
    fn drop(&mut self) {
        self.0.clone().free();
    }
}

#[derive(Default)]
pub(super) struct Stepping {
    ticking: RefCell<Vec<Gd<Node>>>,
    timers: RefCell<Vec<(Tick, Gd<RefCounted>)>>,
    deferred: RefCell<Vec<Callable>>,
    doomed: RefCell<Vec<Gd<Node>>>,
}

impl Stepping {
    /// Adds a node, and readies it and its descendants, children first.
    pub fn add(&self, parent: &mut Gd<Node>, node: Gd<Node>) {
        parent.add_child(&node);
        self.make_ready(node);
    }

    fn make_ready(&self, mut node: Gd<Node>) {
        let children: Vec<_> = node.get_children().iter_shared().collect();
        children.into_iter().filter(Gd::is_instance_valid).for_each(|child| self.make_ready(child));
        if node.is_instance_valid() {
            if node.has_method("_tick") {
                self.ticking.borrow_mut().push(node.clone());
            }
            node.notify(NodeNotification::READY);
        }
        if node.is_instance_valid() {
            node.emit_signal("ready", &[]);
        }
    }

    pub fn timer(&self, due: Tick) -> Result<Signal, String> {
        let mut timers = self.timers.borrow_mut();
        if timers.len() == MAX_WAITING {
            return Err(format!("at most {MAX_WAITING} timers may wait at once"));
        }
        let mut timer = RefCounted::new_gd();
        timer.add_user_signal("timeout");
        timers.push((due, timer.clone()));
        Ok(Signal::from_object_signal(&timer, "timeout"))
    }

    pub fn defer(&self, callable: Callable) -> Result<(), String> {
        let mut deferred = self.deferred.borrow_mut();
        if deferred.len() == MAX_WAITING {
            return Err(format!("at most {MAX_WAITING} calls may be deferred in one tick"));
        }
        deferred.push(callable);
        Ok(())
    }

    pub fn free_later(&self, node: Gd<Node>) {
        self.doomed.borrow_mut().push(node);
    }

    pub fn is_doomed(&self, node: &Gd<Node>) -> bool {
        self.doomed
            .borrow()
            .iter()
            .any(|doomed| doomed.is_instance_valid() && (doomed == node || doomed.is_ancestor_of(node)))
    }

    /// Fires the timers that are due, ticks every node, makes the deferred calls, and frees what has despawned.
    pub fn step(&self, tick: Tick, seconds: f32, method: &StringName) {
        self.free_doomed();
        let due: Vec<_> = self.timers.borrow_mut().extract_if(.., |(due, _)| tick - *due >= 0).collect();
        for (_, mut timer) in due {
            timer.emit_signal("timeout", &[]);
        }

        self.ticking.borrow_mut().retain(Gd::is_instance_valid);
        let (count, delta) = (self.ticking.borrow().len(), [seconds.to_variant()]);
        for index in 0..count {
            let node = self.ticking.borrow().get(index).filter(|node| node.is_instance_valid()).cloned();
            if let Some(mut node) = node.filter(|node| !self.is_doomed(node)) {
                // The engine has already reported a script's error, with its line.
                drop(node.try_call(method, &delta));
            }
        }

        // A call that is deferred from a deferred call waits for the next tick, so this always ends.
        for callable in self.deferred.take().into_iter().filter(Callable::is_valid) {
            callable.call(&[]);
        }
        self.free_doomed();
    }

    fn free_doomed(&self) {
        self.free_now(self.doomed.take());
    }

    /// Frees nodes whose scripts may be waiting on a timer. The engine (4.6) frees the locals of a suspended function
    /// only if something else keeps that function alive while its object goes, so the timers' connections are held.
    pub fn free_now(&self, nodes: Vec<Gd<Node>>) {
        if nodes.is_empty() {
            return;
        }
        let _suspended: Vec<_> =
            self.timers.borrow().iter().map(|(_, timer)| timer.get_signal_connection_list("timeout")).collect();
        nodes.into_iter().filter(Gd::is_instance_valid).for_each(Gd::free);
    }
}

/// The nodes at or below `root` that pass a test, in the tree's order.
pub(super) fn find_below(root: Gd<Node>, wanted: &impl Fn(&Gd<Node>) -> bool, found: &mut Array<Gd<Node>>) {
    if wanted(&root) {
        found.push(&root);
    }
    root.get_children().iter_shared().for_each(|child| find_below(child, wanted, found));
}
