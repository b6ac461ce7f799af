//! Control is a relation: a player may steer another entity in place of its character, and so may a brain.

use glam::{Vec2, Vec3};
use tickwire_session::{BuiltInButtons, ClientEvent, Control, Role};
use tickwire_sim::{BotMode, Placement};
use tickwire_testkit::skirmish::{self, AMMO, DRONE, ORDERS, ROCKET, SOLDIER};
use tickwire_testkit::{Link, Match, Player, levels, ms, seconds};
use tickwire_wire::{Button, EntityId, Reason, Value};

const LINK: Link = Link::rtt_ms(150);

/// Has a player steer a new soldier that nobody owns.
fn take_over(game: &mut Match, player: Player, at: Vec3) -> EntityId {
    let puppet = game.spawn(SOLDIER, at + Vec3::Y * 0.01);
    game.server().steer(game.id(player), Some(puppet)).unwrap();
    game.settle();
    puppet
}

fn role(game: &mut Match, player: Player, id: EntityId) -> Role {
    game.client(player).view(id).unwrap().role
}

#[test]
fn a_steered_entity_is_predicted_exactly_while_the_character_stands_by() {
    let mut game = Match::on(levels::flat()).link(LINK);
    let player = game.join();
    let id = game.id(player);
    let puppet = game.server().spawn(SOLDIER, None, Placement::new(Vec3::new(5.0, 0.01, 0.0), 1.0)).unwrap().id;
    game.settle().teleport(id, Vec3::new(-5.0, 3.0, 0.0));
    game.server().steer(id, Some(puppet)).unwrap();
    game.settle();
    assert_eq!([id, puppet].map(|each| role(&mut game, player, each)), [Role::Ghost, Role::Predictive]);
    assert!((game.input(player).aim().0 - 1.0).abs() < 0.001, "the player looks the way that it faced");

    game.tap(player, skirmish::dash_button());
    game.input(player).set_button(Button::FIRE, true);
    game.walk(player, Vec2::Y, seconds(1));
    game.input(player).set_button(Button::FIRE, false);
    game.settle();
    assert!(game.position_of(puppet).x < 1.0 && game.drawn(player, puppet) == game.position_of(puppet));
    assert!(game.position(player).distance(Vec3::NEG_X * 5.0) < 0.05, "the character has only fallen");
    assert_eq!([id, puppet].map(|each| game.shown_field(player, each, AMMO)), [30, 20].map(Value::Int));
    assert_eq!(game.count(player, |event| matches!(event, ClientEvent::Fired(_))), 10);
    assert_eq!(game.count(player, |event| matches!(event, ClientEvent::ShotCancelled(_))), 0);

    game.server().steer(id, None).unwrap();
    game.settle().walk(player, Vec2::X, ms(500));
    assert_eq!([id, puppet].map(|each| role(&mut game, player, each)), [Role::Predictive, Role::Ghost]);
    assert!(game.position(player).x > -4.0);
    assert_eq!(game.stats(player).corrections, 0);
}

#[test]
fn its_shots_are_rewound_to_what_its_player_saw() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(200));
    let (shooter, target) = (game.join(), game.join());
    game.place(shooter, Vec3::Z * 20.0);
    game.place(target, Vec3::NEG_Z * 10.0);
    let puppet = take_over(&mut game, shooter, Vec3::ZERO);
    game.strafe(target, ms(1500));
    for _ in 0..3 {
        game.fire_at_drawn(shooter, target);
        game.run(ms(150));
    }
    assert_eq!(game.settle().hits_on(target), 3);
    assert!(game.referee().shots().iter().all(|shot| shot.shooter.id == puppet));
    assert_eq!(game.stats(shooter).shots_confirmed, 3);
}

#[test]
fn a_projectile_fired_just_before_the_steering_ends_is_drawn_once_and_never_cancelled() {
    let mut game = Match::on(levels::flat()).link(LINK);
    let player = game.join();
    let (id, puppet) = (game.id(player), take_over(&mut game, player, Vec3::ZERO));
    game.wield(player, ROCKET);
    game.run(ms(300));
    game.tap(player, Button::FIRE);
    game.run(ms(150));
    game.server().despawn(puppet);
    game.run(seconds(2));
    let is_shot = |event: &ClientEvent| matches!(event, ClientEvent::Fired(_) | ClientEvent::ShotCancelled(_));
    assert_eq!(game.count(player, is_shot), 1);
    assert_eq!((game.client(player).steered(), role(&mut game, player, id)), (Some(id), Role::Predictive));
}

#[test]
fn relevance_and_detail_follow_it_for_its_player_and_a_spectator_alone() {
    let mut spec = skirmish::spec();
    spec.types[usize::from(DRONE)].relevance_distance = Some(10.0);
    let mut game = Match::on(levels::flat()).link(LINK).playing(spec);
    let [player, spectator, other] = [(); 3].map(|()| game.join());
    [player, spectator, other]
        .into_iter()
        .zip(0..)
        .for_each(|(each, z)| game.place(each, Vec3::new(-20.0, 0.0, 2.0 * z as f32)));
    let (id, far) = (game.id(player), game.spawn(DRONE, Vec3::X * 22.0));
    game.server().watch(game.id(spectator), Some(id)).unwrap();
    let puppet = game.spawn(SOLDIER, Vec3::X * 20.0);
    game.set_field(puppet, AMMO, Value::Int(7));
    game.set_field(puppet, ORDERS, Value::Text("hide".into()));
    let knows = |game: &mut Match, viewer| {
        let sees_far = game.client(viewer).view(far).unwrap().is_relevant;
        (sees_far, game.shown_field(viewer, puppet, AMMO) == Value::Int(7))
    };
    assert_eq!(knows(game.settle(), player), (false, false));
    game.server().steer(id, Some(puppet)).unwrap();
    game.settle();
    assert_eq!(
        [player, spectator, other].map(|each| knows(&mut game, each)),
        [(true, true), (true, true), (false, false)]
    );
    let orders = [player, spectator, other].map(|each| game.shown_field(each, puppet, ORDERS));
    assert_eq!(orders, ["hide", "hide", ""].map(|text| Value::Text(text.into())));
    assert_eq!(game.client(spectator).focus(), Some(puppet));
    game.server().steer(id, None).unwrap();
    assert_eq!(knows(game.settle(), player), (false, false));
}

#[test]
fn it_is_held_through_an_outage_and_steered_again_after_it() {
    let mut game = Match::on(levels::flat()).link(LINK);
    let player = game.join();
    let (id, puppet) = (game.id(player), take_over(&mut game, player, Vec3::ZERO));
    game[player].joined.set_link(LINK.loss(1.0));
    game.run(seconds(15));
    assert!(game.server().is_absent(id));
    game[player].joined.set_link(LINK);
    game.run_until("the player to be back", |game| game.client(player).view(puppet).is_some());
    game.settle().walk(player, Vec2::Y, seconds(1));
    assert_eq!(role(&mut game, player, puppet), Role::Predictive);
    assert!(game.position_of(puppet).z < -3.0);
}

#[test]
fn an_entity_has_one_driver_at_a_time_and_none_once_that_leaves() {
    let mut game = Match::on(levels::flat()).link(LINK);
    let (anna, ben) = (game.join(), game.join());
    let (puppet, ids) = (take_over(&mut game, anna, Vec3::ZERO), [anna, ben].map(|each| game.id(each)));
    game.server().steer(ids[1], Some(puppet)).unwrap();
    game.settle();
    assert_eq!([anna, ben].map(|each| game.client(each).steered()), [Some(ids[0]), Some(puppet)]);
    game.client(ben).leave(Reason::new("Bye."));
    assert_eq!(game.settle().server().entity(puppet).unwrap().control(), Control::Nobody);
}

#[test]
fn a_bot_a_handed_over_player_and_a_brain_of_its_own_each_steer_an_entity() {
    let mut game = Match::on(levels::flat());
    let (human, bot) = (game.join(), game.add_bots(1, BotMode::Idle)[0]);
    let (id, starts) = (game.id(human), [-6.0, 0.0, 6.0].map(|x| Vec3::new(x, 0.01, 0.0)));
    let puppets = starts.map(|start| game.spawn(SOLDIER, start));
    let mut server = game.server();
    server.steer(bot, Some(puppets[0])).unwrap();
    server.steer(id, Some(puppets[1])).unwrap();
    server.set_ai(id, Some(BotMode::Idle)).unwrap();
    server.set_brain(puppets[2], Some(BotMode::Idle)).unwrap();
    let goals = starts.map(|start| start + Vec3::NEG_Z * 8.0);
    puppets.into_iter().zip(goals).for_each(|(puppet, goal)| server.brain(puppet).unwrap().set_goal(Some(goal)));
    drop(server);
    game.run(seconds(4));
    for (puppet, goal) in puppets.into_iter().zip(goals) {
        assert!(game.drawn(human, puppet).distance(goal) < 1.0, "{}", game.position_of(puppet));
    }
}
