//! The player's own character: ahead of the server, and corrected only when the server knows better.

use glam::{Vec2, Vec3};
use tickwire_session::{ClientEvent, GameSpec, Thresholds};
use tickwire_sim::{BotMode, Placement};
use tickwire_testkit::skirmish::{self, HEALTH};
use tickwire_testkit::{Fate, Guest, Link, Match, Player, levels, ms, seconds};
use tickwire_wire::{Channel, Value};

/// Has the rules move a player without a teleport.
fn nudge(game: &mut Match, player: Player, by: Vec3) {
    let to = game.position(player) + by;
    game.server().entity_mut(game.id(player)).unwrap().set_position(to);
}

#[test]
fn alone_at_150_ms_the_largest_prediction_error_is_exactly_zero() {
    for fps in [60, 144] {
        let mut game = Match::on(levels::arena()).link(Link::rtt_ms(150));
        let player = game.join_as(Guest { fps, ..Guest::default() });
        game.client(player).set_autopilot(Some(BotMode::Roam), 3);
        game.run(seconds(60));
        let stats = game.stats(player);
        println!("{} snapshots, {:.0} m: error {} m", stats.snapshots, stats.metres_moved, stats.max_prediction_error);
        assert!(stats.snapshots > 2428 && stats.metres_moved > 97.0);
        assert_eq!((stats.corrections, stats.max_prediction_error), (0, 0.0));
    }
}

#[test]
fn the_character_moves_and_the_camera_turns_on_the_next_frame() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(200));
    let player = game.join_as(Guest { fps: 240, ..Guest::default() });
    let id = game.id(player);
    for turn in 1..=8 {
        let (start, yaw) = (game.settle().drawn(player, id), turn as f32 * 0.3);
        game.input(player).set_aim(yaw, 0.0);
        game.input(player).set_direction(Vec2::Y);
        game.frame(player);
        assert_ne!(game.drawn(player, id), start);
        assert!((game.client(player).view(id).unwrap().placement.yaw() - yaw).abs() < 1e-6);
        game.input(player).set_direction(Vec2::ZERO);
        game.frame(player);
    }
}

#[test]
fn a_correction_replays_the_commands_in_flight_and_blends_in() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(200));
    let player = game.join_as(Guest { fps: 120, ..Guest::default() });
    let (id, start) = (game.id(player), game.position(player));
    game.input(player).set_direction(Vec2::Y);
    game.run(seconds(1));
    nudge(&mut game, player, Vec3::X);
    let mut last = game.drawn(player, id);
    game.watch(player, seconds(1), |game| {
        let step = game.drawn(player, id) - std::mem::replace(&mut last, game.drawn(player, id));
        assert!((step.z + 0.05).abs() < 0.01 && (-1e-4..0.1).contains(&step.x), "{step}");
    });
    let stats = game.stats(player);
    assert_eq!((stats.corrections, stats.snaps, stats.max_prediction_error, last.x), (1, 0, 1.0, start.x + 1.0));
}

#[test]
fn a_correction_of_over_two_metres_snaps() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100));
    let player = game.join();
    nudge(&mut game, player, Vec3::X * 2.5);
    game.run_until("the correction", |game| game.stats(player).corrections == 1);
    assert_eq!(game.stats(player).snaps, 1);
    assert!(game.drawn(player, game.id(player)).distance(game.position(player)) < 1e-5);
}

#[test]
fn a_push_a_field_and_a_death_each_count_as_a_correction() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(150));
    let player = game.join();
    let id = game.id(player);
    game.shove(player, Vec3::X * 3.0);
    assert_eq!(game.settle().stats(player).corrections, 1);
    game.set_field(id, HEALTH, Value::Int(5));
    assert_eq!(game.settle().stats(player).corrections, 2);
    game.server().entity_mut(id).unwrap().set_alive(false);
    game.run(ms(300));
    assert_eq!(
        (game.stats(player).corrections, game.count(player, |event| *event == ClientEvent::Corrected(0.0))),
        (3, 2)
    );
}

#[test]
fn a_knockback_blends_however_far_its_replay_carries() {
    for (rtt, speed) in [(150, 14.0), (300, 30.0)] {
        let mut game = Match::on(levels::flat()).link(Link::rtt_ms(rtt));
        let player = game.join();
        game.place(player, Vec3::NEG_X * 20.0);
        let mut last = game.drawn(player, game.id(player));
        game.shove(player, Vec3::new(speed, 6.0, 0.0));
        game.watch(player, seconds(1), |game| {
            let drawn = game.drawn(player, game.id(player));
            let step = drawn.distance(std::mem::replace(&mut last, drawn));
            assert!(step < 1.0, "{step} m in a frame, at {speed} m/s");
        });
        assert_eq!((game.stats(player).corrections, game.stats(player).snaps), (1, 0));
    }
}

#[test]
fn a_game_sets_what_snaps() {
    for (snap, metres, snaps) in [(0.2, 0.3, 1), (5.0, 4.0, 0)] {
        let spec = GameSpec { thresholds: Thresholds { snap, ..Thresholds::default() }, ..skirmish::spec() };
        let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100)).playing(spec);
        let player = game.join();
        nudge(&mut game, player, Vec3::X * metres);
        assert_eq!(game.settle().stats(player).snaps, snaps);
    }
}

#[test]
fn with_90_commands_to_replay_prediction_snaps_instead() {
    for (unanswered, snaps) in [(80, false), (100, true)] {
        let mut game = Match::on(levels::flat());
        let player = game.join();
        let start = game.position(player);
        game[player].up.treat(Channel::State, Fate::Drop);
        game.walk(player, Vec2::Y * 0.15, ms(unanswered * 1000 / 60));
        nudge(&mut game, player, Vec3::X * 0.05);
        game.run(ms(50));
        let ahead = start.z - game.drawn(player, game.id(player)).z;
        assert_eq!((game.stats(player).snaps > 0, ahead < 0.1, ahead > 1.0), (snaps, snaps, !snaps), "{ahead}");
    }
}

#[test]
fn field_fault_a_shove_survives_200_ms_of_commands_in_flight_on_every_machine() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(200));
    let (player, watcher) = (game.join(), game.join());
    game.place(player, Vec3::ZERO);
    game.input(player).set_direction(Vec2::Y);
    game.run(ms(500));
    game.shove(player, Vec3::new(8.0, 6.0, 0.0));
    game.walk(player, Vec2::Y, seconds(1));
    let end = game.settle().position(player);
    assert!(end.x > 4.0, "{end}");
    assert_eq!(game.drawn(player, game.id(player)), end);
    assert!(game.drawn(watcher, game.id(player)).abs_diff_eq(end, 0.001));
    assert!(game.stats(player).corrections <= 1);
}

#[test]
fn a_teleport_by_the_rules_is_no_correction_and_turns_the_player() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(150));
    let player = game.join();
    game.server().entity_mut(game.id(player)).unwrap().teleport(Placement::new(Vec3::Y * 0.01, 2.0));
    game.settle();
    assert!((game.input(player).aim().0 - 2.0).abs() < 0.001);
    assert_eq!(game.count(player, |event| matches!(event, ClientEvent::Corrected(_))), 0);
}

#[test]
fn a_player_collides_with_another_where_it_saw_it() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(200));
    let (player, other) = (game.join(), game.join());
    game.place(other, Vec3::NEG_Z);
    game.place(player, Vec3::Z);
    game.input(player).set_direction(Vec2::Y);
    game.run(seconds(1));
    assert!((game.position(player).z + 0.2).abs() < 0.01, "{}", game.position(player));
    // The other backs away slowly, so the player keeps running into where it was a quarter of a second ago.
    game.walk(other, Vec2::Y * 0.5, seconds(2));
    assert!(game.position(player).z < -4.0 && game.position(player).distance(game.position(other)) > 1.3);
    assert_eq!([player, other].map(|each| game.stats(each).corrections), [0, 0]);
}

#[test]
fn a_player_in_a_roaming_crowd_is_never_corrected() {
    let mut game = Match::on(levels::arena()).link(Link::rtt_ms(150).jitter_ms(10));
    let player = game.join();
    game.add_bots(40, BotMode::Roam);
    game.client(player).set_autopilot(Some(BotMode::Roam), 3);
    game.run(seconds(60));
    assert_eq!(game.stats(player).corrections, 0);
}
