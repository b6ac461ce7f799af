//! Entities that have long been still are kept apart, which must change nothing that a game can tell.

use glam::{Vec2, Vec3};
use tickwire_session::{Errand, Page};
use tickwire_testkit::skirmish::{BARRICADE, SOLDIER};
use tickwire_testkit::{Link, Match, levels, seconds};
use tickwire_wire::EntityId;

type WayOut<'a> = &'a dyn Fn(&mut Match, EntityId);

/// A match with a barricade across its middle, among many that are out of the way.
fn cluttered() -> (Match, EntityId) {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100));
    for index in 0..150u8 {
        game.spawn(BARRICADE, Vec3::new(f32::from(index % 10) * 5.0, 20.0, f32::from(index / 10)));
    }
    let barricade = game.spawn(BARRICADE, Vec3::ZERO);
    game.run(seconds(1));
    let mut page = Page::default();
    game.server().copy_tick(&mut page, false, false);
    assert!(page.frame.is_resting(page.frame.index_of_id(barricade).unwrap()));
    (game, barricade)
}

#[test]
fn one_at_rest_stops_a_character_and_a_shot_until_it_is_moved_killed_or_removed() {
    let ways_out: [WayOut; 3] = [
        &|game, id| game.teleport(id, Vec3::X * 15.0),
        &|game, id| game.server().entity_mut(id).unwrap().set_alive(false),
        &|game, id| _ = game.server().despawn(id),
    ];
    for way_out in ways_out {
        let (mut game, barricade) = cluttered();
        let (player, target) = (game.join(), game.join());
        game.place(player, Vec3::Z * 3.0);
        game.place(target, Vec3::NEG_Z * 12.0);
        game.fire_at(player, Vec3::new(0.0, 1.0, -12.0));
        game.walk(player, Vec2::Y, seconds(1));
        assert!(game.settle().position(player).z > 0.0);
        assert_eq!(game.hits_on(target), 0);

        way_out(&mut game, barricade);
        game.settle().fire_at(player, Vec3::new(0.0, 1.0, -12.0));
        game.walk(player, Vec2::Y, seconds(1));
        assert!(game.settle().position(player).z < -2.0);
        assert_eq!(game.hits_on(target), 1);
    }
}

#[test]
fn a_walker_goes_round_one_at_rest_and_stands_on_it_until_it_goes() {
    let (mut game, barricade) = cluttered();
    let (passing, standing) = (game.spawn(SOLDIER, Vec3::Z * 4.0), game.spawn(SOLDIER, Vec3::Y * 5.0));
    game.server().send_walker(passing, Some(Errand::To(Vec3::NEG_Z * 4.0))).unwrap();
    let mut widest: f32 = 0.0;
    for _ in 0..240 {
        game.tick();
        widest = widest.max(game.position_of(passing).x.abs());
    }
    assert!(widest > 2.0 && game.position_of(passing).distance(Vec3::NEG_Z * 4.0) < 0.5);
    assert!(game.position_of(standing).y > 1.0);
    game.server().despawn(barricade);
    game.run(seconds(1));
    assert!(game.position_of(standing).y < 0.02);
}
