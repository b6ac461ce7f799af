//! Joints. Their signs are those that Godot 4.6 gives.

use std::f32::consts::FRAC_PI_2;

use glam::Vec3;
use tickwire_physics::*;

use crate::yard::*;

/// A door of 20 kg that reaches along +X from an upright hinge in the world.
fn door(turning: Freedom) -> (Yard, u32) {
    let mut yard = Yard::empty();
    let id = yard.add(&model(Description::of(Geometry::Box { size: Vec3::new(1.0, 2.0, 0.1) }, 20.0)), Vec3::X * 0.5);
    yard.join(
        [None, Some(id)],
        Pose { position: Vec3::ZERO, rotation: turn(Vec3::X, -FRAC_PI_2) },
        JointKind::Hinge(turning),
    );
    (yard, id)
}

/// Clockwise from above.
fn opening(yard: &Yard, id: u32) -> f32 {
    yard.position(id).z.atan2(yard.position(id).x)
}

#[test]
fn a_door_swings_between_its_limits_without_sagging_and_sleeps() {
    for (push, limit) in [(2.0, 1.2), (-2.0, -0.3)] {
        let (mut yard, id) = door(Freedom::between(-0.3, 1.2));
        yard.throw(id, Vec3::Z * push);
        yard.run(3.0);
        assert_near(opening(&yard, id), limit, 0.05);
        assert_near(yard.position(id).y, 0.0, 0.002);
        assert!(yard.awake.is_empty());
    }
}

#[test]
fn a_motor_turns_at_its_speed_unless_it_is_too_weak() {
    let driven = |velocity, max_force| {
        let (mut yard, id) = door(Freedom { motor: Some(Motor { velocity, max_force }), ..Freedom::default() });
        yard.run(2.0);
        opening(&yard, id)
    };
    assert_near(driven(1.0, 1000.0), 2.0, 0.03);
    assert_near(driven(-0.05, 1000.0), -0.1, 0.01);
    // The door's inertia about its edge is 20 / 3.
    assert_near(driven(10.0, 2.0), 0.57, 0.06);
}

#[test]
fn a_spring_shuts_a_door() {
    let spring = Spring { stiffness: 60.0, damping: 30.0, equilibrium: 0.5 };
    let (mut yard, id) = door(Freedom { spring: Some(spring), ..Freedom::default() });
    yard.run(4.0);
    assert_near(opening(&yard, id), 0.5, 0.03);
}

#[test]
fn a_pendulum_keeps_its_length_and_its_period() {
    let mut yard = Yard::empty();
    let start = Vec3::new(0.3f32.sin(), -0.3f32.cos(), 0.0) * 2.0;
    let id = yard.add(&model(ball(0.1, 5.0)), start);
    yard.join([Some(id), None], Pose::IDENTITY, JointKind::Pin);
    yard.watch(2.86, |yard| assert_near(yard.position(id).length(), 2.0, 0.003));
    assert_near(yard.position(id).x, start.x * (-0.143f32).exp(), 0.03);
}

#[test]
fn a_slider_keeps_to_its_axis_and_its_limits() {
    for (push, limit) in [(5.0, 2.0), (-5.0, -0.5)] {
        let mut yard = Yard::empty();
        let id = yard.add(&model(cube(0.5, 5.0)), Vec3::ZERO);
        let kind = JointKind::Slider { linear: Freedom::between(-0.5, 2.0), angular: Freedom::LOCKED };
        yard.join([None, Some(id)], Pose::IDENTITY, kind);
        yard.throw(id, Vec3::new(push, 3.0, 3.0));
        yard.run(1.0);
        assert!(yard.position(id).distance(Vec3::X * limit) < 0.03, "{}", yard.position(id));
    }
}

#[test]
fn a_cone_holds_an_arm_up() {
    let mut yard = Yard::empty();
    let id = yard.add(&model(cube(0.3, 5.0)), Vec3::X);
    yard.join([None, Some(id)], Pose::IDENTITY, JointKind::ConeTwist { swing: 0.5, twist: 0.2 });
    yard.run(3.0);
    assert_near(yard.position(id).y, -0.5f32.sin(), 0.02);
}

#[test]
fn a_light_chain_holds_a_heavy_load_and_wakes_as_one() {
    let mut yard = Yard::empty();
    let link = model(Description::of(Geometry::Capsule { radius: 0.05, height: 0.4 }, 1.0));
    let mut last = None;
    for number in 0..6 {
        let kind = if number == 5 { &model(ball(0.2, 40.0)) } else { &link };
        let id = yard.add(kind, Vec3::NEG_Y * (0.2 + 0.4 * number as f32));
        yard.join([last, Some(id)], Pose::at(Vec3::NEG_Y * 0.4 * number as f32), JointKind::Pin);
        last = Some(id);
    }
    yard.run(5.0);
    assert_near(yard.position(6).y, -2.2, 0.05);
    assert!(yard.awake.is_empty());
    yard.throw(6, Vec3::X * 3.0);
    yard.watch(3.0, |yard| assert!(yard.awake.len() == 6 && yard.position(6).length() < 2.3));
}

#[test]
fn a_broken_joint_is_named_and_passed_over() {
    let (mut yard, id) = door(Freedom::between(f32::NAN, 1.0));
    assert_eq!(yard.joints[0].check(), Err(JointError::BadNumber));
    yard.join([Some(id), Some(id)], Pose::IDENTITY, JointKind::Pin);
    assert_eq!(yard.joints[1].check(), Err(JointError::SameEnds));
    let gone = yard.add(&model(cube(1.0, 1.0)), Vec3::Y * 9.0);
    yard.join([Some(id), Some(gone)], Pose::IDENTITY, JointKind::Pin);
    yard.remove(gone);
    yard.run(1.0);
    assert!(yard.position(id).y < -4.0);
}
