use fastrand::Rng;
use glam::{Affine3A, Quat, Vec2, Vec3};
use proptest::prelude::*;

use super::*;
use crate::fixtures::Level;
use crate::{ALL_LAYERS, Body, MoveInput, MovementSettings, Mover, Space};

fn eye_at(x: f32, z: f32) -> Extent {
    Extent::column(Vec3::new(x, 1.6, z), 0.5, 0.5, 0.5)
}

fn body_at(x: f32, z: f32) -> Extent {
    Extent::column(Vec3::new(x, 0.9, z), 0.4, 0.9, 0.9)
}

fn hides(level: Level, eye: Extent, target: Extent) -> bool {
    let world = level.build();
    Occlusion::build(&world, Vec3::ZERO, ALL_LAYERS).hides(&world, &eye, &target)
}

/// Adds a wall at `x`, from one z to another.
fn wall(level: Level, x: f32, from: f32, to: f32) -> Level {
    level.block([x, 0.0, from], [x + 0.02, 6.0, to])
}

#[test]
fn a_thin_wall_hides_what_is_well_behind_it_and_not_what_shows_past_its_end() {
    let hidden = [-5.0, 0.5].map(|z| hides(wall(Level::floor(), 0.0, -20.0, 0.0), eye_at(-8.0, -1.0), body_at(8.0, z)));
    assert_eq!(hidden, [true, false]);
}

#[test]
fn a_floor_hides_what_is_straight_below() {
    let (eye, cellar) = (eye_at(0.0, 0.0), Extent::column(Vec3::NEG_Y * 12.0, 0.4, 0.9, 0.9));
    assert!(hides(Level::floor(), eye, cellar));
    assert!(!hides(Level::empty_at(Vec3::ZERO), eye, cellar));
}

#[test]
fn a_sliver_between_two_walls_is_found_however_it_lies_on_the_lattice() {
    for step in 0..25u8 {
        let z = f32::from(step) * 0.01;
        let level = wall(wall(Level::floor(), -2.0, -20.0, z), 2.0, z + 0.002, 20.0);
        let point = |x: f32| Extent::column(Vec3::new(x, 1.5, z + 0.001), 0.0, 0.0, 0.0);
        assert!(!hides(level, point(-9.0), point(9.0)), "at {z}");
    }
}

#[test]
fn a_way_that_winds_is_no_line_of_sight() {
    let level = wall(wall(wall(Level::floor(), -3.0, -20.0, 0.7), 0.0, -0.7, 20.0), 3.0, -20.0, 0.7);
    let wide = |x: f32| Extent::column(Vec3::new(x, 1.5, 0.0), 2.0, 0.5, 0.5);
    assert!(hides(level, wide(-9.0), wide(9.0)));
}

#[test]
fn an_eye_does_not_reach_through_a_wall_but_a_structure_may_stand_in_one() {
    let level = || wall(Level::floor(), 0.0, -20.0, 20.0);
    let beside = Extent::column(Vec3::new(-0.4, 1.6, 0.0), 1.5, 0.5, 0.5);
    assert!(hides(level(), beside, body_at(12.0, 0.0)));
    assert!(!hides(level(), eye_at(12.0, 0.0), Extent::between(beside.min, beside.max)));
}

#[test]
fn a_huge_level_hides_things_around_the_focus_and_nothing_far_from_it() {
    let world =
        Level::floor().block([0.0, -50.0, -4000.0], [1.0, 50.0, 4000.0]).block([-4000.0; 3], [-3999.0; 3]).build();
    let occlusion = Occlusion::build(&world, Vec3::ZERO, ALL_LAYERS);
    assert_eq!([0.0, 900.0].map(|z| occlusion.hides(&world, &eye_at(-8.0, z), &body_at(8.0, z))), [true, false]);
}

#[test]
fn an_extent_that_is_too_large_or_not_a_number_is_not_hidden() {
    for radius in [9.0, 1e9, f32::INFINITY, f32::NAN] {
        let eye = Extent::column(Vec3::new(-15.0, 1.6, 0.0), radius, 0.5, 0.5);
        assert!(!hides(wall(Level::floor(), 0.0, -20.0, 0.0), eye, body_at(8.0, 0.0)));
    }
}

#[test]
fn a_verdict_of_visible_lingers_and_one_of_hidden_ends_at_once() {
    let world = wall(Level::floor(), 0.0, -20.0, 0.0).build();
    let (occlusion, mut watch) = (Occlusion::build(&world, Vec3::ZERO, ALL_LAYERS), Watch::default());
    let eye = (eye_at(-8.0, -1.0), Vec3::ZERO);
    let seen = [-5.0, 5.0, -5.0, -5.0, -5.0]
        .map(|z| watch.may_see(&occlusion, &world, &eye, &(body_at(8.0, z), Vec3::ZERO), 0.15));
    assert_eq!(seen, [false, true, true, true, false]);
}

fn scatter(rng: &mut Rng, half_size: f32) -> Vec3 {
    (Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0) * half_size
}

/// Tilted slabs, which leave every sort of gap.
fn rubble(rng: &mut Rng) -> Collider {
    let add = |builder: &mut crate::ColliderBuilder| {
        for _ in 0..14 {
            let turn = Quat::from_scaled_axis(scatter(rng, 2.0));
            builder.add_box(
                Affine3A::from_rotation_translation(turn, scatter(rng, 4.0)),
                Vec3::new(6.0, 5.0, 0.3 * rng.f32() + 0.01),
            );
        }
    };
    Level::empty_at(Vec3::ZERO).with(add).build()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn nothing_is_hidden_when_a_line_with_room_around_it_gets_through(seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let world = rubble(rng);
        let occlusion = Occlusion::build(&world, Vec3::ZERO, ALL_LAYERS);
        let mut hidden = 0;
        for _ in 0..150 {
            let heading = scatter(rng, 1.0).normalize_or(Vec3::X);
            let ends = [-8.0, 8.0].map(|along| Extent::column(heading * along + scatter(rng, 3.0), rng.f32() * 1.5, rng.f32(), rng.f32()));
            if !occlusion.hides(&world, &ends[0], &ends[1]) {
                continue;
            }
            hidden += 1;
            for _ in 0..100 {
                let [a, b] = ends.map(|end| (end.centre + scatter(rng, 1.5)).clamp(end.min, end.max));
                let counts = |end: &Extent, at: Vec3| {
                    end.contains(&Extent::between(at, at)) && !world.overlaps(&crate::Capsule { a: end.centre, b: at, radius: 0.225 }, ALL_LAYERS)
                };
                if world.is_clear(a, b, ALL_LAYERS) && counts(&ends[0], a) && counts(&ends[1], b) {
                    prop_assert!(world.overlaps(&crate::Capsule { a, b, radius: 0.225 }, ALL_LAYERS), "{a} sees {b}");
                }
            }
        }
        prop_assert!(hidden > 0);
    }

    #[test]
    fn a_character_stays_within_its_reach(seed: u64, may_bump: bool, ticks in 1..30u8) {
        let rng = &mut Rng::with_seed(seed);
        let level = if may_bump { wall(Level::floor(), 1.0, -20.0, 20.0) } else { Level::floor() };
        let (world, movement, mut mover) = (level.build(), MovementSettings::default(), Mover::default());
        let mut body = Body::at(Vec3::Y * 0.01);
        for _ in 0..12 {
            let reach = Extent::column(body.position, 0.01, 0.01, 0.01);
            let reach = reach.moved(&movement, body.velocity, may_bump, f32::from(ticks) / 60.0, 1.0 / 60.0);
            let input = MoveInput { direction: Vec2::Y, yaw: rng.f32() * 6.3, jump: rng.f32() < 0.2, crouch: false };
            for _ in 0..ticks {
                mover.step(&mut body, &input, &movement, Space::of(&world), 1.0 / 60.0);
                prop_assert!(reach.contains(&Extent::between(body.position, body.position)), "{body:?} left {reach:?}");
            }
        }
    }
}
