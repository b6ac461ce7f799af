//! A world that has outgrown the four datagrams of a snapshot.

use std::collections::HashMap;

use glam::Vec3;
use tickwire_session::{ClientEvent, Ray, Server};
use tickwire_testkit::skirmish::{CHARGE, DRONE, PISTOL, SOLDIER};
use tickwire_testkit::{Link, Match, Player, levels, ms, seconds};
use tickwire_wire::{Angles, Channel, EntityId, MAX_UNRELIABLE_BYTES, Value};

/// Where the rules put an entity on a tick. It jumps about, so that no delta is cheap.
fn place(id: EntityId, server: &Server) -> Vec3 {
    let mut rng = fastrand::Rng::with_seed(u64::from(id.0) << 32 | u64::from(server.tick().0));
    let home = Vec3::new((id.0 % 40) as f32 * 3.0 - 60.0, 40.0, (id.0 / 40 % 50) as f32 * 3.0 - 75.0);
    home + Vec3::new(rng.f32(), rng.f32(), rng.f32())
}

/// A match in which so many entities all change on every tick. A drone's charge tells the tick of its state.
fn crowd(kind: u8, count: usize, link: Link) -> (Match, Player, Vec<EntityId>) {
    let mut game = Match::on(levels::flat()).link(link);
    let ids: Vec<_> = (0..count).map(|_| game.spawn(kind, Vec3::ZERO)).collect();
    let moving = ids.clone();
    game.each_tick(move |server| {
        let (spec, tick) = (server.game().clone(), server.tick().0 as f32);
        for &id in &moving {
            let at = place(id, server);
            let entity = server.entity_mut(id).unwrap();
            entity.set_position(at);
            entity.set_angles(Angles::new(f64::from(at.x) * 9.0, 0.0));
            if kind == DRONE {
                entity.set_field(&spec, CHARGE, &Value::Float(f64::from(tick) / 10.0)).unwrap();
            }
        }
    });
    let player = game.join();
    game.run_until("all to be shown", |game| game.client(player).views().len() == count + 1);
    (game, player, ids)
}

#[test]
fn snapshots_keep_to_four_datagrams_and_no_entity_starves_or_flickers() {
    for (count, link) in [(2000, Link::rtt_ms(100)), (1000, Link::rtt_ms(100).loss(0.02))] {
        let (mut game, player, drones) = crowd(DRONE, count, link);
        game[player].down.record();
        game.strafe(player, ms(0));
        let (mut oldest, mut total_ages) = (0.0f32, vec![0.0; count]);
        game.watch(player, seconds(5), |game| {
            let now = game.client(player).view_time().unwrap().older.0 as f32;
            for (&drone, total) in drones.iter().zip(&mut total_ages) {
                let Value::Float(charge) = game.shown_field(player, drone, CHARGE) else { unreachable!() };
                let charge = charge as f32;
                (oldest, *total) = (oldest.max(now - charge * 10.0), *total + now - charge * 10.0);
            }
        });
        println!("{count} restless entities: the oldest state drawn was {oldest:.0} ticks old");
        assert!((2.0..45.0).contains(&oldest));
        let distance = |index: &usize| game.position_of(drones[*index]).distance(game.position(player)) as u32;
        let (near, far) = ((0..count).min_by_key(distance).unwrap(), (0..count).max_by_key(distance).unwrap());
        assert!(total_ages[near] < total_ages[far]);

        let mut datagrams = HashMap::new();
        for packet in game[player].down.take().iter().filter(|packet| packet.channel == Channel::State) {
            assert!(packet.bytes.len() <= MAX_UNRELIABLE_BYTES);
            *datagrams.entry([packet.bytes[0], packet.bytes[1]]).or_insert(0) += 1;
        }
        assert_eq!(datagrams.into_values().max(), Some(4));
        assert_eq!(game.count(player, |event| matches!(event, ClientEvent::Hidden(_))), 0);
        assert_eq!((game.stats(player).corrections, game.stats(player).packets_dropped), (0, 0));
    }
}

#[test]
fn a_deferred_entity_is_rewound_to_the_states_that_the_shooter_had() {
    let (mut game, shooter, targets) = crowd(SOLDIER, 1200, Link::rtt_ms(100).loss(0.01));
    game.place(shooter, Vec3::ZERO);
    game.wield(shooter, PISTOL);
    let mut deferred = 0;
    for &target in targets.iter().step_by(4) {
        game.frame(shooter);
        let seen = game.client(shooter).view(target).unwrap().seen();
        deferred += usize::from(seen.older.position() == seen.newer.position());
        let (eye, chest) = (game.eye(shooter), game.drawn(shooter, target) + Vec3::Y * 1.3);
        if game
            .client(shooter)
            .trace(Ray::between(eye, chest, 0.0).into(), Default::default())
            .is_some_and(|(hit, _)| hit.target.is_some())
        {
            game.fire_at(shooter, chest);
        }
    }
    let stats = game.settle().stats(shooter);
    assert!(deferred > 100 && stats.shots_on_drawn_target > 30, "{deferred} deferred, {stats:?}");
    assert_eq!(stats.shots_confirmed, stats.shots_on_drawn_target);
}
