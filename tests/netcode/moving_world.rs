//! Lifts, turntables, doors, structures and triggers.

use glam::{Vec2, Vec3};
use tickwire_session::{BuiltInButtons, ClientEvent, Platform, PlatformMotion, ServerEvent, TriggerAction};
use tickwire_sim::{Placement, wrap_angle};
use tickwire_testkit::skirmish::BARRICADE;
use tickwire_testkit::{Guest, Link, Match, Player, levels, ms, seconds};
use tickwire_wire::{Button, Effect};

/// A player who stands on a platform, a little off its centre.
fn rider(platform: Platform, rtt: u32) -> (Match, Player) {
    let mut game = Match::on(levels::furnished("ride", vec![platform], vec![])).link(Link::rtt_ms(rtt));
    let player = game.join_as(Guest { fps: 144, ..Guest::default() });
    let top = game.client(player).platform(0).unwrap().position + Vec3::new(1.0, 0.4, 0.5);
    game.place(player, top);
    (game, player)
}

/// Where a screen shows a player, in the platform's frame.
fn place_on_platform(game: &mut Match, viewer: Player, rider: Player) -> Vec3 {
    game.client(viewer).platform(0).unwrap().to_local(game.drawn(viewer, game.id(rider)))
}

/// A player at 200 ms, 4 m short of a trigger and facing it.
fn before_a_trigger(action: TriggerAction) -> (Match, Player) {
    let mut game = Match::on(levels::furnished("zone", vec![], vec![levels::zone(action)])).link(Link::rtt_ms(200));
    let player = game.join();
    game.place(player, Vec3::Z * 4.0);
    (game, player)
}

fn entries(game: &mut Match) -> usize {
    game.referee().events.iter().filter(|event| matches!(event, ServerEvent::TriggerEntered(0, _))).count()
}

/// How many times a screen has shown a player enter the trigger, and how many of those it took back.
fn entries_shown(game: &Match, player: Player) -> (usize, usize) {
    let id = game.id(player);
    (
        game.count(player, |event| matches!(event, ClientEvent::Effect(who, Effect::Trigger(0), _) if who.id == id)),
        game.count(player, |event| matches!(event, ClientEvent::EffectCancelled(_, Effect::Trigger(0)))),
    )
}

#[test]
fn field_fault_an_idle_rider_neither_drifts_nor_is_corrected_on_a_sliding_or_a_rotating_platform_at_150_ms() {
    let sliding = levels::slab(Vec3::X * 8.0, 4.0, PlatformMotion::BackAndForth(0.5));
    for platform in [sliding, levels::slab(Vec3::ZERO, 5.0, PlatformMotion::Spin)] {
        let (mut game, player) = rider(platform, 150);
        let watcher = game.join();
        let (start, mut travelled) = (place_on_platform(&mut game, player, player), 0.0f32);
        let facing = |game: &mut Match| game.input(player).aim().0 - game.client(player).platform(0).unwrap().yaw();
        let (from, faced) = (game.position(player), facing(&mut game));
        game.watch(player, seconds(60), |game| {
            assert!(place_on_platform(game, player, player).abs_diff_eq(start, 1e-4));
            assert!(place_on_platform(game, watcher, player).abs_diff_eq(start, 0.005));
            assert!(wrap_angle(facing(game) - faced).abs() < 0.001);
            travelled = travelled.max(game.position(player).distance(from));
        });
        assert!(travelled > 1.5 && (start.y - 0.3).abs() < 0.01);
        assert_eq!(game.stats(player).corrections, 0);
    }
}

#[test]
fn a_ride_on_a_lift_at_200_ms_causes_no_correction_even_walking_and_jumping() {
    let (mut game, player) = rider(levels::slab(Vec3::Y * 6.0, 3.0, PlatformMotion::OnDemand), 200);
    for (open, floor) in [(true, 6.3), (false, 0.3)] {
        game.server().set_platform_open(0, open);
        game.walk(player, Vec2::NEG_X * 0.3, ms(800));
        game.tap(player, Button::JUMP);
        game.walk(player, Vec2::X * 0.3, ms(800));
        game.watch(player, seconds(3), |game| assert!(place_on_platform(game, player, player).y > 0.29));
        assert!((game.position(player).y - floor).abs() < 0.01, "{}", game.position(player));
    }
    println!("a lift ride of 6 m up and down at 200 ms: {} corrections", game.stats(player).corrections);
    assert_eq!(game.stats(player).corrections, 0);
}

#[test]
fn a_door_blocks_until_the_rules_open_it_and_is_passed_where_the_player_saw_it() {
    let mut game = Match::on(levels::furnished("door", vec![levels::door()], vec![])).link(Link::rtt_ms(200));
    let player = game.join();
    game.place(player, Vec3::Z * 3.0);
    game.input(player).set_direction(Vec2::Y);
    game.run(seconds(2));
    assert!((game.position(player).z - 0.6).abs() < 0.01);
    game.server().set_platform_open(0, true);
    game.run(seconds(2));
    assert!(game.position(player).z < -5.0);
    assert_eq!(game.stats(player).corrections, 0);
}

#[test]
fn a_structure_blocks_a_player_from_when_it_is_seen_until_it_goes() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(200));
    let player = game.join();
    game.place(player, Vec3::Z * 5.0);
    game.input(player).set_direction(Vec2::Y);
    let barricade = game.spawn(BARRICADE, Vec3::ZERO);
    game.run(seconds(2));
    assert!((game.position(player).z - 0.6).abs() < 0.01);
    assert_eq!(game.stats(player).corrections, 0);
    game.server().despawn(barricade);
    assert!(game.settle().position(player).z < -3.0);
}

#[test]
fn a_jump_pad_is_predicted() {
    let (mut game, player) = before_a_trigger(TriggerAction::Launch(Vec3::new(0.0, 14.0, -6.0)));
    game.walk(player, Vec2::Y, seconds(1));
    assert!(game.drawn(player, game.id(player)).y > 3.0);
    game.run(seconds(2));
    assert_eq!((entries(&mut game), entries_shown(&game, player), game.stats(player).corrections), (1, (1, 0), 0));
}

#[test]
fn a_teleporter_is_predicted_turns_the_player_and_is_never_drawn_in_between() {
    let exit = Placement::new(Vec3::new(20.0, 0.01, 0.0), 1.5);
    let (mut game, player) = before_a_trigger(TriggerAction::Teleport(exit));
    let (watcher, id) = (game.join(), game.id(player));
    game.input(player).set_direction(Vec2::Y);
    game.watch(player, ms(1200), |game| {
        assert!([player, watcher].iter().all(|&viewer| !(0.1..14.0).contains(&game.drawn(viewer, id).x)));
    });
    assert!(game.drawn(watcher, id).x > 14.0 && (game.input(player).aim().0 - 1.5).abs() < 0.001);
    assert_eq!((entries(&mut game), game.stats(player).corrections), (1, 0));
}

#[test]
fn field_fault_of_two_delayed_players_racing_to_a_pickup_one_gets_it_and_the_other_is_cancelled() {
    let (mut game, first) = before_a_trigger(TriggerAction::PickUp(10.0));
    let second = game.join();
    game.place(second, Vec3::Z * -4.2);
    game.input(second).set_direction(Vec2::NEG_Y);
    game.walk(first, Vec2::Y, ms(560));
    game.input(second).set_direction(Vec2::ZERO);
    assert!(!game.client(first).is_trigger_enabled(0));
    game.settle();
    assert_eq!((entries(&mut game), entries_shown(&game, first), entries_shown(&game, second)), (1, (1, 0), (1, 1)));
    game.place(first, Vec3::Z * 4.0);
    game.place(second, Vec3::Z * -4.0);
    assert!(!game.client(second).is_trigger_enabled(0));
    game.run(seconds(7));
    assert!(game.client(second).is_trigger_enabled(0));
}

#[test]
fn field_fault_a_trigger_is_entered_once_while_corrections_are_forced() {
    let (mut game, player) = before_a_trigger(TriggerAction::Notify);
    let id = game.id(player);
    game.each_tick(move |server| {
        let side = if server.tick().0 % 20 < 10 { 1.0 } else { -1.0 };
        let soldier = server.entity_mut(id).unwrap();
        soldier.set_position(soldier.body().position + Vec3::X * 0.02 * side);
    });
    game.walk(player, Vec2::Y, ms(700));
    game.run(seconds(3));
    assert!(game.stats(player).corrections > 100);
    assert_eq!((entries(&mut game), entries_shown(&game, player)), (1, (1, 0)));
}

#[test]
fn a_trigger_that_the_rules_disabled_does_nothing() {
    let (mut game, player) = before_a_trigger(TriggerAction::Launch(Vec3::Y * 14.0));
    game.server().set_trigger_enabled(0, false);
    game.settle().walk(player, Vec2::Y, ms(700));
    assert_eq!((entries(game.settle()), entries_shown(&game, player)), (0, (0, 0)));
    game.server().set_trigger_enabled(0, true);
    assert_eq!((entries(game.settle()), game.stats(player).corrections), (1, 0));
}

#[test]
fn a_rider_shoots_another_rider_where_it_is_drawn() {
    let (mut game, shooter) = rider(levels::slab(Vec3::new(8.0, 4.0, 0.0), 2.0, PlatformMotion::OnDemand), 200);
    let target = game.join();
    game.place(target, Vec3::new(-2.0, 0.3, -2.0));
    game.server().set_platform_open(0, true);
    for _ in 0..10 {
        game.run(ms(200));
        game.fire_at_drawn(shooter, target);
    }
    assert!(game.settle().position(target).y > 4.0);
    assert_eq!(game.hits_on(target), 10);
}
