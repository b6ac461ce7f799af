//! Moving a match to another level, without anyone disconnecting.

use glam::{Vec2, Vec3};
use tickwire_session::{BuiltInButtons, ClientEvent, ServerEvent};
use tickwire_sim::BotMode;
use tickwire_testkit::skirmish::{DRONE, GRENADE, chat};
use tickwire_testkit::{Fate, Guest, Link, Match, Player, Way, levels, ms, seconds};
use tickwire_wire::{Button, Channel};

/// Checks that a player is in the level, sees all that is there, and moves without a correction.
fn assert_plays_on(game: &mut Match, player: Player, level: &str) {
    assert_eq!(game.client(player).stage().unwrap().level.name, level);
    let seen: Vec<_> = game.client(player).views().iter().map(|view| view.identity).collect();
    assert_eq!(seen, game.server().entities().map(|entity| entity.identity()).collect::<Vec<_>>());
    let (start, corrections) = (game.position(player), game.stats(player).corrections);
    game.walk(player, Vec2::Y, ms(400));
    assert!(game.settle().position(player).distance(start) > 2.0);
    assert_eq!((game.stats(player).corrections, game.stats(player).packets_dropped), (corrections, 0));
    assert_eq!(game.server().stats().faults, [0; 6]);
}

#[test]
fn a_change_of_level_keeps_ids_roster_and_chat_and_nothing_else() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(150).jitter_ms(10).loss(0.02));
    let host = game.join_as(Guest { way: Way::Host, ..Guest::default() });
    let guest = game.join_as(Guest { load_time: seconds(2), ..Guest::default() });
    let id = game.id(guest);
    game.add_bots(2, BotMode::Idle);
    game.spawn(DRONE, Vec3::ZERO);
    game.wield(guest, GRENADE);
    game.tap(guest, Button::FIRE);
    game.run(ms(400));
    game.change_level(levels::arena());
    game.run(ms(500));
    let now = game.now();
    game.client(host).send_message(now, chat("hurry up", &[])).unwrap();
    game.run(seconds(3));
    [host, guest].into_iter().for_each(|player| assert_plays_on(&mut game, player, "arena"));
    assert_eq!((game.id(guest), game.client(guest).views().len(), game.referee().blasts().len()), (id, 4, 0));
    assert_eq!(game.count(guest, |event| matches!(event, ClientEvent::PlayerJoined(_))), 4);
    assert_eq!(game.count(guest, |event| matches!(event, ClientEvent::Message(..))), 1);
    assert_eq!(game.count(host, |event| matches!(event, ClientEvent::Impact(_))), 0);
}

#[test]
fn two_changes_in_quick_succession_end_on_the_second_whenever_it_comes() {
    for gap in (0..600).step_by(40) {
        for last in [levels::flat(), levels::furnished("door", vec![levels::door()], vec![])] {
            let mut game = Match::on(levels::flat()).link(Link::rtt_ms(200));
            let player = game.join_as(Guest { load_time: ms(100), ..Guest::default() });
            game.change_level(levels::arena());
            game.run(ms(gap));
            game.change_level(last.clone());
            assert_plays_on(game.settle(), player, &last.name);
        }
    }
}

#[test]
fn a_joiner_who_is_still_loading_the_old_level_arrives_in_the_new_one() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100));
    let player = game.knock(Guest { load_time: seconds(2), ..Guest::default() });
    game.run(seconds(1));
    game.change_level(levels::arena());
    game.run(seconds(5));
    assert_plays_on(&mut game, player, "arena");
    assert_eq!(game.referee().events.iter().filter(|event| matches!(event, ServerEvent::PlayerReady(_))).count(), 1);
}

#[test]
fn packets_of_the_old_level_that_arrive_in_the_new_one_do_nothing() {
    let mut game = Match::on(levels::flat());
    let (player, other) = (game.join(), game.join());
    game[player].up.treat(Channel::State, Fate::Hold);
    game[player].down.filter(|packet| if packet.channel.is_reliable() { Fate::Pass } else { Fate::Hold });
    [player, other].into_iter().for_each(|each| game.tap(each, Button::FIRE));
    game.walk(player, Vec2::Y, ms(100));
    game.change_level(levels::arena());
    game.run(ms(150));
    let spawn = game.position(player);
    game[player].up.clear();
    game[player].down.clear();
    assert_eq!((game.settle().position(player).z, game.referee().shots().len()), (spawn.z, 1));
    assert_eq!(game.count(player, |event| matches!(event, ClientEvent::Fired(_))), 1);
    assert_plays_on(&mut game, player, "arena");
}

#[test]
fn the_rules_may_change_level_in_the_middle_of_a_fight() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100));
    game.referee().damage = 50;
    game.add_bots(8, BotMode::Fight);
    let player = game.join();
    game.client(player).set_autopilot(Some(BotMode::Fight), 1);
    game.each_tick(|server| {
        if server.tick().0.is_multiple_of(200) {
            server.change_level(levels::flat());
        }
    });
    game.run(seconds(20));
    assert_eq!(game.count(player, |event| matches!(event, ClientEvent::Entered(_))), 7);
    assert!(game.stats(player).shots_confirmed > 5 && game.client(player).views().len() == 9);
    assert_eq!(game.server().stats().faults, [0; 6]);
}
