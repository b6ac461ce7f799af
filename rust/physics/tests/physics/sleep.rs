//! Stacks, sleeping and waking.

use glam::Vec3;
use tickwire_physics::*;

use crate::yard::*;

fn stack(description: Description, side: f32, count: u32) -> Yard {
    let (mut yard, each) = (Yard::flat(), model(description));
    let mut rng = fastrand::Rng::with_seed(3);
    for level in 0..count {
        let position = Vec3::new(rng.f32() * 0.04, level as f32 + 0.5, rng.f32() * 0.04) * side;
        yard.add_at(&each, Pose { position, rotation: turn(Vec3::Y, rng.f32() * 0.2) });
    }
    yard
}

#[test]
fn a_stack_of_ten_stands_for_a_minute_and_sleeps() {
    for (side, rate) in [(1.0, 60.0), (0.5, 60.0), (1.0, 30.0), (1.0, 128.0)] {
        let mut yard = stack(cube(side, 10.0), side, 10);
        yard.settings.delta = 1.0 / rate;
        let top = yard.position(10);
        yard.run(5.0);
        assert!(yard.awake.is_empty(), "{side} m at {rate} Hz");
        yard.run(55.0);
        assert!(yard.position(10).distance(top) < 0.05, "{side} m at {rate} Hz: {}", yard.position(10) - top);
        assert_eq!(yard.outcome, Outcome::default());
    }
}

#[test]
fn a_stack_of_ten_that_cannot_sleep_stands_for_a_minute() {
    let mut yard = stack(Description { can_sleep: false, ..cube(1.0, 10.0) }, 1.0, 10);
    let top = yard.position(10);
    yard.run(60.0);
    assert_eq!(yard.awake.len(), 10);
    assert!(yard.position(10).distance(top) < 0.1, "{}", yard.position(10) - top);
}

#[test]
fn barrels_and_hulls_stack_and_a_light_crate_bears_a_heavy_one() {
    for description in [&every_shape()[3], &every_shape()[4]] {
        let mut yard = stack(description.clone(), 0.6, 4);
        yard.run(5.0);
        assert!(yard.awake.is_empty(), "{:?}", description.shapes[0].geometry);
        assert_near(yard.position(4).y, 2.1, 0.02);
    }
    let mut yard = stack(cube(1.0, 2.0), 1.0, 1);
    let heavy = yard.add(&model(cube(1.0, 100.0)), Vec3::Y * 1.5);
    yard.run(5.0);
    assert!(yard.awake.is_empty());
    assert_near(yard.position(heavy).y, 1.5, 0.05);
}

#[test]
fn a_heap_on_rough_ground_falls_asleep() {
    let mut yard = Yard::on(hills());
    let each = model(cube(0.6, 5.0));
    for number in 0..100 {
        let position = Vec3::new((number % 5) as f32, 1.0 + (number / 25) as f32 * 1.2, (number / 5 % 5) as f32);
        yard.add_at(&each, Pose { position, rotation: turn(Vec3::new(0.6, 0.0, 0.8), number as f32) });
    }
    yard.run(20.0);
    assert_eq!(yard.awake.len(), 0);
}

#[test]
fn a_touch_wakes_a_whole_stack_at_once_and_nothing_else() {
    let mut yard = stack(cube(1.0, 10.0), 1.0, 4);
    let apart = yard.add(&model(cube(1.0, 10.0)), Vec3::new(0.0, 0.5, 1.5));
    yard.run(3.0);
    let thrown = yard.add(&model(ball(0.3, 20.0)), Vec3::new(-1.0, 0.5, 0.0));
    yard.throw(thrown, Vec3::X * 20.0);
    yard.step(&mut Solver::default());
    assert_eq!(Vec::from_iter(yard.awake.iter().copied()), [1, 2, 3, 4, thrown]);
    assert!(yard.velocity(1).x > 5.0 && yard.props[&apart].state.is_asleep());
}

#[test]
fn what_loses_its_support_falls() {
    let mut yard = stack(cube(1.0, 10.0), 1.0, 3);
    yard.run(3.0);
    yard.remove(1);
    yard.run(3.0);
    assert_near(yard.position(3).y, 1.5, 0.02);

    let mut yard = Yard::flat();
    yard.movers.push(Mover { collider: None, position: Vec3::ZERO, velocity: Vec3::ZERO });
    let hat = yard.add(&model(Description { angular_locks: glam::BVec3::TRUE, ..cube(0.5, 1.0) }), Vec3::Y * 2.05);
    yard.run(2.0);
    assert!(yard.awake.is_empty() && yard.position(hat).y > 2.0);
    yard.movers[0].velocity = Vec3::X * 3.0;
    yard.run(2.0);
    assert_near(yard.position(hat).y, 0.25, 0.01);
}

#[test]
fn a_frozen_body_bears_others_until_it_thaws() {
    let mut yard = Yard::flat();
    let shelf = yard.add(&model(cube(1.0, 1.0)), Vec3::Y * 3.0);
    yard.change(shelf, |prop| prop.is_frozen = true);
    let load = yard.add(&model(cube(1.0, 5.0)), Vec3::Y * 5.0);
    yard.run(3.0);
    assert_eq!(yard.position(shelf).y, 3.0);
    assert_near(yard.position(load).y, 4.0, 0.01);
    yard.change(shelf, |prop| prop.is_frozen = false);
    yard.run(3.0);
    assert_near(yard.position(load).y, 1.5, 0.02);
}
