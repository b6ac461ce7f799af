//! Reads hitboxes from the collision shapes under bone attachments.

use glam::{Quat, Vec3};
use godot::classes::{BoneAttachment3D, BoxShape3D, CapsuleShape3D, CollisionShape3D, Skeleton3D, SphereShape3D};
use godot::prelude::*;
use tickwire_rig::{HitboxDescription, Shape};
use tickwire_sim::Capsule;

use super::{nodes, placement};
use crate::convert;

/// The hitboxes of a model, and the skeleton that carries them.
pub fn read(root: &Gd<Node>) -> Result<(Gd<Skeleton3D>, Vec<HitboxDescription>), String> {
    let (mut carrier, mut hitboxes) = (None, Vec::new());
    for node in nodes::find_all::<CollisionShape3D>(root).into_iter().filter(|node| !node.is_disabled()) {
        let mut ancestors = std::iter::successors(node.get_parent(), |ancestor| ancestor.get_parent());
        let Some(attachment) = ancestors.find_map(|ancestor| ancestor.try_cast::<BoneAttachment3D>().ok()) else {
            continue;
        };
        let at_node = |fault: String| format!("at \"{}\", {fault}", root.get_path_to(&node));
        let skeleton = skeleton_of(&attachment).map_err(at_node)?;
        if *carrier.get_or_insert_with(|| skeleton.clone()) != skeleton {
            return Err(at_node("a hitbox follows a second skeleton; attach them all to one".into()));
        }
        let place = placement::of_node(&node.clone().upcast(), Some(&attachment.clone().upcast())).map_err(at_node)?;
        hitboxes.push(HitboxDescription {
            name: name_of(&node, &attachment),
            bone: bone_of(&attachment, &skeleton).map_err(at_node)?,
            shape: place.place(&shape_of(&node).map_err(at_node)?),
        });
    }
    let advice = match nodes::find_all::<Skeleton3D>(root).is_empty() {
        true => "the scene has no hitboxes and no Skeleton3D; import its model with `import_as_skeleton_bones` on",
        false => "the scene has no hitboxes; add a CollisionShape3D under a BoneAttachment3D of its Skeleton3D",
    };
    Ok((carrier.ok_or(advice)?, hitboxes))
}

/// Frees the hitboxes that sit right on a skeleton's attachments, and each attachment that is then of no use.
pub fn remove_nodes(skeleton: &Gd<Skeleton3D>) {
    let is_plain = |node: &Node| node.get_script().is_none() && node.get_child_count() == 0;
    for attachment in skeleton.get_children().iter_shared().filter(|node| node.is_class("BoneAttachment3D")) {
        let children = attachment.get_children();
        let shapes = children.iter_shared().filter(|node| node.is_class("CollisionShape3D") && is_plain(node));
        shapes.for_each(Gd::free);
        if !children.is_empty() && is_plain(&attachment) {
            attachment.free();
        }
    }
}

fn skeleton_of(attachment: &Gd<BoneAttachment3D>) -> Result<Gd<Skeleton3D>, String> {
    if attachment.get_override_pose() {
        return Err("the attachment would hold its bone still; turn its `override_pose` off".into());
    }
    let node = if attachment.get_use_external_skeleton() {
        attachment.get_node_or_null(&attachment.get_external_skeleton())
    } else {
        attachment.get_parent()
    };
    let advice = "the attachment has no skeleton; make it a child of the Skeleton3D, or set its `external_skeleton`";
    node.and_then(|node| node.try_cast().ok()).ok_or_else(|| advice.into())
}

/// The engine follows the index where there is one, which goes stale when a re-import reorders the bones.
fn bone_of(attachment: &Gd<BoneAttachment3D>, skeleton: &Gd<Skeleton3D>) -> Result<String, String> {
    let (name, index) = (attachment.get_bone_name(), attachment.get_bone_idx());
    if !(0..skeleton.get_bone_count()).contains(&index) {
        return Ok(name.to_string());
    }
    let followed = skeleton.get_bone_name(index);
    if name.is_empty() || name == followed {
        Ok(followed.to_string())
    } else {
        Err(format!("the attachment names the bone \"{name}\" but follows \"{followed}\"; choose its bone again"))
    }
}

fn name_of(node: &Gd<CollisionShape3D>, attachment: &Gd<BoneAttachment3D>) -> String {
    let name = node.get_name().to_string();
    // A node added from code gets a name such as "@CollisionShape3D@7", and saving turns each "@" into "_".
    let is_default = name.trim_matches(|c: char| c.is_ascii_digit() || "@_".contains(c)) == "CollisionShape3D";
    if is_default { attachment.get_name().to_string() } else { name }
}

fn shape_of(node: &Gd<CollisionShape3D>) -> Result<Shape, String> {
    const ADVICE: &str = "use a CapsuleShape3D, a BoxShape3D or a SphereShape3D";
    let shape = node.get_shape().ok_or_else(|| format!("the hitbox has no shape; {ADVICE}"))?;
    if let Ok(capsule) = shape.clone().try_cast::<CapsuleShape3D>() {
        let radius = capsule.get_radius();
        let end = Vec3::Y * (capsule.get_height() / 2.0 - radius).max(0.0);
        Ok(Shape::Capsule(Capsule { a: -end, b: end, radius }))
    } else if let Ok(block) = shape.clone().try_cast::<BoxShape3D>() {
        let half_size = convert::vec3(block.get_size()) / 2.0;
        Ok(Shape::Box { centre: Vec3::ZERO, rotation: Quat::IDENTITY, half_size })
    } else if let Ok(sphere) = shape.clone().try_cast::<SphereShape3D>() {
        Ok(Shape::Sphere { centre: Vec3::ZERO, radius: sphere.get_radius() })
    } else {
        Err(format!("the hitbox is a {}; {ADVICE}", shape.get_class()))
    }
}
