//! Gathers the collision of each kind of node into one world.

use std::collections::BTreeMap;

use glam::Affine3A;
use godot::classes::{
    AnimatableBody3D, CollisionObject3D, CollisionPolygon3D, CollisionShape3D, CsgMesh3D, CsgShape3D, GridMap,
    MeshInstance3D, MultiMeshInstance3D, PhysicsBody3D, Shape3D, SoftBody3D, StaticBody3D,
};
use godot::prelude::*;
use tickwire_sim::{Collider, ColliderBuilder};

use super::bake::Within;
use super::{NetTrigger, kept_faces, shapes};
use crate::convert;

/// Done, or why a collider was left out and what to do about it.
pub(super) type Added = Result<(), String>;

/// A level's choice of what is solid.
#[derive(Clone, Copy)]
pub(super) struct Options {
    pub mask: u32,
    pub from_meshes: bool,
}

/// The collision of a level or of one platform, while it is being gathered.
pub(super) struct Colliders {
    builder: ColliderBuilder,
    origin: Vector3,
    options: Options,
    /// Whether it only looks, for the editor's warnings.
    is_dry: bool,
    /// Whether it has met anything solid.
    pub has_any: bool,
}

impl Colliders {
    /// Gathers in the level's axes, with `origin` as zero.
    pub fn around(origin: Vector3, options: Options) -> Self {
        Self { builder: ColliderBuilder::default(), origin, options, is_dry: false, has_any: false }
    }

    /// Judges nodes as usual, and reads no geometry.
    pub fn dry(options: Options) -> Self {
        Self { is_dry: true, ..Self::around(Vector3::ZERO, options) }
    }

    /// Adds a node's own collision, without its children's. Says why, if it has some that cannot be used.
    pub fn add(&mut self, node: &Gd<Node>, within: Within) -> Result<Option<String>, String> {
        let from_meshes = self.options.from_meshes && !within.trigger && !within.moving_body;
        let added = match_class! { node.clone(),
            body @ PhysicsBody3D => self.check_body(&body, within),
            shape @ CollisionShape3D => self.add_shape(&shape, within),
            polygon @ CollisionPolygon3D => self.add_polygon(&polygon, within),
            csg @ CsgShape3D => self.add_csg(csg),
            grid @ GridMap => self.add_grid(&grid),
            soft @ SoftBody3D => match self.takes(soft.get_collision_layer()) {
                true => Err(moves_by_itself(&soft.get_class())),
                false => Ok(()),
            },
            instance @ MeshInstance3D => match instance.get_mesh().filter(|_| from_meshes) {
                Some(mesh) => {
                    let at = self.local(instance.get_global_transform());
                    self.gather(|builder| match kept_faces::of(node) {
                        Some(faces) => shapes::add_faces(builder, at, &faces),
                        None => shapes::add_mesh(builder, at, mesh),
                    })
                }
                None => Ok(()),
            },
            _ @ MultiMeshInstance3D => match from_meshes {
                true => Err("`collision_from_meshes` does not read a MultiMesh; use MeshInstance3D nodes".into()),
                false => Ok(()),
            },
            _ => Ok(()),
        };
        self.builder.error().map_or(Ok(added.err()), |error| Err(error.to_string()))
    }

    pub fn build(self) -> Result<Collider, String> {
        self.builder.build().map_err(|error| error.to_string())
    }

    /// Notes something solid, and gathers it unless this is a dry run.
    fn gather(&mut self, add: impl FnOnce(&mut ColliderBuilder) -> Added) -> Added {
        self.has_any = true;
        if self.is_dry { Ok(()) } else { add(&mut self.builder) }
    }

    fn takes(&self, layers: u32) -> bool {
        layers & self.options.mask != 0
    }

    fn local(&self, global: Transform3D) -> Affine3A {
        convert::affine(global.translated(-self.origin))
    }

    fn check_body(&self, body: &Gd<PhysicsBody3D>, within: Within) -> Added {
        let is_skipped = self.takes(body.get_collision_layer()) && !holds_still(body.clone().upcast(), within);
        if is_skipped { Err(moves_by_itself(&body.get_class())) } else { Ok(()) }
    }

    /// Whether a shape or polygon node is solid, which its parent decides.
    fn is_solid(&self, node: &Node, within: Within) -> Result<bool, String> {
        let Some(parent) = node.get_parent() else { return Ok(false) };
        match_class! { parent,
            owner @ CollisionObject3D => Ok(self.takes(owner.get_collision_layer()) && holds_still(owner, within)),
            _ @ NetTrigger => Ok(false),
            _ => match within.platform {
                true => Ok(true),
                false => Err("it belongs to no body; make it a child of a StaticBody3D or a NetTrigger".into()),
            },
        }
    }

    fn add_shape(&mut self, node: &Gd<CollisionShape3D>, within: Within) -> Added {
        if node.is_disabled() || !self.is_solid(node, within)? {
            return Ok(());
        }
        let shape = node.get_shape().ok_or("it has no shape; give it one, or remove it")?;
        let at = self.local(node.get_global_transform());
        self.gather(|builder| shapes::add_shape(builder, at, shape))
    }

    fn add_polygon(&mut self, node: &Gd<CollisionPolygon3D>, within: Within) -> Added {
        if node.is_disabled() || !self.is_solid(node, within)? {
            return Ok(());
        }
        let at = self.local(node.get_global_transform());
        self.gather(|builder| shapes::add_prism(builder, at, &node.get_polygon(), node.get_depth()))
    }

    fn add_csg(&mut self, mut csg: Gd<CsgShape3D>) -> Added {
        let root = std::iter::successors(Some(csg.clone()), |csg| csg.get_parent()?.try_cast().ok()).last();
        let Some(root) = root.filter(|root| root.is_using_collision() && self.takes(root.get_collision_layer())) else {
            return Ok(());
        };
        if let Some(faces) = kept_faces::of(&root) {
            let at = self.local(root.get_global_transform());
            return if csg == root { self.gather(|builder| shapes::add_faces(builder, at, &faces)) } else { Ok(()) };
        }
        if csg.is_root_shape() {
            let at = self.local(csg.get_global_transform());
            self.gather(|builder| {
                // The engine fills its own collider only at the end of the frame. While there is none, it computes the
                // faces on demand.
                csg.set_use_collision(false);
                let shape = csg.bake_collision_shape();
                csg.set_use_collision(true);
                shape.map_or(Ok(()), |shape| shapes::add_shape(builder, at, shape.upcast()))
            })?;
        }
        let mesh = csg.try_cast::<CsgMesh3D>().ok().and_then(|csg| csg.get_mesh());
        mesh.as_ref().map_or(Ok(()), shapes::check_not_stripped)
    }

    fn add_grid(&mut self, grid: &Gd<GridMap>) -> Added {
        let Some(library) = grid.get_mesh_library().filter(|_| self.takes(grid.get_collision_layer())) else {
            return Ok(());
        };
        let shapes_of = |item| -> Vec<(Gd<Shape3D>, Transform3D)> {
            let flat: Vec<_> = library.get_item_shapes(item).iter_shared().collect();
            flat.chunks_exact(2).filter_map(|pair| pair[0].try_to().ok().zip(pair[1].try_to().ok())).collect()
        };
        let items: BTreeMap<_, _> =
            library.get_item_list().as_slice().iter().map(|&item| (item, shapes_of(item))).collect();
        let (global, scale) = (grid.get_global_transform(), Vector3::splat(grid.get_cell_scale()));
        let mut added = Ok(());
        for cell in grid.get_used_cells().iter_shared() {
            let place =
                global * Transform3D::new(grid.get_cell_item_basis(cell).scaled(scale), grid.map_to_local(cell));
            for (shape, offset) in items.get(&grid.get_cell_item(cell)).into_iter().flatten() {
                let at = self.local(place * *offset);
                added = added.and(self.gather(|builder| shapes::add_shape(builder, at, shape.clone())));
            }
        }
        added
    }
}

/// Whether a body never moves, or moves only as its platform does.
fn holds_still(body: Gd<CollisionObject3D>, within: Within) -> bool {
    match_class! { body,
        _ @ AnimatableBody3D => within.platform,
        _ @ StaticBody3D => true,
        _ => false,
    }
}

fn moves_by_itself(class: &GString) -> String {
    format!(
        "the server cannot follow a moving {class}; use a StaticBody3D, under a NetPlatform if it should move, \
         or take its layer out of the level's `collision_mask`"
    )
}
