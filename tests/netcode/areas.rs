//! Areas on entities: at any speed, and as a player saw the world.

use glam::{Vec2, Vec3};
use tickwire_session::{AreaFilter, AreaId, AreaShape, Occupant, ServerEvent};
use tickwire_testkit::skirmish::{BARRICADE, DRONE};
use tickwire_testkit::{Link, Match, levels, ms, seconds};
use tickwire_wire::EntityId;

type WayOut<'a> = &'a dyn Fn(&mut Match, EntityId);

const NOTICING: AreaFilter = AreaFilter { mask: 1, layers: 0, field: None };

fn ball_on(game: &mut Match, entity: EntityId, centre: Vec3, radius: f32, filter: AreaFilter) -> AreaId {
    let mut server = game.server();
    let identity = server.entity(entity).unwrap().identity();
    let area = server.add_area(identity, filter).unwrap();
    server.set_area_shapes(area, vec![AreaShape { points: vec![centre], radius, is_off: false }]);
    area
}

/// True for each entry and false for each exit, since the last call.
fn news(game: &mut Match) -> Vec<bool> {
    let of_area = |event| match event {
        ServerEvent::AreaEntered(..) => Some(true),
        ServerEvent::AreaExited(..) => Some(false),
        _ => None,
    };
    game.referee().events.drain(..).filter_map(of_area).collect()
}

#[test]
fn a_character_at_the_top_speed_passes_through_every_coin_on_its_way() {
    let mut game = Match::on(levels::flat());
    let player = game.join();
    game.place(player, Vec3::Z * 20.0);
    for step in 0..12u8 {
        let coin = game.spawn(DRONE, Vec3::new(0.0, 1.5, 15.0 - f32::from(step) * 1.3));
        ball_on(&mut game, coin, Vec3::ZERO, 0.01, NOTICING);
    }
    game.tick();
    game.shove(player, Vec3::new(0.0, 3.0, -120.0));
    let news = news(game.settle());
    assert_eq!((news.iter().filter(|&&entered| entered).count(), news.len()), (12, 24));
}

#[test]
fn an_area_is_swept_when_it_moves_and_not_when_it_is_teleported() {
    let mut game = Match::on(levels::flat());
    game.spawn(BARRICADE, Vec3::ZERO);
    let bullet = game.spawn(DRONE, Vec3::new(0.0, 1.0, 20.0));
    ball_on(&mut game, bullet, Vec3::ZERO, 0.05, NOTICING);
    game.run(ms(100));
    game.server().entity_mut(bullet).unwrap().set_position(Vec3::new(0.0, 1.0, -20.0));
    assert_eq!(news(game.settle()), [true, false]);
    game.teleport(bullet, Vec3::new(0.0, 1.0, 20.0));
    assert!(news(game.settle()).is_empty());
}

#[test]
fn a_body_leaves_when_it_dies_is_teleported_or_goes_and_when_the_area_is_switched_off() {
    let mut game = Match::on(levels::flat());
    let guard = game.spawn(DRONE, Vec3::ZERO);
    let area = ball_on(&mut game, guard, Vec3::ZERO, 3.0, NOTICING);
    let ways_out: [WayOut; 5] = [
        &|game, id| game.server().entity_mut(id).unwrap().set_alive(false),
        &|game, id| game.teleport(id, Vec3::X * 15.0),
        &|game, id| _ = game.server().despawn(id),
        &|game, _| game.server().set_area_filter(area, AreaFilter::default()),
        &|game, _| game.server().set_area_filter(area, AreaFilter { mask: 2, ..NOTICING }),
    ];
    for leave in ways_out {
        game.server().set_area_filter(area, NOTICING);
        let body = game.spawn(BARRICADE, Vec3::X);
        assert_eq!(news(game.settle()), [true]);
        leave(&mut game, body);
        assert_eq!(news(game.settle()), [false]);
        game.server().despawn(body);
    }
}

/// Swings a small ball at where a running target is drawn or, for comparison, at where it is.
fn swing_hits(rtt_ms: u32, at_drawn: bool, is_hurtbox: bool) -> bool {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(rtt_ms));
    let (swinger, target) = (game.join(), game.join());
    game.place(swinger, Vec3::Z * 10.0);
    game.place(target, Vec3::X * -15.0);
    let (swinger_id, target_id) = (game.id(swinger), game.id(target));
    ball_on(&mut game, target_id, Vec3::Y, 0.4, AreaFilter { mask: 0, layers: 2, field: None });
    game.input(target).set_direction(Vec2::X);
    game.run(seconds(1));
    let drawn = game.drawn(swinger, target_id);
    // The command that has this view runs half a round trip later.
    game.run(ms(u64::from(rtt_ms) / 2 + 25));
    let aim = if at_drawn { drawn } else { game.position(target) } + Vec3::Y;
    let body = game.server().entity(swinger_id).map(|it| (it.body().position, it.aim().yaw())).unwrap();
    let centre = tickwire_sim::Placement::new(body.0, body.1).to_local(aim);
    ball_on(&mut game, swinger_id, centre, 0.1, AreaFilter { mask: 1 + u32::from(is_hurtbox), ..NOTICING });
    game.tick();
    game.tick();
    let is_hit = |event: &ServerEvent| matches!(event, ServerEvent::AreaEntered(_, it) if matches!(it, Occupant::Area(_)) == is_hurtbox);
    game.referee().events.iter().any(is_hit)
}

#[test]
fn a_players_area_meets_what_that_player_saw_within_the_limit_of_rewind() {
    for is_hurtbox in [false, true] {
        assert!(swing_hits(200, true, is_hurtbox));
        assert!(!swing_hits(200, false, is_hurtbox));
        assert!(!swing_hits(700, true, is_hurtbox));
    }
}

#[test]
fn areas_that_have_long_been_alone_notice_whatever_comes() {
    let mut game = Match::on(levels::flat());
    let coins: Vec<_> = (0..100u8)
        .map(|index| {
            let at = Vec3::new(f32::from(index % 10) * 5.0, 10.0, f32::from(index / 10) * 5.0);
            let coin = game.spawn(DRONE, at);
            (coin, ball_on(&mut game, coin, Vec3::ZERO, 0.5, AreaFilter { mask: 1 | 4, ..NOTICING }), at)
        })
        .collect();
    let visitor = game.spawn(BARRICADE, Vec3::NEG_X * 30.0);
    let lantern = game.spawn(DRONE, Vec3::NEG_X * 40.0);
    ball_on(&mut game, lantern, Vec3::ZERO, 0.2, AreaFilter { mask: 0, layers: 4, field: None });
    let ways_in: [&dyn Fn(&mut Match); 6] = [
        &|game| _ = game.spawn(BARRICADE, coins[11].2),
        &|game| game.teleport(visitor, coins[25].2),
        &|game| game.teleport(lantern, coins[47].2),
        &|game| game.teleport(coins[63].0, coins[11].2 + Vec3::Y * 0.2),
        &|game| {
            let reaching = AreaShape { points: vec![coins[25].2 - coins[88].2], radius: 0.1, is_off: false };
            game.server().set_area_shapes(coins[88].1, vec![reaching]);
        },
        &|game| _ = game.spawn(BARRICADE, coins[99].2),
    ];
    for (way, come) in ways_in.into_iter().enumerate() {
        game.run(seconds(1));
        assert!(news(&mut game).is_empty());
        come(&mut game);
        game.run(ms(70));
        assert_eq!(news(&mut game).last(), Some(&true), "way {way}");
    }
}
