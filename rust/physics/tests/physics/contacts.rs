//! Bodies against the level, each other, platforms and characters.

use std::sync::Arc;

use glam::{Affine3A, BVec3, Vec3};
use tickwire_physics::*;
use tickwire_sim::{Collider, Material, Surface};

use crate::yard::*;

fn slippery(description: Description) -> Description {
    let material = PhysicsMaterial { friction: 0.0, ..PhysicsMaterial::default() };
    Description { material, linear_damping: Damping { rate: 0.0, replaces: true }, ..description }
}

/// Level floors of every make, with their tops at zero.
fn floors() -> Vec<(&'static str, Collider)> {
    let tiles = || (-30..30).flat_map(|x| (-3..3).map(move |z| (x as f32, z as f32)));
    let loose = |(x, z): (f32, f32)| {
        // Each tile is wound both ways, and its corners are in the middle of its neighbours' edges.
        let corner = |dx: f32, dz: f32| Vec3::new(x + dx + z * 0.37, 0.0, z + dz);
        [corner(0.0, 0.0), corner(1.0, 0.0), corner(1.0, 1.0), corner(0.0, 0.0), corner(0.0, 1.0), corner(1.0, 1.0)]
    };
    vec![
        ("mesh", level(|level| level.add_triangles(Affine3A::IDENTITY, &Vec::from_iter(tiles().flat_map(loose))))),
        ("boxes", level(|level| tiles().for_each(|(x, z)| level.add_box(at(x, -0.5, z), Vec3::ONE)))),
        ("height map", level(|level| level.add_height_map(Affine3A::IDENTITY, 65, 9, vec![0.0; 65 * 9]))),
        ("plane", level(|level| level.add_plane(Affine3A::IDENTITY, Vec3::Y, 0.0))),
    ]
}

#[test]
fn every_shape_lands_on_every_floor_and_sleeps() {
    for (name, floor) in floors() {
        let mut yard = Yard::on(floor);
        for (number, description) in every_shape().into_iter().enumerate() {
            yard.add(&model(description), Vec3::new(number as f32 * 3.1, 2.0, 0.2));
        }
        yard.run(6.0);
        for &id in yard.props.keys() {
            let height = yard.position(id).y;
            let is_capsule_lying = id == 3 && (height - 0.2).abs() < 0.004;
            assert!((height - 0.3).abs() < 0.004 || is_capsule_lying, "shape {id} on {name} is at {height}");
            assert!(id == 3 || yard.props[&id].state.is_asleep(), "shape {id} on {name}");
        }
    }
}

#[test]
fn nothing_trips_on_a_seam() {
    for (name, floor) in floors() {
        let yard = Yard::on(floor);
        for (number, description) in every_shape().into_iter().enumerate() {
            for speed in [0.5, 10.0, 40.0] {
                let mut yard = yard.clone();
                let id = yard.add(&model(slippery(description.clone())), Vec3::new(-20.0, 0.3, 0.1));
                yard.throw(id, Vec3::new(speed, 0.0, speed * 0.03));
                yard.run((30.0 / speed).min(3.0));
                let velocity = yard.velocity(id);
                assert!((velocity.x - speed).abs() < 0.1, "shape {number} on {name} went from {speed} to {velocity}");
                assert!(yard.position(id).y < 0.31, "shape {number} on {name} at {speed} took off");
            }
        }
    }
}

#[test]
fn friction_stops_a_crate_where_it_should() {
    for friction in [0.2, 1.0] {
        let mut yard = Yard::flat();
        yard.settings.linear_damping = 0.0;
        let material = PhysicsMaterial { friction, ..PhysicsMaterial::default() };
        let slab = Description { material, ..Description::of(Geometry::Box { size: Vec3::new(1.0, 0.2, 1.0) }, 10.0) };
        let id = yard.add(&model(slab), Vec3::Y * 0.1);
        yard.throw(id, Vec3::X * 6.0);
        yard.run(5.0);
        let wanted = 36.0 / (2.0 * friction * 9.8);
        assert_near(yard.position(id).x, wanted, wanted * 0.05);
    }
}

#[test]
fn a_crate_stays_on_a_slope_that_a_ball_rolls_down() {
    let tilt = turn(Vec3::Z, 0.4);
    let mut yard = Yard::on(level(|level| level.add_plane(Affine3A::IDENTITY, tilt * Vec3::Y, 0.0)));
    yard.settings = Settings { linear_damping: 0.0, angular_damping: 0.0, ..yard.settings };
    let start = Pose { position: tilt * Vec3::Y * 0.5, rotation: tilt };
    let held = yard.add_at(&model(cube(1.0, 10.0)), start);
    let rolling = yard.add(&model(ball(0.5, 10.0)), start.position + Vec3::Z * 3.0);
    yard.run(3.0);
    assert!(yard.props[&held].state.is_asleep() && yard.position(held).distance(start.position) < 0.01);
    assert_near(yard.velocity(rolling).length(), 3.0 * 9.8 * 0.4f32.sin() * 5.0 / 7.0, 0.25);
    assert_near(yard.position(rolling).dot(tilt * Vec3::Y), 0.5, 0.01);
}

#[test]
fn a_ball_bounces_as_its_material_says_and_then_rests() {
    let mut yard = Yard::flat();
    yard.settings.linear_damping = 0.0;
    let material = PhysicsMaterial { bounce: 0.7, ..PhysicsMaterial::default() };
    let id = yard.add(&model(Description { material, ..ball(0.5, 1.0) }), Vec3::Y * 5.5);
    yard.run(1.2);
    let mut highest = 0.0f32;
    yard.watch(1.2, |yard| highest = highest.max(yard.position(id).y - 0.5));
    assert_near(highest, 5.0 * 0.49, 0.2);
    yard.run(8.0);
    assert!(yard.awake.is_empty());
}

#[test]
fn a_collision_keeps_the_momentum_and_is_reported_to_both() {
    let mut yard = Yard::empty();
    yard.settings = Settings { gravity: Vec3::ZERO, linear_damping: 0.0, ..yard.settings };
    let heavy = yard.add(&model(ball(0.5, 30.0)), Vec3::ZERO);
    let light = yard.add(&model(cube(0.4, 10.0)), Vec3::X * 5.0);
    yard.throw(heavy, Vec3::X * 100.0);
    let mut contacts = Vec::new();
    yard.watch(0.05, |yard| contacts.extend(&yard.outcome.contacts));
    assert_near(yard.velocity(heavy).x, 75.0, 1.0);
    assert_near(yard.velocity(light).x, 75.0, 3.0);
    let [first, second]: [Contact; 2] = contacts[..2].try_into().unwrap();
    assert_eq!((first.body, first.other, second.body, second.other), (heavy, Some(light), light, Some(heavy)));
    assert!(second.normal.abs_diff_eq(Vec3::X, 0.01) && first.normal == -second.normal);
    assert_near(first.impulse, 750.0, 30.0);
    assert_near(first.speed, 100.0, 1.0);
}

#[test]
fn a_fast_ball_that_misses_a_post_flies_on() {
    let mut yard = Yard::on(level(|level| level.add_box(at(5.3, 0.0, 1.1), Vec3::ONE)));
    yard.settings.gravity = Vec3::ZERO;
    let id = yard.add(&model(ball(0.5, 1.0)), Vec3::ZERO);
    yard.throw(id, Vec3::X * 100.0);
    yard.run(0.2);
    assert_eq!(yard.velocity(id).z, 0.0);
}

#[test]
fn a_plank_lies_across_a_floor_and_a_rail_and_a_crate_tips_off_a_ledge() {
    let mut yard = Yard::on(level(|level| {
        level.add_box(at(-2.0, -0.5, 0.0), Vec3::new(4.0, 1.0, 8.0));
        level.add_triangles(
            Affine3A::IDENTITY,
            &[Vec3::new(2.0, 0.0, -1.0), Vec3::new(2.0, 0.0, 1.0), Vec3::new(2.0, -1.0, 0.0)],
        );
    }));
    let plank = yard
        .add(&model(Description::of(Geometry::Box { size: Vec3::new(3.0, 0.1, 0.4) }, 5.0)), Vec3::new(1.0, 0.05, 0.0));
    let safe = yard.add(&model(cube(1.0, 5.0)), Vec3::new(-0.1, 0.5, 2.5));
    let doomed = yard.add(&model(cube(1.0, 5.0)), Vec3::new(0.1, 0.5, -2.5));
    yard.run(3.0);
    assert_eq!(Vec::from_iter(yard.awake.iter().copied()), [doomed]);
    assert!(yard.position(plank).distance(Vec3::new(1.0, 0.05, 0.0)) < 0.005);
    assert!(yard.position(safe).distance(Vec3::new(-0.1, 0.5, 2.5)) < 0.005);
    assert!(yard.position(doomed).y < -3.0);
}

#[test]
fn layers_choose_what_meets_and_a_contact_names_the_surface() {
    let mut yard = Yard::on(level(|level| {
        level.set_material(Material { layers: 2, surface: Surface(7) });
        level.add_box(at(0.0, -0.5, 0.0), Vec3::new(9.0, 1.0, 9.0));
    }));
    let lands = yard.add(&model(Description { layers: 4, mask: 2, ..cube(1.0, 6.0) }), Vec3::Y * 0.5);
    let falls = yard.add(&model(cube(1.0, 1.0)), Vec3::Y * 1.6);
    yard.run(0.3);
    let [contact] = yard.outcome.contacts[..] else { panic!("{:?}", yard.outcome.contacts) };
    assert_eq!((contact.body, contact.other, contact.surface), (lands, None, Surface(7)));
    assert_near(contact.impulse, 6.0 * 9.8 / 60.0, 0.1);
    yard.run(2.0);
    assert!(yard.position(falls).y < -5.0);
}

#[test]
fn rounding_loses_neither_damping_nor_a_weak_force() {
    let mut yard = Yard::empty();
    yard.settings.gravity = Vec3::ZERO;
    let (damped, undamped) = (model(ball(0.5, 1.0)), model(slippery(ball(0.5, 100.0))));
    for row in 0..20 {
        let drifting = yard.add(&damped, Vec3::new(0.0, 0.0, row as f32 * 2.0));
        let thrust = yard.add(&undamped, Vec3::new(0.0, 9.0, row as f32 * 2.0));
        yard.throw(drifting, Vec3::X);
        yard.control(thrust, Controls { force: Vec3::X * 10.0, ..Controls::default() });
    }
    yard.run(10.0);
    let mean_speed = |first: u32| (first..=40).step_by(2).map(|id| yard.velocity(id).x).sum::<f32>() / 20.0;
    assert_near(mean_speed(1), (-1.0f32).exp(), 0.04);
    assert_near(mean_speed(2), 1.0, 0.06);
}

#[test]
fn locked_axes_hold_through_collisions() {
    let mut yard = Yard::on(hills());
    let locks = BVec3::new(false, false, true);
    let flat = model(Description { linear_locks: locks, angular_locks: !locks, ..cube(0.6, 2.0) });
    let ids = [0.0, 0.3, -0.2].map(|x| yard.add(&flat, Vec3::new(x, 2.0 + x * 4.0, 1.25)));
    yard.throw(ids[0], Vec3::new(4.0, 0.0, 4.0));
    yard.run(3.0);
    for id in ids {
        let pose = yard.motion(id).pose;
        assert_eq!((pose.position.z, pose.rotation.x, pose.rotation.y), (1.25, 0.0, 0.0));
    }
}

#[test]
fn a_platform_wakes_and_carries_what_is_on_it() {
    for velocity in [Vec3::new(1.0, 0.5, 0.0), Vec3::NEG_Y, Vec3::X * 0.04] {
        let mut yard = Yard::empty();
        let deck = Arc::new(level(|level| level.add_box(at(0.0, -0.25, 0.0), Vec3::new(12.0, 0.5, 12.0))));
        yard.movers.push(Mover { collider: Some(deck), position: Vec3::ZERO, velocity: Vec3::ZERO });
        let load = yard.add(&model(cube(1.0, 10.0)), Vec3::new(3.0, 0.5, 0.0));
        let parked = yard.add(&model(car()), Vec3::Y * 0.4);
        yard.run(4.0);
        assert!(yard.awake.is_empty());
        let before = [load, parked].map(|id| yard.position(id));
        yard.movers[0].velocity = velocity;
        yard.run(5.0);
        for (id, before) in [load, parked].into_iter().zip(before) {
            assert!(
                (yard.position(id) - before).distance(velocity * 5.0) < 0.15,
                "{id} at {velocity}: {}",
                yard.position(id)
            );
            assert!(yard.outcome.contacts.iter().any(|contact| (contact.body, contact.other) == (id, Some(MOVER))));
        }
    }
}

#[test]
fn a_character_pushes_a_crate_but_hardly_a_boulder_and_does_not_drag_what_it_walks_on() {
    let pushed = |mass: f32, feet: Vec3| {
        let mut yard = Yard::flat();
        let id = yard.add(&model(cube(1.0, mass)), Vec3::Y * 0.5);
        yard.run(1.0);
        yard.movers.push(Mover { collider: None, position: feet, velocity: Vec3::X * 2.0 });
        yard.step(&mut Solver::default());
        let knock = yard.outcome.contacts.iter().find(|contact| contact.other == Some(MOVER));
        (yard.velocity(id).x, knock.map(|contact| -contact.normal.x * contact.impulse / 80.0))
    };
    let beside = Vec3::X * -0.92;
    let (speed, knock) = pushed(20.0, beside);
    assert_near(speed, 1.55, 0.2);
    assert_near(knock.unwrap(), -0.45, 0.15);
    let (speed, knock) = pushed(5000.0, beside);
    assert_near(speed, 0.0, 0.02);
    assert_near(knock.unwrap(), -2.0, 0.2);
    assert_eq!(pushed(20.0, Vec3::Y * 1.01), (0.0, None));
}
