//! Every fault of a link at once, by seed: nothing reliable is lost, doubled or reordered, and nobody is expelled.

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use tickwire_runtime::{Notice, Order};
use tickwire_session::{ClientEvent, Fault, ServerEvent};
use tickwire_sim::BotMode;
use tickwire_testkit::skirmish::{chat, notice};
use tickwire_testkit::{Guest, Link, Match, Player, Way, levels, ms, seconds};
use tickwire_wire::{Call, Delivery, EntityId, Message, TickRate};

const CALM: Link = Link::rtt_ms(60);
const STEP: Duration = ms(50);
const STEPS: u32 = 700;
const SERVER: EntityId = EntityId(0);

#[derive(Clone, Debug, PartialEq)]
enum Item {
    Message(Message),
    Call(Call),
}

/// Who sent, who is to hear, and Godot's channel if it is a call. Each is promised an order of its own.
type Route = (EntityId, EntityId, Option<u8>);

#[derive(Default, PartialEq)]
struct Ledger(BTreeMap<Route, Vec<Item>>);

impl Ledger {
    fn note(&mut self, from: EntityId, to: EntityId, item: Item) {
        let channel = if let Item::Call(call) = &item { Some(call.channel) } else { None };
        self.0.entry((from, to, channel)).or_default().push(item);
    }

    fn len(&self) -> usize {
        self.0.values().map(Vec::len).sum()
    }
}

struct Ordeal {
    game: Match,
    players: [Player; 2],
    rng: Rng,
    accepted: Ledger,
    heard: Ledger,
    count: u32,
    /// When each player's present trouble ends.
    troubled_until: [Duration; 2],
}

impl Ordeal {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let rate = TickRate::new([20, 60, 128][seed as usize % 3]).unwrap();
        let mut game =
            Match::on(levels::flat()).link(CALM).options(|options| (options.rate, options.seed) = (rate, seed));
        game.add_bots(rng.usize(..8), BotMode::Fight);
        // A stall stops ENet too, as when a process is suspended. Over loopback it stops only the reading.
        let players = [Way::Enet, if rng.bool() { Way::Enet } else { Way::Loopback }]
            .map(|way| game.join_as(Guest { way, fps: [15, 30, 60, 144][rng.usize(..4)], ..Guest::default() }));
        players.into_iter().for_each(|player| game.client(player).set_autopilot(Some(BotMode::Fight), seed));
        let (accepted, heard, count, troubled_until) = Default::default();
        Self { game, players, rng, accepted, heard, count, troubled_until }
    }

    fn trouble(&mut self, index: usize) {
        let (player, rng) = (self.players[index], &mut self.rng);
        let (link, lasting) = match rng.u8(..20) {
            0..3 => (CALM.loss(1.0), rng.u64(100..9000)),
            3 => (CALM.loss(1.0), rng.u64(10_500..25_000)),
            4..8 => (CALM.jitter_ms(rng.u32(..60)).loss(rng.f32() * 0.4).reordering(0.05), rng.u64(500..8000)),
            8..11 => (Link::rtt_ms(rng.u32(200..3000)), rng.u64(50..200)),
            11 => (Link::rtt_ms(rng.u32(200..2500)).duplication(0.1), rng.u64(1000..8000)),
            12..15 => (CALM.narrowed(rng.u32(48..512), ms(rng.u64(30..2500))), rng.u64(2000..12_000)),
            15 | 16 => {
                let longest = if rng.bool() { 1000 } else { 15_000 };
                let stall = rng.u64(100..longest);
                self.game.stall(player, ms(stall));
                (CALM, stall)
            }
            _ => (CALM, rng.u64(200..3000)),
        };
        self.game[player].joined.set_link(link);
        self.troubled_until[index] = self.game.now() + ms(lasting);
    }

    fn call(&mut self) -> Call {
        self.count += 1;
        let length = if self.rng.u8(..100) == 0 { self.rng.usize(..30_000) } else { self.rng.usize(..40) };
        let bytes = [&self.count.to_le_bytes()[..], &vec![7; length]].concat();
        Call { delivery: Delivery::Reliable, channel: [0, 0, 1, 9][self.rng.usize(..4)], bytes }
    }

    fn talk(&mut self) {
        let (now, index) = (self.game.now(), self.rng.usize(..2));
        let (player, id, other) =
            (self.players[index], self.game.id(self.players[index]), self.game.id(self.players[1 - index]));
        self.count += 1;
        let text = self.count.to_string();
        match self.rng.u8(..5) {
            0 => {
                if self.game.client(player).send_message(now, chat(&text, &[])) == Ok(true) {
                    [SERVER, other]
                        .into_iter()
                        .for_each(|to| self.accepted.note(id, to, Item::Message(chat(&text, &[]))));
                }
            }
            1 => {
                self.game.server().send_message(Some(id), notice(&text)).unwrap();
                self.accepted.note(SERVER, id, Item::Message(notice(&text)));
            }
            2 => {
                self.game.server().send_message(None, notice(&text)).unwrap();
                [id, other].into_iter().for_each(|to| self.accepted.note(SERVER, to, Item::Message(notice(&text))));
            }
            3 => {
                let call = self.call();
                self.game.client(player).send_call(&call);
                self.accepted.note(id, SERVER, Item::Call(call));
            }
            _ => {
                let call = self.call();
                self.game.hosting.obey(now, Order::Call(id, call.clone()));
                self.accepted.note(SERVER, id, Item::Call(call));
            }
        }
    }

    fn run_and_listen(&mut self) {
        self.game.run(STEP);
        for notice in self.game.hosting.notices.drain(..) {
            match notice {
                Notice::Call(from, call) => self.heard.note(from, SERVER, Item::Call(call)),
                Notice::PlayerLeft(id) => panic!("player {} was expelled", id.0),
                _ => {}
            }
        }
        for event in self.game.referee().events.drain(..) {
            if let ServerEvent::Message(from, message) = event {
                self.heard.note(from, SERVER, Item::Message(message));
            }
        }
        for player in self.players {
            let id = self.game.id(player);
            for event in self.game[player].events.drain(..) {
                match event {
                    ClientEvent::Message(from, message) => {
                        self.heard.note(from.unwrap_or(SERVER), id, Item::Message(message))
                    }
                    ClientEvent::Call(call) => self.heard.note(SERVER, id, Item::Call(call)),
                    ClientEvent::Closed(reason) => panic!("player {} left: {reason}", id.0),
                    _ => {}
                }
            }
        }
    }

    /// Returns how many sends were accepted, and how many times a player resumed.
    fn undergo(mut self) -> (usize, u64) {
        for step in 0..STEPS {
            for index in 0..2 {
                if self.game.now() >= self.troubled_until[index] {
                    self.trouble(index);
                }
            }
            match self.rng.u16(..1000) {
                0 | 1 => self.game.stall_server(ms(self.rng.u64(100..15_000))),
                2 => self.game.change_level(levels::furnished(&format!("level {step}"), vec![], vec![])),
                3..8 => (0..self.rng.u16(..600)).for_each(|_| self.talk()),
                _ => self.talk(),
            }
            self.run_and_listen();
        }
        self.players.into_iter().for_each(|player| self.game[player].joined.set_link(CALM));
        let deadline = self.game.now() + seconds(60);
        let is_playing = |game: &mut Match, player| game.client(player).view_time().is_some();
        while self.heard.len() < self.accepted.len()
            || !self.players.iter().all(|&each| is_playing(&mut self.game, each))
        {
            assert!(self.game.now() < deadline, "{} of {} arrived", self.heard.len(), self.accepted.len());
            self.run_and_listen();
        }
        (0..30).for_each(|_| self.run_and_listen());
        assert!(self.heard == self.accepted, "something was doubled or reordered");
        for fault in Fault::ALL.into_iter().filter(|&fault| fault != Fault::Stale) {
            assert_eq!(self.game.faults(fault), 0, "{fault:?}");
        }
        (self.accepted.len(), self.players.iter().map(|&player| self.game.stats(player).reconnects).sum())
    }
}

fn undergo(seeds: std::ops::Range<u64>) {
    let (mut sends, mut resumes, mut failed) = (0, 0, Vec::new());
    for seed in seeds.clone() {
        match std::panic::catch_unwind(|| Ordeal::new(seed).undergo()) {
            Ok((accepted, resumed)) => (sends, resumes) = (sends + accepted, resumes + resumed),
            Err(_) => failed.push(seed),
        }
    }
    println!("{} runs: {sends} reliable sends, {resumes} resumes", seeds.count());
    assert!(failed.is_empty() && resumes > 0, "these seeds failed: {failed:?}");
}

#[test]
fn sixty_runs() {
    undergo(0..60);
}

#[test]
#[ignore = "takes minutes"]
fn a_thousand_runs() {
    undergo(0..1000);
}
