//! Sweeps and overlaps, on known cases and against each other.

use glam::{Affine3A, Quat, Vec3, Vec4};
use proptest::prelude::*;

use crate::{Capsule, Convex, Hit, Ray, Shape};

const CUBE: Shape = Shape::Box { centre: Vec3::ZERO, rotation: Quat::IDENTITY, half_size: Vec3::ONE };

fn point(reach: f32) -> impl Strategy<Value = Vec3> {
    [-reach..reach, -reach..reach, -reach..reach].prop_map(Vec3::from)
}

fn rotation() -> impl Strategy<Value = Quat> {
    (point(1.0), -1f32..1.0).prop_map(|(axis, w)| Quat::from_vec4(axis.extend(w).normalize_or(Vec4::W)))
}

fn sweep(shape: Shape, origin: Vec3, radius: f32, direction: Vec3, length: f32) -> Option<Hit> {
    shape.cast(Ray { origin, direction, length, radius })
}

fn overlaps(shape: Shape, Capsule { a, b, radius }: &Capsule) -> bool {
    shape.touches(Convex { points: &[*a, *b], radius: *radius })
}

fn shape() -> impl Strategy<Value = Shape> {
    prop_oneof![
        (point(1.0), point(1.0), 0.05f32..0.8).prop_map(|(a, b, radius)| Shape::Capsule(Capsule { a, b, radius })),
        (point(1.0), 0.05f32..0.8).prop_map(|(centre, radius)| Shape::Sphere { centre, radius }),
        (point(1.0), rotation(), point(1.0)).prop_map(|(centre, rotation, size)| Shape::Box {
            centre,
            rotation,
            half_size: size.abs() + 0.01,
        }),
    ]
}

fn ball(centre: Vec3, radius: f32) -> Capsule {
    Capsule { a: centre, b: centre, radius }
}

#[test]
fn a_box_is_hit_on_its_face_and_its_edge() {
    let face = sweep(CUBE, Vec3::new(5.0, 0.5, 0.0), 0.0, Vec3::NEG_X, 10.0).unwrap();
    assert!((face.distance - 4.0).abs() < 1e-5 && (face.point, face.normal) == (Vec3::new(1.0, 0.5, 0.0), Vec3::X));
    let edge = sweep(CUBE, Vec3::new(5.0, 1.3, 0.0), 0.5, Vec3::NEG_X, 10.0).unwrap();
    assert!((edge.distance - 3.6).abs() < 1e-5 && edge.normal.abs_diff_eq(Vec3::new(0.8, 0.6, 0.0), 1e-5));
    assert_eq!(sweep(CUBE, Vec3::ZERO, 0.0, Vec3::X, 10.0).unwrap().distance, 0.0);
    assert_eq!(sweep(CUBE, Vec3::X * 5.0, 0.0, Vec3::NEG_X, 3.9), None);
    assert_eq!(sweep(CUBE, Vec3::X * 5.0, 0.0, Vec3::X, 10.0), None);
    assert_eq!(sweep(CUBE, Vec3::X * 5.0, 0.0, Vec3::Y, f32::INFINITY), None);
}

#[test]
fn a_graze_at_a_kilometre_is_decided_to_a_tenth_of_a_millimetre() {
    let graze = |height| sweep(CUBE, Vec3::new(1000.0, height, 0.0), 0.0, Vec3::NEG_X, 2000.0);
    assert!(graze(0.9999).is_some() && graze(1.0001).is_none());
}

#[test]
fn a_query_that_is_not_a_number_meets_nothing() {
    assert_eq!(sweep(CUBE, Vec3::NAN, 0.0, Vec3::X, 10.0), None);
    assert_eq!(sweep(CUBE, Vec3::X * 5.0, 0.0, Vec3::NAN, 10.0), None);
    assert!(!overlaps(CUBE, &ball(Vec3::NAN, 1.0)));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(5000))]

    #[test]
    fn a_sweep_stops_where_its_path_first_overlaps(
        shape in shape(), from in point(3.0), towards in point(1.0), radius in prop_oneof![Just(0.0), 0f32..0.5],
    ) {
        let direction = (towards - from).normalize();
        let path = |length: f32, radius| Capsule { a: from, b: from + direction * length, radius };
        let Some(hit) = sweep(shape, from, radius, direction, 6.0) else {
            prop_assert!(!overlaps(shape, &path(6.0, radius)));
            return Ok(());
        };
        prop_assert!(overlaps(shape, &path(6.0, radius + 1e-5)));
        let centre = from + direction * hit.distance;
        prop_assert!(overlaps(shape, &ball(centre, radius + 1e-5)));
        if hit.distance > 0.01 {
            prop_assert!(!overlaps(shape, &path(hit.distance - 0.01, radius)));
            prop_assert!(centre.abs_diff_eq(hit.point + hit.normal * radius, 1e-5) && hit.normal.dot(direction) < 0.0);
            let (middle, reach) = shape.bounding_sphere();
            prop_assert!(hit.point.distance(middle) <= reach + 1e-5);
        }
    }

    #[test]
    fn a_moving_shape_stops_where_it_first_touches(mover in shape(), other in shape(), from in point(4.0)) {
        let direction = -from.normalize();
        let at = |distance: f32| mover.transformed(Affine3A::from_translation(from + direction * distance));
        let touches = |distance: f32, margin: f32| at(distance).as_convex(|own| other.touches(Convex { radius: own.radius + margin, ..own }));
        let hit = at(0.0).as_convex(|own| other.as_convex(|other| own.cast(direction, 8.0, other)));
        let free = hit.map_or(8.0, |hit| hit.distance - 0.01);
        prop_assert!((0..40).all(|step| free < 0.0 || !touches(free * step as f32 / 40.0, 0.0)));
        prop_assert!(hit.is_none_or(|hit| touches(hit.distance, 2e-3)));
    }

    #[test]
    fn a_transformed_shape_has_its_points_transformed(
        shape in shape(), turn in rotation(), shift in point(9.0), scale in 0.01f32..3.0,
    ) {
        let transform = Affine3A::from_scale_rotation_translation(Vec3::splat(scale), turn, shift);
        let ((before, radius), (after, scaled)) = (shape.hull(), shape.transformed(transform).hull());
        prop_assert!((radius * f64::from(scale) - scaled).abs() < 1e-5);
        for (before, after) in before.into_iter().zip(after) {
            prop_assert!(transform.transform_point3(before.as_vec3()).abs_diff_eq(after.as_vec3(), 2e-5));
        }
    }
}
