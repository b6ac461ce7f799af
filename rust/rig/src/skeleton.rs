//! The tree of bones, and how it turns local transforms and an aim into the character's frame.

use glam::{DQuat, DVec3};

use crate::error::{check_count, check_unique};
use crate::transform::turn;
use crate::{BoneTransform, MAX_BONES, RigDescription, RigError};

#[derive(Debug)]
pub(crate) struct Skeleton {
    pub origin: BoneTransform,
    pub names: Vec<String>,
    pub parents: Vec<Option<usize>>,
    pub rests: Vec<BoneTransform>,
    /// Every bone, parents before their children.
    pub order: Vec<usize>,
    /// Each bone's own share of the pitch.
    pub aim_shares: Vec<f64>,
}

impl Skeleton {
    pub fn new(description: &RigDescription) -> Result<Self, RigError> {
        let bones = &description.bones;
        check_count("bones", bones.len(), 1, MAX_BONES)?;
        check_unique("bone", bones.iter().map(|bone| &bone.name))?;
        check_unique("aim bone", description.aim.iter().map(|(bone, _)| bone))?;
        if !description.origin.is_valid() {
            return Err(RigError::Transform("the skeleton".into()));
        }
        if let Some(bone) = bones.iter().find(|bone| !bone.rest.is_valid()) {
            return Err(RigError::Transform(format!("the bone \"{}\"", bone.name)));
        }
        let mut skeleton = Self {
            origin: description.origin.normalised(),
            names: bones.iter().map(|bone| bone.name.clone()).collect(),
            parents: bones.iter().map(|bone| bone.parent).collect(),
            rests: bones.iter().map(|bone| bone.rest.normalised()).collect(),
            order: Vec::new(),
            aim_shares: vec![0.0; bones.len()],
        };
        skeleton.order = skeleton.parents_first()?;
        for (bone, share) in &description.aim {
            if !(-1.0..=1.0).contains(share) {
                return Err(RigError::AimShare { bone: bone.clone(), share: *share });
            }
            let index = skeleton.find(bone, "the aim")?;
            skeleton.aim_shares[index] = f64::from(*share);
        }
        Ok(skeleton)
    }

    fn parents_first(&self) -> Result<Vec<usize>, RigError> {
        let children = |parent| (0..self.len()).filter(move |&bone| self.parents[bone] == parent);
        let mut order: Vec<_> = children(None).collect();
        let mut next = 0;
        while let Some(&parent) = order.get(next) {
            order.extend(children(Some(parent)));
            next += 1;
        }
        match (0..self.len()).find(|bone| !order.contains(bone)) {
            Some(bone) => Err(RigError::Unrooted(self.names[bone].clone())),
            None => Ok(order),
        }
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn find(&self, bone: &str, user: &str) -> Result<usize, RigError> {
        let index = self.names.iter().position(|name| name == bone);
        index.ok_or_else(|| RigError::MissingBone { bone: bone.into(), user: user.into() })
    }

    /// A bone's parent, then that one's, up to the root.
    pub fn ancestors(&self, bone: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parents[bone], |&bone| self.parents[bone])
    }

    /// The rotation, in the character's frame, of the frame that holds a bone.
    pub fn rotation_above(&self, bone: usize, locals: &[BoneTransform]) -> DQuat {
        self.origin.rotation * self.ancestors(bone).fold(DQuat::IDENTITY, |below, bone| locals[bone].rotation * below)
    }

    /// How many metres make one unit of the frame that holds a bone, at rest.
    pub fn scale_above(&self, bone: usize) -> f64 {
        self.ancestors(bone).fold(self.origin.scale, |scale, bone| scale * self.rests[bone].scale)
    }

    /// Turns a bone by its share of the pitch.
    ///
    /// The pitch is about the character's own X axis, so it works however an artist oriented the bones.
    pub fn aim(&self, bone: usize, pitch: f64, parent: &BoneTransform, local: &mut BoneTransform) {
        let angle = self.aim_shares[bone] * pitch;
        if angle != 0.0 {
            local.rotation = turn(parent.rotation.conjugate() * DVec3::X, angle) * local.rotation;
        }
    }
}
