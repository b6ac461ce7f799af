//! A validated, immutable rig, and the one sampler that the client draws with and the server checks hits with.

use tickwire_sim::Capsule;

use crate::error::check_count;
use crate::gesture::Gestures;
use crate::locomotion::Locomotion;
use crate::skeleton::Skeleton;
use crate::{BoneTransform, MAX_HITBOXES, Pose, RigDescription, RigError, RigInput, Shape, bounds, fingerprint};

/// The parts that decide where hitboxes go.
#[derive(Debug)]
pub(crate) struct Parts {
    pub skeleton: Skeleton,
    pub locomotion: Locomotion,
    pub gestures: Gestures,
    /// Each shape, after the bone whose frame it is in.
    pub hitboxes: Vec<(usize, Shape)>,
    pub hitbox_names: Vec<String>,
}

/// A skeleton with its animations and hitboxes.
#[derive(Debug)]
pub struct Rig {
    parts: Parts,
    bounds: Capsule,
    hash: u64,
}

impl Rig {
    /// Checks a description and builds its rig.
    pub fn new(description: &RigDescription) -> Result<Self, RigError> {
        let skeleton = Skeleton::new(description)?;
        let locomotion = Locomotion::new(description, &skeleton)?;
        let gestures = Gestures::new(description, &skeleton, locomotion.reference())?;
        check_count("hitboxes", description.hitboxes.len(), 1, MAX_HITBOXES)?;
        let (mut hitboxes, mut hitbox_names) = (Vec::new(), Vec::new());
        for hitbox in &description.hitboxes {
            if !hitbox.shape.is_valid() {
                return Err(RigError::Hitbox(hitbox.name.clone()));
            }
            hitboxes.push((skeleton.find(&hitbox.bone, &format!("the hitbox \"{}\"", hitbox.name))?, hitbox.shape));
            hitbox_names.push(hitbox.name.clone());
        }
        let parts = Parts { skeleton, locomotion, gestures, hitboxes, hitbox_names };
        Ok(Self { bounds: bounds::enclose(&parts), hash: fingerprint::hash(&parts), parts })
    }

    /// Blends the animations bone by bone, then composes the skeleton.
    pub fn pose(&self, input: &RigInput, pose: &mut Pose) {
        let Parts { skeleton, locomotion, gestures, .. } = &self.parts;
        let input = input.clamped();
        pose.locals.resize(skeleton.len(), BoneTransform::IDENTITY);
        pose.models.resize(skeleton.len(), BoneTransform::IDENTITY);
        locomotion.sample(&input, &mut pose.locals);
        if let Some((gesture, seconds)) = input.gesture {
            gestures.overlay(gesture, seconds.into(), skeleton, &mut pose.locals);
        }
        skeleton.compose(input.pitch.into(), &mut pose.locals, &mut pose.models);
    }

    /// The hitboxes of a pose in the character's frame, in the order of their names.
    ///
    /// A pose that this rig has not filled has none.
    pub fn hitboxes<'a>(&'a self, pose: &'a Pose) -> impl Iterator<Item = Shape> + 'a {
        let hitboxes = if pose.models.len() == self.parts.skeleton.len() { &self.parts.hitboxes[..] } else { &[] };
        hitboxes.iter().map(|(bone, shape)| pose.models[*bone].place(shape))
    }

    /// The name of each hitbox.
    pub fn hitbox_names(&self) -> &[String] {
        &self.parts.hitbox_names
    }

    /// The name of each bone.
    pub fn bone_names(&self) -> &[String] {
        &self.parts.skeleton.names
    }

    /// Where the skeleton stands in the character's frame.
    pub fn origin(&self) -> BoneTransform {
        self.parts.skeleton.origin
    }

    /// An upright capsule in the character's frame that holds every hitbox, whatever the input.
    pub fn bounds(&self) -> Capsule {
        self.bounds
    }

    /// The name of each gesture.
    pub fn gesture_names(&self) -> &[String] {
        &self.parts.gestures.names
    }

    /// How long a gesture lasts, or 0 for an unknown one.
    pub fn gesture_seconds(&self, gesture: usize) -> f32 {
        self.parts.gestures.clips.get(gesture).map_or(0.0, |clip| clip.seconds as f32)
    }

    /// Tells rigs apart at a join. It ignores the last-bit noise of a bake on another platform.
    pub fn hash(&self) -> u64 {
        self.hash
    }
}
