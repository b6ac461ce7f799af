//! Sweeps and overlaps, on known cases and against each other.

use glam::{Affine3A, Quat, Vec3};
use proptest::prelude::*;
use tickwire_sim::Capsule;

use super::{point, rotation};
use crate::Shape;

const CUBE: Shape = Shape::Box { centre: Vec3::ZERO, rotation: Quat::IDENTITY, half_size: Vec3::ONE };

fn shape() -> impl Strategy<Value = Shape> {
    prop_oneof![
        (point(1.0), point(1.0), 0.05f32..0.8).prop_map(|(a, b, radius)| Shape::Capsule(Capsule { a, b, radius })),
        (point(1.0), 0.05f32..0.8).prop_map(|(centre, radius)| Shape::Sphere { centre, radius }),
        (point(1.0), rotation(), point(1.0)).prop_map(|(centre, rotation, size)| Shape::Box {
            centre,
            rotation: rotation.as_quat(),
            half_size: size.abs() + 0.01,
        }),
    ]
}

fn ball(centre: Vec3, radius: f32) -> Capsule {
    Capsule { a: centre, b: centre, radius }
}

#[test]
fn a_box_is_hit_on_its_face_and_its_edge() {
    let face = CUBE.sweep_sphere(Vec3::new(5.0, 0.5, 0.0), 0.0, Vec3::NEG_X, 10.0).unwrap();
    assert_eq!((face.distance, face.point, face.normal), (4.0, Vec3::new(1.0, 0.5, 0.0), Vec3::X));
    let edge = CUBE.sweep_sphere(Vec3::new(5.0, 1.3, 0.0), 0.5, Vec3::NEG_X, 10.0).unwrap();
    assert!((edge.distance - 3.6).abs() < 1e-5 && edge.normal.abs_diff_eq(Vec3::new(0.8, 0.6, 0.0), 1e-5));
    assert_eq!(CUBE.sweep_sphere(Vec3::ZERO, 0.0, Vec3::X, 10.0).unwrap().distance, 0.0);
    assert_eq!(CUBE.sweep_sphere(Vec3::X * 5.0, 0.0, Vec3::NEG_X, 3.9), None);
    assert_eq!(CUBE.sweep_sphere(Vec3::X * 5.0, 0.0, Vec3::X, 10.0), None);
    assert_eq!(CUBE.sweep_sphere(Vec3::X * 5.0, 0.0, Vec3::Y, f32::INFINITY), None);
}

#[test]
fn a_graze_at_a_kilometre_is_decided_to_a_tenth_of_a_millimetre() {
    let graze = |height| CUBE.sweep_sphere(Vec3::new(1000.0, height, 0.0), 0.0, Vec3::NEG_X, 2000.0);
    assert!(graze(0.9999).is_some() && graze(1.0001).is_none());
}

#[test]
fn a_query_that_is_not_a_number_meets_nothing() {
    assert_eq!(CUBE.sweep_sphere(Vec3::NAN, 0.0, Vec3::X, 10.0), None);
    assert_eq!(CUBE.sweep_sphere(Vec3::X * 5.0, 0.0, Vec3::NAN, 10.0), None);
    assert!(!CUBE.overlaps_capsule(&ball(Vec3::NAN, 1.0)));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(5000))]

    #[test]
    fn a_sweep_stops_where_its_path_first_overlaps(
        shape in shape(), from in point(3.0), towards in point(1.0), radius in prop_oneof![Just(0.0), 0f32..0.5],
    ) {
        let direction = (towards - from).normalize();
        let path = |length: f32, radius| Capsule { a: from, b: from + direction * length, radius };
        let Some(hit) = shape.sweep_sphere(from, radius, direction, 6.0) else {
            prop_assert!(!shape.overlaps_capsule(&path(6.0, radius)));
            return Ok(());
        };
        prop_assert!(shape.overlaps_capsule(&path(6.0, radius + 1e-5)));
        let centre = from + direction * hit.distance;
        prop_assert!(shape.overlaps_capsule(&ball(centre, radius + 1e-5)));
        if hit.distance > 0.01 {
            prop_assert!(!shape.overlaps_capsule(&path(hit.distance - 0.01, radius)));
            prop_assert!(centre.abs_diff_eq(hit.point + hit.normal * radius, 1e-5) && hit.normal.dot(direction) < 0.0);
            let (middle, reach) = shape.bounding_sphere();
            prop_assert!(hit.point.distance(middle) <= reach + 1e-5);
        }
    }

    #[test]
    fn a_transformed_shape_has_its_points_transformed(
        shape in shape(), turn in rotation(), shift in point(9.0), scale in 0.01f32..3.0,
    ) {
        let transform = Affine3A::from_scale_rotation_translation(Vec3::splat(scale), turn.as_quat(), shift);
        let ((before, radius), (after, scaled)) = (shape.hull(), shape.transformed(transform).hull());
        prop_assert!((radius * f64::from(scale) - scaled).abs() < 1e-5);
        for (before, after) in before.into_iter().zip(after) {
            prop_assert!(transform.transform_point3(before.as_vec3()).abs_diff_eq(after.as_vec3(), 2e-5));
        }
    }
}
