//! Entities that have a movement and no player: they fall, ride, find their way and keep apart.

use std::sync::Arc;

use glam::Vec3;
use tickwire_session::{Errand, Level, LevelSpec, Platform, PlatformMotion, ServerEvent, TriggerAction};
use tickwire_sim::{NavGuide, Report};
use tickwire_testkit::skirmish::{BARRICADE, SOLDIER};
use tickwire_testkit::{Link, Match, levels, ms, seconds};
use tickwire_wire::EntityId;

fn send(game: &mut Match, walker: EntityId, to: Vec3) {
    game.server().send_walker(walker, Some(Errand::To(to))).unwrap();
}

fn reports(game: &mut Match, wanted: Report) -> usize {
    game.referee().events.iter().filter(|event| matches!(event, ServerEvent::Walker(_, it) if *it == wanted)).count()
}

fn crowd(game: &mut Match, count: u16, corner: Vec3) -> Vec<EntityId> {
    (0..count).map(|it| game.spawn(SOLDIER, corner + Vec3::new((it % 20).into(), 0.1, (it / 20).into()))).collect()
}

/// The yard, cut in two by a wall that has the door in it.
fn gated() -> Arc<Level> {
    let wall = |from, to| Platform {
        shape: Arc::new(levels::block([from, 0.0, -0.2], [to, 3.0, 0.2])),
        travel: Vec3::ZERO,
        ..levels::door()
    };
    levels::furnished("gated", vec![levels::door(), wall(-24.0, -3.0), wall(3.0, 24.0)], Vec::new())
}

#[test]
fn one_falls_is_pushed_and_rides_a_platform_that_starts_under_it() {
    let lift = levels::slab(Vec3::new(4.0, 3.0, 0.0), 1.0, PlatformMotion::OnDemand);
    let mut game = Match::on(levels::furnished("lift", vec![lift], Vec::new()));
    let walker = game.spawn(SOLDIER, Vec3::Y * 4.0);
    game.run(seconds(2));
    assert!(game.position_of(walker).distance(Vec3::Y * 0.3) < 0.02);
    game.server().entity_mut(walker).unwrap().push(Vec3::Z * 9.0);
    game.run(seconds(2));
    let pushed = game.position_of(walker);
    assert!(pushed.z > 0.5);
    game.server().set_platform_open(0, true);
    game.run(seconds(2));
    assert!(game.position_of(walker).distance(pushed + Vec3::new(4.0, 3.0, 0.0)) < 0.02);
    game.server().set_platform_enabled(0, false);
    game.run(ms(650));
    assert!(game.position_of(walker).y < 0.02);
}

#[test]
fn one_that_a_script_moves_on_each_tick_stays_the_scripts_and_one_that_is_placed_once_falls() {
    let mut game = Match::on(levels::flat());
    let [carried, placed] = [0.0, 5.0].map(|x| game.spawn(SOLDIER, Vec3::X * x));
    game.server().entity_mut(placed).unwrap().set_position(Vec3::new(5.0, 3.0, 0.0));
    for tick in 1..=10u8 {
        game.server().entity_mut(carried).unwrap().set_position(Vec3::Y * f32::from(tick) / 2.0);
        game.tick();
    }
    game.run(seconds(1));
    assert!(game.position_of(carried) == Vec3::Y * 5.0 && game.position_of(placed).y < 0.02);
}

#[test]
fn one_walks_round_pillars_and_up_stairs_and_its_ghost_glides() {
    let mut game = Match::on(levels::arena()).link(Link::rtt_ms(100));
    let (player, goal) = (game.join(), Vec3::new(3.0, 1.5, -21.0));
    let walker = game.spawn(SOLDIER, Vec3::new(7.0, 0.01, 9.0));
    send(game.settle(), walker, goal);
    let mut last = game.drawn(player, walker);
    game.watch(player, seconds(7), |game| {
        let drawn = game.drawn(player, walker);
        assert!(std::mem::replace(&mut last, drawn).distance(drawn) < 0.3);
    });
    assert!(last.distance(goal) < 0.3 && game.server().entity(walker).unwrap().errand().is_none(), "{last}");
    assert_eq!([Report::Arrived, Report::Unreachable].map(|it| reports(&mut game, it)), [1, 0]);
}

#[test]
fn it_faces_where_it_goes_at_its_own_speed_until_it_is_stopped() {
    let mut game = Match::on(levels::flat());
    let walker = game.spawn(SOLDIER, Vec3::Y * 0.01);
    game.server().set_walking_speed(walker, Some(2.0)).unwrap();
    send(&mut game, walker, Vec3::NEG_X * 20.0);
    game.run(seconds(2));
    game.server().send_walker(walker, None).unwrap();
    game.run(seconds(2));
    assert!(game.position_of(walker).distance(Vec3::NEG_X * 4.0) < 0.3, "{}", game.position_of(walker));
    assert!((game.server().entity(walker).unwrap().aim().yaw().to_degrees() - 90.0).abs() < 10.0);
}

#[test]
fn a_shut_door_is_reported_and_waited_at_until_it_opens() {
    let mut game = Match::on(gated());
    let (walker, goal) = (game.spawn(SOLDIER, Vec3::new(10.0, 0.01, 10.0)), Vec3::new(10.0, 0.0, -10.0));
    send(&mut game, walker, goal);
    game.run(seconds(5));
    assert!(game.position_of(walker).distance(Vec3::X * 10.0) < 1.2, "{}", game.position_of(walker));
    assert_eq!([Report::Arrived, Report::Unreachable].map(|it| reports(&mut game, it)), [0, 1]);
    game.server().set_platform_open(0, true);
    game.run(seconds(6));
    assert!(game.position_of(walker).distance(goal) < 0.3 && reports(&mut game, Report::Arrived) == 1);
}

#[test]
fn a_goal_that_is_given_on_every_tick_is_reported_unreachable_once() {
    let mut game = Match::on(gated());
    let walker = game.spawn(SOLDIER, Vec3::new(10.0, 0.01, 10.0));
    game.each_tick(move |server| server.send_walker(walker, Some(Errand::To(Vec3::new(10.0, 0.0, -10.0)))).unwrap());
    game.run(seconds(5));
    assert_eq!(reports(&mut game, Report::Unreachable), 1);
}

#[test]
fn a_structure_that_is_spawned_in_its_way_is_walked_round() {
    let mut game = Match::on(levels::flat());
    let walker = game.spawn(SOLDIER, Vec3::new(0.0, 0.01, 10.0));
    send(&mut game, walker, Vec3::NEG_Z * 10.0);
    game.run(ms(500));
    (-2..=2i8).for_each(|it| _ = game.spawn(BARRICADE, Vec3::X * 4.0 * f32::from(it)));
    game.run(seconds(6));
    assert_eq!(reports(&mut game, Report::Arrived), 1);
}

#[test]
fn a_crowd_gets_through_a_door_and_all_arrive_at_one_point_without_heaping_up() {
    let mut game = Match::on(gated());
    let (all, goal) = (crowd(&mut game, 200, Vec3::new(0.0, 0.0, 8.0)), Vec3::new(8.0, 0.0, -14.0));
    game.server().set_platform_open(0, true);
    all.iter().for_each(|&walker| send(&mut game, walker, goal));
    game.run(seconds(35));
    let late = all.iter().filter(|&&walker| game.server().entity(walker).unwrap().errand().is_some());
    assert_eq!(late.map(|&walker| game.position_of(walker)).collect::<Vec<_>>(), []);
    assert_eq!([Report::Arrived, Report::Unreachable].map(|it| reports(&mut game, it)), [200, 0]);
    let places: Vec<_> = all.iter().map(|&walker| game.position_of(walker)).collect();
    for (index, place) in places.iter().enumerate() {
        assert!(place.distance(goal) < 11.0 && places[..index].iter().all(|it| it.distance(*place) > 0.5), "{place}");
    }
}

#[test]
fn two_crowds_that_meet_head_on_pass_each_other() {
    let mut game = Match::on(levels::flat());
    for z in [-12.0, 12.0] {
        for walker in crowd(&mut game, 60, Vec3::new(-10.0, 0.0, z)) {
            let goal = game.position_of(walker) - Vec3::Z * 2.0 * z;
            send(&mut game, walker, goal);
        }
    }
    game.run(seconds(12));
    assert_eq!(reports(&mut game, Report::Arrived), 120);
}

#[test]
fn a_follower_catches_up_each_time_and_gives_up_when_its_quarry_goes() {
    let mut game = Match::on(levels::arena());
    let (player, walker) = (game.join(), game.spawn(SOLDIER, Vec3::Y * 0.01));
    let quarry = game.server().entity(game.id(player)).unwrap().identity();
    game.server().send_walker(walker, Some(Errand::After(quarry, 0.5))).unwrap();
    for (place, times) in [(Vec3::new(-18.0, 0.0, 12.0), 1), (Vec3::new(0.0, 1.5, -20.0), 2)] {
        game.place(player, place);
        game.run(seconds(8));
        assert!((0.8..1.7).contains(&game.position_of(walker).distance(place)), "{}", game.position_of(walker));
        assert_eq!(reports(&mut game, Report::Arrived), times);
    }
    game.server().despawn(quarry.id);
    assert_eq!(reports(game.settle(), Report::Unreachable), 1);
}

#[test]
fn a_link_takes_it_up_a_cliff() {
    let floor = Platform { shape: Arc::new(levels::block([-20.0, -1.0, -20.0], [20.0, 0.0, 20.0])), ..levels::door() };
    let guide = NavGuide::new(&[], vec![[Vec3::new(-1.0, 0.0, 4.0), Vec3::new(1.0, 4.0, 4.0)]]).unwrap().into();
    let world = levels::block([0.0, 0.0, -9.0], [9.0, 4.0, 9.0]);
    let spec = LevelSpec { name: "cliff".into(), world, platforms: vec![floor], guide, ..LevelSpec::default() };
    let mut game = Match::on(Arc::new(Level::new(spec).unwrap()));
    let walker = game.spawn(SOLDIER, Vec3::new(-8.0, 0.01, 0.0));
    send(&mut game, walker, Vec3::new(6.0, 4.0, 0.0));
    game.run(seconds(6));
    assert_eq!(reports(&mut game, Report::Arrived), 1, "{}", game.position_of(walker));
}

#[test]
fn it_enters_triggers_once_it_has_been_sent_but_takes_no_pickup() {
    let triggers = [TriggerAction::Notify, TriggerAction::PickUp(5.0)].map(levels::zone).to_vec();
    let mut game = Match::on(levels::furnished("zones", Vec::new(), triggers));
    let walker = game.spawn(SOLDIER, Vec3::Y * 0.5);
    assert!(game.settle().referee().events.is_empty());
    send(&mut game, walker, Vec3::X * 5.0);
    game.run(seconds(2));
    assert_eq!(
        game.referee().events[..2],
        [ServerEvent::TriggerEntered(0, walker), ServerEvent::TriggerExited(0, walker)]
    );
    assert_eq!((game.referee().events.len(), reports(&mut game, Report::Arrived)), (3, 1));
}

#[test]
fn among_a_thousand_a_client_has_them_all_and_draws_the_nearest_where_they_are() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(60));
    let player = game.join();
    game.place(player, Vec3::new(-22.0, 0.0, 22.0));
    let all = [-20.0, 1.0].map(|x| crowd(&mut game, 500, Vec3::new(x, 0.0, -3.0))).concat();
    game.run(seconds(4));
    for &walker in &all {
        let goal = game.position_of(walker) - Vec3::Z * 18.0;
        game.server().set_walking_speed(walker, Some(3.0)).unwrap();
        send(&mut game, walker, goal);
    }
    game.run(seconds(2));
    let (eye, mut worst) = (game.position(player), [0.0f32; 2]);
    game.watch(player, seconds(1), |game| {
        for &walker in &all {
            let (truth, drawn) = (game.position_of(walker), game.drawn(player, walker));
            let worst = &mut worst[usize::from(truth.distance(eye) > 12.0)];
            *worst = worst.max(truth.distance(drawn));
        }
    });
    assert!(worst[0] < 0.7 && worst[1] < 2.5, "{worst:?}");
}
