//! A session that shows a recording. Whoever started it also moves it on; the views and signals are the usual ones.

use std::any::Any;
use std::rc::Rc;

use godot::prelude::*;
use tickwire_session::Client;

use super::{NetSession, Running, State};
use crate::game::BakedGame;
use crate::level::{BakedLevel, NetLevel};

/// What feeds a client in place of a connection.
pub trait Playback: Any {
    fn client(&mut self) -> &mut Client;
}

impl NetSession {
    /// Gives a replay to a session that is idle and in the tree. No script hears of it yet.
    pub fn prepare_replay(this: &Gd<Self>, game: BakedGame, replay: impl Playback) -> Rc<Running> {
        this.clone().bind_mut().forget_last_match();
        let running = Self::prepare(this, game, None, 0);
        running.replay.replace(Some(Box::new(replay)));
        running
    }

    pub fn begin_replay(running: &Rc<Running>) {
        // It stays connecting, so that a game which gives it to `multiplayer` for each match need not tell the two apart.
        running.transport.clone().bind_mut().attach(running);
        Self::follow(&running.session, running, State::Loading);
    }
}

impl Running {
    pub fn is_replay(&self) -> bool {
        self.replay.try_borrow().ok().is_none_or(|replay| replay.is_some())
    }

    /// Acts on what the session plays back, if it is a `P`. No script may run meanwhile.
    pub fn with_playback<P: Playback, T>(&self, act: impl FnOnce(&mut P) -> T) -> Option<T> {
        let mut held = self.replay.try_borrow_mut().ok()?;
        let playback: &mut dyn Any = held.as_deref_mut()?;
        playback.downcast_mut().map(act)
    }

    /// Tells the game of one event, unless there is none, or it must wait for the level.
    pub fn tell_next(self: &Rc<Self>) -> bool {
        if self.loading_for().is_some() {
            return false;
        }
        let event = self.with_client(Client::poll_event).flatten().filter(|_| !self.is_over.get());
        event.map(|event| self.tell_game(event)).is_some()
    }

    /// The level that is on screen, with its moving parts.
    pub fn with_level<T>(&self, read: impl FnOnce(&Gd<NetLevel>, &BakedLevel) -> T) -> Option<T> {
        let level = self.scenery.level.borrow();
        level.as_ref().filter(|(node, _)| node.is_instance_valid()).map(|(node, baked)| read(node, baked))
    }

    /// Has a replay use a level that is already built or, with none, gives that back unharmed.
    pub fn lend_level(&self, level: Option<(Gd<NetLevel>, BakedLevel)>) {
        self.scenery.level.replace(level);
    }

    /// Frees one view at once, unless there is none. No script may be in the middle of using it.
    pub fn free_a_view(&self) -> bool {
        let Some(view) = self.scenery.take_last_view() else { return false };
        if view.is_instance_valid() {
            self.emit("view_despawned", &[view.to_variant()]);
        }
        if view.is_instance_valid() {
            view.free();
        }
        true
    }
}
