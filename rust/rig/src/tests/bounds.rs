//! No input takes a hitbox outside the bounds, on the sample or on any other rig.

use std::sync::LazyLock;

use glam::Vec3;
use proptest::prelude::*;
use tickwire_sim::Ray;

use super::{Situation, hitboxes, input, point, rotation};
use crate::{BoneTransform, Pose, Rig, Shape, sample_description, sample_rig};

static SAMPLE: LazyLock<Rig> = LazyLock::new(sample_rig);

fn is_held(rig: &Rig, input: Situation) -> bool {
    holds_all(rig, &hitboxes(rig, input))
}

pub(super) fn holds_all(rig: &Rig, hitboxes: &[Shape]) -> bool {
    hitboxes.iter().all(|shape| {
        let (points, radius) = shape.hull();
        // A sphere of negative radius overlaps only once it is that deep inside.
        let holds = |point: &glam::DVec3| rig.bounds().overlaps_sphere(point.as_vec3(), -radius as f32);
        radius as f32 <= rig.bounds().radius && points.iter().all(holds)
    })
}

fn change() -> impl Strategy<Value = BoneTransform> {
    (point(0.3), rotation(), 0.5f64..1.5).prop_map(|(translation, rotation, scale)| BoneTransform {
        translation: translation.as_dvec3(),
        rotation,
        scale,
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(20_000))]

    #[test]
    fn the_sample_stays_inside(input in input()) {
        prop_assert!(is_held(&SAMPLE, input));
    }

    #[test]
    fn following_the_limbs_finds_just_what_a_whole_pose_does(input in input(), from in point(3.0), to in point(1.0)) {
        let ray = Ray::between(from + Vec3::Y, to + Vec3::Y, 0.0);
        let meets = |shape: &Shape| shape.cast(ray).is_some();
        let touches = SAMPLE.begin(&input.input(&SAMPLE), &mut Pose::default()).touches(meets);
        prop_assert_eq!(touches, hitboxes(&SAMPLE, input).iter().any(meets));
    }
}

proptest! {
    /// One hitbox at a time, so that a looser one cannot hide it.
    #[test]
    fn a_wildly_animated_rig_stays_inside(
        origin in change(),
        hitbox in 0usize..21,
        changes in prop::collection::vec((0usize..13, 0usize..21, change()), 0..12),
        inputs in prop::collection::vec(input(), 200),
    ) {
        let mut description = sample_description();
        description.origin = origin;
        description.hitboxes = vec![description.hitboxes.swap_remove(hitbox)];
        for (clip, bone, change) in changes {
            description.clips[clip].tracks[bone].1[3..20].iter_mut().for_each(|key| *key = *key * change);
        }
        let rig = Rig::new(&description).unwrap();
        prop_assert!(inputs.into_iter().all(|input| is_held(&rig, input)));
    }
}

#[test]
fn numbers_that_are_not_finite_stay_inside() {
    for bad in [f32::NAN, f32::INFINITY, f32::MIN] {
        let (velocity, gesture) = (Vec3::splat(bad), Some((0, bad)));
        assert!(is_held(&SAMPLE, Situation { velocity, pitch: bad, crouch: bad, air: bad, time: bad.into(), gesture }));
    }
}

#[test]
fn the_bounds_are_upright_and_close() {
    let bounds = SAMPLE.bounds();
    assert_eq!([bounds.a.x, bounds.a.z, bounds.b.x, bounds.b.z], [0.0; 4]);
    assert!(bounds.radius < 1.2 && bounds.b.y + bounds.radius < 2.8, "{bounds:?}");
}

#[test]
fn a_near_miss_leaves_the_limbs_alone() {
    let placed = |x: f32, y: f32| {
        let (ray, mut pose) = (Ray::between(Vec3::new(x, y, 5.0), Vec3::new(x, y, -5.0), 0.0), Pose::default());
        let mut posing = SAMPLE.begin(&Situation::default().input(&SAMPLE), &mut pose);
        assert!(!posing.touches(|shape| shape.cast(ray).is_some()));
        posing.bones_placed()
    };
    let counts = [placed(0.3, 1.75), placed(0.6, 1.2), placed(0.9, 1.2)];
    println!("of 21 bones, misses by 0.2, 0.3 and 0.6 m work out {counts:?}");
    assert!(counts.iter().all(|&count| count < 11) && counts[2] < 6);
}
