//! Tests through the crate's public API, and the inputs that they share.

mod bounds;
mod building;
mod posing;

use glam::{DQuat, Vec3, Vec4};
use proptest::prelude::*;

use crate::{Pose, Rig, RigInput, Shape};

/// Extremes are as likely as the range between, since that is where a pose reaches furthest.
fn between(min: f32, max: f32) -> impl Strategy<Value = f32> {
    prop_oneof![1 => Just(min), 1 => Just(0.0), 1 => Just(max), 3 => min..max]
}

fn input() -> impl Strategy<Value = RigInput> {
    let velocity = [between(-9.0, 9.0), between(-9.0, 9.0), between(-9.0, 9.0)];
    let gesture = proptest::option::of((0usize..3, -0.1f32..1.6));
    (velocity, between(-2.0, 2.0), between(0.0, 1.0), between(0.0, 1.0), -10f64..1e8, gesture).prop_map(
        |(velocity, pitch, crouch, air, time, gesture)| RigInput {
            velocity: velocity.into(),
            pitch,
            crouch,
            air,
            time,
            gesture,
        },
    )
}

fn point(reach: f32) -> impl Strategy<Value = Vec3> {
    [-reach..reach, -reach..reach, -reach..reach].prop_map(Vec3::from)
}

fn rotation() -> impl Strategy<Value = DQuat> {
    (point(1.0), -1f32..1.0)
        .prop_map(|(axis, w)| DQuat::from_vec4(axis.extend(w).normalize_or(Vec4::W).as_dvec4().normalize()))
}

fn hitboxes(rig: &Rig, input: RigInput) -> Vec<Shape> {
    let mut pose = Pose::default();
    rig.pose(&input, &mut pose);
    rig.hitboxes(&pose).collect()
}

/// How far apart two poses put any corner or end of any hitbox.
fn difference(first: &[Shape], second: &[Shape]) -> f64 {
    assert_eq!(first.len(), second.len());
    let points = |shapes: &[Shape]| shapes.iter().flat_map(|shape| shape.hull().0).collect::<Vec<_>>();
    points(first).into_iter().zip(points(second)).map(|(a, b)| a.distance(b)).max_by(f64::total_cmp).unwrap()
}
