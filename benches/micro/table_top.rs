//! A match of roaming characters in virtual time, with a real stopwatch on its parts.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tickwire_runtime::{Hosting, Joined, Listing};
use tickwire_session::{
    Abilities, Client, ClientEvent, ClientOptions, Game, Level, Phase, Server, ServerOptions, Turn,
};
use tickwire_sim::BotMode;
use tickwire_testkit::Referee;
use tickwire_transport::{Channel, Event, Link, Transport, VirtualNetwork};
use tickwire_wire::{EntityId, Identity};

/// Long enough for every client to join, and for its clock to settle.
const SETTLING_TICKS: u32 = 300;

/// What a run took.
#[derive(Default)]
pub struct Spent {
    /// The server's time in writing snapshots.
    pub writing: Duration,
    /// The clients' time in taking snapshots, and how many they took.
    pub decoding: Duration,
    pub snapshots: u32,
    /// The clients' time in their frames, and how many commands they predicted or replayed.
    pub frames: Duration,
    pub commands: u32,
}

/// The test game has one ability, which runs once for each command.
impl Abilities for Spent {
    fn run(&mut self, _: usize, _: &mut Turn) {
        self.commands += 1;
    }

    fn report_mismatch(&mut self, _: Identity, _: usize, _: &str) {}
}

pub struct TableTop {
    hosting: Hosting<Referee>,
    clients: Vec<Joined>,
    level: Arc<Level>,
}

impl TableTop {
    /// So many characters, of which the first few are clients' and the rest are bots.
    pub fn new(game: &Arc<Game>, level: &Arc<Level>, characters: usize, clients: usize, round_trip_ms: u32) -> Self {
        let (network, start) = (VirtualNetwork::new(0), Duration::ZERO);
        let mut server = Server::new(game.clone(), level.clone(), ServerOptions::default(), start);
        for _ in clients..characters {
            server.add_bot("Bot", BotMode::Roam).expect("there is room for a bot");
        }
        let mut hosting = Hosting::new(Rc::new(RefCell::new(server)), Referee::default(), Listing::default());
        hosting.add_transport(network.listen(start, clients));
        let join = |seed| {
            let mut client = Client::new(game.clone(), ClientOptions { draws: false, ..ClientOptions::default() });
            client.set_autopilot(Some(BotMode::Roam), seed as u64);
            let mut transport = network.connect(start);
            transport.set_link(Link::rtt_ms(round_trip_ms));
            Joined::new(client, Box::new(transport))
        };
        let mut table_top = Self { hosting, clients: (0..clients).map(join).collect(), level: level.clone() };
        table_top.run(SETTLING_TICKS, |_, _| {});
        assert_eq!(table_top.hosting.report().links.len(), clients, "every client has joined");
        table_top
    }

    /// Runs so many ticks. After each, `meddle` gets the server and the first client's player.
    pub fn run(&mut self, ticks: u32, mut meddle: impl FnMut(&mut Server, EntityId)) -> Spent {
        let writing = |hosting: &Hosting<Referee>| hosting.report().phases[Phase::Snapshots as usize];
        let (mut spent, written) = (Spent::default(), writing(&self.hosting));
        for _ in 0..ticks {
            let now = self.hosting.server.borrow().next_tick_due();
            self.hosting.tick(now);
            if let Some(player) = self.clients[0].client.player() {
                meddle(&mut self.hosting.server.borrow_mut(), player);
            }
            self.clients.iter_mut().for_each(|joined| frame(joined, now, &self.level, &mut spent));
        }
        Spent { writing: writing(&self.hosting) - written, ..spent }
    }
}

fn frame(joined: &mut Joined, now: Duration, level: &Arc<Level>, spent: &mut Spent) {
    let client = &mut joined.client;
    while let Some(event) = joined.transport.poll(now) {
        let (snapshots, began) = (client.stats().snapshots, Instant::now());
        match event {
            Event::Connected(connection) => {
                client.connected(now, connection, joined.transport.handshake(connection).unwrap_or_default())
            }
            Event::Packet { channel, bytes, at, .. } => {
                client.receive(at, channel, bytes);
                if channel == Channel::State {
                    spent.decoding += began.elapsed();
                    spent.snapshots += (client.stats().snapshots - snapshots) as u32;
                }
            }
            Event::Disconnected(_, loss) => panic!("a client was lost: {loss}"),
        }
    }
    let began = Instant::now();
    client.frame(now, spent);
    spent.frames += began.elapsed();
    while let Some(event) = client.poll_event() {
        if matches!(event, ClientEvent::LoadLevel(_)) {
            client.level_loaded(level.clone());
        }
    }
    joined.flush(now);
}
