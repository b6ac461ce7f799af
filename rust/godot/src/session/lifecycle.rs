//! Ties a session to its tree, and ends its match.
//!
//! It listens to signals and overrides no callback, so a game's script on the session may have its own `_process` and
//! `_exit_tree` without stopping the netcode.

use godot::classes::node::{InternalMode, ProcessMode};
use godot::classes::object::ConnectFlags;
use godot::obj::bounds::DeclUser;
use godot::obj::{Bounds, NewAlloc};
use godot::prelude::*;

use super::scenery::discard;
use super::{NetSession, State};
use crate::bridge::MainThread;

impl NetSession {
    /// The session's child of a class, if it has one.
    pub fn find_part<T: Inherits<Node>>(&self) -> Option<Gd<T>> {
        // Thousands of views may follow the parts, so no list of all the children is made.
        let session = self.to_gd();
        let count = session.get_child_count_ex().include_internal(true).done();
        (0..count).find_map(|index| session.get_child_ex(index).include_internal(true).done()?.try_cast().ok())
    }

    /// The session's child of a class, which is made if there is none.
    pub fn part<T: Inherits<Node> + NewAlloc + Bounds<Declarer = DeclUser>>(&self) -> Gd<T> {
        let mut session = self.to_gd();
        let waiting = StringName::from(&format!("_waiting_{}", T::class_id()));
        self.find_part().or_else(|| session.has_meta(&waiting).then(|| session.get_meta(&waiting).to())).unwrap_or_else(
            || {
                let part = T::new_alloc();
                let mut node = part.clone().upcast::<Node>();
                node.set_process_mode(ProcessMode::ALWAYS);
                let adopt = move |session: &mut Gd<Self>| {
                    session.add_child_ex(&node).force_readable_name(true).internal(InternalMode::FRONT).done();
                };
                if session.is_inside_tree() && !session.is_node_ready() {
                    // A node takes no children while its own are getting ready, and one of those may be asking.
                    session.set_meta(&waiting, &part.clone().upcast::<Node>().to_variant());
                    let mut parent = session.clone();
                    let on_ready = Callable::from_linked_fn("adopt", &session, move |_| {
                        parent.remove_meta(&waiting);
                        adopt(&mut parent);
                    });
                    session.connect_flags("ready", &on_ready, ConnectFlags::ONE_SHOT);
                } else {
                    adopt(&mut session);
                }
                part
            },
        )
    }

    /// As [`Self::part`], but the editor gets none made: it reads every property, also of scenes that it only exports.
    pub(super) fn part_in_game<T: Inherits<Node> + NewAlloc + Bounds<Declarer = DeclUser>>(&self) -> Option<Gd<T>> {
        if godot::init::is_editor_hint() { self.find_part() } else { Some(self.part()) }
    }

    /// Has the tree call the session on each frame, and when it is taken out.
    pub(super) fn follow_tree(&mut self) {
        let mut session = self.to_gd();
        if self.on_frame.is_none() {
            let hook = |name: &'static str, act: fn(Gd<Self>)| {
                let this = session.clone();
                Callable::from_linked_fn(name, &session, move |_| act(this.clone()))
            };
            let (frame, entered) =
                (hook("frame", Self::frame), hook("entered", |mut this| this.bind_mut().follow_tree()));
            let exiting = hook("exiting", Self::leave);
            session.connect("tree_entered", &entered);
            session.connect("tree_exiting", &exiting);
            self.on_frame = Some(frame);
        }
        if let Some((mut tree, frame)) = session.get_tree_or_null().zip(self.on_frame.as_ref())
            && !tree.is_connected("process_frame", frame)
        {
            tree.connect("process_frame", frame);
        }
    }

    fn frame(mut this: Gd<Self>) {
        let is_requested = this
            .bind_mut()
            .termination
            .as_mut()
            .is_some_and(|(watch, told)| watch.is_requested() && !std::mem::replace(told, true));
        if is_requested {
            this.emit_signal("termination_requested", &[]);
        }
        let running = this.is_instance_valid().then(|| this.bind().running()).flatten();
        running.filter(|running| running.virtual_time.is_none()).inspect(|running| running.frame());
    }

    pub(super) fn set_state(this: &Gd<Self>, state: State) {
        let mut this = this.clone();
        let before = std::mem::replace(&mut this.bind_mut().state, state as i64);
        if before != state as i64 {
            this.emit_signal("state_changed", &[(state as i64).to_variant()]);
        }
    }

    pub(super) fn forget_last_match(&mut self) {
        (self.last_stats, self.disconnect_reason, self.is_draining, self.pin) = Default::default();
        self.last_refusal = None;
    }

    /// Takes the match down whole, and only then tells the game, so that a handler may start the next.
    pub(super) fn end(this: &Gd<Self>, reason: &str) {
        let (mut this, mut views) = (this.clone(), Vec::new());
        let running = this.bind().running();
        let bridge = running.as_ref().and_then(|running| running.bridge());
        if let Some(running) = running {
            let client_stats = this.bind().get_client_stats();
            running.stop();
            let server_stats = this.bind().get_server_stats();
            running.release();
            running.transport.clone().bind_mut().detach();
            let mut session = this.bind_mut();
            (session.running, session.last_stats, session.listening_address) =
                (None, [client_stats, server_stats], GString::new());
            drop(session);
            views = running.scenery.clear();
        }
        let mut session = this.bind_mut();
        let was_offline = std::mem::replace(&mut session.state, State::Offline as i64) == State::Offline as i64;
        session.disconnect_reason = reason.into();
        drop(session);
        bridge.inspect(|bridge| bridge.close(&MainThread(Some(this.clone().upcast()))));

        let mut emit = |signal: &str, argument: Variant| {
            if this.is_instance_valid() {
                this.emit_signal(signal, &[argument]);
            }
        };
        for view in views.into_iter().filter(Gd::is_instance_valid) {
            discard(view.clone().upcast());
            emit("view_despawned", view.to_variant());
        }
        if !was_offline {
            emit("state_changed", Self::STATE_OFFLINE.to_variant());
        }
        emit("ended", reason.to_variant());
    }
}
