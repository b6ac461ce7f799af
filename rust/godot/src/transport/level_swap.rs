//! Replaces a level's nodes in step with Godot's multiplayer, which knows nodes by their paths.
//!
//! What was called before a change must find the old level, on every machine, and what is called after it the new one.
//! The new level must be in the tree to bake, and the old one stays if that fails, so the two overlap. The new one's
//! calls are therefore kept back until the old one has made its last, and the server has been told of the change.

use std::sync::Arc;

use godot::prelude::*;
use tickwire_runtime::Order;
use tickwire_session::Level;

use super::HostTransport;
use crate::game::BakedGame;
use crate::level::{GatheredLevel, NetLevel};
use crate::session::{LEVEL_NODE, stage_level};

impl HostTransport {
    /// Stages a level under `parent`. If there is an `old` one, which the caller then discards, calls are kept back
    /// until [`Self::finish_swap`]. The game may have freed the old one's node.
    pub fn swap_level(
        this: &Gd<Self>,
        game: &BakedGame,
        name: &str,
        parent: &mut Gd<Node>,
        old: Option<InstanceId>,
    ) -> Result<(Gd<NetLevel>, GatheredLevel), String> {
        let Some(old) = old else { return stage_level(game, name, parent) };
        let mut this = this.clone();
        let find_old = || Gd::<NetLevel>::try_from_instance_id(old).ok();
        find_old().into_iter().for_each(|mut old| old.set_name("LastLevel"));
        this.bind_mut().kept_back = Some(Vec::new());
        let staged = stage_level(game, name, parent);
        let mut kept_back = this.bind_mut().kept_back.take().unwrap_or_default();

        let old = find_old();
        match &staged {
            Ok(_) => {
                // Leaving the tree is what makes its spawners despawn.
                let is_listened_to = this.bind().api().is_some();
                if let Some((old, mut parent)) =
                    old.filter(|_| is_listened_to).and_then(|old| Some((old.clone(), old.get_parent()?)))
                {
                    parent.remove_child(&old);
                }
                let mut this = this.bind_mut();
                this.levels_ordered += usize::from(this.is_server_peer());
                this.kept_back = Some(std::mem::take(&mut kept_back));
            }
            Err(_) => old.into_iter().for_each(|mut old| old.set_name(LEVEL_NODE)),
        }
        let outlet = this.bind().outlet.clone();
        kept_back.into_iter().for_each(|(to, call)| outlet.send(to, call));
        staged
    }

    /// Has a server move to the level that was swapped in, now that it is built, and sends the calls that waited.
    pub fn finish_swap(this: &Gd<Self>, level: &Arc<Level>) {
        let Some(kept_back) = this.clone().bind_mut().kept_back.take() else { return };
        let outlet = this.bind().outlet.clone();
        outlet.order(Order::ChangeLevel(level.clone()));
        kept_back.into_iter().for_each(|(to, call)| outlet.send(to, call));
    }
}
