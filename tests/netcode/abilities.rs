//! A game's own predicted logic, its effects, and the check that it is deterministic.

use glam::Vec3;
use tickwire_session::{ClientEvent, ClientOptions};
use tickwire_testkit::skirmish::{DASH_COOLDOWN, SOLDIER, WHOOSH, dash_button};
use tickwire_testkit::{Guest, Link, Match, Player, levels, ms, seconds};
use tickwire_wire::{Effect, TickRate, Value};

/// How many whooshes a player has heard, and how many of them were taken back.
fn whooshes(game: &Match, player: Player) -> (usize, usize) {
    (
        game.count(player, |event| matches!(event, ClientEvent::Effect(_, Effect::Named(WHOOSH), _))),
        game.count(player, |event| matches!(event, ClientEvent::EffectCancelled(_, Effect::Named(WHOOSH)))),
    )
}

#[test]
fn a_dash_at_200_ms_causes_no_correction_and_carries_its_command_data() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(200));
    let player = game.join();
    let covered = [10, 20].map(|speed| {
        let (start, data) =
            (game.position(player), game.client(player).game().write_command_data(&[Value::Int(speed)]));
        game.input(player).set_data(data);
        game.tap(player, dash_button());
        game.settle().position(player).distance(start)
    });
    println!("dashes of {covered:?} m at 200 ms: {} corrections", game.stats(player).corrections);
    assert!(covered[0] > 0.9 && covered[1] > 3.5 * covered[0]);
    assert_eq!(game.stats(player).corrections, 0);
}

#[test]
fn a_cooldown_of_one_second_lasts_one_second_however_coarse_its_field() {
    for per_second in [20, 60, 128] {
        let mut game = Match::on(levels::flat()).options(|options| options.rate = TickRate::new(per_second).unwrap());
        let player = game.join();
        let is_ready = |game: &mut Match| game.field(game.id(player), DASH_COOLDOWN) == Value::Float(0.0);
        game.tap(player, dash_button());
        game.run_until("the dash", |game| !is_ready(game));
        assert!(game.run_until("the cooldown", is_ready).abs_diff(seconds(1)) < ms(1), "at {per_second} Hz");
    }
}

#[test]
fn an_effect_fires_once_on_every_screen_however_often_it_is_replayed() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(200));
    let (player, watcher) = (game.join(), game.join());
    let id = game.id(player);
    game.each_tick(move |server| {
        let soldier = server.entity_mut(id).unwrap();
        soldier.set_position(soldier.body().position + Vec3::X * 0.01);
    });
    game.tap(player, dash_button());
    game.run(ms(40));
    assert_eq!(whooshes(&game, player), (1, 0));
    game.settle();
    assert!(game.stats(player).corrections > 20);
    assert_eq!([whooshes(&game, player), whooshes(&game, watcher)], [(1, 0); 2]);
}

#[test]
fn an_effect_that_the_server_never_made_is_cancelled() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(200));
    let (player, watcher) = (game.join(), game.join());
    let start = game.position(player);
    game.set_field(game.id(player), DASH_COOLDOWN, Value::Float(5.0));
    game.tap(player, dash_button());
    game.settle();
    assert_eq!([whooshes(&game, player), whooshes(&game, watcher)], [(1, 1), (0, 0)]);
    assert_eq!(game.drawn(player, game.id(player)), start);
}

#[test]
fn an_effect_of_the_rules_plays_once_for_its_owner_too() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100));
    let (player, watcher) = (game.join(), game.join());
    game.server().emit_effect(game.id(player), WHOOSH, Vec3::ZERO);
    game.settle();
    assert_eq!([whooshes(&game, player), whooshes(&game, watcher)], [(1, 0); 2]);
}

#[test]
fn an_entitys_first_effect_follows_its_view_and_its_last_comes_before_the_view_goes() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100));
    let watcher = game.join();
    // Its ping comes meanwhile.
    game.run(seconds(5));
    let id = game.spawn(SOLDIER, Vec3::ZERO);
    let dummy = game.server().entity(id).unwrap().identity();
    let born = game.server().tick() + 1;
    game[watcher].events.clear();
    game.each_tick(move |server| {
        if [0, 20].contains(&(server.tick() - born)) {
            server.emit_effect(id, WHOOSH, Vec3::ZERO);
        }
        if server.tick() - born == 20 {
            server.despawn(id);
        }
    });
    let whoosh = ClientEvent::Effect(dummy, Effect::Named(WHOOSH), Vec3::ZERO);
    assert_eq!(
        game.settle()[watcher].events,
        [ClientEvent::Shown(dummy), whoosh.clone(), whoosh, ClientEvent::Hidden(dummy)]
    );
}

#[test]
fn check_mode_names_the_field_of_a_broken_ability_and_passes_a_sound_one() {
    for is_flaky in [false, true] {
        let mut game = Match::on(levels::flat()).options(|options| options.check_abilities = true);
        let options = ClientOptions { check_abilities: true, ..ClientOptions::default() };
        let player = game.join_as(Guest { options, ..Guest::default() });
        (game.referee().dash.is_flaky, game[player].dash.is_flaky) = (is_flaky, is_flaky);
        game.tap(player, dash_button());
        game.settle();
        for mismatches in [game.referee().dash.mismatches.clone(), game[player].dash.mismatches.clone()] {
            assert_eq!(mismatches.first().map(String::as_str), is_flaky.then_some("dash_cooldown"));
        }
        assert_eq!(whooshes(&game, player), (1, 0));
    }
}
