//! What each number of the input does to the pose.

use std::sync::LazyLock;

use glam::{DVec3, Vec3};
use proptest::prelude::*;

use super::{Situation, difference, hitboxes, input};
use crate::{BoneTransform, Pose, Rig, sample_description, sample_rig};

static SAMPLE: LazyLock<Rig> = LazyLock::new(sample_rig);

fn bone(name: &str, input: Situation) -> BoneTransform {
    let mut pose = Pose::default();
    SAMPLE.pose(&input.input(&SAMPLE), &mut pose);
    pose.models()[SAMPLE.bone_names().iter().position(|bone| bone == name).unwrap()]
}

fn running(velocity: Vec3, time: f64) -> Situation {
    Situation { velocity, time, ..Situation::default() }
}

#[test]
fn the_leading_foot_goes_the_way_of_travel() {
    let rest = bone("left_foot", Situation::default()).translation;
    for way in [Vec3::NEG_Z, Vec3::Z, Vec3::NEG_X, Vec3::X, Vec3::new(0.6, 0.0, -0.8)] {
        let stride =
            |speed: f32| (bone("left_foot", running(way * speed, 0.15)).translation - rest).dot(way.as_dvec3());
        assert!(stride(6.0) > 0.3 && (stride(3.0) / stride(6.0) - 0.5).abs() < 0.05, "{way}");
        assert!((stride(60.0) - stride(6.0)).abs() < 1e-6);
    }
}

#[test]
fn crouching_lowers_the_head_in_the_air_too() {
    let head = |crouch, air| bone("head", Situation { crouch, air, ..Situation::default() }).translation.y;
    assert!(head(0.0, 0.0) > 1.55 && head(1.0, 0.0) < 1.1 && head(1.0, 1.0) < 1.1);
    assert!(bone("left_foot", Situation { air: 1.0, ..Situation::default() }).translation.y > 0.2);
}

#[test]
fn the_head_and_hands_point_along_the_aim() {
    for (name, pitch) in [("head", 1.2), ("left_hand", -0.7)] {
        let facing = bone(name, Situation { pitch, ..Situation::default() }).rotation * DVec3::NEG_Z;
        assert!(facing.as_vec3().abs_diff_eq(tickwire_sim::aim_direction(0.0, pitch), 1e-6));
    }
}

#[test]
fn a_gesture_moves_the_arms_and_leaves_the_legs() {
    let run = running(Vec3::NEG_Z * 6.0, 0.1);
    let reloading = Situation { gesture: Some((1, 0.75)), ..run };
    assert!(bone("left_hand", run).translation.y - bone("left_hand", reloading).translation.y > 0.3);
    assert_eq!(bone("left_foot", run), bone("left_foot", reloading));
    for idle in [(1, 0.0), (1, 1.5), (1, -1.0), (2, 0.1), (usize::MAX, 0.1)] {
        assert_eq!(hitboxes(&SAMPLE, Situation { gesture: Some(idle), ..run }), hitboxes(&SAMPLE, run));
    }
}

#[test]
fn a_gesture_keeps_its_direction_when_the_hips_turn() {
    let mut description = sample_description();
    let hips = &mut description.clips[0].tracks[0].1;
    hips.iter_mut().for_each(|key| key.rotation = crate::transform::turn(DVec3::Y, 1.0));
    let (rig, mut pose) = (Rig::new(&description).unwrap(), Pose::default());
    rig.pose(&(Situation { gesture: Some((1, 0.75)), ..Situation::default() }).input(&rig), &mut pose);
    assert!((pose.models()[2].rotation * DVec3::X).abs_diff_eq(DVec3::X, 1e-9));
}

#[test]
fn the_stride_is_as_fine_after_ten_years() {
    let later = 0.6 * 526e6;
    let at = |time| hitboxes(&SAMPLE, running(Vec3::X * 6.0, time));
    assert!(difference(&at(0.01), &at(later + 0.01)) < 1e-5);
}

#[test]
fn loops_and_gestures_never_jump_even_if_their_ends_differ() {
    let mut description = sample_description();
    description.clips.iter_mut().flat_map(|clip| &mut clip.tracks).for_each(|(_, keys)| keys.truncate(18));
    description.clips.iter_mut().for_each(|clip| clip.step = clip.seconds / 17.0);
    let rig = Rig::new(&description).unwrap();
    let at = |step: u32| {
        let time = f64::from(step) * 2e-4 - 0.1;
        hitboxes(&rig, Situation { gesture: Some((1, time as f32)), ..running(Vec3::X * 4.0, time) })
    };
    assert!((0..10_000).all(|step| difference(&at(step), &at(step + 1)) < 0.005));
}

#[test]
fn a_pose_is_reused_without_growing_or_remembering() {
    let (mut reused, mut fresh) = (Pose::default(), Pose::default());
    assert_eq!(SAMPLE.hitboxes(&reused).count(), 0);
    SAMPLE.pose(
        &(Situation { pitch: 1.0, gesture: Some((0, 0.1)), ..running(Vec3::X, 2.0) }).input(&SAMPLE),
        &mut reused,
    );
    let buffers = (reused.locals().as_ptr(), reused.models().as_ptr());
    SAMPLE.pose(&Situation::default().input(&SAMPLE), &mut reused);
    SAMPLE.pose(&Situation::default().input(&SAMPLE), &mut fresh);
    assert_eq!((reused.locals().as_ptr(), reused.models().as_ptr()), buffers);
    assert_eq!(reused, fresh);
}

proptest! {
    #[test]
    fn a_small_change_of_input_is_a_small_change_of_pose(from in input(), nudge in [-1e-4f32..1e-4, -1e-4f32..1e-4]) {
        let to = Situation {
            velocity: from.velocity + Vec3::new(nudge[0], 0.0, nudge[1]),
            pitch: from.pitch + nudge[0],
            crouch: from.crouch + nudge[1],
            air: from.air + nudge[0],
            time: from.time + f64::from(nudge[1]),
            gesture: from.gesture.map(|(gesture, seconds)| (gesture, seconds + nudge[0])),
        };
        prop_assert!(difference(&hitboxes(&SAMPLE, from), &hitboxes(&SAMPLE, to)) < 0.002);
    }
}
