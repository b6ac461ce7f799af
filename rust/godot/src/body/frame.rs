//! Splits a node's transform into the pose that physics moves and the scale that it leaves alone.

use godot::prelude::*;
use tickwire_physics::Pose;

use crate::convert;

/// A transform is its pose applied after its stretch.
#[derive(Clone, Copy)]
pub struct Frame {
    pub pose: Pose,
    /// Its scale, skew and mirroring.
    pub stretch: Basis,
}

impl Frame {
    pub fn of(transform: Transform3D) -> Result<Self, String> {
        let placement = convert::oriented(transform)?;
        let stretch = convert::transform(placement.affine()).basis.transposed() * transform.basis;
        // Rounding must not tell apart the bodies that differ only in how they are turned.
        let is_plain = (0..3).all(|row| stretch.rows[row].distance_to(Basis::IDENTITY.rows[row]) < 1e-4);
        Ok(Self {
            pose: Pose { position: placement.position, rotation: placement.rotation() },
            stretch: if is_plain { Basis::IDENTITY } else { stretch },
        })
    }

    /// A node's global transform, which the engine gives only inside a tree.
    pub fn of_node(node: &Gd<Node3D>) -> Result<Self, String> {
        let lineage = std::iter::successors(Some(node.clone()), |each| {
            each.get_parent().filter(|_| !each.is_set_as_top_level())?.try_cast().ok()
        });
        Self::of(lineage.fold(Transform3D::IDENTITY, |inner, each| each.get_transform() * inner))
    }
}
