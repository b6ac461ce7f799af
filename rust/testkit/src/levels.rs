//! Small levels. Each has a floor at height 0, and keeps its spawn points at z = 12 and beyond, clear of the middle.

use std::sync::{Arc, LazyLock};

use glam::{Affine3A, Quat, Vec3};
use tickwire_rig::Shape;
use tickwire_session::{Level, LevelSpec, Marker, Platform, PlatformMotion, Trigger, TriggerAction};
use tickwire_sim::{Collider, ColliderBuilder, Placement};

/// From the middle of a level to each of its walls, in metres.
pub const HALF_WIDTH: f32 = 24.0;

type Corners = ([f32; 3], [f32; 3]);

fn blocks(all: impl IntoIterator<Item = Corners>) -> Collider {
    let mut world = ColliderBuilder::default();
    for (min, max) in all {
        let (min, max) = (Vec3::from(min), Vec3::from(max));
        world.add_box(Affine3A::from_translation(min.midpoint(max)), max - min);
    }
    world.build().expect("boxes make a valid world")
}

/// A box between two corners.
pub fn block(min: [f32; 3], max: [f32; 3]) -> Collider {
    blocks([(min, max)])
}

pub(crate) fn yard(name: &str, more: impl IntoIterator<Item = Corners>) -> LevelSpec {
    let (inner, outer) = (HALF_WIDTH, HALF_WIDTH + 1.0);
    let shell = [
        ([-outer, -1.0, -outer], [outer, 0.0, outer]),
        ([-outer, 0.0, -outer], [outer, 8.0, -inner]),
        ([-outer, 0.0, inner], [outer, 8.0, outer]),
        ([-outer, 0.0, -outer], [-inner, 8.0, outer]),
        ([inner, 0.0, -outer], [outer, 8.0, outer]),
    ];
    let spawn = |index: u8| {
        let position = Vec3::new(f32::from(index % 10) * 4.0 - 18.0, 0.01, 12.0 + f32::from(index / 10) * 4.0);
        Marker { groups: Vec::new(), placement: Placement::new(position, 0.0) }
    };
    let (world, markers) = (blocks(shell.into_iter().chain(more)), (0..30).map(spawn).collect());
    LevelSpec { name: name.into(), world, markers, ..LevelSpec::default() }
}

pub(crate) fn checked(spec: LevelSpec) -> Arc<Level> {
    Arc::new(Level::new(spec).expect("the level is valid"))
}

/// An empty, walled yard.
pub fn flat() -> Arc<Level> {
    static LEVEL: LazyLock<Arc<Level>> = LazyLock::new(|| checked(yard("flat", [])));
    LEVEL.clone()
}

/// The yard with pillars for cover, and stairs up to a ledge.
pub fn arena() -> Arc<Level> {
    static LEVEL: LazyLock<Arc<Level>> = LazyLock::new(|| {
        let pillars = [-14.0, -5.0, 5.0, 14.0].into_iter().flat_map(|x| [(x, -8.0), (x + 2.0, 5.0)]);
        let pillars = pillars.map(|(x, z)| ([x - 1.5, 0.0, z - 1.5], [x + 1.5, 4.0, z + 1.5]));
        let stairs = (1..=6u8).map(f32::from).map(|step| ([-8.0, 0.0, -24.0], [8.0, 0.25 * step, -14.0 - 0.5 * step]));
        checked(yard("arena", pillars.chain(stairs)))
    });
    LEVEL.clone()
}

/// The empty yard under another name, with platforms and triggers.
pub fn furnished(name: &str, platforms: Vec<Platform>, triggers: Vec<Trigger>) -> Arc<Level> {
    checked(LevelSpec { platforms, triggers, ..yard(name, []) })
}

/// A slab 6 m square that starts in the middle, with its top 0.3 m up.
pub fn slab(travel: Vec3, seconds: f32, motion: PlatformMotion) -> Platform {
    let shape = Arc::new(block([-3.0, 0.0, -3.0], [3.0, 0.3, 3.0]));
    Platform { name: "slab".into(), shape, start: Vec3::ZERO, travel, turn: 0.0, seconds, motion }
}

/// A door across the middle, 6 m wide, which rises out of the way in half a second.
pub fn door() -> Platform {
    let shape = Arc::new(block([-3.0, 0.0, -0.2], [3.0, 3.0, 0.2]));
    Platform { name: "door".into(), shape, ..slab(Vec3::Y * 3.0, 0.5, PlatformMotion::OnDemand) }
}

/// A trigger in the middle: a cube of 2 m that stands on the floor.
pub fn zone(action: TriggerAction) -> Trigger {
    let cube = Shape::Box { centre: Vec3::Y, rotation: Quat::IDENTITY, half_size: Vec3::ONE };
    Trigger { name: "zone".into(), groups: Vec::new(), shapes: vec![cube], action }
}
