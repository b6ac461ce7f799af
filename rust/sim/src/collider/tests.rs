//! Baking of each shape, and every query against brute force.

use glam::Affine3A;
use proptest::prelude::*;

use super::*;

fn bake(add: impl FnOnce(&mut ColliderBuilder)) -> Result<Collider, ColliderError> {
    let mut builder = ColliderBuilder::default();
    add(&mut builder);
    builder.build()
}

fn cast(world: &Collider, origin: Vec3, radius: f32, direction: Vec3, length: f32) -> Option<Hit> {
    world.cast(Ray { origin, direction, length, radius }, 1).map(|(hit, _)| hit)
}

fn height_at(world: &Collider, x: f32, z: f32) -> Option<f32> {
    cast(world, Vec3::new(x, 50.0, z), 0.0, Vec3::NEG_Y, f32::INFINITY).map(|hit| hit.point.y)
}

#[test]
fn an_empty_world_answers_every_query() {
    let world = bake(|level| level.add_triangles(Affine3A::IDENTITY, &[Vec3::ZERO, Vec3::X, Vec3::X * 2.0])).unwrap();
    assert_eq!((world.triangle_count(), world.bounds()), (0, Bounds::around(Vec3::ZERO, 0.0)));
    assert_eq!(cast(&world, Vec3::ZERO, 1.0, Vec3::X, 9.0), None);
    assert!(world.is_clear(Vec3::ZERO, Vec3::ONE, 1) && !world.overlaps(&Capsule::upright(Vec3::ZERO, 1.0, 2.0), 1));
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
        assert_eq!(world.bounds(), Bounds { min: Vec3::new(9.0, -top, -3.0), max: Vec3::new(11.0, top, 3.0) });
        assert!(world.contains(Vec3::X * 10.0, 1) && !world.contains(Vec3::new(10.0, -top - 0.1, 0.0), 1));
        assert!((height_at(&world, 10.6, 0.0).unwrap() - shoulder).abs() < 0.02);
    }
}

#[test]
fn a_height_map_is_centred_and_has_holes() {
    let heights = [0.0, 1.0, 1.0, f32::NAN, 0.0, 1.0, 1.0, 1.0];
    let world = bake(|level| level.add_height_map(Affine3A::IDENTITY, 4, 2, heights.into())).unwrap();
    assert_eq!([-1.6, -1.0, 0.0, 1.4].map(|x| height_at(&world, x, -0.4)), [None, Some(0.5), Some(1.0), None]);
}

#[test]
fn a_four_kilometre_height_map_keeps_no_triangles() {
    let heights = (0..4097 * 4097).map(|index| (index % 4097) as f32 / 64.0).collect();
    let world = bake(|level| level.add_height_map(Affine3A::IDENTITY, 4097, 4097, heights)).unwrap();
    assert_eq!((world.triangle_count(), height_at(&world, 512.0, -2000.0)), (0, Some(40.0)));
}

#[test]
fn a_query_meets_only_the_layers_of_its_mask() {
    let world = bake(|level| {
        level.add_box(Affine3A::IDENTITY, Vec3::ONE);
        level.set_material(Material { layers: 4, surface: Surface(9) });
        level.add_box(Affine3A::from_translation(Vec3::Y * 3.0), Vec3::ONE);
    });
    let (world, ray) = (world.unwrap(), Ray::between(Vec3::Y * 9.0, Vec3::ZERO, 0.0));
    let met = [1, 2, 5].map(|mask| world.cast(ray, mask).map(|(hit, surface)| (hit.distance, surface.0)));
    assert_eq!(met, [Some((8.5, 0)), None, Some((5.5, 9))]);
    assert_eq!([1, 4].map(|mask| world.contains(Vec3::Y * 3.0, mask)), [false, true]);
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
    assert_eq!(bake(|level| level.add_sphere(at(Vec3::NAN), 1.0)).unwrap_err(), ColliderError::NotFinite);
    assert_eq!(bake(|level| level.add_plane(at(Vec3::ZERO), Vec3::ZERO, 1.0)).unwrap_err(), ColliderError::NotFinite);
    assert!(matches!(bake(|level| level.add_box(at(Vec3::X * 4096.0), Vec3::ONE)), Err(ColliderError::OutOfRange(_))));
    assert!(matches!(
        bake(|level| level.add_convex_hull(at(Vec3::ZERO), &[Vec3::MAX])),
        Err(ColliderError::OutOfRange(_))
    ));
    assert_eq!(
        bake(|level| level.add_triangles(at(Vec3::ZERO), &[Vec3::X; 4])).unwrap_err(),
        ColliderError::IncompleteTriangle(4)
    );
    assert!(matches!(
        bake(|level| level.add_height_map(at(Vec3::ZERO), 2, 2, vec![0.0])),
        Err(ColliderError::HeightMapSize { .. })
    ));
}

#[test]
fn the_hash_ignores_order_and_last_bits_but_not_a_millimetre() {
    let hash = |places: [f32; 2]| {
        let boxes = |level: &mut ColliderBuilder| {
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
    let hit = cast(&world, Vec3::Y * 3.0, 0.5, Vec3::NEG_Y, 9.0);
    assert_eq!(hit, Some(Hit { distance: 2.5, point: Vec3::ZERO, normal: Vec3::Y }));
    assert_eq!(cast(&world, Vec3::Y * 0.49, 0.5, Vec3::NEG_Y, 9.0).unwrap().distance, 0.0);
    assert_eq!(cast(&world, Vec3::Y * 0.49, 0.5, Vec3::Y, 9.0), None);
    assert_eq!(cast(&world, Vec3::Y, 0.0, Vec3::NAN, 9.0), None);
}

fn point(size: f32) -> impl Strategy<Value = Vec3> {
    [-size..size, -size..size, -size..size].prop_map(Vec3::from)
}

proptest! {
    #[test]
    fn a_height_map_answers_as_its_triangles_do(
        (width, heights) in (2usize..40, 2usize..40).prop_flat_map(|(width, depth)| {
            (Just(width), prop::collection::vec(prop_oneof![30 => -2f32..2.0, 1 => Just(f32::NAN)], width * depth))
        }),
        (turn, scale) in (point(1.0), 0.3f32..2.0),
        from in point(15.0),
        direction in prop_oneof![point(1.0).prop_map(Vec3::normalize), Just(Vec3::NEG_Y), Just(Vec3::X)],
        radius in prop_oneof![Just(0.0), 0.01f32..1.0],
    ) {
        let place = Affine3A::from_scale_rotation_translation(Vec3::splat(scale), glam::Quat::from_scaled_axis(turn), turn);
        let map = bake(|level| level.add_height_map(place, width, heights.len() / width, heights.clone())).unwrap();
        let mesh = bake(|level| level.add_triangles(Affine3A::IDENTITY, map.triangles().as_flattened())).unwrap();
        let [on_map, on_mesh] = [&map, &mesh].map(|world| cast(world, from, radius, direction, 60.0).map_or(99.0, |hit| hit.distance));
        prop_assert!((on_map - on_mesh).abs() < 1e-3, "{on_map} and {on_mesh}");
        let capsule = Capsule { a: from * 0.3, b: from * 0.3 + direction, radius: radius + 0.1 };
        prop_assert_eq!((map.overlaps(&capsule, 1), map.triangle_count()), (mesh.overlaps(&capsule, 1), 0));
    }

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
        let triangles = world.triangles();
        let (from, all) = (from + origin, || triangles.iter());
        let (start, heading) = (from.as_dvec3(), direction.as_dvec3());

        let ray = all().filter_map(|corners| geometry::ray_triangle(start, heading, corners)).reduce(f64::min);
        prop_assert_eq!(cast(&world, from, 0.0, direction, 99.0).map(|hit| hit.distance), ray.map(|at| at as f32));

        let to = from + direction * 5.0;
        let span = to.as_dvec3() - start;
        let crossed = all().filter_map(|corners| geometry::ray_triangle(start, span, corners)).any(|at| at <= 1.0);
        prop_assert_eq!(world.is_clear(from, to, 1), !crossed);

        let clearance = |end: glam::DVec3| {
            let pairs = all().map(|corners| Triangle::new(corners).closest_to_segment(start, end));
            pairs.map(|(a, b)| a.distance(b)).fold(f64::MAX, f64::min) - f64::from(radius)
        };
        prop_assert_eq!(world.overlaps(&Capsule { a: from, b: to, radius }, 1), clearance(to.as_dvec3()) < 0.0);

        if clearance(start) > 0.0 {
            let hit = cast(&world, from, radius, direction, 9.0);
            let swept = clearance(start + heading * f64::from(hit.map_or(9.0, |hit| hit.distance)));
            prop_assert!(swept > -1e-5 && (hit.is_none() || swept < 1e-5));
        }
    }
}
