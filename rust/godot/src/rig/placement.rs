//! Reads Godot's transforms as the rotation, translation and uniform scale that a rig is made of.

use glam::{DAffine3, DMat3, DQuat, DVec3};
use godot::prelude::*;
use tickwire_rig::BoneTransform;

use crate::convert;

/// How far from uniform a node's scale may be: 0.02 mm over a character's height.
const SKEW: f64 = 1e-5;

pub fn vector(vector: Vector3) -> DVec3 {
    convert::vec3(vector).as_dvec3()
}

pub fn rotation(rotation: Quaternion) -> DQuat {
    DQuat::from_xyzw(rotation.x.into(), rotation.y.into(), rotation.z.into(), rotation.w.into())
}

/// The uniform scale nearest to a bone's. The poser writes it back, so what is drawn still matches what is hit.
pub fn uniform(scale: DVec3) -> f64 {
    if scale.min_element() < 0.0 { scale.min_element() } else { scale.element_sum() / 3.0 }
}

/// A bone's rest. A mirrored one gets a negative scale, which the rig refuses by name.
pub fn of_bone(rest: Transform3D) -> BoneTransform {
    decompose(affine(rest))
}

/// Where a node is in the frame of one of its ancestors, or with `None` in the frame that holds the scene's root.
pub fn of_node(node: &Gd<Node>, ancestor: Option<&Gd<Node>>) -> Result<BoneTransform, String> {
    let name = node.get_name();
    let mut total = DAffine3::IDENTITY;
    for link in std::iter::successors(Some(node.clone()), |link| link.get_parent()) {
        if Some(&link) == ancestor {
            break;
        }
        match link.clone().try_cast::<Node3D>() {
            Ok(link) if !link.is_set_as_top_level() => total = affine(link.get_transform()) * total,
            _ => {
                let link = link.get_name();
                return Err(format!(
                    "\"{name}\" would not follow the character; make \"{link}\" a Node3D with `top_level` off"
                ));
            }
        }
    }
    let placement = decompose(total);
    let rebuilt = DMat3::from_quat(placement.rotation) * placement.scale;
    if placement.scale > 0.0 && rebuilt.abs_diff_eq(total.matrix3, SKEW * placement.scale) {
        Ok(placement)
    } else {
        Err(format!("\"{name}\" is stretched or mirrored; give it and its parents one positive scale on all axes"))
    }
}

fn affine(transform: Transform3D) -> DAffine3 {
    convert::affine(transform).as_daffine3()
}

fn decompose(transform: DAffine3) -> BoneTransform {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = transform.matrix3;
    let axes = DMat3::from_cols(x.normalize_or(DVec3::X), y.normalize_or(DVec3::Y), z.normalize_or(DVec3::Z));
    let scale = uniform(DVec3::new(x.length(), y.length(), z.length())) * axes.determinant().signum();
    BoneTransform { translation: transform.translation, rotation: DQuat::from_mat3(&axes).normalize(), scale }
}
