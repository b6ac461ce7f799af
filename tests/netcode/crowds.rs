//! In a crowd, far entities go less often and less exactly, and nobody can tell.

use std::collections::HashMap;

use glam::Vec3;
use tickwire_session::{ClientEvent, Ray};
use tickwire_sim::BotMode;
use tickwire_testkit::skirmish::{DRONE, HEALTH, PISTOL};
use tickwire_testkit::{Guest, Link, Match, Player, levels, ms, seconds};
use tickwire_wire::{
    BitReader, Channel, CommandNumber, EntityId, MAX_ENTITIES, Reassembly, SnapshotHeader, Tick, TickRate, Value,
};

use crate::hitboxes::as_rendered;

/// So many roaming bots, spread over the yard, and a player in its corner.
fn crowd(game: Match, count: usize) -> (Match, Player, Vec<EntityId>) {
    let mut game = game;
    let bots = game.add_bots(count, BotMode::Roam);
    for (index, &bot) in bots.iter().enumerate() {
        game.teleport(bot, Vec3::new((index % 16) as f32 * 2.7 - 20.0, 0.01, (index / 16) as f32 * 2.7 - 20.0));
    }
    let player = game.join_as(Guest { fps: 144, ..Guest::default() });
    game.place(player, Vec3::new(-21.0, 0.0, 22.0));
    (game, player, bots)
}

fn yard(link: Link) -> Match {
    Match::on(levels::flat()).link(link)
}

fn rough_link() -> Link {
    Link::rtt_ms(100).jitter_ms(15).loss(0.03)
}

fn is_sketched(game: &mut Match, player: Player, id: EntityId) -> bool {
    game.client(player).view(id).unwrap().seen().older.is_sketch()
}

fn snapshot_sizes(game: &mut Match, player: Player, duration: std::time::Duration) -> Vec<usize> {
    game[player].down.record();
    game.run(duration);
    let packets = game[player].down.take().into_iter().filter(|packet| packet.channel == Channel::State);
    packets.map(|packet| packet.bytes.len()).collect()
}

#[test]
fn near_ghosts_are_exact_and_far_ones_within_a_pixel_at_any_rate() {
    for rate in [20, 60, 128] {
        let game = yard(Link::rtt_ms(100)).options(|options| options.rate = TickRate::new(rate).unwrap());
        let (mut game, player, _) = crowd(game, 80);
        game.client(player).set_autopilot(Some(BotMode::Roam), 1);
        let errors = game.ghost_errors(player, seconds(8));
        let (near, far) = ((errors.near_metres, errors.near_degrees), errors.far_pixels_at(1.0));
        println!("{rate} Hz: near {near:?}, far {far:.2} px, {:.2} px in a scope", errors.scoped_pixels);
        assert!(errors.sketched > errors.far_pixels.len() / 2);
        assert!(near.0 > 0.0 && near.0 < 0.002 && near.1 < 0.05);
        assert!(far < 1.1 && errors.scoped_pixels < 2.5 && errors.far_metres < 0.062 && errors.far_degrees < 4.4);
        assert_eq!(game.stats(player).corrections, 0);
    }
}

#[test]
fn loss_and_jitter_leave_near_ghosts_exact_and_far_ones_seldom_off() {
    let (mut game, player, _) = crowd(yard(rough_link()), 80);
    game.client(player).set_autopilot(Some(BotMode::Roam), 1);
    let errors = game.ghost_errors(player, seconds(10));
    println!("far: {:.2} px at 99%, {:.2} px at worst", errors.far_pixels_at(0.99), errors.far_pixels_at(1.0));
    assert!(errors.near_metres < 0.002 && errors.near_degrees < 0.05);
    assert!(errors.far_pixels_at(0.99) < 2.0);
    assert_eq!((game.stats(player).corrections, game.stats(player).packets_dropped), (0, 0));
}

#[test]
fn a_far_runner_glides_on_a_fraction_of_its_states() {
    for link in [Link::rtt_ms(100), rough_link()] {
        let (mut game, viewer, _) = crowd(yard(link), 0);
        // This crowd is in nobody's way.
        let drones: Vec<_> = (0..32).map(|_| game.spawn(DRONE, Vec3::ZERO)).collect();
        game.each_tick(move |server| {
            let place = Vec3::Y * server.tick().0 as f32 * 0.01;
            drones.iter().for_each(|&drone| server.entity_mut(drone).unwrap().set_position(place));
        });
        let runner = game.join_as(Guest { link: Some(Link::PERFECT), ..Guest::default() });
        game.place(runner, Vec3::new(20.0, 0.0, 20.0));
        game.input(runner).set_direction(glam::Vec2::Y);
        game.run(seconds(1));
        let id = game.id(runner);
        let (mut last, mut states) = (game.drawn(viewer, id), Vec::new());
        game.watch(viewer, seconds(3), |game| {
            let stride = game.drawn(viewer, id).distance(std::mem::replace(&mut last, game.drawn(viewer, id)));
            assert!((stride * 144.0 / 6.0 - 1.0).abs() < 0.3, "{stride}");
            states.push(game.client(viewer).view(id).unwrap().seen().older.position());
        });
        states.dedup();
        assert!((20..45).contains(&states.len()), "{} states in 180 ticks", states.len());
    }
}

#[test]
fn what_a_player_aims_at_is_exact_however_far() {
    let (mut game, sniper, bots) = crowd(yard(Link::rtt_ms(100)), 32);
    let (target, mut sketched) = (bots[15], [0, 0]);
    for (is_aiming, sketched) in [false, true].into_iter().zip(&mut sketched) {
        for frame in 0..300 {
            let away = game.eye(sniper) + Vec3::Z;
            game.aim_at(sniper, if is_aiming { game.drawn(sniper, target) + Vec3::Y } else { away });
            game.frame(sniper);
            *sketched += usize::from(frame > 50 && is_sketched(&mut game, sniper, target));
        }
    }
    assert!(sketched[0] > 200 && sketched[1] == 0, "{sketched:?}");
}

#[test]
fn a_game_can_have_every_ghost_exact() {
    let (mut game, player, _) = crowd(yard(Link::rtt_ms(100)).options(|options| options.exact_distance = 100.0), 32);
    let errors = game.ghost_errors(player, seconds(2));
    assert!(errors.far_pixels.len() > 1000 && errors.far_metres < 0.002 && errors.far_degrees < 0.05);
}

#[test]
fn a_flick_at_a_sketched_ghost_meets_the_hitboxes_that_were_drawn() {
    for (link, interval) in [(Link::rtt_ms(100), 1), (rough_link(), 1), (rough_link(), 2)] {
        let (mut game, shooter, bots) = crowd(yard(link).options(|options| options.snapshot_interval = interval), 64);
        game.client(shooter).set_wants_checked(true);
        game.wield(shooter, PISTOL);
        let (mut rng, mut flicks) = (fastrand::Rng::with_seed(7), 0);
        while flicks < 300 {
            // It looks at the wall, but for the moment of each shot.
            game.input(shooter).set_aim(std::f32::consts::PI, 0.0);
            game.run(ms(rng.u64(30..60)));
            let bot = bots[rng.usize(..bots.len())];
            let part = as_rendered(&mut game, shooter, bot)[rng.usize(..21)].bounding_sphere().0;
            let ray = Ray::between(game.eye(shooter), part, 0.0);
            let hit = game.client(shooter).trace(ray.into(), Default::default()).and_then(|(hit, _)| hit.target);
            assert!(hit.is_some(), "the client's own queries find what it draws");
            if hit.is_some_and(|hit| is_sketched(&mut game, shooter, hit)) {
                game.fire_at(shooter, part);
                flicks += 1;
            }
        }
        let stats = game.settle().stats(shooter);
        assert!(stats.shots_on_drawn_target > 280 && stats.shots_confirmed == stats.shots_on_drawn_target, "{stats:?}");
        let is_equal = |event: &ClientEvent, wanted| matches!(event, ClientEvent::HitboxesChecked { drawn, checked, .. } if (drawn == checked) == wanted);
        assert!(game.count(shooter, |event| is_equal(event, true)) > 280);
        assert_eq!(game.count(shooter, |event| is_equal(event, false)), 0);
    }
}

#[test]
fn a_far_ghosts_field_changes_on_its_own_tick_and_it_comes_to_rest_exactly() {
    let (mut game, player, bots) = crowd(yard(Link::rtt_ms(100)), 32);
    let (bot, spec) = (bots[15], game.server().game().clone());
    let health = |tick: u32| Value::Int((tick / 5 % 100).into());
    game.each_tick(move |server| {
        let health = health(server.tick().0);
        server.entity_mut(bot).unwrap().set_field(&spec, HEALTH, &health).unwrap();
    });
    let mut sketched = 0;
    game.settle().watch(player, seconds(1), |game| {
        let tick = game.client(player).view_time().unwrap().older;
        assert_eq!(game.shown_field(player, bot, HEALTH), health(tick.0));
        sketched += usize::from(is_sketched(game, player, bot));
    });
    assert!(sketched > 50);
    game.server().entity_mut(bot).unwrap().set_alive(false);
    assert!(game.settle().drawn(player, bot).distance(game.position_of(bot)) < 0.002);
}

#[test]
fn a_crowd_of_256_takes_one_datagram_and_24_under_170_bytes() {
    for (count, most) in [(24, 169), (256, 1124)] {
        let (mut game, player, _) = crowd(yard(Link::rtt_ms(100)), count - 1);
        let sizes = snapshot_sizes(&mut game, player, seconds(2));
        let mean = sizes.iter().sum::<usize>() / 120;
        println!("{count} roaming characters: {mean} bytes a tick");
        assert!(mean <= most && sizes.len() <= 121);
    }
}

#[test]
fn many_clients_on_long_links_share_a_few_baselines_and_still_agree_with_the_server() {
    let mut game = yard(Link::PERFECT).options(|options| options.max_players = 40);
    let guest = |index: u32| Guest { link: Some(Link::rtt_ms(200 + index).loss(0.01)), ..Guest::default() };
    let players: Vec<_> = (0..32).map(|index| game.knock(guest(index))).collect();
    game.run(seconds(4));
    players.iter().zip(1..).for_each(|(&player, seed)| game.client(player).set_autopilot(Some(BotMode::Roam), seed));
    game[players[0]].down.record();
    let errors = game.ghost_errors(players[0], seconds(3));
    assert!(errors.near_metres < 0.002 && errors.sketched > 0 && game.stats(players[0]).packets_dropped == 0);

    let snapshots = game[players[0]].down.take().into_iter().filter(|packet| packet.channel == Channel::State);
    let baseline = |bytes: &[u8]| {
        let tick = Reassembly::tick_of(bytes, Tick(0)).unwrap();
        SnapshotHeader::read(tick, CommandNumber(0), &mut BitReader::new(&bytes[3..])).unwrap().baseline.unwrap()
    };
    let shared: Vec<_> = snapshots.map(|packet| baseline(&packet.bytes).0.is_multiple_of(4)).collect();
    assert!(shared.iter().filter(|&&is_shared| is_shared).count() > shared.len() * 9 / 10);
}

#[test]
fn a_late_joiner_gets_the_most_entities_within_seconds_and_they_then_cost_nothing() {
    let mut game = yard(rough_link());
    let place = |index: usize| Vec3::new((index % 128) as f32, 20.0, (index / 128) as f32);
    let places: HashMap<_, _> =
        (1..MAX_ENTITIES).map(|index| (game.spawn(DRONE, place(index)), place(index))).collect();
    let player = game.join_as(Guest { fps: 30, ..Guest::default() });
    game.run(seconds(3));
    assert!(places.iter().all(|(&drone, &place)| game.drawn(player, drone) == place));
    assert!(snapshot_sizes(&mut game, player, ms(500)).iter().all(|&bytes| bytes < 30));

    places.keys().filter(|id| id.0 % 2 == 0).for_each(|&drone| _ = game.server().despawn(drone).unwrap());
    game.run(seconds(2));
    assert!(
        places
            .keys()
            .all(|&drone| game.client(player).view(drone).is_some_and(|it| it.is_relevant) == (drone.0 % 2 == 1))
    );
    assert_eq!(game.stats(player).packets_dropped, 0);
}
