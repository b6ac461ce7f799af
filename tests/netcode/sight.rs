//! Line of sight: what the level hides is not sent, and nothing that shows is missing.

#[path = "../../rust/sim/tests/soak/levels.rs"]
#[expect(dead_code, reason = "only the loader is needed here")]
mod maps;

use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::{Vec2, Vec3};
use tickwire_session::{ClientEvent, Level, LevelSpec, Marker, Trigger, TriggerAction};
use tickwire_sim::{BotMode, Collider, MovementSettings, Navigation, Placement};
use tickwire_testkit::skirmish::BARRICADE;
use tickwire_testkit::{Guest, Link, Match, Player, Way, levels, ms, seconds};
use tickwire_wire::EntityId;

const WEST: Vec3 = Vec3::new(-8.0, 0.0, -6.0);
const EAST: Vec3 = Vec3::new(8.0, 0.0, -6.0);

/// The yard, with a wall 4 m high from its north side to its middle.
fn divided(triggers: Vec<Trigger>) -> Arc<Level> {
    let (yard, wall) = (levels::flat(), levels::block([-0.2, 0.0, -24.0], [0.2, 4.0, 0.0]));
    let mut world = tickwire_sim::ColliderBuilder::default();
    for part in [&yard.world, &wall] {
        world.add_triangles(glam::Affine3A::IDENTITY, part.triangles().as_flattened());
    }
    let (world, markers) = (world.build().unwrap(), yard.markers.clone());
    Arc::new(Level::new(LevelSpec { name: "divided".into(), world, markers, triggers, ..Default::default() }).unwrap())
}

fn culling(level: Arc<Level>) -> Match {
    Match::on(level).link(Link::rtt_ms(150)).options(|options| options.cull_hidden = true)
}

fn either_side_of_the_wall(triggers: Vec<Trigger>) -> (Match, Player, Player) {
    let mut game = culling(divided(triggers));
    let (viewer, other) = (game.join(), game.join());
    game.place(viewer, WEST);
    game.place(other, EAST);
    (game, viewer, other)
}

fn has(game: &mut Match, viewer: Player, id: EntityId) -> bool {
    game.client(viewer).view(id).is_some_and(|view| view.is_relevant)
}

/// Whether a ray gets from an eye to any of 18 points on the outline and the axis of a standing body.
fn shows(world: &Collider, eye: Vec3, feet: Vec3) -> bool {
    let capsule = MovementSettings::default().capsule(feet, false);
    let heading = (feet + Vec3::Y - eye).normalize();
    let right = heading.cross(Vec3::Y).normalize_or(Vec3::X);
    let (right, up) = (right * 0.39, right.cross(heading) * 0.39);
    let (low, high) = (capsule.a.min(capsule.b), capsule.a.max(capsule.b));
    let trunk =
        [1.0, 0.67, 0.33, 0.0].into_iter().flat_map(|at| [0.0, -1.0, 1.0].map(|x| low.lerp(high, at) + right * x));
    let caps = [up, (up + right) * 0.707, (up - right) * 0.707].into_iter().flat_map(|out| [high + out, low - out]);
    trunk.chain(caps).any(|point| world.is_clear(eye, point, u32::MAX))
}

/// Asserts on each frame that the viewer has a standing character if it shows, and says whether it ever did.
fn is_there_whenever_it_shows(game: &mut Match, viewer: Player, other: Player, duration: Duration) -> bool {
    let (id, feet, level) = (game.id(other), game.position(other), game.server().level().clone());
    assert!(!has(game, viewer, id));
    let mut has_shown = false;
    game.watch(viewer, duration, |game| {
        let is_in_sight = shows(&level.world, game.eye(viewer), feet);
        assert!(!is_in_sight || has(game, viewer, id), "missing from {}", game.eye(viewer));
        has_shown |= is_in_sight;
    });
    has_shown
}

#[test]
fn a_character_behind_a_wall_is_not_in_the_packets_but_its_shots_are_heard() {
    let (mut game, viewer, other) = either_side_of_the_wall(Vec::new());
    let id = game.id(other);
    let last_seen = game.drawn(viewer, id);
    game.strafe(other, ms(100));
    game.watch(viewer, seconds(2), |game| assert!(!has(game, viewer, id)));
    game.fire_at(other, EAST + Vec3::X * 10.0);
    game.settle();
    assert_eq!((has(&mut game, viewer, id), game.drawn(viewer, id)), (false, last_seen));
    assert_eq!(game.count(viewer, |event| matches!(event, ClientEvent::Fired(_))), 1);
}

#[test]
fn a_character_is_there_before_it_rounds_the_corner() {
    let (mut game, viewer, other) = either_side_of_the_wall(Vec::new());
    let (eye, id, level) = (game.eye(viewer), game.id(other), game.server().level().clone());
    game.input(other).set_direction(Vec2::NEG_Y);
    game.run_until("the other to be sent", |game| has(game, viewer, id));
    let first = game.drawn(viewer, id);
    assert!(first.z > 0.0 && !shows(&level.world, eye, first), "it arrived at {first}");
    game.run_until("the other to show", |game| shows(&level.world, eye, game.drawn(viewer, id)));
}

#[test]
fn a_viewer_that_runs_round_the_corner_finds_the_character_there() {
    let (mut game, viewer, other) = either_side_of_the_wall(Vec::new());
    game.input(viewer).set_direction(Vec2::NEG_Y);
    assert!(is_there_whenever_it_shows(&mut game, viewer, other, seconds(3)));
}

#[test]
fn a_viewer_that_takes_a_jump_pad_or_a_teleporter_finds_the_character_there() {
    for action in [TriggerAction::Launch(Vec3::Y * 40.0), TriggerAction::Teleport(Placement::new(EAST * 2.0, 0.0))] {
        let cube = tickwire_rig::Shape::Box {
            centre: WEST + Vec3::NEG_Z * 6.0,
            rotation: glam::Quat::IDENTITY,
            half_size: Vec3::ONE,
        };
        let (mut game, viewer, other) =
            either_side_of_the_wall(vec![Trigger { shapes: vec![cube], ..levels::zone(action) }]);
        game.input(viewer).set_direction(Vec2::Y);
        assert!(is_there_whenever_it_shows(&mut game, viewer, other, seconds(2)), "{action:?}");
    }
}

#[test]
fn a_teleport_of_either_is_judged_at_once() {
    let (mut game, viewer, other) = either_side_of_the_wall(Vec::new());
    let id = game.id(other);
    for (mover, across, home) in [(other, WEST, EAST), (viewer, EAST, WEST)] {
        for (to, is_sent) in [(across + Vec3::NEG_Z * 12.0, true), (home, false)] {
            game.teleport(game.id(mover), to + Vec3::Y * 0.01);
            let took = game.run_until("the verdict", |game| has(game, viewer, id) == is_sent);
            assert!(took < ms(170), "{took:?}");
        }
    }
}

#[test]
fn a_structure_is_hidden_too_and_whatever_is_near_is_not() {
    let (mut game, viewer, _) = either_side_of_the_wall(Vec::new());
    game.place(viewer, Vec3::new(-2.0, 0.0, -12.0));
    let structures = [3.0, 16.0].map(|x| game.spawn(BARRICADE, Vec3::new(x, 0.0, -12.0)));
    game.settle();
    assert_eq!(structures.map(|id| has(&mut game, viewer, id)), [true, false]);
}

/// One character, on one frame of another's screen.
#[derive(Clone, Copy)]
struct Sample {
    is_sent: bool,
    shows: bool,
    is_far: bool,
}

#[derive(Debug, Default)]
struct Tally {
    samples: u32,
    culled: u32,
    visible: u32,
    missing: u32,
    long_hidden: u32,
    long_hidden_and_culled: u32,
}

fn roaming(level: &Arc<Level>, players: usize, cull_hidden: bool, seed: u64) -> (Match, Vec<Player>) {
    let mut game = culling(level.clone()).options(|options| {
        (options.cull_hidden, options.seed) = (cull_hidden, seed);
        (options.max_players, options.parallel_entries) = (players, usize::MAX);
    });
    // A match's ENet host takes only so many.
    let guest = |index| Guest { way: if index < 64 { Way::Enet } else { Way::Loopback }, ..Guest::default() };
    let players: Vec<_> = (0..players).map(|index| game.knock(guest(index))).collect();
    game.run(seconds(2));
    for (index, &player) in players.iter().enumerate() {
        game.client(player).set_autopilot(Some(BotMode::Roam), seed * 100 + index as u64);
    }
    game.run(seconds(1));
    (game, players)
}

/// Compares what each screen has, on every tick, with rays from its eye to where the server had the others
/// at its view time.
fn survey(game: &mut Match, players: &[Player], ticks: usize) -> Tally {
    let ids: Vec<_> = players.iter().map(|&player| game.id(player)).collect();
    let level = game.server().level().clone();
    let (mut past, mut pairs) = (Vec::new(), vec![Vec::new(); players.len() * players.len()]);
    for count in 0..ticks + 30 {
        game.tick();
        let places: Vec<_> = ids.iter().map(|&id| game.position_of(id)).collect();
        past.push((game.server().tick(), places));
        for (index, &viewer) in players.iter().enumerate().filter(|_| count >= 30) {
            let (eye, view) = (game.eye(viewer), game.client(viewer).view_time().unwrap());
            let older = past.iter().rposition(|(tick, _)| *tick == view.older).unwrap();
            let (older, newer) = (&past[older].1, &past[older + usize::from(view.gap)].1);
            for other in (0..ids.len()).filter(|&other| other != index) {
                let feet = older[other].lerp(newer[other], view.blend());
                let (is_sent, shows) = (has(game, viewer, ids[other]), shows(&level.world, eye, feet));
                if is_sent && shows {
                    let drawn = game.drawn(viewer, ids[other]);
                    assert!(drawn.distance(feet) < 0.01, "drawn at {drawn}, but surveyed at {feet}, {view:?}");
                }
                pairs[index * ids.len() + other].push(Sample { is_sent, shows, is_far: eye.distance(feet) > 10.0 });
            }
        }
    }
    let (mut tally, second) = (Tally::default(), 60);
    for sample in pairs.iter().flatten() {
        tally.samples += 1;
        tally.culled += u32::from(!sample.is_sent);
        tally.visible += u32::from(sample.shows);
        tally.missing += u32::from(sample.shows && !sample.is_sent);
    }
    for around in pairs.iter().flat_map(|pair| pair.windows(2 * second + 1)) {
        if around[second].is_far && around.iter().all(|sample| !sample.shows) {
            tally.long_hidden += 1;
            tally.long_hidden_and_culled += u32::from(!around[second].is_sent);
        }
    }
    tally
}

#[test]
fn roaming_players_never_miss_one_that_shows() {
    let (mut game, players) = roaming(&divided(Vec::new()), 8, true, 1);
    let tally = survey(&mut game, &players, 1200);
    assert!(tally.missing == 0 && tally.visible > 1000 && tally.culled > 1000, "{tally:?}");
}

fn setting<T: std::str::FromStr>(name: &str) -> Option<T> {
    std::env::var(name).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{name} cannot be \"{text}\"")))
}

fn real_map() -> Arc<Level> {
    let world = maps::load_glb(&setting::<String>("TICKWIRE_SOAK_MAP").expect("set TICKWIRE_SOAK_MAP"));
    let spawn = setting::<String>("TICKWIRE_SOAK_SPAWN").expect("set TICKWIRE_SOAK_SPAWN");
    let spawn: Vec<f32> = spawn.split(',').map(|part| part.trim().parse().expect("x,y,z")).collect();
    let points =
        Navigation::default().spread_points(&world, &MovementSettings::default(), &[Vec3::from_slice(&spawn)], 128);
    let marker = |at: Vec3| Marker { groups: Vec::new(), placement: Placement::new(at, 0.0) };
    let markers = points.into_iter().map(marker).collect();
    Arc::new(Level::new(LevelSpec { name: "map".into(), world, markers, ..Default::default() }).unwrap())
}

#[test]
#[ignore = "needs TICKWIRE_SOAK_MAP (a .glb file) and TICKWIRE_SOAK_SPAWN (x,y,z)"]
fn on_a_real_map_nothing_visible_is_missing_and_nine_in_ten_long_hidden_are_culled() {
    let (mut game, players) = roaming(&real_map(), 24, true, setting("TICKWIRE_SOAK_SEED").unwrap_or(1));
    let tally = survey(&mut game, &players, 1800);
    let share = f64::from(tally.long_hidden_and_culled) / f64::from(tally.long_hidden);
    let overall = f64::from(tally.culled) / f64::from(tally.samples);
    println!("{tally:?}\nculled: {:.1}% of the long hidden, {:.1}% of all", share * 100.0, overall * 100.0);
    assert!(tally.missing == 0 && share >= 0.9);
}

#[test]
#[ignore = "needs TICKWIRE_SOAK_MAP (a .glb file) and TICKWIRE_SOAK_SPAWN (x,y,z)"]
fn on_a_real_map_culling_saves_bytes() {
    let level = real_map();
    for (players, ticks) in [(24, 1200), (128, 180)] {
        let [without, with] = [false, true].map(|cull_hidden| {
            let (mut game, _) = roaming(&level, players, cull_hidden, 1);
            let (before, mut times) = (game.server().stats().clone(), Vec::new());
            for _ in 0..ticks {
                let due = game.server().next_tick_due();
                game.run((due - game.now()).saturating_sub(Duration::from_nanos(1)));
                let started = Instant::now();
                game.tick();
                times.push(started.elapsed());
            }
            times.sort();
            let after = game.server().stats().clone();
            let bytes = (after.snapshot_bytes - before.snapshot_bytes) / (after.snapshots - before.snapshots);
            println!(
                "{} players, culling {cull_hidden}: {bytes} B a snapshot, median tick {:.2?}",
                after.players_peak,
                times[ticks / 2]
            );
            bytes
        });
        assert!(with < without);
    }
}
