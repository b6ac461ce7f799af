//! Hitboxes as plain numbers, for the debug view that draws what the server checked beside what the client saw.

use glam::{Quat, Vec3};
use tickwire_rig::Shape;
use tickwire_sim::Capsule;

/// The kind of shape, a point, then a vector and four more numbers whose meaning depends on the kind.
const NUMBERS: usize = 11;

pub(crate) fn to_numbers(shapes: &[Shape]) -> Vec<f32> {
    let flatten = |shape: &Shape| {
        let (kind, point, vector, rest) = match *shape {
            Shape::Capsule(Capsule { a, b, radius }) => (0.0, a, b, [radius; 4]),
            Shape::Sphere { centre, radius } => (1.0, centre, Vec3::ZERO, [radius; 4]),
            Shape::Box { centre, rotation, half_size } => (2.0, centre, half_size, rotation.to_array()),
        };
        [kind].into_iter().chain(point.to_array()).chain(vector.to_array()).chain(rest)
    };
    shapes.iter().flat_map(flatten).collect()
}

pub(crate) fn from_numbers(numbers: &[f32]) -> Vec<Shape> {
    let restore = |numbers: &[f32]| {
        let (point, vector, radius) = (Vec3::from_slice(&numbers[1..]), Vec3::from_slice(&numbers[4..]), numbers[7]);
        match numbers[0] as u8 {
            0 => Shape::Capsule(Capsule { a: point, b: vector, radius }),
            1 => Shape::Sphere { centre: point, radius },
            _ => Shape::Box { centre: point, rotation: Quat::from_slice(&numbers[7..]), half_size: vector },
        }
    };
    numbers.chunks_exact(NUMBERS).map(restore).collect()
}
