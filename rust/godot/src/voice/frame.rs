//! What a [`VoiceRelay`] does on each frame, and as it enters and leaves the tree.

use std::rc::Rc;

use godot::classes::node::{InternalMode, ProcessMode};
use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use tickwire_transport::Service;
use tickwire_voice::{CaptureSettings, Order, Status, Trigger};
use tickwire_wire::EntityId;

use super::VoiceRelay;
use super::chat::{Chat, Wishes};
use super::loudspeakers::Staging;
use crate::names;
use crate::session::NetSession;

// It overrides no callback, so that a game's script on it may have its own `_process`.
#[godot_api]
impl INode for VoiceRelay {
    fn get_configuration_warnings(&self) -> PackedStringArray {
        crate::editor::warnings(&self.base())
    }

    fn on_notification(&mut self, what: NodeNotification) {
        if godot::init::is_editor_hint() {
            return;
        }
        match what {
            NodeNotification::ENTER_TREE => self.follow_tree(),
            NodeNotification::EXIT_TREE => {
                if let Some(frame) = self.on_frame.take() {
                    self.base().get_tree().disconnect("process_frame", &frame);
                }
                self.chat = None;
                self.speaking.clear();
                self.status = Status { is_connected: false, is_speaking: false, speakers: Vec::new(), ..self.status };
            }
            _ => {}
        }
    }
}

impl VoiceRelay {
    fn follow_tree(&mut self) {
        if self.session().is_none() {
            godot_error!("A VoiceRelay must be a child of a NetSession.");
        }
        if !self.holder.as_ref().is_some_and(Gd::is_instance_valid) {
            let mut holder = Node::new_alloc();
            holder.set_process_mode(ProcessMode::ALWAYS);
            self.base_mut().add_child_ex(&holder).internal(InternalMode::BACK).done();
            self.holder = Some(holder);
        }
        let this = self.to_gd();
        let frame = Callable::from_linked_fn("frame", &this.clone(), move |_| Self::frame(this.clone()));
        self.base().get_tree().connect("process_frame", &frame);
        self.on_frame = Some(frame);
    }

    fn session(&self) -> Option<Gd<NetSession>> {
        self.base().get_parent()?.try_cast().ok()
    }

    /// The thread starts when it is first needed, so a dedicated server has none.
    pub(super) fn chat(&mut self) -> Result<&mut Chat, String> {
        self.has_news_of_players |= self.chat.is_none();
        let chat = self.chat.take().map_or_else(Chat::start, Ok)?;
        Ok(self.chat.insert(chat))
    }

    fn wishes(&self) -> (CaptureSettings, Staging) {
        let trigger =
            if self.voice_activation { Trigger::Voice(self.activation_db) } else { Trigger::Key(self.talking) };
        let (bus, scene) = (self.bus.clone(), self.positional_scene.clone());
        (CaptureSettings { trigger, denoise: self.denoise }, Staging { bus, is_positional: self.positional, scene })
    }

    fn frame(mut this: Gd<Self>) {
        let session = this.bind().session();
        let running = session.as_ref().and_then(|session| session.bind().running());
        let door = running.as_ref().and_then(|running| running.side_door(Service::Voice));
        let own_id = session.as_ref().map(|session| names::entity_id(session.bind().get_local_player_id()));
        let locate = |id: EntityId| {
            let view = session.as_ref()?.bind().get_view(id.0.into()).filter(Gd::is_instance_valid)?;
            view.is_inside_tree().then(|| view.get_global_transform())
        };

        let mut relay = this.bind_mut();
        let current = running.as_ref().map(Rc::downgrade);
        if let Some(last) = std::mem::replace(&mut relay.current_match, current.clone())
            && !current.is_some_and(|current| current.ptr_eq(&last))
        {
            // Another match gives the same ids to other players.
            (relay.muted, relay.gains) = Default::default();
            relay.has_news_of_players = true;
        }
        if door.is_some()
            && let Err(problem) = relay.chat()
        {
            relay.problem = GString::from(&problem);
        }
        let (capture, staging) = relay.wishes();
        let holder = relay.holder.clone().filter(Gd::is_instance_valid);
        let (Some(mut holder), Some(mut chat)) = (holder, relay.chat.take()) else { return };
        if std::mem::take(&mut relay.has_news_of_players) {
            chat.thread.order(Order::Muted(relay.muted.clone()));
            chat.thread.order(Order::Gains(relay.gains.clone()));
        }
        let mut status = relay.status.clone();
        // A script on the positional scene may run, and use this node.
        drop(relay);
        let failure = chat.frame(Wishes { door, capture, staging }, &mut status, locate, &mut holder);
        if this.is_instance_valid() && this.is_inside_tree() {
            let mut relay = this.bind_mut();
            (relay.chat, relay.status) = (Some(chat), status);
            drop(relay);
            Self::tell_game(this, own_id, failure.map(|failure| GString::from(&failure.to_string())));
        }
    }

    fn tell_game(mut this: Gd<Self>, own_id: Option<EntityId>, failure: Option<GString>) {
        let mut relay = this.bind_mut();
        let own_id = own_id.filter(|id| relay.status.is_speaking && id.0 != 0);
        let speaking = relay.status.speakers.iter().copied().chain(own_id).collect();
        let before = std::mem::replace(&mut relay.speaking, speaking);
        let changes = before.symmetric_difference(&relay.speaking).map(|id| (i64::from(id.0), !before.contains(id)));
        let changes: Vec<_> = changes.collect();
        if let Some(problem) = &failure {
            relay.problem = problem.clone();
        }
        drop(relay);
        for (id, is_speaking) in changes {
            if this.is_instance_valid() {
                this.emit_signal("speaking_changed", vslice![id, is_speaking]);
            }
        }
        if let Some(problem) = failure.filter(|_| this.is_instance_valid()) {
            this.emit_signal("failed", vslice![problem]);
        }
    }
}
