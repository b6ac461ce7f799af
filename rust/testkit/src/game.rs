//! A match: one server and its players' machines, on one virtual clock.

use std::cell::{RefCell, RefMut};
use std::ops::{Index, IndexMut};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use tickwire_runtime::{Hosting, Listing};
use tickwire_session::{Client, Game, GameSpec, Level, Server, ServerOptions};
use tickwire_transport::{Entrances, Link, Transport, VirtualDial, VirtualNetwork, loopback_pair};
use tickwire_wire::EntityId;

use crate::machine::{Guest, Machine, Way};
use crate::referee::Referee;
use crate::{ms, seconds, skirmish};

const MAX_CONNECTIONS: usize = 64;
/// Whatever a test waits for must happen within this.
const PATIENCE: Duration = seconds(30);

/// A human in a [`Match`], or one who is trying to join. It indexes the match for its [`Machine`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Player(usize);

/// A running match. Time passes only when a test lets it.
pub struct Match {
    /// The server, its rules and its transports.
    pub hosting: Hosting<Referee>,
    /// The side channels' entrances, for a test to take and listen on.
    pub entrances: Entrances,
    dial: Arc<VirtualDial>,
    now: Duration,
    link: Link,
    network: VirtualNetwork,
    levels: Vec<Arc<Level>>,
    machines: Vec<Machine>,
    /// The server runs no tick before this.
    stalled_until: Duration,
}

impl Match {
    /// A match of [`skirmish`] on a perfect link, which nobody has joined.
    pub fn on(level: Arc<Level>) -> Self {
        let game = Game::new(skirmish::spec()).expect("the test game is valid");
        Self::start(Arc::new(game), level, ServerOptions::default(), Duration::ZERO, Link::PERFECT)
    }

    fn start(game: Arc<Game>, level: Arc<Level>, options: ServerOptions, now: Duration, link: Link) -> Self {
        let (seed, network) = (options.seed, VirtualNetwork::new(options.seed));
        let server = Rc::new(RefCell::new(Server::new(game, level.clone(), options, now)));
        let mut hosting = Hosting::new(server, Referee::default(), Listing::default());
        hosting.add_transport(network.listen(now, MAX_CONNECTIONS));
        let mut entrances = Entrances::default();
        let dial = Arc::new(VirtualDial::new(network.clone(), entrances.open_loopback(seed)));
        Self {
            hosting,
            entrances,
            dial,
            now,
            link,
            network,
            levels: vec![level],
            machines: Vec::new(),
            stalled_until: now,
        }
    }

    fn restart(self, change: impl FnOnce(&mut Arc<Game>, &mut ServerOptions, &mut Duration)) -> Self {
        assert!(self.machines.is_empty(), "a match is set up before anyone joins");
        let (mut game, mut now) = (self.server().game().clone(), self.now);
        let mut options = self.server().options().clone();
        change(&mut game, &mut options, &mut now);
        Self::start(game, self.levels[0].clone(), options, now, self.link)
    }

    /// Sets the link of whoever joins from now on.
    pub fn link(self, link: Link) -> Self {
        Self { link, ..self }
    }

    /// Changes the server's options. Their seed seeds the network too.
    pub fn options(self, change: impl FnOnce(&mut ServerOptions)) -> Self {
        self.restart(|_, options, _| change(options))
    }

    /// Plays a variation of the game.
    pub fn playing(self, spec: GameSpec) -> Self {
        self.restart(|game, _, _| *game = Arc::new(Game::new(spec).expect("the variation is valid")))
    }

    /// Starts the clock at this time.
    pub fn starting_at(self, start: Duration) -> Self {
        self.restart(|_, _, now| *now = start)
    }

    /// The virtual time.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// The server.
    pub fn server(&self) -> RefMut<'_, Server> {
        self.hosting.server.borrow_mut()
    }

    /// The rules.
    pub fn referee(&mut self) -> &mut Referee {
        &mut self.hosting.rules
    }

    /// A player's client.
    pub fn client(&mut self, player: Player) -> &mut Client {
        &mut self[player].joined.client
    }

    /// The id that the server gave a player.
    pub fn id(&self, player: Player) -> EntityId {
        self[player].id.expect("the player has joined")
    }

    /// Starts a machine that tries to join.
    pub fn knock(&mut self, guest: Guest) -> Player {
        let index = self.machines.len();
        let transport: Box<dyn Transport> = match guest.way {
            Way::Enet => Box::new(self.network.connect(self.now)),
            way => {
                let (near, far) = loopback_pair(self.server().options().seed + index as u64);
                match way {
                    Way::Host => self.hosting.add_host(self.now, near),
                    _ => self.hosting.add_transport(near),
                }
                Box::new(far)
            }
        };
        let link = guest.link.unwrap_or(if guest.way == Way::Host { Link::PERFECT } else { self.link });
        // No machine's frames line up with the server's ticks, or with another's frames.
        let first_frame = self.now + Duration::from_micros(3701 * (index as u64 + 1) % 16_000);
        let game = self.server().game().clone();
        let mut machine = Machine::new(guest, game, transport, first_frame);
        machine.joined.dial = Some(self.dial.clone());
        machine.joined.set_link(link);
        self.machines.push(machine);
        Player(index)
    }

    /// Adds the usual machine, and waits until it is playing.
    pub fn join(&mut self) -> Player {
        self.join_as(Guest::default())
    }

    /// Adds a machine, and waits until it is playing and its character has landed.
    pub fn join_as(&mut self, guest: Guest) -> Player {
        let player = self.knock(guest);
        self.run_until("the player to join", |game| game.client(player).view_time().is_some());
        self.settle();
        player
    }

    /// Moves the match to a level, which every machine has.
    pub fn change_level(&mut self, level: Arc<Level>) {
        self.levels.push(level.clone());
        self.server().change_level(level);
    }

    /// Has the rules run a script at the end of every tick from now on.
    pub fn each_tick(&mut self, script: impl FnMut(&mut Server) + 'static) {
        self.hosting.rules.scripts.push(Box::new(script));
    }

    /// Has a machine run a script, with the time, before each of its frames. It replaces any earlier one.
    pub fn script(&mut self, player: Player, script: impl FnMut(&mut Client, Duration) + 'static) {
        self[player].script = Some(Box::new(script));
    }

    /// Holds up the server's next tick.
    pub fn stall_server(&mut self, duration: Duration) {
        self.stalled_until = self.now + duration;
    }

    /// Holds up a machine's next frame.
    pub fn stall(&mut self, player: Player, duration: Duration) {
        self[player].next_frame += duration;
    }

    /// When the next thing happens, and whose frame it is, unless it is a tick.
    fn next_step(&self) -> (Duration, Option<Player>) {
        let tick = self.server().next_tick_due().max(self.stalled_until).max(self.now);
        let frames = self.machines.iter().enumerate().map(|(index, each)| (each.next_frame, Some(Player(index))));
        frames.fold((tick, None), |first, frame| if frame.0 < first.0 { frame } else { first })
    }

    fn step(&mut self) -> Option<Player> {
        let (now, player) = self.next_step();
        self.now = now;
        self.dial.set_time(now);
        match player {
            Some(Player(index)) => self.machines[index].frame(now, &self.levels),
            None => self.hosting.tick(now),
        }
        player
    }

    fn run_with(&mut self, duration: Duration, mut after_step: impl FnMut(&mut Self, Option<Player>)) {
        let end = self.now + duration;
        while self.next_step().0 <= end {
            let player = self.step();
            after_step(self, player);
        }
        self.now = self.now.max(end);
    }

    /// Lets time pass.
    pub fn run(&mut self, duration: Duration) {
        self.run_with(duration, |_, _| {});
    }

    /// Lets time pass, and looks at the match after each frame of one player.
    pub fn watch(&mut self, player: Player, duration: Duration, mut look: impl FnMut(&mut Self)) {
        self.run_with(duration, |game, stepped| {
            if stepped == Some(player) {
                look(game);
            }
        });
    }

    /// Runs to the end of a player's next frame.
    pub fn frame(&mut self, player: Player) {
        while self.step() != Some(player) {}
    }

    /// Runs to the end of the next tick.
    pub fn tick(&mut self) {
        while self.step().is_some() {}
    }

    /// Runs until something is so, and returns how long that took.
    ///
    /// # Panics
    /// If it takes over 30 seconds.
    #[track_caller]
    pub fn run_until(&mut self, what: &str, mut is_so: impl FnMut(&mut Self) -> bool) -> Duration {
        let start = self.now;
        while !is_so(self) {
            assert!(self.now < start + PATIENCE, "waited in vain for {what}");
            self.step();
        }
        self.now - start
    }

    /// Runs for long enough that all which is on its way arrives and is drawn.
    pub fn settle(&mut self) -> &mut Self {
        self.run(ms(700) + 3 * self.link.lag);
        self
    }
}

impl Index<Player> for Match {
    type Output = Machine;

    fn index(&self, player: Player) -> &Machine {
        &self.machines[player.0]
    }
}

impl IndexMut<Player> for Match {
    fn index_mut(&mut self, player: Player) -> &mut Machine {
        &mut self.machines[player.0]
    }
}
