//! One player's computer: a client, its frames, and the levels that it can load.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use tickwire_runtime::Joined;
use tickwire_session::{Client, ClientEvent, ClientOptions, Game, Level};
use tickwire_transport::{Link, Transport};
use tickwire_wire::{EntityId, Reason};

use crate::skirmish::Dash;
use crate::tap::{Tap, Tapped};

/// How a machine reaches the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// Real ENet over the in-memory network. It removes duplicates by itself.
    Enet,
    /// A loopback link, which hands the client and the server every fault of the link.
    Loopback,
    /// The loopback link of the hosting process's own player. It must be the first to join.
    Host,
}

/// How a machine differs from the usual one.
#[derive(Clone, Debug)]
pub struct Guest {
    /// How it reaches the server.
    pub way: Way,
    /// Its link, in place of the match's.
    pub link: Option<Link>,
    /// Frames a second.
    pub fps: u32,
    /// How long it takes to load a level.
    pub load_time: Duration,
    /// Its game, in place of the server's.
    pub game: Option<Arc<Game>>,
    /// A level that it loads in place of the server's one of that name.
    pub level: Option<Arc<Level>>,
    /// How its client plays.
    pub options: ClientOptions,
}

impl Default for Guest {
    fn default() -> Self {
        let (load_time, options) = (Duration::ZERO, ClientOptions::default());
        Self { way: Way::Enet, link: None, fps: 60, load_time, game: None, level: None, options }
    }
}

pub(crate) type Script = Box<dyn FnMut(&mut Client, Duration)>;

/// A client, and all that it has told its game.
pub struct Machine {
    /// The client and its transport.
    pub joined: Joined,
    /// Every event so far.
    pub events: Vec<ClientEvent>,
    /// Its packets to the server.
    pub up: Tap,
    /// The server's packets to it.
    pub down: Tap,
    /// Its copy of the ability.
    pub dash: Dash,
    /// Frames a second.
    pub fps: u32,
    pub(crate) id: Option<EntityId>,
    pub(crate) next_frame: Duration,
    pub(crate) script: Option<Script>,
    load_time: Duration,
    own_level: Option<Arc<Level>>,
    /// Levels load one after another: when each is done, and its name.
    loading: VecDeque<(Duration, String)>,
}

impl Machine {
    pub(crate) fn new(guest: Guest, game: Arc<Game>, transport: Box<dyn Transport>, first_frame: Duration) -> Self {
        let (up, down) = (Tap::default(), Tap::default());
        let transport = Box::new(Tapped::new(transport, up.clone(), down.clone()));
        Self {
            joined: Joined::new(Client::new(guest.game.unwrap_or(game), guest.options), transport),
            events: Vec::new(),
            up,
            down,
            dash: Dash::default(),
            fps: guest.fps,
            id: None,
            next_frame: first_frame,
            script: None,
            load_time: guest.load_time,
            own_level: guest.level,
            loading: VecDeque::new(),
        }
    }

    /// Why its connection ended, if it has.
    pub fn farewell(&self) -> Option<&str> {
        if let Some(ClientEvent::Closed(reason)) = self.events.last() { Some(reason.as_str()) } else { None }
    }

    pub(crate) fn frame(&mut self, now: Duration, levels: &[Arc<Level>]) {
        self.next_frame = now + Duration::from_secs(1) / self.fps;
        if let Some(script) = &mut self.script {
            script(&mut self.joined.client, now);
        }
        self.joined.frame(now, &mut self.dash);
        while let Some(event) = self.joined.client.poll_event() {
            match &event {
                ClientEvent::LoadLevel(name) => {
                    let start = self.loading.back().map_or(now, |(done, _)| *done);
                    self.loading.push_back((start + self.load_time, name.clone()));
                }
                ClientEvent::Entered(id) => self.id = Some(*id),
                _ => {}
            }
            self.events.push(event);
        }
        while let Some((_, name)) = self.loading.pop_front_if(|(done, _)| now >= *done) {
            match self.own_level.iter().chain(levels).find(|level| level.name == name) {
                Some(level) => self.joined.client.level_loaded(level.clone()),
                None => self.joined.client.leave(Reason::new(format!("The level \"{name}\" is missing."))),
            }
        }
        self.joined.flush(now);
    }
}
