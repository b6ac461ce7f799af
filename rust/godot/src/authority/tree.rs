//! What Godot would do for the server's nodes if it could run their tree.
//!
//! The engine lets an extension make a second tree but not run it, so its nodes never count as inside one. They get
//! their ready and tick callbacks, timers, deferred calls and freeing from here.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use tickwire_wire::Tick;

use super::runner::{Runner, script_of};
use crate::awaited::Awaited;
use crate::bridge::Bridge;

/// The most timers that wait, and the most deferred calls of one tick.
const MAX_WAITING: usize = 65_536;

pub(super) struct Stepping {
    pub runner: Runner,
    /// Each node that has a `_tick`, and its script.
    ticking: RefCell<Vec<(Gd<Node>, Option<i64>)>>,
    timers: RefCell<Vec<(Tick, Awaited)>>,
    deferred: RefCell<Vec<Callable>>,
    /// The nodes that are about to be freed, in order.
    doomed: RefCell<Vec<Gd<Node>>>,
    doomed_ids: RefCell<HashSet<InstanceId>>,
    bridge: Rc<Bridge>,
}

impl Stepping {
    pub fn new(runner: Runner, bridge: Rc<Bridge>) -> Self {
        Self {
            runner,
            ticking: RefCell::default(),
            timers: RefCell::default(),
            deferred: RefCell::default(),
            doomed: RefCell::default(),
            doomed_ids: RefCell::default(),
            bridge,
        }
    }

    /// Adds a node, and readies it and its descendants, children first.
    pub fn add(&self, parent: &mut Gd<Node>, node: Gd<Node>) {
        self.runner.run("_notification", script_of(&node), || parent.add_child(&node));
        self.make_ready(node);
    }

    fn make_ready(&self, mut node: Gd<Node>) {
        let children: Vec<_> = node.get_children().iter_shared().collect();
        children.into_iter().filter(Gd::is_instance_valid).for_each(|child| self.make_ready(child));
        if !node.is_instance_valid() {
            return;
        }
        let script = script_of(&node);
        if node.has_method("_tick") {
            self.ticking.borrow_mut().push((node.clone(), script));
        }
        self.runner.run("_ready", script, || {
            node.notify(NodeNotification::READY);
            if node.is_instance_valid() {
                node.emit_signal("ready", &[]);
            }
        });
    }

    pub fn timer(&self, due: Tick) -> Result<Signal, String> {
        let mut timers = self.timers.borrow_mut();
        if timers.len() == MAX_WAITING {
            return Err(format!("at most {MAX_WAITING} timers may wait at once"));
        }
        let timer = Awaited::new();
        let signal = timer.signal();
        timers.push((due, timer));
        Ok(signal)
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
        self.doomed_ids.borrow_mut().insert(node.instance_id_unchecked());
        self.doomed.borrow_mut().push(node);
    }

    /// Whether a node is about to be freed, by itself or with an ancestor.
    pub fn is_doomed(&self, node: &Gd<Node>) -> bool {
        let doomed = self.doomed_ids.borrow();
        !doomed.is_empty()
            && std::iter::successors(Some(node.clone()), |node| node.get_parent())
                .any(|node| doomed.contains(&node.instance_id()))
    }

    /// Fires the timers that are due, ticks every node, makes the deferred calls, and frees what has despawned.
    pub fn step(&self, tick: Tick, seconds: f32, method: &StringName) {
        self.free_doomed();
        let due: Vec<_> = self.timers.borrow_mut().extract_if(.., |(due, _)| tick - *due >= 0).collect();
        for (_, timer) in due {
            self.runner.run("A function that awaited `wait()`", None, || timer.fire(&[]));
        }

        self.ticking.borrow_mut().retain(|(node, _)| node.is_instance_valid());
        let (count, delta) = (self.ticking.borrow().len(), [seconds.to_variant()]);
        for index in 0..count {
            let node = self.ticking.borrow().get(index).filter(|(node, _)| node.is_instance_valid()).cloned();
            if let Some((mut node, script)) = node.filter(|(node, _)| !self.is_doomed(node)) {
                // The engine has already reported a script's error, with its line.
                self.runner.run("_tick", script, || drop(node.try_call(method, &delta)));
            }
        }

        // A call that is deferred from a deferred call waits for the next tick, so this always ends.
        for callable in self.deferred.take().into_iter().filter(Callable::is_valid) {
            self.runner.run("A function that `defer()` called", None, || callable.call(&[]));
        }
        self.free_doomed();
    }

    fn free_doomed(&self) {
        self.doomed_ids.borrow_mut().clear();
        self.free_now(self.doomed.take());
    }

    /// Frees nodes whose scripts may be waiting on a timer or a call.
    pub fn free_now(&self, nodes: Vec<Gd<Node>>) {
        if nodes.is_empty() {
            return;
        }
        Awaited::hold_functions(self.timers.borrow_mut().iter_mut().map(|(_, timer)| timer));
        self.bridge.hold_functions();
        for node in nodes.into_iter().filter(Gd::is_instance_valid) {
            self.runner.run("_notification", script_of(&node), || node.free());
        }
    }
}

/// The nodes at or below `root` that pass a test, in the tree's order.
pub(super) fn find_below(root: Gd<Node>, wanted: &impl Fn(&Gd<Node>) -> bool, found: &mut Array<Gd<Node>>) {
    if wanted(&root) {
        found.push(&root);
    }
    root.get_children().iter_shared().for_each(|child| find_below(child, wanted, found));
}
