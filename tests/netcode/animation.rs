//! A graph's clocks and states are predicted, sent and restarted as the rest of a record is.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use tickwire_rig::{Expression, Mixing, NodeDescription, NodeKind, Playback, Rig, RigDescription, sample_tree};
use tickwire_session::{BuiltInButtons, Game, GameSpec};
use tickwire_testkit::skirmish::{CHARGE, DRONE, SOLDIER, spec, spec_with_tree};
use tickwire_testkit::{Link, Match, Player, levels, ms, seconds};
use tickwire_wire::{Button, EntityId, Value};

const HEAD: usize = 4;

fn play(game: &mut Match, id: EntityId, gesture: &str) {
    let core = game.server().game().clone();
    let names = core.spec().types[usize::from(SOLDIER)].rig.as_ref().unwrap().gesture_names();
    let gesture = names.iter().position(|name| name == gesture).unwrap();
    game.server().entity_mut(id).unwrap().play_gesture(&core, gesture);
}

fn is_upright(game: &mut Match, viewer: Player, id: EntityId) -> bool {
    game.client(viewer).hitboxes(id)[HEAD].bounding_sphere().0.y - game.drawn(viewer, id).y > 1.5
}

/// The game with a rig that crouches by an expression.
fn crouching_by(amount: &str, kind: u8) -> GameSpec {
    let inputs = ["stand_idle", "crouch_idle"].map(|clip| NodeDescription {
        path: clip.into(),
        kind: NodeKind::Play(Playback { clip: clip.into(), ..Playback::default() }),
    });
    let amount = Expression::parse(amount).unwrap();
    let mix = NodeKind::Mix { mixing: Mixing::Blend2, amount, inputs: inputs.into(), filter: None, sync: false };
    let tree = Some(NodeDescription { path: "crouch".into(), kind: mix });
    let mut spec = spec();
    let kind = &mut spec.types[usize::from(kind)];
    (kind.rig, kind.weapons) = (Some(Arc::new(Rig::new(&RigDescription { tree, ..sample_tree() }).unwrap())), vec![]);
    spec
}

#[test]
fn states_shots_and_stances_are_predicted_with_no_correction_at_150_ms() {
    let mut game = Match::on(levels::flat()).playing(spec_with_tree()).link(Link::rtt_ms(150));
    let player = game.join();
    let before = game.settle().stats(player).corrections;
    game.script(player, |client, _| {
        let (frame, input) = (client.stats().commands, client.input());
        input.set_direction(Vec2::from_angle(frame as f32 * 0.05));
        input.set_button(Button::FIRE, frame % 50 < 30);
        input.set_button(Button::CROUCH, frame % 70 < 30);
        input.set_button(Button::JUMP, frame % 110 == 0);
        input.set_weapon_slot((frame / 190 % 2) as u8);
    });
    game.run(seconds(12));
    assert!(game.server().stats().shots > 30);
    assert_eq!(game.stats(player).corrections, before);
}

#[test]
fn a_late_joiner_sees_the_state_that_the_rules_started() {
    let mut game = Match::on(levels::flat()).playing(spec_with_tree());
    let first = game.join();
    let id = game.settle().id(first);
    game.server().entity_mut(id).unwrap().set_alive(false);
    let late = game.join();
    assert!(!is_upright(game.settle(), late, id), "the graph runs on after a death");
    game.server().entity_mut(id).unwrap().set_alive(true);
    assert!(is_upright(game.settle(), late, id));
    play(&mut game, id, "duck");
    game.run(ms(600));
    assert!(!is_upright(&mut game, late, id));
    game.run(seconds(1));
    assert!(is_upright(&mut game, late, id));
}

#[test]
fn a_crowd_that_only_plays_on_costs_no_bits_and_is_out_of_step() {
    let mut game = Match::on(levels::flat()).playing(spec_with_tree());
    let viewer = game.join();
    let drones: Vec<_> = (0..200).map(|_| game.spawn(DRONE, Vec3::Y * 3.0)).collect();
    game.run(seconds(3));
    let bits = |game: &mut Match| {
        let spent = game.client(viewer).bits_by_field();
        spent.filter(|&(kind, field, _)| (kind, field) == ("drone", "animation")).map(|it| it.2).sum::<u64>()
    };
    let (before, pose) = (bits(&mut game), game.client(viewer).hitboxes(drones[0]).to_vec());
    game.run(ms(1300));
    assert!(before > 0 && bits(&mut game) == before);
    assert_ne!(game.client(viewer).hitboxes(drones[0]), pose);
    let [first, second] = [0, 1].map(|index| game.client(viewer).hitboxes(drones[index]).to_vec());
    assert_ne!(first, second);
}

#[test]
fn the_server_poses_from_a_field_as_others_get_it_and_not_from_its_exact_value() {
    let mut game = Match::on(levels::flat()).playing(crouching_by("charge", DRONE));
    let viewer = game.join();
    let drone = game.spawn(DRONE, Vec3::Y);
    let head = |game: &mut Match, charge| {
        game.set_field(drone, CHARGE, Value::Float(charge));
        game.settle().server().hitboxes(None, drone)[0].bounding_sphere().0
    };
    let [exact, rounded, other] = [0.504, 0.5, 0.51].map(|charge| head(&mut game, charge));
    assert!(exact == rounded && other != rounded);
    assert_eq!(game.client(viewer).hitboxes(drone)[0].bounding_sphere().0, other);
}

#[test]
fn a_value_that_not_everyone_has_is_refused_by_name() {
    let faults = [
        ("ammo", "\"ammo\", which only its owner gets"),
        ("score", "\"score\", which cannot be rewound"),
        ("motto", "is no bool, number or vector"),
        ("mood", "add a field of that name"),
        ("velocity", "use velocity.x"),
        ("health.length()", "is a number"),
    ];
    for (amount, words) in faults {
        let error = Game::new(crouching_by(amount, SOLDIER)).unwrap_err().to_string();
        assert!(error.contains("\"soldier\", rig") && error.contains(words), "{error}");
    }
}
