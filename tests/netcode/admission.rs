//! Who may come in: passwords, the rules' verdict, bans and reserved seats.

use std::time::Duration;

use tickwire_session::{ClientOptions, ServerEvent};
use tickwire_testkit::{Guest, Link, Match, Player, Way, levels, seconds};
use tickwire_transport::{Event, Service, Transport, loopback_pair};
use tickwire_wire::{Channel, ConnectionId, EntityId, Handshake, Reason, Token};

fn guest(change: impl FnOnce(&mut ClientOptions)) -> Guest {
    let mut guest = Guest::default();
    change(&mut guest.options);
    guest
}

/// "in", or why not.
fn outcome(game: &mut Match, player: Player) -> String {
    game.run_until("an answer", |game| game[player].farewell().is_some() || game.client(player).player().is_some());
    game[player].farewell().unwrap_or("in").to_owned()
}

fn try_as(game: &mut Match, guest: Guest) -> String {
    let player = game.knock(guest);
    outcome(game, player)
}

/// A listener whose one connection comes from a chosen origin.
pub struct From<T> {
    pub inner: T,
    pub origin: &'static str,
    pub server_key: &'static str,
}

impl<T: Transport> Transport for From<T> {
    fn poll(&mut self, now: Duration) -> Option<Event<'_>> {
        self.inner.poll(now)
    }
    fn send(&mut self, now: Duration, to: ConnectionId, channel: Channel, bytes: &[u8]) {
        self.inner.send(now, to, channel, bytes);
    }
    fn flush(&mut self, _: Duration) {}
    fn disconnect(&mut self, now: Duration, connection: ConnectionId) {
        self.inner.disconnect(now, connection);
    }
    fn set_link(&mut self, _: Link) {}
    fn traffic(&self, _: ConnectionId) -> Option<tickwire_transport::Traffic> {
        None
    }
    fn total_traffic(&self) -> tickwire_transport::Traffic {
        self.inner.total_traffic()
    }
    fn origin(&self, _: ConnectionId) -> Option<String> {
        Some(self.origin.into())
    }
    fn handshake(&self, _: ConnectionId) -> Option<Handshake> {
        Some(Handshake { server: self.server_key.into(), ..Handshake::default() })
    }
}

/// Has a player that has just knocked come from another origin.
pub fn move_to(game: &mut Match, player: Player, origin: &'static str) {
    let (near, far) = loopback_pair(1);
    game.hosting.add_transport(From { inner: near, origin, server_key: "" });
    game[player].joined.transport = Box::new(far);
}

fn knock_from(game: &mut Match, origin: &'static str, guest: Guest) -> Player {
    let player = game.knock(guest);
    move_to(game, player, origin);
    player
}

fn try_from(game: &mut Match, origin: &'static str, password: &str) -> String {
    let player = knock_from(game, origin, guest(|options| options.password = password.into()));
    outcome(game, player)
}

fn locked() -> Match {
    Match::on(levels::flat()).options(|options| options.password = "sésame".into())
}

#[test]
fn a_missing_and_a_wrong_password_each_get_their_own_answer_and_the_host_needs_none() {
    let mut game = locked();
    assert_eq!(try_as(&mut game, Guest { way: Way::Host, ..Guest::default() }), "in");
    let answers = ["", "sesame", "sésame"].map(|given| try_as(&mut game, guest(|it| it.password = given.into())));
    assert_eq!(answers, ["This server needs a password.", "The password is wrong.", "in"]);
}

#[test]
fn guessing_is_slowed_for_the_guesser_alone() {
    let mut game = locked();
    assert!((0..10).all(|_| try_from(&mut game, "a", "sésame") == "in"), "right passwords cost nothing");
    assert!((0..6).all(|_| try_from(&mut game, "a", "guess") == "The password is wrong."));
    assert!(try_from(&mut game, "a", "sésame").starts_with("Too many wrong passwords"));
    assert_eq!(try_from(&mut game, "b", "sésame"), "in");
    game.run(seconds(11));
    assert_eq!(try_from(&mut game, "a", "sésame"), "in");
}

#[test]
fn the_rules_accept_rename_or_refuse_and_silence_is_a_refusal() {
    let mut game = Match::on(levels::flat()).options(|options| options.authenticates = true);
    let players = ["good", "bad", "odd"].map(|ticket| game.knock(guest(|it| it.credentials = ticket.into())));
    game.run(seconds(2));
    assert_eq!(game.server().humans(), 0);
    assert_eq!(game.server().free_seats(), 21);
    for event in std::mem::take(&mut game.referee().events) {
        let ServerEvent::JoinRequested(applicant) = event else { panic!("{event:?} came before a verdict") };
        match applicant.credentials.as_str() {
            "good" => game.server().admit(applicant.info.id, "Verified\n"),
            "bad" => game.server().kick(applicant.info.id, Reason::new("That ticket is forged.")),
            _ => {}
        }
    }
    let answers = players.map(|player| outcome(&mut game, player));
    assert_eq!(answers, ["in", "That ticket is forged.", "The server could not check who this player is in time."]);
    assert_eq!(game.server().players()[0].info.name, "Verified");
}

#[test]
fn a_ban_keeps_an_origin_out_until_it_lapses_or_is_lifted() {
    let mut game = Match::on(levels::flat());
    for (origin, time) in [("a", Some(seconds(5))), ("b", None)] {
        let player = knock_from(&mut game, origin, Guest::default());
        let id = game.settle().id(player);
        game.server().ban(id, Reason::new("Cheating."), time).unwrap();
        assert_eq!(game.settle()[player].farewell(), Some("Cheating."));
        assert_eq!(try_from(&mut game, origin, ""), "You are banned from this server. Cheating.");
    }
    assert_eq!(try_from(&mut game, "c", ""), "in");
    game.run(seconds(5));
    assert_eq!(["a", "b"].map(|origin| try_from(&mut game, origin, "") == "in"), [true, false]);
    game.server().unban("b");
    assert_eq!(try_from(&mut game, "b", ""), "in");
}

#[test]
fn reserved_seats_go_only_to_their_tickets_and_lapse() {
    let mut game = Match::on(levels::flat()).options(|options| options.max_players = 3);
    let ([first, second, third], until) = ([1, 2, 3].map(|n| Token([n; 16])), seconds(10));
    assert!(game.server().reserve_seats(&[first, second], until));
    assert!(!game.server().reserve_seats(&[third, third], until), "a party fits whole or not at all");
    assert_eq!(try_as(&mut game, Guest::default()), "in");
    assert!(try_as(&mut game, Guest::default()).contains("all 3 seats are taken"));
    assert!(try_as(&mut game, guest(|it| it.seat = Some(third))).starts_with("The ticket for a seat is wrong"));
    assert_eq!(try_as(&mut game, guest(|it| it.seat = Some(first))), "in");
    assert_ne!(try_as(&mut game, guest(|it| it.seat = Some(first))), "in", "a ticket seats one player");
    game.run(until);
    assert_eq!(try_as(&mut game, Guest::default()), "in");
}

#[test]
fn each_player_has_a_token_of_its_own_that_goes_with_it() {
    let mut game = Match::on(levels::flat());
    let (mut listener, passes) = tickwire_transport::SideListener::new(std::mem::take(&mut game.entrances.voice), 100);
    game.hosting.passes.push(passes);
    game.server().set_side_ports(tickwire_wire::SidePorts { voice: Some(0), clips: None });
    let players = [game.join(), game.join()];
    assert!(game[players[0]].joined.side_door(Service::Clips).is_none());
    let mut links =
        players.map(|it| tickwire_transport::SideLink::new(game[it].joined.side_door(Service::Voice).unwrap()));
    let mut connected = |now| -> Vec<EntityId> {
        links.iter_mut().for_each(|link| while link.poll(now).is_some() {});
        while listener.poll(now).is_some() {}
        listener.players().collect()
    };
    let ids = players.map(|player| game.id(player));
    assert_eq!(connected(game.now()), ids);
    game.client(players[0]).leave(Reason::new("Bye."));
    assert_eq!(connected(game.settle().now()), ids[1..]);
}
