//! The levels that are soaked: a generated one full of awkward geometry, and any glTF file.

use std::f32::consts::PI;

use fastrand::Rng;
use glam::{Affine3A, Mat4, Vec3};
use tickwire_sim::{Collider, ColliderBuilder, aim_direction};

/// A closed room with a clear centre, holding rough ground, tilted slabs, stairs, blades, spikes and round shapes.
pub fn nasty(seed: u64, origin: Vec3) -> Collider {
    let mut rng = Rng::with_seed(seed);
    let mut between = |low: f32, high: f32| low + (high - low) * rng.f32();
    let mut level = ColliderBuilder::default();
    add_room(&mut level, origin + Vec3::Y * 6.0, Vec3::new(40.0, 12.0, 40.0));
    let heights: Vec<_> = (0..144).map(|_| between(-0.3, 0.9)).collect();
    level.add_height_map(Affine3A::from_translation(origin + Vec3::new(14.0, 0.0, 14.0)), 12, 12, heights);
    for index in 0..84 {
        let at = origin + aim_direction(between(-PI, PI), 0.0) * between(6.0, 20.0);
        let (yaw, pitch) = (between(-PI, PI), between(-1.4, 1.4));
        let (upright, tilted) = (facing(at, yaw, 0.0), facing(at, yaw, pitch));
        let mut scatter = |count: usize, size: f32| -> Vec<_> {
            (0..count).map(|_| Vec3::new(between(-size, size), between(-0.5, size), between(-size, size))).collect()
        };
        match index % 7 {
            0 => level.add_triangles(upright, &scatter(3, 2.5)),
            1 => level.add_convex_hull(upright, &scatter(8, 1.5)),
            2 => level.add_box(tilted, Vec3::new(between(0.02, 3.0), between(0.01, 0.5), between(2.0, 7.0))),
            3 => level.add_capsule(tilted, between(0.05, 1.0), between(0.0, 4.0)),
            4 => level.add_cylinder(upright, between(0.05, 1.0), between(0.2, 5.0)),
            5 => level.add_box(facing(at + Vec3::Y * between(1.2, 2.2), yaw, pitch / 4.0), Vec3::new(2.0, 0.05, 3.0)),
            _ => {
                let (rise, run) = (between(0.1, 0.5), between(0.2, 0.6));
                for step in [1.0, 2.0, 3.0, 4.0] {
                    let centre = at + aim_direction(yaw, 0.0) * run * step;
                    level.add_box(facing(centre, yaw, 0.0), Vec3::new(2.0, 2.0 * rise * step, run));
                }
            }
        }
    }
    level.build().unwrap()
}

/// Avoids glam's rotations, which use the platform's trigonometry.
fn facing(at: Vec3, yaw: f32, pitch: f32) -> Affine3A {
    let (back, right) = (-aim_direction(yaw, pitch), aim_direction(yaw - PI / 2.0, 0.0));
    Affine3A::from_cols(right.into(), back.cross(right).into(), back.into(), at.into())
}

pub fn load_glb(path: &str) -> Collider {
    let file = gltf::Gltf::open(path).unwrap_or_else(|error| panic!("cannot read {path}: {error}"));
    let mut level = ColliderBuilder::default();
    let mut nodes: Vec<_> = file.scenes().flat_map(|scene| scene.nodes()).map(|node| (node, Mat4::IDENTITY)).collect();
    while let Some((node, parent)) = nodes.pop() {
        let transform = parent * Mat4::from_cols_array_2d(&node.transform().matrix());
        nodes.extend(node.children().map(|child| (child, transform)));
        for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
            let reader = primitive.reader(|_| file.blob.as_deref());
            let points: Vec<_> = reader.read_positions().into_iter().flatten().map(Vec3::from).collect();
            let vertices = match reader.read_indices() {
                Some(indices) => indices.into_u32().map(|index| points[index as usize]).collect(),
                None => points,
            };
            level.add_triangles(Affine3A::from_mat4(transform), &vertices);
        }
    }
    let started = std::time::Instant::now();
    let world = level.build().unwrap();
    println!("baked in {:.0?}", started.elapsed());
    world
}

/// The six walls of a box, which is hollow.
pub fn add_room(level: &mut ColliderBuilder, centre: Vec3, size: Vec3) {
    let mut walls = ColliderBuilder::default();
    walls.add_box(Affine3A::from_translation(centre), size);
    level.add_triangles(Affine3A::IDENTITY, walls.build().unwrap().triangles().as_flattened());
}
