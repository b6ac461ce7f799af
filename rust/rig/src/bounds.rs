//! Finds an upright capsule that no pose can reach out of, and a sphere around all that hangs from each bone.
//!
//! Sampling poses could miss a blend that reaches further than any clip, and a shot there would be dropped unseen.
//! So this reasons instead. A blend turns a bone from its base by no more than the weighted sum of its clips' turns,
//! which makes a cone, and moves it within a box in the same way. Cones add up along a chain of bones, which limits how far each link can reach in a
//! given direction, and a hitbox reaches no further than the sum of its links.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DQuat, DVec3, Vec3};
use tickwire_sim::{Capsule, box_corners};

use crate::BoneTransform;
use crate::graph::Span;
use crate::rig::Parts;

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

pub(crate) fn enclose(parts: &Parts, plays: &[Play]) -> Capsule {
    let reaches = measure(parts, plays);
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
fn measure(parts: &Parts, plays: &[Play]) -> Vec<(DVec3, f64)> {
    let skeleton = &parts.skeleton;
    let origin = skeleton.origin;
    let root = Freedom { centre: origin.rotation, swing: 0.0, aim: 0.0, scales: [origin.scale; 2] };
    let mut frames = vec![root; skeleton.len()];
    let mut links = Vec::new();
    for &bone in &skeleton.order {
        let parent = skeleton.parents[bone].map_or(root, |parent| frames[parent]);
        frames[bone] = freedom(parts, bone, &plays[bone], &parent);
        links.push((bone, Link::new(&parent, plays[bone].corners)));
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

/// How far the graph can move one bone in its parent's frame.
pub(crate) struct Play {
    /// The box that it stays in.
    corners: [DVec3; 8],
    swing: f64,
    scales: [f64; 2],
}

impl Play {
    pub fn of(parts: &Parts, bone: usize) -> Self {
        let (graph, base) = (&parts.graph, parts.graph.base[bone]);
        let span = |number: &dyn Fn(&BoneTransform) -> f64| {
            graph.span(bone, |clip| Span::of(clip.track(bone).map(|key| number(&key))))
        };
        let axes = [0, 1, 2].map(|axis| span(&|key| key.translation[axis]));
        let (low, high) = (DVec3::from(axes.map(|axis| axis.low)), DVec3::from(axes.map(|axis| axis.high)));
        let corners = box_corners((high - low) / 2.0).map(|corner| base.translation + corner + (low + high) / 2.0);
        // Turns never cancel for certain, so each counts in both directions.
        let swing = graph.span(bone, |clip| {
            let widest = clip.track(bone).map(|key| angle(key.rotation)).fold(0.0, f64::max);
            Span { low: -widest, high: widest }
        });
        let scale = span(&|key| key.scale);
        Self { corners, swing: swing.size(), scales: [scale.low, scale.high].map(|by| (base.scale + by).max(0.0)) }
    }
}

/// How far a rotation turns. A key's sign follows the key before, so one past a half turn counts the long way round.
fn angle(rotation: DQuat) -> f64 {
    2.0 * libm::acos(rotation.w.clamp(-1.0, 1.0))
}

fn freedom(parts: &Parts, bone: usize, play: &Play, parent: &Freedom) -> Freedom {
    let centre = parent.centre * parts.graph.base[bone].rotation;
    let scales = [0, 1].map(|end| play.scales[end] * parent.scales[end]);
    // A gesture undoes the swing of the bones above its first, which for a blend is one more turn of that size.
    let is_steadied = parts.graph.clips.iter().any(|clip| clip.steady == Some(bone));
    let swing = parent.swing * if is_steadied { 2.0 } else { 1.0 } + play.swing;
    Freedom { centre, swing, aim: parent.aim + parts.skeleton.aim_shares[bone], scales }
}

/// A sphere in the frame of a bone's parent that holds the hitboxes on the bone and below it, however they are posed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach {
    pub centre: DVec3,
    pub radius: f64,
}

/// One for each bone that carries hitboxes or leads to some.
pub(crate) fn reaches(parts: &Parts, plays: &[Play]) -> Vec<Option<Reach>> {
    // How far they can be from each bone's joint, in its own units.
    let mut lengths = vec![None; plays.len()];
    let extend = |length: &mut Option<f64>, to: f64| *length = Some(length.map_or(to, |length| length.max(to)));
    let furthest = |points: &[DVec3], from: DVec3| points.iter().map(|point| point.distance(from)).fold(0.0, f64::max);
    for (bone, shape) in &parts.hitboxes {
        let (points, radius) = shape.hull();
        extend(&mut lengths[*bone], furthest(&points, DVec3::ZERO) + radius);
    }
    let mut reaches = vec![None; plays.len()];
    for &bone in parts.skeleton.order.iter().rev() {
        let (Some(length), Play { corners, scales, .. }) = (lengths[bone], &plays[bone]) else { continue };
        let centre = corners.iter().sum::<DVec3>() / corners.len() as f64;
        reaches[bone] = Some(Reach { centre, radius: furthest(corners, centre) + length * scales[1] });
        if let Some(parent) = parts.skeleton.parents[bone] {
            extend(&mut lengths[parent], furthest(corners, DVec3::ZERO) + length * scales[1]);
        }
    }
    reaches
}
