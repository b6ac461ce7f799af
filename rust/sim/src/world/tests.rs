//! Baking of each shape, and every query against brute force.

use glam::Affine3A;
use proptest::prelude::*;

use super::*;

fn bake(add: impl FnOnce(&mut WorldBuilder)) -> Result<World, WorldError> {
    let mut builder = WorldBuilder::default();
    add(&mut builder);
    builder.build()
}

fn height_at(world: &World, x: f32, z: f32) -> Option<f32> {
    world.raycast(Vec3::new(x, 50.0, z), Vec3::NEG_Y, f32::INFINITY).map(|hit| hit.point.y)
}

#[test]
fn an_empty_world_answers_every_query() {
    let world = bake(|level| level.add_triangles(Affine3A::IDENTITY, &[Vec3::ZERO, Vec3::X, Vec3::X * 2.0])).unwrap();
    assert_eq!((world.triangle_count(), world.bounds()), (0, (Vec3::ZERO, Vec3::ZERO)));
    assert_eq!(world.sweep_sphere(Vec3::ZERO, 1.0, Vec3::X, 9.0), None);
    assert!(world.is_clear(Vec3::ZERO, Vec3::ONE) && !world.overlaps(&Capsule::upright(Vec3::ZERO, 1.0, 2.0)));
}

#[test]
fn each_shape_has_godots_size_under_a_scaling_transform() {
    let place = Affine3A::from_translation(Vec3::X * 10.0) * Affine3A::from_scale(Vec3::new(1.0, 2.0, 3.0));
    let octahedron = [Vec3::X, Vec3::NEG_X, Vec3::Y * 2.0, Vec3::NEG_Y * 2.0, Vec3::Z, Vec3::NEG_Z, Vec3::ZERO];
    let shapes = [
        (bake(|level| level.add_box(place, Vec3::new(2.0, 4.0, 2.0))), 4.0, 4.0),
        (bake(|level| level.add_sphere(place, 1.0)), 2.0, 1.6),
        (bake(|level| level.add_capsule(place, 1.0, 4.0)), 4.0, 3.6),
        (bake(|level| level.add_cylinder(place, 1.0, 4.0)), 4.0, 4.0),
        (bake(|level| level.add_convex_hull(place, &octahedron)), 4.0, 1.6),
    ];
    for (world, top, shoulder) in shapes {
        let world = world.unwrap();
        assert_eq!(world.bounds(), (Vec3::new(9.0, -top, -3.0), Vec3::new(11.0, top, 3.0)));
        assert!((height_at(&world, 10.6, 0.0).unwrap() - shoulder).abs() < 0.02);
    }
}

#[test]
fn a_height_map_is_centred_and_has_holes() {
    let heights = [0.0, 1.0, 1.0, f32::NAN, 0.0, 1.0, 1.0, 1.0];
    let world = bake(|level| level.add_height_map(Affine3A::IDENTITY, 4, 2, &heights)).unwrap();
    assert_eq!([-1.6, -1.0, 0.0, 1.4].map(|x| height_at(&world, x, -0.4)), [None, Some(0.5), Some(1.0), None]);
}

#[test]
fn a_plane_follows_its_transform_to_the_edge_of_the_world() {
    let raised = bake(|level| level.add_plane(Affine3A::from_translation(Vec3::Y), Vec3::Y, 2.0)).unwrap();
    assert_eq!(height_at(&raised, 4095.0, -4095.0), Some(3.0));
    let skewed = bake(|level| level.add_plane(Affine3A::IDENTITY, Vec3::ONE.normalize(), 0.0)).unwrap();
    assert!((height_at(&skewed, 1000.0, 2000.0).unwrap() + 3000.0).abs() < 0.01);
}

#[test]
fn bad_geometry_is_refused_with_its_cause() {
    let at = Affine3A::from_translation;
    assert_eq!(bake(|level| level.add_sphere(at(Vec3::NAN), 1.0)).unwrap_err(), WorldError::NotFinite);
    assert_eq!(bake(|level| level.add_plane(at(Vec3::ZERO), Vec3::ZERO, 1.0)).unwrap_err(), WorldError::NotFinite);
    assert!(matches!(bake(|level| level.add_box(at(Vec3::X * 4096.0), Vec3::ONE)), Err(WorldError::OutOfRange(_))));
    assert!(matches!(
        bake(|level| level.add_convex_hull(at(Vec3::ZERO), &[Vec3::MAX])),
        Err(WorldError::OutOfRange(_))
    ));
    assert_eq!(
        bake(|level| level.add_triangles(at(Vec3::ZERO), &[Vec3::X; 4])).unwrap_err(),
        WorldError::IncompleteTriangle(4)
    );
    assert!(matches!(
        bake(|level| level.add_height_map(at(Vec3::ZERO), 2, 2, &[0.0])),
        Err(WorldError::HeightMapSize { .. })
    ));
    let vast = bake(|level| level.add_height_map(at(Vec3::ZERO), 1416, 1416, &vec![0.0; 1416 * 1416]));
    assert_eq!(vast.unwrap_err(), WorldError::TooManyTriangles);
}

#[test]
fn the_hash_ignores_order_and_last_bits_but_not_a_millimetre() {
    let hash = |places: [f32; 2]| {
        let boxes = |level: &mut WorldBuilder| {
            places.into_iter().for_each(|x| level.add_box(Affine3A::from_translation(Vec3::X * x), Vec3::ONE));
        };
        bake(boxes).unwrap().hash()
    };
    assert_eq!(hash([3.3, 7.0]), hash([7f32.next_down(), 3.3f32.next_up()]));
    assert_ne!(hash([3.3, 7.0]), hash([3.3, 7.001]));
}

#[test]
fn a_swept_sphere_stops_at_a_surface_and_can_leave_it() {
    let world = bake(|level| level.add_plane(Affine3A::IDENTITY, Vec3::Y, 0.0)).unwrap();
    let hit = world.sweep_sphere(Vec3::Y * 3.0, 0.5, Vec3::NEG_Y, 9.0);
    assert_eq!(hit, Some(Hit { distance: 2.5, point: Vec3::ZERO, normal: Vec3::Y }));
    assert_eq!(world.sweep_sphere(Vec3::Y * 0.49, 0.5, Vec3::NEG_Y, 9.0).unwrap().distance, 0.0);
    assert_eq!(world.sweep_sphere(Vec3::Y * 0.49, 0.5, Vec3::Y, 9.0), None);
    assert_eq!(world.raycast(Vec3::Y, Vec3::NAN, 9.0), None);
}

fn point(size: f32) -> impl Strategy<Value = Vec3> {
    [-size..size, -size..size, -size..size].prop_map(Vec3::from)
}

proptest! {
    #[test]
    fn queries_agree_with_brute_force(
        soup in prop::collection::vec((point(6.0), [point(2.0), point(2.0), point(2.0)]), 1..200),
        origin in prop::sample::select(vec![0.0f32, 4000.0]),
        from in point(8.0),
        direction in prop_oneof![point(1.0).prop_map(Vec3::normalize), Just(Vec3::NEG_Y)],
        radius in 0.01f32..1.0,
    ) {
        let place = |offset: Vec3| Affine3A::from_translation(offset + origin);
        let world = bake(|level| soup.iter().for_each(|(at, corners)| level.add_triangles(place(*at), corners)));
        let world = world.unwrap();
        let (from, all) = (from + origin, || world.triangles().iter());
        let (start, heading) = (from.as_dvec3(), direction.as_dvec3());

        let ray = all().filter_map(|corners| geometry::ray_triangle(start, heading, corners)).reduce(f64::min);
        prop_assert_eq!(world.raycast(from, direction, 99.0).map(|hit| hit.distance), ray.map(|at| at as f32));

        let to = from + direction * 5.0;
        let span = to.as_dvec3() - start;
        let crossed = all().filter_map(|corners| geometry::ray_triangle(start, span, corners)).any(|at| at <= 1.0);
        prop_assert_eq!(world.is_clear(from, to), !crossed);

        let clearance = |end: glam::DVec3| {
            let pairs = all().map(|corners| Triangle::new(corners).closest_to_segment(start, end));
            pairs.map(|(a, b)| a.distance(b)).fold(f64::MAX, f64::min) - f64::from(radius)
        };
        prop_assert_eq!(world.overlaps(&Capsule { a: from, b: to, radius }), clearance(to.as_dvec3()) < 0.0);

        if clearance(start) > 0.0 {
            let hit = world.sweep_sphere(from, radius, direction, 9.0);
            let swept = clearance(start + heading * f64::from(hit.map_or(9.0, |hit| hit.distance)));
            prop_assert!(swept > -1e-5 && (hit.is_none() || swept < 1e-5));
        }
    }
}
