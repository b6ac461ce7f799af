//! Tests through the crate's public API, and the inputs that they share.

mod bounds;
mod building;
mod graphs;
mod posing;

use glam::{DQuat, Vec3, Vec4};
use proptest::prelude::*;

use crate::{BUILT_IN, Pose, Rig, RigInput, Shape, Stored};

/// What a character with the ready-made graph is doing.
#[derive(Clone, Copy, Debug, Default)]
struct Situation {
    velocity: Vec3,
    pitch: f32,
    crouch: f32,
    air: f32,
    time: f64,
    /// A gesture's index, and the seconds since it began.
    gesture: Option<(usize, f32)>,
}

impl Situation {
    fn input(self, rig: &Rig) -> RigInput {
        const TICK: f32 = 1e-5;
        let value = |name: &String| match name.trim_start_matches(BUILT_IN) {
            "local_velocity.x" => self.velocity.x,
            "local_velocity.y" => -self.velocity.z,
            "speed" => self.velocity.with_y(0.0).length(),
            "crouch" => self.crouch,
            "air" => self.air,
            other => panic!("the ready-made graph reads {other}"),
        };
        let words =
            self.gesture.map_or([0; 2], |(index, at)| [(index as u32).wrapping_add(1), ((at / TICK) as u32) << 1]);
        let state = rig.state([Stored { words: &words, age: 1 }; 2], 0.0, 0.0, TICK.into());
        RigInput { state, values: rig.inputs().iter().map(value).collect(), pitch: self.pitch, stagger: self.time }
    }
}

/// Extremes are as likely as the range between, since that is where a pose reaches furthest.
fn between(min: f32, max: f32) -> impl Strategy<Value = f32> {
    prop_oneof![1 => Just(min), 1 => Just(0.0), 1 => Just(max), 3 => min..max]
}

fn input() -> impl Strategy<Value = Situation> {
    let velocity = [between(-9.0, 9.0), between(-9.0, 9.0), between(-9.0, 9.0)];
    let gesture = proptest::option::of((0usize..3, -0.1f32..1.6));
    (velocity, between(-2.0, 2.0), between(0.0, 1.0), between(0.0, 1.0), -10f64..1e8, gesture).prop_map(
        |(velocity, pitch, crouch, air, time, gesture)| Situation {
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

fn hitboxes(rig: &Rig, input: Situation) -> Vec<Shape> {
    let mut pose = Pose::default();
    rig.pose(&input.input(rig), &mut pose);
    rig.hitboxes(&pose).collect()
}

/// How far apart two poses put any corner or end of any hitbox.
fn difference(first: &[Shape], second: &[Shape]) -> f64 {
    assert_eq!(first.len(), second.len());
    let points = |shapes: &[Shape]| shapes.iter().flat_map(|shape| shape.hull().0).collect::<Vec<_>>();
    points(first).into_iter().zip(points(second)).map(|(a, b)| a.distance(b)).max_by(f64::total_cmp).unwrap()
}
