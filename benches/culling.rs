//! What culling removes and misses, and what its bake costs, as Markdown tables. `cargo xtask bench culling` runs it on a
//! level that the engine has exported; plain `cargo bench` runs it on the tests' yard.

#[path = "micro/level.rs"]
mod level;

use std::time::Instant;

use glam::{Affine3A, Vec3};
use tickwire_session::{EntityType, GameSpec};
use tickwire_sim::{ALL_LAYERS, Collider, ColliderBuilder, Occluders, Occlusion};
use tickwire_testkit::sight::{roaming, runners, survey};
use tickwire_testkit::skirmish::{self, SOLDIER};
use tickwire_testkit::{Link, levels};

const PLAYERS: usize = 24;
const TICKS: usize = 1200;
const RUNS: u64 = 5;

fn main() {
    let path = std::env::args().skip(1).find(|argument| !argument.starts_with("--"));
    let level = path.map_or_else(levels::arena, |path| level::read(&path));
    let kinds = [
        ("Capsules that run and jump", runners(), 100),
        ("The same at 150 ms", runners(), 150),
        ("With hitboxes", rigged(|_| {}), 100),
        ("With a lean and a dash of 15.5 m/s too", rigged(lean_and_dash), 100),
    ];
    println!("| Characters | Long hidden that are removed: median | Worst | Visible and missing |");
    println!("| --- | ---: | ---: | ---: |");
    for (name, spec, round_trip) in kinds {
        let run = |seed| {
            let (mut game, players) = roaming(&level, spec.clone(), Link::rtt_ms(round_trip), PLAYERS, seed);
            survey(&mut game, &players, TICKS)
        };
        let mut tallies: Vec<_> = (0..RUNS).map(|number| run(11 + number)).collect();
        tallies.sort_by(|a, b| a.share().total_cmp(&b.share()));
        let [median, worst] = [tallies.len() / 2, 0].map(|at| 100.0 * tallies[at].share());
        let missing: u32 = tallies.iter().map(|tally| tally.missing).sum();
        let visible: u32 = tallies.iter().map(|tally| tally.visible).sum();
        println!("| {name} | {median:.1}% | {worst:.1}% | {missing} of {visible} |");
    }
    println!("\n| Level | Triangles | Bake | Stored | Loading |\n| --- | ---: | ---: | ---: | ---: |");
    bake("As it is", &level.world);
    bake("Ten side by side", &ten_of(&level.world));
}

fn rigged(change: fn(&mut EntityType)) -> GameSpec {
    let mut spec = runners();
    spec.types[usize::from(SOLDIER)].rig = skirmish::spec().types[usize::from(SOLDIER)].rig.clone();
    change(&mut spec.types[usize::from(SOLDIER)]);
    spec
}

/// As the demo's soldier has.
fn lean_and_dash(soldier: &mut EntityType) {
    soldier.abilities.push("dash".into());
    (soldier.handling.max_eye_offset, soldier.handling.max_scripted_speed) = (0.35, 15.5);
}

fn ten_of(world: &Collider) -> Collider {
    let (triangles, size, mut all) = (world.triangles(), world.bounds().half_size() * 2.0, ColliderBuilder::default());
    for copy in 0..10u8 {
        let offset = Vec3::new(f32::from(copy % 2), 0.0, f32::from(copy / 2)) * size;
        all.add_triangles(Affine3A::from_translation(offset), triangles.as_flattened());
    }
    all.build().expect("the level is small enough")
}

fn bake(name: &str, world: &Collider) {
    let started = Instant::now();
    let baked = Occlusion::bake(Occluders { world, mask: ALL_LAYERS }, world.bounds().centre(), &|| true);
    let baking = started.elapsed().as_secs_f64();
    let (bytes, started) = (baked.expect("nothing stops it").to_bytes(0), Instant::now());
    assert!(Occlusion::from_bytes(&bytes, 0).is_some());
    let (triangles, megabytes, loading) = (world.triangle_count(), bytes.len() as f64 / 1e6, started.elapsed());
    println!("| {name} | {triangles} | {baking:.1} s | {megabytes:.1} MB | {} ms |", loading.as_millis());
}
