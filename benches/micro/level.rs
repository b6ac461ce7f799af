//! Reads the level that `benches/export_level.gd` writes.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use tickwire_session::{Level, LevelSpec, Marker};
use tickwire_sim::{ColliderBuilder, Placement};

pub fn read(path: &str) -> Arc<Level> {
    let bytes = std::fs::read(path).unwrap_or_else(|error| panic!("cannot read {path}: {error}"));
    let (count, numbers) = bytes.as_chunks().0.split_first().expect("the file starts with a count");
    let points: Vec<_> = numbers.as_chunks().0.iter().map(|point| Vec3::from(point.map(f32::from_le_bytes))).collect();
    let (spawns, corners) = points.split_at(u32::from_le_bytes(*count) as usize);
    let mut world = ColliderBuilder::default();
    world.add_triangles(Affine3A::IDENTITY, corners);
    let marker = |&position| Marker { groups: Vec::new(), placement: Placement::new(position, 0.0) };
    let (world, markers) = (world.build().expect("the triangles are valid"), spawns.iter().map(marker).collect());
    Arc::new(
        Level::new(LevelSpec { name: "bench".into(), world, markers, ..LevelSpec::default() }).expect("it is valid"),
    )
}
