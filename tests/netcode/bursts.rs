//! Many entities that come or go on one tick.

use glam::Vec3;
use tickwire_session::ClientEvent;
use tickwire_testkit::skirmish::DRONE;
use tickwire_testkit::{Link, Match, Player, levels, seconds};
use tickwire_wire::EntityId;

fn spawn(game: &mut Match, count: usize) -> Vec<EntityId> {
    (0..count).map(|index| game.spawn(DRONE, Vec3::new((index % 40) as f32, 40.0, (index / 40) as f32))).collect()
}

fn shown(game: &mut Match, player: Player) -> Vec<EntityId> {
    game.client(player).views().iter().map(|view| view.identity.id).filter(|id| !id.is_player()).collect()
}

#[test]
fn each_entity_of_a_burst_is_shown_and_hidden_once_in_whatever_order_they_go() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100).loss(0.02));
    let player = game.join();
    let mut drones = spawn(&mut game, 2000);
    game.run(seconds(4));
    assert_eq!(shown(&mut game, player), drones);

    fastrand::Rng::with_seed(1).shuffle(&mut drones);
    for drone in drones.split_off(500) {
        game.server().despawn(drone).unwrap();
    }
    drones.extend(spawn(&mut game, 1000));
    drones.sort();
    game.run(seconds(4));
    assert_eq!(shown(&mut game, player), drones);
    assert_eq!(game.count(player, |event| matches!(event, ClientEvent::Shown(shown) if shown.kind == DRONE)), 3000);
    assert_eq!(game.count(player, |event| matches!(event, ClientEvent::Hidden(_))), 1500);
}

#[test]
fn on_a_clean_link_a_despawn_is_never_taken_for_a_loss_of_relevance() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100));
    let player = game.join();
    let drones = spawn(&mut game, 100);
    game.run(seconds(2));
    for drone in drones {
        game.server().despawn(drone).unwrap();
    }
    game.run(seconds(1));
    assert_eq!(game.count(player, |event| matches!(event, ClientEvent::Hidden(_))), 100);
    assert_eq!(game.count(player, |event| matches!(event, ClientEvent::RelevanceChanged(_, false))), 0);
}
