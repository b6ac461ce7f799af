//! Walks a level's scene, and sorts its nodes into static collision, platforms, triggers and markers.

use std::sync::Arc;

use glam::Vec3;
use godot::classes::{Marker3D, PhysicsBody3D};
use godot::prelude::*;
use tickwire_session::{Level, LevelSpec, Marker};

use super::colliders::{Colliders, Options};
use super::surfaces::Surfaces;
use super::{NetLevel, NetPlatform, NetTrigger, groups_of, kept_faces};
use crate::convert;

pub(super) const NESTED_PLATFORM: &str = "one platform cannot carry another; move it out of its NetPlatform";
pub(super) const RIDING_TRIGGER: &str = "a trigger cannot move with a platform; move it out of its NetPlatform";
pub(super) const NO_COLLIDER: &str = "the platform has no collider; add a CollisionShape3D under it";

/// A level that has passed every check, and the nodes that show its moving parts.
pub struct BakedLevel {
    /// What the server and the client share.
    pub core: Arc<Level>,
    /// In the order of the core's.
    pub platforms: Vec<Gd<NetPlatform>>,
    /// In the order of the core's.
    pub triggers: Vec<Gd<NetTrigger>>,
}

/// Bakes a level that is inside a tree, in global coordinates. Call it on the main thread.
pub fn bake(level: &Gd<NetLevel>, name: &str) -> Result<BakedLevel, String> {
    if !level.is_inside_tree() {
        return Err(format!("level \"{name}\" is outside the scene tree; add the NetSession to the tree first"));
    }
    kept_faces::hand_out(level.upcast_ref());
    let options = level.bind().options();
    let mut walk = Walk {
        root: level.clone().upcast(),
        options,
        spec: LevelSpec { name: name.into(), ..LevelSpec::default() },
        platforms: Vec::new(),
        triggers: Vec::new(),
    };
    let mut fixed = Colliders::around(Vector3::ZERO, options);
    fixed.open_places = open_places(level);
    walk.visit_children(level.upcast_ref(), Within::default(), &mut fixed)?;

    let Walk { mut spec, platforms, triggers, .. } = walk;
    spec.surfaces = std::mem::take(&mut fixed.surfaces.0);
    spec.world = fixed.build().map_err(|fault| format!("level \"{name}\": {fault}"))?;
    let core = Level::new(spec).map_err(|error| format!("level \"{name}\": {error}"))?;
    Ok(BakedLevel { core: Arc::new(core), platforms, triggers })
}

/// A point at the height of a waist over each marker, since a marker itself may be sunk in the floor.
fn open_places(level: &Gd<NetLevel>) -> Vec<Vec3> {
    let markers = level.find_children_ex("*").type_("Marker3D").owned(false).done();
    let markers = markers.iter_shared().filter_map(|node| node.try_cast::<Marker3D>().ok());
    markers.map(|marker| convert::vec3(marker.get_global_position()) + Vec3::Y * 0.9).collect()
}

/// What a node's ancestors make of it.
#[derive(Clone, Copy, Default)]
pub(super) struct Within {
    pub platform: bool,
    pub trigger: bool,
    /// Under a body that the engine moves, whose meshes must not become a wall where it starts.
    pub moving_body: bool,
}

struct Walk {
    root: Gd<Node>,
    options: Options,
    spec: LevelSpec,
    platforms: Vec<Gd<NetPlatform>>,
    triggers: Vec<Gd<NetTrigger>>,
}

impl Walk {
    fn visit_children(&mut self, parent: &Node, within: Within, colliders: &mut Colliders) -> Result<(), String> {
        parent.get_children().iter_shared().try_for_each(|child| self.visit(&child, within, colliders))
    }

    fn visit(&mut self, node: &Gd<Node>, mut within: Within, colliders: &mut Colliders) -> Result<(), String> {
        if let Ok(platform) = node.clone().try_cast::<NetPlatform>() {
            return self.add_platform(platform, within, &mut colliders.surfaces);
        } else if let Ok(trigger) = node.clone().try_cast::<NetTrigger>() {
            self.add_trigger(trigger, within)?;
            within.trigger = true;
        } else if let Ok(marker) = node.clone().try_cast::<Marker3D>() {
            let placement = convert::placement(marker.get_global_transform()).map_err(|fault| self.at(node, &fault))?;
            self.spec.markers.push(Marker { groups: groups_of(node), placement });
        } else if let Some(skipped) = colliders.add(node, within).map_err(|fault| self.at(node, &fault))? {
            godot_warn!("{}", self.at(node, &format!("it is left out of the collision: {skipped}")));
            within.moving_body |= node.clone().try_cast::<PhysicsBody3D>().is_ok();
        }
        self.visit_children(node, within, colliders)
    }

    fn add_platform(
        &mut self,
        mut platform: Gd<NetPlatform>,
        within: Within,
        surfaces: &mut Surfaces,
    ) -> Result<(), String> {
        let node = platform.clone().upcast::<Node>();
        if within.platform {
            return Err(self.at(&node, NESTED_PLATFORM));
        }
        let start = platform.get_global_transform();
        let mut colliders = Colliders::around(start.origin, self.options);
        colliders.surfaces = std::mem::take(surfaces);
        self.visit_children(&node, Within { platform: true, ..Within::default() }, &mut colliders)?;
        *surfaces = std::mem::take(&mut colliders.surfaces);
        let baked = colliders.build().and_then(|shape| platform.bind_mut().bake(self.path_of(&node), start, shape));
        self.spec.platforms.push(baked.map_err(|fault| self.at(&node, &fault))?);
        self.platforms.push(platform);
        Ok(())
    }

    fn add_trigger(&mut self, trigger: Gd<NetTrigger>, within: Within) -> Result<(), String> {
        let node = trigger.clone().upcast::<Node>();
        if within.platform {
            return Err(self.at(&node, RIDING_TRIGGER));
        }
        let baked = trigger.bind().bake(self.path_of(&node)).map_err(|fault| self.at(&node, &fault))?;
        self.spec.triggers.push(baked);
        self.triggers.push(trigger);
        Ok(())
    }

    fn path_of(&self, node: &Gd<Node>) -> String {
        self.root.get_path_to(node).to_string()
    }

    fn at(&self, node: &Gd<Node>, fault: &str) -> String {
        format!("level \"{}\", node \"{}\": {fault}", self.spec.name, self.path_of(node))
    }
}
