//! The level, platforms and structures act alike, and none of them traps a character.

use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3};
use tickwire_session::{
    BuiltInButtons, ClientEvent, Crush, Level, LevelSpec, Marker, Platform, PlatformMotion, ServerEvent,
};
use tickwire_sim::{ColliderBuilder, Material, Placement, Surface};
use tickwire_testkit::skirmish::{self, BARRICADE, GRENADE, ROCKET, SOLDIER};
use tickwire_testkit::{Link, Match, Player, levels, ms, seconds};
use tickwire_wire::Button;

/// A match at 100 ms with something across the middle, 4 m wide or more: a door, and then a structure.
fn with_each_cover() -> [(Match, Player); 2] {
    [vec![levels::door()], vec![]].map(|platforms| {
        let has_door = !platforms.is_empty();
        let mut game = Match::on(levels::furnished("cover", platforms, vec![])).link(Link::rtt_ms(100));
        if !has_door {
            game.spawn(BARRICADE, Vec3::ZERO);
        }
        let player = game.join();
        game.place(player, Vec3::Z * 5.0);
        (game, player)
    })
}

fn crushes(game: &mut Match) -> Vec<Crush> {
    let crush = |event: &ServerEvent| if let ServerEvent::Crushed(crush) = event { Some(*crush) } else { None };
    game.referee().events.iter().filter_map(crush).collect()
}

#[test]
fn a_door_or_a_structure_shelters_from_splash() {
    for (mut game, shooter) in with_each_cover() {
        let (behind, beside) = (game.join(), game.join());
        game.place(behind, Vec3::NEG_Z);
        game.place(beside, Vec3::new(2.0, 0.0, 1.0));
        game.wield(shooter, ROCKET);
        game.fire_at(shooter, Vec3::Y);
        game.run(seconds(1));
        let ids = [behind, beside].map(|player| game.id(player));
        let splashed = &game.referee().blasts()[0].splashed;
        assert_eq!(ids.map(|id| splashed.iter().any(|(each, _)| *each == id)), [false, true]);
    }
}

#[test]
fn a_blast_reaches_a_structure_by_its_nearest_point() {
    let [_, (mut game, shooter)] = with_each_cover();
    game.wield(shooter, ROCKET);
    game.fire_at(shooter, Vec3::new(1.9, 1.0, 0.0));
    game.run(seconds(1));
    let blast = game.referee().blasts()[0];
    assert!(matches!(blast.splashed[..], [(id, 0.96..)] if Some(id) == blast.contact.target), "{blast:?}");
}

#[test]
fn a_grenade_bounces_off_a_door_or_a_structure_and_goes_off_in_one_place_on_every_screen() {
    for (mut game, shooter) in with_each_cover() {
        let watcher = game.join();
        game.wield(shooter, GRENADE);
        game.fire_at(shooter, Vec3::Y * 2.5);
        game.run(seconds(3));
        let blast = game.referee().blasts()[0].contact;
        assert!(blast.point.z > 1.0 && blast.target.is_none(), "{blast:?}");
        for player in [shooter, watcher] {
            let impact = |event: &ClientEvent| {
                if let ClientEvent::Impact(shot) = event { Some(shot.contact.point) } else { None }
            };
            assert_eq!(game[player].events.iter().filter_map(impact).collect::<Vec<_>>(), [blast.point]);
        }
    }
}

#[test]
fn a_platform_carries_a_grenade_that_lies_on_it_and_a_door_shoves_one() {
    let slab = |travel| levels::slab(travel, 1.0, PlatformMotion::OnDemand);
    let door = Platform { start: Vec3::NEG_Z, travel: Vec3::Z * 4.0, ..levels::door() };
    let trials = [(slab(Vec3::Y * 4.0), Vec3::Y * 4.0), (slab(Vec3::X * 8.0), Vec3::X * 8.0), (door, Vec3::Z * 3.0)];
    for (platform, moved) in trials {
        let mut spec = skirmish::spec();
        let grenade = spec.types[usize::from(SOLDIER)].weapons[usize::from(GRENADE)].projectile.as_mut().unwrap();
        let grenade = &mut grenade.ballistics;
        (grenade.fuse, grenade.bounce, grenade.speed) = (3.0, 0.1, 1.0);
        let mut game = Match::on(levels::furnished("mover", vec![platform], vec![])).playing(spec);
        let player = game.join();
        game.wield(player, GRENADE);
        game.place(player, Vec3::Y * 0.3);
        game.input(player).set_aim(0.0, -std::f32::consts::FRAC_PI_2);
        game.tap(player, Button::FIRE);
        game.run(seconds(1));
        game.server().set_platform_open(0, true);
        game.teleport(game.id(player), Vec3::Z * 20.0);
        game.run(seconds(3));
        let point = game.referee().blasts()[0].contact.point;
        assert!(point.dot(moved.normalize()) > moved.length() - 0.1 && point.y > 0.09, "{point}, not {moved}");
    }
}

#[test]
fn a_rocket_from_a_lagged_rider_leaves_from_where_the_lift_now_is() {
    let lift = levels::slab(Vec3::Y * 7.0, 1.0, PlatformMotion::OnDemand);
    let mut game = Match::on(levels::furnished("lift", vec![lift], vec![])).link(Link::rtt_ms(200));
    let player = game.join();
    game.wield(player, ROCKET);
    game.place(player, Vec3::Y * 0.3);
    game.server().set_platform_open(0, true);
    game.run(ms(350));
    game.tap(player, Button::FIRE);
    game.run(seconds(2));
    assert!(game.referee().blasts()[0].contact.point.z < -20.0);
}

#[test]
fn a_rocket_jump_off_a_door_or_a_structure_causes_no_correction() {
    for (mut game, shooter) in with_each_cover() {
        game.wield(shooter, ROCKET);
        game.place(shooter, Vec3::Z * 1.5);
        let corrections = game.stats(shooter).corrections;
        game.fire_at(shooter, Vec3::Y * 0.3);
        game.run(seconds(2));
        assert!(game.position(shooter).z > 2.0);
        assert_eq!(game.stats(shooter).corrections, corrections);
    }
}

#[test]
fn a_lift_that_comes_down_on_a_player_puts_it_out_and_the_rules_hear() {
    let shape = Arc::new(levels::block([-3.0, 0.0, -3.0], [3.0, 2.0, 3.0]));
    let lift = Platform { shape, start: Vec3::Y * 3.0, ..levels::slab(Vec3::Y * -3.0, 1.0, PlatformMotion::OnDemand) };
    let mut game = Match::on(levels::furnished("press", vec![lift], vec![])).link(Link::rtt_ms(150));
    let player = game.join();
    game.place(player, Vec3::ZERO);
    game.server().set_platform_open(0, true);
    game.run(seconds(3));
    let (character, at) = (game.id(player), game.position(player));
    assert_eq!(crushes(&mut game), [Crush { character, entity: None, platform: Some(0), was_put_out: true }]);
    assert!(at.y > 1.99 || at.abs().max_element() > 3.39, "{at}");
    assert_eq!(game.stats(player).corrections, 0);
}

#[test]
fn a_player_who_is_put_in_the_floor_or_built_over_comes_out() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100));
    let player = game.join();
    game.place(player, Vec3::NEG_Y * 0.95);
    assert!(game.position(player).abs_diff_eq(Vec3::ZERO, 0.02));
    game.spawn(BARRICADE, Vec3::ZERO);
    assert!(game.settle().position(player).z.abs() > 0.59);
}

#[test]
fn a_player_who_jumps_off_a_platform_keeps_its_speed_without_a_correction() {
    let slab =
        Platform { start: Vec3::new(-20.0, 4.0, 0.0), ..levels::slab(Vec3::X * 40.0, 8.0, PlatformMotion::OnDemand) };
    let mut game = Match::on(levels::furnished("train", vec![slab], vec![])).link(Link::rtt_ms(150));
    let player = game.join();
    game.place(player, Vec3::new(-20.0, 4.4, -2.0));
    game.server().set_platform_open(0, true);
    game.run(ms(3700));
    game.tap(player, Button::JUMP);
    game.walk(player, Vec2::Y, ms(700));
    let body = game.server().entity(game.id(player)).unwrap().body();
    assert!(body.position.z < -3.4 && !body.grounded && (5.0..7.6).contains(&body.velocity.x), "{body:?}");
    assert_eq!(game.stats(player).corrections, 0);
}

#[test]
fn a_teleported_structure_leaves_its_rider_behind() {
    for (to, rtt) in [(Vec3::X * 15.0, 0), (Vec3::X * 15.0, 200), (Vec3::Z * 1.5, 200)] {
        let mut game = Match::on(levels::flat()).link(Link::rtt_ms(rtt));
        let (barricade, player) = (game.spawn(BARRICADE, Vec3::ZERO), game.join());
        game.place(player, Vec3::Y * 2.0);
        game.teleport(barricade, to);
        game.watch(player, seconds(2), |game| assert!(game.drawn(player, game.id(player)).with_y(0.0).length() < 0.01));
        assert!(game.position(player).abs_diff_eq(Vec3::ZERO, 0.01));
    }
}

#[test]
fn a_platform_that_is_switched_off_stops_nothing_until_it_is_on_again() {
    let [(mut game, player), _] = with_each_cover();
    for (is_on, is_stopped) in [(false, false), (true, true)] {
        game.server().set_platform_enabled(0, is_on);
        game.place(player, Vec3::Z * 3.0);
        game.fire_at(player, Vec3::Y);
        game.walk(player, Vec2::Y, seconds(1));
        let shot = game.referee().shots().pop().unwrap().contact.point;
        assert_eq!([game.settle().position(player).z > 0.0, shot.z > 0.0], [is_stopped; 2]);
    }
    assert_eq!(game.stats(player).corrections, 0);
}

#[test]
fn a_clip_brush_stops_a_player_and_no_shot_and_a_hit_names_its_surface() {
    let mut world = ColliderBuilder::default();
    for (layers, surface, centre) in [(1, 0, Vec3::Y * -20.0), (2, 0, Vec3::Z * -20.0), (1, 1, Vec3::Z * -30.0)] {
        world.set_material(Material { layers, surface: Surface(surface) });
        world.add_box(Affine3A::from_translation(centre), Vec3::splat(40.0));
    }
    let markers = vec![Marker { groups: Vec::new(), placement: Placement::new(Vec3::Z * 5.0, 0.0) }];
    let (world, surfaces) = (world.build().unwrap(), vec!["brick".into()]);
    let level = Level::new(LevelSpec { name: "clipped".into(), world, markers, surfaces, ..LevelSpec::default() });
    let mut spec = skirmish::spec();
    spec.types[usize::from(SOLDIER)].weapons.iter_mut().for_each(|weapon| weapon.mask = 1);
    let mut game = Match::on(Arc::new(level.unwrap())).playing(spec).link(Link::rtt_ms(100));
    let player = game.join();
    game.walk(player, Vec2::Y, seconds(2));
    game.tap(player, Button::FIRE);
    let contact = game.settle().referee().shots()[0].contact;
    assert!((game.position(player).z - 0.4).abs() < 0.01 && (contact.point.z + 10.0).abs() < 0.001);
    assert_eq!(game.server().level().surface_name(contact.surface), "brick");
    assert_eq!(
        game.count(player, |event| matches!(event, ClientEvent::ShotConfirmed(shot) if shot.contact.surface == 1)),
        1
    );
}

#[test]
fn teammates_who_do_not_block_pass_through_each_other_without_a_correction() {
    let mut spec = skirmish::spec();
    spec.types[usize::from(SOLDIER)].movement.as_mut().unwrap().blocks_teammates = false;
    let mut game = Match::on(levels::flat()).playing(spec).link(Link::rtt_ms(150));
    let (walker, other) = (game.join(), game.join());
    for (teams, passes) in [([1, 1], true), ([1, 2], false), ([0, 0], false)] {
        for (player, team) in [walker, other].into_iter().zip(teams) {
            let id = game.id(player);
            game.server().entity_mut(id).unwrap().team = team;
        }
        game.place(other, Vec3::ZERO);
        game.place(walker, Vec3::Z * 2.0);
        let corrections = game.stats(walker).corrections;
        game.walk(walker, Vec2::Y, seconds(1));
        assert_eq!((game.settle().position(walker).z < 0.0, game.stats(walker).corrections), (passes, corrections));
    }
}
