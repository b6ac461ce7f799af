//! The server under test, with its recorder, kill cams and voice relay, all on the caller's thread.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use tickwire_replay::{ClipDesk, ClipFeed, Destination, Folder, Progress, Recorder, Scribe};
use tickwire_runtime::{Hosting, Listing};
use tickwire_session::{Death, Fault, Game, Level, Server, ServerEvent, ServerOptions};
use tickwire_sim::BotMode;
use tickwire_testkit::{Referee, levels, skirmish};
use tickwire_transport::SideListener;
use tickwire_voice::{Member, PACKETS_PER_SECOND, Relay};
use tickwire_wire::SidePorts;

use super::networks::Networks;

pub const PASSWORD: &str = "open sesame";
pub const GRACE: Duration = Duration::from_secs(20);
const BOTS: usize = 3;
/// Small, so that files are finished and removed many times.
const FOLDER_BYTES: u64 = 2 << 20;

pub struct Venue {
    pub hosting: Hosting<Referee>,
    pub dial: Arc<Networks>,
    pub levels: [Arc<Level>; 2],
    pub relay: Relay,
    pub recording: Arc<Progress>,
    desk: ClipDesk,
    scribe: Scribe,
}

impl Venue {
    pub fn open(recordings: PathBuf) -> Self {
        let game = Arc::new(Game::new(skirmish::spec()).expect("the test game is valid"));
        let levels = [levels::arena(), levels::flat()];
        let options = ServerOptions {
            password: PASSWORD.into(),
            max_players: 6,
            cull_hidden: true,
            grace: GRACE,
            ..ServerOptions::default()
        };
        let mut server = Server::new(game.clone(), levels[0].clone(), options, Duration::ZERO);
        server.set_side_ports(SidePorts { voice: Some(0), clips: Some(0) });
        (0..BOTS).for_each(|_| _ = server.add_bot("Bot", BotMode::Fight).expect("there is room for a bot"));
        let rate = server.rate();
        let mut hosting = Hosting::new(Rc::new(RefCell::new(server)), Referee::default(), Listing::default());
        hosting.rules.damage = 15;
        let (dial, mut entrances) = Networks::open();
        hosting.add_transport(std::mem::take(&mut entrances.game));

        let (voice, voice_passes) = SideListener::new(entrances.voice, PACKETS_PER_SECOND);
        let (clips, clips_passes) = SideListener::new(entrances.clips, 1);
        hosting.passes.extend([voice_passes, clips_passes]);
        let (feed, desk) = ClipFeed::new(game.clone(), rate, clips);
        let folder = Destination::Folder(Folder { path: recordings, max_bytes: FOLDER_BYTES });
        let (recorder, scribe) = Recorder::new(game, rate, folder);
        let recording = recorder.progress();
        hosting.companions.push(Box::new(feed));
        hosting.companions.push(Box::new(recorder));
        Self { hosting, dial, levels, relay: Relay::new(voice), recording, desk, scribe }
    }

    /// Runs the next tick, and gives its time.
    pub fn tick(&mut self) -> Duration {
        let now = self.hosting.server.borrow().next_tick_due();
        self.dial.set_time(now);
        self.hosting.tick(now);
        self.hosting.notices.clear();
        let server = &mut *self.hosting.server.borrow_mut();
        for event in self.hosting.rules.events.drain(..) {
            let ServerEvent::Shot(shot) = event else { continue };
            let victim = shot.contact.target.filter(|&id| server.entity(id).is_some_and(|hit| !hit.is_alive()));
            victim.into_iter().for_each(|victim| server.show_death(Death { victim, killer: shot.shooter.id }));
        }
        let members = server.players().iter().map(|player| Member { id: player.info.id, ..Member::default() });
        self.relay.routing.members.clear();
        self.relay.routing.members.extend(members);
        self.relay.run(now);
        self.desk.work(|| now);
        self.scribe.work();
        now
    }

    pub fn change_level(&mut self, index: usize) {
        self.hosting.server.borrow_mut().change_level(self.levels[index].clone());
    }

    /// What has gone wrong that a bad link does not explain.
    pub fn check(&self) -> Result<(), String> {
        let faults = self.hosting.server.borrow().stats().faults;
        let is_wrong = |fault: &Fault| faults[*fault as usize] > 0 && !matches!(fault, Fault::Stale | Fault::Flood);
        match (Fault::ALL.into_iter().find(is_wrong), self.recording.failure()) {
            (Some(fault), _) => Err(format!("the server took an honest packet for {fault:?}")),
            (_, Some(failure)) => Err(failure.into()),
            _ => Ok(()),
        }
    }
}
