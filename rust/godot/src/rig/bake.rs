//! Completes a rig's description from an instance of its scene.

use godot::classes::{Material, MeshInstance3D, Skeleton3D};
use godot::prelude::*;
use tickwire_rig::{BoneDescription, Rig, RigDescription};

use super::animations::Animations;
use super::{hitboxes, nodes, placement};

/// Builds a rig from a scene, and a description that so far only names animations and bones.
pub fn bake(scene: &Gd<PackedScene>, settings: RigDescription) -> Result<Rig, String> {
    let root = scene.can_instantiate().then(|| scene.instantiate()).flatten();
    let root = root.ok_or("the scene is empty or broken; open it in the editor and repair it")?;
    let description = describe(&root, settings);
    free(root);
    Rig::new(&description?).map_err(|error| error.to_string())
}

/// The renderer reports errors if a material dies before a mesh that it has not drawn yet, as one that is local to
/// the scene would. So the materials are held until the nodes have gone.
fn free(root: Gd<Node>) {
    let mut materials: Vec<Option<Gd<Material>>> = Vec::new();
    for mesh in nodes::find_all::<MeshInstance3D>(&root) {
        let surfaces = 0..mesh.get_surface_override_material_count();
        materials.extend(surfaces.map(|surface| mesh.get_surface_override_material(surface)));
    }
    root.free();
}

fn describe(root: &Gd<Node>, settings: RigDescription) -> Result<RigDescription, String> {
    let (skeleton, hitboxes) = hitboxes::read(root)?;
    let origin = placement::of_node(&skeleton.clone().upcast(), None)?;
    let bones = bones(&skeleton);
    let animations = Animations { players: nodes::find_all(root), skeleton: &skeleton, bones: &bones };
    let stances = std::iter::once(&settings.standing).chain(&settings.crouched);
    let loops = stances.flat_map(|stance| std::iter::once(&stance.idle).chain(stance.moving())).chain(&settings.air);
    let uses = loops.map(|name| (name, true)).chain(settings.gestures.iter().map(|name| (name, false)));
    let clips = uses.map(|(name, looping)| animations.sample(name, looping)).collect::<Result<_, _>>()?;
    Ok(RigDescription { origin, bones, clips, hitboxes, ..settings })
}

fn bones(skeleton: &Gd<Skeleton3D>) -> Vec<BoneDescription> {
    let bone = |index| BoneDescription {
        name: skeleton.get_bone_name(index).to_string(),
        parent: usize::try_from(skeleton.get_bone_parent(index)).ok(),
        rest: placement::of_bone(skeleton.get_bone_rest(index)),
    };
    (0..skeleton.get_bone_count()).map(bone).collect()
}
