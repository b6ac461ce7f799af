//! A procedural humanoid, for tests and benchmarks that run without Godot.

use std::f64::consts::{PI, TAU};

use glam::{DVec2, DVec3, Quat, Vec3};
use tickwire_sim::Capsule;

use crate::transform::turn;
use crate::{
    BoneDescription, BoneTransform, ClipDescription, Edge, Expression, Fade, HitboxDescription, Looping,
    MachineSettings, Mixing, NodeDescription, NodeKind, OneShotSettings, Playback, Port, Rig, RigDescription, Shape,
    SpaceSettings, StanceDescription, Switching, TransitionSettings,
};

const STEPS: u32 = 24;
const LEG_BONE: f64 = 0.43;

/// A 1.8 m humanoid with its arms held out, 21 hitboxes (one named "head") and the gestures "fire" and "reload".
pub fn sample_rig() -> Rig {
    Rig::new(&sample_description()).expect("the sample description is valid")
}

/// What [`sample_rig`] is built from, for tests that need a variation of it.
pub fn sample_description() -> RigDescription {
    let mut rig = RigDescription {
        air: Some("air".into()),
        aim: vec![("spine".into(), 0.1), ("chest".into(), 0.2), ("head".into(), 0.7)],
        upper_body: Some("chest".into()),
        gestures: vec!["fire".into(), "reload".into()],
        staggers: true,
        ..RigDescription::default()
    };
    add_body(&mut rig);
    rig.standing = add_stance(&mut rig, "stand", 0.15, 6.0);
    rig.crouched = Some(add_stance(&mut rig, "crouch", 1.15, 3.0));
    add_clip(&mut rig, "air", 1.0, |bone, phase| legs(bone, 0.6 + 0.05 * libm::sin(phase * TAU), 0.0));
    for (name, seconds, lift) in [("fire", 0.25, 0.2), ("reload", 1.5, -0.9)] {
        add_clip(&mut rig, name, seconds, |bone, phase| {
            rotated(DVec3::X, if bone.ends_with("_arm") { lift * libm::sin(phase * PI) } else { 0.0 })
        });
    }
    rig
}

/// The same humanoid with a graph that has every kind of node. "fire" and "reload" are its first two gestures, and
/// "duck" is a state that leaves by itself.
pub fn sample_tree() -> RigDescription {
    let node = |path: &str, kind| NodeDescription { path: path.into(), kind };
    let play =
        |path: &str, clip: &str| node(path, NodeKind::Play(Playback { clip: clip.into(), ..Playback::default() }));
    let value = |text: &str| Expression::parse(text).expect("the sample's expressions are valid");
    let fade = Fade { seconds: 0.15, curve: Vec::new() };
    let arms = Some(["left_arm", "right_arm"].map(String::from).to_vec());

    let ways = ["idle", "forward", "right", "back", "left"].map(|way| play(way, &format!("stand_{way}")));
    let space = SpaceSettings {
        position: [value("local_velocity.x / 6"), value("local_velocity.y / 6")],
        points: vec![DVec2::ZERO, DVec2::Y, DVec2::X, DVec2::NEG_Y, DVec2::NEG_X],
        triangles: vec![[0, 1, 2], [0, 2, 3], [0, 3, 4], [0, 4, 1]],
        is_discrete: false,
        carries: false,
        sync: false,
    };
    let creep = NodeKind::TimeScale(value("speed / 3"), Box::new(play("step", "crouch_forward")));
    let duck = Playback { clip: "crouch_idle".into(), timeline: Some((1.0, Looping::None)), ..Playback::default() };
    let states = vec![
        node("Start", NodeKind::Rest),
        node("End", NodeKind::Rest),
        node("stand", NodeKind::Space(space, ways.into())),
        node("creep", creep),
        play("fall", "air"),
        node("duck", NodeKind::Play(duck)),
    ];
    let edge = |from, to, condition: Option<&str>| Edge {
        from,
        to,
        condition: condition.map(value),
        switching: if from == 5 { Switching::AtEnd } else { Switching::Immediate },
        fade: fade.clone(),
        resets: true,
        ..Edge::default()
    };
    let edges = vec![
        edge(0, 2, Some("true")),
        edge(2, 3, Some("crouched or not alive")),
        edge(3, 2, Some("alive and not crouched")),
        edge(2, 4, Some("not grounded")),
        edge(4, 2, Some("grounded")),
        edge(2, 5, None),
        edge(5, 2, Some("true")),
    ];
    let legs = node("legs", NodeKind::Machine(MachineSettings { edges, ..MachineSettings::default() }, states));

    let ports = ["low", "high"].map(|name| Port { name: name.into(), resets: true, ..Port::default() }).into();
    let choice = Some(value("weapon_slot"));
    let stance = TransitionSettings { choice, ports, fade: fade.clone(), ..TransitionSettings::default() };
    let stance = node("stance", NodeKind::Transition(stance, vec![play("low", "air"), play("high", "fire")]));
    let (amount, inputs) = (value("1"), vec![legs, stance]);
    let held = node("held", NodeKind::Mix { mixing: Mixing::Add2, amount, inputs, filter: arms.clone(), sync: false });
    let tree = ["reload", "fire"].into_iter().fold(held, |under, name| {
        let (fade_in, fade_out, filter) = (Fade::default(), fade.clone(), arms.clone());
        let settings = OneShotSettings { fade_in, fade_out, filter, ..OneShotSettings::default() };
        node(name, NodeKind::OneShot(settings, Box::new([under, play(&format!("{name}_clip"), name)])))
    });
    RigDescription { tree: Some(tree), gestures: Vec::new(), ..sample_description() }
}

fn add_body(rig: &mut RigDescription) {
    let ball = |y, radius| Shape::Sphere { centre: Vec3::Y * y, radius };
    let limb = |end: [f32; 3], radius| Shape::Capsule(Capsule { a: Vec3::ZERO, b: end.into(), radius });
    let block = |centre: [f32; 3], half_size: [f32; 3]| Shape::Box {
        centre: centre.into(),
        rotation: Quat::IDENTITY,
        half_size: half_size.into(),
    };
    add_part(rig, "hips", "", [0.0, 0.94, 0.0], block([0.0; 3], [0.17, 0.1, 0.12]));
    add_part(rig, "spine", "hips", [0.0, 0.1, 0.0], limb([0.0, 0.12, 0.0], 0.15));
    add_part(rig, "chest", "spine", [0.0, 0.2, 0.0], block([0.0, 0.12, 0.0], [0.19, 0.14, 0.13]));
    add_part(rig, "neck", "chest", [0.0, 0.26, 0.0], limb([0.0, 0.03, 0.0], 0.06));
    add_part(rig, "head", "neck", [0.0, 0.08, 0.0], ball(0.09, 0.13));
    for (side, sign) in [("left", -1.0), ("right", 1.0)] {
        let parts = [
            ("shoulder", "chest", [0.21 * sign, 0.2, 0.0], ball(0.0, 0.08)),
            ("arm", "shoulder", [0.0; 3], limb([0.0, -0.1, -0.25], 0.055)),
            ("forearm", "arm", [0.0, -0.1, -0.25], limb([0.0, 0.0, -0.24], 0.045)),
            ("hand", "forearm", [0.0, 0.0, -0.29], ball(0.0, 0.055)),
            ("thigh", "hips", [0.1 * sign, 0.0, 0.0], limb([0.0, -0.38, 0.0], 0.085)),
            ("knee", "thigh", [0.0, -LEG_BONE, 0.0], ball(0.0, 0.075)),
            ("shin", "knee", [0.0; 3], limb([0.0, -0.4, 0.0], 0.06)),
            ("foot", "shin", [0.0, -LEG_BONE, 0.0], block([0.0, -0.04, -0.05], [0.05, 0.04, 0.13])),
        ];
        for (name, parent, offset, shape) in parts {
            let parent = if matches!(parent, "chest" | "hips") { parent.into() } else { format!("{side}_{parent}") };
            add_part(rig, &format!("{side}_{name}"), &parent, offset, shape);
        }
        rig.aim.push((format!("{side}_shoulder"), 0.7));
    }
}

fn add_part(rig: &mut RigDescription, name: &str, parent: &str, offset: [f64; 3], shape: Shape) {
    let parent = rig.bones.iter().position(|bone| bone.name == parent);
    let rest = BoneTransform { translation: offset.into(), ..BoneTransform::IDENTITY };
    rig.bones.push(BoneDescription { name: name.into(), parent, rest });
    rig.hitboxes.push(HitboxDescription { name: name.into(), bone: name.into(), shape });
}

fn add_stance(rig: &mut RigDescription, stance: &str, bend: f64, speed: f32) -> StanceDescription {
    let drop = 2.0 * LEG_BONE * (1.0 - libm::cos(bend));
    let idle = format!("{stance}_idle");
    add_clip(rig, &idle, 3.0, |bone, phase| match bone {
        "chest" => rotated(DVec3::X, 0.02 * libm::sin(phase * TAU)),
        _ => legs(bone, bend, drop),
    });
    let ways = [("forward", DVec3::X), ("back", DVec3::NEG_X), ("left", DVec3::NEG_Z), ("right", DVec3::Z)];
    let [forward, back, left, right] = ways.map(|(way, axis)| {
        let name = format!("{stance}_{way}");
        add_clip(rig, &name, 0.6, |bone, phase| {
            let swing = 0.1 * f64::from(speed) * libm::sin(phase * TAU);
            let stride = match bone {
                "left_thigh" => rotated(axis, swing),
                "right_thigh" => rotated(axis, -swing),
                _ => BoneTransform::IDENTITY,
            };
            stride * legs(bone, bend, drop)
        });
        Some(name)
    });
    StanceDescription { idle, forward, back, left, right, speed }
}

/// Bends the knees with the feet kept level, and lowers the hips.
fn legs(bone: &str, bend: f64, drop: f64) -> BoneTransform {
    match bone.rsplit('_').next() {
        Some("hips") => BoneTransform { translation: DVec3::NEG_Y * drop, ..BoneTransform::IDENTITY },
        Some("thigh" | "foot") => rotated(DVec3::X, bend),
        Some("knee") => rotated(DVec3::X, -2.0 * bend),
        _ => BoneTransform::IDENTITY,
    }
}

fn rotated(axis: DVec3, angle: f64) -> BoneTransform {
    BoneTransform { rotation: turn(axis, angle), ..BoneTransform::IDENTITY }
}

/// Adds a clip from each bone's change from rest, by the bone's name and the phase.
fn add_clip(rig: &mut RigDescription, name: &str, seconds: f64, change: impl Fn(&str, f64) -> BoneTransform) {
    let track = |bone: &BoneDescription| {
        let keys = (0..=STEPS).map(|step| bone.rest * change(&bone.name, f64::from(step) / f64::from(STEPS)));
        (bone.name.clone(), keys.collect())
    };
    let looping = if matches!(name, "fire" | "reload") { Looping::None } else { Looping::Linear };
    let (step, tracks) = (seconds / f64::from(STEPS), rig.bones.iter().map(track).collect());
    rig.clips.push(ClipDescription { name: name.into(), seconds, step, looping, tracks });
}
