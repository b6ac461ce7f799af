//! An animation as each bone's difference from a base pose, at even steps.

use glam::{DQuat, DVec3};

use crate::lanes::{LANES, Transforms};
use crate::skeleton::Skeleton;
use crate::{BoneTransform, ClipDescription, Looping, MAX_CLIP_SECONDS, RigError};

/// A loop that ends this many metres from its start would walk the model away from its character, and snap back.
const ROOT_MOTION: f64 = 0.25;
/// Keys that differ by less than this in every number are the same. It covers the rounding of an import.
const NOISE: f64 = 1e-6;

const NO_CHANGE: BoneTransform = BoneTransform { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: 0.0 };

#[derive(Debug)]
pub(crate) struct Clip {
    pub seconds: f64,
    step: f64,
    steps: usize,
    /// Each bone has a key for every step, or one if it holds still, or none if it stays at the base.
    key_counts: Vec<usize>,
    /// For each group of bones, as many keys as any of them has.
    keys: Vec<Vec<Transforms>>,
    /// The bone whose keys turn it from its base in the character's frame rather than its parent's, so that a rifle
    /// stays on its aim while the hips turn or the back bends.
    pub steady: Option<usize>,
    /// That bone's base in the character's frame.
    steady_base: DQuat,
}

/// A moment of a clip: a key, and how far it is from there to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Frame(usize, f64);

impl ClipDescription {
    /// The whole skeleton at each of so many keys.
    pub(crate) fn poses(&self, skeleton: &Skeleton, count: usize) -> Result<Vec<Vec<BoneTransform>>, RigError> {
        let mut poses = vec![skeleton.rests.clone(); count];
        for (bone, track) in &self.tracks {
            let index = skeleton.find(bone, &format!("the animation \"{}\"", self.name))?;
            if track.is_empty() || !track.iter().all(BoneTransform::is_valid) {
                return Err(RigError::Transform(format!("the bone \"{bone}\" in the animation \"{}\"", self.name)));
            }
            for (key, pose) in poses.iter_mut().enumerate() {
                pose[index] = track[key.min(track.len() - 1)].normalised();
            }
        }
        Ok(poses)
    }

    pub(crate) fn check_in_place(&self, skeleton: &Skeleton) -> Result<(), RigError> {
        for (bone, track) in &self.tracks {
            let travel = track[0].translation.distance(track[track.len() - 1].translation);
            if travel * skeleton.scale_above(skeleton.find(bone, &self.name)?) > ROOT_MOTION {
                return Err(RigError::RootMotion { name: self.name.clone(), bone: bone.clone() });
            }
        }
        Ok(())
    }
}

impl Clip {
    /// A clip that `closes` ends on its first key, whatever its last is.
    pub fn new(
        source: &ClipDescription,
        skeleton: &Skeleton,
        base: &[BoneTransform],
        closes: bool,
        steady: Option<usize>,
    ) -> Result<Self, RigError> {
        let &ClipDescription { seconds, step, .. } = source;
        if !((0.000_999..=MAX_CLIP_SECONDS).contains(&seconds) && step >= 0.001) {
            return Err(RigError::Length { name: source.name.clone(), seconds, max: MAX_CLIP_SECONDS });
        }
        let steps = source.steps();
        let mut poses = source.poses(skeleton, steps + 1)?;
        if closes && source.looping != Looping::PingPong {
            poses[steps] = poses[0].clone();
        }
        let in_character =
            |bone: usize, pose: &[BoneTransform]| skeleton.rotation_above(bone, pose) * pose[bone].rotation;
        let track = |bone: usize| {
            let mut last = DQuat::IDENTITY;
            let keys = poses.iter().map(|pose| {
                let rotation = match steady == Some(bone) {
                    true => in_character(bone, base).conjugate() * in_character(bone, pose),
                    false => base[bone].rotation.conjugate() * pose[bone].rotation,
                };
                last = if rotation.dot(last) < 0.0 { -rotation } else { rotation };
                let translation = pose[bone].translation - base[bone].translation;
                BoneTransform { translation, rotation: last, scale: pose[bone].scale - base[bone].scale }
            });
            let mut keys: Vec<_> = keys.collect();
            if keys.iter().all(|key| are_same(key, &keys[0])) {
                keys.truncate(usize::from(steady == Some(bone) || !are_same(&keys[0], &NO_CHANGE)));
                keys.shrink_to_fit();
            }
            keys
        };
        let steady_base = steady.map_or(DQuat::IDENTITY, |bone| in_character(bone, base));
        let tracks: Vec<Vec<_>> = (0..skeleton.len()).map(track).collect();
        let key_counts = tracks.iter().map(Vec::len).collect();
        let keys = tracks.chunks(LANES).map(side_by_side).collect();
        Ok(Self { seconds, step, steps, key_counts, keys, steady, steady_base })
    }

    /// Whether it is one pose throughout.
    pub fn is_still(&self) -> bool {
        self.key_counts.iter().all(|&count| count < 2)
    }

    pub fn track(&self, bone: usize) -> impl Iterator<Item = BoneTransform> {
        self.keys[bone / LANES][..self.key_counts[bone]].iter().map(move |key| key.lane(bone % LANES))
    }

    pub fn frame(&self, seconds: f64) -> Frame {
        let key = ((seconds / self.step) as usize).min(self.steps - 1);
        let start = key as f64 * self.step;
        let length = if key + 1 == self.steps { self.seconds - start } else { self.step };
        Frame(key, ((seconds - start) / length).clamp(0.0, 1.0))
    }

    /// A group's difference from the base, if it has any. Its rotations are not quite of unit length.
    #[inline]
    pub fn sample(&self, group: usize, Frame(key, share): Frame) -> Option<Transforms> {
        let keys = &self.keys[group];
        let Some([before, after]) = keys.get(key..key + 2) else { return keys.first().copied() };
        Some(before.toward(after, share))
    }

    /// The turn in its parent's frame that gives the steady bone a sampled rotation, when its base would face `facing`.
    pub fn steadied(&self, facing: DQuat, sampled: DQuat) -> DQuat {
        facing.conjugate() * self.steady_base * sampled
    }
}

impl ClipDescription {
    /// How many steps lie between its first key and its last.
    pub fn steps(&self) -> usize {
        (libm::ceil(self.seconds.min(MAX_CLIP_SECONDS) / self.step - 0.01) as usize).max(1)
    }
}

/// Makes the keys of a group from the tracks of its bones.
fn side_by_side(tracks: &[Vec<BoneTransform>]) -> Vec<Transforms> {
    let key_of = |lane: usize, key: usize| tracks.get(lane).and_then(|track| track.get(key).or(track.first()));
    let count = tracks.iter().map(Vec::len).max().unwrap_or(0);
    (0..count)
        .map(|key| Transforms::new(std::array::from_fn(|lane| *key_of(lane, key).unwrap_or(&NO_CHANGE))))
        .collect()
}

fn are_same(a: &BoneTransform, b: &BoneTransform) -> bool {
    a.translation.abs_diff_eq(b.translation, NOISE)
        && a.rotation.abs_diff_eq(b.rotation, NOISE)
        && (a.scale - b.scale).abs() <= NOISE
}
