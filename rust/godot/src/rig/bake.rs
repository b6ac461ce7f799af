//! Completes a rig's description from an instance of its scene.

use std::collections::{BTreeMap, BTreeSet};

use godot::classes::{AnimationPlayer, Material, MeshInstance3D, Skeleton3D};
use godot::prelude::*;
use tickwire_rig::{BoneDescription, Rig, RigDescription};

use super::animations::Animations;
use super::{hitboxes, nodes, placement, tree};

/// Builds a rig from a scene, and a description that so far only names animations and bones. With `bindings`, its
/// graph is that of the scene's tree.
pub fn bake(
    scene: &Gd<PackedScene>,
    settings: RigDescription,
    bindings: Option<&BTreeMap<String, String>>,
) -> Result<Rig, String> {
    Rig::new(&with_instance(scene, |root| describe(root, settings, bindings))?).map_err(|error| error.to_string())
}

/// The parameters of a scene's tree that can be bound, each with whether it is a point.
pub fn parameters(scene: &Gd<PackedScene>) -> Result<Vec<(String, bool)>, String> {
    with_instance(scene, |root| {
        let (skeleton, _) = hitboxes::read(root)?;
        Ok(tree::read(&tree::find(root, &skeleton)?, &skeleton, &BTreeMap::new())?.parameters)
    })
}

fn with_instance<T>(scene: &Gd<PackedScene>, read: impl FnOnce(&Gd<Node>) -> Result<T, String>) -> Result<T, String> {
    let root = scene.can_instantiate().then(|| scene.instantiate()).flatten();
    let root = root.ok_or("the scene is empty or broken; open it in the editor and repair it")?;
    let result = read(&root);
    free(root);
    result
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

fn describe(
    root: &Gd<Node>,
    mut settings: RigDescription,
    bindings: Option<&BTreeMap<String, String>>,
) -> Result<RigDescription, String> {
    let (skeleton, hitboxes) = hitboxes::read(root)?;
    let origin = placement::of_node(&skeleton.clone().upcast(), None)?;
    let bones = bones(&skeleton);
    let players = nodes::find_all::<AnimationPlayer>(root).into_iter().map(Gd::upcast).collect();
    let mut animations = Animations { players, root_motion: NodePath::default(), skeleton: &skeleton, bones: &bones };
    let mut names: BTreeSet<_> = settings.gestures.iter().cloned().collect();
    if let Some(bindings) = bindings {
        let tree = tree::find(root, &skeleton)?;
        let reading = tree::read(&tree, &skeleton, bindings)?;
        animations.root_motion = tree.get_root_motion_track();
        animations.players = vec![nodes::library_of(&tree.upcast())];
        names.extend(reading.clips);
        settings.tree = Some(reading.root);
    } else {
        let stances = std::iter::once(&settings.standing).chain(&settings.crouched);
        let loops = stances.flat_map(|stance| std::iter::once(&stance.idle).chain(stance.moving()));
        names.extend(loops.chain(&settings.air).cloned());
    }
    let clips = names.iter().map(|name| animations.sample(name)).collect::<Result<_, _>>()?;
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
