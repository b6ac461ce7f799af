//! An animation as whole poses at even steps, prepared so that blending is a plain weighted sum.

use glam::DQuat;

use crate::skeleton::Skeleton;
use crate::{BoneTransform, ClipDescription, MAX_GESTURE_SECONDS, MAX_LOOP_SECONDS, RigError};

/// A loop that ends this many metres from its start would walk the model away from its character, and snap back.
const ROOT_MOTION: f64 = 0.25;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Playback {
    Loop,
    Once,
}

#[derive(Debug)]
pub(crate) struct Clip {
    pub seconds: f64,
    bones: usize,
    /// At least two frames, one after the other.
    keys: Vec<BoneTransform>,
}

impl Clip {
    pub fn new(
        clips: &[ClipDescription],
        name: &str,
        skeleton: &Skeleton,
        playback: Playback,
    ) -> Result<Self, RigError> {
        let found = clips.iter().find(|clip| clip.name == name);
        let ClipDescription { seconds, tracks, .. } = found.ok_or_else(|| RigError::MissingAnimation(name.into()))?;
        let max = if playback == Playback::Loop { MAX_LOOP_SECONDS } else { MAX_GESTURE_SECONDS };
        if !(0.001..=max).contains(seconds) {
            return Err(RigError::Length { name: name.into(), seconds: *seconds, max });
        }
        let (bones, steps) = (skeleton.len(), tracks.iter().map(|(_, keys)| keys.len()).fold(2, usize::max) - 1);
        let mut keys = skeleton.rests.repeat(steps + 1);
        for (bone, track) in tracks {
            let index = skeleton.find(bone, &format!("the animation \"{name}\""))?;
            if track.is_empty() || !track.iter().all(BoneTransform::is_valid) {
                return Err(RigError::Transform(format!("the bone \"{bone}\" in the animation \"{name}\"")));
            }
            let travel = track[0].translation.distance(track[track.len() - 1].translation);
            if playback == Playback::Loop && travel * skeleton.scale_above(index) > ROOT_MOTION {
                return Err(RigError::RootMotion { name: name.into(), bone: bone.clone() });
            }
            for frame in 0..=steps {
                keys[frame * bones + index] = resample(track, frame, steps);
            }
        }
        if playback == Playback::Loop {
            keys.copy_within(..bones, steps * bones);
        }
        for key in bones..keys.len() {
            keys[key].rotation = beside(keys[key].rotation, keys[key - bones].rotation);
        }
        Ok(Self { seconds: f64::from(*seconds), bones, keys })
    }

    /// Gives each bone's quaternions the sign nearer to a pose that all clips share.
    pub fn align_with(&mut self, reference: &[BoneTransform]) {
        for (bone, reference) in reference.iter().enumerate() {
            if self.track(bone).map(|key| key.rotation.dot(reference.rotation)).sum::<f64>() < 0.0 {
                self.frames_mut().for_each(|frame| frame[bone].rotation = -frame[bone].rotation);
            }
        }
    }

    pub fn first_frame(&self) -> &[BoneTransform] {
        &self.keys[..self.bones]
    }

    pub fn frames_mut(&mut self) -> impl Iterator<Item = &mut [BoneTransform]> {
        self.keys.chunks_exact_mut(self.bones)
    }

    pub fn track(&self, bone: usize) -> impl Iterator<Item = &BoneTransform> {
        self.keys.iter().skip(bone).step_by(self.bones)
    }

    /// The frames on both sides of a phase from 0 to 1, and how far it is from the first to the second.
    pub fn around(&self, phase: f64) -> (&[BoneTransform], &[BoneTransform], f64) {
        let steps = self.keys.len() / self.bones - 1;
        let position = phase * steps as f64;
        let frame = (position as usize).min(steps - 1);
        let (before, after) = self.keys[frame * self.bones..][..2 * self.bones].split_at(self.bones);
        (before, after, position - frame as f64)
    }

    /// Adds the pose at a phase to a weighted sum.
    pub fn add_to(&self, sum: &mut [BoneTransform], phase: f64, weight: f64) {
        let (before, after, fraction) = self.around(phase);
        for ((sum, before), after) in sum.iter_mut().zip(before).zip(after) {
            *sum = sum.plus(before, weight * (1.0 - fraction)).plus(after, weight * fraction);
        }
    }
}

fn resample(track: &[BoneTransform], frame: usize, steps: usize) -> BoneTransform {
    let position = frame * (track.len() - 1);
    let (before, after) = (track[position / steps], track[position.div_ceil(steps)]);
    let after = BoneTransform { rotation: beside(after.rotation, before.rotation), ..after };
    before.blend(&after, (position % steps) as f64 / steps as f64)
}

/// The same rotation, with the sign that takes the short way to `neighbour`.
fn beside(rotation: DQuat, neighbour: DQuat) -> DQuat {
    if rotation.dot(neighbour) < 0.0 { -rotation } else { rotation }
}
