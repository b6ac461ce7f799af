//! Line of sight: what the level hides is not sent, and nothing that shows is missing.

use std::sync::Arc;
use std::time::Duration;

use glam::{Vec2, Vec3};
use tickwire_session::{
    BuiltInButtons, ClientEvent, EntityType, GameSpec, Level, LevelSpec, Platform, PlatformMotion, Trigger,
    TriggerAction,
};
use tickwire_sim::Placement;
use tickwire_testkit::sight::{roaming, runners, shows, survey};
use tickwire_testkit::skirmish::{self, BARRICADE, ROCKET, SOLDIER};
use tickwire_testkit::{Link, Match, Player, levels, ms, seconds};
use tickwire_wire::{Button, EntityId};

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

fn culling(level: Arc<Level>, spec: GameSpec) -> Match {
    Match::on(level).playing(spec).link(Link::rtt_ms(150)).options(|options| options.cull_hidden = true)
}

fn either_side_of_the_wall(triggers: Vec<Trigger>) -> (Match, Player, Player) {
    apart(divided(triggers), soldiers(|soldier| soldier.handling.max_scripted_speed = 0.0), WEST, EAST)
}

fn soldiers(change: impl FnOnce(&mut EntityType)) -> GameSpec {
    let mut spec = skirmish::spec();
    // Without this a soldier could always be about to jump on a rocket.
    spec.types[usize::from(SOLDIER)].weapons[usize::from(ROCKET)].draw_seconds = 0.5;
    change(&mut spec.types[usize::from(SOLDIER)]);
    spec
}

fn apart(level: Arc<Level>, spec: GameSpec, viewer_at: Vec3, other_at: Vec3) -> (Match, Player, Player) {
    let mut game = culling(level, spec);
    let (viewer, other) = (game.join(), game.join());
    game.place(viewer, viewer_at);
    game.place(other, other_at);
    game.run(seconds(1));
    (game, viewer, other)
}

fn has(game: &mut Match, viewer: Player, id: EntityId) -> bool {
    game.client(viewer).view(id).is_some_and(|view| view.is_relevant)
}

/// Asserts on each frame that the viewer has a standing character if it shows, and says whether it ever did.
fn is_there_whenever_it_shows(game: &mut Match, viewer: Player, other: Player, duration: Duration) -> bool {
    let id = game.id(other);
    assert!(!has(game, viewer, id));
    is_never_missing(game, viewer, other, duration)
}

fn is_never_missing(game: &mut Match, viewer: Player, other: Player, duration: Duration) -> bool {
    let (id, feet, level) = (game.id(other), game.position(other), game.server().level().clone());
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
fn a_viewer_that_the_rules_teleport_finds_the_character_there() {
    let (mut game, viewer, other) = either_side_of_the_wall(Vec::new());
    game.teleport(game.id(viewer), EAST + Vec3::new(0.0, 0.01, -12.0));
    assert!(is_there_whenever_it_shows(&mut game, viewer, other, seconds(1)));
}

#[test]
fn a_structure_is_hidden_too_and_whatever_is_near_is_not() {
    let (mut game, viewer, _) = either_side_of_the_wall(Vec::new());
    game.place(viewer, Vec3::new(-2.0, 0.0, -12.0));
    let structures = [3.0, 16.0].map(|x| game.spawn(BARRICADE, Vec3::new(x, 0.0, -12.0)));
    game.settle();
    assert_eq!(structures.map(|id| has(&mut game, viewer, id)), [true, false]);
}

/// Behind the wall, at some metres from its end, and facing that way.
fn by_the_corner(spec: GameSpec, metres: f32) -> (Match, Player, Player) {
    let at = Vec3::new(-1.0, 0.0, -metres);
    let (mut game, viewer, other) = apart(divided(Vec::new()), spec, at, Vec3::new(14.0, 0.0, -3.0));
    game.input(viewer).set_aim(std::f32::consts::PI, 0.0);
    game.run(ms(200));
    (game, viewer, other)
}

#[test]
fn a_dash_does_not_outrun_the_margin() {
    for metres in [2.0, 3.0, 4.0] {
        let (mut game, viewer, other) = by_the_corner(soldiers(|_| {}), metres);
        game.input(viewer).set_direction(Vec2::Y);
        game.input(viewer).set_button(skirmish::dash_button(), true);
        assert!(is_never_missing(&mut game, viewer, other, seconds(2)), "from {metres}");
    }
}

#[test]
fn scripts_that_have_outdone_their_types_word_are_allowed_for_from_then_on() {
    let dash: fn(&mut tickwire_session::Turn) = |turn| turn.push(Vec3::Z * 25.0);
    let blink: fn(&mut tickwire_session::Turn) =
        |turn| turn.teleport(Placement::new(turn.body().position + Vec3::Z * 6.0, 0.0));
    for feat in [dash, blink] {
        let (mut game, viewer, other) = by_the_corner(soldiers(|it| it.handling.max_scripted_speed = 0.0), 4.0);
        let (id, start) = (game.id(other), game.position(viewer));
        assert!(!has(&mut game, viewer, id));
        (game.referee().dash.instead, game[viewer].dash.instead) = (Some(feat), Some(feat));
        game.tap(viewer, skirmish::dash_button());
        game.settle();
        game.place(viewer, start);
        game.run(seconds(1));
        game.input(viewer).set_button(skirmish::dash_button(), true);
        assert!(is_never_missing(&mut game, viewer, other, seconds(1)));
    }
}

#[test]
fn a_rocket_jump_does_not_outrun_the_margin() {
    let spec = soldiers(|soldier| {
        soldier.handling.max_scripted_speed = 0.0;
        soldier.weapons[usize::from(ROCKET)].projectile.as_mut().unwrap().ballistics.knockback = 35.0;
    });
    let at = Vec3::new(-1.0, 0.0, -14.0);
    let (mut game, viewer, other) = apart(divided(Vec::new()), spec, at, Vec3::new(14.0, 0.0, -14.0));
    let id = game.id(other);
    assert!(!has(&mut game, viewer, id));
    game.wield(viewer, ROCKET);
    game.aim_at(viewer, at + Vec3::NEG_Z * 0.01);
    game.run(seconds(1));
    game.input(viewer).set_button(Button::FIRE, true);
    assert!(is_never_missing(&mut game, viewer, other, seconds(1)));
}

#[test]
fn a_lean_a_camera_a_tall_body_and_a_margin_each_widen_what_is_sent() {
    let changes: [fn(&mut EntityType); 5] = [
        |_| {},
        |kind| kind.handling.max_eye_offset = 4.0,
        |kind| kind.handling.camera_offset = Vec3::new(0.0, 0.0, 6.0),
        |kind| kind.movement.as_mut().unwrap().height = 6.0,
        |kind| kind.cull_margin = 5.0,
    ];
    let is_sent = changes.map(|change| {
        let mut spec = runners();
        change(&mut spec.types[usize::from(SOLDIER)]);
        let (mut game, viewer, other) = apart(divided(Vec::new()), spec, WEST, EAST);
        let id = game.id(other);
        has(&mut game, viewer, id)
    });
    assert_eq!(is_sent, [false, true, true, true, true]);
}

#[test]
fn a_piece_hides_nothing_and_nor_does_a_layer_that_the_mask_leaves_out() {
    let shape = Arc::new(levels::block([-0.2, 0.0, -24.0], [0.2, 9.0, 24.0]));
    let piece = Platform { shape, start: Vec3::ZERO, ..levels::slab(Vec3::ZERO, 1.0, PlatformMotion::OnDemand) };
    for (level, mask) in [(levels::furnished("pieced", vec![piece], Vec::new()), u32::MAX), (divided(Vec::new()), 2)] {
        let mut game = culling(level, runners()).options(|options| options.occluder_mask = mask);
        let (viewer, other) = (game.join(), game.join());
        game.place(viewer, WEST);
        game.place(other, EAST);
        let id = game.id(other);
        assert!(has(game.settle(), viewer, id));
    }
}

#[test]
fn everything_is_sent_until_the_bake_is_ready_and_each_level_has_its_own() {
    let (mut game, viewer, other) = either_side_of_the_wall(Vec::new());
    let id = game.id(other);
    game.change_level(divided(Vec::new()));
    let job = game.server().take_occlusion_job().unwrap();
    game.run(seconds(2));
    game.place(viewer, WEST);
    game.place(other, EAST);
    assert!(has(game.settle(), viewer, id));
    job.finish(job.bake(&|| true).unwrap());
    assert!(!has(game.settle(), viewer, id));
}

#[test]
fn roaming_players_never_miss_one_that_shows() {
    for (link, seed) in [(Link::rtt_ms(150), 1), (Link::rtt_ms(80).jitter_ms(30).loss(0.03), 2)] {
        let (mut game, players) = roaming(&divided(Vec::new()), runners(), link, 8, seed);
        let tally = survey(&mut game, &players, 1200);
        assert!(tally.missing == 0 && tally.visible > 1000 && tally.culled > 1000, "{tally:?}");
    }
}
