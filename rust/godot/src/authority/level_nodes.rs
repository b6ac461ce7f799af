//! The server's side of a level's nodes: the entities of its spawns and bodies, and copies of its markers and paths.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, Weak};

use godot::classes::path_follow_3d::RotationMode;
use godot::classes::{Marker3D, Path3D, PathFollow3D};
use godot::global::type_string;
use godot::prelude::*;
use tickwire_session::Level;
use tickwire_wire::Identity;

use super::{Authority, NetEntity, NetRules};
use crate::convert::placement_of;
use crate::level::{Contents, Kind, Placed, Setting, SpawnValue, copy_of};
use crate::refusal::index_of;

/// Each by its path from the level's root. A marker or a path is copied when a script first asks for it.
#[derive(Default)]
pub(super) struct LevelNodes {
    level: RefCell<Weak<Level>>,
    places: RefCell<HashMap<String, usize>>,
    /// In the order of the level's contents.
    nodes: RefCell<Vec<Option<Gd<Node>>>>,
}

impl LevelNodes {
    /// Forgets the level, and hands over the copies, which nothing else frees.
    pub fn take_copies(&self) -> Vec<Gd<Node>> {
        self.places.take();
        let is_copy = |node: &Gd<Node>| node.is_instance_valid() && !node.is_class("NetEntity");
        self.nodes.take().into_iter().flatten().filter(is_copy).collect()
    }
}

fn label(node: &mut Gd<Node>, placed: &Placed) {
    node.set_name(&placed.name);
    placed.groups.iter().for_each(|group| node.add_to_group(group));
    placed.metadata.iter().for_each(|(name, value)| node.set_meta(name, &copy_of(value)));
}

impl Authority {
    /// Spawns what the level holds, and returns the nodes, which are under the rules and not yet ready. As in a scene,
    /// they all exist before any is.
    pub(super) fn spawn_level(&self) -> Vec<Gd<Node>> {
        let Some((level, mut rules)) = self.server().ok().map(|server| server.level().clone()).zip(self.rules()) else {
            return Vec::new();
        };
        // Two changes of level in one tick both find the later one.
        if self.level_nodes.level.replace(Arc::downgrade(&level)).as_ptr() == Arc::as_ptr(&level) {
            return Vec::new();
        }
        let contents = Contents::of(&level);
        self.stepping.free_now(self.level_nodes.take_copies());
        if contents.iter().any(|placed| matches!(placed.kind, Kind::Spawn { .. } | Kind::Body(_))) {
            // The last level's entities may have the same names.
            self.stepping.free_doomed();
        }
        let report = |placed: &Placed, fault| {
            let class = if matches!(placed.kind, Kind::Body(_)) { "RigidBody3D" } else { "NetSpawn" };
            godot_error!("level \"{}\", {class} \"{}\": {fault}", level.name, placed.path);
        };
        let spawn = |placed| {
            self.spawn_placed(placed).unwrap_or_else(|fault| {
                report(placed, fault);
                None
            })
        };
        let nodes: Vec<_> = contents.iter().map(spawn).collect();
        self.level_nodes.places.replace(contents.iter().map(|placed| placed.path.clone()).zip(0..).collect());
        self.level_nodes.nodes.replace(nodes.clone());
        for (placed, node) in contents.iter().zip(&nodes) {
            let Some(node) = node else { continue };
            if let Kind::Spawn { values, .. } = &placed.kind {
                for (name, value) in values {
                    self.set_value(node, name, value).unwrap_or_else(|fault| report(placed, fault));
                }
            }
            if node.is_instance_valid() {
                self.stepping.runner.run("_notification", None, || rules.add_child(node));
            }
        }
        nodes.into_iter().flatten().collect()
    }

    fn spawn_placed(&self, placed: &Placed) -> Result<Option<Gd<Node>>, String> {
        let identity = match &placed.kind {
            Kind::Spawn { type_name, .. } => self.spawn_named(type_name, placed.transform)?,
            Kind::Body(number) => self.server()?.level_body(*number).ok_or("the match has no room for it")?,
            Kind::Marker | Kind::Path(_) => return Ok(None),
        };
        let mut node = self.make_node(identity)?.upcast();
        label(&mut node, placed);
        Ok(Some(node))
    }

    fn spawn_named(&self, type_name: &str, at: Transform3D) -> Result<Identity, String> {
        let types = &self.game.spec().types;
        let names = types.iter().filter(|kind| !kind.is_plain_body()).map(|kind| kind.name.as_str());
        let kind = index_of("entity type", type_name, names);
        let kind = kind.map_err(|fault| format!("{fault}; add it to the game's `entity_types`"))?;
        let at = placement_of(types.get(kind), at)?;
        self.server()?.spawn(kind as u8, None, at).map_err(|error| error.to_string())
    }

    fn set_value(
        &self,
        node: &Gd<Node>,
        name: &StringName,
        SpawnValue { value, node: path }: &SpawnValue,
    ) -> Result<(), String> {
        if !node.is_instance_valid() {
            return Ok(());
        }
        let mut node = node.clone();
        let variables = node.get_script().map(|script| script.get_script_property_list()).unwrap_or_default();
        let variable = variables.iter_shared().find(|listed| listed.at("name").to_string() == name.to_string());
        let identity = node.clone().cast::<NetEntity>().bind().identity();
        let is_field = self.game.layout_of(identity).fields().iter().any(|field| *name == field.name.as_str());
        if variable.is_none() && !is_field && *name != "team" {
            return Err(format!(
                "it sets \"{name}\", which is no field or variable of its type; remove that from `values`"
            ));
        }
        let wanted =
            variable.filter(|_| !is_field).map_or(VariantType::NIL, |listed| listed.at("type").to::<VariantType>());
        let holds_object = wanted == VariantType::OBJECT;
        let wants_node = value.get_type() == VariantType::NODE_PATH && (is_field || holds_object);
        if !(wants_node || holds_object && value.is_nil() || Setting::fits(wanted, value.get_type())) {
            let [wanted, given] = [wanted, value.get_type()].map(|kind| type_string(kind.ord().into()));
            return Err(format!(
                "\"{name}\" is of type {wanted}, but its value is of type {given}; correct it in `values`"
            ));
        }
        let value = match wants_node {
            true => self.level_node(path.as_deref().unwrap_or(&value.to_string()))?.to_variant(),
            false => copy_of(value),
        };
        self.stepping.runner.run("A setter", None, || {
            // A typed array takes only its like, and the inspector's may have no type.
            let held = node.get(name);
            if !is_field && held.get_type() == VariantType::ARRAY && value.get_type() == VariantType::ARRAY {
                let typed = held.call("duplicate", &[]);
                typed.call("assign", std::slice::from_ref(&value));
                return node.set(name, &typed);
            }
            node.set(name, &value);
        });
        Ok(())
    }

    /// It is none for an entity that has gone.
    fn level_node(&self, path: &str) -> Result<Option<Gd<Node>>, String> {
        let place = self.level_nodes.places.borrow().get(path).copied();
        let missing = || {
            format!(
                "the level has no Marker3D, Path3D or NetSpawn at \"{path}\", nor a RigidBody3D that was baked; give its \
                 path from the level's root"
            )
        };
        self.level_node_at(place.ok_or_else(missing)?)
    }

    fn level_node_at(&self, place: usize) -> Result<Option<Gd<Node>>, String> {
        let level = self.server()?.level().clone();
        let mut nodes = self.level_nodes.nodes.borrow_mut();
        let Some((node, placed)) = nodes.get_mut(place).zip(Contents::of(&level).get(place)) else { return Ok(None) };
        let mut copy: Gd<Node3D> = match &placed.kind {
            Kind::Spawn { .. } | Kind::Body(_) => {
                return Ok(node.as_ref().filter(|node| self.stepping.is_running(node)).cloned());
            }
            _ if node.as_ref().is_some_and(Gd::is_instance_valid) => return Ok(node.clone()),
            Kind::Marker => Marker3D::new_alloc().upcast(),
            Kind::Path(curve) => {
                let mut path = Path3D::new_alloc();
                path.set_curve(curve.as_ref().map(|curve| curve.duplicate_resource()).as_ref());
                path.upcast()
            }
        };
        copy.set_transform(placed.transform);
        label(node.insert(copy.upcast()), placed);
        Ok(node.clone())
    }
}

#[godot_api(secondary)]
impl NetRules {
    /// The server's side of a node of the level, by its path from the level's root.
    ///
    /// For a [NetSpawn] or a [RigidBody3D] it is the [NetEntity], or null once that has gone.
    /// For a [Marker3D] or a [Path3D] it is a copy
    /// with the node's name, groups, metadata and curve, whose [member Node3D.transform] is in the level's frame. A copy
    /// lasts until the level changes.
    #[func]
    fn get_level_node(&self, path: String) -> Option<Gd<Node>> {
        self.handle.with("NetRules.get_level_node", |authority| authority.level_node(&path))
    }

    /// What [method get_level_node] gives for each node of the level that is in a group, in the order of the scene.
    #[func]
    fn get_level_nodes(&self, group: String) -> Array<Gd<Node>> {
        self.handle.with("NetRules.get_level_nodes", |authority| {
            let level = authority.server()?.level().clone();
            let wanted = Contents::of(&level).iter().enumerate().filter(|(_, placed)| placed.groups.contains(&group));
            wanted.filter_map(|(place, _)| authority.level_node_at(place).transpose()).collect()
        })
    }

    /// Where a [PathFollow3D] would be on a path, and how it would be turned, with its -Z along the way. The ratio is
    /// from 0 to 1, and wraps round beyond. [param rotation_mode] is a [enum PathFollow3D.RotationMode].
    #[func]
    fn sample_path(
        &self,
        path: Option<Gd<Path3D>>,
        progress_ratio: f32,
        #[opt(default = 3)] rotation_mode: i32,
    ) -> Transform3D {
        self.handle.with("NetRules.sample_path", |_| {
            let path = path.ok_or("the path is null")?;
            let curve = path.get_curve().filter(|curve| curve.get_baked_length() > 0.0);
            let curve =
                curve.ok_or_else(|| format!("\"{}\" has no length; give its curve two points", path.get_name()))?;
            if !(progress_ratio.is_finite() && (0..=RotationMode::ORIENTED.ord()).contains(&rotation_mode)) {
                return Err("the ratio must be finite, and the mode one of PathFollow3D's ROTATION_ constants".into());
            }
            let ratio =
                if (0.0..=1.0).contains(&progress_ratio) { progress_ratio } else { progress_ratio.rem_euclid(1.0) };
            let offset = ratio * curve.get_baked_length();
            let sample =
                |tilts| curve.sample_baked_with_rotation_ex().offset(offset).cubic(true).apply_tilt(tilts).done();
            let mut along = PathFollow3D::correct_posture(sample(false), RotationMode::from_ord(rotation_mode));
            if rotation_mode != RotationMode::NONE.ord() {
                along.basis = sample(true).basis * sample(false).basis.transposed() * along.basis;
            }
            Ok(self.transform_of(path.upcast()) * along)
        })
    }
}
