//! Puts a view's skeleton in the pose that the server checks hits against.

use std::rc::Rc;
use std::time::Duration;

use glam::DVec3;
use godot::classes::notify::Skeleton3DNotification;
use godot::classes::{AnimationMixer, Skeleton3D};
use godot::prelude::*;
use tickwire_rig::{BoneTransform, Pose, Rig};

use super::seeing::Followers;
use super::{Census, Outlook, hitboxes, nodes, placement};
use crate::convert;

/// How far a view's model may stand from where the rig has it, in metres.
const MISPLACEMENT: f64 = 1e-4;

/// Writes poses into the skeleton of one view.
pub struct SkeletonPoser {
    skeleton: Gd<Skeleton3D>,
    /// In the rig's order.
    bones: Vec<Bone>,
    /// It is none if the skeleton is to be posed in each frame.
    followers: Option<Followers>,
    posed_at: Duration,
    /// Whether it has been posed since [`Self::take_changed`].
    is_changed: bool,
}

/// Remembers what the engine has, since most bones only ever turn, and each call costs more than posing the bone.
struct Bone {
    index: i32,
    position: Option<Vector3>,
    rotation: Option<Quaternion>,
    scale: Option<f32>,
}

impl SkeletonPoser {
    /// Takes over the skeleton in a view that stands at the character's feet and holds the rig's scene.
    /// With no census, it wants every pose.
    pub fn find(view: &Gd<Node3D>, rig: &Rig, census: Option<&Rc<Census>>) -> Result<Self, String> {
        let view = view.clone().upcast::<Node>();
        let mut fault = None;
        for skeleton in nodes::find_all(&view) {
            match Self::bind(&view, skeleton, rig) {
                Ok(mut poser) => {
                    poser.take_over(&view);
                    poser.followers = census.map(|census| Followers::new(view, rig, census));
                    return Ok(poser);
                }
                Err(reason) => fault = fault.or(Some(reason)),
            }
        }
        let fault = fault.unwrap_or_else(|| "there is no Skeleton3D; add an instance of the NetRig's scene".into());
        Err(format!("in the view \"{}\", {fault}", view.get_name()))
    }

    fn bind(view: &Gd<Node>, skeleton: Gd<Skeleton3D>, rig: &Rig) -> Result<Self, String> {
        let bone = |name: &String| match skeleton.find_bone(name) {
            -1 => Err(format!("the skeleton lacks the bone \"{name}\"; use an instance of the NetRig's scene")),
            index => Ok(Bone { index, position: None, rotation: None, scale: None }),
        };
        let bones = rig.bone_names().iter().map(bone).collect::<Result<_, _>>()?;
        if !coincide(&placement::of_node(&skeleton.clone().upcast(), Some(view))?, &rig.origin()) {
            let advice = "move, turn or scale the model inside the NetRig's scene, and not in the view";
            return Err(format!("the model would not be drawn where its hitboxes are; {advice}"));
        }
        Ok(Self { skeleton, bones, followers: None, posed_at: Duration::ZERO, is_changed: false })
    }

    /// Stops the players and trees that animate these bones, and leaves the view's others running.
    fn take_over(&mut self, view: &Gd<Node>) {
        self.skeleton.set_show_rest_only(false);
        for mut mixer in nodes::find_all::<AnimationMixer>(view) {
            if nodes::animates(&mixer, &self.skeleton) {
                mixer.set_active(false);
            }
        }
    }

    /// Frees the nodes that only the bake has a use for.
    pub fn remove_hitbox_nodes(&self) {
        hitboxes::remove_nodes(&self.skeleton);
    }

    /// Whether the pose that the skeleton has is too old for what shows it or hangs on it. `home` is in the world that
    /// the outlook is on.
    pub fn is_wanted(&mut self, outlook: &Outlook, now: Duration, home: &Gd<Node>) -> bool {
        let Some(followers) = &mut self.followers else { return true };
        self.skeleton.is_instance_valid()
            && self.skeleton.is_inside_tree()
            && followers.want_pose(&self.skeleton, now.saturating_sub(self.posed_at), outlook, home)
    }

    /// The skeleton, if its attachments may have yet to follow its pose.
    pub fn take_changed(&mut self) -> Option<Gd<Skeleton3D>> {
        let is_due = std::mem::take(&mut self.is_changed) && self.skeleton.is_instance_valid();
        is_due.then(|| self.skeleton.clone()).filter(|skeleton| skeleton.is_inside_tree())
    }

    /// Does now what the engine would do before the next `_process`. This runs scripts.
    pub fn update_attachments(mut skeleton: Gd<Skeleton3D>) {
        skeleton.notify(Skeleton3DNotification::UPDATE_SKELETON);
    }

    /// Call this for a pose that comes after the tree's own work for the frame.
    pub fn hand_to_renderer(&self) {
        self.followers.iter().for_each(Followers::hand_to_renderer);
    }

    /// Poses the skeleton, unless a script has freed it.
    pub fn apply(&mut self, pose: &Pose, now: Duration) {
        if !self.skeleton.is_instance_valid() {
            return;
        }
        (self.posed_at, self.is_changed) = (now, true);
        let skeleton = &mut *self.skeleton;
        for (bone, local) in self.bones.iter_mut().zip(pose.locals()) {
            let (translation, turn) = (local.translation, local.rotation);
            let position = convert::vector3(translation.as_vec3());
            let rotation = Quaternion::new(turn.x as f32, turn.y as f32, turn.z as f32, turn.w as f32);
            let scale = local.scale as f32;
            if bone.position.replace(position) != Some(position) {
                skeleton.set_bone_pose_position(bone.index, position);
            }
            if bone.rotation.replace(rotation) != Some(rotation) {
                skeleton.set_bone_pose_rotation(bone.index, rotation);
            }
            if bone.scale.replace(scale) != Some(scale) {
                skeleton.set_bone_pose_scale(bone.index, Vector3::splat(scale));
            }
        }
    }
}

/// Compares the origin and the points a metre from it, whatever the skeleton's own unit.
fn coincide(found: &BoneTransform, expected: &BoneTransform) -> bool {
    let points = [DVec3::ZERO, DVec3::X, DVec3::Y].map(|point| point / expected.scale);
    points.into_iter().all(|point| found.point(point).distance(expected.point(point)) <= MISPLACEMENT)
}
