//! What goes into the sampler, what comes out, and the sampler itself.

use std::f32::consts::FRAC_PI_2;

use arrayvec::ArrayVec;
use glam::DQuat;

use crate::graph::Layer;
use crate::lanes::{LANES, Transforms};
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
    /// Whether the layers have been blended into each group's `locals`, which then lack only the aim.
    is_blended: Vec<bool>,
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
    /// The bone that a layer holds steady in the character's frame.
    steady: Option<usize>,
}

impl<'a> Posing<'a> {
    pub(crate) fn new(rig: &'a Rig, input: &RigInput, pose: &'a mut Pose) -> Self {
        let bones = rig.parts.skeleton.len();
        pose.locals.resize(bones, BoneTransform::IDENTITY);
        pose.models.resize(bones, BoneTransform::IDENTITY);
        pose.unaimed.clear();
        pose.unaimed.resize(bones, None);
        pose.is_blended.clear();
        pose.is_blended.resize(rig.bases.len(), false);
        let stagger = if input.stagger.abs() < 1e15 { input.stagger } else { 0.0 };
        rig.parts.graph.show(&input.state, &input.values, stagger, &mut pose.layers);
        let pitch = if input.pitch.is_nan() { 0.0 } else { input.pitch.clamp(-FRAC_PI_2, FRAC_PI_2) };
        let steady = pose.layers.iter().find_map(|layer| rig.parts.graph.clips[layer.clip].steady);
        Self { rig, pose, pitch: pitch.into(), steady }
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

    /// Works out a bone whose parent is known.
    fn place(&mut self, bone: usize) -> BoneTransform {
        let (rig, pose) = (self.rig, &mut *self.pose);
        if pose.unaimed[bone].is_some() {
            return pose.models[bone];
        }
        let skeleton = &rig.parts.skeleton;
        let parent = skeleton.parents[bone].map_or(skeleton.origin, |parent| pose.models[parent]);
        let above = skeleton.parents[bone].and_then(|parent| pose.unaimed[parent]).unwrap_or(skeleton.origin.rotation);
        let group = bone / LANES;
        if !std::mem::replace(&mut pose.is_blended[group], true) {
            let blended = blend(rig, &pose.layers, group, None);
            let locals = pose.locals[group * LANES..].iter_mut().take(LANES);
            locals.enumerate().for_each(|(lane, local)| *local = blended.lane(lane));
        }
        let mut local = match self.steady == Some(bone) {
            true => blend(rig, &pose.layers, group, Some(above)).lane(bone % LANES),
            false => pose.locals[bone],
        };
        pose.unaimed[bone] = Some(above * local.rotation);
        skeleton.aim(bone, self.pitch, &parent, &mut local);
        (pose.locals[bone], pose.models[bone]) = (local, parent * local);
        pose.models[bone]
    }
}

/// Blends a group of bones. As in the engine, each layer adds its share of its difference from the base, one after the
/// other. The lane of a steady bone is right only if the rotation of its parent is given.
fn blend(rig: &Rig, layers: &[Layer], group: usize, above_steady: Option<DQuat>) -> Transforms {
    let graph = &rig.parts.graph;
    let zones: [usize; LANES] =
        std::array::from_fn(|lane| graph.zones[(group * LANES + lane).min(graph.zones.len() - 1)]);
    let mut locals = rig.bases[group];
    for Layer { clip, frame, weights } in layers {
        let (clip, weights) = (&graph.clips[*clip], zones.map(|zone| weights.0[zone]));
        if weights == [0.0; LANES] {
            continue;
        }
        let Some(mut change) = clip.sample(group, *frame) else { continue };
        if let Some((bone, above)) = clip.steady.zip(above_steady) {
            let steadied = clip.steadied(above * graph.base[bone].rotation, change.lane(bone % LANES).rotation);
            change = change.with_rotation(bone % LANES, steadied);
        }
        locals.add_share(&change, weights);
    }
    locals.normalised()
}
