//! What the mesh covers, where it puts spawns, and the paths found on it.

use super::*;
use crate::fixtures::Level;

fn mesh(world: &Collider, seed: [f32; 3]) -> NavMesh {
    NavMesh::build(world, &MovementSettings::default(), &[seed.into()])
}

#[test]
fn no_seed_or_no_floor_gives_an_empty_mesh() {
    let world = Level::floor().build();
    assert!(NavMesh::build(&world, &MovementSettings::default(), &[]).spread_points(4).is_empty());
    assert!(mesh(&world, [99.0, 0.0, 0.0]).is_empty() && mesh(&world, [f32::NAN; 3]).is_empty());
    assert_eq!(NavMesh::default().locate(Vec3::ZERO), None);
}

#[test]
fn the_mesh_takes_stairs_and_jumps_but_not_a_roof() {
    let level = Level::floor().stairs(0.4, 0.5).block([-9.0, 0.0, 0.0], [-6.0, 0.9, 3.0]);
    let mesh = mesh(&level.block([-20.0, 6.0, -20.0], [20.0, 7.0, 20.0]).build(), [0.0, 3.0, 0.0]);
    let covers = |point: [f32; 3]| mesh.points().any(|node| node.distance(point.into()) < 0.3);
    assert!(covers([15.0, 3.2, 0.0]) && covers([-7.5, 0.9, 1.5]));
    assert!(mesh.points().all(|node| node.y < 4.0) && !covers([15.0, 0.0, 0.0]));
}

#[test]
fn spawns_are_spread_clear_of_walls_and_never_where_there_is_no_way_back() {
    let pit = [[-9.0, 4.0], [5.0, 4.0], [5.0, 1.0], [9.0, 1.0]];
    let world = Level::empty_at(Vec3::ZERO).profile(&pit).block([-1.0, 4.0, -1.0], [1.0, 7.0, 1.0]).build();
    let mesh = mesh(&world, [0.0, 8.0, 0.0]);
    assert!(mesh.points().any(|node| node.y < 2.0));
    let spawns = mesh.spread_points(8);
    assert_eq!(spawns.len(), 8);
    for (index, &spawn) in spawns.iter().enumerate() {
        assert!(
            (spawn.y - 4.0).abs() < 0.01
                && !world.overlaps(&crate::Capsule::upright(spawn, 0.8, 1.8), crate::ALL_LAYERS),
            "{spawn}"
        );
        assert!(spawns[..index].iter().all(|other| other.distance(spawn) > 3.0));
    }
}

#[test]
fn a_path_takes_a_long_bridge_over_a_short_rail() {
    let banks = Level::empty_at(Vec3::ZERO)
        .block([-6.0, -1.0, -9.0], [-2.0, 0.0, 9.0])
        .block([2.0, -1.0, -9.0], [6.0, 0.0, 9.0]);
    let world = banks.block([-2.0, -1.0, 0.2], [2.0, 0.0, 0.3]).block([-2.0, -1.0, 6.0], [2.0, 0.0, 9.0]).build();
    let (mesh, mut search) = (mesh(&world, [-4.0, 0.0, 0.0]), Search::default());
    assert!(mesh.points().any(|node| node.length() < 0.3));
    search.begin(&mesh, mesh.locate(Vec3::X * -4.0).unwrap(), mesh.locate(Vec3::X * 4.0).unwrap());
    while search.advance(&mesh) == Progress::Searching {}
    assert!(search.path().any(|id| mesh.node(id).position.z > 5.5));
}

#[test]
fn an_endless_floor_gives_a_bounded_mesh() {
    let world = Level::floor().with(|level| level.add_plane(glam::Affine3A::IDENTITY, Vec3::Y, 0.0)).build();
    assert_eq!(mesh(&world, [0.0; 3]).len(), MAX_NAV_NODES);
}

#[test]
fn a_search_is_spread_over_calls_and_ends_near_a_goal_that_it_cannot_reach() {
    let world = Level::floor().block([2.0, 0.0, -25.0], [3.0, 4.0, 25.0]).build();
    let mesh = NavMesh::build(&world, &MovementSettings::default(), &[Vec3::ZERO, Vec3::X * 9.0]);
    let mut search = Search::default();
    search.begin(&mesh, mesh.locate(Vec3::X * -9.0).unwrap(), mesh.locate(Vec3::X * 9.0).unwrap());
    assert_eq!(search.advance(&mesh), Progress::Searching);
    assert_eq!(
        (0..500).map(|_| search.advance(&mesh)).find(|&step| step != Progress::Searching),
        Some(Progress::Unreachable)
    );
    assert!(mesh.node(search.path().next().unwrap()).position.distance(Vec3::X * 1.5) < 1.0);
}
