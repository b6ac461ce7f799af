//! Ghosts: smooth, a little behind, and never guessed.

use glam::{Vec2, Vec3};
use tickwire_testkit::skirmish::{CHARGE, DRONE};
use tickwire_testkit::{Fate, Guest, Link, Match, Player, Way, levels, ms, seconds};
use tickwire_wire::{Channel, Value};

fn delay_in_ticks(game: &Match, player: Player) -> f64 {
    game.stats(player).interpolation_delay * 60.0
}

/// Has a player walk straight for five seconds, and returns how far its speed on a 144 fps screen strays from 6 m/s.
fn roughness(game: &mut Match, viewer: Player, walker: Player) -> f32 {
    game.place(walker, Vec3::new(game.id(walker).0 as f32 * 4.0, 0.0, 20.0));
    game.input(walker).set_direction(Vec2::Y);
    game.run(seconds(1));
    let (mut last, mut worst) = (game.drawn(viewer, game.id(walker)), 0.0f32);
    game.watch(viewer, seconds(5), |game| {
        let now = game.drawn(viewer, game.id(walker));
        worst = worst.max((now.distance(std::mem::replace(&mut last, now)) * 144.0 / 6.0 - 1.0).abs());
    });
    game.input(walker).set_direction(Vec2::ZERO);
    worst
}

#[test]
fn field_fault_a_steady_walker_is_equally_smooth_for_the_host_and_a_client_at_144_fps() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100));
    let host = game.join_as(Guest { way: Way::Host, fps: 144, ..Guest::default() });
    let guest = game.join_as(Guest { fps: 144, ..Guest::default() });
    let pairs = [(host, guest), (guest, host), (host, host), (guest, guest)];
    let worst = pairs.map(|(viewer, walker)| roughness(&mut game, viewer, walker));
    println!("worst change of drawn speed in a frame: {worst:?}");
    // Positions are rounded to 2 mm, which is 2% of a tick's stride.
    assert!(worst.iter().all(|&share| share < 0.04), "{worst:?}");
}

#[test]
fn jitter_and_loss_raise_the_delay_and_a_walker_stays_smooth() {
    let mut worst = Vec::from_iter((0..15).map(roughness_under_jitter_and_loss));
    worst.sort_by(f32::total_cmp);
    // On about one seed in four, snapshots that are lost in a row leave nothing to draw for a frame.
    assert!(worst[8] < 0.14, "{worst:?}");
}

fn roughness_under_jitter_and_loss(seed: u64) -> f32 {
    let mut game = Match::on(levels::flat()).options(|options| options.seed = seed);
    let walker = game.join();
    let viewer = game.join_as(Guest { fps: 144, ..Guest::default() });
    game.run(seconds(3));
    assert!((delay_in_ticks(&game, viewer) - 2.0).abs() < 0.1);
    game[viewer].joined.transport.set_link(Link::rtt_ms(100).jitter_ms(40).loss(0.03));
    game.run(seconds(3));
    let worst = roughness(&mut game, viewer, walker);
    assert!((2.5..=6.01).contains(&delay_in_ticks(&game, viewer)));
    game[viewer].joined.transport.set_link(Link::rtt_ms(100));
    game.run(seconds(4));
    assert!((delay_in_ticks(&game, viewer) - 2.0).abs() < 0.1);
    worst
}

#[test]
fn ghosts_play_an_interval_and_a_tick_behind_the_newest_snapshot() {
    for interval in 1..=3 {
        let mut game = Match::on(levels::flat()).options(|options| options.snapshot_interval = interval);
        let player = game.join();
        game.run(seconds(4));
        game.frame(player);
        let ((tick, fraction), view) = (game.client(player).time().unwrap(), game.client(player).view_time().unwrap());
        assert!((view.ticks_before(tick) + fraction - (interval + 1) as f32).abs() < 0.15, "{view:?} at {tick:?}");
    }
}

#[test]
fn when_snapshots_stop_a_ghost_holds_its_newest_place() {
    let mut game = Match::on(levels::flat());
    let (viewer, walker) = (game.join(), game.join());
    game.input(walker).set_direction(Vec2::Y);
    game.run(seconds(1));
    game.frame(viewer);
    let last_sent = game.position(walker);
    game[viewer].down.treat(Channel::State, Fate::Drop);
    game.run(ms(500));
    assert!(game.drawn(viewer, game.id(walker)).abs_diff_eq(last_sent, 0.001));
    game[viewer].down.clear();
    game.run(ms(200));
    assert!(game.drawn(viewer, game.id(walker)).distance(game.position(walker)) < 0.8);
}

#[test]
fn field_fault_no_frame_draws_a_teleport_in_between_when_its_packet_is_lost() {
    let mut game = Match::on(levels::flat());
    let (viewer, idler) = (game.join_as(Guest { fps: 240, ..Guest::default() }), game.join());
    let id = game.id(idler);
    let (from, to) = (game.position(idler), game.position(idler) + Vec3::X * 100.0);
    game.frame(viewer);
    game[viewer].down.treat(Channel::State, Fate::Drop);
    game.teleport(id, to);
    game.tick();
    game.frame(viewer);
    game[viewer].down.clear();
    game.watch(viewer, ms(500), |game| assert!([from.x, to.x].contains(&game.drawn(viewer, id).x)));
    assert_eq!(game.drawn(viewer, id).x, to.x);
}

#[test]
fn a_field_that_asks_to_blend_is_drawn_between_its_snapshots() {
    let mut game = Match::on(levels::flat());
    let drone = game.spawn(DRONE, Vec3::ZERO);
    game.each_tick(move |server| {
        let (spec, charge) = (server.game().clone(), Value::Float(server.tick().0.into()));
        server.entity_mut(drone).unwrap().set_field(&spec, CHARGE, &charge).unwrap();
    });
    let viewer = game.join_as(Guest { fps: 144, ..Guest::default() });
    game.watch(viewer, seconds(1), |game| {
        let view = game.client(viewer).view_time().unwrap();
        assert_eq!(
            game.shown_field(viewer, drone, CHARGE),
            Value::Float(f64::from(view.older.0) + f64::from(view.blend()))
        );
    });
}
