//! What paths can take, where spawns go, and what both cost.

use glam::Affine3A;

use super::*;
use crate::fixtures::Level;
use crate::placement::Placement;

fn path(nav: &mut Navigation, world: &Collider, from: [f32; 3], to: [f32; 3]) -> (Vec<Vec3>, bool) {
    nav.find_path(world, &MovementSettings::default(), from.into(), to.into())
}

fn reaches(world: &Collider, from: [f32; 3], to: [f32; 3]) -> bool {
    path(&mut Navigation::default(), world, from, to).1
}

fn spawns(world: &Collider, seed: [f32; 3], count: usize) -> Vec<Vec3> {
    Navigation::default().spread_points(world, &MovementSettings::default(), &[seed.into()], count)
}

fn length(points: &[Vec3]) -> f32 {
    points.windows(2).map(|leg| leg[0].distance(leg[1])).sum()
}

/// A wall across the floor at x = 2, with a gap in it between two values of z.
fn wall_with_gap(from: f32, to: f32) -> Level {
    Level::floor().block([2.0, 0.0, -20.0], [3.0, 4.0, from]).block([2.0, 0.0, to], [3.0, 4.0, 20.0])
}

/// Hills 2 km across, with a height for every 4 m.
fn terrain(height: impl Fn(f32, f32) -> f32) -> Collider {
    let heights: Vec<_> = (0..501 * 501).map(|it| [it % 501, it / 501].map(|it| it as f32 * 4.0 - 1000.0)).collect();
    let heights: Vec<_> =
        heights.into_iter().map(|[x, z]| height(x, z) + 8.0 * libm::sinf(x / 50.0 + z / 70.0)).collect();
    let scale = Affine3A::from_scale(Vec3::new(4.0, 1.0, 4.0));
    Level::empty_at(Vec3::ZERO).with(|level| level.add_height_map(scale, 501, 501, heights)).build()
}

#[test]
fn without_a_floor_there_are_no_spawns_and_no_path() {
    let world = Level::floor().build();
    assert!(spawns(&world, [99.0, 0.0, 0.0], 4).is_empty() && spawns(&world, [f32::NAN; 3], 4).is_empty());
    assert_eq!(path(&mut Navigation::default(), &world, [99.0, 0.0, 0.0], [0.0; 3]), (Vec::new(), false));
}

#[test]
fn a_path_over_open_floor_is_straight() {
    let (points, is_whole) =
        path(&mut Navigation::default(), &Level::floor().build(), [-12.3, 0.0, -7.1], [11.0, 0.0, 3.3]);
    assert!(is_whole && length(&points) < 1.03 * points[0].distance(points[points.len() - 1]), "{points:?}");
}

#[test]
fn paths_take_stairs_jumps_and_drops_but_reach_no_roof() {
    let level = Level::floor().stairs(0.4, 0.5).block([-9.0, 0.0, 0.0], [-6.0, 0.9, 3.0]);
    let world = level.block([-20.0, 6.0, -20.0], [20.0, 7.0, 20.0]).build();
    assert!(reaches(&world, [0.0; 3], [15.0, 3.2, 0.0]) && reaches(&world, [0.0; 3], [-7.5, 0.9, 1.5]));
    assert!(length(&path(&mut Navigation::default(), &world, [15.0, 3.2, 0.0], [15.0, 0.0, 9.0]).0) < 14.0);
    assert!(!reaches(&world, [0.0; 3], [0.0, 7.0, 0.0]));
}

#[test]
fn each_size_of_walker_has_its_own_ways() {
    let (world, mut nav) = (wall_with_gap(8.25, 9.25).build(), Navigation::default());
    let large = MovementSettings { radius: 0.8, crouch_height: 1.6, ..MovementSettings::default() };
    assert!(path(&mut nav, &world, [-9.0, 0.0, 0.0], [9.0, 0.0, 0.0]).1);
    let (points, is_whole) = nav.find_path(&world, &large, Vec3::X * -9.0, Vec3::X * 9.0);
    assert!(!is_whole && points[points.len() - 1].distance(Vec3::X) < 1.0, "{points:?}");
}

#[test]
fn spawns_are_spread_clear_of_walls_and_never_where_there_is_no_way_back() {
    let pit = [[-9.0, 4.0], [5.0, 4.0], [5.0, 1.0], [9.0, 1.0]];
    let world = Level::empty_at(Vec3::ZERO).profile(&pit).block([-1.0, 4.0, -1.0], [1.0, 7.0, 1.0]).build();
    let spawns = spawns(&world, [0.0, 8.0, 0.0], 8);
    assert_eq!(spawns.len(), 8);
    for (index, &spawn) in spawns.iter().enumerate() {
        let is_clear = !world.overlaps(&crate::Capsule::upright(spawn, 0.8, 1.8), crate::ALL_LAYERS);
        assert!((spawn.y - 4.0).abs() < 0.01 && is_clear, "{spawn}");
        assert!(spawns[..index].iter().all(|other| other.distance(spawn) > 3.0));
    }
}

#[test]
fn a_path_takes_a_long_bridge_over_a_short_rail() {
    let banks = Level::empty_at(Vec3::ZERO)
        .block([-6.0, -1.0, -9.0], [-2.0, 0.0, 9.0])
        .block([2.0, -1.0, -9.0], [6.0, 0.0, 9.0]);
    let world = banks.block([-2.0, -1.0, 0.2], [2.0, 0.0, 0.3]).block([-2.0, -1.0, 6.0], [2.0, 0.0, 9.0]).build();
    let (points, is_whole) = path(&mut Navigation::default(), &world, [-4.0, 0.0, 0.0], [4.0, 0.0, 0.0]);
    assert!(is_whole && points.iter().any(|point| point.z > 5.5), "{points:?}");
}

#[test]
fn a_path_across_two_kilometres_needs_few_nodes_and_goes_round_a_cliff_and_a_hole() {
    for (obstacle, most_nodes) in [(0.0, 1000), (200.0, 30_000), (f32::NAN, 30_000)] {
        let world = terrain(|x, z| if x.abs() < 100.0 && z.abs() < 150.0 { obstacle } else { 0.0 });
        let mut nav = Navigation::default();
        let (points, is_whole) = path(&mut nav, &world, [-950.0, 9.0, 0.0], [950.0, -9.0, 10.0]);
        let nodes = nav.planners[0].graph.nodes.len();
        assert!(is_whole && length(&points) < 2200.0 && nodes < most_nodes, "{nodes} nodes, {points:?}");
        let mut samples = points.windows(2).flat_map(|leg| (0..100).map(|it| leg[0].lerp(leg[1], it as f32 / 100.0)));
        assert!(obstacle == 0.0 || samples.all(|point| point.x.abs() > 99.0 || point.z.abs() > 149.0), "{points:?}");
    }
}

#[test]
fn spawns_cover_a_terrain() {
    let spawns = spawns(&terrain(|_, _| 0.0), [0.0, 9.0, 0.0], 16);
    for corner in [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]] {
        assert!(spawns.iter().any(|it| it.x * corner[0] > 700.0 && it.z * corner[1] > 700.0), "{spawns:?}");
    }
}

#[test]
fn a_solid_closes_a_way_for_as_long_as_it_stands_there() {
    let (world, mut nav) = (wall_with_gap(-2.0, 2.0).build(), Navigation::default());
    let collider = &Arc::new(Level::empty_at(Vec3::ZERO).block([2.0, 0.0, -2.0], [3.0, 4.0, 2.0]).build());
    for is_shut in [false, true, false, true] {
        nav.set_solids(is_shut.then_some(StillSolid { id: 1, collider, placement: Placement::default() }).into_iter());
        assert_eq!(path(&mut nav, &world, [-9.0, 0.0, 0.0], [9.0, 0.0, 0.0]).1, !is_shut);
    }
}

#[test]
fn paths_keep_to_regions_and_take_links_one_way() {
    let quad = |[x, z]: [f32; 2], [far_x, far_z]: [f32; 2]| {
        [[x, z], [far_x, z], [far_x, far_z], [x, z], [far_x, far_z], [x, far_z]].map(|[x, z]| Vec3::new(x, 0.3, z))
    };
    let horseshoe =
        [quad([-15.0, -5.0], [-5.0, 10.0]), quad([-15.0, 10.0], [15.0, 14.0]), quad([5.0, -5.0], [15.0, 10.0])];
    let link = [Vec3::X * -5.5, Vec3::X * 5.5];
    let (world, guide) = (Level::floor().build(), NavGuide::new(horseshoe.as_flattened(), vec![link]).unwrap());
    let mut nav = Navigation::new(guide.into());
    let [(there, _), (back, _)] = [-9.0, 9.0].map(|x| path(&mut nav, &world, [x, 0.0, 0.0], [-x, 0.0, 0.0]));
    assert!(length(&there) < 20.0 && back.iter().any(|point| point.z > 9.5), "{there:?} {back:?}");
    assert!(!path(&mut nav, &world, [-9.0, 0.0, 0.0], [0.0, 0.0, -15.0]).1);
}
