//! A recording, as what a session plays back.

use std::rc::Rc;

use tickwire_replay::Replay;
use tickwire_session::Client;

use crate::session::{Playback, Running};

impl Playback for Replay {
    fn client(&mut self) -> &mut Client {
        &mut self.client
    }
}

impl Running {
    /// Acts on the replay, if that is what the session shows. No script may run meanwhile.
    pub(super) fn with_replay<T>(&self, act: impl FnOnce(&mut Replay) -> T) -> Option<T> {
        self.with_playback(act)
    }

    /// Plays so many seconds of the replay, in a frame that took so many, and tells the game.
    pub(super) fn play_replay(self: &Rc<Self>, seconds: f64, frame_seconds: f32) {
        self.with_replay(|replay| replay.advance(seconds * f64::from(replay.recording().header().rate.per_second())));
        self.show_and_tell(frame_seconds);
    }
}
