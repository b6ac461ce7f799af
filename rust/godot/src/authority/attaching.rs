//! Attaching one entity to another, for scripts.

use godot::prelude::*;

use super::NetEntity;
use crate::convert;
use crate::unbound::HasUnbound;

#[godot_api(secondary)]
impl NetEntity {
    /// Has another entity carry it, at an offset from that entity or from a bone of its [member NetEntityType.rig].
    /// Its type must be [member NetEntityType.attachable], and stays upright unless it has
    /// [member NetEntityType.free_rotation].
    ///
    /// Every screen draws it on the carrier. Meanwhile it blocks nobody's movement, its carrier's shots pass through
    /// it, and only those who get the carrier get it. Call this again to change the offset. It lasts until
    /// [method detach], [method teleport] or the carrier's despawn.
    #[func]
    fn attach_to(
        &self,
        carrier: Option<Gd<NetEntity>>,
        #[opt(default = "")] bone: GString,
        #[opt(default = Transform3D::IDENTITY)] offset: Transform3D,
    ) {
        self.unbound().handle.with("NetEntity.attach_to", |authority| {
            let carrier = carrier.ok_or("the carrier is null; to let go, call `detach()`")?.bind().identity();
            if !(authority.has(self.identity()) && authority.has(carrier)) {
                return Err("the entity or its carrier has been despawned".into());
            }
            let (bone, offset) = (Some(bone.to_string()).filter(|bone| !bone.is_empty()), convert::oriented(offset)?);
            let attached = authority.server()?.attach(self.identity().id, carrier.id, bone.as_deref(), offset);
            attached.map_err(|error| error.to_string())
        });
    }

    /// Ends what [method attach_to] began, if anything. It stays where it is, but a rigid body keeps its velocity.
    #[func]
    fn detach(&self) {
        self.unbound().read(|entity| entity.detach());
    }

    /// The entity that it is attached to, or null.
    #[func]
    fn get_carrier(&self) -> Option<Gd<NetEntity>> {
        self.unbound().handle.with("NetEntity.get_carrier", |authority| {
            let carrier = authority.server()?.carrier_of(self.identity());
            Ok(carrier.and_then(|id| authority.entity(id)))
        })
    }

    /// The entities that are attached to it, in the order of their ids.
    #[func]
    fn get_attached_entities(&self) -> Array<Gd<NetEntity>> {
        self.unbound().handle.with("NetEntity.get_attached_entities", |authority| {
            Ok(authority.server()?.attached_to(self.identity()).filter_map(|id| authority.entity(id)).collect())
        })
    }
}
