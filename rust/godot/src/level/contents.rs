//! What a level holds for its rules: spawns, bodies, markers and paths, copied for the server's thread.

use godot::classes::{Curve3D, Marker3D, Path3D};
use godot::prelude::*;
use tickwire_session::Level;

use super::groups_of;
use super::spawn::NetSpawn;

/// One node of a level.
pub struct Placed {
    /// From the level's root.
    pub path: String,
    pub name: StringName,
    /// In the level's frame.
    pub transform: Transform3D,
    pub groups: Vec<String>,
    pub metadata: Vec<(StringName, Variant)>,
    pub kind: Kind,
}

pub enum Kind {
    Marker,
    /// A rigid body, by its number in the level.
    Body(usize),
    Path(Option<Gd<Curve3D>>),
    Spawn {
        type_name: String,
        values: Vec<(StringName, SpawnValue)>,
    },
}

/// A value that a spawn gives its entity.
pub struct SpawnValue {
    pub value: Variant,
    /// If that is the path of a node of the level, the same from the level's root.
    pub node: Option<String>,
}

/// In the order of the scene.
#[derive(Default)]
pub struct Contents(pub Vec<Placed>);

// SAFETY: nothing changes them after the bake. Their arrays, dictionaries and curves are copies that no script holds,
// they hold no node, and the engine counts references atomically. Resources are shared, as a server scene's are.
#[allow(unsafe_code)]
unsafe impl Send for Contents {}
// SAFETY: as above.
#[allow(unsafe_code)]
unsafe impl Sync for Contents {}

impl Contents {
    pub fn of(level: &Level) -> &[Placed] {
        level.contents.as_ref().and_then(|contents| contents.downcast_ref::<Self>()).map_or(&[], |contents| &contents.0)
    }

    /// Adds a node, if it is of a kind that the rules can read.
    pub(super) fn add(&mut self, root: &Gd<Node>, node: &Gd<Node>) -> Result<(), String> {
        let kind = match_class! { node.clone(),
            _marker @ Marker3D => Kind::Marker,
            path @ Path3D => Kind::Path(path.get_curve().map(|curve| curve.duplicate_resource())),
            spawn @ NetSpawn => spawn.bind().bake(root)?,
            _ => return Ok(()),
        };
        self.push(root, node, kind);
        Ok(())
    }

    pub(super) fn push(&mut self, root: &Gd<Node>, node: &Gd<Node>, kind: Kind) {
        let names = node.get_meta_list();
        let names = names.iter_shared().filter(|name| !name.to_string().starts_with('_'));
        self.0.push(Placed {
            path: root.get_path_to(node).to_string(),
            name: node.get_name(),
            transform: node.clone().cast::<Node3D>().get_global_transform(),
            groups: groups_of(node),
            metadata: names.map(|name| (name.clone(), copy_of(&node.get_meta(&name)))).collect(),
            kind,
        });
    }
}

/// A value that shares no array or dictionary with the original. An object that is no resource becomes null.
pub fn copy_of(value: &Variant) -> Variant {
    match value.get_type() {
        VariantType::ARRAY | VariantType::DICTIONARY => value.call("duplicate", &[true.to_variant()]),
        VariantType::OBJECT => value.try_to::<Gd<Resource>>().ok().to_variant(),
        VariantType::CALLABLE | VariantType::SIGNAL => Variant::nil(),
        _ if value.get_type().ord() >= VariantType::PACKED_BYTE_ARRAY.ord() => value.call("duplicate", &[]),
        _ => value.clone(),
    }
}
