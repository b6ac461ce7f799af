//! Rigid bodies on the server and as ghosts: scenes, the rules' calls, sleep, bytes, and all else that meets them.

use std::sync::Arc;

use glam::{Quat, Vec3};
use tickwire_physics::{Description, Freedom, Geometry, Joint, JointEnd, JointKind, Model, Pose};
use tickwire_session::{
    AreaFilter, AreaShape, BodyScene, EntityType, Errand, Game, Level, LevelSpec, PlacedBody, PlatformMotion,
    RigidBody, ServerEvent, TriggerAction,
};
use tickwire_sim::{BotMode, Placement};
use tickwire_testkit::garage::{self, BALL, CRATE, CRATE_SIZE, TRUCK, crate_at, pyramid, yard};
use tickwire_testkit::skirmish::{self, BARRICADE, DRONE, ROCKET, SOLDIER};
use tickwire_testkit::{Link, Match, Player, levels, ms, seconds};
use tickwire_wire::EntityId;

/// The height of the middle of a crate on the floor.
const LYING: f32 = CRATE_SIZE / 2.0;

fn change(game: &mut Match, id: EntityId, change: impl FnOnce(&mut RigidBody)) {
    game.server().change_body(id, change).unwrap();
}

fn heard(game: &mut Match, is_wanted: impl Fn(&ServerEvent) -> bool) -> usize {
    game.referee().events.iter().filter(|event| is_wanted(event)).count()
}

fn checked(spec: LevelSpec) -> Arc<Level> {
    Arc::new(Level::new(spec).unwrap())
}

#[track_caller]
fn assert_drawn_where_it_is(game: &mut Match, player: Player, id: EntityId) {
    let (drawn, pose) = (game.client(player).view(id).unwrap().placement, game.motion_of(id).pose);
    assert!(drawn.position.distance(pose.position) < 0.002, "{drawn:?} {pose:?}");
    assert!(drawn.rotation().dot(pose.rotation).abs() > 0.99999, "{drawn:?} {pose:?}");
}

/// The bytes of the snapshots that are sent while time passes, a tick.
fn bytes_a_tick(game: &mut Match, duration: std::time::Duration) -> f64 {
    let before = game.server().stats().clone();
    game.run(duration);
    let server = game.server();
    (server.stats().snapshot_bytes - before.snapshot_bytes) as f64 / (server.stats().ticks - before.ticks) as f64
}

#[test]
fn a_level_s_body_falls_and_sleeps_and_a_late_joiner_sees_it_where_the_others_do() {
    let mut tilted = crate_at(Vec3::Y * 3.0);
    tilted.motion.pose.rotation = Quat::from_rotation_z(0.6);
    let mut game = Match::with_bodies(yard(vec![tilted])).link(Link::rtt_ms(100));
    let early = game.join();
    let id = game.level_body(0);
    game.run_until("the crate to sleep", |game| game.is_asleep(id));
    assert!((game.position_of(id).y - LYING).abs() < 0.01);
    assert_eq!(heard(&mut game, |event| matches!(event, ServerEvent::Added(it) if it.id == id)), 1);
    let late = game.join();
    for player in [early, late] {
        assert_drawn_where_it_is(&mut game, player, id);
        let body = game.client(player).rigid_body(id).unwrap();
        assert_eq!((body.source().kind, body.source().index, body.is_asleep()), (None, 0, true));
    }
}

#[test]
fn a_stack_of_ten_stands_for_a_minute_and_sleeps() {
    let stack = (0..10u8).map(|floor| crate_at(Vec3::Y * (LYING + f32::from(floor) * CRATE_SIZE))).collect();
    let mut game = Match::with_bodies(yard(stack));
    let top = game.level_body(9);
    let start = game.position_of(top);
    game.run(seconds(60));
    assert!(game.position_of(top).distance(start) < 0.05, "{}", game.position_of(top));
    assert!((0..10).all(|index| game.is_asleep(game.level_body(index))));
}

#[test]
fn two_thousand_sleeping_bodies_cost_no_bits_and_no_steps() {
    let model = Arc::new(Model::new(Description { starts_asleep: true, ..garage::crate_description() }).unwrap());
    let costs = [1u16, 2000].map(|count| {
        let place =
            |index: u16| Vec3::new(f32::from(index % 50) * 0.9 - 22.0, LYING, f32::from(index / 50) * 0.81 - 23.0);
        let bodies = (0..count).map(|index| PlacedBody::new("crate", model.clone(), Pose::at(place(index))));
        let mut game = Match::with_bodies(yard(bodies.collect())).link(Link::rtt_ms(100));
        let player = game.join();
        game.run_until("every crate", |game| {
            game.client(player).views().iter().filter(|view| view.is_relevant).count() == usize::from(count) + 1
        });
        game.strafe(player, seconds(2));
        let bytes = bytes_a_tick(&mut game, seconds(4));
        assert_eq!((game.server().stats().bodies_stepped, game.stats(player).bodies_predicted), (0, 0));
        bytes
    });
    println!("bytes a tick among 1 and 2,000 sleeping bodies: {costs:.1?}");
    // The count of the entities that a snapshot passes over is a longer number.
    assert!(costs[1] < costs[0] + 3.5, "{costs:?}");
}

#[test]
fn a_moving_body_averages_at_most_twelve_bytes() {
    const COUNT: u8 = 60;
    let place = |index: u8| Vec3::new(f32::from(index % 10) * 3.0 - 14.0, LYING, f32::from(index / 10) * -3.0);
    let mut game = Match::with_bodies(yard((0..COUNT).map(|index| crate_at(place(index))).collect()));
    game = game.link(Link::rtt_ms(100));
    let player = game.join();
    game.run(seconds(2));
    let idle = bytes_a_tick(&mut game, seconds(1));

    // Each is kicked at a corner as soon as it has come to rest, so that it flies, tumbles and slides.
    let (ids, mut random): (Vec<_>, _) =
        ((0..COUNT.into()).map(|index| game.level_body(index)).collect(), fastrand::Rng::with_seed(3));
    game.each_tick(move |server| {
        for &id in &ids {
            let mut any = || 2.0 * random.f32() - 1.0;
            let motion = server.rigid_body(id).unwrap().motion();
            if motion.linear_velocity.length() < 0.05 && motion.angular_velocity.length() < 0.1 {
                let (impulse, offset) = (Vec3::new(any(), 1.5, any()) * 60.0, Vec3::new(any(), any(), any()) * 0.3);
                server.change_body(id, |body| body.apply_impulse(impulse, Some(offset)));
            }
        }
    });
    game.run(seconds(2));
    let each = (bytes_a_tick(&mut game, seconds(4)) - idle) / f64::from(COUNT);
    let plain = usize::from(game.server().game().plain_body().unwrap());
    let bits: Vec<_> = game.client(player).bits_of_type(plain).map(|(name, bits)| (name.to_owned(), bits)).collect();
    println!("a tumbling body takes {each:.1} B a tick at 100 ms: {bits:?}");
    assert!(each <= 12.0, "{each}");
}

#[test]
fn a_game_that_could_have_bodies_sends_the_same_bytes_without_any() {
    let mut could = skirmish::spec();
    could.types.push(EntityType::plain_body());
    let [without, with] = [skirmish::spec(), could].map(|spec| {
        let mut game = Match::on(levels::arena()).playing(spec).link(Link::rtt_ms(60));
        let player = game.join();
        game.add_bots(4, BotMode::Roam);
        game.strafe(player, seconds(2));
        assert!(!game.client(player).stage().unwrap().has_bodies());
        game.server().stats().snapshot_bytes
    });
    assert_eq!(without, with);
}

#[test]
fn the_rules_strike_push_spin_freeze_and_teleport_a_body() {
    let mut game = Match::with_bodies(levels::flat());
    let ball = game.spawn(BALL, Vec3::Y * 50.0);
    change(&mut game, ball, |body| body.apply_impulse(Vec3::X * 30.0, Some(Vec3::Y)));
    let motion = game.motion_of(ball);
    assert!(motion.linear_velocity == Vec3::X * 3.0 && motion.angular_velocity.z < -1.0, "{motion:?}");

    change(&mut game, ball, |body| body.apply_force(Vec3::Z * 600.0, None));
    game.run(ms(200));
    assert!((game.motion_of(ball).linear_velocity.z - 1.0).abs() < 0.06, "a force lasts for one tick");

    let before = game.motion_of(ball);
    change(&mut game, ball, |body| {
        body.apply_impulse(Vec3::NAN, None);
        body.apply_force(Vec3::INFINITY, Some(Vec3::X));
        body.set_position(Vec3::NAN);
        body.set_rotation(Quat::from_xyzw(0.0, 0.0, 0.0, 0.0));
    });
    assert_eq!(game.motion_of(ball), before);

    change(&mut game, ball, |body| body.set_frozen(true));
    game.run(ms(500));
    assert_eq!(game.position_of(ball), before.pose.position);
    change(&mut game, ball, |body| body.set_frozen(false));
    game.teleport(ball, Vec3::new(5.0, 2.0, 0.0));
    game.run_until("the ball to sleep", |game| game.is_asleep(ball));
    assert!(game.position_of(ball).distance(Vec3::new(5.0, 1.0, 0.0)) < 0.02);
}

#[test]
fn what_lies_on_something_falls_when_that_goes() {
    let takers: [fn(&mut Match, EntityId); 3] = [
        |game, id| _ = game.server().despawn(id),
        |game, id| game.teleport(id, Vec3::new(9.0, LYING, 0.0)),
        |game, id| game.server().entity_mut(id).unwrap().set_alive(false),
    ];
    for (kind, foot, top) in [(CRATE, LYING, CRATE_SIZE), (BARRICADE, 0.0, 2.0)] {
        for take_away in takers {
            let mut game = Match::with_bodies(levels::flat());
            let (support, load) = (game.spawn(kind, Vec3::Y * foot), game.spawn(CRATE, Vec3::Y * (top + LYING + 0.01)));
            game.run_until("the load to sleep", |game| game.is_asleep(load));
            assert!(game.position_of(load).y > top);
            take_away(&mut game, support);
            game.run(seconds(2));
            assert!(game.position_of(load).y < LYING + 0.02, "{kind}");
        }
    }
}

#[test]
fn contacts_begin_and_end_once_and_outlast_sleep() {
    let mut game = Match::with_bodies(yard(vec![crate_at(Vec3::Y * LYING)]));
    let (under, id) = (game.level_body(0), game.spawn(CRATE, Vec3::Y * 1.5));
    game.run_until("the crate to sleep", |game| game.is_asleep(id));
    assert_eq!(game.server().contacts_of(id).map(|touch| touch.other.unwrap().id).collect::<Vec<_>>(), [under]);
    game.server().despawn(under);
    game.run(seconds(2));
    let story = game.referee().events.iter().filter_map(|event| match event {
        ServerEvent::ContactBegan(touch) => Some((true, touch.body.id, touch.other.map(|it| it.id))),
        ServerEvent::ContactEnded(touch) => Some((false, touch.body.id, touch.other.map(|it| it.id))),
        _ => None,
    });
    assert_eq!(story.collect::<Vec<_>>(), [(true, id, Some(under)), (false, id, Some(under)), (true, id, None)]);
}

#[test]
fn a_body_that_falls_out_of_the_level_is_reported_once_and_can_be_brought_back() {
    let mut game = Match::with_bodies(levels::flat());
    let id = game.spawn(CRATE, Vec3::X * 40.0);
    game.run(seconds(12));
    assert_eq!(heard(&mut game, |event| matches!(event, ServerEvent::BodyLost(it) if it.id == id)), 1);
    assert!(game.is_asleep(id));
    game.teleport(id, Vec3::Y * 2.0);
    game.run(seconds(2));
    assert!((game.position_of(id).y - LYING).abs() < 0.02);

    let deep = game.spawn(CRATE, Vec3::Y * -500.0);
    game.run(seconds(1));
    assert_eq!(heard(&mut game, |event| matches!(event, ServerEvent::BodyLost(it) if it.id == deep)), 1);
}

#[test]
fn a_body_that_is_put_below_the_level_is_reported_each_time_but_not_for_being_woken() {
    let model = Arc::new(Model::new(Description { starts_asleep: true, ..garage::crate_description() }).unwrap());
    let mut game = Match::with_bodies(yard(vec![PlacedBody::new("deep", model, Pose::at(Vec3::Y * -500.0))]));
    let lost = |game: &mut Match| {
        game.run(ms(200));
        heard(game, |event| matches!(event, ServerEvent::BodyLost(_)))
    };
    assert_eq!(lost(&mut game), 1);
    let id = game.spawn(CRATE, Vec3::Y * LYING);
    game.run(seconds(1));
    for (depth, count) in [(300.0, 2), (400.0, 3)] {
        game.teleport(id, Vec3::NEG_Y * depth);
        assert_eq!(lost(&mut game), count);
        change(&mut game, id, |body| body.set_sleeping(false));
        assert_eq!(lost(&mut game), count);
    }
}

#[test]
fn moving_a_truck_takes_its_trailer_along_also_in_the_tick_of_its_spawn() {
    for wait in [0, 1000] {
        let mut game = Match::with_bodies(levels::flat());
        let truck = game.spawn(TRUCK, Vec3::ZERO);
        let trailer = EntityId(truck.0 + 1);
        if wait > 0 {
            game.run(ms(wait));
        }
        let to = game.position_of(truck) + Vec3::X * 5.0;
        game.server().entity_mut(truck).unwrap().set_position(to);
        game.run(ms(250));
        for (id, z) in [(truck, 0.0), (trailer, -4.0)] {
            let motion = game.motion_of(id);
            assert!(motion.pose.position.with_y(0.0).distance(Vec3::new(5.0, 0.0, z)) < 0.1, "{motion:?}");
            assert!(motion.linear_velocity.length() < 1.0, "{motion:?}");
        }
    }
}

#[test]
fn a_carried_body_is_thrown_by_an_impulse_just_before_or_after_it_is_let_go() {
    let mut spec = garage::spec();
    spec.types[usize::from(CRATE)].attachable = true;
    let mut game = Match::on(levels::flat()).playing(spec);
    let (carrier, id) = (game.spawn(DRONE, Vec3::Y * 5.0), game.spawn(CRATE, Vec3::X * 5.0));
    for is_struck_first in [true, false] {
        game.server().attach(id, carrier, None, Placement::new(Vec3::NEG_Z * 2.0, 0.0)).unwrap();
        game.run(ms(500));
        for strikes in [is_struck_first, !is_struck_first] {
            match strikes {
                true => change(&mut game, id, |body| body.apply_impulse(Vec3::NEG_Z * 200.0, None)),
                false => game.server().entity_mut(id).unwrap().detach(),
            }
        }
        game.run(ms(100));
        assert!((game.motion_of(id).linear_velocity.z + 10.0).abs() < 0.3 && game.position_of(id).z < -2.7);
    }
}

#[test]
fn a_car_on_its_roof_has_no_wheel_on_the_ground() {
    let mut spec = garage::spec();
    let mut scene = BodyScene::clone(spec.types[usize::from(garage::CAR)].body.as_ref().unwrap());
    let mut description = scene.bodies[0].model.description().clone();
    description.wheels.iter_mut().for_each(|wheel| wheel.radius = 0.5);
    scene.bodies[0].model = Arc::new(Model::new(description).unwrap());
    spec.types[usize::from(garage::CAR)].body = Some(Arc::new(scene));
    let mut game = Match::on(levels::flat()).playing(spec);
    let car = game.spawn(garage::CAR, Vec3::ZERO);
    let grounded = |game: &mut Match| {
        game.run(seconds(2));
        (0..4).filter(|&index| game.server().wheel(car, index).unwrap().ground.is_some()).count()
    };
    assert_eq!(grounded(&mut game), 4);
    let on_roof = Placement::oriented(Vec3::Y * 0.31, Quat::from_rotation_z(std::f32::consts::PI));
    game.server().entity_mut(car).unwrap().teleport(on_roof);
    assert_eq!(grounded(&mut game), 0);
    assert!((game.position_of(car).y - 0.3).abs() < 0.03, "{:?}", game.motion_of(car));
}

/// A door 2 m wide, on a hinge at its left edge.
fn door() -> BodyScene {
    let model = Arc::new(Model::new(Description::of(Geometry::Box { size: Vec3::new(2.0, 2.0, 0.1) }, 20.0)).unwrap());
    let upright = |position| Pose { position, rotation: Quat::from_rotation_x(std::f32::consts::FRAC_PI_2) };
    let ends = [(Some(0), Vec3::NEG_X), (None, Vec3::Y * 1.2)].map(|(body, at)| JointEnd { body, frame: upright(at) });
    BodyScene {
        bodies: vec![PlacedBody::new("door", model, Pose::at(Vec3::new(1.0, 1.2, 0.0)))],
        joints: vec![Joint { ends, kind: JointKind::Hinge(Freedom::default()), collides: false }],
    }
}

#[test]
fn a_door_swings_on_its_hinge_in_a_level_and_wherever_it_is_spawned_or_teleported() {
    let mut spec = garage::spec();
    spec.types.push(EntityType { name: "door".into(), body: Some(Arc::new(door())), ..EntityType::default() });
    let kind = spec.types.len() as u8 - 1;
    let level = checked(LevelSpec { bodies: door(), ..garage::yard_spec("doors", Vec::new()) });
    let mut game = Match::on(level).playing(spec).link(Link::rtt_ms(150));
    let player = game.join();
    let [spawned, moved] = [8.0, 14.0].map(|x| game.spawn(kind, Vec3::X * x));
    game.tick();
    game.teleport(moved, Vec3::new(-9.0, 1.2, 0.0));
    for (id, hinge) in [(game.level_body(0), 0.0), (spawned, 8.0), (moved, -10.0)] {
        game.place(player, Vec3::new(hinge + 1.5, 0.0, 2.0));
        game.walk(player, glam::Vec2::Y, ms(700));
        let pose = game.motion_of(id).pose;
        assert!(pose.point(Vec3::NEG_X).distance(Vec3::new(hinge, 1.2, 0.0)) < 0.03, "{pose:?}");
        assert!(pose.position.z < -0.3 && game.position(player).z < -0.5, "{pose:?}");
    }
    assert_eq!((game.stats(player).corrections, game.stats(player).body_corrections), (0, 0));
}

#[test]
fn a_trailer_comes_is_teleported_and_goes_with_its_truck() {
    let mut game = Match::with_bodies(levels::flat());
    let player = game.join();
    let truck = game.spawn(TRUCK, Vec3::ZERO);
    let trailer = EntityId(truck.0 + 1);
    game.settle();
    let source = game.client(player).rigid_body(trailer).unwrap().source();
    assert_eq!((source.kind, source.index, source.first), (Some(TRUCK), 1, truck));
    let to = Placement::new(Vec3::new(10.0, 0.7, 0.0), std::f32::consts::FRAC_PI_2);
    game.server().entity_mut(truck).unwrap().teleport(to);
    game.settle();
    assert!(game.position_of(trailer).with_y(0.0).distance(Vec3::X * 6.0) < 0.1, "{}", game.position_of(trailer));
    game.server().despawn(truck);
    game.settle();
    assert!(game.client(player).view(trailer).is_none());
    assert_eq!(heard(&mut game, |event| matches!(event, ServerEvent::Removed(it) if it.id == trailer)), 1);
}

#[test]
fn a_body_of_a_level_takes_the_type_that_it_names() {
    let typed = PlacedBody { kind: Some("ball".into()), ..crate_at(Vec3::Y * LYING) };
    let game = Match::with_bodies(yard(vec![crate_at(Vec3::ONE), typed]));
    let kinds = [0, 1].map(|index| game.server().level_body(index).unwrap().kind);
    assert_eq!(kinds, [game.server().game().plain_body().unwrap(), BALL]);
}

#[test]
fn a_type_with_a_body_and_a_movement_is_refused_with_its_remedy() {
    let mut spec = garage::spec();
    spec.types[usize::from(BALL)].movement = Some(Default::default());
    let error = Game::new(spec).unwrap_err().to_string();
    assert!(error.contains("\"ball\"") && error.contains("clear its movement"), "{error}");
}

#[test]
fn a_rocket_blows_a_pyramid_apart_and_every_screen_ends_alike() {
    let mut game = Match::with_bodies(yard(pyramid(Vec3::ZERO, 4))).link(Link::rtt_ms(100).loss(0.02));
    let (shooter, other) = (game.join(), game.join());
    game.place(shooter, Vec3::Z * 10.0);
    let ids: Vec<_> = (0..10).map(|index| game.level_body(index)).collect();
    let before: Vec<_> = ids.iter().map(|&id| game.position_of(id)).collect();
    game.wield(shooter, ROCKET);
    game.run(ms(200));
    game.fire_at(shooter, Vec3::new(0.3, 0.5, 0.0));
    game.run(seconds(2));
    game.run_until("all to sleep", |game| ids.iter().all(|&id| game.is_asleep(id)));
    game.settle();
    assert!(ids.iter().zip(before).filter(|&(&id, was)| game.position_of(id).distance(was) > 1.0).count() >= 4);
    for player in [shooter, other] {
        ids.iter().for_each(|&id| assert_drawn_where_it_is(&mut game, player, id));
    }
}

#[test]
fn a_lift_carries_a_crate_which_is_drawn_on_it() {
    let lift = levels::slab(Vec3::Y * 4.0, 2.0, PlatformMotion::OnDemand);
    let spec = garage::yard_spec("lift", vec![crate_at(Vec3::Y * (0.3 + LYING))]);
    let mut game = Match::with_bodies(checked(LevelSpec { platforms: vec![lift], ..spec })).link(Link::rtt_ms(200));
    let (player, id) = (game.join(), game.level_body(0));
    game.place(player, Vec3::Z * 6.0);
    game.server().set_platform_open(0, true);
    game.run(ms(900));
    game.watch(player, ms(900), |game| {
        let over = game.drawn(player, id).y - game.client(player).platform(0).unwrap().position.y;
        assert!((over - 0.3 - LYING).abs() < 0.06, "{over}");
    });
    game.run(seconds(2));
    assert!((game.position_of(id).y - 4.3 - LYING).abs() < 0.02);
}

#[test]
fn areas_notice_any_body_and_triggers_those_of_the_game_s_own_types() {
    let pad = levels::zone(TriggerAction::Launch(Vec3::new(6.0, 8.0, 0.0)));
    let spec = garage::yard_spec("pad", vec![crate_at(Vec3::new(0.0, 4.0, 0.5))]);
    let mut game = Match::with_bodies(checked(LevelSpec { triggers: vec![pad], ..spec }));
    let sensor = game.server().spawn(DRONE, None, Placement::default()).unwrap();
    let area = game.server().add_area(sensor, AreaFilter { mask: 1, layers: 0, field: None }).unwrap();
    game.server().set_area_shapes(area, vec![AreaShape { points: vec![Vec3::Y * 0.4], radius: 2.0, is_off: false }]);
    let typed = game.spawn(CRATE, Vec3::new(0.0, 4.0, -0.5));
    game.run(seconds(3));
    assert_eq!(heard(&mut game, |event| matches!(event, ServerEvent::AreaEntered(..))), 2);
    let of_triggers =
        |event: &&ServerEvent| matches!(event, ServerEvent::TriggerEntered(..) | ServerEvent::TriggerExited(..));
    let story: Vec<_> = game.referee().events.iter().filter(of_triggers).cloned().collect();
    assert_eq!(story, [ServerEvent::TriggerEntered(0, typed), ServerEvent::TriggerExited(0, typed)]);
    assert!(game.position_of(typed).x > 6.0 && game.position_of(game.level_body(0)).x.abs() < 0.1);
}

#[test]
fn a_walker_shoves_a_light_crate_aside_and_goes_round_a_heavy_wall() {
    let wall = Model::new(Description::of(Geometry::Box { size: Vec3::new(6.0, 2.0, 1.0) }, 5000.0)).unwrap();
    let wall = PlacedBody::new("wall", Arc::new(wall), Pose::at(Vec3::Y));
    for body in [crate_at(Vec3::new(0.1, LYING, 0.0)), wall] {
        let mut game = Match::with_bodies(yard(vec![body]));
        let walker = game.spawn(SOLDIER, Vec3::Z * 6.0);
        game.run(seconds(1));
        game.server().send_walker(walker, Some(Errand::To(Vec3::Z * -6.0))).unwrap();
        let took = game.run_until("the walker to arrive", |game| game.position_of(walker).z < -5.5);
        assert!(took < seconds(6), "{took:?}");
    }
}

#[test]
fn a_change_of_level_replaces_the_bodies() {
    let mut game = Match::with_bodies(yard(pyramid(Vec3::ZERO, 3))).link(Link::rtt_ms(100));
    let player = game.join();
    game.drive_off(player, TRUCK, Vec3::X * 8.0);
    game.change_level(checked(garage::yard_spec("next", vec![crate_at(Vec3::Y * 2.0)])));
    game.run(seconds(4));
    assert_eq!(game.client(player).views().len(), 2);
    let id = game.level_body(0);
    assert_drawn_where_it_is(&mut game, player, id);
    assert!(game.server().level_body(1).is_none() && game.is_asleep(id));
}

#[test]
fn a_client_whose_level_has_other_bodies_is_refused() {
    let mut game = Match::with_bodies(yard(pyramid(Vec3::ZERO, 2)));
    let guest = game.knock(tickwire_testkit::Guest { level: Some(yard(pyramid(Vec3::ZERO, 3))), ..Default::default() });
    game.run_until("the refusal", |game| game[guest].farewell().is_some());
}
