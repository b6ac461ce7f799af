//! Characters among solids: sweeps, layers, and never being sealed in.

use std::f32::consts::FRAC_PI_2;

use glam::{Affine3A, Quat, Vec3};
use proptest::prelude::*;

use super::*;
use crate::fixtures::Level;
use crate::{ALL_LAYERS, Capsule, Collider, Convex, Filter, Form, Material, Placement, Solid, Surface, Thing};

const DT: f32 = 1.0 / 60.0;

fn block(size: Vec3) -> Collider {
    Level::empty_at(Vec3::ZERO).with(|level| level.add_box(Affine3A::IDENTITY, size)).build()
}

fn solid(collider: &Collider, placement: Placement) -> Thing<'_> {
    Thing { id: 7, layers: 1, lets_pass: 0, form: Form::Solid(Solid { collider, placement }) }
}

fn idle(body: &mut Body, level: &Collider, things: &[Thing], ticks: u32) -> Option<Squeeze> {
    let (mut mover, space) = (Mover::default(), Space { things: &things, ..Space::of(level) });
    (0..ticks).for_each(|_| mover.step(body, &MoveInput::default(), &MovementSettings::default(), space, DT));
    mover.take_squeeze()
}

#[test]
fn a_sweep_finds_a_turned_solid_and_a_slide_goes_along_it() {
    let (level, wall, settings) = (Collider::default(), block(Vec3::new(1.0, 10.0, 10.0)), MovementSettings::default());
    let things: &[Thing] = &[solid(&wall, Placement::new(Vec3::NEG_Z * 5.0, FRAC_PI_2))];
    let (space, mut body) = (Space { things: &things, ..Space::of(&level) }, Body::default());
    let met = Mover::default().sweep(&body, Vec3::NEG_Z * 20.0, &settings, space).unwrap();
    assert!((met.hit.distance - 4.1).abs() < 0.01 && met.hit.normal.z > 0.999 && met.id == Some(7));
    assert!(Mover::default().slide(&mut body, Vec3::new(3.0, 0.0, -20.0), &settings, space).is_some());
    assert!(body.position.distance(Vec3::new(3.0, 0.0, -4.1)) < 0.02);
}

#[test]
fn a_solid_that_has_moved_into_a_character_pushes_it_out_and_crushes_nobody() {
    let (wall, mut body) = (block(Vec3::new(10.0, 10.0, 1.0)), Body::at(Vec3::NEG_Z * 4.3));
    let squeeze = idle(&mut body, &Collider::default(), &[solid(&wall, Placement::new(Vec3::NEG_Z * 5.0, 0.0))], 1);
    assert!((body.position.z + 4.1).abs() < 0.01 && squeeze.is_none());
}

#[test]
fn a_lift_that_comes_down_crouches_a_character_and_then_puts_it_out() {
    let (level, lift, mut body) = (Level::floor().build(), block(Vec3::new(4.0, 1.0, 4.0)), Body::default());
    let squeezes: Vec<_> = (0..100u8)
        .filter_map(|tick| {
            let placement = Placement::new(Vec3::Y * (2.5 - f32::from(tick) * 0.02), 0.0);
            idle(&mut body, &level, &[solid(&lift, placement)], 1)
        })
        .collect();
    assert_eq!(squeezes, [Squeeze { by: Some(7), was_put_out: true }]);
    assert!(body.position.y > 0.99 || body.position.abs().max_element() > 2.39, "{body:?}");
}

#[test]
fn a_character_in_the_floor_comes_out_on_top() {
    let level = Level::empty_at(Vec3::ZERO).block([-20.0, -30.0, -20.0], [20.0, 0.0, 20.0]).build();
    for depth in [0.2, 1.0, 3.0, 29.0] {
        let mut body = Body::at(Vec3::NEG_Y * depth);
        idle(&mut body, &level, &[], 60);
        assert!(body.grounded && body.position.y.abs() < 0.01, "{depth} m deep: {body:?}");
    }
}

#[test]
fn a_character_in_a_pillar_comes_out_beside_it_even_with_its_feet_in_the_floor() {
    let level = Level::floor().block([-1.0, 0.0, -1.0], [1.0, 12.0, 1.0]).build();
    for height in [0.005, 0.0, -0.2] {
        let mut body = Body::at(Vec3::Y * height);
        idle(&mut body, &level, &[], 60);
        assert!(body.position.y.abs() < 0.01 && body.position.length() < 2.0, "from {height}: {body:?}");
    }
}

#[test]
fn a_character_stays_on_one_that_crouches_and_rises() {
    let (level, settings, mut body) = (Level::floor().build(), MovementSettings::default(), Body::at(Vec3::Y * 1.9));
    for (crouched, top) in [(false, 1.8), (true, 1.2), (false, 1.8)] {
        idle(&mut body, &level, &[Thing::character(1, settings.capsule(Vec3::ZERO, crouched))], 40);
        assert!(body.grounded && body.position.abs_diff_eq(Vec3::Y * top, 0.02), "{body:?}");
    }
}

#[test]
fn a_mask_decides_what_stops_a_character_and_the_hit_names_its_surface() {
    let clip = Material { layers: 2, surface: Surface(3) };
    let level = Level::floor().with(|level| level.set_material(clip)).block([2.0, 0.0, -5.0], [3.0, 5.0, 5.0]).build();
    let met = |mask| {
        let space = Space::of(&level).through(Filter::mask(mask));
        Mover::default().sweep(&Body::at(Vec3::Y * 0.1), Vec3::X * 9.0, &MovementSettings::default(), space)
    };
    assert_eq!([met(1), met(3)].map(|met| met.map(|met| met.surface)), [None, Some(Surface(3))]);
}

#[test]
fn a_body_that_something_else_moves_knows_the_ground_and_can_crouch() {
    let (level, settings) = (Level::floor().build(), MovementSettings::default());
    for (height, crouch) in [(0.005, false), (0.005, true), (1.0, false)] {
        let mut body = Body::at(Vec3::Y * height);
        Mover::default().settle(&mut body, crouch, &settings, Space::of(&level));
        assert_eq!((body.position.y, body.grounded, body.crouched), (height, height < 0.5, crouch));
    }
}

proptest! {
    #[test]
    fn no_solid_that_appears_on_a_character_seals_it_in(
        size in [0.1f32..9.0, 0.1f32..9.0, 0.1f32..9.0],
        at in [-1f32..1.0, 0f32..2.0, -1f32..1.0],
        turn in [-2f32..2.0, -2f32..2.0, -2f32..2.0],
    ) {
        let (level, collider, mut body) = (Level::floor().build(), block(size.into()), Body::default());
        let placement = Placement::oriented(at.into(), Quat::from_scaled_axis(turn.into()));
        idle(&mut body, &level, &[solid(&collider, placement)], 2);
        let Capsule { a, b, radius } = MovementSettings::default().capsule(body.position, body.crouched);
        let core = Convex { points: &[a, b], radius: radius - 0.03 };
        prop_assert!(!Solid { collider: &collider, placement }.touches(core, ALL_LAYERS) && body.position.y > -0.03, "{body:?}");
    }
}
