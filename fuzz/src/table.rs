//! A server wired straight to an honest player. It is deterministic, so a guest's recorded packets are valid again.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use glam::{Vec2, Vec3};
use tickwire_session::{
    BuiltInButtons, Client, ClientEvent, ClientOptions, Game, Level, Output, PlatformMotion, Ray, Server,
    ServerOptions, TriggerAction,
};
use tickwire_sim::Occlusion;
use tickwire_testkit::skirmish::{Dash, dash_button, spec};
use tickwire_testkit::systems::System;
use tickwire_testkit::{Referee, levels};
use tickwire_wire::{Button, Channel, ConnectionId, Handshake, Tick};

pub static GAME: LazyLock<Arc<Game>> = LazyLock::new(|| Arc::new(Game::new(spec()).expect("the test game is valid")));
pub static LEVELS: LazyLock<[Arc<Level>; 2]> = LazyLock::new(|| {
    let platforms = vec![levels::door(), levels::slab(Vec3::X * 4.0, 1.0, PlatformMotion::BackAndForth(0.1))];
    [levels::furnished("furnished", platforms, vec![levels::zone(TriggerAction::PickUp(0.2))]), levels::flat()]
});
/// With this bit of a variation, the guest's game and level are only nearly the server's.
pub const FOREIGN: u8 = 0b100_0000;
const HONEST: ConnectionId = ConnectionId(0);

/// A variation's third bit locks the server.
fn password(variation: u8) -> String {
    if variation & 0b100 != 0 { "open".into() } else { String::new() }
}

/// It is made anew for each client, since a level remembers what was taken for it.
fn district(system: System) -> Arc<Level> {
    Arc::new(Level::new(system.district(1)).expect("the level is valid"))
}

/// A client that loads whichever level it is told to.
pub struct Seat {
    pub client: Client,
    pub is_closed: bool,
    system: System,
    dash: Dash,
    frames: u32,
}

impl Seat {
    pub fn new(connection: ConnectionId, variation: u8) -> Self {
        let options = ClientOptions { name: "Anna".into(), password: password(variation), ..ClientOptions::default() };
        let system = if variation & FOREIGN != 0 && connection != HONEST { System(-1) } else { System::SERVER };
        let game = match system {
            System::SERVER => GAME.clone(),
            _ => Arc::new(Game::new(system.game(spec())).expect("it is still valid")),
        };
        let mut client = Client::new(game, options);
        client.connected(Duration::ZERO, connection, Handshake::default());
        client.set_wants_checked(true);
        Self { client, is_closed: false, system, dash: Dash::default(), frames: 0 }
    }

    /// Runs, dashes and fires each weapon in turn, starting with this one.
    pub fn frame(&mut self, now: Duration, weapon: u8) {
        self.frames += 1;
        let input = self.client.input();
        input.set_direction(Vec2::Y);
        input.set_aim(-std::f32::consts::FRAC_PI_2, if weapon < 2 { 0.0 } else { -0.6 });
        input.set_weapon_slot(((u32::from(weapon) + self.frames / 24) % 4) as u8);
        input.set_button(Button::FIRE, self.frames % 8 < 4);
        input.set_button(dash_button(), self.frames == 20);
        self.client.frame(now, &mut self.dash);
        self.is_closed |= answer(&mut self.client, self.system);
    }
}

/// Takes a client's events and loads its levels. Tells whether it has closed.
pub fn answer(client: &mut Client, system: System) -> bool {
    let mut is_closed = false;
    while let Some(event) = client.poll_event() {
        match event {
            ClientEvent::LoadLevel(name) if name == "district" => client.level_loaded(district(system)),
            ClientEvent::LoadLevel(name) => client.level_loaded(LEVELS[usize::from(name == "flat")].clone()),
            ClientEvent::FieldChanged(entity, field) => drop(client.field(entity.id, field)),
            ClientEvent::Closed(_) => is_closed = true,
            _ => {}
        }
    }
    is_closed
}

/// Asks a client all that a game asks when it draws, and counts the views.
pub fn draw(client: &mut Client) -> u64 {
    let game = client.game().clone();
    let views = Vec::from_iter(client.views().iter().map(|view| (view.identity, view.eye(&game))));
    for &(identity, eye) in views.iter().take(8) {
        (0..game.layout_of(identity).fields().len()).for_each(|field| drop(client.field(identity.id, field)));
        client.hitboxes(identity.id);
        client.trace(Ray::between(Vec3::Y, eye, 0.0).into(), Default::default());
    }
    let _ = (client.platform(0), client.platform(1), client.is_trigger_enabled(0), client.round_seconds_left());
    views.len() as u64
}

/// Hands a server the bake of its level. Each is made once, since that takes as long as a hundred inputs.
fn supply_bake(server: &mut Server) {
    static BAKES: Mutex<BTreeMap<u64, Vec<u8>>> = Mutex::new(BTreeMap::new());
    let Some(job) = server.take_occlusion_job() else { return };
    let (key, mut bakes) = (job.key(), BAKES.lock().expect("no bake panics"));
    let bytes = bakes.entry(key).or_insert_with(|| job.bake(&|| true).expect("nothing stops it").to_bytes(key));
    job.finish(Occlusion::from_bytes(bytes, key).expect("it has just been stored"));
}

pub struct Table {
    pub server: RefCell<Server>,
    referee: Referee,
    honest: Seat,
}

impl Table {
    /// Each of the variation's low five bits turns an option on.
    pub fn new(variation: u8) -> Self {
        let has = |bit: u8| variation >> bit & 1 == 1;
        let options = ServerOptions {
            // With coverage counted, the district would take longer to bake than an input may.
            cull_hidden: has(0) && variation & FOREIGN == 0,
            budget: has(1).then_some(2000),
            password: password(variation),
            first_tick: Tick(if has(3) { u32::MAX - 20 } else { 0 }),
            snapshot_interval: 1 + i32::from(has(4)),
            max_players: 3,
            ..ServerOptions::default()
        };
        let level = if variation & FOREIGN != 0 { district(System::SERVER) } else { LEVELS[0].clone() };
        let mut server = Server::new(GAME.clone(), level, options, Duration::ZERO);
        server.connect(Duration::ZERO, HONEST, "honest".into(), Handshake::default());
        let mut referee = Referee::default();
        referee.damage = 40;
        Self { server: RefCell::new(server), referee, honest: Seat::new(HONEST, variation) }
    }

    /// Runs a tick, and hands over what it sent to guests.
    ///
    /// # Panics
    /// If the honest player was sent away, or sent something that it could not read.
    pub fn tick(&mut self, mut hear: impl FnMut(Channel, &[u8])) -> Duration {
        supply_bake(self.server.get_mut());
        let now = self.server.get_mut().next_tick_due();
        Server::run_tick(&self.server, &mut self.referee, now);
        self.referee.events.clear();
        let (server, honest) = (self.server.get_mut(), &mut self.honest);
        server.outbox().drain(|output| match output {
            Output::Packet(HONEST, channel, bytes) => honest.client.receive(now, channel, bytes),
            Output::Packet(_, channel, bytes) => hear(channel, bytes),
            Output::Disconnect(_) => {}
        });
        honest.frame(now, 0);
        honest.client.outbox().drain(|output| {
            if let Output::Packet(from, channel, bytes) = output {
                server.receive(now, from, channel, bytes);
            }
        });
        assert!(!honest.is_closed && honest.client.stats().packets_dropped == 0, "a guest harmed the honest player");
        now
    }
}
