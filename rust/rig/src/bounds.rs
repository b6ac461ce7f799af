//! Finds an upright capsule that no pose can reach out of.
//!
//! Sampling poses could miss a blend that reaches further than any clip, and a shot there would be dropped unseen.
//! So this reasons instead. A blend of rotations stays within any cone that holds its keys, and a blend of
//! translations within any box. Cones add up along a chain of bones, which limits how far each link can reach in a
//! given direction, and a hitbox reaches no further than the sum of its links.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DQuat, DVec3, Vec3};
use tickwire_sim::Capsule;

use crate::BoneTransform;
use crate::rig::Parts;
use tickwire_sim::box_corners;

/// Reach is measured at this many headings, and at elevations as far apart.
const HEADINGS: i32 = 64;
/// Covers what bulges out between the measured directions, as a share of the greatest reach.
const BULGE: f64 = 0.005;

/// Every rotation and scale that a frame can have in the character's frame.
#[derive(Clone, Copy)]
struct Freedom {
    centre: DQuat,
    /// The widest turn away from the centre that animation makes.
    swing: f64,
    /// The share of the pitch, which turns the frame further.
    aim: f64,
    scales: [f64; 2],
}

/// Points in a frame, ready to be asked how far they can reach.
struct Link {
    points: Vec<DVec3>,
    sin_cos: (f64, f64),
    scales: [f64; 2],
}

impl Link {
    fn new(frame: &Freedom, points: impl IntoIterator<Item = DVec3>) -> Self {
        Self {
            points: points.into_iter().map(|point| frame.centre * point).collect(),
            sin_cos: libm::sincos((frame.swing + frame.aim.abs() * FRAC_PI_2).min(PI)),
            scales: frame.scales,
        }
    }

    fn reach(&self, direction: DVec3) -> f64 {
        let (sin, cos) = self.sin_cos;
        let turned = self.points.iter().map(|point| {
            let (length, along) = (point.length(), point.dot(direction));
            if along >= length * cos { length } else { along * cos + point.cross(direction).length() * sin }
        });
        let reach = turned.fold(f64::MIN, f64::max);
        (reach * self.scales[0]).max(reach * self.scales[1])
    }
}

pub(crate) fn enclose(parts: &Parts) -> Capsule {
    let reaches = measure(parts);
    let margin = BULGE * reaches.iter().map(|&(_, reach)| reach.abs()).fold(0.0, f64::max);
    let level = reaches.iter().filter(|(direction, _)| direction.y == 0.0);
    let radius = level.map(|&(_, reach)| reach).fold(0.0, f64::max) + margin;
    // A cap's centre must be far enough out that the cap covers the reach in every direction on its side.
    let cap = |side: f64| {
        let beyond = reaches.iter().filter(|(direction, _)| direction.y * side > 0.0);
        side * beyond.map(|(direction, reach)| (reach - radius) / direction.y.abs()).fold(f64::MIN, f64::max)
    };
    let (low, high) = (cap(-1.0), cap(1.0));
    let (a, b) = (Vec3::Y * low.min(high) as f32, Vec3::Y * high as f32);
    Capsule { a, b, radius: (radius + margin) as f32 }
}

/// Pairs directions all around with how far any hitbox can reach along them.
fn measure(parts: &Parts) -> Vec<(DVec3, f64)> {
    let skeleton = &parts.skeleton;
    let origin = skeleton.origin;
    let root = Freedom { centre: origin.rotation, swing: 0.0, aim: 0.0, scales: [origin.scale; 2] };
    let mut frames = vec![root; skeleton.len()];
    let mut links = Vec::new();
    for &bone in &skeleton.order {
        let parent = skeleton.parents[bone].map_or(root, |parent| frames[parent]);
        let (frame, translations) = freedom(parts, bone, &parent);
        frames[bone] = frame;
        links.push((bone, Link::new(&parent, translations)));
    }
    let tips = parts.hitboxes.iter().map(|&(bone, shape)| {
        let (points, radius) = shape.hull();
        (bone, Link::new(&frames[bone], points), radius * frames[bone].scales[1])
    });
    let tips: Vec<_> = tips.collect();

    let mut joints = vec![0.0; skeleton.len()];
    let reach = |direction: DVec3| {
        for (bone, link) in &links {
            let start = skeleton.parents[*bone].map_or(origin.translation.dot(direction), |parent| joints[parent]);
            joints[*bone] = start + link.reach(direction);
        }
        let reaches = tips.iter().map(|(bone, link, radius)| joints[*bone] + link.reach(direction) + radius);
        (direction, reaches.fold(f64::MIN, f64::max))
    };
    directions().map(reach).collect()
}

fn directions() -> impl Iterator<Item = DVec3> {
    let sin_cos = |step: i32| libm::sincos(f64::from(step) * TAU / f64::from(HEADINGS));
    (-HEADINGS / 4..=HEADINGS / 4).map(sin_cos).flat_map(move |(up, level)| {
        (0..HEADINGS).map(sin_cos).map(move |(sin, cos)| DVec3::new(sin * level, up, cos * level))
    })
}

/// A bone's freedom, and the corners of the box that it moves in within its parent's frame.
fn freedom(parts: &Parts, bone: usize, parent: &Freedom) -> (Freedom, [DVec3; 8]) {
    let Parts { skeleton, locomotion, gestures, .. } = parts;
    let mut keys: Vec<&BoneTransform> = locomotion.loops.iter().flat_map(|clip| clip.track(bone)).collect();
    let looping = keys.len();
    if gestures.mask.contains(&bone) {
        keys.extend(gestures.clips.iter().flat_map(|clip| clip.track(bone)));
    }
    let (local, in_character) = keys.split_at(if gestures.mask.first() == Some(&bone) { looping } else { keys.len() });
    let local_centre = middle(local);
    let centre = parent.centre * local_centre;
    let swing = (parent.swing + widest(local_centre, local)).max(widest(centre, in_character));

    let (mut low, mut high, mut scales) = (DVec3::MAX, DVec3::MIN, [f64::MAX, 0.0]);
    for key in keys {
        (low, high) = (low.min(key.translation), high.max(key.translation));
        scales = [scales[0].min(key.scale * parent.scales[0]), scales[1].max(key.scale * parent.scales[1])];
    }
    let corners = box_corners((high - low) / 2.0).map(|corner| corner + (low + high) / 2.0);
    (Freedom { centre, swing, aim: parent.aim + skeleton.aim_shares[bone], scales }, corners)
}

/// Roughly the centre of the narrowest cone around some rotations. Any centre is sound; a good one is tight.
fn middle(keys: &[&BoneTransform]) -> DQuat {
    (2..32)
        .fold(*keys[0], |centre, step| {
            let nearness = |key: &BoneTransform| key.rotation.dot(centre.rotation);
            let farthest = keys.iter().min_by(|a, b| nearness(a).total_cmp(&nearness(b)));
            farthest.map_or(centre, |key| centre.blend(key, 1.0 / f64::from(step)))
        })
        .rotation
}

/// The widest turn from `centre` to a key. A key of the opposite sign counts the long way round, as a blend goes.
fn widest(centre: DQuat, keys: &[&BoneTransform]) -> f64 {
    2.0 * libm::acos(keys.iter().map(|key| key.rotation.dot(centre)).fold(1.0, f64::min).max(-1.0))
}
