//! Joins a server to its transports and its rules. It is told the time, so it also runs in virtual time.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use tickwire_session::{Abilities, Level, Phase, Rules, Server, ServerEvent};
use tickwire_transport::{Event, Link, Mix, Passes, PlayerInfo, ServerInfo, Transport};
use tickwire_wire::{Call, EntityId, Reason};

use crate::baker::Baker;
use crate::report::{PhaseTimes, ServerReport, TickTimes};
use crate::salvage::Salvage;
use crate::workers::Workers;
use crate::{Companion, Listing, hand_over};

/// With this many notices waiting for the server's owner, reliable calls wait with their senders, and others are lost.
const CROWDED_NOTICES: usize = 1024;

/// What a server's owner may tell it.
#[derive(Debug)]
pub enum Order {
    /// Simulate this link to every player.
    SetLink(Link),
    /// Move to this level.
    ChangeLevel(Arc<Level>),
    /// Send one of Godot's own multiplayer packets to a player.
    Call(EntityId, Call),
    /// Refuse new players, or take them again.
    RefuseJoins(bool),
    /// Disconnect a player.
    Kick(EntityId),
    /// Take no more players, and finish once the guests have left or after this long.
    Drain(Duration),
}

/// What a server tells its owner.
#[derive(Debug, PartialEq)]
pub enum Notice {
    /// A human joined.
    PlayerJoined(EntityId),
    /// A human left. One that has only lost its connection has not, and its calls wait for it.
    PlayerLeft(EntityId),
    /// A player sent one of Godot's own multiplayer packets.
    Call(EntityId, Call),
    /// The match has moved to the level of an [`Order::ChangeLevel`].
    LevelChanged,
    /// The rules want this level, which only the owner can load.
    LevelWanted(String),
}

/// A game's rules, as a host runs them.
pub trait HostedRules: Rules {
    /// The level that the rules have asked for since the last call.
    fn take_wanted_level(&mut self) -> Option<String> {
        None
    }

    /// The game's own figures, for the server's report.
    fn figures(&self) -> Vec<(String, f64)> {
        Vec::new()
    }
}

/// A running match.
pub struct Hosting<R> {
    /// The server, which the rules' scripts share.
    pub server: Rc<RefCell<Server>>,
    /// The game's rules.
    pub rules: R,
    /// What the owner has yet to hear.
    pub notices: VecDeque<Notice>,
    /// How long ticks have taken, for whoever has a clock to measure them.
    pub times: TickTimes,
    /// What follows the match.
    pub companions: Vec<Box<dyn Companion>>,
    /// The side channels, which are kept told whose tokens are good.
    pub passes: Vec<Passes>,
    pub(crate) salvage: Salvage,
    transport: Mix,
    listing: Listing,
    drain_until: Option<Duration>,
    phases: PhaseTimes,
    workers: Option<Workers>,
    baker: Option<Baker>,
}

impl<R: HostedRules> Hosting<R> {
    /// A match that nobody can reach yet.
    pub fn new(server: Rc<RefCell<Server>>, rules: R, listing: Listing) -> Self {
        let (notices, times, transport) = (VecDeque::new(), TickTimes::default(), Mix::default());
        Self {
            server,
            rules,
            notices,
            times,
            companions: Vec::new(),
            passes: Vec::new(),
            salvage: Salvage::default(),
            transport,
            listing,
            drain_until: None,
            phases: PhaseTimes::default(),
            workers: None,
            baker: None,
        }
    }

    /// Has a thread bake what each level hides, and keep that in a folder if one is given. Otherwise a tick does it.
    pub fn bake_off_the_tick(&mut self, cache: Option<PathBuf>) {
        self.baker = Some(Baker::new(cache));
    }

    /// Seats the hosting process's own player. It must come before any other transport.
    pub fn add_host(&mut self, now: Duration, loopback: impl Transport + 'static) {
        self.transport.add(Box::new(loopback));
        if let Some(Event::Connected(connection)) = self.transport.poll(now) {
            self.server.borrow_mut().connect_host(now, connection);
        }
    }

    /// Takes players from a transport.
    pub fn add_transport(&mut self, transport: impl Transport + 'static) {
        self.transport.add(Box::new(transport));
        self.advertise();
    }

    /// Takes players from each part of a mix that has no connections yet. No packet then passes through two mixes.
    pub(crate) fn add_transports(&mut self, transports: Mix) {
        transports.into_parts().into_iter().for_each(|part| self.transport.add(part));
        self.advertise();
    }

    /// Takes what has arrived. A transport without a thread of its own needs this between ticks too.
    pub fn receive(&mut self, now: Duration) {
        let server = &mut *self.server.borrow_mut();
        server.set_takes_calls(self.notices.len() < CROWDED_NOTICES);
        while let Some(event) = self.transport.poll(now) {
            match event {
                Event::Connected(connection) => {
                    let origin = self.transport.origin(connection).unwrap_or_default();
                    server.connect(now, connection, origin, self.transport.handshake(connection).unwrap_or_default());
                }
                Event::Packet { from, channel, bytes, at } => server.receive(at, from, channel, bytes),
                Event::Disconnected(connection, loss) => server.disconnected(connection, Reason::new(loss.to_string())),
            }
        }
    }

    /// Runs the tick that is due, from packets in to packets out.
    pub fn tick(&mut self, now: Duration) {
        self.phases.begin();
        self.server.borrow().expect_commands();
        self.receive(now);
        if self.workers.is_none() && self.server.borrow().wants_workers() {
            self.server.borrow_mut().set_workers(self.workers.insert(Workers::start()).lend());
        }
        if let Some(baker) = &mut self.baker {
            self.server.borrow_mut().take_occlusion_job().into_iter().for_each(|job| baker.start(job));
        }
        self.phases.end(Phase::Receive);
        let Self { rules, notices, phases, salvage, .. } = self;
        salvage.swap(&self.server.borrow(), &mut self.transport, &mut self.companions);
        Server::run_tick(&self.server, &mut Noticing { rules, notices, phases, salvage }, now);
        salvage.swap(&self.server.borrow(), &mut self.transport, &mut self.companions);
        self.notices.extend(self.rules.take_wanted_level().map(Notice::LevelWanted));
        self.flush(now);
        self.phases.end(Phase::Send);
        self.companions.iter_mut().for_each(|companion| companion.after_tick(now, &mut self.server.borrow_mut()));
        self.phases.end(Phase::Companions);
        let server = self.server.borrow();
        if server.stats().ticks.is_multiple_of(u64::from(server.rate().per_second() / 2)) {
            drop(server);
            self.advertise();
        }
    }

    /// Sends what the server has queued.
    pub fn flush(&mut self, now: Duration) {
        let server = &mut *self.server.borrow_mut();
        // A side channel must know a token before its holder does.
        if let Some(tokens) = server.take_changed_tokens() {
            self.passes.iter_mut().for_each(|passes| passes.grant(tokens.iter().copied()));
        }
        hand_over(server.outbox(), &mut self.transport, now);
    }

    /// Carries out an order.
    pub fn obey(&mut self, now: Duration, order: Order) {
        let server = &mut *self.server.borrow_mut();
        match order {
            Order::SetLink(link) => {
                self.transport.set_link(link);
                self.passes.iter_mut().for_each(|passes| passes.set_link(link));
            }
            Order::ChangeLevel(level) => server.change_level(level),
            Order::Call(to, call) => server.send_call(to, &call),
            Order::RefuseJoins(is_refusing) => server.refuse_joins(is_refusing),
            Order::Kick(player) => server.kick(player, Reason::new("Removed by the server.")),
            Order::Drain(limit) => {
                server.close_to_joins(Reason::new("The server is shutting down."));
                self.drain_until = Some(now + limit);
            }
        }
    }

    /// Whether it was told to drain, and has.
    pub fn is_drained(&self, now: Duration) -> bool {
        let server = self.server.borrow();
        let guests = server.connected_humans() - usize::from(server.player(EntityId::HOST).is_some());
        self.drain_until.is_some_and(|until| now >= until || guests == 0)
    }

    /// Tells every player that the match is over.
    pub fn close(&mut self, now: Duration) {
        let why = if self.listing.dedicated { "The server shut down." } else { "The host ended the match." };
        self.server.borrow_mut().disconnect_all(&Reason::new(why));
        self.flush(now);
        self.companions.iter_mut().for_each(|companion| companion.closing(&mut self.server.borrow_mut()));
    }

    /// Closes the sockets and finishes the companions, so that the rules, whose scripts run as they go, are the last.
    pub(crate) fn into_rules(self) -> R {
        self.rules
    }

    /// What has been measured so far.
    pub fn report(&self) -> ServerReport {
        let server = self.server.borrow();
        let links =
            server.connections().map(|link| (link, self.transport.traffic(link.connection).unwrap_or_default()));
        let mut companion_figures = Vec::new();
        self.companions.iter().for_each(|companion| companion.figures(&mut companion_figures));
        ServerReport {
            companion_figures,
            stats: server.stats().clone(),
            tick: server.tick(),
            tick_mean: self.times.mean(),
            tick_p99: self.times.percentile(0.99),
            phases: self.phases.totals,
            players: server.humans(),
            bots: server.players().len() - server.humans(),
            entities: server.entity_count(),
            links: links.collect(),
            traffic: self.transport.total_traffic(),
            figures: self.rules.figures(),
        }
    }

    fn advertise(&mut self) {
        let server = self.server.borrow();
        let is_locked = !server.options().password.is_empty() || server.options().authenticates;
        let players = server.players().iter().map(|player| PlayerInfo {
            name: if is_locked { String::new() } else { player.info.name.clone() },
            score: player.listed_score,
            seconds: server.now().saturating_sub(player.joined_at).as_secs_f32(),
            is_bot: player.info.id.is_bot(),
        });
        let vacant = self.listing.describe(server.game(), server.level(), server.options());
        let info = ServerInfo { players: players.collect(), ..vacant };
        self.transport.advertise(&info);
        self.companions.iter_mut().for_each(|companion| companion.advertise(&info));
    }
}

/// Passes events on to the rules, and keeps those that the server's owner should hear of.
struct Noticing<'a, R> {
    rules: &'a mut R,
    notices: &'a mut VecDeque<Notice>,
    phases: &'a mut PhaseTimes,
    salvage: &'a Salvage,
}

impl<R: Rules> Rules for Noticing<'_, R> {
    fn event(&mut self, server: &RefCell<Server>, event: ServerEvent) {
        self.salvage.parts().companions.iter_mut().for_each(|companion| companion.event(&server.borrow(), &event));
        match event {
            ServerEvent::Call(from, call) => return self.notices.push_back(Notice::Call(from, call)),
            ServerEvent::LevelChanged => self.notices.push_back(Notice::LevelChanged),
            ServerEvent::PlayerJoined(ref info) if !info.id.is_bot() => {
                self.notices.push_back(Notice::PlayerJoined(info.id))
            }
            ServerEvent::PlayerLeft(ref info, _) if !info.id.is_bot() => {
                self.notices.push_back(Notice::PlayerLeft(info.id))
            }
            _ => {}
        }
        self.rules.event(server, event);
    }

    fn tick(&mut self, server: &RefCell<Server>) {
        self.rules.tick(server);
    }

    fn steer_bots(&mut self, server: &RefCell<Server>) {
        self.rules.steer_bots(server);
    }

    fn abilities(&mut self) -> &mut dyn Abilities {
        self.rules.abilities()
    }

    fn settle_fields(&mut self, server: &RefCell<Server>) {
        self.rules.settle_fields(server);
    }

    fn phase_ended(&mut self, phase: Phase) {
        self.phases.end(phase);
    }
}
