//! Tick rates, the clock, stalls, and numbers that wrap.

use glam::{Vec2, Vec3};
use tickwire_session::{BuiltInButtons, ClientOptions, ClientStats};
use tickwire_sim::BotMode;
use tickwire_testkit::skirmish::{CHARGE, DRONE};
use tickwire_testkit::{Guest, Link, Match, Player, Way, levels, ms, seconds};
use tickwire_wire::{Button, CommandNumber, Tick, TickRate, Value};

/// How many milliseconds a player's clock is behind the server's.
fn behind_ms(game: &mut Match, player: Player) -> f32 {
    game.frame(player);
    let (tick, fraction) = game.client(player).time().unwrap();
    let server = game.server();
    let since_tick = (game.now() - server.now()).as_secs_f32();
    (((server.tick() - tick) as f32 - fraction) * server.rate().seconds() + since_tick) * 1000.0
}

#[test]
fn field_fault_a_joiner_adopts_any_tick_rate_and_plays_exactly() {
    for per_second in [20, 60, 128] {
        let rate = TickRate::new(per_second).unwrap();
        let mut game = Match::on(levels::flat()).options(|options| options.rate = rate).link(Link::rtt_ms(80));
        let (shooter, target) = (game.join(), game.join());
        assert_eq!(game.client(shooter).stage().unwrap().rate, rate);
        game.place(target, Vec3::ZERO);
        let (before, start) = (game.stats(shooter), game.position(shooter));
        game.strafe(target, ms(0));
        game.tap(shooter, Button::JUMP);
        game.walk(shooter, Vec2::Y, seconds(2));
        let after = game.stats(shooter);
        for count in [after.commands - before.commands, after.snapshots - before.snapshots] {
            assert!(count.abs_diff(2 * u64::from(per_second)) <= 2, "{count} at {per_second} Hz");
        }
        game.run(ms(400));
        game.fire_at_drawn(shooter, target);
        assert_eq!(game.settle().hits_on(target), 1, "at {per_second} Hz");
        assert!((game.position(shooter).distance(start) - 11.5).abs() < 0.7);
        assert_eq!([shooter, target].map(|player| game.stats(player).corrections), [0, 0]);
    }
}

#[test]
fn a_clients_clock_runs_one_trip_behind_and_follows_a_change_of_route() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(200));
    let player = game.join();
    assert!((behind_ms(&mut game, player) - 100.0).abs() <= 10.0);
    for rtt in [40, 400] {
        game[player].joined.transport.set_link(Link::rtt_ms(rtt));
        game.run(seconds(4));
        assert!((behind_ms(&mut game, player) - rtt as f32 / 2.0).abs() <= 10.0);
        assert!(game.stats(player).feedback.round_trip.abs_diff(ms(rtt.into())) < ms(2));
    }
}

#[test]
fn field_fault_clock_figures_stay_finite_on_a_link_with_exactly_zero_delay() {
    let mut game = Match::on(levels::flat());
    let player = game.join_as(Guest { way: Way::Loopback, ..Guest::default() });
    game.watch(player, seconds(5), |game| {
        let stats = game.stats(player);
        assert!(stats.drift.abs() <= 0.01 && stats.interpolation_delay < 0.04, "{stats:?}");
        assert!(stats.feedback.round_trip < ms(1) && stats.feedback.loss == 0.0);
    });
}

#[test]
fn play_is_exact_again_soon_after_either_end_stalls() {
    for (is_server, stall) in [(true, 200), (true, 3000), (false, 200), (false, 3000)] {
        let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100));
        let player = game.join();
        game.strafe(player, seconds(1));
        if is_server {
            game.stall_server(ms(stall))
        } else {
            game.stall(player, ms(stall))
        }
        game.run(ms(stall + 1500));
        let (before, case) = (game.stats(player), format!("server: {is_server}, {stall} ms"));
        game.run(seconds(3));
        assert_eq!((game[player].farewell(), game.stats(player).corrections), (None, before.corrections), "{case}");
        assert!((behind_ms(&mut game, player) - 50.0).abs() <= 10.0, "{case}");
        assert!(game.server().connections().all(|link| link.buffered <= 1), "{case}");
    }
}

/// Plays ten seconds on a bad link, and returns all that tells how they went.
fn story(first_tick: u32, first_command: u32, days: u64) -> (Vec3, Vec3, usize, ClientStats) {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100).jitter_ms(10).loss(0.02));
    game = game.options(|options| options.first_tick = Tick(first_tick)).starting_at(seconds(days * 86_400));
    let drone = game.spawn(DRONE, Vec3::new(5.0, 2.0, 5.0));
    game.set_field(drone, CHARGE, Value::Float(7.0));
    let options = ClientOptions { first_command: CommandNumber(first_command), ..ClientOptions::default() };
    let guest = Guest { options, way: Way::Loopback, ..Guest::default() };
    let (shooter, target) = (game.join_as(guest.clone()), game.join_as(guest));
    game.client(target).set_autopilot(Some(BotMode::Roam), 1);
    for _ in 0..20 {
        game.run(ms(500));
        game.fire_at_drawn(shooter, target);
        assert_eq!(game.shown_field(shooter, drone, CHARGE), Value::Float(7.0));
    }
    (game.settle().position(target), game.drawn(shooter, drone), game.hits_on(target), game.stats(shooter))
}

#[test]
fn field_fault_numbers_just_under_their_wrap_and_a_clock_at_30_days_change_nothing() {
    let fresh = story(0, 1, 0);
    assert!(fresh.2 >= 18, "{fresh:?}");
    for wrap in [0u32, 1 << 31, 1 << 16] {
        assert_eq!(story(wrap.wrapping_sub(400), wrap.wrapping_sub(300), 30), fresh, "under {wrap}");
    }
}
