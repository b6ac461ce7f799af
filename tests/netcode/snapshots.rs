//! Deltas against what was acknowledged, and the rate that each client gets.

use glam::Vec3;
use tickwire_sim::BotMode;
use tickwire_testkit::skirmish::DRONE;
use tickwire_testkit::{Fate, Link, Match, Player, levels, seconds};
use tickwire_wire::{BitReader, Channel, CommandNumber, Reassembly, SnapshotHeader, Tick};

/// The age of the baseline, and the size, of each snapshot that a player's tap has recorded.
fn recorded(game: &Match, player: Player) -> Vec<(Option<i32>, usize)> {
    let packets = game[player].down.take().into_iter().filter(|packet| packet.channel == Channel::State);
    let describe = |bytes: Vec<u8>| {
        let (tick, mut parts) = (Reassembly::tick_of(&bytes, Tick(0)).unwrap(), Reassembly::default());
        let body = parts.add(tick, &bytes).unwrap().expect("it is one datagram");
        let header = SnapshotHeader::read(tick, CommandNumber(0), &mut BitReader::new(body)).unwrap();
        (header.baseline.map(|baseline| tick - baseline), bytes.len())
    };
    packets.map(|packet| describe(packet.bytes)).collect()
}

fn snapshots_in_a_second(game: &mut Match, player: Player) -> u64 {
    let before = game.stats(player).snapshots;
    game.run(seconds(1));
    game.stats(player).snapshots - before
}

fn interval(game: &Match, player: Player) -> i32 {
    game.server().connections().find(|link| link.player == game.id(player)).unwrap().snapshot_interval
}

#[test]
fn a_snapshot_is_a_delta_until_88_ticks_pass_without_an_acknowledgement() {
    let mut game = Match::on(levels::flat());
    (0..40).for_each(|index| _ = game.spawn(DRONE, Vec3::X * index as f32));
    let player = game.join();
    game[player].up.treat(Channel::State, Fate::Drop);
    game[player].down.record();
    game.run(seconds(2));
    let sent = recorded(&game, player);
    let (deltas, full) = sent.split_at(sent.iter().position(|(age, _)| age.is_none()).unwrap());
    assert!((87..=88).contains(&deltas.last().unwrap().0.unwrap()), "{deltas:?}");
    assert!(
        deltas.iter().all(|&(_, bytes)| bytes < 24) && full.iter().all(|&(age, bytes)| age.is_none() && bytes > 200)
    );
    game[player].up.clear();
    game.settle();
    assert!(recorded(&game, player).last().unwrap().0.is_some_and(|age| age <= 4));
}

#[test]
fn a_snapshot_of_24_roaming_characters_is_smaller_than_the_published_930_bytes() {
    let mut game = Match::on(levels::arena()).link(Link::rtt_ms(100));
    game.add_bots(23, BotMode::Roam);
    let player = game.join();
    game.client(player).set_autopilot(Some(BotMode::Roam), 1);
    game[player].down.record();
    game.run(seconds(20));
    let sent = recorded(&game, player);
    let mean = sent.iter().map(|(_, bytes)| bytes).sum::<usize>() / sent.len();
    println!("24 roaming characters at 100 ms: {mean} bytes a snapshot");
    assert!(mean < 930);
}

#[test]
fn a_steady_3_percent_of_loss_stays_at_the_full_rate() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100).jitter_ms(15).loss(0.03));
    let players = [(); 4].map(|()| game.join());
    game.watch(players[0], seconds(600), |game| assert_eq!(players.map(|player| interval(game, player)), [1; 4]));
}

#[test]
fn heavy_loss_steps_one_client_down_to_20_a_second_and_calm_steps_it_back_up() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(60));
    let (unlucky, lucky) = (game.join(), game.join());
    game[unlucky].joined.transport.set_link(Link::rtt_ms(60).loss(0.15));
    game.run_until("20 snapshots a second", |game| interval(game, unlucky) == 3);
    game[unlucky].joined.transport.set_link(Link::rtt_ms(60));
    game.settle();
    assert_eq!([unlucky, lucky].map(|player| snapshots_in_a_second(&mut game, player)), [20, 60]);
    assert_eq!(game.stats(unlucky).feedback.interval, 3);
    game.run(seconds(10));
    game.run_until("30 a second", |game| interval(game, unlucky) == 2);
    assert_eq!(game.run_until("60 a second", |game| interval(game, unlucky) == 1).as_secs_f32().round(), 10.0);
}
