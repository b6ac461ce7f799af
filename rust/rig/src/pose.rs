//! What goes into the sampler, what comes out, and the sampler itself.

use std::f32::consts::FRAC_PI_2;

use arrayvec::ArrayVec;
use glam::DQuat;

use crate::graph::Layer;
use crate::{BoneTransform, MAX_INPUTS, Rig, Shape, State};

/// Covers the rounding of a sphere around some hitboxes, in metres, at the edge of the world.
const PADDING: f64 = 0.005;

/// All that a pose depends on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RigInput {
    /// The graph's clocks and states, from [`Rig::state`].
    pub state: State,
    /// One for each of [`Rig::inputs`].
    pub values: ArrayVec<f32, MAX_INPUTS>,
    /// The aim above the horizon, in radians, up to a quarter turn each way.
    pub pitch: f32,
    /// The seconds by which this entity's loops are ahead, so that a crowd does not march in step.
    pub stagger: f64,
}

/// A posed skeleton, in the order of [`Rig::bone_names`]. Reusing one allocates nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pose {
    pub(crate) locals: Vec<BoneTransform>,
    pub(crate) models: Vec<BoneTransform>,
    /// Each bone's rotation in the character's frame, without the aim. It is none until the bone is posed.
    unaimed: Vec<Option<DQuat>>,
    layers: Vec<Layer>,
}

impl Pose {
    /// Each bone in its parent's frame, as a renderer's skeleton takes it.
    pub fn locals(&self) -> &[BoneTransform] {
        &self.locals
    }

    /// Each bone in the character's frame: feet at the origin, facing -Z.
    pub fn models(&self) -> &[BoneTransform] {
        &self.models
    }
}

/// A pose whose bones are worked out as they are needed.
pub struct Posing<'a> {
    rig: &'a Rig,
    pose: &'a mut Pose,
    pitch: f64,
}

impl<'a> Posing<'a> {
    pub(crate) fn new(rig: &'a Rig, input: &RigInput, pose: &'a mut Pose) -> Self {
        let bones = rig.parts.skeleton.len();
        pose.locals.resize(bones, BoneTransform::IDENTITY);
        pose.models.resize(bones, BoneTransform::IDENTITY);
        pose.unaimed.clear();
        pose.unaimed.resize(bones, None);
        let stagger = if input.stagger.abs() < 1e15 { input.stagger } else { 0.0 };
        rig.parts.graph.show(&input.state, &input.values, stagger, &mut pose.layers);
        let pitch = if input.pitch.is_nan() { 0.0 } else { input.pitch.clamp(-FRAC_PI_2, FRAC_PI_2) };
        Self { rig, pose, pitch: pitch.into() }
    }

    /// Whether any hitbox passes a test, which must pass whatever holds a shape that it passes.
    ///
    /// It follows the skeleton from its root, and leaves a limb as soon as the sphere around the rest of it fails.
    pub fn touches(&mut self, test: impl Fn(&Shape) -> bool) -> bool {
        let Rig { parts, reaches, .. } = self.rig;
        for &bone in &parts.skeleton.order {
            let parent = parts.skeleton.parents[bone];
            let is_open = parent.is_none_or(|parent| self.pose.unaimed[parent].is_some());
            let Some(reach) = reaches[bone].filter(|_| is_open) else { continue };
            let frame = parent.map_or(parts.skeleton.origin, |parent| self.pose.models[parent]);
            let (centre, radius) = (frame.point(reach.centre).as_vec3(), (reach.radius * frame.scale + PADDING) as f32);
            if test(&Shape::Sphere { centre, radius }) {
                let model = self.place(bone);
                if parts.hitboxes.iter().any(|(carrier, shape)| *carrier == bone && test(&model.place(shape))) {
                    return true;
                }
            }
        }
        false
    }

    /// How many bones have been worked out.
    #[cfg(test)]
    pub(crate) fn bones_placed(&self) -> usize {
        self.pose.unaimed.iter().flatten().count()
    }

    /// Poses the bones that hitboxes hang from, and gives those in the character's frame.
    pub fn hitboxes(mut self) -> impl Iterator<Item = Shape> + 'a {
        let rig = self.rig;
        for &bone in rig.parts.skeleton.order.iter().filter(|&&bone| rig.reaches[bone].is_some()) {
            self.place(bone);
        }
        rig.hitboxes(self.pose)
    }

    pub(crate) fn finish(mut self) {
        for &bone in &self.rig.parts.skeleton.order {
            self.place(bone);
        }
    }

    /// Works out a bone whose parent is known. As in the engine, each layer adds its share of its difference from the
    /// base, one after the other.
    fn place(&mut self, bone: usize) -> BoneTransform {
        let (skeleton, graph, pose) = (&self.rig.parts.skeleton, &self.rig.parts.graph, &mut *self.pose);
        if pose.unaimed[bone].is_some() {
            return pose.models[bone];
        }
        let parent = skeleton.parents[bone].map_or(skeleton.origin, |parent| pose.models[parent]);
        let above = skeleton.parents[bone].and_then(|parent| pose.unaimed[parent]).unwrap_or(skeleton.origin.rotation);
        let mut local = graph.base[bone];
        for Layer { clip, frame, weights } in &pose.layers {
            let (clip, weight) = (&graph.clips[*clip], weights.0[graph.zones[bone]]);
            if weight == 0.0 {
                continue;
            }
            let Some(mut change) = clip.sample(bone, *frame) else { continue };
            if clip.steady == Some(bone) {
                change.rotation = clip.steadied(above * graph.base[bone].rotation, change.rotation);
            }
            local.translation += change.translation * weight;
            local.rotation *= share_of(change.rotation, weight);
            local.scale += change.scale * weight;
        }
        local = BoneTransform { scale: local.scale.max(0.0), ..local.normalised() };
        pose.unaimed[bone] = Some(above * local.rotation);
        skeleton.aim(bone, self.pitch, &parent, &mut local);
        (pose.locals[bone], pose.models[bone]) = (local, parent * local);
        pose.models[bone]
    }
}

/// A share of a turn, by the short way round. The turn need not be of unit length.
fn share_of(turn: DQuat, share: f64) -> DQuat {
    if share == 1.0 {
        return turn;
    }
    let sine = turn.xyz().length();
    if sine < 1e-9 {
        return DQuat::IDENTITY;
    }
    let (sin, cos) = libm::sincos(libm::atan(sine / turn.w) * share);
    DQuat::from_vec4((turn.xyz() * (sin / sine)).extend(cos))
}
