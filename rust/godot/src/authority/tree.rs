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

use super::animation_players::AnimationPlayers;
use super::runner::{Runner, script_of};
use super::timer::Timers;
use super::tweens::Tweens;
use crate::awaited::Awaited;
use crate::bridge::Bridge;

/// The most timers that wait, and the most deferred calls of one tick.
const MAX_WAITING: usize = 65_536;
/// The signals of a server scene's nodes that scripts await.
const AWAITED: [&str; 6] =
    ["timeout", "animation_finished", "body_entered", "body_exited", "area_entered", "area_exited"];

pub(super) struct Stepping {
    pub runner: Runner,
    pub node_timers: Timers,
    pub tweens: Tweens,
    players: AnimationPlayers,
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
    pub fn new(runner: Runner, bridge: Rc<Bridge>, tweens: Tweens) -> Self {
        Self {
            runner,
            node_timers: Timers::default(),
            tweens,
            players: AnimationPlayers::new(),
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

    pub fn make_ready(&self, mut node: Gd<Node>) {
        if !node.is_instance_valid() {
            return;
        }
        let children: Vec<_> = node.get_children().iter_shared().collect();
        children.into_iter().for_each(|child| self.make_ready(child));
        if !node.is_instance_valid() {
            return;
        }
        let script = script_of(&node);
        if node.has_method("_tick") {
            self.ticking.borrow_mut().push((node.clone(), script));
        }
        node.clone().try_cast().into_iter().for_each(|player| self.players.add(player));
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

    /// Whether a node is there, and not about to be freed.
    pub fn is_running(&self, node: &Gd<Node>) -> bool {
        node.is_instance_valid() && !self.is_doomed(node)
    }

    /// Steps tweens and animations, fires the timers that are due, ticks every node, makes the deferred calls, and frees what has despawned.
    pub fn step(&self, tick: Tick, seconds: f32, method: &StringName) {
        self.free_doomed();
        self.tweens.step(self, seconds.into());
        self.players.step(self, seconds.into());
        self.node_timers.step(self, seconds.into());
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

    pub fn free_doomed(&self) {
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
        let ids: HashSet<_> = nodes.iter().map(Gd::instance_id_unchecked).collect();
        let is_rules = |node: &Gd<Node>| node.is_instance_valid() && node.is_class("NetRules");
        let ends_all = nodes.iter().any(is_rules);
        let mut held =
            self.tweens.awaiting(|owner| ends_all || ids.contains(&owner.instance_id_unchecked()) || is_rules(owner));
        nodes.iter().filter(|node| node.is_instance_valid()).for_each(|node| hold_awaiting_below(node, &mut held));
        for node in nodes.into_iter().filter(Gd::is_instance_valid) {
            self.runner.run("_notification", script_of(&node), || node.free());
        }
    }
}

/// Keeps the functions that await a node's descendants alive, for the reason that [`Awaited::hold_functions`] gives.
fn hold_awaiting_below(node: &Gd<Node>, held: &mut Vec<Array<VarDictionary>>) {
    for child in (0..node.get_child_count()).filter_map(|index| node.get_child(index)) {
        let signals = AWAITED.into_iter().filter(|&signal| child.has_signal(signal));
        held.extend(signals.map(|signal| child.get_signal_connection_list(signal)));
        hold_awaiting_below(&child, held);
    }
}

/// The nodes at or below `root` that pass a test, in the tree's order.
pub(super) fn find_below(root: Gd<Node>, wanted: &impl Fn(&Gd<Node>) -> bool, found: &mut Array<Gd<Node>>) {
    if wanted(&root) {
        found.push(&root);
    }
    root.get_children().iter_shared().for_each(|child| find_below(child, wanted, found));
}
