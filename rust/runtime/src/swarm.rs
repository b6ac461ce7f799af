//! Runs many roaming clients without views, to put a server under load.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;
use tickwire_session::{Abilities, Client, ClientEvent, ClientOptions, ClientStats, Game, Level};
use tickwire_sim::BotMode;
use tickwire_transport::{Traffic, Transport};
use tickwire_wire::{Reason, Token};

use crate::Joined;
use crate::workers::Workers;

/// Joins go by the clock, so that a swarm whose frames have grown long still reaches its size.
const JOIN_INTERVAL: Duration = Duration::from_millis(15);

/// A swarm whose frames take more than this share of its thread's time decodes on every core. That costs more in all.
const BUSY_SHARE: f64 = 0.8;
/// For how long it then does so.
const HELP_TIME: Duration = Duration::from_secs(1);

/// A client's connection, and its ticket if it has a seat reserved.
type Way = (Box<dyn Transport>, Option<Token>);

/// Opens the connection of the client with this index, or says why it cannot. With `None`, it is asked again.
pub type Connector = Box<dyn FnMut(Duration, usize) -> Result<Option<Way>, String>>;

struct Member {
    joined: Joined,
    has_entered: bool,
    wanted_level: Option<String>,
}

/// Clients that join one after another, then decode, predict and send as any other. Its owner runs it once a tick.
pub struct Swarm {
    game: Arc<Game>,
    options: ClientOptions,
    size: usize,
    seed: u64,
    connect: Connector,
    members: Vec<Member>,
    next_join: Duration,
    /// The clients may be on several servers.
    levels: Vec<Arc<Level>>,
    /// From the start of the last frame to its end.
    last_frame: Range<Duration>,
    helped_until: Duration,
    workers: Option<Workers>,
}

impl Swarm {
    /// A swarm that starts to connect in its first frame. Each client has these options, under a name of its own.
    pub fn new(game: Arc<Game>, options: ClientOptions, size: usize, seed: u64, connect: Connector) -> Self {
        Self {
            game,
            options,
            size,
            seed,
            connect,
            members: Vec::with_capacity(size),
            next_join: Duration::ZERO,
            levels: Vec::new(),
            last_frame: Range::default(),
            helped_until: Duration::ZERO,
            workers: None,
        }
    }

    /// Runs a frame of every client. That takes milliseconds, so each reads the clock for itself.
    /// The error is why a client was refused or lost.
    pub fn frame(&mut self, clock: impl Fn() -> Duration + Sync, abilities: &mut dyn Abilities) -> Result<(), String> {
        // The first goes alone, so that no handshake times out while the level loads.
        let now = clock();
        let allowed = if self.members.first().is_some_and(|first| first.has_entered) {
            self.size
        } else {
            self.next_join = now;
            self.size.min(1)
        };
        while self.members.len() < allowed && now >= self.next_join {
            let Some(way) = (self.connect)(now, self.members.len())? else { break };
            self.next_join += JOIN_INTERVAL;
            self.add_member(way);
        }
        let has_received = self.receive_with_help(now, &clock);
        for member in &mut self.members {
            if let Some(level) = self.levels.iter().find(|level| member.wanted_level.as_ref() == Some(&level.name)) {
                member.wanted_level = None;
                member.joined.client.level_loaded(level.clone());
            }
            let now = clock();
            if !has_received {
                member.joined.receive(now);
            }
            member.joined.client.frame(now, abilities);
            member.joined.flush(now);
            while let Some(event) = member.joined.client.poll_event() {
                match event {
                    ClientEvent::LoadLevel(name) => member.wanted_level = Some(name),
                    ClientEvent::Entered(_) => member.has_entered = true,
                    ClientEvent::Closed(reason) => return Err(reason.as_str().to_owned()),
                    _ => {}
                }
            }
        }
        self.last_frame = now..clock();
        Ok(())
    }

    /// Has every client take its packets on the workers, if one thread is too few, and tells whether they have.
    /// The rest of a frame may run a game's scripts, and so stays on this thread.
    fn receive_with_help(&mut self, now: Duration, clock: &(impl Fn() -> Duration + Sync)) -> bool {
        let Range { start, end } = self.last_frame;
        if end - start > (now - start).mul_f64(BUSY_SHARE) {
            self.helped_until = now + HELP_TIME;
        }
        let wants_help = now < self.helped_until;
        let Some(pool) = wants_help.then(|| self.workers.get_or_insert_with(Workers::start).lend().upgrade()).flatten()
        else {
            return false;
        };
        pool.install(|| self.members.par_iter_mut().for_each(|member| member.joined.receive(clock())));
        true
    }

    /// A level that a server is on, if the owner has yet to load it.
    pub fn wanted_level(&self) -> Option<&str> {
        let is_missing = |name: &&str| self.levels.iter().all(|level| level.name != *name);
        self.members.iter().filter_map(|member| member.wanted_level.as_deref()).find(is_missing)
    }

    /// Gives this level to every client that wants it.
    pub fn level_loaded(&mut self, level: Arc<Level>) {
        self.levels.push(level);
    }

    /// Whether every client has entered the match.
    pub fn is_complete(&self) -> bool {
        self.members.iter().filter(|member| member.has_entered).count() == self.size
    }

    /// The measurements of each client that has entered the match.
    pub fn stats(&self) -> impl Iterator<Item = (&ClientStats, Traffic)> {
        let entered = self.members.iter().filter(|member| member.has_entered);
        entered.map(|member| (member.joined.client.stats(), member.joined.traffic()))
    }

    /// Tells the server that every client is leaving.
    pub fn leave(mut self, now: Duration) {
        for Member { joined, .. } in &mut self.members {
            joined.client.leave(Reason::new("Left the match."));
            joined.flush(now);
        }
    }

    fn add_member(&mut self, (transport, seat): Way) {
        let index = self.members.len();
        let options =
            ClientOptions { name: format!("Swarm {}", index + 1), draws: false, seat, ..self.options.clone() };
        let mut client = Client::new(self.game.clone(), options);
        client.set_autopilot(Some(BotMode::Roam), self.seed.wrapping_add(index as u64));
        let joined = Joined::new(client, transport);
        self.members.push(Member { joined, has_entered: false, wanted_level: None });
    }
}
