//! Starts a match: as a host, as a dedicated server, or as a client. All three are made of the same parts.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;
use std::rc::Rc;

use godot::global::Error;
use godot::prelude::*;
use tickwire_runtime::{Hosting, Joined, Listing, ServerThread, raise_process_priority, raise_thread_priority};
use tickwire_session::settings::MAX_PLAYERS;
use tickwire_session::{Client, ClientOptions, ServerOptions};
use tickwire_transport::{Transport, UdpTransport, loopback_pair, monotonic_now};
use tickwire_wire::{MAX_NAME_BYTES, printable};

use super::running::{OwnServer, Running, VirtualTime};
use super::{NetSession, State};
use crate::ability::{ScriptAbilities, copy_abilities};
use crate::authority::{SecondTree, Shipment};
use crate::clock::TimeSource;
use crate::game::{BakedGame, NetGame};
use crate::server_check;

/// Connections beyond the seats, so that those who find the server full can be told so.
const SPARE_CONNECTIONS: usize = 16;

pub enum Part {
    /// A server, with or without a player of its own and a socket.
    Server { plays: bool, listens: bool },
    /// A client of the server at this address.
    Guest(String),
    /// A client of a test's server, with a seed.
    Virtual(Box<dyn Transport>, VirtualTime, u64),
}

/// Why a match could not start. A developer's mistake is also logged, since no player can mend it.
pub enum Failure {
    Developer(String),
    Player(String),
}

/// Checks a game, and for a server its scripts too.
pub fn bake_game(game: Option<&Gd<NetGame>>, for_server: bool) -> Result<BakedGame, String> {
    let game = game.ok_or("There is no game: set `game` to a NetGame.")?.bind().bake()?;
    let problems = if for_server { server_check::problems(&game) } else { Vec::new() };
    match problems.is_empty() {
        true => Ok(game),
        false => Err(format!("The server's scripts use what cannot work on its thread: {}", problems.join("\n"))),
    }
}

/// The level to start on: the one that is named, or else the first.
pub fn first_level(game: &BakedGame, named: &GString) -> Result<String, String> {
    let first = game.levels.first().map(|(name, _)| name.clone());
    Some(named.to_string())
        .filter(|name| !name.is_empty())
        .or(first)
        .ok_or("The game has no level: add one to its `levels`.".into())
}

/// A server's options, with its count of seats checked.
pub fn server_options(game: &BakedGame, max_players: i64, seed: u64) -> Result<ServerOptions, String> {
    let max_players = usize::try_from(max_players).ok().filter(|seats| (1..=MAX_PLAYERS).contains(seats));
    let max_players = max_players.ok_or(format!("`max_players` must be from 1 to {MAX_PLAYERS}."))?;
    Ok(ServerOptions { max_players, seed, ..game.options.clone() })
}

impl NetSession {
    pub fn start(this: &Gd<Self>, part: Part) -> Error {
        if this.bind().running.is_some() {
            godot_error!("NetSession: a match is already running. Call `leave()` first.");
            return Error::ERR_ALREADY_IN_USE;
        }
        this.clone().bind_mut().forget_last_match();
        let Err(failure) = Self::try_start(this, part) else { return Error::OK };
        let (Failure::Developer(reason) | Failure::Player(reason)) = &failure;
        if matches!(failure, Failure::Developer(_)) {
            godot_error!("{reason}");
        }
        Self::end(this, reason);
        Error::FAILED
    }

    fn try_start(this: &Gd<Self>, part: Part) -> Result<(), Failure> {
        if !this.is_inside_tree() {
            return Err(Failure::Developer("A NetSession must be in the scene tree before it starts.".into()));
        }
        let game = this.bind().game.clone();
        let game = bake_game(game.as_ref(), matches!(part, Part::Server { .. })).map_err(Failure::Developer)?;
        let (virtual_time, seed) = match &part {
            Part::Virtual(_, time, seed) => (Some(time.clone()), *seed),
            _ => (None, RandomState::new().hash_one(0)),
        };
        if this.bind().raise_priority {
            raise_process_priority()
                .unwrap_or_else(|error| godot_warn!("The system kept this process's priority as it was: {error}"));
        }
        let (driver, transport) =
            (this.bind().get_driver().expect("one is made if there is none"), this.bind().transport_peer());
        let running = Rc::new(Running {
            session: this.clone(),
            driver,
            transport,
            server: RefCell::new(None),
            joined: RefCell::new(None),
            abilities: RefCell::new(ScriptAbilities::new(game.core.clone(), copy_abilities(&game))),
            scenery: Default::default(),
            monitors: Default::default(),
            last_frame: Cell::new(virtual_time.as_ref().map_or_else(monotonic_now, |time| time.get())),
            virtual_time,
            is_over: Cell::new(false),
            seed,
            game,
        });
        this.clone().bind_mut().running = Some(running.clone());

        let transport = match part {
            Part::Server { plays, listens } => Self::start_server(this, &running, plays, listens)?,
            Part::Guest(address) => {
                let session = this.bind();
                let connected = UdpTransport::connect(
                    &address,
                    session.checked_port()?,
                    session.bind_ip()?,
                    session.on_thread_start(),
                );
                Some(Box::new(connected.map_err(|error| Failure::Player(error.to_string()))?) as Box<dyn Transport>)
            }
            Part::Virtual(transport, ..) => Some(transport),
        };
        if !running.is_over.get() {
            Self::begin(this, &running, transport);
        }
        Ok(())
    }

    /// Starts the server's thread, and returns the way to it for the session's own player.
    fn start_server(
        this: &Gd<Self>,
        running: &Running,
        plays: bool,
        listens: bool,
    ) -> Result<Option<Box<dyn Transport>>, Failure> {
        let session = this.bind();
        let options = server_options(&running.game, session.max_players, running.seed).map_err(Failure::Player)?;
        let level_name = first_level(&running.game, &session.level_name).map_err(Failure::Developer)?;
        let (on_thread_start, settings) = (session.on_thread_start(), session.rules_settings.clone());
        let listen = || {
            UdpTransport::listen(
                session.bind_ip()?,
                session.checked_port()?,
                options.max_players + SPARE_CONNECTIONS,
                on_thread_start,
            )
            .map_err(|error| Failure::Player(error.to_string()))
        };
        let socket = listens.then(listen).transpose()?;
        let name = printable(&session.server_name.to_string(), MAX_NAME_BYTES);
        let name = if name.is_empty() { running.game.core.spec().name.clone() } else { name };
        drop(session);

        // A player may have typed the name, but only the developer can mend a level that the game has.
        let is_listed = running.game.levels.iter().any(|(name, _)| *name == level_name);
        let level =
            running.load_level(&level_name).map_err(if is_listed { Failure::Developer } else { Failure::Player })?;
        if running.is_over.get() {
            return Ok(None);
        }
        let address = socket.as_ref().and_then(UdpTransport::local_address);
        this.clone().bind_mut().listening_address =
            address.map(|address| GString::from(&address.to_string())).unwrap_or_default();
        let (tree, abilities) = (SecondTree::new(), copy_abilities(&running.game));
        let shipment = Shipment::new(&running.game, level, options, &abilities, &settings, tree.root());
        let listing = Listing { name, dedicated: !plays, instance: running.seed };
        let (server_end, own_end) = plays.then(|| loopback_pair(running.seed)).unzip();
        let thread = ServerThread::start(move || {
            on_thread_start();
            let (server, rules) = shipment.unpack(monotonic_now());
            let mut hosting = Hosting::new(server, rules, listing);
            server_end.into_iter().for_each(|loopback| hosting.add_host(monotonic_now(), loopback));
            socket.into_iter().for_each(|socket| hosting.add_transport(socket));
            hosting
        });
        let thread =
            thread.map_err(|error| Failure::Player(format!("The server's thread could not start: {error}.")))?;
        running.server.replace(Some(OwnServer { thread, _tree: tree, _abilities: abilities }));
        Ok(own_end.map(|loopback| Box::new(loopback) as Box<dyn Transport>))
    }

    /// Hands the match to the session's parts, and has each frame run it.
    fn begin(this: &Gd<Self>, running: &Rc<Running>, transport: Option<Box<dyn Transport>>) {
        let state = if transport.is_some() { State::Connecting } else { State::Serving };
        if let Some(transport) = transport {
            let (name, check_abilities) = (this.bind().player_name.to_string(), running.game.options.check_abilities);
            let mut client = Client::new(
                running.game.core.clone(),
                ClientOptions { name, check_abilities, ..ClientOptions::default() },
            );
            client.set_wants_checked(this.bind().check_hitboxes);
            running.joined.replace(Some(Joined::new(client, transport)));
            running.driver.clone().bind_mut().attach(running);
        }
        running.transport.clone().bind_mut().attach(running);
        running.add_monitors();
        let clock = this.bind().get_clock();
        clock.into_iter().for_each(|mut clock| clock.bind_mut().source = TimeSource::Session(Rc::downgrade(running)));
        this.clone().bind_mut().follow_tree();
        Self::set_state(this, state);
    }

    pub fn checked_port(&self) -> Result<u16, Failure> {
        self.port
            .try_into()
            .map_err(|_| Failure::Player(format!("The port must be from 0 to 65535, not {}.", self.port)))
    }

    pub fn bind_ip(&self) -> Result<Option<IpAddr>, Failure> {
        let address = self.bind_address.to_string();
        let text = address.trim().trim_start_matches('[').trim_end_matches(']');
        let parsed = (!text.is_empty()).then(|| text.parse()).transpose();
        parsed.map_err(|_| Failure::Player(format!("Cannot bind to \"{address}\": it is not an IP address.")))
    }

    fn on_thread_start(&self) -> fn() {
        if self.raise_priority { raise_thread_priority } else { || {} }
    }
}
