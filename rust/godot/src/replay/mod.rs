//! Recording, replays and the kill cam.

mod backdrop;
mod frames;
mod kill_cam;
mod player;
mod playing;
mod recorder;
mod rules;
mod screening;

use godot::prelude::*;
use kill_cam::NetKillCam;
use recorder::NetRecorder;
use tickwire_replay::ClipFeed;
use tickwire_runtime::ServerSetup;
use tickwire_transport::Service;

use crate::session::{Failure, NetSession, SessionPart};

/// A player has nothing to send on the clips' channel but its token.
const CLIP_PACKETS_PER_SECOND: u32 = 1;

/// Has a server record, and send kill cams if its session has one.
pub struct ReplayPart;

impl SessionPart for ReplayPart {
    fn serve(&self, session: &Gd<NetSession>, setup: &mut ServerSetup) -> Result<(), Failure> {
        let Some(game) = session.bind().running().map(|running| running.game.core.clone()) else { return Ok(()) };
        if session.bind().find_part::<NetKillCam>().is_some() {
            let listener = setup.open_side(Service::Clips, CLIP_PACKETS_PER_SECOND)?;
            let feed = ClipFeed::start(game.clone(), setup.options.rate, listener);
            let feed =
                feed.map_err(|error| Failure::Player(format!("The kill cam's thread could not start: {error}.")))?;
            setup.companions.push(Box::new(feed));
        }
        // The game's own comes before one that was made for an earlier match.
        let own = session.get_children().iter_shared().find_map(|child| child.try_cast::<NetRecorder>().ok());
        let recorder = own.unwrap_or_else(|| session.bind().part());
        NetRecorder::serve(recorder, game, setup)
    }
}
