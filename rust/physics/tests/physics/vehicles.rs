//! Vehicles. The figures are those of the same car as a `VehicleBody3D` in Godot 4.6, with Jolt at 60 Hz.

use glam::Vec3;
use tickwire_physics::*;
use tickwire_sim::Space;

use crate::yard::*;

fn parked() -> (Yard, u32) {
    let mut yard = Yard::flat();
    let id = yard.add(&model(car()), Vec3::Y * 0.5);
    yard.run(3.0);
    (yard, id)
}

fn drive(yard: &mut Yard, engine_force: f32, steering: f32, brake: f32, seconds: f32) {
    yard.control(1, Controls { engine_force, steering, brake, ..Controls::default() });
    yard.run(seconds);
}

/// Hitches a trailer behind a car that faces +Z.
pub fn add_trailer(yard: &mut Yard, tractor: u32) -> u32 {
    let wheels =
        car().wheels.iter().map(|&wheel| Wheel { is_driven: false, is_steered: false, ..wheel }).skip(2).collect();
    let trailer =
        yard.add(&model(Description { wheels, mass: 300.0, ..car() }), yard.position(tractor) - Vec3::Z * 4.4);
    let angular = [Freedom::between(-0.8, 0.8), Freedom::between(-1.2, 1.2), Freedom::LOCKED];
    let hitch = Pose::at(yard.position(tractor) - Vec3::Z * 2.0);
    yard.join([Some(trailer), Some(tractor)], hitch, JointKind::Generic { linear: [Freedom::LOCKED; 3], angular });
    trailer
}

#[test]
fn a_parked_car_sleeps_at_the_engines_height_with_its_wheels_pressed_up() {
    let (yard, id) = parked();
    assert!(yard.awake.is_empty());
    assert_near(yard.position(id).y, 0.4496, 0.003);
    let (wheel, pose) = (car().wheels[0], yard.motion(id).pose);
    let standing = wheel.stand(pose, 0.4, Space::of(yard.level()));
    assert_near(standing.hub.position.y, 9.8 / 160.0 - 0.2, 0.003);
    assert!(standing.ground.is_some() && standing.hub.direction(Vec3::Z).x > 0.38);
    assert_eq!(wheel.stand(Pose::at(Vec3::Y * 5.0), 0.0, Space::of(yard.level())).hub.position.y, -0.2);
}

#[test]
fn it_accelerates_brakes_and_turns_as_in_the_engine() {
    for rate in [30.0, 60.0, 128.0] {
        let (mut yard, id) = parked();
        yard.settings.delta = 1.0 / rate;
        drive(&mut yard, 1000.0, 0.0, 0.0, 3.0);
        assert_near(yard.velocity(id).z, 6.44, 0.15);
        yard.run(57.0);
        assert_near(yard.velocity(id).z, 24.9, 0.5);
        let braked_at = yard.position(id).z;
        drive(&mut yard, 0.0, 0.0, 25.0, 6.0);
        assert_near(yard.position(id).z - braked_at, 34.17, 1.0);
        assert!(yard.awake.is_empty(), "at {rate} Hz: {:?}", yard.props[&id].state);

        drive(&mut yard, 300.0, 0.4, 0.0, 30.0);
        let motion = yard.motion(id);
        assert_near(motion.linear_velocity.length() / motion.angular_velocity.y, 6.06, 0.3);
    }
}

#[test]
fn a_trailer_follows_round_a_bend_and_stays_hitched() {
    let (mut yard, id) = parked();
    let trailer = add_trailer(&mut yard, id);
    yard.control(id, Controls { engine_force: 800.0, steering: 0.25, ..Controls::default() });
    yard.watch(15.0, |yard| {
        let [a, b] = yard.joints[0].ends.map(|end| yard.motion(end.body.unwrap()).pose.point(end.frame.position));
        assert!(a.distance(b) < 0.01);
    });
    assert!(yard.velocity(trailer).length() > 4.0 && yard.motion(trailer).pose.direction(Vec3::Y).y > 0.95);
    assert_near(yard.motion(trailer).angular_velocity.y, yard.motion(id).angular_velocity.y, 0.05);
}

#[test]
fn a_car_stands_on_a_body_and_wakes_when_that_moves() {
    let mut yard = Yard::flat();
    let pallet =
        yard.add(&model(Description::of(Geometry::Box { size: Vec3::new(3.0, 0.4, 4.0) }, 50.0)), Vec3::Y * 0.2);
    let id = yard.add(&model(car()), Vec3::Y * 0.9);
    yard.run(4.0);
    assert!(yard.awake.is_empty() && yard.position(id).y > 0.8);
    yard.throw(pallet, Vec3::Z * 15.0);
    yard.run(3.0);
    assert!(yard.position(id).y < 0.5);
}
