//! Models and states.

use glam::{BVec3, IVec3, Quat, Vec3};
use tickwire_physics::*;
use tickwire_sim::Bounds;

use crate::yard::*;

#[test]
fn a_body_that_cannot_be_baked_says_why() {
    let error = |description| Model::new(description).unwrap_err().to_string();
    assert!(error(Description::default()).contains("no collision shape"));
    assert!(error(cube(1.0, 0.0)).contains("its mass is 0"));
    assert!(error(cube(1.0, f32::NAN)).contains("its mass is NaN"));
    let flat = Geometry::Hull(vec![Vec3::ZERO, Vec3::X, Vec3::Z, Vec3::X + Vec3::Z]);
    let not_finite = Geometry::Hull(vec![Vec3::ZERO, Vec3::X, Vec3::Z, Vec3::Y, Vec3::NAN]);
    for geometry in [flat, not_finite, Geometry::Hull(Vec::new()), Geometry::Sphere { radius: -1.0 }] {
        assert_eq!(Model::new(Description::of(geometry, 1.0)).unwrap_err(), ModelError::BadShape(0));
    }
    assert_eq!(Model::new(cube(500.0, 1.0)).unwrap_err(), ModelError::BadShape(0));
    assert!(
        error(Description { wheels: vec![Wheel { radius: 0.0, ..Wheel::default() }], ..car() })
            .contains("wheel_radius")
    );
    assert!(error(Description { wheels: vec![Wheel::default(); MAX_WHEELS + 1], ..car() }).contains("wheels"));
}

#[test]
fn an_impulse_meets_the_mass_the_inertia_and_the_locks() {
    let kicked = |description, angular| {
        let mut state = State::default();
        model(description).apply_impulse(&mut state, Vec3::splat(12.0), angular);
        state.motion()
    };
    // A cube's inertia is a sixth of its mass times its side squared.
    let plain = kicked(cube(1.0, 6.0), Vec3::Y);
    assert_eq!((plain.linear_velocity, plain.angular_velocity), (Vec3::splat(2.0), Vec3::Y));
    let low = Description { centre_of_mass: Some(Vec3::NEG_Y * 0.5), ..cube(1.0, 6.0) };
    assert!(kicked(low, Vec3::ONE).angular_velocity.abs_diff_eq(Vec3::new(0.4, 1.0, 0.4), 0.01));
    let given = Description { inertia: Vec3::new(0.0, 4.0, 0.5), ..cube(1.0, 6.0) };
    assert_eq!(kicked(given, Vec3::ONE).angular_velocity, Vec3::new(1.0, 0.25, 2.0));
    let locks = BVec3::new(true, false, true);
    let locked = kicked(Description { linear_locks: locks, angular_locks: !locks, ..cube(1.0, 6.0) }, Vec3::ONE);
    assert_eq!((locked.linear_velocity, locked.angular_velocity), (Vec3::Y * 2.0, Vec3::new(1.0, 0.0, 1.0)));
    assert_eq!(kicked(cube(1.0, 6.0), Vec3::NAN).angular_velocity, Vec3::ZERO);
}

#[test]
fn a_state_keeps_a_rotation_to_a_milliradian_and_makes_zero_of_nonsense() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let rotation = Quat::from_array([(); 4].map(|()| rng.f32() - 0.5)).normalize();
        let state = State::at(Pose { position: Vec3::ZERO, rotation });
        assert!((state.pose().rotation.conjugate() * rotation).xyz().length() < 0.0005);
        assert!(state.rotation.abs().max_element() <= i32::from(i16::MAX));
    }
    let pose = Pose { position: Vec3::NAN, rotation: Quat::from_array([0.0; 4]) };
    let state = State::of(Motion { pose, linear_velocity: Vec3::X * 1e30, angular_velocity: Vec3::NAN });
    let top_speed = IVec3::X * (MAX_SPEED * State::VELOCITY_STEPS) as i32;
    assert_eq!(state, State { linear_velocity: top_speed, ..State::default() });
}

#[test]
fn the_resting_index_finds_what_a_scan_does() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut any_box = || Bounds::around(Vec3::from([(); 3].map(|()| rng.f32() * 40.0 - 20.0)), rng.f32() * 6.0);
    let mut index = RestingIndex::default();
    let boxes = Vec::from_iter((0..200).map(|_| any_box()));
    for (id, &bounds) in (0..).zip(&boxes) {
        index.insert(id, any_box());
        index.insert(id, bounds);
    }
    (100..200).for_each(|id| assert_eq!(index.remove(id), Some(boxes[id as usize])));
    for _ in 0..100 {
        let (asked, mut found) = (any_box(), Vec::new());
        index.near(asked, |id| found.push(id));
        found.sort_unstable();
        assert_eq!(found, Vec::from_iter((0..100).filter(|&id| boxes[id as usize].touches(asked))));
    }
}
