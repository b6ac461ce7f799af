//! Rewind never undoes what the rules have decided, and reaches only as far back as a link explains.

use glam::{Vec2, Vec3};
use tickwire_session::{BuiltInButtons, Platform, PlatformMotion, Server};
use tickwire_sim::Placement;
use tickwire_testkit::skirmish::BARRICADE;
use tickwire_testkit::{Link, Match, Player, levels, seconds};
use tickwire_wire::{Button, EntityId};

/// A shooter at 200 ms who holds fire on another player.
fn under_fire() -> (Match, Player) {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(200));
    let (shooter, target) = (game.join(), game.join());
    game.place(shooter, Vec3::Z * 10.0);
    game.place(target, Vec3::ZERO);
    game.aim_at(shooter, Vec3::Y * 1.2);
    game.input(shooter).set_button(Button::FIRE, true);
    game.run(seconds(1));
    assert!(game.hits_on(target) > 5);
    (game, target)
}

#[test]
fn nobody_is_hit_where_it_was_before_the_rules_sent_it_away() {
    for is_teleport in [true, false] {
        let (mut game, target) = under_fire();
        let (id, hits) = (game.id(target), game.hits_on(target));
        match is_teleport {
            true => game.teleport(id, Vec3::X * 15.0),
            false => game.server().entity_mut(id).unwrap().set_position(Vec3::X * 15.0),
        }
        game.run(seconds(1));
        assert_eq!(game.hits_on(target), hits);
    }
}

#[test]
fn a_target_that_the_rules_hold_in_place_by_teleports_is_still_hit() {
    let (mut game, target) = under_fire();
    let (id, hits) = (game.id(target), game.hits_on(target));
    game.each_tick(move |server| server.entity_mut(id).unwrap().teleport(Placement::new(Vec3::ZERO, 0.0)));
    game.run(seconds(1));
    assert!(game.hits_on(target) >= hits + 9);
}

#[test]
fn a_door_that_shut_longer_ago_than_the_longest_rewind_stops_a_player_who_still_sees_it_open() {
    let door = Platform { seconds: 0.05, ..levels::door() };
    let mut game = Match::on(levels::furnished("door", vec![door], vec![])).link(Link::rtt_ms(900));
    game.server().set_platform_open(0, true);
    let player = game.join();
    game.place(player, Vec3::Z * 12.0);
    game.input(player).set_direction(Vec2::Y);
    game.run_until("the approach", |game| game.position(player).z < 4.0);
    game.server().set_platform_open(0, false);
    game.watch(player, seconds(3), |game| assert!(game.position(player).z > 0.59));
}

#[test]
fn a_platform_on_a_cycle_follows_the_view_past_the_longest_rewind() {
    let slab = levels::slab(Vec3::X * 8.0, 4.0, PlatformMotion::BackAndForth(0.5));
    let mut game = Match::on(levels::furnished("ride", vec![slab], vec![])).link(Link::rtt_ms(600));
    let player = game.join();
    game.run(seconds(2));
    let top = game.client(player).platform(0).unwrap().position + Vec3::Y * 0.4;
    game.place(player, top);
    let (corrections, from, mut furthest) = (game.stats(player).corrections, game.position(player), 0f32);
    game.watch(player, seconds(9), |game| furthest = furthest.max(game.position(player).distance(from)));
    assert!(furthest > 3.9 && game.stats(player).corrections == corrections);
}

#[test]
fn a_solid_that_the_rules_take_from_under_a_player_costs_one_correction() {
    let ways: [fn(&mut Server, EntityId); 3] = [
        |server, id| _ = server.despawn(id),
        |server, id| server.entity_mut(id).unwrap().set_alive(false),
        |server, id| server.entity_mut(id).unwrap().teleport(Placement::new(Vec3::X * 9.0, 0.0)),
    ];
    for take in ways {
        let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100));
        let (barricade, player) = (game.spawn(BARRICADE, Vec3::ZERO), game.join());
        game.place(player, Vec3::Y * 2.05);
        let before = game.settle().stats(player).corrections;
        take(&mut game.server(), barricade);
        game.run(seconds(2));
        assert!(game.position(player).y < 0.1);
        assert_eq!(game.stats(player).corrections - before, 1);
    }
}
