//! Plays one clip on the upper body, over whatever the legs are doing.

use crate::clip::{Clip, Playback};
use crate::error::{check_count, check_unique};
use crate::skeleton::Skeleton;
use crate::{BoneTransform, MAX_GESTURES, RigDescription, RigError};

/// The longest fade at each end of a gesture. A short gesture fades over a sixth of itself, and so stays sharp.
const FADE_SECONDS: f64 = 0.12;

#[derive(Debug, Default)]
pub(crate) struct Gestures {
    pub names: Vec<String>,
    /// These hold the rotation of the mask's first bone in the character's frame rather than its parent's, so that
    /// a rifle stays on its aim while the hips turn or the back bends.
    pub clips: Vec<Clip>,
    /// The upper-body bone, then its descendants.
    pub mask: Vec<usize>,
}

impl Gestures {
    pub fn new(
        description: &RigDescription,
        skeleton: &Skeleton,
        reference: &[BoneTransform],
    ) -> Result<Self, RigError> {
        let names = description.gestures.clone();
        check_count("gestures", names.len(), 0, MAX_GESTURES)?;
        check_unique("gesture", names.iter())?;
        let Some(upper_body) = &description.upper_body else {
            return if names.is_empty() { Ok(Self::default()) } else { Err(RigError::NoUpperBody) };
        };
        let top = skeleton.find(upper_body, "the upper body")?;
        let below = (0..skeleton.len()).filter(|&bone| skeleton.ancestors(bone).any(|ancestor| ancestor == top));
        let mask = std::iter::once(top).chain(below).collect();
        let mut clips = Vec::new();
        for name in &names {
            let mut clip = Clip::new(&description.clips, name, skeleton, Playback::Once)?;
            clip.align_with(reference);
            for frame in clip.frames_mut() {
                frame[top].rotation = skeleton.rotation_above(top, frame) * frame[top].rotation;
            }
            clips.push(clip);
        }
        Ok(Self { names, clips, mask })
    }

    /// Blends a gesture into `locals`. One that is unknown, not begun or over changes nothing.
    pub fn overlay(&self, gesture: usize, seconds: f64, skeleton: &Skeleton, locals: &mut [BoneTransform]) {
        let Some(clip) = self.clips.get(gesture).filter(|clip| seconds > 0.0 && seconds < clip.seconds) else {
            return;
        };
        let fade = (seconds.min(clip.seconds - seconds) / FADE_SECONDS.min(clip.seconds / 6.0)).min(1.0);
        let weight = fade * fade * (3.0 - 2.0 * fade);
        let (before, after, fraction) = clip.around(seconds / clip.seconds);
        for &bone in &self.mask {
            let mut target = before[bone].blend(&after[bone], fraction);
            if bone == self.mask[0] {
                target.rotation = skeleton.rotation_above(bone, locals).conjugate() * target.rotation;
            }
            locals[bone] = locals[bone].blend(&target, weight);
        }
    }
}
