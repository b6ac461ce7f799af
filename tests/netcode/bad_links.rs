//! Holes, spikes, stalls and narrow links: none is misconduct, and each costs no more than it must.

use std::time::Duration;

use tickwire_session::{ClientEvent, ClientStats, Fault};
use tickwire_sim::BotMode;
use tickwire_testkit::skirmish::PISTOL;
use tickwire_testkit::{Guest, Link, Match, Player, Way, levels, ms, seconds};
use tickwire_wire::{Call, Delivery, TickRate};

use crate::shots::shoot_at_some_hitbox;

const LINK: Link = Link::rtt_ms(60);

fn snapshots_in(game: &mut Match, player: Player, duration: Duration) -> u64 {
    let before = game.stats(player).snapshots;
    game.run(duration);
    game.stats(player).snapshots - before
}

#[test]
fn with_a_hole_of_a_second_in_every_ten_snapshots_are_at_the_full_rate_for_80_percent_of_the_time() {
    let mut game = Match::on(levels::arena()).link(LINK);
    game.add_bots(23, BotMode::Roam);
    let player = game.join();
    let mut at_full_rate = 0;
    for tenth in 0..3000 {
        game[player].joined.set_link(LINK.loss(if tenth % 100 < 10 { 1.0 } else { 0.0 }));
        at_full_rate += u32::from(snapshots_in(&mut game, player, ms(100)) >= 5);
    }
    println!("a 1 s hole every 10 s: full rate for {}% of the time", at_full_rate / 30);
    assert!(at_full_rate >= 2400);
}

/// Shoots at roaming bots for five minutes, on a link that now and then holds every packet for a while.
fn marksman_on_wi_fi(mean_gap: Duration, longest_spike: u32) -> ClientStats {
    let calm = Link::rtt_ms(40).jitter_ms(8).loss(0.005);
    let mut game = Match::on(levels::arena()).link(calm);
    let bots = game.add_bots(23, BotMode::Roam);
    let player = game.join_as(Guest { fps: 144, ..Guest::default() });
    game.wield(player, PISTOL);
    game.strafe(player, seconds(2));
    let (mut aim, mut air) = (fastrand::Rng::with_seed(7), fastrand::Rng::with_seed(8));
    for _ in 0..15_000 {
        let is_spike = air.f64() < ms(20).div_duration_f64(mean_gap);
        let lag = calm.lag + ms(2 * u64::from(air.u32(50..=longest_spike)));
        game[player].joined.set_link(if is_spike { Link { lag, ..calm } } else { calm });
        game.run(ms(20));
        shoot_at_some_hitbox(&mut game, player, &bots, &mut aim);
    }
    let stats = game.settle().stats(player);
    println!(
        "spikes of 50 to {longest_spike} ms every {mean_gap:?}: {} of {} confirmed, {} capped, {} corrections, {:.1} snapshots a second",
        stats.shots_confirmed,
        stats.shots_on_drawn_target,
        stats.shots_capped,
        stats.corrections,
        stats.snapshots as f64 / stats.seconds
    );
    stats
}

#[test]
fn the_jitter_spikes_of_wi_fi_cost_few_hits_and_no_snapshots() {
    let mild = marksman_on_wi_fi(seconds(2), 150);
    let harsh = marksman_on_wi_fi(seconds(5), 400);
    assert!(mild.shots_confirmed * 100 >= mild.shots_on_drawn_target * 97);
    // A tenth of these are fired from past the longest rewind, and hit only a bot that happens to stand still.
    assert!(harsh.shots_on_drawn_target - harsh.shots_confirmed <= harsh.shots_capped);
    assert!(harsh.shots_confirmed * 100 >= harsh.shots_on_drawn_target * 87);
    assert!([mild, harsh].iter().all(|stats| stats.snapshots as f64 / stats.seconds > 58.0));
}

fn crowd(rate: u32, bots: usize, link: Link) -> (Match, Player) {
    let mut game = Match::on(levels::flat()).link(link).options(|options| options.rate = TickRate::new(rate).unwrap());
    game.add_bots(bots, BotMode::Roam);
    let player = game.join();
    game.client(player).set_autopilot(Some(BotMode::Roam), 1);
    (game, player)
}

/// The mean and the longest round trip over a while, and the snapshots a second.
fn measure(game: &mut Match, player: Player, duration: Duration) -> (Duration, Duration, u64) {
    let (before, mut trips) = (game.stats(player).snapshots, Vec::new());
    game.watch(player, duration, |game| trips.push(game.stats(player).feedback.round_trip));
    let per_second = (game.stats(player).snapshots - before) / duration.as_secs();
    (trips.iter().sum::<Duration>() / trips.len() as u32, trips.into_iter().max().unwrap(), per_second)
}

#[test]
fn on_a_narrow_link_the_queue_drains_and_when_it_widens_the_full_rate_returns() {
    for (rate, bots, kilobits, queue) in [
        (60, 127, 256, 2000),
        (60, 127, 64, 2000),
        (60, 127, 128, 60),
        (60, 127, 256, 120),
        (128, 63, 96, 5000),
        (20, 127, 64, 1000),
    ] {
        for joins_narrow in [true, false] {
            let narrow = LINK.narrowed(kilobits, ms(queue));
            let (mut game, player) = crowd(rate, bots, if joins_narrow { narrow } else { LINK });
            game[player].joined.set_link(narrow);
            game.run(seconds(15));
            let (mean, longest, per_second) = measure(&mut game, player, seconds(30));
            println!(
                "{} characters at {rate} Hz on {kilobits} kbit/s with a queue of {queue} ms: round trip {mean:.0?}, at most \
                 {longest:.0?}, {per_second} snapshots a second",
                bots + 1
            );
            assert!(mean < ms(250) && longest < ms(500) && per_second >= 5);
            assert_eq!((game.stats(player).reconnects, game.client(player).views().len()), (0, bots + 1));
            game[player].joined.set_link(LINK);
            game.run(seconds(if queue < 100 { 75 } else { 25 }));
            assert!(measure(&mut game, player, seconds(2)).2 >= u64::from(rate) - 1);
        }
    }
}

#[test]
fn a_transfer_fills_a_narrow_link_without_a_long_queue() {
    let (mut game, player) = crowd(60, 7, LINK.narrowed(512, seconds(2)));
    for _ in 0..20 {
        game.server()
            .send_call(game.id(player), &Call { delivery: Delivery::Reliable, channel: 0, bytes: vec![0; 50_000] });
    }
    let (mean, longest, per_second) = measure(&mut game, player, seconds(28));
    let arrived = game.count(player, |event| matches!(event, ClientEvent::Call(_)));
    println!(
        "1 MB over 512 kbit/s: {arrived} of 20 calls, round trip {mean:.0?}, at most {longest:.0?}, {per_second} snapshots a second"
    );
    assert!(arrived == 20 && mean < ms(250) && per_second >= 20);
}

#[test]
fn a_longer_route_is_no_congestion() {
    for lag in [130, 200, 600, 1200] {
        let (mut game, player) = crowd(60, 23, LINK);
        game[player].joined.set_link(Link::rtt_ms(lag));
        game.run(seconds(2) + 3 * ms(lag.into()));
        let start = game.position(player);
        assert!(measure(&mut game, player, seconds(3)).2 >= 59, "{lag} ms");
        assert!(game.position(player).distance(start) > 1.0, "{lag} ms");
    }
}

#[test]
fn a_stall_of_either_end_expels_nobody_and_costs_nothing_afterwards_at_any_rate() {
    for (rate, way, stall, is_servers) in cases() {
        let mut game =
            Match::on(levels::flat()).link(LINK).options(|options| options.rate = TickRate::new(rate).unwrap());
        let player = game.join_as(Guest { way, ..Guest::default() });
        game.strafe(player, seconds(1));
        if is_servers {
            game.stall_server(stall)
        } else {
            game.stall(player, stall)
        }
        game.run(stall + ms(if stall > seconds(9) && way == Way::Enet { 2500 } else { 700 }));
        let (case, before) =
            (format!("{rate} Hz, {way:?}, {stall:?}, {is_servers}"), game.server().stats().commands_run);
        assert!(snapshots_in(&mut game, player, seconds(1)) >= u64::from(rate) - 1, "{case}");
        assert!(game.server().stats().commands_run - before >= u64::from(rate) * 9 / 10, "{case}");
        let stale = game.faults(Fault::Stale);
        assert_eq!(game.server().stats().faults.iter().sum::<u64>(), stale, "{case}");
    }

    fn cases() -> impl Iterator<Item = (u32, Way, Duration, bool)> {
        let stalls = [300, 600, 3000, 30_000].map(|stall| [(Way::Enet, ms(stall)), (Way::Loopback, ms(stall))]);
        let stalls = stalls.into_iter().flatten().chain([(Way::Loopback, seconds(600))]);
        stalls
            .flat_map(|(way, stall)| [20, 60, 128].map(|rate| [(rate, way, stall, true), (rate, way, stall, false)]))
            .flatten()
    }
}

#[test]
fn lag_that_makes_every_command_stale_expels_nobody() {
    let (mut game, player) = crowd(128, 0, LINK);
    game[player].joined.set_link(Link::rtt_ms(3500));
    game.run(seconds(60));
    assert!(game.faults(Fault::Stale) > 1000);
    game[player].joined.set_link(LINK);
    game.run(seconds(4));
    assert_eq!((measure(&mut game, player, seconds(2)).2, game.stats(player).reconnects), (128, 0));
}

#[test]
fn a_client_at_15_or_5_frames_a_second_makes_every_command_at_128_hz_and_all_of_them_run() {
    for (fps, loss) in [(15, 0.0), (15, 0.02), (5, 0.0)] {
        let mut game = Match::on(levels::flat())
            .link(LINK.loss(loss))
            .options(|options| options.rate = TickRate::new(128).unwrap());
        let player = game.join_as(Guest { fps, ..Guest::default() });
        game.strafe(player, seconds(2));
        let (before, ran_before) = (game.stats(player), game.server().stats().commands_run);
        game.run(seconds(20));
        let (made, ran) =
            (game.stats(player).commands - before.commands, game.server().stats().commands_run - ran_before);
        assert!(made.abs_diff(2560) <= 2 && ran.abs_diff(made) <= 20, "{fps} fps: made {made}, ran {ran}");
        assert_eq!(game.stats(player).corrections, before.corrections, "{fps} fps");
    }
}
