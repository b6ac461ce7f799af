//! Entities that others carry.

use glam::{Vec2, Vec3};
use tickwire_session::{AttachError, GameSpec};
use tickwire_sim::Placement;
use tickwire_testkit::skirmish::{self, BARRICADE, DRONE, PISTOL};
use tickwire_testkit::{Link, Match, Player, levels, ms, seconds};
use tickwire_wire::EntityId;

fn spec() -> GameSpec {
    let mut spec = skirmish::spec();
    spec.types.iter_mut().for_each(|kind| kind.attachable = true);
    spec.types[usize::from(DRONE)].free_rotation = true;
    spec
}

fn game(spec: GameSpec) -> Match {
    Match::on(levels::flat()).playing(spec).link(Link::rtt_ms(150))
}

fn attach(game: &Match, id: EntityId, carrier: EntityId, offset: Vec3) -> Result<(), AttachError> {
    game.server().attach(id, carrier, None, Placement::new(offset, 0.0))
}

fn drawn(game: &mut Match, viewer: Player, id: EntityId) -> Placement {
    game.client(viewer).view(id).unwrap().placement
}

fn gets(game: &mut Match, viewer: Player, id: EntityId) -> bool {
    game.client(viewer).view(id).is_some_and(|view| view.is_relevant)
}

#[test]
fn a_chain_is_drawn_on_its_carrier_in_every_frame_of_every_screen_and_blocks_nothing() {
    let mut game = game(spec());
    let carrier = game.join();
    game.place(carrier, Vec3::Z * 20.0);
    let (id, lamp, shield) = (game.id(carrier), game.spawn(DRONE, Vec3::X), game.spawn(BARRICADE, Vec3::X * 9.0));
    attach(&game, lamp, shield, Vec3::Y * 2.0).unwrap();
    attach(&game, shield, id, Vec3::NEG_Z * 0.7).unwrap();
    let late = game.join();
    game.place(late, Vec3::X * 15.0);
    let corrections = game.settle().stats(carrier).corrections;
    game.input(carrier).set_direction(Vec2::Y);
    for viewer in [carrier, late] {
        game.watch(viewer, seconds(1), |game| {
            let wanted = drawn(game, viewer, id).to_world(Vec3::new(0.0, 2.0, -0.7));
            assert!(drawn(game, viewer, lamp).position.distance(wanted) < 0.001);
        });
    }
    assert!(game.position(carrier).distance(Vec3::Z * 20.0) > 8.0);
    assert!((game.position_of(lamp) - game.position(carrier)).abs_diff_eq(Vec3::new(0.0, 2.0, -0.7), 0.01));
    assert_eq!(game.stats(carrier).corrections, corrections);
}

#[test]
fn what_is_on_a_bone_is_where_the_server_has_it_and_is_hit_where_it_is_drawn() {
    let mut game = game(spec());
    let (carrier, shooter) = (game.join(), game.join());
    game.place(carrier, Vec3::X * -10.0);
    game.place(shooter, Vec3::Z * 10.0);
    let (id, shield) = (game.id(carrier), game.spawn(BARRICADE, Vec3::X * 9.0));
    let bone = spec().types[0].rig.as_ref().unwrap().bone_names()[3].clone();
    game.server().attach(shield, id, Some(&bone), Placement::default()).unwrap();
    [carrier, shooter].into_iter().for_each(|player| game.wield(player, PISTOL));
    game.input(carrier).set_direction(Vec2::X);
    game.run(ms(500));
    game.watch(shooter, ms(500), |game| {
        let view = game.client(shooter).view(shield).unwrap();
        assert!(view.placement.position.y > 0.5 && view.placement.position.distance(view.seen().position()) < 0.02);
    });
    let edge = drawn(&mut game, shooter, shield).to_world(Vec3::new(-1.8, 1.0, 0.0));
    game.fire_at(shooter, edge);
    game.fire_at(carrier, Vec3::new(0.0, 30.0, 0.0));
    let targets: Vec<_> =
        game.settle().referee().shots().iter().map(|it| (it.shooter.id == id, it.contact.target)).collect();
    assert!(targets.contains(&(false, Some(shield))) && targets.contains(&(true, None)), "{targets:?}");
}

#[test]
fn a_passenger_is_predicted_on_its_carrier_and_left_there_when_that_goes() {
    let mut game = game(spec());
    let player = game.join();
    let (id, cart) = (game.id(player), game.spawn(BARRICADE, Vec3::X * -15.0));
    attach(&game, id, cart, Vec3::Y).unwrap();
    game.each_tick(move |server| {
        server.entity_mut(cart).into_iter().for_each(|cart| cart.set_position(cart.body().position + Vec3::X * 0.05));
    });
    game.input(player).set_direction(Vec2::Y);
    game.run(seconds(1));
    let corrections = game.stats(player).corrections;
    game.watch(player, seconds(2), |game| {
        assert!((game.drawn(player, id) - game.drawn(player, cart)).abs_diff_eq(Vec3::Y, 0.001));
    });
    assert_eq!(game.stats(player).corrections, corrections);
    game.input(player).set_direction(Vec2::ZERO);
    game.run(ms(300));
    let last = game.position_of(cart);
    game.server().despawn(cart);
    assert!(game.settle().position(player).distance(last) < 0.1);
}

#[test]
fn nobody_gets_what_a_hidden_or_distant_entity_carries_unless_the_rules_say_so() {
    let mut spec = spec();
    spec.types[0].relevance_distance = Some(10.0);
    let mut game = game(spec);
    let (carrier, enemy) = (game.join(), game.join());
    let (id, enemy_id, flag) = (game.id(carrier), game.id(enemy), game.spawn(DRONE, Vec3::X));
    for (entity, team) in [(id, 1), (enemy_id, 2), (flag, 2)] {
        game.server().entity_mut(entity).unwrap().team = team;
    }
    attach(&game, flag, id, Vec3::Y).unwrap();
    game.place(enemy, Vec3::ZERO);
    for (distance, team_only, is_sent) in [(5.0, false, true), (20.0, false, false), (5.0, true, false)] {
        game.server().entity_mut(id).unwrap().exposure.team_only = team_only;
        game.place(carrier, Vec3::X * distance);
        assert_eq!((gets(game.settle(), enemy, flag), gets(&mut game, carrier, flag)), (is_sent, true));
    }
    game.server().entity_mut(flag).unwrap().exposure.set_for(enemy_id, Some(true));
    assert!(gets(game.settle(), enemy, flag) && !gets(&mut game, enemy, id));
}

#[test]
fn a_ring_a_long_chain_and_a_missing_bone_are_refused() {
    let mut game = game(spec());
    let links: Vec<_> = (0..18).map(|_| game.spawn(DRONE, Vec3::ZERO)).collect();
    links[..17].windows(2).for_each(|pair| attach(&game, pair[0], pair[1], Vec3::Y).unwrap());
    assert_eq!(attach(&game, links[16], links[17], Vec3::Y), Err(AttachError::TooDeep));
    let ring = attach(&game, links[1], links[0], Vec3::Y).unwrap_err().to_string();
    assert!(
        ring.contains(&format!("\"drone\" {1} on \"drone\" {0} on \"drone\" {1}.", links[0].0, links[1].0)),
        "{ring}"
    );
    assert!(matches!(attach(&game, links[17], links[17], Vec3::Y), Err(AttachError::Ring(_))));
    let on_bone = game.server().attach(links[17], links[16], Some("Hand"), Placement::default());
    assert!(matches!(on_bone, Err(AttachError::NoBone(..))));
    game.tick();
    assert_eq!(game.position_of(links[0]), Vec3::Y * 16.0);
}
