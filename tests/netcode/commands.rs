//! Commands on bad links, from slow and fast machines, and from a cheat.

use glam::{Vec2, Vec3};
use tickwire_session::BuiltInButtons;
use tickwire_session::settings::{MAX_CREDIT, MIN_REDUNDANCY};
use tickwire_sim::BotMode;
use tickwire_testkit::skirmish::PISTOL;
use tickwire_testkit::{Fate, Guest, Link, Match, Way, levels, ms, seconds};
use tickwire_wire::{BitWriter, Button, Channel, Command, CommandPacket};

#[test]
fn at_200_ms_with_5_percent_loss_and_jitter_99_percent_of_commands_run_and_none_twice() {
    let bad = Link::rtt_ms(200).jitter_ms(30).loss(0.05);
    for (way, link) in [(Way::Enet, bad), (Way::Loopback, bad.duplication(0.1).reordering(0.1))] {
        let mut game = Match::on(levels::arena()).link(link);
        let player = game.join_as(Guest { way, ..Guest::default() });
        game.client(player).set_autopilot(Some(BotMode::Roam), 1);
        game.referee().dash.commands = Some(Vec::new());
        game.run(seconds(120));
        let ran = game.referee().dash.commands.take().unwrap();
        assert!(ran.windows(2).all(|pair| pair[1].1.number - pair[0].1.number > 0), "a command ran twice");
        let made = (ran.last().unwrap().1.number - ran[0].1.number + 1) as usize;
        println!("{way:?}: {} of {made} commands ran, {} corrections", ran.len(), game.stats(player).corrections);
        assert!(made > 7150 && ran.len() * 100 >= made * 99);
        assert_eq!(game.server().stats().faults, [0; 6]);
    }
}

#[test]
fn a_client_that_sends_at_double_rate_gains_no_more_than_the_catch_up_credit() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(200).jitter_ms(30).loss(0.05));
    let cheat = game.join();
    game[cheat].up.filter(|packet| {
        if packet.channel != Channel::State {
            return Fate::Pass;
        }
        let CommandPacket { acknowledgement, commands } = CommandPacket::read(&packet.bytes).unwrap();
        let twice = |command: &Command| {
            [0, 1].map(|half| Command { number: command.number + command.number.0 as i32 + half, ..command.clone() })
        };
        let doubled: Vec<_> = commands[commands.len() - MIN_REDUNDANCY..].iter().flat_map(twice).collect();
        let mut out = BitWriter::default();
        CommandPacket::write(acknowledgement, &doubled, &mut out);
        packet.bytes = out.finish().to_vec();
        Fate::Pass
    });
    let before = game.server().stats().clone();
    game.run(seconds(60));
    let after = game.server().stats().clone();
    let (ticks, ran) = (after.ticks - before.ticks, after.commands_run - before.commands_run);
    println!("a double-rate sender ran {ran} commands in {ticks} ticks");
    assert!(after.commands_dropped > 3000, "the cheat's extra commands must have arrived");
    assert!(ran <= ticks + MAX_CREDIT as u64);
}

#[test]
fn a_starvation_raises_redundancy_and_calm_lowers_it() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(60));
    let player = game.join();
    game.run(seconds(6));
    assert_eq!(game.stats(player).redundancy, 3);
    game[player].up.treat(Channel::State, Fate::Drop);
    game.run(ms(100));
    game[player].up.clear();
    assert_eq!(game.settle().stats(player).redundancy, 5);
    game.run(seconds(5));
    assert_eq!(game.stats(player).redundancy, 3);
}

#[test]
fn a_silent_player_does_not_hang_in_the_air() {
    let mut game = Match::on(levels::flat());
    let player = game.join();
    game.tap(player, Button::JUMP);
    game.run(ms(250));
    game[player].up.treat(Channel::State, Fate::Drop);
    game.run(ms(50));
    let hanging = game.position(player);
    game.run(ms(150));
    assert!(hanging.y > 0.8 && game.position(player) == hanging);
    assert!(game.settle().position(player).y < 0.01);
}

#[test]
fn field_fault_100_taps_at_240_fps_and_at_10_fps_are_100_presses() {
    for (fps, gap) in [(240, 7), (240, 40), (10, 7), (10, 40)] {
        let mut game = Match::on(levels::flat()).link(Link::rtt_ms(80));
        let player = game.join_as(Guest { fps, ..Guest::default() });
        game.wield(player, PISTOL);
        for _ in 0..100 {
            game.hold(player, Button::FIRE, ms(2));
            game.run(ms(gap));
        }
        assert_eq!(game.settle().referee().shots().len(), 100, "at {fps} fps, {gap} ms apart");
    }
}

#[test]
fn a_slow_machine_is_predicted_exactly_and_loses_no_command() {
    for fps in [10, 24, 30] {
        let mut game = Match::on(levels::flat()).link(Link::rtt_ms(80));
        let player = game.join_as(Guest { fps, ..Guest::default() });
        game.strafe(player, seconds(20));
        assert_eq!((game.stats(player).corrections, game.server().stats().commands_dropped), (0, 0), "at {fps} fps");
        assert!(game.stats(player).metres_moved > 100.0);
    }
}

#[test]
fn a_jump_starts_at_its_moment_within_the_tick() {
    let heights = [1, 5, 9, 13].map(|delay| {
        let mut game = Match::on(levels::flat());
        let player = game.join_as(Guest { fps: 1000, ..Guest::default() });
        let tick = game.client(player).time().unwrap().0;
        game.run_until("a tick to begin", |game| game.client(player).time().unwrap().0 != tick);
        game.run(ms(delay));
        game.tap(player, Button::JUMP);
        game.run_until("the jump", |game| game.position(player).y > 0.01);
        game.position(player).y
    });
    // A jump leaves at 6.6 m/s, so each 4 ms later is about 26 mm lower at the end of that tick.
    assert!(heights.windows(2).all(|pair| (pair[0] - pair[1] - 0.026).abs() < 0.004), "{heights:?}");
}

#[test]
fn aim_and_movement_that_are_not_finite_or_out_of_range_never_reach_the_simulation() {
    let mut game = Match::on(levels::flat());
    let player = game.join();
    game.place(player, Vec3::ZERO);
    let start = game.position(player);
    game.input(player).set_aim(f32::NAN, f32::INFINITY);
    game.walk(player, Vec2::new(f32::NAN, f32::INFINITY), ms(300));
    assert_eq!(game.settle().position(player), start);
    game.walk(player, Vec2::new(1e9, 1e9), seconds(1));
    assert!((game.settle().position(player).distance(start) - 6.0).abs() < 0.2);
}

#[test]
fn a_round_trip_of_1300_ms_still_plays_exactly() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(1300));
    let player = game.join();
    game.strafe(player, seconds(10));
    assert_eq!((game.stats(player).corrections, game.server().stats().faults), (0, [0; 6]));
}
