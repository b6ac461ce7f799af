//! Finds the node that shows each rigid body, in the level or in a view, and draws it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use godot::prelude::*;
use tickwire_session::{BodySource, Client};
use tickwire_sim::Placement;
use tickwire_wire::{EntityId, Identity};

use super::running::Running;
use crate::body::{Puppet, bodies_from, instance_under, is_body};
use crate::level::BodyNode;

struct ShownBody {
    identity: Identity,
    /// It is none until the body has been sent, and for a view that has no body's node.
    puppet: Option<Rc<Puppet>>,
    is_present: bool,
    /// Where it was drawn asleep, so that it need not be drawn again.
    asleep_at: Option<Placement>,
}

#[derive(Default)]
pub(super) struct ShownBodies {
    bodies: RefCell<BTreeMap<EntityId, ShownBody>>,
    /// Those that a frame visits even if their views have not changed: all but the ones that were drawn at rest.
    unsettled: RefCell<BTreeSet<EntityId>>,
    /// The bodies in the view of each entity that is the first of a scene, in that scene's order.
    scenes: RefCell<BTreeMap<EntityId, Vec<Rc<Puppet>>>>,
}

impl ShownBodies {
    pub fn clear(&self) {
        self.bodies.take();
        self.unsettled.take();
        self.scenes.take();
    }

    /// Takes over the bodies at and under a node that is outside the tree.
    fn add_scene(&self, first: EntityId, root: &Gd<Node>) {
        let puppets: Vec<_> = bodies_from(root).into_iter().map(Puppet::new).collect();
        let settle = |(index, puppet): (usize, Puppet)| {
            let puppet = if index == 0 { puppet.ride_view() } else { puppet.leave_parent() };
            puppet.set_present(false);
            Rc::new(puppet)
        };
        let puppets = puppets.into_iter().enumerate().map(settle).collect();
        self.scenes.borrow_mut().insert(first, puppets);
    }

    /// Forgets an entity that has gone, and hides its node. This runs scripts.
    pub fn remove(&self, entity: Identity) {
        if self.bodies.borrow().get(&entity.id).is_some_and(|shown| shown.identity == entity) {
            self.scenes.borrow_mut().remove(&entity.id);
            let shown = self.bodies.borrow_mut().remove(&entity.id);
            shown.and_then(|shown| shown.puppet).inspect(|puppet| puppet.set_present(false));
        }
    }
}

impl Running {
    /// Readies a view that is outside the tree and has yet to be placed, if its entity is a rigid body.
    pub(super) fn add_body(&self, identity: Identity, view: &mut Gd<Node>) {
        if !is_body(self.game.core.type_of(identity)) {
            return;
        }
        let shown = ShownBody { identity, puppet: None, is_present: false, asleep_at: None };
        self.scenery.bodies.bodies.borrow_mut().insert(identity.id, shown);
        self.scenery.bodies.unsettled.borrow_mut().insert(identity.id);
        let assets = &self.game.types[usize::from(identity.kind)];
        match assets.body_scene.as_ref().filter(|_| assets.view_scene.is_some()) {
            Some(scene) => {
                self.scenery.bodies.add_scene(identity.id, &instance_under(view, scene).unwrap_or(view.clone()))
            }
            None => self.give_body_scene(identity, view),
        }
    }

    /// Puts a spawned body's own scene in a view that has no other. That waits until the body has been sent, since only
    /// then is it known not to be one of the level's.
    pub(super) fn give_body_scene(&self, identity: Identity, view: &mut Gd<Node>) {
        let scene = self.game.types.get(usize::from(identity.kind)).and_then(|assets| assets.body_scene.as_ref());
        let Some(scene) = scene.filter(|_| !self.scenery.bodies.scenes.borrow().contains_key(&identity.id)) else {
            return;
        };
        let spawned_as = self.with_client(|client| client.rigid_body(identity.id)?.source().kind).flatten();
        if let Some(instance) = spawned_as.and_then(|_| scene.instantiate()) {
            self.scenery.bodies.add_scene(identity.id, &instance);
            view.add_child(&instance);
        }
    }

    /// The node of a body.
    pub fn puppet_of(&self, client: &Client, id: EntityId) -> Option<Rc<Puppet>> {
        let BodySource { kind, index, .. } = client.rigid_body(id)?.source();
        let after_first = match kind {
            Some(_) => index,
            None => {
                let level = self.scenery.level.borrow();
                let (_, baked) = level.as_ref()?;
                // A host has the next level loaded a moment before its own client moves to it.
                client.stage().filter(|stage| std::ptr::eq(stage.level, &*baked.core))?;
                match baked.bodies.get(index)? {
                    BodyNode::Own(puppet) => return Some(puppet.clone()),
                    BodyNode::InView(after_first) => *after_first,
                }
            }
        };
        let first = EntityId(id.0.checked_sub(after_first.try_into().ok()?)?);
        self.scenery.bodies.scenes.borrow().get(&first)?.get(after_first).cloned()
    }

    /// Draws each body that is awake. Gives the nodes to show or hide, since that runs scripts.
    pub(super) fn move_bodies(&self, client: &Client, frames_shown: u64) -> Vec<(Rc<Puppet>, bool)> {
        let mut toggled = Vec::new();
        let (mut bodies, mut unsettled) =
            (self.scenery.bodies.bodies.borrow_mut(), self.scenery.bodies.unsettled.borrow_mut());
        if bodies.is_empty() {
            return toggled;
        }
        unsettled.extend(
            client.views_changed_since(frames_shown).map(|view| view.identity.id).filter(|id| bodies.contains_key(id)),
        );
        unsettled.retain(|&id| {
            let Some(shown) = bodies.get_mut(&id) else { return false };
            let view = client.view(id).filter(|view| view.identity == shown.identity && view.is_relevant);
            if view.is_some() && shown.puppet.as_ref().is_none_or(|puppet| !puppet.node.is_instance_valid()) {
                (shown.puppet, shown.is_present, shown.asleep_at) = (self.puppet_of(client, id), false, None);
            }
            let Some(puppet) = &shown.puppet else { return view.is_some() };
            if std::mem::replace(&mut shown.is_present, view.is_some()) != view.is_some() {
                toggled.push((puppet.clone(), view.is_some()));
            }
            let Some(view) = view.filter(|view| shown.asleep_at != Some(view.placement)) else { return false };
            if let Some(body) = client.rigid_body(id) {
                puppet.draw(client, view, &body);
                // A parked car may still be steered.
                let rests = (body.is_asleep() || body.is_frozen()) && !puppet.has_wheels();
                shown.asleep_at = rests.then_some(view.placement);
            }
            shown.asleep_at.is_none()
        });
        toggled
    }
}
