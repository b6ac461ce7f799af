//! Takes each clip from its arrival to the freeing of its last view, a little in each frame.

use std::io::Cursor;
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::time::Duration;

use godot::prelude::*;
use tickwire_replay::{ClipInbox, Recording, Replay};
use tickwire_transport::{Service, monotonic_now};

use super::backdrop::Backdrop;
use crate::session::{NetSession, Running};

/// No further piece of work begins once a frame has spent this long. A piece is one node of the level, or half a view.
const BUDGET: Duration = Duration::from_micros(500);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Act {
    #[default]
    Waiting,
    Building,
    Playing,
    Clearing,
}

/// The kill cam of one live match.
#[derive(Default)]
pub(super) struct Screening {
    pub act: Act,
    inbox: ClipInbox,
    backdrop: Option<Backdrop>,
    /// The newest clip that has yet to be opened.
    next: Option<Vec<u8>>,
    /// That clip, once it has been opened.
    opened: Option<Replay>,
    clip: Weak<Running>,
}

impl Screening {
    /// The match of the clip's own session.
    pub fn clip(&self) -> Option<Rc<Running>> {
        self.clip.upgrade().filter(|clip| clip.is_replay())
    }

    /// Ends the clip that is being built or played, and forgets one that waits.
    pub fn skip(&mut self) {
        (self.next, self.opened) = (None, None);
        self.wind_up();
    }

    /// Ends the clip that is being built or played.
    pub fn wind_up(&mut self) {
        if self.act != Act::Waiting {
            self.act = Act::Clearing;
        }
    }

    /// Takes a clip that has arrived, in place of any other.
    pub fn listen(&mut self, live: &Running) {
        if let Some(clip) = self.inbox.poll(monotonic_now(), live.side_door(Service::Clips)) {
            self.skip();
            self.next = Some(clip);
        }
    }

    /// Does a frame's share of building or clearing, for the session that shows clips.
    pub fn work(&mut self, live: &Running, session: &Gd<NetSession>) {
        let until = monotonic_now() + BUDGET;
        while session.is_instance_valid() && self.step(live, session) && monotonic_now() < until {}
    }

    /// Does one piece of work, and says whether there may be more.
    fn step(&mut self, live: &Running, session: &Gd<NetSession>) -> bool {
        let is_current = self.backdrop.as_ref().is_some_and(|backdrop| {
            backdrop.is_intact() && live.with_level(|_, baked| Arc::ptr_eq(&baked.core, &backdrop.level)) == Some(true)
        });
        let Some(clip) = self.clip() else {
            self.act = Act::Waiting;
            return if is_current { self.prepare(live, session) } else { self.renew_backdrop(live, session) };
        };
        match self.act {
            Act::Building | Act::Playing if !is_current => self.skip(),
            Act::Playing => return false,
            Act::Building if clip.make_view_ahead() || clip.tell_next() => {}
            Act::Building if clip.with_client(|client| client.time().is_some()) == Some(true) => {
                self.act = Act::Playing
            }
            Act::Building => drop(clip.with_replay(|replay| replay.advance(0.0))),
            Act::Clearing | Act::Waiting if clip.free_a_view() => {}
            Act::Clearing | Act::Waiting => self.close_clip(),
        }
        true
    }

    fn renew_backdrop(&mut self, live: &Running, session: &Gd<NetSession>) -> bool {
        self.backdrop.take().into_iter().for_each(Backdrop::discard);
        // A host has the next level loaded a moment before its own client moves to it.
        let played = live.with_client(|client| client.stage().map(|stage| std::ptr::from_ref(stage.level))).flatten();
        let begun = live.with_level(|level, baked| {
            let mut parent = session.get_parent().filter(|_| played == Some(Arc::as_ptr(&baked.core)))?;
            Some(Backdrop::new(level, baked, &mut parent))
        });
        self.backdrop = begun.flatten();
        self.backdrop.is_some()
    }

    /// Finishes the level's copy, and then opens the clip that waits.
    fn prepare(&mut self, live: &Running, session: &Gd<NetSession>) -> bool {
        let Some(backdrop) = &mut self.backdrop else { return false };
        if backdrop.copy_next(live) {
            return true;
        }
        if let Some(bytes) = self.next.take() {
            let opened = Recording::open(Cursor::new(bytes)).and_then(|clip| Replay::new(clip, live.game.core.clone()));
            self.opened = opened.inspect_err(|error| godot_warn!("The server sent a kill cam that {error}.")).ok();
            return true;
        }
        let can_play = |replay: &Replay| {
            replay.recording().header().level == backdrop.level.name && session.bind().running().is_none()
        };
        let Some(replay) = self.opened.take().filter(can_play) else { return false };
        let clip = NetSession::prepare_replay(session, live.game.clone(), replay);
        clip.lend_level(Some(backdrop.as_level()));
        (self.clip, self.act) = (Rc::downgrade(&clip), Act::Building);
        NetSession::begin_replay(&clip);
        true
    }

    fn close_clip(&mut self) {
        if let Some(clip) = self.clip() {
            clip.lend_level(None);
            clip.session.clone().call("leave", &[]);
        }
        self.act = Act::Waiting;
    }

    /// Takes it all down at once, since the live match has ended.
    pub fn close(mut self) {
        self.close_clip();
        self.backdrop.into_iter().for_each(Backdrop::discard);
    }
}
