//! Attaches entities to others, and keeps them there.

use glam::Vec3;
use tickwire_rig::Pose;
use tickwire_sim::{Body, Placement};
use tickwire_wire::{Angles, EntityId, Identity, ViewTime};

use super::marks::Mark;
use super::{Entities, Server, ServerEntity};
use crate::moment::Seen;
use crate::parts::attachment::{Attachment, MAX_CARRIERS, MAX_OFFSET};

/// Why an entity cannot be attached.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AttachError {
    /// One of the two is not there.
    #[error("there is no entity {}", .0.0)]
    NoEntity(EntityId),
    /// The type has no room in its records for it.
    #[error("the entity type \"{0}\" cannot be attached: turn on its `attachable`")]
    NotAttachable(String),
    /// The carrier has no such bone.
    #[error("the entity type \"{0}\" has no bone \"{1}\" (its `rig` has: {2})")]
    NoBone(String, String, String),
    /// The entity would carry itself.
    #[error("the attachments would form a ring: {0}. Detach one first")]
    Ring(String),
    /// The chain would be too long.
    #[error("an entity may have at most {MAX_CARRIERS} carriers above it")]
    TooDeep,
    /// The offset is out of range.
    #[error("the offset must be within {MAX_OFFSET} m on each axis")]
    TooFar,
}

/// Memory that is used again on each tick.
#[derive(Default)]
pub(super) struct Carrying {
    /// Each attached entity, after the count of its carriers.
    order: Vec<(usize, EntityId)>,
    pose: Pose,
}

impl ServerEntity {
    fn attachment(&self) -> Attachment {
        self.parts.attachment.get(self.record.as_ref())
    }

    pub(super) fn is_on(&self, carrier: Identity) -> bool {
        self.attachment().is_to(carrier)
    }

    /// The entity that it is attached to.
    pub(super) fn carrier(&self) -> Option<EntityId> {
        self.attachment().carrier()
    }

    /// Where it is now. A passenger's [`Self::body`] is behind that, on the carrier that its own screen shows.
    pub fn position(&self) -> Vec3 {
        if self.carrier().is_some() && self.is_steered() { self.record.position() } else { self.body().position }
    }

    /// Leaves it where it is. A rigid body keeps its velocity, which is its carrier's and what this tick has added.
    pub fn detach(&mut self) {
        if self.carrier().is_some() {
            let flies_on = self.parts.is_rigid() && !self.parts.rigid_of(self.record.as_ref()).is_frozen;
            let velocity = if flies_on { self.body().velocity } else { Vec3::ZERO };
            let body = Body { velocity, ..Body::at(self.position()) };
            self.parts.attachment.clear(&mut self.record);
            self.exposure.is_on_limited = false;
            self.parts.store_body(&mut self.record, &body);
        }
    }

    /// Whether a player's commands decide where its exact body is.
    fn is_steered(&self) -> bool {
        self.identity().id.is_player() || self.control().player().is_some()
    }

    pub(super) fn as_seen(&self, view: ViewTime) -> Seen<'_> {
        Seen::of(self.as_entity(), view)
    }
}

impl Entities {
    pub(super) fn carrier_of(&self, entity: &ServerEntity) -> Option<&ServerEntity> {
        self.get(entity.carrier()?)
    }

    /// An entity, its carrier, and so on.
    pub(super) fn chain<'a>(&'a self, entity: &'a ServerEntity) -> impl Iterator<Item = &'a ServerEntity> + Clone {
        std::iter::successors(Some(entity), |&each| self.carrier_of(each))
    }
}

impl Server {
    /// Attaches an entity to another, or to a bone of its rig. Calling it again with another offset moves it there.
    pub fn attach(
        &mut self,
        id: EntityId,
        carrier: EntityId,
        bone: Option<&str>,
        offset: Placement,
    ) -> Result<(), AttachError> {
        let entity = self.entity(id).ok_or(AttachError::NoEntity(id))?;
        let carrier = self.entity(carrier).ok_or(AttachError::NoEntity(carrier))?;
        if !self.game().type_of(entity.identity()).is_some_and(|kind| kind.attachable) {
            return Err(AttachError::NotAttachable(self.type_name(entity).into()));
        } else if offset.position.abs().max_element() > MAX_OFFSET {
            return Err(AttachError::TooFar);
        }
        let bone = bone.map(|bone| self.find_bone(carrier, bone)).transpose()?;
        let attachment = Attachment::new(carrier.identity(), bone, offset);
        let is_new = !attachment.has_hold_of(entity.attachment());
        if is_new {
            self.check_chain(entity, carrier)?;
        }
        let carrier = carrier.identity().id;
        self.entities.get_mut(carrier).expect("it was found").has_carried = true;
        let entity = self.entities.get_mut(id).expect("it was found");
        entity.parts.attachment.set(&mut entity.record, attachment);
        self.carry(id, is_new);
        Ok(())
    }

    /// The entity that one is attached to.
    pub fn carrier_of(&self, entity: Identity) -> Option<EntityId> {
        let entity = self.entity(entity.id).filter(|live| live.identity() == entity)?;
        Some(self.entities.carrier_of(entity)?.identity().id)
    }

    /// The entities that are attached to one, in the order of their ids.
    pub fn attached_to(&self, carrier: Identity) -> impl Iterator<Item = EntityId> {
        self.entities.marked(Mark::Attached).filter(move |(_, it)| it.is_on(carrier)).map(|(_, it)| it.identity().id)
    }

    fn type_name(&self, entity: &ServerEntity) -> &str {
        self.game().layout_of(entity.identity()).name()
    }

    fn find_bone(&self, carrier: &ServerEntity, bone: &str) -> Result<u16, AttachError> {
        let rig = self.game().type_of(carrier.identity()).and_then(|kind| kind.rig.as_deref());
        let names = rig.map_or(&[][..], |rig| rig.bone_names());
        names.iter().position(|name| name == bone).map(|index| index as u16).ok_or_else(|| {
            let choices = if names.is_empty() { "none".into() } else { names.join(", ") };
            AttachError::NoBone(self.type_name(carrier).into(), bone.into(), choices)
        })
    }

    fn check_chain(&self, entity: &ServerEntity, carrier: &ServerEntity) -> Result<(), AttachError> {
        let steps_up = |from| self.entities.chain(from).position(|each| each.identity() == entity.identity());
        if let Some(steps) = steps_up(carrier) {
            let ring = [entity].into_iter().chain(self.entities.chain(carrier).take(steps + 1));
            let names = ring.map(|each| format!("\"{}\" {}", self.type_name(each), each.identity().id.0));
            return Err(AttachError::Ring(names.collect::<Vec<_>>().join(" on ")));
        }
        let below = self.entities.marked(Mark::Attached).filter_map(|(_, each)| steps_up(each)).max().unwrap_or(0);
        if below + self.entities.chain(carrier).count() > MAX_CARRIERS { Err(AttachError::TooDeep) } else { Ok(()) }
    }

    /// Puts each attached entity where its carrier now is, carriers first.
    pub(super) fn carry_attachments(&mut self) {
        if !self.game().has_attachments() {
            return;
        }
        let mut order = std::mem::take(&mut self.carrying.order);
        let attached = self.entities.marked(Mark::Attached).filter(|(_, entity)| entity.carrier().is_some());
        order.extend(attached.map(|(_, entity)| (self.entities.chain(entity).count(), entity.identity().id)));
        order.sort_unstable();
        order.drain(..).for_each(|(_, id)| self.carry(id, false));
        self.carrying.order = order;
    }

    /// `jumps` says that no view should blend to the new place.
    fn carry(&mut self, id: EntityId, jumps: bool) {
        let (stage, view) = (self.config.stage(), ViewTime::at(self.tick));
        let Some(entity) = self.entities.get(id) else { return };
        let Some(carrier) = self.entities.carrier_of(entity) else { return };
        // From the rounded record, as every client has it.
        let seen = carrier.as_seen(view);
        let (root, velocity, teleports) = (seen.placement(stage), seen.velocity(), carrier.record.teleports());
        let rig_input = || seen.rig_input(stage, root, true);
        let to = entity.as_seen(view).placement_on(stage.game, seen.identity, root, rig_input, &mut self.carrying.pose);
        let last = self.entities.chain(carrier).last().unwrap_or(carrier).identity().id;
        let mut attachment = entity.attachment();
        attachment.root = last;
        let is_on_limited = carrier.exposure.is_limited();

        let entity = self.entities.get_mut(id).expect("it was found");
        let is_steered = entity.is_steered();
        if std::mem::replace(&mut entity.carrier_teleports, teleports) != teleports || jumps {
            entity.teleport(if is_steered { Placement::new(to.position, entity.aim().yaw()) } else { to });
        }
        entity.parts.attachment.set(&mut entity.record, attachment);
        entity.exposure.is_on_limited = is_on_limited;
        if is_steered {
            // As with a rider, its exact body is on the carrier that its own screen shows.
            return entity.record.set_motion(to.position, entity.body().velocity);
        }
        entity.parts.triggers.clear(&mut entity.record);
        let mut body = entity.body();
        (body.position, body.velocity) = (Body::at(to.position).position, velocity);
        entity.parts.store_body(&mut entity.record, &body);
        match stage.game.type_of(entity.identity()) {
            Some(kind) if kind.free_rotation => entity.set_rotation(to.rotation()),
            _ => entity.set_angles(Angles::new(to.yaw().into(), entity.angles().pitch())),
        }
    }
}
