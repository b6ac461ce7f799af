//! Godot's own tweens, made by the server's tree and stepped with its ticks.

use std::cell::RefCell;

use godot::classes::{SceneTree, Tween};
use godot::prelude::*;

use super::tree::Stepping;
use super::{Handle, NetEntity, NetRules};
use crate::unbound::HasUnbound;

/// The most tweens that run at once.
const MAX_TWEENS: usize = 65_536;
/// The metadata of the tree's root in which the first holder crosses to the server's thread.
const HOLDER: &str = "tween_holder";

pub(super) struct Tweens {
    tree: Gd<SceneTree>,
    /// A tree lists its tweens until it runs, which this one never does. A tween is taken off the list when it becomes
    /// part of another, and outlives that one. So each new tween, and the next holder, are put in this, which then goes.
    holder: RefCell<Gd<Tween>>,
    /// Each with the node that it ends with.
    running: RefCell<Vec<(Gd<Tween>, Gd<Node>)>>,
}

impl Tweens {
    /// Leaves a tween that no tree lists with a server's root. Call it on the main thread.
    pub fn prepare(root: &mut Gd<Node>) {
        let mut maker = SceneTree::new_alloc();
        root.set_meta(HOLDER, &maker.create_tween().to_variant());
        maker.free();
    }

    pub fn new(tree: Gd<SceneTree>, root: &mut Gd<Node>) -> Self {
        let holder = RefCell::new(root.get_meta(HOLDER).to());
        root.remove_meta(HOLDER);
        Self { tree, holder, running: RefCell::default() }
    }

    fn make(&self, owner: Gd<Node>) -> Result<Gd<Tween>, String> {
        if self.running.borrow().len() == MAX_TWEENS {
            return Err(format!("at most {MAX_TWEENS} tweens may run at once"));
        }
        let (tween, next) = (self.tree.clone().create_tween(), self.tree.clone().create_tween());
        let mut holder = self.holder.replace(next.clone());
        holder.tween_subtween(&tween);
        holder.tween_subtween(&next);
        self.running.borrow_mut().push((tween.clone(), owner));
        Ok(tween)
    }

    pub fn step(&self, stepping: &Stepping, seconds: f64) {
        let count = self.running.borrow().len();
        for index in 0..count {
            let (mut tween, is_owned) = {
                let (tween, owner) = &self.running.borrow()[index];
                (tween.clone(), stepping.is_running(owner))
            };
            if !is_owned {
                tween.kill();
            } else if tween.is_running() {
                stepping.runner.run("A tween", None, || {
                    // Only a step tells one that has finished from one that has been paused.
                    if !(tween.custom_step(seconds) && (tween.is_running() || tween.custom_step(0.0))) {
                        tween.kill();
                    }
                });
            }
        }
        // Dropping a tween may run a script's destructor, so the list is not borrowed then.
        let is_over = |(tween, _): &mut (Gd<Tween>, _)| {
            !tween.is_valid() || !tween.is_running() && tween.get_reference_count() == 1
        };
        let ended: Vec<_> = self.running.borrow_mut().extract_if(.., is_over).collect();
        drop(ended);
    }

    /// The connections of the tweens of some nodes, which keep the functions that await them alive.
    pub fn awaiting(&self, is_wanted: impl Fn(&Gd<Node>) -> bool) -> Vec<Array<VarDictionary>> {
        let running = self.running.borrow();
        let wanted = running.iter().filter(|(_, owner)| is_wanted(owner));
        wanted.map(|(tween, _)| tween.get_signal_connection_list("finished")).collect()
    }
}

fn make_for(handle: Handle, call: &str, owner: Gd<Node>) -> Option<Gd<Tween>> {
    handle.with(call, |authority| authority.stepping.tweens.make(owner).map(Some))
}

#[godot_api(secondary)]
impl NetEntity {
    /// Gives a [Tween] that runs with the match's ticks, in place of [method Node.create_tween]. It can tween the
    /// entity's properties and fields, and ends when the entity is despawned.
    #[func]
    fn make_tween(&self) -> Option<Gd<Tween>> {
        make_for(self.unbound().handle, "NetEntity.make_tween", self.to_gd().upcast())
    }
}

#[godot_api(secondary)]
impl NetRules {
    /// Gives a [Tween] that runs with the match's ticks, in place of [method Node.create_tween].
    #[func]
    fn make_tween(&self) -> Option<Gd<Tween>> {
        make_for(self.handle, "NetRules.make_tween", self.to_gd().upcast())
    }
}
