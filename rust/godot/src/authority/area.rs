//! The node for a volume that an entity carries.

use godot::classes::notify::Node3DNotification;
use godot::classes::{CollisionPolygon3D, CollisionShape3D};
use godot::prelude::*;
use tickwire_session::{AreaFilter, AreaId, AreaShape, Occupant};
use tickwire_wire::{Identity, ValueType};

use super::{Authority, Handle, NetEntity};
use crate::editor::{as_warnings, is_scene_root};
use crate::query::Volume;
use crate::refusal::index_of;

const MISPLACED: &str = "a NetArea works only under the NetEntity of a `server_scene`; in a level, use a NetTrigger";
const NO_SHAPE: &str = "the area has no shape; add a CollisionShape3D under it";

/// An [Area3D] for an entity's server scene: a coin's reach, a guard's hearing or a sword's arc.
///
/// Its [CollisionShape3D] children are its volume. It notices the capsules and shapes of other living entities, at any
/// speed. While a player steers its entity, or one that carries it, it is tested against what that player saw. It
/// notices nothing while its own entity is not alive.
#[derive(GodotClass)]
#[class(tool, init, base = Node3D)]
pub struct NetArea {
    /// Whether it notices anything. When it is switched off, all that is in it leaves.
    #[export]
    #[var(set)]
    #[init(val = true)]
    monitoring: bool,
    /// Whether other areas can notice it.
    #[export]
    #[var(set)]
    #[init(val = true)]
    monitorable: bool,
    /// The name of a bool or a number among its entity's fields. It then works only while that is not false or 0. So
    /// an ability starts a swing by setting a field that [member NetField.counts_down].
    #[export]
    #[var(set)]
    active_field: StringName,
    /// The layers on which other areas notice it. It is on none at first.
    #[export(flags_3d_physics)]
    #[var(set)]
    collision_layer: u32,
    /// The layers of the entities and areas that it notices.
    #[export(flags_3d_physics)]
    #[var(set)]
    #[init(val = 1)]
    collision_mask: u32,
    link: Option<Link>,
    base: Base<Node3D>,
}

/// An area's place in a match.
#[derive(Clone, Copy)]
struct Link {
    handle: Handle,
    entity: Identity,
    id: AreaId,
}

#[godot_api]
impl INode3D for NetArea {
    fn on_notification(&mut self, what: Node3DNotification) {
        match what {
            Node3DNotification::PARENTED | Node3DNotification::READY if self.link.is_none() => self.join(),
            Node3DNotification::UNPARENTED => {
                if let Some((authority, id)) = self.link.take().and_then(|it| Some((it.handle.authority()?, it.id))) {
                    authority.remove_area(id);
                }
            }
            _ => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let node = self.to_gd().upcast::<Node>();
        let fault = shapes_of(&node).map_or_else(Some, |shapes| shapes.is_empty().then(|| NO_SHAPE.into()));
        let is_astray = !is_scene_root(&node) && !ancestors(&node).any(|each| each.is_class("NetEntity"));
        as_warnings(fault.into_iter().chain(is_astray.then(|| MISPLACED.into())))
    }
}

#[godot_api]
impl NetArea {
    /// Emitted when an entity enters. One that passes through within a tick enters and then leaves.
    #[signal]
    fn body_entered(body: Gd<NetEntity>);

    /// Emitted when an entity leaves, dies or is about to be despawned, and when the area stops noticing. [param body]
    /// is null if its node was freed with [method Object.free].
    #[signal]
    fn body_exited(body: Gd<NetEntity>);

    /// Emitted when another entity's area enters.
    #[signal]
    fn area_entered(area: Gd<NetArea>);

    /// Emitted when it has left.
    #[signal]
    fn area_exited(area: Gd<NetArea>);

    /// The entities that have entered and not left.
    #[func]
    fn get_overlapping_bodies(&self) -> Array<Gd<NetEntity>> {
        self.occupants().collect()
    }

    /// The areas that have entered and not left.
    #[func]
    fn get_overlapping_areas(&self) -> Array<Gd<NetArea>> {
        self.occupants().collect()
    }

    /// Whether any entity is in it.
    #[func]
    fn has_overlapping_bodies(&self) -> bool {
        self.occupants::<NetEntity>().next().is_some()
    }

    /// Whether any area is in it.
    #[func]
    fn has_overlapping_areas(&self) -> bool {
        self.occupants::<NetArea>().next().is_some()
    }

    /// Whether an entity is in it.
    #[func]
    fn overlaps_body(&self, body: Option<Gd<Node>>) -> bool {
        self.occupants::<NetEntity>().any(|each| Some(each.upcast()) == body)
    }

    /// Whether an area is in it.
    #[func]
    fn overlaps_area(&self, area: Option<Gd<Node>>) -> bool {
        self.occupants::<NetArea>().any(|each| Some(each.upcast()) == area)
    }

    /// Sets [member monitoring].
    #[func]
    fn set_monitoring(&mut self, enable: bool) {
        self.monitoring = enable;
        self.update_filter();
    }

    /// Sets [member monitorable].
    #[func]
    fn set_monitorable(&mut self, enable: bool) {
        self.monitorable = enable;
        self.update_filter();
    }

    /// Sets [member active_field].
    #[func]
    fn set_active_field(&mut self, field_name: StringName) {
        self.active_field = field_name;
        self.update_filter();
    }

    /// Sets [member collision_layer].
    #[func]
    fn set_collision_layer(&mut self, layers: u32) {
        self.collision_layer = layers;
        self.update_filter();
    }

    /// Sets [member collision_mask].
    #[func]
    fn set_collision_mask(&mut self, mask: u32) {
        self.collision_mask = mask;
        self.update_filter();
    }
}

impl NetArea {
    fn join(&mut self) {
        let node = self.to_gd().upcast::<Node>();
        let Some(handle) = Handle::above(&node) else { return };
        self.link = handle.with("NetArea", |authority| {
            let entity = ancestors(&node).find_map(|each| each.try_cast::<NetEntity>().ok());
            let entity = entity.ok_or_else(|| format!("\"{}\": {MISPLACED}", node.get_name()))?.bind().identity();
            Ok(Some(Link { handle, entity, id: authority.add_area(node, entity)? }))
        });
        self.update_filter();
    }

    fn update_filter(&self) {
        let Some(Link { handle, entity, id }) = self.link else { return };
        handle.with("NetArea", |authority| {
            let field = self.field(authority, entity);
            let works = |is_on: bool, layers| if is_on && field.is_ok() { layers } else { 0 };
            let (mask, layers) =
                (works(self.monitoring, self.collision_mask), works(self.monitorable, self.collision_layer));
            authority.set_area_filter(id, AreaFilter { mask, layers, field: field.clone().unwrap_or(None) })?;
            field.map(drop).map_err(|fault| format!("`active_field` of \"{}\": {fault}", self.base().get_name()))
        });
    }

    fn field(&self, authority: &Authority, entity: Identity) -> Result<Option<usize>, String> {
        if self.active_field.is_empty() {
            return Ok(None);
        }
        let (name, fields) = (self.active_field.to_string(), authority.game.layout_of(entity).fields());
        let index = index_of("field", &name, fields.iter().map(|field| field.name.as_str()))?;
        match fields[index].value_type {
            ValueType::Bool | ValueType::Int { .. } | ValueType::Float(_) => Ok(Some(index)),
            _ => Err(format!("\"{name}\" must be a bool, an int or a float")),
        }
    }

    fn occupants<T: Inherits<Node>>(&self) -> impl Iterator<Item = Gd<T>> {
        let link = self.link.filter(|_| self.monitoring);
        let all = link.map(|link| link.handle.with("NetArea", |authority| Ok(authority.areas.occupants(link.id))));
        all.into_iter().flatten().filter_map(|node| node.try_cast().ok())
    }
}

fn ancestors(node: &Gd<Node>) -> impl Iterator<Item = Gd<Node>> + use<> {
    std::iter::successors(node.get_parent(), |each| each.get_parent())
}

/// The name of the signal that tells of an occupant.
pub(super) fn signal_for(occupant: Occupant, has_entered: bool) -> &'static str {
    match (occupant, has_entered) {
        (Occupant::Body(_), true) => "body_entered",
        (Occupant::Body(_), false) => "body_exited",
        (Occupant::Area(_), true) => "area_entered",
        (Occupant::Area(_), false) => "area_exited",
    }
}

/// An area's shapes as its nodes now have them, in its entity's frame.
pub(super) fn shapes_of(area: &Gd<Node>) -> Result<Vec<AreaShape>, String> {
    let links =
        std::iter::successors(area.clone().try_cast::<Node3D>().ok(), |link| link.get_parent()?.try_cast().ok());
    let frame = links.fold(Transform3D::IDENTITY, |below, link| link.get_transform() * below);
    let mut shapes = Vec::new();
    for child in (0..area.get_child_count()).filter_map(|index| area.get_child(index)) {
        match child.try_cast::<CollisionShape3D>().map_err(Gd::try_cast::<CollisionPolygon3D>) {
            Ok(node) => {
                let volume = Volume::of(node.get_shape(), frame * node.get_transform());
                let volume = volume.map_err(|fault| format!("\"{}\": {fault}", node.get_name()))?;
                let shape = volume.convex();
                shapes.push(AreaShape {
                    points: shape.points.into(),
                    radius: shape.radius,
                    is_off: node.is_disabled(),
                });
            }
            Err(Ok(polygon)) => return Err(format!("\"{}\" is a polygon; use a CollisionShape3D", polygon.get_name())),
            Err(Err(_)) => {}
        }
    }
    Ok(shapes)
}
