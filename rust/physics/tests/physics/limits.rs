//! What must hold whatever a game does: no tunnelling, no nonsense and no stall.

use fastrand::Rng;
use glam::{Affine3A, Quat, Vec3};
use tickwire_physics::*;

use crate::yard::*;

fn any_direction(rng: &mut Rng) -> Vec3 {
    Vec3::from([(); 3].map(|()| rng.f32() - 0.5)).normalize()
}

/// A tilted room of bare triangles, 8 m across, and its frame.
fn room(centre: Vec3, rotation: Quat) -> (Yard, Pose) {
    let frame = Pose { position: centre, rotation };
    let walls = level(|level| level.add_box(frame.placement().affine(), Vec3::splat(8.0))).triangles();
    (Yard::on(level(|level| level.add_triangles(Affine3A::IDENTITY, walls.as_flattened()))), frame)
}

#[test]
fn no_impulse_force_or_overlap_gets_a_body_through_a_wall() {
    let mut kinds = every_shape();
    kinds.extend([
        ball(0.01, 0.01),
        cube(1.5, 1e5),
        Description::of(Geometry::Box { size: Vec3::new(2.0, 0.01, 0.3) }, 1.0),
    ]);
    kinds.push(Description { centre_of_mass: Some(Vec3::Y), wheels: car().wheels, ..cube(0.5, 50.0) });
    let kinds = Vec::from_iter(kinds.into_iter().map(model));
    for seed in 0..12 {
        let mut rng = Rng::with_seed(seed);
        let centre = if seed % 3 == 0 { Vec3::splat(4000.0) } else { Vec3::ZERO };
        let (mut yard, frame) = room(centre, turn(any_direction(&mut rng), (seed % 2) as f32));
        for kind in &kinds {
            yard.add(kind, centre + any_direction(&mut rng) * rng.f32() * 0.3);
        }
        yard.join([Some(1), Some(2)], Pose::at(centre), JointKind::Pin);
        yard.watch(3.0, |yard| {
            let id = rng.u32(1..=kinds.len() as u32);
            let size = [1e2, 1e6, 1e30, f32::INFINITY, f32::NAN][rng.usize(..5)];
            let [linear, angular, force] = [(); 3].map(|()| any_direction(&mut rng) * size);
            yard.change(id, |prop| prop.model.apply_impulse(&mut prop.state, linear, angular));
            if rng.u32(..4) == 0 {
                yard.control(id, Controls { engine_force: size, steering: size, brake: size, force, torque: angular });
            }
            for &id in yard.props.keys() {
                let within = frame.inverse().point(yard.position(id));
                assert!(within.abs().max_element() < 4.001, "seed {seed}: body {id} is at {within}");
                assert!(yard.velocity(id).length() < MAX_SPEED + 0.1);
            }
            let is_finite = |it: &Contact| (it.point + it.normal).is_finite() && (it.impulse + it.speed).is_finite();
            assert!(yard.outcome.contacts.iter().all(is_finite));
        });
    }
}

#[test]
fn a_body_at_top_speed_stops_at_a_wall_and_not_in_it() {
    let mut rng = Rng::with_seed(5);
    for (number, kind) in every_shape().into_iter().map(model).enumerate() {
        for _ in 0..20 {
            let (mut yard, _) = room(Vec3::ZERO, Quat::IDENTITY);
            let id = yard.add_at(&kind, Pose { position: Vec3::ZERO, rotation: turn(any_direction(&mut rng), 1.0) });
            yard.throw(id, (Vec3::X + any_direction(&mut rng) * 0.4).normalize() * MAX_SPEED);
            yard.watch(0.05, |yard| assert!(yard.position(id).x < 3.85, "shape {number}: {}", yard.position(id)));
        }
    }
}

#[test]
fn a_body_that_is_put_in_the_floor_comes_out_on_top_without_a_leap() {
    for depth in [0.0, 0.1, 1.5] {
        for (number, kind) in every_shape().into_iter().enumerate() {
            let mut yard = Yard::flat();
            let id = yard.add(&model(kind), Vec3::NEG_Y * depth);
            yard.watch(3.0, |yard| assert!(yard.position(id).y < 0.4));
            assert!(yard.position(id).y > 0.19, "shape {number} from {depth}: {}", yard.position(id));
        }
    }
}

#[test]
fn a_body_that_falls_out_of_the_world_is_held_at_its_edge() {
    let mut yard = Yard::empty();
    let id = yard.add(&model(cube(1.0, 1.0)), Vec3::NEG_Y * 4090.0);
    assert!(!yard.props[&id].state.has_left_world());
    yard.run(2.0);
    assert!(yard.props[&id].state.has_left_world() && yard.position(id).y == -4096.0);
}

#[test]
fn past_the_limit_groups_take_fair_turns() {
    let mut yard = Yard::empty();
    yard.settings = Settings { max_awake: 20, gravity: Vec3::ZERO, linear_damping: 0.0, ..yard.settings };
    let each = model(ball(0.4, 1.0));
    for number in 0..80 {
        let id = yard.add(&each, Vec3::Z * number as f32);
        yard.throw(id, Vec3::X * 6.0);
    }
    yard.watch(4.0, |yard| assert_eq!((yard.outcome.states.len(), yard.outcome.waiting), (20, 60)));
    yard.props.keys().for_each(|&id| assert_near(yard.position(id).x, 6.0, 0.4));
}

#[test]
fn one_group_that_is_over_the_limit_still_settles() {
    let mut yard = Yard::flat();
    yard.settings.max_awake = 16;
    let each = model(cube(1.0, 1.0));
    for number in 0..100 {
        yard.add(&each, Vec3::new((number % 10) as f32, 0.55, (number / 10) as f32) * 1.015);
    }
    yard.run(20.0);
    assert_eq!(yard.awake.len(), 0);
    yard.props.keys().for_each(|&id| assert_near(yard.position(id).y, 0.5, 0.01));
}

#[test]
fn bodies_that_are_spawned_in_one_place_part_at_a_bounded_cost() {
    let mut yard = Yard::flat();
    let each = model(ball(0.25, 1.0));
    (0..100).for_each(|_| _ = yard.add(&each, Vec3::Y));
    yard.watch(6.0, |yard| assert!(yard.outcome.contacts.len() < 2000));
    let is_alone = |id: u32| (1..id).all(|other| yard.position(id).distance(yard.position(other)) > 0.45);
    assert!((1..=100).all(is_alone));
}
