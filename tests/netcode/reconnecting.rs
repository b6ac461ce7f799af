//! Lost connections: the player keeps its place, and its client takes it back.

use std::time::Duration;

use glam::{Vec2, Vec3};
use tickwire_session::{ClientEvent, Role, ServerEvent};
use tickwire_sim::BotMode;
use tickwire_testkit::skirmish::SCORE;
use tickwire_testkit::{Guest, Link, Match, Player, Way, levels, ms, seconds};
use tickwire_transport::Service;
use tickwire_wire::{Reason, SidePorts, Value};

const LINK: Link = Link::rtt_ms(60);

fn duel() -> (Match, Player, Player) {
    let mut game = Match::on(levels::flat()).link(LINK);
    let (anna, ben) = (game.join(), game.join());
    (game, anna, ben)
}

fn cut(game: &mut Match, player: Player, duration: Duration) {
    game[player].joined.set_link(LINK.loss(1.0));
    game.run(duration);
}

fn mend(game: &mut Match, player: Player) -> Duration {
    game[player].joined.set_link(LINK);
    let id = game.id(player);
    game.run_until("the player to be back", |game| {
        game.client(player).view(id).is_some() && !game.server().is_absent(id)
    })
}

fn heard(game: &mut Match, is_wanted: impl Fn(&ServerEvent) -> bool) -> usize {
    game.referee().events.iter().filter(|event| is_wanted(event)).count()
}

#[test]
fn a_door_that_was_switched_off_during_an_outage_is_gone_for_the_player_who_returns() {
    let mut game = Match::on(levels::furnished("door", vec![levels::door()], vec![])).link(LINK);
    let anna = game.join();
    game.place(anna, Vec3::Z * 3.0);
    cut(&mut game, anna, seconds(12));
    game.server().set_platform_enabled(0, false);
    mend(&mut game, anna);
    let corrections = game.settle().stats(anna).corrections;
    game.input(anna).set_direction(Vec2::Y);
    game.run(seconds(2));
    assert!(game.position(anna).z < -3.0);
    assert_eq!(game.stats(anna).corrections, corrections);
}

#[test]
fn after_12_and_40_seconds_of_silence_the_player_has_the_same_character_and_score() {
    let (mut game, anna, ben) = duel();
    let id = game.id(anna);
    game.set_field(id, SCORE, Value::Int(7));
    let character = game.server().entity(id).unwrap().identity();
    for (outages, silence) in [(1, 12), (2, 40)] {
        cut(&mut game, anna, seconds(silence));
        assert!(game.client(anna).is_reconnecting() && game.server().is_absent(id));
        assert!(game.client(ben).view(id).is_some(), "the others still see the character");
        let took = mend(&mut game, anna);
        println!("after {silence} s of silence: back in {took:?}");
        assert!(took < seconds(3), "{took:?}");
        assert_eq!(game.settle().client(anna).view(id).map(|view| view.identity), Some(character));
        assert_eq!((game.id(anna), game.shown_field(anna, id, SCORE)), (id, Value::Int(7)));
        assert_eq!(game.stats(anna).reconnects, outages);
    }
    assert_eq!(heard(&mut game, |event| matches!(event, ServerEvent::PlayerDropped(_))), 2);
    assert_eq!(heard(&mut game, |event| matches!(event, ServerEvent::PlayerResumed(_))), 2);
    assert_eq!(heard(&mut game, |event| matches!(event, ServerEvent::PlayerReady(_) | ServerEvent::PlayerLeft(..))), 2);
    assert_eq!(game.count(anna, |event| matches!(event, ClientEvent::LoadLevel(_))), 1, "the level was kept");
    assert_eq!(game.count(ben, |event| matches!(event, ClientEvent::PlayerLeft(..))), 0);
}

#[test]
fn field_fault_a_character_that_is_reclaimed_after_20_seconds_answers_input_at_once() {
    let (mut game, anna, _) = duel();
    cut(&mut game, anna, seconds(20));
    mend(&mut game, anna);
    let (id, corrections) = (game.id(anna), game.stats(anna).corrections);
    let (drawn, real) = (game.drawn(anna, id), game.position(anna));
    game.input(anna).set_direction(Vec2::Y);
    game.run(ms(50));
    assert_eq!(game.client(anna).view(id).unwrap().role, Role::Predictive);
    assert!(game.drawn(anna, id).distance(drawn) > 0.005, "it moves on screen within three frames");
    game.run(ms(250));
    assert!(game.position(anna).distance(real) > 0.3, "and on the server a trip later");
    assert_eq!(game.settle().stats(anna).corrections, corrections);
}

#[test]
fn the_ai_holds_a_character_still_and_gives_it_back_as_it_was_driven() {
    let (mut game, anna, ben) = duel();
    let ids = [game.id(anna), game.id(ben)];
    game.server().set_ai(ids[1], Some(BotMode::Roam)).unwrap();
    game.input(anna).set_direction(Vec2::Y);
    game[ben].joined.set_link(LINK.loss(1.0));
    cut(&mut game, anna, seconds(12));
    let held_at = game.position(anna);
    game.run(seconds(2));
    assert_eq!(game.position(anna), held_at);
    game.server().set_ai(ids[0], Some(BotMode::Roam)).unwrap();
    game.run(seconds(2));
    assert!(game.position(anna).distance(held_at) > 1.0, "the rules may have the AI play on");
    mend(&mut game, anna);
    mend(&mut game, ben);
    assert_eq!(ids.map(|id| game.server().player(id).unwrap().is_driven_by_ai()), [false, true]);
}

#[test]
fn past_the_grace_period_both_ends_give_up_and_say_why() {
    let (mut game, anna, ben) = duel();
    let id = game.id(anna);
    cut(&mut game, anna, seconds(68));
    assert!(game[anna].farewell().is_none() && game.server().entity(id).is_some());
    game.run(seconds(4));
    assert_eq!(game[anna].farewell(), Some("The connection timed out."));
    assert!(game.server().entity(id).is_none() && !game.client(ben).players().contains_key(&id));
}

#[test]
fn an_absent_player_keeps_its_seat_and_a_kick_gives_it_up() {
    let mut game = Match::on(levels::flat()).link(LINK).options(|options| options.max_players = 1);
    let anna = game.join();
    cut(&mut game, anna, seconds(12));
    let stranger = game.knock(Guest::default());
    assert!(game.settle()[stranger].farewell().is_some_and(|reason| reason.contains("full")));

    let id = game.id(anna);
    game.server().kick(id, Reason::new("Gone too long."));
    game[anna].joined.set_link(LINK);
    game.run_until("the refusal", |game| game[anna].farewell().is_some());
    assert!(game[anna].farewell().unwrap().contains("place has been given up"));
    assert_eq!(game.server().free_seats(), 1);
}

#[test]
fn one_who_returns_learns_of_the_roster_and_the_level_as_they_are_now() {
    let (mut game, anna, ben) = duel();
    cut(&mut game, anna, seconds(12));
    game.client(ben).leave(Reason::new("Bye."));
    game.change_level(levels::furnished("other", vec![levels::door()], vec![]));
    let cleo = game.join();
    mend(&mut game, anna);
    let ids = [game.id(anna), game.id(cleo)];
    assert!(game.client(anna).players().keys().eq(&ids));
    assert_eq!(game.count(anna, |event| matches!(event, ClientEvent::PlayerJoined(_))), 3);
    assert_eq!(game.count(anna, |event| matches!(event, ClientEvent::PlayerLeft(..))), 1);
    assert_eq!(game.client(anna).stage().unwrap().level.name, "other");
}

#[test]
fn a_client_that_gives_its_connection_up_first_takes_over_from_it() {
    let mut game = Match::on(levels::flat()).link(LINK);
    game.server().set_side_ports(SidePorts { voice: Some(1), clips: None });
    let anna = game.join();
    let (id, first_door) = (game.id(anna), game[anna].joined.side_door(Service::Voice).unwrap());
    // The other end of this transport is dropped, so the client hears of a loss and the server of nothing.
    game[anna].joined.transport = Box::new(tickwire_transport::loopback_pair(1).0);
    game.run(seconds(1));
    assert_eq!((game.stats(anna).reconnects, game.server().humans(), game.id(anna)), (1, 1, id));
    assert_ne!(game[anna].joined.side_door(Service::Voice).unwrap().token, first_door.token);
    game.run(seconds(15));
    assert!(!game.server().is_absent(id), "the old connection's end is not taken for the new one's");
}

#[test]
fn without_a_grace_period_a_lost_player_leaves_at_once_and_so_does_a_host() {
    let mut game = Match::on(levels::flat()).link(LINK).options(|options| options.grace = Duration::ZERO);
    let anna = game.join();
    cut(&mut game, anna, seconds(12));
    assert_eq!((game[anna].farewell().is_some(), game.server().humans()), (true, 0));

    let mut game = Match::on(levels::flat());
    let host = game.join_as(Guest { way: Way::Host, ..Guest::default() });
    game[host].joined.transport = Box::new(tickwire_transport::loopback_pair(1).0);
    assert_eq!((game.settle()[host].farewell().is_some(), game.server().humans()), (true, 0));
}
