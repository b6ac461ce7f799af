//! Poses the views that can be seen: before any `_process`, and again for what the cameras have turned to since.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use godot::classes::object::ConnectFlags;
use godot::prelude::*;
use tickwire_rig::Pose;
use tickwire_session::{Client, ClientEvent, View};
use tickwire_sim::aim_direction;
use tickwire_wire::{EntityId, Identity};

use super::running::Running;
use crate::client::NetView3D;
use crate::rig::{Census, Outlook, SkeletonPoser};

#[derive(Default)]
pub(super) struct Posing {
    census: OnceCell<Option<Rc<Census>>>,
    outlook: RefCell<Outlook>,
    pose: RefCell<Pose>,
    /// The views whose skeletons lack this frame's pose, and the time of this frame.
    pub unposed: RefCell<Vec<EntityId>>,
    pub now: Cell<Duration>,
    awaits_last_look: Cell<bool>,
    /// The types whose views have been reported for lacking their rig's skeleton.
    reported: RefCell<Vec<u8>>,
}

impl Posing {
    pub fn apply(&self, client: &Client, view: &View, poser: &mut SkeletonPoser) {
        let rig = client.game().type_of(view.identity).and_then(|kind| kind.rig.as_ref());
        if let Some((rig, stage)) = rig.zip(client.stage()) {
            let pose = &mut *self.pose.borrow_mut();
            rig.pose(&view.rig_input(stage), pose);
            poser.apply(pose, self.now.get());
        }
    }
}

impl Running {
    fn census(&self) -> Option<&Rc<Census>> {
        self.scenery.posing.census.get_or_init(|| Census::of(self.session.upcast_ref())).as_ref()
    }

    /// Takes over the skeleton of a new view, if its type has a rig.
    pub(super) fn find_poser(&self, identity: Identity, node: &Gd<NetView3D>) -> Option<SkeletonPoser> {
        let (kind, assets) = (self.game.core.type_of(identity)?, &self.game.types[usize::from(identity.kind)]);
        let rig = kind.rig.as_ref().filter(|_| assets.view_scene.is_some())?;
        let census = (!assets.always_pose).then(|| self.census()).flatten();
        let found = SkeletonPoser::find(&node.clone().upcast(), rig, census);
        let mut reported = self.scenery.posing.reported.borrow_mut();
        if let Some(problem) = found.as_ref().err().filter(|_| !reported.contains(&identity.kind)) {
            reported.push(identity.kind);
            godot_warn!("The view of \"{}\" will not be animated: {problem}", kind.name);
        }
        let poser = found.ok()?;
        if assets.remove_hitbox_nodes {
            poser.remove_hitbox_nodes();
        }
        Some(poser)
    }

    /// Poses what the cameras see from where they are now, and has them asked again at the end of the frame.
    pub(super) fn pose_what_is_seen(self: &Rc<Self>) {
        self.pose_wanted(|_| {});
        self.await_last_look();
    }

    fn await_last_look(self: &Rc<Self>) {
        let posing = &self.scenery.posing;
        if posing.unposed.borrow().is_empty() || posing.awaits_last_look.get() || !self.is_showing() {
            return;
        }
        let Some(mut tree) = self.session.upcast_ref::<Node>().get_tree_or_null() else { return };
        let running = Rc::downgrade(self);
        let look = Callable::from_fn("look_again", move |_| _ = running.upgrade().inspect(|it| it.take_last_look()));
        // What a timer defers runs after every `_process`, timer and tween, and before the frame is drawn.
        tree.create_timer(0.0).connect_flags("timeout", &look, ConnectFlags::DEFERRED);
        posing.awaits_last_look.set(true);
    }

    fn take_last_look(self: &Rc<Self>) {
        self.scenery.posing.awaits_last_look.set(false);
        let mut late = Vec::new();
        self.pose_wanted(|id| late.push(id));
        for id in late {
            self.update_attachments(id);
            self.scenery.with_poser(id, |poser| poser.hand_to_renderer());
        }
        // A camera may turn while the match stands still, as a test's does.
        self.await_last_look();
    }

    fn is_showing(&self) -> bool {
        !self.is_over.get() && self.session.is_instance_valid()
    }

    fn pose_wanted(&self, mut posed: impl FnMut(EntityId)) {
        let posing = &self.scenery.posing;
        if posing.unposed.borrow().is_empty() || !self.is_showing() {
            return;
        }
        let home = self.session.clone().upcast::<Node>();
        self.with_client(|client| {
            let (outlook, focus) = (&mut *posing.outlook.borrow_mut(), client.focus());
            if let Some((census, viewport)) = posing.census.get().and_then(Option::as_ref).zip(home.get_viewport()) {
                let eye = focus.and_then(|id| client.view(id));
                let aim = eye.map(|view| (view.eye(client.game()), aim_direction(view.aim_yaw, view.pitch)));
                outlook.look(census, &viewport, aim);
            }
            // A game hangs its camera and its weapon's effects on these, although it hides them.
            let own = [client.player(), client.steered(), focus];
            let mut pose_if_wanted = |id: EntityId, poser: &mut SkeletonPoser| {
                let is_wanted = poser.is_wanted(outlook, posing.now.get(), &home) || own.contains(&Some(id));
                if let Some(view) = is_wanted.then(|| client.view(id)).flatten() {
                    posing.apply(client, view, poser);
                    posed(id);
                }
                is_wanted
            };
            let mut is_left = |&id: &EntityId| self.scenery.with_poser(id, |it| pose_if_wanted(id, it)) == Some(false);
            posing.unposed.borrow_mut().retain(&mut is_left);
        });
    }

    /// Brings a view's bones and attachments up to date, seen or not. This may run scripts.
    pub fn pose_now(&self, id: EntityId) {
        let posing = &self.scenery.posing;
        self.with_client(|client| {
            let place = posing.unposed.borrow().iter().position(|&unposed| unposed == id);
            if let Some((place, view)) = place.zip(client.view(id)) {
                posing.unposed.borrow_mut().swap_remove(place);
                self.scenery.with_poser(id, |poser| posing.apply(client, view, poser));
            }
        });
        self.update_attachments(id);
    }

    fn update_attachments(&self, id: EntityId) {
        if let Some(skeleton) = self.scenery.with_poser(id, SkeletonPoser::take_changed).flatten() {
            SkeletonPoser::update_attachments(skeleton);
        }
    }

    /// Poses the views whose bones the handlers of an event are likely to read, for a muzzle, a wound or a ragdoll.
    pub(super) fn pose_for(&self, event: &ClientEvent) {
        match *event {
            ClientEvent::Fired(shot) | ClientEvent::ShotConfirmed(shot) | ClientEvent::Impact(shot) => {
                [shot.shooter.id].into_iter().chain(shot.contact.target).for_each(|id| self.pose_now(id));
            }
            ClientEvent::Effect(entity, ..)
            | ClientEvent::AliveChanged(entity, _)
            | ClientEvent::RelevanceChanged(entity, true) => self.pose_now(entity.id),
            _ => {}
        }
    }
}
