//! The nodes that a match puts in the game's tree: the level, the views and the projectiles.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use godot::classes::node::PhysicsInterpolationMode;
use godot::prelude::*;
use tickwire_session::Client;
use tickwire_sim::Placement;
use tickwire_wire::{EntityId, Holder, Identity, Reference};

use super::bodies::ShownBodies;
use super::loading::Loading;
use super::posing::Posing;
use super::projectiles::{Changes, ProjectileNodes};
use super::running::Running;
use crate::client::NetView3D;
use crate::convert::transform;
use crate::level::{BakedLevel, NetLevel, NetPlatform, PlatformNode};
use crate::player::NetPlayer;
use crate::rig::SkeletonPoser;

/// How many of the players who have left are remembered.
const MAX_DEPARTED: usize = 256;

struct Shown {
    identity: Identity,
    node: Gd<NetView3D>,
    poser: Option<SkeletonPoser>,
    /// Where the node was last put.
    placement: Option<Placement>,
}

impl Shown {
    fn place(&mut self, placement: Placement) {
        if self.placement.replace(placement) == Some(placement) {
            return;
        }
        let node = self.node.upcast_mut::<Node3D>();
        let scale = node.get_scale();
        node.set_transform(transform(placement.affine()));
        // The scale is the game's. One that is read from a rotation is 1 only to within rounding.
        if scale.distance_to(Vector3::ONE) > 1e-5 {
            node.set_scale(scale);
        }
    }
}

#[derive(Default)]
pub(super) struct Scenery {
    pub level: RefCell<Option<(Gd<NetLevel>, BakedLevel)>>,
    /// It stands in for `level`, until its collision is built.
    pub loading: RefCell<Option<Loading>>,
    pub players: RefCell<BTreeMap<EntityId, Gd<NetPlayer>>>,
    /// Newest first. The roster runs ahead of the screen, so a character may be shown after its player has left.
    departed: RefCell<VecDeque<(EntityId, Gd<NetPlayer>)>>,
    views: RefCell<BTreeMap<EntityId, Shown>>,
    /// Each field that names an entity which has no view yet, and that entity.
    pub awaited: RefCell<BTreeSet<(Holder, usize, Reference)>>,
    /// A view that has been instanced, and waits for an entity of its type.
    ahead: RefCell<Option<Shown>>,
    pub bodies: ShownBodies,
    pub projectiles: ProjectileNodes,
    pub visits: RefCell<Vec<super::visits::Visit>>,
    pub posing: Posing,
    /// The client's count of frames, when the views were last moved.
    frames_shown: Cell<u64>,
}

/// Takes a node off the screen now, and frees it when no script can be in the middle of using it.
pub fn discard(mut node: Gd<Node3D>) {
    if node.is_instance_valid() {
        node.hide();
        let name = format!("Gone{}", node.instance_id());
        node.set_name(&name);
        node.queue_free();
    }
}

impl Scenery {
    pub fn view(&self, id: EntityId) -> Option<Gd<NetView3D>> {
        self.views.borrow().get(&id).filter(|shown| shown.node.is_instance_valid()).map(|shown| shown.node.clone())
    }

    pub fn views(&self) -> Vec<Gd<NetView3D>> {
        self.views
            .borrow()
            .values()
            .filter(|shown| shown.node.is_instance_valid())
            .map(|shown| shown.node.clone())
            .collect()
    }

    /// Takes a player off the roster.
    pub fn take_player(&self, id: EntityId) -> Option<Gd<NetPlayer>> {
        let player = self.players.borrow_mut().remove(&id)?;
        let mut departed = self.departed.borrow_mut();
        departed.truncate(MAX_DEPARTED - 1);
        departed.push_front((id, player.clone()));
        Some(player)
    }

    fn owner_of(&self, entity: Identity) -> Option<Gd<NetPlayer>> {
        let owner = entity.owner?;
        self.players.borrow().get(&owner).cloned().or_else(|| {
            let departed = self.departed.borrow();
            departed.iter().find(|(id, _)| *id == entity.id).map(|(_, player)| player.clone())
        })
    }

    pub fn take_view(&self, entity: Identity) -> Option<Gd<NetView3D>> {
        let mut views = self.views.borrow_mut();
        views.get(&entity.id).filter(|shown| shown.identity == entity)?;
        views.remove(&entity.id).map(|shown| shown.node).filter(Gd::is_instance_valid)
    }

    pub fn take_last_view(&self) -> Option<Gd<NetView3D>> {
        self.views.borrow_mut().pop_last().map(|(_, shown)| shown.node)
    }

    /// Discards the level and the projectiles, and hands over the views.
    pub fn clear(&self) -> Vec<Gd<NetView3D>> {
        self.discard_level();
        self.ahead.take().into_iter().for_each(|unused| unused.node.free());
        self.projectiles.clear();
        self.bodies.clear();
        self.views.take().into_values().map(|shown| shown.node).collect()
    }

    pub fn discard_level(&self) {
        let nodes = [self.level.take().map(|(node, _)| node), self.loading.take().map(|loading| loading.node)];
        nodes.into_iter().flatten().filter(Gd::is_instance_valid).for_each(|node| discard(node.upcast()));
    }

    /// The level that is in the tree, and its name, whether or not its collision is built. The game may have freed it.
    pub fn staged_level(&self) -> Option<(InstanceId, String)> {
        let baked =
            self.level.borrow().as_ref().map(|(node, baked)| (node.instance_id_unchecked(), baked.core.name.clone()));
        baked.or_else(|| {
            self.loading.borrow().as_ref().map(|loading| (loading.node.instance_id_unchecked(), loading.name().into()))
        })
    }

    /// Acts on the poser of a view. No script may run meanwhile.
    pub fn with_poser<T>(&self, id: EntityId, act: impl FnOnce(&mut SkeletonPoser) -> T) -> Option<T> {
        self.views.borrow_mut().get_mut(&id)?.poser.as_mut().map(act)
    }

    /// Moves the views that have changed, and notes those that lack their pose.
    fn move_views(&self, client: &Client, frames_shown: u64) {
        let (mut views, mut unposed) = (self.views.borrow_mut(), self.posing.unposed.borrow_mut());
        unposed.clear();
        for view in client.views_changed_since(frames_shown).filter(|view| view.is_relevant) {
            let is_it = |shown: &&mut Shown| shown.identity == view.identity && shown.node.is_instance_valid();
            if let Some(shown) = views.get_mut(&view.identity.id).filter(is_it) {
                shown.place(view.placement);
                unposed.extend(shown.poser.is_some().then_some(view.identity.id));
            }
        }
    }
}

impl Running {
    /// The view that a reference names.
    pub fn view_named(&self, reference: Reference) -> Option<Gd<NetView3D>> {
        self.scenery.views.borrow().get(&reference.id).filter(|shown| shown.identity.reference() == reference)?;
        self.scenery.view(reference.id)
    }

    pub fn view(&self, id: EntityId) -> Option<Gd<NetView3D>> {
        self.scenery.view(id)
    }

    /// Instances an entity's view and finds its skeleton, outside the tree.
    fn make_view(&self, identity: Identity) -> Option<Shown> {
        let kind = self.game.core.type_of(identity)?;
        let scene = self.game.types[usize::from(identity.kind)].view_scene.as_ref();
        let node = scene.and_then(|scene| scene.try_instantiate_as::<NetView3D>()).unwrap_or_else(NetView3D::new_alloc);
        self.game.classes.give(&node, &kind.name);
        let poser = self.find_poser(identity, &node);
        Some(Shown { identity, node, poser, placement: None })
    }

    /// Does the first half of adding the next view, unless that is done, for a caller with little time in each frame.
    pub fn make_view_ahead(&self) -> bool {
        let next = self.with_client(|client| client.next_to_be_shown());
        let wanted = next.flatten().filter(|_| self.scenery.ahead.borrow().is_none());
        wanted.and_then(|entity| self.make_view(entity)).map(|made| self.scenery.ahead.replace(Some(made))).is_some()
    }

    /// Gives an entity its view, placed and posed before its script is ready.
    pub(super) fn add_view(self: &Rc<Self>, identity: Identity) -> Option<Gd<NetView3D>> {
        let scenery = &self.scenery;
        let ahead = scenery.ahead.borrow_mut().take_if(|ahead| ahead.identity.kind == identity.kind);
        let mut shown = Shown { identity, ..ahead.or_else(|| self.make_view(identity))? };
        let mut node = shown.node.clone();
        let owner = scenery.owner_of(identity);
        node.bind_mut().attach(self, identity, owner);
        node.set_name(&format!("View{}", identity.id.0));
        node.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
        self.add_body(identity, &mut node.clone().upcast());
        self.with_client(|client| {
            let view = client.view(identity.id).filter(|view| view.is_relevant)?;
            shown.place(view.placement);
            shown.poser.as_mut().map(|poser| scenery.posing.apply(client, view, poser))
        });
        scenery.views.borrow_mut().insert(identity.id, shown);
        self.session.clone().add_child(&node);
        if node.is_instance_valid() && !NetView3D::is_relevant(node.clone()) {
            NetView3D::follow_relevance(node.clone(), false);
        }
        node.is_instance_valid().then_some(node)
    }

    /// Moves everything on screen to where this frame has it.
    pub(super) fn show_frame(&self) {
        let (mut toggled, mut switched, mut changes) = (Vec::new(), Vec::new(), Changes::default());
        self.scenery.posing.now.set(self.now());
        let bodies = self.with_client(|client| {
            let frames_shown = self.scenery.frames_shown.replace(client.frames_drawn());
            self.scenery.move_views(client, frames_shown);
            self.move_fixtures(client, &mut toggled, &mut switched);
            self.move_projectiles(client, &mut toggled, &mut changes);
            self.move_bodies(client, frames_shown)
        });
        // These run scripts, so they wait until nothing is borrowed.
        for (mut node, visible) in toggled.into_iter().filter(|(node, _)| node.is_instance_valid()) {
            node.set_visible(visible);
        }
        bodies.into_iter().flatten().for_each(|(puppet, is_present)| puppet.set_present(is_present));
        switched.into_iter().for_each(|(node, is_enabled)| PlatformNode::show_enabled(node, is_enabled));
        self.finish_projectiles(changes);
    }

    fn move_fixtures(
        &self,
        client: &Client,
        toggled: &mut Vec<(Gd<Node3D>, bool)>,
        switched: &mut Vec<(InstanceId, bool)>,
    ) {
        let level = self.scenery.level.borrow();
        // A host has the next level loaded a moment before its own client moves to it.
        let is_played =
            |baked: &&BakedLevel| client.stage().is_some_and(|stage| std::ptr::eq(stage.level, &*baked.core));
        let Some(baked) = level.as_ref().map(|(_, baked)| baked).filter(is_played) else { return };
        for (index, platform) in baked.platforms.iter().enumerate() {
            if let Some(mover) = platform.mover.as_ref().filter(|node| node.is_instance_valid()) {
                client.platform(index).into_iter().for_each(|placement| NetPlatform::show_at(mover, placement));
            }
            let change = client.is_platform_enabled(index).filter(|&now| now != platform.is_enabled.replace(now));
            switched.extend(change.map(|is_enabled| (platform.node.instance_id_unchecked(), is_enabled)));
        }
        for (index, trigger) in baked.triggers.iter().enumerate().filter(|(_, node)| node.is_instance_valid()) {
            let is_enabled = client.is_trigger_enabled(index);
            toggled.extend((trigger.is_visible() != is_enabled).then(|| (trigger.clone().upcast(), is_enabled)));
        }
    }
}
